/* The coordinator and each worker in a network namespace of its own, joined by a bridge in the coordinator's.
 * Each namespace is held by a child and has no name, so none outlasts the test. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/system/cluster/cluster.h"

enum {
    WORKERS = 3,
    EXIT_SKIPPED = 77
};

#define URL "tcp://10.0.0.1:7460"
#define START_IN(place, ...)                                                                                 \
    cz_process_start((const char *[]){"nsenter", "--net", "--target", places[place], __VA_ARGS__, NULL})
#define COMMAND_IN(place, ...) START_IN(place, cz_test_command, __VA_ARGS__)

/* Place 0 is the coordinator's, and place N has the address 10.0.0.(N + 1). */
static const char *places[1 + WORKERS];
static cz_process *daemons[1 + WORKERS];

static void configure(int place, const char *commands)
{
    cz_test_write("commands", commands);
    ck_assert_exit(cz_process_wait(START_IN(place, "ip", "-batch", "commands")), 0, "");
}

static void start_cluster(const char *own_workers)
{
    for (int place = 0; place <= WORKERS; place++) {
        cz_process *holder =
            cz_process_start((const char *[]){"unshare", "--net", "sh", "-c", "echo held; exec cat", NULL});
        cz_process_await(holder, holder->out_path, "held");
        places[place] = cz_test_format("%d", (int)holder->pid);
        configure(0, place == 0 ? "link add name wire type bridge\n"
                                : cz_test_format("link add name port%d type veth peer name wire netns %s\n"
                                                 "link set port%d master wire up\n",
                                                 place, places[place], place));
        configure(place,
                  cz_test_format("link set lo up\naddress add 10.0.0.%d/24 dev wire\nlink set wire up\n",
                                 place + 1));
    }
    setenv("COLLIZONE_FAILURE_TIMEOUT", "3", 1);
    daemons[0] = COMMAND_IN(0, "serve", "--listen", "tcp://0.0.0.0:7460", "--workers", own_workers);
    cz_cluster_await(daemons[0], "no authentication", 1);
    for (int place = 1; place <= WORKERS; place++) {
        daemons[place] = place == 2
                             ? COMMAND_IN(place, "worker", "--join", URL, "--listen", "tcp://0.0.0.0:0")
                             : COMMAND_IN(place, "worker", "--join", URL);
        cz_cluster_await(daemons[place], "joined", 1);
    }
}

static cz_census take_census(void)
{
    return cz_cluster_read_status(cz_process_wait(COMMAND_IN(0, "status", "--json", "--connect", URL)));
}

static void check_run(size_t workers)
{
    cz_process *run =
        COMMAND_IN(1, "run", "scene.yaml", "--connect", URL, "--spread", "--keep", "--contacts", "got");
    ck_assert_exit(cz_process_wait(run), 0, "");
    cz_cluster_assert_same("expected.jsonl", "got");
    cz_census census = take_census();
    ck_assert(census.workers == workers && census.fewest_bodies > 0);
}

START_TEST(separate_networks_write_the_embedded_bytes)
{
    cz_cluster_write_scene(600, 40);
    start_cluster(_i ? "1" : "0");
    check_run(WORKERS + (size_t)_i);
}
END_TEST

START_TEST(a_worker_that_is_cut_off_is_dropped_and_comes_back)
{
    /* From everyone, or from its peers alone. It is the oldest, so a tie would not pick it. */
    static const char *const cuts[][2] = {
        {"link set wire down\n", "link set wire up\n"},
        {"route add blackhole 10.0.0.3\nroute add blackhole 10.0.0.4\n", "route flush type blackhole\n"},
    };
    cz_cluster_write_scene(200, 20);
    start_cluster("0");
    cz_process *run = COMMAND_IN(0, "run", "scene.yaml", "--connect", URL, "--spread", "--world", "doomed",
                                 "--steps", CZ_FOR_EVER);
    while (take_census().least_tick < 3) {
    }
    configure(1, cuts[_i][0]);
    ck_assert_exit(cz_process_wait(run), 1, "cannot reach");
    cz_cluster_await(daemons[0], cz_test_format("dropped the process at %s", cz_cluster_url(daemons[1])), 1);
    cz_cluster_await(daemons[1], "lost its place", 1);
    ck_assert_uint_eq(take_census().workers, WORKERS - 1);

    configure(1, cuts[_i][1]);
    cz_cluster_await(daemons[1], "joined", 2);
    check_run(WORKERS);
}
END_TEST

START_TEST(a_join_fails_if_only_the_coordinator_can_reach_it)
{
    start_cluster("0");
    cz_process *local = COMMAND_IN(0, "worker", "--join", "tcp://127.0.0.1:7460");
    const char *url = cz_cluster_url(local);
    ck_assert_exit(cz_process_wait(local), 1, cz_test_format("cannot reach %s", url));
    ck_assert_uint_eq(take_census().workers, WORKERS);
}
END_TEST

Suite *cz_test_suite(void)
{
    if (system("unshare --net ip link add name wire type bridge") != 0) {
        puts("skipped: making network namespaces needs root and iproute2");
        exit(EXIT_SKIPPED);
    }
    Suite *suite = suite_create("cluster namespaces");
    TCase *tests = cz_test_case(suite, "namespaces");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_loop_test(tests, separate_networks_write_the_embedded_bytes, 0, 2);
    tcase_add_loop_test(tests, a_worker_that_is_cut_off_is_dropped_and_comes_back, 0, 2);
    tcase_add_test(tests, a_join_fails_if_only_the_coordinator_can_reach_it);
    return suite;
}
