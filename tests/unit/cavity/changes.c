/* Cavities that deform and are edited, and those that are refused. */
#include "server/collision/cavity/edits.h"
#include "server/collision/cavity/locate.h"
#include "server/collision/cavity/polyhedron.h"
#include "server/dynamics/mobile/step.h"
#include "tests/unit/cavity/den.h"

static const cz_mobile_rules particles = {.tracking = CZ_TRACKING_VERTICES, .reaction = CZ_REACTION_SLIDE};
static const cz_mobile_rules edges = {.tracking = CZ_TRACKING_EDGES, .reaction = CZ_REACTION_SLIDE};

static void scatter(cz_den *den, size_t count)
{
    cz_vec3 places[1000];
    for (size_t i = 0; i < count; i++) {
        places[i] = cz_den_free_berth(den).position;
    }
    cz_den_put(den, places, count, false, particles);
}

static void check_twisting(cz_pattern pattern, size_t count, int ticks)
{
    cz_error error;
    cz_den den = {.random = {11}};
    cz_den_draft(&den, 5, 5, 28, pattern);
    cz_den_block_some(&den, 0.02);
    cz_den_build(&den);
    scatter(&den, count);
    static cz_vec3 vertices[6 * 6 * 29];
    cz_mobile_scratch scratch = {0};
    cz_mobile_tick tick = {
        .dt = 0.01, .gravity = {1, 0, -3}, .from.orientation[3] = 1, .to.orientation[3] = 1};
    size_t pushes = 0;
    for (int step = 1; step <= ticks; step++) {
        for (size_t i = 0; i < CZ_COUNT_OF(vertices); i++) {
            cz_vec3 v = cz_sub(cz_vec3_load(den.draft.vertices.items + 3 * i), (cz_vec3){2.5, 2.5, 0});
            double angle = 0.1 * v.z * sin(step * 0.01);
            double width = 1 - 0.4 * sin(step * 0.023) * sin(v.z * 0.3);
            vertices[i] = (cz_vec3){2.5 + width * (v.x * cos(angle) - v.y * sin(angle)),
                                    2.5 + width * (v.x * sin(angle) + v.y * cos(angle)), v.z};
        }
        cz_require(cz_cavity_deform(&den.cavity, &vertices->x, &error) == CZ_OK, "%s", error.message);
        den.mobile.bumps.count = 0;
        cz_mobile_follow(&den.walker, &den.mobile);
        pushes += den.mobile.bumps.count;
        cz_require(cz_den_faults(&den) == 0, "a particle is misplaced after deformation %d", step);
        cz_require(cz_mobile_step(&den.walker, &den.mobile,
                                  &(cz_mobile_matter){.model = CZ_MOBILE_FALLING, .substeps = 1}, &tick,
                                  &scratch),
                   "out of memory");
    }
    ck_assert_uint_eq(cz_den_faults(&den), 0);
    ck_assert_uint_gt(pushes, count);
    cz_array_free(&scratch);
    cz_den_free(&den);
}

START_TEST(particles_stay_in_a_column_that_twists)
{
    check_twisting((cz_pattern)_i, 100, 60);
}
END_TEST

START_TEST(so_do_a_thousand_for_a_thousand_steps)
{
    check_twisting(CZ_OF_TETRAHEDRA, 1000, 1000);
}
END_TEST

START_TEST(a_piston_carries_a_particle_straight_up)
{
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 2, 2, 2, (cz_pattern)_i);
    cz_den_build(&den);
    cz_den_put(&den, &(cz_vec3){0.3, 1.6, 0}, 1, false, particles);
    for (int step = 1; step <= 20; step++) {
        for (size_t i = 2; i < den.draft.vertices.count; i += 3) {
            den.draft.vertices.items[i] += 0.05;
        }
        ck_assert_ok(cz_cavity_deform(&den.cavity, den.draft.vertices.items, &error));
        den.mobile.bumps.count = 0;
        cz_mobile_follow(&den.walker, &den.mobile);
        ck_assert_near(cz_den_place(&den, 0), ((cz_vec3){0.3, 1.6, 0.05 * step}), 3 * den.cavity.skin);
        ck_assert_uint_eq(den.mobile.bumps.count, 1);
        ck_assert_int_eq(den.mobile.bumps.items[0].kind, CZ_BUMP_PUSHED);
        ck_assert_near(den.mobile.bumps.items[0].normal, ((cz_vec3){0, 0, 1}), 1e-12);
    }
    cz_den_free(&den);
}
END_TEST

