/* Building a compound, and its bounds. */
#include "server/collision/compound/compound.h"

#include "server/base/pose.h"
#include "server/collision/classes.h"
#include "server/collision/convex/rounding.h"

/* Up to this many round parts have exact bounds. More go into the wrap by their boxes. */
#define MOST_UNWRAPPED 32

static const cz_pose origin = {.orientation[3] = 1};

static void place(const cz_part *part, const cz_pose *pose, cz_pose *placed)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3_store(placed->position, cz_add(cz_vec3_load(pose->position),
                                           cz_rotate(&rotation, cz_vec3_load(part->pose.position))));
    cz_quaternion_multiply(pose->orientation, part->pose.orientation, placed->orientation);
    cz_quaternion_normalize(placed->orientation);
}

size_t cz_geometry_part_count(const cz_geometry *geometry)
{
    return geometry->class == CZ_CLASS_COMPOUND ? geometry->compound->parts.count : 0;
}

const cz_geometry *cz_geometry_part(const cz_geometry *geometry, size_t index, const cz_pose *pose,
                                    cz_pose *part_pose)
{
    const cz_part *part = &geometry->compound->parts.items[index];
    cz_pose placed;
    place(part, pose, &placed);
    *part_pose = placed;
    return part->geometry;
}

static cz_vec3 in_compound(const cz_part *part, const cz_mat3 *rotation, cz_vec3 point)
{
    return cz_add(cz_vec3_load(part->pose.position), cz_rotate(rotation, point));
}

/* How far the part goes along a unit vector of the compound's frame. */
static double reach_of(const cz_part *part, const cz_mat3 *rotation, cz_vec3 way)
{
    const cz_convex *shape = &part->geometry->convex;
    return cz_dot(in_compound(part, rotation, shape->centre), way) +
           cz_core_reach(shape, cz_unrotate(rotation, way)) + shape->rounding;
}

static void measure(cz_compound *compound)
{
    static const cz_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    cz_part *end = compound->parts.items + compound->parts.count;
    for (cz_part *part = compound->parts.items; part < end; part++) {
        cz_mat3 rotation = cz_mat3_of_quaternion(part->pose.orientation);
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = fmin(low[axis], -reach_of(part, &rotation, cz_neg(axes[axis])));
            high[axis] = fmax(high[axis], reach_of(part, &rotation, axes[axis]));
        }
        const cz_solid *solid = &part->geometry->solid;
        part->centre = in_compound(part, &rotation, cz_vec3_load(solid->centre));
        part->radius = solid->radius;
        double lever = cz_length(cz_vec3_load(part->pose.position)) +
                       cz_length(part->geometry->convex.centre) + part->geometry->convex.diameter;
        compound->rounding = fmax(compound->rounding, CZ_BOUNDS_ROUNDING * lever);
    }
    compound->centre = cz_scale(cz_add(cz_vec3_load(low), cz_vec3_load(high)), 0.5);
    double radius = 0;
    for (cz_part *part = compound->parts.items; part < end; part++) {
        part->centre = cz_sub(part->centre, compound->centre);
        radius = fmax(radius, cz_length(part->centre) + part->radius);
    }
    compound->diameter = fmin(2 * radius, cz_length(cz_sub(cz_vec3_load(high), cz_vec3_load(low))));
}

static bool build_tree(cz_compound *compound)
{
    for (uint32_t i = 0; i < compound->parts.count; i++) {
        const cz_part *part = &compound->parts.items[i];
        cz_pose pose = part->pose;
        cz_vec3_store(pose.position, cz_sub(cz_vec3_load(pose.position), compound->centre));
        cz_dop bounds;
        cz_geometry_bounds(part->geometry, &pose, compound->rounding, NULL, &bounds);
        cz_box box = cz_box_of_dop(&bounds);
        if (!cz_bvh_put(&compound->tree, i, &box, (cz_bvh_tags){{0}})) {
            return false;
        }
    }
    return cz_bvh_build(&compound->tree);
}

static bool is_round(const cz_part *part)
{
    return part->geometry->convex.curved || part->geometry->convex.rounding > 0;
}

typedef CZ_ARRAY(cz_vec3) points;

