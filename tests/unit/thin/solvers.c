/* The band, the quadratic programme and the octree, each against the plain way to its answer. */
#include <string.h>

#include "server/dynamics/thin/material.h"
#include "server/dynamics/thin/weave.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

static const cz_mat3 identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
static cz_random dice;

static cz_vec3 random_vector(double size)
{
    cz_vec3 vector;
    vector.x = cz_random_between(&dice, -size, size);
    vector.y = cz_random_between(&dice, -size, size);
    vector.z = cz_random_between(&dice, -size, size);
    return vector;
}

static double component(cz_vec3 vector, size_t axis)
{
    return axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z;
}

/* Gaussian elimination with partial pivoting, on rows of n + 1 numbers. The answer replaces the last column.
 */
static void eliminate(long double *matrix, size_t n)
{
    size_t width = n + 1;
    for (size_t column = 0; column < n; column++) {
        size_t best = column;
        for (size_t row = column; row < n; row++) {
            best = fabsl(matrix[row * width + column]) > fabsl(matrix[best * width + column]) ? row : best;
        }
        for (size_t k = 0; k < width; k++) {
            long double swapped = matrix[best * width + k];
            matrix[best * width + k] = matrix[column * width + k];
            matrix[column * width + k] = swapped;
        }
        for (size_t row = 0; row < n; row++) {
            long double factor =
                row == column ? 0 : matrix[row * width + column] / matrix[column * width + column];
            for (size_t k = column; factor != 0 && k < width; k++) {
                matrix[row * width + k] -= factor * matrix[column * width + k];
            }
        }
    }
    for (size_t row = 0; row < n; row++) {
        matrix[row * width + n] /= matrix[row * width + row];
    }
}

/* The whole problem with the rows in `active` as equalities: the changes, and then those rows' impulses. */
static size_t solve_densely(const cz_system *system, uint32_t active, double *answer)
{
    size_t unknowns = 3 * system->nodes.count;
    size_t n = unknowns + (size_t)__builtin_popcount(active);
    size_t width = n + 1;
    long double *matrix = cz_allocate(n * width, sizeof *matrix);
    for (size_t i = 0; i < unknowns; i++) {
        matrix[i * width + i] = component(system->nodes.items[i / 3].mass.row[i % 3], i % 3);
        matrix[i * width + n] = component(system->nodes.items[i / 3].impulse, i % 3);
    }
    for (const cz_coupling *term = system->couplings.items;
         term && term < system->couplings.items + system->couplings.count; term++) {
        for (size_t i = 0; i < 3 * (size_t)term->count; i++) {
            for (size_t k = 0; k < 3 * (size_t)term->count; k++) {
                double block = term->along * component(term->axis, i % 3) * component(term->axis, k % 3) +
                               (i % 3 == k % 3) * term->across;
                matrix[(3 * term->nodes[i / 3] + i % 3) * width + 3 * term->nodes[k / 3] + k % 3] +=
                    term->weights[i / 3] * term->weights[k / 3] * block;
            }
        }
    }
    for (size_t at = unknowns; active; active &= active - 1, at++) {
        const cz_constraint *row = &system->rows.items[__builtin_ctz(active)];
        for (size_t i = 0; i < 3 * (size_t)row->count; i++) {
            size_t column = 3 * (size_t)row->nodes[i / 3] + i % 3;
            matrix[at * width + column] = matrix[column * width + at] =
                component(row->jacobian[i / 3], i % 3);
        }
        matrix[at * width + at] = -row->softness;
        matrix[at * width + n] = row->bound;
    }
    eliminate(matrix, n);
    for (size_t i = 0; i < n; i++) {
        answer[i] = (double)matrix[i * width + n];
    }
    cz_free(matrix);
    return n;
}

static void expect_changes(const cz_system *system, const double *wanted, double tolerance)
{
    double largest = 0;
    double error = 0;
    for (size_t i = 0; i < 3 * system->nodes.count; i++) {
        largest = fmax(largest, fabs(wanted[i]));
        error = fmax(error, fabs(component(system->changes.items[i / 3], i % 3) - wanted[i]));
    }
    ck_assert_double_le(error, tolerance * largest);
}

