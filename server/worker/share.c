#include "server/worker/share.h"

#include "proto/placement.h"
#include "proto/settings.h"
#include "server/worker/autonomous/clock.h"
#include "server/worker/queries/search.h"

static bool hosts(const void *context, uint64_t cell_key)
{
    const cz_share *share = context;
    /* On the autonomous clock a worker also finds, by itself, its bodies' pairs with the guests that it has.
     */
    return share->autonomy || cz_placement_rank_of_cell(share->placement, cell_key) == share->rank;
}

cz_status cz_share_create(const cz_outbox *outbox, cz_node self, cz_message *opening, cz_share *before,
                          cz_share **share, cz_error *error)
{
    const cz_pb_note *note = opening->note;
    uint32_t rank = cz_placement_rank_of_node(note->open, self);
    if (rank == CZ_NONE) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the placement leaves this worker out");
    }
    cz_share *made = cz_allocate(1, sizeof *made);
    cz_peer *peers = cz_allocate(note->open->n_workers, sizeof *peers);
    cz_pb_open *placement = cz_placement_copy(note->open);
    if (!made || !peers || !placement) {
        cz_free(placement);
        cz_free(made);
        cz_free(peers);
        return cz_fail_memory(error);
    }
    *made = (cz_share){
        .outbox = outbox,
        .world = note->world,
        .epoch = note->epoch,
        .tick = note->tick,
        .opening = cz_message_retain(opening),
        .placement = placement,
        .rank = rank,
        .ranks = (uint32_t)note->open->n_workers,
        .grid = {.cells_per_metre = 1 / note->open->zone_size, .hosts = hosts, .context = made},
        .meter = {.stopwatch = outbox->stopwatch, .activity = CZ_ACTIVITY_NONE},
        .peers = peers,
    };
    if (cz_settings_are_autonomous(note->open->settings) &&
        !(made->autonomy = cz_autonomy_create(made->ranks))) {
        cz_share_free(made);
        return cz_fail_memory(error);
    }
    if (before && note->open->keep_shapes[rank]) {
        made->shapes = before->shapes;
        before->shapes = (cz_shape_table){0};
    }
    *share = made;
    return CZ_OK;
}

void cz_share_free(cz_share *share)
{
    if (!share) {
        return;
    }
    for (uint32_t rank = 0; rank < share->ranks; rank++) {
        cz_peer_free(&share->peers[rank]);
    }
    cz_free(share->peers);
    cz_free(share->placement);
    cz_round_free(&share->round);
    cz_monitors_free(&share->monitors);
    cz_cavities_free(&share->cavities);
    cz_shape_table_free(&share->shapes);
    cz_body_table_free(&share->bodies);
    cz_array_free(&share->ignored.rules);
    cz_id_map_free(&share->ignored.removed);
    cz_grid_free(&share->grid);
    cz_wide_free(&share->wide);
    cz_array_free(&share->overlaps);
    cz_pair_table_free(&share->pairs);
    cz_forces_free(&share->forces);
    cz_thin_tick_free(&share->thin);
    cz_array_free(&share->trails.changed);
    cz_array_free(&share->wanted);
    cz_array_free(&share->borderers);
    cz_array_free(&share->deforming);
    cz_search_turn_free(share->search_turn);
    cz_search_index_free(share->search_index);
    while (share->commands.count) {
        cz_message_release(share->commands.items[--share->commands.count]);
    }
    cz_array_free(&share->commands);
    cz_array_free(&share->built_revisions);
    cz_autonomy_free(share->autonomy);
    cz_message_release(share->findings);
    cz_message_release(share->opening);
    cz_free(share);
}

cz_message *cz_share_note(const cz_share *share, cz_pb_note_case body)
{
    return cz_note_create(share->world, share->epoch, share->tick, body);
}

cz_status cz_share_send(cz_share *share, cz_node to, cz_message *note, bool written, cz_error *error)
{
    bool sent = written && share->outbox->send(share->outbox->context, &to, 1, note);
    if (sent) {
        cz_meter_count_note(&share->meter, note);
    }
    cz_message_release(note);
    return sent ? CZ_OK : cz_fail_memory(error);
}

cz_status cz_share_send_findings(cz_share *share, cz_error *error)
{
    cz_message *message = share->findings;
    share->findings = NULL;
    CZ_SET(message->note->findings, zones, share->grid.zones.count);
    return cz_share_send(share, CZ_COORDINATOR, message, cz_meter_write(&share->meter, message), error);
}
