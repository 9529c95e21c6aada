/* The library against a service that is killed and restarted. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/random.h"
#include "tests/system/store/durable.h"

enum {
    KILLS = 12,
    EDITS_A_TICK = 5,
    LONGEST_LIFE_MICROSECONDS = 60 * 1000
};

typedef struct editor {
    cz_world *world;
    atomic_bool stopping;
    atomic_size_t added;
    cz_error error;
} editor;

/* Body n stands at x = 2 n. */
static void *keep_adding(void *context)
{
    editor *self = context;
    for (cz_status status = CZ_OK; !self->stopping && (status == CZ_OK || status == CZ_ERROR_REWOUND);) {
        cz_id id = 0;
        status = cz_durable_add(self->world, CZ_MOTION_KINEMATIC, 2.0 * (double)(self->added + 1), &id,
                                &self->error);
        if (status != CZ_OK || id != ++self->added) {
            return self;
        }
        status = id % EDITS_A_TICK ? CZ_OK : cz_world_step(self->world, NULL, &self->error);
    }
    return self->stopping ? NULL : self;
}

START_TEST(every_acknowledged_edit_is_there_once)
{
    cz_error error;
    cz_process *server = cz_durable_serve("data", "2");
    cz_service *service = cz_durable_dial();
    ck_assert(cz_service_is_durable(service));
    editor self = {.world = cz_durable_create(service, "ledger")};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_adding, &self), 0);
    cz_random random = {7};
    for (int kills = 0; kills < KILLS; kills++) {
        usleep((useconds_t)cz_random_between(&random, 0, LONGEST_LIFE_MICROSECONDS));
        for (size_t before = self.added; kills % 3 && self.added < before + 2; usleep(100)) {
            ck_assert_msg(pthread_tryjoin_np(thread, NULL) != 0, "after %zu: %s", self.added,
                          self.error.message);
        }
        server = cz_durable_restart(server, kills % 4 == 3 ? SIGTERM : SIGKILL, kills % 2 ? "1" : "3");
    }
    self.stopping = true;
    void *failed = NULL;
    ck_assert_msg(pthread_join(thread, &failed) == 0 && !failed, "after %zu: %s", self.added,
                  self.error.message);
    cz_world_close(self.world);

    cz_durable_restart(server, SIGKILL, "1");
    cz_world *world = cz_durable_join(service, "ledger");
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    ck_assert_uint_eq(cz_bodies_count(bodies), self.added);
    for (size_t i = 0; i < self.added; i++) {
        ck_assert(cz_bodies_ids(bodies)[i] == i + 1 &&
                  cz_bodies_positions(bodies)[3 * i] == 2.0 * (double)(i + 1));
    }
    cz_bodies_free(bodies);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

static cz_status kick(cz_world *world, cz_error *error)
{
    cz_push_def push;
    cz_push_def_init(&push, sizeof push);
    push.count = 1;
    push.ids = (const cz_id[]){1};
    push.impulses = (const double[]){100, 0, 0};
    return cz_bodies_push(world, &push, error);
}

static cz_status kick_and_step_to(cz_world *world, uint64_t tick, cz_error *error)
{
    cz_status status = CZ_OK;
    while (status == CZ_OK && cz_world_tick(world) < tick) {
        status = kick(world, error);
        status = status == CZ_OK ? cz_world_step(world, NULL, error) : status;
    }
    return status;
}

static void assert_kicked(cz_world *world, uint64_t tick, int kicks)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(world, &bodies, &error));
    ck_assert_uint_eq(cz_bodies_tick(bodies), tick);
    ck_assert_double_eq_tol(cz_bodies_velocities(bodies)[0] * cz_bodies_masses(bodies)[0], 100.0 * kicks,
                            1e-6);
    cz_bodies_free(bodies);
}

static cz_world *start_kicking(cz_service *service, bool catch_up)
{
    cz_error error;
    cz_world *world = cz_durable_create(service, "pitch");
    cz_world_want_catch_up(world, catch_up);
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_DYNAMIC, 0, NULL, &error));
    ck_assert_ok(kick_and_step_to(world, 20, &error));
    return world;
}

