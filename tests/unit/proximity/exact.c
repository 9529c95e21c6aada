/* The exact engine, and the hybrid. */
#include <stdlib.h>
#include <string.h>

#include "server/collision/proximity/exact.h"
#include "tests/support/random.h"
#include "tests/unit/proximity/gauges.h"

static const cz_vec3 up = {0, 0, 1};

static void finish(cz_gauge *gauge, piece *bodies)
{
    cz_gauge_free(gauge);
    piece_free(&bodies[0]);
    piece_free(&bodies[1]);
}

/* Turns some triangles over and collapses others, which leaves holes, borders and slivers. */
static cz_shape_def spoiled(cz_shape_def def, cz_random *random)
{
    uint32_t *corners = (uint32_t *)def.triangles;
    for (size_t i = 0; i < def.triangle_count; i++, corners += 3) {
        uint32_t luck = cz_random_below(random, 24);
        uint32_t first = corners[0];
        corners[0] = luck < 2 ? corners[1] : first;
        corners[1] = luck == 0 ? first : corners[1];
    }
    return def;
}

START_TEST(a_descent_finds_what_trying_every_pair_does)
{
    cz_random random = {(uint64_t)_i};
    cz_shape_def second = cz_specimen_ring(36);
    piece bodies[2] = {piece_of_mesh(cz_specimen_ring(_i % 3 ? 45 : 90)),
                       piece_of_mesh(_i % 4 == 3 ? spoiled(second, &random) : second)};
    for (int side = 0; side < 2; side++) {
        if (_i / 4 >> side & 1) {
            ((double *)bodies[side].def.vertices)[3 * 20 + 2] += 0.1;
            piece_deform(&bodies[side], true);
        }
    }
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, .distance = 0.35});
    cz_vec3 tilt = {cz_random_between(&random, -0.03, 0.03), cz_random_between(&random, -0.03, 0.03), 1};
    bodies[0].pose = pose_at(0, 0, 0, up, cz_random_between(&random, 0, 6));
    bodies[1].pose = _i % 2 ? pose_at(0.1, 0.05, 0.98, tilt, cz_random_between(&random, 0, 6))
                            : pose_at(1, 0.02, 0.01, (cz_vec3){1, tilt.x, tilt.y}, 1.5);
    gauge_run(gauge, bodies, 0);
    double truth = oracle_of(bodies);
    check_gaps(gauge, bodies, truth);
    ck_assert_double_eq_tol(least_of(gauge), truth, EPSILON);
    ck_assert_uint_ge(check_minima(gauge, bodies), 2);
    finish(gauge, bodies);
}
END_TEST

START_TEST(a_plateau_is_told_by_its_corners)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_plate(_i % 2 ? 12 : 1)),
                       piece_of_mesh(cz_specimen_cube(_i / 2 ? 5 : 1))};
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, .distance = 0.2});
    /* Wholly over the plate; square with its cells; and with one corner over its edge, which cuts two sides.
     */
    const cz_pose poses[3] = {pose_at(0.03, 0.11, 0.6, up, 0.4), pose_at(0, 0, 0.6, up, 0),
                              pose_at(0.5, 0, 0.6, up, 0.7)};
    for (int i = 0; i < 3; i++) {
        bodies[1].pose = poses[i];
        gauge_run(gauge, bodies, 0);
        check_gaps(gauge, bodies, 0.1);
        ck_assert(gauge->complete);
        ck_assert_uint_eq(gauge->gaps.count, i < 2 ? 4 : 5);
        ck_assert_double_eq_tol(gauge->gaps.items[gauge->gaps.count - 1].distance, 0.1, EPSILON);
    }
    finish(gauge, bodies);
}
END_TEST

START_TEST(crossings_are_gaps_of_zero_and_thickness_counts)
{
    cz_shape_def plate = cz_specimen_plate(6);
    plate.thickness = 0.04;
    piece bodies[2] = {piece_of_mesh(plate), piece_of_mesh(cz_specimen_cube(3))};
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)_i, .distance = 0.1});
    for (int tick = 0; tick < 4; tick++) {
        bodies[1].pose = pose_at(0, 0, (const double[]){0.8, 0.74, 0.4, 5}[tick], (cz_vec3){1, 0.4, 0}, 0.5);
        gauge_run(gauge, bodies, (uint64_t)tick);
        double truth = fmax(oracle_of(bodies) - 0.02, 0);
        ck_assert(tick < 3 ? fabs(least_of(gauge) - truth) <= EPSILON : gauge->gaps.count == 0);
        ck_assert(gauge->complete == (_i == CZ_GAUGE_EXACT || tick == 3));
        for (const cz_gap *gap = gauge->gaps.items; gap < gauge->gaps.items + gauge->gaps.count; gap++) {
            ck_assert_double_eq_tol(cz_length(cz_sub(gap->ends[1], gap->ends[0])), gap->distance, EPSILON);
            ck_assert_double_le(fabs(gap->ends[0].z), 0.02 + EPSILON);
        }
    }
    finish(gauge, bodies);
}
END_TEST

