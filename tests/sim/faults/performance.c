#include "tests/sim/faults/performance.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/support/test.h"

/* Simulated seconds: many evictions and restarts in a row. */
#define PATIENCE 120.0

cz_performance *cz_performance_create(cz_sim *sim, const cz_script *script, double mishaps)
{
    cz_performance *made = cz_sim_make(sizeof *made);
    *made = (cz_performance){.sim = sim, .script = script};
    for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
        cz_caller_open(&made->callers[actor], sim, mishaps, &made->counts, made);
        for (uint32_t world = 0; world < script->worlds; world++) {
            cz_clock clock = script->clocks[world];
            made->venues[world].seats[actor] =
                (cz_seat){&made->venues[world], actor, .steps = {clock, .driver = true}, .feed = {clock}};
        }
    }
    return made;
}

void cz_performance_idle(cz_performance *performance, double since, const char *awaited)
{
    if (performance->sim->now >= since + PATIENCE) {
        ck_abort_msg("it hangs, waiting since %.4f for %s", since, awaited);
    }
    cz_sim_advance(performance->sim, since + PATIENCE);
}

/* Requests' ids differ from run to run, so a refusal gets its act's serial in their place. */
static void follow(const cz_performance *performance, cz_follower *follower, cz_pb_report *report)
{
    for (size_t i = 0; i < report->n_refusals; i++) {
        uint64_t serial = 0;
        for (size_t k = 0; k < performance->deeds.count; k++) {
            const cz_deed *deed = performance->deeds.items[k];
            serial = deed->act.actor == CZ_FOUNDER && deed->id == report->refusals[i]->request
                         ? deed->act.serial
                         : serial;
        }
        report->refusals[i]->request = serial;
    }
    cz_follower_take(follower, report);
}

static void poll_feed(cz_performance *performance, cz_seat *seat);

static void take_feed(void *context, void *subject, cz_message *reply)
{
    cz_performance *performance = context;
    cz_seat *seat = subject;
    if (!seat->subscribed) {
        return;
    }
    if (cz_status_of(reply) != CZ_OK) {
        ck_abort_msg("a poll failed: %s", reply->reply->error->message);
    }
    for (size_t i = 0; i < reply->reply->feed->n_reports; i++) {
        cz_pb_report *report = reply->reply->feed->reports[i];
        cz_sim_trace(performance->sim, "client %d reads tick %" PRIu64 " of world %" PRIu64 "%s", seat->actor,
                     report->tick, seat->venue->id, report->rewound ? ", rewound" : "");
        follow(performance, &seat->feed, report);
    }
    poll_feed(performance, seat);
}

static void poll_feed(cz_performance *performance, cz_seat *seat)
{
    cz_pb_poll poll = COLLIZONE__V1__POLL__INIT;
    CZ_SET(&poll, tick, seat->feed.next);
    cz_pb_request request = *CZ_REQUEST_OF(POLL, poll, &poll);
    CZ_SET(&request, world, seat->venue->id);
    cz_caller_send(&performance->callers[seat->actor], &request, take_feed, seat);
}

static void check_snapshot(const cz_deed *deed)
{
    const cz_pb_bodies *bodies = deed->reply->reply->snapshot->bodies;
    uint64_t present = 0;
    for (size_t row = 0; row < bodies->n_ids && bodies->ids[row] < CZ_FIRST_SCHEDULED_ID; row++) {
        present |= UINT64_C(1) << bodies->ids[row];
    }
    if (present != deed->act.present) {
        ck_abort_msg("act %u read the set of bodies %" PRIx64 ", and not %" PRIx64, deed->act.serial, present,
                     deed->act.present);
    }
}

