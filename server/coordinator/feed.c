#include "server/coordinator/feed.h"

#include <inttypes.h>
#include <string.h>

#include "proto/contacts.h"
#include "proto/limits.h"

/* One reply to a poll stops growing at either of these. */
enum {
    FEED_REPORTS = 256,
    FEED_BYTES = 8 << 20
};

static size_t kept_ticks(const cz_history *history)
{
    return history->reports.count - history->first;
}

static uint64_t oldest_tick(const cz_world_state *world)
{
    return world->tick - kept_ticks(&world->history);
}

static cz_message *report_at(const cz_world_state *world, uint64_t tick)
{
    return world->history.reports.items[world->history.reports.count - (world->tick - tick)];
}

bool cz_feed_is_full(const cz_world_state *world)
{
    size_t ticks = kept_ticks(&world->history);
    return ticks > 1 && (ticks > CZ_MAX_HISTORY_TICKS || world->history.bytes > CZ_MAX_HISTORY_BYTES);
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
            (oldest_tick(world) < wanted && history->bytes > CZ_SPARE_HISTORY_BYTES))) {
        cz_message **oldest = &history->reports.items[history->first++];
        history->bytes -= (*oldest)->arena.total;
        cz_message_release(*oldest);
        *oldest = NULL;
    }
    if (history->first > kept_ticks(history)) {
        history->reports.count = kept_ticks(history);
        memmove(history->reports.items, history->reports.items + history->first,
                history->reports.count * sizeof *history->reports.items);
        history->first = 0;
    }
}

static bool selects(const cz_reader *reader, bool only_changes, const cz_pb_contacts *all, size_t row)
{
    return !(only_changes && (cz_event)all->events[row] == CZ_EVENT_PERSIST) &&
           (reader->bodies.count == 0 || cz_id_map_get(&reader->bodies, all->a[row]) != CZ_NONE ||
            cz_id_map_get(&reader->bodies, all->b[row]) != CZ_NONE);
}

static cz_pb_contacts *select_rows(cz_message *reply, const cz_reader *reader, bool only_changes,
                                   const cz_pb_contacts *all)
{
    size_t rows = 0;
    size_t points = 0;
    for (size_t row = 0; row < all->n_a; row++) {
        if (selects(reader, only_changes, all, row)) {
            rows++;
            points += all->point_starts[row + 1] - all->point_starts[row];
        }
    }
    cz_pb_contacts *selected = cz_contacts_create(reply, rows, points);
    for (size_t row = 0; selected && selected->n_a < rows; row++) {
        if (selects(reader, only_changes, all, row)) {
            CZ_PUT(selected, a, all->a[row]);
            CZ_PUT(selected, b, all->b[row]);
            CZ_PUT(selected, events, all->events[row]);
            cz_contacts_put_rows(selected, all, row, 1);
        }
    }
    return selected;
}

/* The reader's next report, as a part of `reply`. One that has fallen off goes on from the latest, since it
 * would soon fall off again; one that asked for the past gets all of it that is left. */
static cz_pb_report *read_one(const cz_world_state *world, cz_reader *reader, cz_message *reply)
{
    uint64_t tick = reader->tick;
    if (tick < oldest_tick(world)) {
        tick = reader->named_tick && !reader->started ? oldest_tick(world) : world->tick - 1;
    }
    cz_message *whole = report_at(world, tick);
    cz_pb_report *report = cz_arena_copy(&reply->arena, whole->reply->report, 1, sizeof *report);
    if (!report || !cz_message_borrow(reply, whole)) {
        return NULL;
    }
    report->missed = tick - reader->tick;
    report->has_missed = report->missed > 0;
    report->has_only_changes = report->only_changes =
        reader->only_changes && reader->started && !report->missed;
    if (report->only_changes || reader->bodies.count) {
        report->contacts = select_rows(reply, reader, report->only_changes, report->contacts);
    }
    reader->tick = tick + 1;
    reader->started = true;
    return report->contacts ? report : NULL;
}

