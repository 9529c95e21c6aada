#include "client/lib/calls.h"

#include <math.h>

#include "proto/validate.h"
#include "server/base/seconds.h"

/* If a farewell goes unanswered, the end of the connection says the same a little later. */
#define PARTING_SECONDS 5.0

/* A wait with no end is made of waits this long, which nanoseconds can count. */
#define LONGEST_WAIT_SECONDS 3600.0

static void complete(cz_service *service, uint64_t id, cz_message *reply, const cz_error *failure)
{
    uv_mutex_lock(&service->lock);
    for (cz_pending *pending = service->pending; pending; pending = pending->next) {
        if (pending->id == id && !pending->done) {
            pending->done = true;
            pending->reply = reply ? cz_message_retain(reply) : NULL;
            pending->failure = failure ? *failure : (cz_error){0};
        }
    }
    uv_mutex_unlock(&service->lock);
    uv_cond_broadcast(&service->answered);
}

static void replied(void *context, uint64_t request_id, cz_message *reply)
{
    complete(context, request_id, reply, NULL);
}

static void failed(void *context, uint64_t request_id, const cz_error *error)
{
    complete(context, request_id, NULL, error);
}

cz_channel_listener cz_calls_listener(cz_service *service)
{
    return (cz_channel_listener){service, replied, failed};
}

cz_status cz_call_fail_old_session(cz_error *error)
{
    return cz_fail(error, CZ_ERROR_UNAVAILABLE,
                   "the session has ended in which this world was entered: its connection was lost, or the "
                   "service was restarted without it; create or join the world again");
}

cz_status cz_call_send(cz_service *service, cz_message *message, cz_pending *pending, cz_error *error)
{
    cz_pb_request *request = message->request;
    uint64_t session = request->body_case == CZ_REQUEST(HELLO) ? 0 : service->session;
    *pending = (cz_pending){.session = session};
    if (request->has_session && request->session != session) {
        return cz_call_fail_old_session(error);
    }
    uv_mutex_lock(&service->send_lock);
    uv_mutex_lock(&service->lock);
    pending->next = service->pending;
    pending->id = ++service->last_id;
    service->pending = pending;
    uint64_t acknowledged = pending->id - 1;
    for (const cz_pending *open = pending; open; open = open->next) {
        acknowledged = open->done ? acknowledged : CZ_MIN(acknowledged, open->id - 1);
    }
    uv_mutex_unlock(&service->lock);
    CZ_SET(request, id, pending->id);
    CZ_SET(request, acknowledged, acknowledged);
    request->has_session = session != 0;
    request->session = session;
    cz_status status = service->channel->send(service->channel, message, error);
    uv_mutex_unlock(&service->send_lock);
    if (status != CZ_OK) {
        cz_call_cancel(service, pending);
    }
    return status;
}

static cz_status write_request(cz_message *message, const cz_call_def *call, cz_error *error)
{
    message->request->has_world = call->world != 0;
    message->request->world = call->world;
    message->request->body_case = call->kind;
    if (call->write) {
        return call->write(message, call->arguments, error);
    }
    message->request->ping = CZ_PART(message, nothing);
    CZ_NEED(message->request->ping);
    return CZ_OK;
}

cz_status cz_call_write(const cz_call_def *call, cz_message **request, cz_error *error)
{
    cz_message *message = cz_message_create(cz_pb_request_type);
    CZ_NEED(message);
    cz_status status = write_request(message, call, error);
    if (status != CZ_OK) {
        cz_message_release(message);
        return status;
    }
    *request = message;
    return CZ_OK;
}

static cz_status start_in(cz_service *service, uint64_t session, const cz_call_def *call, cz_pending *pending,
                          cz_error *error)
{
    cz_message *message = NULL;
    CZ_TRY(cz_call_write(call, &message, error));
    message->request->has_session = session != 0;
    message->request->session = session;
    cz_status status = cz_call_send(service, message, pending, error);
    cz_message_release(message);
    return status;
}

cz_status cz_call_start(cz_service *service, const cz_call_def *call, cz_pending *pending, cz_error *error)
{
    CZ_TRY(cz_need_argument(service, "the service", error));
    return start_in(service, 0, call, pending, error);
}

void cz_call_cancel(cz_service *service, cz_pending *pending)
{
    uv_mutex_lock(&service->lock);
    for (cz_pending **link = &service->pending; *link; link = &(*link)->next) {
        if (*link == pending) {
            *link = pending->next;
            break;
        }
    }
    uv_mutex_unlock(&service->lock);
    cz_message_release(pending->reply);
    pending->reply = NULL;
    pending->id = 0;
}

static bool await(cz_service *service, const cz_pending *pending, double timeout)
{
    double deadline = cz_seconds_now() + timeout;
    uv_mutex_lock(&service->lock);
    for (double left = timeout; !pending->done && left > 0; left = deadline - cz_seconds_now()) {
        uv_cond_timedwait(&service->answered, &service->lock,
                          (uint64_t)(fmin(left, LONGEST_WAIT_SECONDS) * 1e9));
    }
    bool done = pending->done;
    uv_mutex_unlock(&service->lock);
    return done;
}

