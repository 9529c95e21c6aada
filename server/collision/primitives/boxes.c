/* Two boxes, by their fifteen separating axes (Gottschalk, Lin and Manocha, 1996). Each gap is worked out
 * from the axis as it was rounded, not from identities, so nearly parallel edges need no threshold. */
#include "server/collision/primitives/closed_forms.h"

/* Tags: a's faces, b's faces, then a's edge i against b's edge j at EDGES + 4 i + j. */
enum {
    FACES_OF_A = 0,
    FACES_OF_B = 4,
    EDGES = 8
};

#define NO_AXIS (-1e300)

CZ_INLINE cz_vec3 column(const cz_mat3 *rotation, uint32_t index)
{
    const cz_vec3 *row = rotation->row;
    return index == 0   ? (cz_vec3){row[0].x, row[1].x, row[2].x}
           : index == 1 ? (cz_vec3){row[0].y, row[1].y, row[2].y}
                        : (cz_vec3){row[0].z, row[1].z, row[2].z};
}

CZ_INLINE cz_vec3 unit_axis(uint32_t index)
{
    return (cz_vec3){index == 0, index == 1, index == 2};
}

CZ_INLINE cz_lanes box_reach(cz_vec3 half, cz_lanes3 axes)
{
    return cz_lanes3_dot((cz_lanes3){cz_lanes_abs(axes.x), cz_lanes_abs(axes.y), cz_lanes_abs(axes.z)},
                         cz_lanes3_all(half));
}

/* The gaps along three axes, tagged from `first`. The fourth lane counts for nothing. */
CZ_INLINE cz_lanes tagged_gaps(const cz_convex_pair *pair, cz_lanes3 axes, bool unit, int64_t first)
{
    cz_lanes gaps = cz_lanes_abs(cz_lanes3_dot(axes, cz_lanes3_all(pair->offset))) -
                    box_reach(pair->a->half, axes) -
                    box_reach(pair->b->half, cz_lanes3_unrotate(&pair->rotation, axes));
    cz_lanes squares = {1, 1, 1, 0};
    if (!unit) {
        squares *= cz_lanes3_dot(axes, axes);
        /* A face wins a tie, since it gives the steadier normal. */
        gaps = gaps / cz_lanes_sqrt(squares + CZ_NO_LENGTH) - pair->accuracy;
    }
    gaps = cz_lanes_where_above(squares, cz_lanes_all(1e20 * CZ_NO_LENGTH), gaps, cz_lanes_all(NO_AXIS));
    return cz_lanes_tagged(gaps, (cz_lane_bits){0, 1, 2, 3} + first);
}

CZ_INLINE uint32_t best_axis(const cz_convex_pair *pair)
{
    const cz_vec3 *row = pair->rotation.row;
    cz_lanes3 of_a = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    cz_lanes3 of_b = {cz_lanes_of(row[0].x, row[0].y, row[0].z, row[0].x),
                      cz_lanes_of(row[1].x, row[1].y, row[1].z, row[1].x),
                      cz_lanes_of(row[2].x, row[2].y, row[2].z, row[2].x)};
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes best =
        cz_lanes_max(tagged_gaps(pair, of_a, true, FACES_OF_A), tagged_gaps(pair, of_b, true, FACES_OF_B));
    best = cz_lanes_max(tagged_gaps(pair, (cz_lanes3){zero, -of_b.z, of_b.y}, false, EDGES), best);
    best = cz_lanes_max(tagged_gaps(pair, (cz_lanes3){of_b.z, zero, -of_b.x}, false, EDGES + 4), best);
    best = cz_lanes_max(tagged_gaps(pair, (cz_lanes3){-of_b.y, of_b.x, zero}, false, EDGES + 8), best);
    return cz_tag_of(cz_lanes_greatest(best));
}

CZ_INLINE bool box_holds(cz_vec3 half, cz_vec3 point, double slack)
{
    return (fabs(point.x) <= half.x + slack) & (fabs(point.y) <= half.y + slack) &
           (fabs(point.z) <= half.z + slack);
}

/* The least squared distance from a box about the origin to the corners of another, which has these half
 * edges. It is tagged with the corner, counted from `first`. */
