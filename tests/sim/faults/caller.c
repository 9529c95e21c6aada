#include "tests/sim/faults/caller.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "tests/sim/tickets.h"
#include "tests/support/test.h"

/* Well within the time that a session outlives its connection. */
#define LONGEST_REDIAL 0.2

/* After a restart some clients come back when their worlds have gone on for a while. */
#define LONGEST_ABSENCE 2.5

typedef struct cz_errand {
    struct cz_errand *next;
    cz_message *request;
    cz_caller_done *done;
    void *subject;
    uint64_t ticket;      /* the newest on the present connection */
    uint64_t first_reply; /* its hash, whether or not it arrived; or 0 */
    uint64_t first_gist;
    uint32_t first_replier; /* which start of the coordinator gave it */
} errand;

uint64_t cz_hash_message(const ProtobufCMessage *message)
{
    uint8_t *bytes = cz_sim_make(protobuf_c_message_get_packed_size(message) + 1);
    uint64_t hash = XXH3_64bits(bytes, protobuf_c_message_pack(message, bytes));
    free(bytes);
    return hash;
}

uint64_t cz_hash_reply(const cz_message *message)
{
    cz_pb_reply reply = *message->reply;
    cz_pb_membership membership;
    reply.has_id = false;
    if (reply.body_case == CZ_REPLY(MEMBERSHIP)) {
        membership = *reply.membership;
        membership.has_world = membership.has_incarnation = false;
        reply.membership = &membership;
    }
    return cz_hash_message(&reply.base);
}

bool cz_is_lasting(const cz_pb_request *request)
{
    switch (request->body_case) {
    case CZ_REQUEST(EDIT):
        return !cz_is_motion(request);
    case CZ_REQUEST(CREATE_WORLD):
    case CZ_REQUEST(JOIN_WORLD):
    case CZ_REQUEST(IMPORT_WORLD):
    case CZ_REQUEST(LEAVE_WORLD):
    case CZ_REQUEST(ADD_SHAPES):
    case CZ_REQUEST(REMOVE_SHAPES):
    case CZ_REQUEST(LAYERS):
    case CZ_REQUEST(SUBSCRIBE):
    case CZ_REQUEST(TRANSFER):
    case CZ_REQUEST(ASK):
        return true;
    default:
        return false;
    }
}

static errand **find(cz_caller *caller, uint64_t id)
{
    errand **link = &caller->errands;
    while (*link && (*link)->request->request->id != id) {
        link = &(*link)->next;
    }
    return link;
}

/* Whether an event of that connection still happens. */
static bool survives(cz_caller *caller, uint64_t connection)
{
    if (connection == caller->connection && cz_sim_chance(caller->sim, caller->mishaps)) {
        caller->counts->drops++;
        cz_caller_drop(caller);
    }
    return connection == caller->connection;
}

static void take_reply(cz_sim *sim, const cz_sim_event *event)
{
    (void)sim;
    cz_caller *caller = event->subject;
    errand **link = find(caller, event->message->reply->id);
    errand *open = *link;
    if (open && survives(caller, event->number)) {
        *link = open->next;
        open->done(caller->context, open->subject, event->message);
        cz_message_release(open->request);
        free(open);
    }
}

/* Unless the world is in lockstep, an edit's tick is not stored exactly. */
static uint64_t hash_without_tick(const cz_message *reply)
{
    if (reply->reply->body_case != CZ_REPLY(LANDED)) {
        return cz_hash_reply(reply);
    }
    cz_pb_landed landed = *reply->reply->landed;
    landed.has_tick = false;
    return cz_hash_message(&landed.base);
}

/* A restart may forget a refusal, and whatever is not an edit. A client that has left its last world has no
 * session after one. */
static void compare_with_first(cz_caller *caller, errand *open, const cz_message *reply)
{
    const cz_pb_request *request = open->request->request;
    bool restarted = open->first_replier != caller->sim->starts;
    bool binding = !restarted || (cz_is_lasting(request) && request->body_case != CZ_REQUEST(LEAVE_WORLD));
    uint64_t hash = cz_hash_reply(reply);
    if (open->first_reply && binding) {
        if (restarted ? hash_without_tick(reply) != open->first_gist : hash != open->first_reply) {
            ck_abort_msg("request %" PRIu64 " of kind %d got another reply when it was sent again: %s",
                         request->id, (int)request->body_case,
                         cz_status_of(reply) ? reply->reply->error->message : "no error");
        }
        caller->counts->replies_repeated++;
        caller->counts->replies_recalled += restarted;
    } else {
        open->first_reply = cz_status_of(reply) == CZ_OK ? hash : 0;
        open->first_gist = hash_without_tick(reply);
        open->first_replier = caller->sim->starts;
    }
}

static void on_reply(void *context, uint64_t ticket, uint64_t request_id, cz_message *reply)
{
    cz_caller *caller = context;
    errand *open = *find(caller, request_id);
    if (!open || (cz_status_of(reply) == CZ_ERROR_CONFLICT &&
                  strstr(reply->reply->error->message, "sent again") && ticket != open->ticket)) {
        return;
    }
    compare_with_first(caller, open, reply);
    if (ticket == open->ticket) {
        caller->last_received = fmax(caller->last_received, cz_sim_soon(caller->sim));
        cz_sim_schedule(caller->sim, (cz_sim_event){.time = caller->last_received,
                                                    .node = CZ_SIM_OUTSIDE,
                                                    .happen = take_reply,
                                                    .subject = caller,
                                                    .number = caller->connection,
                                                    .message = cz_message_retain(reply)});
    }
}

