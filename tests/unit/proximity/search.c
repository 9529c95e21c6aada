/* The evolutionary search. */
#include <stdlib.h>
#include <string.h>

#include "server/base/pose.h"
#include "server/collision/mesh/deformed.h"
#include "tests/unit/proximity/gauges.h"

static const cz_vec3 slant = {0.3, 1, 0.2};

static void finish(cz_gauge *gauge, piece *bodies)
{
    cz_gauge_free(gauge);
    piece_free(&bodies[0]);
    piece_free(&bodies[1]);
}

/* How far a ball's centre is from a body, as a cloud of one point is. */
static double from_centre(const piece *ball, const piece *other)
{
    cz_shape_def centre = {.vertices = (double[3]){0}, .vertex_count = 1};
    return cz_oracle_distance((cz_posed){&centre, ball->pose}, (cz_posed){&other->def, other->pose});
}

START_TEST(every_gap_is_a_true_segment_in_any_mix)
{
    piece bodies[2];
    const int kinds[2] = {_i % 3, _i / 3 % 3};
    for (int side = 0; side < 2; side++) {
        bodies[side] = kinds[side] == 2
                           ? piece_of_ball(0.5)
                           : (kinds[side] ? piece_of_cloud : piece_of_mesh)(cz_specimen_ring(48));
    }
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)(1 + _i / 9), .distance = 0.65});
    double truth = 0;
    for (int tick = 0; tick < 3; tick++) {
        bodies[0].pose = pose_at(3, -2, 1, slant, (kinds[0] == 2) + 0.1 + 0.01 * tick);
        bodies[1].pose = pose_at(3.7, -2 + 0.01 * tick, 2.2, slant, (kinds[1] == 2) + 0.2);
        truth = kinds[0] + kinds[1] == 4 ? sqrt(0.49 + 1e-4 * tick * tick + 1.44) - 1
                : kinds[0] == 2          ? from_centre(&bodies[0], &bodies[1]) - 0.5
                : kinds[1] == 2          ? from_centre(&bodies[1], &bodies[0]) - 0.5
                                         : oracle_of(bodies);
        gauge_run(gauge, bodies, (uint64_t)tick);
        ck_assert_uint_gt(gauge->gaps.count, 0);
        check_gaps(gauge, bodies, truth);
    }
    ck_assert_double_eq_tol(least_of(gauge), truth, EPSILON);
    finish(gauge, bodies);
}
END_TEST

/* Two concave parts of 14,112 triangles each, with the rotor aslant over the housing's mouth. */
static void place_parts(piece *bodies)
{
    cz_shape_def meshes[2];
    cz_disassembly_meshes(7, meshes);
    bodies[0] = piece_of_mesh(meshes[0]);
    bodies[1] = piece_of_mesh(meshes[1]);
    bodies[1].pose = pose_at(0.004, 0.01, 0.12, slant, 0.5);
    cz_gauge *exact = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_EXACT, .distance = 0.03});
    for (int i = 0; i < 8; i++) {
        gauge_run(exact, bodies, 0);
        bodies[1].pose.position[2] += 0.0147 - least_of(exact);
    }
    ck_assert_double_eq_tol(least_of(exact), 0.0147, 1e-5);
    cz_gauge_free(exact);
}

START_TEST(a_cold_start_reaches_the_distance_in_five_generations)
{
    piece bodies[2];
    place_parts(bodies);
    ck_assert_int_ge(count_convergent_seeds(bodies, 0.02, 5), 190);
    finish(NULL, bodies);
}
END_TEST

/* The thesis's operators alone, with no slides. */
static cz_gauge *bare_search(const piece *bodies, double distance, uint32_t population, double crossover,
                             double niching)
{
    cz_gauge *gauge = gauge_between(
        bodies, (cz_gauge_def){CZ_GAUGE_SEARCH, distance, .population = population, .generations = 1});
    cz_breeding breeding = gauge->swarm.breeding;
    breeding.slide_tests = 0;
    breeding.wander = 0;
    breeding.crossover = crossover;
    breeding.niching = niching;
    cz_swarm_free(&gauge->swarm);
    ck_assert(cz_swarm_init(&gauge->swarm, &breeding, gauge->regions));
    return gauge;
}

