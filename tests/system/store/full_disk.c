/* A service, and an export, on a disk that is really full. */
#include <unistd.h>

#include "server/base/memory.h"
#include "tests/system/store/durable.h"

enum {
    CROWD = 10000
};

static cz_status add_crowd(cz_world *world, double y, cz_error *error)
{
    cz_body_def *defs = cz_allocate(CROWD, sizeof *defs);
    for (size_t i = 0; i < CROWD; i++) {
        cz_body_def_init(&defs[i], sizeof *defs);
        defs[i].shape = 1;
        defs[i].pose.position[0] = 2.0 * (double)i;
        defs[i].pose.position[1] = y;
    }
    cz_status status = cz_bodies_add(world, defs, CROWD, sizeof *defs, NULL, error);
    cz_free(defs);
    return status;
}

/* Some may fit in room that the store gives back. Returns how many crowds the world then has. */
static size_t add_until_full(cz_world *world, size_t crowds)
{
    cz_error error;
    cz_status status = CZ_OK;
    for (; status == CZ_OK; crowds += status == CZ_OK) {
        cz_disk_fill();
        status = add_crowd(world, 2.0 * (double)crowds, &error);
    }
    ck_assert_refused(status, CZ_ERROR_IO, "disk is full");
    return crowds;
}

START_TEST(a_full_disk_fails_the_edit_and_not_the_service)
{
    cz_error error;
    cz_process *server = cz_durable_serve("disk/data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *world = cz_durable_create(service, "crowd");
    ck_assert_ok(add_crowd(world, 0, &error));
    size_t crowds = add_until_full(world, 1);
    cz_cluster_await(server, "No space left on device", 1);
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_uint_eq(cz_durable_count_bodies(world), crowds * CROWD);

    ck_assert_int_eq(unlink("disk/filler"), 0);
    ck_assert_ok(add_crowd(world, -2, &error));
    cz_process_stop(server, SIGKILL);
    cz_durable_serve("disk/data", "1");
    ck_assert_uint_eq(cz_durable_count_bodies(world), (crowds + 1) * CROWD);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

START_TEST(it_restarts_on_a_full_disk_and_deleting_makes_room)
{
    cz_error error;
    cz_process *server = cz_durable_serve("disk/data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *large = cz_durable_create(service, "large");
    cz_world *small = cz_durable_create(service, "small");
    ck_assert_ok(add_crowd(large, 0, &error));
    ck_assert_ok(add_crowd(large, 2, &error));
    ck_assert_ok(cz_world_step(large, NULL, &error));
    cz_disk_fill();
    ck_assert_exit(cz_process_stop(server, _i ? SIGTERM : SIGKILL), _i ? 0 : 128 + SIGKILL, "");
    cz_disk_fill();

    server = cz_durable_serve("disk/data", "1");
    ck_assert_uint_eq(cz_durable_count_bodies(large), 2 * CROWD);
    add_until_full(large, 2);
    int64_t stored = cz_file_size("disk/data/worlds.db"); /* with a checkpoint or not, as time allowed */
    ck_assert_exit(CZ_RUN("world", "delete", "large", "--connect", CZ_DURABLE_URL), 0, "");
    ck_assert_ok(cz_durable_add(small, CZ_MOTION_STATIC, 0, NULL, &error));
    while (cz_file_size("disk/data/worlds.db") > stored / 10 || cz_disk_free_bytes() < stored / 2) {
        usleep(1000);
    }
    cz_process_stop(server, SIGKILL);
    cz_durable_serve("disk/data", "1");
    ck_assert_uint_eq(cz_durable_count_bodies(small), 1);
    ck_assert_uint_eq(cz_cluster_census(CZ_DURABLE_URL).worlds, 1);
    cz_world_close(large);
    cz_world_close(small);
    cz_service_close(service);
}
END_TEST

START_TEST(a_failed_export_leaves_the_older_file)
{
    cz_cluster_serve(CZ_DURABLE_URL, "1");
    cz_test_write("dot.yaml", "bodies: [{shape: {type: sphere, radius: 1}}]\n");
    ck_assert_exit(CZ_RUN("run", "dot.yaml", "--connect", CZ_DURABLE_URL, "--keep"), 0, "");
    cz_test_write("disk/old", "precious");
    cz_disk_fill();
    uint64_t before = cz_folder_digest("disk");
    ck_assert_exit(CZ_RUN("world", "export", "dot", "disk/old", "--connect", CZ_DURABLE_URL), 1,
                   "No space left");
    ck_assert_exit(CZ_RUN("world", "export", "dot", "disk/new", "--connect", CZ_DURABLE_URL), 1,
                   "No space left");
    ck_assert_exit(CZ_RUN("run", "dot.yaml", "--record", "disk/old"), 1, "No space left");
    ck_assert_uint_eq(cz_folder_digest("disk"), before);
}
END_TEST

Suite *cz_test_suite(void)
{
    cz_disk_need_mounts();
    Suite *suite = suite_create("durable full disk");
    TCase *tests = cz_test_case(suite, "full disk");
    tcase_add_checked_fixture(tests, cz_disk_mount, cz_disk_unmount);
    tcase_add_test(tests, a_full_disk_fails_the_edit_and_not_the_service);
    tcase_add_loop_test(tests, it_restarts_on_a_full_disk_and_deleting_makes_room, 0, 2);
    tcase_add_test(tests, a_failed_export_leaves_the_older_file);
    return suite;
}
