#include "server/worker/pairs.h"

#include "proto/contacts.h"
#include "server/base/sort.h"

/* How many pairs ahead to start fetching bodies, which lie all over memory. */
enum {
    READ_AHEAD = 4
};

typedef struct update {
    cz_pair_table *table;
    const cz_body *bodies;
    cz_pair_tick now;
    cz_pb_contacts *contacts;
} update;

static uint32_t take_hint(cz_pair_table *table, const cz_pair_hint *value)
{
    if (table->free_hints.count) {
        uint32_t hint = table->free_hints.items[--table->free_hints.count];
        table->hints.items[hint] = *value;
        return hint;
    }
    /* Room for every hint in the free list means that giving one back cannot fail. */
    bool taken =
        cz_array_reserve(&table->free_hints, table->hints.count + 1) && cz_array_push(&table->hints, *value);
    return taken ? (uint32_t)table->hints.count - 1 : CZ_NONE;
}

static void clear_bond(cz_pair_table *table, uint32_t hint)
{
    if (hint < table->bonds.count) {
        table->bonds.items[hint] = (cz_bond){0};
    }
}

static bool cover_bonds(cz_pair_table *table)
{
    while (table->bonds.count < table->hints.count) {
        if (!cz_array_push(&table->bonds, (cz_bond){0})) {
            return false;
        }
    }
    return true;
}

static bool note_release(cz_pair_table *table, const cz_pair *pair)
{
    return pair->hint >= table->bonds.count || table->bonds.items[pair->hint].pressed == 0 ||
           (cz_array_push(&table->let_go, pair->bodies.slot_a) &&
            cz_array_push(&table->let_go, pair->bodies.slot_b));
}

static void give_back_hint(cz_pair_table *table, uint32_t hint)
{
    clear_bond(table, hint);
    table->free_hints.items[table->free_hints.count++] = hint;
}

bool cz_pair_adopt(cz_pair_table *table, cz_pair pair, const cz_pair_hint *hint, const cz_bond *bond)
{
    pair.hint = take_hint(table, hint);
    table->adopted++;
    if (pair.hint == CZ_NONE || (bond && !cover_bonds(table))) {
        return false;
    }
    if (bond) {
        table->bonds.items[pair.hint] = *bond;
    }
    return cz_array_push(&table->pairs, pair);
}

void cz_pair_table_release(cz_pair_table *table, const cz_body_table *bodies, uint32_t rank)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->pairs.count; i++) {
        cz_pair pair = table->pairs.items[i];
        uint32_t lead = cz_pair_lead(&pair);
        if (cz_bits_has(&bodies->touched, lead) && bodies->records.items[lead].holder != rank) {
            give_back_hint(table, pair.hint);
        } else {
            table->pairs.items[kept++] = pair;
        }
    }
    table->pairs.count = kept;
}

static int order_of(const cz_proposal *first, const cz_proposal *second)
{
    return cz_pair_order(first->a, first->b, second->a, second->b);
}

/* Merges the adopted pairs into the rest, from the back. */
static bool restore_order(cz_pair_table *table)
{
    size_t added = table->adopted;
    size_t old = table->pairs.count - added;
    if (added == 0) {
        return true;
    }
    if (!cz_array_reserve(&table->spare, added)) {
        return false;
    }
    cz_pair *pairs = table->pairs.items;
    cz_pair *adopted = table->spare.items;
    __builtin_memcpy(adopted, pairs + old, added * sizeof *pairs);
    if (!cz_sort(adopted, added, sizeof *adopted, 2)) {
        return false;
    }
    while (added > 0) {
        bool from_old = old > 0 && order_of(&pairs[old - 1].bodies, &adopted[added - 1].bodies) > 0;
        size_t to = old + added - 1;
        pairs[to] = from_old ? pairs[--old] : adopted[--added];
    }
    table->adopted = 0;
    return true;
}

static bool end_contact(cz_pair_table *table, const cz_pair *pair)
{
    return !pair->touching ||
           (cz_array_push(&table->ended, pair->bodies.a) && cz_array_push(&table->ended, pair->bodies.b));
}

bool cz_pair_report(cz_pair_table *table, cz_pair *pair, const cz_contact *contact, cz_pb_contacts *contacts)
{
    if (contact) {
        CZ_PUT(contacts, a, pair->bodies.a);
        CZ_PUT(contacts, b, pair->bodies.b);
        cz_contacts_put(contacts, contact);
    } else if (!end_contact(table, pair)) {
        return false;
    }
    pair->touching = contact;
    return true;
}

static bool compute(const update *work, cz_pair *pair)
{
    cz_pair_table *table = work->table;
    const cz_body *a = &work->bodies[pair->bodies.slot_a];
    const cz_body *b = &work->bodies[pair->bodies.slot_b];
    cz_pair_hint *hint = &table->hints.items[pair->hint];
    uint64_t tick = work->now.tick;
    if (!pair->is_new && a->changed_tick != tick && b->changed_tick != tick) {
        return true;
    }
    if (a->reset_tick == tick || b->reset_tick == tick) {
        if (!note_release(table, pair)) {
            return false;
        }
        *hint = (cz_pair_hint){0};
        clear_bond(table, pair->hint);
    }
    if (work->now.forces) {
        return cz_array_push(&table->due, (uint32_t)table->spare.count);
    }
    cz_contact contact;
    bool touching = cz_pair_contact(a->geometry, &a->pose, b->geometry, &b->pose,
                                    cz_pair_margin(a, b, work->now.world_margin), hint, &contact);
    return cz_pair_report(table, pair, touching ? &contact : NULL, work->contacts);
}

