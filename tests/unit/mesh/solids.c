/* Closed meshes and fields as solids, and the limits of work and memory. */
#include "server/collision/primitives/exact.h"
#include "server/collision/swept/slide.h"
#include "tests/unit/mesh/soups.h"

enum {
    PLAIN,
    INSIDE_OUT,
    ANY_WINDING,
    REPEATS_AND_FINS,
    DOUBLE_SIDED,
    HALVES, /* two boxes with a face in common */
    INNER_WALL,
    OVERLAPPING, /* two boxes that share edges too */
    HOLLOW,
    OPEN,
    KIND_COUNT
};

/* Each is the cube from -1 to 1. */
static cz_geometry *build_cube(int kind, cz_random *random)
{
    soup mesh = {0};
    cz_vec3 low = {-1, -1, -1};
    cz_vec3 high = {1, 1, 1};
    if (kind == HALVES || kind == OVERLAPPING) {
        soup_add_box(&mesh, low, (cz_vec3){kind == HALVES ? 0 : 0.5, 1, 1}, 2);
        soup_add_box(&mesh, (cz_vec3){kind == HALVES ? 0 : -0.25, -1, -1}, high,
                     2 + 2 * (kind == OVERLAPPING));
    } else {
        soup_add_box(&mesh, low, high, 4);
    }
    size_t count = soup_count(&mesh);
    for (size_t i = 0; i < count; i++) {
        cz_vec3 at[3] = {mesh.corners.items[3 * i], mesh.corners.items[3 * i + 1],
                         mesh.corners.items[3 * i + 2]};
        if (kind == DOUBLE_SIDED || (kind == REPEATS_AND_FINS && i % 7 == 0)) {
            soup_add(&mesh, at[1], at[0], at[2]);
        }
        if (kind == REPEATS_AND_FINS && i % 9 == 0) {
            soup_add(&mesh, at[0], at[1], cz_scale(cz_add(at[0], at[1]), 0.49));
            soup_add(&mesh, at[0], at[0], at[1]);
        }
        if (kind == INSIDE_OUT || (kind == ANY_WINDING && cz_random_below(random, 2))) {
            soup_flip(&mesh, i);
        }
    }
    if (kind == INNER_WALL) {
        soup_add_sheet(&mesh, (cz_vec3){-1, -1, 0.5}, (cz_vec3){2, 0, 0}, (cz_vec3){0, 2, 0}, 4);
    }
    if (kind == HOLLOW) {
        soup_add_box(&mesh, cz_scale(high, 0.5), cz_scale(low, 0.5), 1);
    }
    mesh.corners.count -= kind == OPEN ? 3 : 0;
    cz_geometry *cube = soup_build(&mesh);
    soup_free(&mesh);
    return cube;
}

START_TEST(what_is_inside_a_closed_mesh_is_reported)
{
    cz_random random = {(uint64_t)_i};
    cz_geometry *cube = build_cube(_i, &random);
    cz_geometry *ball = build_shape((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 0.01});
    soup mesh = {0};
    soup_add(&mesh, (cz_vec3){0, 0, 0}, (cz_vec3){0.01, 0, 0}, (cz_vec3){0, 0.01, 0});
    cz_geometry *chip = soup_build(&mesh);
    for (int round = 0; round < rounds(60); round++) {
        /* On the lines of the mesh's edges, so that a ray along z meets edges and corners. */
        cz_pose pose = pose_random(&random, 1.4);
        double farthest = 0;
        for (int i = 0; i < 3; i++) {
            double eighths = round % 2 ? floor(4 * pose.position[i]) * 2 + 1
                                       : floor(4 * pose.position[i]) * 2 + 0.7 + 0.3 * i;
            pose.position[i] = round % 6 == 1 && i == 1 && _i != HOLLOW ? 0 : eighths / 8;
            farthest = fmax(farthest, fabs(pose.position[i]));
        }
        bool inside = farthest < 1 && _i != OPEN && (_i != HOLLOW || farthest > 0.5);
        cz_sites sites = checked_sites(ball, &pose, cube, &unmoved, 0);
        ck_assert_msg(sites.enclosed == inside && sites.list.count == inside, "round %d", round);
        if (inside && _i <= ANY_WINDING) {
            ck_assert_double_eq_tol(sites.list.items[0].contact.distance, farthest - 1.01, 1e-9);
            ck_assert_double_eq_tol(
                cz_dot(cz_vec3_load(sites.list.items[0].contact.normal), cz_vec3_load(pose.position)),
                -farthest, 1e-9);
        }
        cz_sites_free(&sites);
        sites = round % 4 < 2 ? checked_sites(chip, &pose, cube, &unmoved, 0)
                              : checked_sites(cube, &unmoved, chip, &pose, 0);
        ck_assert(sites.enclosed == inside && sites.list.count == inside);
        cz_sites_free(&sites);
        cz_hit hit;
        cz_effort effort = 0;
        cz_ray ray = {cz_vec3_load(pose.position), {0, 0.6, 0.8}, 0.01};
        ck_assert_int_eq(cz_geometry_ray(cube, &unmoved, &ray, &hit, &effort) && hit.collides, inside);
        cz_slide slide = {ball, pose, ray.direction, 0.01, 0.01};
        ck_assert_int_eq(cz_slide_hits(&slide, cube, &unmoved, &hit, &effort) && hit.collides, inside);
    }
    soup_free(&mesh);
    cz_geometry_free(chip);
    cz_geometry_free(ball);
    cz_geometry_free(cube);
}
END_TEST

