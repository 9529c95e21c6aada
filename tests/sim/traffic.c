#include "tests/sim/traffic.h"

#include "tests/sim/cluster.h"

static bool has_data(const cz_pb_exchange *exchange)
{
    return exchange->bounds || exchange->poses || exchange->migrants || exchange->springs ||
           exchange->stances || exchange->n_withdrawn || exchange->n_pairs || exchange->n_wanted;
}

static void count(cz_sim_counts *counts, const cz_pb_note *note)
{
    counts->epochs += note->body_case == CZ_NOTE(OPEN);
    counts->shapes_notes += note->body_case == CZ_NOTE(SHAPES);
    counts->queries += note->body_case == CZ_NOTE(QUERY);
    counts->instalments += note->body_case == CZ_NOTE(INSTALMENT);
    counts->contacts_found += note->body_case == CZ_NOTE(INSTALMENT) ? note->instalment->contacts->n_a : 0;
    counts->recuts += note->body_case == CZ_NOTE(COMMAND) && note->command->n_cuts;
    if (note->body_case == CZ_NOTE(FINDINGS)) {
        counts->crowding += note->findings->crowding;
        counts->migrations += note->findings->n_migrated / 2;
        counts->contacts_found += note->findings->contacts->n_a;
    }
    if (note->body_case == CZ_NOTE(EXCHANGE)) {
        counts->gathered += note->exchange->phase == CZ_PHASE(GATHER) && note->exchange->migrants;
        counts->bounds_rows += note->exchange->bounds ? note->exchange->bounds->n_ids : 0;
        counts->pose_rows += note->exchange->poses ? note->exchange->poses->n_ids : 0;
        counts->springs += note->exchange->springs ? note->exchange->springs->n_leads : 0;
        counts->woken += note->exchange->n_woken;
    }
}

static void count_traffic(cz_sim_node *node, cz_node to, const cz_message *note)
{
    cz_sim_flow *flow = to == CZ_COORDINATOR ? &node->traffic.to_coordinator : &node->traffic.to_workers;
    flow->messages++;
    flow->bytes += node->sim->packs ? protobuf_c_message_get_packed_size(note->root) : 0;
    if (note->note->body_case == CZ_NOTE(EXCHANGE)) {
        const cz_pb_exchange *exchange = note->note->exchange;
        node->traffic.has_data_for[to] |= has_data(exchange);
        node->traffic.empty_exchanges += !has_data(exchange) && !exchange->tally;
    }
}

static void claim_usage(cz_sim_node *node, cz_pb_usage *usage)
{
    node->traffic.work += usage->work;
    usage->phase_seconds[0] = node->pace * (double)usage->work;
    usage->work = node->sim->erratic ? (uint64_t)1000 << cz_random_below(&node->sim->random, 6) : usage->work;
}

void cz_sim_count_note(cz_sim_node *from, const cz_node *to, size_t receivers, cz_message *note)
{
    count(&from->sim->counts, note->note);
    if (note->note->body_case == CZ_NOTE(FINDINGS)) {
        claim_usage(from, note->note->findings->usage);
    }
    for (size_t i = 0; i < receivers; i++) {
        count_traffic(from, to[i], note);
    }
}
