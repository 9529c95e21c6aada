/* How work and messages are shared out among the workers, by their counts. */
#include "tests/sim/field.h"

/* The busiest worker's work in the last tick, over the mean. */
static double imbalance(const cz_sim *sim)
{
    double total = 0;
    double greatest = 0;
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        total += (double)sim->nodes[id].traffic.work;
        greatest = fmax(greatest, (double)sim->nodes[id].traffic.work);
    }
    return greatest * sim->worker_count / total;
}

static cz_world_info world_info(const cz_field *in)
{
    cz_error error;
    cz_overview *overview = NULL;
    ck_assert_ok(cz_service_overview(in->service, &overview, &error));
    cz_world_info info = *cz_overview_world(overview, 0);
    cz_overview_free(overview);
    return info;
}

static cz_worker_info worker_info(const cz_field *in, size_t index)
{
    cz_error error;
    cz_overview *overview = NULL;
    ck_assert_ok(cz_service_overview(in->service, &overview, &error));
    cz_worker_info info = *cz_overview_worker(overview, index);
    cz_overview_free(overview);
    return info;
}

/* Only the hot spot moves, so the first split, by the number of bodies, leaves most workers idle. */
START_TEST(zones_follow_a_hot_spot)
{
    enum {
        HOT = 3000,
        TICKS = 60
    };
    cz_field fields[2] = {cz_field_open_crowd(1, HOT), cz_field_open_crowd(4, HOT)};
    double sum = 0;
    double by_bodies = 0;
    for (int i = 0; i < 2; i++) {
        cz_field_scatter(&fields[i], 6000, 0.5, 50);
    }
    for (int tick = 0; tick < TICKS; tick++) {
        ck_assert_uint_eq(cz_field_slide(&fields[0], HOT, 0.4), cz_field_slide(&fields[1], HOT, 0.4));
        sum += imbalance(fields[1].sim);
        by_bodies = tick == 1 ? imbalance(fields[1].sim) : by_bodies;
    }
    ck_assert_double_gt(by_bodies, 2);
    ck_assert_double_lt(sum / TICKS - 1, (by_bodies - 1) / 4);
    ck_assert_uint_eq(world_info(&fields[1]).epochs, 1);
    ck_assert_uint_gt(world_info(&fields[1]).rebalances, 2);
    cz_field_close(&fields[0]);
    cz_field_close(&fields[1]);
}
END_TEST

START_TEST(an_even_load_is_left_alone)
{
    cz_field crowd = cz_field_open_crowd(3, 6000);
    for (int tick = 0; tick < 40; tick++) {
        crowd.sim->counts.recuts = tick < 20 ? 0 : crowd.sim->counts.recuts;
        cz_field_slide(&crowd, crowd.count, tick % 2 ? 0.01 : -0.01);
    }
    ck_assert_uint_eq(crowd.sim->counts.recuts, 0);
    ck_assert_double_lt(imbalance(crowd.sim), 1.1);
    cz_field_close(&crowd);
}
END_TEST

START_TEST(a_worker_at_half_the_speed_gets_half_the_work)
{
    cz_field crowd = cz_field_open_crowd(2, 12000);
    crowd.sim->nodes[1].pace = 2e-7;
    crowd.sim->nodes[2].pace = 4e-7;
    for (int tick = 0; tick < 12; tick++) {
        cz_field_slide(&crowd, crowd.count, tick % 2 ? 0.01 : -0.01);
    }
    double ratio = (double)crowd.sim->nodes[1].traffic.work / (double)crowd.sim->nodes[2].traffic.work;
    ck_assert_double_eq_tol(ratio, 2, 0.25);
    cz_field_close(&crowd);
}
END_TEST

