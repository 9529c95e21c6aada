/* The coordinator, as a state machine: requests, notes and time go in; replies and notes come out. */
#ifndef CZ_COORDINATOR_COORDINATOR_H
#define CZ_COORDINATOR_COORDINATOR_H

#include "proto/grant.h"
#include "proto/limits.h"
#include "proto/outbox.h"
#include "server/coordinator/loss.h"

typedef struct cz_coordinator cz_coordinator;

/* `seed` keeps one run's sessions from being taken for another's. `limits` may be NULL, for the defaults.
 * NULL when memory has run out. */
cz_coordinator *cz_coordinator_create(const cz_outbox *outbox, uint64_t seed, const cz_limits *limits);

/* For tests, whose worlds are too small for instalments of the usual size. */
void cz_coordinator_set_instalment_pairs(cz_coordinator *coordinator, uint32_t pairs);

/* Both validate the message, and retain it if they need it. The request may be written into. */
void cz_coordinator_request(cz_coordinator *coordinator, uint64_t connection, uint64_t ticket,
                            cz_message *request);
void cz_coordinator_receive(cz_coordinator *coordinator, cz_node from, cz_message *note);

/* The same as cz_coordinator_request, for a client that may do only what its grant allows. */
void cz_coordinator_request_as(cz_coordinator *coordinator, const cz_grant *grant, uint64_t connection,
                               uint64_t ticket, cz_message *request);

void cz_coordinator_disconnected(cz_coordinator *coordinator, uint64_t connection);

/* Sets the time, in seconds on any steady clock, and does what has fallen due. Returns when that is next
 * needed, or INFINITY. Other calls happen at the time last set, and may bring that moment forward. */
double cz_coordinator_wake(cz_coordinator *coordinator, double now);

/* A `local` worker is in this process, and gets its notes without a copy. */
cz_status cz_coordinator_worker_joined(cz_coordinator *coordinator, cz_node id, const char *address,
                                       const char *simd, bool local, cz_error *error);

/* The worlds that used them go back to their checkpoints, and catch up on the other workers. */
void cz_coordinator_workers_lost(cz_coordinator *coordinator, const cz_loss *loss);

/* The same for one that may have died. */
void cz_coordinator_worker_lost(cz_coordinator *coordinator, cz_node id, const char *reason);

/* Sends nothing more. */
void cz_coordinator_free(cz_coordinator *coordinator);

#endif
