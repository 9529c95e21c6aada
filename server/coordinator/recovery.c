#include "server/coordinator/recovery.h"

#include <inttypes.h>

#include "proto/placement.h"
#include "proto/settings.h"
#include "server/coordinator/checkpoints.h"
#include "server/coordinator/commands.h"
#include "server/coordinator/crew.h"

static bool is_at_work(cz_stage stage)
{
    return stage == CZ_STAGE_STEPPING || stage == CZ_STAGE_READING || stage == CZ_STAGE_SEARCHING;
}

/* Its workers are then at work in any stage. */
static bool runs_autonomously(const cz_world_state *world)
{
    return cz_settings_are_autonomous(world->settings) && world->clock.timed;
}

/* A worker that had died already never answers the Open, so it is no strike. */
static cz_status count_strike(cz_world_state *world, const cz_loss *loss, cz_error *error)
{
    cz_recovery *recovery = &world->recovery;
    bool autonomous = runs_autonomously(world);
    bool replaying = world->stage == CZ_STAGE_REPLAYING;
    bool running = replaying || is_at_work(world->stage) || world->journal.cut.open ||
                   (autonomous && !recovery->under_way);
    if (!running || !loss->may_have_died) {
        return CZ_OK;
    }
    /* On the autonomous clock the others' reports go on meanwhile, so the tick says nothing. */
    uint64_t tick = replaying ? world->journal.tick + recovery->steps : world->tick;
    recovery->strikes = autonomous || tick == recovery->struck_tick ? recovery->strikes + 1 : 1;
    recovery->struck_tick = tick;
    if (recovery->strikes < CZ_MOST_STRIKES) {
        return CZ_OK;
    }
    return cz_fail(error, CZ_ERROR_FAILED,
                   "%d workers in turn were lost while they ran tick %" PRIu64
                   ", so it may be what kills them. The last was worker %" PRIu32 ": %s",
                   CZ_MOST_STRIKES, tick, loss->first, loss->reason);
}

void cz_recovery_acquit(cz_world_state *world)
{
    for (uint32_t rank = 0; world->recovery.strikes && rank < world->crew.count; rank++) {
        if (runs_autonomously(world) && !world->crew.posts[rank].has_stepped) {
            return;
        }
    }
    world->recovery.strikes = 0;
}

bool cz_recovery_take_turn(cz_context *context, const cz_world_state *world)
{
    if (!world->recovery.under_way || world->recovery.strikes < CZ_MOST_STRIKES - 1) {
        return true;
    }
    context->suspect = context->suspect ? context->suspect : world->id;
    return context->suspect == world->id;
}

void cz_recovery_end_turn(cz_context *context, const cz_world_state *world)
{
    bool on_trial = world->recovery.strikes && (is_at_work(world->stage) || runs_autonomously(world));
    bool cleared = !world->recovery.under_way && !on_trial;
    if (context->suspect == world->id && (cleared || world->stage == CZ_STAGE_STOPPED)) {
        context->suspect = 0;
        cz_context_wake_at(context, context->now);
    }
}

cz_status cz_recovery_begin(cz_context *context, cz_world_state *world, const cz_loss *loss, cz_error *error)
{
    cz_recovery *recovery = &world->recovery;
    if (!world->journal.on) {
        return cz_fail(error, CZ_ERROR_UNAVAILABLE, "worker %" PRIu32 " was lost: %s", loss->first,
                       loss->reason);
    }
    CZ_TRY(count_strike(world, loss, error));
    cz_context_log(context, CZ_LOG_WARNING,
                   "the world \"%s\" lost a worker at tick %" PRIu64
                   ", and goes back to its checkpoint of tick %" PRIu64,
                   world->settings->name, world->tick, world->journal.tick);
    if (!recovery->under_way) {
        recovery->under_way = true;
        recovery->interrupted = is_at_work(world->stage) ? world->stage : CZ_STAGE_IDLE;
        recovery->start_time = context->now;
        world->figures.recoveries++;
    }
    recovery->steps = recovery->edits = 0;
    cz_id_map_free(&recovery->holders);
    cz_checkpoints_cancel(world);
    cz_crew_interrupt(&world->crew);
    world->stage = CZ_STAGE_IDLE;
    return CZ_OK;
}

