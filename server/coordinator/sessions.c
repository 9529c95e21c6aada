#include "server/coordinator/sessions.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "proto/limits.h"
#include "server/coordinator/requests.h"

cz_session *cz_sessions_find(const cz_sessions *sessions, uint64_t id)
{
    for (size_t i = 0; i < sessions->all.count; i++) {
        if (sessions->all.items[i].id == id) {
            return &sessions->all.items[i];
        }
    }
    return NULL;
}

cz_status cz_sessions_open(cz_sessions *sessions, uint64_t identity, uint64_t connection, uint64_t *id,
                           cz_error *error)
{
    if (sessions->all.count >= sessions->max_clients) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the service has its limit of %" PRIu64 " clients" CZ_LIMIT_KEY(max_clients),
                       sessions->max_clients);
    }
    *id = (sessions->seed + 2 * ++sessions->last_serial) | 1;
    CZ_NEED(cz_array_push(
        &sessions->all,
        (cz_session){.id = *id, .identity = identity, .connection = connection, .expiry = INFINITY}));
    return CZ_OK;
}

void cz_sessions_refuse_ticket(cz_sessions *sessions, uint64_t ticket, uint64_t request_id,
                               const cz_error *error)
{
    cz_message *reply = cz_error_to_reply(request_id, error);
    sessions->outbox->reply(sessions->outbox->context, ticket, reply);
    cz_message_release(reply);
}

/* Drops the acknowledged replies, and the oldest of the others if there are too many. */
static void forget(cz_session *session, uint64_t acknowledged)
{
    size_t answered = 0;
    for (size_t i = 0; i < session->requests.count; i++) {
        answered += session->requests.items[i].answered;
    }
    size_t kept = 0;
    for (size_t i = 0; i < session->requests.count; i++) {
        cz_request_record record = session->requests.items[i];
        if (record.answered && (record.id <= acknowledged || answered > CZ_MAX_OPEN_REQUESTS)) {
            session->forgotten = CZ_MAX(session->forgotten, record.id);
            cz_message_release(record.reply);
            answered--;
        } else {
            session->requests.items[kept++] = record;
        }
    }
    session->requests.count = kept;
}

static uint64_t acknowledged_by(const cz_pb_request *request)
{
    uint64_t before = request->id ? request->id - 1 : 0;
    return request->has_acknowledged ? request->acknowledged : before;
}

/* Only these can pile up. A world takes one step and one poll, and the rest are answered at once. */
static bool is_counted(const cz_pb_request *request)
{
    return request->body_case == CZ_REQUEST(QUERY) || request->body_case == CZ_REQUEST(READ_BODIES) ||
           request->body_case == CZ_REQUEST(EDIT) || request->body_case == CZ_REQUEST(SEARCH) ||
           request->body_case == CZ_REQUEST(EXPORT_WORLD) || request->body_case == CZ_REQUEST(SWEEP);
}

static size_t count_open(const cz_session *session)
{
    size_t open = 0;
    for (size_t i = 0; i < session->requests.count; i++) {
        open += session->requests.items[i].counted && !session->requests.items[i].answered;
    }
    return open;
}

static void repeat(cz_sessions *sessions, cz_request_record *record, uint64_t ticket)
{
    if (record->answered) {
        sessions->outbox->reply(sessions->outbox->context, ticket, record->reply);
        return;
    }
    cz_error error;
    cz_error_set(&error, CZ_ERROR_CONFLICT, -1, "the request was sent again, and the reply goes to that one");
    cz_sessions_refuse_ticket(sessions, record->ticket, record->id, &error);
    record->ticket = ticket;
}

