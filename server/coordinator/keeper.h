/* Holds requests back until the store has them. One batch is written at a time, and takes effect in order. */
#ifndef CZ_COORDINATOR_KEEPER_H
#define CZ_COORDINATOR_KEEPER_H

#include "server/coordinator/worlds.h"

typedef struct cz_errand {
    cz_call call;
    cz_message *request; /* NULL for the end of a session whose client has gone */
    uint64_t serial;     /* of its entry, in a batch of several */
} cz_errand;

/* A zeroed one is idle. */
typedef struct cz_keeper {
    CZ_ARRAY(cz_errand) errands; /* in order, from `first` on; up to `batch_end` they are the batch */
    size_t first, batch_end;
    bool writing;
    bool opening;     /* the batch is the one after a restart, which all requests wait for */
    cz_error failure; /* of the batch, once it has been written */
    /* What has taken effect although it could not be written, since a client cannot be kept from going. It
     * goes ahead of the next batch. */
    cz_deposit owed;
    size_t owed_in_batch;
    double retry_time;
} cz_keeper;

/* Whether a valid request to a world must go through the keeper. */
bool cz_keeper_wants(const cz_context *context, const cz_keeper *keeper, cz_call call,
                     const cz_pb_request *request);

/* Retains the request. */
cz_status cz_keeper_take(cz_context *context, cz_keeper *keeper, cz_call call, cz_message *request,
                         cz_error *error);

/* Starts a batch if it can. True with an errand that is to take effect now, and whose request the caller
 * releases. */
bool cz_keeper_next(cz_context *context, cz_keeper *keeper, cz_worlds *worlds, cz_errand *errand);

/* For a world that was written to the store, and then could not be made. */
void cz_keeper_disown(cz_keeper *keeper, uint64_t world);

/* The first batch after a restart. It empties the deposit. False when memory has run out. */
bool cz_keeper_open(cz_context *context, cz_keeper *keeper, cz_deposit *deposit);

/* The store's answer to the batch. */
void cz_keeper_hear(cz_context *context, cz_keeper *keeper, cz_worlds *worlds, const cz_deposit *deposit,
                    const cz_error *failure);

static inline bool cz_keeper_is_idle(const cz_keeper *keeper)
{
    return !keeper->writing && keeper->first == keeper->errands.count;
}

void cz_keeper_free(cz_keeper *keeper);

#endif
