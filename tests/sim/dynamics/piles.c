/* Small heaps that settle, sleep and are meddled with give the same bytes however they are run. */
#include <stdlib.h>

#include "server/base/simd.h"
#include "tests/sim/dynamics/pile.h"

enum {
    TICKS = 700,
    DEFAULT_SEEDS = 3,
    TOOL = 1000
};

typedef struct setting {
    double zone_size;
    uint32_t workers;
    bool portable;
    bool nosy; /* bodies are read between edits, and workers join on the way */
} setting;

/* Every kind of edit, on a body that may be asleep. A removed body is replaced, so that the ids stay. */
static cz_status meddle(cz_pile *pile, cz_world *world, cz_error *error)
{
    cz_random *random = &pile->random;
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.id = 1 + cz_random_below(random, (uint32_t)pile->count);
    def.shape = pile->shapes[cz_random_below(random, CZ_COUNT_OF(pile->shapes))];
    def.motion = CZ_MOTION_DYNAMIC;
    def.pose.position[2] = 1.5;
    def.mass = cz_random_between(random, 1, 20);
    def.friction = cz_random_between(random, 0, 1);
    def.margin = 0.02;
    def.sensor = true;
    cz_push_def push;
    cz_push_def_init(&push, sizeof push);
    push.count = 1;
    push.ids = &def.id;
    push.forces = push.impulses = (double[]){3, -2, 5};
    push.lasting = cz_random_below(random, 2);
    static const uint32_t fields[] = {CZ_CHANGE_SHAPE,   CZ_CHANGE_POSE,   CZ_CHANGE_MASS,
                                      CZ_CHANGE_SURFACE, CZ_CHANGE_MARGIN, CZ_CHANGE_SENSOR};
    uint32_t choice = cz_random_below(random, 11);
    switch (choice) {
    case 6:
        CZ_TRY(cz_bodies_change(world, &def, 1, sizeof def, CZ_CHANGE_MOTION, error));
        return cz_bodies_push(world, &push, error);
    case 7:
        def.sensor = false;
        CZ_TRY(cz_bodies_remove(world, &def.id, 1, error));
        return cz_bodies_add(world, &def, 1, sizeof def, NULL, error);
    case 8:
        return cz_pairs_ignore(world, (cz_id[]){def.id, def.id % pile->count + 1}, 1, error);
    case 9:
    case 10:
        def.motion = choice == 9 ? CZ_MOTION_KINEMATIC : CZ_MOTION_STATIC;
        return cz_bodies_change(world, &def, 1, sizeof def,
                                CZ_CHANGE_MOTION | CZ_CHANGE_MASS | CZ_CHANGE_VELOCITIES, error);
    default:
        return cz_bodies_change(world, &def, 1, sizeof def, fields[choice], error);
    }
}

/* A tool that is moved by poses ploughs through the heap, and then stands in it. */
static cz_status plough(const cz_pile *pile, cz_world *world, int tick, cz_error *error)
{
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    def.id = TOOL;
    def.shape = pile->shapes[1];
    def.stiffness = 1e5;
    cz_vec3_store(def.pose.position, (cz_vec3){0.01 * tick - 0.4, 0.1, 0.25});
    return tick ? cz_bodies_change(world, &def, 1, sizeof def, CZ_CHANGE_POSE, error)
                : cz_bodies_add(world, &def, 1, sizeof def, NULL, error);
}

static cz_status edit(cz_pile *pile, cz_world *world, int tick, cz_error *error)
{
    CZ_TRY(tick >= 500 && tick < 560 ? plough(pile, world, tick - 500, error) : CZ_OK);
    bool busy = tick % 90 == 89 || (tick > 600 && tick % 4 == 0);
    return busy ? meddle(pile, world, error) : CZ_OK;
}

typedef struct outcome {
    uint64_t hashes[TICKS];
    size_t woken;
} outcome;

static outcome run(uint64_t seed, setting how)
{
    cz_error error;
    outcome result = {0};
    cz_simd_choose(!how.portable);
    cz_world_def def = cz_lab_settings();
    def.zone_size = how.zone_size;
    cz_lab lab = cz_lab_open(def, how.workers);
    lab.sim->erratic = how.workers > 2;
    cz_pile pile;
    ck_assert_ok(cz_pile_build(&pile, lab.world, seed, 4, 3, &error));
    for (int tick = 0; tick < TICKS; tick++) {
        ck_assert_ok(edit(&pile, lab.world, tick, &error));
        if (how.nosy && tick % 140 == 89) {
            cz_lab_read(&lab, 1);
            cz_sim_add_worker(lab.sim);
        }
        if (how.nosy && tick % 280 == 150) {
            cz_sim_retire_worker(lab.sim, lab.service, 1 + (cz_node)tick / 280);
        }
        cz_lab_run(&lab, 1);
        result.hashes[tick] = cz_sim_hash_report(lab.report) + cz_sim_hash_state(lab.sim, CZ_LAB_WORLD);
    }
    result.woken = lab.sim->counts.woken;
    cz_lab_close(&lab);
    return result;
}

START_TEST(gives_one_answer)
{
    static const setting settings[] = {
        {0.3, 2, true, false}, {0, 3, false, false}, {0.1, 7, false, false}, {0.5, 1, false, true}};
    outcome expected = run((uint64_t)_i, (setting){.workers = 1});
    size_t woken = 0;
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        outcome got = run((uint64_t)_i, settings[i]);
        woken += got.woken;
        for (int tick = 0; tick < TICKS; tick++) {
            ck_assert_msg(got.hashes[tick] == expected.hashes[tick], "setting %zu differs at tick %d", i,
                          tick);
        }
    }
    ck_assert_uint_gt(woken, 0);
}
END_TEST

