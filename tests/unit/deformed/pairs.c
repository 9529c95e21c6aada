/* The grid, the trees and testing every pair find the same triangles. */
#include "tests/unit/deformed/specimens.h"

enum {
    STEPS = 12
};

static void add_pair(cz_sites *all, const cz_contact *contact, size_t a, size_t b)
{
    if (!cz_sites_add_contact(all, contact, (uint32_t)a, (uint32_t)b)) {
        ck_abort();
    }
}

static int by_triangles(const void *first, const void *second)
{
    const uint32_t *a = ((const cz_site *)first)->features[0];
    const uint32_t *b = ((const cz_site *)second)->features[0];
    int side = a[0] == b[0];
    return (a[side] > b[side]) - (a[side] < b[side]);
}

static void order_by_triangles(cz_sites *sites)
{
    if (sites->list.count > 1) {
        qsort(sites->list.items, sites->list.count, sizeof(cz_site), by_triangles);
    }
}

/* In a's frame. */
static cz_sites every_pair(const cz_specimen *a, const cz_specimen *b, const cz_pose *seen, double margin)
{
    cz_sites all = {0};
    cz_mat3 rotation = cz_mat3_of_quaternion(seen->orientation);
    for (size_t j = 0; j < b->soup.triangle_count; j++) {
        cz_tri theirs = cz_specimen_triangle(b, j);
        theirs = cz_tri_moved(&theirs, &rotation, cz_vec3_load(seen->position));
        for (size_t i = 0; i < a->soup.triangle_count; i++) {
            cz_tri ours = cz_specimen_triangle(a, i);
            cz_contact contact;
            if (cz_tris_contact(&ours, a->radius, &theirs, b->radius, margin, &contact)) {
                add_pair(&all, &contact, i, j);
            }
        }
    }
    cz_sites_order(&all);
    order_by_triangles(&all);
    return all;
}

/* Returns how many pairs there are. One that encloses has a site more, which no two triangles give. A rigid
 * pair mends its normals, and so its depths. */
static size_t check(const cz_sites *all, const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                    const cz_pose *pose_b, double margin)
{
    cz_sites got = cz_test_sites(a, pose_a, b, pose_b, margin);
    bool rigid = a->class == CZ_CLASS_MESH;
    cz_distance least;
    cz_effort effort = 0;
    ck_assert(cz_pair_distance(a, pose_a, b, pose_b, margin, NULL, &least, &effort) == (got.list.count > 0));
    ck_assert(got.list.count == 0 || rigid ||
              (least.distance == got.list.items[0].contact.distance &&
               least.features[0] == got.list.items[0].features[0][0] &&
               least.features[1] == got.list.items[0].features[0][1]));
    if (got.enclosed) {
        cz_sites_free(&got);
        return 0;
    }
    ck_assert_uint_eq(got.list.count, all->list.count);
    order_by_triangles(&got);
    bool same = got.cut == all->cut;
    for (size_t i = 0; i < got.list.count; i++) {
        const cz_contact *contact = &got.list.items[i].contact;
        const cz_contact_point *point = contact->points;
        cz_vec3 way = cz_sub(cz_vec3_load(point->b), cz_vec3_load(point->a));
        same &=
            by_triangles(&got.list.items[i], &all->list.items[i]) == 0 &&
            (rigid || fabs(contact->distance - all->list.items[i].contact.distance) <= contact->tolerance) &&
            cz_length(cz_add_scaled(way, cz_vec3_load(contact->normal), -point->distance)) <=
                2 * contact->tolerance;
    }
    ck_assert(same);
    cz_sites_free(&got);
    return all->list.count;
}

typedef struct trial {
    double thickness, margin;
    double scale, offset; /* of the vertices */
    bool flat;            /* both stay in one plane */
} trial;

static const trial trials[] = {{0, 0, 1, 0, false},      {0.02, 0.03, 1, 0, false},
                               {0, 0, 1, 0, true},       {0, 0.01, 1e-6, 0, false},
                               {0.01, 0, 1, 1e6, false}, {0, INFINITY, 1, 0, false}};

static cz_specimen make(cz_soup soup, const trial *how)
{
    for (size_t i = 0; i < 3 * soup.vertex_count; i++) {
        soup.vertices[i] = soup.vertices[i] * how->scale + (i % 3 ? 0 : how->offset);
    }
    return cz_specimen_make(soup, how->thickness * how->scale);
}