START_TEST(only_workers_with_something_to_say_write_to_each_other)
{
    enum {
        WORKERS = 40,
        PHASES = 4
    };
    cz_field crowd = cz_field_open_crowd(WORKERS, 8000);
    cz_field_slide(&crowd, crowd.count, 0.01);
    cz_field_slide(&crowd, crowd.count, 0.01);
    ck_assert_uint_gt(crowd.sim->counts.pose_rows, 0);
    for (cz_node id = 1; id <= WORKERS; id++) {
        ck_assert_uint_eq(crowd.sim->nodes[id].traffic.empty_exchanges, 0);
    }
    for (size_t recuts = SIZE_MAX; recuts != crowd.sim->counts.recuts;) {
        recuts = crowd.sim->counts.recuts;
        cz_field_slide(&crowd, 0, 0);
        cz_field_slide(&crowd, 0, 0);
    }
    uint64_t messages = 0;
    for (cz_node id = 1; id <= WORKERS; id++) {
        messages += crowd.sim->nodes[id].traffic.to_workers.messages;
    }
    ck_assert_uint_eq(messages, PHASES * 2 * (WORKERS - 1));
    cz_field_close(&crowd);
}
END_TEST

/* Dust lies in a corner among boulders a thousand times its size. Zones that suit the boulders would put it
 * all in one, and so on one worker. */
START_TEST(the_default_zones_cope_with_sizes_that_differ_a_thousandfold)
{
    static const size_t boulders[] = {10, 1500};
    cz_field mixed = cz_field_open(3);
    mixed.world = cz_field_create_world(&mixed, "mixed", true, CZ_CLOCK_LOCKSTEP);
    cz_field_scatter(&mixed, 8000, 0.0005, 0.027);
    cz_field_scatter(&mixed, boulders[_i], 0.5, 30);
    for (int tick = 0; tick < 6; tick++) {
        mixed.sim->counts.crowding = 0;
        cz_field_slide(&mixed, mixed.count, 1e-5);
    }
    ck_assert_uint_lt(mixed.sim->counts.crowding, 1000 * mixed.count);
    ck_assert_double_lt(imbalance(mixed.sim), 1.5);
    cz_field_close(&mixed);
}
END_TEST

START_TEST(a_world_takes_a_joining_worker_and_gives_it_up_when_it_shrinks)
{
    cz_error error;
    cz_field crowd = cz_field_open(1);
    crowd.world = cz_field_create_world(&crowd, "crowd", false, CZ_CLOCK_LOCKSTEP);
    cz_field_scatter(&crowd, 5000, 0.5, 25);
    cz_field_slide(&crowd, 0, 0);
    cz_sim_add_worker(crowd.sim);
    cz_field_slide(&crowd, 0, 0);
    ck_assert_uint_gt(worker_info(&crowd, 1).bodies, 2000);
    ck_assert_ok(cz_bodies_remove(crowd.world, crowd.ids, 4000, &error));
    cz_field_slide(&crowd, 0, 0);
    ck_assert_uint_eq(world_info(&crowd).workers, 1);
    cz_field_close(&crowd);
}
END_TEST

START_TEST(small_worlds_move_to_a_joining_worker)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    cz_error error;
    cz_field host = cz_field_open(1);
    cz_world *worlds[CZ_COUNT_OF(names)];
    for (size_t i = 0; i < CZ_COUNT_OF(names); i++) {
        worlds[i] = cz_field_create_world(&host, names[i], false, CZ_CLOCK_LOCKSTEP);
        ck_assert_ok(cz_test_add(worlds[i], cz_test_body(cz_test_add_shape(worlds[i], CZ_SHAPE_SPHERE), 1, 0),
                                 &error));
        ck_assert_ok(cz_sim_step(host.sim, worlds[i], NULL, &error));
    }
    cz_sim_add_worker(host.sim);
    for (size_t i = 0; i < CZ_COUNT_OF(names); i++) {
        ck_assert_ok(cz_sim_step(host.sim, worlds[i], NULL, &error));
    }
    ck_assert_uint_eq(worker_info(&host, 0).bodies, 2);
    ck_assert_uint_eq(worker_info(&host, 1).bodies, 2);
    for (size_t i = 0; i < CZ_COUNT_OF(names); i++) {
        cz_world_close(worlds[i]);
    }
    cz_field_close(&host);
}
END_TEST

