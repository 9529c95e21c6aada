#include "server/coordinator/feed.h"

#include <inttypes.h>
#include <string.h>

#include "proto/limits.h"

/* One reply to a poll stops growing at either of these, or once the tables made for it take up as many bytes.
 */
enum {
    FEED_REPORTS = 256,
    FEED_BYTES = 8 << 20
};

static size_t kept_ticks(const cz_history *history)
{
    return history->reports.count - history->first;
}

static size_t kept_bytes(const cz_history *history)
{
    return history->bytes + history->ledger.bytes;
}

static uint64_t oldest_tick(const cz_world_state *world)
{
    return world->tick - kept_ticks(&world->history);
}

static cz_message *report_at(const cz_world_state *world, uint64_t tick)
{
    return world->history.reports.items[world->history.reports.count - (world->tick - tick)];
}

cz_message *cz_feed_latest(const cz_world_state *world)
{
    return report_at(world, world->tick - 1);
}

bool cz_feed_start(cz_world_state *world, cz_message *report, cz_message *contacts)
{
    const cz_pb_report *heading = report->reply->report;
    world->tick = heading->tick + 1;
    world->history.bytes = report->arena.total;
    return cz_messages_add(&world->history.reports, report) &&
           cz_ledger_start(&world->history.ledger, heading->tick, contacts, heading->loads);
}

static void drop_keyframes_before(cz_history *history, uint64_t tick)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->keyframes.count; i++) {
        cz_keyframe keyframe = history->keyframes.items[i];
        if (keyframe.tick >= tick) {
            history->keyframes.items[kept++] = keyframe;
        } else {
            history->bytes -= keyframe.changes->arena.total;
            cz_message_release(keyframe.changes);
        }
    }
    history->keyframes.count = kept;
}

/* The first from `tick` on, or else a new one of the latest tick. NULL when memory has run out. */
static const cz_keyframe *keyframe_from(cz_world_state *world, uint64_t tick)
{
    cz_history *history = &world->history;
    for (size_t i = 0; i < history->keyframes.count; i++) {
        if (history->keyframes.items[i].tick >= tick) {
            return &history->keyframes.items[i];
        }
    }
    cz_keyframe keyframe = {world->tick - 1, cz_mirror_write_whole(&world->mirror)};
    if (!keyframe.changes || !cz_array_push(&history->keyframes, keyframe)) {
        cz_message_release(keyframe.changes);
        return NULL;
    }
    history->bytes += keyframe.changes->arena.total;
    return &history->keyframes.items[history->keyframes.count - 1];
}

bool cz_feed_is_full(const cz_world_state *world)
{
    size_t ticks = kept_ticks(&world->history);
    return ticks > 1 && (ticks > CZ_MAX_HISTORY_TICKS || kept_bytes(&world->history) > CZ_MAX_HISTORY_BYTES);
}

void cz_feed_trim(cz_world_state *world)
{
    uint64_t owed = UINT64_MAX;
    uint64_t wanted = UINT64_MAX;
    for (size_t i = 0; i < world->members.count; i++) {
        const cz_member *member = &world->members.items[i];
        uint64_t stepped = member->driver ? member->steps.tick : UINT64_MAX;
        uint64_t polled = member->subscribed ? member->subscription.tick : UINT64_MAX;
        owed = cz_world_is_lockstep(world) ? CZ_MIN(owed, stepped) : owed;
        /* One that has fallen off will start again from the latest. */
        wanted = stepped >= oldest_tick(world) ? CZ_MIN(wanted, stepped) : wanted;
        wanted = polled >= oldest_tick(world) ? CZ_MIN(wanted, polled) : wanted;
    }
    cz_history *history = &world->history;
    while (kept_ticks(history) > 1 && oldest_tick(world) < owed &&
           (cz_feed_is_full(world) ||
            (oldest_tick(world) < wanted && kept_bytes(history) > CZ_SPARE_HISTORY_BYTES))) {
        cz_message **oldest = &history->reports.items[history->first++];
        history->bytes -= (*oldest)->arena.total;
        cz_message_release(*oldest);
        *oldest = NULL;
        drop_keyframes_before(history, oldest_tick(world));
        cz_ledger_forget_before(&history->ledger, oldest_tick(world));
    }
    if (history->first > kept_ticks(history)) {
        history->reports.count = kept_ticks(history);
        memmove(history->reports.items, history->reports.items + history->first,
                history->reports.count * sizeof *history->reports.items);
        history->first = 0;
    }
}

static bool has_report(const cz_world_state *world, const cz_reader *reader)
{
    return reader->tick < world->tick &&
           (!cz_selection_follows_bodies(&reader->selection) || cz_mirror_is_complete(&world->mirror));
}

/* Keeps the bodies of a new reader's first tick, which it may be long in asking for. If memory is lacking, it
 * starts later. */
static void place(cz_world_state *world, cz_reader *reader)
{
    if (reader->placed || !cz_selection_follows_bodies(&reader->selection) || !has_report(world, reader)) {
        return;
    }
    const cz_keyframe *keyframe = keyframe_from(world, reader->tick);
    reader->placed = keyframe;
    reader->tick = keyframe && !reader->named_tick ? keyframe->tick : reader->tick;
}