START_TEST(a_stiff_cable_is_solved_in_its_band)
{
    enum {
        COUNT = 100
    };
    dice.state = (uint64_t)_i;
    cz_vec3 points[COUNT] = {0};
    for (size_t i = 1; i < COUNT; i++) {
        points[i] = cz_add(points[i - 1], random_vector(0.02));
    }
    cz_rig rig = {.gravity = {0, 0, -10}};
    cz_error error;
    const cz_fabric fabric = {
        .mass = 0.7, .radius = 0.001, .stiffness = 1.38e6, .bending = _i % 2 * 1e-3, .damping = 1e-3};
    ck_assert_ok(cz_rig_add_cable(&rig, points, COUNT, &fabric, &error));
    for (size_t i = 0; i < COUNT; i++) {
        rig.particles.items[i].velocity = random_vector(2);
        rig.sinews.items[i % (COUNT - 1)].tension = cz_random_between(&dice, 0, 50);
    }
    ck_assert(cz_rig_prepare(&rig, 0.04) && cz_material_write(&rig));
    cz_system *system = &rig.work->system;
    ck_assert_int_eq(cz_solve_by_springs(system, 0), CZ_SOLVED);
    ck_assert_uint_eq(system->iterations, 0);
    double wanted[3 * COUNT] = {0};
    solve_densely(system, 0, wanted);
    expect_changes(system, wanted, 1e-8);
    cz_rig_free(&rig);
}
END_TEST

enum {
    NODES = 6,
    MOST_ROWS = 12
};

/* Its couplings reach past the band for odd seeds. */
static cz_system random_system(int seed, size_t row_count)
{
    dice.state = (uint64_t)seed;
    cz_system system = {0};
    for (uint32_t node = 0; node < NODES; node++) {
        ck_assert(
            cz_array_push(&system.nodes, (cz_system_node){.mass = identity, .impulse = random_vector(1)}));
        cz_coupling coupling = {2,       {node, seed % 2 ? (node + 3) % NODES : node ? node - 1 : 1},
                                {1, -1}, random_vector(1),
                                5,       0.3};
        ck_assert(cz_array_push(&system.couplings, coupling));
    }
    while (system.rows.count < row_count) {
        uint32_t first = system.rows.count % NODES;
        cz_constraint row = {.count = 3, .nodes = {first, (first + 1) % NODES, (first + 4) % NODES}};
        for (size_t k = 0; k < row.count; k++) {
            row.jacobian[k] = random_vector(1);
        }
        row.bound = cz_random_between(&dice, -0.5, 0.3);
        ck_assert(cz_array_push(&system.rows, row));
    }
    ck_assert(cz_system_assemble(&system));
    return system;
}

/* The one set whose rows all push, and whose answer breaks no other. */
static void enumerate(const cz_system *system, double *answer)
{
    for (uint32_t active = 0; active < 1U << system->rows.count; active++) {
        size_t count = solve_densely(system, active, answer);
        cz_vec3 changes[NODES];
        memcpy(changes, answer, sizeof changes);
        bool right = true;
        for (size_t i = 3 * (size_t)NODES; i < count; i++) {
            right &= answer[i] >= 0;
        }
        for (size_t i = 0; i < system->rows.count; i++) {
            right &= active >> i & 1 ||
                     cz_constraint_value(&system->rows.items[i], changes) <= system->rows.items[i].bound;
        }
        if (right) {
            return;
        }
    }
    ck_abort_msg("no set of rows is right");
}

START_TEST(the_programme_finds_what_trying_every_set_does)
{
    cz_system system = random_system(_i, 1 + (size_t)_i % MOST_ROWS);
    double wanted[3 * NODES + MOST_ROWS] = {0};
    enumerate(&system, wanted);
    ck_assert_int_eq(cz_solve_by_programme(&system, 1e-9), CZ_SOLVED);
    expect_changes(&system, wanted, 1e-8);
    cz_system_free(&system);
}
END_TEST

START_TEST(the_springs_find_it_too)
{
    cz_system system = random_system(_i, 8);
    for (size_t i = 0; i < system.rows.count; i++) {
        system.rows.items[i].softness = 0.05;
    }
    double wanted[3 * NODES + MOST_ROWS] = {0};
    enumerate(&system, wanted);
    ck_assert_int_eq(cz_solve_by_springs(&system, 1e-12), CZ_SOLVED);
    expect_changes(&system, wanted, 1e-8);
    cz_system_free(&system);
}
END_TEST

/* Each added row is a blend of two others, as an edge's is of its ends'. */
START_TEST(rows_that_depend_on_each_other_yield_only_by_their_softness)
{
    const double softness = 1e-3;
    cz_system system = random_system(_i, 2 * (size_t)NODES);
    for (size_t i = 0; i < NODES; i++) {
        cz_constraint blend = system.rows.items[i];
        const cz_constraint *other = &system.rows.items[i + NODES];
        for (size_t k = 0; k < blend.count; k++) {
            blend.jacobian[k] = cz_scale(cz_add(blend.jacobian[k], other->jacobian[k]), 0.5);
        }
        blend.bound = (blend.bound + other->bound) / 2 - (double)(i % 2) * 0.1;
        ck_assert(cz_array_push(&system.rows, blend));
    }
    for (size_t i = 0; i < system.rows.count; i++) {
        system.rows.items[i].softness = softness;
    }
    ck_assert_int_eq(cz_solve_by_programme(&system, 1e-9), CZ_SOLVED);
    for (size_t i = 0; i < system.rows.count; i++) {
        const cz_constraint *row = &system.rows.items[i];
        ck_assert_double_ge(row->impulse, 0);
        ck_assert_double_le(cz_constraint_value(row, system.changes.items) - row->bound,
                            softness * row->impulse + 1e-9);
    }
    cz_system_free(&system);
}
END_TEST

