#include "tests/fuzz/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/validate.h"
#include "server/coordinator/lasting.h"
#include "server/coordinator/restore.h"
#include "server/worker/worker.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/random.h"

enum {
    CLIENTS = 3,
    MOST_WORKERS = 6, /* enough for a census */
    MOST_REPEATS = 8,
    /* These keep one input to some milliseconds. */
    MOST_EVENTS = 1500,
    MOST_WAKINGS = 6,
    MOST_BODIES = 48,
    MOST_PAIRS = 200,
    MOST_WORLDS = 3
};

typedef struct event {
    cz_node from, to;
    cz_message *note;
    cz_job *job;
} event;

typedef struct ticket {
    uint32_t client;
    bool answered;
} ticket;

typedef struct service {
    const cz_script *script;
    cz_faults faults;
    cz_random order;
    cz_coordinator *coordinator;
    struct node {
        struct service *service;
        cz_node id;
        cz_worker *worker;
    } nodes[1 + MOST_WORKERS];
    uint32_t worker_count;
    struct client {
        uint64_t connection, session, world;
    } clients[CLIENTS];
    CZ_ARRAY(event) events;
    CZ_ARRAY(ticket) tickets;
    size_t events_run;
    cz_message *exported; /* the last reply with an archive */
    const cz_forgery *forgery;
    uint32_t notes_to_skip;
    double now;
    bool refused, tracing;
} service;

/* Takes the message, and gives another. */
static cz_message *forge(cz_message *message, const cz_forgery *forgery)
{
    for (size_t i = 0; forgery && i < forgery->n_changes; i++) {
        cz_message *changed = message;
        cz_fuzz_mutate(changed, forgery->changes[i]);
        message = cz_fuzz_copy(changed->root);
        cz_message_release(changed);
    }
    return message;
}

static void post(service *s, cz_node from, cz_node to, const cz_message *note)
{
    event sent = {from, to, cz_fuzz_copy(note->root), NULL};
    if (s->forgery && s->notes_to_skip-- == 0) {
        sent.note = forge(sent.note, s->forgery);
        if (s->tracing) {
            fprintf(stderr, "forged a note of kind %d from %u to %u\n", note->note->body_case, from, to);
        }
        CZ_FUZZ_REQUIRE(!s->forgery->twice ||
                        cz_array_push(&s->events, (event){from, to, cz_fuzz_copy(sent.note->root), NULL}));
        s->forgery = NULL;
    }
    CZ_FUZZ_REQUIRE(cz_array_push(&s->events, sent));
}

static bool send_note(void *context, const cz_node *to, size_t count, cz_message *note)
{
    const struct node *node = context;
    service *s = node->service;
    if (s->faults == CZ_NO_FAULTS) {
        CZ_FUZZ_REQUIRE(cz_validate_note(note->note, NULL) == CZ_OK);
        CZ_FUZZ_REQUIRE(note->note->body_case != CZ_NOTE(FAILED) ||
                        (cz_status)note->note->failed->code == CZ_ERROR_LIMIT);
    }
    for (size_t i = 0; i < count; i++) {
        post(s, node->id, to[i], note);
    }
    return true;
}

static bool start_job(void *context, cz_job *job)
{
    const struct node *node = context;
    return cz_array_push(&node->service->events, (event){.to = node->id, .job = job});
}

static cz_message *unpack_exported(const service *s)
{
    ProtobufCBinaryData packed = s->exported->reply->exported->archive;
    cz_message *archive = NULL;
    CZ_FUZZ_REQUIRE(cz_message_unpack(cz_pb_archive_type, packed.data, packed.len, &archive, NULL) == CZ_OK);
    return archive;
}

/* A store has the same archives, so one that is refused is a world that a restart would lose. */
static void check_exported(const service *s)
{
    cz_message *archive = unpack_exported(s);
    cz_world_state *world = NULL;
    cz_error error;
    if (cz_restore_world(&(cz_context){.limits = cz_default_limits}, 1, archive,
                         (cz_pb_archive *)archive->root, &(cz_messages){0}, &cz_default_limits, &world,
                         &error) != CZ_OK) {
        cz_fuzz_fail(__FILE__, __LINE__, error.message);
    }
    cz_world_state_free(world);
    cz_message_release(archive);
}