START_TEST(a_ridge_that_rises_into_an_edge_lifts_it)
{
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 2, 1, 1, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    cz_den_put(&den, (cz_vec3[]){{0.2, 0.5, 0.2}, {1.7, 0.5, 0.2}}, 2, true, edges);
    for (int step = 1; step <= 50; step++) {
        den.draft.vertices.items[3 * 1 + 2] = den.draft.vertices.items[3 * 4 + 2] = 0.01 * step;
        ck_assert_ok(cz_cavity_deform(&den.cavity, den.draft.vertices.items, &error));
        cz_mobile_follow(&den.walker, &den.mobile);
        cz_oracle_move_walls(&den.oracle, &den.cavity);
        ck_assert(!den.mobile.snagged && cz_den_faults(&den) == 0);
    }
    ck_assert_double_eq_tol(cz_den_place(&den, 0).z, 0.51, 0.0101);
    cz_den_free(&den);
}
END_TEST

START_TEST(an_obstacle_that_appears_pushes_out_snags_or_buries)
{
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 3, 1, 1, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    cz_den_put(&den, (cz_vec3[]){{0.5, 0.5, 0.5}, {1.8, 0.3, 0.6}}, 2, true, edges);
    ck_assert_ok(cz_cavity_set_obstacles(&den.cavity, (uint32_t[]){1}, 1, true, &error));
    cz_mobile_follow(&den.walker, &den.mobile);
    ck_assert_near(cz_den_place(&den, 1), ((cz_vec3){2, 0.3, 0.6}), 3 * den.cavity.skin);
    ck_assert(den.mobile.snagged);

    cz_vec3 targets[2] = {{0.4, 0.5, 0.5}, {2.5, 0.5, 0.5}};
    cz_mobile_move(&den.walker, &den.mobile, targets);
    ck_assert_near(cz_den_place(&den, 1), targets[1], 0);
    ck_assert_ok(cz_cavity_set_obstacles(&den.cavity, (uint32_t[]){0, 2}, 2, true, &error));
    cz_mobile_follow(&den.walker, &den.mobile);
    cz_mobile_move(&den.walker, &den.mobile, (cz_vec3[]){{0.1, 0.1, 0.1}, {0.2, 0.1, 0.1}});
    ck_assert(den.mobile.snagged && den.mobile.motes.items[0].berth.state == CZ_BURIED);

    ck_assert_ok(cz_cavity_set_obstacles(&den.cavity, (uint32_t[]){0, 1, 2}, 3, false, &error));
    cz_mobile_follow(&den.walker, &den.mobile);
    ck_assert(!den.mobile.snagged);
    ck_assert_near(cz_den_place(&den, 0), targets[0], 0);
    cz_den_free(&den);
}
END_TEST

START_TEST(a_cut_is_a_wall_on_both_sides_until_it_is_sewn)
{
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 2, 1, 1, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    cz_vec3 places[2] = {{0.5, 0.5, 0.5}, {1.5, 0.5, 0.5}};
    cz_vec3 swapped[2] = {places[1], places[0]};
    cz_den_put(&den, places, 2, false, particles);
    ck_assert_ok(cz_cavity_set_cuts(&den.cavity, (uint32_t[]){1, 0}, 1, true, &error));
    cz_mobile_move(&den.walker, &den.mobile, (cz_vec3[]){{1, 0.5, 0.5}, {1, 0.5, 0.5}});
    cz_mobile_follow(&den.walker, &den.mobile);
    cz_mobile_move(&den.walker, &den.mobile, swapped);
    for (uint32_t i = 0; i < 2; i++) {
        ck_assert_double_eq(cz_den_place(&den, i).x, 1);
        ck_assert_uint_eq(den.mobile.motes.items[i].berth.cell, i);
    }
    ck_assert_ok(cz_cavity_set_cuts(&den.cavity, (uint32_t[]){0, 1}, 1, false, &error));
    cz_mobile_follow(&den.walker, &den.mobile);
    cz_mobile_move(&den.walker, &den.mobile, swapped);
    ck_assert_near(cz_den_place(&den, 0), swapped[0], 0);
    cz_den_free(&den);
}
END_TEST

