/* How a surface is cut into triangles must not show in its contacts. */
#include "server/collision/swept/slide.h"
#include "tests/unit/mesh/soups.h"

enum {
    FINE,
    PATCHWORK, /* T-junctions, both windings, repeats and lines */
    THICK,
    TILES, /* closed boxes side by side */
    FIELD,
    FLOOR_COUNT
};

static const double tetrahedron[12] = {0, 0, 0, 0.5, 0, 0, 0, 0.5, 0, 0.125, 0.125, 0.5};

static const cz_shape_def shapes[] = {{.type = CZ_SHAPE_BOX, .size = {1, 0.75, 0.5}},
                                      {.type = CZ_SHAPE_SPHERE, .radius = 0.4},
                                      {.type = CZ_SHAPE_CAPSULE, .radius = 0.2, .length = 1},
                                      {.type = CZ_SHAPE_CYLINDER, .radius = 0.3, .length = 0.8},
                                      {.type = CZ_SHAPE_CONE, .radius = 0.3, .length = 0.8},
                                      {.type = CZ_SHAPE_ELLIPSOID, .radii = {0.5, 0.3, 0.2}},
                                      {.type = CZ_SHAPE_CONVEX, .vertices = tetrahedron, .vertex_count = 4},
                                      {.type = CZ_SHAPE_BOX, .size = {0.01, 0.01, 1}}};

/* Its top is at z = 0, and reaches 4 each way. */
static cz_geometry *build_floor(int kind)
{
    soup mesh = {.thickness = kind == THICK ? 0.125 : 0};
    cz_random random = {7};
    cz_geometry *floor = kind == FIELD ? field_random(&random, 65, 33, 0, &mesh) : NULL;
    if (kind == FINE || kind == THICK) {
        soup_add_sheet(&mesh, (cz_vec3){-4, -4, -mesh.thickness / 2}, (cz_vec3){8, 0, 0}, (cz_vec3){0, 8, 0},
                       64);
    }
    for (int i = 0; (kind == PATCHWORK || kind == TILES) && i < 64; i++) {
        cz_vec3 corner = {i % 8 - 4, (i >> 3) - 4, 0};
        if (kind == TILES) {
            soup_add_box(&mesh, cz_sub(corner, (cz_vec3){0, 0, 1}), cz_add(corner, (cz_vec3){1, 1, 0}), 2);
            continue;
        }
        for (int repeat = 0; repeat <= (i % 5 == 0); repeat++) {
            soup_add_sheet(&mesh, corner, (cz_vec3){i % 2, 1 - i % 2, 0}, (cz_vec3){1 - i % 2, i % 2, 0},
                           1 + i % 7);
        }
        soup_add(&mesh, corner, cz_add(corner, (cz_vec3){1, 0.5, 0}), corner);
    }
    floor = floor ? floor : soup_build(&mesh);
    soup_free(&mesh);
    return floor;
}

/* Upright, on its side, a little tilted or at any angle, and often with its edges on the floor's. */
static cz_pose pose_on_floor(cz_random *random, const cz_geometry *shape, const cz_geometry *plane,
                             double distance)
{
    cz_pose pose = pose_random(random, 2);
    uint32_t kind = cz_random_below(random, 5);
    double angle = cz_random_below(random, 2) ? cz_random_between(random, 0, 3) : 0;
    double tilt = kind == 0 ? M_PI / 4 : kind == 1 ? 1e-3 : 0;
    if (kind < 4) {
        cz_pose heading = {.position = {round(8 * pose.position[0]) / 8, angle > 0 ? pose.position[1] : 0},
                           .orientation = {0, 0, sin(angle), cos(angle)}};
        pose = pose_within(&heading, (cz_pose){.orientation = {sin(tilt), 0, 0, cos(tilt)}});
    }
    cz_contact contact;
    ck_assert(cz_pair_contact(plane, &unmoved, shape, &pose, INFINITY, NULL, &contact));
    pose.position[2] += distance - contact.distance;
    return pose;
}

static bool has_point(const cz_contact *contact, const cz_contact_point *point)
{
    for (uint32_t i = 0; i < contact->point_count; i++) {
        if (cz_length(cz_sub(cz_vec3_load(contact->points[i].b), cz_vec3_load(point->b))) < 1e-7) {
            return true;
        }
    }
    return false;
}

