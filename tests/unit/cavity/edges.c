/* Edges and faces: the two refinements, the flood and the cullings. */
#include <stdio.h>

#include "server/collision/cavity/flood.h"
#include "tests/support/cavity/surfaces.h"
#include "tests/unit/cavity/den.h"

static cz_mobile_rules stopping(cz_tracking tracking, uint32_t bisections)
{
    return (cz_mobile_rules){.tracking = tracking, .reaction = CZ_REACTION_STOP, .bisections = bisections};
}

/* A ridge along y, at x = 1 and z = 0.5. The segment's first end comes down, and the rest stays at z = 0.8.
 */
static const cz_vec3 over_ridge[2] = {{0.1, 0.3, 0.8}, {1.6, 0.6, 0.8}};
static const cz_vec3 under_ridge[2] = {{0.1, 0.3, 0.02}, {1.6, 0.6, 0.8}};

static void lower_onto_ridge(cz_den *den, cz_pattern pattern, cz_mobile_rules rules)
{
    *den = (cz_den){0};
    cz_den_draft(den, 2, 1, 1, pattern);
    double *vertices = den->draft.vertices.items;
    vertices[3 * 1 + 2] = vertices[3 * 4 + 2] = 0.5;
    vertices[2] = vertices[3 * 3 + 2] = -0.5;
    cz_den_build(den);
    cz_den_put(den, over_ridge, 2, true, rules);
    cz_mobile_move(&den->walker, &den->mobile, under_ridge);
}

/* The ridge is 0.4 of the way from the end that stays, so the other has fallen by 0.3 / 0.4. */
#define RIDGE_TIME (0.75 / 0.78)

START_TEST(particles_alone_miss_a_ridge)
{
    cz_den den;
    lower_onto_ridge(&den, (cz_pattern)_i, stopping(CZ_TRACKING_VERTICES, 0));
    ck_assert_uint_eq(den.mobile.bumps.count, 0);
    ck_assert_uint_eq(cz_den_faults(&den), 1);
    cz_den_free(&den);
}
END_TEST

START_TEST(the_exhaustive_search_has_the_time_and_the_normal)
{
    cz_den den;
    lower_onto_ridge(&den, (cz_pattern)(_i % 2), stopping(CZ_TRACKING_EDGES + _i / 2, 0));
    ck_assert_uint_eq(den.mobile.bumps.count, 1);
    const cz_bump *bump = den.mobile.bumps.items;
    ck_assert(bump->kind == CZ_BUMP_EDGE && bump->vertex == 0 && bump->other == 1);
    ck_assert_double_eq_tol(bump->time, RIDGE_TIME, 1e-12);
    ck_assert_near(bump->point, ((cz_vec3){1, 0.48, 0.5}), 1e-12);
    ck_assert_near(bump->normal, cz_direction_of((cz_vec3){-0.75, 0, 1.5}), 1e-12);
    ck_assert_double_eq_tol(cz_den_place(&den, 0).z, 0.05, 2 * den.cavity.skin);
    ck_assert_uint_eq(cz_den_faults(&den), 0);
    cz_den_free(&den);
}
END_TEST

START_TEST(bisections_land_just_short_of_it)
{
    for (uint32_t rounds = 1; rounds <= 24; rounds++) {
        cz_den den;
        lower_onto_ridge(&den, (cz_pattern)_i, stopping(CZ_TRACKING_EDGES, rounds));
        ck_assert_uint_eq(den.mobile.bumps.count, 1);
        const cz_bump *bump = den.mobile.bumps.items;
        ck_assert(bump->time <= RIDGE_TIME && bump->time >= RIDGE_TIME - ldexp(1, -(int)rounds));
        if (rounds > 6) {
            ck_assert_near(bump->normal, cz_direction_of((cz_vec3){-0.75, 0, 1.5}), ldexp(1, -(int)rounds));
        }
        ck_assert_uint_eq(cz_den_faults(&den), 0);
        cz_den_free(&den);
    }
}
END_TEST

/* Narrows the middle box of three by three to 0.02 along x and y. */
static void draft_with_thin_middle(cz_den *den, uint32_t layers, uint32_t blocked_layers)
{
    cz_den_draft(den, 3, 3, layers, CZ_OF_HEXAHEDRA);
    for (uint32_t z = 0; z < blocked_layers; z++) {
        cz_den_block(den, 1, 1, z);
    }
    for (size_t i = 0; i < den->draft.vertices.count; i++) {
        double *value = &den->draft.vertices.items[i];
        *value = i % 3 == 2 ? *value : *value == 1 ? 1.49 : *value == 2 ? 1.51 : *value;
    }
    cz_den_build(den);
}