START_TEST(a_drained_worker_holds_nothing_and_gets_nothing)
{
    cz_error error;
    cz_field crowd = cz_field_open_crowd(3, 600);
    cz_field_slide(&crowd, 0, 0);
    uint64_t contacts = world_info(&crowd).contacts;
    ck_assert_refused(cz_service_drain(crowd.service, 9, &error), CZ_ERROR_NOT_FOUND, "no worker 9");
    ck_assert_ok(cz_service_drain(crowd.service, 2, &error));
    ck_assert(worker_info(&crowd, 1).draining);
    ck_assert_uint_eq(worker_info(&crowd, 0).bodies + worker_info(&crowd, 2).bodies, crowd.count);

    cz_field_slide(&crowd, 0, 0);
    cz_shape_def ball = cz_test_shape(CZ_SHAPE_SPHERE);
    cz_pair_def pair;
    cz_pair_def_init(&pair, sizeof pair);
    for (int i = 0; i < 3; i++) {
        cz_report *answers = NULL;
        ck_assert_ok(
            cz_service_query(crowd.service, &ball, 1, sizeof ball, &pair, 1, sizeof pair, &answers, &error));
        cz_report_free(answers);
    }
    ck_assert_uint_eq(crowd.sim->nodes[2].traffic.to_coordinator.messages, 0);
    ck_assert_ptr_null(cz_worker_share(crowd.sim->nodes[2].worker, 1));

    ck_assert_ok(cz_service_undrain(crowd.service, 2, &error));
    cz_field_slide(&crowd, 0, 0);
    ck_assert_uint_gt(worker_info(&crowd, 1).bodies, 100);
    ck_assert_uint_eq(world_info(&crowd).contacts, contacts);
    cz_field_close(&crowd);
}
END_TEST

START_TEST(a_running_world_outlasts_the_drain_of_every_worker)
{
    cz_error error;
    cz_field crowd = cz_field_open(2);
    crowd.world = cz_field_create_world(&crowd, "crowd", true, _i ? CZ_CLOCK_AUTONOMOUS : CZ_CLOCK_REALTIME);
    cz_field_scatter(&crowd, 200, 0.5, 8);
    crowd.sim->latency = 1e-4;
    ck_assert_ok(cz_world_step_start(crowd.world, &error));
    cz_sim_pass(crowd.sim, 0.1);
    cz_world_info before = world_info(&crowd);
    ck_assert_uint_gt(before.contacts, 50);
    cz_sim_retire_worker(crowd.sim, crowd.service, 1);
    cz_sim_pass(crowd.sim, 0.1);
    cz_sim_retire_worker(crowd.sim, crowd.service, 2);
    uint64_t last_tick = world_info(&crowd).tick;
    ck_assert_uint_gt(last_tick, before.tick + 5);
    cz_sim_pass(crowd.sim, 0.1);
    ck_assert_uint_eq(world_info(&crowd).tick, last_tick);

    cz_sim_add_worker(crowd.sim);
    cz_sim_pass(crowd.sim, 0.1);
    ck_assert_uint_gt(world_info(&crowd).tick, last_tick + 5);
    ck_assert_uint_eq(world_info(&crowd).contacts, before.contacts);
    ck_assert_uint_eq(worker_info(&crowd, 0).bodies, crowd.count);
    cz_field_close(&crowd);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("balance");
    TCase *zones = cz_test_case(suite, "zones");
    tcase_add_test(zones, zones_follow_a_hot_spot);
    tcase_add_test(zones, an_even_load_is_left_alone);
    tcase_add_test(zones, a_worker_at_half_the_speed_gets_half_the_work);
    tcase_add_loop_test(zones, the_default_zones_cope_with_sizes_that_differ_a_thousandfold, 0, 2);
    TCase *workers = cz_test_case(suite, "workers");
    tcase_add_test(workers, a_world_takes_a_joining_worker_and_gives_it_up_when_it_shrinks);
    tcase_add_test(workers, small_worlds_move_to_a_joining_worker);
    tcase_add_test(workers, a_drained_worker_holds_nothing_and_gets_nothing);
    tcase_add_loop_test(workers, a_running_world_outlasts_the_drain_of_every_worker, 0, 2);
    TCase *messages = cz_test_case(suite, "messages");
    tcase_add_test(messages, only_workers_with_something_to_say_write_to_each_other);
    return suite;
}
