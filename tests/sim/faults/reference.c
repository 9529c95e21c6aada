#include "tests/sim/faults/reference.h"

#include <inttypes.h>

#include "tests/support/test.h"

static bool counts(const cz_deed *deed)
{
    return !deed->undone && !deed->act.aside;
}

/* After a crash nobody can tell on which tick a realtime world's edit landed, so it is not compared either.
 */
static cz_clock clock_of(const cz_performance *performance, uint32_t world)
{
    cz_clock clock = performance->script->clocks[world];
    return clock == CZ_CLOCK_REALTIME && performance->venues[world].crashed ? CZ_CLOCK_AUTONOMOUS : clock;
}

/* The realtime clock had run at least these. */
static uint64_t ticks_seen(const cz_venue *venue)
{
    uint64_t ticks = 0;
    for (const cz_seat *seat = venue->seats; seat < venue->seats + CZ_ACTORS; seat++) {
        ticks = CZ_MAX(ticks, CZ_MAX(seat->steps.next, seat->feed.next));
    }
    return ticks;
}

static void add_in_lockstep(cz_script *script, const cz_deed *deed)
{
    cz_pb_request_case kind = deed->act.request->request->body_case;
    if (kind == CZ_REQUEST(STEP) || kind == CZ_REQUEST(READ_BODIES) || kind == CZ_REQUEST(SEARCH)) {
        return;
    }
    cz_script_add(script, deed->act, deed->act.request->request);
    cz_pb_request *added = script->acts.items[script->acts.count - 1].request->request;
    if (kind == CZ_REQUEST(CREATE_WORLD)) {
        added->create_world->settings->clock = (Collizone__V1__WorldSettings__Clock)CZ_CLOCK_LOCKSTEP;
    } else if (kind == CZ_REQUEST(EDIT)) {
        CZ_SET(added->edit, tick, deed->reply->reply->landed->tick);
    }
}

static cz_script script_of(const cz_performance *performance)
{
    cz_clock clocks[CZ_SCRIPT_WORLDS] = {0};
    for (uint32_t world = 0; world < CZ_SCRIPT_WORLDS; world++) {
        clocks[world] = clock_of(performance, world);
    }
    cz_script script = {.worlds = performance->script->worlds};
    bool waited[CZ_SCRIPT_WORLDS] = {false}; /* for the open steps, in a deed that is left out */
    for (size_t i = 0; i < performance->deeds.count; i++) {
        const cz_deed *deed = performance->deeds.items[i];
        bool patient = deed->act.patient || waited[deed->act.world];
        waited[deed->act.world] = patient && !counts(deed);
        if (counts(deed) && clocks[deed->act.world] == CZ_CLOCK_LOCKSTEP) {
            cz_act act = deed->act;
            act.patient = patient;
            act.doubtful |= deed->altered;
            cz_script_add(&script, act, act.request->request);
        } else if (counts(deed) && clocks[deed->act.world] == CZ_CLOCK_REALTIME) {
            add_in_lockstep(&script, deed);
        }
    }
    for (uint32_t world = 0; world < CZ_MIN(script.worlds, CZ_SCRIPT_WORLDS); world++) {
        const cz_follower *driver = &performance->venues[world].seats[CZ_FOUNDER].steps;
        uint64_t ticks = clocks[world] == CZ_CLOCK_REALTIME ? ticks_seen(&performance->venues[world]) : 0;
        script.clocks[world] = CZ_CLOCK_LOCKSTEP;
        for (uint64_t tick = 0; tick < ticks; tick++) {
            cz_pb_step step = COLLIZONE__V1__STEP__INIT;
            CZ_SET(&step, only_changes,
                   tick < driver->digests.count && driver->digests.items[tick].only_changes);
            cz_script_add(&script, (cz_act){.serial = UINT32_MAX, .world = world},
                          CZ_REQUEST_OF(STEP, step, &step));
        }
    }
    return script;
}

/* The nearest read of bodies in the same world, before or after. */
static const cz_deed *read_beside(const cz_performance *performance, size_t place, int way)
{
    uint32_t world = performance->deeds.items[place]->act.world;
    for (place += (size_t)way; place < performance->deeds.count; place += (size_t)way) {
        const cz_deed *deed = performance->deeds.items[place];
        if (deed->act.world == world && deed->reply->reply->body_case == CZ_REPLY(SNAPSHOT)) {
            return deed;
        }
    }
    return NULL;
}

static bool answers_as(uint64_t hash, const cz_deed *other)
{
    return other && hash == cz_hash_reply(other->reply);
}

