/* Runs state machines inside one process: the coordinator on a libuv loop, each worker on a thread of its
 * own, and its jobs on a second one. Messages between them pass as structs. */
#ifndef CZ_HOST_HOST_H
#define CZ_HOST_HOST_H

#include <uv.h>

#include "proto/grant.h"
#include "proto/limits.h"
#include "proto/outbox.h"
#include "server/coordinator/loss.h"
#include "server/host/residents.h"
#include "server/host/watchdog.h"

typedef struct cz_host cz_host;

/* The callbacks run on the loop's thread, and retain a message that they keep. */
typedef struct cz_host_def {
    uv_loop_t *loop;
    bool coordinator;         /* whether this process has it */
    const cz_limits *limits;  /* the coordinator's; NULL for the defaults */
    cz_watchdog_def watchdog; /* over the loop and the workers' threads */
    void *context;
    /* A note for nodes in other processes, each of which must get it exactly once. May be NULL.
     * Unlike the rest, it runs on the sender's thread. */
    void (*forward)(void *context, cz_node from, const cz_node *to, size_t count, cz_message *note);
    /* Exactly once for each request, unless the host closes first. NULL: there was no memory for a reply.
     * Not needed where all clients are residents. */
    void (*reply)(void *context, uint64_t ticket, cz_message *reply);
    /* As in cz_outbox: NULL without a store. */
    bool (*keep)(void *context, const cz_deposit *deposit);
    /* The text may hold users' names. May be NULL. */
    void (*log)(void *context, cz_log_level level, const char *text);
} cz_host_def;

/* ---- On the loop's thread, or before the loop runs. */

cz_status cz_host_create(const cz_host_def *def, cz_host **host, cz_error *error);

/* Starts a worker's thread. Ids are unique in the service, above 0, and never used again. */
cz_status cz_host_start_worker(cz_host *host, cz_node id, cz_error *error);

/* Tells the coordinator of a worker that every node can now reach, in this process or another. */
cz_status cz_host_worker_joined(cz_host *host, cz_node id, const char *address, const char *simd,
                                cz_error *error);

/* Tells the coordinator that workers have gone for good. Worlds that used them go back to a checkpoint. */
void cz_host_workers_lost(cz_host *host, const cz_loss *loss);

/* For the calls of a store's owner. Wake the host around them: it gives the coordinator the time, and sets
 * its alarm. */
struct cz_coordinator *cz_host_coordinator(cz_host *host);
void cz_host_wake(cz_host *host);

/* Stops the workers and makes no more callbacks. The host frees itself as the loop runs out. */
void cz_host_close(cz_host *host);

/* ---- On any thread, until the host is closed. They retain the message; false: memory has run out. */

/* A client's Request, not yet validated. `connection` is nonzero and never used again after it closes;
 * `ticket` comes back with the reply, and has its top bit clear. The coordinator may write into the request.
 */
bool cz_host_request(cz_host *host, uint64_t connection, uint64_t ticket, cz_message *request);

/* The same, for a client that may do only what its grant allows. The grant must last until the reply. */
bool cz_host_request_as(cz_host *host, const cz_grant *grant, uint64_t connection, uint64_t ticket,
                        cz_message *request);

/* After that connection's last cz_host_request. */
bool cz_host_disconnected(cz_host *host, uint64_t connection);

/* The same two for a client in this process. A request that succeeds here gets exactly one answer, unless the
 * resident departs first. */
cz_status cz_host_request_for(cz_host *host, cz_resident *resident, cz_message *request, cz_error *error);
void cz_host_depart(cz_host *host, const cz_resident *resident);

/* Fails all residents' requests, open or to come, so that they can depart once the loop has stopped. */
void cz_host_evict_residents(cz_host *host);

/* A Note from another process, not yet validated, for a node in this one. */
bool cz_host_deliver(cz_host *host, cz_node from, cz_node to, cz_message *note);

#endif
