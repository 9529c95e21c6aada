#include "tests/unit/mesh/soups.h"

#include <stdlib.h>

#include "server/base/pose.h"
#include "server/base/simd.h"

void soup_add(soup *mesh, cz_vec3 a, cz_vec3 b, cz_vec3 c)
{
    if (!cz_array_reserve(&mesh->corners, mesh->corners.count + 3)) {
        abort();
    }
    mesh->corners.items[mesh->corners.count++] = a;
    mesh->corners.items[mesh->corners.count++] = b;
    mesh->corners.items[mesh->corners.count++] = c;
}

void soup_add_sheet(soup *mesh, cz_vec3 corner, cz_vec3 u, cz_vec3 v, int cuts)
{
    for (int cell = 0; cell < cuts * cuts; cell++) {
        cz_vec3 at[4];
        for (int i = 0; i < 4; i++) {
            int column = cell % cuts + i % 2;
            int row = cell / cuts + i / 2;
            at[i] = cz_add_scaled(cz_add_scaled(corner, u, (double)column / cuts), v, (double)row / cuts);
        }
        soup_add(mesh, at[0], at[1], at[3]);
        soup_add(mesh, at[0], at[3], at[2]);
    }
}

void soup_add_box(soup *mesh, cz_vec3 low, cz_vec3 high, int cuts)
{
    cz_vec3 sides[3] = {{high.x - low.x, 0, 0}, {0, high.y - low.y, 0}, {0, 0, high.z - low.z}};
    for (int i = 0; i < 3; i++) {
        soup_add_sheet(mesh, low, sides[(i + 2) % 3], sides[(i + 1) % 3], cuts);
        soup_add_sheet(mesh, cz_add(low, sides[i]), sides[(i + 1) % 3], sides[(i + 2) % 3], cuts);
    }
}

static cz_vec3 point_random(cz_random *random, double range)
{
    double xyz[3];
    for (int i = 0; i < 3; i++) {
        xyz[i] = cz_random_between(random, -range, range);
    }
    return cz_vec3_load(xyz);
}

soup soup_random(cz_random *random, size_t count)
{
    soup mesh = {0};
    cz_vec3 at[3] = {{0, 0, 0}, {0.25, 0, 0}, {0, 0.25, 0}};
    while (soup_count(&mesh) < count) {
        cz_vec3 fresh = point_random(random, 1);
        cz_vec3 steps[2];
        steps[0] = point_random(random, 0.4);
        steps[1] = point_random(random, 0.4);
        uint32_t kind = cz_random_below(random, 10);
        if (kind == 0) {
            at[2] = cz_add(at[0], steps[0]);
        } else if (kind > 1) {
            steps[1] = kind == 2   ? cz_scale(steps[0], 0.5)
                       : kind == 3 ? cz_add_scaled(steps[0], steps[1], 1e-9)
                                   : steps[1];
            at[0] = fresh;
            at[1] = kind == 4 ? fresh : cz_add(fresh, steps[0]);
            at[2] = kind == 4 ? fresh : cz_add(fresh, steps[1]);
        }
        for (int i = 0; kind == 5 && i < 3; i++) {
            at[i].z = 0;
        }
        soup_add(&mesh, at[0], at[1], at[2]);
    }
    return mesh;
}

void soup_flip(soup *mesh, size_t triangle)
{
    cz_vec3 *at = &mesh->corners.items[3 * triangle];
    cz_vec3 first = at[0];
    at[0] = at[1];
    at[1] = first;
}

cz_geometry *build_shape(cz_shape_def def)
{
    cz_geometry *geometry;
    cz_error error;
    ck_assert_ok(cz_geometry_build(&def, &geometry, &error));
    return geometry;
}

cz_geometry *soup_build(const soup *mesh)
{
    uint32_t *indices = cz_allocate(mesh->corners.count, sizeof *indices);
    for (uint32_t i = 0; i < mesh->corners.count; i++) {
        indices[i] = i;
    }
    cz_geometry *geometry = build_shape((cz_shape_def){.type = CZ_SHAPE_MESH,
                                                       .vertices = (const double *)mesh->corners.items,
                                                       .vertex_count = mesh->corners.count,
                                                       .triangles = indices,
                                                       .triangle_count = soup_count(mesh),
                                                       .thickness = mesh->thickness});
    cz_free(indices);
    return geometry;
}

cz_geometry *soup_build_triangle(const soup *mesh, size_t triangle)
{
    return build_shape((cz_shape_def){.type = CZ_SHAPE_CONVEX,
                                      .vertices = (const double *)&mesh->corners.items[3 * triangle],
                                      .vertex_count = 3});
}

void soup_free(soup *mesh)
{
    cz_array_free(&mesh->corners);
}