/* Now and then its vertices are dealt out afresh, which wrecks a tree. */
static void deform(const cz_specimen *specimen, const trial *how, int step, cz_random *random)
{
    size_t count = specimen->soup.vertex_count;
    cz_soup_ripple(&specimen->soup, 0.1 * how->scale, 5 / how->scale, 0.4 * step, specimen->vertices);
    for (size_t i = 0; i < count; i++) {
        cz_vec3 *vertices = (cz_vec3 *)specimen->vertices;
        vertices[i] =
            step % 12 == 7 && i % 4 == 0 ? vertices[cz_random_below(random, (uint32_t)count)] : vertices[i];
        vertices[i].z = how->flat ? 0 : vertices[i].z;
    }
    cz_specimen_update(specimen);
}

static void draw_poses(cz_random *random, const trial *how, cz_pose poses[2])
{
    for (int i = 0; i < 2; i++) {
        poses[i] = cz_test_pose(random, (isfinite(how->margin) ? 0.3 : 2) * how->scale);
        poses[i] = how->flat ? cz_test_place(poses[i].position[0], poses[i].position[1], 0) : poses[i];
        cz_mat3 rotation = cz_mat3_of_quaternion(poses[i].orientation);
        cz_vec3_store(poses[i].position, cz_sub(cz_vec3_load(poses[i].position),
                                                cz_rotate(&rotation, (cz_vec3){how->offset, 0, 0})));
    }
}

/* With neither, one or both of them deformed. A rigid mesh can be given its own vertices, and so a grid. */
START_TEST(meshes_have_the_same_pairs_under_every_accelerator)
{
    const trial *how = &trials[_i / 3];
    int deformed = _i % 3;
    double margin = how->margin * how->scale;
    cz_random random = {(uint64_t)_i};
    cz_specimen a = make(cz_awkward_sheet(6, 1), how);
    cz_specimen b = make(how->flat ? cz_awkward_sheet(5, 0.8) : cz_soup_ball(5, 8, 0.4, 0.3, 0.2), how);
    size_t pairs = 0;
    for (int step = 0; step < (isfinite(margin) ? STEPS : 4); step++) {
        cz_simd_choose(step % 2);
        for (int i = 0; i < deformed; i++) {
            deform(i ? &b : &a, how, step + i, &random);
        }
        cz_pose poses[2];
        draw_poses(&random, how, poses);
        cz_pose seen = cz_pose_within(&poses[0], &poses[1]);
        cz_sites all = every_pair(&a, &b, &seen, margin);
        for (int i = 0; i < CZ_ACCELERATORS * CZ_ACCELERATORS; i++) {
            pairs += check(&all, a.soft[i / 2], &poses[0], b.soft[i % 2], &poses[1], margin);
            pairs += deformed < 2 && i % 2
                         ? check(&all, a.soft[i / 2], &poses[0], b.rigid[0], &poses[1], margin)
                         : 0;
        }
        pairs +=
            deformed == 0 && margin == 0 ? check(&all, a.rigid[0], &poses[0], b.rigid[0], &poses[1], 0) : 0;
        cz_sites_free(&all);
    }
    ck_assert_uint_gt(pairs, 500);
    cz_specimen_free(&a);
    cz_specimen_free(&b);
}
END_TEST

