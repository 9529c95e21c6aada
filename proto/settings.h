/* Reading validated world settings. */
#ifndef CZ_PROTO_SETTINGS_H
#define CZ_PROTO_SETTINGS_H

#include <collizone/types.h>

#include "proto/schema.h"
#include "server/base/vec3.h"

#define CZ_NOT_CONTINUOUS "cannot be continuous on the autonomous clock, which has no common ticks"

static inline cz_vec3 cz_settings_gravity(const cz_pb_world_settings *settings)
{
    return settings->n_gravity ? cz_vec3_load(settings->gravity) : (cz_vec3){0, 0, -CZ_DEFAULT_GRAVITY};
}

static inline bool cz_settings_are_autonomous(const cz_pb_world_settings *settings)
{
    return (cz_clock)settings->clock == CZ_CLOCK_AUTONOMOUS;
}

/* Seconds between a body's steps. */
static inline double cz_settings_period(const cz_pb_world_settings *settings, double rate)
{
    return rate > 0 && cz_settings_are_autonomous(settings) ? 1 / rate : settings->dt;
}

#endif
