/* The shortest way apart for triangles that cross is square to a face, or to an edge of each. A gap along any
 * of those eleven axes also shows that they are apart. Slivers, parallel edges and near misses take the long
 * way. */
#include "server/collision/mesh/crossing.h"

#include <float.h>

/* The square of the least sine between two edges whose cross product is good to 1e-11. */
#define LEAST_SINE2 1e-10

typedef struct figure {
    cz_vec3 at[3], edges[3]; /* about the first triangle's first corner */
    cz_lanes3 corners, sides;
    cz_lanes lengths2;
    cz_vec3 face;
    double face2, longest2;
} figure;

/* The best axis so far. */
typedef struct parting {
    double score; /* the gap times its size */
    int edges[2]; /* one of each; or -1 for the triangle whose face it is, and the other's deepest corner */
    bool ahead;   /* b lies towards the cross product, and not away from it */
} parting;

CZ_INLINE void set_figure(figure *made, const cz_tri *tri, cz_vec3 origin)
{
    cz_vec3 *at = made->at;
    at[0] = cz_sub(tri->at[0], origin);
    at[1] = cz_sub(tri->at[1], origin);
    at[2] = cz_sub(tri->at[2], origin);
    cz_vec3 *edges = made->edges;
    edges[0] = cz_sub(at[1], at[0]);
    edges[1] = cz_sub(at[2], at[1]);
    edges[2] = cz_sub(at[0], at[2]);
    made->corners = cz_lanes3_of(&at[0], &at[1], &at[2], &at[0]);
    made->sides = cz_lanes3_of(&edges[0], &edges[1], &edges[2], &edges[0]);
    made->lengths2 = cz_lanes3_dot(made->sides, made->sides);
    made->longest2 = cz_lanes_greatest(made->lengths2);
    made->face = cz_cross(edges[0], edges[1]);
    made->face2 = cz_dot(made->face, made->face);
}

CZ_INLINE bool is_sliver(const figure *own)
{
    return !(own->face2 > LEAST_SINE2 * own->longest2 * own->longest2 + CZ_NO_LENGTH);
}

CZ_INLINE int lane_of(cz_lanes values, double value)
{
    return __builtin_ctz(~cz_lanes_above(cz_lanes_abs(values - value), cz_lanes_all(0)));
}

/* Of the other's corners over a face, times that one's length. */
CZ_INLINE cz_lanes heights_over(const figure *own, const figure *other)
{
    return cz_lanes3_dot(cz_lanes3_sub(other->corners, cz_lanes3_all(own->at[0])), cz_lanes3_all(own->face));
}

/* A bit for each side of the face on which all are farther than the root of `reach2`. */
CZ_INLINE unsigned clear_sides(const figure *own, cz_lanes heights, double reach2)
{
    cz_lanes squares = heights * cz_lanes_abs(heights);
    cz_lanes least = cz_lanes_all(reach2 * own->face2);
    return (cz_lanes_above(squares, least) == 0xf) | (cz_lanes_above(-least, squares) == 0xf) << 1;
}

CZ_INLINE void try_face(parting *best, const figure *own, cz_lanes heights, int side)
{
    double low = cz_lanes_least(heights);
    double high = cz_lanes_greatest(heights);
    double gap = cz_greater(low, -high);
    double score = gap * fabs(gap) / own->face2;
    bool above = low >= -high;
    if (score >= best->score) {
        *best = (parting){.score = score, .ahead = above != side};
        best->edges[side] = -1;
        best->edges[!side] = lane_of(heights, above ? low : high);
    }
}

/* Returns false if two edges are too nearly parallel to be tried. */
CZ_INLINE bool try_edges(parting *best, const figure *a, const figure *b)
{
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes3 inwards = cz_lanes3_sub(cz_lanes3_of(&a->at[2], &a->at[0], &a->at[1], &a->at[2]), a->corners);
    cz_lanes3 ways[3] = {cz_lanes3_sub(cz_lanes3_all(b->at[0]), a->corners),
                         cz_lanes3_sub(cz_lanes3_all(b->at[1]), a->corners),
                         cz_lanes3_sub(cz_lanes3_all(b->at[2]), a->corners)};
    cz_lanes scores[3];
    unsigned aheads[3];
    unsigned skew = 0xf;
#pragma GCC unroll 3
    for (int j = 0; j < 3; j++) {
        cz_lanes3 axes = cz_lanes3_cross(a->sides, cz_lanes3_all(b->edges[j]));
        cz_lanes axes2 = cz_lanes3_dot(axes, axes);
        cz_lanes ours = cz_lanes3_dot(axes, inwards);
        cz_lanes edge = cz_lanes3_dot(axes, ways[j]);
        cz_lanes corner = cz_lanes3_dot(axes, ways[(j + 2) % 3]);
        cz_lanes ahead = cz_lanes_min(edge, corner) - cz_lanes_max(ours, zero);
        cz_lanes behind = cz_lanes_min(ours, zero) - cz_lanes_max(edge, corner);
        cz_lanes gaps = cz_lanes_max(ahead, behind);
        cz_lanes least = a->lengths2 * (LEAST_SINE2 * b->lengths2[j]) + CZ_NO_LENGTH;
        scores[j] = cz_lanes_where_above(axes2, least, gaps * cz_lanes_abs(gaps) / cz_lanes_max(axes2, least),
                                         cz_lanes_all(-DBL_MAX));
        aheads[j] = cz_lanes_above(ahead, behind);
        skew &= cz_lanes_above(axes2, least);
    }
    double score = cz_lanes_greatest(cz_lanes_max(cz_lanes_max(scores[0], scores[1]), scores[2]));
    if (score > best->score) {
        cz_lanes top = cz_lanes_all(score);
        int place = __builtin_ctz(~(cz_lanes_above(top, scores[0]) | cz_lanes_above(top, scores[1]) << 4 |
                                    cz_lanes_above(top, scores[2]) << 8));
        *best = (parting){score, {place % 4, place / 4}, aheads[place / 4] >> place % 4 & 1};
    }
    return skew == 0xf;
}

