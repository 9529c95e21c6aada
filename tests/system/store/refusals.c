/* What `serve` makes of a data directory that it did not leave itself. */
#include <unistd.h>

#include "server/daemon/store.h"
#include "tests/system/store/durable.h"

#define FILE_PATH "data/" CZ_STORE_FILE

static void make_store(int signal_number)
{
    cz_process *server = cz_durable_serve("data", "1");
    cz_test_write("dot.yaml", "bodies: [{shape: {type: sphere, radius: 1}}]\n");
    ck_assert_exit(CZ_RUN("run", "dot.yaml", "--connect", CZ_DURABLE_URL, "--keep"), 0, "");
    cz_process_stop(server, signal_number);
}

static void assert_refused_untouched(int status, const char *words)
{
    uint64_t before = cz_folder_digest("data");
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--data", "data"), status, words);
    ck_assert_uint_eq(cz_folder_digest("data"), before);
}

START_TEST(a_newer_truncated_or_foreign_store_is_exit_2)
{
    enum {
        VERSION_BYTE = 63
    };
    make_store(SIGTERM);
    cz_file_flip_bit(FILE_PATH, VERSION_BYTE);
    assert_refused_untouched(2, "is from a newer version of Collizone");
    cz_file_flip_bit(FILE_PATH, VERSION_BYTE);
    ck_assert_int_eq(truncate(FILE_PATH, cz_file_size(FILE_PATH) / 2), 0);
    assert_refused_untouched(2, "truncated");
    cz_test_write(FILE_PATH, "name,x,y,z\n");
    assert_refused_untouched(2, "is not a Collizone store");
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--data", "dot.yaml"), 2, "Not a directory");
}
END_TEST

START_TEST(a_damaged_log_is_exit_2)
{
    make_store(SIGKILL);
    cz_file_flip_bit("data/" CZ_STORE_LOG, cz_file_size("data/" CZ_STORE_LOG) / 3);
    assert_refused_untouched(2, "is damaged");
}
END_TEST

static cz_status pass_over(void *context, cz_record_key key, cz_message *record, cz_error *error)
{
    (void)context, (void)key, (void)record, (void)error;
    return CZ_OK;
}

/* Adds a world that has no tables, and perhaps no settings. */
static void plant_archive(uint32_t version, const char *name)
{
    cz_error error;
    cz_store *store = NULL;
    ck_assert_ok(cz_store_open(&(cz_store_def){.path = "data", .visit = pass_over}, &store, &error));
    cz_change change = {{1000, CZ_SHELF_ARCHIVE, 0}, cz_message_create(cz_pb_record_type)};
    cz_pb_archive *archive = change.record->record->archive = CZ_PART(change.record, archive);
    CZ_SET(archive, version, version);
    if (name) {
        archive->settings = CZ_PART(change.record, world_settings);
        archive->settings->name = cz_arena_copy_text(&change.record->arena, name);
    }
    ck_assert_ok(cz_store_write(store, &(cz_deposit){{&change, 1, 1}}, &error));
    cz_message_release(change.record);
    cz_store_close(store);
}

START_TEST(a_newer_world_or_one_with_no_name_is_exit_2)
{
    make_store(SIGTERM);
    plant_archive(_i ? 1000 : 1, _i ? "future" : NULL);
    assert_refused_untouched(2, _i ? "newer version" : "is damaged");
}
END_TEST

START_TEST(a_world_that_cannot_be_brought_back_stops_alone)
{
    make_store(SIGTERM);
    plant_archive(1, "odd");
    cz_process *server = cz_durable_restart(cz_durable_serve("data", "1"), SIGTERM, "1");
    cz_cluster_await(server, "\"odd\" cannot be brought back from the store: its shapes", 1);
    ck_assert_exit(CZ_RUN("world", "export", "odd", "odd.world", "--connect", CZ_DURABLE_URL), 1,
                   "cannot be brought back");
    ck_assert_exit(CZ_RUN("world", "export", "dot", "dot.world", "--connect", CZ_DURABLE_URL), 0, "");
    ck_assert_exit(CZ_RUN("world", "delete", "odd", "--connect", CZ_DURABLE_URL), 0, "");
    cz_durable_restart(server, SIGKILL, "1");
    ck_assert_uint_eq(cz_cluster_census(CZ_DURABLE_URL).worlds, 1);
}
END_TEST

START_TEST(two_services_cannot_share_a_directory)
{
    cz_test_write("server.yaml", "data: data\n");
    cz_cluster_url(CZ_START("serve", "--listen", CZ_DURABLE_URL, "--config", "server.yaml"));
    assert_refused_untouched(1, "in use by another service");
    ck_assert_uint_eq(cz_cluster_census(CZ_DURABLE_URL).worlds, 0);
}
END_TEST

START_TEST(a_start_that_fails_leaves_the_worlds_as_they_stood)
{
    make_store(SIGTERM);
    const char *taken = cz_cluster_url(cz_cluster_serve(CZ_ANY_PORT, "0"));
    ck_assert_exit(CZ_RUN("serve", "--listen", taken, "--data", "data"), 1, "in use");
    cz_cluster_await(cz_durable_serve("data", "1"), "goes on from tick 1", 1);
}
END_TEST

/* Their time or their speed has grown past what a client may send. */
START_TEST(a_world_of_extremes_comes_back)
{
    cz_error error;
    cz_test_write("ages.yaml", "world: {dt: 1e15, steps: 4}\nbodies: [{shape: {type: sphere, radius: 1}}]\n");
    cz_process *server = cz_durable_serve("data", "1");
    ck_assert_exit(CZ_RUN("run", "ages.yaml", "--connect", CZ_DURABLE_URL, "--keep"), 0, "");
    cz_service *service = cz_durable_dial();
    cz_world *world = cz_durable_create(service, "fast");
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_DYNAMIC, 0, NULL, &error));
    cz_push_def push;
    cz_push_def_init(&push, sizeof push);
    push.count = 1;
    push.ids = (const cz_id[]){1};
    push.angular_impulses = (const double[]){CZ_MAX_MAGNITUDE, 0, 0};
    for (int i = 0; i < 100; i++) { /* the ball's inertia is 52 */
        ck_assert_ok(cz_bodies_push(world, &push, &error));
    }
    server = cz_durable_restart(server, SIGTERM, "1");
    cz_cluster_await(server, "\"ages\" goes on from tick 4", 1);
    ck_assert_uint_eq(cz_durable_count_bodies(world), 1);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("durable refusals");
    TCase *tests = cz_test_case(suite, "refusals");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, a_newer_truncated_or_foreign_store_is_exit_2);
    tcase_add_test(tests, a_damaged_log_is_exit_2);
    tcase_add_loop_test(tests, a_newer_world_or_one_with_no_name_is_exit_2, 0, 2);
    tcase_add_test(tests, a_world_that_cannot_be_brought_back_stops_alone);
    tcase_add_test(tests, two_services_cannot_share_a_directory);
    tcase_add_test(tests, a_start_that_fails_leaves_the_worlds_as_they_stood);
    tcase_add_test(tests, a_world_of_extremes_comes_back);
    return suite;
}
