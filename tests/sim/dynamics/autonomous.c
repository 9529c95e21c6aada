/* The autonomous clock, in simulated time. The test of mismatch prints the table in docs/dynamics.md. */
#include <stdio.h>

#include "server/worker/autonomous/autonomy.h"
#include "tests/sim/dynamics/pile.h"

#define G CZ_LAB_GRAVITY
#define LOCAL_LATENCY 1e-4

static cz_lab open_lab(cz_world_def settings, uint32_t workers, double latency)
{
    settings.clock = CZ_CLOCK_AUTONOMOUS;
    cz_lab lab = cz_lab_open(settings, workers);
    lab.sim->latency = latency;
    return lab;
}

static void start(cz_lab *lab)
{
    cz_error error;
    ck_assert_ok(cz_world_step_start(lab->world, &error));
}

/* Lets time pass, and takes the newest report. */
static void pass(cz_lab *lab, double seconds)
{
    cz_error error;
    cz_sim_pass(lab->sim, seconds);
    ck_assert_ok(cz_world_subscribe(lab->world, NULL, &error));
    cz_report_free(lab->report);
    ck_assert_ok(cz_world_next(lab->world, 0, &lab->report, &error));
}

static cz_share *share_on(const cz_lab *lab, cz_node worker)
{
    return cz_worker_share(lab->sim->nodes[worker].worker, CZ_LAB_WORLD);
}

static cz_node holder_of(const cz_lab *lab, cz_id id)
{
    cz_node worker = 1;
    for (;; worker++) {
        ck_assert_uint_le(worker, lab->sim->worker_count);
        uint32_t slot = cz_body_find(&share_on(lab, worker)->bodies, id);
        if (slot != CZ_NONE && cz_share_holds(share_on(lab, worker), slot)) {
            return worker;
        }
    }
}

START_TEST(each_body_steps_at_its_own_rate)
{
    static const double rates[] = {1000, 60, 0, 7};
    cz_lab lab = open_lab(cz_lab_settings(), 1 + (uint32_t)_i, LOCAL_LATENCY);
    for (size_t i = 0; i < CZ_COUNT_OF(rates); i++) {
        cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){10.0 * (double)i, 0, 0});
        def.rate = rates[i];
        def.velocity[1] = 1;
        def.motion = i == 1 ? CZ_MOTION_KINEMATIC : CZ_MOTION_DYNAMIC;
        cz_lab_add(&lab, def);
    }
    start(&lab);
    pass(&lab, 1.0005);
    ck_assert_double_eq_tol(cz_report_time(lab.report), 1, 0.002);
    for (size_t i = 0; i < CZ_COUNT_OF(rates); i++) {
        double rate = rates[i] > 0 ? rates[i] : 100;
        cz_lab_body body = cz_lab_read(&lab, i + 1);
        double time = body.position.y;
        ck_assert_double_eq_tol(time * rate, round(time * rate), 1e-6);
        ck_assert(time > 1 && time < 1.004 + 1 / rate);
        ck_assert_double_eq_tol(body.position.z, i == 1 ? 0 : -G * time * time / 2, 1e-9);
    }
    cz_lab_close(&lab);
}
END_TEST