static bool write_reply(const cz_world_state *world, cz_reader *reader, cz_message *reply)
{
    if (reply->reply->body_case == CZ_REPLY(REPORT)) {
        reply->reply->report = read_one(world, reader, reply);
        return reply->reply->report;
    }
    cz_pb_feed *feed = reply->reply->feed = CZ_PART(reply, feed);
    if (!feed || !CZ_ROOM(reply, feed, reports, FEED_REPORTS)) {
        return false;
    }
    for (size_t bytes = 0;
         reader->tick < world->tick && feed->n_reports < FEED_REPORTS && bytes < FEED_BYTES;) {
        cz_pb_report *report = read_one(world, reader, reply);
        if (!report) {
            return false;
        }
        CZ_PUT(feed, reports, report);
        bytes += report_at(world, report->tick)->arena.total;
    }
    return true;
}

/* A reader keeps its place if there is no memory for its reply. */
static void serve(cz_context *context, const cz_world_state *world, cz_reader *reader, cz_pb_reply_case body)
{
    cz_call call = reader->call;
    if (!call.session || (reader->tick >= world->tick && world->stage != CZ_STAGE_STOPPED)) {
        return;
    }
    reader->call = (cz_call){0};
    if (reader->tick >= world->tick) {
        cz_sessions_refuse(&context->sessions, call, &world->failure);
        return;
    }
    cz_reader moved = *reader;
    cz_message *reply = cz_reply_create(body);
    if (reply && write_reply(world, &moved, reply)) {
        *reader = moved;
    } else {
        cz_message_release(reply);
        reply = NULL;
    }
    cz_sessions_answer(&context->sessions, call, reply);
}

static void serve_member(cz_context *context, const cz_world_state *world, cz_member *member)
{
    serve(context, world, &member->steps, CZ_REPLY(REPORT));
    serve(context, world, &member->subscription, CZ_REPLY(FEED));
}

cz_status cz_feed_publish(cz_context *context, cz_world_state *world, cz_message *report, cz_error *error)
{
    if (!cz_array_push(&world->history.reports, report)) {
        cz_message_release(report);
        return cz_fail_memory(error);
    }
    world->history.bytes += report->arena.total;
    world->tick++;
    for (size_t i = 0; i < world->members.count; i++) {
        serve_member(context, world, &world->members.items[i]);
    }
    cz_feed_trim(world);
    return CZ_OK;
}

static cz_status check_step(const cz_world_state *world, const cz_member *member, const cz_pb_step *step,
                            cz_error *error)
{
    if (!member->driver) {
        return cz_fail(error, CZ_ERROR_DENIED, "only a driver may step the world \"%s\"",
                       world->settings->name);
    }
    if (step->has_tick && step->tick != member->steps.tick) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "the step asks for tick %" PRIu64 "; this driver's next is %" PRIu64, step->tick,
                       member->steps.tick);
    }
    return CZ_OK;
}

static cz_status subscribe(cz_context *context, const cz_world_state *world, cz_member *member,
                           const cz_pb_subscription *wish, cz_error *error)
{
    cz_reader reader = {.tick = wish->has_from_tick ? wish->from_tick : CZ_MAX(world->tick, 1) - 1,
                        .named_tick = wish->has_from_tick,
                        .only_changes = wish->only_changes};
    CZ_NEED(cz_id_map_reserve(&reader.bodies, wish->n_bodies));
    for (size_t i = 0; i < wish->n_bodies; i++) {
        cz_id_map_put(&reader.bodies, wish->bodies[i], 0);
    }
    cz_sessions_refuse(&context->sessions, member->subscription.call,
                       &(cz_error){CZ_ERROR_CONFLICT, -1, "the subscription was replaced"});
    cz_id_map_free(&member->subscription.bodies);
    member->subscription = reader;
    member->subscribed = true;
    return CZ_OK;
}

cz_status cz_feed_request(cz_context *context, cz_world_state *world, cz_member *member, cz_call call,
                          const cz_pb_request *request, cz_error *error)
{
    if (request->body_case == CZ_REQUEST(SUBSCRIBE)) {
        CZ_TRY(subscribe(context, world, member, request->subscribe, error));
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
    serve_member(context, world, member);
    cz_feed_trim(world);
    return CZ_OK;
}