/* The narrow phase looks farther than the margin for the springs' sake, and none of that may show. */
START_TEST(reports_what_testing_every_pair_finds)
{
    cz_error error;
    cz_world_def def = cz_lab_settings();
    def.margin = 0.01 * _i;
    cz_lab lab = cz_lab_open(def, 2);
    cz_pile pile;
    ck_assert_ok(cz_pile_build(&pile, lab.world, 9, 3, 4, &error));
    cz_shape *shapes[CZ_COUNT_OF(pile.shapes)];
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        cz_shape_def shape = cz_pile_shape(i);
        ck_assert_ok(cz_shape_create(&shape, &shapes[i], &error));
    }
    size_t found = 0;
    for (int tick = 0; tick < 150; tick++) {
        cz_bodies *bodies = NULL;
        ck_assert_ok(cz_bodies_read(lab.world, &bodies, &error));
        cz_lab_run(&lab, 1);
        for (size_t pair = 0; pair < pile.count * pile.count; pair++) {
            size_t rows[2] = {pair / pile.count, pair % pile.count};
            if (rows[0] >= rows[1]) {
                continue;
            }
            cz_pose poses[2];
            for (int end = 0; end < 2; end++) {
                memcpy(poses[end].position, cz_bodies_positions(bodies) + 3 * rows[end],
                       sizeof poses->position);
                memcpy(poses[end].orientation, cz_bodies_orientations(bodies) + 4 * rows[end],
                       sizeof poses->orientation);
            }
            cz_contact contact;
            const cz_id *ids = cz_bodies_shapes(bodies);
            ck_assert_ok(cz_shape_contact(shapes[ids[rows[0]] - 1], &poses[0], shapes[ids[rows[1]] - 1],
                                          &poses[1], &contact, &error));
            int row = cz_lab_row(&lab, rows[0] + 1, rows[1] + 1);
            if (row < 0 || cz_report_events(lab.report)[row] == CZ_EVENT_END) {
                ck_assert_double_gt(contact.distance, def.margin - contact.tolerance);
                continue;
            }
            found++;
            ck_assert_double_eq_tol(cz_report_distances(lab.report)[row], contact.distance,
                                    2 * contact.tolerance);
            const uint32_t *starts = cz_report_point_starts(lab.report);
            ck_assert_uint_gt(starts[row + 1], starts[row]);
            for (uint32_t point = starts[row]; point < starts[row + 1]; point++) {
                ck_assert_double_le(cz_report_points(lab.report)[point].distance, def.margin);
            }
        }
        cz_bodies_free(bodies);
    }
    ck_assert_uint_gt(found, 1000);
    for (size_t i = 0; i < CZ_COUNT_OF(shapes); i++) {
        cz_shape_free(shapes[i]);
    }
    cz_lab_close(&lab);
}
END_TEST

START_TEST(settles_and_sleeps)
{
    cz_error error;
    cz_lab lab = cz_lab_open(cz_lab_settings(), 2);
    cz_pile pile;
    ck_assert_ok(cz_pile_build(&pile, lab.world, (uint64_t)_i, 4, 8, &error));
    cz_lab_run(&lab, 800);
    /* A body that still rolls may wake the rest now and then. */
    size_t asleep = 0;
    for (int look = 0; look < 10; look++) {
        cz_lab_run(&lab, 30);
        size_t now = cz_pile_check_rest(&pile, &lab, 0.2);
        asleep = CZ_MAX(asleep, now);
    }
    ck_assert_uint_gt(asleep, pile.count * 3 / 4);
    cz_lab_close(&lab);
}
END_TEST

/* A sleeping row of balls on two workers is struck. Each allocation of that tick fails in turn. */
START_TEST(survives_any_failed_allocation)
{
    for (long spared = 0;; spared++) {
        cz_error error;
        cz_world_def settings = cz_lab_weightless();
        settings.dt = 0.25;
        settings.substeps = 2;
        settings.zone_size = 1;
        cz_lab lab = cz_lab_open(settings, 2);
        cz_body_def def = cz_lab_ball(&lab, 0.5, (cz_vec3){0});
        for (int i = 0; i < 4; i++) {
            def.pose.position[0] = 1.001 * i;
            cz_lab_add(&lab, def);
        }
        cz_lab_run(&lab, 4);
        cz_lab_move(&lab, 1, NULL, &(cz_vec3){1, 0, 0});
        cz_sim_settle(lab.sim);
        lab.sim->packs = false;
        cz_memory_fail_after(spared);
        cz_status status = cz_sim_step(lab.sim, lab.world, NULL, &error);
        cz_sim_settle(lab.sim);
        bool none_failed = cz_memory_fail_after(-1);
        ck_assert_msg(status == CZ_OK || strstr(error.message, "memory"), "%s", error.message);
        ck_assert(!none_failed || (status == CZ_OK && lab.sim->counts.woken > 0 && spared > 20));
        cz_lab_close(&lab);
        if (none_failed) {
            break;
        }
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("piles");
    TCase *piles = cz_test_case(suite, "piles");
    tcase_add_loop_test(piles, gives_one_answer, 0, cz_test_seeds(DEFAULT_SEEDS));
    tcase_add_loop_test(piles, reports_what_testing_every_pair_finds, 0, 2);
    tcase_add_loop_test(piles, settles_and_sleeps, 0, 1);
    tcase_add_loop_test(cz_test_long_case(suite, "more piles"), settles_and_sleeps, 1, 3);
    tcase_add_test(piles, survives_any_failed_allocation);
    return suite;
}
