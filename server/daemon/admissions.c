#include "server/daemon/admissions.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/limits.h"
#include "proto/validate.h"
#include "server/daemon/log.h"

typedef struct cz_member {
    cz_peer *peer;
    char simd[16];
    cz_secret secret;
    uint64_t listed_in; /* the first roster that had it */
    uint32_t admitted;  /* how many of its workers the coordinator knows */
    cz_message *notice; /* its newest standing, or NULL */
} member;

void cz_admissions_init(cz_admissions *admissions, cz_mesh *mesh, cz_insider *insider, const cz_guard *guard,
                        uint32_t own_workers)
{
    *admissions = (cz_admissions){.mesh = mesh,
                                  .insider = insider,
                                  .guard = guard,
                                  .own_workers = own_workers,
                                  .workers = own_workers,
                                  .last_id = own_workers};
}

static const cz_pb_standing *standing_of(const member *who)
{
    static const cz_pb_standing none = COLLIZONE__V1__STANDING__INIT;
    return who->notice ? ((const cz_pb_notice *)who->notice->root)->standing : &none;
}

static member *find_member(const cz_admissions *admissions, uint64_t key)
{
    for (size_t i = 0; i < admissions->members.count; i++) {
        if (admissions->members.items[i].peer->key == key) {
            return &admissions->members.items[i];
        }
    }
    return NULL;
}

static const char *worker_name(const cz_admissions *admissions)
{
    return cz_setting_text(&admissions->guard->config->access.tls_worker_name);
}

/* Each member has its own, for the sake of the passes. */
static bool fill_roster(const cz_admissions *admissions, uint64_t reader, cz_message *message,
                        cz_pb_roster *roster)
{
    CZ_SET(roster, version, admissions->roster_version);
    CZ_SET(roster, own_workers, admissions->own_workers);
    CZ_SET(roster, failure_timeout, admissions->mesh->failure_timeout);
    roster->tls_worker_name = (char *)worker_name(admissions);
    cz_secret *passes = cz_arena_take(&message->arena, admissions->members.count, sizeof *passes);
    if (!passes || !CZ_ROOM(message, roster, members, admissions->members.count) ||
        !cz_guard_list_readers(admissions->guard, message, roster)) {
        return false;
    }
    for (size_t i = 0; i < admissions->members.count; i++) {
        cz_peer *peer = admissions->members.items[i].peer;
        cz_pb_member *entry = CZ_PART(message, member);
        if (!entry) {
            return false;
        }
        CZ_SET(entry, key, peer->key);
        CZ_SET(entry, first_worker, peer->first_node);
        CZ_SET(entry, workers, peer->nodes);
        CZ_SET(entry, admitted, admissions->members.items[i].admitted > 0);
        passes[i] = cz_secret_pass(&admissions->members.items[i].secret, reader);
        CZ_SET(entry, pass, cz_secret_field(&passes[i]));
        entry->address = peer->url.text;
        CZ_PUT(roster, members, entry);
    }
    return true;
}

void cz_admissions_publish(cz_admissions *admissions)
{
    cz_mesh *mesh = admissions->mesh;
    admissions->roster_version++;
    for (size_t i = 0; i < mesh->peers.count; i++) {
        cz_peer *peer = mesh->peers.items[i];
        cz_message *message = cz_message_create(cz_pb_roster_type);
        if (message && fill_roster(admissions, peer->key, message, (cz_pb_roster *)message->root)) {
            cz_pb_notice notice = COLLIZONE__V1__NOTICE__INIT;
            notice.body_case = CZ_NOTICE(ROSTER);
            notice.roster = (cz_pb_roster *)message->root;
            cz_mesh_notify(mesh, &peer, 1, &notice);
        } else {
            cz_mesh_break(mesh, peer->key, &(cz_error){CZ_ERROR_MEMORY, -1, "out of memory"});
        }
        cz_message_release(message);
    }
}

