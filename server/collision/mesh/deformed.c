#include "server/collision/mesh/deformed.h"

#include <string.h>

#include "server/collision/convex/rounding.h"
#include "server/collision/mesh/soft.h"

/* More than the rounding of a vertex to floats and of a few sums of them, as a share of the extent. */
#define POINT_ROUNDING (8 * FLT_EPSILON)

static const cz_mesh *rest_of(const cz_geometry *geometry)
{
    return geometry->class == CZ_CLASS_DEFORMED ? geometry->soft->rest : geometry->mesh;
}

size_t cz_deformed_vertex_count(const cz_geometry *geometry)
{
    bool has_vertices = geometry->class == CZ_CLASS_DEFORMED ||
                        (geometry->class == CZ_CLASS_MESH && geometry->mesh->vertices);
    return has_vertices ? rest_of(geometry)->vertex_count : 0;
}

const double *cz_deformed_vertices(const cz_geometry *geometry)
{
    return (const double *)(geometry->class == CZ_CLASS_DEFORMED ? geometry->soft->vertices
                                                                 : geometry->mesh->vertices);
}

static bool list_used(cz_soft *soft)
{
    const cz_mesh *rest = soft->rest;
    if (!cz_array_reserve(&soft->used, (size_t)rest->vertex_count + 1)) {
        return false;
    }
    uint32_t *marks = memset(soft->used.items, 0, rest->vertex_count * sizeof *marks);
    for (size_t i = 0; i < 3 * (size_t)rest->triangle_count; i++) {
        marks[rest->triangles[i / 3].corners[i % 3]] = 1;
    }
    for (uint32_t vertex = 0; vertex < rest->vertex_count; vertex++) {
        if (marks[vertex]) {
            soft->used.items[soft->used.count++] = vertex;
        }
    }
    return true;
}

static bool list_twins(cz_soft *soft)
{
    if (!soft->rest->has_inside) {
        return true;
    }
    uint32_t *welded = cz_allocate(soft->rest->vertex_count, sizeof *welded);
    bool listed = welded && cz_mesh_weld(soft->rest, welded);
    for (size_t i = 0; listed && i < soft->used.count; i++) {
        uint32_t vertex = soft->used.items[i];
        listed = welded[vertex] == vertex ||
                 (cz_array_push(&soft->twins, vertex) && cz_array_push(&soft->twins, welded[vertex]));
    }
    cz_free(welded);
    return listed;
}

/* A shell that was closed by vertices at one place is open once they have parted. */
static bool is_torn(const cz_soft *soft)
{
    const uint32_t *twins = soft->twins.items;
    for (size_t i = 0; i < soft->twins.count; i += 2) {
        if (!cz_vec3_is_zero(cz_sub(soft->vertices[twins[i]], soft->vertices[twins[i + 1]]))) {
            return true;
        }
    }
    return false;
}

cz_geometry *cz_deformed_create(const cz_geometry *mesh)
{
    cz_geometry *made = cz_allocate(1, sizeof *made);
    cz_soft *soft = made ? cz_allocate(1, sizeof *soft) : NULL;
    if (!soft) {
        cz_free(made);
        return NULL;
    }
    const cz_mesh *rest = mesh->mesh;
    *made = (cz_geometry){.class = CZ_CLASS_DEFORMED,
                          .mesh = &soft->view,
                          .soft = soft,
                          .solid = mesh->solid,
                          .is_cloud = mesh->is_cloud};
    *soft = (cz_soft){.rest = rest,
                      .finder = {.accelerator = rest->accelerator, .count = rest->triangle_count},
                      .vertices = cz_allocate(rest->vertex_count, sizeof(cz_vec3)),
                      .points = cz_allocate(rest->vertex_count, sizeof(cz_quad))};
    if (!soft->vertices || !soft->points || !list_used(soft) || !list_twins(soft)) {
        cz_geometry_free(made);
        return NULL;
    }
    soft->view = *rest;
    soft->view.vertices = soft->vertices;
    soft->view.nodes = NULL;
    soft->view.order = NULL;
    soft->view.soft = soft;
    return made;
}

void cz_soft_free(cz_geometry *geometry)
{
    cz_soft *soft = geometry->soft;
    cz_free(soft->vertices);
    cz_free(soft->earlier);
    cz_free(soft->points);
    cz_free(soft->earlier_points);
    cz_array_free(&soft->used);
    cz_array_free(&soft->twins);
    cz_finder_free(&soft->finder);
    cz_free(soft);
}

