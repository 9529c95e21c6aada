#include "server/worker/edits.h"

#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/mobile.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/kinds/thin.h"

enum {
    MOVES_A_BATCH = 2048,
    READ_AHEAD = 16
};

static cz_status add(cz_share *share, const cz_pb_bodies *table, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        uint32_t slot = cz_body_find_or_make(&share->bodies, table->ids[row]);
        CZ_NEED(slot != CZ_NONE);
        cz_rigid_create(share, slot);
        CZ_TRY(cz_rigid_edit(share, slot, table, row, error));
    }
    return CZ_OK;
}

/* Rows go to where an id ends up, so one for a body that a later edit replaces may find nobody here. */
static cz_status change(cz_share *share, const cz_pb_bodies *table, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        uint32_t slot = cz_body_find(&share->bodies, table->ids[row]);
        if (slot != CZ_NONE && cz_share_holds(share, slot)) {
            CZ_TRY(cz_rigid_edit(share, slot, table, row, error));
        }
    }
    return CZ_OK;
}

/* The table may be a whole one, with other workers' rows too. Picking out a batch's own first lets their
 * records be fetched together. */
static void move(cz_share *share, const cz_pb_bodies *table)
{
    const cz_body *records = share->bodies.records.items;
    for (size_t first = 0; first < table->n_ids; first += MOVES_A_BATCH) {
        struct {
            uint32_t row, slot;
        } known[MOVES_A_BATCH];
        size_t count = 0;
        for (size_t row = first; row < CZ_MIN(first + MOVES_A_BATCH, table->n_ids); row++) {
            known[count].row = (uint32_t)row;
            known[count].slot = cz_body_find(&share->bodies, table->ids[row]);
            count += known[count].slot != CZ_NONE;
        }
        for (size_t i = 0; i < count; i++) {
            cz_body_fetch(&records[known[CZ_MIN(i + READ_AHEAD, count - 1)].slot]);
            if (cz_share_holds(share, known[i].slot)) {
                cz_rigid_move(share, known[i].slot, table, known[i].row);
            }
        }
    }
}

static cz_status push(cz_share *share, const cz_pb_pushes *table, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        uint32_t slot = cz_body_find(&share->bodies, table->ids[row]);
        if (slot != CZ_NONE && cz_share_holds(share, slot)) {
            CZ_TRY(cz_dynamic_push(share, slot, table, row, error));
        }
    }
    return CZ_OK;
}

static cz_status deform(cz_share *share, const cz_pb_deformations *table, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        uint32_t slot = cz_body_find(&share->bodies, table->ids[row]);
        /* A cavity's vertices are judged first, with the copy of this row. */
        if (slot != CZ_NONE && cz_share_holds(share, slot) &&
            !cz_replica_find(&share->cavities, table->ids[row])) {
            cz_inmate *inmate = cz_inmate_at(share, slot);
            CZ_TRY(inmate ? cz_inmate_aim(inmate, table->vertices[row], error)
                          : cz_form_edit(share, slot, table->vertices[row], error));
        }
    }
    return CZ_OK;
}

/* Every worker hears of a removal, so guests go without a word from their holder, if all hear at once. */
static cz_status remove_bodies(cz_share *share, const cz_pb_ids *ids, cz_error *error)
{
    for (size_t i = 0; i < ids->n_ids; i++) {
        cz_cavities_remove(share, ids->ids[i]);
        uint32_t slot = cz_body_find(&share->bodies, ids->ids[i]);
        if (slot != CZ_NONE && (!share->autonomy || cz_share_holds(share, slot))) {
            share->bodies.records.items[slot].listed = false;
            cz_body_let_go(&share->bodies, slot, CZ_NONE);
        }
    }
    CZ_NEED(cz_ignored_forget(&share->ignored, ids->ids, ids->n_ids) && cz_thin_lose_anchors(share, ids));
    return CZ_OK;
}

static cz_status set_ignored(cz_share *share, const cz_pb_ids *ids, bool ignore, cz_error *error)
{
    for (size_t i = 0; i < ids->n_ids; i++) {
        uint32_t slot = cz_body_find(&share->bodies, ids->ids[i]);
        /* A pair that matters has a moving body, and touching that one is the cheaper. */
        if (slot != CZ_NONE && cz_share_holds(share, slot) &&
            share->bodies.records.items[slot].motion != CZ_MOTION_STATIC) {
            cz_body_touch(&share->bodies, slot);
        }
    }
    CZ_NEED(cz_ignored_set(&share->ignored, ids->ids, ids->n_ids, ignore));
    return CZ_OK;
}

/* A mobile's contacts with its own cavity are bumps. */
static cz_status enclose(cz_share *share, const cz_pb_enclosure *enclosure, cz_error *error)
{
    for (size_t row = 0; enclosure->cavity && row < enclosure->n_ids; row++) {
        uint64_t pair[2] = {enclosure->ids[row], enclosure->cavity};
        CZ_TRY(set_ignored(share, &(cz_pb_ids){.n_ids = 2, .ids = pair}, true, error));
    }
    return cz_mobiles_enclose(share, enclosure, error);
}

static cz_status apply(cz_share *share, const cz_pb_edit *edit, cz_error *error)
{
    switch (edit->action_case) {
    case CZ_EDIT(ADD):
        return add(share, edit->add, error);
    case CZ_EDIT(CHANGE):
        return change(share, edit->change, error);
    case CZ_EDIT(MOVE):
        move(share, edit->move);
        return CZ_OK;
    case CZ_EDIT(PUSH):
        return push(share, edit->push, error);
    case CZ_EDIT(DEFORM):
        return deform(share, edit->deform, error);
    case CZ_EDIT(PIN):
    case CZ_EDIT(UNPIN):
        return cz_thin_pin_all(share, edit->pin, edit->action_case == CZ_EDIT(PIN), error);
    case CZ_EDIT(REMOVE):
        return remove_bodies(share, edit->remove, error);
    case CZ_EDIT(MONITOR):
    case CZ_EDIT(UNMONITOR):
        return CZ_OK;
    case CZ_EDIT(ENCLOSE):
        return enclose(share, edit->enclose, error);
    case CZ_EDIT(CARVE):
        return cz_cavities_carve(share, edit->carve, error);
    case CZ_EDIT(IGNORE):
        return set_ignored(share, edit->ignore, true, error);
    default:
        return set_ignored(share, edit->heed, false, error);
    }
}

cz_status cz_edits_apply(cz_share *share, const cz_pb_command *command, cz_error *error)
{
    for (size_t i = 0, copies = 0; i < command->n_edits; i++) {
        if (copies < command->n_copies && command->copies[copies] == i) {
            CZ_TRY(cz_cavities_take_copy(share, command->edits[i], error));
            copies++;
            continue;
        }
        CZ_TRY(apply(share, command->edits[i], error));
        CZ_TRY(cz_monitors_edit(share, command->edits[i], error));
    }
    CZ_NEED(cz_ignored_settle(&share->ignored));
    return CZ_OK;
}