/* An id keeps its holder when its body is removed and another takes it. */
static bool place(cz_world_state *world, const cz_pb_bodies *bodies)
{
    static const double origin[3] = {0};
    cz_id_map *holders = &world->recovery.holders;
    for (size_t row = 0; row < bodies->n_ids; row++) {
        const double *position = bodies->n_positions ? bodies->positions + 3 * row : origin;
        if (cz_id_map_get(holders, bodies->ids[row]) == CZ_NONE &&
            !cz_id_map_put(holders, bodies->ids[row],
                           cz_placement_rank_at(cz_world_placement(world), position))) {
            return false;
        }
    }
    return true;
}

/* Sends the journal's edits up to `end`. */
static cz_status send(cz_context *context, cz_world_state *world, cz_order order, size_t end, cz_error *error)
{
    cz_recovery *recovery = &world->recovery;
    order.edits.count = end - recovery->edits;
    order.edits.items = order.edits.count ? world->journal.edits.items + recovery->edits : NULL;
    order.holders = &recovery->holders;
    recovery->edits = end;
    for (size_t i = 0; i < order.edits.count; i++) {
        const cz_pb_edit *edit = order.edits.items[i]->request->edit;
        CZ_NEED(edit->action_case != CZ_EDIT(ADD) || place(world, edit->add));
    }
    return cz_commands_repeat(context, world, &order, error);
}

/* Gives the workers the rest of the journal, with the command that they were at, if any. */
static cz_status resume(cz_context *context, cz_world_state *world, cz_error *error)
{
    static const cz_pb_action actions[] = {[CZ_STAGE_IDLE] = CZ_ACTION(APPLY),
                                           [CZ_STAGE_STEPPING] = CZ_ACTION(STEP),
                                           [CZ_STAGE_READING] = CZ_ACTION(READ),
                                           [CZ_STAGE_SEARCHING] = CZ_ACTION(SEARCH)};
    cz_recovery *recovery = &world->recovery;
    const cz_journal *journal = &world->journal;
    cz_order order = {.action = actions[recovery->interrupted], .tick = world->tick};
    order.substeps = order.action == CZ_ACTION(STEP)
                         ? journal->steps.items[recovery->steps].substeps
                         : cz_demands_substeps(&world->registry.demands, world->settings);
    order.sweeping = order.action == CZ_ACTION(STEP) && journal->steps.items[recovery->steps].sweeping;
    /* Without an answer there would be no telling whether the workers have survived it. */
    order.checkpoint = order.action == CZ_ACTION(APPLY);
    CZ_TRY(send(context, world, order, journal->edits.count, error));
    CZ_TRY(order.checkpoint ? cz_checkpoints_begin(context, world, order.action, error) : CZ_OK);
    for (size_t i = 0; i < world->registry.bodies.count; i++) {
        cz_body_record *body = &world->registry.bodies.items[i];
        body->holder = cz_id_map_get(&recovery->holders, body->id);
    }
    cz_id_map_free(&recovery->holders);
    world->stage = recovery->interrupted;
    world->figures.tick_start = context->now;
    world->figures.recovery_seconds = context->now - recovery->start_time;
    cz_context_log(context, CZ_LOG_INFO,
                   "the world \"%s\" runs again on %" PRIu32 " worker%s, after replaying %zu tick%s",
                   world->settings->name, world->crew.count, world->crew.count == 1 ? "" : "s",
                   recovery->steps, recovery->steps == 1 ? "" : "s");
    recovery->under_way = false;
    recovery->steps = recovery->edits = 0;
    return CZ_OK;
}

static cz_status replay_next(cz_context *context, cz_world_state *world, cz_error *error)
{
    const cz_journal *journal = &world->journal;
    size_t index = world->recovery.steps;
    if (index == journal->steps.count || journal->tick + index == world->tick) {
        return resume(context, world, error);
    }
    world->stage = CZ_STAGE_REPLAYING;
    cz_order order = {.action = CZ_ACTION(STEP),
                      .tick = journal->tick + index,
                      .substeps = journal->steps.items[index].substeps,
                      .sweeping = journal->steps.items[index].sweeping,
                      .replay = true};
    return send(context, world, order, journal->steps.items[index].edits, error);
}

