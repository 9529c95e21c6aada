/* One deformed mesh: against itself, under rays and casts, its bounds, and the work of refitting it. */
#include "tests/unit/deformed/specimens.h"

static cz_sites own_sites(const cz_specimen *specimen, double margin)
{
    cz_pose pose = {{1, 2, 3}, {0, 0, 0, 1}};
    cz_sites by_tree = cz_test_sites(specimen->soft[0], &pose, specimen->soft[0], &pose, margin);
    cz_sites by_grid = cz_test_sites(specimen->soft[1], &pose, specimen->soft[1], &pose, margin);
    cz_assert_same_sites(&by_tree, &by_grid);
    cz_sites_free(&by_grid);
    return by_tree;
}

static double own_distance(const cz_specimen *specimen, double margin)
{
    cz_specimen_update(specimen);
    cz_sites sites = own_sites(specimen, margin);
    double distance = sites.list.count ? sites.list.items[0].contact.distance : INFINITY;
    cz_sites_free(&sites);
    return distance;
}

START_TEST(a_sheet_that_is_not_folded_does_not_touch_itself)
{
    cz_soup soup = cz_soup_sheet(12, 1.2, 0);
    cz_specimen sheet = cz_specimen_make(_i ? cz_unwelded(soup) : soup, 0.35);
    ck_assert_double_infinite(own_distance(&sheet, 0));
    ck_assert_double_infinite(own_distance(&sheet, 10));
    /* Squeezed by a quarter and bent through a right angle. */
    for (size_t i = 0; i < sheet.soup.vertex_count; i++) {
        const double *rest = sheet.soup.vertices + 3 * i;
        double angle = rest[0] / 1.2 * M_PI / 2;
        cz_vec3_store(sheet.vertices + 3 * i, (cz_vec3){0.6 * sin(angle), 0.75 * rest[1], 0.6 * cos(angle)});
    }
    ck_assert_double_infinite(own_distance(&sheet, 0.1));
    cz_specimen_free(&sheet);
}
END_TEST

static void fold(const cz_soup *flat, double gap, double *vertices)
{
    for (size_t i = 0; i < flat->vertex_count; i++) {
        const double *rest = flat->vertices + 3 * i;
        double beyond = fabs(rest[0]) - 0.15; /* of the bend, which is a wide loop */
        cz_vec3_store(vertices + 3 * i, beyond > 0 ? (cz_vec3){beyond, rest[1], copysign(gap / 2, rest[0])}
                                                   : (cz_vec3){beyond, rest[1], rest[0]});
    }
}

/* Whether the fold is the shape's own, or comes from flat. */
START_TEST(the_halves_of_a_folded_sheet_touch_at_their_thickness)
{
    cz_soup flat = cz_soup_sheet(12, 1.2, 0);
    cz_soup rest = cz_soup_sheet(12, 1.2, 0);
    if (_i) {
        fold(&flat, 0.03, rest.vertices);
    }
    cz_specimen sheet = cz_specimen_make(rest, 0.02);
    fold(&flat, 0.03, sheet.vertices);
    ck_assert_double_infinite(own_distance(&sheet, 0));
    ck_assert_double_eq_tol(own_distance(&sheet, 0.02), 0.01, 1e-12);
    fold(&flat, 0.019, sheet.vertices);
    ck_assert_double_eq_tol(own_distance(&sheet, 0), -0.001, 1e-12);
    cz_specimen_free(&sheet);
    cz_soup_free(&flat);
}
END_TEST

static bool share_a_vertex(const cz_soup *soup, size_t first, size_t second)
{
    bool shared = false;
    for (size_t i = 0; i < 9; i++) {
        shared |= soup->triangles[3 * first + i / 3] == soup->triangles[3 * second + i % 3];
    }
    return shared;
}

START_TEST(a_crumpled_sheet_reports_the_triangles_that_cross)
{
    cz_specimen sheet = cz_specimen_make(cz_soup_sheet(8, 1, 0), 0);
    size_t crossings = 0;
    for (int step = 0; step < 12; step++) {
        cz_soup_ripple(&sheet.soup, 0.04 * step, 9, step, sheet.vertices);
        cz_specimen_update(&sheet);
        cz_sites sites = own_sites(&sheet, 0);
        size_t expected = 0;
        for (size_t i = 0; i < sheet.soup.triangle_count; i++) {
            for (size_t j = 0; j < i; j++) {
                cz_tri tris[2] = {cz_specimen_triangle(&sheet, i), cz_specimen_triangle(&sheet, j)};
                expected += !share_a_vertex(&sheet.soup, i, j) && cz_tris_overlap(&tris[0], &tris[1]);
            }
        }
        ck_assert_uint_eq(sites.list.count, expected);
        for (size_t i = 0; i < expected; i++) {
            const uint32_t *pair = sites.list.items[i].features[0];
            cz_tri tris[2] = {cz_specimen_triangle(&sheet, pair[0]), cz_specimen_triangle(&sheet, pair[1])};
            ck_assert(pair[0] < pair[1] && cz_tris_overlap(&tris[0], &tris[1]));
        }
        crossings += expected;
        cz_sites_free(&sites);
    }
    ck_assert_uint_gt(crossings, 200);
    cz_specimen_free(&sheet);
}
END_TEST