static void take_reply(void *context, uint64_t number, cz_message *message)
{
    service *s = ((const struct node *)context)->service;
    CZ_FUZZ_REQUIRE(message && number < s->tickets.count && !s->tickets.items[number].answered);
    s->tickets.items[number].answered = true;
    struct client *client = &s->clients[s->tickets.items[number].client];
    cz_message *copy = cz_fuzz_copy(message->root);
    const cz_pb_reply *reply = copy->reply;
    CZ_FUZZ_REQUIRE(cz_validate_reply(reply, NULL) == CZ_OK || s->faults == CZ_FORGED_NOTES);
    if (reply->body_case == CZ_REPLY(WELCOME)) {
        client->session = reply->welcome->session;
    } else if (reply->body_case == CZ_REPLY(MEMBERSHIP)) {
        client->world = reply->membership->world;
    } else if (reply->body_case == CZ_REPLY(EXPORTED) && s->faults != CZ_FORGED_NOTES) {
        cz_message_release(s->exported);
        s->exported = cz_message_retain(copy);
        check_exported(s);
    } else if (reply->body_case == CZ_REPLY(ERROR)) {
        s->refused = true;
        if (s->tracing) {
            fprintf(stderr, "refused: %s\n", reply->error->message);
        }
    }
    cz_message_release(copy);
}

static void take_log(void *context, cz_log_level level, const char *text)
{
    (void)level;
    if (((const struct node *)context)->service->tracing) {
        fprintf(stderr, "%s\n", text);
    }
}

static cz_outbox outbox_of(service *s, cz_node id)
{
    s->nodes[id] = (struct node){s, id, NULL};
    return (cz_outbox){.context = &s->nodes[id],
                       .send = send_note,
                       .start = start_job,
                       .reply = take_reply,
                       .log = take_log};
}

static void add_worker(service *s)
{
    if (s->worker_count < MOST_WORKERS) {
        cz_node id = ++s->worker_count;
        cz_outbox outbox = outbox_of(s, id);
        s->nodes[id].worker = cz_worker_create(id, &outbox);
        CZ_FUZZ_REQUIRE(cz_coordinator_worker_joined(s->coordinator, id, "", "", s->script->local, NULL) ==
                        CZ_OK);
    }
}

static void lose_worker(service *s, cz_node id)
{
    if (s->nodes[id].worker) {
        cz_worker_free(s->nodes[id].worker);
        s->nodes[id].worker = NULL;
        cz_coordinator_worker_lost(s->coordinator, id, "the script says so");
    }
}

static void drop_event(event due)
{
    if (due.job) {
        due.job->destroy(due.job);
    }
    cz_message_release(due.note);
}

static void run_event(service *s, event due)
{
    cz_worker *worker = due.to <= MOST_WORKERS ? s->nodes[due.to].worker : NULL;
    if (worker && due.job) {
        while (!due.job->run(due.job)) {
        }
        cz_worker_finish(worker, due.job);
        due.job = NULL;
    } else if (worker) {
        cz_worker_receive(worker, due.from, due.note);
    } else if (due.to == CZ_COORDINATOR) {
        cz_coordinator_receive(s->coordinator, due.from, due.note);
    }
    drop_event(due);
}

static void run_events(service *s, size_t most)
{
    for (; most > 0 && s->events.count > 0 && s->events_run < MOST_EVENTS; most--, s->events_run++) {
        size_t at = s->script->order ? cz_random_below(&s->order, (uint32_t)s->events.count) : 0;
        event due = s->events.items[at];
        memmove(s->events.items + at, s->events.items + at + 1, (--s->events.count - at) * sizeof due);
        run_event(s, due);
    }
}

static void pass(service *s, double seconds)
{
    double end = s->now + seconds;
    for (int i = 0; i < MOST_WAKINGS && s->now < end; i++) {
        s->now = fmin(fmax(cz_coordinator_wake(s->coordinator, s->now), s->now), end);
        run_events(s, SIZE_MAX);
    }
    s->now = end;
    cz_coordinator_wake(s->coordinator, s->now);
}

/* Takes the request. */
static void submit(service *s, uint32_t client, cz_message *request)
{
    CZ_FUZZ_REQUIRE(cz_array_push(&s->tickets, (ticket){client, false}));
    cz_coordinator_request(s->coordinator, s->clients[client].connection, s->tickets.count - 1, request);
    cz_message_release(request);
}

static void attach_archive(const service *s, const cz_act *act, cz_message *request)
{
    cz_message *archive = forge(unpack_exported(s), s->faults == CZ_FORGED_ARCHIVES ? act->forgery : NULL);
    uint8_t *bytes = cz_arena_take(&request->arena, protobuf_c_message_get_packed_size(archive->root) + 1, 1);
    CZ_SET(request->request->import_world, archive,
           ((ProtobufCBinaryData){protobuf_c_message_pack(archive->root, bytes), bytes}));
    cz_message_release(archive);
}