/* The tool rests on a box that the stalled worker holds. */
START_TEST(a_fast_body_keeps_its_rate_while_another_worker_is_stalled)
{
    cz_error error;
    cz_world_def settings = cz_lab_settings();
    settings.dt = 1.0 / 60;
    settings.zone_size = 1;
    cz_lab lab = open_lab(settings, 2, LOCAL_LATENCY);
    cz_lab_add(&lab, cz_lab_floor(&lab));
    cz_id box = cz_lab_add(&lab, cz_lab_cube(&lab, 1, (cz_vec3){0.5, 0.5, 0.5}));
    cz_id neighbour = cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){0.2, 0.2, 1.1}));
    cz_lab_add(&lab, cz_lab_cube(&lab, 0.2, (cz_vec3){-0.5, 0.5, 0.1}));
    cz_body_def def = cz_lab_ball(&lab, 0.1, (cz_vec3){0.5, 0.5, 1.09});
    def.motion = CZ_MOTION_KINEMATIC;
    def.stiffness = 1000;
    def.rate = 1000;
    cz_id tool = cz_lab_add(&lab, def);
    start(&lab);
    pass(&lab, 0.3);
    ck_assert(holder_of(&lab, tool) == holder_of(&lab, neighbour) &&
              holder_of(&lab, tool) != holder_of(&lab, box));

    cz_node stalled = holder_of(&lab, box);
    lab.sim->nodes[stalled].stalled_until = lab.sim->now + 2;
    size_t loads = 0;
    double first_time = cz_report_time(lab.report);
    uint64_t steps = share_on(&lab, stalled)->tick;
    while (cz_report_time(lab.report) < first_time + 1) {
        cz_sim_pass(lab.sim, 2e-4);
        cz_report *report = NULL;
        while (cz_world_next(lab.world, 0, &report, &error) == CZ_OK) {
            ck_assert_double_lt(cz_report_time(report) - cz_report_time(lab.report), 0.0021);
            cz_report_free(lab.report);
            lab.report = report;
            loads += cz_report_load_count(report);
            ck_assert(!cz_report_load_count(report) || fabs(cz_report_load_forces(report)[2] - 10) < 1);
        }
    }
    ck_assert_uint_ge(loads, 990);
    ck_assert_uint_le(share_on(&lab, stalled)->tick, steps + 1);

    /* The stalled worker reports this pair, and it ends all the same. */
    ck_assert_int_ge(cz_lab_row(&lab, box, tool), 0);
    ck_assert_ok(cz_bodies_remove(lab.world, &tool, 1, &error));
    pass(&lab, 0.1);
    ck_assert_int_lt(cz_lab_row(&lab, box, tool), 0);

    pass(&lab, 2);
    ck_assert_double_eq_tol(cz_lab_read(&lab, box).position.z, 0.5, 1e-3);
    ck_assert_double_eq_tol(cz_lab_read(&lab, neighbour).position.z, 1.1, 1e-3);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(bodies_that_come_during_a_stall_find_their_floor)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = 1;
    cz_lab lab = open_lab(settings, 2, 2e-3);
    for (int i = 0; i < 20; i++) {
        cz_lab_add(&lab, cz_lab_ball(&lab, 0.1, (cz_vec3){i, 0, -5}));
    }
    start(&lab);
    pass(&lab, 0.1);
    cz_node stalled = 1 + (cz_node)_i % 2;
    lab.sim->nodes[stalled].stalled_until = lab.sim->now + 1;
    pass(&lab, 0.1);
    cz_body_def slab =
        cz_lab_def(&lab, CZ_SHAPE_BOX, (cz_vec3){100, 4, 0.05}, (cz_vec3){_i < 2 ? 0 : 19, 0, -0.025});
    slab.motion = CZ_MOTION_STATIC;
    cz_lab_add(&lab, slab);
    cz_id first = cz_lab_add(&lab, cz_lab_ball(&lab, 0.05, (cz_vec3){0, 0, 0.06}));
    cz_id second = cz_lab_add(&lab, cz_lab_ball(&lab, 0.05, (cz_vec3){19, 0, 0.06}));
    ck_assert(lab.sim->now < lab.sim->nodes[stalled].stalled_until);
    pass(&lab, 1.5);
    ck_assert_near(cz_lab_read(&lab, first).position.z, 0.05, 0.01);
    ck_assert_near(cz_lab_read(&lab, second).position.z, 0.05, 0.01);
    cz_lab_close(&lab);
}
END_TEST

