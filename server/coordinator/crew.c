#include "server/coordinator/crew.h"

#include <inttypes.h>

#include "proto/limits.h"
#include "proto/placement.h"
#include "proto/settings.h"
#include "server/base/sort.h"
#include "server/coordinator/plan.h"

enum {
    /* A worker's tick for this many moving bodies takes a few times as long as the messages that it adds. */
    BODIES_WORTH_A_WORKER = 2000,
    /* A placement is lopsided when a worker holds less than one part in this many of its fair share. */
    LOPSIDED_RATIO = 4,
    /* Zones are chosen afresh when the sweep's work has grown this many times, and a body has so many
     * neighbours in its zone that the sweep begins to rival the narrow phase. */
    CROWDED_RATIO = 4,
    CROWDED_NEIGHBOURS = 1024,
    /* A review reads every body, and may move them all, so a world waits a tick for each this many. */
    BODIES_PER_REVIEW_TICK = 1000
};

static size_t workers_wanted(const cz_context *context, const cz_world_state *world)
{
    size_t worthwhile = CZ_MAX(world->registry.moving / BODIES_WORTH_A_WORKER, 1);
    worthwhile = CZ_MAX(worthwhile, cz_monitor_table_count_pairs(&world->monitors));
    worthwhile = CZ_MAX(worthwhile, world->searches.workers_worth);
    return world->settings->spread ? context->available : CZ_MIN(worthwhile, context->available);
}

bool cz_crew_is_short_for_searches(const cz_context *context, const cz_world_state *world)
{
    return CZ_MIN(world->searches.workers_worth, context->available) > world->crew.count;
}

void cz_crew_count_bodies(const cz_world_state *world, uint64_t *counts)
{
    for (size_t i = 0; i < world->registry.bodies.count; i++) {
        const cz_body_record *body = &world->registry.bodies.items[i];
        if (body->holder < world->crew.count && body->motion != CZ_MOTION_STATIC) {
            counts[body->holder]++;
        }
    }
}

static bool is_lopsided(const cz_world_state *world)
{
    uint64_t counts[CZ_MAX_WORKERS] = {0};
    cz_crew_count_bodies(world, counts);
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        if (counts[rank] * world->crew.count * LOPSIDED_RATIO < world->registry.moving) {
            return true;
        }
    }
    return false;
}

/* Where even a fresh placement is lopsided, as with all bodies in one zone, the reviews grow ever rarer. */
static void set_review(cz_world_state *world, bool futile)
{
    world->crew.review_tick =
        world->tick + 1 + world->registry.bodies.count / BODIES_PER_REVIEW_TICK + (futile ? world->tick : 0);
}

static bool is_member(const cz_world_state *world, cz_node worker)
{
    return world->crew.opening && cz_placement_rank_of_node(cz_world_placement(world), worker) != CZ_NONE;
}

/* What the other worlds put on a worker. */
static uint64_t burden_beside(const cz_world_state *world, const cz_worker_record *worker)
{
    return worker->burden - (is_member(world, worker->id) ? world->crew.burden : 0);
}

static bool has_better_worker(const cz_context *context, const cz_world_state *world)
{
    uint64_t heaviest = 0;
    uint64_t lightest = UINT64_MAX;
    for (size_t i = 0; i < context->workers.count; i++) {
        const cz_worker_record *worker = &context->workers.items[i];
        if (is_member(world, worker->id)) {
            heaviest = CZ_MAX(heaviest, burden_beside(world, worker));
        } else if (!worker->draining) {
            lightest = CZ_MIN(lightest, worker->burden);
        }
    }
    return lightest < heaviest;
}

bool cz_crew_must_leave(const cz_context *context, const cz_world_state *world)
{
    for (size_t i = 0; context->available < context->workers.count && i < context->workers.count; i++) {
        if (context->workers.items[i].draining && is_member(world, context->workers.items[i].id)) {
            return true;
        }
    }
    return false;
}

bool cz_crew_needs_change(const cz_context *context, cz_world_state *world)
{
    cz_crew *crew = &world->crew;
    size_t wanted = workers_wanted(context, world);
    bool grown = world->registry.moving > 2 * crew->planned_bodies;
    bool joined = crew->roster != context->roster;
    crew->roster = context->roster;
    if ((wanted > crew->count && (grown || joined || world->settings->spread ||
                                  cz_monitor_table_count_pairs(&world->monitors) > crew->count)) ||
        (joined && has_better_worker(context, world))) {
        return true;
    }
    if (wanted < crew->count && world->registry.moving < crew->planned_bodies / 2) {
        return true;
    }
    if (grown && (crew->count > 1 || world->settings->zone_size == 0)) {
        return true;
    }
    if (world->settings->zone_size == 0 && crew->crowding > CROWDED_RATIO * crew->first_crowding &&
        crew->crowding > CROWDED_NEIGHBOURS * world->registry.moving) {
        return true;
    }
    /* The other clocks move zones within an epoch. */
    if (!cz_settings_are_autonomous(world->settings) || crew->count == 1 || world->tick < crew->review_tick) {
        return false;
    }
    set_review(world, false);
    return is_lopsided(world);
}

