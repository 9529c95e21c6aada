/* One validator for each message: all that can be checked without knowing the receiver's state. */
#ifndef CZ_PROTO_VALIDATE_H
#define CZ_PROTO_VALIDATE_H

#include "proto/limits.h"
#include "proto/message.h"

/* Below this length a quaternion is a mistake, or rounding noise, and not a rotation to be normalised. */
#define CZ_SHORTEST_QUATERNION 1e-6

static inline bool cz_quaternion_is_zero(const double *q)
{
    return q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] <
           CZ_SHORTEST_QUATERNION * CZ_SHORTEST_QUATERNION;
}

/* With room for the rounding of many ticks. */
static inline bool cz_quaternion_is_unit(const double *q)
{
    return __builtin_fabs(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] - 1) < CZ_SHORTEST_QUATERNION;
}

bool cz_numbers_are_finite(const double *values, size_t count);

/* None is a NaN. A plane's are infinite. */
bool cz_bounds_are_numbers(const float *bounds, size_t count);

/* Whether cz_validate_numbers would pass them. */
bool cz_numbers_are_sound(const double *values, size_t count);

cz_status cz_validate_request(const cz_pb_request *request, const cz_limits *limits, cz_error *error);
cz_status cz_validate_reply(const cz_pb_reply *reply, cz_error *error);
cz_status cz_validate_note(const cz_pb_note *note, cz_error *error);

/* Their parts. `what` says whose name it is, such as "a world". */
cz_status cz_validate_name(const char *name, const char *what, cz_error *error);
cz_status cz_validate_pose(const double *position, const double *orientation, cz_error *error);
cz_status cz_validate_shape(const cz_pb_shape *shape, cz_error *error);
cz_status cz_validate_part_type(cz_shape_type type, cz_error *error);
cz_status cz_validate_shapes(cz_pb_shape *const *shapes, size_t count, cz_error *error);
cz_status cz_validate_shape_sizes(cz_pb_shape *const *shapes, size_t count, const cz_limits *limits,
                                  cz_error *error);
cz_status cz_validate_settings(const cz_pb_world_settings *settings, cz_error *error);
cz_status cz_validate_query(const cz_pb_query *query, cz_error *error);
cz_status cz_validate_edit(const cz_pb_edit *edit, cz_error *error);
cz_status cz_validate_deformations(const cz_pb_deformations *table, cz_error *error);
cz_status cz_validate_pins(const cz_pb_pins *table, bool releasing, cz_error *error);
cz_status cz_validate_thin_shape(const cz_pb_shape *shape,
                                 cz_error *error); /* after the checks for all types */
cz_status cz_validate_search(const cz_pb_search *search, cz_error *error);
cz_status cz_validate_inquiry(const cz_pb_inquiry *inquiry, cz_error *error);
cz_status cz_validate_found(const cz_pb_found *found, cz_error *error);
cz_status cz_validate_hits(const cz_pb_hits *hits, cz_error *error);
cz_status cz_validate_subscription(const cz_pb_subscription *subscription, cz_error *error);
cz_status cz_validate_news(const cz_pb_report *report, cz_error *error); /* its changes and wishes */
cz_status cz_validate_pair_count(uint64_t pairs, uint64_t max_pairs, cz_error *error);

/* The points that one tick finds between shapes that are not convex. */
cz_status cz_validate_site_points(uint64_t points, uint64_t max_pairs, cz_error *error);
cz_status cz_validate_ids(const uint64_t *ids, size_t count, cz_error *error);
cz_status cz_validate_rows(size_t rows, cz_error *error);
cz_status cz_validate_orientation(const double *q, cz_error *error);

/* `what` names the value, such as "the position". The numbers must be finite and within the limit. */
cz_status cz_validate_numbers(const double *values, size_t count, const char *what, cz_error *error);
cz_status cz_validate_not_negative(double value, const char *what, cz_error *error);
cz_status cz_validate_size(double value, bool may_be_zero, const char *what, cz_error *error);

/* Whether a table has every column, leaving aside the names. */
bool cz_bodies_are_complete(const cz_pb_bodies *bodies);

bool cz_state_is_sound(const cz_pb_state *state);

/* These accept NULL. */
bool cz_deformations_are_sound(const cz_pb_deformations *table);
bool cz_notices_are_sound(const cz_pb_notices *table);
bool cz_forms_are_sound(const cz_pb_forms *table);

/* For the bodies of a state that is sound. */
bool cz_saved_numbers_are_sound(const cz_pb_bodies *bodies);

/* An edit's lengths and ids, without looking at each number. */
cz_status cz_validate_edit_layout(const cz_pb_edit *edit, cz_error *error);

/* Passes a status on, and names the row of the batch in a failure. */
cz_status cz_blame_row(cz_status status, const char *kind, size_t row, cz_error *error);

/* The table of an edit that has one, or NULL. */
cz_pb_bodies *cz_edit_bodies(const cz_pb_edit *edit);

#endif
