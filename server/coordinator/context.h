/* What every part of the coordinator works with: the outside, the clients and the workers. */
#ifndef CZ_COORDINATOR_CONTEXT_H
#define CZ_COORDINATOR_CONTEXT_H

#include "proto/limits.h"
#include "proto/usage.h"
#include "server/coordinator/deposits.h"
#include "server/coordinator/loss.h"
#include "server/coordinator/sessions.h"

typedef struct cz_worker_record {
    cz_node id;
    char *address, *simd;
    uint32_t worlds; /* that it has a part of */
    uint64_t burden; /* the sum of those worlds' burdens on each of their workers */
    bool local;      /* in the coordinator's process */
    bool draining;
    uint64_t steps;
    cz_usage_totals spent;
} cz_worker_record;

typedef struct cz_context {
    cz_outbox outbox;
    cz_limits limits;
    cz_sessions sessions;
    CZ_ARRAY(cz_worker_record) workers; /* in the order in which they joined */
    size_t available;                   /* those that are not draining */
    uint64_t roster;                    /* rises when one becomes available */
    uint32_t instalment_pairs;
    uint32_t checkpoint_ticks; /* 0: as the replay time calls for */
    uint64_t last_epoch;
    cz_deposits deposits;
    bool closing;     /* the service is shutting down */
    bool closed;      /* and no request waits for the store any more */
    uint64_t suspect; /* the world that is having its last try at a tick, or 0 */
    double now;
    double alarm; /* nothing falls due before this */
} cz_context;

static inline bool cz_context_has_store(const cz_context *context)
{
    return context->outbox.keep;
}

/* It differs from run to run. */
static inline uint64_t cz_context_incarnation(const cz_context *context)
{
    return context->sessions.seed | 1;
}

static inline void cz_context_wake_at(cz_context *context, double time)
{
    context->alarm = CZ_MIN(context->alarm, time);
}

cz_status cz_context_add_worker(cz_context *context, cz_node id, const char *address, const char *simd,
                                bool local, cz_error *error);
cz_worker_record *cz_context_worker(const cz_context *context, cz_node id);
void cz_context_set_draining(cz_context *context, cz_worker_record *worker, bool draining);
void cz_context_remove_worker(cz_context *context, cz_node id);

/* Sends the note if it was `written`, and releases it. Otherwise memory has run out. */
cz_status cz_context_send(cz_context *context, const cz_node *to, size_t count, cz_message *note,
                          bool written, cz_error *error);

/* A reply whose body the caller makes. NULL when memory has run out. */
cz_message *cz_reply_create(cz_pb_reply_case body);

/* Answers the call if the reply was `written`, and releases it. Otherwise memory has run out. */
cz_status cz_context_reply(cz_context *context, cz_call call, cz_message *reply, bool written,
                           cz_error *error);

/* Answers with an empty reply. */
void cz_context_confirm(cz_context *context, cz_call call);

CZ_PRINTF(3, 4) void cz_context_log(cz_context *context, cz_log_level level, const char *format, ...);

void cz_context_free(cz_context *context);

#endif
