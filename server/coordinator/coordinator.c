/* Routes requests, notes and news of the cluster to the coordinator's parts. */
#include "server/coordinator/coordinator.h"

#include <math.h>

#include "proto/limits.h"
#include "proto/validate.h"
#include "server/coordinator/access.h"
#include "server/coordinator/drains.h"
#include "server/coordinator/filing.h"
#include "server/coordinator/keeper.h"
#include "server/coordinator/lasting.h"
#include "server/coordinator/overview.h"
#include "server/coordinator/restart.h"

/* Most of a millisecond of a worker's time, which is forty times what a message costs. Their contacts usually
 * fit one piece of a link. */
enum {
    INSTALMENT_PAIRS = 1536
};

struct cz_coordinator {
    cz_context context;
    cz_worlds worlds;
    cz_batches batches;
    cz_drains drains;
    cz_keeper keeper;
    cz_recalled recalled;
};

cz_coordinator *cz_coordinator_create(const cz_outbox *outbox, uint64_t seed, const cz_limits *limits)
{
    cz_coordinator *coordinator = cz_allocate(1, sizeof *coordinator);
    if (coordinator) {
        coordinator->context.outbox = *outbox;
        coordinator->context.sessions = (cz_sessions){.outbox = &coordinator->context.outbox, .seed = seed};
        coordinator->context.instalment_pairs = INSTALMENT_PAIRS;
        coordinator->context.limits = limits ? *limits : cz_default_limits;
        coordinator->context.sessions.max_clients = coordinator->context.limits.max_clients;
    }
    return coordinator;
}

void cz_coordinator_set_instalment_pairs(cz_coordinator *coordinator, uint32_t pairs)
{
    coordinator->context.instalment_pairs = pairs;
}

void cz_coordinator_set_checkpoint_ticks(cz_coordinator *coordinator, uint32_t ticks)
{
    coordinator->context.checkpoint_ticks = ticks;
}

static cz_status greet(cz_coordinator *coordinator, const cz_grant *grant, uint64_t connection,
                       uint64_t ticket, const cz_pb_request *request, cz_error *error)
{
    cz_context *context = &coordinator->context;
    CZ_TRY(cz_validate_request(request, &context->limits, error));
    CZ_TRY(cz_access_check(grant, request, error));
    cz_message *reply = cz_reply_create(CZ_REPLY(WELCOME));
    cz_pb_welcome *welcome = reply ? CZ_PART(reply, welcome) : NULL;
    cz_status status =
        welcome ? cz_sessions_open(&context->sessions, grant->identity, connection, &welcome->session, error)
                : cz_fail_memory(error);
    if (status == CZ_OK) {
        welcome->has_session = true;
        CZ_SET(welcome, version, CZ_MIN(request->hello->version, CZ_PROTOCOL_VERSION));
        CZ_SET(welcome, max_message_bytes, context->limits.max_message_bytes);
        CZ_SET(welcome, durable, cz_context_has_store(context));
        welcome->software = "collizone " CZ_VERSION_TEXT;
        CZ_SET(reply->reply, id, request->id);
        reply->reply->welcome = welcome;
        context->outbox.reply(context->outbox.context, ticket, reply);
    }
    cz_message_release(reply);
    return status;
}

/* The call is the session's goodbye, if it said one. */
static void end_session(cz_coordinator *coordinator, cz_call call)
{
    cz_context *context = &coordinator->context;
    cz_worlds_dismiss(context, &coordinator->worlds, call.session);
    cz_batches_abandon(&coordinator->batches, call.session);
    cz_context_confirm(context, call);
    cz_sessions_close(&context->sessions, call.session);
}

/* A NULL request ends the session. */
static cz_status perform(cz_coordinator *coordinator, cz_call call, cz_message *request, cz_error *error)
{
    if (request && request->request->body_case != CZ_REQUEST(GOODBYE)) {
        return cz_worlds_request(&coordinator->context, &coordinator->worlds, call, request, error);
    }
    end_session(coordinator, call);
    return CZ_OK;
}

static void run_errand(cz_coordinator *coordinator, const cz_errand *errand)
{
    cz_error error;
    uint64_t last_world = coordinator->worlds.last_id;
    if (perform(coordinator, errand->call, errand->request, &error) != CZ_OK) {
        cz_sessions_refuse(&coordinator->context.sessions, errand->call, &error);
        if (coordinator->worlds.last_id > last_world) {
            cz_keeper_disown(&coordinator->keeper, coordinator->worlds.last_id);
        }
    }
}