START_TEST(a_flat_floor_is_a_plane_however_it_is_cut)
{
    static const double distances[] = {0.005, 0, -1e-7, -1e-3, -0.05};
    cz_random random = {(uint64_t)_i};
    cz_geometry *floor = build_floor(_i);
    cz_geometry *plane = build_shape((cz_shape_def){.type = CZ_SHAPE_PLANE});
    for (int round = 0; round < rounds(200); round++) {
        size_t kind = (size_t)round % CZ_COUNT_OF(shapes);
        cz_geometry *shape = build_shape(shapes[kind]);
        cz_pose frame = round % 3 ? pose_random(&random, 10) : unmoved;
        cz_pose own = pose_on_floor(&random, shape, plane, distances[round % 5]);
        cz_pose pose = pose_within(&frame, own);
        cz_contact wanted;
        ck_assert(cz_pair_contact(plane, &frame, shape, &pose, 0.01, NULL, &wanted));
        cz_sites sites = checked_sites(floor, &frame, shape, &pose, 0.01);
        /* Sunk wholly under a sheet, a thin body is no longer in it. */
        bool is_thin = kind == CZ_COUNT_OF(shapes) - 1;
        if (!is_thin || distances[round % 5] > -0.005 || fabs(own.position[2]) > 0.05) {
            ck_assert_msg(sites.list.count == 1, "round %d has %zu sites", round, sites.list.count);
            const cz_contact *found = &sites.list.items[0].contact;
            ck_assert_double_eq_tol(found->distance, wanted.distance, found->tolerance);
            ck_assert_msg(cz_length(cz_sub(cz_vec3_load(found->normal), cz_vec3_load(wanted.normal))) < 1e-12,
                          "round %d", round);
            ck_assert_msg(found->point_count == wanted.point_count, "round %d has %u points for %u", round,
                          found->point_count, wanted.point_count);
            for (uint32_t i = 0; shapes[kind].type == CZ_SHAPE_BOX && i < wanted.point_count; i++) {
                ck_assert(has_point(found, &wanted.points[i]));
            }
        }
        cz_sites_free(&sites);
        cz_geometry_free(shape);
    }
    cz_geometry_free(plane);
    cz_geometry_free(floor);
}
END_TEST

/* The box as a mesh is checked too, at depths that take in its edges and the floor's. */
START_TEST(a_mesh_on_a_flat_floor_has_only_its_normal)
{
    static const double distances[] = {0.005, 0, -1e-3, -0.05, -0.2};
    cz_random random = {(uint64_t)_i};
    cz_geometry *floor = build_floor(_i);
    soup mesh = {0};
    soup_add_box(&mesh, (cz_vec3){-0.5, -0.5, 0}, (cz_vec3){0.5, 0.5, 1}, 8);
    cz_geometry *box = soup_build(&mesh);
    for (int round = 0; round < rounds(5); round++) {
        double angle = round % 2 ? cz_random_between(&random, 0, 3) : 0;
        cz_pose pose = {{cz_random_between(&random, -2, 2), 0, distances[round % 5]},
                        {0, 0, sin(angle), cos(angle)}};
        cz_sites sites = checked_sites(floor, &unmoved, box, &pose, 0.01);
        ck_assert_uint_gt(sites.list.count, 0);
        for (size_t i = 0; i < sites.list.count; i++) {
            const cz_contact *found = &sites.list.items[i].contact;
            if (found->normal[2] < 1 - 1e-12 || found->distance < pose.position[2] - found->tolerance) {
                ck_abort_msg("round %d: normal %g %g %g, distance %g", round, found->normal[0],
                             found->normal[1], found->normal[2], found->distance);
            }
        }
        cz_sites_free(&sites);
    }
    soup_free(&mesh);
    cz_geometry_free(box);
    cz_geometry_free(floor);
}
END_TEST

