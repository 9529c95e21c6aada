/* Volumes, centres and inertia, against closed forms and against counting points. */
#include <stdlib.h>

#include "server/base/vec3.h"
#include "tests/support/test.h"
#include "tests/unit/convex/bodies.h"

#define PI 3.14159265358979323846

/* Moments that are this nearly symmetric are made so. */
#define SYMMETRY 1e-12

static cz_solid solid_of(cz_shape_def def)
{
    cz_geometry *geometry;
    ck_assert_int_eq(cz_geometry_build(&def, &geometry, NULL), CZ_OK);
    cz_solid solid = *cz_geometry_solid(geometry);
    cz_geometry_free(geometry);
    return solid;
}

static cz_solid hull_solid(const double *vertices, size_t count)
{
    return solid_of((cz_shape_def){.type = CZ_SHAPE_CONVEX, .vertices = vertices, .vertex_count = count});
}

static double inertia_about(const cz_solid *solid, cz_vec3 axis)
{
    cz_mat3 axes = cz_mat3_of_quaternion(solid->axes);
    cz_vec3 v = cz_unrotate(&axes, axis);
    return solid->moments[0] * v.x * v.x + solid->moments[1] * v.y * v.y + solid->moments[2] * v.z * v.z;
}

static void expect(cz_solid solid, double volume, double centre_z, cz_vec3 moments, double tolerance)
{
    ck_assert_double_eq_tol(solid.volume / volume, 1, tolerance);
    ck_assert_double_le(cz_length(cz_sub(cz_vec3_load(solid.centre), (cz_vec3){0, 0, centre_z})), tolerance);
    ck_assert_double_eq_tol(inertia_about(&solid, (cz_vec3){1, 0, 0}) / moments.x, 1, tolerance);
    ck_assert_double_eq_tol(inertia_about(&solid, (cz_vec3){0, 1, 0}) / moments.y, 1, tolerance);
    ck_assert_double_eq_tol(inertia_about(&solid, (cz_vec3){0, 0, 1}) / moments.z, 1, tolerance);
}

START_TEST(primitives_have_their_closed_forms)
{
    cz_solid ball = solid_of((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 3});
    expect(ball, 36 * PI, 0, (cz_vec3){3.6, 3.6, 3.6}, 1e-14);
    ck_assert(ball.round && ball.radius == 3);
    ck_assert(ball.moments[0] == ball.moments[1] && ball.moments[1] == ball.moments[2]);
    cz_solid box = solid_of((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {2, 3, 6}});
    expect(box, 36, 0, (cz_vec3){45 / 12.0, 40 / 12.0, 13 / 12.0}, 1e-14);
    ck_assert(!box.round && !box.curved && box.radius == 3.5 && box.thickness == 2);
    expect(solid_of((cz_shape_def){.type = CZ_SHAPE_CYLINDER, .radius = 2, .length = 6}), 24 * PI, 0,
           (cz_vec3){4, 4, 2}, 1e-14);
    cz_solid cone = solid_of((cz_shape_def){.type = CZ_SHAPE_CONE, .radius = 2, .length = 4});
    expect(cone, 16 * PI / 3, -1, (cz_vec3){1.2, 1.2, 1.2}, 1e-14);
    ck_assert(cone.curved && cone.radius == 3);
    expect(solid_of((cz_shape_def){.type = CZ_SHAPE_ELLIPSOID, .radii = {1, 2, 3}}), 8 * PI, 0,
           (cz_vec3){2.6, 2, 1}, 1e-14);
    ck_assert(solid_of((cz_shape_def){.type = CZ_SHAPE_PLANE}).volume == 0);
    ck_assert(solid_of((cz_shape_def){.type = CZ_SHAPE_SPHERE}).volume == 0);
    ck_assert(hull_solid((double[]){1, 2, 3}, 1).volume == 0);
}
END_TEST

/* Its caps have far more corners than a face keeps. Both ways of finding facets are used. */
START_TEST(a_prism_is_integrated_exactly)
{
    size_t sides = _i ? 3000 : 200;
    double *vertices = calloc(6 * sides, sizeof *vertices);
    double step = 2 * PI / (double)sides;
    for (size_t i = 0; i < 2 * sides; i++) {
        double angle = step * (double)(i % sides);
        cz_vec3_store(&vertices[3 * i], (cz_vec3){cos(angle), sin(angle), i < sides ? 1 : 4});
    }
    cz_solid prism = hull_solid(vertices, 2 * sides);
    double polar = (2 + cos(step)) / 6;
    expect(prism, 1.5 * (double)sides * sin(step), 2.5, (cz_vec3){polar / 2 + 0.75, polar / 2 + 0.75, polar},
           1e-11);
    ck_assert(prism.moments[0] == prism.moments[1] && prism.axes[3] == 1);
    free(vertices);
}
END_TEST

