#include "server/coordinator/ledger.h"

#include <string.h>

#include "proto/limits.h"

/* Sheets are folded into a whole table once they take up this much for each live contact, which is a few
 * times what the table does, or a quarter of the history. */
enum {
    LOOSE_BYTES_A_CONTACT = 512,
    MOST_LOOSE_BYTES = CZ_MAX_HISTORY_BYTES / 4
};

static cz_sheet *sheet_at(const cz_ledger *ledger, uint64_t tick)
{
    return &ledger->sheets.items[ledger->sheets.count - (ledger->next_tick - tick)];
}

/* Of a Findings note, or of a collated message. */
static const cz_pb_contacts *table_of(const cz_message *message)
{
    return message->root->descriptor == cz_pb_note_type ? message->note->findings->contacts
                                                        : cz_collated_table(message);
}

static const cz_pb_contacts *found_table(const cz_sheet *sheet, size_t index)
{
    return table_of(sheet->news->lenders.items[index]);
}

static size_t bytes_behind(const cz_message *message)
{
    size_t bytes = message ? message->arena.total : 0;
    for (size_t i = 0; message && i < message->lenders.count; i++) {
        bytes += message->lenders.items[i]->arena.total;
    }
    return bytes;
}

static void count_bytes(cz_ledger *ledger, cz_sheet *sheet)
{
    ledger->bytes -= sheet->bytes;
    sheet->bytes = bytes_behind(sheet->news) + bytes_behind(sheet->whole) + bytes_behind(sheet->changes);
    ledger->bytes += sheet->bytes;
}

static bool list_table(const cz_pb_contacts *table, uint64_t tick, cz_sources *list)
{
    return table->n_a == 0 || cz_array_push(list, (cz_source){table, tick, 0, table->n_a});
}

static bool list_sources(const cz_sheet *sheet, uint64_t tick, cz_sources *list)
{
    bool listed = !sheet->whole || list_table(table_of(sheet->whole), tick, list);
    for (size_t i = 0; listed && !sheet->whole && i < sheet->news->lenders.count; i++) {
        listed = list_table(found_table(sheet, i), tick, list);
    }
    return listed;
}

static cz_message *collate(const cz_ledger *ledger, cz_collation job)
{
    uint64_t from = job.tick;
    while (!job.only_changes && !sheet_at(ledger, from)->complete) {
        from--;
    }
    cz_sources list = {0};
    bool listed = true;
    for (uint64_t tick = from; listed && tick <= job.tick; tick++) {
        listed = list_sources(sheet_at(ledger, tick), tick, &list);
    }
    job.sources = list.items;
    job.source_count = list.count;
    job.forces = sheet_at(ledger, job.tick)->forces;
    cz_message *table = listed ? cz_collate(&job) : NULL;
    cz_array_free(&list);
    return table;
}

/* One worker's findings may be the whole table already, and so may the last tick's table. */
static cz_message *find_whole(cz_sheet *sheet, const cz_registry *registry)
{
    size_t tables = sheet->news->lenders.count;
    if (sheet->complete && tables == 1 && !registry &&
        (found_table(sheet, 0)->n_forces > 0) == sheet->forces) {
        sheet->news->root = (ProtobufCMessage *)found_table(sheet, 0);
        return sheet->news;
    }
    const cz_sheet *last = sheet - 1;
    bool still =
        !sheet->complete && tables == 0 && !registry && !last->eventful && last->forces == sheet->forces;
    return still ? last->whole : NULL;
}

static bool make_whole(cz_ledger *ledger, uint64_t tick, const cz_registry *registry)
{
    cz_sheet *sheet = sheet_at(ledger, tick);
    cz_message *found = find_whole(sheet, registry);
    sheet->whole = found ? cz_message_retain(found)
                         : collate(ledger, (cz_collation){.tick = tick, .registry = registry});
    if (!sheet->whole) {
        return false;
    }
    cz_message_release(sheet->news);
    sheet->news = NULL;
    sheet->complete = true;
    ledger->loose_bytes = tick + 1 == ledger->next_tick ? 0 : ledger->loose_bytes;
    count_bytes(ledger, sheet);
    return true;
}

typedef struct census {
    size_t rows, begun, ended;
} census;

static void count_events(const cz_pb_contacts *table, census *found)
{
    found->rows += table->n_a;
    for (size_t row = 0; row < table->n_a; row++) {
        found->begun += (cz_event)table->events[row] == CZ_EVENT_BEGIN;
        found->ended += (cz_event)table->events[row] == CZ_EVENT_END;
    }
}