cz_status cz_admissions_join(void *context, uint64_t key, const cz_pb_member *request, cz_error *error)
{
    cz_admissions *admissions = context;
    cz_peer_def def = {.key = key, .first_node = admissions->last_id + 1, .nodes = request->workers};
    if (key <= CZ_COORDINATOR_KEY || request->workers == 0 || !request->address) {
        return cz_fail(error, CZ_ERROR_INVALID, "a join needs a key, an address and at least one worker");
    }
    CZ_TRY(cz_validate_name(request->address, "a worker's address", error));
    CZ_TRY(cz_validate_name(request->simd, "a worker's vector path", error));
    CZ_TRY(cz_address_parse(request->address, false, &def.address, error));
    member joiner = {.listed_in = admissions->roster_version + 1};
    if (!cz_secret_read(request->secret, &joiner.secret)) {
        return cz_fail(error, CZ_ERROR_INVALID, "a join needs a secret");
    }
    if (def.address.tls != admissions->guard->config->listen.tls) {
        return cz_fail(error, CZ_ERROR_INVALID, "the service %s TLS, so a worker cannot be at %s",
                       def.address.tls ? "has no" : "uses", request->address);
    }
    def.credentials = (cz_link_credentials){.has_pass = true,
                                            .pass = cz_secret_pass(&joiner.secret, CZ_COORDINATOR_KEY),
                                            .tls = admissions->guard->tls,
                                            .tls_name = worker_name(admissions)};
    if (request->workers > CZ_MAX_WORKERS - admissions->workers) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the service has %u workers, and takes at most %d",
                       admissions->workers, CZ_MAX_WORKERS);
    }
    if (request->workers > UINT32_MAX - admissions->last_id) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the service has given out every worker id; restart it");
    }
    CZ_NEED(cz_array_reserve(&admissions->members, admissions->members.count + 1));
    snprintf(joiner.simd, sizeof joiner.simd, "%s", request->simd);
    CZ_TRY(cz_mesh_add(admissions->mesh, &def, &joiner.peer, error));
    admissions->members.items[admissions->members.count++] = joiner;
    admissions->last_id += request->workers;
    admissions->workers += request->workers;
    cz_log(CZ_LOG_DEBUG, "the process at %s asks to join", request->address);
    cz_admissions_publish(admissions);
    return CZ_OK;
}

CZ_PRINTF(4, 5)
static void expel(cz_admissions *admissions, member *who, cz_log_level level, const char *format, ...)
{
    /* The code tells the process whether it was evicted or never got in. */
    cz_error reason = {who->admitted ? CZ_ERROR_NOT_FOUND : CZ_ERROR_UNAVAILABLE, -1, ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.message, sizeof reason.message, format, arguments);
    va_end(arguments);

    member gone = *who;
    member *end = admissions->members.items + --admissions->members.count;
    memmove(who, who + 1, (size_t)(end - who) * sizeof *who);
    cz_log(level, "%s the process at %s: %s", gone.admitted ? "dropped" : "turned away", gone.peer->url.text,
           reason.message);
    if (gone.admitted) {
        cz_loss loss = {gone.peer->first_node, gone.admitted, gone.peer->state == CZ_PEER_LOST,
                        reason.message};
        cz_host_workers_lost(admissions->mesh->host, &loss);
    }
    admissions->workers -= gone.peer->nodes;
    cz_message_release(gone.notice);
    cz_mesh_remove(admissions->mesh, gone.peer, &reason);
    cz_admissions_publish(admissions);
}

/* The subject is the process's first worker, since ids are never used again and the process may have gone. */
static void finish_drain(void *context, void *subject, const cz_pb_reply *reply, const cz_error *error)
{
    cz_admissions *admissions = context;
    cz_pb_notice notice = COLLIZONE__V1__NOTICE__INIT;
    notice.body_case = CZ_NOTICE(DRAINED);
    notice.drained = reply ? "" : (char *)error->message;
    for (size_t i = 0; i < admissions->members.count; i++) {
        cz_peer *peer = admissions->members.items[i].peer;
        if (peer->first_node == (uintptr_t)subject) {
            cz_mesh_notify(admissions->mesh, &peer, 1, &notice);
        }
    }
}