START_TEST(a_box_that_overhangs_rests_on_what_is_under_it)
{
    cz_geometry *floor = build_floor(_i);
    cz_geometry *box = build_shape(shapes[0]);
    for (int round = 0; round < 9; round++) {
        double tilt = (round % 3 - 1) * 1e-4;
        cz_pose pose = {{3.8 + 0.03 * round, 0.01 * round, 0.249}, {0, sin(tilt), 0, cos(tilt)}};
        cz_sites sites = checked_sites(floor, &unmoved, box, &pose, 0);
        ck_assert_uint_eq(sites.list.count, 1);
        const cz_contact *found = &sites.list.items[0].contact;
        ck_assert_double_gt(found->normal[2], 1 - 1e-7);
        ck_assert_uint_eq(found->point_count, 4);
        for (int i = 0; i < 4; i++) {
            const double *at = found->points[i].a;
            ck_assert_double_lt(fmin(fabs(at[0] - 4), fabs(at[0] - (pose.position[0] - 0.5))), 1e-3);
            ck_assert_double_eq_tol(fabs(at[1] - pose.position[1]), 0.375, 1e-3);
        }
        cz_sites_free(&sites);
    }
    cz_geometry_free(box);
    cz_geometry_free(floor);
}
END_TEST

START_TEST(casts_glide_over_a_floor_and_land_with_its_normal)
{
    cz_random random = {(uint64_t)_i};
    cz_geometry *floor = build_floor(_i);
    cz_geometry *plane = build_shape((cz_shape_def){.type = CZ_SHAPE_PLANE});
    for (int round = 0; round < rounds(16); round++) {
        cz_geometry *shape = build_shape(shapes[(size_t)round % CZ_COUNT_OF(shapes)]);
        cz_slide slide = {shape, pose_on_floor(&random, shape, plane, 0), {0.6, 0.8, 0}, 1, 1};
        cz_hit hit;
        cz_effort effort = 0;
        ck_assert(!cz_slide_hits(&slide, floor, &unmoved, &hit, &effort));
        slide.start.position[2] += 0.375;
        slide.direction = (cz_vec3){0.8, 0, -0.6};
        ck_assert(cz_slide_hits(&slide, floor, &unmoved, &hit, &effort));
        ck_assert_double_eq_tol(hit.distance, 0.625, 1e-5);
        ck_assert_double_gt(hit.normal.z, 1 - 1e-5);
        cz_geometry_free(shape);
    }
    cz_geometry_free(plane);
    cz_geometry_free(floor);
}
END_TEST

/* Faces, edges and corners alike. Within the depth of an edge, the way out may be along a face's normal, or
 * be shared among sites. At a right-angled corner that changes its length by at most the root of three. */
START_TEST(a_box_of_triangles_is_a_box)
{
    static const double distances[] = {0.005, -1e-4, -1e-3};
    cz_random random = {(uint64_t)_i};
    soup mesh = {0};
    soup_add_box(&mesh, (cz_vec3){-0.5, -0.5, -0.25}, (cz_vec3){0.5, 0.5, 0.25}, 1 << _i);
    cz_geometry *cut = soup_build(&mesh);
    cz_geometry *whole = build_shape((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {1, 1, 0.5}});
    int detours = 0;
    for (int round = 0; round < rounds(240); round++) {
        cz_geometry *shape = build_shape(shapes[(size_t)round % CZ_COUNT_OF(shapes)]);
        cz_pose pose = pose_random(&random, 1.2);
        cz_contact wanted;
        ck_assert(cz_pair_contact(whole, &unmoved, shape, &pose, INFINITY, NULL, &wanted));
        cz_vec3_store(pose.position, cz_add_scaled(cz_vec3_load(pose.position), cz_vec3_load(wanted.normal),
                                                   distances[round % 3] - wanted.distance));
        ck_assert(cz_pair_contact(whole, &unmoved, shape, &pose, INFINITY, NULL, &wanted));
        cz_sites sites = checked_sites(cut, &unmoved, shape, &pose, 0.01);
        ck_assert_uint_gt(sites.list.count, 0);
        const cz_contact *found = &sites.list.items[0].contact;
        detours += fabs(found->distance - wanted.distance) > 2 * found->tolerance || sites.list.count > 1;
        ck_assert_double_le(found->distance,
                            fmax(wanted.distance, wanted.distance / sqrt(3)) + 2 * found->tolerance);
        ck_assert_double_ge(found->distance,
                            fmin(wanted.distance, sqrt(3) * wanted.distance) - 2 * found->tolerance);
        cz_sites_free(&sites);
        cz_geometry_free(shape);
    }
    ck_assert_int_le(detours, rounds(4));
    soup_free(&mesh);
    cz_geometry_free(cut);
    cz_geometry_free(whole);
}
END_TEST

