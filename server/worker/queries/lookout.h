/* One worker's pairs of one monitor, each with a population of its own. It holds on to all that it uses, so
 * it may run on any thread, and outlast its world. */
#ifndef CZ_WORKER_QUERIES_LOOKOUT_H
#define CZ_WORKER_QUERIES_LOOKOUT_H

#include "server/worker/queries/sightings.h"
#include "server/worker/shapes.h"

typedef struct cz_lookout cz_lookout;

/* Pairs are dealt out in turn. A monitor's deal does not change when others come and go. */
static inline uint32_t cz_rank_of_pair(const cz_pb_monitor *monitor, size_t pair, uint32_t ranks)
{
    return (uint32_t)((monitor->id + pair) % ranks);
}

/* The definition's root is a Monitor. NULL when memory has run out. */
cz_lookout *cz_lookout_create(cz_message *definition, uint32_t rank, uint32_t ranks);
void cz_lookout_free(cz_lookout *lookout);

size_t cz_lookout_pair_count(const cz_lookout *lookout);

/* One of a monitor's bodies on a tick, with its shape. It is zeroed if either is unknown. */
typedef struct cz_glimpse {
    cz_appearance sighting;
    cz_shape_entry shape;
} cz_glimpse;

void cz_glimpse_copy(cz_glimpse *to, const cz_glimpse *from);

/* Gives it all the monitor's bodies, in their order. Returns whether any of its own has changed. */
bool cz_lookout_show(cz_lookout *lookout, const cz_glimpse *glimpses, uint64_t tick);

/* Its gaps at the poses last shown, as a part of the message. `round` keys its random numbers. NULL when
 * memory has run out. */
cz_pb_gaps *cz_lookout_run(cz_lookout *lookout, uint64_t round, cz_message *message);

/* These are false when memory has run out. The second takes only the populations of its own pairs. */
bool cz_lookout_save(const cz_lookout *lookout, cz_message *message, cz_pb_saved_monitor *saved);
bool cz_lookout_restore(cz_lookout *lookout, const cz_pb_saved_monitor *saved);

#endif