/* The least burdened, and among equals those that it has already. */
static bool choose_workers(const cz_context *context, const cz_world_state *world, cz_message *opening)
{
    cz_pb_open *open = opening->note->open;
    size_t wanted = workers_wanted(context, world);
    struct {
        uint64_t drawback, id;
    } choices[CZ_MAX_WORKERS];
    for (size_t i = 0; i < context->workers.count; i++) {
        const cz_worker_record *worker = &context->workers.items[i];
        choices[i].drawback =
            worker->draining ? UINT64_MAX : 2 * burden_beside(world, worker) + !is_member(world, worker->id);
        choices[i].id = worker->id;
    }
    if (!cz_sort(choices, context->workers.count, sizeof *choices, 2) ||
        !CZ_ROOM(opening, open, workers, wanted)) {
        return false;
    }
    for (size_t i = 0; i < CZ_MIN(wanted, context->workers.count); i++) {
        CZ_PUT(open, workers, (cz_node)choices[i].id);
    }
    return true;
}

static void count_in(cz_context *context, const cz_world_state *world, int sign)
{
    for (size_t rank = 0; rank < world->crew.count; rank++) {
        cz_worker_record *worker = cz_context_worker(context, cz_world_placement(world)->workers[rank]);
        if (worker) {
            worker->worlds += (uint32_t)sign;
            worker->burden += (uint64_t)sign * world->crew.burden;
        }
    }
}

void cz_crew_close(cz_context *context, const cz_pb_note *epoch, const cz_node *workers, size_t count)
{
    cz_message *note = cz_note_create(epoch->world, epoch->epoch, epoch->tick, CZ_NOTE(CLOSE));
    if (note) {
        note->note->close = CZ_PART(note, nothing);
    }
    if (cz_context_send(context, workers, count, note, note && note->note->close, NULL) != CZ_OK) {
        cz_context_log(context, CZ_LOG_ERROR, "out of memory: workers still have a world that has gone");
    }
}

/* Closes the world on its present workers, but for those in `staying`. */
static void part_with(cz_context *context, const cz_world_state *world, const cz_pb_open *staying)
{
    const cz_pb_open *old = cz_world_placement(world);
    if (!old) {
        return;
    }
    count_in(context, world, -1);
    cz_node leaving[CZ_MAX_WORKERS];
    size_t count = 0;
    for (size_t rank = 0; rank < old->n_workers; rank++) {
        cz_node worker = old->workers[rank];
        if (cz_context_worker(context, worker) &&
            (!staying || cz_placement_rank_of_node(staying, worker) == CZ_NONE)) {
            leaving[count++] = worker;
        }
    }
    cz_crew_close(context, world->crew.opening->note, leaving, count);
}

static bool say_who_keeps_shapes(const cz_crew *old, cz_message *opening)
{
    cz_pb_open *open = opening->note->open;
    if (!CZ_ROOM(opening, open, keep_shapes, open->n_workers)) {
        return false;
    }
    for (size_t rank = 0; rank < open->n_workers; rank++) {
        uint32_t old_rank =
            old->placement ? cz_placement_rank_of_node(old->placement, open->workers[rank]) : CZ_NONE;
        CZ_PUT(open, keep_shapes,
               old_rank != CZ_NONE && old->posts[old_rank].has_shapes && !old->shapes_unconfirmed);
    }
    return true;
}

static bool needs_journal(const cz_context *context, const cz_world_state *world)
{
    bool needed = cz_context_has_store(context) || world->recovery.under_way;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        needed |= !cz_context_worker(context, cz_world_placement(world)->workers[rank])->local;
    }
    return needed;
}

static cz_status write_opening(const cz_context *context, cz_world_state *world, cz_message *opening,
                               cz_error *error)
{
    cz_pb_open *open = opening->note->open = CZ_PART(opening, open);
    CZ_NEED(open && cz_message_borrow(opening, world->creation) && choose_workers(context, world, opening) &&
            say_who_keeps_shapes(&world->crew, opening));
    open->settings = world->settings;
    CZ_SET(open, max_pairs, context->limits.max_pairs);
    return cz_plan_placement(world, opening, error);
}