static void check_dart(const cz_cavity *cavity, cz_dart dart)
{
    const cz_vec3 *end = cz_dart_origin(cavity, cz_dart_next(dart));
    cz_dart twin = cz_dart_twin(cavity, dart);
    cz_require(cz_dart_twin(cavity, twin) == dart && cz_dart_origin(cavity, twin) == end &&
                   cz_dart_chamber(cavity, twin) == cz_dart_chamber(cavity, dart),
               "dart %u has a wrong twin", dart);
    if (cz_dart_side(dart) || cz_dart_tile(cavity, dart)->across != CZ_NONE) {
        cz_dart across = cz_dart_across(cavity, dart);
        cz_require(cz_dart_across(cavity, across) == dart && cz_dart_origin(cavity, across) == end &&
                       cz_dart_next(cz_dart_across(cavity, cz_dart_next(across))) == dart &&
                       cz_dart_chamber(cavity, across) != cz_dart_chamber(cavity, dart),
                   "dart %u is wrongly sewn", dart);
    }
}

static void check_map(const cz_den *den)
{
    size_t walls = 0;
    for (uint32_t cell = 0; cell < den->cavity.cells.count; cell++) {
        const cz_cavity_cell *record = &den->cavity.cells.items[cell];
        for (uint32_t tile = record->first_tile; tile < record->first_tile + record->tile_count; tile++) {
            const cz_tile *own = &den->cavity.tiles.items[tile];
            cz_require(own->cell == cell, "tile %u is in two cells", tile);
            walls += own->wall && !record->obstacle;
            for (uint32_t i = 0; i < (own->warped ? 12U : 3U); i++) {
                check_dart(&den->cavity, cz_dart_on(tile * CZ_DARTS_A_TILE, i / 3, i % 3));
            }
        }
    }
    cz_require(walls == den->oracle.count, "%zu walls, not %zu", walls, den->oracle.count);
    cz_require(fabs(cz_oracle_volume(&den->cavity) - den->counts[0] * den->counts[1] * den->counts[2]) < 1e-9,
               "the cells do not fill the box");
}

/* A closed path that goes from vertex to vertex within faces. */
static size_t random_loop(cz_den *den, uint32_t cell, uint32_t *loop)
{
    cz_polyhedron shape;
    cz_polyhedron_of_cell(&den->cavity, cell, &shape);
    size_t count = 3 + cz_random_below(&den->random, 2);
    for (size_t i = 0; i < count; i++) {
        loop[i] = shape.corners[cz_random_below(&den->random, shape.corner_count)];
    }
    return count;
}

enum {
    SEW,
    MERGE,
    SPLIT,
    FLAG
};

static cz_status try_edit(cz_den *den, int kind, uint32_t *pair)
{
    cz_cavity *cavity = &den->cavity;
    const cz_cavity_cell *record;
    do {
        record = &cavity->cells.items[pair[0] = cz_random_below(&den->random, (uint32_t)cavity->cells.count)];
    } while (record->tile_count == 0);
    pair[1] = cz_tile_beyond(
        cavity, &cavity->tiles.items[record->first_tile + cz_random_below(&den->random, record->tile_count)]);
    bool rarely = cz_random_below(&den->random, 8) == 0;
    uint32_t loop[4];
    return kind == SEW     ? cz_cavity_set_cuts(cavity, pair, 1, rarely, NULL)
           : kind == MERGE ? cz_cavity_merge(cavity, pair[0], pair[1], NULL)
           : kind == SPLIT ? cz_cavity_split(cavity, pair[0], loop, random_loop(den, pair[0], loop), NULL)
                           : cz_cavity_set_obstacles(cavity, pair, 1, rarely, NULL);
}

