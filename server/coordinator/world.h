/* A world, as the coordinator has it, and its clients. */
#ifndef CZ_COORDINATOR_WORLD_H
#define CZ_COORDINATOR_WORLD_H

#include "server/coordinator/context.h"
#include "server/coordinator/registry.h"

typedef CZ_ARRAY(cz_message *) cz_messages;
typedef CZ_ARRAY(cz_call) cz_calls;

typedef struct cz_member {
    uint64_t session;
    bool driver, keep, creator;
    cz_call step; /* its open step, if it has one */
    uint64_t step_tick;
} cz_member;

typedef struct cz_scheduled_edit {
    uint64_t tick, session;
    cz_message *request;
    cz_call call; /* if the reply waits for the edit to be checked */
} cz_scheduled_edit;

typedef struct cz_inputs {
    uint64_t tick;        /* on which the accepted edits land */
    cz_messages accepted; /* edit requests that are in the registry and not yet with the workers */
    CZ_ARRAY(cz_scheduled_edit) scheduled; /* for later ticks, in order of arrival */
    uint64_t accepted_bytes, scheduled_bytes;
    CZ_ARRAY(cz_error) refusals, running_refusals;
} cz_inputs;

/* One worker of the present epoch. */
typedef struct cz_post {
    cz_message *answer; /* to what it was last sent */
    bool has_shapes;    /* those up to the catalog's last_sent */
    uint64_t zones, pairs;
} cz_post;

typedef struct cz_crew {
    cz_message *opening; /* the Open note, or NULL before the first epoch */
    cz_post *posts;      /* by rank */
    uint32_t count, answered;
    cz_messages saved; /* from the epoch before, to go out with the first command */
    /* What the placement was made for, and when to look at it again. */
    size_t planned_bodies, planned_workers;
    uint64_t review_tick;
} cz_crew;

typedef enum cz_stage {
    CZ_STAGE_IDLE,
    CZ_STAGE_SAVING,
    CZ_STAGE_OPENING,
    CZ_STAGE_STEPPING,
    CZ_STAGE_READING,
    CZ_STAGE_STOPPED
} cz_stage;

typedef struct cz_world_state {
    uint64_t id;
    cz_message *creation; /* owns the settings */
    cz_pb_world_settings *settings;
    uint64_t tick; /* the next to be reported */
    cz_stage stage;
    cz_error failure; /* why it stopped */

    CZ_ARRAY(cz_member) members;
    cz_catalog catalog;
    cz_registry registry;
    cz_inputs inputs;
    cz_crew crew;
    cz_calls readers, reading; /* waiting for a snapshot: the next one, and the one being taken */
    cz_message *report;        /* the last, which is also the list of live contacts */
    size_t live_contacts;
} cz_world_state;

static inline const cz_pb_open *cz_world_placement(const cz_world_state *world)
{
    return world->crew.opening ? world->crew.opening->note->open : NULL;
}

/* From a create_world request. NULL when memory has run out. */
cz_world_state *cz_world_state_create(uint64_t id, cz_message *request);

cz_member *cz_world_member(const cz_world_state *world, uint64_t session);
size_t cz_world_drivers(const cz_world_state *world);

/* Adds the member and answers its call. */
cz_status cz_world_admit(cz_context *context, cz_world_state *world, cz_member member, cz_call call,
                         cz_error *error);

/* Removes or orphans the member's bodies, and forgets it. */
cz_status cz_world_dismiss(cz_context *context, cz_world_state *world, cz_member *member, cz_error *error);

/* Refuses, with this reason, all that waits on the world and all that is asked of it later. */
void cz_world_stop(cz_context *context, cz_world_state *world, const cz_error *reason);

void cz_messages_clear(cz_messages *messages);

void cz_world_state_free(cz_world_state *world);

#endif
