#include "server/coordinator/instalments.h"

#include "proto/placement.h"

/* They save time only where the contacts must be collated or cross a link, and a reader wants them all. */
uint32_t cz_instalments_choose_size(const cz_context *context, const cz_world_state *world)
{
    bool direct =
        world->crew.count == 1 && cz_context_worker(context, world->crew.placement->workers[0])->local;
    return !direct && cz_ledger_was_read_whole(&world->history.ledger) ? context->instalment_pairs : 0;
}

static cz_status misfit(cz_error *error)
{
    return cz_fail(error, CZ_ERROR_PROTOCOL, "a worker's instalments do not fit together");
}

cz_status cz_instalments_hear(cz_crew *crew, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(crew->placement, from);
    uint64_t pairs_so_far = ((uint64_t)note->note->instalment->index + 1) * crew->instalment_pairs;
    if (rank == CZ_NONE || pairs_so_far == 0 || pairs_so_far > note->note->instalment->most_rows) {
        return misfit(error);
    }
    cz_stream *stream = &crew->posts[rank].stream;
    uint32_t index = note->note->instalment->index;
    while (stream->instalments.count <= index) {
        CZ_NEED(cz_array_push(&stream->instalments, NULL));
    }
    if (index < stream->next || stream->instalments.items[index]) {
        return misfit(error);
    }
    stream->instalments.items[index] = cz_message_retain(note);
    stream->most_rows = note->note->instalment->most_rows;
    return CZ_OK;
}

static bool is_last(const cz_post *post, size_t index)
{
    return post->findings && index == post->findings->note->findings->instalments;
}

/* Of an instalment, or of the findings after the last. NULL if it has not come, or there is no such one. */
static const cz_pb_contacts *table_at(const cz_post *post, size_t index)
{
    if (is_last(post, index)) {
        return post->findings->note->findings->contacts;
    }
    const cz_messages *instalments = &post->stream.instalments;
    const cz_message *note = index < instalments->count ? instalments->items[index] : NULL;
    return note ? note->note->instalment->contacts : NULL;
}

/* Every row of this worker's with a lower `a` has come. */
static cz_id frontier_of(const cz_post *post)
{
    cz_id frontier = 0;
    const cz_pb_contacts *table = NULL;
    for (size_t index = post->stream.next; (table = table_at(post, index)); index++) {
        if (is_last(post, index)) {
            return UINT64_MAX;
        }
        frontier = table->n_a ? table->a[table->n_a - 1] : frontier;
    }
    return frontier;
}

static size_t rows_before(const cz_pb_contacts *table, size_t low, cz_id frontier)
{
    for (size_t high = table->n_a; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->a[middle] < frontier) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Lists the rows from the stream's place up to the frontier, and moves on past them. */
static bool take_rows(cz_post *post, cz_id frontier, cz_sources *sources)
{
    cz_stream *stream = &post->stream;
    for (const cz_pb_contacts *table = NULL; (table = table_at(post, stream->next));
         stream->next++, stream->row = 0) {
        cz_source rows = {
            .table = table, .first = stream->row, .end = rows_before(table, stream->row, frontier)};
        if (rows.first < rows.end && !cz_array_push(sources, rows)) {
            return false;
        }
        stream->row = rows.end;
        if (rows.end < table->n_a || is_last(post, stream->next)) {
            break;
        }
    }
    return true;
}

static void release_used(cz_stream *stream)
{
    for (size_t index = CZ_MIN(stream->next, stream->instalments.count);
         index-- > 0 && stream->instalments.items[index];) {
        cz_message_release(stream->instalments.items[index]);
        stream->instalments.items[index] = NULL;
    }
}

static bool has_room(const cz_crew *crew, const cz_sources *sources)
{
    size_t rows = cz_collated_table(crew->collated)->n_a;
    for (size_t i = 0; i < sources->count; i++) {
        const cz_source *source = &sources->items[i];
        rows += source->end - source->first;
    }
    return rows <= crew->collated_room;
}

static cz_status collate_up_to(cz_crew *crew, cz_id frontier, cz_sources *sources, cz_error *error)
{
    for (uint32_t rank = 0; !crew->collated && rank < crew->count; rank++) {
        const cz_post *post = &crew->posts[rank];
        crew->collated_room +=
            post->stream.instalments.count ? post->stream.most_rows : table_at(post, 0)->n_a;
    }
    CZ_NEED(crew->collated || (crew->collated = cz_collated_create(
                                   crew->collated_room, CZ_MAX_POINTS * crew->collated_room, false)));
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        CZ_NEED(take_rows(&crew->posts[rank], frontier, sources));
    }
    if (!has_room(crew, sources)) {
        return misfit(error);
    }
    CZ_NEED(cz_collate_onto(&(cz_collation){.sources = sources->items, .source_count = sources->count},
                            crew->collated));
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        release_used(&crew->posts[rank].stream);
    }
    return CZ_OK;
}

cz_status cz_instalments_advance(cz_crew *crew, bool *finished, cz_error *error)
{
    cz_id frontier = UINT64_MAX;
    bool any = false;
    for (uint32_t rank = 0; frontier > 0 && rank < crew->count; rank++) {
        cz_id reached = frontier_of(&crew->posts[rank]);
        frontier = CZ_MIN(frontier, reached);
        any |= crew->posts[rank].stream.instalments.count > 0;
    }
    *finished = frontier == UINT64_MAX;
    if (!any || frontier == 0) {
        return CZ_OK;
    }
    cz_sources sources = {0};
    cz_status status = collate_up_to(crew, frontier, &sources, error);
    cz_array_free(&sources);
    return status;
}
