/* Reading validated world settings. */
#ifndef CZ_PROTO_SETTINGS_H
#define CZ_PROTO_SETTINGS_H

#include "proto/schema.h"
#include "server/base/vec3.h"

static inline cz_vec3 cz_settings_gravity(const cz_pb_world_settings *settings)
{
    return settings->n_gravity ? cz_vec3_load(settings->gravity) : (cz_vec3){0, 0, -CZ_DEFAULT_GRAVITY};
}

#endif
