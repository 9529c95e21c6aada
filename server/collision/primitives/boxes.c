/* Two boxes, by their fifteen separating axes (Gottschalk, Lin and Manocha, 1996). An edge's gap is worked
 * out from the axis as it was rounded, not from identities, so nearly parallel edges need no threshold. */
#include "server/collision/convex/axes.h"
#include "server/collision/primitives/closed_forms.h"

/* Tags: a's faces, b's faces, then a's edge i against b's edge j at EDGES + 4 i + j. */
enum {
    FACES_OF_A = 0,
    FACES_OF_B = 4,
    EDGES = 8
};

#define NO_AXIS (-1e300)

CZ_INLINE cz_vec3 unit_axis(uint32_t index)
{
    static const cz_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    return axes[index];
}

CZ_INLINE cz_lanes box_reach(cz_vec3 half, cz_lanes3 axes)
{
    return cz_lanes3_dot((cz_lanes3){cz_lanes_abs(axes.x), cz_lanes_abs(axes.y), cz_lanes_abs(axes.z)},
                         cz_lanes3_all(half));
}

/* The fourth lane counts for nothing, nor does one whose axis has no length. */
CZ_INLINE cz_lanes tagged_gaps(cz_lanes gaps, cz_lanes squares, int64_t first)
{
    cz_lanes least = {1e20 * CZ_NO_LENGTH, 1e20 * CZ_NO_LENGTH, 1e20 * CZ_NO_LENGTH, INFINITY};
    gaps = cz_lanes_where_above(squares, least, gaps, cz_lanes_all(NO_AXIS));
    return cz_lanes_tagged(gaps, (cz_lane_bits){0, 1, 2, 3} + first);
}

CZ_INLINE cz_lanes mix(cz_lanes u, double of_u, cz_lanes v, double of_v)
{
    return u * cz_lanes_all(of_u) + v * cz_lanes_all(of_v);
}

/* The parts along one of a's axes: of its half size, of b's offset and of b's three axes. */
typedef struct slice {
    double half, offset;
    cz_vec3 row;
} slice;

/* Across an edge of a and each of b's. The axes lie in the plane of a's other two. */
CZ_INLINE cz_lanes edge_gaps(const cz_convex_pair *pair, slice next, slice last, int64_t first)
{
    cz_lanes u = -cz_lanes_of_vector(last.row);
    cz_lanes v = cz_lanes_of_vector(next.row);
    cz_lanes3 in_b = {mix(u, next.row.x, v, last.row.x), mix(u, next.row.y, v, last.row.y),
                      mix(u, next.row.z, v, last.row.z)};
    cz_lanes gaps = cz_lanes_abs(mix(u, next.offset, v, last.offset)) -
                    mix(cz_lanes_abs(u), next.half, cz_lanes_abs(v), last.half) -
                    box_reach(pair->b->half, in_b);
    cz_lanes squares = u * u + v * v;
    /* A face wins a tie, since it gives the steadier normal. */
    return tagged_gaps(gaps / cz_lanes_sqrt(squares + CZ_NO_LENGTH) - cz_lanes_all(pair->accuracy), squares,
                       first);
}

CZ_INLINE uint32_t best_axis(const cz_convex_pair *pair)
{
    const cz_vec3 *row = pair->rotation.row;
    cz_vec3 half = pair->a->half;
    cz_lanes3 a_in_b = cz_lanes3_of(&row[0], &row[1], &row[2], &row[2]);
    cz_lanes3 b_in_a = {cz_lanes_of_vector(row[0]), cz_lanes_of_vector(row[1]), cz_lanes_of_vector(row[2])};
    cz_lanes of_a = cz_lanes_abs(cz_lanes_of_vector(pair->offset)) - cz_lanes_of_vector(half) -
                    box_reach(pair->b->half, a_in_b);
    cz_lanes of_b = cz_lanes_abs(cz_lanes3_dot(b_in_a, cz_lanes3_all(pair->offset))) -
                    box_reach(half, b_in_a) - cz_lanes_of_vector(pair->b->half);
    cz_lanes best = cz_lanes_max(tagged_gaps(of_a, cz_lanes_all(1), FACES_OF_A),
                                 tagged_gaps(of_b, cz_lanes_all(1), FACES_OF_B));
    slice x = {half.x, pair->offset.x, row[0]};
    slice y = {half.y, pair->offset.y, row[1]};
    slice z = {half.z, pair->offset.z, row[2]};
    best = cz_lanes_max(edge_gaps(pair, y, z, EDGES), best);
    best = cz_lanes_max(edge_gaps(pair, z, x, EDGES + 4), best);
    best = cz_lanes_max(edge_gaps(pair, x, y, EDGES + 8), best);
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
    cz_lanes3 middle = {cz_lanes_all(centre.x) + mix(signs[0], edges[0].x, signs[1], edges[1].x),
                        cz_lanes_all(centre.y) + mix(signs[0], edges[0].y, signs[1], edges[1].y),
                        cz_lanes_all(centre.z) + mix(signs[0], edges[0].z, signs[1], edges[1].z)};
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes least = cz_lanes_all(INFINITY);
    for (int64_t upper = 0; upper < 2; upper++) {
        cz_lanes3 corners = cz_lanes3_sub(middle, cz_lanes3_all(upper ? cz_neg(edges[2]) : edges[2]));
        cz_lanes3 beyond = {cz_lanes_max(cz_lanes_abs(corners.x) - cz_lanes_all(half.x), zero),
                            cz_lanes_max(cz_lanes_abs(corners.y) - cz_lanes_all(half.y), zero),
                            cz_lanes_max(cz_lanes_abs(corners.z) - cz_lanes_all(half.z), zero)};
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
    cz_vec3 edges_b[3] = {cz_scale(cz_column(rotation, 0), b.x), cz_scale(cz_column(rotation, 1), b.y),
                          cz_scale(cz_column(rotation, 2), b.z)};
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
    cz_vec3 of_b = cz_column(&pair->rotation, tag % 4);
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