static void fetch_body(const cz_body *body)
{
    __builtin_prefetch(&body->motion);
    __builtin_prefetch(&body->pose.orientation);
    __builtin_prefetch(&body->reset_tick);
}

/* Carries over, or drops, the old pairs that come before `until`, or all that are left if that is NULL. */
static bool pass_unproposed(cz_pair_table *table, const cz_bits *touched, const cz_proposal *until,
                            size_t *next)
{
    for (; *next < table->pairs.count; ++*next) {
        const cz_pair *pair = &table->pairs.items[*next];
        if (until && order_of(&pair->bodies, until) >= 0) {
            break;
        }
        if (!cz_bits_has(touched, pair->bodies.slot_a) && !cz_bits_has(touched, pair->bodies.slot_b)) {
            table->spare.items[table->spare.count++] = *pair;
            continue;
        }
        if (!note_release(table, pair) || !end_contact(table, pair)) {
            return false;
        }
        give_back_hint(table, pair->hint);
    }
    return true;
}

/* A guest's pose is good only if it came this tick, or if every change to it is sent here. */
static bool is_posed(const cz_body_table *bodies, uint32_t slot, uint32_t rank)
{
    const cz_body *body = &bodies->records.items[slot];
    return body->holder == rank || body->wide || cz_bits_has(&bodies->posed, slot);
}

static cz_status merge(const update *work, const cz_body_table *bodies, const cz_ignored *ignored,
                       uint32_t rank, cz_error *error)
{
    static const cz_pair_hint fresh;
    cz_pair_table *table = work->table;
    size_t next = 0;
    for (size_t i = 0; i < table->proposals.count; i++) {
        const cz_proposal *proposal = &table->proposals.items[i];
        const cz_proposal *coming =
            &table->proposals.items[CZ_MIN(i + READ_AHEAD, table->proposals.count - 1)];
        fetch_body(&work->bodies[coming->slot_a]);
        fetch_body(&work->bodies[coming->slot_b]);
        if (next + READ_AHEAD < table->pairs.count) {
            __builtin_prefetch(&table->hints.items[table->pairs.items[next + READ_AHEAD].hint]);
        }
        if (cz_ignored_has(ignored, proposal->a, proposal->b)) {
            continue;
        }
        if (!work->now.autonomous &&
            (!is_posed(bodies, proposal->slot_a, rank) || !is_posed(bodies, proposal->slot_b, rank))) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "a pair was proposed without its poses");
        }
        CZ_NEED(pass_unproposed(table, &bodies->touched, proposal, &next));
        bool is_new = next == table->pairs.count || order_of(&table->pairs.items[next].bodies, proposal) != 0;
        cz_pair pair = is_new ? (cz_pair){.bodies = *proposal, .hint = take_hint(table, &fresh)}
                              : table->pairs.items[next++];
        CZ_NEED(pair.hint != CZ_NONE);
        const cz_body *a = &work->bodies[proposal->slot_a];
        const cz_body *b = &work->bodies[proposal->slot_b];
        pair.a_leads = work->now.autonomous ? a->motion != CZ_MOTION_STATIC
                                            : a->holder == rank && (b->holder != rank || cz_body_leads(a, b));
        pair.is_new = is_new;
        CZ_NEED(compute(work, &pair));
        table->spare.items[table->spare.count++] = pair;
    }
    CZ_NEED(pass_unproposed(table, &bodies->touched, NULL, &next));
    return CZ_OK;
}

cz_status cz_pair_table_update(cz_pair_table *table, const cz_body_table *bodies, const cz_ignored *ignored,
                               cz_pair_tick now, cz_pb_contacts *contacts, cz_error *error)
{
    size_t proposed = table->proposals.count;
    table->ended.count = table->due.count = table->let_go.count = 0;
    if (proposed == 0 && cz_bits_next(&bodies->touched, 0) == CZ_NONE) {
        return CZ_OK;
    }
    CZ_NEED(restore_order(table) && cz_sort(table->proposals.items, proposed, sizeof(cz_proposal), 2) &&
            cz_array_reserve(&table->spare, table->pairs.count + proposed));
    table->spare.count = 0;
    update work = {table, bodies->records.items, now, contacts};
    CZ_TRY(merge(&work, bodies, ignored, now.rank, error));

    __typeof__(table->pairs) old = table->pairs;
    table->pairs = table->spare;
    table->spare = old;
    table->proposals.count = 0;
    CZ_NEED(!now.forces || cover_bonds(table));
    return CZ_OK;
}

bool cz_pair_table_write_ends(cz_pair_table *table, cz_message *message)
{
    cz_words *ended = &table->ended;
    /* Pairs that were due ended after those that were dropped. */
    return (table->due.count == 0 || cz_sort(ended->items, ended->count / 2, 2 * sizeof *ended->items, 2)) &&
           CZ_COPY(message, message->note->findings, ended, ended->items, ended->count);
}

void cz_pair_table_free(cz_pair_table *table)
{
    cz_array_free(&table->pairs);
    cz_array_free(&table->spare);
    cz_array_free(&table->hints);
    cz_array_free(&table->free_hints);
    cz_array_free(&table->proposals);
    cz_array_free(&table->ended);
    cz_array_free(&table->bonds);
    cz_array_free(&table->due);
    cz_array_free(&table->let_go);
}
