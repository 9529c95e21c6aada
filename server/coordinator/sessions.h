/* Clients' sessions, and their requests from arrival until the reply is acknowledged. */
#ifndef CZ_COORDINATOR_SESSIONS_H
#define CZ_COORDINATOR_SESSIONS_H

#include "proto/outbox.h"

/* Names a request that awaits its reply. It stays safe to use after the session has ended. */
typedef struct cz_call {
    uint64_t session; /* 0: nobody is waiting */
    uint64_t serial;
} cz_call;

typedef struct cz_request_record {
    uint64_t serial, id;
    uint64_t ticket;
    uint64_t world; /* that the request may have changed, or 0 */
    bool recalled;  /* from the store, so it has no ticket */
    bool answered;
    bool counted; /* towards the limit on open requests */
    cz_message *reply;
} cz_request_record;

typedef struct cz_session {
    uint64_t id;
    uint64_t identity; /* of the grant that opened it; no other can use it */
    uint64_t connection;
    double expiry;      /* infinite while it is connected */
    uint64_t forgotten; /* a request up to this id that has no record is an old one */
    uint64_t
        recalled; /* the last id that the store had, which has nothing of reads that were open before it */
    CZ_ARRAY(cz_request_record) requests;
    size_t errands; /* its requests that wait for the store */
    bool ending;
} cz_session;

typedef struct cz_sessions {
    const cz_outbox *outbox;
    uint64_t seed, last_serial;
    uint64_t max_clients;
    CZ_ARRAY(cz_session) all;
} cz_sessions;

cz_status cz_sessions_open(cz_sessions *sessions, uint64_t identity, uint64_t connection, uint64_t *id,
                           cz_error *error);

cz_session *cz_sessions_find(const cz_sessions *sessions, uint64_t id);

/* For a session from before a restart, which has no connection yet. False when memory has run out. */
bool cz_sessions_recall(cz_sessions *sessions, uint64_t id, uint64_t identity, double expiry);

/* Opens a call for one of its stored requests, whose reply is then remembered. False when memory has run out.
 */
bool cz_sessions_recall_request(cz_sessions *sessions, const cz_pb_request *request, cz_call *call);

/* Takes a request in. A repeated one is dealt with here, and leaves `call->session` 0. After a failure the
 * ticket is still the caller's to answer. */
cz_status cz_sessions_admit(cz_sessions *sessions, uint64_t identity, uint64_t connection, uint64_t ticket,
                            const cz_pb_request *request, cz_call *call, cz_error *error);

/* Sends the reply and releases it. NULL stands for a reply that memory was lacking for. */
void cz_sessions_answer(cz_sessions *sessions, cz_call call, cz_message *reply);
void cz_sessions_refuse(cz_sessions *sessions, cz_call call, const cz_error *error);

/* For a request that has no call. */
void cz_sessions_refuse_ticket(cz_sessions *sessions, uint64_t ticket, uint64_t request_id,
                               const cz_error *error);

void cz_sessions_disconnected(cz_sessions *sessions, uint64_t connection, double expiry);

/* Refuses the session's open requests and forgets it. */
void cz_sessions_close(cz_sessions *sessions, uint64_t id);

void cz_sessions_free(cz_sessions *sessions);

#endif