START_TEST(one_piece_of_many_may_be_enclosed)
{
    cz_random random = {1};
    cz_geometry *cube = build_cube(PLAIN, &random);
    soup mesh = {0};
    for (int i = 0; i < (_i ? 100 : 3); i++) {
        soup_add_box(&mesh, (cz_vec3){4 * i, 0, 0}, (cz_vec3){4 * i + 0.25, 0.25, 0.25}, 1);
    }
    cz_geometry *row = soup_build(&mesh);
    cz_pose pose = pose_random(&random, 0.1);
    pose.position[0] += 8;
    cz_sites sites = checked_sites(row, &unmoved, cube, &pose, 0);
    ck_assert(sites.enclosed && sites.list.count == 1);
    ck_assert_uint_eq(sites.list.items[0].features[0][0], 24);
    cz_sites_free(&sites);
    soup_free(&mesh);
    cz_geometry_free(row);
    cz_geometry_free(cube);
}
END_TEST

/* Through the surface and on, in a closed mesh and in a field. */
START_TEST(a_sinking_body_is_always_pushed_out)
{
    cz_random random = {1};
    soup mesh = {0};
    cz_geometry *solid = _i % 2 ? field_random(&random, 40, 40, 0, &mesh) : build_cube(ANY_WINDING, &random);
    cz_geometry *shape = build_shape((cz_shape_def){
        .type = _i / 2 ? CZ_SHAPE_BOX : CZ_SHAPE_SPHERE, .radius = 0.125, .size = {0.25, 0.25, 0.25}});
    for (int step = 0; step < 16; step++) {
        double depth = step / 32.0;
        cz_pose pose = {{0.01, 0.1, (_i % 2 ? 0 : 1) + 0.125 - depth}, {0, 0, 0, 1}};
        cz_sites sites = checked_sites(solid, &unmoved, shape, &pose, 0.01);
        ck_assert_uint_eq(sites.list.count, 1);
        ck_assert_double_eq_tol(sites.list.items[0].contact.distance, -depth, 1e-9);
        ck_assert_double_eq_tol(sites.list.items[0].contact.normal[2], 1, 1e-12);
        ck_assert_int_eq(sites.enclosed, depth >= 0.25);
        cz_sites_free(&sites);
    }
    soup_free(&mesh);
    cz_geometry_free(shape);
    cz_geometry_free(solid);
}
END_TEST

START_TEST(a_ray_from_the_surface_hits_only_if_it_enters)
{
    cz_random random = {1};
    cz_geometry *cube = build_cube(PLAIN, &random);
    cz_hit hit;
    cz_effort effort = 0;
    ck_assert(
        !cz_geometry_ray(cube, &unmoved, &(cz_ray){{0.1, 0.2, 1}, {0, 0.6, 0.8}, INFINITY}, &hit, &effort));
    ck_assert(
        cz_geometry_ray(cube, &unmoved, &(cz_ray){{0.1, 0.2, 1}, {0, 0.6, -0.8}, INFINITY}, &hit, &effort));
    ck_assert(hit.distance == 0 && !hit.collides && hit.normal.z == 1);
    cz_geometry_free(cube);
}
END_TEST

START_TEST(cubes_in_line_overlap_though_their_sides_are_coplanar)
{
    cz_random random = {1};
    cz_geometry *cube = build_cube(PLAIN, &random);
    cz_sites sites = checked_sites(cube, &unmoved, cube, &(cz_pose){{1.9, 0, 0}, {0, 0, 0, 1}}, 0);
    ck_assert_double_eq_tol(sites.list.items[0].contact.distance, -0.1, 1e-8);
    ck_assert_double_eq_tol(sites.list.items[0].contact.normal[0], 1, 1e-12);
    cz_sites_free(&sites);
    cz_geometry_free(cube);
}
END_TEST

START_TEST(cubes_that_coincide_overlap_and_cubes_face_to_face_only_touch)
{
    cz_random random = {1};
    cz_geometry *cube = build_cube(_i, &random);
    cz_pose pose = _i ? pose_random(&random, 1) : unmoved;
    cz_pose beside = pose_within(&pose, (cz_pose){{2, 0.25 * _i, 0}, {0, 0, 0, 1}});
    cz_distance found;
    cz_effort effort = 0;
    ck_assert(cz_pair_distance(cube, &pose, cube, &pose, 0, NULL, &found, &effort));
    ck_assert_double_lt(found.distance, -0.1);
    ck_assert(cz_pair_distance(cube, &pose, cube, &beside, 0.01, NULL, &found, &effort));
    ck_assert_double_eq_tol(found.distance, 0, found.tolerance);
    cz_geometry_free(cube);
}
END_TEST

