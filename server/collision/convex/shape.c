#include "server/collision/convex/shape.h"

#include "server/base/memory.h"

static void build_capsule(cz_convex *shape, double radius, double length)
{
    shape->core = length > 0 ? CZ_CORE_SEGMENT : CZ_CORE_POINT;
    shape->half.z = length / 2;
    shape->rounding = radius;
    shape->diameter = length + 2 * radius;
}

static void build_cylinder_or_cone(cz_convex *shape, cz_core core, double radius, double length)
{
    shape->core = core;
    shape->curved = true;
    shape->half = (cz_vec3){radius, radius, length / 2};
    shape->rim_radii[0] = shape->rim_radii[1] = radius;
    if (core == CZ_CORE_CONE) {
        shape->rim_radii[1] = 0;
        shape->side_rise = radius / sqrt(radius * radius + length * length);
    }
    shape->diameter = core == CZ_CORE_CYLINDER ? sqrt(4 * radius * radius + length * length)
                                               : fmax(2 * radius, sqrt(radius * radius + length * length));
}

/* A ball of the least radius of curvature rolls freely inside (Blaschke, 1916), so it can be taken off.
 * Then shallow contacts need no EPA, and a nearly round ellipsoid, EPA's worst case, has a tiny core. */
static void build_ellipsoid(cz_convex *shape, const double *radii)
{
    double least = fmin(radii[0], fmin(radii[1], radii[2]));
    double greatest = fmax(radii[0], fmax(radii[1], radii[2]));
    shape->curved = true;
    if (least == greatest) {
        build_capsule(shape, least, 0);
        return;
    }
    shape->core = CZ_CORE_ELLIPSOID;
    shape->half = cz_vec3_load(radii);
    shape->rounding = least * least / greatest;
    shape->diameter = 2 * greatest;
}

/* The points are kept about the middle of their box, so that rounding follows the hull's own size. */
static bool build_hull(cz_convex *shape, const double *vertices, size_t count)
{
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * count; i++) {
        low[i % 3] = cz_lesser(vertices[i], low[i % 3]);
        high[i % 3] = cz_greater(vertices[i], high[i % 3]);
    }
    shape->core = CZ_CORE_HULL;
    shape->half = cz_scale(cz_sub(cz_vec3_load(high), cz_vec3_load(low)), 0.5);
    shape->centre = cz_scale(cz_add(cz_vec3_load(high), cz_vec3_load(low)), 0.5);
    shape->centre_extent = fmax(fabs(shape->centre.x), fmax(fabs(shape->centre.y), fabs(shape->centre.z)));
    cz_vec3 *points = cz_allocate(count, sizeof *points);
    if (!points) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        points[i] = cz_sub(cz_vec3_load(&vertices[3 * i]), shape->centre);
    }
    bool built = cz_hull_build(&shape->hull, points, count);
    cz_free(points);
    shape->diameter = shape->hull.diameter;
    return built;
}

static bool build_core(cz_convex *shape, const cz_shape_def *def)
{
    switch (def->type) {
    case CZ_SHAPE_SPHERE:
        build_capsule(shape, def->radius, 0);
        break;
    case CZ_SHAPE_CAPSULE:
        build_capsule(shape, def->radius, def->length);
        break;
    case CZ_SHAPE_BOX:
        shape->core = CZ_CORE_BOX;
        shape->half = cz_scale(cz_vec3_load(def->size), 0.5);
        shape->diameter = 2 * cz_length(shape->half);
        break;
    case CZ_SHAPE_CYLINDER:
        build_cylinder_or_cone(shape, CZ_CORE_CYLINDER, def->radius, def->length);
        break;
    case CZ_SHAPE_CONE:
        build_cylinder_or_cone(shape, CZ_CORE_CONE, def->radius, def->length);
        break;
    case CZ_SHAPE_ELLIPSOID:
        build_ellipsoid(shape, def->radii);
        break;
    case CZ_SHAPE_PLANE:
        shape->core = CZ_CORE_PLANE;
        break;
    case CZ_SHAPE_CONVEX:
        return build_hull(shape, def->vertices, def->vertex_count);
    default:
        break;
    }
    return true;
}

static void place_elements(cz_convex *shape)
{
    cz_vec3 half = shape->half;
    for (uint32_t i = 0; i < CZ_COUNT_OF(shape->element_centres); i++) {
        if (shape->core == CZ_CORE_BOX) {
            shape->element_centres[i] =
                (cz_vec3){cz_signed_by_bit(half.x, i), cz_signed_by_bit(half.y, i >> 1),
                          cz_signed_by_bit(half.z, i >> 2)};
        } else if (shape->element_count == 2) {
            shape->element_centres[i].z = cz_signed_by_bit(half.z, i);
        }
    }
}

static void find_inner_ball(cz_convex *shape)
{
    cz_vec3 half = shape->half;
    shape->inner_radius = fmin(half.x, fmin(half.y, half.z));
    if (shape->core == CZ_CORE_HULL) {
        shape->inner_radius = cz_hull_inner_ball(&shape->hull, &shape->inner_centre);
    } else if (shape->core == CZ_CORE_CONE) {
        shape->inner_radius = 2 * half.x * half.z / (half.x + sqrt(half.x * half.x + 4 * half.z * half.z));
        shape->inner_centre.z = shape->inner_radius - half.z;
    } else if (shape->core == CZ_CORE_ELLIPSOID) {
        shape->inner_radius -= shape->rounding;
    }
}

bool cz_convex_build(cz_convex *shape, const cz_shape_def *def)
{
    static const uint8_t counts[CZ_CORE_PLANE + 1] = {
        [CZ_CORE_POINT] = 1, [CZ_CORE_SEGMENT] = 2,  [CZ_CORE_ELLIPSOID] = 1,
        [CZ_CORE_CONE] = 2,  [CZ_CORE_CYLINDER] = 2, [CZ_CORE_BOX] = 8};
    bool built = build_core(shape, def);
    shape->element_count = counts[shape->core] + shape->hull.vertex_count;
    if (built) {
        place_elements(shape);
        find_inner_ball(shape);
    }
    return built;
}

void cz_convex_free(cz_convex *shape)
{
    cz_hull_free(&shape->hull);
}