/* The reader's next report, as a part of `reply`. One that has fallen off goes on from the latest, since it
 * would soon fall off again; one that asked for the past gets all of it that is left. */
static cz_pb_report *read_one(cz_world_state *world, cz_reader *reader, cz_message *reply)
{
    uint64_t tick = reader->tick;
    if (tick < oldest_tick(world)) {
        tick = reader->named_tick && !reader->started ? oldest_tick(world) : world->tick - 1;
    }
    bool afresh = !reader->started || tick != reader->tick;
    const cz_keyframe *keyframe = NULL;
    if (afresh && cz_selection_follows_bodies(&reader->selection)) {
        keyframe = keyframe_from(world, tick);
        if (!keyframe || !cz_message_borrow(reply, keyframe->changes)) {
            return NULL;
        }
        tick = keyframe->tick;
    }
    cz_message *whole = report_at(world, tick);
    cz_pb_report *report = cz_arena_copy(&reply->arena, whole->reply->report, 1, sizeof *report);
    cz_message *contacts =
        cz_ledger_read(&world->history.ledger, tick,
                       !cz_selection_needs_all_rows(&reader->selection, afresh, whole->reply->report));
    if (!report || !contacts || !cz_message_borrow(reply, whole)) {
        return NULL;
    }
    report->contacts = cz_collated_table(contacts);
    report->changes = keyframe ? (cz_pb_changes *)keyframe->changes->root : report->changes;
    report->missed = tick - reader->tick;
    report->has_missed = report->missed > 0;
    report->kept_tick = world->filing.kept.tick;
    report->has_kept_tick = world->filing.issued > 0;
    reader->tick = tick + 1;
    reader->started = reader->placed = true;
    bool written = cz_selection_apply(&reader->selection, afresh, reply, report) &&
                   (report->contacts != cz_collated_table(contacts) || cz_message_borrow(reply, contacts));
    return written ? report : NULL;
}

/* Returns the reply's first report, or NULL when memory has run out. */
static cz_pb_report *write_reply(cz_world_state *world, cz_reader *reader, cz_message *reply)
{
    if (reply->reply->body_case == CZ_REPLY(REPORT)) {
        return reply->reply->report = read_one(world, reader, reply);
    }
    cz_pb_feed *feed = reply->reply->feed = CZ_PART(reply, feed);
    if (!feed || !CZ_ROOM(reply, feed, reports, FEED_REPORTS)) {
        return NULL;
    }
    size_t bytes = 0;
    size_t kept_before = kept_bytes(&world->history);
    do {
        cz_pb_report *report = read_one(world, reader, reply);
        if (!report) {
            return NULL;
        }
        CZ_PUT(feed, reports, report);
        bytes += protobuf_c_message_get_packed_size(&report->base);
    } while (reader->tick < world->tick && feed->n_reports < FEED_REPORTS && bytes < FEED_BYTES &&
             kept_bytes(&world->history) < kept_before + FEED_BYTES);
    return feed->reports[0];
}

/* NULL when memory has run out. The reader then keeps its place, or as near to it as there is a keyframe. */
static cz_message *make_reply(cz_world_state *world, cz_member *member, cz_reader *reader,
                              cz_pb_reply_case body)
{
    uint64_t tick = reader->tick;
    bool started = reader->started;
    cz_message *reply = cz_reply_create(body);
    cz_pb_report *first = reply ? write_reply(world, reader, reply) : NULL;
    if (first && cz_wishes_write(&member->wishes, &world->registry, member->client, reply, first)) {
        first->has_rewound = first->rewound |= reader->rewound;
        reader->telling = reader->rewound;
        reader->told_tick = tick;
        reader->rewound = false;
        cz_wishes_free(&member->wishes);
        return reply;
    }
    cz_message_release(reply);
    reader->tick = tick;
    reader->started = started && !cz_selection_follows_bodies(&reader->selection);
    return NULL;
}

static void serve(cz_context *context, cz_world_state *world, cz_member *member, cz_reader *reader,
                  cz_pb_reply_case body)
{
    cz_call call = reader->call;
    if (!call.session || (!has_report(world, reader) && world->stage != CZ_STAGE_STOPPED)) {
        return;
    }
    reader->call = (cz_call){0};
    if (has_report(world, reader)) {
        cz_sessions_answer(&context->sessions, call, make_reply(world, member, reader, body));
    } else {
        cz_sessions_refuse(&context->sessions, call, &world->failure);
    }
}

static void serve_member(cz_context *context, cz_world_state *world, cz_member *member)
{
    place(world, &member->subscription);
    serve(context, world, member, &member->steps, CZ_REPLY(REPORT));
    serve(context, world, member, &member->subscription, CZ_REPLY(FEED));
}

static void turn_mirror_off(cz_world_state *world)
{
    cz_mirror_free(&world->mirror);
    drop_keyframes_before(&world->history, UINT64_MAX);
    world->wanted_bodies = 0;
}

