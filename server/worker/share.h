/* One worker's part of one world. */
#ifndef CZ_WORKER_SHARE_H
#define CZ_WORKER_SHARE_H

#include "server/collision/broad/grid.h"
#include "server/worker/cavities/replicas.h"
#include "server/worker/exchange.h"
#include "server/worker/forces/forces.h"
#include "server/worker/meter.h"
#include "server/worker/pairs.h"
#include "server/worker/queries/monitors.h"
#include "server/worker/shapes.h"
#include "server/worker/thin/tick.h"
#include "server/worker/wide.h"

enum {
    CZ_DOP_VALUES = 2 * CZ_DOP_AXES
};

typedef struct cz_trails {
    bool sweeping; /* on this tick the world, or one of its bodies, is continuous */
    bool any,
        complete; /* whether any body may have one, and whether the last tick gave one to all that are held */
    cz_indices changed; /* the held bodies that have, on this tick */
} cz_trails;

typedef struct cz_share {
    const cz_outbox *outbox;
    uint64_t world, epoch, tick;
    cz_message *opening;
    cz_pb_open *placement; /* as it is now */
    uint32_t rank, ranks;

    cz_shape_table shapes;
    cz_body_table bodies;
    cz_ignored ignored;
    cz_grid grid;
    cz_wide wide;
    cz_overlaps overlaps;
    size_t counted_overlaps; /* of those, against the limit */
    cz_pair_table pairs;
    cz_forces forces;
    cz_thin_tick thin;
    cz_trails trails;
    cz_monitors monitors;
    cz_cavities cavities;
    cz_meter meter;

    cz_peer *peers; /* by rank; of this worker's own, only the tally is used */
    cz_round round;
    cz_indices borderers; /* moving bodies that have reached a peer's zones this tick, and so may migrate */
    cz_indices deforming; /* bodies, held or not, that have the vertices of the tick before */
    cz_words wanted;      /* rank << 32 | slot: a held body whose pose a peer needs this tick */

    uint64_t revision;                    /* rises whenever a held body may have changed, come or gone */
    struct cz_search_index *search_index; /* NULL until there is a search */
    struct cz_search_turn *search_turn;   /* NULL unless one is under way, which later commands wait for */

    /* The coordinator's commands. */
    CZ_ARRAY(cz_message *) commands; /* that wait, in any order */
    uint64_t obeyed;                 /* how many */
    uint64_t world_revision;         /* as in the last of those */
    cz_words built_revisions;        /* of the NewShapes that are ready, until their commands come */

    /* The clock's. */
    struct cz_autonomy *autonomy; /* NULL on the other clocks */
    cz_message *findings;         /* of the tick that is running */
    uint32_t instalment_pairs;    /* as in its command */
    uint64_t digest;              /* of its contacts so far */
    bool ticking, wants_profile, replaying, owes_checkpoint;
} cz_share;

/* Starts an epoch from an Open note. It takes the shapes of the epoch before, if those still serve. */
cz_status cz_share_create(const cz_outbox *outbox, cz_node self, cz_message *opening, cz_share *before,
                          cz_share **share, cz_error *error);

void cz_share_free(cz_share *share);

static inline bool cz_share_has_forces(const cz_share *share)
{
    return share->forces.timing.substeps > 0;
}

static inline cz_pair_tick cz_share_pair_tick(const cz_share *share)
{
    const cz_pb_world_settings *settings = share->placement->settings;
    return (cz_pair_tick){.tick = share->tick,
                          .world_margin = settings->margin,
                          .rank = share->rank,
                          .autonomous = share->autonomy,
                          .sweeping = share->trails.sweeping,
                          .continuous = settings->continuous,
                          .dt = settings->dt};
}

static inline bool cz_share_holds(const cz_share *share, uint32_t slot)
{
    return share->bodies.records.items[slot].holder == share->rank;
}

static inline bool cz_share_pairs_them(const cz_share *share, const cz_body *a, const cz_body *b)
{
    return cz_filters_pass(a, b) &&
           !cz_ignored_has(&share->ignored, CZ_MIN(a->id, b->id), CZ_MAX(a->id, b->id));
}

/* False when memory has run out. */
static inline bool cz_share_want(cz_share *share, uint32_t slot, uint32_t rank)
{
    return cz_array_push(&share->wanted, (uint64_t)rank << 32 | slot);
}

/* A note of this world, epoch and tick, whose body the caller makes. NULL when memory has run out. */
cz_message *cz_share_note(const cz_share *share, cz_pb_note_case body);

/* Sends the note if it was `written`, and releases it. Otherwise memory has run out. */
cz_status cz_share_send(cz_share *share, cz_node to, cz_message *note, bool written, cz_error *error);

/* Completes the tick's findings, and sends them. */
cz_status cz_share_send_findings(cz_share *share, cz_error *error);

#endif
