#include "server/coordinator/keeper.h"

#include <string.h>

#include "server/coordinator/entries.h"
#include "server/coordinator/requests.h"

/* Seconds between attempts to write what is owed, when no request brings one. */
#define RETRY_SECONDS 5.0

enum {
    /* Beside the requests that count as open, a client may have a step and a poll in each of its worlds. */
    MOST_ERRANDS = 4 * CZ_MAX_OPEN_REQUESTS
};

static bool lasts(const cz_errand *errand)
{
    return !errand->request || cz_request_lasts(errand->request->request);
}

static bool goes_alone(const cz_errand *errand)
{
    return !errand->request || cz_request_comes_or_goes(errand->request->request);
}

static bool is_parting(const cz_errand *errand)
{
    return !errand->request || errand->request->request->body_case == CZ_REQUEST(GOODBYE) ||
           errand->request->request->body_case == CZ_REQUEST(LEAVE_WORLD);
}

bool cz_keeper_wants(const cz_context *context, const cz_keeper *keeper, cz_call call,
                     const cz_pb_request *request)
{
    return cz_context_has_store(context) && (keeper->opening || cz_request_lasts(request) ||
                                             cz_sessions_find(&context->sessions, call.session)->errands);
}

cz_status cz_keeper_take(cz_context *context, cz_keeper *keeper, cz_call call, cz_message *request,
                         cz_error *error)
{
    cz_session *session = cz_sessions_find(&context->sessions, call.session);
    if (request && session->errands >= MOST_ERRANDS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a client may have %d requests waiting for the store",
                       MOST_ERRANDS);
    }
    CZ_NEED(
        cz_array_push(&keeper->errands, (cz_errand){call, request ? cz_message_retain(request) : NULL, 0}));
    session->errands++;
    return CZ_OK;
}

static cz_errand take_first(cz_context *context, cz_keeper *keeper)
{
    cz_errand errand = keeper->errands.items[keeper->first++];
    cz_session *session = cz_sessions_find(&context->sessions, errand.call.session);
    if (session) {
        session->errands--;
    }
    size_t left = keeper->errands.count - keeper->first;
    keeper->batch_end = CZ_MAX(keeper->batch_end, keeper->first);
    if (keeper->first > left) {
        memmove(keeper->errands.items, keeper->errands.items + keeper->first, left * sizeof errand);
        keeper->batch_end -= keeper->first;
        keeper->errands.count = left;
        keeper->first = 0;
    }
    return errand;
}

static void pass_entry(cz_world_state *world, uint64_t serial)
{
    world->filing.changed |= world->filing.applied < serial;
    world->filing.applied = serial;
}

/* Once a batch of one has been written, or has failed. */
static void pass_all_entries(const cz_worlds *worlds)
{
    for (size_t i = 0; i < worlds->all.count; i++) {
        pass_entry(worlds->all.items[i], worlds->all.items[i]->filing.issued);
        worlds->all.items[i]->filing.doomed = false;
    }
}

static bool add_changes(cz_deposit *to, const cz_deposit *from, size_t first)
{
    bool added = true;
    for (size_t i = first; added && i < from->changes.count; i++) {
        added = cz_deposit_add(to, from->changes.items[i].key, from->changes.items[i].record);
    }
    return added;
}

/* Erasures go by themselves, since they may work on a full disk and make room. */
static bool send_batch(cz_context *context, cz_keeper *keeper, const cz_deposit *changes)
{
    bool pays = changes->changes.count == 0 || cz_deposit_puts(changes);
    cz_deposit deposit = {0};
    keeper->owed_in_batch = pays ? keeper->owed.changes.count : 0;
    keeper->retry_time = context->now + RETRY_SECONDS;
    keeper->writing = add_changes(&deposit, &keeper->owed, pays ? 0 : SIZE_MAX) &&
                      add_changes(&deposit, changes, 0) &&
                      cz_deposits_send(&context->deposits, &context->outbox, &deposit, 0);
    cz_deposit_free(&deposit);
    return keeper->writing;
}

/* An entry must not follow the erasure of its world. */
static void forget_owed_entries(cz_keeper *keeper, const cz_worlds *worlds)
{
    size_t kept = 0;
    for (size_t i = 0; i < keeper->owed.changes.count; i++) {
        cz_change change = keeper->owed.changes.items[i];
        const cz_world_state *world = cz_worlds_by_id(worlds, change.key.world);
        if (change.record && (!world || world->deleted)) {
            cz_message_release(change.record);
        } else {
            keeper->owed.changes.items[kept++] = change;
        }
    }
    keeper->owed.changes.count = kept;
}