START_TEST(crossover_converges_sooner_and_the_best_never_worsens)
{
    piece bodies[2];
    place_parts(bodies);
    double sums[2] = {0};
    bool rose = false;
    for (uint64_t trial = 0; trial < 200; trial++) {
        cz_gauge *gauge = bare_search(bodies, 0.02, 500, trial % 2 ? 0.4 : 0, 0);
        double best = INFINITY;
        for (uint64_t i = 0; i < 20; i++) {
            gauge_run(gauge, bodies, trial << 8 | i);
            rose |= cz_swarm_best(&gauge->swarm)->square > best;
            best = cz_swarm_best(&gauge->swarm)->square;
        }
        sums[trial % 2] += sqrt(best);
        cz_gauge_free(gauge);
    }
    ck_assert(!rose);
    ck_assert_double_lt(sums[1], sums[0]);
    finish(NULL, bodies);
}
END_TEST

START_TEST(clouds_give_the_closest_two_points)
{
    piece bodies[2] = {piece_of_cloud(cz_specimen_ring(120)), piece_of_cloud(cz_specimen_ring(99))};
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)_i, 0.3, .generations = 12});
    for (int tick = 0; tick < 5; tick++) {
        bodies[1].pose = pose_at(1, 0.02 * tick, 0, (cz_vec3){1, 0, 0.03}, 1.5 + 0.03 * tick);
        gauge_run(gauge, bodies, (uint64_t)tick);
        ck_assert_double_eq_tol(least_of(gauge), oracle_of(bodies), EPSILON);
    }
    finish(gauge, bodies);
}
END_TEST

/* Their triangles alone would be wrong in the fourth digit. */
START_TEST(patches_give_the_closed_form)
{
    int pairing = _i % 5;
    piece bodies[2] = {pairing % 2 ? piece_of_tube(0.3) : piece_of_ball(0.3),
                       pairing < 2   ? piece_of_mesh(cz_specimen_plate(9))
                       : pairing < 4 ? piece_of_tube(0.4)
                                     : piece_of_ball(0.4)};
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)(1 + _i / 5), .distance = 0.1});
    for (int tick = 0; tick < 12; tick += 2) {
        double gap = 0.02 + 0.003 * tick;
        /* A quarter turn about x lays a tube along y, and one about y lays it along x. */
        cz_pose laid = pose_at(0, 0, 0, (cz_vec3){1, 0, 0}, M_PI / 2);
        cz_pose rolled = pose_at(0, 0, 0, pairing % 2 ? (cz_vec3){0, 0, 1} : slant, 0.29 * tick);
        bodies[0].pose = pose_at(0, 0, 0.3 + gap + (pairing < 2 ? 0 : 0.4), slant, 0);
        cz_quaternion_multiply(laid.orientation, rolled.orientation, bodies[0].pose.orientation);
        bodies[1].pose = pose_at(0, 0, 0, (cz_vec3){0, 1, 0}, pairing < 2 ? 0 : M_PI / 2);
        gauge_run(gauge, bodies, (uint64_t)tick);
        check_gaps(gauge, bodies, gap);
        ck_assert_double_eq_tol(least_of(gauge), gap, EPSILON);
        ck_assert(pairing == 1 || gauge->gaps.count == 1);
    }
    finish(gauge, bodies);
}
END_TEST

static uint32_t region_by_looking(const cz_regions *regions, uint32_t place)
{
    uint32_t region = 0;
    while (region + 1 < regions->branches.count && regions->branches.items[region + 1].first <= place) {
        region++;
    }
    return region;
}

/* The density map, from the genes. */
static uint32_t *recount(const cz_gauge *gauge, size_t *cells)
{
    size_t width = gauge->regions[1].branches.count;
    *cells = gauge->regions[0].branches.count * width;
    uint32_t *counts = calloc(*cells, sizeof *counts);
    for (uint32_t i = 0; i < gauge->def.population; i++) {
        const cz_locus *ends = gauge->swarm.members[i].pion.ends;
        counts[region_by_looking(&gauge->regions[0], ends[0].place) * width +
               region_by_looking(&gauge->regions[1], ends[1].place)]++;
    }
    return counts;
}

