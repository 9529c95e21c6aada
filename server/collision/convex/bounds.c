/* The 18-DOP of a convex body: its support values along nine axes, three axes at a time. */
#include <string.h>

#include "server/collision/classes.h"
#include "server/collision/convex/axes.h"
#include "server/collision/convex/queries.h"
#include "server/collision/convex/rounding.h"

#define GROUPS 3

typedef float four_floats __attribute__((vector_size(16)));

/* A number for each axis. The groups are x, y and z; x + y, x + z and y + z; and x - y, x - z and y - z. */
typedef struct axis_values {
    cz_lanes group[GROUPS];
} axis_values;

CZ_INLINE axis_values along_axes(cz_lanes vector)
{
    cz_lanes first = CZ_SHUFFLE(vector, 0, 0, 1, 1);
    cz_lanes second = CZ_SHUFFLE(vector, 1, 2, 2, 2);
    return (axis_values){{vector, first + second, first - second}};
}

/* How far a core other than a hull reaches against and along the axes. For an ellipsoid, the whole body. */
CZ_INLINE void primitive_extents(const cz_convex *shape, cz_lanes orientation, axis_values *below,
                                 axis_values *above)
{
    if (shape->core == CZ_CORE_POINT) {
        for (int i = 0; i < GROUPS; i++) {
            below->group[i] = above->group[i] = cz_lanes_all(0);
        }
        return;
    }
    cz_axes turned = cz_axes_of(orientation, 1);
    axis_values of_x = along_axes(turned.x * cz_lanes_all(shape->half.x));
    axis_values of_y = along_axes(turned.y * cz_lanes_all(shape->half.y));
    axis_values of_z = along_axes(turned.z * cz_lanes_all(shape->half.z));
    const cz_lanes *x = of_x.group;
    const cz_lanes *y = of_y.group;
    const cz_lanes *z = of_z.group;
    if (!cz_core_is_curved(shape)) {
        for (int i = 0; i < GROUPS; i++) {
            below->group[i] = above->group[i] = cz_lanes_abs(x[i]) + cz_lanes_abs(y[i]) + cz_lanes_abs(z[i]);
        }
    } else if (shape->core == CZ_CORE_ELLIPSOID) {
        for (int i = 0; i < GROUPS; i++) {
            below->group[i] = above->group[i] = cz_lanes_sqrt(x[i] * x[i] + y[i] * y[i] + z[i] * z[i]);
        }
    } else {
        for (int i = 0; i < GROUPS; i++) {
            cz_lanes lower_rim = cz_lanes_sqrt(x[i] * x[i] + y[i] * y[i]);
            cz_lanes upper_rim = lower_rim * cz_lanes_all(shape->core == CZ_CORE_CYLINDER);
            below->group[i] = cz_lanes_max(lower_rim + z[i], upper_rim - z[i]);
            above->group[i] = cz_lanes_max(lower_rim - z[i], upper_rim + z[i]);
        }
    }
}

typedef struct range {
    cz_lanes low, high;
} range;

CZ_INLINE void widen(range *so_far, cz_lanes values)
{
    so_far->low = cz_lanes_min(values, so_far->low);
    so_far->high = cz_lanes_max(values, so_far->high);
}

/* The greatest of each of three sets of lanes. */
CZ_INLINE cz_lanes greatest_of_each(cz_lanes a, cz_lanes b, cz_lanes c)
{
    cz_lanes first =
        cz_lanes_max(__builtin_shufflevector(a, b, 0, 4, 2, 6), __builtin_shufflevector(a, b, 1, 5, 3, 7));
    cz_lanes second = cz_lanes_max(c, CZ_SHUFFLE(c, 1, 0, 3, 2));
    return cz_lanes_max(__builtin_shufflevector(first, second, 0, 1, 4, 5),
                        __builtin_shufflevector(first, second, 2, 3, 6, 7));
}

/* In two passes, so that each one's ranges stay in registers. */
CZ_INLINE void scanned_extents(const cz_hull *hull, const cz_mat3 *rotation, axis_values *below,
                               axis_values *above)
{
    range ranges[GROUPS][3];
    for (int i = 0; i < CZ_DOP_AXES; i++) {
        ranges[i / 3][i % 3] = (range){cz_lanes_all(INFINITY), cz_lanes_all(-INFINITY)};
    }
    cz_lanes x[CZ_HULL_BOUNDS_SCAN_LIMIT / CZ_LANES];
    cz_lanes y[CZ_HULL_BOUNDS_SCAN_LIMIT / CZ_LANES];
    uint32_t count = hull->block_count;
    for (uint32_t i = 0; i < count; i++) {
        cz_lanes3 points = hull->blocks[i].points;
        cz_lanes along_x = x[i] = cz_lanes3_dot(points, cz_lanes3_all(rotation->row[0]));
        cz_lanes along_y = y[i] = cz_lanes3_dot(points, cz_lanes3_all(rotation->row[1]));
        widen(&ranges[0][0], along_x);
        widen(&ranges[0][1], along_y);
        widen(&ranges[1][0], along_x + along_y);
        widen(&ranges[2][0], along_x - along_y);
    }
    for (uint32_t i = 0; i < count; i++) {
        cz_lanes z = cz_lanes3_dot(hull->blocks[i].points, cz_lanes3_all(rotation->row[2]));
        widen(&ranges[0][2], z);
        widen(&ranges[1][1], x[i] + z);
        widen(&ranges[2][1], x[i] - z);
        widen(&ranges[1][2], y[i] + z);
        widen(&ranges[2][2], y[i] - z);
    }
    for (int i = 0; i < GROUPS; i++) {
        below->group[i] = greatest_of_each(-ranges[i][0].low, -ranges[i][1].low, -ranges[i][2].low);
        above->group[i] = greatest_of_each(ranges[i][0].high, ranges[i][1].high, ranges[i][2].high);
    }
}