/* A coordinator that is shutting down does not answer. */
static bool has_session(cz_caller *caller)
{
    if (!caller->session) {
        cz_pb_hello hello = COLLIZONE__V1__HELLO__INIT;
        CZ_SET(&hello, version, CZ_PROTOCOL_VERSION);
        cz_pb_request request = COLLIZONE__V1__REQUEST__INIT;
        request.body_case = CZ_REQUEST(HELLO);
        request.hello = &hello;
        cz_message *reply = cz_sim_request_at_once(caller->sim, caller->connection, &request);
        caller->session = reply ? reply->reply->welcome->session : 0;
        cz_message_release(reply);
    }
    return caller->session;
}

static void submit(cz_caller *caller, const cz_pb_request *request)
{
    errand *open = *find(caller, request->id);
    cz_pb_request signed_request = *request;
    CZ_SET(&signed_request, session, caller->session);
    if (open) {
        open->ticket = caller->sim->last_ticket + 1;
    }
    cz_sim_submit(caller->sim, caller->connection, cz_sim_copy(&signed_request.base), on_reply, caller);
}

static void arrive(cz_sim *sim, const cz_sim_event *event)
{
    cz_caller *caller = event->subject;
    if (!survives(caller, event->number) || !has_session(caller)) {
        return;
    }
    submit(caller, event->message->request);
    if (cz_sim_chance(sim, caller->mishaps)) {
        caller->counts->repeats++;
        submit(caller, event->message->request);
    }
    survives(caller, event->number);
}

/* Takes the request. */
static void transmit(cz_caller *caller, cz_message *request)
{
    caller->last_sent = fmax(caller->last_sent, cz_sim_soon(caller->sim));
    cz_sim_schedule(caller->sim, (cz_sim_event){.time = caller->last_sent,
                                                .node = CZ_COORDINATOR,
                                                .happen = arrive,
                                                .subject = caller,
                                                .number = caller->connection,
                                                .message = request});
}

static void dial(cz_sim *sim, const cz_sim_event *event);

static void dial_within(cz_caller *caller, double seconds)
{
    double time = caller->sim->now + cz_random_between(&caller->sim->random, 0, seconds);
    cz_sim_schedule(caller->sim,
                    (cz_sim_event){.time = time, .node = CZ_SIM_OUTSIDE, .happen = dial, .subject = caller});
}

static void dial(cz_sim *sim, const cz_sim_event *event)
{
    cz_caller *caller = event->subject;
    if (caller->closed) {
        return;
    }
    if (!sim->coordinator) {
        dial_within(caller, cz_sim_chance(sim, 0.05) ? LONGEST_ABSENCE : LONGEST_REDIAL);
        return;
    }
    caller->connection = ++sim->last_connection;
    cz_pb_request ping = COLLIZONE__V1__REQUEST__INIT;
    ping.body_case = CZ_REQUEST(PING);
    ping.ping = &(cz_pb_nothing)COLLIZONE__V1__NOTHING__INIT;
    CZ_SET(&ping, acknowledged, 0);
    transmit(caller, cz_sim_copy(&ping.base));
    for (const errand *open = caller->errands; open; open = open->next) {
        transmit(caller, cz_message_retain(open->request));
    }
}

void cz_caller_drop(cz_caller *caller)
{
    if (!caller->connection) {
        return;
    }
    if (caller->sim->coordinator) {
        cz_coordinator_disconnected(caller->sim->coordinator, caller->connection);
    }
    caller->connection = 0;
    for (errand *open = caller->errands; open; open = open->next) {
        open->ticket = 0;
    }
    dial_within(caller, LONGEST_REDIAL);
}

void cz_caller_open(cz_caller *caller, cz_sim *sim, double mishaps, cz_caller_counts *counts, void *context)
{
    *caller = (cz_caller){sim, mishaps, counts, context, .connection = ++sim->last_connection};
}

uint64_t cz_caller_send(cz_caller *caller, const cz_pb_request *request, cz_caller_done *done, void *subject)
{
    cz_pb_request numbered = *request;
    CZ_SET(&numbered, id, ++caller->last_id);
    CZ_SET(&numbered, acknowledged,
           (caller->errands ? caller->errands->request->request->id : numbered.id) - 1);
    errand *open = cz_sim_make(sizeof *open);
    *open = (errand){.request = cz_sim_copy(&numbered.base), .done = done, .subject = subject};
    *find(caller, numbered.id) = open;
    if (caller->connection) {
        transmit(caller, cz_message_retain(open->request));
    }
    return numbered.id;
}

void cz_caller_close(cz_caller *caller)
{
    caller->closed = true;
    caller->connection = 0;
    while (caller->errands) {
        errand *open = caller->errands;
        caller->errands = open->next;
        cz_message_release(open->request);
        free(open);
    }
}