static void check_density(const cz_gauge *gauge)
{
    size_t cells = 0;
    uint32_t *counts = recount(gauge, &cells);
    uint32_t sum = 0;
    bool same = true;
    for (size_t cell = 0; cell < cells; cell++) {
        uint32_t kept = cz_id_map_get(&gauge->swarm.density, cell + 1);
        same &= kept == (counts[cell] ? counts[cell] : CZ_NONE);
        sum += kept == CZ_NONE ? 0 : kept;
    }
    free(counts);
    ck_assert(same && sum == gauge->def.population);
}

START_TEST(the_density_map_and_the_duels_add_up)
{
    uint32_t count = (const uint32_t[]){2, 3, 20, 37, 64}[_i];
    piece bodies[2] = {piece_of_mesh(cz_specimen_ring(24)), piece_of_mesh(cz_specimen_ring(30))};
    bodies[1].pose = pose_at(0.2, 0, 1, slant, 0.1);
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_SEARCH, 0.4, .population = count,
                                                           .generations = 1, .region_size = 0.5});
    cz_swarm *swarm = &gauge->swarm;
    for (uint32_t offset = 0; offset < count; offset++) {
        gauge_run(gauge, bodies, offset);
        check_density(gauge);
        uint32_t fates[CZ_FATE_COUNT + 1] = {0};
        for (uint32_t i = 0; i < count; i++) {
            swarm->members[i].fate = CZ_FATE_COUNT;
        }
        cz_swarm_duel(swarm, offset);
        for (uint32_t i = 0; i < count; i++) {
            fates[swarm->members[i].fate]++;
        }
        /* Each duel gives two fates, so if all have one then nobody has had two. */
        uint32_t duels = count / 2;
        ck_assert(fates[CZ_FATE_COUNT] == 0 && fates[CZ_FATE_EXPLOIT] == count - duels);
        ck_assert(fabs(fates[CZ_FATE_WANDER] - 0.1 * duels) <= 1 &&
                  fabs(fates[CZ_FATE_CROSS] - 0.6 * duels) <= 1 &&
                  fabs(fates[CZ_FATE_RESTART] - 0.3 * duels) <= 1);
    }
    finish(gauge, bodies);
}
END_TEST

static const double teeth[16] = {0.02, 0.05, 0.02, 0.09, 0.2,  0.05, 0.07, 0.02,
                                 0.25, 0.03, 0.03, 0.08, 0.05, 0.18, 0.04, 0.02};

START_TEST(every_tooth_of_a_comb_is_found)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_plate(40)), piece_of_mesh(cz_specimen_comb(teeth, 16))};
    bodies[1].pose.position[1] = 0.013;
    int whole = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_SEARCH, 0.1, .generations = 40});
        gauge_run(gauge, bodies, seed);
        unsigned found = 0;
        for (const cz_gap *gap = gauge->gaps.items; gap < gauge->gaps.items + gauge->gaps.count; gap++) {
            int tooth = (int)((gap->ends[1].x + 0.9) / 1.8 * 16);
            found |= (unsigned)(fabs(gap->distance - teeth[tooth]) <= EPSILON) << tooth;
        }
        whole += __builtin_popcount(found) == 13 && gauge->gaps.count == 13;
        cz_gauge_free(gauge);
    }
    ck_assert_int_ge(whole, 95);
    finish(NULL, bodies);
}
END_TEST

static double diversity_of(const cz_gauge *gauge)
{
    size_t cells = 0;
    uint32_t *counts = recount(gauge, &cells);
    double mean = gauge->def.population / (double)cells;
    double squares = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        squares += (counts[cell] - mean) * (counts[cell] - mean);
    }
    free(counts);
    return 1 / sqrt(squares / (double)(cells - 1));
}