static bool covers_paths(const cz_soft *soft)
{
    return soft->has_earlier && soft->sweeps;
}

/* Returns how far the farthest is from the centre, rounded up. */
static double round_points(const cz_soft *soft, const cz_vec3 *vertices, cz_quad *points)
{
    cz_vec3 centre = soft->centre;
    double farthest = 0;
    for (size_t i = 0; i < soft->used.count; i++) {
        cz_vec3 arm = cz_sub(vertices[soft->used.items[i]], centre);
        points[soft->used.items[i]] = cz_quad_of(arm);
        farthest = cz_greater(cz_dot(arm, arm), farthest);
    }
    return sqrt(farthest);
}

static void measure(cz_soft *soft)
{
    cz_vec3 low = {INFINITY, INFINITY, INFINITY};
    cz_vec3 high = cz_neg(low);
    for (size_t i = 0; i < soft->used.count; i++) {
        low = cz_vec3_least(low, soft->vertices[soft->used.items[i]]);
        high = cz_vec3_greatest(high, soft->vertices[soft->used.items[i]]);
    }
    soft->centre = cz_scale(cz_add(low, high), 0.5);
    soft->swept_extent = soft->extent = round_points(soft, soft->vertices, soft->points);
    if (covers_paths(soft)) {
        soft->swept_extent =
            cz_greater(round_points(soft, soft->earlier, soft->earlier_points), soft->extent);
    }
    cz_mesh *view = &soft->view;
    view->centre = soft->centre;
    view->half = cz_scale(cz_sub(high, low), 0.5);
    view->extent = soft->extent;
    view->diameter = cz_soft_diameter(soft);
    view->has_inside = soft->rest->has_inside && !is_torn(soft);
}

static double covered_extent(const cz_soft *soft)
{
    return covers_paths(soft) ? soft->swept_extent : soft->extent;
}

static void fit_radius(cz_geometry *deformed)
{
    const cz_soft *soft = deformed->soft;
    deformed->solid.radius = cz_length(cz_sub(soft->centre, cz_vec3_load(deformed->solid.centre))) +
                             covered_extent(soft) + soft->rest->radius;
}

bool cz_deformed_set(cz_geometry *deformed, const double *vertices, const double *earlier, bool sweeps)
{
    cz_soft *soft = deformed->soft;
    size_t count = soft->rest->vertex_count;
    if ((earlier && !soft->earlier && !(soft->earlier = cz_allocate(count, sizeof(cz_vec3)))) ||
        (earlier && sweeps && !soft->earlier_points &&
         !(soft->earlier_points = cz_allocate(count, sizeof(cz_quad))))) {
        return false;
    }
    if (earlier) {
        memmove(soft->earlier, earlier, count * sizeof(cz_vec3));
    }
    memmove(soft->vertices, vertices, count * sizeof(cz_vec3));
    soft->has_earlier = earlier;
    soft->sweeps = sweeps;
    soft->refits++;
    measure(soft);
    fit_radius(deformed);
    double radius = soft->rest->radius;
    return cz_finder_update(
        &soft->finder,
        (cz_finder_source){(const uint32_t *)soft->rest->triangles, soft->points,
                           covers_paths(soft) ? soft->earlier_points : NULL,
                           (float)(radius + POINT_ROUNDING * (radius + soft->swept_extent)) + FLT_MIN});
}

const double *cz_deformed_earlier(const cz_geometry *deformed)
{
    return deformed->soft->has_earlier ? (const double *)deformed->soft->earlier : NULL;
}

void cz_deformed_settle(cz_geometry *deformed)
{
    deformed->soft->has_earlier = false;
    fit_radius(deformed);
}

bool cz_deformed_sweeps(const cz_geometry *deformed)
{
    return deformed->soft->sweeps;
}

bool cz_deformed_meets_itself(const cz_geometry *deformed)
{
    return deformed->soft->rest->self_collision;
}

cz_deformed_work cz_deformed_work_of(const cz_geometry *deformed)
{
    const cz_soft *soft = deformed->soft;
    return (cz_deformed_work){soft->refits, soft->finder.boxes, soft->finder.builds};
}

