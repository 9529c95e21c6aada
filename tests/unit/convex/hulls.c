/* Hulls of awkward point sets: their support points against a scan of the input. */
#include <float.h>

#include "server/base/memory.h"
#include "server/base/vec3.h"
#include "server/collision/classes.h"
#include "tests/support/test.h"
#include "tests/unit/convex/oracle.h"

/* On each side of the size up to which qhull is used. */
static const size_t sizes[2] = {600, 6000};

typedef enum cloud {
    BALL,
    SOLID_CUBE,
    CUBE_GRID,
    PRISM,
    PYRAMID,
    CIRCLE,
    LINE,
    ONE_POINT,
    LEAF,
    NEEDLE,
    NOISY_CUBE,
    CLUSTERS,
    NOISY_CIRCLE,
    CLOUDS
} cloud;

static cz_vec3 cloud_point(cz_random *random, cloud kind, size_t index, size_t count)
{
    double unit[3];
    cz_random_unit(random, unit, 3);
    cz_vec3 ball = cz_vec3_load(unit);
    double angle = 2 * M_PI * (double)(index & ~(size_t)1) / (double)count;
    cz_vec3 rim = {cos(angle), sin(angle), 0};
    cz_vec3 grid = {cz_random_below(random, 21) / 10.0, cz_random_below(random, 21) / 10.0,
                    cz_random_below(random, 21) / 10.0};
    cz_random cluster = {index / 10};
    cz_random_unit(&cluster, unit, 3);
    switch (kind) {
    case SOLID_CUBE:
        return cz_add_scaled(grid, ball, 0.1);
    case CUBE_GRID:
        return grid;
    case PRISM:
        return (cz_vec3){rim.x, rim.y, (double)(index % 2)};
    case PYRAMID:
        return index % 2 ? (cz_vec3){0, 0, 1} : rim;
    case CIRCLE:
        return rim;
    case LINE:
        return (cz_vec3){ball.x, 0, 0};
    case ONE_POINT:
        return (cz_vec3){1, 2, 3};
    case LEAF:
        return (cz_vec3){ball.x, ball.y, 1e-10 * ball.z};
    case NEEDLE:
        return (cz_vec3){ball.x, 1e-9 * ball.y, 1e-11 * ball.z};
    case NOISY_CUBE:
        return cz_add_scaled(grid, ball, 1e-14);
    case CLUSTERS:
        return cz_add_scaled(cz_vec3_load(unit), ball, 1e-14);
    case NOISY_CIRCLE:
        return cz_add_scaled(rim, ball, 1e-13);
    default:
        return ball;
    }
}

static double *make_cloud(cz_random *random, cloud kind, size_t count, const cz_mat3 *rotation)
{
    double *points = cz_allocate(count, 3 * sizeof *points);
    ck_assert_ptr_nonnull(points);
    for (size_t i = 0; i < count; i++) {
        cz_vec3_store(&points[3 * i], cz_rotate(rotation, cloud_point(random, kind, i, count)));
    }
    return points;
}

/* Often along or next to one of the cloud's own axes, where the plateaus are. */
static cz_vec3 probe(cz_random *random, const cz_mat3 *rotation)
{
    double direction[3];
    cz_random_unit(random, direction, 3);
    for (int axis = 0; axis < 2; axis++) {
        direction[cz_random_below(random, 3)] *=
            cz_random_below(random, 2) ? pow(10, -cz_random_between(random, 0, 18)) : 1;
    }
    return cz_unit(cz_rotate(rotation, cz_vec3_load(direction)));
}

