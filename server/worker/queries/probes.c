/* Questions about one ray or shape. The tree only proposes bodies: a body's answer depends on that body and
 * the question alone, so the best is the same however the bodies are shared out. */
#include <float.h>
#include <stdlib.h>

#include "server/collision/swept/slide.h"
#include "server/worker/queries/inquiry.h"

/* Twice a float's rounding, and more than a ray's own. */
#define ORIGIN_SLACK (2 * FLT_EPSILON)

static cz_vec3 direction_of(const cz_pb_search *search, size_t question)
{
    cz_vec3 direction = cz_vec3_load(search->directions + 3 * question);
    double squared = cz_dot(direction, direction);
    if (squared < DBL_MIN / DBL_EPSILON || squared > DBL_MAX) {
        direction = cz_scale(direction, squared < 1 ? 0x1p600 : 0x1p-600); /* exact, and back in range */
    }
    double length = cz_length(direction);
    return (cz_vec3){direction.x / length, direction.y / length, direction.z / length};
}

static void visit_with_ray(cz_bvh_walk *walk, uint32_t slot)
{
    cz_inquiry *inquiry = (cz_inquiry *)walk;
    cz_ray *ray = inquiry->question;
    const cz_target *target = cz_inquiry_target(inquiry, slot);
    cz_finding finding;
    if (target && cz_geometry_ray(target->geometry, &target->pose, ray, &finding.hit, &inquiry->effort)) {
        finding.body = target->id;
        finding.placed = 0;
        finding.time = 0;
        cz_inquiry_offer(inquiry, &finding);
        walk->limit = ray->limit = inquiry->best.hit.distance;
    }
}

void cz_inquiry_ray(cz_inquiry *inquiry, size_t question)
{
    const cz_pb_search *search = inquiry->search;
    const double *origin = search->positions + 3 * question;
    cz_ray ray = {cz_vec3_load(origin), direction_of(search, question), cz_search_limit(search, question)};
    double slack = ORIGIN_SLACK * (fabs(origin[0]) + fabs(origin[1]) + fabs(origin[2]));
    cz_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = (float)(origin[axis] - slack);
        box.high[axis] = (float)(origin[axis] + slack);
    }
    inquiry->question = &ray;
    cz_inquiry_begin(inquiry, visit_with_ray, ray.limit);
    cz_bvh_sweep(&inquiry->index->tree, &box, ray.direction, &inquiry->walk);
    inquiry->question = NULL;
    cz_inquiry_walked(inquiry);
}

static void visit_with_cast(cz_bvh_walk *walk, uint32_t slot)
{
    cz_inquiry *inquiry = (cz_inquiry *)walk;
    cz_slide *slide = inquiry->question;
    const cz_target *target = cz_inquiry_target(inquiry, slot);
    cz_finding finding = {.body = target ? target->id : 0};
    if (target && cz_slide_hits(slide, target->geometry, &target->pose, &finding.hit, &inquiry->effort)) {
        cz_inquiry_offer(inquiry, &finding);
        walk->limit = slide->limit = inquiry->best.hit.distance;
    }
}

void cz_inquiry_cast(cz_inquiry *inquiry, size_t question, const cz_geometry *shape)
{
    const cz_pb_search *search = inquiry->search;
    double length = cz_search_limit(search, question);
    cz_slide slide = {shape, cz_search_pose(search, question), direction_of(search, question), length,
                      length};
    cz_box box = cz_search_box(shape, &slide.start);
    inquiry->effort += CZ_BOX_EFFORT;
    inquiry->question = &slide;
    cz_inquiry_begin(inquiry, visit_with_cast, length);
    cz_bvh_sweep(&inquiry->index->tree, &box, slide.direction, &inquiry->walk);
    inquiry->question = NULL;
    cz_inquiry_walked(inquiry);
}

bool cz_inquiry_measure(cz_inquiry *inquiry, const cz_target *probe, const cz_target *body, double limit,
                        cz_hit *hit)
{
    bool swapped = body->id < probe->id;
    const cz_target *a = swapped ? body : probe;
    const cz_target *b = swapped ? probe : body;
    double margin = fmax(limit, 0) * (1 + FLT_EPSILON) + cz_search_slack(a->geometry, &a->pose) +
                    cz_search_slack(b->geometry, &b->pose);
    cz_distance found;
    if (!cz_pair_distance(a->geometry, &a->pose, b->geometry, &b->pose, margin, NULL, &found,
                          &inquiry->effort) ||
        found.distance > limit) {
        return false;
    }
    *hit = (cz_hit){.distance = found.distance,
                    .point = swapped ? found.on_a : found.on_b,
                    .normal = swapped ? found.normal : cz_neg(found.normal),
                    .feature = found.features[!swapped],
                    .collides = found.distance < inquiry->search->clearance - found.tolerance,
                    .converged = found.converged};
    return true;
}

static void visit_near(cz_bvh_walk *walk, uint32_t slot)
{
    cz_inquiry *inquiry = (cz_inquiry *)walk;
    const cz_target *target = cz_inquiry_target(inquiry, slot);
    cz_finding finding = {.body = target ? target->id : 0};
    if (!target || !cz_inquiry_measure(inquiry, inquiry->question, target, inquiry->limit, &finding.hit)) {
        return;
    }
    if (inquiry->search->kind == CZ_SEARCH(NEAREST)) {
        cz_inquiry_offer(inquiry, &finding);
        cz_inquiry_set_limit(inquiry, inquiry->best.hit.distance);
        return;
    }
    inquiry->out_of_memory |= !cz_array_push(&inquiry->found, finding);
    if (inquiry->out_of_memory || inquiry->found.count > CZ_MAX_HITS) {
        walk->limit = -INFINITY;
    }
}

void cz_inquiry_nearest(cz_inquiry *inquiry, size_t question, const cz_geometry *shape)
{
    cz_target probe = {.geometry = shape, .pose = cz_search_pose(inquiry->search, question)};
    cz_box box = cz_search_box(shape, &probe.pose);
    inquiry->effort += CZ_BOX_EFFORT;
    inquiry->question = &probe;
    cz_inquiry_begin(inquiry, visit_near, cz_search_limit(inquiry->search, question));
    cz_bvh_near(&inquiry->index->tree, &box, &inquiry->walk);
    inquiry->question = NULL;
    cz_inquiry_walked(inquiry);
}

static int by_body(const void *first, const void *second)
{
    const cz_finding *a = first;
    const cz_finding *b = second;
    return (a->body > b->body) - (a->body < b->body);
}

void cz_inquiry_overlaps(cz_inquiry *inquiry, size_t question, const cz_geometry *shape)
{
    size_t first = inquiry->found.count;
    cz_inquiry_nearest(inquiry, question, shape);
    if (inquiry->found.count > first + 1) {
        qsort(inquiry->found.items + first, inquiry->found.count - first, sizeof(cz_finding), by_body);
    }
}
