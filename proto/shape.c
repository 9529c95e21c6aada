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

double cz_shape_width(const cz_pb_shape *shape)
{
    double width = (cz_shape_type)shape->type == CZ_SHAPE_CAPSULE ? shape->length + 2 * shape->radius
                                                                  : fmax(shape->length, 2 * shape->radius);
    for (size_t axis = 0; axis < 3; axis++) {
        width = fmax(width, shape->n_size ? shape->size[axis] : 0);
        width = fmax(width, shape->n_radii ? 2 * shape->radii[axis] : 0);
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = axis; i < shape->n_vertices; i += 3) {
            low = fmin(low, shape->vertices[i]);
            high = fmax(high, shape->vertices[i]);
        }
        width = fmax(width, high - low);
    }
    return width;
}