START_TEST(only_the_flood_finds_a_wire_that_an_edge_passes_over)
{
    cz_den den = {0};
    draft_with_thin_middle(&den, 1, 1);
    for (int tracking = CZ_TRACKING_EDGES; tracking <= CZ_TRACKING_SWEEPS; tracking++) {
        cz_den_put(&den, (cz_vec3[]){{2.5, 0.5, 0.4}, {0.5, 1.5, 0.6}}, 2, true, stopping(tracking, 0));
        cz_mobile_move(&den.walker, &den.mobile, (cz_vec3[]){{2.5, 2.5, 0.4}, {0.5, 1.5, 0.6}});
        ck_assert_uint_eq(den.mobile.bumps.count, tracking == CZ_TRACKING_SWEEPS);
    }
    ck_assert_double_eq_tol(den.mobile.bumps.items[0].time, (1 - 0.02 / 0.99) / 2, 1e-12);
    cz_den_free(&den);
}
END_TEST

START_TEST(the_flood_finds_an_obstacle_that_only_touches_the_outline)
{
    cz_den den = {0};
    cz_den_draft(&den, 3, 3, 1, (cz_pattern)_i);
    cz_den_block(&den, 1, 1, 0);
    cz_den_build(&den);
    cz_den_put(&den, (cz_vec3[]){{1, 1, 0.5}, {3, 1, 0.5}}, 2, true, stopping(CZ_TRACKING_SWEEPS, 0));
    cz_mobile_move(&den.walker, &den.mobile, (cz_vec3[]){{1, 3, 0.5}, {3, 1, 0.5}});
    ck_assert_near(cz_den_place(&den, 0), ((cz_vec3){1, 1, 0.5}), 0);
    cz_mobile_move(&den.walker, &den.mobile, (cz_vec3[]){{1, 0.5, 0.5}, {3, 1, 0.5}});
    ck_assert_near(cz_den_place(&den, 0), ((cz_vec3){1, 0.5, 0.5}), 0);
    cz_den_free(&den);
}
END_TEST

START_TEST(only_the_faces_find_a_spike_under_a_face)
{
    cz_den den = {0};
    draft_with_thin_middle(&den, 2, 1);
    cz_vec3 high[3] = {{0.5, 0.5, 1.2}, {2.5, 0.8, 1.2}, {1.4, 2.7, 1.2}};
    cz_vec3 low[3] = {{0.5, 0.5, 0.7}, {2.5, 0.8, 0.7}, {1.4, 2.7, 0.7}};
    ck_assert(cz_wiring_build(&high->x, 3, false, (uint32_t[]){0, 1, 2}, 1, &den.wiring));
    for (int tracking = CZ_TRACKING_SWEEPS; tracking <= CZ_TRACKING_FACES; tracking++) {
        cz_den_put_wired(&den, (cz_vec3){0, 0, 0}, stopping(tracking, 0));
        cz_mobile_move(&den.walker, &den.mobile, low);
        cz_vec3 face[3] = {cz_den_place(&den, 0), cz_den_place(&den, 1), cz_den_place(&den, 2)};
        ck_assert_int_eq(cz_oracle_meets_triangle(&den.oracle, face), tracking == CZ_TRACKING_SWEEPS);
        ck_assert_int_eq(den.mobile.bumps.count > 0, tracking == CZ_TRACKING_FACES);
    }
    ck_assert_int_eq(den.mobile.bumps.items[0].kind, CZ_BUMP_FACE);
    ck_assert_near(den.mobile.bumps.items[0].point, ((cz_vec3){1.5, 1.5, 1}), 0.0142);
    cz_error error;
    ck_assert_refused(cz_mobile_place(&den.walker, &den.mobile, low, &error), CZ_ERROR_CONFLICT,
                      "through triangle 0");
    cz_den_free(&den);
}
END_TEST

static bool is_clear(cz_walker *walker, cz_berth from, cz_vec3 target)
{
    cz_dart wall;
    return cz_walk(walker, &from, target, &wall) != CZ_WALK_COLLISION;
}

START_TEST(floods_match_testing_every_wall)
{
    cz_den den = {.random = {(uint64_t)_i}};
    cz_den_draft(&den, 5, 5, 5, (cz_pattern)_i);
    cz_den_shake(&den, 0.08);
    cz_den_block_some(&den, 0.03);
    cz_den_build(&den);
    int outcomes[2] = {0};
    int timed = 0;
    for (int trial = 0; trial < 1500; trial++) {
        cz_berth start = cz_den_free_berth(&den);
        cz_vec3 triangle[3] = {start.position, cz_scale(cz_add(start.position, cz_den_point(&den)), 0.5),
                               cz_den_point(&den)};
        cz_piercing first;
        bool met = cz_flood(&den.walker, &start, triangle[1], triangle[2], &first);
        cz_require(met == cz_oracle_meets_triangle(&den.oracle, triangle), "trial %d", trial);
        outcomes[met]++;
        if (met && is_clear(&den.walker, start, triangle[1]) && is_clear(&den.walker, start, triangle[2])) {
            cz_vec3 step = cz_sub(triangle[1], triangle[0]);
            for (int late = 0; late < 2; late++) {
                triangle[1] = cz_add_scaled(triangle[0], step, first.time + (late ? 1e-9 : -1e-9));
                cz_require(cz_oracle_meets_triangle(&den.oracle, triangle) == late,
                           "trial %d has a wrong time", trial);
            }
            timed++;
        }
    }
    ck_assert(outcomes[0] > 200 && outcomes[1] > 200 && timed > 50);
    cz_den_free(&den);
}
END_TEST

