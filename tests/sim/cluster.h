/* A whole service on one thread. Every note, job and request is delayed by a seeded amount, so they overtake
 * each other, and goes through its packed form, as on a network. Clients use the real library. */
#ifndef CZ_TESTS_SIM_CLUSTER_H
#define CZ_TESTS_SIM_CLUSTER_H

#include <collizone/collizone.h>

#include "server/coordinator/coordinator.h"
#include "server/worker/worker.h"
#include "tests/sim/events.h"
#include "tests/sim/hashes.h"
#include "tests/sim/traffic.h"
#include "tests/support/random.h"

typedef struct cz_sim_node {
    struct cz_sim *sim;
    cz_node id;
    cz_worker *worker;    /* NULL once it is lost */
    double pace;          /* the seconds that it claims for a unit of work */
    double stalled_until; /* nothing happens on it before then */
    cz_sim_traffic traffic;
} cz_sim_node;

/* For a test that watches or meddles. Any may be NULL. */
typedef struct cz_sim_hooks {
    void *context;
    /* Just before a node gets a note. It may write into the note, or stall or kill any node. */
    void (*arriving)(void *context, cz_node from, cz_node to, cz_message *note);
    void (*worked)(void *context, cz_node worker); /* after each of a worker's notes and jobs */
    void (*depositing)(void *context);             /* it must not call the coordinator */
} cz_sim_hooks;

typedef struct cz_sim {
    cz_random random;
    double now;
    double latency;              /* if set: the mean delay, and the coordinator is told the time */
    bool packs;                  /* false passes structs, as inside a process */
    bool local;                  /* workers that join say that they are in the coordinator's process */
    bool erratic;                /* workers claim random amounts of work, so that zones keep moving */
    bool repeats;                /* some requests arrive twice, as after a dropped connection */
    bool traces;                 /* the nodes' logs are printed */
    cz_coordinator *coordinator; /* NULL while it is down */
    uint32_t starts;             /* of coordinators */
    cz_node first_worker;        /* of those that have joined this coordinator */
    cz_sim_node nodes[CZ_SIM_MOST_WORKERS + 1];
    uint32_t worker_count;
    cz_sim_event *events; /* in order of time */
    struct cz_sim_ticket *tickets;
    uint64_t last_ticket, last_connection;
    cz_sim_counts counts;
    cz_sim_hooks hooks;

    /* If set, notes go this way, and it calls cz_sim_deliver. */
    void (*transmit)(struct cz_sim *sim, cz_node from, cz_node to, cz_message *note);
    struct cz_network *network;
    /* If set when a coordinator starts, it has a store. */
    void (*keep)(struct cz_sim *sim, const cz_deposit *deposit);
    struct cz_disk *disk;
} cz_sim;

cz_sim *cz_sim_create(uint64_t seed, uint32_t workers);
void cz_sim_add_worker(cz_sim *sim);

/* The first tells nobody, and the second tells the coordinator at once. */
void cz_sim_kill_worker(cz_sim *sim, cz_node id);
void cz_sim_lose_worker(cz_sim *sim, cz_node id);

/* Drains a worker, and then loses it. */
void cz_sim_retire_worker(cz_sim *sim, cz_service *service, cz_node id);

/* The workers go with it, and its open requests are never answered. */
void cz_sim_kill_coordinator(cz_sim *sim);
void cz_sim_start_coordinator(cz_sim *sim, uint64_t seed);

/* Takes the note, and hands it to the node at that time. */
void cz_sim_deliver(cz_sim *sim, double time, cz_node from, cz_node to, cz_message *note);

/* A client, on connection number `last_connection`. A call that nothing more can answer times out at once. */
cz_service *cz_sim_connect(cz_sim *sim);

/* Runs only until the report has come, so that workers may still be busy when the next request does. */
cz_status cz_sim_finish_step(cz_sim *sim, cz_world *world, cz_report **report, cz_error *error);
cz_status cz_sim_step(cz_sim *sim, cz_world *world, cz_report **report, cz_error *error);

/* Both send a request as it is, and return the reply, or NULL if there is none yet. The first settles. */
cz_message *cz_sim_request(cz_sim *sim, uint64_t connection, const cz_pb_request *request);
cz_message *cz_sim_request_at_once(cz_sim *sim, uint64_t connection, const cz_pb_request *request);

void cz_sim_free(cz_sim *sim);

/* ---- For the simulation's own parts. */

/* Zeroed memory from the C library, so that tests can make the product's run out. */
void *cz_sim_make(size_t size);

/* Unlike an assertion, it is silent while all is well, and so works outside a test too. */
void cz_sim_require(cz_status status, const cz_error *error);

/* Through the packed form: the first always, and the second if the simulation `packs`. */
cz_message *cz_sim_copy(const ProtobufCMessage *root);
cz_message *cz_sim_carry(const cz_sim *sim, cz_message *message);

static inline bool cz_sim_chance(cz_sim *sim, double probability)
{
    return cz_random_between(&sim->random, 0, 1) < probability;
}

/* Prints a line with the time, if the simulation `traces`. */
CZ_PRINTF(2, 3) void cz_sim_trace(const cz_sim *sim, const char *format, ...);

#endif