/* After any news: does what was waiting for it. */
static void settle(cz_coordinator *coordinator)
{
    cz_context *context = &coordinator->context;
    for (cz_errand errand; cz_keeper_next(context, &coordinator->keeper, &coordinator->worlds, &errand);) {
        run_errand(coordinator, &errand);
        cz_message_release(errand.request);
    }
    if (context->closing && !context->closed && cz_keeper_is_idle(&coordinator->keeper)) {
        context->closed = true;
        cz_worlds_advance(context, &coordinator->worlds);
    }
    cz_drains_advance(context, &coordinator->drains, &coordinator->batches);
}

static void use_workers(cz_coordinator *coordinator)
{
    cz_worlds_advance(&coordinator->context, &coordinator->worlds);
    cz_batches_advance(&coordinator->context, &coordinator->batches);
}

static cz_status route(cz_coordinator *coordinator, const cz_grant *grant, cz_call call, cz_message *request,
                       cz_error *error)
{
    cz_context *context = &coordinator->context;
    CZ_TRY(cz_validate_request(request->request, &context->limits, error));
    CZ_TRY(cz_access_check(grant, request->request, error));
    switch (request->request->body_case) {
    case CZ_REQUEST(PING):
        cz_context_confirm(context, call);
        return CZ_OK;
    case CZ_REQUEST(STATUS):
        return cz_overview_reply(context, &coordinator->worlds, grant, call, error);
    case CZ_REQUEST(QUERY):
    case CZ_REQUEST(SWEEP):
        CZ_TRY(cz_batches_take(&coordinator->batches, call, request, error));
        cz_batches_advance(context, &coordinator->batches);
        return CZ_OK;
    case CZ_REQUEST(DRAIN):
        CZ_TRY(cz_drains_take(context, &coordinator->drains, call, request, error));
        use_workers(coordinator);
        return CZ_OK;
    default:
        if (cz_worlds_turn_back(context, &coordinator->worlds, call, request->request)) {
            return CZ_OK;
        }
        return cz_keeper_wants(context, &coordinator->keeper, call, request->request)
                   ? cz_keeper_take(context, &coordinator->keeper, call, request, error)
                   : perform(coordinator, call, request, error);
    }
}

void cz_coordinator_request(cz_coordinator *coordinator, uint64_t connection, uint64_t ticket,
                            cz_message *request)
{
    cz_coordinator_request_as(coordinator, &cz_full_grant, connection, ticket, request);
}

void cz_coordinator_request_as(cz_coordinator *coordinator, const cz_grant *grant, uint64_t connection,
                               uint64_t ticket, cz_message *request)
{
    if (coordinator->context.closing) {
        return;
    }
    cz_sessions *sessions = &coordinator->context.sessions;
    cz_error error;
    cz_call call = {0};
    cz_status status = request->request->body_case == CZ_REQUEST(HELLO)
                           ? greet(coordinator, grant, connection, ticket, request->request, &error)
                           : cz_sessions_admit(sessions, grant->identity, connection, ticket,
                                               request->request, &call, &error);
    if (status != CZ_OK) {
        cz_sessions_refuse_ticket(sessions, ticket, request->request->id, &error);
    } else if (call.session && route(coordinator, grant, call, request, &error) != CZ_OK) {
        cz_sessions_refuse(sessions, call, &error);
    }
    settle(coordinator);
}

void cz_coordinator_receive(cz_coordinator *coordinator, cz_node from, cz_message *note)
{
    if (note->note->has_batch) {
        cz_batches_hear(&coordinator->context, &coordinator->batches, from, note);
    } else {
        cz_worlds_hear(&coordinator->context, &coordinator->worlds, from, note);
    }
    settle(coordinator);
}

void cz_coordinator_disconnected(cz_coordinator *coordinator, uint64_t connection)
{
    cz_context *context = &coordinator->context;
    double expiry = context->now + CZ_SESSION_GRACE_SECONDS;
    cz_sessions_disconnected(&context->sessions, connection, expiry);
    cz_context_wake_at(context, expiry);
}

static void expire(cz_coordinator *coordinator, cz_session *session)
{
    cz_context *context = &coordinator->context;
    cz_call call = {.session = session->id};
    if (!cz_context_has_store(context)) {
        end_session(coordinator, call);
    } else if (cz_keeper_take(context, &coordinator->keeper, call, NULL, NULL) == CZ_OK) {
        session->ending = true;
    } else {
        cz_context_wake_at(context, context->now + CZ_SESSION_GRACE_SECONDS);
    }
}