START_TEST(sigterm_loses_nothing_and_a_kill_tells_where_to_go_on)
{
    cz_error error;
    cz_process *server = cz_durable_serve("data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *world = start_kicking(service, false);
    ck_assert_ok(kick(world, &error));
    server = cz_durable_restart(server, SIGTERM, "2");
    assert_kicked(world, 20, 21);
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_ok(kick_and_step_to(world, 40, &error));

    cz_durable_restart(server, SIGKILL, "1");
    ck_assert_int_eq(kick(world, &error), CZ_ERROR_REWOUND);
    ck_assert(error.index >= 20 && error.index <= 40 && cz_world_tick(world) == (uint64_t)error.index);
    ck_assert_ok(kick_and_step_to(world, 50, &error));
    assert_kicked(world, 50, 50);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

/* The restart comes before a read, between a push and its step, and inside a step. */
START_TEST(a_world_that_catches_up_hides_the_restart)
{
    cz_error error;
    cz_process *server = cz_durable_serve("data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *world = start_kicking(service, true);
    server = cz_durable_restart(server, SIGKILL, "1");
    assert_kicked(world, 20, 20);
    ck_assert_ok(kick(world, &error));
    server = cz_durable_restart(server, SIGTERM, "1");
    cz_world_close(cz_durable_create(service, "other")); /* so the store knows that it has started */
    server = cz_durable_restart(server, SIGKILL, "2");
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_ok(kick(world, &error));
    ck_assert_ok(cz_world_step_start(world, &error));
    cz_durable_restart(server, SIGKILL, "1");
    ck_assert_ok(kick(world, &error));
    cz_report *report = NULL;
    ck_assert_ok(cz_world_step_finish(world, INFINITY, &report, &error));
    ck_assert_uint_eq(cz_report_tick(report), 21);
    cz_report_free(report);
    assert_kicked(world, 22, 23);
    ck_assert_uint_ge(cz_world_catch_ups(world), 2);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

/* After the restart the second ball is there from the checkpoint on, and so is hit. */
START_TEST(a_world_that_comes_out_differently_says_so)
{
    cz_error error;
    cz_process *server = cz_durable_serve("data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *world = start_kicking(service, true);
    cz_report *report = NULL;
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_KINEMATIC, 1.2, NULL, &error));
    ck_assert_ok(cz_world_step(world, &report, &error));
    bool stored_since = cz_report_kept_tick(report) > 10;
    cz_report_free(report);
    cz_durable_restart(server, SIGKILL, "1");
    cz_status status = cz_world_step(world, NULL, &error);
    if (status != CZ_OK || !stored_since) {
        ck_assert_refused(status, CZ_ERROR_REWOUND, "tick 20 came out differently");
        ck_assert(error.index == 21 && cz_world_tick(world) == 21);
        ck_assert_ok(cz_world_step(world, NULL, &error));
    }
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

START_TEST(a_session_is_still_its_tokens_after_a_restart)
{
    cz_error error;
    const char *token =
        CZ_RUN("token", "new", "--tokens", "tokens", "--role", "write", "--name", "planner")->out;
    ck_assert_exit(CZ_RUN("token", "new", "--tokens", "tokens", "--role", "admin"), 0, "");
    cz_test_write("planner.token", token);
    setenv("COLLIZONE_TOKENS", "tokens", true);
    setenv("COLLIZONE_TOKEN_FILE", "planner.token", true);
    cz_process *server = cz_durable_serve("data", "1");
    cz_service *service = cz_durable_dial();
    cz_world *world = cz_durable_create(service, "guarded");
    server = cz_durable_restart(server, SIGKILL, "1");
    ck_assert_ok(cz_durable_add(world, CZ_MOTION_STATIC, 0, NULL, &error));
    ck_assert_exit(CZ_RUN("token", "revoke", "planner"), 0, "");
    cz_durable_restart(server, SIGTERM, "1");
    ck_assert_int_eq(cz_durable_add(world, CZ_MOTION_STATIC, 2, NULL, &error), CZ_ERROR_DENIED);
    const char *path = "data/worlds.db";
    ck_assert_ptr_null(memmem(cz_test_read(path), (size_t)cz_file_size(path), token, strcspn(token, "\n")));
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

START_TEST(without_a_store_old_handles_fail_and_the_service_goes_on)
{
    cz_error error;
    cz_process *server = cz_cluster_serve(CZ_DURABLE_URL, "1");
    cz_service *service = cz_durable_dial();
    ck_assert(!cz_service_is_durable(service));
    cz_world *old = cz_durable_create(service, "brief");
    cz_process_stop(server, SIGKILL);
    cz_cluster_serve(CZ_DURABLE_URL, "1");
    while (!cz_service_is_connected(service)) {
        usleep(1000);
    }
    if (_i) {
        ck_assert_refused(cz_world_step(old, NULL, &error), CZ_ERROR_UNAVAILABLE, "join the world again");
    }
    cz_world *world = cz_durable_create(service, "brief");
    ck_assert_refused(cz_durable_add(old, CZ_MOTION_STATIC, 0, NULL, &error), CZ_ERROR_UNAVAILABLE,
                      "join the world again");
    cz_world_close(old);
    ck_assert_ok(cz_world_step(world, NULL, &error));
    ck_assert_uint_eq(cz_durable_count_bodies(world), 0);
    cz_world_close(world);
    cz_service_close(service);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("durable edits");
    TCase *tests = cz_test_case(suite, "edits");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, every_acknowledged_edit_is_there_once);
    tcase_add_test(tests, sigterm_loses_nothing_and_a_kill_tells_where_to_go_on);
    tcase_add_test(tests, a_world_that_catches_up_hides_the_restart);
    tcase_add_test(tests, a_world_that_comes_out_differently_says_so);
    tcase_add_test(tests, a_session_is_still_its_tokens_after_a_restart);
    tcase_add_loop_test(tests, without_a_store_old_handles_fail_and_the_service_goes_on, 0, 2);
    return suite;
}
