/* Clearance monitors: their pairs, their limits and their validators. */
#ifndef CZ_PROTO_MONITORS_H
#define CZ_PROTO_MONITORS_H

#include "proto/message.h"

/* docs/limits.md has the same figures for users. */
enum {
    CZ_MAX_MONITORS = 64, /* in one world */
    CZ_MAX_MONITOR_PAIRS = 1024,
    CZ_MAX_GAPS = 4096,
    CZ_MAX_PAIRS_GAPS = 1 << 18, /* of one monitor: its max_gaps times its pairs, which workers may send */
    CZ_MAX_POPULATION = 65536,
    CZ_MAX_PIONS = 1 << 20,            /* of one monitor: its population times its pairs */
    CZ_MAX_PION_GENERATIONS = 1 << 20, /* a pair's population times its generations */
    CZ_MAX_SHOWN_PIONS = 1024          /* of one monitor */
};

/* The ids of a monitor's two lists, as one. */
static inline size_t cz_monitor_body_count(const cz_pb_monitor *monitor)
{
    return monitor->n_bodies + monitor->n_against;
}

static inline cz_id cz_monitor_body(const cz_pb_monitor *monitor, size_t index)
{
    return index < monitor->n_bodies ? monitor->bodies[index] : monitor->against[index - monitor->n_bodies];
}

static inline size_t cz_monitor_pair_count(const cz_pb_monitor *monitor)
{
    return monitor->n_against ? monitor->n_bodies * monitor->n_against
                              : monitor->n_bodies * (monitor->n_bodies - 1) / 2;
}

/* Steps through its pairs of indices, from {0, 0}. False after the last. */
bool cz_monitor_next_pair(const cz_pb_monitor *monitor, uint32_t *indices);

/* The first of the ids that it has, or 0. */
cz_id cz_monitor_first_of(const cz_pb_monitor *monitor, const cz_id *ids, size_t count);

/* Whether a monitor can watch a body of this type. */
bool cz_shape_is_surface(cz_shape_type type);

cz_status cz_validate_monitor(const cz_pb_monitor *monitor, cz_error *error);
cz_status cz_validate_samples(const cz_pb_shape *shape,
                              cz_error *error); /* a cloud's or patches' own fields */

bool cz_gap_lists_are_sound(cz_pb_gaps *const *lists, size_t count);
bool cz_sightings_are_sound(cz_pb_sighting *const *sightings, size_t count);
bool cz_saved_monitors_are_sound(cz_pb_saved_monitor *const *monitors, size_t count);

/* Empty, with the monitor's id, name and distance, and room for so many gaps and pions. NULL when memory has
 * run out. */
cz_pb_gaps *cz_gaps_create(cz_message *message, const cz_pb_monitor *monitor, size_t gaps, size_t pions);

/* The same for a monitor that has lost a body. */
cz_pb_gaps *cz_gaps_of_ended(cz_message *message, const cz_pb_monitor *monitor, cz_id lost_body);

#endif