static cz_status check_reply(cz_pending *pending, cz_pb_reply_case expected, cz_error *error)
{
    if (!pending->reply) {
        return cz_fail(error, pending->failure.code, "%s", pending->failure.message);
    }
    const cz_pb_reply *reply = pending->reply->reply;
    if (reply->body_case == CZ_REPLY(ERROR)) {
        pending->refused = true;
        pending->incarnation = reply->error->incarnation;
        cz_error_from_part(reply->error, &pending->failure);
        return cz_error_from_part(reply->error, error);
    }
    if (expected != CZ_REPLY(_NOT_SET) && reply->body_case != expected) {
        return cz_fail(error, CZ_ERROR_PROTOCOL,
                       "the reply does not answer the request; is that a Collizone service?");
    }
    return cz_validate_reply(reply, error);
}

cz_status cz_call_finish(cz_service *service, cz_pending *pending, cz_pb_reply_case expected, double timeout,
                         cz_message **reply, cz_error *error)
{
    if (isnan(timeout)) {
        return cz_fail(error, CZ_ERROR_INVALID, "the timeout is a NaN");
    }
    if (!await(service, pending, timeout)) {
        bool needs_workers = expected == CZ_REPLY(REPORT) || expected == CZ_REPLY(ANSWERS) ||
                             expected == CZ_REPLY(SNAPSHOT) || expected == CZ_REPLY(HITS) ||
                             expected == CZ_REPLY(EXPORTED) || expected == CZ_REPLY(IMPACTS);
        return cz_fail(error, CZ_ERROR_TIMEOUT, "the service did not answer within %g s%s%s", timeout,
                       needs_workers ? "; it may be waiting for a worker to join" : "",
                       expected == CZ_REPLY(REPORT) ? ", or for another driver" : "");
    }
    cz_status status = check_reply(pending, expected, error);
    if (status == CZ_OK && reply) {
        *reply = cz_message_retain(pending->reply);
    }
    cz_call_cancel(service, pending);
    return status;
}

/* `session` is 0 for the present one. */
static cz_status call_once(cz_service *service, uint64_t session, const cz_call_def *call, double timeout,
                           cz_pending *pending, cz_message **reply, cz_error *error)
{
    *pending = (cz_pending){0};
    CZ_TRY(start_in(service, session, call, pending, error));
    cz_status status = cz_call_finish(service, pending, call->expected, timeout, reply, error);
    cz_call_cancel(service, pending);
    return status;
}

static cz_status write_hello(cz_message *request, const void *arguments, cz_error *error)
{
    (void)arguments;
    cz_pb_hello *hello = request->request->hello = CZ_PART(request, hello);
    CZ_NEED(hello);
    CZ_SET(hello, version, CZ_PROTOCOL_VERSION);
    return CZ_OK;
}

cz_status cz_call_greet(cz_service *service, cz_error *error)
{
    cz_pending pending;
    cz_message *reply = NULL;
    cz_call_def call = {.kind = CZ_REQUEST(HELLO), .write = write_hello, .expected = CZ_REPLY(WELCOME)};
    CZ_TRY(call_once(service, 0, &call, service->timeout, &pending, &reply, error));
    service->durable = reply->reply->welcome->durable;
    service->session = reply->reply->welcome->session;
    cz_message_release(reply);
    return CZ_OK;
}

/* The same code is given for a worker that has gone, so a ping tells the two apart. */
bool cz_call_renew(cz_service *service, const cz_pending *refused)
{
    if (!refused->refused || refused->failure.code != CZ_ERROR_UNAVAILABLE) {
        return false;
    }
    uv_mutex_lock(&service->greeting_lock);
    cz_pending ping;
    cz_call_def call = {.kind = CZ_REQUEST(PING)};
    if (service->session == refused->session &&
        call_once(service, 0, &call, service->timeout, &ping, NULL, NULL) == CZ_ERROR_UNAVAILABLE &&
        ping.refused) {
        cz_call_greet(service, NULL);
    }
    uv_mutex_unlock(&service->greeting_lock);
    return service->session != refused->session;
}

cz_status cz_call_within(cz_service *service, const cz_call_def *call, double timeout, cz_message **reply,
                         uint64_t *session, cz_error *error)
{
    CZ_TRY(cz_need_argument(service, "the service", error));
    cz_pending pending;
    cz_status status = call_once(service, 0, call, timeout, &pending, reply, error);
    if (status != CZ_OK && cz_call_renew(service, &pending)) {
        status = call_once(service, 0, call, timeout, &pending, reply, error);
    }
    if (session) {
        *session = pending.session;
    }
    return status;
}

cz_status cz_call(cz_service *service, const cz_call_def *call, cz_message **reply, cz_error *error)
{
    return cz_call_within(service, call, service ? service->timeout : 0, reply, NULL, error);
}

void cz_call_in_parting(cz_service *service, uint64_t session, const cz_call_def *call)
{
    cz_pending pending;
    call_once(service, session, call, fmin(service->timeout, PARTING_SECONDS), &pending, NULL, NULL);
}

cz_status cz_write_name(cz_message *request, const void *arguments, cz_error *error)
{
    CZ_TRY(cz_need_argument(arguments, "the name", error));
    cz_pb_names *names = request->request->layers = CZ_PART(request, names);
    char *name = cz_arena_copy_text(&request->arena, arguments);
    CZ_NEED(names && name && CZ_COPY(request, names, names, &name, 1));
    return CZ_OK;
}