cz_geometry *field_random(cz_random *random, size_t rows, size_t columns, double roughness, soup *triangles)
{
    double *heights = cz_allocate(rows * columns, sizeof *heights);
    for (size_t i = 0; i < rows * columns; i++) {
        heights[i] = cz_random_between(random, -roughness, roughness);
    }
    for (size_t cell = 0; cell < (rows - 1) * (columns - 1); cell++) {
        cz_vec3 at[4];
        for (size_t i = 0; i < 4; i++) {
            size_t column = cell % (columns - 1) + i % 2;
            size_t row = cell / (columns - 1) + i / 2;
            at[i] = (cz_vec3){8 * (double)column / (double)(columns - 1) - 4,
                              8 * (double)row / (double)(rows - 1) - 4, heights[row * columns + column]};
        }
        soup_add(triangles, at[0], at[1], at[3]);
        soup_add(triangles, at[0], at[3], at[2]);
    }
    cz_geometry *field = build_shape((cz_shape_def){
        .type = CZ_SHAPE_HEIGHTFIELD, .size = {8, 8}, .heights = heights, .rows = rows, .columns = columns});
    cz_free(heights);
    return field;
}

cz_pose pose_random(cz_random *random, double range)
{
    cz_pose pose;
    cz_vec3_store(pose.position, point_random(random, range));
    cz_random_unit(random, pose.orientation, 4);
    return pose;
}

cz_pose pose_within(const cz_pose *outer, cz_pose inner)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(outer->orientation);
    cz_pose pose;
    cz_vec3_store(pose.position,
                  cz_add(cz_rotate(&rotation, cz_vec3_load(inner.position)), cz_vec3_load(outer->position)));
    cz_quaternion_multiply(outer->orientation, inner.orientation, pose.orientation);
    cz_quaternion_normalize(pose.orientation);
    return pose;
}

static bool is_well_formed(const cz_contact *contact, double margin)
{
    cz_vec3 normal = cz_vec3_load(contact->normal);
    bool sound = contact->converged && fabs(cz_length(normal) - 1) < 1e-9 && contact->point_count >= 1 &&
                 contact->point_count <= CZ_MAX_POINTS && contact->points[0].distance == contact->distance;
    for (const cz_contact_point *point = contact->points;
         sound && point < contact->points + contact->point_count; point++) {
        cz_vec3 end = cz_add_scaled(cz_vec3_load(point->a), normal, point->distance);
        sound = point->distance >= contact->distance && point->distance <= margin &&
                cz_length(cz_sub(end, cz_vec3_load(point->b))) <= contact->tolerance;
    }
    return sound;
}

static bool are_the_same(const cz_site *a, const cz_site *b)
{
    bool same = a->contact.point_count == b->contact.point_count;
    for (uint32_t i = 0; same && i < 3 * a->contact.point_count; i++) {
        same = a->contact.points[i / 3].a[i % 3] == b->contact.points[i / 3].a[i % 3] &&
               a->contact.points[i / 3].b[i % 3] == b->contact.points[i / 3].b[i % 3] &&
               a->features[i / 3][i % 2] == b->features[i / 3][i % 2];
    }
    return same;
}

cz_sites checked_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                       const cz_pose *pose_b, double margin)
{
    cz_sites sites = {0};
    cz_sites portable = {0};
    bool vectors = cz_simd_enabled();
    cz_simd_choose(false);
    ck_assert(cz_pair_sites(a, pose_a, b, pose_b, margin, NULL, &portable));
    cz_simd_choose(vectors);
    ck_assert(cz_pair_sites(a, pose_a, b, pose_b, margin, NULL, &sites));
    ck_assert_uint_eq(sites.list.count, portable.list.count);
    for (size_t i = 0; i < sites.list.count; i++) {
        if (!is_well_formed(&sites.list.items[i].contact, margin) ||
            !are_the_same(&sites.list.items[i], &portable.list.items[i])) {
            ck_abort_msg("site %zu is ill formed, or differs in portable code", i);
        }
    }
    cz_sites_free(&portable);
    cz_distance least;
    cz_effort effort = 0;
    ck_assert(cz_pair_distance(a, pose_a, b, pose_b, INFINITY, NULL, &least, &effort));
    if (sites.list.count) {
        ck_assert_double_eq_tol(sites.list.items[0].contact.distance, least.distance, 2 * least.tolerance);
    } else {
        ck_assert_double_ge(least.distance, margin - least.tolerance);
    }
    ck_assert_double_eq_tol(cz_pair_clearance(a, pose_a, b, pose_b, INFINITY), fmax(least.distance, 0),
                            least.tolerance);
    if (fabs(least.distance) > least.tolerance) {
        ck_assert_double_eq(cz_pair_clearance(a, pose_a, b, pose_b, 0), least.distance < 0 ? 0 : INFINITY);
    }
    return sites;
}

int rounds(int usual)
{
    const char *factor = getenv("COLLIZONE_ROUNDS");
    return usual * (factor ? (int)strtol(factor, NULL, 10) : 1);
}
