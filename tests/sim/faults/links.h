/* A link from one simulated process to another. It runs the product's exactly-once layer, with heartbeats as
 * in proto/net/link.c, over a medium that loses, repeats and reorders frames. */
#ifndef CZ_TESTS_SIM_FAULTS_LINKS_H
#define CZ_TESTS_SIM_FAULTS_LINKS_H

#include "server/daemon/verdicts.h"
#include "tests/sim/cluster.h"

struct cz_process;

typedef struct cz_sim_link {
    struct cz_process *from, *to;
    cz_sender sender;
    cz_receiver receiver;
    double last_arrival; /* frames keep their order, but for those that stray */
    double cut_until;    /* no frame goes this way before then, not even an answer to the opposite link */
    bool heard;          /* since the last review */
    double silence;
    cz_link_health health;
    cz_peer_state state;
} cz_sim_link;

/* Made on first use. */
cz_sim_link *cz_sim_link_between(struct cz_process *from, struct cz_process *to);

/* A Note, or with no receiver in the route a Notice. */
void cz_sim_link_post(cz_sim_link *link, const cz_route *route, const ProtobufCMessage *message);

/* Sends a heartbeat, and brings the state up to date. */
void cz_sim_link_pulse(cz_sim_link *link);

/* Accepts NULL. */
void cz_sim_link_free(cz_sim_link *link);

#endif
