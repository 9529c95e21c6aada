/* Pairs whose answers are known in closed form: resting contacts, symmetric overlaps, extremes, and planes.
 */
#include <float.h>

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/base/vec3.h"
#include "tests/support/test.h"
#include "tests/unit/convex/oracle.h"

#define SPHERE(r)                                                                                            \
    {                                                                                                        \
        .type = CZ_SHAPE_SPHERE, .radius = (r)                                                               \
    }
#define BOX(x, y, z)                                                                                         \
    {                                                                                                        \
        .type = CZ_SHAPE_BOX, .size = { x, y, z }                                                            \
    }
#define CAPSULE(r, l)                                                                                        \
    {                                                                                                        \
        .type = CZ_SHAPE_CAPSULE, .radius = (r), .length = (l)                                               \
    }
#define CYLINDER(r, l)                                                                                       \
    {                                                                                                        \
        .type = CZ_SHAPE_CYLINDER, .radius = (r), .length = (l)                                              \
    }
#define CONE(r, l)                                                                                           \
    {                                                                                                        \
        .type = CZ_SHAPE_CONE, .radius = (r), .length = (l)                                                  \
    }
#define ELLIPSOID(x, y, z)                                                                                   \
    {                                                                                                        \
        .type = CZ_SHAPE_ELLIPSOID, .radii = { x, y, z }                                                     \
    }
#define HULL_OF_BOX(x, y, z)                                                                                 \
    {                                                                                                        \
        .type = CZ_SHAPE_CONVEX, .size = {x, y, z}, .vertex_count = 8                                        \
    }
#define PLANE                                                                                                \
    {                                                                                                        \
        .type = CZ_SHAPE_PLANE                                                                               \
    }

#define UPRIGHT                                                                                              \
    {                                                                                                        \
        0, 0, 0, 1                                                                                           \
    }
#define LYING                                                                                                \
    {                                                                                                        \
        0, 1, 0, 1                                                                                           \
    }
#define TWISTED                                                                                              \
    {                                                                                                        \
        0, 0, 0.4, 1                                                                                         \
    }

/* a is at the origin, and upright unless it is `a_lies`. */
typedef struct known_pair {
    const char *name;
    cz_shape_def a, b;
    cz_pose pose_b;
    double distance;
    uint32_t least_points, most_points;
    bool a_lies;
} known_pair;