static void drain(cz_admissions *admissions, const member *who)
{
    cz_log(CZ_LOG_INFO, "draining the process at %s, which wants to leave", who->peer->url.text);
    cz_message *request = cz_insider_request(CZ_REQUEST(DRAIN));
    if (request && !CZ_ROOM(request, request->request->drain, workers, who->admitted)) {
        cz_message_release(request);
        request = NULL;
    }
    for (uint32_t i = 0; request && i < who->admitted; i++) {
        CZ_PUT(request->request->drain, workers, who->peer->first_node + i);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only turned back into a number. */
    void *subject = (void *)(uintptr_t)who->peer->first_node;
    cz_insider_ask(admissions->insider, request, finish_drain, admissions, subject);
}

void cz_admissions_notice(void *context, cz_peer *from, cz_message *notice)
{
    cz_admissions *admissions = context;
    const cz_pb_notice *body = (const cz_pb_notice *)notice->root;
    member *who = find_member(admissions, from->key);
    if (body->body_case == CZ_NOTICE(LEAVE)) {
        expel(admissions, who, CZ_LOG_INFO, "%s", body->leave);
    } else if (body->body_case == CZ_NOTICE(DRAIN) && !who->admitted) {
        expel(admissions, who, CZ_LOG_INFO, "its process was stopped");
    } else if (body->body_case == CZ_NOTICE(DRAIN)) {
        drain(admissions, who);
    } else if (body->body_case == CZ_NOTICE(STANDING) && body->standing->serial > standing_of(who)->serial) {
        cz_message_release(who->notice);
        who->notice = cz_message_retain(notice);
    }
}

/* True if some process went. */
static bool evict_one(cz_admissions *admissions)
{
    member *members = admissions->members.items;
    cz_dossier dossiers[CZ_MAX_WORKERS];
    for (size_t i = 0; i < admissions->members.count; i++) {
        const cz_peer *peer = members[i].peer;
        dossiers[i] = (cz_dossier){peer->key, peer->state, members[i].admitted > 0, standing_of(&members[i])};
    }
    cz_eviction eviction;
    if (admissions->members.count == 0 ||
        !cz_verdict_on_members(dossiers, admissions->members.count, &eviction)) {
        return false;
    }
    member *culprit = &members[eviction.culprit];
    if (eviction.trouble) {
        expel(admissions, culprit, CZ_LOG_WARNING, "the worker at %s cannot reach %s: %s",
              members[eviction.from].peer->url.text, members[eviction.to].peer->url.text,
              eviction.trouble->cause ? eviction.trouble->cause : "no reason given");
    } else {
        expel(admissions, culprit, CZ_LOG_WARNING, "the coordinator cannot reach %s: %s",
              culprit->peer->url.text, culprit->peer->health.fault.message);
    }
    return true;
}

static bool reaches(const member *from, const member *to)
{
    return standing_of(from)->roster >= to->listed_in && !cz_trouble_with(standing_of(from), to->peer->key);
}

static bool may_be_admitted(const cz_admissions *admissions, const member *who)
{
    bool ready = !who->admitted && who->peer->state == CZ_PEER_FINE && reaches(who, who);
    for (size_t i = 0; ready && i < admissions->members.count; i++) {
        const member *other = &admissions->members.items[i];
        ready = !other->admitted || (reaches(who, other) && reaches(other, who));
    }
    return ready;
}

static uint32_t count_workers(const cz_admissions *admissions)
{
    uint32_t count = admissions->own_workers;
    for (size_t i = 0; i < admissions->members.count; i++) {
        count += admissions->members.items[i].admitted;
    }
    return count;
}

static void admit(cz_admissions *admissions, member *who)
{
    cz_error error;
    for (const cz_peer *peer = who->peer; who->admitted < peer->nodes; who->admitted++) {
        if (cz_host_worker_joined(admissions->mesh->host, peer->first_node + who->admitted, peer->url.text,
                                  who->simd, &error) != CZ_OK) {
            expel(admissions, who, CZ_LOG_ERROR, "%s", error.message);
            return;
        }
    }
    cz_log(CZ_LOG_INFO, "admitted the process at %s; workers in all: %u", who->peer->url.text,
           count_workers(admissions));
    cz_admissions_publish(admissions);
}

void cz_admissions_review(cz_admissions *admissions)
{
    while (evict_one(admissions)) {
    }
    for (size_t i = 0; i < admissions->members.count; i++) {
        if (may_be_admitted(admissions, &admissions->members.items[i])) {
            admit(admissions, &admissions->members.items[i]);
        }
    }
}

void cz_admissions_free(cz_admissions *admissions)
{
    for (size_t i = 0; i < admissions->members.count; i++) {
        cz_message_release(admissions->members.items[i].notice);
    }
    cz_array_free(&admissions->members);
}
