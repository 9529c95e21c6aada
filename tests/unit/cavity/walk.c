/* The particle's walk: first hits, degenerate moves, and what a move costs. */
#include "server/collision/cavity/locate.h"
#include "tests/unit/cavity/den.h"

static const struct specimen {
    cz_pattern pattern;
    float shake;
    uint32_t layers; /* with one, the moves are in a plane */
} specimens[] = {{CZ_OF_HEXAHEDRA, 0, 4},     {CZ_OF_HEXAHEDRA, 0.15F, 4}, {CZ_OF_TETRAHEDRA, 0.15F, 4},
                 {CZ_OF_ALL_KINDS, 0.08F, 4}, {CZ_OF_ALL_KINDS, 0, 4},     {CZ_OF_HEXAHEDRA, 0.15F, 1}};

enum {
    SPECIMENS = CZ_COUNT_OF(specimens)
};

static void build_specimen(cz_den *den, int index)
{
    *den = (cz_den){.random = {(uint64_t)index + 1}};
    cz_den_draft(den, 4, 4, specimens[index].layers, specimens[index].pattern);
    cz_den_shake(den, specimens[index].shake);
    cz_den_block_some(den, 0.06);
    cz_den_build(den);
    ck_assert_double_eq_tol(cz_oracle_volume(&den->cavity), 16.0 * specimens[index].layers, 1e-9);
}

static void check_first_hits(int index, int moves)
{
    cz_den den;
    build_specimen(&den, index);
    cz_berth berth = cz_den_free_berth(&den);
    int outcomes[3] = {0};
    for (int move = 0; move < moves; move++) {
        cz_vec3 target =
            cz_sub(cz_scale(cz_den_point(&den), 1.25), (cz_vec3){0.5, 0.5, 0.125 * den.counts[2]});
        if (move % 4) {
            target = cz_add(berth.position, cz_scale(cz_sub(cz_den_point(&den), cz_den_point(&den)), 0.25));
        }
        target.z = den.counts[2] == 1 ? berth.position.z : target.z;
        outcomes[cz_den_check_walk(&den, &berth, target)]++;
    }
    ck_assert_int_gt(outcomes[CZ_WALK_FREE], moves / 4);
    ck_assert_int_gt(outcomes[CZ_WALK_COLLISION], moves / 10);
    cz_den_free(&den);
}

START_TEST(first_hits_are_those_of_brute_force)
{
    check_first_hits(_i, 3000);
}
END_TEST

START_TEST(so_are_a_million)
{
    check_first_hits(_i, 1000000 / SPECIMENS + 1);
}
END_TEST

/* The voxels of a small grid, as bits. Coordinates are in halves, and then in STEPS of a half: every crossing
 * of a plane, and a moment between each two, is at a whole step. */
enum {
    WIDE = 3,
    HIGH = 2,
    STEPS = 120,
    POINTS = (2 * WIDE + 1) * (2 * WIDE + 1) * (2 * HIGH + 1)
};

static const int strides[3] = {1, WIDE, WIDE *WIDE};
static const int extents[3] = {WIDE, WIDE, HIGH};

/* Two touch only along an edge, and two only at a corner. */
static const uint32_t blocked[][3] = {{0, 0, 0}, {1, 1, 0}, {2, 2, 1}, {1, 2, 0}};

typedef struct voxels {
    uint32_t free;
    uint32_t slabs[3][2 * WIDE * STEPS + 1]; /* those that reach each coordinate */
} voxels;

static void list_voxels(voxels *grid)
{
    *grid = (voxels){.free = (1U << WIDE * WIDE * HIGH) - 1};
    for (size_t i = 0; i < CZ_COUNT_OF(blocked); i++) {
        grid->free &= ~(1U << (blocked[i][0] + WIDE * (blocked[i][1] + WIDE * blocked[i][2])));
    }
    for (int voxel = 0; voxel < WIDE * WIDE * HIGH; voxel++) {
        for (int axis = 0; axis < 3; axis++) {
            int low = voxel / strides[axis] % extents[axis] * 2 * STEPS;
            for (int at = low; at <= low + 2 * STEPS; at++) {
                grid->slabs[axis][at] |= 1U << voxel;
            }
        }
    }
}

static uint32_t voxels_at(const voxels *grid, const int *from, const int *to, int step)
{
    uint32_t found = grid->free;
    for (int axis = 0; axis < 3; axis++) {
        found &= grid->slabs[axis][from[axis] * STEPS + (to[axis] - from[axis]) * step];
    }
    return found;
}