/* Bricks, leaves, needles, sheets and lines, at any angle. */
START_TEST(a_turned_hull_matches_its_box)
{
    static const double thin[] = {1, 0.3, 1e-2, 1e-4, 1e-7, 1e-10, 0};
    cz_random random = {(uint64_t)_i};
    cz_vec3 size = {2, thin[_i % 7], thin[_i / 7 % 7]};
    double turn[4];
    cz_random_unit(&random, turn, 4);
    cz_mat3 rotation = cz_mat3_of_quaternion(turn);
    double vertices[8][3];
    for (int i = 0; i < 8; i++) {
        cz_vec3 corner = {i & 1 ? size.x : 0, i & 2 ? size.y : 0, i & 4 ? size.z : 0};
        cz_vec3_store(vertices[i], cz_rotate(&rotation, corner));
    }
    cz_solid hull = hull_solid(vertices[0], 8);
    double least = CZ_LEAST_THICKNESS * cz_length(size);
    cz_vec3 thick = {2, fmax(size.y, least), fmax(size.z, least)};
    double tolerance = 1e-14 / fmin(size.y > 0 ? size.y : 1, size.z > 0 ? size.z : 1); /* corners' rounding */
    cz_solid box = solid_of((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {size.x, size.y, size.z}});
    ck_assert_double_eq_tol(box.volume / (thick.x * thick.y * thick.z), 1, 1e-14);
    ck_assert_double_eq_tol(hull.volume / box.volume, 1, tolerance);
    ck_assert_double_eq_tol(hull.thickness / fmin(thick.y, thick.z), 1, tolerance);
    ck_assert_double_eq_tol(hull.radius, box.radius, tolerance);
    cz_vec3 middle = cz_rotate(&rotation, cz_scale(size, 0.5));
    ck_assert_double_le(cz_length(cz_sub(cz_vec3_load(hull.centre), middle)), tolerance);
    for (int i = 0; i < 6; i++) {
        double axis[3];
        cz_random_unit(&random, axis, 3);
        ck_assert_double_eq_tol(inertia_about(&hull, cz_rotate(&rotation, cz_vec3_load(axis))),
                                inertia_about(&box, cz_vec3_load(axis)), tolerance + SYMMETRY);
    }
}
END_TEST

/* The narrow phase says which points of a low-discrepancy sequence are inside. */
START_TEST(counting_points_agrees)
{
    enum {
        SAMPLES = 60000
    };
    static const cz_shape_type types[] = {CZ_SHAPE_CAPSULE, CZ_SHAPE_CONE, CZ_SHAPE_CONVEX, CZ_SHAPE_CONVEX};
    cz_random random = {(uint64_t)_i + 7};
    test_body body = {.def = {.type = types[_i % 4], .radius = 0.4, .length = 1.1, .vertex_count = 12}};
    for (int i = 0; i < 36; i++) {
        body.vertices[i] = cz_random_between(&random, -1, 1);
    }
    cz_geometry *geometry = test_build(&body);
    cz_geometry *point = test_build(&(test_body){.def.type = CZ_SHAPE_SPHERE});
    const cz_solid *solid = cz_geometry_solid(geometry);
    double axis[3];
    cz_random_unit(&random, axis, 3);
    double inside = 0;
    double inertia = 0;
    cz_vec3 offset = {0};
    for (int i = 0; i < SAMPLES; i++) {
        cz_pose at = {{2 * fmod(i * 0.8191725133961645, 1) - 1, 2 * fmod(i * 0.6710436067037893, 1) - 1,
                       2 * fmod(i * 0.5497004779019703, 1) - 1},
                      {0, 0, 0, 1}};
        cz_contact contact;
        if (cz_pair_contact(geometry, &(cz_pose){.orientation[3] = 1}, point, &at, 0, NULL, &contact)) {
            cz_vec3 arm = cz_sub(cz_vec3_load(at.position), cz_vec3_load(solid->centre));
            cz_vec3 lever = cz_cross(arm, cz_vec3_load(axis));
            ck_assert_double_le(cz_length(arm), solid->radius);
            inside++;
            inertia += cz_dot(lever, lever);
            offset = cz_add(offset, arm);
        }
    }
    ck_assert_double_eq_tol(8 * inside / SAMPLES / solid->volume, 1, 0.02);
    ck_assert_double_le(cz_length(offset) / inside, 0.01);
    ck_assert_double_eq_tol(inertia / inside / inertia_about(solid, cz_vec3_load(axis)), 1, 0.02);
    cz_geometry_free(geometry);
    cz_geometry_free(point);
}
END_TEST

START_TEST(awkward_shapes_have_sound_figures)
{
    cz_random random = {(uint64_t)_i};
    for (int i = 0; i < 400; i++) {
        test_body body;
        cz_shape_type type = i % 2 ? CZ_SHAPE_CONVEX : (cz_shape_type)(1 + i / 2 % 6);
        test_random_body(&random, (test_family)_i, type, &body);
        cz_geometry *geometry = test_build(&body);
        const cz_solid *solid = cz_geometry_solid(geometry);
        double diameter = cz_geometry_diameter(geometry);
        if (diameter > 0) {
            ck_assert(solid->volume > 1e-7 * pow(diameter, 3) && solid->volume < 0.53 * pow(diameter, 3));
            ck_assert(solid->thickness >= CZ_LEAST_THICKNESS * diameter && solid->thickness < diameter);
            ck_assert(solid->radius > 0.499 * diameter && solid->radius < diameter);
        }
        cz_geometry_free(geometry);
    }
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("solids");
    TCase *all = cz_test_case(suite, "all");
    tcase_add_test(all, primitives_have_their_closed_forms);
    tcase_add_loop_test(all, a_prism_is_integrated_exactly, 0, 2);
    tcase_add_loop_test(all, a_turned_hull_matches_its_box, 0, 196);
    tcase_add_loop_test(all, counting_points_agrees, 0, 8);
    tcase_add_loop_test(all, awkward_shapes_have_sound_figures, 0, FAMILY_COUNT);
    return suite;
}