static void check_editing(double shake, int edits)
{
    enum {
        PARTICLES = 12
    };
    cz_den den = {.random = {5}};
    cz_den_draft(&den, 3, 2, 2, CZ_OF_ALL_KINDS);
    cz_den_shake(&den, shake);
    cz_den_build(&den);
    scatter(&den, PARTICLES);
    int done[4] = {0};
    for (int edit = 0; edit < edits; edit++) {
        int kind = edit % 4;
        uint32_t pair[2];
        bool taken = false;
        for (int tries = 0; !taken && tries < 300; tries++) {
            taken = try_edit(&den, kind, pair) == CZ_OK;
        }
        done[kind] += taken;
        cz_oracle_find_walls(&den.oracle, &den.cavity);
        check_map(&den);
        cz_mote before[PARTICLES];
        memcpy(before, den.mobile.motes.items, sizeof before);
        cz_mobile_follow(&den.walker, &den.mobile);
        for (size_t i = 0; i < PARTICLES; i++) {
            cz_berth *berth = &den.mobile.motes.items[i].berth;
            bool touched = before[i].berth.cell == pair[0] || before[i].berth.cell == pair[1];
            /* Halving a warped face the other way moves it, and so touches the cell beyond. */
            bool may_move = (touched && kind == FLAG) || (shake > 0 && kind != SEW && kind != FLAG) ||
                            before[i].berth.state == CZ_BURIED;
            cz_require(may_move || (cz_vec3_is_zero(cz_sub(berth->position, before[i].berth.position)) &&
                                    (touched || berth->cell == before[i].berth.cell)),
                       "edit %d disturbed a particle", edit);
            if (berth->state != CZ_BURIED) {
                cz_den_check_walk(&den, berth, cz_den_point(&den));
            }
        }
    }
    for (int kind = 0; kind < 4; kind++) {
        ck_assert_int_gt(done[kind], edits / 5);
    }
    cz_den_free(&den);
}

START_TEST(edits_keep_the_map_and_its_particles_right)
{
    check_editing(0.08 * _i, 300);
}
END_TEST

START_TEST(so_do_ten_thousand)
{
    check_editing(0.08 * _i, 6700);
}
END_TEST

/* Every vertex of a hexahedron against every triangle's plane. */
static cz_fitness judge_by_all_pairs(const cz_vec3 *v, const cz_tile *tiles)
{
    cz_fitness worst = CZ_CELL_CONVEX;
    cz_vec3 centre = {0, 0, 0};
    for (int k = 0; k < 8; k++) {
        centre = cz_add_scaled(centre, v[k], 0.125);
    }
    for (int i = 0; i < 12; i++) {
        const uint32_t *c = tiles[i].corners;
        cz_vec3 outward = cz_cross(cz_sub(v[c[1]], v[c[0]]), cz_sub(v[c[2]], v[c[0]]));
        for (uint32_t k = 0; k < 8; k++) {
            const uint32_t *mate = tiles[i ^ 1].corners;
            cz_fitness fault = k == mate[1] || k == mate[2] ? CZ_CELL_WARPED : CZ_CELL_DENTED;
            worst = cz_dot(outward, cz_sub(v[k], v[c[0]])) > 0 ? CZ_MAX(worst, fault) : worst;
        }
        worst = cz_dot(outward, cz_sub(centre, v[c[0]])) >= 0 ? CZ_CELL_INVERTED : worst;
    }
    return worst;
}