/* Among voxels round one point, those a stride apart share a face. */
static uint32_t joined_to(uint32_t seeds, uint32_t among)
{
    for (uint32_t before = 0; (seeds &= among) != before;) {
        before = seeds;
        for (int axis = 0; axis < 3; axis++) {
            seeds |= before << strides[axis] | before >> strides[axis];
        }
    }
    return seeds;
}

static cz_outcome voxel_outcome(const voxels *grid, int voxel, const int *from, const int *to, double *time)
{
    uint32_t reached = 1U << voxel;
    for (int step = 0; step <= STEPS; step++) {
        if (!(reached = joined_to(reached, voxels_at(grid, from, to, step)))) {
            *time = (step - 1.0) / STEPS;
            return CZ_WALK_COLLISION;
        }
    }
    int round = (2 - to[0] % 2) * (2 - to[1] % 2) * (2 - to[2] % 2);
    return __builtin_popcount(reached) == round ? CZ_WALK_FREE : CZ_WALK_CONTACT;
}

static cz_vec3 half_point(int index, int *halves)
{
    halves[0] = index % (2 * WIDE + 1);
    halves[1] = index / (2 * WIDE + 1) % (2 * WIDE + 1);
    halves[2] = index / (2 * WIDE + 1) / (2 * WIDE + 1);
    return (cz_vec3){halves[0] / 2.0, halves[1] / 2.0, halves[2] / 2.0};
}

static bool same_point(const cz_vec3 *a, const cz_vec3 *b)
{
    return cz_vec3_is_zero(cz_sub(*a, *b));
}

/* Whether another dart of the berth's cell names what it lies in. */
static bool names_the_same(const cz_cavity *cavity, const cz_berth *berth, cz_dart dart)
{
    const cz_vec3 *own[2] = {cz_dart_origin(cavity, berth->dart),
                             cz_dart_origin(cavity, cz_dart_next(berth->dart))};
    const cz_vec3 *ends[2] = {cz_dart_origin(cavity, dart), cz_dart_origin(cavity, cz_dart_next(dart))};
    switch (berth->state) {
    case CZ_AT_VERTEX:
        return same_point(own[0], ends[0]);
    case CZ_ON_EDGE:
        return (same_point(own[0], ends[0]) && same_point(own[1], ends[1])) ||
               (same_point(own[0], ends[1]) && same_point(own[1], ends[0]));
    case CZ_ON_SIDE:
        return cz_dart_first(dart) == cz_dart_first(berth->dart);
    default:
        return true;
    }
}

static void check_from_every_dart(cz_den *den, const cz_berth *start, cz_vec3 target, cz_outcome wanted,
                                  double time)
{
    const cz_cavity_cell *cell = &den->cavity.cells.items[start->cell];
    uint64_t first_result = UINT64_MAX;
    for (uint32_t i = 0; i < 3U * cell->tile_count; i++) {
        cz_berth berth = *start;
        berth.dart = (cell->first_tile + i / 3) * CZ_DARTS_A_TILE + i % 3;
        if (!names_the_same(&den->cavity, start, berth.dart)) {
            continue;
        }
        cz_dart wall;
        cz_outcome outcome = cz_walk(&den->walker, &berth, target, &wall);
        cz_require(outcome == wanted, "from (%g, %g, %g) to (%g, %g, %g): %d, not %d", start->position.x,
                   start->position.y, start->position.z, target.x, target.y, target.z, outcome, wanted);
        cz_require(outcome != CZ_WALK_COLLISION ||
                       fabs(cz_walk_time(&den->cavity, start->position, target, wall) - time) < 1e-12,
                   "the time is off");
        uint64_t result = (uint64_t)wall << 32 | berth.cell << 4 | berth.state;
        cz_require(first_result == UINT64_MAX ? cz_oracle_cell_holds(&den->cavity, berth.cell, berth.position)
                                              : result == first_result,
                   "the cell is wrong, or depends on the prediction");
        first_result = result;
    }
    cz_require(first_result != UINT64_MAX, "no dart was tried");
}