/* A third of the bodies step at 60 Hz, a third at 100 and a third at 500. */
START_TEST(piles_come_to_rest)
{
    static const double latencies[] = {LOCAL_LATENCY, LOCAL_LATENCY, LOCAL_LATENCY, 5e-3};
    cz_error error;
    cz_lab lab = open_lab(cz_lab_settings(), _i ? 3 : 1, latencies[_i]);
    lab.sim->packs = false;
    cz_pile pile;
    ck_assert_ok(cz_pile_build(&pile, lab.world, (uint64_t)_i, 4, 5, &error));
    for (cz_id id = 1; _i != 1 && id <= pile.count; id++) {
        cz_body_def def;
        cz_body_def_init(&def, sizeof def);
        def.rate = (double[]){60, 100, 500}[id % 3];
        cz_lab_change(&lab, id, def, CZ_CHANGE_RATE);
    }
    start(&lab);
    pass(&lab, 12);
    ck_assert_uint_gt(cz_pile_check_rest(&pile, &lab, 0.05), pile.count / 2);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(a_tower_across_two_workers_stands)
{
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = 0.4;
    cz_lab lab = open_lab(settings, 2, _i ? 3e-3 : LOCAL_LATENCY);
    for (int level = 0; level < 6; level++) {
        cz_lab_add(&lab,
                   cz_lab_cube(&lab, 0.2, (cz_vec3){0.2 + 0.003 * (level % 2), 0.2, 0.1 + 0.2 * level}));
    }
    cz_lab_add(&lab, cz_lab_floor(&lab));
    start(&lab);
    pass(&lab, 10);
    ck_assert_uint_ne(holder_of(&lab, 1), holder_of(&lab, 6));
    ck_assert_double_lt(cz_length(cz_sub(cz_lab_read(&lab, 6).position, (cz_vec3){0.203, 0.2, 1.1})), 0.012);
    ck_assert(cz_lab_read(&lab, 6).asleep && cz_lab_read(&lab, 1).asleep);

    cz_error error;
    ck_assert_ok(cz_bodies_remove(lab.world, &(cz_id){7}, 1, &error));
    pass(&lab, 1);
    ck_assert_double_lt(cz_lab_read(&lab, 6).velocity.z, -8);
    cz_lab_close(&lab);
}
END_TEST

typedef struct meeting {
    const char *name;
    double rates[2];
    uint32_t workers;
    double latency;
    double most_mismatch; /* that is accepted, in the mean */
} meeting;

/* Returns the difference of the two impulses, as a share of the larger. */
static double collide(const meeting *how, cz_random *random, double *age)
{
    cz_world_def settings = cz_lab_weightless();
    settings.zone_size = 1;
    cz_lab lab = open_lab(settings, how->workers, how->latency);
    cz_vec3 velocities[2];
    for (int i = 0; i < 2; i++) {
        double side = i ? 1 : -1;
        cz_body_def def = cz_lab_ball(
            &lab, 0.25,
            (cz_vec3){side * cz_random_between(random, 0.5, 0.6), cz_random_between(random, 0.3, 0.5), 0.5});
        def.mass = cz_random_between(random, 1, 3);
        def.restitution = 0.5;
        def.rate = how->rates[i];
        def.velocity[0] = -side * cz_random_between(random, 0.5, 2);
        velocities[i] = cz_vec3_load(def.velocity);
        cz_lab_add(&lab, def);
    }
    start(&lab);
    pass(&lab, 1.2);
    cz_vec3 impulses[2];
    for (int i = 0; i < 2; i++) {
        cz_lab_body body = cz_lab_read(&lab, (cz_id)i + 1);
        impulses[i] = cz_scale(cz_sub(body.velocity, velocities[i]), body.mass);
        *age = fmax(*age, share_on(&lab, holder_of(&lab, (cz_id)i + 1))->autonomy->oldest_pose);
    }
    ck_assert((holder_of(&lab, 1) != holder_of(&lab, 2)) == (how->workers > 1));
    ck_assert(impulses[0].x < 0 && impulses[1].x > 0);
    cz_lab_close(&lab);
    return cz_length(cz_add(impulses[0], impulses[1])) / fmax(cz_length(impulses[0]), cz_length(impulses[1]));
}

START_TEST(action_and_reaction_differ_little)
{
    enum {
        TRIALS = 50
    };
    static const meeting meetings[] = {
        {"100 and 100 | one worker", {100, 100}, 1, LOCAL_LATENCY, 1e-12},
        {"100 and 100 | 0.1 ms", {100, 100}, 2, LOCAL_LATENCY, 0.01},
        {"100 and 100 | 5 ms", {100, 100}, 2, 5e-3, 0.05},
        {"1000 and 60 | one worker", {1000, 60}, 1, LOCAL_LATENCY, 0.02},
        {"1000 and 60 | 0.1 ms", {1000, 60}, 2, LOCAL_LATENCY, 0.02},
        {"1000 and 60 | 5 ms", {1000, 60}, 2, 5e-3, 0.2},
        {"100 and 60 | 0.1 ms", {100, 60}, 2, LOCAL_LATENCY, 0.15},
    };
    const meeting *how = &meetings[_i];
    cz_random random = {1};
    double mean = 0;
    double worst = 0;
    double age = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double mismatch = collide(how, &random, &age);
        mean += mismatch / TRIALS;
        worst = fmax(worst, mismatch);
    }
    printf("| %s | %.1f%% | %.1f%% | %.0f ms |\n", how->name, 100 * mean, 100 * worst, 1000 * age);
    (void)fflush(stdout);
    ck_assert_double_le(mean, how->most_mismatch);
}
END_TEST