/* A word of the hint holds an axis's two vertices, counted from 1. One that does not fit is left to the map.
 */
static void climbed_extents(const cz_hull *hull, const cz_mat3 *rotation, cz_bounds_hint *hint,
                            axis_values *below, axis_values *above)
{
    static const cz_vec3 axes[CZ_DOP_AXES] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1},  {1, 1, 0}, {1, 0, 1},
                                              {0, 1, 1}, {1, -1, 0}, {1, 0, -1}, {0, 1, -1}};
    *below = *above = (axis_values){0};
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        cz_vec3 up = cz_unrotate(rotation, axes[axis]);
        cz_vec3 down = cz_neg(up);
        uint32_t word = hint ? hint->words[axis] : 0;
        uint32_t lowest = cz_hull_climb(hull, &down, (word & UINT16_MAX) - 1);
        uint32_t highest = cz_hull_climb(hull, &up, (word >> 16) - 1);
        below->group[axis / 3][axis % 3] = cz_dot(hull->vertices[lowest], down);
        above->group[axis / 3][axis % 3] = cz_dot(hull->vertices[highest], up);
        if (hint) {
            hint->words[axis] = hull->vertex_count < UINT16_MAX ? (lowest + 1) | (highest + 1) << 16 : 0;
        }
    }
}

/* Rounds away from the body, to the side that `outwards` gives. The bounds have each sum before its
 * difference. */
CZ_INLINE void store_side(float *bounds, const axis_values *values, double outwards)
{
    four_floats rounded[GROUPS];
    for (int i = 0; i < GROUPS; i++) {
        cz_lanes moved =
            values->group[i] + cz_lanes_abs(values->group[i]) * cz_lanes_all(outwards * CZ_FLOAT_ROUNDING);
        rounded[i] = __builtin_convertvector(moved, four_floats);
    }
    four_floats with_x = __builtin_shufflevector(rounded[1], rounded[2], 0, 4, 1, 5);
    four_floats rest = __builtin_shufflevector(rounded[1], rounded[2], 2, 6, 3, 7);
    memcpy(&bounds[0], &rounded[0], sizeof rounded[0]);
    memcpy(&bounds[3], &with_x, sizeof with_x);
    memcpy(&bounds[7], &rest, 2 * sizeof *bounds);
}

/* The extents grow by `radius` in every direction, and by `room` along each axis. */
CZ_INLINE void store_bounds(cz_vec3 centre, axis_values *below, axis_values *above, double radius,
                            double room, cz_dop *bounds)
{
    axis_values middle = along_axes(cz_lanes_of_vector(centre));
    for (int i = 0; i < GROUPS; i++) {
        cz_lanes grown = cz_lanes_all((i ? CZ_SQRT2 * radius : radius) + room);
        below->group[i] = middle.group[i] - (below->group[i] + grown);
        above->group[i] = middle.group[i] + (above->group[i] + grown);
    }
    store_side(bounds->low, below, -1);
    store_side(bounds->high, above, 1);
}

CZ_INLINE double sum_of_sizes(cz_vec3 v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* A hull leaves out points that are this share of its diameter outside it, at most. */
#define HULL_ERROR 1e-10

/* Not inlined, so that the others need no room on the stack. */
static __attribute__((noinline)) void hull_bounds(const cz_convex *shape, const cz_pose *pose, double reach,
                                                  double room, cz_bounds_hint *hint, cz_dop *bounds)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    axis_values below;
    axis_values above;
    if (shape->hull.blocks) {
        scanned_extents(&shape->hull, &rotation, &below, &above);
    } else {
        climbed_extents(&shape->hull, &rotation, hint, &below, &above);
    }
    room += CZ_BOUNDS_ROUNDING * sum_of_sizes(shape->centre) + HULL_ERROR * shape->diameter;
    store_bounds(cz_add(cz_vec3_load(pose->position), cz_rotate(&rotation, shape->centre)), &below, &above,
                 reach, room, bounds);
}

void CZ_VARIANT(cz_convex_bounds)(const cz_geometry *geometry, const cz_pose *pose, double reach,
                                  cz_bounds_hint *hint, cz_dop *bounds)
{
    const cz_convex *shape = &geometry->convex;
    cz_vec3 centre = cz_vec3_load(pose->position);
    double room = CZ_BOUNDS_ROUNDING * (sum_of_sizes(centre) + shape->diameter + reach) + FLT_MIN;
    if (shape->core == CZ_CORE_HULL) {
        hull_bounds(shape, pose, reach, room, hint, bounds);
        return;
    }
    axis_values below;
    axis_values above;
    primitive_extents(shape, *(const cz_lanes *)pose->orientation, &below, &above);
    store_bounds(centre, &below, &above, reach + (shape->core == CZ_CORE_ELLIPSOID ? 0 : shape->rounding),
                 room, bounds);
}
