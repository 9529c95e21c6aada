/* Shape definitions to and from messages. */
#ifndef CZ_PROTO_SHAPE_H
#define CZ_PROTO_SHAPE_H

#include "proto/message.h"
#include "server/base/vec3.h"

static inline bool cz_shape_is_thin(const cz_pb_shape *shape)
{
    return (cz_shape_type)shape->type == CZ_SHAPE_CABLE || (cz_shape_type)shape->type == CZ_SHAPE_CLOTH;
}

/* NULL stands for the default. */
cz_fabric_def cz_fabric_to_def(const cz_pb_fabric *fabric);

/* A view points into the caller's definition, and has only the fields that its type uses. A compound's parts
 * are put in `arena`. It has yet to be validated. */
cz_status cz_shape_view(cz_arena *arena, const cz_shape_def *def, cz_pb_shape *view, cz_error *error);

/* Points into a shape that has been validated, likewise. False when memory has run out. */
bool cz_shape_to_def(cz_arena *arena, const cz_pb_shape *shape, cz_shape_def *def);

/* A compound's part as a shape of its own, which points into it. */
cz_pb_shape cz_shape_of_part(const cz_pb_part *part);

/* Copies what a view points to into the message whose arena has its parts. False when memory has run out. */
bool cz_shape_keep(cz_message *message, cz_pb_shape *view);

/* Of a shape that need not be valid. A compound has its parts' vertices, and a height field two triangles for
 * each cell. */
size_t cz_shape_vertex_count(const cz_pb_shape *shape);
size_t cz_shape_triangle_count(const cz_pb_shape *shape);

/* The greatest and the least extent along its own axes; 0 for a plane. */
typedef struct cz_girth {
    double width, thickness;
    cz_vec3 middle; /* of those */
} cz_girth;

cz_girth cz_shape_girth(const cz_pb_shape *shape);

#endif