START_TEST(convex_shapes_and_planes_have_the_same_sites_under_every_accelerator)
{
    static const double corners[] = {0, 0, 0, 0.4, 0, 0, 0, 0.3, 0, 0.1, 0.1, 0.5};
    static const cz_shape_def defs[] = {{.type = CZ_SHAPE_SPHERE, .radius = 0.2},
                                        {.type = CZ_SHAPE_BOX, .size = {40, 0.1, 30}},
                                        {.type = CZ_SHAPE_CAPSULE, .radius = 0.05, .length = 2},
                                        {.type = CZ_SHAPE_CONE, .radius = 0.2, .length = 0.4},
                                        {.type = CZ_SHAPE_CONVEX, .vertices = corners, .vertex_count = 4},
                                        {.type = CZ_SHAPE_PLANE}};
    const trial *how = &trials[1];
    cz_random random = {(uint64_t)_i};
    cz_geometry *shape = cz_test_build(defs[_i]);
    cz_specimen sheet = make(cz_awkward_sheet(6, 1), how);
    size_t found = 0;
    for (int step = 0; step < 2 * STEPS; step++) {
        deform(&sheet, how, step, &random);
        cz_pose poses[2];
        draw_poses(&random, how, poses);
        poses[1].position[2] += step % 3;
        cz_pose seen = cz_pose_within(&poses[0], &poses[1]);
        double margin = step % 2 ? how->margin : INFINITY;
        double least = INFINITY;
        for (size_t i = 0; i < sheet.soup.triangle_count; i++) {
            cz_tri tri = cz_specimen_triangle(&sheet, i);
            cz_contact contact;
            least = cz_tri_contact(&tri, sheet.radius, shape, &seen, margin, &contact)
                        ? fmin(contact.distance, least)
                        : least;
        }
        cz_sites by_tree = cz_test_sites(sheet.soft[0], &poses[0], shape, &poses[1], margin);
        cz_sites by_grid = cz_test_sites(sheet.soft[1], &poses[0], shape, &poses[1], margin);
        cz_assert_same_sites(&by_tree, &by_grid);
        ck_assert(isfinite(least) == (by_tree.list.count > 0));
        for (int i = 0; isfinite(least) && i < CZ_ACCELERATORS; i++) {
            cz_distance nearest;
            ck_assert(cz_pair_distance(shape, &poses[1], sheet.soft[i], &poses[0], margin, NULL, &nearest,
                                       &(cz_effort){0}));
            ck_assert_double_eq_tol(nearest.distance, by_tree.list.items[0].contact.distance,
                                    2 * nearest.tolerance);
            ck_assert(least < 0 ? nearest.distance < 0
                                : fabs(nearest.distance - least) <= 2 * nearest.tolerance);
            found++;
        }
        cz_sites_free(&by_tree);
        cz_sites_free(&by_grid);
    }
    ck_assert_uint_gt(found, (size_t)2 * STEPS);
    cz_specimen_free(&sheet);
    cz_geometry_free(shape);
}
END_TEST

START_TEST(a_sagging_sheet_is_as_far_from_each_kind_of_floor)
{
    static const double heights[9] = {0};
    static const cz_shape_def slab = {.struct_size = sizeof slab, .type = CZ_SHAPE_BOX, .size = {4, 4, 1}};
    static const cz_pose sunk = {{0, 0, -0.5}, {0, 0, 0, 1}};
    cz_soup flat = cz_soup_sheet(3, 4, 0);
    const cz_shape_def floors[] = {
        {.type = CZ_SHAPE_PLANE},
        cz_soup_def(&flat),
        {.type = CZ_SHAPE_HEIGHTFIELD, .heights = heights, .rows = 3, .columns = 3, .size = {4, 4}},
        {.type = CZ_SHAPE_COMPOUND, .parts = &slab, .part_poses = &sunk, .part_count = 1}};
    cz_geometry *floor = cz_test_build(floors[_i]);
    cz_specimen sheet = cz_specimen_make(cz_soup_sheet(4, 1, 0), 0.02);
    sheet.vertices[3 * 12 + 2] = -0.25; /* the middle */
    cz_specimen_update(&sheet);
    cz_pose above = cz_test_place(0.3, 0.1, 0.3);
    for (int i = 0; i < CZ_ACCELERATORS; i++) {
        cz_sites sites = cz_test_sites(floor, &cz_identity_pose, sheet.soft[i], &above, 0.05);
        ck_assert_uint_ge(sites.list.count, 1);
        const cz_contact *contact = &sites.list.items[0].contact;
        ck_assert_double_eq_tol(contact->distance, 0.04, 1e-12);
        ck_assert_double_eq_tol(contact->normal[2], 1, 1e-12);
        ck_assert_double_eq_tol(contact->points[0].b[0], 0.3, 1e-12);
        ck_assert_double_eq_tol(contact->points[0].b[2], 0.04, 1e-12);
        cz_sites_free(&sites);
    }
    cz_specimen_free(&sheet);
    cz_geometry_free(floor);
    cz_soup_free(&flat);
}
END_TEST

START_TEST(a_box_meets_no_inner_edge_of_a_flat_sheet)
{
    cz_specimen sheet = cz_specimen_make(cz_soup_sheet(20, 2, 0), 0);
    cz_soup_ripple(&sheet.soup, 0.03, 5, 0, sheet.vertices);
    for (size_t i = 0; i < sheet.soup.vertex_count; i++) {
        sheet.vertices[3 * i + 2] = 1;
    }
    cz_specimen_update(&sheet);
    cz_geometry *box = cz_test_build((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {0.3, 0.3, 0.3}});
    for (int step = 0; step < 100; step++) {
        cz_pose pose = cz_test_place(0.007 * step, 0.003 * step, 1.14);
        cz_sites sites = cz_test_sites(sheet.soft[step % 2], &cz_identity_pose, box, &pose, 0.01);
        ck_assert_uint_eq(sites.list.count, 1);
        ck_assert_double_eq_tol(sites.list.items[0].contact.normal[2], 1, 1e-12);
        ck_assert_double_eq_tol(sites.list.items[0].contact.distance, -0.01, 1e-12);
        cz_sites_free(&sites);
    }
    cz_geometry_free(box);
    cz_specimen_free(&sheet);
}
END_TEST

