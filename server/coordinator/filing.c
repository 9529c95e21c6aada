#include "server/coordinator/filing.h"

/* A running world's archive goes with a tick, which is cleaner and saves a round trip. It waits so long for
 * one. */
#define TICK_PATIENCE 1.0

enum {
    /* The store spends at most one part in this many of its time on a world's archives. */
    ARCHIVE_TIME_RATIO = 20,
    /* The shapes are written afresh once only one in this many on the shelf is still wanted. */
    DEAD_SHAPES_RATIO = 2
};

/* After a crash a lockstep driver sends a tick's motion again, so the archive that the world goes back to
 * must have none of that tick's pushes. */
static bool would_have_pushes(const cz_world_state *world, cz_pb_action action)
{
    return action != CZ_ACTION(STEP) && world->inputs.pushed && cz_world_is_lockstep(world);
}

bool cz_filing_is_possible(const cz_context *context, const cz_world_state *world, cz_pb_action action)
{
    const cz_filing *filing = &world->filing;
    return cz_context_has_store(context) && !filing->sending && !filing->doomed && !filing->closed &&
           (context->closed || !would_have_pushes(world, action));
}

bool cz_filing_is_due(const cz_context *context, const cz_world_state *world, cz_pb_action action)
{
    double due_time = world->filing.due_time + (action == CZ_ACTION(STEP) ? 0 : TICK_PATIENCE);
    return cz_filing_is_possible(context, world, action) &&
           (context->closed || (world->filing.changed && context->now >= due_time));
}

bool cz_filing_is_overdue(cz_context *context, const cz_world_state *world)
{
    double due_time = world->filing.due_time + TICK_PATIENCE;
    if (cz_context_has_store(context) && world->filing.changed && context->now < due_time) {
        cz_context_wake_at(context, due_time);
    }
    return cz_filing_is_due(context, world, CZ_ACTION(APPLY));
}

bool cz_filing_is_over(const cz_context *context, const cz_world_state *world)
{
    bool stranded = context->available == 0 && world->stage == CZ_STAGE_IDLE && !world->crew.opening;
    return world->stage == CZ_STAGE_STOPPED || stranded || (world->filing.closed && !world->draft.record);
}

bool cz_filing_lacks_seal(const cz_world_state *world)
{
    const cz_filing *filing = &world->filing;
    bool sealed = filing->closed && !world->draft.record && !filing->sending && !filing->changed;
    return !sealed && world->stage != CZ_STAGE_STOPPED;
}

void cz_filing_start(const cz_context *context, cz_world_state *world, cz_pb_action action)
{
    world->draft.sealed = context->closed;
    world->draft.pushed = would_have_pushes(world, action);
    world->draft.for_store = true;
    world->draft.serial = world->filing.applied;
    world->filing.changed = false;
    world->filing.closed = context->closed;
}

/* A Record with the archive's shapes after the id `after`. NULL when memory has run out. */
static cz_message *write_shapes(cz_message *draft, cz_id after)
{
    const cz_pb_new_shapes *all = draft->record->archive->shapes;
    cz_message *message = cz_message_create(cz_pb_record_type);
    cz_pb_new_shapes *shapes = message ? message->record->shapes = CZ_PART(message, new_shapes) : NULL;
    if (!shapes || !cz_message_borrow(message, draft) || !CZ_ROOM(message, shapes, ids, all->n_ids) ||
        !CZ_ROOM(message, shapes, shapes, all->n_ids)) {
        cz_message_release(message);
        return NULL;
    }
    for (size_t i = 0; i < all->n_ids; i++) {
        if (all->ids[i] > after) {
            CZ_PUT(shapes, ids, all->ids[i]);
            CZ_PUT(shapes, shapes, all->shapes[i]);
        }
    }
    return message;
}

/* Moves the definitions out of the archive, since most are in the store already. */
static bool shelve_shapes(cz_world_state *world, cz_deposit *deposit)
{
    cz_filing *filing = &world->filing;
    cz_pb_archive *archive = world->draft.record->record->archive;
    bool afresh = filing->kept.shapes > DEAD_SHAPES_RATIO * archive->shapes->n_ids;
    cz_message *shapes = write_shapes(world->draft.record, afresh ? 0 : filing->kept.last_shape);
    if (!shapes) {
        return false;
    }
    size_t count = shapes->record->shapes->n_ids;
    cz_record_key key = {world->id, CZ_SHELF_SHAPES, archive->last_shape};
    bool added =
        (!afresh || cz_deposit_add(deposit, key, NULL)) && (!count || cz_deposit_add(deposit, key, shapes));
    cz_message_release(shapes);
    archive->shapes->n_shapes = 0;
    filing->sent =
        (struct cz_shelved){archive->tick, archive->last_shape, count + (afresh ? 0 : filing->kept.shapes)};
    return added;
}

static bool replace_records(cz_world_state *world, cz_deposit *deposit)
{
    bool added = true;
    for (cz_shelf shelf = CZ_SHELF_ARCHIVE; added && shelf <= CZ_SHELF_SEAL; shelf++) {
        added = cz_deposit_add(deposit, (cz_record_key){world->id, shelf, world->draft.serial}, NULL);
    }
    cz_record_key key = {world->id, CZ_SHELF_ARCHIVE, world->draft.serial};
    return added && shelve_shapes(world, deposit) && cz_deposit_add(deposit, key, world->draft.record);
}

/* An archive with pushes goes into the seal, and leaves the older records for a crash after the next start.
 */
static bool write_draft(cz_world_state *world, cz_deposit *deposit)
{
    const cz_draft *draft = &world->draft;
    cz_record_key seal = {world->id, CZ_SHELF_SEAL, draft->serial};
    if (draft->pushed) {
        world->filing.sent = world->filing.kept;
        return cz_deposit_add(deposit, seal, NULL) && cz_deposit_add(deposit, seal, draft->record);
    }
    cz_message *empty = cz_message_create(cz_pb_record_type);
    bool written =
        empty && replace_records(world, deposit) && (!draft->sealed || cz_deposit_add(deposit, seal, empty));
    cz_message_release(empty);
    return written;
}

void cz_filing_send(cz_context *context, cz_world_state *world)
{
    cz_filing *filing = &world->filing;
    if (filing->doomed) {
        filing->changed = true;
        return;
    }
    cz_deposit deposit = {0};
    filing->send_time = context->now;
    filing->sending = write_draft(world, &deposit) &&
                      cz_deposits_send(&context->deposits, &context->outbox, &deposit, world->id);
    cz_deposit_free(&deposit);
    if (!filing->sending) {
        cz_filing_finish(context, world, &(cz_error){CZ_ERROR_MEMORY, -1, "out of memory"});
    }
}

void cz_filing_finish(cz_context *context, cz_world_state *world, const cz_error *failure)
{
    cz_filing *filing = &world->filing;
    filing->sending = false;
    filing->due_time =
        context->now + CZ_MAX(CZ_ARCHIVE_SECONDS, ARCHIVE_TIME_RATIO * (context->now - filing->send_time));
    if (failure && !filing->failing) {
        cz_context_log(context, CZ_LOG_ERROR, "the checkpoint of the world \"%s\" was not stored: %s",
                       world->settings->name, failure->message);
    }
    filing->failing = failure;
    filing->changed |= filing->failing;
    filing->kept = failure ? filing->kept : filing->sent;
}