static void ask(service *s, uint32_t client, const cz_act *act)
{
    if (!s->clients[client].session) {
        cz_message *hello = cz_message_create(cz_pb_request_type);
        hello->request->body_case = CZ_REQUEST(HELLO);
        hello->request->hello = CZ_PART(hello, hello);
        CZ_SET(hello->request->hello, version, CZ_PROTOCOL_VERSION);
        submit(s, client, hello);
    }
    cz_message *message = cz_fuzz_copy(&act->request->base);
    cz_pb_request *request = message->request;
    CZ_SET(request, session, s->clients[client].session);
    if (!request->has_world) {
        CZ_SET(request, world, s->clients[client].world);
    }
    if (request->body_case == CZ_REQUEST(IMPORT_WORLD) && s->exported) {
        attach_archive(s, act, message);
    }
    submit(s, client, message);
}

static void perform(service *s, const cz_act *act)
{
    uint32_t client = act->client % CLIENTS;
    if (act->forgery && s->faults == CZ_FORGED_NOTES) {
        s->forgery = act->forgery;
        s->notes_to_skip = act->forgery->skip;
    }
    for (uint32_t i = 0; i <= act->repeats % MOST_REPEATS; i++) {
        if (act->request) {
            ask(s, client, act);
        }
        run_events(s, act->has_events ? act->events : SIZE_MAX);
    }
    if (act->milliseconds) {
        pass(s, act->milliseconds / 1000.0);
    }
    if (act->disconnect) {
        cz_coordinator_disconnected(s->coordinator, s->clients[client].connection);
        s->clients[client].connection += CLIENTS;
    }
    if (act->has_lose_worker) {
        lose_worker(s, act->lose_worker % (1 + MOST_WORKERS));
    }
    if (act->add_worker) {
        add_worker(s);
    }
}

static void start(service *s)
{
    cz_limits limits = cz_default_limits;
    limits.max_bodies = MOST_BODIES;
    limits.max_pairs = MOST_PAIRS;
    limits.max_worlds = MOST_WORLDS;
    cz_outbox outbox = outbox_of(s, CZ_COORDINATOR);
    s->coordinator = cz_coordinator_create(&outbox, 0, &limits);
    if (s->script->instalment_pairs) {
        cz_coordinator_set_instalment_pairs(s->coordinator, s->script->instalment_pairs);
    }
    if (s->script->checkpoint_ticks) {
        cz_coordinator_set_checkpoint_ticks(s->coordinator, s->script->checkpoint_ticks);
    }
    for (uint32_t i = 0; i < s->script->workers % (1 + MOST_WORKERS); i++) {
        add_worker(s);
    }
    for (uint32_t i = 0; i < CLIENTS; i++) {
        s->clients[i].connection = 1 + i;
    }
}

/* Once its sessions have ended, a service owes nobody a reply. */
static void stop(service *s)
{
    s->tracing = false;
    for (uint32_t i = 0; i < CLIENTS; i++) {
        cz_coordinator_disconnected(s->coordinator, s->clients[i].connection);
    }
    cz_coordinator_wake(s->coordinator, s->now + CZ_SESSION_GRACE_SECONDS);
    for (size_t i = 0; i < s->tickets.count; i++) {
        CZ_FUZZ_REQUIRE(s->tickets.items[i].answered);
    }
    for (size_t i = 0; i < s->events.count; i++) {
        drop_event(s->events.items[i]);
    }
    cz_coordinator_free(s->coordinator);
    for (cz_node id = 1; id <= s->worker_count; id++) {
        cz_worker_free(s->nodes[id].worker);
    }
    cz_message_release(s->exported);
    cz_array_free(&s->events);
    cz_array_free(&s->tickets);
}

bool cz_script_run(const uint8_t *bytes, size_t size, cz_faults faults)
{
    cz_message *message = cz_script_read(bytes, size);
    if (!message) {
        return false;
    }
    const cz_script *script = (const cz_script *)message->root;
    service s = {.script = script,
                 .faults = faults,
                 .order = {script->order},
                 .tracing = getenv("COLLIZONE_FUZZ_TRACE")};
    start(&s);
    for (size_t i = 0; i < script->n_acts; i++) {
        perform(&s, script->acts[i]);
    }
    bool taken = !s.refused;
    stop(&s);
    cz_message_release(message);
    return taken;
}
