/* One validator for each message: all that can be checked without knowing the receiver's state. */
#ifndef CZ_PROTO_VALIDATE_H
#define CZ_PROTO_VALIDATE_H

#include "proto/message.h"

cz_status cz_validate_request(const cz_pb_request *request, cz_error *error);
cz_status cz_validate_reply(const cz_pb_reply *reply, cz_error *error);
cz_status cz_validate_note(const cz_pb_note *note, cz_error *error);

/* Their parts. `what` says whose name it is, such as "a world". */
cz_status cz_validate_name(const char *name, const char *what, cz_error *error);
cz_status cz_validate_pose(const double *position, const double *orientation, cz_error *error);
cz_status cz_validate_shape(const cz_pb_shape *shape, cz_error *error);
cz_status cz_validate_shapes(cz_pb_shape *const *shapes, size_t count, cz_error *error);
cz_status cz_validate_settings(const cz_pb_world_settings *settings, cz_error *error);
cz_status cz_validate_query(const cz_pb_query *query, cz_error *error);

/* An edit's lengths and ids, without looking at each number. */
cz_status cz_validate_edit_layout(const cz_pb_edit *edit, cz_error *error);

/* Passes a status on, and names the row of the batch in a failure. */
cz_status cz_blame_row(cz_status status, const char *kind, size_t row, cz_error *error);

/* The table of an edit that has one, or NULL. */
cz_pb_bodies *cz_edit_bodies(const cz_pb_edit *edit);

#endif
