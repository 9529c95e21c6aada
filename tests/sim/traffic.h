/* What the simulated nodes have sent. */
#ifndef CZ_TESTS_SIM_TRAFFIC_H
#define CZ_TESTS_SIM_TRAFFIC_H

#include "proto/outbox.h"

enum {
    CZ_SIM_MOST_WORKERS = 256
};

typedef struct cz_sim_counts {
    size_t epochs, migrations, bounds_rows, pose_rows, shapes_notes, contacts_found, queries, springs, woken;
    size_t recuts, instalments, gathered;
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

struct cz_sim_node;

/* Also writes the usage that the node claims into its findings. */
void cz_sim_count_note(struct cz_sim_node *from, const cz_node *to, size_t receivers, cz_message *note);

#endif