/* A hull's vertices, or else the corners of the part's own box. */
static bool list_corners(const cz_part *part, points *corners)
{
    const cz_convex *shape = &part->geometry->convex;
    cz_mat3 rotation = cz_mat3_of_quaternion(part->pose.orientation);
    bool hull = shape->core == CZ_CORE_HULL;
    cz_vec3 half = {0};
    if (!hull) {
        half = (cz_vec3){cz_core_reach(shape, (cz_vec3){1, 0, 0}) + shape->rounding,
                         cz_core_reach(shape, (cz_vec3){0, 1, 0}) + shape->rounding,
                         cz_core_reach(shape, (cz_vec3){0, 0, 1}) + shape->rounding};
    }
    for (uint32_t i = 0; i < (hull ? shape->hull.vertex_count : 8); i++) {
        cz_vec3 corner = hull ? shape->hull.vertices[i]
                              : (cz_vec3){cz_signed_by_bit(half.x, i), cz_signed_by_bit(half.y, i >> 1),
                                          cz_signed_by_bit(half.z, i >> 2)};
        if (!cz_array_push(corners, in_compound(part, &rotation, cz_add(shape->centre, corner)))) {
            return false;
        }
    }
    return true;
}

static bool build_wrap(cz_compound *compound)
{
    size_t round = 0;
    for (size_t i = 0; i < compound->parts.count; i++) {
        round += is_round(&compound->parts.items[i]);
    }
    points corners = {0};
    bool built = true;
    for (uint32_t i = 0; built && i < compound->parts.count; i++) {
        const cz_part *part = &compound->parts.items[i];
        built = round <= MOST_UNWRAPPED && is_round(part) ? cz_array_push(&compound->unwrapped, i)
                                                          : list_corners(part, &corners);
    }
    cz_shape_def hull = {
        .type = CZ_SHAPE_CONVEX, .vertices = (const double *)corners.items, .vertex_count = corners.count};
    built = built && (corners.count == 0 || cz_geometry_build(&hull, &compound->wrap, NULL) == CZ_OK);
    cz_array_free(&corners);
    return built;
}

bool cz_compound_build(cz_geometry *geometry, const cz_shape_def *def)
{
    cz_compound *compound = geometry->compound = cz_allocate(1, sizeof *compound);
    if (!compound || !cz_array_reserve(&compound->parts, def->part_count)) {
        return false;
    }
    for (size_t i = 0; i < def->part_count; i++) {
        cz_part part = {.pose = def->part_poses ? def->part_poses[i] : origin};
        cz_quaternion_normalize(part.pose.orientation);
        if (cz_geometry_build(&def->parts[i], &part.geometry, NULL) != CZ_OK) {
            return false;
        }
        compound->parts.items[compound->parts.count++] = part;
    }
    measure(compound);
    cz_compound_solid(compound, &geometry->solid);
    return build_tree(compound) && build_wrap(compound);
}

void cz_compound_free(cz_geometry *geometry)
{
    cz_compound *compound = geometry->compound;
    if (!compound) {
        return;
    }
    for (size_t i = 0; i < compound->parts.count; i++) {
        cz_geometry_free(compound->parts.items[i].geometry);
    }
    cz_array_free(&compound->parts);
    cz_bvh_free(&compound->tree);
    cz_geometry_free(compound->wrap);
    cz_array_free(&compound->unwrapped);
    cz_free(compound);
}

double cz_compound_diameter(const cz_geometry *geometry)
{
    return geometry->compound->diameter;
}

void cz_compound_bounds(const cz_geometry *geometry, const cz_pose *pose, double reach, cz_bounds_hint *hint,
                        cz_dop *bounds)
{
    const cz_compound *compound = geometry->compound;
    reach += compound->rounding;
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        bounds->low[axis] = INFINITY;
        bounds->high[axis] = -INFINITY;
    }
    if (compound->wrap) {
        cz_geometry_bounds(compound->wrap, pose, reach, hint, bounds);
    }
    for (size_t i = 0; i < compound->unwrapped.count; i++) {
        const cz_part *part = &compound->parts.items[compound->unwrapped.items[i]];
        cz_pose placed;
        cz_dop own;
        place(part, pose, &placed);
        cz_geometry_bounds(part->geometry, &placed, reach, NULL, &own);
        for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
            bounds->low[axis] = CZ_MIN(bounds->low[axis], own.low[axis]);
            bounds->high[axis] = CZ_MAX(bounds->high[axis], own.high[axis]);
        }
    }
}