/* Balls wander over the zones of three workers, stop, and are replaced, while a worker joins. */
START_TEST(reports_settle_on_what_testing_every_pair_finds)
{
    enum {
        BALLS = 60
    };
    cz_error error;
    cz_world_def settings = cz_lab_settings();
    settings.zone_size = 0.3 + 0.4 * (_i % 3);
    cz_lab lab = open_lab(settings, 3, _i % 2 ? 4e-3 : LOCAL_LATENCY);
    cz_random random = {(uint64_t)_i};
    double radii[BALLS + 1];
    cz_id shapes[BALLS + 1] = {0};
    for (int turn = 0; turn < 6; turn++) {
        for (cz_id id = 1; id <= BALLS; id++) {
            if (turn && cz_random_below(&random, 3)) {
                continue;
            }
            ck_assert_ok(turn ? cz_bodies_remove(lab.world, &id, 1, &error) : CZ_OK);
            ck_assert_ok(turn ? cz_shapes_remove(lab.world, &shapes[id], 1, &error) : CZ_OK);
            radii[id] = id == 1 ? 1.5 : cz_random_between(&random, 0.1, 0.5);
            cz_body_def def = cz_lab_ball(&lab, radii[id], (cz_vec3){0});
            shapes[id] = def.shape;
            def.id = id;
            def.motion = id % 10 ? CZ_MOTION_KINEMATIC : CZ_MOTION_STATIC;
            def.rate = id % 2 ? 250 : 0;
            cz_random_unit(&random, def.velocity, 3);
            for (int axis = 0; axis < 3; axis++) {
                def.pose.position[axis] = cz_random_between(&random, -1.5, 1.5);
            }
            cz_lab_add(&lab, def);
        }
        if (turn == 0) {
            start(&lab);
        }
        if (turn == 3) {
            cz_sim_add_worker(lab.sim);
        }
        pass(&lab, 0.5);
        for (cz_id id = 1; id <= BALLS; id++) {
            if (id % 10) {
                cz_lab_move(&lab, id, NULL, &(cz_vec3){0});
            }
        }
        pass(&lab, 0.4);
        cz_vec3 positions[BALLS + 1];
        for (cz_id a = 1; a <= BALLS; a++) {
            positions[a] = cz_lab_read(&lab, a).position;
            for (cz_id b = 1; b < a; b++) {
                double distance = cz_length(cz_sub(positions[a], positions[b])) - radii[a] - radii[b];
                int row = cz_lab_row(&lab, b, a);
                ck_assert_msg((row >= 0) == (distance <= 0 && (a % 10 || b % 10)), "turn %d, pair %d %d",
                              turn, (int)b, (int)a);
                ck_assert(row < 0 || fabs(cz_report_distances(lab.report)[row] - distance) < 1e-9);
            }
        }
        ck_assert_uint_gt(cz_report_count(lab.report), 20);
    }
    cz_lab_close(&lab);
}
END_TEST