static size_t compare_replies(const cz_performance *got, const cz_performance *expected)
{
    size_t compared = 0;
    size_t place = 0;
    for (size_t i = 0; i < got->deeds.count; i++) {
        const cz_deed *deed = got->deeds.items[i];
        if (!counts(deed) || got->script->clocks[deed->act.world] != CZ_CLOCK_LOCKSTEP) {
            continue;
        }
        while (expected->deeds.items[place]->act.serial != deed->act.serial) {
            place++;
        }
        uint64_t hash = cz_hash_reply(deed->reply);
        bool same = deed->altered || (deed->act.racing && got->venues[deed->act.world].crashed) ||
                    deed->reply->reply->body_case == CZ_REPLY(REPORT) ||
                    (deed->act.racing ? answers_as(hash, read_beside(expected, place, -1)) ||
                                            answers_as(hash, read_beside(expected, place, 1))
                                      : answers_as(hash, expected->deeds.items[place]));
        if (!same) {
            ck_abort_msg("act %u, a request of kind %d, got another reply than in an undisturbed run",
                         deed->act.serial, (int)deed->act.request->request->body_case);
        }
        place++;
        compared++;
    }
    return compared;
}

static size_t compare_reports(const cz_follower *got, const cz_follower *expected, uint32_t world)
{
    const char *reader = got->driver ? "driver" : "subscriber";
    bool whole_run = got->clock == CZ_CLOCK_LOCKSTEP;
    if (got->started && ((got->first != expected->first && !got->may_rewind && !got->gaps) ||
                         (whole_run && got->next != expected->next && !got->interrupted))) {
        ck_abort_msg("world %u: a %s got ticks %" PRIu64 " to %" PRIu64 ", and undisturbed %" PRIu64
                     " to %" PRIu64,
                     world, reader, got->first, got->next - 1, expected->first, expected->next - 1);
    }
    size_t compared = 0;
    for (uint64_t tick = CZ_MAX(got->first, expected->first); tick < got->digests.count; tick++) {
        cz_digest ours = got->digests.items[tick];
        cz_digest theirs = expected->digests.items[tick];
        if (ours.gist &&
            (ours.gist != theirs.gist ||
             (ours.exact && ours.first == theirs.first && ours.exact != theirs.exact) ||
             (got->driver && ours.only_changes == theirs.only_changes && ours.contacts != theirs.contacts))) {
            ck_abort_msg("world %u: a %s's report of tick %" PRIu64 " differs from an undisturbed run's",
                         world, reader, tick);
        }
        compared += ours.gist != 0;
    }
    return compared;
}

static size_t compare_states(const cz_witness *got, const cz_witness *expected, uint32_t world)
{
    size_t compared = 0;
    size_t ticks = CZ_MIN(got->worlds[world].states.count, expected->worlds[world].states.count);
    for (size_t tick = 0; tick < ticks; tick++) {
        uint64_t ours = got->worlds[world].states.items[tick];
        if (ours && ours != expected->worlds[world].states.items[tick]) {
            ck_abort_msg("world %u: the inner state after tick %zu differs from an undisturbed run's", world,
                         tick);
        }
        compared += ours != 0;
    }
    return compared;
}

cz_comparisons cz_compare_with_undisturbed(const cz_performance *performance, const cz_witness *witness)
{
    cz_script script = script_of(performance);
    cz_sim *sim = cz_sim_create(0, 0);
    cz_witness undisturbed = {.sim = sim};
    sim->latency = performance->sim->latency;
    sim->traces = performance->sim->traces;
    sim->local = true;
    sim->hooks = (cz_sim_hooks){&undisturbed, cz_witness_arriving, cz_witness_worked, NULL};
    cz_sim_trace(sim, "---- the undisturbed run");
    cz_sim_add_worker(sim);
    cz_performance *expected = cz_performance_create(sim, &script, 0);
    for (size_t i = 0; i < script.acts.count; i++) {
        cz_perform(expected, &script.acts.items[i]);
    }
    cz_performance_finish(expected);

    cz_comparisons done = {0};
    for (uint32_t world = 0; world < script.worlds; world++) {
        cz_clock clock = clock_of(performance, world);
        bool lockstep = clock == CZ_CLOCK_LOCKSTEP;
        for (cz_actor actor = 0; clock != CZ_CLOCK_AUTONOMOUS && actor < CZ_ACTORS; actor++) {
            const cz_seat *ours = &performance->venues[world].seats[actor];
            const cz_seat *theirs = &expected->venues[world].seats[actor];
            size_t *count = lockstep ? &done.reports : &done.realtime_reports;
            *count += compare_reports(&ours->steps, &theirs->steps, world);
            *count += compare_reports(&ours->feed, &theirs->feed, world);
        }
        done.states += compare_states(witness, &undisturbed, world);
    }
    done.replies = compare_replies(performance, expected);

    cz_performance_close(expected);
    cz_sim_free(sim);
    cz_performance_free(expected);
    cz_witness_free(&undisturbed);
    cz_script_free(&script);
    return done;
}