static bool settle_autonomous(cz_ledger *ledger, const cz_registry *registry)
{
    if (!make_whole(ledger, ledger->next_tick - 1, registry)) {
        return false;
    }
    cz_sheet *sheet = sheet_at(ledger, ledger->next_tick - 1);
    census found = {0};
    count_events(table_of(sheet->whole), &found);
    ledger->live = found.rows - found.ended;
    sheet->eventful = found.begun || found.ended;
    return true;
}

bool cz_ledger_add(cz_ledger *ledger, cz_message *const *findings, size_t count, bool forces,
                   const cz_registry *registry)
{
    cz_message *news = cz_message_create(cz_pb_nothing_type);
    bool kept = news && cz_array_reserve(&ledger->sheets, ledger->sheets.count + 1);
    census found = {0};
    for (size_t i = 0; kept && i < count; i++) {
        const cz_pb_contacts *table = table_of(findings[i]);
        count_events(table, &found);
        kept = table->n_a == 0 || cz_message_borrow(news, findings[i]);
    }
    if (!kept) {
        cz_message_release(news);
        return false;
    }
    uint64_t tick = ledger->next_tick++;
    ledger->live += found.begun - found.ended;
    bool complete = tick == 0 || (!registry && found.rows - found.ended == ledger->live);
    cz_sheet *sheet = &ledger->sheets.items[ledger->sheets.count++];
    *sheet = (cz_sheet){
        .news = news, .complete = complete, .eventful = found.begun || found.ended, .forces = forces};
    count_bytes(ledger, sheet);
    if (registry) {
        return settle_autonomous(ledger, registry);
    }
    ledger->loose_bytes = complete ? 0 : ledger->loose_bytes + sheet->bytes;
    size_t allowed = CZ_MIN(LOOSE_BYTES_A_CONTACT * ledger->live, MOST_LOOSE_BYTES);
    /* A table loses its forces when the world does, and they must not come back from an older one. */
    bool due = !complete && (ledger->loose_bytes > allowed || sheet[-1].forces != forces);
    return !due || make_whole(ledger, tick, NULL);
}

bool cz_ledger_start(cz_ledger *ledger, uint64_t tick, cz_message *table, bool forces)
{
    census found = {0};
    count_events(table_of(table), &found);
    if (!cz_array_push(&ledger->sheets, (cz_sheet){.whole = cz_message_retain(table),
                                                   .complete = true,
                                                   .eventful = found.begun || found.ended,
                                                   .forces = forces})) {
        return false;
    }
    ledger->next_tick = tick + 1;
    ledger->live = found.rows - found.ended;
    count_bytes(ledger, ledger->sheets.items);
    return true;
}

cz_message *cz_ledger_read(cz_ledger *ledger, uint64_t tick, bool only_changes)
{
    cz_sheet *sheet = sheet_at(ledger, tick);
    if (!only_changes) {
        sheet->read_whole = true;
        return sheet->whole || make_whole(ledger, tick, NULL) ? sheet->whole : NULL;
    }
    if (!sheet->changes) {
        sheet->changes = collate(ledger, (cz_collation){.tick = tick, .only_changes = true});
        count_bytes(ledger, sheet);
    }
    return sheet->changes;
}

bool cz_ledger_was_read_whole(const cz_ledger *ledger)
{
    return ledger->next_tick > 0 && sheet_at(ledger, ledger->next_tick - 1)->read_whole;
}

static void drop_oldest(cz_ledger *ledger)
{
    cz_sheet *sheet = &ledger->sheets.items[ledger->first++];
    cz_message_release(sheet->news);
    cz_message_release(sheet->whole);
    cz_message_release(sheet->changes);
    ledger->bytes -= sheet->bytes;
}

void cz_ledger_forget_before(cz_ledger *ledger, uint64_t tick)
{
    const cz_sheet *wanted = sheet_at(ledger, tick);
    while (wanted->complete && &ledger->sheets.items[ledger->first] < wanted) {
        drop_oldest(ledger);
    }
    size_t kept = ledger->sheets.count - ledger->first;
    if (ledger->first > kept) {
        memmove(ledger->sheets.items, ledger->sheets.items + ledger->first, kept * sizeof(cz_sheet));
        ledger->sheets.count = kept;
        ledger->first = 0;
    }
}

void cz_ledger_free(cz_ledger *ledger)
{
    while (ledger->first < ledger->sheets.count) {
        drop_oldest(ledger);
    }
    cz_array_free(&ledger->sheets);
}
