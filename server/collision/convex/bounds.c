/* The 18-DOP of a convex body: its support values along nine axes, four axes at a time. */
#include <string.h>

#include "server/collision/classes.h"
#include "server/collision/convex/queries.h"
#include "server/collision/convex/rounding.h"

#define GROUPS 3

typedef float four_floats __attribute__((vector_size(16)));

/* A number for each axis, and three to spare. */
typedef union axis_values {
    cz_lanes group[GROUPS];
    double axis[GROUPS * CZ_LANES];
} axis_values;

static const cz_lanes3 world_axes[GROUPS] = {
    {{1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 0}},
    {{1, 1, 1, 0}, {-1, 0, 0, 1}, {0, 1, -1, 1}},
    {{0, 0, 0, 0}, {1, 1, 1, 1}, {-1, -1, -1, -1}},
};

static const axis_values axis_lengths = {.axis = {1, 1, 1, CZ_SQRT2, CZ_SQRT2, CZ_SQRT2, CZ_SQRT2, CZ_SQRT2,
                                                  CZ_SQRT2, CZ_SQRT2, CZ_SQRT2, CZ_SQRT2}};

/* How far a core other than a hull reaches against and along four axes. For an ellipsoid, the whole body. */
CZ_INLINE void primitive_extents(const cz_convex *shape, cz_lanes3 axes, cz_lanes *below, cz_lanes *above)
{
    cz_lanes x = axes.x * cz_lanes_all(shape->half.x);
    cz_lanes y = axes.y * cz_lanes_all(shape->half.y);
    cz_lanes z = axes.z * cz_lanes_all(shape->half.z);
    switch (shape->core) {
    case CZ_CORE_CYLINDER:
        *below = *above = cz_lanes_sqrt(x * x + y * y) + cz_lanes_abs(z);
        break;
    case CZ_CORE_CONE: {
        cz_lanes rim = cz_lanes_sqrt(x * x + y * y);
        *below = cz_lanes_max(rim + z, -z);
        *above = cz_lanes_max(rim - z, z);
        break;
    }
    case CZ_CORE_ELLIPSOID:
        *below = *above = cz_lanes_sqrt(x * x + y * y + z * z);
        break;
    default:
        *below = *above = cz_lanes_abs(x) + cz_lanes_abs(y) + cz_lanes_abs(z);
    }
}

/* The greatest of each of four sets of lanes. */
CZ_INLINE cz_lanes greatest_of_each(const cz_lanes *sets)
{
    cz_lanes first = cz_lanes_max(__builtin_shufflevector(sets[0], sets[1], 0, 4, 2, 6),
                                  __builtin_shufflevector(sets[0], sets[1], 1, 5, 3, 7));
    cz_lanes second = cz_lanes_max(__builtin_shufflevector(sets[2], sets[3], 0, 4, 2, 6),
                                   __builtin_shufflevector(sets[2], sets[3], 1, 5, 3, 7));
    return cz_lanes_max(__builtin_shufflevector(first, second, 0, 1, 4, 5),
                        __builtin_shufflevector(first, second, 2, 3, 6, 7));
}

static void scanned_extents(const cz_hull *hull, const cz_mat3 *rotation, axis_values *below,
                            axis_values *above)
{
    cz_lanes low[CZ_DOP_AXES];
    cz_lanes high[CZ_DOP_AXES];
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        low[axis] = cz_lanes_all(INFINITY);
        high[axis] = cz_lanes_all(-INFINITY);
    }
    for (uint32_t i = 0; i < hull->block_count; i++) {
        cz_lanes x = cz_lanes3_dot(hull->blocks[i].points, cz_lanes3_all(rotation->row[0]));
        cz_lanes y = cz_lanes3_dot(hull->blocks[i].points, cz_lanes3_all(rotation->row[1]));
        cz_lanes z = cz_lanes3_dot(hull->blocks[i].points, cz_lanes3_all(rotation->row[2]));
        cz_lanes along[CZ_DOP_AXES] = {x, y, z, x + y, x - y, x + z, x - z, y + z, y - z};
        for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
            low[axis] = cz_lanes_min(along[axis], low[axis]);
            high[axis] = cz_lanes_max(along[axis], high[axis]);
        }
    }
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        low[axis] = -low[axis];
    }
    for (size_t group = 0; group < 2; group++) {
        below->group[group] = greatest_of_each(&low[CZ_LANES * group]);
        above->group[group] = greatest_of_each(&high[CZ_LANES * group]);
    }
    below->group[2] = cz_lanes_all(cz_lanes_greatest(low[CZ_DOP_AXES - 1]));
    above->group[2] = cz_lanes_all(cz_lanes_greatest(high[CZ_DOP_AXES - 1]));
}