START_TEST(unfit_cells_are_flagged_exactly_and_refused_whole)
{
    cz_den den = {.random = {9}};
    cz_den_draft(&den, 1, 1, 1, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    int seen[4] = {0};
    for (int trial = 0; trial < 20000; trial++) {
        cz_vec3 vertices[8];
        cz_vec3 before[8];
        memcpy(before, den.cavity.vertices.items, sizeof before);
        bool was_warped = den.cavity.tiles.items[0].warped;
        double *values = memcpy(vertices, den.draft.vertices.items, sizeof vertices);
        for (int moved = 0; moved <= trial % 6; moved++) {
            values[cz_random_below(&den.random, 24)] += cz_random_below(&den.random, 17) / 8.0 - 1;
        }
        cz_fitness wanted = judge_by_all_pairs(vertices, den.cavity.tiles.items);
        cz_error error;
        bool taken = cz_cavity_deform(&den.cavity, values, &error) == CZ_OK;
        cz_require(taken == (wanted <= CZ_CELL_WARPED), "trial %d is %d", trial, wanted);
        cz_require(taken || strstr(error.message, wanted == CZ_CELL_DENTED ? "not convex" : "inverted"), "%s",
                   error.message);
        cz_require(den.cavity.tiles.items[0].warped == (taken ? wanted == CZ_CELL_WARPED : was_warped) &&
                       !memcmp((void *)den.cavity.vertices.items, (void *)(taken ? vertices : before),
                               sizeof before),
                   "trial %d is half taken", trial);
        seen[wanted]++;
    }
    for (int i = 0; i < 4; i++) {
        ck_assert_int_gt(seen[i], 500);
    }
    cz_den_free(&den);
}
END_TEST

START_TEST(a_refused_edit_names_the_cause_and_changes_nothing)
{
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 2, 2, 1, CZ_OF_HEXAHEDRA);
    cz_den_build(&den);
    cz_cavity *cavity = &den.cavity;
    ck_assert_ok(cz_cavity_merge(cavity, 0, 1, &error));
    cz_cavity before;
    ck_assert(cz_cavity_copy(cavity, &before));
    ck_assert_refused(cz_cavity_merge(cavity, 0, 2, &error), CZ_ERROR_INVALID, "cell 0, near");
    ck_assert_refused(cz_cavity_merge(cavity, 2, 1, &error), CZ_ERROR_NOT_FOUND, "merged into cell 0");
    ck_assert_refused(cz_cavity_merge(cavity, 2, 2, &error), CZ_ERROR_CONFLICT, "no face in common");
    ck_assert_refused(cz_cavity_set_cuts(cavity, (uint32_t[]){2, 3, 2, 9}, 2, true, &error),
                      CZ_ERROR_NOT_FOUND, "no cell 9");
    ck_assert_refused(cz_cavity_set_obstacles(cavity, (uint32_t[]){2, 4}, 2, true, &error),
                      CZ_ERROR_NOT_FOUND, "no cell 4");
    ck_assert_refused(cz_cavity_split(cavity, 2, (uint32_t[]){3, 4, 7, 6}, 4, &error), CZ_ERROR_INVALID,
                      "flat");
    ck_assert_refused(cz_cavity_split(cavity, 2, (uint32_t[]){3, 16, 4}, 3, &error), CZ_ERROR_INVALID,
                      "from vertex 3 to 16");
    ck_assert_refused(cz_cavity_split(cavity, 2, (uint32_t[]){3, 4, 3}, 3, &error), CZ_ERROR_INVALID,
                      "twice");
    den.draft.vertices.items[0] = -0.5;
    den.draft.vertices.items[3 * 17 + 2] = -3;
    ck_assert_refused(cz_cavity_deform(cavity, den.draft.vertices.items, &error), CZ_ERROR_INVALID,
                      "would be");
    ck_assert_mem_eq(cavity->tiles.items, before.tiles.items, before.tiles.count * sizeof(cz_tile));
    ck_assert_mem_eq(cavity->cells.items, before.cells.items, before.cells.count * sizeof(cz_cavity_cell));

    ck_assert_ok(cz_cavity_split(cavity, 2, (uint32_t[]){3, 7, 16, 12}, 4, &error));
    cz_berth berth;
    ck_assert(cz_cavity_locate(&den.walker, (cz_vec3){0.9, 1.1, 0.5}, NULL, &berth));
    ck_assert_uint_eq(berth.cell, 4);
    cz_cavity_free(&before);
    cz_den_free(&den);
}
END_TEST

static cz_status build_and_check(const cz_volume_draft *draft, cz_error *error)
{
    cz_volume volume = cz_volume_of(draft);
    cz_cavity cavity;
    CZ_TRY(cz_cavity_build(&volume, &cavity, error));
    cz_status status = cz_cavity_check_seams(&cavity, error);
    cz_cavity_free(&cavity);
    return status;
}

