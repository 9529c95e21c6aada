#include "proto/shape.h"

#include <math.h>
#include <string.h>

cz_pb_shape cz_shape_view(const cz_shape_def *def)
{
    cz_pb_shape shape = COLLIZONE__V1__SHAPE__INIT;
    CZ_SET(&shape, type, (Collizone__V1__Shape__Type)def->type);
    switch (def->type) {
    case CZ_SHAPE_CAPSULE:
    case CZ_SHAPE_CYLINDER:
    case CZ_SHAPE_CONE:
        CZ_SET(&shape, length, def->length);
        CZ_SET(&shape, radius, def->radius);
        break;
    case CZ_SHAPE_SPHERE:
        CZ_SET(&shape, radius, def->radius);
        break;
    case CZ_SHAPE_BOX:
        shape.n_size = 3;
        shape.size = (double *)def->size;
        break;
    case CZ_SHAPE_ELLIPSOID:
        shape.n_radii = 3;
        shape.radii = (double *)def->radii;
        break;
    case CZ_SHAPE_CONVEX:
        shape.n_vertices = def->vertices ? 3 * CZ_MIN(def->vertex_count, SIZE_MAX / 3) : 0;
        shape.vertices = (double *)def->vertices;
        break;
    default:
        break;
    }
    return shape;
}

cz_shape_def cz_shape_to_def(const cz_pb_shape *shape)
{
    cz_shape_def def = {.struct_size = sizeof def,
                        .type = (cz_shape_type)shape->type,
                        .radius = shape->radius,
                        .length = shape->length,
                        .vertices = shape->vertices,
                        .vertex_count = shape->n_vertices / 3};
    if (shape->n_size) {
        memcpy(def.size, shape->size, sizeof def.size);
    }
    if (shape->n_radii) {
        memcpy(def.radii, shape->radii, sizeof def.radii);
    }
    return def;
}

cz_pb_shape *cz_shape_copy(cz_message *message, const cz_pb_shape *shape)
{
    cz_pb_shape *copy = cz_arena_copy(&message->arena, shape, 1, sizeof *shape);
    bool copied = copy && CZ_COPY(message, copy, size, shape->size, shape->n_size) &&
                  CZ_COPY(message, copy, radii, shape->radii, shape->n_radii) &&
                  CZ_COPY(message, copy, vertices, shape->vertices, shape->n_vertices);
    return copied ? copy : NULL;
}

/* Of the box round it, along its own axes. */
static double extent(const cz_pb_shape *shape, size_t axis)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = axis; i < shape->n_vertices; i += 3) {
        low = fmin(low, shape->vertices[i]);
        high = fmax(high, shape->vertices[i]);
    }
    switch ((cz_shape_type)shape->type) {
    case CZ_SHAPE_CONVEX:
        return high - low;
    case CZ_SHAPE_BOX:
        return shape->size[axis];
    case CZ_SHAPE_ELLIPSOID:
        return 2 * shape->radii[axis];
    case CZ_SHAPE_CYLINDER:
    case CZ_SHAPE_CONE:
        return axis == 2 ? shape->length : 2 * shape->radius;
    default:
        return 2 * shape->radius + (axis == 2 ? shape->length : 0);
    }
}

cz_girth cz_shape_girth(const cz_pb_shape *shape)
{
    double extents[3] = {extent(shape, 0), extent(shape, 1), extent(shape, 2)};
    return (cz_girth){fmax(extents[0], fmax(extents[1], extents[2])),
                      fmin(extents[0], fmin(extents[1], extents[2]))};
}
