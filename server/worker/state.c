#include "server/worker/state.h"

#include <string.h>

#include "server/worker/audience.h"
#include "server/worker/cavities/state.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/state_check.h"
#include "server/worker/trails.h"

enum {
    BOUNDS_HINT_WORDS = sizeof(cz_bounds_hint) / sizeof(uint32_t),
    PAIR_HINT_WORDS = sizeof(cz_pair_hint) / sizeof(uint64_t),
    BOND_VALUES = sizeof(cz_bond) / sizeof(double),
    GRIP_VALUES = sizeof(cz_grip) / sizeof(double)
};

static bool any_has_hint(const cz_body_table *bodies, const cz_indices *slots)
{
    static const cz_bounds_hint none;
    for (size_t i = 0; i < slots->count; i++) {
        if (memcmp(&bodies->records.items[slots->items[i]].hint, &none, sizeof none) != 0) {
            return true;
        }
    }
    return false;
}

static bool all_are_snug(const cz_share *share, const cz_indices *slots)
{
    for (size_t i = 0; i < slots->count; i++) {
        const cz_body *body = &share->bodies.records.items[slots->items[i]];
        if (!body->snug || body->changed_tick >= share->tick) {
            return false;
        }
    }
    return !share->autonomy;
}

static cz_pb_inner *save_inner(cz_message *message, const cz_share *share, const cz_indices *slots,
                               bool same_epoch)
{
    size_t rows = slots->count;
    size_t matter_values = cz_any_has_matter(&share->bodies, slots) ? CZ_MATTER_VALUES : 0;
    size_t hint_words = any_has_hint(&share->bodies, slots) ? BOUNDS_HINT_WORDS : 0;
    size_t bounds_values = hint_words || !all_are_snug(share, slots) ? CZ_DOP_VALUES : 0;
    size_t trail_values = cz_trails_width(share, slots);
    cz_pb_inner *table = CZ_PART(message, inner);
    if (!table || !CZ_ROOM(message, table, matter, matter_values * rows) ||
        !CZ_ROOM(message, table, ids, rows) || !CZ_ROOM(message, table, bounds, bounds_values * rows) ||
        !CZ_ROOM(message, table, hints, hint_words * rows) || !CZ_ROOM(message, table, changed_ticks, rows) ||
        !CZ_ROOM(message, table, reset_ticks, rows) ||
        !CZ_ROOM(message, table, trails, trail_values * rows) ||
        !CZ_ROOM(message, table, audiences, same_epoch ? rows : 0)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_body *body = &share->bodies.records.items[slots->items[i]];
        CZ_PUT(table, ids, body->id);
        CZ_PUT_ALL(table, bounds, &share->bodies.proxies.items[slots->items[i]].bounds, bounds_values);
        CZ_PUT_ALL(table, hints, body->hint.words, hint_words);
        CZ_PUT_ALL(table, matter, cz_body_matter(body), matter_values);
        CZ_PUT_ALL(table, trails, cz_body_trail_values(body), trail_values);
        CZ_PUT(table, changed_ticks, body->changed_tick);
        CZ_PUT(table, reset_ticks, body->reset_tick);
        if (same_epoch) {
            CZ_PUT(table, audiences, cz_audience_with(body->audience, share->rank));
        }
    }
    return table;
}

size_t cz_state_hint_words(const cz_pair_table *pairs, uint32_t index)
{
    const uint64_t *words = pairs->hints.items[pairs->pairs.items[index].hint].words;
    size_t count = PAIR_HINT_WORDS;
    while (count > 0 && words[count - 1] == 0) {
        count--;
    }
    return count;
}

/* On the autonomous clock both ends have the pair, and only the one that reports it says so. */
static bool is_saved(const cz_share *share, const cz_pair *pair)
{
    return !share->autonomy || pair->touching;
}

static cz_pb_pairs *save_pairs(cz_message *message, const cz_share *share, const cz_indices *chosen)
{
    size_t rows = chosen->count;
    size_t hint_words = 0;
    for (size_t i = 0; i < rows; i++) {
        size_t own = cz_state_hint_words(&share->pairs, chosen->items[i]);
        hint_words = CZ_MAX(hint_words, own);
    }
    size_t bond_values = share->pairs.bonds.count ? BOND_VALUES : 0;
    cz_pb_pairs *table = CZ_PART(message, pairs);
    if (!table || !CZ_ROOM(message, table, bonds, bond_values * rows) ||
        !CZ_ROOM(message, table, leads, rows) || !CZ_ROOM(message, table, others, rows) ||
        !CZ_ROOM(message, table, touching, rows) || !CZ_ROOM(message, table, hints, hint_words * rows)) {
        return NULL;
    }
    for (size_t i = 0; i < rows; i++) {
        const cz_pair *pair = &share->pairs.pairs.items[chosen->items[i]];
        if (!is_saved(share, pair)) {
            continue;
        }
        CZ_PUT(table, leads, pair->a_leads ? pair->bodies.a : pair->bodies.b);
        CZ_PUT(table, others, pair->a_leads ? pair->bodies.b : pair->bodies.a);
        CZ_PUT(table, touching, pair->touching);
        CZ_PUT_ALL(table, hints, share->pairs.hints.items[pair->hint].words, hint_words);
        static const cz_bond none;
        CZ_PUT_ALL(table, bonds,
                   pair->hint < share->pairs.bonds.count ? &share->pairs.bonds.items[pair->hint] : &none,
                   bond_values);
    }
    return table;
}