/* The pairs that readers know to touch, so that the workers end those that no longer do. */
static bool write_live_pairs(cz_world_state *world, cz_message *message)
{
    cz_pb_state *state = message->state;
    cz_message *whole = world->tick ? cz_ledger_read(&world->history.ledger, world->tick - 1, false) : NULL;
    const cz_pb_contacts *live = whole ? cz_collated_table(whole) : NULL;
    size_t rows = live ? live->n_a : 0;
    cz_pb_pairs *pairs = state->pairs = CZ_PART(message, pairs);
    state->bodies = CZ_PART(message, bodies);
    state->inner = CZ_PART(message, inner);
    if ((world->tick && !whole) || !pairs || !state->bodies || !state->inner ||
        !CZ_ROOM(message, pairs, leads, rows) || !CZ_ROOM(message, pairs, others, rows) ||
        !CZ_ROOM(message, pairs, touching, rows)) {
        return false;
    }
    for (size_t row = 0; row < rows; row++) {
        const cz_body_record *a = cz_registry_find(&world->registry, live->a[row]);
        bool a_leads = !a || a->motion != CZ_MOTION_STATIC;
        if ((cz_event)live->events[row] != CZ_EVENT_END) {
            CZ_PUT(pairs, leads, a_leads ? live->a[row] : live->b[row]);
            CZ_PUT(pairs, others, a_leads ? live->b[row] : live->a[row]);
            CZ_PUT(pairs, touching, true);
        }
    }
    return true;
}

static cz_message *without_pairs(cz_message *state)
{
    cz_message *bare = cz_message_create(cz_pb_state_type);
    if (bare && cz_message_borrow(bare, state)) {
        *bare->state = *state->state;
        bare->state->grips = NULL;
        bare->state->pairs = CZ_PART(bare, pairs);
        if (bare->state->pairs) {
            return bare;
        }
    }
    cz_message_release(bare);
    return NULL;
}

bool cz_recovery_use_live_pairs(cz_world_state *world, cz_messages *saved)
{
    for (size_t i = 0; i < saved->count; i++) {
        cz_message *bare = without_pairs(saved->items[i]);
        if (!bare) {
            return false;
        }
        cz_message_release(saved->items[i]);
        saved->items[i] = bare;
    }
    cz_message *pairs = cz_message_create(cz_pb_state_type);
    bool swapped = pairs && write_live_pairs(world, pairs) && cz_messages_add(saved, pairs);
    cz_message_release(pairs);
    return swapped;
}

cz_status cz_recovery_restore(cz_context *context, cz_world_state *world, cz_error *error)
{
    world->rewound = cz_settings_are_autonomous(world->settings);
    CZ_NEED(!world->rewound || cz_recovery_use_live_pairs(world, &world->crew.saved));
    for (size_t i = 0; i < world->journal.states.count; i++) {
        CZ_NEED(place(world, world->journal.states.items[i]->state->bodies));
    }
    return replay_next(context, world, error);
}

cz_status cz_recovery_go_on(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_recovery *recovery = &world->recovery;
    cz_crew *crew = &world->crew;
    if (cz_crew_digest(crew) != world->journal.steps.items[recovery->steps].digest) {
        return cz_fail(error, CZ_ERROR_FAILED,
                       "the replay of tick %" PRIu64 " gave other contacts than were reported for it; "
                       "do all workers run one build?",
                       world->journal.tick + recovery->steps);
    }
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        const cz_pb_findings *findings = crew->posts[rank].findings->note->findings;
        CZ_TRY(cz_crew_check_migrants(crew, findings, error));
        for (size_t i = 0; i < findings->n_migrated; i += 2) {
            CZ_NEED(cz_id_map_put(&recovery->holders, findings->migrated[i],
                                  (uint32_t)findings->migrated[i + 1]));
        }
    }
    cz_crew_clear_findings(crew);
    cz_crew_clear_answers(crew);
    recovery->steps++;
    world->figures.replayed_ticks++;
    return replay_next(context, world, error);
}
