#include "tests/sim/faults/reach.h"

#include "server/worker/matter.h"
#include "tests/sim/faults/disk.h"
#include "tests/sim/faults/saboteur.h"

static void count_replayed_edit(cz_tally *tally, const cz_pb_edit *edit, uint64_t *removed)
{
    size_t *counts = tally->of;
    for (size_t i = 0; edit->action_case == CZ_EDIT(REMOVE) && i < edit->remove->n_ids; i++) {
        *removed |= UINT64_C(1) << edit->remove->ids[i];
    }
    for (size_t i = 0; edit->action_case == CZ_EDIT(ADD) && i < edit->add->n_ids; i++) {
        const cz_pb_bodies *added = edit->add;
        counts[CZ_REPLAYED_IDS_ADDED_AGAIN] += *removed >> added->ids[i] & 1;
        counts[CZ_REPLAYED_SCHEDULED_EDITS] += added->ids[i] >= CZ_FIRST_SCHEDULED_ID;
    }
}

static bool is_removed_shape(const cz_performance *performance, uint32_t world, cz_id shape)
{
    for (size_t i = 0; i < performance->deeds.count; i++) {
        const cz_deed *deed = performance->deeds.items[i];
        const cz_pb_request *request = deed->act.request->request;
        if (deed->reply && deed->act.world == world && request->body_case == CZ_REQUEST(REMOVE_SHAPES) &&
            request->remove_shapes->ids[0] == shape) {
            return true;
        }
    }
    return false;
}

void cz_reach_count_replay(cz_tally *tally, const cz_performance *performance, uint32_t world,
                           const cz_pb_command *command, uint64_t *removed)
{
    *removed = command->n_restore ? 0 : *removed;
    for (size_t i = 0; i < command->n_restore; i++) {
        const cz_pb_bodies *bodies = command->restore[i]->bodies;
        for (size_t row = 0; row < bodies->n_ids; row++) {
            const cz_pb_inner *inner = command->restore[i]->inner;
            tally->of[CZ_RESTORED_ASLEEP] +=
                inner->n_matter && ((const cz_matter *)inner->matter)[row].asleep != 0;
            tally->of[CZ_REPLAYED_REMOVED_SHAPES] +=
                is_removed_shape(performance, world, bodies->shapes[row]);
        }
    }
    for (size_t i = 0; i < command->n_edits; i++) {
        count_replayed_edit(tally, command->edits[i], removed);
    }
}

void cz_reach_count_recoveries(cz_tally *tally, const cz_performance *performance)
{
    cz_message *reply = cz_sim_overview(performance->sim);
    size_t *counts = tally->of;
    size_t recovered = 0;
    for (size_t i = 0; i < reply->reply->overview->n_worlds; i++) {
        const cz_pb_overview_world *world = reply->reply->overview->worlds[i];
        bool realtime = performance->script->clocks[world->name[0] - '0'] == CZ_CLOCK_REALTIME;
        counts[CZ_RECOVERIES] += world->recoveries;
        counts[CZ_REALTIME_RECOVERIES] += realtime ? world->recoveries : 0;
        counts[CZ_REPLAYED_TICKS] += world->replayed_ticks;
        recovered += world->recoveries > 0;
    }
    counts[CZ_RECOVERIES_OF_SEVERAL] += recovered > 1;
    cz_message_release(reply);
}

void cz_reach_count_the_rest(cz_tally *tally, const cz_performance *performance, const cz_witness *witness,
                             cz_comparisons same)
{
    size_t *counts = tally->of;
    const cz_network_counts *network = &performance->sim->network->counts;
    counts[CZ_EVICTIONS] += network->evictions;
    counts[CZ_EVICTED_FOR_A_PEER] += network->blamed;
    counts[CZ_REJOINS] += network->rejoins;
    counts[CZ_NOTES_FROM_THE_EVICTED] += network->stale_notes;
    counts[CZ_FRAMES_LOST] += network->lost;
    counts[CZ_FRAMES_REPEATED] += network->repeated;
    counts[CZ_CLIENT_DROPS] += performance->counts.drops;
    counts[CZ_REPLIES_REPEATED] += performance->counts.replies_repeated;
    counts[CZ_SAME_REPLIES] += same.replies;
    counts[CZ_SAME_REPORTS] += same.reports;
    counts[CZ_SAME_REALTIME_REPORTS] += same.realtime_reports;
    counts[CZ_SAME_STATES] += same.states;
    counts[CZ_SAME_STATES_IN_REPLAY] += witness->repeats;
    const cz_disk *disk = performance->sim->disk;
    counts[CZ_DEPOSITS_TORN_AND_THERE] += disk ? disk->torn_there : 0;
    counts[CZ_DEPOSITS_TORN_AND_GONE] += disk ? disk->torn_not_there : 0;
    counts[CZ_REFUSED_FOR_A_FULL_DISK] += performance->disk_refusals;
    counts[CZ_REPLIES_RECALLED] += performance->counts.replies_recalled;
    counts[CZ_DRIVERS_REWOUND] += performance->rewound_refusals;
    counts[CZ_MOTION_SENT_AGAIN] += performance->motion_resent;
    for (uint32_t world = 0; world < performance->script->worlds; world++) {
        const cz_venue *venue = &performance->venues[world];
        for (cz_actor actor = 0;
             performance->script->clocks[world] != CZ_CLOCK_AUTONOMOUS && actor < CZ_ACTORS; actor++) {
            counts[CZ_SUBSCRIBERS_REWOUND] += venue->seats[actor].feed.rewinds;
        }
        const cz_follower *driver = &venue->seats[CZ_FOUNDER].steps;
        counts[CZ_SCHEDULED_REFUSALS] += driver->refusals;
        counts[CZ_AUTONOMOUS_REWINDS] +=
            performance->script->clocks[world] == CZ_CLOCK_AUTONOMOUS ? driver->rewinds : 0;
    }
}