static void check_lattice(cz_pattern pattern, int stride)
{
    cz_den den = {.random = {7}};
    cz_den_draft(&den, WIDE, WIDE, HIGH, pattern);
    for (size_t i = 0; i < CZ_COUNT_OF(blocked); i++) {
        cz_den_block(&den, blocked[i][0], blocked[i][1], blocked[i][2]);
    }
    cz_den_build(&den);
    static voxels grid;
    list_voxels(&grid);
    int outcomes[3] = {0};
    for (int pair = 0; pair < POINTS * POINTS; pair += stride) {
        int from[3];
        int to[3];
        cz_vec3 origin = half_point(pair / POINTS, from);
        cz_vec3 target = half_point(pair % POINTS, to);
        /* A point where obstacles touch is two places. */
        uint32_t round = voxels_at(&grid, from, from, 0);
        for (uint32_t left = round; left; left &= ~joined_to(left & -left, round)) {
            int voxel = __builtin_ctz(left);
            int at[3] = {voxel % WIDE, voxel / WIDE % WIDE, voxel / WIDE / WIDE};
            cz_berth start;
            cz_dart wall;
            cz_require(cz_cavity_locate(&den.walker, (cz_vec3){at[0] + 0.5, at[1] + 0.4, at[2] + 0.3}, NULL,
                                        &start) &&
                           cz_walk(&den.walker, &start, origin, &wall) != CZ_WALK_COLLISION,
                       "a point of a free voxel cannot be reached");
            double time = 0;
            cz_outcome wanted = voxel_outcome(&grid, voxel, from, to, &time);
            check_from_every_dart(&den, &start, target, wanted, time);
            outcomes[wanted]++;
        }
    }
    for (int i = 0; i < 3; i++) {
        ck_assert_int_gt(outcomes[i], POINTS * POINTS / stride / 20);
    }
    cz_den_free(&den);
}

START_TEST(lattice_moves_match_voxel_arithmetic)
{
    check_lattice((cz_pattern)_i, 31);
}
END_TEST

START_TEST(so_do_all_of_them)
{
    check_lattice((cz_pattern)_i, 1);
}
END_TEST

/* A vertex of the berth's cell or one beyond, the middle of an edge, or a point of a face. */
static cz_vec3 feature_near(cz_den *den, const cz_berth *berth)
{
    const cz_cavity_cell *cell = &den->cavity.cells.items[berth->cell];
    const cz_tile *tile =
        &den->cavity.tiles.items[cell->first_tile + cz_random_below(&den->random, cell->tile_count)];
    cz_vec3 sum = {0, 0, 0};
    uint32_t parts = 1U << cz_random_below(&den->random, 3);
    for (uint32_t i = 0; i < parts; i++) {
        sum = cz_add(sum, den->cavity.vertices.items[tile->corners[cz_random_below(&den->random, 3)]]);
    }
    sum = cz_scale(sum, 1.0 / parts);
    return cz_random_below(&den->random, 2) ? sum : cz_add(sum, cz_sub(sum, berth->position));
}

static void check_wandering(int index, int moves)
{
    cz_den den;
    build_specimen(&den, index);
    cz_vec3 start = cz_den_free_berth(&den).position;
    cz_den_put(&den, &start, 1, false,
               (cz_mobile_rules){.tracking = CZ_TRACKING_VERTICES, .reaction = CZ_REACTION_SLIDE});
    const cz_berth *berth = &den.mobile.motes.items[0].berth;
    int states[CZ_BURIED + 1] = {0};
    size_t bumps = 0;
    for (int move = 0; move < moves; move++) {
        double step[3];
        cz_random_unit(&den.random, step, 3);
        cz_vec3 target = move % 32 < 4 ? feature_near(&den, berth)
                                       : cz_add_scaled(berth->position, cz_vec3_load(step), 0.2);
        den.mobile.bumps.count = 0;
        cz_mobile_move(&den.walker, &den.mobile, &target);
        cz_require(cz_den_faults(&den) == 0, "move %d left free space", move);
        states[berth->state]++;
        bumps += den.mobile.bumps.count;
    }
    for (int state = CZ_AT_VERTEX; state <= CZ_IN_CHAMBER; state++) {
        ck_assert_int_gt(states[state], moves / 200);
    }
    ck_assert_uint_gt(bumps, moves / 20);
    cz_den_free(&den);
}

START_TEST(moves_at_vertices_edges_and_faces_stay_in_free_space)
{
    check_wandering(_i, 10000);
}
END_TEST

START_TEST(so_do_ten_million)
{
    check_wandering(_i, 10000000 / SPECIMENS + 1);
}
END_TEST