static void take_outcome(cz_performance *performance, cz_deed *deed, cz_seat *seat)
{
    const cz_pb_request *request = deed->act.request->request;
    cz_pb_reply *reply = deed->reply->reply;
    if (reply->body_case == CZ_REPLY(MEMBERSHIP)) {
        seat->taken = true;
        seat->drives = request->body_case != CZ_REQUEST(JOIN_WORLD) || request->join_world->driver;
        seat->venue->id = reply->membership->world;
        seat->venue->incarnation =
            seat->actor == CZ_FOUNDER ? reply->membership->incarnation : seat->venue->incarnation;
    } else if (reply->body_case == CZ_REPLY(REPORT)) {
        follow(performance, &seat->steps, reply->report);
    } else if (reply->body_case == CZ_REPLY(SNAPSHOT) && !deed->act.aside) {
        check_snapshot(deed);
    } else if (request->body_case == CZ_REQUEST(SUBSCRIBE)) {
        seat->subscribed = true;
        seat->follows_bodies = request->subscribe->poses || request->subscribe->has_layers;
        seat->feed.next = request->subscribe->from_tick;
        poll_feed(performance, seat);
    } else if (request->body_case == CZ_REQUEST(LEAVE_WORLD)) {
        seat->taken = false;
    }
}

static void send_deed(cz_performance *performance, cz_deed *deed);

static size_t count_seats(const cz_performance *performance, cz_actor actor)
{
    size_t seats = 0;
    for (uint32_t world = 0; world < CZ_SCRIPT_WORLDS; world++) {
        seats += performance->venues[world].seats[actor].taken;
    }
    return seats;
}

static void take_rewind(cz_performance *performance, cz_deed *deed, cz_venue *venue)
{
    const cz_pb_error *error = deed->reply->reply->error;
    if (!venue->crashed || (uint64_t)error->index != venue->restart_tick) {
        ck_abort_msg("act %u: %s; the last restart was at tick %" PRIu64, deed->act.serial, error->message,
                     venue->restart_tick);
    }
    venue->told = error->incarnation;
    venue->told_after = performance->sim->starts;
    venue->behind = deed->altered = true;
    /* A step of a tick that was kept has had its effect, and only its report is still to come. */
    deed->undone =
        deed->act.request->request->body_case != CZ_REQUEST(STEP) || deed->act.tick >= venue->restart_tick;
    performance->rewound_refusals++;
}

static void take_reply(void *context, void *subject, cz_message *reply)
{
    cz_performance *performance = context;
    cz_deed *deed = subject;
    cz_venue *venue = &performance->venues[deed->act.world];
    cz_seat *seat = &venue->seats[deed->act.actor];
    cz_pb_request_case kind = deed->act.request->request->body_case;
    cz_status status = cz_status_of(reply);
    const char *text = status == CZ_OK ? "done" : reply->reply->error->message;
    cz_sim_trace(performance->sim, "act %u: %s", deed->act.serial, text);

    /* A restart keeps only the sessions that are in worlds. */
    bool leaving = kind == CZ_REQUEST(LEAVE_WORLD);
    bool forgotten = status == CZ_ERROR_UNAVAILABLE && performance->restarted &&
                     count_seats(performance, seat->actor) == leaving;
    performance->callers[seat->actor].session *= !forgotten;
    if ((forgotten && !leaving) || (status == CZ_ERROR_IO && performance->sim->disk)) {
        performance->disk_refusals += !forgotten;
        send_deed(performance, deed);
        return;
    }
    venue->open--;
    deed->reply = cz_message_retain(reply);
    deed->altered |= forgotten;
    if (status == CZ_ERROR_REWOUND) {
        take_rewind(performance, deed, venue);
    } else if (status == CZ_OK || forgotten ? !deed->act.refused : deed->act.refused || deed->act.doubtful) {
        take_outcome(performance, deed, seat);
    } else if (status != CZ_OK && venue->behind && !seat->drives) {
        deed->undone = true; /* it overtook a driver's edit that waits for its tick again */
    } else {
        ck_abort_msg("act %u, a request of kind %d: %s", deed->act.serial, (int)kind, text);
    }
}

