/* Rays against a mesh's tree, nearest box first. */
#include <float.h>

#include "server/collision/classes.h"
#include "server/collision/mesh/queries.h"
#include "server/collision/mesh/soft_probes.h"
#include "server/collision/mesh/surface.h"

#define TRIANGLE_EFFORT 4
#define THICK_TRIANGLE_EFFORT 256

/* Slower than this along one of a box's axes, a ray counts as this slow, which moves it less than rounding.
 */
#define LEAST_RATE 1e-12F

typedef struct walk {
    const cz_mesh *mesh;
    cz_floats3 middle,
        direction; /* the line's point nearest the mesh's centre, so a far origin costs nothing */
    double to_middle;
    const cz_obb *carried;
    float reach;
    double from;
    double *to;
    cz_triangle_visitor *visit;
    void *context;
    cz_effort effort;
} walk;

/* NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded */
static bool visit_node(walk *line, uint32_t node)
{
    cz_boxes spare;
    const cz_boxes *boxes = cz_mesh_open(line->mesh, node, &spare);
    line->effort += CZ_BOXES_EFFORT;
    cz_floats3 between = cz_floats3_sub(boxes->centre, line->middle);
    cz_floats enter = cz_floats_all(-INFINITY);
    cz_floats before_leaving = enter;
    for (int i = 0; i < 3; i++) {
        cz_floats rate = cz_floats3_dot(boxes->axes[i], line->direction);
        cz_floats slowness = 1 / cz_floats_max(cz_floats_abs(rate), cz_floats_all(LEAST_RATE));
        cz_floats ahead = (cz_floats)((cz_integers)cz_floats3_dot(boxes->axes[i], between) ^
                                      ((cz_integers)rate & INT32_MIN));
        cz_floats half = boxes->half[i] + cz_floats_all(line->reach);
        for (int k = 0; line->carried && k < 3; k++) {
            half += cz_floats_abs(cz_floats3_dot(boxes->axes[i], cz_floats3_of(line->carried->axes[k]))) *
                    line->carried->half[k];
        }
        enter = cz_floats_max((ahead - half) * slowness, enter);
        before_leaving = cz_floats_max(-(ahead + half) * slowness, before_leaving);
    }
    for (unsigned lanes = cz_boxes_present(boxes) & ~cz_floats_above(enter, -before_leaving); lanes;) {
        int lane = cz_least_lane(&enter, lanes);
        uint32_t child = boxes->children[lane];
        lanes &= ~(1U << lane);
        if (line->to_middle + enter[lane] > *line->to) {
            break;
        }
        if (line->to_middle - before_leaving[lane] < line->from) {
            continue;
        }
        if (!(child & CZ_LEAF)) {
            if (!visit_node(line, child)) {
                return false;
            }
            continue;
        }
        cz_tri tris[CZ_LEAF_TRIANGLES];
        uint32_t indices[CZ_LEAF_TRIANGLES];
        int count = cz_mesh_leaf(line->mesh, child, tris, indices);
        for (int i = 0; i < count; i++) {
            line->effort += TRIANGLE_EFFORT;
            if (!line->visit(line->context, indices[i], &tris[i])) {
                return false;
            }
        }
    }
    return true;
}

bool cz_mesh_along(const cz_mesh *mesh, cz_ray *ray, const cz_obb *carried, double reach,
                   cz_triangle_visitor *visit, void *context, cz_effort *effort)
{
    if (mesh->soft) {
        return cz_soft_along(mesh->soft, ray, carried, reach, visit, context, effort);
    }
    cz_vec3 origin = cz_sub(ray->origin, mesh->centre);
    double to_middle = -cz_dot(origin, ray->direction);
    cz_vec3 middle = cz_add_scaled(origin, ray->direction, to_middle);
    double size = carried ? (double)carried->half[0] + carried->half[1] + carried->half[2] : 0;
    reach +=
        CZ_BOX_ROUNDING * (2 * (mesh->extent + size) + reach) + 16 * DBL_EPSILON * fabs(to_middle) + FLT_MIN;
    if (cz_length(middle) > mesh->extent + size + reach) {
        return true;
    }
    walk line = {mesh,
                 cz_floats3_all(middle),
                 cz_floats3_all(ray->direction),
                 to_middle,
                 carried,
                 (float)reach,
                 -reach,
                 &ray->limit,
                 visit,
                 context,
                 0};
    bool whole = visit_node(&line, mesh->root);
    *effort += line.effort;
    return whole;
}

typedef struct first_hit {
    const cz_mesh *mesh;
    cz_ray ray; /* in the mesh's frame */
    cz_hit hit;
    cz_effort *effort;
} first_hit;

static bool try_triangle(void *context, uint32_t index, const cz_tri *tri)
{
    first_hit *first = context;
    cz_hit hit;
    *first->effort += first->mesh->radius > 0 ? THICK_TRIANGLE_EFFORT : 0;
    if (cz_tri_ray(tri, first->mesh->radius, &first->ray, &hit) &&
        (hit.distance < first->hit.distance || index < first->hit.feature)) {
        first->hit = hit;
        first->hit.feature = index;
        first->ray.limit = hit.distance;
    }
    return true;
}

/* As for a convex body, a ray that starts inside collides, and one that enters from the surface hits at once.
 */
static bool starts_in_solid(first_hit *first, double place)
{
    const cz_mesh *mesh = first->mesh;
    const cz_ray *ray = &first->ray;
    double tolerance = CZ_TRI_TOLERANCE * mesh->diameter + 8 * DBL_EPSILON * (place + cz_length(ray->origin));
    cz_vec3 ahead = cz_add_scaled(ray->origin, ray->direction, CZ_SEAM_SHARE * mesh->extent + 2 * tolerance);
    if (!cz_mesh_contains(mesh, ahead, first->effort)) {
        return false;
    }
    cz_foot foot = cz_mesh_foot(mesh, ray->origin, first->effort);
    if (foot.distance > tolerance || mesh->radius > tolerance) {
        first->hit = (cz_hit){
            .normal = cz_neg(ray->direction), .feature = foot.triangle, .collides = true, .converged = true};
        return cz_mesh_contains(mesh, ray->origin, first->effort);
    }
    cz_tri tri = cz_mesh_triangle(mesh, foot.triangle);
    first->hit = cz_tri_hit(&tri, ray, 0);
    first->hit.feature = foot.triangle;
    return cz_mesh_foot(mesh, ahead, first->effort).distance > tolerance;
}

bool CZ_VARIANT(cz_mesh_ray)(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                             cz_effort *effort)
{
    const cz_mesh *mesh = geometry->mesh;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    first_hit first = {.mesh = mesh,
                       .ray = {cz_unrotate(&rotation, cz_sub(ray->origin, cz_vec3_load(pose->position))),
                               cz_unrotate(&rotation, ray->direction), ray->limit},
                       .effort = effort};
    if (!starts_in_solid(&first, cz_length(ray->origin))) {
        first.hit = (cz_hit){.distance = INFINITY, .feature = CZ_NO_FEATURE};
        cz_mesh_along(mesh, &first.ray, NULL, mesh->radius, try_triangle, &first, effort);
    }
    if (first.hit.feature == CZ_NO_FEATURE) {
        return false;
    }
    *hit = first.hit;
    hit->point = cz_add_scaled(ray->origin, ray->direction, hit->distance);
    hit->normal = cz_rotate(&rotation, hit->normal);
    return true;
}
