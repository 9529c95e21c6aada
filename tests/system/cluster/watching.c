/* `collizone watch` with each kind of selection, on a world that is spread over two worker processes. */
#include "tests/system/cluster/cluster.h"

#define BALL "shape: {type: sphere, radius: 0.5}"
#define AT_REST ",\"orientation\":[0,0,0,1],\"velocity\":[0,0,0],\"angular_velocity\":[0,0,0]}\n"
#define WATCH(...) start_watching(CZ_START("watch", "s", "--connect", url, __VA_ARGS__))

static const char *url;

static void start_world(void)
{
    cz_process *server = cz_cluster_serve(CZ_ANY_PORT, "0");
    cz_cluster_join(server);
    cz_cluster_join(server);
    url = cz_cluster_url(server);
    cz_test_write("s.yaml", "world: {dt: 0.25, zone_size: 2, spread: true}\nbodies:\n"
                            "- {id: 1, name: post, collides_with: [default, tools], " BALL "}\n"
                            "- {id: 2, name: far, " BALL ", position: [0, 9, 0]}\n"
                            "- {id: 3, " BALL ", position: [0, 9.5, 0]}\n");
    ck_assert_exit(CZ_RUN("run", "s.yaml", "--keep", "--steps", "2", "--connect", url), 0, "");
}

static cz_process *start_watching(cz_process *watcher)
{
    cz_process_await(watcher, watcher->err_path, "watching");
    return watcher;
}

/* On ticks 2 to 9 a guest goes along x, through the post. On tick 10 it has left the world. */
static void pass_by_and_delete(void)
{
    cz_test_write("g.yaml", "bodies:\n- {id: 7, name: guest, " BALL
                            ", position: [-1.625, 0, 0], velocity: [2, 0, 0]}\n");
    cz_test_write("other.yaml", "bodies:\n- {id: 8, " BALL ", position: [50, 0, 0]}\n");
    ck_assert_exit(CZ_RUN("run", "g.yaml", "--join", "--world", "s", "--steps", "8", "--connect", url), 0,
                   "");
    ck_assert_exit(CZ_RUN("run", "other.yaml", "--join", "--world", "s", "--connect", url), 0, "");
    ck_assert_exit(CZ_RUN("world", "delete", "s", "--connect", url), 0, "");
}

/* What a watcher printed, without the contacts' geometry. */
static const char *printed_by(cz_process *watcher)
{
    ck_assert_exit(cz_process_wait(watcher), 0, "");
    cz_test_write("printed", watcher->out);
    return cz_process_wait(cz_process_start((const char *[]){"sed", "s/,\"distance\".*/}/", "printed", NULL}))
        ->out;
}

START_TEST(each_selection_prints_its_own_lines)
{
    cz_process *named = WATCH("--bodies", "far, 99", "--poses", "--changes");
    cz_process *region = WATCH("--region", "0.25,-inf,-1e30,1,Inf,1", "--poses");
    cz_process *layer = WATCH("--layers", "default", "--changes", "--from", "0");
    cz_process *empty_layer = WATCH("--layers", "tools", "--poses");
    cz_process *poses = WATCH("--only-poses", "--bodies", "post");
    cz_process_await(poses, poses->err_path, "a tick that has not run yet");
    pass_by_and_delete();

    ck_assert_str_eq(printed_by(named),
                     "{\"tick\":2,\"time\":0.5,\"id\":2,\"name\":\"far\",\"position\":[0,9,0]" AT_REST
                     "{\"tick\":2,\"a\":2,\"b\":3,\"event\":\"persist\"}\n");
    ck_assert_str_eq(printed_by(region),
                     "{\"tick\":6,\"time\":1.5,\"id\":7,\"name\":\"guest\",\"position\":[0.375,0,0],"
                     "\"orientation\":[0,0,0,1],\"velocity\":[2,0,0],\"angular_velocity\":[0,0,0]}\n"
                     "{\"tick\":6,\"a\":1,\"b\":7,\"event\":\"begin\"}\n"
                     "{\"tick\":7,\"time\":1.75,\"id\":7,\"name\":\"guest\",\"position\":[0.875,0,0],"
                     "\"orientation\":[0,0,0,1],\"velocity\":[2,0,0],\"angular_velocity\":[0,0,0]}\n"
                     "{\"tick\":7,\"a\":1,\"b\":7,\"event\":\"persist\"}\n"
                     "{\"tick\":8,\"time\":2,\"id\":7,\"gone\":true}\n"
                     "{\"tick\":8,\"a\":1,\"b\":7,\"event\":\"end\"}\n");
    ck_assert_str_eq(printed_by(layer), "{\"tick\":2,\"a\":2,\"b\":3,\"event\":\"persist\"}\n"
                                        "{\"tick\":4,\"a\":1,\"b\":7,\"event\":\"begin\"}\n"
                                        "{\"tick\":8,\"a\":1,\"b\":7,\"event\":\"end\"}\n");
    ck_assert_exit(layer, 0, "missed ticks 0 to 1");
    ck_assert_str_eq(printed_by(empty_layer), "");
    ck_assert_str_eq(printed_by(poses),
                     "{\"tick\":2,\"time\":0.5,\"id\":1,\"name\":\"post\",\"position\":[0,0,0]" AT_REST);
}
END_TEST

START_TEST(a_mistaken_selection_is_bad_usage)
{
    static const char *const mistakes[][3] = {
        {"--bodies", "psot", "did you mean \"post\""},
        {"--layers", "default,tool", "no layer \"tool\"; did you mean \"tools\""},
        {"--bodies", "1,,2", "empty item"},
        {"--bodies", "0", "outside 1 to"},
        {"--region", "0,0,0,1,1", "the low and the high corner"},
        {"--region", "0,0,2,1,1,1", "z runs from 2"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        ck_assert_exit(CZ_RUN("watch", "s", "--connect", url, mistakes[i][0], mistakes[i][1]), 2,
                       mistakes[i][2]);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("cluster watching");
    TCase *tests = cz_test_case(suite, "watching");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_checked_fixture(tests, start_world, NULL);
    tcase_add_test(tests, each_selection_prints_its_own_lines);
    tcase_add_test(tests, a_mistaken_selection_is_bad_usage);
    return suite;
}
