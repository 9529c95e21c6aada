/* A deformed mesh against itself. Triangles that are near each other along the surface are always within any
 * thickness or margin that exceeds their size, and that is no contact. So two that share no corner count only
 * if they cross, face each other, or have come to within half of their distance at rest. */
#include "server/collision/mesh/link.h"
#include "server/collision/mesh/survey.h"

/* The chord of half a circle is 0.64 of its arc, so no smooth bend or mild squeeze closes a gap this far. */
#define CLOSED_SHARE 0.5

/* The way between them is within 30 degrees of both normals. A crease gets there once it is sharper than 60
 * degrees, which is also where it has halved the distance across it. */
#define FACING_COSINE 0.866

/* Triangles whose middles lie within 30 degrees of each other's planes are side by side. */
#define ALONGSIDE_SINE 0.5

static bool same_place(cz_vec3 a, cz_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline bool share_an_index(const uint32_t *a, const uint32_t *b)
{
    int shared = 0;
    for (int i = 0; i < 3; i++) {
        shared |= (a[i] == b[0]) | (a[i] == b[1]) | (a[i] == b[2]);
    }
    return shared;
}

static bool is_cable(const cz_soft *soft)
{
    return soft->rest->thin && soft->rest->thin->def.type == CZ_SHAPE_CABLE;
}

/* A cable may have been laid in coils, but is straight at rest. */
static cz_tri triangle_at_rest(const cz_soft *soft, uint32_t index)
{
    return cz_soft_corners(soft, is_cable(soft) ? soft->rest->thin->straight : soft->rest->vertices, index);
}

bool cz_soft_are_joined(const cz_soft *soft, uint32_t first, uint32_t second)
{
    const cz_mesh *rest = soft->rest;
    const uint32_t *a = rest->triangles[first].corners;
    const uint32_t *b = rest->triangles[second].corners;
    bool joined = share_an_index(a, b);
    for (int i = 0; i < 9 && !joined; i++) {
        joined = same_place(soft->vertices[a[i / 3]], soft->vertices[b[i % 3]]) &&
                 same_place(rest->vertices[a[i / 3]], rest->vertices[b[i % 3]]);
    }
    return joined;
}

static bool boxes_are_within(const cz_tri *a, const cz_tri *b, double reach)
{
    cz_vec3 gap = cz_vec3_greatest(cz_sub(cz_tri_low_corner(a), cz_tri_high_corner(b)),
                                   cz_sub(cz_tri_low_corner(b), cz_tri_high_corner(a)));
    gap = cz_vec3_greatest(gap, (cz_vec3){0, 0, 0});
    return cz_dot(gap, gap) <= reach * reach * (1 + CZ_TRI_TOLERANCE);
}

static bool lies_along(const cz_tri *tri, cz_vec3 way)
{
    cz_vec3 normal = cz_cross(cz_sub(tri->at[1], tri->at[0]), cz_sub(tri->at[2], tri->at[0]));
    double rise = cz_dot(normal, way);
    return rise * rise <= ALONGSIDE_SINE * ALONGSIDE_SINE * cz_dot(normal, normal) * cz_dot(way, way);
}

/* A quick way to pass over most of the neighbours that a wide margin takes in. */
static bool are_side_by_side(const cz_tri *now, const cz_tri *rest)
{
    cz_vec3 way = cz_sub(cz_tri_middle(&now[1]), cz_tri_middle(&now[0]));
    double gap = cz_tri_low(&now[1], way) - cz_tri_high(&now[0], way); /* times the way's length */
    cz_vec3 rest_way = cz_sub(cz_tri_middle(&rest[1]), cz_tri_middle(&rest[0]));
    return gap > 0 &&
           gap * gap >= CLOSED_SHARE * CLOSED_SHARE * cz_dot(rest_way, rest_way) * cz_dot(way, way) &&
           lies_along(&now[0], way) && lies_along(&now[1], way);
}

double cz_soft_closed_gap(const cz_soft *soft, uint32_t first, uint32_t second)
{
    static cz_tris_nearest_routine *const nearest[2] = CZ_BOTH_BUILDS(cz_tris_nearest);
    if (is_cable(soft)) {
        const cz_vec3 *straight = soft->rest->thin->straight;
        return CLOSED_SHARE *
               cz_greater(straight[CZ_MAX(first, second)].x - straight[CZ_MIN(first, second) + 1].x, 0);
    }
    cz_tri rest[2] = {triangle_at_rest(soft, first), triangle_at_rest(soft, second)};
    cz_vec3 ends[2];
    return CLOSED_SHARE * nearest[cz_simd_enabled()](&rest[0], &rest[1], &ends[0], &ends[1]);
}

/* A cable's links neither cross nor face each other, so only two that have closed count. */
static bool are_open_links(const cz_survey *survey, const cz_tri *now, uint32_t lower, uint32_t higher)
{
    const cz_soft *soft = survey->soft;
    return is_cable(soft) && cz_link_clears(now[0].at[0], now[0].at[1], &now[1],
                                            cz_lesser(cz_soft_closed_gap(soft, lower, higher),
                                                      survey->margin + 2 * soft->rest->radius) +
                                                2 * survey->slack);
}

static bool cross_or_face(const cz_tri *now, const cz_contact *contact, double gap)
{
    cz_vec3 normal = cz_vec3_load(contact->normal);
    return gap < -contact->tolerance ||
           (gap > contact->tolerance && fabs(cz_dot(cz_tri_normal(&now[0]), normal)) > FACING_COSINE &&
            fabs(cz_dot(cz_tri_normal(&now[1]), normal)) > FACING_COSINE);
}

static inline void count_neighbour(cz_survey *survey)
{
    if (--survey->neighbours < 0) {
        cz_survey_review(survey);
    }
}

void cz_survey_own_triangles(cz_pair_walk *walk, uint32_t first, uint32_t second)
{
    cz_survey *survey = (cz_survey *)walk;
    const cz_soft *soft = survey->soft;
    double radius = soft->rest->radius;
    uint32_t lower = CZ_MIN(first, second);
    uint32_t higher = CZ_MAX(first, second);
    if (share_an_index(soft->rest->triangles[lower].corners, soft->rest->triangles[higher].corners)) {
        count_neighbour(survey);
        return;
    }
    cz_tri now[2] = {cz_soft_triangle(soft, lower), cz_soft_triangle(soft, higher)};
    if (!boxes_are_within(&now[0], &now[1], survey->margin + 2 * radius + survey->slack / 2)) {
        return;
    }
    count_neighbour(survey);
    if (are_open_links(survey, now, lower, higher) || cz_soft_are_joined(soft, lower, higher)) {
        return;
    }
    cz_tri rest[2] = {triangle_at_rest(soft, lower), triangle_at_rest(soft, higher)};
    cz_contact contact;
    if (are_side_by_side(now, rest) ||
        !cz_crossing_contact()(&now[0], radius, &now[1], radius, survey->margin, &contact)) {
        return;
    }
    double gap = contact.distance + 2 * radius;
    if (cross_or_face(now, &contact, gap) ||
        cz_greater(gap, 0) + contact.tolerance < cz_soft_closed_gap(soft, lower, higher)) {
        cz_survey_offer(survey, &contact, lower, higher);
    }
}
