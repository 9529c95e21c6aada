/* A world, as the coordinator has it, and its clients. */
#ifndef CZ_COORDINATOR_WORLD_H
#define CZ_COORDINATOR_WORLD_H

#include "server/coordinator/context.h"
#include "server/coordinator/journal.h"
#include "server/coordinator/ledger.h"
#include "server/coordinator/mirror.h"
#include "server/coordinator/monitors.h"
#include "server/coordinator/searches.h"
#include "server/coordinator/selection.h"
#include "server/coordinator/tape.h"
#include "server/coordinator/wishes.h"

typedef CZ_ARRAY(cz_call) cz_calls;

/* A client's place in a world's reports. */
typedef struct cz_reader {
    uint64_t tick;   /* of the next that it gets */
    cz_call call;    /* its open step or poll, if it has one */
    bool started;    /* it has had one */
    bool named_tick; /* it chose where to start */
    bool placed;     /* if it follows the bodies: a keyframe has been made for its start */
    bool resumed; /* the service has been restarted since its last, so its client may know its place better */
    bool rewound; /* for its next report */
    /* A reply from this tick on has said so, and may not have arrived. */
    bool telling;
    uint64_t told_tick;
    cz_selection selection;
} cz_reader;

typedef struct cz_member {
    uint64_t session, client;
    uint64_t incarnation; /* the last that it has been told */
    bool driver, keep, creator;
    cz_message *subscribed; /* with its Subscription for a root, or NULL */
    cz_reader steps, subscription;
    cz_wishes wishes;
    cz_tape tape;
} cz_member;

/* Every body of one tick, from which a reader that follows the bodies can start. */
typedef struct cz_keyframe {
    uint64_t tick;
    cz_message *changes;
} cz_keyframe;

/* The latest reports, oldest first, from `first` on. */
typedef struct cz_history {
    cz_messages reports;
    size_t first;
    cz_ledger ledger;                /* their contacts */
    CZ_ARRAY(cz_keyframe) keyframes; /* oldest first; each report after one has its Changes */
    size_t bytes;                    /* beside the ledger's */
} cz_history;

typedef struct cz_clock_state {
    bool started;    /* it has had its drivers */
    bool timed;      /* the next tick has a time */
    double due_time; /* when it runs, whoever has asked for it; on the autonomous clock, when it started */
    double time;     /* of the tick that is running, in the world's own seconds */
    cz_words late;   /* the drivers that the running tick did not wait for */
} cz_clock_state;

typedef struct cz_scheduled_edit {
    uint64_t tick, client;
    cz_message *request;
    cz_call call; /* if the reply waits for the edit to be checked */
} cz_scheduled_edit;

typedef struct cz_refusal {
    uint64_t client, request;
    cz_error error;
} cz_refusal;

typedef CZ_ARRAY(cz_refusal) cz_refusals;

typedef struct cz_inputs {
    uint64_t tick;        /* on which the accepted edits land */
    cz_messages accepted; /* edit requests that are in the registry and not yet with the workers */
    CZ_ARRAY(cz_scheduled_edit) scheduled; /* for later ticks, in order of arrival */
    uint64_t accepted_bytes, scheduled_bytes;
    bool pushed; /* `tick` has motion that would act twice if it were sent twice */
    cz_refusals refusals, running_refusals;
} cz_inputs;

/* One worker's instalments of the running tick. */
typedef struct cz_stream {
    cz_messages instalments; /* by index; NULL until it has come, and once it has been collated */
    size_t next, row;        /* the first that has not been */
    uint64_t most_rows;
} cz_stream;

/* One worker of the present epoch. */
typedef struct cz_post {
    cz_message *answer; /* to a stage other than a step */
    bool has_shapes;    /* those up to the catalog's last_sent */
    bool owes_checkpoint;
    uint32_t parts_heard, parts; /* of that; the number of all is 0 until the last has come */
    uint64_t zones, pairs;
    uint64_t commands;    /* sent so far */
    cz_message *findings; /* that are in no report yet */
    cz_stream stream;

    double excess; /* by how much its load has been over the mean since the last profiles, in sum */
    double planned, surprise; /* its load by the last cuts' profiles, and how much more it has lately had than
                               * that, over the mean */
    double pace;              /* its recent seconds for a unit of work, or 0 */

    /* On the autonomous clock. */
    bool called; /* the next command is a step for it */
    bool stepping, has_stepped;
    uint64_t asked_tick, asked_command; /* of its last step */
    double asked_time, next_time;       /* in the world's time */
    uint64_t strays;
} cz_post;

typedef struct cz_crew {
    cz_message *opening;   /* the Open note, or NULL before the first epoch */
    cz_pb_open *placement; /* as it is now */
    cz_post *posts;        /* by rank */
    uint32_t count, answered;
    uint64_t first_tick;       /* that it reports */
    uint64_t revision;         /* as in Command */
    cz_message *collated;      /* the running tick's contacts so far, if they come in instalments */
    size_t collated_room;      /* in rows */
    uint32_t instalment_pairs; /* as in the step's commands */
    cz_messages saved;         /* the checkpoint, until it goes out with the first command */
    bool shapes_unconfirmed;   /* some have come or gone since all workers last answered */
    /* What the placement was made for, and when to look at it again. */
    size_t planned_bodies;
    uint64_t burden; /* on each of its workers */
    uint64_t roster; /* the context's, when it last looked for better workers */
    uint64_t review_tick;
    double opened_time;
    uint64_t first_crowding, crowding; /* as in Findings: on the epoch's first tick, and on the last */
    uint64_t cut_tick;                 /* when the cuts were made */
    bool recut, wants_profiles;        /* for the next step's commands */
} cz_crew;