/* A cone about z with its tip at the origin and a rim of radius 1, as a CAD program cuts it. */
static piece piece_of_fan(uint32_t spokes, double height)
{
    cz_shape_def def = cz_specimen_plate((uint32_t)sqrt(spokes) + 1); /* for its arrays */
    def.vertex_count = spokes + 1;
    def.triangle_count = spokes;
    for (size_t i = 0; i < spokes; i++) {
        double angle = 2 * M_PI * (double)i / spokes;
        cz_vec3_store((double *)def.vertices + 3 * i, (cz_vec3){cos(angle), sin(angle), height});
        memcpy((uint32_t *)def.triangles + 3 * i,
               (uint32_t[]){spokes, (uint32_t)i, (uint32_t)(i + 1) % spokes}, sizeof(uint32_t[3]));
    }
    cz_vec3_store((double *)def.vertices + 3 * (size_t)spokes, (cz_vec3){0, 0, 0});
    return piece_of_mesh(def);
}

START_TEST(the_tips_of_two_wide_fans_are_judged_once)
{
    piece bodies[2] = {piece_of_fan(100, -1), piece_of_fan(100, 1)};
    bodies[1].pose = pose_at(0.001, 0, 0.01, up, 0.3);
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)_i, .distance = 0.02});
    gauge_run(gauge, bodies, 0);
    ck_assert_uint_eq(gauge->gaps.count, 1);
    ck_assert_double_eq_tol(least_of(gauge), hypot(0.001, 0.01), EPSILON);
    cz_minima found = {0};
    cz_exact exact = cz_exact_start(&gauge->couple, 0.02, &found);
    cz_exact_search_all(&exact, gauge->regions);
    ck_assert_uint_eq(found.count, 1);
    cz_array_free(&found);
    finish(gauge, bodies);
}
END_TEST

START_TEST(points_that_repeat_cost_no_more_than_one)
{
    piece bodies[2];
    for (int side = 0; side < 2; side++) {
        cz_shape_def def = cz_specimen_plate(40);
        memset((double *)def.vertices + 3, 0, (def.vertex_count - 1) * sizeof(double[3]));
        bodies[side] = piece_of_cloud(def);
    }
    bodies[1].pose = pose_at(0, 0, 0.01, up, 1);
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, .distance = 0.02});
    gauge_run(gauge, bodies, 0);
    ck_assert(gauge->complete && gauge->gaps.count == 1);
    ck_assert_double_eq_tol(least_of(gauge), 0.01, EPSILON);
    ck_assert_uint_lt(gauge->couple.tests, 100);
    finish(gauge, bodies);
}
END_TEST

START_TEST(a_list_that_is_cut_short_says_so)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_plate(1)), piece_of_mesh(cz_specimen_cube(1))};
    bodies[1].pose = pose_at(0, 0, 0.6, up, 0.4);
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, 0.2, .most_gaps = 3});
    gauge_run(gauge, bodies, 0);
    ck_assert(gauge->gaps.count == 3 && !gauge->complete);
    finish(gauge, bodies);
}
END_TEST

static size_t count_shared(const cz_minimum *some, size_t count, const cz_minima *all)
{
    size_t shared = 0;
    for (size_t i = 0; i < count * all->count; i++) {
        shared += cz_minima_are_alike(&some[i / all->count], &all->items[i % all->count], 0);
    }
    return shared;
}

