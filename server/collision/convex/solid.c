/* Volumes and moments of inertia of the convex shapes. */
#include <string.h>

#include "server/collision/convex/shape.h"

#define PI 3.14159265358979323846

/* From the mean squares of a coordinate across the z axis and of one along it. */
static cz_bulk about_z(double measure, double across, double along)
{
    return (cz_bulk){.measure = measure,
                     .axes = {0, 0, 0, 1},
                     .widths = {sqrt(12 * across), sqrt(12 * across), sqrt(12 * along)}};
}

static cz_bulk capsule_bulk(double r, double length)
{
    if (r == 0) {
        return about_z(length, 0, length * length / 12);
    }
    double reach = length + 4 * r / 3;
    double tube = length / reach; /* shares of the mass */
    double caps = 1 - tube;
    return about_z(PI * r * r * reach, tube * (r * r / 4) + caps * (r * r / 5),
                   tube * (length * length / 12) + caps * (r * r / 5 + length * (length / 4 + 3 * r / 8)));
}

static cz_bulk stretched_bulk(cz_vec3 half, double volume_factor, double width_factor)
{
    cz_bulk bulk = {.measure = volume_factor, .axes = {0, 0, 0, 1}};
    cz_vec3_store(bulk.widths, cz_scale(half, 2));
    for (int i = 0; i < 3; i++) {
        bulk.measure *= bulk.widths[i] > 0 ? bulk.widths[i] : 1;
        bulk.widths[i] *= width_factor;
    }
    return bulk;
}

/* Also gives the distance of the farthest point from the centre. */
static cz_bulk bulk_of(const cz_convex *shape, double *radius)
{
    double r = shape->half.x;
    double length = 2 * shape->half.z;
    *radius = shape->diameter / 2;
    switch (shape->core) {
    case CZ_CORE_BOX:
        return stretched_bulk(shape->half, 1, 1);
    case CZ_CORE_ELLIPSOID:
        return stretched_bulk(shape->half, PI / 6, sqrt(0.6));
    case CZ_CORE_CYLINDER:
        return about_z(PI * r * r * (length > 0 ? length : 1), r * r / 4, length * length / 12);
    case CZ_CORE_CONE: {
        cz_bulk bulk = about_z(PI * r * r * length / 3, 3 * r * r / 20, 3 * length * length / 80);
        bulk.centre.z = -length / 4;
        *radius = fmax(3 * length / 4, sqrt(r * r + length * length / 16));
        return bulk;
    }
    case CZ_CORE_HULL:
        *radius = 0;
        for (uint32_t i = 0; i < shape->hull.vertex_count; i++) {
            *radius = fmax(*radius, cz_length(cz_sub(shape->hull.vertices[i], shape->hull.bulk.centre)));
        }
        return shape->hull.bulk;
    default:
        return capsule_bulk(shape->rounding, length);
    }
}

void cz_convex_solid(const cz_convex *shape, cz_solid *solid)
{
    *solid = (cz_solid){.axes = {0, 0, 0, 1}};
    if (shape->diameter == 0) {
        return;
    }
    cz_bulk bulk = bulk_of(shape, &solid->radius);
    double least = CZ_LEAST_THICKNESS * shape->diameter;
    solid->volume = bulk.measure;
    solid->thickness = INFINITY;
    for (int i = 0; i < 3; i++) {
        if (bulk.widths[i] < least) {
            solid->volume *= bulk.widths[i] > 0 ? least / bulk.widths[i] : least;
            bulk.widths[i] = least;
        }
        solid->thickness = fmin(solid->thickness, bulk.widths[i]);
    }
    for (int i = 0; i < 3; i++) {
        double a = bulk.widths[(i + 1) % 3];
        double b = bulk.widths[(i + 2) % 3];
        solid->moments[i] = (a * a + b * b) / 12;
    }
    cz_vec3_store(solid->centre, cz_add(shape->centre, bulk.centre));
    memcpy(solid->axes, bulk.axes, sizeof solid->axes);
    solid->round = shape->core == CZ_CORE_POINT;
    solid->curved = shape->curved;
}