/* clang-format off */
static const known_pair pairs[] = {
    {"box on plane", PLANE, BOX(1, 2, 1), {{3, 1, 0.49}, TWISTED}, -0.01, 4, 4, false},
    {"box on box", BOX(4, 4, 1), BOX(1, 2, 1), {{0.3, 0.1, 0.99}, TWISTED}, -0.01, 4, 4, false},
    {"box on its twin", BOX(1, 1, 1), BOX(1, 1, 1), {{0, 0, 0.99}, UPRIGHT}, -0.01, 4, 4, false},
    {"box across its twin", BOX(1, 1, 1), BOX(1, 1, 1), {{0, 0, 0.99}, TWISTED}, -0.01, 4, 4, false},
    {"box over an edge", BOX(1, 1, 1), BOX(1, 1, 1), {{0.7, 0.2, 0.99}, UPRIGHT}, -0.01, 4, 4, false},
    {"box above box", BOX(1, 1, 1), BOX(3, 3, 1), {{0, 0, 1.01}, TWISTED}, 0.01, 4, 4, false},
    {"box on its edge", BOX(4, 4, 1), BOX(1, 1, 1), {{0, 0, 1.2}, {0.41421356237309503, 0, 0, 1}}, 0.7 - M_SQRT1_2, 2, 2, false},
    {"hull on box", BOX(4, 4, 1), HULL_OF_BOX(1, 2, 1), {{0.3, 0.1, 0.99}, TWISTED}, -0.01, 4, 4, false},
    {"hull on its twin", HULL_OF_BOX(1, 1, 1), HULL_OF_BOX(1, 1, 1), {{0, 0, 0.99}, UPRIGHT}, -0.01, 4, 4, false},
    {"flat hull on plane", PLANE, HULL_OF_BOX(1, 2, 0), {{0, 0, -0.01}, TWISTED}, -0.01, 4, 4, false},
    {"box near a table's rim", CYLINDER(10, 1), BOX(0.1, 0.1, 0.1), {{9.1, 3.8, 0.54}, UPRIGHT}, -0.01, 4, 4, false},
    {"capsule on plane", PLANE, CAPSULE(0.25, 1), {{0, 0, 0.24}, LYING}, -0.01, 2, 2, false},
    {"capsule across box", BOX(1, 1, 1), CAPSULE(0.25, 3), {{0, 0.1, 0.74}, LYING}, -0.01, 2, 2, false},
    {"capsule along capsule", CAPSULE(0.25, 1), CAPSULE(0.25, 1), {{0.3, 0, 0.49}, LYING}, -0.01, 2, 2, true},
    {"capsule on its end", PLANE, CAPSULE(0.25, 1), {{0, 0, 0.74}, UPRIGHT}, -0.01, 1, 1, false},
    {"cylinder lying on box", BOX(4, 4, 1), CYLINDER(0.25, 1), {{0, 0, 0.74}, LYING}, -0.01, 2, 2, false},
    {"cylinder along cylinder", CYLINDER(0.25, 1), CYLINDER(0.25, 2), {{0.3, 0, 0.49}, LYING}, -0.01, 2, 2, true},
    {"cylinder standing on box", BOX(4, 4, 1), CYLINDER(0.25, 1), {{1, 0, 0.99}, TWISTED}, -0.01, 4, 4, false},
    {"cylinder on its twin", CYLINDER(0.5, 1), CYLINDER(0.5, 1), {{0, 0, 0.99}, TWISTED}, -0.01, 4, 4, false},
    {"cone standing on plane", PLANE, CONE(0.5, 1), {{0, 0, 0.49}, UPRIGHT}, -0.01, 4, 4, false},
    {"cone lying on plane", PLANE, CONE(1, 1), {{0, 0, 0.3}, {2.414213562373095, 0, 0, 1}}, 0.3 - M_SQRT1_2 / 2, 2, 2, false},
    {"sphere on box", BOX(1, 1, 1), SPHERE(0.5), {{0.1, 0.2, 0.99}, UPRIGHT}, -0.01, 1, 1, false},

    {"sphere in a cylinder's axis", CYLINDER(0.5, 4), SPHERE(0.25), {{0, 0, 0.3}, UPRIGHT}, -0.75, 1, 1, false},
    {"shaft in a hub", CYLINDER(0.5, 1), CAPSULE(0.1, 3), {{0, 0, 0.3}, TWISTED}, -0.6, 2, 2, false},
    {"shaft in a hub, tilted", CYLINDER(0.5, 1), CAPSULE(0.1, 3), {{0, 0, 0}, {2e-7, 0, 0, 1}}, -0.6, 1, 2, false},
    {"one cylinder twice", CYLINDER(0.5, 4), CYLINDER(0.5, 4), {{0, 0, 0}, UPRIGHT}, -1, 2, 2, false},
    {"one cone twice", CONE(3, 4), CONE(3, 4), {{0, 0, 0}, UPRIGHT}, -4, 1, 4, false},
    {"sphere amid an ellipsoid", ELLIPSOID(1, 2, 3), SPHERE(0.5), {{0, 0, 0}, UPRIGHT}, -1.5, 1, 1, false},
    {"sphere amid a spheroid", ELLIPSOID(1, 1, 3), SPHERE(0.5), {{0, 0, 0}, UPRIGHT}, -1.5, 1, 1, false},
    {"sphere amid a near ball", ELLIPSOID(1, 1.00001, 1.00002), SPHERE(0.5), {{0, 0, 0}, UPRIGHT}, -1.5, 1, 1, false},
    {"one spheroid twice", ELLIPSOID(1, 1, 2), ELLIPSOID(1, 1, 2), {{0, 0, 0}, TWISTED}, -2, 1, 1, false},
    {"spheroids that sum to a ball", ELLIPSOID(1, 1, 1.002), ELLIPSOID(1.002, 1.002, 1), {{0, 0, 0}, UPRIGHT}, -2.002, 1, 1, false},
    {"spheroids that nearly do", ELLIPSOID(1, 1, 1.05), ELLIPSOID(1.05, 1.05, 1), {{0, 0, 0}, UPRIGHT}, -2.05, 1, 1, false},
    {"discs in one plane", CYLINDER(1, 0), CYLINDER(1, 0), {{0.5, 0, 0}, UPRIGHT}, 0, 3, 4, false},
    {"plates in one plane", BOX(1, 1, 0), HULL_OF_BOX(1, 1, 0), {{0.5, 0, 0}, TWISTED}, 0, 3, 4, false},
    {"one point twice", SPHERE(0), HULL_OF_BOX(0, 0, 0), {{0, 0, 0}, UPRIGHT}, 0, 1, 1, false},

    {"the largest", CONE(3e14, 4e14), BOX(1e15, 1e15, 1e15), {{0, 0, 6e14}, TWISTED}, -1e14, 1, 1, false},
    {"the smallest", CONE(3e-15, 4e-15), BOX(1e-14, 1e-14, 1e-14), {{0, 0, 6e-15}, TWISTED}, -1e-15, 1, 1, false},
    {"the smallest in the largest", ELLIPSOID(1e15, 1e15, 5e14), CONE(1e-15, 1e-15), {{0, 0, 4e14}, TWISTED}, -1e14, 1, 1, false},
    {"the thinnest", ELLIPSOID(1e15, 1e-15, 1e-15), CYLINDER(1e15, 1e-15), {{0, 0, 1e14}, TWISTED}, 1e14, 1, 1, false},
    {"hulls too small to square", HULL_OF_BOX(1e-90, 1e-90, 1e-90), HULL_OF_BOX(1e-170, 1e-170, 1e-170), {{0, 0, 0}, TWISTED}, 0, 1, 4, false},
    {"a speck far off a corner", HULL_OF_BOX(2, 2, 2), BOX(1e-14, 1e-14, 1e-14), {{300001, 200001, 1e7}, UPRIGHT}, 10006496.889521377, 1, 1, false},
    {"the farthest", HULL_OF_BOX(1, 1, 1), CYLINDER(1, 1), {{0, 0, 1e15}, TWISTED}, 1e15 - 1, 1, 4, false},
};
/* clang-format on */

