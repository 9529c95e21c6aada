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
    return box_holds(pair->a->half, on_a, pair->accuracy) && box_holds(pair->b->half, on_b, pair->accuracy);
}
