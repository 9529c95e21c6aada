/* The messages of cavities and mobiles: their checks, and their definitions. */
#ifndef CZ_PROTO_CAVITIES_H
#define CZ_PROTO_CAVITIES_H

#include "proto/message.h"
#include "server/base/error.h"

enum {
    CZ_MAX_BISECTIONS = 52, /* as many as a double has digits */
    CZ_MAX_MOBILE_SUBSTEPS = 1000
};

static inline bool cz_shape_is_cavity(const cz_pb_shape *shape)
{
    return (cz_shape_type)shape->type == CZ_SHAPE_CAVITY;
}

/* For any shape, of which only a cavity has cells. It keeps a reader inside the arrays, and does no geometry.
 */
cz_status cz_validate_cells(const cz_pb_shape *shape, cz_error *error);

/* It points into the definition. */
cz_pb_mobile cz_mobile_view(const cz_mobile_def *def);

/* NULL stands for the defaults. Each message names the field at fault. */
cz_status cz_validate_mobile(const cz_pb_mobile *mobile, cz_error *error);

/* Whether a body with that shape and motion can be such a mobile. The message goes on from the body's name.
 */
cz_status cz_validate_mobile_body(cz_shape_type type, size_t vertex_count, cz_motion motion,
                                  cz_mobile_model model, cz_error *error);

cz_status cz_validate_enclosure(const cz_pb_enclosure *enclosure, cz_error *error);
cz_status cz_validate_carving(const cz_pb_carving *carving, cz_error *error);

/* These accept NULL. */
bool cz_bumps_are_sound(const cz_pb_bumps *table);
bool cz_toggled_are_sound(const cz_pb_toggled *table);
bool cz_mishaps_are_sound(const cz_pb_mishaps *table);

/* An empty table with room for so many rows. NULL when memory has run out. */
cz_pb_bumps *cz_bumps_create(cz_message *message, size_t rows);

#endif