static double tests_a_move(uint32_t side, cz_pattern pattern)
{
    cz_den den = {.random = {3}};
    cz_den_draft(&den, side, side, side, pattern);
    cz_volume volume = cz_volume_of(&den.draft);
    ck_assert_int_eq(cz_cavity_build(&volume, &den.cavity, NULL), CZ_OK);
    den.walker.cavity = &den.cavity;
    uint64_t tests = 0;
    for (int particle = 0; particle < 200; particle++) {
        cz_berth berth =
            cz_berth_at_centre(&den.cavity, cz_random_below(&den.random, (uint32_t)volume.cell_count));
        double heading[3];
        cz_random_unit(&den.random, heading, 3);
        cz_vec3 step = cz_scale(cz_vec3_load(heading), 0.1);
        uint64_t before = den.walker.tests;
        for (int move = 0; move < 200; move++) {
            cz_dart wall;
            bool hit = cz_walk(&den.walker, &berth, cz_add(berth.position, step), &wall) == CZ_WALK_COLLISION;
            step = hit ? cz_neg(step) : step;
        }
        tests += den.walker.tests - before;
    }
    cz_den_free(&den);
    return (double)tests / (200 * 200);
}

/* The benchmark goes on to a million cells. */
START_TEST(the_tests_a_move_do_not_grow_with_the_mesh)
{
    double small = tests_a_move(_i ? 6 : 10, (cz_pattern)_i);
    ck_assert_double_eq_tol(tests_a_move(_i ? 26 : 47, (cz_pattern)_i), small, small / 10);
    ck_assert_double_lt(small, 6.75);
}
END_TEST

START_TEST(a_repeated_move_in_one_cell_takes_four_tests)
{
    cz_den den;
    build_specimen(&den, _i);
    cz_berth berth = cz_den_free_berth(&den);
    cz_dart wall;
    for (int move = 0; move < 5; move++) {
        den.walker.tests = 0;
        ck_assert_int_eq(
            cz_walk(&den.walker, &berth, cz_add(berth.position, (cz_vec3){3e-6, -2e-6, 1e-6}), &wall),
            CZ_WALK_FREE);
        ck_assert(move == 0 || den.walker.tests == 4);
    }
    cz_den_free(&den);
}
END_TEST

START_TEST(a_grazing_move_has_its_time_to_a_billionth)
{
    cz_den den = {0};
    cz_den_draft(&den, 1, 1, 1, CZ_OF_HEXAHEDRA);
    for (size_t i = 0; i < 4; i++) {
        den.draft.vertices.items[3 * i + 2] = den.draft.vertices.items[3 * i] * 0.375;
    }
    cz_den_build(&den);
    cz_vec3 from = {0.25, 0.1, 0.25 * 0.375 + 0x1p-55};
    cz_vec3 to = {0.75, 0.7, 0.75 * 0.375 - 0x1p-54};
    cz_berth berth;
    cz_dart wall;
    ck_assert(cz_cavity_locate(&den.walker, from, NULL, &berth));
    ck_assert_int_eq(cz_walk(&den.walker, &berth, to, &wall), CZ_WALK_COLLISION);
    ck_assert_double_eq_tol(cz_walk_time(&den.cavity, from, to, wall), 1.0 / 3, 1e-9);
    cz_den_free(&den);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("walks in cavities");
    TCase *cases = cz_test_case(suite, "walks");
    tcase_add_loop_test(cases, first_hits_are_those_of_brute_force, 0, SPECIMENS);
    tcase_add_loop_test(cases, lattice_moves_match_voxel_arithmetic, 0, 3);
    tcase_add_loop_test(cases, moves_at_vertices_edges_and_faces_stay_in_free_space, 0, SPECIMENS);
    tcase_add_loop_test(cases, a_repeated_move_in_one_cell_takes_four_tests, 0, SPECIMENS);
    tcase_add_test(cases, a_grazing_move_has_its_time_to_a_billionth);
    tcase_add_loop_test(cz_test_long_case(suite, "hits"), so_are_a_million, 0, SPECIMENS);
    tcase_add_loop_test(cz_test_long_case(suite, "lattice"), so_do_all_of_them, 0, 2);
    tcase_add_loop_test(cz_test_long_case(suite, "wandering"), so_do_ten_million, 0, SPECIMENS);
    tcase_add_loop_test(cz_test_long_case(suite, "locality"), the_tests_a_move_do_not_grow_with_the_mesh, 0,
                        2);
    return suite;
}