/* False when memory has run out. */
static bool save_grips(cz_message *message, const cz_share *share, const cz_indices *chosen,
                       cz_pb_state *state)
{
    const cz_pair_table *pairs = &share->pairs;
    size_t rows = 0;
    for (size_t i = 0; pairs->grips.count && i < chosen->count; i++) {
        rows += cz_grips_of(&pairs->grips, pairs->pairs.items[chosen->items[i]].hint)->count;
    }
    if (rows == 0) {
        return true;
    }
    cz_pb_grips *table = state->grips = CZ_PART(message, grips);
    if (!table || !CZ_ROOM(message, table, leads, rows) || !CZ_ROOM(message, table, others, rows) ||
        !CZ_ROOM(message, table, values, GRIP_VALUES * rows)) {
        return false;
    }
    for (size_t i = 0; i < chosen->count; i++) {
        const cz_pair *pair = &pairs->pairs.items[chosen->items[i]];
        const cz_grips *grips = cz_grips_of(&pairs->grips, pair->hint);
        for (size_t k = 0; k < grips->count && is_saved(share, pair); k++) {
            CZ_PUT(table, leads, pair->a_leads ? pair->bodies.a : pair->bodies.b);
            CZ_PUT(table, others, pair->a_leads ? pair->bodies.b : pair->bodies.a);
            CZ_PUT_ALL(table, values, &grips->items[k], GRIP_VALUES);
        }
    }
    return true;
}

static cz_pb_state *save(cz_message *message, const cz_share *share, const cz_indices *slots,
                         const cz_indices *pairs, bool same_epoch)
{
    cz_pb_state *state = CZ_PART(message, state);
    if (!state) {
        return NULL;
    }
    state->bodies = cz_rigid_save_briefly(message, &share->bodies, slots);
    state->inner = save_inner(message, share, slots, same_epoch);
    state->pairs = save_pairs(message, share, pairs);
    bool saved = state->bodies && state->inner && state->pairs && save_grips(message, share, pairs, state) &&
                 cz_forms_save(message, share, slots, &state->forms);
    return saved ? state : NULL;
}

cz_pb_state *cz_state_of_migrants(cz_message *message, const cz_share *share, uint32_t rank)
{
    return save(message, share, &share->peers[rank].migrants, &share->peers[rank].migrant_pairs, true);
}

cz_pb_state *cz_state_for_checkpoint(cz_message *message, const cz_share *share, const cz_indices *slots,
                                     const cz_indices *pairs)
{
    return save(message, share, slots, pairs, false);
}

/* False when memory has run out. */
static bool list_held(const cz_share *share, const cz_bits *among, cz_indices *held)
{
    for (uint32_t slot = 0;; slot++) {
        slot = among ? cz_bits_next(among, slot) : slot;
        if (slot >= share->bodies.records.count) {
            return true;
        }
        if (cz_share_holds(share, slot) && !cz_array_push(held, slot)) {
            cz_array_free(held);
            return false;
        }
    }
}

cz_pb_bodies *cz_state_of_held(cz_message *message, const cz_share *share, const cz_bits *among)
{
    cz_indices held = {0};
    cz_pb_bodies *table =
        list_held(share, among, &held) ? cz_rigid_save(message, &share->bodies, &held) : NULL;
    cz_array_free(&held);
    return table;
}

