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
        rows += job->sources[i].table->n_a;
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
        for (uint32_t row = 0; row < table->n_a; row++) {
            to[row] = (entry){table->a[row], table->b[row], row, (uint32_t)first, table->events[row]};
        }
        return;
    }
    size_t rows = count_rows(job, first, end);
    size_t middle = first + 1;
    size_t left = job->sources[first].table->n_a;
    for (; middle + 1 < end && left + job->sources[middle].table->n_a <= rows / 2; middle++) {
        left += job->sources[middle].table->n_a;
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

static size_t keep_rows(const cz_collation *job, entry *entries, size_t count, size_t *points)
{
    size_t kept = 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && entries[end].a == entries[first].a && entries[end].b == entries[first].b) {
            end++;
        }
        entry row = resolve(job, entries + first, end - first);
        if (row.event) {
            const uint32_t *starts = job->sources[row.source].table->point_starts + row.row;
            *points += starts[1] - starts[0];
            entries[kept++] = row;
        }
    }
    return kept;
}

static cz_message *write_table(const cz_collation *job, const entry *rows, size_t count, size_t points)
{
    cz_message *message = cz_message_create(cz_pb_nothing_type);
    cz_pb_contacts *table = message ? cz_contacts_create(message, count, points) : NULL;
    if (!table || (job->forces && !cz_contacts_add_forces(message, table, count))) {
        cz_message_release(message);
        return NULL;
    }
    message->root = &table->base;
    /* A copy whose address stays here, so that its counts need not be read again after every value. */
    cz_pb_contacts out = *table;
    for (size_t i = 0; i < count; i++) {
        cz_contacts_put_pair(&out, rows[i].a, rows[i].b, (cz_event)rows[i].event);
        bool ended = rows[i].event == CZ_EVENT_END;
        cz_contacts_put_row(&out, ended ? &cz_no_contact : job->sources[rows[i].source].table,
                            ended ? 0 : rows[i].row);
    }
    *table = out;
    return message;
}

cz_message *cz_collate(const cz_collation *job)
{
    size_t count = count_rows(job, 0, job->source_count);
    cz_arena scratch = {0};
    entry *entries = cz_arena_take(&scratch, 2 * count, sizeof *entries);
    cz_message *message = NULL;
    if (entries) {
        if (count) {
            sort_into(job, 0, job->source_count, entries, entries + count);
        }
        size_t points = 0;
        count = keep_rows(job, entries, count, &points);
        message = write_table(job, entries, count, points);
    }
    cz_arena_free(&scratch);
    return message;
}