double cz_coordinator_wake(cz_coordinator *coordinator, double now)
{
    cz_context *context = &coordinator->context;
    context->now = now;
    if (now < context->alarm) {
        return context->alarm;
    }
    context->alarm = INFINITY;
    for (size_t i = context->closing ? 0 : context->sessions.all.count; i-- > 0;) {
        cz_session *session = &context->sessions.all.items[i];
        if (session->expiry > now) {
            cz_context_wake_at(context, session->expiry);
        } else if (!session->ending) {
            expire(coordinator, session);
        }
    }
    cz_worlds_advance(context, &coordinator->worlds);
    settle(coordinator);
    return context->alarm;
}

cz_status cz_coordinator_worker_joined(cz_coordinator *coordinator, cz_node id, const char *address,
                                       const char *simd, bool local, cz_error *error)
{
    CZ_TRY(cz_context_add_worker(&coordinator->context, id, address, simd, local, error));
    use_workers(coordinator);
    return CZ_OK;
}

void cz_coordinator_workers_lost(cz_coordinator *coordinator, const cz_loss *loss)
{
    for (uint32_t i = 0; i < loss->count; i++) {
        cz_context_remove_worker(&coordinator->context, loss->first + i);
    }
    cz_batches_workers_lost(&coordinator->context, &coordinator->batches, loss);
    cz_worlds_workers_lost(&coordinator->context, &coordinator->worlds, loss);
    cz_batches_advance(&coordinator->context, &coordinator->batches);
    settle(coordinator);
}

void cz_coordinator_worker_lost(cz_coordinator *coordinator, cz_node id, const char *reason)
{
    cz_coordinator_workers_lost(coordinator, &(cz_loss){id, 1, true, reason});
}

cz_status cz_coordinator_recall(cz_coordinator *coordinator, cz_record_key key, cz_message *record,
                                cz_error *error)
{
    CZ_NEED(cz_deposit_add(&coordinator->recalled, key, record));
    return CZ_OK;
}

cz_status cz_coordinator_resume(cz_coordinator *coordinator, double now, double grace, cz_error *error)
{
    cz_context *context = &coordinator->context;
    context->now = now;
    cz_context_wake_at(context, now);
    cz_deposit opening = {0};
    cz_status status =
        cz_restart(context, &coordinator->worlds, &coordinator->recalled, now + grace, &opening, error);
    if (status == CZ_OK && opening.changes.count &&
        !cz_keeper_open(context, &coordinator->keeper, &opening)) {
        status = cz_fail_memory(error);
    }
    cz_deposit_free(&opening);
    cz_deposit_free(&coordinator->recalled);
    return status;
}

void cz_coordinator_kept(cz_coordinator *coordinator, const cz_error *failure)
{
    cz_context *context = &coordinator->context;
    cz_deposit deposit;
    uint64_t world = cz_deposits_take(&context->deposits, &deposit);
    if (world) {
        cz_worlds_filed(context, &coordinator->worlds, world, failure);
    } else {
        cz_keeper_hear(context, &coordinator->keeper, &coordinator->worlds, &deposit, failure);
    }
    cz_deposit_free(&deposit);
    settle(coordinator);
}

void cz_coordinator_shut_down(cz_coordinator *coordinator)
{
    coordinator->context.closing = true;
    coordinator->keeper.retry_time = coordinator->context.now;
    settle(coordinator);
}

bool cz_coordinator_is_shut(const cz_coordinator *coordinator)
{
    const cz_context *context = &coordinator->context;
    bool shut = context->closed && context->deposits.count == 0;
    for (size_t i = 0; shut && cz_context_has_store(context) && i < coordinator->worlds.all.count; i++) {
        shut = cz_filing_is_over(context, coordinator->worlds.all.items[i]);
    }
    return shut;
}

size_t cz_coordinator_count_unsealed(const cz_coordinator *coordinator)
{
    size_t count = 0;
    for (size_t i = 0; i < coordinator->worlds.all.count; i++) {
        count += cz_filing_lacks_seal(coordinator->worlds.all.items[i]);
    }
    return count;
}

void cz_coordinator_free(cz_coordinator *coordinator)
{
    if (coordinator) {
        cz_worlds_free(&coordinator->worlds);
        cz_batches_free(&coordinator->batches);
        cz_keeper_free(&coordinator->keeper);
        cz_deposit_free(&coordinator->recalled);
        cz_drains_free(&coordinator->drains);
        cz_context_free(&coordinator->context);
        cz_free(coordinator);
    }
}
