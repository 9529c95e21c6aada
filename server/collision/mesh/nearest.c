/* The nearest points of triangles that do not overlap are on two edges, or are a corner and its foot on the
 * other's face. Three edges or corners are tried at once, with no branch on which of them wins. */
#include "server/collision/mesh/triangle.h"

/* The best so far in each lane. */
typedef struct candidates {
    cz_lanes squares;
    cz_lanes3 on_a, on_b;
} candidates;

CZ_INLINE cz_lanes3 corners_of(const cz_tri *tri)
{
    return cz_lanes3_of(&tri->at[0], &tri->at[1], &tri->at[2], &tri->at[0]);
}

CZ_INLINE cz_lanes3 edges_of(const cz_tri *tri)
{
    return cz_lanes3_sub(cz_lanes3_of(&tri->at[1], &tri->at[2], &tri->at[0], &tri->at[1]), corners_of(tri));
}

CZ_INLINE cz_lanes3 moved(cz_lanes3 points, cz_lanes3 way, cz_lanes amounts)
{
    return (cz_lanes3){points.x + way.x * amounts, points.y + way.y * amounts, points.z + way.z * amounts};
}

CZ_INLINE cz_lanes3 where_above(cz_lanes a, cz_lanes b, cz_lanes3 then, cz_lanes3 otherwise)
{
    return (cz_lanes3){cz_lanes_where_above(a, b, then.x, otherwise.x),
                       cz_lanes_where_above(a, b, then.y, otherwise.y),
                       cz_lanes_where_above(a, b, then.z, otherwise.z)};
}

/* `penalty` is zero, or infinite in lanes that do not count. */
CZ_INLINE void offer(candidates *best, cz_lanes3 on_a, cz_lanes3 on_b, cz_lanes penalty)
{
    cz_lanes3 between = cz_lanes3_sub(on_b, on_a);
    cz_lanes squares = cz_lanes3_dot(between, between) + penalty;
    best->on_a = where_above(best->squares, squares, on_a, best->on_a);
    best->on_b = where_above(best->squares, squares, on_b, best->on_b);
    best->squares = cz_lanes_min(squares, best->squares);
}

/* The lines' nearest place comes from cross products, which keep their digits for nearly parallel edges. */
CZ_INLINE void offer_edges(candidates *best, const cz_tri *a, const cz_tri *b)
{
    cz_lanes3 from_a = corners_of(a);
    cz_lanes3 edges = edges_of(a);
    cz_lanes inverses = 1 / (cz_lanes3_dot(edges, edges) + CZ_NO_LENGTH);
    for (int i = 0; i < 3; i++) {
        cz_vec3 side = cz_sub(b->at[i == 2 ? 0 : i + 1], b->at[i]);
        cz_lanes3 edge = cz_lanes3_all(side);
        cz_lanes3 from_b = cz_lanes3_all(b->at[i]);
        cz_lanes3 between = cz_lanes3_sub(from_b, from_a);
        cz_lanes3 normals = cz_lanes3_cross(edges, edge);
        cz_lanes skews = cz_lanes3_dot(edges, edge);
        cz_lanes s = cz_lanes_clamp(cz_lanes3_dot(cz_lanes3_cross(between, edge), normals) /
                                    (cz_lanes3_dot(normals, normals) + CZ_NO_LENGTH));
        cz_lanes t = cz_lanes_clamp((s * skews - cz_lanes3_dot(between, edge)) *
                                    cz_lanes_all(1 / (cz_dot(side, side) + CZ_NO_LENGTH)));
        s = cz_lanes_clamp((t * skews + cz_lanes3_dot(between, edges)) * inverses);
        offer(best, moved(from_a, edges, s), moved(from_b, edge, t), cz_lanes_all(0));
    }
}

CZ_INLINE void offer_feet(candidates *best, const cz_tri *face, cz_lanes3 points, bool face_is_a)
{
    cz_tri_frame frame = cz_tri_frame_of(face);
    if (frame.width2 == 0) {
        return;
    }
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes3 origin = cz_lanes3_all(frame.origin);
    cz_lanes3 along = cz_lanes3_all(frame.along);
    cz_lanes3 across = cz_lanes3_all(frame.across);
    cz_lanes3 offsets = cz_lanes3_sub(points, origin);
    cz_lanes x = cz_lanes3_dot(offsets, along) * cz_lanes_all(1 / frame.length2);
    cz_lanes y = cz_lanes3_dot(offsets, across) * cz_lanes_all(1 / frame.width2);
    cz_lanes second = x - y * cz_lanes_all(frame.foot);
    cz_lanes room = cz_lanes_min(cz_lanes_min(y, second), 1 - y - second);
    cz_lanes3 feet = moved(moved(origin, along, x), across, y);
    offer(best, face_is_a ? feet : points, face_is_a ? points : feet,
          cz_lanes_where_above(zero, room, cz_lanes_all(INFINITY), zero));
}

CZ_INLINE double choose(const candidates *best, cz_vec3 *on_a, cz_vec3 *on_b)
{
    double least = cz_lanes_least(best->squares);
    int lane = __builtin_ctz(~cz_lanes_above(best->squares, cz_lanes_all(least)));
    *on_a = (cz_vec3){best->on_a.x[lane], best->on_a.y[lane], best->on_a.z[lane]};
    *on_b = (cz_vec3){best->on_b.x[lane], best->on_b.y[lane], best->on_b.z[lane]};
    return least;
}

cz_vec3 cz_tri_nearest(const cz_tri *tri, cz_vec3 point)
{
    cz_lanes3 points = cz_lanes3_all(point);
    cz_lanes3 from = corners_of(tri);
    cz_lanes3 edges = edges_of(tri);
    candidates best = {cz_lanes_all(INFINITY), from, points};
    offer_feet(&best, tri, points, true);
    cz_lanes shares =
        cz_lanes3_dot(cz_lanes3_sub(points, from), edges) / (cz_lanes3_dot(edges, edges) + CZ_NO_LENGTH);
    offer(&best, moved(from, edges, cz_lanes_clamp(shares)), points, cz_lanes_all(0));
    cz_vec3 nearest;
    choose(&best, &nearest, &point);
    return nearest;
}

CZ_INLINE double nearest_squared(const cz_tri *a, const cz_tri *b, cz_vec3 *on_a, cz_vec3 *on_b)
{
    candidates best = {cz_lanes_all(INFINITY), corners_of(a), corners_of(b)};
    offer_feet(&best, a, corners_of(b), true);
    offer_feet(&best, b, corners_of(a), false);
    offer_edges(&best, a, b);
    return choose(&best, on_a, on_b);
}

double CZ_VARIANT(cz_tris_touch)(const cz_tri *a, const cz_tri *b, cz_vec3 *on_a, cz_vec3 *on_b)
{
    return sqrt(nearest_squared(a, b, on_a, on_b));
}

double cz_tris_nearest(const cz_tri *a, const cz_tri *b, cz_vec3 *on_a, cz_vec3 *on_b)
{
    double squared = nearest_squared(a, b, on_a, on_b);
    cz_vec3 between = cz_sub(*on_b, *on_a);
    bool parted = cz_tri_low(b, between) - cz_tri_high(a, between) > squared / 2;
    return parted || !cz_tris_overlap(a, b) ? sqrt(squared) : 0;
}
