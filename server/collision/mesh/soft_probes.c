/* Rays and casts against a deformed mesh. Of equal hits, the lowest triangle's is kept. */
#include "server/collision/mesh/soft.h"
#include "server/collision/mesh/tri_shape.h"

enum {
    TRIANGLE_EFFORT = 4,
    THICK_TRIANGLE_EFFORT = 256
};

typedef struct probe {
    cz_bvh_walk walk;
    const cz_soft *soft;
    double skipped; /* the travel before the walk starts */
    cz_hit hit;
    cz_effort *effort;
    cz_ray ray; /* in the body's frame */
    cz_slide slide;
    const cz_pose *pose;
} probe;

static void offer(probe *first, const cz_hit *hit, uint32_t triangle)
{
    if (hit->distance < first->hit.distance ||
        (hit->distance == first->hit.distance &&
         (hit->collides != first->hit.collides ? hit->collides : triangle < first->hit.feature))) {
        first->hit = *hit;
        first->hit.feature = triangle;
        first->ray.limit = first->slide.limit = hit->distance;
        first->walk.limit = hit->distance - first->skipped;
    }
}

/* Skips the empty part of the way, so that a far start costs the boxes no digits. `low` and `high` are the
 * moving box, in the body's frame. */
static void sweep(probe *first, cz_vec3 low, cz_vec3 high, cz_vec3 direction, double limit, double place)
{
    const cz_soft *soft = first->soft;
    double size = cz_soft_diameter(soft) + cz_length(cz_sub(high, low));
    cz_vec3 between = cz_sub(soft->centre, low);
    double slack =
        CZ_DIAMETER_SLACK * size + CZ_POSITION_SLACK * (place + cz_length(between) + cz_length(soft->centre));
    first->skipped = cz_greater(cz_dot(between, direction) - 2 * (size + slack), 0);
    first->walk.limit = limit - first->skipped;
    first->hit = (cz_hit){.distance = INFINITY, .feature = CZ_NO_FEATURE};
    if (first->walk.limit >= 0) {
        cz_vec3 way = cz_scale(direction, first->skipped);
        cz_finder_sweep(&soft->finder, cz_soft_span(soft, cz_add(low, way), cz_add(high, way), slack),
                        direction, &first->walk);
    }
    *first->effort += first->walk.steps;
}

static void visit_with_ray(cz_bvh_walk *walk, uint32_t triangle)
{
    probe *first = (probe *)walk;
    double radius = first->soft->rest->radius;
    cz_tri tri = cz_soft_triangle(first->soft, triangle);
    *first->effort += radius > 0 ? THICK_TRIANGLE_EFFORT : TRIANGLE_EFFORT;
    cz_hit hit;
    if (cz_tri_ray(&tri, radius, &first->ray, &hit)) {
        offer(first, &hit, triangle);
    }
}

bool cz_soft_ray(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                 cz_effort *effort)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    probe first = {.walk.visit = visit_with_ray,
                   .soft = geometry->soft,
                   .effort = effort,
                   .ray = {cz_unrotate(&rotation, cz_sub(ray->origin, cz_vec3_load(pose->position))),
                           cz_unrotate(&rotation, ray->direction), ray->limit}};
    sweep(&first, first.ray.origin, first.ray.origin, first.ray.direction, ray->limit, 0);
    if (first.hit.feature == CZ_NO_FEATURE) {
        return false;
    }
    *hit = first.hit;
    hit->point = cz_add_scaled(ray->origin, ray->direction, hit->distance);
    hit->normal = cz_rotate(&rotation, hit->normal);
    return true;
}

static void visit_with_shape(cz_bvh_walk *walk, uint32_t triangle)
{
    probe *first = (probe *)walk;
    cz_tri tri = cz_soft_triangle(first->soft, triangle);
    cz_tri_shape shape;
    cz_hit hit;
    if (cz_slide_hits(&first->slide, cz_tri_shape_make(&shape, &tri, first->soft->rest->radius), first->pose,
                      &hit, first->effort)) {
        offer(first, &hit, triangle);
    }
}

bool cz_soft_slide(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                   cz_effort *effort)
{
    probe first = {
        .walk.visit = visit_with_shape, .soft = body->soft, .effort = effort, .slide = *slide, .pose = pose};
    cz_pose start = cz_pose_within(pose, &slide->start);
    cz_vec3 position = cz_vec3_load(start.position);
    cz_vec3_store(start.position, (cz_vec3){0, 0, 0});
    cz_dop own;
    cz_geometry_bounds(slide->shape, &start, 0, NULL, &own);
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    sweep(&first, cz_add(position, (cz_vec3){own.low[0], own.low[1], own.low[2]}),
          cz_add(position, (cz_vec3){own.high[0], own.high[1], own.high[2]}),
          cz_unrotate(&rotation, slide->direction), cz_lesser(slide->length, slide->limit),
          cz_length(cz_vec3_load(pose->position)));
    *hit = first.hit;
    return first.hit.feature != CZ_NO_FEATURE;
}