cz_status cz_feed_prepare(cz_world_state *world, cz_error *error)
{
    bool needed = false;
    for (size_t i = 0; i < world->members.count; i++) {
        needed |= cz_selection_follows_bodies(&world->members.items[i].subscription.selection);
    }
    world->wanted_bodies = cz_mirror_is_complete(&world->mirror) ? CZ_WANTED(TOUCHED) : CZ_WANTED(ALL);
    cz_status status = needed ? cz_mirror_prepare(&world->mirror, &world->registry, error) : CZ_OK;
    if (!needed || status != CZ_OK) {
        turn_mirror_off(world);
    }
    return status;
}

static cz_status update_mirror(cz_world_state *world, cz_message *report, cz_error *error)
{
    const cz_pb_findings *findings[CZ_MAX_WORKERS];
    size_t count = 0;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_message *found = world->crew.posts[rank].findings;
        if (found && found->note->findings->bodies) {
            findings[count++] = found->note->findings;
        }
    }
    cz_status status = cz_mirror_update(&world->mirror, findings, count, report, error);
    if (status != CZ_OK) {
        turn_mirror_off(world);
    }
    return status;
}

static cz_status record(cz_world_state *world, cz_message *report, cz_error *error)
{
    cz_messages *reports = &world->history.reports;
    CZ_NEED(cz_array_reserve(reports, reports->count + 1));
    CZ_TRY(world->mirror.on ? update_mirror(world, report, error) : CZ_OK);
    reports->items[reports->count++] = report;
    world->history.bytes += report->arena.total;
    world->tick++;
    return CZ_OK;
}

cz_status cz_feed_publish(cz_context *context, cz_world_state *world, cz_message *report, cz_error *error)
{
    cz_status status = record(world, report, error);
    if (status != CZ_OK) {
        cz_message_release(report);
        return status;
    }
    for (size_t i = 0; i < world->members.count; i++) {
        serve_member(context, world, &world->members.items[i]);
    }
    cz_feed_trim(world);
    return CZ_OK;
}

/* After a restart. A reply may have been lost, and a reader that has had nothing that was undone need not be
 * told of it. */
static void take_place(cz_reader *reader, bool has_tick, uint64_t tick)
{
    if (reader->resumed && has_tick && tick <= reader->tick) {
        reader->tick = tick;
        reader->named_tick = true;
        reader->rewound = false;
    }
}

static cz_status check_step(const cz_world_state *world, cz_member *member, const cz_pb_step *step,
                            cz_error *error)
{
    if (!member->driver) {
        return cz_fail(error, CZ_ERROR_DENIED, "only a driver may step the world \"%s\"",
                       world->settings->name);
    }
    take_place(&member->steps, step->has_tick, step->tick);
    bool excused = member->steps.resumed && !cz_world_is_lockstep(world);
    if (step->has_tick && step->tick != member->steps.tick && !excused) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "the step asks for tick %" PRIu64 "; this driver's next is %" PRIu64, step->tick,
                       member->steps.tick);
    }
    return CZ_OK;
}

cz_status cz_feed_subscribe(cz_context *context, cz_world_state *world, cz_member *member,
                            const cz_pb_subscription *wish, cz_error *error)
{
    cz_reader reader = {.tick = wish->has_from_tick ? wish->from_tick : CZ_MAX(world->tick, 1) - 1,
                        .named_tick = wish->has_from_tick};
    cz_message *copy = cz_message_copy(&wish->base);
    if (!copy || !cz_selection_init(&reader.selection, wish)) {
        cz_message_release(copy);
        return cz_fail_memory(error);
    }
    cz_sessions_refuse(&context->sessions, member->subscription.call,
                       &(cz_error){CZ_ERROR_CONFLICT, -1, "the subscription was replaced"});
    cz_selection_free(&member->subscription.selection);
    member->subscription = reader;
    cz_message_release(member->subscribed);
    member->subscribed = copy;
    place(world, &member->subscription);
    return CZ_OK;
}

cz_status cz_feed_request(cz_context *context, cz_world_state *world, cz_member *member, cz_call call,
                          const cz_pb_request *request, cz_error *error)
{
    if (request->body_case == CZ_REQUEST(SUBSCRIBE)) {
        CZ_TRY(cz_feed_subscribe(context, world, member, request->subscribe, error));
        cz_context_confirm(context, call);
        return CZ_OK;
    }
    bool stepping = request->body_case == CZ_REQUEST(STEP);
    cz_reader *reader = stepping ? &member->steps : &member->subscription;
    if (stepping) {
        CZ_TRY(check_step(world, member, request->step, error));
    } else if (!member->subscribed) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "this client has not subscribed");
    }
    if (reader->call.session) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "the request for tick %" PRIu64 " is still open",
                       reader->tick);
    }
    reader->call = call;
    if (stepping) {
        reader->selection.only_changes = request->step->only_changes;
    } else {
        take_place(reader, request->poll->has_tick, request->poll->tick);
    }
    reader->resumed = reader->telling = false;
    serve_member(context, world, member);
    cz_feed_trim(world);
    return CZ_OK;
}