static void assert_same_hit(bool expected_hit, const cz_hit *expected, bool hit, const cz_hit *got)
{
    if (hit != expected_hit || (hit && fabs(got->distance - expected->distance) > 1e-7)) {
        ck_abort_msg("expected %d at %g, and got %d at %g", expected_hit, expected->distance, hit,
                     got->distance);
    }
}

static bool cast_at_every_triangle(const cz_slide *slide, const cz_specimen *specimen, const cz_pose *pose,
                                   cz_hit *first)
{
    first->distance = INFINITY;
    for (size_t i = 0; i < specimen->soup.triangle_count; i++) {
        cz_tri tri = cz_specimen_triangle(specimen, i);
        cz_tri_shape shape;
        cz_hit hit;
        if (cz_slide_hits(slide, cz_tri_shape_make(&shape, &tri, specimen->radius), pose, &hit,
                          &(cz_effort){0}) &&
            hit.distance < first->distance) {
            *first = hit;
        }
    }
    return isfinite(first->distance);
}

START_TEST(rays_casts_and_bounds_are_those_of_a_rigid_copy)
{
    cz_random random = {(uint64_t)_i};
    cz_specimen sheet = cz_specimen_make(cz_awkward_sheet(10, 1), 0.02 * _i);
    cz_geometry *box = cz_test_build((cz_shape_def){.type = CZ_SHAPE_BOX, .size = {0.1, 0.2, 0.05}});
    cz_soup_ripple(&sheet.soup, 0.15, 6, 1, sheet.vertices);
    cz_specimen_update(&sheet);
    cz_shape_def def = cz_soup_def(&sheet.soup);
    def.vertices = sheet.vertices;
    def.thickness = 2 * sheet.radius;
    cz_geometry *copy = cz_test_build(def);
    int hits = 0;
    for (int trial = 0; trial < 400; trial++) {
        cz_pose pose = trial % 4 ? cz_test_pose(&random, 0.1) : cz_identity_pose;
        cz_pose aim = cz_test_pose(&random, 0.4);
        cz_vec3 direction = {0, 0, -1};
        if (trial % 8) {
            cz_random_unit(&random, (double *)&direction, 3);
        }
        double way = trial % 3 ? 0.5 : 1e4;
        cz_ray ray = {cz_add_scaled(cz_vec3_load(aim.position), direction, -way), direction, way + 0.3};
        cz_vec3_store(aim.position, ray.origin);
        cz_slide slide = {box, aim, direction, ray.limit, ray.limit};
        cz_effort effort = 0;
        cz_hit expected[2] = {0};
        bool hit[2] = {cz_geometry_ray(copy, &pose, &ray, &expected[0], &effort),
                       cast_at_every_triangle(&slide, &sheet, &pose, &expected[1])};
        hits += hit[0] + hit[1];
        cz_dop rigid;
        cz_geometry_bounds(copy, &pose, 0.1, NULL, &rigid);
        for (int i = 0; i < CZ_ACCELERATORS; i++) {
            cz_hit got = {0};
            assert_same_hit(hit[0], &expected[0], cz_geometry_ray(sheet.soft[i], &pose, &ray, &got, &effort),
                            &got);
            assert_same_hit(hit[1], &expected[1], cz_slide_hits(&slide, sheet.soft[i], &pose, &got, &effort),
                            &got);
            cz_dop bounds;
            cz_geometry_bounds(sheet.soft[i], &pose, 0.1, NULL, &bounds);
            int axis = trial % CZ_DOP_AXES;
            ck_assert(fabsf(bounds.low[axis] - rigid.low[axis]) < 2e-3 &&
                      fabsf(bounds.high[axis] - rigid.high[axis]) < 2e-3);
        }
    }
    ck_assert_int_gt(hits, 300);
    cz_geometry_free(copy);
    cz_geometry_free(box);
    cz_specimen_free(&sheet);
}
END_TEST

