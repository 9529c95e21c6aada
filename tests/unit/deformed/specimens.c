#include "tests/unit/deformed/specimens.h"

cz_geometry *cz_test_build(cz_shape_def def)
{
    cz_error error;
    cz_geometry *geometry = NULL;
    ck_assert_ok(cz_geometry_build(&def, &geometry, &error));
    return geometry;
}

cz_specimen cz_specimen_make(cz_soup soup, double thickness)
{
    cz_specimen made = {soup, calloc(3 * soup.vertex_count, sizeof(double)), thickness / 2, {0}, {0}};
    ck_assert_ptr_nonnull(made.vertices);
    memcpy(made.vertices, soup.vertices, 3 * soup.vertex_count * sizeof(double));
    for (int i = 0; i < CZ_ACCELERATORS; i++) {
        cz_shape_def def = cz_soup_def(&soup);
        def.thickness = thickness;
        def.accelerator = (cz_accelerator)i;
        def.self_collision = true;
        made.rigid[i] = cz_test_build(def);
        made.soft[i] = cz_deformed_create(made.rigid[i]);
        ck_assert_ptr_nonnull(made.soft[i]);
    }
    cz_specimen_update(&made);
    return made;
}

void cz_specimen_update(const cz_specimen *specimen)
{
    for (int i = 0; i < CZ_ACCELERATORS; i++) {
        ck_assert(cz_deformed_set(specimen->soft[i], specimen->vertices, NULL, false));
    }
}

void cz_specimen_free(cz_specimen *specimen)
{
    for (int i = 0; i < CZ_ACCELERATORS; i++) {
        cz_geometry_free(specimen->soft[i]);
        cz_geometry_free(specimen->rigid[i]);
    }
    free(specimen->vertices);
    cz_soup_free(&specimen->soup);
}

cz_tri cz_specimen_triangle(const cz_specimen *specimen, size_t index)
{
    cz_tri tri;
    for (size_t i = 0; i < 3; i++) {
        tri.at[i] = cz_vec3_load(specimen->vertices + 3 * (size_t)specimen->soup.triangles[3 * index + i]);
    }
    return tri;
}

cz_soup cz_awkward_sheet(uint32_t cells, double side)
{
    cz_soup soup = cz_soup_sheet(cells, side, 4);
    uint32_t row = cells + 1;
    uint32_t middle = cells / 2 * (row + 1);
    cz_soup_put_triangle(&soup, middle, middle + 1, middle + row + 1);
    cz_soup_put_triangle(&soup, 0, cells, cells * row);
    cz_soup_put_triangle(&soup, middle - 1, middle + 1, middle + 1);
    cz_soup_put_triangle(&soup, middle, middle, middle);
    return soup;
}

cz_soup cz_unwelded(cz_soup soup)
{
    cz_soup loose = cz_soup_with_room(3 * soup.triangle_count, soup.triangle_count);
    for (uint32_t i = 0; i < 3 * soup.triangle_count; i++) {
        const double *at = soup.vertices + 3 * (size_t)soup.triangles[i];
        cz_soup_put_vertex(&loose, at[0], at[1], at[2]);
        loose.triangles[i] = i;
    }
    loose.triangle_count = soup.triangle_count;
    cz_soup_free(&soup);
    return loose;
}

cz_pose cz_test_pose(cz_random *random, double spread)
{
    cz_pose pose;
    for (int axis = 0; axis < 3; axis++) {
        pose.position[axis] = cz_random_between(random, -spread, spread);
    }
    cz_random_unit(random, pose.orientation, 4);
    return pose;
}

cz_pose cz_test_place(double x, double y, double z)
{
    return (cz_pose){{x, y, z}, {0, 0, 0, 1}};
}

cz_sites cz_test_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                       const cz_pose *pose_b, double margin)
{
    cz_sites sites = {0};
    ck_assert(cz_pair_sites(a, pose_a, b, pose_b, margin, NULL, &sites));
    return sites;
}

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

void cz_assert_same_sites(const cz_sites *expected, const cz_sites *got)
{
    ck_assert_uint_eq(got->list.count, expected->list.count);
    bool same = got->cut == expected->cut && got->enclosed == expected->enclosed;
    for (size_t i = 0; i < got->list.count; i++) {
        const cz_site *a = &expected->list.items[i];
        const cz_site *b = &got->list.items[i];
        same &= a->contact.point_count == b->contact.point_count &&
                a->contact.converged == b->contact.converged &&
                same_bits(a->features, b->features, sizeof a->features[0]) &&
                same_bits(a->contact.normal, b->contact.normal, sizeof a->contact.normal) &&
                same_bits(a->contact.points, b->contact.points,
                          a->contact.point_count * sizeof(cz_contact_point));
    }
    ck_assert(same);
}