/* A word of the hint holds an axis's two vertices, counted from 1. One that does not fit is left to the map.
 */
static void climbed_extents(const cz_hull *hull, const cz_mat3 *rotation, cz_bounds_hint *hint,
                            axis_values *below, axis_values *above)
{
    *below = *above = (axis_values){0};
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        const cz_lanes3 *group = &world_axes[axis / CZ_LANES];
        int lane = axis % CZ_LANES;
        cz_vec3 up = cz_unrotate(rotation, (cz_vec3){group->x[lane], group->y[lane], group->z[lane]});
        cz_vec3 down = cz_neg(up);
        uint32_t word = hint ? hint->words[axis] : 0;
        uint32_t lowest = cz_hull_climb(hull, &down, (word & UINT16_MAX) - 1);
        uint32_t highest = cz_hull_climb(hull, &up, (word >> 16) - 1);
        below->axis[axis] = cz_dot(hull->vertices[lowest], down);
        above->axis[axis] = cz_dot(hull->vertices[highest], up);
        if (hint) {
            hint->words[axis] = hull->vertex_count < UINT16_MAX ? (lowest + 1) | (highest + 1) << 16 : 0;
        }
    }
}

CZ_INLINE void store_group(float *bounds, size_t group, cz_lanes values)
{
    four_floats rounded = __builtin_convertvector(values, four_floats);
    memcpy(&bounds[CZ_LANES * group], &rounded, group + 1 < GROUPS ? sizeof rounded : sizeof(float));
}

CZ_INLINE double sum_of_sizes(cz_vec3 v)
{
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* A hull leaves out points that are this share of its diameter outside it, at most. */
#define HULL_ERROR 1e-10

void CZ_VARIANT(cz_convex_bounds)(const cz_geometry *geometry, const cz_pose *pose, double reach,
                                  cz_bounds_hint *hint, cz_dop *bounds)
{
    const cz_convex *shape = &geometry->convex;
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3 centre = cz_vec3_load(pose->position);
    double room = CZ_BOUNDS_ROUNDING * (sum_of_sizes(centre) + shape->diameter + reach) + FLT_MIN;
    axis_values below;
    axis_values above;
    if (shape->core == CZ_CORE_HULL) {
        centre = cz_add(centre, cz_rotate(&rotation, shape->centre));
        room += CZ_BOUNDS_ROUNDING * sum_of_sizes(shape->centre) + HULL_ERROR * shape->diameter;
        if (shape->hull.blocks) {
            scanned_extents(&shape->hull, &rotation, &below, &above);
        } else {
            climbed_extents(&shape->hull, &rotation, hint, &below, &above);
        }
    } else {
        for (int group = 0; group < GROUPS; group++) {
            primitive_extents(shape, cz_lanes3_unrotate(&rotation, world_axes[group]), &below.group[group],
                              &above.group[group]);
        }
    }
    double radius = reach + (shape->core == CZ_CORE_ELLIPSOID ? 0 : shape->rounding);
    for (size_t group = 0; group < GROUPS; group++) {
        cz_lanes middle = cz_lanes3_dot(world_axes[group], cz_lanes3_all(centre));
        cz_lanes grown = axis_lengths.group[group] * cz_lanes_all(radius) + cz_lanes_all(room);
        cz_lanes low = middle - (below.group[group] + grown);
        cz_lanes high = middle + (above.group[group] + grown);
        store_group(bounds->low, group, low - cz_lanes_abs(low) * CZ_FLOAT_ROUNDING);
        store_group(bounds->high, group, high + cz_lanes_abs(high) * CZ_FLOAT_ROUNDING);
    }
}