static bool is_enclosed(const cz_geometry *outer, const cz_geometry *inner, const cz_pose *pose)
{
    cz_sites sites = cz_test_sites(inner, pose, outer, &cz_identity_pose, 0);
    cz_distance least;
    bool enclosed = sites.enclosed;
    ck_assert(cz_pair_distance(inner, pose, outer, &cz_identity_pose, 0, NULL, &least, &(cz_effort){0}) ==
              enclosed);
    ck_assert(!enclosed || (least.distance < -0.5 && least.distance == sites.list.items[0].contact.distance));
    cz_sites_free(&sites);
    return enclosed;
}

/* Its triangles have vertices of their own, so it can also tear. */
START_TEST(a_closed_mesh_that_swells_encloses_what_was_outside)
{
    cz_specimen balloon = cz_specimen_make(cz_unwelded(cz_soup_ball(6, 8, 1, 1, 1)), 0);
    cz_specimen pebble = cz_specimen_make(cz_soup_ball(3, 4, 0.1, 0.1, 0.1), 0);
    cz_pose pose = cz_test_place(1.5, 0.1, 0.2);
    const cz_geometry *inner[] = {cz_geometry_point(), pebble.rigid[0], pebble.soft[0], pebble.soft[1]};
    ck_assert(is_enclosed(balloon.rigid[0], pebble.soft[_i], &cz_identity_pose));
    for (int stage = 0; stage < 3; stage++) {
        for (size_t i = 0; i < 3 * balloon.soup.vertex_count; i++) {
            balloon.vertices[i] = (stage ? 3 : 1) * balloon.soup.vertices[i] + (stage == 2 && i < 9);
        }
        cz_specimen_update(&balloon);
        for (size_t i = 0; i < CZ_COUNT_OF(inner); i++) {
            ck_assert(is_enclosed(balloon.soft[_i], inner[i], &pose) == (stage == 1));
        }
        cz_hit hit;
        cz_ray ray = {cz_vec3_load(pose.position), {-1, 0, 0}, INFINITY};
        ck_assert(cz_geometry_ray(balloon.soft[_i], &cz_identity_pose, &ray, &hit, &(cz_effort){0}));
        ck_assert(hit.collides == (stage == 1));
    }
    cz_specimen_free(&balloon);
    cz_specimen_free(&pebble);
}
END_TEST

/* Every triangle of the one touches every triangle of the other. */
START_TEST(a_hopeless_tangle_is_cut_short_alike_and_says_so)
{
    cz_specimen tangles[2] = {cz_specimen_make(cz_soup_sheet(15, 1, 0), 4),
                              cz_specimen_make(cz_soup_sheet(15, 1, 0), 4)};
    cz_pose above = cz_test_place(0, 0, 1);
    cz_sites by_tree = cz_test_sites(tangles[0].soft[0], &cz_identity_pose, tangles[1].soft[0], &above, 0);
    cz_sites by_grid = cz_test_sites(tangles[0].soft[1], &cz_identity_pose, tangles[1].rigid[0], &above, 0);
    cz_assert_same_sites(&by_tree, &by_grid);
    ck_assert(by_tree.cut && !by_tree.list.items[0].contact.converged);
    ck_assert_double_eq_tol(by_tree.list.items[0].contact.distance, -3, 1e-12);
    cz_sites_free(&by_tree);
    cz_sites_free(&by_grid);
    cz_specimen_free(&tangles[0]);
    cz_specimen_free(&tangles[1]);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("deformed pairs");
    TCase *tests = cz_test_case(suite, "pairs");
    tcase_add_loop_test(tests, meshes_have_the_same_pairs_under_every_accelerator, 0,
                        3 * CZ_COUNT_OF(trials));
    tcase_add_loop_test(tests, convex_shapes_and_planes_have_the_same_sites_under_every_accelerator, 0, 6);
    tcase_add_loop_test(tests, a_sagging_sheet_is_as_far_from_each_kind_of_floor, 0, 4);
    tcase_add_test(tests, a_box_meets_no_inner_edge_of_a_flat_sheet);
    tcase_add_loop_test(tests, a_closed_mesh_that_swells_encloses_what_was_outside, 0, CZ_ACCELERATORS);
    tcase_add_test(tests, a_hopeless_tangle_is_cut_short_alike_and_says_so);
    return suite;
}
