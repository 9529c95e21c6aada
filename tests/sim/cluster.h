/* A whole service on one thread. Every note, job and request is delayed by a seeded amount, so they overtake
 * each other, and goes through its packed form, as on a network. Clients use the real library. */
#ifndef CZ_TESTS_SIM_CLUSTER_H
#define CZ_TESTS_SIM_CLUSTER_H

#include <collizone/collizone.h>

#include "server/coordinator/coordinator.h"
#include "server/worker/worker.h"
#include "tests/support/random.h"

enum {
    CZ_SIM_MOST_WORKERS = 256
};

typedef struct cz_sim_counts {
    size_t epochs, migrations, bounds_rows, pose_rows, shapes_notes, contacts_found, queries, springs, woken;
    size_t recuts, instalments;
    uint64_t crowding;
} cz_sim_counts;

typedef struct cz_sim_flow {
    uint64_t messages, bytes;
} cz_sim_flow;

/* What one node has done. Bytes are counted only while notes are packed. */
typedef struct cz_sim_traffic {
    cz_sim_flow to_coordinator, to_workers;
    uint64_t work, empty_exchanges;
    bool has_data_for[CZ_SIM_MOST_WORKERS + 1];
} cz_sim_traffic;

typedef struct cz_sim_node {
    struct cz_sim *sim;
    cz_node id;
    cz_worker *worker; /* NULL once it is lost */
    double pace;       /* the seconds that it claims for a unit of work */
    cz_sim_traffic traffic;
} cz_sim_node;

typedef struct cz_sim {
    cz_random random;
    double now;
    double latency;  /* if set: the mean delay, and the coordinator is told the time */
    cz_node stalled; /* a worker that hears nothing before: */
    double stalled_until;
    bool packs;   /* false passes structs, as inside a process */
    bool local;   /* workers that join say that they are in the coordinator's process */
    bool erratic; /* workers claim random amounts of work, so that zones keep moving */
    bool repeats; /* some requests arrive twice, as after a dropped connection */
    cz_coordinator *coordinator;
    cz_sim_node nodes[CZ_SIM_MOST_WORKERS + 1];
    uint32_t worker_count;
    struct cz_sim_event *events; /* in order of time */
    struct cz_sim_ticket *tickets;
    uint64_t last_ticket, last_connection;
    cz_sim_counts counts;
} cz_sim;

cz_sim *cz_sim_create(uint64_t seed, uint32_t workers);
void cz_sim_add_worker(cz_sim *sim);
void cz_sim_lose_worker(cz_sim *sim, cz_node id);

/* Drains a worker, and then loses it. */
void cz_sim_retire_worker(cz_sim *sim, cz_service *service, cz_node id);

/* A client, on connection number `last_connection`. A call that nothing more can answer times out at once. */
cz_service *cz_sim_connect(cz_sim *sim);

/* A started step needs these to go on. The first runs one event, and is false if there was none. */
bool cz_sim_run_one(cz_sim *sim);
void cz_sim_settle(cz_sim *sim);

/* With a latency: lets time go by. */
void cz_sim_pass(cz_sim *sim, double seconds);

/* Runs only until the report has come, so that workers may still be busy when the next request does. */
cz_status cz_sim_finish_step(cz_sim *sim, cz_world *world, cz_report **report, cz_error *error);
cz_status cz_sim_step(cz_sim *sim, cz_world *world, cz_report **report, cz_error *error);

/* Sends a request as it is, settles, and returns the reply, or NULL if there is none yet. */
cz_message *cz_sim_request(cz_sim *sim, uint64_t connection, const cz_pb_request *request);

/* Settles, and hashes every held body and every pair of a world, wherever they are. */
uint64_t cz_sim_hash_state(cz_sim *sim, uint64_t world);

uint64_t cz_sim_hash_report(const cz_report *report);

/* Of the rows that begin and end. */
uint64_t cz_sim_hash_changes(const cz_report *report);

void cz_sim_free(cz_sim *sim);

#endif