START_TEST(too_many_sites_are_cut)
{
    soup mesh = {0};
    for (int i = 0; i < 200; i++) {
        soup_add(&mesh, (cz_vec3){-1, -1, i * 1e-3}, (cz_vec3){1, -1, i * 1e-3}, (cz_vec3){0, 1, i * 1e-3});
    }
    cz_geometry *stack = soup_build(&mesh);
    cz_sites sites = {0};
    ck_assert(
        cz_pair_sites(stack, &unmoved, stack, &(cz_pose){{0, 0, 0}, {0.6, 0, 0, 0.8}}, 0, NULL, &sites));
    ck_assert(sites.cut && sites.list.count == CZ_MAX_SITES);
    cz_sites_free(&sites);
    soup_free(&mesh);
    cz_geometry_free(stack);
}
END_TEST

START_TEST(heaped_triangles_end_the_search_and_err_towards_contact)
{
    soup mesh = {0};
    for (int i = 0; i < 2000; i++) {
        soup_add(&mesh, (cz_vec3){-1, -1, 0}, (cz_vec3){1, -1, 0}, (cz_vec3){0, 1, 0});
    }
    cz_geometry *heap = soup_build(&mesh);
    cz_distance found;
    cz_effort effort = 0;
    /* Their boxes overlap, and they do not. */
    ck_assert(cz_pair_distance(heap, &unmoved, heap, &(cz_pose){{1.2, 0, 0}, {0, 0, 1, 0}}, 0.01, NULL,
                               &found, &effort));
    ck_assert(!found.converged && found.distance <= 0.01);
    soup_free(&mesh);
    cz_geometry_free(heap);
}
END_TEST

START_TEST(a_lack_of_memory_is_reported)
{
    static const double corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -1};
    static const uint32_t triangles[] = {0, 1, 2, 0, 1, 3, 1, 2, 3, 2, 0, 3, 0, 1, 4, 1, 2, 4, 2, 0, 4};
    cz_shape_def def = {.type = CZ_SHAPE_MESH,
                        .vertices = corners,
                        .vertex_count = 5,
                        .triangles = triangles,
                        .triangle_count = 7};
    cz_pose pose = {{0.1, 0.2, 0.3}, {0, 0.6, 0, 0.8}};
    cz_geometry *ball = build_shape((cz_shape_def){.type = CZ_SHAPE_SPHERE, .radius = 0.25});
    bool spared = false;
    for (long count = 0; !spared; count++) {
        cz_geometry *mesh;
        cz_error error;
        cz_sites sites = {0};
        cz_memory_fail_after(count);
        bool done = cz_geometry_build(&def, &mesh, &error) == CZ_OK &&
                    cz_pair_sites(mesh, &unmoved, mesh, &pose, 0, NULL, &sites) &&
                    cz_pair_sites(mesh, &unmoved, ball, &pose, 0, NULL, &sites);
        spared = cz_memory_fail_after(-1);
        ck_assert_int_eq(done, spared);
        cz_sites_free(&sites);
        cz_geometry_free(mesh);
    }
    cz_geometry_free(ball);
}
END_TEST

START_TEST(expansions_keep_to_their_room_when_they_overflow)
{
    const double wild[] = {NAN, INFINITY, DBL_MAX};
    double terms[4];
    ck_assert_int_le(cz_expansion_sum(&wild[_i], 1, &wild[_i], 1, terms), 2);
    ck_assert_int_le(cz_expansion_scale(&wild[_i], 1, DBL_MAX, terms), 2);
}
END_TEST

void add_solid_tests(Suite *suite)
{
    TCase *tests = cz_test_case(suite, "solids");
    tcase_add_loop_test(tests, what_is_inside_a_closed_mesh_is_reported, 0, KIND_COUNT);
    tcase_add_loop_test(tests, one_piece_of_many_may_be_enclosed, 0, 2);
    tcase_add_loop_test(tests, a_sinking_body_is_always_pushed_out, 0, 4);
    tcase_add_test(tests, a_ray_from_the_surface_hits_only_if_it_enters);
    tcase_add_test(tests, cubes_in_line_overlap_though_their_sides_are_coplanar);
    tcase_add_loop_test(tests, cubes_that_coincide_overlap_and_cubes_face_to_face_only_touch, 0,
                        ANY_WINDING + 1);
    tcase_add_test(tests, too_many_sites_are_cut);
    tcase_add_test(tests, heaped_triangles_end_the_search_and_err_towards_contact);
    tcase_add_loop_test(tests, expansions_keep_to_their_room_when_they_overflow, 0, 3);
    tcase_add_test(tests, a_lack_of_memory_is_reported);
}