/* Each corner weighs as the area across from it. Without any, all weigh the same. */
cz_vec3 cz_tri_blend(const cz_tri *tri, cz_vec3 point, const cz_tri *values)
{
    cz_vec3 normal = cz_tri_normal(tri);
    cz_vec3 sum = {0, 0, 0};
    double weights = 0;
    for (int i = 0; i < 3; i++) {
        cz_vec3 across = cz_cross(cz_sub(tri->at[(i + 1) % 3], point), cz_sub(tri->at[(i + 2) % 3], point));
        double weight = cz_greater(cz_dot(across, normal), CZ_NO_LENGTH);
        sum = cz_add_scaled(sum, values->at[i], weight);
        weights += weight;
    }
    return cz_scale(sum, 1 / weights);
}

cz_vec3 cz_geometry_surface_shift(const cz_geometry *geometry, const cz_pose *pose, uint32_t triangle,
                                  cz_vec3 point)
{
    const cz_soft *soft = geometry->class == CZ_CLASS_DEFORMED ? geometry->soft : NULL;
    if (!soft || !soft->has_earlier || triangle >= soft->finder.count) {
        return (cz_vec3){0, 0, 0};
    }
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3 local = cz_unrotate(&rotation, cz_sub(point, cz_vec3_load(pose->position)));
    cz_tri now = cz_soft_triangle(soft, triangle);
    cz_tri before = cz_soft_corners(soft, soft->earlier, triangle);
    return cz_rotate(&rotation, cz_sub(cz_tri_blend(&now, local, &now), cz_tri_blend(&now, local, &before)));
}

enum {
    AXIS_GROUPS = (CZ_DOP_AXES + 3) / 4
};

/* The axes of an 18-DOP in the body's frame, four at a time, and the points' extents along them. */
typedef struct extents {
    cz_quad axes[AXIS_GROUPS][3];
    cz_span along[AXIS_GROUPS];
} extents;

static void take_in(extents *found, const cz_soft *soft, const cz_quad *points)
{
    extents work = *found;
    for (size_t i = 0; i < soft->used.count; i++) {
        cz_quad point = points[soft->used.items[i]];
#pragma GCC unroll 3
        for (int group = 0; group < AXIS_GROUPS; group++) {
            const cz_quad *axes = work.axes[group];
            cz_quad along = axes[0] * point[0] + axes[1] * point[1] + axes[2] * point[2];
            work.along[group] = cz_span_join(work.along[group], (cz_span){along, along});
        }
    }
    *found = work;
}

static float rounded_up(double value)
{
    return (float)(value + fabs(value) * CZ_FLOAT_ROUNDING);
}

void cz_soft_bounds(const cz_geometry *geometry, const cz_pose *pose, double reach, cz_bounds_hint *hint,
                    cz_dop *bounds)
{
    static const cz_vec3 axes[CZ_DOP_AXES] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0}, {1, -1, 0},
                                              {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}};
    (void)hint;
    const cz_soft *soft = geometry->soft;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    extents found = {0};
    for (int i = 0; i < CZ_DOP_AXES; i++) {
        cz_quad axis = cz_quad_of(cz_unrotate(&rotation, axes[i]));
        for (int k = 0; k < 3; k++) {
            found.axes[i / 4][k][i % 4] = axis[k];
        }
        found.along[i / 4] = (cz_span){cz_quad_all(INFINITY), cz_quad_all(-INFINITY)};
    }
    take_in(&found, soft, soft->points);
    if (covers_paths(soft)) {
        take_in(&found, soft, soft->earlier_points);
    }
    cz_vec3 position = cz_vec3_load(pose->position);
    cz_vec3 centre = cz_add(position, cz_rotate(&rotation, soft->centre));
    reach += soft->rest->radius;
    double room = POINT_ROUNDING * covered_extent(soft) + FLT_MIN +
                  2 * CZ_BOUNDS_ROUNDING * (cz_length(position) + cz_length(soft->centre) + reach);
    for (int i = 0; i < CZ_DOP_AXES; i++) {
        double middle = cz_dot(centre, axes[i]);
        double grown = reach * cz_length(axes[i]) + room;
        bounds->low[i] = -rounded_up(grown - (middle + found.along[i / 4].low[i % 4]));
        bounds->high[i] = rounded_up(grown + (middle + found.along[i / 4].high[i % 4]));
    }
}