static cz_status restore_body(cz_share *share, const cz_pb_state *state, size_t row, cz_error *error)
{
    uint32_t slot = cz_body_find_or_make(&share->bodies, state->bodies->ids[row]);
    CZ_NEED(slot != CZ_NONE);
    cz_rigid_create(share, slot);
    CZ_TRY(cz_rigid_edit(share, slot, state->bodies, row, error));
    cz_body *body = &share->bodies.records.items[slot];
    const cz_pb_inner *inner = state->inner;
    /* An edit normalises, and that could change the last bit. */
    memcpy(body->pose.orientation, state->bodies->orientations + 4 * row, sizeof body->pose.orientation);
    cz_dop *bounds = &share->bodies.proxies.items[slot].bounds;
    body->snug = inner->n_bounds == 0;
    if (body->snug) {
        cz_geometry_bounds(body->geometry, &body->pose,
                           cz_body_reach(body, share->placement->settings->margin), &(cz_bounds_hint){0},
                           bounds);
    } else {
        memcpy(bounds, inner->bounds + CZ_DOP_VALUES * row, sizeof *bounds);
    }
    if (inner->n_hints) {
        memcpy(&body->hint, inner->hints + BOUNDS_HINT_WORDS * row, sizeof body->hint);
    }
    /* On the autonomous clock each worker counts its own steps. */
    body->changed_tick = share->autonomy ? share->tick : inner->changed_ticks[row];
    body->reset_tick = inner->reset_ticks[row];
    body->audience = inner->n_audiences ? inner->audiences[row] : 0;
    CZ_NEED(cz_body_take_matter(body, inner->n_matter ? inner->matter + CZ_MATTER_VALUES * row : NULL,
                                CZ_MATTER_VALUES));
    cz_rigid_enlist(share, slot);
    return cz_trail_take(share, body, inner->trails, inner->n_trails, inner->n_ids, row, error);
}

/* A body that is new to this worker is touched, so that its slot is freed if the pair does not last. */
static uint32_t slot_for_pair(cz_body_table *bodies, cz_id id)
{
    uint32_t slot = cz_body_find(bodies, id);
    if (slot != CZ_NONE) {
        return slot;
    }
    slot = cz_body_find_or_make(bodies, id);
    if (slot != CZ_NONE) {
        cz_body_touch(bodies, slot);
    }
    return slot;
}

static cz_status restore_pair(cz_share *share, const cz_pb_pairs *table, size_t row, cz_error *error)
{
    uint32_t lead = slot_for_pair(&share->bodies, table->leads[row]);
    uint32_t other = slot_for_pair(&share->bodies, table->others[row]);
    CZ_NEED(lead != CZ_NONE && other != CZ_NONE);
    cz_pair pair = {.bodies = cz_proposal_of(&share->bodies, lead, other),
                    .touching = table->touching[row],
                    .a_leads = table->leads[row] < table->others[row]};
    cz_pair_hint hint = {0};
    if (table->n_hints) {
        size_t words = table->n_hints / table->n_leads;
        memcpy(&hint, table->hints + words * row, words * sizeof *hint.words);
    }
    const cz_bond *bond = table->n_bonds ? (const cz_bond *)table->bonds + row : NULL;
    CZ_NEED(cz_pair_adopt(&share->pairs, pair, &hint, bond));
    return CZ_OK;
}

/* For the pair that has just been restored, from the row `*next` on. */
static cz_status restore_grips(cz_share *share, const cz_pb_state *state, size_t pair_row, size_t *next,
                               cz_error *error)
{
    const cz_pb_grips *table = state->grips;
    cz_pair_table *pairs = &share->pairs;
    for (; *next < table->n_leads && table->leads[*next] == state->pairs->leads[pair_row] &&
           table->others[*next] == state->pairs->others[pair_row];
         ++*next) {
        cz_grips *grips = cz_grips_own(&pairs->grips, pairs->pairs.items[pairs->pairs.count - 1].hint);
        CZ_NEED(grips && cz_array_push(grips, ((const cz_grip *)table->values)[*next]));
    }
    return CZ_OK;
}

cz_status cz_state_restore(cz_share *share, const cz_pb_state *state, cz_error *error)
{
    const cz_pb_inner *inner = state->inner;
    const cz_pb_pairs *pairs = state->pairs;
    if ((inner->n_bounds && inner->n_bounds != CZ_DOP_VALUES * inner->n_ids) ||
        (inner->n_hints && inner->n_hints != BOUNDS_HINT_WORDS * inner->n_ids) ||
        pairs->n_hints > PAIR_HINT_WORDS * pairs->n_leads ||
        (inner->n_matter && inner->n_matter != CZ_MATTER_VALUES * inner->n_ids) ||
        (state->grips && state->grips->n_values != GRIP_VALUES * state->grips->n_leads) ||
        (pairs->n_bonds && pairs->n_bonds != BOND_VALUES * pairs->n_leads)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "bodies were saved by a different version");
    }
    CZ_TRY(cz_state_check(share, state, error));
    for (size_t row = 0; row < inner->n_ids; row++) {
        CZ_TRY(restore_body(share, state, row, error));
    }
    CZ_TRY(cz_forms_restore(share, state->forms, error));
    for (size_t row = 0, grip = 0; row < pairs->n_leads; row++) {
        CZ_TRY(restore_pair(share, pairs, row, error));
        CZ_TRY(state->grips && pairs->n_bonds ? restore_grips(share, state, row, &grip, error) : CZ_OK);
    }
    CZ_NEED(cz_ignored_set(&share->ignored, state->ignored, state->n_ignored, true));
    CZ_TRY(cz_cavities_restore(share, state, error));
    return cz_monitors_restore(share, state, error);
}
