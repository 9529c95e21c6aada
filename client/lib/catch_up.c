#include "client/lib/catch_up.h"

#include <inttypes.h>

#include "client/lib/frames.h"
#include "client/lib/world.h"
#include "server/base/seconds.h"

/* The kept tick stands still while the service's disk is full. */
#define MOST_REMEMBERED_BYTES ((size_t)1 << 30)

bool cz_is_motion(const cz_pb_request *request)
{
    const cz_pb_edit *edit = request->body_case == CZ_REQUEST(EDIT) ? request->edit : NULL;
    return edit && (edit->action_case == CZ_EDIT(MOVE) || edit->action_case == CZ_EDIT(PUSH) ||
                    edit->action_case == CZ_EDIT(DEFORM) || edit->fleeting);
}

static void forget_oldest(cz_catch_up *self)
{
    cz_past_motion oldest = self->motions.items[self->first++];
    self->known_from = CZ_MAX(self->known_from, oldest.landed + 1);
    self->bytes -= oldest.request->arena.total;
    cz_message_release(oldest.request);
}

static void forget_before(cz_catch_up *self, uint64_t tick)
{
    while (self->first < self->motions.count &&
           (self->motions.items[self->first].landed < tick || self->bytes > MOST_REMEMBERED_BYTES)) {
        forget_oldest(self);
    }
    if (self->first && 2 * self->first >= self->motions.count) {
        self->motions.count -= self->first;
        for (size_t i = 0; i < self->motions.count; i++) {
            self->motions.items[i] = self->motions.items[self->first + i];
        }
        self->first = 0;
    }
}

void cz_catch_up_note_motion(cz_world *world, cz_message *request, uint64_t landed)
{
    cz_catch_up *self = &world->catch_up;
    if (self->wanted && cz_array_push(&self->motions, (cz_past_motion){world->tick, landed, request})) {
        self->bytes += cz_message_retain(request)->arena.total;
    } else {
        self->known_from = CZ_MAX(self->known_from, landed + 1);
    }
}

void cz_catch_up_note_report(cz_world *world, cz_message *reply)
{
    cz_catch_up *self = &world->catch_up;
    if (self->wanted) {
        forget_before(self, reply->reply->report->kept_tick);
        cz_message_release(self->last_report);
        self->last_report = cz_message_retain(reply);
    }
}

bool cz_catch_up_begin(cz_world *world, const cz_pending *pending)
{
    cz_catch_up *self = &world->catch_up;
    uint64_t tick = (uint64_t)pending->failure.index;
    world->incarnation = pending->incarnation;
    cz_call_cancel(world->service, &world->step);
    self->behind = self->wanted && tick >= self->known_from;
    if (!self->behind) {
        world->tick = tick;
        world->stepping = false;
        cz_catch_up_free(world);
        self->known_from = tick; /* the later motion has been undone */
        return false;
    }
    self->from = self->tick = tick;
    self->next = self->first;
    self->count++;
    return true;
}

static cz_status write_again(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_past_motion *motion = arguments;
    cz_pb_edit *edit = cz_arena_copy(&request->arena, motion->request->request->edit, 1, sizeof *edit);
    CZ_NEED(edit && cz_message_borrow(request, motion->request));
    CZ_SET(edit, tick, motion->landed);
    request->request->edit = edit;
    return CZ_OK;
}

/* Starts nothing once the world has caught up. */
static cz_status start_next(cz_world *world, cz_error *error)
{
    cz_catch_up *self = &world->catch_up;
    const cz_past_motion *motions = self->motions.items;
    while (self->next < self->motions.count && motions[self->next].landed < self->from) {
        self->next++;
    }
    if (self->next < self->motions.count && motions[self->next].sent_before <= self->tick) {
        cz_call_def call = {
            .kind = CZ_REQUEST(EDIT), .write = write_again, .arguments = &motions[self->next]};
        self->stepping = false;
        return cz_world_start(world, call, &self->pending, error);
    }
    if (self->tick >= world->tick) {
        return CZ_OK;
    }
    const cz_pb_report *seen = self->last_report ? self->last_report->reply->report : NULL;
    self->stepping = true;
    return cz_world_ask_for_tick(world, self->tick, !seen || seen->tick != self->tick || seen->only_changes,
                                 &self->pending, error);
}