static void make_body(test_body *body, const cz_shape_def *def, cz_pose pose)
{
    body->def = *def;
    body->pose = pose;
    cz_quaternion_normalize(body->pose.orientation);
    for (size_t i = 0; i < 3 * def->vertex_count; i++) {
        body->vertices[i] = def->size[i % 3] * (i / 3 >> i % 3 & 1 ? 0.5 : -0.5);
    }
}

/* In both orders, as given and turned as a whole. */
START_TEST(known_pairs_have_their_distance_and_points)
{
    const known_pair *pair = &pairs[_i];
    test_body bodies[2];
    make_body(&bodies[0], &pair->a, pair->a_lies ? (cz_pose){{0}, LYING} : (cz_pose){{0}, UPRIGHT});
    make_body(&bodies[1], &pair->b, pair->pose_b);
    cz_random random = {(uint64_t)_i};
    for (int round = 0; round < 4; round++) {
        const test_body *a = &bodies[round % 2];
        const test_body *b = &bodies[!(round % 2)];
        double margin = 2 * fabs(pair->distance) + 1e-9;
        cz_contact contact;
        ck_assert_msg(test_contact(a, b, margin, &contact), "%s: no contact", pair->name);
        ck_assert_msg(fabs(contact.distance - pair->distance) <= contact.tolerance, "%s: %.17g", pair->name,
                      contact.distance);
        ck_assert_msg(contact.point_count >= pair->least_points && contact.point_count <= pair->most_points,
                      "%s: %u points", pair->name, contact.point_count);
        const char *fault = oracle_check_form(a, b, margin, &contact);
        fault = fault ? fault : oracle_check_by_search(a, b, &contact);
        ck_assert_msg(!fault, "%s: %s", pair->name, fault);
        if (round == 1) {
            double turn[4];
            cz_random_unit(&random, turn, 4);
            test_turn_body(&bodies[0], turn);
            test_turn_body(&bodies[1], turn);
        }
    }
}
END_TEST