START_TEST(seeding_every_two_regions_gives_the_whole_descent)
{
    cz_shape_def meshes[2];
    cz_disassembly_meshes(4, meshes);
    piece bodies[2] = {piece_of_mesh(meshes[0]), piece_of_mesh(meshes[1])};
    bodies[1].pose = cz_disassembly_pose(321);
    cz_gauge *gauge =
        gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, CZ_DISASSEMBLY_DISTANCE, .region_size = 0.025});
    gauge_run(gauge, bodies, 0);
    ck_assert_uint_ge(check_minima(gauge, bodies), 30);
    cz_minima found = {0};
    cz_exact exact = cz_exact_start(&gauge->couple, CZ_DISASSEMBLY_DISTANCE, &found);
    const cz_branches *ours = &gauge->regions[0].branches;
    const cz_branches *theirs = &gauge->regions[1].branches;
    for (size_t i = 0; i < ours->count * theirs->count; i++) {
        cz_exact_search_seed(&exact, &ours->items[i / theirs->count], &theirs->items[i % theirs->count]);
    }
    cz_minima_order(&found, CZ_MOST_MINIMA);
    ck_assert_uint_eq(found.count, gauge->gaps.count);
    ck_assert_uint_eq(count_shared(found.items, found.count, &gauge->minima), found.count);
    cz_array_free(&found);
    finish(gauge, bodies);
}
END_TEST

/* The benchmark's path, on which the defaults were chosen, is the scene's. This one wobbles, and goes in. */
START_TEST(the_hybrid_finds_nearly_all_and_nothing_else)
{
    cz_shape_def meshes[2];
    cz_disassembly_meshes(9, meshes);
    piece bodies[2] = {piece_of_mesh(meshes[0]), piece_of_mesh(meshes[1])};
    cz_gauge *exact = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, .distance = 0.0025});
    cz_gauge *hybrid = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_HYBRID, .distance = 0.0025});
    size_t all = 0;
    size_t found = 0;
    for (int tick = 0; tick < 400; tick++) {
        bodies[1].pose = cz_disassembly_pose(-100 - 1.3 * tick);
        bodies[1].pose.position[0] = 2e-4 * sin(0.02 * tick);
        gauge_run(hybrid, bodies, (uint64_t)tick);
        if (tick % 5 == 4) {
            gauge_run(exact, bodies, 0);
            ck_assert_uint_eq(count_shared(hybrid->minima.items, hybrid->gaps.count, &exact->minima),
                              hybrid->gaps.count);
            all += exact->gaps.count;
            found += hybrid->gaps.count;
        }
    }
    ck_assert_msg(all > 1000 && 100 * found >= 99 * all, "%zu of %zu", found, all);
    cz_gauge_free(exact);
    finish(hybrid, bodies);
}
END_TEST

START_TEST(a_lack_of_memory_is_reported)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_ring(12)),
                       (_i / 3 ? piece_of_cloud : piece_of_mesh)(cz_specimen_ring(12))};
    bodies[1].pose = pose_at(0.1, 0, 0.9, up, 0.3);
    cz_gauge_def def = {(cz_gauge_mode)(1 + _i % 3), 0.5, .most_gaps = 64, .generations = 1};
    for (long count = 0, done = 0; !done; count++) {
        cz_memory_fail_after(count);
        cz_atlas *atlas = cz_atlas_create(bodies[0].geometry);
        cz_gauge *gauge = atlas ? cz_gauge_create(&def, atlas, bodies[1].atlas) : NULL;
        bool ran = gauge && cz_gauge_run(gauge, &(cz_subject){.atlas = atlas, .pose = bodies[0].pose},
                                         &(cz_subject){.atlas = bodies[1].atlas, .pose = bodies[1].pose}, 0);
        done = cz_memory_fail_after(-1);
        ck_assert(ran ? gauge->gaps.count > 0 : !done);
        cz_gauge_free(gauge);
        cz_atlas_free(atlas);
    }
    finish(NULL, bodies);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("exact clearances");
    TCase *tests = cz_test_case(suite, "exact");
    tcase_add_loop_test(tests, a_descent_finds_what_trying_every_pair_does, 0, cz_test_seeds(16));
    tcase_add_loop_test(tests, a_plateau_is_told_by_its_corners, 0, 4);
    tcase_add_loop_test(tests, crossings_are_gaps_of_zero_and_thickness_counts, CZ_GAUGE_EXACT,
                        CZ_GAUGE_SEARCH + 1);
    tcase_add_loop_test(tests, the_tips_of_two_wide_fans_are_judged_once, CZ_GAUGE_EXACT,
                        CZ_GAUGE_HYBRID + 1);
    tcase_add_test(tests, points_that_repeat_cost_no_more_than_one);
    tcase_add_test(tests, a_list_that_is_cut_short_says_so);
    tcase_add_loop_test(tests, a_lack_of_memory_is_reported, 0, 6);
    TCase *hybrid = cz_test_long_case(suite, "hybrid");
    tcase_add_test(hybrid, seeding_every_two_regions_gives_the_whole_descent);
    tcase_add_test(hybrid, the_hybrid_finds_nearly_all_and_nothing_else);
    return suite;
}