static bool differs_from_seen(const cz_catch_up *self, const cz_pb_report *report)
{
    const cz_pb_report *seen = self->last_report ? self->last_report->reply->report : NULL;
    return seen && seen->tick == report->tick && seen->only_changes == report->only_changes &&
           cz_report_digest(seen) != cz_report_digest(report);
}

static cz_status finish_one(cz_world *world, double timeout, bool *different, cz_error *error)
{
    cz_catch_up *self = &world->catch_up;
    cz_message *reply = NULL;
    cz_pb_reply_case expected = self->stepping ? CZ_REPLY(REPORT) : CZ_REPLY(LANDED);
    cz_status status = cz_world_finish(world, &self->pending, expected, timeout, &reply, error);
    if (status == CZ_ERROR_REWOUND && cz_catch_up_begin(world, &self->pending)) {
        return CZ_OK;
    }
    CZ_TRY(status);
    *different = self->stepping && differs_from_seen(self, reply->reply->report);
    self->tick = self->stepping ? reply->reply->report->tick + 1 : self->tick;
    self->next += !self->stepping;
    cz_message_release(reply);
    return CZ_OK;
}

/* The world is where it is, and the program must go on from there. */
static cz_status give_up(cz_world *world, cz_error *error)
{
    world->tick = world->catch_up.tick;
    world->stepping = false;
    cz_catch_up_free(world);
    cz_error_prefix(error,
                    "the service was restarted, and the world could not be caught up from tick %" PRIu64 ": ",
                    world->catch_up.from);
    if (error) {
        error->code = CZ_ERROR_REWOUND;
        error->index = (int64_t)world->tick;
    }
    return CZ_ERROR_REWOUND;
}

cz_status cz_catch_up_run(cz_world *world, double timeout, cz_error *error)
{
    cz_catch_up *self = &world->catch_up;
    for (double deadline = self->behind ? cz_seconds_now() + timeout : 0; self->behind;) {
        CZ_TRY(self->pending.id ? CZ_OK : start_next(world, error));
        if (!self->pending.id) {
            self->behind = false;
            break;
        }
        bool different = false;
        double left = deadline - cz_seconds_now();
        cz_status status = finish_one(world, CZ_MAX(left, 0), &different, error);
        if (different) {
            cz_error_set(error, CZ_ERROR_REWOUND, -1, "tick %" PRIu64 " came out differently",
                         self->tick - 1);
        }
        if (different || status == CZ_ERROR_INVALID || status == CZ_ERROR_CONFLICT ||
            status == CZ_ERROR_DENIED || status == CZ_ERROR_NOT_FOUND) {
            return give_up(world, error);
        }
        if (status == CZ_ERROR_TIMEOUT) {
            return cz_fail(error, CZ_ERROR_TIMEOUT,
                           "the service was restarted, and the world had not caught up within %g s", timeout);
        }
        CZ_TRY(status);
    }
    return world->stepping && !world->step.id
               ? cz_world_ask_for_tick(world, world->tick, world->step_only_changes, &world->step, error)
               : CZ_OK;
}

void cz_catch_up_free(cz_world *world)
{
    cz_catch_up *self = &world->catch_up;
    cz_call_cancel(world->service, &self->pending);
    forget_before(self, UINT64_MAX);
    cz_array_free(&self->motions);
    cz_message_release(self->last_report);
    self->last_report = NULL;
    self->behind = false;
}

void cz_world_want_catch_up(cz_world *world, bool catch_up)
{
    const cz_world_def *settings = &world->settings;
    world->catch_up.wanted =
        catch_up && world->service->durable && settings->driver && settings->clock == CZ_CLOCK_LOCKSTEP;
}

uint64_t cz_world_catch_ups(const cz_world *world)
{
    return world->catch_up.count;
}
