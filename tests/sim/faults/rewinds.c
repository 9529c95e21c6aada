#include "tests/sim/faults/rewinds.h"

#include <string.h>

#include "tests/sim/faults/disk.h"
#include "tests/support/test.h"

enum {
    FOUNDERS_NUMBER = 1
};

/* The tick that a deed's edit names, or 0. */
static uint64_t named_tick(const cz_deed *deed)
{
    const cz_pb_request *request = deed->act.request->request;
    return request->body_case == CZ_REQUEST(EDIT) ? request->edit->tick : 0;
}

static bool is_scheduled_in(const cz_pb_archive *archive, const cz_deed *deed)
{
    for (size_t i = 0; archive && i < archive->n_scheduled; i++) {
        if (archive->scheduled[i]->request->id == deed->id &&
            archive->scheduled[i]->tick == named_tick(deed)) {
            return true;
        }
    }
    return false;
}

/* A restart applies a scheduled edit if it is stored, and it or a later one was taken on its tick or after.
 */
static bool is_applied_early(const cz_performance *performance, const cz_deed *deed)
{
    const cz_disk *disk = performance->sim->disk;
    bool stored = false;
    for (size_t i = 0; named_tick(deed) && i < disk->records.count; i++) {
        if (disk->records.items[i].key.world != performance->venues[deed->act.world].id) {
            continue;
        }
        const cz_pb_record *record = disk->records.items[i].record->record;
        const cz_pb_entry *entry = record->entry;
        stored |= is_scheduled_in(record->archive, deed) ||
                  (entry && entry->request->id == deed->id && entry->request->session == deed->session);
        if (stored && entry && entry->tick >= named_tick(deed)) {
            return true;
        }
    }
    return false;
}

void cz_rewinds_take_restart(cz_performance *performance, const cz_pb_overview *overview, bool crashed)
{
    performance->restarted = true;
    for (size_t i = 0; i < overview->n_worlds; i++) {
        const cz_pb_overview_world *world = overview->worlds[i];
        uint32_t number = (uint32_t)(world->name[0] - '0');
        cz_venue *venue = &performance->venues[number];
        venue->crashed |= crashed;
        venue->behind |= crashed && performance->script->clocks[number] == CZ_CLOCK_LOCKSTEP;
        venue->restart_tick = world->tick;
        for (size_t k = 0; k < performance->deeds.count; k++) {
            cz_deed *deed = performance->deeds.items[k];
            if (deed->act.world == number && is_applied_early(performance, deed)) {
                deed->applied_early = true;
                venue->edited_tick = CZ_MAX(venue->edited_tick, named_tick(deed));
            }
        }
        for (cz_seat *seat = venue->seats; seat < venue->seats + CZ_ACTORS; seat++) {
            cz_follower_interrupt(&seat->steps, world->tick, crashed);
            cz_follower_interrupt(&seat->feed, world->tick, crashed);
        }
    }
}

static void strike_out_tick(cz_deed *deed)
{
    cz_message *copy = cz_sim_copy(deed->act.request->root);
    copy->request->edit->has_tick = false;
    copy->request->edit->tick = 0;
    cz_message_release(deed->act.request);
    deed->act.request = copy;
    deed->altered = true;
}

/* Makes the record say what the world has now been through: no motion or ticks from the checkpoint on, and
 * every later edit applied there. Those that were scheduled far ahead go last, in the order of their ticks.
 * One that outlasted an earlier rewind goes after the ticks that have been run again since. */
static void rewrite_record(cz_performance *performance, uint32_t world)
{
    cz_venue *venue = &performance->venues[world];
    cz_deed **deeds = performance->deeds.items;
    size_t count = performance->deeds.count;
    for (size_t i = 0; i < count; i++) {
        cz_deed *deed = deeds[i];
        const cz_pb_request *request = deed->act.request->request;
        if (deed->act.world == world && deed->act.tick + deed->act.racing >= venue->restart_tick) {
            deed->altered = true;
            deed->undone |= !cz_is_lasting(request) && request->body_case != CZ_REQUEST(PING);
        }
    }
    size_t last_step = 0;
    for (size_t i = 0; i < count; i++) {
        bool steps = deeds[i]->act.request->request->body_case == CZ_REQUEST(STEP);
        last_step = steps && deeds[i]->act.world == world && !deeds[i]->undone ? i : last_step;
    }
    for (uint64_t tick = venue->restart_tick + 1; tick <= venue->edited_tick; tick++) {
        for (size_t i = 0; i < count; i++) {
            cz_deed *deed = deeds[i];
            if (deed->act.world != world || deed->undone || !deed->applied_early ||
                named_tick(deed) != tick) {
                continue;
            }
            strike_out_tick(deed);
            bool far_ahead = deed->act.tick < tick;
            size_t place = far_ahead ? count - 1 : last_step;
            last_step -= far_ahead && i < last_step;
            if (i < place) {
                memmove(&deeds[i], &deeds[i + 1], (place - i) * sizeof *deeds);
                deeds[place] = deed;
                i--;
            }
        }
    }
    venue->edited_tick = 0;
}

