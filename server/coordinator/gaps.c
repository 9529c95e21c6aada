#include "server/coordinator/gaps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/contacts.h"
#include "proto/monitors.h"
#include "proto/placement.h"
#include "server/base/sort.h"

typedef struct gap_row {
    const cz_pb_gaps *list;
    size_t row;
} gap_row;

/* A pair's rows are all in one list, so the order does not depend on who had which pair. */
static int compare_rows(const void *first, const void *second)
{
    const gap_row *x = first;
    const gap_row *y = second;
    double difference = x->list->distances[x->row] - y->list->distances[y->row];
    int order = cz_pair_order(x->list->a[x->row], x->list->b[x->row], y->list->a[y->row], y->list->b[y->row]);
    return difference != 0 ? (difference > 0) - (difference < 0)
           : order         ? order
                           : cz_pair_order(x->row, 0, y->row, 0);
}

static void take_row(cz_pb_gaps *merged, gap_row from)
{
    const cz_pb_gaps *list = from.list;
    CZ_PUT(merged, a, list->a[from.row]);
    CZ_PUT(merged, b, list->b[from.row]);
    CZ_PUT(merged, distances, list->distances[from.row]);
    CZ_PUT_ALL(merged, points, list->points + 6 * from.row, 6);
    CZ_PUT_ALL(merged, features, list->features + 2 * from.row, 2);
    CZ_PUT_ALL(merged, coordinates, list->coordinates + 4 * from.row, 4);
    CZ_PUT(merged, ticks, list->ticks[from.row]);
}

/* Of at least one list. NULL when memory has run out. */
static cz_pb_gaps *merge(cz_message *message, const cz_pb_gaps *const *lists, size_t count,
                         bool with_population)
{
    size_t total = 0;
    size_t values = 0;
    for (size_t i = 0; i < count; i++) {
        total += lists[i]->n_distances;
        values += with_population ? lists[i]->n_population : 0;
    }
    const cz_pb_gaps *first = lists[0];
    size_t kept = CZ_MIN(total, first->max_gaps);
    cz_pb_monitor heading = {
        .id = first->monitor, .name = first->name, .distance = first->distance, .max_gaps = first->max_gaps};
    cz_pb_gaps *merged = cz_gaps_create(message, &heading, kept, values / 6);
    gap_row *rows = merged ? cz_allocate(total, sizeof *rows) : NULL;
    if (!rows) {
        return NULL;
    }
    CZ_SET(merged, tick, first->tick);
    CZ_SET(merged, complete, kept == total);
    merged->has_lost_body = first->has_lost_body;
    merged->lost_body = first->lost_body;
    for (size_t i = 0, at = 0; i < count; i++) {
        for (size_t row = 0; row < lists[i]->n_distances; row++) {
            rows[at++] = (gap_row){lists[i], row};
        }
        merged->tick = CZ_MIN(merged->tick, lists[i]->tick);
        /* Workers that run free may have seen different ticks, and together are then true of none. */
        merged->complete &= lists[i]->complete && lists[i]->tick == first->tick;
        if (with_population && lists[i]->n_population) {
            CZ_PUT_ALL(merged, population, lists[i]->population, lists[i]->n_population);
        }
    }
    qsort(rows, total, sizeof *rows, compare_rows);
    for (size_t i = 0; i < kept; i++) {
        take_row(merged, rows[i]);
    }
    cz_free(rows);
    return merged;
}

/* The record may be of a later monitor that has taken the id. */
static bool keep_latest(cz_monitor_record *record, const cz_pb_gaps *const *lists, size_t count)
{
    if (!record || lists[0]->tick < record->first_tick) {
        return true;
    }
    cz_message *message = cz_message_create(cz_pb_gaps_type);
    cz_pb_gaps *merged = message ? merge(message, lists, count, true) : NULL;
    if (!merged) {
        cz_message_release(message);
        return false;
    }
    *(cz_pb_gaps *)message->root = *merged;
    cz_message_release(record->latest);
    record->latest = message;
    return true;
}

static const cz_pb_gaps *latest_of(const cz_monitor_record *record)
{
    return record->latest ? (const cz_pb_gaps *)record->latest->root : NULL;
}

/* The findings' lists for the lowest monitor after this one. Returns how many there are. */
static size_t next_lists(const cz_crew *crew, cz_id after, const cz_pb_gaps **lists)
{
    size_t count = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        const cz_pb_findings *findings =
            crew->posts[rank].findings ? crew->posts[rank].findings->note->findings : NULL;
        const cz_pb_gaps *lowest = NULL;
        for (size_t i = 0; findings && i < findings->n_gaps; i++) {
            const cz_pb_gaps *list = findings->gaps[i];
            lowest = list->monitor > after && (!lowest || list->monitor < lowest->monitor) ? list : lowest;
        }
        count = lowest && count && lowest->monitor < lists[0]->monitor ? 0 : count;
        if (lowest && (count == 0 || lowest->monitor == lists[0]->monitor)) {
            lists[count++] = lowest;
        }
    }
    return count;
}

static int compare_lists(const void *a, const void *b)
{
    return cz_compare_ids(&(*(cz_pb_gaps *const *)a)->monitor, &(*(cz_pb_gaps *const *)b)->monitor);
}

