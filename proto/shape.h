/* Shape definitions to and from messages. */
#ifndef CZ_PROTO_SHAPE_H
#define CZ_PROTO_SHAPE_H

#include "proto/message.h"

/* Points into the definition, and has only the fields that its type uses. */
cz_pb_shape cz_shape_view(const cz_shape_def *def);

/* Points into a shape that has been validated. */
cz_shape_def cz_shape_to_def(const cz_pb_shape *shape);

/* A copy that lives in `message`, or NULL when memory has run out. */
cz_pb_shape *cz_shape_copy(cz_message *message, const cz_pb_shape *shape);

/* The greatest and the least extent along its own axes; 0 for a plane. */
typedef struct cz_girth {
    double width, thickness;
} cz_girth;

cz_girth cz_shape_girth(const cz_pb_shape *shape);

#endif