START_TEST(cells_that_do_not_fit_are_refused_with_their_place)
{
    static const struct {
        uint32_t kinds[2], corners[16];
        const char *words;
    } faults[] = {
        {{8}, {7, 8, 11, 10, 1, 2, 5, 4}, "cell 1, near (1.5, 0.5, 0.5), is inverted"},
        {{8}, {1, 2, 5, 4, 7, 8, 11, 11}, "cell 1 has one vertex for two"},
        {{8}, {0, 1, 4, 3, 6, 7, 10, 9}, "cells 0 and 1 at (0, 0, 0) do not match: the cells overlap"},
        {{4, 4}, {1, 4, 10, 2, 1, 10, 7, 2}, "only three of their vertices"},
        {{4, 4}, {1, 4, 7, 2, 4, 10, 7, 2}, "a triangle meets a quadrangle"},
        {{8}, {12, 2, 5, 13, 14, 8, 11, 15}, "they touch, but do not share their vertices"}};
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 2, 1, 1, CZ_OF_HEXAHEDRA);
    for (size_t i = 0; i < 12; i++) {
        double copied = den.draft.vertices.items[3 * (1 + i / 3 * 3) + i % 3];
        ck_assert(cz_array_push(&den.draft.vertices, copied));
    }
    den.draft.kinds.count = 1;
    den.draft.corners.count = 8;
    for (size_t i = 0; i < 2 && faults[_i].kinds[i]; i++) {
        ck_assert(cz_volume_add_cell(&den.draft, faults[_i].corners + 4 * i, faults[_i].kinds[i]));
    }
    ck_assert_refused(build_and_check(&den.draft, &error), CZ_ERROR_INVALID, faults[_i].words);
    cz_den_free(&den);
}
END_TEST

START_TEST(a_mobile_that_starts_in_a_wall_is_refused)
{
    cz_error error;
    cz_den den = {0};
    cz_den_draft(&den, 3, 1, 1, CZ_OF_HEXAHEDRA);
    cz_den_block(&den, 1, 0, 0);
    cz_den_build(&den);
    cz_den_put(&den, (cz_vec3[]){{0.2, 0.5, 0.5}, {1, 0.5, 0.5}}, 2, true, edges);
    static const struct {
        double x;
        const char *words;
    } faults[] = {{1.5, "vertex 1, at (1.5, 0.5, 0.5)"},
                  {-1, "outside"},
                  {2.5, "from vertex 0 to 1 passes through a wall, at face 2 of cell 0"}};
    for (size_t i = 0; i < CZ_COUNT_OF(faults); i++) {
        cz_vec3 places[2] = {{0.2, 0.5, 0.5}, {faults[i].x, 0.5, 0.5}};
        ck_assert_refused(cz_mobile_place(&den.walker, &den.mobile, places, &error), CZ_ERROR_CONFLICT,
                          faults[i].words);
    }
    cz_den_free(&den);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("changes to cavities");
    TCase *cases = cz_test_case(suite, "changes");
    tcase_add_loop_test(cases, particles_stay_in_a_column_that_twists, 0, 2);
    tcase_add_loop_test(cases, a_piston_carries_a_particle_straight_up, 0, 3);
    tcase_add_test(cases, a_ridge_that_rises_into_an_edge_lifts_it);
    tcase_add_test(cases, an_obstacle_that_appears_pushes_out_snags_or_buries);
    tcase_add_test(cases, a_cut_is_a_wall_on_both_sides_until_it_is_sewn);
    tcase_add_loop_test(cases, edits_keep_the_map_and_its_particles_right, 0, 2);
    tcase_add_test(cases, unfit_cells_are_flagged_exactly_and_refused_whole);
    tcase_add_test(cases, a_refused_edit_names_the_cause_and_changes_nothing);
    tcase_add_loop_test(cases, cells_that_do_not_fit_are_refused_with_their_place, 0, 6);
    tcase_add_test(cases, a_mobile_that_starts_in_a_wall_is_refused);
    tcase_add_test(cz_test_long_case(suite, "twisting"), so_do_a_thousand_for_a_thousand_steps);
    tcase_add_loop_test(cz_test_long_case(suite, "editing"), so_do_ten_thousand, 0, 2);
    return suite;
}
