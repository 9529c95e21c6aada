/* Requests to the coordinator, and the wait for their replies. */
#ifndef CZ_CLIENT_LIB_CALLS_H
#define CZ_CLIENT_LIB_CALLS_H

#include <uv.h>

#include "client/lib/channel.h"
#include "client/lib/defs.h"

/* A request that is under way. It must stay where it is until it is finished or cancelled. */
typedef struct cz_pending {
    struct cz_pending *next;
    uint64_t id; /* 0: none is under way */
    bool done;
    bool refused;      /* by the service, as opposed to failed on the way */
    cz_message *reply; /* NULL if it failed on the way */
    cz_error failure;
    uint64_t session;     /* that it was sent in */
    uint64_t incarnation; /* of a REWOUND, which is then also the `failure` */
} cz_pending;

struct cz_service {
    cz_channel *channel;
    double timeout;
    atomic_uint_least64_t session;
    atomic_bool durable;
    uv_mutex_t greeting_lock;
    uv_mutex_t send_lock; /* keeps ids in the order in which they are sent */
    uint64_t last_id;
    uv_mutex_t lock;
    uv_cond_t answered;
    cz_pending *pending;
};

typedef cz_status cz_channel_opener(const cz_service_def *def, const cz_channel_listener *listener,
                                    cz_channel **channel, cz_error *error);

/* cz_service_open, over any kind of channel. */
cz_status cz_service_open_over(const cz_service_def *def, cz_channel_opener *open, cz_service **service,
                               cz_error *error);

/* What the channel must call. */
cz_channel_listener cz_calls_listener(cz_service *service);

/* Fills the request's body. */
typedef cz_status cz_request_writer(cz_message *request, const void *arguments, cz_error *error);

typedef struct cz_call_def {
    uint64_t world; /* or 0 */
    cz_pb_request_case kind;
    cz_request_writer *write; /* NULL for a request with an empty body */
    const void *arguments;
    cz_pb_reply_case expected; /* CZ_REPLY(_NOT_SET) for an empty reply */
} cz_call_def;

/* cz_call_start in two halves. A request that is given a session is refused once that has been replaced. */
cz_status cz_call_write(const cz_call_def *call, cz_message **request, cz_error *error);
cz_status cz_call_send(cz_service *service, cz_message *message, cz_pending *pending, cz_error *error);

cz_status cz_call_start(cz_service *service, const cz_call_def *call, cz_pending *pending, cz_error *error);

/* After CZ_ERROR_TIMEOUT the request is still under way. `reply` may be NULL. */
cz_status cz_call_finish(cz_service *service, cz_pending *pending, cz_pb_reply_case expected, double timeout,
                         cz_message **reply, cz_error *error);

void cz_call_cancel(cz_service *service, cz_pending *pending);

/* Opens a session. */
cz_status cz_call_greet(cz_service *service, cz_error *error);

/* After a request was refused as CZ_ERROR_UNAVAILABLE: whether its session has ended, and a new one is open.
 */
bool cz_call_renew(cz_service *service, const cz_pending *refused);

cz_status cz_call_fail_old_session(cz_error *error);

/* Starts a request that needs no world and waits for it, in a new session if need be. `session`, which may be
 * NULL, receives the one that was used. */
cz_status cz_call_within(cz_service *service, const cz_call_def *call, double timeout, cz_message **reply,
                         uint64_t *session, cz_error *error);

/* The same, for the service's timeout. */
cz_status cz_call(cz_service *service, const cz_call_def *call, cz_message **reply, cz_error *error);

/* For leaving: waits only briefly, and does not say how it went. */
void cz_call_in_parting(cz_service *service, uint64_t session, const cz_call_def *call);

/* A writer of Names, whose argument is the one name. */
cz_request_writer cz_write_name;

#endif
