#include "tests/support/proximity/oracle.h"

#include <stdlib.h>

/* Points of bodies about a metre wide that are this near are one. */
#define SAME_POINT 1e-11

typedef struct facet {
    cz_vec3 at[3], middle;
    double radius;
} facet;

typedef struct facets {
    facet *items;
    size_t count;
} facets;

cz_vec3 cz_oracle_to_world(const cz_pose *pose, cz_vec3 point)
{
    cz_vec3 axis = cz_vec3_load(pose->orientation);
    cz_vec3 twice = cz_scale(cz_cross(axis, point), 2);
    return cz_add(cz_add(cz_add_scaled(point, twice, pose->orientation[3]), cz_cross(axis, twice)),
                  cz_vec3_load(pose->position));
}

static double apart(cz_vec3 a, cz_vec3 b)
{
    return cz_length(cz_sub(a, b));
}

static facets facets_of(cz_posed body)
{
    const cz_shape_def *def = body.def;
    facets all = {.count = def->triangles ? def->triangle_count : def->vertex_count};
    all.items = calloc(all.count, sizeof *all.items);
    for (size_t i = 0; i < all.count; i++) {
        facet *one = &all.items[i];
        for (size_t k = 0; k < 3; k++) {
            size_t vertex = def->triangles ? def->triangles[3 * i + k] : i;
            one->at[k] = cz_oracle_to_world(&body.pose, cz_vec3_load(def->vertices + 3 * vertex));
            one->middle = cz_add_scaled(one->middle, one->at[k], 1.0 / 3);
        }
        for (size_t k = 0; k < 3; k++) {
            one->radius = fmax(one->radius, apart(one->at[k], one->middle));
        }
    }
    return all;
}

static void offer(cz_segment *best, cz_vec3 a, cz_vec3 b, bool swapped)
{
    if (apart(a, b) < best->length) {
        *best = (cz_segment){apart(a, b), {swapped ? b : a, swapped ? a : b}};
    }
}

static bool is_over(const facet *face, cz_vec3 normal, cz_vec3 point)
{
    bool over = !cz_vec3_is_zero(normal);
    for (int i = 0; i < 3; i++) {
        over &= cz_dot(cz_cross(cz_sub(face->at[(i + 1) % 3], face->at[i]), cz_sub(point, face->at[i])),
                       normal) >= 0;
    }
    return over;
}

/* The first one's corners against the other's edges and face, its edges against those, and where they pierce
 * the face. */
static void offer_parts(cz_segment *best, const facet *ours, const facet *face, bool swapped)
{
    cz_vec3 normal = cz_cross(cz_sub(face->at[1], face->at[0]), cz_sub(face->at[2], face->at[0]));
    for (int i = 0; i < 3; i++) {
        cz_vec3 point = ours->at[i];
        cz_vec3 edge = cz_sub(ours->at[(i + 1) % 3], point);
        double height = cz_dot(cz_sub(point, face->at[0]), normal);
        if (is_over(face, normal, point)) {
            offer(best, point, cz_add_scaled(point, normal, -height / cz_dot(normal, normal)), swapped);
        }
        double share = -height / cz_dot(edge, normal);
        if (share >= 0 && share <= 1 && is_over(face, normal, cz_add_scaled(point, edge, share))) {
            offer(best, cz_add_scaled(point, edge, share), cz_add_scaled(point, edge, share), swapped);
        }
        for (int j = 0; j < 3; j++) {
            cz_vec3 side = cz_sub(face->at[(j + 1) % 3], face->at[j]);
            cz_vec3 arm = cz_sub(point, face->at[j]);
            double along = cz_vec3_is_zero(side) ? 0 : cz_dot(arm, side) / cz_dot(side, side);
            offer(best, point, cz_add_scaled(face->at[j], side, fmin(fmax(along, 0), 1)), swapped);
            cz_vec3 across = cz_cross(edge, side);
            double s = cz_dot(cz_cross(side, arm), across) / cz_dot(across, across);
            double t = cz_dot(cz_cross(edge, arm), across) / cz_dot(across, across);
            if (s > 0 && s < 1 && t > 0 && t < 1) {
                offer(best, cz_add_scaled(point, edge, s), cz_add_scaled(face->at[j], side, t), swapped);
            }
        }
    }
}

static bool may_be_within(const facet *a, const facet *b, double limit)
{
    cz_vec3 between = cz_sub(a->middle, b->middle);
    double reach = limit + a->radius + b->radius + SAME_POINT;
    return cz_dot(between, between) <= reach * reach;
}

static cz_segment shortest(const facet *a, const facet *b)
{
    cz_segment best = {.length = INFINITY};
    offer_parts(&best, a, b, false);
    offer_parts(&best, b, a, true);
    return best;
}

double cz_oracle_distance(cz_posed a, cz_posed b)
{
    facets ours = facets_of(a);
    facets theirs = facets_of(b);
    double least = INFINITY;
    for (size_t i = 0; i < ours.count; i += 7) {
        for (size_t j = 0; j < theirs.count; j += 7) {
            least = fmin(least, apart(ours.items[i].at[0], theirs.items[j].at[0]));
        }
    }
    for (size_t i = 0; i < ours.count; i++) {
        for (size_t j = 0; j < theirs.count; j++) {
            if (may_be_within(&ours.items[i], &theirs.items[j], least)) {
                least = fmin(least, shortest(&ours.items[i], &theirs.items[j]).length);
            }
        }
    }
    free(ours.items);
    free(theirs.items);
    return least;
}

/* Whether a triangle through the end has a corner that is nearer, along the segment, to the other end. */
static bool can_slide(const facets *body, cz_vec3 end, cz_vec3 other)
{
    facet point = {{end, end, end}, end, 0};
    for (size_t i = 0; i < body->count; i++) {
        const facet *one = &body->items[i];
        for (int k = 0; k < 3 && may_be_within(one, &point, 0); k++) {
            if (cz_dot(cz_sub(one->at[k], end), cz_sub(other, end)) > SAME_POINT * apart(other, end) &&
                shortest(one, &point).length < SAME_POINT) {
                return true;
            }
        }
    }
    return false;
}

size_t cz_oracle_minima(cz_posed a, cz_posed b, double limit, cz_segment *minima, size_t most)
{
    facets ours = facets_of(a);
    facets theirs = facets_of(b);
    size_t count = 0;
    for (size_t i = 0; i < ours.count; i++) {
        for (size_t j = 0; j < theirs.count; j++) {
            if (!may_be_within(&ours.items[i], &theirs.items[j], limit)) {
                continue;
            }
            cz_segment one = shortest(&ours.items[i], &theirs.items[j]);
            bool counts = one.length <= limit && !can_slide(&ours, one.ends[0], one.ends[1]) &&
                          !can_slide(&theirs, one.ends[1], one.ends[0]);
            for (size_t k = 0; counts && k < count && k < most; k++) {
                counts = apart(minima[k].ends[0], one.ends[0]) + apart(minima[k].ends[1], one.ends[1]) >
                         SAME_POINT;
            }
            if (counts && count++ < most) {
                minima[count - 1] = one;
            }
        }
    }
    free(ours.items);
    free(theirs.items);
    return count;
}