START_TEST(the_work_of_a_refit_is_linear_in_the_triangles)
{
    for (uint32_t cells = 8; cells <= 128; cells *= 4) {
        cz_specimen sheet = cz_specimen_make(cz_soup_sheet(cells, 1, 0), 0);
        for (int i = 0; i < CZ_ACCELERATORS; i++) {
            cz_deformed_work before = cz_deformed_work_of(sheet.soft[i]);
            cz_soup_ripple(&sheet.soup, 0.02, 4, 0, sheet.vertices);
            ck_assert(cz_deformed_set(sheet.soft[i], sheet.vertices, NULL, false));
            cz_deformed_work after = cz_deformed_work_of(sheet.soft[i]);
            double each = (double)(after.boxes - before.boxes) / (double)sheet.soup.triangle_count;
            ck_assert_msg(each > 1 && each < (i == CZ_ACCELERATOR_TREE ? 1.4 : 6), "%g boxes a triangle",
                          each);
            ck_assert_uint_eq(after.builds, before.builds);
        }
        cz_specimen_free(&sheet);
    }
}
END_TEST

static cz_effort effort_of_a_touch(const cz_geometry *geometry)
{
    cz_effort effort = 0;
    cz_distance found;
    cz_pose pose = cz_test_place(0.01, 0.02, 0);
    cz_pair_distance(geometry, &cz_identity_pose, cz_geometry_point(), &pose, 0.01, NULL, &found, &effort);
    return effort;
}

START_TEST(a_tree_is_built_again_when_it_has_decayed_and_not_when_it_has_grown)
{
    cz_random random = {1};
    cz_specimen shards = cz_specimen_make(cz_unwelded(cz_soup_sheet(32, 1, 0)), 0);
    const cz_geometry *tree = shards.soft[CZ_ACCELERATOR_TREE];
    cz_effort whole = effort_of_a_touch(tree);
    for (size_t i = 0; i < 3 * shards.soup.vertex_count; i++) {
        shards.vertices[i] = 7 + 100 * shards.soup.vertices[i];
    }
    cz_specimen_update(&shards);
    ck_assert_uint_eq(cz_deformed_work_of(tree).builds, 1);
    for (size_t i = 0; i < shards.soup.triangle_count; i++) {
        size_t other = cz_random_below(&random, (uint32_t)shards.soup.triangle_count);
        memcpy(shards.vertices + 9 * i, shards.soup.vertices + 9 * other, 9 * sizeof(double));
    }
    cz_specimen_update(&shards);
    ck_assert_uint_eq(cz_deformed_work_of(tree).builds, 2);
    ck_assert_uint_lt(effort_of_a_touch(tree), 3 * whole);
    cz_specimen_free(&shards);
}
END_TEST

/* As when a simulation blows up. The farther it is, the less floats can tell the rest apart. */
START_TEST(a_stray_vertex_does_not_make_every_pair_a_candidate)
{
    cz_specimen sheet = cz_specimen_make(cz_soup_sheet(48, 1, 0), 0);
    const cz_geometry *grid = sheet.soft[CZ_ACCELERATOR_GRID];
    ck_assert_uint_eq(cz_deformed_work_of(grid).builds, 0);
    sheet.vertices[2] = _i ? CZ_MAX_MAGNITUDE : 1e3;
    cz_specimen_update(&sheet);
    ck_assert_uint_eq(cz_deformed_work_of(grid).builds, 1);
    cz_distance found = {0};
    cz_effort effort = 0;
    cz_pose above = cz_test_place(0, 0, -0.1);
    bool near = cz_pair_distance(grid, &cz_identity_pose, sheet.rigid[0], &above, 0, NULL, &found, &effort);
    ck_assert(near == _i && !found.converged);
    ck_assert_uint_lt(effort, sheet.soup.triangle_count * sheet.soup.triangle_count / 8);
    cz_specimen_free(&sheet);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("a deformed mesh alone");
    TCase *tests = cz_test_case(suite, "alone");
    tcase_add_loop_test(tests, a_sheet_that_is_not_folded_does_not_touch_itself, 0, 2);
    tcase_add_loop_test(tests, the_halves_of_a_folded_sheet_touch_at_their_thickness, 0, 2);
    tcase_add_test(tests, a_crumpled_sheet_reports_the_triangles_that_cross);
    tcase_add_loop_test(tests, rays_casts_and_bounds_are_those_of_a_rigid_copy, 0, 2);
    tcase_add_test(tests, the_work_of_a_refit_is_linear_in_the_triangles);
    tcase_add_test(tests, a_tree_is_built_again_when_it_has_decayed_and_not_when_it_has_grown);
    tcase_add_loop_test(tests, a_stray_vertex_does_not_make_every_pair_a_candidate, 0, 2);
    return suite;
}
