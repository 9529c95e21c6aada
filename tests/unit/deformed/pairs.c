/* The grid, the trees and testing every pair find the same triangles. */
#include "tests/unit/deformed/specimens.h"

enum {
    STEPS = 24
};

static void add_pair(cz_sites *all, const cz_contact *contact, size_t a, size_t b)
{
    if (!cz_sites_add_contact(all, contact, (uint32_t)a, (uint32_t)b)) {
        ck_abort();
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
    return all;
}

/* Returns how many pairs there are. One that encloses has a site more, which no two triangles give. */
static size_t check(const cz_sites *all, const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                    const cz_pose *pose_b, double margin)
{
    cz_sites got = cz_test_sites(a, pose_a, b, pose_b, margin);
    if (got.enclosed) {
        cz_sites_free(&got);
        return 0;
    }
    ck_assert_uint_eq(got.list.count, all->list.count);
    bool same = got.cut == all->cut;
    for (size_t i = 0; i < got.list.count; i++) {
        const cz_site *site = &got.list.items[i];
        const cz_contact_point *point = site->contact.points;
        cz_vec3 way = cz_sub(cz_vec3_load(point->b), cz_vec3_load(point->a));
        same &= site->contact.distance == all->list.items[i].contact.distance &&
                site->features[0][0] == all->list.items[i].features[0][0] &&
                site->features[0][1] == all->list.items[i].features[0][1] &&
                cz_length(cz_add_scaled(way, cz_vec3_load(site->contact.normal), -point->distance)) <=
                    2 * site->contact.tolerance;
    }
    ck_assert(same);
    cz_distance least;
    cz_effort effort = 0;
    ck_assert(cz_pair_distance(a, pose_a, b, pose_b, margin, NULL, &least, &effort) == (got.list.count > 0));
    ck_assert(got.list.count == 0 || (least.distance == got.list.items[0].contact.distance &&
                                      least.features[0] == got.list.items[0].features[0][0] &&
                                      least.features[1] == got.list.items[0].features[0][1]));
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
        cz_distance least;
        cz_effort effort = 0;
        if (deformed == 0 && all.list.count && all.list.items[0].contact.distance > 0 &&
            cz_pair_distance(a.rigid[0], &poses[0], b.rigid[0], &poses[1], margin, NULL, &least, &effort)) {
            ck_assert_double_eq_tol(least.distance, all.list.items[0].contact.distance, 2 * least.tolerance);
        }
        cz_sites_free(&all);
    }
    ck_assert_uint_gt(pairs, 1000);
    cz_specimen_free(&a);
    cz_specimen_free(&b);
}
END_TEST

START_TEST(convex_shapes_and_planes_meet_the_same_triangles)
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
    size_t pairs = 0;
    for (int step = 0; step < STEPS; step++) {
        deform(&sheet, how, step, &random);
        cz_pose poses[2];
        draw_poses(&random, how, poses);
        cz_pose seen = cz_pose_within(&poses[0], &poses[1]);
        double margin = step % 8 ? how->margin : INFINITY;
        cz_sites all = {0};
        for (size_t i = 0; i < sheet.soup.triangle_count; i++) {
            cz_tri tri = cz_specimen_triangle(&sheet, i);
            cz_contact contact;
            if (cz_tri_contact(&tri, sheet.radius, shape, &seen, margin, &contact)) {
                add_pair(&all, &contact, i, CZ_NO_FEATURE);
            }
        }
        cz_sites_order(&all);
        for (int i = 0; i < CZ_ACCELERATORS; i++) {
            pairs += check(&all, sheet.soft[i], &poses[0], shape, &poses[1], margin);
        }
        cz_sites_free(&all);
    }
    ck_assert_uint_gt(pairs, 500);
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
        ck_assert_uint_ge(sites.list.count, 6);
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
    tcase_add_loop_test(tests, convex_shapes_and_planes_meet_the_same_triangles, 0, 6);
    tcase_add_loop_test(tests, a_sagging_sheet_is_as_far_from_each_kind_of_floor, 0, 3);
    tcase_add_test(tests, a_hopeless_tangle_is_cut_short_alike_and_says_so);
    return suite;
}