/* A ring with 12,000 vertices is lowered, in steps that are small beside it, onto obstacles. */
static uint64_t drop_ring(cz_culling culling, uint32_t along, double *culled)
{
    cz_den den = {.random = {2}};
    cz_den_draft(&den, 5, 5, 3, CZ_OF_ALL_KINDS);
    cz_den_block(&den, 3, 2, 0);
    cz_den_block(&den, 1, 1, 0);
    cz_den_build(&den);
    ck_assert(cz_wire_ring(1.4, 0.4, along, along * 3 / 10, &den.wiring));
    ck_assert_int_eq(den.wiring.outward, 1);
    cz_mobile_rules rules = stopping(CZ_TRACKING_EDGES, 0);
    rules.culling = culling;
    cz_den_put_wired(&den, (cz_vec3){2.47, 2.52, 1.41}, rules);
    cz_vec3 *targets = cz_allocate(den.mobile.motes.count, sizeof *targets);
    ck_assert_ptr_nonnull(targets);
    for (int step = 0; step < 8; step++) {
        for (size_t i = 0; i < den.mobile.motes.count; i++) {
            targets[i] = cz_add(cz_den_place(&den, i), (cz_vec3){0.001, 0.0007, -0.004});
        }
        cz_mobile_move(&den.walker, &den.mobile, targets);
        ck_assert_uint_eq(step % 4 == 3 ? cz_den_faults(&den) : 0, 0);
    }
    uint64_t hash = 0;
    size_t of_edges = 0;
    for (size_t i = 0; i < den.mobile.bumps.count; i++) {
        const cz_bump *bump = &den.mobile.bumps.items[i];
        double values[] = {bump->vertex, bump->other,   bump->cell,    bump->face,
                           bump->time,   bump->point.x, bump->point.y, bump->normal.z};
        uint64_t words[CZ_COUNT_OF(values)];
        memcpy(words, values, sizeof words);
        for (size_t k = 0; k < CZ_COUNT_OF(words); k++) {
            hash = cz_random_bits(&(cz_random){hash ^ words[k]});
        }
        of_edges += bump->kind == CZ_BUMP_EDGE;
    }
    ck_assert_uint_gt(of_edges, 5);
    *culled = (double)den.mobile.edges_culled / (double)den.mobile.edges_moved;
    cz_free(targets);
    cz_den_free(&den);
    return hash;
}

static void check_cullings(uint32_t along)
{
    double culled[4];
    uint64_t contacts = drop_ring(CZ_CULLING_NONE, along, &culled[0]);
    for (int culling = 1; culling < 4; culling++) {
        ck_assert_uint_eq(drop_ring((cz_culling)culling, along, &culled[culling]), contacts);
    }
    ck_assert(culled[CZ_CULLING_NONE] == 0 && culled[CZ_CULLING_SAME_CELL] > 0.3 &&
              culled[CZ_CULLING_BACK] > 0.3);
    ck_assert_double_gt(culled[CZ_CULLING_HYBRID], culled[CZ_CULLING_SAME_CELL]);
    printf("%u vertices: same cell %.2f, back %.2f, hybrid %.2f\n", along * (along * 3 / 10), culled[1],
           culled[2], culled[3]);
}

START_TEST(the_cullings_change_no_contact)
{
    check_cullings(60);
}
END_TEST

START_TEST(nor_with_twelve_thousand_vertices)
{
    check_cullings(200);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("edges in cavities");
    TCase *cases = cz_test_case(suite, "edges");
    tcase_add_loop_test(cases, particles_alone_miss_a_ridge, 0, 2);
    tcase_add_loop_test(cases, the_exhaustive_search_has_the_time_and_the_normal, 0, 4);
    tcase_add_loop_test(cases, bisections_land_just_short_of_it, 0, 2);
    tcase_add_test(cases, only_the_flood_finds_a_wire_that_an_edge_passes_over);
    tcase_add_loop_test(cases, the_flood_finds_an_obstacle_that_only_touches_the_outline, 0, 3);
    tcase_add_test(cases, only_the_faces_find_a_spike_under_a_face);
    tcase_add_loop_test(cases, floods_match_testing_every_wall, 0, 3);
    tcase_add_test(cases, the_cullings_change_no_contact);
    tcase_add_test(cz_test_long_case(suite, "culling"), nor_with_twelve_thousand_vertices);
    return suite;
}
