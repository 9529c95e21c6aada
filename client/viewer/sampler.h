/* The latest picture of a world, however fast that runs. A new subscription starts with all of the latest
 * tick, so the sampler subscribes again for each picture, and never has ticks to catch up on. While the world
 * stands still it reads the bodies now and then, to show edits that wait for the next tick. */
#ifndef CZ_VIEWER_SAMPLER_H
#define CZ_VIEWER_SAMPLER_H

#include <collizone/collizone.h>

typedef struct cz_sampler {
    cz_world *world;
    cz_report *report; /* of the latest tick, or NULL. It has no bodies if that ran before anyone watched */
    cz_bodies *read;   /* the latest reading, or NULL */
    bool shows_read;   /* the picture has those bodies, and not the report's */
    bool stalled;      /* set by the owner: the world has no worker to read from */
    bool held;         /* and this: the viewer sets its pace */
    double cost;       /* seconds that the picture took to get */

    bool subscribed, dozing;
    double tick_time, read_time; /* when the report came; when the next reading is due */
} cz_sampler;

/* Free it even if this fails. */
cz_status cz_sampler_start(cz_sampler *sampler, cz_world *world, cz_error *error);

/* Waits up to so many seconds for a newer picture. */
cz_status cz_sampler_look(cz_sampler *sampler, double wait, bool *fresh, cz_error *error);

/* Spares the service its work for this reader, until the next look. */
cz_status cz_sampler_doze(cz_sampler *sampler, cz_error *error);

/* NULL until there is a picture. */
const cz_bodies *cz_sampler_bodies(const cz_sampler *sampler);

/* Whether no tick has come for a while. */
bool cz_sampler_is_still(const cz_sampler *sampler);

/* A body's row, or -1. `bodies` may be NULL. */
ptrdiff_t cz_bodies_find(const cz_bodies *bodies, cz_id id);

void cz_sampler_free(cz_sampler *sampler);

#endif