START_TEST(a_tilted_box_has_a_depth_at_each_corner)
{
    test_body floor;
    test_body box;
    make_body(&floor, &(cz_shape_def)BOX(9, 9, 2), (cz_pose){{0, 0, -1}, UPRIGHT});
    make_body(&box, &(cz_shape_def)BOX(2, 2, 2), (cz_pose){{0, 0, 1}, {0.001, 0.0005, 0, 1}});
    cz_contact contact;
    ck_assert(test_contact(&floor, &box, 0.01, &contact));
    ck_assert_uint_eq(contact.point_count, 4);
    for (int i = 0; i < 4; i++) {
        const cz_contact_point *point = &contact.points[i];
        ck_assert_double_eq_tol(fabs(point->b[0]), 1, 0.01);
        ck_assert_double_eq_tol(fabs(point->b[1]), 1, 0.01);
        ck_assert_double_eq_tol(point->a[2], 0, 1e-12);
        ck_assert_double_eq_tol(point->distance, 0.002 * point->b[1] - 0.001 * point->b[0], 1e-5);
    }
    ck_assert(test_contact(&floor, &box, 0, &contact));
    ck_assert_uint_eq(contact.point_count, 2);
}
END_TEST

/* The cone is smaller than the tolerance, and last tick's normal sees its side edge on. */
START_TEST(a_speck_keeps_a_sound_answer_from_tick_to_tick)
{
    test_body rod = {
        .def = CAPSULE(1, 2.0005873770430416),
        .pose = {{-13.088636510260066, 16.700945999363899, 1.5121692262794835},
                 {0.30972640752899516, -0.32185076515086997, 0.78061981845883355, 0.43716625725263836}}};
    test_body speck = {
        .def = CONE(1.401449571321925e-06, 4.9442275960955787e-08),
        .pose = {{-13.088433468688988, 16.700898079889797, 1.5124563479724453},
                 {0.60283085317125296, -0.14406179832790436, 0.61495521840231837, -0.48751537420588748}}};
    cz_geometry *shapes[2] = {test_build(&rod), test_build(&speck)};
    /* The normal is nearly -z, and the witness lay between both ends of each. */
    cz_pair_hint hint = {{0x0000080000217b80, 0x0001000000000001, 0x020101}};
    cz_contact contact;
    ck_assert(cz_pair_contact(shapes[0], &rod.pose, shapes[1], &speck.pose, 0, &hint, &contact));
    ck_assert_pstr_eq(oracle_check_form(&rod, &speck, 0, &contact), NULL);
    ck_assert_pstr_eq(oracle_check_by_search(&rod, &speck, &contact), NULL);
    cz_geometry_free(shapes[0]);
    cz_geometry_free(shapes[1]);
}
END_TEST

