#include "server/coordinator/collate.h"

#include <string.h>

#include "proto/contacts.h"

typedef struct entry {
    cz_id a, b;
    uint32_t row;
    uint32_t source : 30;
    uint32_t event : 2;
} entry;

static size_t count_rows(const cz_collation *job, size_t first, size_t end)
{
    size_t rows = 0;
    for (size_t i = first; i < end; i++) {
        rows += job->sources[i].end - job->sources[i].first;
    }
    return rows;
}

/* Stable, and without a branch on the order, which is as good as random between workers. */
static void merge_runs(const entry *left, const entry *right, const entry *end, entry *to)
{
    const entry *middle = right;
    while (left < middle && right < end) {
        bool from_right = (right->a < left->a) | ((right->a == left->a) & (right->b < left->b));
        *to++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
    memcpy(to, left < middle ? left : right, (size_t)(middle - left + (end - right)) * sizeof *to);
}

/* Splits by rows, so that one large table is passed over once, whatever the number of small ones. Either side
 * then has half the rows or at most one table more, which keeps the depth logarithmic. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_into(const cz_collation *job, size_t first, size_t end, entry *to, entry *spare)
{
    if (end - first == 1) {
        const cz_pb_contacts *table = job->sources[first].table;
        for (size_t row = job->sources[first].first; row < job->sources[first].end; row++) {
            *to++ = (entry){table->a[row], table->b[row], (uint32_t)row, (uint32_t)first, table->events[row]};
        }
        return;
    }
    size_t rows = count_rows(job, first, end);
    size_t middle = first + 1;
    size_t left = count_rows(job, first, middle);
    for (; middle + 1 < end && left + count_rows(job, middle, middle + 1) <= rows / 2; middle++) {
        left += count_rows(job, middle, middle + 1);
    }
    sort_into(job, first, middle, spare, to);
    sort_into(job, middle, end, spare + left, to + left);
    merge_runs(spare, spare + left, spare + rows, to);
}

/* The row for a pair, from all of its entries. Its event is 0 if it has none. Only the latest tick with news
 * counts, and in that a contact outweighs an end, since the pair has then passed from one worker to another.
 */
static entry resolve(const cz_collation *job, const entry *entries, size_t count)
{
    entry chosen = entries[count - 1];
    uint64_t tick = job->sources[chosen.source].tick;
    bool was_live = chosen.event != CZ_EVENT_BEGIN;
    for (size_t i = count - 1; i-- > 0 && job->sources[entries[i].source].tick == tick;) {
        was_live |= entries[i].event != CZ_EVENT_BEGIN;
        chosen = entries[i].event == CZ_EVENT_END ? chosen : entries[i];
    }
    bool is_live = chosen.event != CZ_EVENT_END;
    was_live = tick < job->tick ? is_live : was_live;
    if (job->registry) {
        was_live = job->sources[entries[0].source].tick < job->tick && entries[0].event != CZ_EVENT_END;
        is_live &= cz_registry_find(job->registry, chosen.a) && cz_registry_find(job->registry, chosen.b);
    }
    chosen.event = was_live != is_live             ? (is_live ? CZ_EVENT_BEGIN : CZ_EVENT_END)
                   : is_live && !job->only_changes ? CZ_EVENT_PERSIST
                                                   : 0;
    return chosen;
}

typedef struct listing {
    cz_arena arena;
    entry *rows;
    size_t count;
    cz_contacts_need need;
} listing;

/* False when memory has run out. */
static bool list_rows(const cz_collation *job, listing *list)
{
    size_t count = count_rows(job, 0, job->source_count);
    entry *entries = list->rows = cz_arena_take(&list->arena, 2 * count, sizeof *entries);
    if (!entries || count == 0) {
        return entries;
    }
    sort_into(job, 0, job->source_count, entries, entries + count);
    size_t kept = 0;
    cz_contacts_need need = {0};
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && entries[end].a == entries[first].a && entries[end].b == entries[first].b) {
            end++;
        }
        entry row = resolve(job, entries + first, end - first);
        if (row.event && row.event != CZ_EVENT_END) {
            cz_contacts_count_row(&need, job->sources[row.source].table, row.row);
        }
        entries[kept] = row;
        kept += row.event != 0;
    }
    list->count = kept;
    list->need = need;
    return true;
}

/* False when memory has run out. */
static bool append_rows(const cz_collation *job, const listing *list, cz_pb_contacts *table)
{
    if (!cz_contacts_reserve(table, list->need)) {
        return false;
    }
    const entry *end = list->rows + list->count;
    /* A copy whose address stays here, so that its counts need not be read again after every value. */
    cz_pb_contacts out = *table;
    for (const entry *at = list->rows; at < end; at++) {
        cz_contacts_put_pair(&out, at->a, at->b, (cz_event)at->event);
        bool ended = at->event == CZ_EVENT_END;
        cz_contacts_put_plain_row(&out, ended ? &cz_no_contact : job->sources[at->source].table,
                                  ended ? 0 : at->row);
    }
    *table = out;
    for (const entry *at = list->rows; (table->features || table->ages) && at < end; at++) {
        bool ended = at->event == CZ_EVENT_END;
        cz_contacts_put_extras(table, ended ? &cz_no_contact : job->sources[at->source].table,
                               ended ? 0 : at->row);
    }
    return true;
}

cz_message *cz_collated_create(size_t rows, size_t points, bool forces)
{
    cz_message *message = cz_message_create(cz_pb_nothing_type);
    cz_pb_contacts *table = message ? cz_contacts_create(message, rows, points) : NULL;
    if (!table || (forces && !cz_contacts_add_forces(message, table, rows))) {
        cz_message_release(message);
        return NULL;
    }
    message->root = &table->base;
    return message;
}

cz_message *cz_collate(const cz_collation *job)
{
    listing list = {0};
    cz_message *collated =
        list_rows(job, &list) ? cz_collated_create(list.count, list.need.points, job->forces) : NULL;
    if (collated && !append_rows(job, &list, cz_collated_table(collated))) {
        cz_message_release(collated);
        collated = NULL;
    }
    cz_arena_free(&list.arena);
    return collated;
}

bool cz_collate_onto(const cz_collation *job, cz_message *collated)
{
    listing list = {0};
    bool listed = list_rows(job, &list) && append_rows(job, &list, cz_collated_table(collated));
    cz_arena_free(&list.arena);
    return listed;
}