START_TEST(niching_raises_diversity)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_plate(40)), piece_of_mesh(cz_specimen_comb(teeth, 16))};
    double sums[3] = {0};
    for (uint64_t trial = 0; trial < 30; trial++) {
        cz_gauge *gauge = bare_search(bodies, 0.1, 500, 0.5, (const double[]){0, 0.2, 0.6}[trial % 3]);
        gauge->first_generations = 60;
        gauge_run(gauge, bodies, trial);
        sums[trial % 3] += diversity_of(gauge);
        cz_gauge_free(gauge);
    }
    ck_assert_msg(sums[0] < sums[1] && sums[1] < sums[2], "%g %g %g", sums[0], sums[1], sums[2]);
    finish(NULL, bodies);
}
END_TEST

START_TEST(a_kept_population_does_better_and_survives_a_jump)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_ring(48)), piece_of_mesh(cz_specimen_ring(42))};
    /* With the usual population both would be exact on every step. */
    cz_gauge_def def = {CZ_GAUGE_SEARCH, 0.5, .population = 4, .generations = 8};
    cz_gauge *kept = gauge_between(bodies, def);
    double errors[2] = {0};
    for (int tick = 0; tick < 100; tick++) {
        bodies[1].pose = pose_at(0.1 * sin(0.02 * tick), 0, 0.95, (cz_vec3){0.02, 0, 1}, 0.01 * tick);
        cz_gauge *fresh = gauge_between(bodies, def);
        gauge_run(kept, bodies, (uint64_t)tick);
        gauge_run(fresh, bodies, (uint64_t)tick);
        double truth = oracle_of(bodies);
        errors[0] += fmin(least_of(kept), 0.5) - truth;
        errors[1] += fmin(least_of(fresh), 0.5) - truth;
        cz_gauge_free(fresh);
    }
    ck_assert_msg(errors[0] < errors[1] / 4, "%g, against %g", errors[0], errors[1]);
    cz_gauge_free(kept);
    kept = gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_SEARCH, 0.5, .population = 500, .generations = 5});
    for (int jump = 0; jump < 10; jump++) {
        bodies[1].pose = pose_at(0.3 * (jump % 3), 0, jump % 2 ? 1.1 : -1.1, slant, 0.02 * jump);
        gauge_run(kept, bodies, (uint64_t)jump);
        ck_assert_double_eq_tol(least_of(kept), oracle_of(bodies), EPSILON);
    }
    finish(kept, bodies);
}
END_TEST

START_TEST(a_generation_costs_the_same_at_any_tessellation)
{
    double tests[2] = {0};
    for (int size = 0; size < 2; size++) {
        cz_shape_def meshes[2];
        cz_disassembly_meshes(size ? 46 : 4, meshes);
        piece bodies[2] = {piece_of_mesh(meshes[0]), piece_of_mesh(meshes[1])};
        cz_gauge *gauge =
            gauge_between(bodies, (cz_gauge_def){CZ_GAUGE_SEARCH, .distance = CZ_DISASSEMBLY_DISTANCE});
        for (int tick = 0; tick < 100; tick++) {
            bodies[1].pose = cz_disassembly_pose(tick);
            gauge_run(gauge, bodies, (uint64_t)tick);
            tests[size] += tick ? (double)gauge->couple.tests / gauge->def.generations : 0;
        }
        finish(gauge, bodies);
    }
    ck_assert_msg(tests[1] < 2 * tests[0] && tests[0] < 2 * tests[1], "%g and %g", tests[0], tests[1]);
}
END_TEST

static void bend(piece *sheet, double height, double wave, double phase)
{
    double *xyz = (double *)sheet->def.vertices;
    for (size_t i = 0; i < sheet->def.vertex_count; i++, xyz += 3) {
        xyz[2] = height + 0.1 * sin(wave * xyz[0] + phase) * cos(4 * xyz[1] - phase / 2) + 0.01 * xyz[0];
    }
    piece_deform(sheet, false);
}