static void send_deed(cz_performance *performance, cz_deed *deed)
{
    const cz_venue *venue = &performance->venues[deed->act.world];
    cz_pb_request request = *deed->act.request->request;
    CZ_SET(&request, world, venue->id);
    cz_pb_step step;
    if (request.body_case == CZ_REQUEST(STEP) && !request.step->has_tick) {
        step = *request.step;
        CZ_SET(&step, tick, venue->seats[deed->act.actor].steps.next);
        request.step = &step;
    }
    request.incarnation = venue->incarnation;
    request.has_incarnation = venue->seats[deed->act.actor].drives;
    deed->session = performance->callers[deed->act.actor].session;
    deed->id = cz_caller_send(&performance->callers[deed->act.actor], &request, take_reply, deed);
    cz_sim_trace(performance->sim,
                 "act %u: client %d sends request %" PRIu64 " of kind %d.%d in world %u at tick %" PRIu64,
                 deed->act.serial, deed->act.actor, deed->id, (int)request.body_case,
                 request.body_case == CZ_REQUEST(EDIT) ? (int)request.edit->action_case : 0, deed->act.world,
                 deed->act.tick);
}

void cz_performance_wait(cz_performance *performance, const cz_venue *venue)
{
    for (double since = performance->sim->now; venue->open;) {
        cz_performance_idle(performance, since, "a step or a read");
    }
}

cz_deed *cz_perform(cz_performance *performance, const cz_act *act)
{
    cz_sim *sim = performance->sim;
    cz_venue *venue = &performance->venues[act->world];
    if (act->request->request->body_case == CZ_REQUEST(STEP)) {
        cz_sim_pass(sim, cz_random_between(&sim->random, 0, performance->longest_pause));
    }
    if (act->patient) {
        cz_performance_wait(performance, venue);
    }
    cz_deed *deed = cz_sim_make(sizeof *deed);
    deed->act = *act;
    cz_message_retain(act->request);
    if (!cz_array_push(&performance->deeds, deed)) {
        abort();
    }
    venue->open++;
    send_deed(performance, deed);
    for (double since = sim->now; !act->open && !deed->reply;) {
        cz_performance_idle(performance, since, "a reply");
    }
    return deed;
}

/* A restarted coordinator learns the bodies from the next tick. */
static bool awaits_a_tick(const cz_seat *seat)
{
    return seat->follows_bodies && seat->feed.clock == CZ_CLOCK_LOCKSTEP && seat->feed.interrupted &&
           seat->venue->restart_tick == seat->venue->seats[CZ_FOUNDER].steps.next;
}

void cz_performance_finish(cz_performance *performance)
{
    for (cz_venue *venue = performance->venues; venue < performance->venues + performance->script->worlds;
         venue++) {
        cz_performance_wait(performance, venue);
        uint64_t end = venue->seats[CZ_FOUNDER].steps.next;
        for (const cz_seat *seat = venue->seats; seat < venue->seats + CZ_ACTORS; seat++) {
            for (double since = performance->sim->now;
                 seat->subscribed && seat->feed.digests.count < end && !awaits_a_tick(seat);) {
                cz_performance_idle(performance, since, "a subscriber's reports");
            }
            for (double since = performance->sim->now;
                 seat->feed.clock == CZ_CLOCK_AUTONOMOUS && cz_follower_has_contacts(&seat->feed);) {
                cz_performance_idle(performance, since, "the last contacts to end");
            }
        }
    }
}

void cz_performance_close(cz_performance *performance)
{
    for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
        cz_caller_close(&performance->callers[actor]);
    }
}

void cz_performance_free(cz_performance *performance)
{
    for (size_t i = 0; i < performance->deeds.count; i++) {
        cz_message_release(performance->deeds.items[i]->act.request);
        cz_message_release(performance->deeds.items[i]->reply);
        free(performance->deeds.items[i]);
    }
    cz_array_free(&performance->deeds);
    for (uint32_t world = 0; world < CZ_SCRIPT_WORLDS; world++) {
        for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
            cz_follower_free(&performance->venues[world].seats[actor].steps);
            cz_follower_free(&performance->venues[world].seats[actor].feed);
        }
    }
    free(performance);
}
