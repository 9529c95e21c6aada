/* Callers' shape definitions, checked and put into messages. */
#ifndef CZ_CLIENT_LIB_SHAPE_H
#define CZ_CLIENT_LIB_SHAPE_H

#include "client/lib/defs.h"
#include "proto/message.h"

/* Gives `shapes` a copy of each, in `message`. */
cz_status cz_shapes_write(cz_message *message, const cz_shape_def *defs, size_t count, size_t stride,
                          cz_pb_shape ***shapes, cz_error *error);

#endif
