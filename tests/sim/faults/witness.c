#include "tests/sim/faults/witness.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/worker/share.h"
#include "tests/support/test.h"

typedef struct cz_witness_world watched;

typedef struct cz_partial_state {
    uint64_t epoch, tick, sum;
    uint32_t workers;
} partial;

uint32_t cz_witness_number(const cz_witness *witness, uint64_t world)
{
    uint32_t number = 0;
    while (number < CZ_SCRIPT_WORLDS && witness->worlds[number].id != world) {
        number++;
    }
    return number;
}

/* A restarted coordinator runs the ticks from its first Open on with other inputs. */
static void take_opening(cz_witness *witness, const cz_pb_note *note)
{
    watched *world = &witness->worlds[note->open->settings->name[0] - '0'];
    world->id = CZ_MAX(world->id, note->world); /* an import has a new one */
    if (world->coordinator != witness->sim->starts) {
        world->coordinator = witness->sim->starts;
        world->states.count = CZ_MIN(world->states.count, note->tick);
        world->partial.count = 0;
    }
}

void cz_witness_arriving(void *context, cz_node from, cz_node to, cz_message *message)
{
    (void)from;
    cz_witness *witness = context;
    const cz_pb_note *note = message->note;
    uint32_t number = cz_witness_number(witness, note->world);
    if (note->body_case == CZ_NOTE(OPEN)) {
        take_opening(witness, note);
    } else if (note->body_case == CZ_NOTE(COMMAND) && number < CZ_SCRIPT_WORLDS) {
        cz_message **step = &witness->worlds[number].steps[to];
        cz_message_release(*step);
        *step = note->command->action == CZ_ACTION(STEP) ? cz_message_retain(message) : NULL;
    }
}

static void record(cz_witness *witness, watched *world, uint64_t tick, uint64_t state)
{
    while (world->states.count <= tick) {
        if (!cz_array_push(&world->states, 0)) {
            abort();
        }
    }
    uint64_t before = world->states.items[tick];
    if (before && before != state) {
        ck_abort_msg("world %" PRIu64 ": tick %" PRIu64 " left another inner state when it was run again",
                     world->id, tick);
    }
    witness->repeats += before != 0;
    world->states.items[tick] = state;
}

static void add_share(cz_witness *witness, watched *world, const cz_share *share)
{
    partial wanted = {share->epoch, share->tick - 1, 0, 0};
    size_t place = 0;
    while (place < world->partial.count && (world->partial.items[place].epoch != wanted.epoch ||
                                            world->partial.items[place].tick != wanted.tick)) {
        place++;
    }
    if (place == world->partial.count && !cz_array_push(&world->partial, wanted)) {
        abort();
    }
    partial *part = &world->partial.items[place];
    part->sum += cz_sim_hash_share(share);
    if (++part->workers == share->ranks) {
        record(witness, world, part->tick, part->sum);
        cz_array_remove(&world->partial, place);
    }
}

void cz_witness_worked(void *context, cz_node worker)
{
    cz_witness *witness = context;
    for (watched *world = witness->worlds; world < witness->worlds + CZ_SCRIPT_WORLDS; world++) {
        const cz_pb_note *step = world->steps[worker] ? world->steps[worker]->note : NULL;
        const cz_share *share = step ? cz_worker_share(witness->sim->nodes[worker].worker, world->id) : NULL;
        if (share && !share->autonomy && share->epoch == step->epoch && share->tick == step->tick + 1 &&
            share->obeyed == step->command->sequence + 1 && !share->ticking) {
            add_share(witness, world, share);
            cz_message_release(world->steps[worker]);
            world->steps[worker] = NULL;
        }
    }
}

void cz_witness_free(cz_witness *witness)
{
    for (watched *world = witness->worlds; world < witness->worlds + CZ_SCRIPT_WORLDS; world++) {
        for (cz_node worker = 0; worker <= CZ_SIM_MOST_WORKERS; worker++) {
            cz_message_release(world->steps[worker]);
        }
        cz_array_free(&world->states);
        cz_array_free(&world->partial);
    }
}