cz_status cz_crew_open(cz_context *context, cz_world_state *world, cz_error *error)
{
    cz_crew *crew = &world->crew;
    uint64_t tick = cz_settings_are_autonomous(world->settings) ? world->tick : world->journal.tick;
    cz_message *opening = cz_note_create(world->id, ++context->last_epoch, tick, CZ_NOTE(OPEN));
    cz_post *posts = cz_allocate(workers_wanted(context, world), sizeof *posts);
    cz_status status =
        opening && posts ? write_opening(context, world, opening, error) : cz_fail_memory(error);
    cz_pb_open *placement = status == CZ_OK ? cz_placement_copy(opening->note->open) : NULL;
    if (!placement) {
        cz_message_release(opening);
        cz_free(posts);
        return status == CZ_OK ? cz_fail_memory(error) : status;
    }
    const cz_pb_open *open = opening->note->open;
    for (size_t rank = 0; rank < open->n_workers; rank++) {
        posts[rank].has_shapes = open->keep_shapes[rank];
    }
    part_with(context, world, open);
    world->figures.epochs++;
    cz_crew_free(crew);
    *crew = (cz_crew){.opening = opening,
                      .placement = placement,
                      .shapes_unconfirmed = true, /* an Open that is answered too late is closed */
                      .first_tick = world->tick,
                      .cut_tick = world->tick,
                      .posts = posts,
                      .count = (uint32_t)open->n_workers,
                      .opened_time = context->now,
                      .planned_bodies = world->registry.moving,
                      .burden = world->registry.moving / CZ_MAX(open->n_workers, 1) + 1,
                      .roster = context->roster};
    count_in(context, world, 1);
    world->journal.on = needs_journal(context, world);
    for (size_t i = 0; i < world->journal.states.count; i++) {
        CZ_NEED(cz_messages_add(&crew->saved, world->journal.states.items[i]));
    }
    if (cz_settings_are_autonomous(world->settings)) {
        set_review(world, is_lopsided(world));
    }
    cz_context_log(context, CZ_LOG_DEBUG, "world \"%s\": tick %" PRIu64 " on %zu workers, in zones of %g m",
                   world->settings->name, world->tick, open->n_workers, open->zone_size);
    return cz_context_send(context, open->workers, open->n_workers, cz_message_retain(opening), true, error);
}

cz_status cz_crew_hear(cz_crew *crew, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(crew->opening->note->open, from);
    bool findings = note->note->body_case == CZ_NOTE(FINDINGS);
    cz_message **place = rank == CZ_NONE ? NULL
                         : findings      ? &crew->posts[rank].findings
                                         : &crew->posts[rank].answer;
    if (!place || *place) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "worker %" PRIu32 " spoke out of turn", from);
    }
    *place = cz_message_retain(note);
    crew->answered++;
    return CZ_OK;
}

void cz_crew_clear_findings(cz_crew *crew)
{
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        cz_message_release(crew->posts[rank].findings);
        crew->posts[rank].findings = NULL;
        cz_stream *stream = &crew->posts[rank].stream;
        cz_messages_free(&stream->instalments);
        *stream = (cz_stream){0};
    }
    cz_message_release(crew->collated);
    crew->collated = NULL;
    crew->collated_room = 0;
}

void cz_crew_clear_answers(cz_crew *crew)
{
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        cz_message_release(crew->posts[rank].answer);
        crew->posts[rank].answer = NULL;
    }
    crew->answered = 0;
}

void cz_crew_interrupt(cz_crew *crew)
{
    cz_crew_clear_answers(crew);
    cz_crew_clear_findings(crew);
}

uint64_t cz_crew_digest(const cz_crew *crew)
{
    uint64_t digest = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        digest += crew->posts[rank].findings->note->findings->digest;
    }
    return digest;
}

cz_status cz_crew_check_migrants(const cz_crew *crew, const cz_pb_findings *findings, cz_error *error)
{
    for (size_t i = 0; i < findings->n_migrated; i += 2) {
        if (findings->migrated[i] == 0 || findings->migrated[i + 1] >= crew->count) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "a body migrated to no worker of the world");
        }
    }
    return CZ_OK;
}

void cz_crew_disband(cz_context *context, cz_world_state *world)
{
    part_with(context, world, NULL);
    cz_crew_free(&world->crew);
}

void cz_crew_free(cz_crew *crew)
{
    cz_crew_interrupt(crew);
    cz_messages_free(&crew->saved);
    cz_message_release(crew->opening);
    cz_free(crew->placement);
    cz_free(crew->posts);
    *crew = (cz_crew){0};
}