START_TEST(support_points_are_the_farthest)
{
    cz_random random = {(uint64_t)_i};
    double turn[4] = {0, 0, 0, 1};
    if (_i % 2) {
        cz_random_unit(&random, turn, 4);
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(turn);
    size_t count = sizes[_i / 2 % 2];
    double *points = make_cloud(&random, (cloud)(_i / 4), count, &rotation);
    cz_error error;
    cz_geometry *geometry;
    ck_assert_ok(
        cz_geometry_build(&(cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = points, .vertex_count = count},
                          &geometry, &error));
    const cz_convex *shape = &geometry->convex;
    for (int i = 0; i < 300; i++) {
        cz_vec3 direction = probe(&random, &rotation);
        double top = -INFINITY;
        for (size_t k = 0; k < count; k++) {
            top = fmax(top, cz_dot(cz_sub(cz_vec3_load(&points[3 * k]), shape->centre), direction));
        }
        uint32_t start = i % 2 ? CZ_NO_VERTEX : cz_random_below(&random, shape->hull.vertex_count);
        double height =
            cz_dot(shape->hull.vertices[cz_hull_climb(&shape->hull, &direction, start)], direction);
        ck_assert_msg(top - height <= 1e-10 * shape->diameter, "short by %g", top - height);
        ck_assert(top + cz_dot(shape->hull.vertices[cz_hull_support(&shape->hull, cz_neg(direction))],
                               cz_neg(direction)) <=
                  1.0101 * shape->diameter);
    }
    cz_geometry_free(geometry);
    cz_free(points);
}
END_TEST

/* So many repeats of each point take a set past qhull, to the builder that also stands in when qhull fails.
 */
START_TEST(both_builders_give_the_same_contacts)
{
    enum {
        MANY = 2100
    };
    static double repeated[3 * MANY];
    cz_random random = {7};
    for (int i = 0; i < 600; i++) {
        test_body bodies[2];
        test_random_pair(&random, (test_family)(i % FAMILY_COUNT), CZ_SHAPE_CONVEX,
                         (cz_shape_type)(1 + i % 8), bodies);
        for (size_t k = 0; k < CZ_COUNT_OF(repeated); k++) {
            repeated[k] = bodies[0].vertices[k % (3 * bodies[0].def.vertex_count)];
        }
        cz_error error;
        cz_geometry *shapes[2] = {NULL, test_build(&bodies[1])};
        ck_assert_ok(cz_geometry_build(
            &(cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = repeated, .vertex_count = MANY}, &shapes[0],
            &error));
        cz_contact few;
        cz_contact many;
        ck_assert(test_contact(&bodies[0], &bodies[1], INFINITY, &few));
        ck_assert(
            cz_pair_contact(shapes[0], &bodies[0].pose, shapes[1], &bodies[1].pose, INFINITY, NULL, &many));
        ck_assert_pstr_eq(oracle_check_form(&bodies[0], &bodies[1], INFINITY, &many), NULL);
        ck_assert(fabs(many.distance - few.distance) <= few.tolerance);
        cz_geometry_free(shapes[0]);
        cz_geometry_free(shapes[1]);
    }
}
END_TEST

START_TEST(a_hull_may_lie_far_from_its_own_origin)
{
    cz_random random = {3};
    for (int i = 0; i < 300; i++) {
        test_body bodies[2];
        test_random_body(&random, FAMILY_ORDINARY, CZ_SHAPE_CONVEX, &bodies[0]);
        test_random_body(&random, FAMILY_ORDINARY, (cz_shape_type)(1 + i % 8), &bodies[1]);
        cz_vec3 away = {pow(10, i % 7), 3, -5};
        for (size_t k = 0; k < bodies[0].def.vertex_count; k++) {
            cz_vec3_store(&bodies[0].vertices[3 * k], cz_add(cz_vec3_load(&bodies[0].vertices[3 * k]), away));
        }
        cz_mat3 rotation = cz_mat3_of_quaternion(bodies[0].pose.orientation);
        cz_vec3_store(bodies[1].pose.position,
                      cz_add(cz_vec3_load(bodies[1].pose.position), cz_rotate(&rotation, away)));
        cz_contact contact;
        ck_assert(test_contact(&bodies[0], &bodies[1], INFINITY, &contact));
        ck_assert_pstr_eq(oracle_check_form(&bodies[0], &bodies[1], INFINITY, &contact), NULL);
        ck_assert(oracle_best_gap(&bodies[0], &bodies[1]) <= contact.distance + contact.tolerance);
    }
}
END_TEST

static double as_float(double value)
{
    return (float)value;
}

static double as_six_decimals(double value)
{
    return round(value * 1e6) / 1e6;
}

/* As from a mesh file: a cube at an angle, whose corners are rounded, so that no face is quite flat. Its pose
 * sets it upright. */
static void make_saved_cube(cz_random *random, double side, double (*save)(double), test_body *cube)
{
    *cube = (test_body){.def = {.type = CZ_SHAPE_CONVEX, .vertex_count = 8}};
    cz_random_unit(random, cube->pose.orientation, 4);
    cz_mat3 rotation = cz_mat3_of_quaternion(cube->pose.orientation);
    for (size_t i = 0; i < 8; i++) {
        cz_vec3 corner = {i & 1 ? 0.5 : -0.5, i & 2 ? 0.5 : -0.5, i & 4 ? 0.5 : -0.5};
        corner = cz_unrotate(&rotation, cz_scale(corner, side));
        cz_vec3_store(&cube->vertices[3 * i], (cz_vec3){save(corner.x), save(corner.y), save(corner.z)});
    }
}

START_TEST(a_saved_cube_rests_on_four_points)
{
    cz_random random = {(uint64_t)_i};
    double side = _i % 3 == 2 ? 0.1 : 1;
    test_body floor = {.def = {.type = CZ_SHAPE_PLANE}, .pose = {{0, 0, -0.49 * side}, {0, 0, 0, 1}}};
    test_body cube;
    make_saved_cube(&random, side, _i % 3 ? as_six_decimals : as_float, &cube);
    cz_contact contact;
    ck_assert(test_contact(&floor, &cube, 0, &contact));
    ck_assert_uint_eq(contact.point_count, 4);
}
END_TEST

/* The witness is where the body crosses the face's crease. */
START_TEST(a_body_on_a_saved_cube_is_held_on_both_sides)
{
    static const test_body loads[] = {
        {.def = {.type = CZ_SHAPE_CAPSULE, .radius = 0.1, .length = 0.8},
         .pose = {{0, 0, 0.59}, {0, M_SQRT1_2, 0, M_SQRT1_2}}},
        {.def = {.type = CZ_SHAPE_CYLINDER, .radius = 0.1, .length = 0.8},
         .pose = {{0, 0, 0.59}, {0, M_SQRT1_2, 0, M_SQRT1_2}}},
        {.def = {.type = CZ_SHAPE_CYLINDER, .radius = 0.4, .length = 0.2},
         .pose = {{0, 0, 0.59}, {0, 0, 0, 1}}},
    };
    cz_random random = {(uint64_t)_i};
    test_body cube;
    make_saved_cube(&random, 1, as_float, &cube);
    const test_body *load = &loads[_i % 3];
    cz_contact contact;
    ck_assert(test_contact(&cube, load, 0, &contact));
    ck_assert_pstr_eq(oracle_check_by_search(&cube, load, &contact), NULL);
    double low = 0;
    double high = 0;
    for (uint32_t i = 0; i < contact.point_count; i++) {
        low = fmin(low, contact.points[i].b[0]);
        high = fmax(high, contact.points[i].b[0]);
    }
    ck_assert_double_lt(low, -0.25);
    ck_assert_double_gt(high, 0.25);
}
END_TEST

START_TEST(a_build_survives_any_failed_allocation)
{
    cz_random random = {1};
    size_t count = _i == 2 ? 2100 : 100;
    double *points =
        make_cloud(&random, _i ? BALL : CIRCLE, count, &(cz_mat3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
    cz_shape_def def = {.type = CZ_SHAPE_CONVEX, .vertices = points, .vertex_count = count};
    cz_geometry *geometry = NULL;
    long failures = 0;
    for (; !geometry; failures++) {
        cz_error error;
        cz_memory_fail_after(failures);
        cz_status status = cz_geometry_build(&def, &geometry, &error);
        ck_assert_int_eq(status, geometry ? CZ_OK : CZ_ERROR_MEMORY);
    }
    cz_memory_fail_after(-1);
    ck_assert_int_gt(failures, 10);
    ck_assert_uint_eq(geometry->convex.hull.vertex_count, _i ? count : count / 2);
    cz_free(points);
    cz_geometry_free(geometry);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("hulls");
    TCase *tests = cz_test_case(suite, "point sets");
    tcase_add_loop_test(tests, support_points_are_the_farthest, 0, 4 * CLOUDS);
    tcase_add_test(tests, both_builders_give_the_same_contacts);
    tcase_add_test(tests, a_hull_may_lie_far_from_its_own_origin);
    tcase_add_loop_test(tests, a_saved_cube_rests_on_four_points, 0, 30);
    tcase_add_loop_test(tests, a_body_on_a_saved_cube_is_held_on_both_sides, 0, 30);
    tcase_add_loop_test(tests, a_build_survives_any_failed_allocation, 0, 3);
    return suite;
}