START_TEST(far_pairs_keep_their_last_digits)
{
    cz_random random = {1};
    for (int i = 0; i < 2000; i++) {
        test_body bodies[2];
        for (int k = 0; k < 2; k++) {
            test_random_body(&random, FAMILY_ORDINARY, (cz_shape_type)(1 + cz_random_below(&random, 6)),
                             &bodies[k]);
        }
        cz_vec3_store(bodies[1].pose.position,
                      cz_scale(cz_vec3_load(bodies[1].pose.position), pow(10, 3 + i % 13)));
        cz_contact contact;
        ck_assert(test_contact(&bodies[0], &bodies[1], INFINITY, &contact) && contact.converged);
        ck_assert_double_eq_tol(contact.distance, oracle_gap(&bodies[0], &bodies[1], contact.normal),
                                contact.tolerance);
    }
}
END_TEST

START_TEST(without_memory_a_hard_depth_is_marked)
{
    test_body a;
    test_body b;
    make_body(&a, &(cz_shape_def)ELLIPSOID(1, 1, 3), (cz_pose){{0}, UPRIGHT});
    make_body(&b, &(cz_shape_def)ELLIPSOID(1, 1, 2), (cz_pose){{0}, UPRIGHT});
    cz_geometry *shapes[2] = {test_build(&a), test_build(&b)};
    cz_contact contact;
    cz_memory_fail_after(_i);
    ck_assert(cz_pair_contact(shapes[0], &a.pose, shapes[1], &b.pose, 0, NULL, &contact));
    ck_assert(!contact.converged);
    ck_assert_double_eq_tol(contact.distance, oracle_gap(&a, &b, contact.normal), contact.tolerance);
    ck_assert_double_eq_tol(contact.distance, -2, 0.01);
    cz_geometry_free(shapes[0]);
    cz_geometry_free(shapes[1]);
}
END_TEST

START_TEST(a_plane_is_bounded_only_along_its_normal)
{
    static const struct {
        cz_pose pose;
        int axis; /* or -1 */
        double low, high;
    } planes[] = {
        {{{1, 2, 3}, TWISTED}, 2, -CZ_DOP_UNBOUNDED, 3.5},
        {{{1, 2, 3}, {1, 0, 0, 0}}, 2, 2.5, CZ_DOP_UNBOUNDED},
        {{{1, 2, 3}, {0.5, 0.5, 0.5, 0.5}}, 0, -CZ_DOP_UNBOUNDED, 1.5},
        {{{1, 2, 3}, {1e-12, 0, 0, 1}}, -1, 0, 0},
    };
    test_body plane;
    make_body(&plane, &(cz_shape_def)PLANE, planes[_i].pose);
    cz_geometry *shape = test_build(&plane);
    cz_bounds_hint hint = {0};
    cz_dop bounds;
    cz_geometry_bounds(shape, &plane.pose, 0.5, &hint, &bounds);
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        double low = axis == planes[_i].axis ? planes[_i].low : -CZ_DOP_UNBOUNDED;
        double high = axis == planes[_i].axis ? planes[_i].high : CZ_DOP_UNBOUNDED;
        ck_assert(bounds.low[axis] <= low && bounds.low[axis] >= low - 1e-6);
        ck_assert(bounds.high[axis] >= high && bounds.high[axis] <= high + 1e-6);
    }
    ck_assert(isinf(cz_geometry_diameter(shape)));
    ck_assert(!cz_pair_supported(shape, shape));
    cz_geometry_free(shape);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("known convex pairs");
    TCase *tests = cz_test_case(suite, "closed forms");
    tcase_add_loop_test(tests, known_pairs_have_their_distance_and_points, 0, CZ_COUNT_OF(pairs));
    tcase_add_test(tests, a_tilted_box_has_a_depth_at_each_corner);
    tcase_add_test(tests, a_speck_keeps_a_sound_answer_from_tick_to_tick);
    tcase_add_test(tests, far_pairs_keep_their_last_digits);
    tcase_add_loop_test(tests, without_memory_a_hard_depth_is_marked, 0, 4);
    tcase_add_loop_test(tests, a_plane_is_bounded_only_along_its_normal, 0, 4);
    return suite;
}