bool cz_gaps_report(cz_world_state *world, cz_message *message, cz_pb_report *report)
{
    const cz_monitor_table *table = &world->monitors;
    size_t most = table->records.count;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_message *found = world->crew.posts[rank].findings;
        most += found ? found->note->findings->n_gaps : 0;
    }
    if (most == 0 || !CZ_ROOM(message, report, gaps, most)) {
        return most == 0;
    }
    const cz_pb_gaps *lists[CZ_MAX_WORKERS];
    for (size_t count = next_lists(&world->crew, 0, lists); count;
         count = next_lists(&world->crew, lists[0]->monitor, lists)) {
        if (!CZ_PUT(report, gaps, merge(message, lists, count, false)) ||
            !keep_latest(cz_monitor_table_find(table, lists[0]->monitor), lists, count)) {
            return false;
        }
    }
    for (size_t i = 0; i < table->records.count; i++) {
        const cz_monitor_record *record = &table->records.items[i];
        lists[0] = latest_of(record);
        bool runs = lists[0] ? !lists[0]->lost_body : !record->lost_body && record->first_tick <= world->tick;
        if (cz_monitor_of(record)->free_running && runs &&
            !CZ_PUT(report, gaps,
                    lists[0] ? merge(message, lists, 1, false)
                             : cz_gaps_create(message, cz_monitor_of(record), 0, 0))) {
            return false;
        }
    }
    qsort(report->gaps, report->n_gaps, sizeof *report->gaps, compare_lists);
    return true;
}

/* Notes may overtake each other. */
static bool keep_part(cz_monitor_record *record, uint32_t ranks, uint32_t rank, cz_message *note)
{
    cz_messages *parts = &record->parts;
    if (record->epoch != note->note->epoch) {
        cz_messages_clear(parts);
        record->epoch = note->note->epoch;
    }
    while (parts->count < ranks) {
        if (!cz_array_push(parts, NULL)) {
            return false;
        }
    }
    if (!parts->items[rank] || parts->items[rank]->note->gaps->tick <= note->note->gaps->tick) {
        cz_message_release(parts->items[rank]);
        parts->items[rank] = cz_message_retain(note);
    }
    return true;
}

cz_status cz_gaps_hear(cz_world_state *world, cz_node from, cz_message *note, cz_error *error)
{
    uint32_t rank = cz_placement_rank_of_node(cz_world_placement(world), from);
    cz_monitor_record *record = cz_monitor_table_find(&world->monitors, note->note->gaps->monitor);
    if (rank == CZ_NONE || !record || record->lost_body || note->note->gaps->tick < record->first_tick) {
        return CZ_OK;
    }
    CZ_NEED(keep_part(record, world->crew.count, rank, note));
    const cz_pb_gaps *lists[CZ_MAX_WORKERS];
    size_t count = 0;
    for (size_t i = 0; i < record->parts.count; i++) {
        if (record->parts.items[i]) {
            lists[count++] = record->parts.items[i]->note->gaps;
        }
    }
    bool whole = count && count >= CZ_MIN(cz_monitor_pair_count(cz_monitor_of(record)), world->crew.count);
    CZ_NEED(!whole || keep_latest(record, lists, count));
    return CZ_OK;
}

/* NULL when memory has run out. */
static cz_pb_gaps *write_newest(cz_message *reply, const cz_monitor_record *record, bool with_population)
{
    if (record->lost_body || !record->latest) {
        return record->lost_body ? cz_gaps_of_ended(reply, cz_monitor_of(record), record->lost_body)
                                 : cz_gaps_create(reply, cz_monitor_of(record), 0, 0);
    }
    cz_pb_gaps *list = cz_arena_copy(&reply->arena, latest_of(record), 1, sizeof *list);
    if (!list || !cz_message_borrow(reply, record->latest)) {
        return NULL;
    }
    list->n_population = with_population ? list->n_population : 0;
    return list;
}

cz_status cz_gaps_tell(cz_context *context, const cz_world_state *world, cz_call call,
                       const cz_pb_read_gaps *wish, cz_error *error)
{
    const cz_monitor_table *table = &world->monitors;
    const cz_monitor_record *named = cz_monitor_table_find(table, wish->monitor);
    if (wish->monitor && !named) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no monitor %" PRIu64, wish->monitor);
    }
    if (named && named->lost_body) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "monitor %" PRIu64 " has ended, since its body %" PRIu64 " was removed", wish->monitor,
                       named->lost_body);
    }
    cz_message *reply = cz_reply_create(CZ_REPLY(REPORT));
    cz_pb_report *report = reply ? reply->reply->report = CZ_PART(reply, report) : NULL;
    size_t count = named ? 1 : table->records.count;
    bool written =
        report && (report->contacts = cz_contacts_create(reply, 0, 0)) && CZ_ROOM(reply, report, gaps, count);
    for (size_t i = 0; written && i < count; i++) {
        written = CZ_PUT(report, gaps,
                         write_newest(reply, named ? named : &table->records.items[i], wish->population));
    }
    if (written) {
        CZ_SET(report, tick, CZ_MAX(world->tick, 1) - 1);
    }
    return cz_context_reply(context, call, reply, written, error);
}