CZ_INLINE double nearest_corner(cz_vec3 centre, const cz_vec3 *edges, cz_vec3 half, int64_t first)
{
    static const cz_lanes signs[2] = {{-1, 1, -1, 1}, {-1, -1, 1, 1}};
    cz_lanes3 middle = {centre.x + signs[0] * edges[0].x + signs[1] * edges[1].x,
                        centre.y + signs[0] * edges[0].y + signs[1] * edges[1].y,
                        centre.z + signs[0] * edges[0].z + signs[1] * edges[1].z};
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes least = cz_lanes_all(INFINITY);
    for (int64_t upper = 0; upper < 2; upper++) {
        cz_lanes3 corners = cz_lanes3_sub(middle, cz_lanes3_all(upper ? cz_neg(edges[2]) : edges[2]));
        cz_lanes3 beyond = {cz_lanes_max(cz_lanes_abs(corners.x) - half.x, zero),
                            cz_lanes_max(cz_lanes_abs(corners.y) - half.y, zero),
                            cz_lanes_max(cz_lanes_abs(corners.z) - half.z, zero)};
        least = cz_lanes_min(cz_lanes_tagged(cz_lanes3_dot(beyond, beyond) + CZ_NO_LENGTH,
                                             (cz_lane_bits){0, 1, 2, 3} + (first + 4 * upper)),
                             least);
    }
    return cz_lanes_least(least);
}

CZ_INLINE cz_vec3 clamped(cz_vec3 point, cz_vec3 half)
{
    return (cz_vec3){cz_clamp(point.x, -half.x, half.x), cz_clamp(point.y, -half.y, half.y),
                     cz_clamp(point.z, -half.z, half.z)};
}

/* Boxes that are apart, with no witness along the best axis, are nearest at a corner of one. False if the gap
 * does not prove it. */
CZ_INLINE bool separate_at_corner(const cz_convex_pair *pair, cz_separation *separation)
{
    const cz_mat3 *rotation = &pair->rotation;
    cz_vec3 a = pair->a->half;
    cz_vec3 b = pair->b->half;
    cz_vec3 edges_a[3] = {cz_scale(rotation->row[0], a.x), cz_scale(rotation->row[1], a.y),
                          cz_scale(rotation->row[2], a.z)};
    cz_vec3 edges_b[3] = {cz_scale(column(rotation, 0), b.x), cz_scale(column(rotation, 1), b.y),
                          cz_scale(column(rotation, 2), b.z)};
    uint32_t tag = cz_tag_of(cz_lesser(nearest_corner(cz_pair_towards_a(pair, pair->offset), edges_a, b, 0),
                                       nearest_corner(pair->offset, edges_b, a, 8)));
    cz_vec3 on_a;
    cz_vec3 between;
    if (tag < 8) {
        on_a = pair->a->element_centres[tag];
        cz_vec3 corner = cz_unrotate(rotation, cz_sub(on_a, pair->offset));
        between = cz_rotate(rotation, cz_sub(clamped(corner, b), corner));
    } else {
        cz_vec3 corner = cz_pair_from_b(pair, pair->b->element_centres[tag - 8]);
        on_a = clamped(corner, a);
        between = cz_sub(corner, on_a);
    }
    double distance = cz_length(between);
    if (!(distance > pair->accuracy)) {
        return false;
    }
    cz_vec3 normal = cz_scale(between, 1 / distance);
    cz_vertex corners;
    cz_pair_support(pair, normal, &corners);
    if (distance + cz_dot(normal, corners.point) > pair->accuracy) {
        return false;
    }
    cz_separation_set(separation, normal, &corners);
    separation->on_a = on_a;
    return true;
}

bool cz_separate_boxes(const cz_convex_pair *pair, cz_separation *separation)
{
    uint32_t tag = best_axis(pair);
    cz_vec3 of_a = unit_axis(tag < EDGES ? tag % 4 : (tag - EDGES) / 4);
    cz_vec3 of_b = column(&pair->rotation, tag % 4);
    cz_vec3 normal = tag >= EDGES ? cz_unit(cz_cross(of_a, of_b)) : tag >= FACES_OF_B ? of_b : of_a;
    normal = cz_scale(normal, copysign(1, cz_dot(normal, pair->offset)));
    cz_vertex corners;
    cz_pair_support(pair, normal, &corners);
    cz_separation_set(separation, normal, &corners);
    if (separation->gap > pair->limit) {
        return true;
    }
    cz_vec3 on_a = corners.on_a;
    if (tag >= EDGES) {
        cz_vec3 across = cz_cross(normal, of_b);
        on_a = cz_add_scaled(on_a, of_a, -cz_dot(corners.point, across) / cz_dot(of_a, across));
    } else if (tag < FACES_OF_B) {
        on_a = cz_add_scaled(cz_sub(on_a, corners.point), normal, -separation->gap);
    }
    separation->on_a = on_a;
    cz_vec3 on_b =
        cz_unrotate(&pair->rotation, cz_sub(cz_add_scaled(on_a, normal, separation->gap), pair->offset));
    return (box_holds(pair->a->half, on_a, pair->accuracy) &
            box_holds(pair->b->half, on_b, pair->accuracy)) ||
           (separation->gap > 0 && separate_at_corner(pair, separation));
}