START_TEST(bending_meshes_are_followed_with_no_refit)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_plate(20)), piece_of_mesh(cz_specimen_plate(23))};
    cz_gauge *gauge = gauge_between(bodies, (cz_gauge_def){(cz_gauge_mode)_i, 0.3, .most_gaps = 3});
    int close = 0;
    for (int frame = 0; frame < 200; frame++) {
        bend(&bodies[0], 0, 5, 0.02 * frame);
        bend(&bodies[1], 0.25, 7, -0.013 * frame);
        gauge_run(gauge, bodies, (uint64_t)frame);
        double truth = oracle_of(bodies);
        check_gaps(gauge, bodies, truth);
        close += least_of(gauge) <= 1.01 * truth;
    }
    ck_assert_int_ge(close, 190);
    ck_assert_uint_eq(gauge->gaps.count, 3);
    bend(&bodies[1], 0.1, 7, 0);
    gauge_run(gauge, bodies, 0);
    check_gaps(gauge, bodies, 0);
    ck_assert_double_eq(least_of(gauge), 0);
    ck_assert_uint_eq(cz_deformed_work_of(bodies[0].deformed).refits, 0);
    finish(gauge, bodies);
}
END_TEST

static bool have_same_gaps(const cz_gauge *a, const cz_gauge *b)
{
    return a->gaps.count == b->gaps.count && a->gaps.count &&
           memcmp((const void *)a->gaps.items, (const void *)b->gaps.items, a->gaps.count * sizeof(cz_gap)) ==
               0;
}

START_TEST(saved_genes_carry_on_bit_for_bit_without_vector_instructions)
{
    piece bodies[2] = {piece_of_mesh(cz_specimen_ring(48)),
                       _i == 2 ? piece_of_ball(0.5)
                               : (_i ? piece_of_cloud : piece_of_mesh)(cz_specimen_ring(42))};
    cz_gauge_def def = {CZ_GAUGE_HYBRID, .distance = 0.7};
    cz_gauge *gauge = gauge_between(bodies, def);
    static uint32_t places[4096];
    static double weights[8192];
    for (int tick = 0; tick < 10; tick++) {
        cz_gauge *copy = gauge_between(bodies, def);
        cz_gauge_save(gauge, places, weights);
        cz_gauge_restore(copy, places, weights, cz_gauge_saved_count(gauge));
        bodies[1].pose = pose_at(0.2, 0, 0.95, (cz_vec3){0.02, 0, 1}, 0.05 * tick);
        cz_simd_choose(true);
        gauge_run(gauge, bodies, (uint64_t)tick);
        cz_simd_choose(false);
        gauge_run(copy, bodies, (uint64_t)tick);
        ck_assert(have_same_gaps(gauge, copy));
        cz_gauge_free(copy);
    }
    cz_gauge *copy = gauge_between(bodies, def);
    places[5] = UINT32_MAX;
    cz_gauge_restore(copy, places, weights, gauge->def.population);
    ck_assert(!copy->swarm.populated);
    cz_gauge_free(copy);
    finish(gauge, bodies);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("proximity search");
    TCase *tests = cz_test_case(suite, "search");
    tcase_add_loop_test(tests, every_gap_is_a_true_segment_in_any_mix, 0, 27);
    tcase_add_loop_test(tests, clouds_give_the_closest_two_points, CZ_GAUGE_EXACT, CZ_GAUGE_SEARCH + 1);
    tcase_add_loop_test(tests, the_density_map_and_the_duels_add_up, 0, 5);
    tcase_add_loop_test(tests, saved_genes_carry_on_bit_for_bit_without_vector_instructions, 0, 3);
    TCase *rates = cz_test_long_case(suite, "rates");
    tcase_add_loop_test(rates, patches_give_the_closed_form, 0, 15);
    tcase_add_test(rates, a_cold_start_reaches_the_distance_in_five_generations);
    tcase_add_test(rates, crossover_converges_sooner_and_the_best_never_worsens);
    tcase_add_test(rates, every_tooth_of_a_comb_is_found);
    tcase_add_test(rates, niching_raises_diversity);
    tcase_add_test(rates, a_kept_population_does_better_and_survives_a_jump);
    tcase_add_test(rates, a_generation_costs_the_same_at_any_tessellation);
    tcase_add_loop_test(rates, bending_meshes_are_followed_with_no_refit, CZ_GAUGE_HYBRID,
                        CZ_GAUGE_SEARCH + 1);
    return suite;
}