static void settle_batch(cz_context *context, cz_keeper *keeper, cz_worlds *worlds, const cz_deposit *deposit,
                         size_t owed, const cz_error *failure)
{
    bool has_errand = keeper->first < keeper->batch_end;
    keeper->failure = failure ? *failure : (cz_error){0};
    if (!failure) {
        cz_deposit_shorten(&keeper->owed, owed ? 0 : SIZE_MAX);
        return;
    }
    cz_import_free(&worlds->arriving);
    bool happens = keeper->opening || (has_errand && is_parting(&keeper->errands.items[keeper->first]));
    if (happens && !add_changes(&keeper->owed, deposit, owed)) {
        cz_context_log(context, CZ_LOG_ERROR,
                       "out of memory: a restart will not know that a client has left");
    }
}

/* Writes as many errands as may go together. With no changes, the one that it has taken needs no store. */
static cz_status fill_batch(cz_context *context, cz_keeper *keeper, cz_worlds *worlds, cz_deposit *changes,
                            cz_error *error)
{
    for (keeper->batch_end = keeper->first; keeper->batch_end < keeper->errands.count;) {
        cz_errand *errand = &keeper->errands.items[keeper->batch_end];
        bool leads = keeper->batch_end == keeper->first;
        size_t before = changes->changes.count;
        bool written = lasts(errand) && (leads || !goes_alone(errand)) &&
                       cz_sessions_find(&context->sessions, errand->call.session);
        cz_status status =
            written ? cz_entries_write(context, worlds, errand->call.session, errand->request, changes, error)
                    : CZ_OK;
        bool joins = status == CZ_OK && changes->changes.count > before;
        keeper->batch_end += leads || joins;
        if (!joins || goes_alone(errand)) {
            return leads ? status : CZ_OK;
        }
        errand->serial = changes->changes.items[before].key.serial;
    }
    return CZ_OK;
}

static void start_batch(cz_context *context, cz_keeper *keeper, cz_worlds *worlds)
{
    cz_deposit changes = {0};
    cz_error error;
    forget_owed_entries(keeper, worlds);
    keeper->failure = (cz_error){0};
    cz_status status = fill_batch(context, keeper, worlds, &changes, &error);
    bool pays = keeper->first == keeper->batch_end && keeper->owed.changes.count;
    if (status == CZ_OK && (changes.changes.count || pays) && !send_batch(context, keeper, &changes)) {
        status = cz_fail_memory(&error);
    }
    if (status == CZ_ERROR_MEMORY) {
        settle_batch(context, keeper, worlds, &changes, 0, &error);
    } else if (status != CZ_OK) {
        keeper->failure = error;
    }
    cz_deposit_free(&changes);
}

static bool has_work(cz_context *context, const cz_keeper *keeper)
{
    if (keeper->owed.changes.count && context->now < keeper->retry_time) {
        cz_context_wake_at(context, keeper->retry_time);
    }
    return keeper->first < keeper->errands.count ||
           (keeper->owed.changes.count && context->now >= keeper->retry_time);
}

bool cz_keeper_next(cz_context *context, cz_keeper *keeper, cz_worlds *worlds, cz_errand *errand)
{
    while (!keeper->writing) {
        if (keeper->first == keeper->batch_end) {
            if (!has_work(context, keeper)) {
                return false;
            }
            start_batch(context, keeper, worlds);
            continue;
        }
        *errand = take_first(context, keeper);
        if (errand->serial) {
            pass_entry(cz_worlds_by_id(worlds, errand->request->request->world), errand->serial);
        } else if (goes_alone(errand)) {
            pass_all_entries(worlds);
        }
        if (cz_sessions_find(&context->sessions, errand->call.session) &&
            (keeper->failure.code == CZ_OK || is_parting(errand))) {
            return true;
        }
        cz_sessions_refuse(&context->sessions, errand->call, &keeper->failure);
        cz_message_release(errand->request);
        /* A tick may have been waiting for it. */
        cz_worlds_advance(context, worlds);
    }
    return false;
}

void cz_keeper_disown(cz_keeper *keeper, uint64_t world)
{
    cz_entries_erase_world(world, &keeper->owed);
}

bool cz_keeper_open(cz_context *context, cz_keeper *keeper, cz_deposit *deposit)
{
    keeper->opening = send_batch(context, keeper, deposit);
    cz_deposit_free(deposit);
    return keeper->opening;
}

void cz_keeper_hear(cz_context *context, cz_keeper *keeper, cz_worlds *worlds, const cz_deposit *deposit,
                    const cz_error *failure)
{
    keeper->writing = false;
    settle_batch(context, keeper, worlds, deposit, keeper->owed_in_batch, failure);
    if (keeper->opening) {
        keeper->opening = false;
        for (size_t i = 0; i < worlds->all.count; i++) {
            worlds->all.items[i]->filing.applied = worlds->all.items[i]->filing.issued;
        }
        cz_worlds_advance(context, worlds);
    }
}

void cz_keeper_free(cz_keeper *keeper)
{
    for (size_t i = keeper->first; i < keeper->errands.count; i++) {
        cz_message_release(keeper->errands.items[i].request);
    }
    cz_array_free(&keeper->errands);
    cz_deposit_free(&keeper->owed);
}
