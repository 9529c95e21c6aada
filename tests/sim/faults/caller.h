/* A client that speaks the bare protocol, on a connection that drops. It loses requests and replies, sends
 * some twice, and retries as client.proto says. */
#ifndef CZ_TESTS_SIM_FAULTS_CALLER_H
#define CZ_TESTS_SIM_FAULTS_CALLER_H

#include "tests/sim/cluster.h"

/* The reply is lent. */
typedef void cz_caller_done(void *context, void *subject, cz_message *reply);

typedef struct cz_caller_counts {
    size_t drops, repeats;
    size_t replies_repeated; /* each the same as the first, */
    size_t replies_recalled; /* and of those, by a coordinator that had been restarted since */
} cz_caller_counts;

typedef struct cz_caller {
    cz_sim *sim;
    double mishaps; /* the chance of one, for each message */
    cz_caller_counts *counts;
    void *context;
    uint64_t session;    /* set it to 0 for a new one */
    uint64_t connection; /* 0 while it has none */
    uint64_t last_id;
    double last_sent, last_received;
    struct cz_errand *errands; /* the open ones, oldest first */
    bool closed;
} cz_caller;

void cz_caller_open(cz_caller *caller, cz_sim *sim, double mishaps, cz_caller_counts *counts, void *context);

/* Copies the request, and returns its id. */
uint64_t cz_caller_send(cz_caller *caller, const cz_pb_request *request, cz_caller_done *done, void *subject);

/* The connection drops, and it dials until a coordinator answers. */
void cz_caller_drop(cz_caller *caller);

/* It must stay in memory until the simulation has settled. */
void cz_caller_close(cz_caller *caller);

uint64_t cz_hash_message(const ProtobufCMessage *message);

/* Without what may differ from run to run. */
uint64_t cz_hash_reply(const cz_message *message);

static inline cz_status cz_status_of(const cz_message *reply)
{
    return reply->reply->body_case == CZ_REPLY(ERROR) ? (cz_status)reply->reply->error->code : CZ_OK;
}

static inline bool cz_is_motion(const cz_pb_request *request)
{
    return request->body_case == CZ_REQUEST(EDIT) &&
           (request->edit->action_case == CZ_EDIT(MOVE) || request->edit->action_case == CZ_EDIT(PUSH));
}

/* Whether a restart must keep its effect. */
bool cz_is_lasting(const cz_pb_request *request);

#endif