START_TEST(a_corner_has_a_site_for_each_wall)
{
    soup mesh = {0};
    cz_vec3 axes[3] = {{4, 0, 0}, {0, 4, 0}, {0, 0, 4}};
    for (int i = 0; i < 3; i++) {
        soup_add_sheet(&mesh, (cz_vec3){0, 0, 0}, axes[i], axes[(i + 1) % 3], 32);
    }
    cz_geometry *room = soup_build(&mesh);
    for (int kind = 0; kind < 2; kind++) {
        cz_geometry *shape = build_shape(shapes[kind]);
        cz_pose pose = {{kind ? 0.397 : 0.497, kind ? 0.398 : 0.373, kind ? 0.399 : 0.249}, {0, 0, 0, 1}};
        cz_sites sites = checked_sites(shape, &pose, room, &unmoved, 0.05);
        ck_assert_uint_eq(sites.list.count, 3);
        for (int i = 0; i < 3; i++) {
            const cz_contact *found = &sites.list.items[i].contact;
            ck_assert_double_eq_tol(found->normal[i], -1, 1e-12);
            ck_assert_double_eq_tol(found->distance, 0.001 * (i - 3), 1e-9);
            ck_assert_uint_eq(found->point_count, kind ? 1 : 4);
        }
        cz_sites_free(&sites);
        cz_geometry_free(shape);
    }
    soup_free(&mesh);
    cz_geometry_free(room);
}
END_TEST

/* The walls are sheets, or closed slabs that overlap. */
START_TEST(a_mesh_in_a_corner_is_no_deeper_than_it_has_sunk)
{
    cz_random random = {(uint64_t)_i};
    soup mesh = {0};
    cz_vec3 axes[3] = {{4, 0, 0}, {0, 4, 0}, {0, 0, 4}};
    for (int i = 0; i < 3; i++) {
        if (_i % 2) {
            soup_add_box(&mesh, (cz_vec3){-1, -1, -1}, cz_add(axes[i], axes[(i + 1) % 3]), 1 << _i);
        } else {
            soup_add_sheet(&mesh, (cz_vec3){0, 0, 0}, axes[i], axes[(i + 1) % 3], 1 << 2 * _i);
        }
    }
    cz_geometry *room = soup_build(&mesh);
    for (int round = 0; round < rounds(18); round++) {
        double depth = (double[]){0, 1e-3, 0.02}[round % 3];
        mesh.corners.count = 0;
        soup_add_box(&mesh, (cz_vec3){0, 0, 0}, (cz_vec3){1, 1, 1}, 1 << round / 3 % 3);
        cz_geometry *box = soup_build(&mesh);
        cz_pose frame = round < 9 ? unmoved : pose_random(&random, 1);
        cz_pose pose =
            pose_within(&frame, (cz_pose){{-depth, round % 2 ? 0.3 : -depth, -depth}, {0, 0, 0, 1}});
        cz_sites sites = checked_sites(room, &frame, box, &pose, 0.01);
        const cz_contact *found = &sites.list.items[0].contact;
        ck_assert_msg(fabs(found->distance + depth) <= found->tolerance, "round %d: %g", round,
                      found->distance);
        cz_sites_free(&sites);
        cz_geometry_free(box);
    }
    soup_free(&mesh);
    cz_geometry_free(room);
}
END_TEST

void add_surface_tests(Suite *suite)
{
    TCase *tests = cz_test_case(suite, "surfaces");
    tcase_add_loop_test(tests, a_flat_floor_is_a_plane_however_it_is_cut, 0, FLOOR_COUNT);
    tcase_add_loop_test(tests, a_mesh_on_a_flat_floor_has_only_its_normal, 0, FLOOR_COUNT);
    tcase_add_loop_test(tests, a_box_that_overhangs_rests_on_what_is_under_it, 0, FLOOR_COUNT);
    tcase_add_loop_test(tests, casts_glide_over_a_floor_and_land_with_its_normal, 0, FLOOR_COUNT);
    tcase_add_loop_test(tests, a_box_of_triangles_is_a_box, 0, 5);
    tcase_add_loop_test(tests, a_mesh_in_a_corner_is_no_deeper_than_it_has_sunk, 0, 4);
    tcase_add_test(tests, a_corner_has_a_site_for_each_wall);
}