/* Seconds. */
#define CZ_TICK_BOUNDS                                                                                       \
    {                                                                                                        \
        1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10             \
    }

/* As in Overview.World. */
typedef struct cz_world_figures {
    uint64_t epochs, rebalances, recoveries, replayed_ticks, checkpoints;
    double recovery_seconds, checkpoint_seconds;
    double tick_start, tick_seconds;
    uint64_t tick_counts[sizeof(double[]) CZ_TICK_BOUNDS / sizeof(double) + 1];
} cz_world_figures;

typedef enum cz_stage {
    CZ_STAGE_IDLE,
    CZ_STAGE_SAVING,
    CZ_STAGE_OPENING,
    CZ_STAGE_REPLAYING,
    CZ_STAGE_STEPPING,
    CZ_STAGE_READING,
    CZ_STAGE_SEARCHING,
    CZ_STAGE_STOPPED
} cz_stage;

typedef struct cz_recovery {
    bool under_way;
    cz_stage interrupted;
    double start_time;
    size_t steps, edits; /* how many of the journal's have been replayed, and sent */
    cz_id_map holders;   /* the registry is ahead of the replay, and may not have its bodies */
    uint64_t struck_tick;
    int strikes; /* workers that died in that tick, in turn */
} cz_recovery;

/* What the store has of a world. */
typedef struct cz_filing {
    uint64_t issued,
        applied;     /* the serials of its last entries: sent to the store, and taken into the world */
    bool exact;      /* one of those in between must land on the tick that it names */
    bool doomed;     /* its records are being erased */
    bool changed;    /* since its last archive was drafted */
    bool closed;     /* the archive for a shut-down has been drafted */
    double due_time; /* of the next archive */
    struct cz_shelved {
        uint64_t tick;
        cz_id last_shape;
        size_t shapes; /* with those that have been removed since */
    } kept, sent;
    bool sending, failing;
    double send_time;
} cz_filing;

typedef struct cz_export {
    cz_call call;
    bool record;
    bool drafted;
} cz_export;

/* An archive that waits for its checkpoint. */
typedef struct cz_draft {
    cz_message *record; /* or NULL */
    uint64_t serial;    /* of the last entry that is in it */
    bool for_store, has_report;
    bool sealed; /* it is for a shut-down */
    bool pushed; /* it has pushes that a driver would send again after a crash */
} cz_draft;

typedef struct cz_world_state {
    uint64_t id, incarnation;
    cz_message *creation; /* owns the settings */
    cz_pb_world_settings *settings;
    uint64_t tick; /* the next to be reported */
    cz_stage stage;
    cz_error failure; /* why it stopped */
    bool deleted;     /* it stays only for members that have reports still to read */
    uint64_t last_client;

    CZ_ARRAY(cz_member) members;
    cz_catalog catalog;
    cz_registry registry;
    cz_monitor_table monitors;
    cz_inputs inputs;
    cz_crew crew;
    cz_journal journal;
    cz_recovery recovery;
    bool rewound; /* for the next report */
    cz_filing filing;
    cz_draft draft;
    CZ_ARRAY(cz_export) exports;
    cz_calls readers, reading; /* waiting for a snapshot: the next one, and the one being taken */
    cz_message *snapshot;      /* the one being taken */
    cz_searches searches;
    cz_stage last_turn; /* ticks, snapshots and searches take turns when several are wanted */
    int wanted_bodies;  /* a Command.Wanted for the next tick, or 0 */
    cz_clock_state clock;
    cz_history history;
    cz_mirror mirror;
    cz_world_figures figures;
} cz_world_state;

static inline const cz_pb_open *cz_world_placement(const cz_world_state *world)
{
    return world->crew.placement;
}

static inline bool cz_world_is_lockstep(const cz_world_state *world)
{
    return (cz_clock)world->settings->clock == CZ_CLOCK_LOCKSTEP;
}

/* Whether a member's open step is for the next tick that has not started. */
static inline bool cz_member_has_asked(const cz_world_state *world, const cz_member *member)
{
    return member->steps.call.session && member->steps.tick == world->inputs.tick;
}

/* Whether its next tick waits for an entry to reach the disk. */
static inline bool cz_world_is_held(const cz_world_state *world)
{
    return world->filing.applied < world->filing.issued && world->filing.exact;
}

/* It copies the settings. NULL when memory has run out. */
cz_world_state *cz_world_state_create(const cz_context *context, uint64_t id,
                                      const cz_pb_world_settings *settings);

cz_member *cz_world_member(const cz_world_state *world, uint64_t session);
size_t cz_world_drivers(const cz_world_state *world);

/* Fails with the reason why it has stopped. */
cz_status cz_world_check_running(const cz_world_state *world, cz_error *error);

/* Adds the member and answers its call. */
cz_status cz_world_admit(cz_context *context, cz_world_state *world, cz_member member, cz_call call,
                         cz_error *error);

/* Answers with REWOUND, and is true, if the request comes from a driver that has yet to hear of a restart. */
bool cz_world_turn_back(cz_context *context, const cz_world_state *world, cz_member *member, cz_call call,
                        const cz_pb_request *request);

/* Puts a request that has changed the world on its members' tapes. */
void cz_world_record(cz_world_state *world, cz_message *request);

/* Removes or orphans the member's bodies, and forgets it. */
cz_status cz_world_dismiss(cz_context *context, cz_world_state *world, cz_member *member, cz_error *error);

/* Refuses, with this reason, all that waits on the world and all that is asked of it later. */
void cz_world_stop(cz_context *context, cz_world_state *world, const cz_error *reason);

/* A reply of no ids yet, with room for `count`. NULL when memory has run out. */
cz_message *cz_ids_reply_create(size_t count);

void cz_world_state_free(cz_world_state *world);

#endif