CZ_INLINE bool is_over(const figure *own, cz_vec3 point)
{
    cz_lanes3 turns = cz_lanes3_cross(own->sides, cz_lanes3_sub(cz_lanes3_all(point), own->corners));
    return !cz_lanes_above(cz_lanes_all(0), cz_lanes3_dot(turns, cz_lanes3_all(own->face)));
}

/* False if the features that gave the axis do not touch once the triangles are parted, as in a tie. */
CZ_INLINE bool find_witness(const parting *best, const figure *a, const figure *b, double gap,
                            cz_vec3 *normal, cz_vec3 *on_a)
{
    int i = best->edges[0];
    int j = best->edges[1];
    cz_vec3 axis = i < 0 ? a->face : j < 0 ? b->face : cz_cross(a->edges[i], b->edges[j]);
    double axis2 = cz_dot(axis, axis);
    *normal = cz_scale(axis, (best->ahead ? 1 : -1) * cz_inverse_root(axis2));
    if (i < 0 || j < 0) {
        *on_a = i < 0 ? cz_add_scaled(b->at[j], *normal, -gap) : a->at[i];
        return i < 0 ? is_over(a, *on_a) : is_over(b, *on_a);
    }
    cz_vec3 between = cz_sub(b->at[j], a->at[i]);
    double s = cz_dot(cz_cross(between, b->edges[j]), axis);
    double t = cz_dot(cz_cross(between, a->edges[i]), axis);
    *on_a = cz_add_scaled(a->at[i], a->edges[i], s / axis2);
    double error = cz_dot(between, *normal) - gap;
    return s >= 0 && s <= axis2 && t >= 0 && t <= axis2 &&
           error * error <= CZ_TRI_TOLERANCE * CZ_TRI_TOLERANCE / 64 * cz_greater(a->longest2, b->longest2);
}

bool CZ_VARIANT(cz_crossing_contact)(const cz_tri *a, double radius_a, const cz_tri *b, double radius_b,
                                     double margin, cz_contact *contact)
{
    figure ours;
    figure theirs;
    set_figure(&ours, a, a->at[0]);
    set_figure(&theirs, b, a->at[0]);
    if (is_sliver(&ours) || is_sliver(&theirs)) {
        return cz_tris_contact(a, radius_a, b, radius_b, margin, contact);
    }
    cz_vec3 origin = a->at[0];
    double radii = radius_a + radius_b;
    double place = cz_largest_coordinate(origin);
    double tolerance = CZ_TRI_TOLERANCE * (sqrt(cz_greater(ours.longest2, theirs.longest2)) +
                                           2 * cz_greater(radius_a, radius_b)) +
                       4 * DBL_EPSILON * place;
    double reach = cz_greater(margin + radii, 0) * (1 + CZ_TRI_TOLERANCE) + 2 * tolerance;
    cz_lanes heights[2] = {heights_over(&ours, &theirs), heights_over(&theirs, &ours)};
    if (clear_sides(&ours, heights[0], reach * reach) | clear_sides(&theirs, heights[1], reach * reach)) {
        return false;
    }
    parting best = {.score = -INFINITY};
    bool tried_all = try_edges(&best, &ours, &theirs);
    if (best.score > reach * reach) {
        return false;
    }
    try_face(&best, &ours, heights[0], 0);
    try_face(&best, &theirs, heights[1], 1);
    double gap = -sqrt(fabs(best.score));
    cz_vec3 normal;
    cz_vec3 on_a;
    if (!tried_all || best.score > 0 || gap > -2 * tolerance ||
        !find_witness(&best, &ours, &theirs, gap, &normal, &on_a)) {
        return cz_tris_contact(a, radius_a, b, radius_b, margin, contact);
    }
    on_a = cz_add(on_a, origin);
    contact->distance = contact->points[0].distance = gap - radii;
    contact->tolerance = tolerance;
    contact->point_count = 1;
    contact->converged = true;
    cz_vec3_store(contact->normal, normal);
    cz_vec3_store(contact->points[0].a, cz_add_scaled(on_a, normal, radius_a));
    cz_vec3_store(contact->points[0].b, cz_add_scaled(on_a, normal, gap - radius_b));
    return contact->distance <= margin;
}