START_TEST(a_programme_on_which_swapping_every_row_cycles_is_solved)
{
    const cz_constraint rows[] = {{.count = 1, .jacobian = {{-1, 3, 3}}, .bound = 1},
                                  {.count = 1, .jacobian = {{0, 2, 1}}, .bound = 2},
                                  {.count = 1, .jacobian = {{0, -3, -1}}, .bound = -3}};
    cz_system system = {0};
    ck_assert(cz_array_push(&system.nodes, (cz_system_node){.mass = identity}));
    for (size_t i = 0; i < CZ_COUNT_OF(rows); i++) {
        ck_assert(cz_array_push(&system.rows, rows[i]));
    }
    ck_assert(cz_system_assemble(&system));
    ck_assert_int_eq(cz_solve_by_programme(&system, 0), CZ_SOLVED);
    ck_assert_uint_eq(system.nodes.count, 1);
    expect_changes(&system, (double[]){26.0 / 46, 57.0 / 46, -33.0 / 46}, 1e-12);
    cz_system_free(&system);
}
END_TEST

/* On a lattice, so that sides often lie exactly on the octants'. */
static cz_vec3 lattice_point(cz_vec3 near, uint32_t spread)
{
    cz_vec3 step = random_vector(spread);
    return cz_add(near, (cz_vec3){round(step.x), round(step.y), round(step.z)});
}

START_TEST(the_octree_finds_each_triangle_once_at_every_depth)
{
    enum {
        COUNT = 1500
    };
    static cz_vec3 vertices[3 * COUNT];
    static uint32_t corners[3 * COUNT];
    dice.state = 5;
    for (uint32_t i = 0; i < 3 * COUNT; i++) {
        corners[i] = i;
        vertices[i] = i % 3 ? lattice_point(vertices[i - i % 3], i % 300 == 1 ? 40 : 1)
                            : lattice_point((cz_vec3){0}, 64);
    }
    cz_octree tree = {0};
    cz_indices found = {0};
    ck_assert(cz_octree_build(&tree, vertices, corners, COUNT, _i));
    size_t total = 0;
    for (int query = 0; query < 300; query++) {
        cz_vec3 middle = lattice_point((cz_vec3){0}, 70);
        cz_extent extent = cz_extent_grow((cz_extent){middle, middle}, query % 20);
        int times[COUNT] = {0};
        found.count = 0;
        ck_assert(cz_octree_find(&tree, &extent, &found));
        for (size_t i = 0; i < found.count; i++) {
            times[found.items[i]]++;
        }
        bool agree = true;
        for (size_t i = 0; i < COUNT; i++) {
            const cz_vec3 *at = vertices + 3 * i;
            cz_extent own =
                cz_extent_join(cz_extent_join((cz_extent){at[0], at[0]}, (cz_extent){at[1], at[1]}),
                               (cz_extent){at[2], at[2]});
            agree &= times[i] == cz_extents_meet(&own, &extent);
        }
        ck_assert(agree);
        total += found.count;
    }
    ck_assert_uint_gt(total, 1000);
    ck_assert_uint_ge(tree.octants.count, _i < 3 ? 1U << 3 * _i : 512);
    cz_array_free(&found);
    cz_octree_free(&tree);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("thin solvers");
    TCase *tests = cz_test_case(suite, "solvers");
    tcase_add_loop_test(tests, a_stiff_cable_is_solved_in_its_band, 0, 4);
    tcase_add_loop_test(tests, the_programme_finds_what_trying_every_set_does, 0, 3 * MOST_ROWS);
    tcase_add_loop_test(tests, the_springs_find_it_too, 0, 10);
    tcase_add_loop_test(tests, rows_that_depend_on_each_other_yield_only_by_their_softness, 0, 10);
    tcase_add_test(tests, a_programme_on_which_swapping_every_row_cycles_is_solved);
    tcase_add_loop_test(tests, the_octree_finds_each_triangle_once_at_every_depth, 0,
                        CZ_OCTREE_MOST_DEPTH + 1);
    return suite;
}