START_TEST(refuses_rates_past_the_limits)
{
    cz_error error;
    cz_lab lab = open_lab(cz_lab_weightless(), 1, LOCAL_LATENCY);
    cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){0});
    def.rate = 0.5;
    ck_assert_refused(cz_bodies_add(lab.world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_INVALID,
                      "needs at least 1,");
    def.rate = 1e5;
    ck_assert_refused(cz_bodies_add(lab.world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_LIMIT,
                      "the limit is 20000");
    for (int i = 0; i < 32; i++) {
        def.motion = i ? CZ_MOTION_DYNAMIC : CZ_MOTION_KINEMATIC;
        def.rate = i ? 10 + i : 1e-9;
        def.pose.position[0] = 2 * i;
        cz_lab_add(&lab, def);
    }
    def.rate = 5;
    ck_assert_refused(cz_bodies_add(lab.world, &def, 1, sizeof def, NULL, &error), CZ_ERROR_LIMIT,
                      "32 different rates");
    cz_lab_change(&lab, 2, def, CZ_CHANGE_RATE);
    cz_lab_add(&lab, def);
    start(&lab);
    pass(&lab, 0.5);
    ck_assert_int_eq(cz_lab_row(&lab, 32, 33), 0);
    cz_lab_close(&lab);
}
END_TEST

START_TEST(survives_any_failed_allocation)
{
    for (long spared = 0;; spared++) {
        cz_error error;
        cz_world_def settings = cz_lab_weightless();
        settings.zone_size = 1;
        cz_lab lab = open_lab(settings, 2, LOCAL_LATENCY);
        lab.sim->packs = false;
        cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){0});
        for (int i = 0; i < 4; i++) {
            def.pose.position[0] = 0.99 * i;
            def.rate = i == 1 ? 200 : 0;
            cz_lab_add(&lab, def);
        }
        start(&lab);
        cz_memory_fail_after(spared);
        cz_sim_pass(lab.sim, 0.025);
        bool none_failed = cz_memory_fail_after(-1);
        cz_bodies *bodies = NULL;
        cz_status status = cz_bodies_read(lab.world, &bodies, &error);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "memory"), "%s", error.message);
        ck_assert(!none_failed || (status == CZ_OK && cz_bodies_velocities(bodies)[0] < 0 && spared > 100));
        cz_bodies_free(bodies);
        cz_lab_close(&lab);
        if (none_failed) {
            break;
        }
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("autonomous clock");
    TCase *rates = cz_test_case(suite, "rates");
    tcase_add_loop_test(rates, each_body_steps_at_its_own_rate, 0, 3);
    tcase_add_test(rates, a_fast_body_keeps_its_rate_while_another_worker_is_stalled);
    tcase_add_loop_test(rates, reports_settle_on_what_testing_every_pair_finds, 0, 6);
    tcase_add_loop_test(rates, bodies_that_come_during_a_stall_find_their_floor, 0, 4);
    tcase_add_test(rates, refuses_rates_past_the_limits);
    tcase_add_test(rates, survives_any_failed_allocation);
    TCase *rest = cz_test_case(suite, "rest");
    tcase_add_loop_test(cz_test_long_case(suite, "more piles"), piles_come_to_rest, 0, 3);
    tcase_add_loop_test(rest, piles_come_to_rest, 3, 4);
    tcase_add_loop_test(rest, a_tower_across_two_workers_stands, 0, 2);
    tcase_add_loop_test(cz_test_case(suite, "mismatch"), action_and_reaction_differ_little, 0, 7);
    return suite;
}