cz_status cz_sessions_admit(cz_sessions *sessions, uint64_t identity, uint64_t connection, uint64_t ticket,
                            const cz_pb_request *request, cz_call *call, cz_error *error)
{
    *call = (cz_call){0};
    cz_session *session = cz_sessions_find(sessions, request->session);
    if (!session || session->ending || session->identity != identity) {
        return request->has_session
                   ? cz_fail(error, CZ_ERROR_UNAVAILABLE,
                             "the session has ended: its connection was lost, or the service was restarted")
                   : cz_fail(error, CZ_ERROR_PROTOCOL, "the request has no session; send hello first");
    }
    session->connection = connection;
    session->expiry = INFINITY;
    for (size_t i = 0; request->id && i < session->requests.count; i++) {
        if (session->requests.items[i].id == request->id) {
            repeat(sessions, &session->requests.items[i], ticket);
            return CZ_OK;
        }
    }
    bool was_open = request->id <= session->recalled && !cz_request_changes_world(request) &&
                    !cz_request_comes_or_goes(request);
    if (request->id && request->id <= session->forgotten && !was_open) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "request %" PRIu64 " is an old one, whose reply is forgotten", request->id);
    }
    forget(session, acknowledged_by(request));
    if (is_counted(request) && count_open(session) >= CZ_MAX_OPEN_REQUESTS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a client may have %d queries, reads and edits open",
                       CZ_MAX_OPEN_REQUESTS);
    }
    cz_request_record record = {.serial = ++sessions->last_serial,
                                .id = request->id,
                                .ticket = ticket,
                                .world = cz_request_changes_world(request) ? request->world : 0,
                                .counted = is_counted(request)};
    CZ_NEED(cz_array_push(&session->requests, record));
    *call = (cz_call){session->id, record.serial};
    return CZ_OK;
}

bool cz_sessions_recall(cz_sessions *sessions, uint64_t id, uint64_t identity, double expiry)
{
    return cz_sessions_find(sessions, id) ||
           cz_array_push(&sessions->all, (cz_session){.id = id, .identity = identity, .expiry = expiry});
}

bool cz_sessions_recall_request(cz_sessions *sessions, const cz_pb_request *request, cz_call *call)
{
    cz_session *session = cz_sessions_find(sessions, request->session);
    *call = (cz_call){session->id, ++sessions->last_serial};
    session->recalled = CZ_MAX(session->recalled, request->id);
    forget(session, acknowledged_by(request));
    return cz_array_push(&session->requests, (cz_request_record){.serial = call->serial,
                                                                 .id = request->id,
                                                                 .world = request->world,
                                                                 .recalled = true});
}

void cz_sessions_answer(cz_sessions *sessions, cz_call call, cz_message *reply)
{
    cz_session *session = cz_sessions_find(sessions, call.session);
    for (size_t i = 0; session && i < session->requests.count; i++) {
        cz_request_record *record = &session->requests.items[i];
        if (record->serial == call.serial && !record->answered) {
            if (reply) {
                CZ_SET(reply->reply, id, record->id);
            }
            /* To the back, so that a request that was open for long is not the first to be forgotten. */
            cz_request_record answered = *record;
            answered.answered = true;
            answered.reply = reply;
            memmove(record, record + 1, (session->requests.count - i - 1) * sizeof *record);
            session->requests.items[session->requests.count - 1] = answered;
            if (!answered.recalled) {
                sessions->outbox->reply(sessions->outbox->context, answered.ticket, reply);
            }
            return;
        }
    }
    cz_message_release(reply);
}

void cz_sessions_refuse(cz_sessions *sessions, cz_call call, const cz_error *error)
{
    cz_sessions_answer(sessions, call, call.session ? cz_error_to_reply(0, error) : NULL);
}

void cz_sessions_disconnected(cz_sessions *sessions, uint64_t connection, double expiry)
{
    for (size_t i = 0; i < sessions->all.count; i++) {
        if (sessions->all.items[i].connection == connection) {
            sessions->all.items[i].expiry = expiry;
        }
    }
}

static void free_session(cz_session *session)
{
    for (size_t i = 0; i < session->requests.count; i++) {
        cz_message_release(session->requests.items[i].reply);
    }
    cz_array_free(&session->requests);
}

void cz_sessions_close(cz_sessions *sessions, uint64_t id)
{
    cz_session *session = cz_sessions_find(sessions, id);
    if (!session) {
        return;
    }
    cz_error error;
    cz_error_set(&error, CZ_ERROR_UNAVAILABLE, -1, "the session has ended");
    for (size_t i = 0; i < session->requests.count; i++) {
        const cz_request_record *record = &session->requests.items[i];
        if (!record->answered && !record->recalled) {
            cz_sessions_refuse_ticket(sessions, record->ticket, record->id, &error);
        }
    }
    free_session(session);
    cz_array_remove(&sessions->all, session - sessions->all.items);
}

void cz_sessions_free(cz_sessions *sessions)
{
    for (size_t i = 0; i < sessions->all.count; i++) {
        free_session(&sessions->all.items[i]);
    }
    cz_array_free(&sessions->all);
}