static const cz_deed *try_request(cz_performance *performance, cz_act act, const cz_pb_request *request)
{
    act.request = cz_sim_copy(&request->base);
    act.doubtful = act.patient = true;
    const cz_deed *deed = cz_perform(performance, &act);
    cz_message_release(act.request);
    return deed;
}

static bool try_transfer(cz_performance *performance, cz_act act, cz_id id, uint64_t client)
{
    cz_pb_transfer transfer = {PROTOBUF_C_MESSAGE_INIT(cz_pb_transfer_type), .n_ids = 1, .ids = &id};
    CZ_SET(&transfer, client, client);
    return cz_status_of(try_request(performance, act, CZ_REQUEST_OF(TRANSFER, transfer, &transfer))->reply) ==
           CZ_OK;
}

/* A checkpoint may have its tick's moves or not. If they can no longer be sent as they were, whoever owns
 * each body now puts it there. The founder borrows one that has no owner. */
static void settle_moves(cz_performance *performance, const cz_act *moves)
{
    const cz_pb_bodies *all = moves->request->request->edit->move;
    for (size_t row = 0; row < all->n_ids; row++) {
        cz_pb_bodies one = *all;
        one.ids += row;
        one.positions += 3 * row;
        one.n_ids = 1;
        one.n_positions = 3;
        cz_pb_edit edit = {PROTOBUF_C_MESSAGE_INIT(cz_pb_edit_type), .action_case = CZ_EDIT(CHANGE),
                           .change = &one};
        cz_act act = *moves;
        const cz_pb_request *request = CZ_REQUEST_OF(EDIT, edit, &edit);
        bool placed = false;
        for (act.actor = 0; act.actor < CZ_ACTORS; act.actor++) {
            placed |= performance->venues[act.world].seats[act.actor].taken &&
                      cz_status_of(try_request(performance, act, request)->reply) == CZ_OK;
        }
        act.actor = CZ_FOUNDER;
        if (!placed && try_transfer(performance, act, *one.ids, FOUNDERS_NUMBER)) {
            try_request(performance, act, request);
            try_transfer(performance, act, *one.ids, 0);
        }
    }
}

static void send_again(cz_performance *performance, uint32_t world, uint32_t before_serial)
{
    cz_venue *venue = &performance->venues[world];
    uint64_t from = venue->restart_tick;
    const cz_act *acts = performance->script->acts.items;
    for (const cz_act *act = acts; act < acts + before_serial - 1 && !venue->told; act++) {
        const cz_pb_request *request = act->request->request;
        if (act->world != world) {
            continue;
        }
        if (request->body_case == CZ_REQUEST(STEP) &&
            (act->tick >= from || act->tick >= venue->seats[act->actor].steps.next)) {
            cz_act step = *act;
            step.aside = act->tick < from;
            cz_perform(performance, &step);
        } else if (request->body_case == CZ_REQUEST(PING) && act->tick >= from) {
            cz_perform(performance, act); /* others' edits count on the step's being over */
        } else if (cz_is_motion(request) && act->tick >= from) {
            bool taken = cz_status_of(try_request(performance, *act, request)->reply) == CZ_OK;
            performance->motion_resent += taken;
            if (!taken && act->tick == from && request->edit->action_case == CZ_EDIT(MOVE)) {
                settle_moves(performance, act);
            }
        }
    }
}

/* With `asking`, the founder first finds out whether a crash has cost anything. */
static void catch_up(cz_performance *performance, uint32_t world, uint32_t before_serial, bool asking)
{
    cz_venue *venue = &performance->venues[world];
    for (;;) {
        if (asking) {
            cz_performance_wait(performance, venue);
        }
        if (venue->told) {
            cz_performance_wait(performance, venue);
            venue->incarnation = venue->told;
            venue->told = 0;
            venue->behind = venue->told_after != performance->sim->starts;
            for (cz_seat *seat = venue->seats; seat < venue->seats + CZ_ACTORS; seat++) {
                cz_follower_go_back(&seat->steps, venue->restart_tick);
            }
            rewrite_record(performance, world);
            send_again(performance, world, before_serial);
        } else if (asking && venue->behind) {
            venue->behind = false;
            try_request(
                performance, (cz_act){.world = world, .aside = true},
                CZ_REQUEST_OF(READ_BODIES, read_bodies, &(cz_pb_nothing)COLLIZONE__V1__NOTHING__INIT));
        } else {
            return;
        }
    }
}

void cz_perform_through_rewinds(cz_performance *performance, const cz_act *act)
{
    catch_up(performance, act->world, act->serial, act->patient);
    while (cz_perform(performance, act)->undone && !act->open) {
        catch_up(performance, act->world, act->serial, true);
    }
}

void cz_rewinds_finish(cz_performance *performance)
{
    for (uint32_t world = 0; world < performance->script->worlds; world++) {
        catch_up(performance, world, (uint32_t)performance->script->acts.count + 1, true);
    }
}
