/* Shapes whose vertices a file describes, and does not list. */
#ifndef CZ_PROTO_TEXT_GENERATED_H
#define CZ_PROTO_TEXT_GENERATED_H

#include "proto/text/values.h"

/* For a shape that has all that its text lists: makes a cable's links, a cloth's grid or a mesh's turned
 * profile, and the fabric. Any of their keys that does not suit the type is refused. */
cz_status cz_source_generate(cz_source source, cz_arena *arena, cz_pb_shape *shape);

#endif
