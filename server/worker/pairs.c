#include "server/worker/pairs.h"

#include "proto/contacts.h"
#include "proto/validate.h"
#include "server/base/sort.h"
#include "server/collision/sites.h"
#include "server/worker/passages.h"

/* How many pairs ahead to start fetching bodies, which lie all over memory. */
enum {
    READ_AHEAD = 6
};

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
        cz_grips_forget(&table->grips, hint);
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

void cz_pair_table_release(cz_pair_table *table, const cz_bits *leaving)
{
    size_t kept = 0;
    size_t first_adopted = table->pairs.count - table->adopted;
    for (size_t i = 0; i < table->pairs.count; i++) {
        cz_pair pair = table->pairs.items[i];
        if (cz_bits_has(leaving, cz_pair_lead(&pair))) {
            give_back_hint(table, pair.hint);
            table->adopted -= i >= first_adopted;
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

static bool drop(cz_pair_table *table, const cz_pair *pair)
{
    bool noted =
        note_release(table, pair) && (!pair->touching || (cz_array_push(&table->ended, pair->bodies.a) &&
                                                          cz_array_push(&table->ended, pair->bodies.b)));
    give_back_hint(table, pair->hint);
    return noted;
}

/* Carries over, or drops, the old pairs from `*next` on that come before `until`. */
static inline bool pass_unproposed(cz_pair_table *table, cz_bits touched, cz_proposal until, size_t *next)
{
    const cz_pair *pair = table->pairs.items + *next;
    const cz_pair *end = table->pairs.items + table->pairs.count;
    cz_pair *to = table->spare.items + table->spare.count;
    for (;
         pair < end && (pair->bodies.a < until.a || (pair->bodies.a == until.a && pair->bodies.b < until.b));
         pair++) {
        if (!cz_bits_has(&touched, pair->bodies.slot_a) && !cz_bits_has(&touched, pair->bodies.slot_b)) {
            *to++ = *pair;
        } else if (!drop(table, pair)) {
            return false;
        }
    }
    *next = (size_t)(pair - table->pairs.items);
    table->spare.count = (size_t)(to - table->spare.items);
    return true;
}

static bool merge(cz_pair_table *table, const cz_body_table *bodies, const cz_ignored *ignored)
{
    static const cz_pair_hint fresh;
    size_t next = 0;
    for (size_t i = 0; i < table->proposals.count; i++) {
        const cz_proposal *proposal = &table->proposals.items[i];
        if (cz_ignored_has(ignored, proposal->a, proposal->b)) {
            continue;
        }
        if (!pass_unproposed(table, bodies->touched, *proposal, &next)) {
            return false;
        }
        bool is_new = next == table->pairs.count || order_of(&table->pairs.items[next].bodies, proposal) != 0;
        cz_pair *pair = &table->spare.items[table->spare.count];
        *pair = is_new ? (cz_pair){.bodies = *proposal, .hint = take_hint(table, &fresh)}
                       : table->pairs.items[next++];
        if (pair->hint == CZ_NONE) {
            return false;
        }
        pair->is_new = is_new;
        table->due.items[table->due.count++] = (uint32_t)table->spare.count++;
    }
    return pass_unproposed(table, bodies->touched, (cz_proposal){.a = UINT64_MAX}, &next);
}

cz_status cz_pair_table_update(cz_pair_table *table, const cz_body_table *bodies, const cz_ignored *ignored,
                               cz_error *error)
{
    size_t proposed = table->proposals.count;
    table->ended.count = table->ended_reported = table->due.count = table->let_go.count = 0;
    if (proposed == 0 && cz_bits_next(&bodies->touched, 0) == CZ_NONE) {
        return CZ_OK;
    }
    table->spare.count = 0;
    CZ_NEED(restore_order(table) && cz_sort(table->proposals.items, proposed, sizeof(cz_proposal), 2) &&
            cz_array_reserve(&table->pairs, 1) &&
            cz_array_reserve(&table->spare, table->pairs.count + proposed + 1) &&
            cz_array_reserve(&table->due, proposed) && merge(table, bodies, ignored));
    __typeof__(table->pairs) old = table->pairs;
    table->pairs = table->spare;
    table->spare = old;
    table->proposals.count = 0;
    return CZ_OK;
}

cz_pb_contacts *cz_pair_table_make_room(const cz_pair_table *table, size_t due, bool forces,
                                        cz_message *message)
{
    size_t rows = due + (table->ended.count - table->ended_reported) / 2;
    cz_pb_contacts *contacts = cz_contacts_create(message, rows, due * CZ_MAX_POINTS);
    return contacts && (!forces || cz_contacts_add_forces(message, contacts, rows)) ? contacts : NULL;
}

void cz_pair_report_ends(cz_pair_table *table, const cz_proposal *until, cz_pb_contacts *contacts)
{
    for (; table->ended_reported < table->ended.count; table->ended_reported += 2) {
        const cz_id *ids = table->ended.items + table->ended_reported;
        if (until && cz_pair_order(ids[0], ids[1], until->a, until->b) > 0) {
            break;
        }
        cz_contacts_put_pair(contacts, ids[0], ids[1], CZ_EVENT_END);
        cz_contacts_put_nothing(contacts);
    }
}

void cz_pair_report(cz_pair_table *table, cz_pair *pair, const cz_contact *contact, cz_pb_contacts *contacts)
{
    if (!contact && !pair->touching) {
        return;
    }
    cz_pair_report_ends(table, &pair->bodies, contacts);
    cz_event event = !contact ? CZ_EVENT_END : pair->touching ? CZ_EVENT_PERSIST : CZ_EVENT_BEGIN;
    cz_contacts_put_pair(contacts, pair->bodies.a, pair->bodies.b, event);
    if (contact) {
        cz_contacts_put(contacts, contact);
    } else {
        cz_contacts_put_nothing(contacts);
    }
    pair->touching = contact;
}

bool cz_pair_report_sites(cz_pair_table *table, cz_pair *pair, const cz_sites *sites,
                          cz_pb_contacts *contacts)
{
    if (sites->list.count == 0) {
        cz_pair_report(table, pair, NULL, contacts);
        return true;
    }
    for (size_t i = 0; i < sites->list.count; i++) {
        table->site_points += sites->list.items[i].contact.point_count;
    }
    if (cz_validate_site_points(table->site_points, table->max_pairs, NULL) != CZ_OK) {
        return false;
    }
    cz_pair_report_ends(table, &pair->bodies, contacts);
    cz_contacts_put_pair(contacts, pair->bodies.a, pair->bodies.b,
                         pair->touching ? CZ_EVENT_PERSIST : CZ_EVENT_BEGIN);
    pair->touching = true;
    return cz_contacts_put_sites(contacts, sites);
}

static cz_pair *due_pair(const cz_pair_table *table, const cz_body_table *bodies, size_t index)
{
    const cz_pair *coming =
        &table->pairs.items[table->due.items[CZ_MIN(index + READ_AHEAD, table->due.count - 1)]];
    __builtin_prefetch(
        &table->pairs.items[table->due.items[CZ_MIN(index + 2 * (size_t)READ_AHEAD, table->due.count - 1)]]);
    cz_body_fetch(&bodies->records.items[coming->bodies.slot_a]);
    cz_body_fetch(&bodies->records.items[coming->bodies.slot_b]);
    cz_pair_fetch_hint(table, coming);
    return &table->pairs.items[table->due.items[index]];
}

/* A guest's pose is good only if it came this tick, or if every change to it is sent here. */
static bool is_posed(const cz_body_table *bodies, uint32_t slot, uint32_t rank)
{
    const cz_body *body = &bodies->records.items[slot];
    return body->holder == rank || (body->wide && body->geometry) || cz_bits_has(&bodies->posed, slot);
}

/* Brings a proposed pair up to date with its bodies, and says whether it must be computed. */
static inline cz_status review(cz_pair_table *table, const cz_body_table *bodies, const cz_pair_tick *now,
                               cz_pair *pair, bool *changed, cz_error *error)
{
    const cz_body *a = &bodies->records.items[pair->bodies.slot_a];
    const cz_body *b = &bodies->records.items[pair->bodies.slot_b];
    if (!now->autonomous && (!is_posed(bodies, pair->bodies.slot_a, now->rank) ||
                             !is_posed(bodies, pair->bodies.slot_b, now->rank))) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a pair was proposed without its poses");
    }
    pair->a_leads = now->autonomous
                        ? a->motion != CZ_MOTION_STATIC
                        : a->holder == now->rank && (b->holder != now->rank || cz_body_leads(a, b));
    *changed = pair->is_new || a->changed_tick == now->tick || b->changed_tick == now->tick;
    if (*changed && (a->reset_tick == now->tick || b->reset_tick == now->tick)) {
        CZ_NEED(note_release(table, pair));
        table->hints.items[pair->hint] = (cz_pair_hint){0};
        clear_bond(table, pair->hint);
    }
    return CZ_OK;
}

cz_status cz_pair_table_sift(cz_pair_table *table, const cz_body_table *bodies, cz_pair_tick now,
                             cz_error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->due.count; i++) {
        bool changed = false;
        CZ_TRY(review(table, bodies, &now, due_pair(table, bodies, i), &changed, error));
        table->due.items[kept] = table->due.items[i];
        kept += changed;
    }
    table->due.count = kept;
    CZ_NEED(cover_bonds(table));
    return CZ_OK;
}

/* False when memory has run out. */
static inline bool compute(cz_pair_table *table, const cz_body_table *bodies, const cz_pair_tick *now,
                           cz_pair *pair, cz_pb_contacts *contacts)
{
    const cz_body *a = &bodies->records.items[pair->bodies.slot_a];
    const cz_body *b = &bodies->records.items[pair->bodies.slot_b];
    double margin = cz_pair_margin(a, b, now->world_margin);
    cz_pair_hint *hint = &table->hints.items[pair->hint];
    if (!cz_pair_is_convex(a->geometry, b->geometry)) {
        return cz_pair_sites(a->geometry, &a->pose, b->geometry, &b->pose, margin, hint, &table->sites) &&
               cz_passage_report_sites(table, bodies, now, pair, &table->sites, contacts);
    }
    cz_contact contact;
    bool touching = cz_pair_contact(a->geometry, &a->pose, b->geometry, &b->pose, margin, hint, &contact);
    if (now->sweeping) {
        return cz_passage_report(table, bodies, now, pair, touching ? &contact : NULL, contacts);
    }
    cz_pair_report(table, pair, touching ? &contact : NULL, contacts);
    return true;
}

cz_status cz_pair_table_compute(cz_pair_table *table, const cz_body_table *bodies, cz_pair_tick now,
                                size_t first, size_t end, cz_pb_contacts *contacts, cz_error *error)
{
    for (size_t i = first; i < end; i++) {
        cz_pair *pair = due_pair(table, bodies, i);
        bool changed = false;
        CZ_TRY(review(table, bodies, &now, pair, &changed, error));
        CZ_NEED(!changed || compute(table, bodies, &now, pair, contacts));
    }
    return CZ_OK;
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
    cz_grip_shelf_free(&table->grips);
    cz_array_free(&table->due);
    cz_array_free(&table->let_go);
    cz_sites_free(&table->sites);
}
