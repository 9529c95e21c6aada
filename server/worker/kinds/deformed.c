#include "server/worker/kinds/deformed.h"

#include <inttypes.h>
#include <string.h>

#include "server/worker/cavities/state.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/kinds/thin.h"
#include "server/worker/thin/state.h"

static size_t value_count(const cz_geometry *geometry)
{
    return 3 * cz_deformed_vertex_count(geometry);
}

static cz_status check_count(const cz_body *body, const cz_pb_vertices *vertices, cz_error *error)
{
    if (!body->geometry || vertices->n_values == 0 || vertices->n_values != value_count(body->geometry)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the vertices of body %" PRIu64 " do not fit its shape",
                       body->id);
    }
    return CZ_OK;
}

static bool make_form(cz_body *body)
{
    cz_form *form = cz_allocate(1, sizeof *form);
    if (!form || !(form->geometry = cz_deformed_create(body->geometry))) {
        cz_free(form);
        return false;
    }
    form->shape = body->shape;
    body->form = form;
    body->geometry = form->geometry;
    body->deformed = true;
    return true;
}

/* Whether its vertices have paths. */
static bool sweeps(const cz_body *body)
{
    return body->trail != NULL;
}

bool cz_form_set(cz_share *share, uint32_t slot, const double *vertices, const double *earlier)
{
    cz_body *body = &share->bodies.records.items[slot];
    if (!body->form && !make_form(body)) {
        return false;
    }
    body->form->lacking_from.count = 0;
    body->form->revision = share->revision;
    return (!earlier || cz_array_push(&share->deforming, slot)) &&
           cz_deformed_set(body->form->geometry, vertices, earlier, sweeps(body));
}

/* A body that is new, or has a new shape, starts with its vertices and has not come from anywhere. The
 * autonomous clock has no tick before. */
static const double *vertices_before(const cz_share *share, const cz_body *body)
{
    if (body->reset_tick == share->tick || share->autonomy) {
        return NULL;
    }
    const double *earlier = body->form ? cz_deformed_earlier(body->geometry) : NULL;
    return earlier ? earlier : cz_deformed_vertices(body->geometry);
}

cz_status cz_form_edit(cz_share *share, uint32_t slot, const cz_pb_vertices *vertices, cz_error *error)
{
    const cz_body *body = &share->bodies.records.items[slot];
    CZ_TRY(check_count(body, vertices, error));
    if (body->form &&
        memcmp((const void *)vertices->values, (const void *)cz_deformed_vertices(body->geometry),
               vertices->n_values * sizeof(double)) == 0) {
        return CZ_OK;
    }
    CZ_NEED(cz_form_set(share, slot, vertices->values, vertices_before(share, body)));
    if (cz_body_thin(body)) {
        cz_body_thin(body)->checked = false;
    }
    cz_rigid_stir(share, slot);
    return CZ_OK;
}

bool cz_form_prepare(cz_share *share, uint32_t slot)
{
    const cz_body *body = &share->bodies.records.items[slot];
    cz_geometry *geometry = body->form->geometry;
    const double *earlier = cz_deformed_earlier(geometry);
    /* An edit after the vertices may have made it continuous, or the reverse. */
    if (earlier && cz_deformed_sweeps(geometry) != sweeps(body) &&
        !cz_deformed_set(geometry, cz_deformed_vertices(geometry), earlier, sweeps(body))) {
        return false;
    }
    return !cz_deformed_meets_itself(geometry) || !cz_body_can_pair(body) ||
           body->motion == CZ_MOTION_STATIC ||
           cz_array_push(&share->pairs.proposals, cz_proposal_of(&share->bodies, slot, slot));
}

cz_status cz_forms_settle(cz_share *share, cz_error *error)
{
    while (share->deforming.count) {
        uint32_t slot = share->deforming.items[--share->deforming.count];
        const cz_body *body = &share->bodies.records.items[slot];
        if (!body->form || !cz_deformed_earlier(body->form->geometry)) {
            continue;
        }
        cz_deformed_settle(body->form->geometry);
        /* What its paths met must end on the next tick, even if it then stands still. */
        CZ_TRY(cz_share_holds(share, slot) && sweeps(body) ? cz_rigid_moved(share, slot, error) : CZ_OK);
    }
    return CZ_OK;
}

/* Accepts NULL for none. NULL when memory has run out. */
static cz_pb_vertices *write_vertices(cz_message *message, const cz_body *body, const double *values)
{
    cz_pb_vertices *part = CZ_PART(message, vertices);
    return part && (!values || CZ_COPY(message, part, values, values, value_count(body->geometry))) ? part
                                                                                                    : NULL;
}

bool cz_forms_read(cz_message *message, const cz_share *share, const cz_pb_bodies *bodies,
                   cz_pb_deformations **table)
{
    for (size_t row = 0; row < bodies->n_ids; row++) {
        const cz_body *body = &share->bodies.records.items[cz_body_find(&share->bodies, bodies->ids[row])];
        size_t most = bodies->n_ids - row;
        if (!body->deformed) {
            continue;
        }
        if (!*table && (!(*table = CZ_PART(message, deformations)) || !CZ_ROOM(message, *table, ids, most) ||
                        !CZ_ROOM(message, *table, vertices, most))) {
            return false;
        }
        CZ_PUT(*table, ids, body->id);
        if (!CZ_PUT(*table, vertices, write_vertices(message, body, cz_deformed_vertices(body->geometry)))) {
            return false;
        }
    }
    return true;
}

/* Makes the table, with room for `most` rows, if this is its first. */
static bool put_form(cz_message *message, const cz_body *body, bool with_earlier, size_t most,
                     cz_pb_forms **table)
{
    if (!*table && (!(*table = CZ_PART(message, forms)) || !CZ_ROOM(message, *table, ids, most) ||
                    !CZ_ROOM(message, *table, vertices, most) || !CZ_ROOM(message, *table, earlier, most))) {
        return false;
    }
    const double *earlier = with_earlier ? cz_deformed_earlier(body->geometry) : NULL;
    CZ_PUT(*table, ids, body->id);
    return CZ_PUT(*table, vertices, write_vertices(message, body, cz_deformed_vertices(body->geometry))) &&
           CZ_PUT(*table, earlier, write_vertices(message, body, earlier));
}

static bool add_thin(cz_message *message, const cz_share *share, cz_pb_forms *table)
{
    bool added = CZ_ROOM(message, table, thin, table->n_ids);
    for (size_t row = 0; added && row < table->n_ids; row++) {
        const cz_body *body = &share->bodies.records.items[cz_body_find(&share->bodies, table->ids[row])];
        added = CZ_PUT(table, thin, cz_thin_save(message, body));
    }
    return added;
}

static bool add_mobiles(cz_message *message, const cz_share *share, cz_pb_forms *table)
{
    bool added = CZ_ROOM(message, table, mobiles, table->n_ids);
    for (size_t row = 0; added && row < table->n_ids; row++) {
        const cz_body *body = &share->bodies.records.items[cz_body_find(&share->bodies, table->ids[row])];
        added = CZ_PUT(table, mobiles, cz_mobile_save(message, body));
    }
    return added;
}

bool cz_forms_save(cz_message *message, const cz_share *share, const cz_indices *slots, cz_pb_forms **table)
{
    bool any_thin = false;
    bool any_mobile = false;
    for (size_t i = 0; i < slots->count; i++) {
        const cz_body *body = &share->bodies.records.items[slots->items[i]];
        if (body->deformed && !put_form(message, body, true, slots->count - i, table)) {
            return false;
        }
        any_thin |= body->deformed && cz_body_thin(body);
        any_mobile |= body->deformed && body->form->inmate;
    }
    return (!any_thin || add_thin(message, share, *table)) &&
           (!any_mobile || add_mobiles(message, share, *table));
}

bool cz_forms_send(cz_message *message, const cz_share *share, const cz_indices *slots, uint32_t rank,
                   cz_pb_forms **table)
{
    for (size_t i = 0; i < slots->count; i++) {
        const cz_body *body = &share->bodies.records.items[slots->items[i]];
        if (!body->deformed) {
            continue;
        }
        cz_words *lacking_from = &body->form->lacking_from;
        while (lacking_from->count <= rank) {
            if (!cz_array_push(lacking_from, 0)) {
                return false;
            }
        }
        bool with_earlier = cz_share_has_forces(share) || sweeps(body);
        if (lacking_from->items[rank] <= share->tick &&
            !put_form(message, body, with_earlier, slots->count - i, table)) {
            return false;
        }
        lacking_from->items[rank] = UINT64_MAX;
    }
    return true;
}

void cz_form_withdraw(const cz_share *share, const cz_body *body, uint32_t rank)
{
    if (body->deformed && rank < body->form->lacking_from.count) {
        uint64_t *lacking_from = &body->form->lacking_from.items[rank];
        *lacking_from = share->autonomy ? 0 : CZ_MIN(*lacking_from, share->tick + 1);
    }
}

static cz_status take_row(cz_share *share, uint32_t slot, const cz_pb_forms *table, size_t row,
                          cz_error *error)
{
    const cz_body *body = &share->bodies.records.items[slot];
    const cz_pb_vertices *earlier = table->earlier[row];
    CZ_TRY(check_count(body, table->vertices[row], error));
    CZ_TRY(earlier->n_values ? check_count(body, earlier, error) : CZ_OK);
    CZ_NEED(cz_form_set(share, slot, table->vertices[row]->values,
                        earlier->n_values && !share->autonomy ? earlier->values : NULL));
    return CZ_OK;
}

cz_status cz_forms_restore(cz_share *share, const cz_pb_forms *table, cz_error *error)
{
    for (size_t row = 0; table && row < table->n_ids; row++) {
        uint32_t slot = cz_body_find(&share->bodies, table->ids[row]);
        if (slot == CZ_NONE || !cz_share_holds(share, slot)) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "the saved vertices are of no saved body");
        }
        CZ_TRY(take_row(share, slot, table, row, error));
        CZ_TRY(table->n_thin ? cz_thin_restore(share, slot, table->thin[row], error) : CZ_OK);
        CZ_TRY(table->n_mobiles ? cz_mobile_restore(share, slot, table->mobiles[row], error) : CZ_OK);
        const cz_body *body = &share->bodies.records.items[slot];
        if (body->snug) {
            cz_geometry_bounds(body->geometry, &body->pose,
                               cz_body_reach(body, share->placement->settings->margin), NULL,
                               &share->bodies.proxies.items[slot].bounds);
        }
    }
    return CZ_OK;
}

void cz_form_follow_pose(cz_body *guest, bool deformed)
{
    if (guest->form && (!deformed || guest->form->shape != guest->shape)) {
        cz_body_drop_form(guest);
    }
    guest->deformed = deformed;
    guest->geometry = guest->form ? guest->form->geometry : guest->geometry;
}

static uint32_t deformed_guest(const cz_share *share, uint32_t rank, cz_id id)
{
    uint32_t slot = cz_body_find(&share->bodies, id);
    const cz_body *body = slot == CZ_NONE ? NULL : &share->bodies.records.items[slot];
    return body && body->holder == rank && body->deformed ? slot : CZ_NONE;
}

/* On the autonomous clock this worker may be ahead of the sender, and have passed over a body's pose. */
cz_status cz_forms_take(cz_share *share, uint32_t rank, const cz_pb_exchange *exchange, cz_error *error)
{
    const cz_pb_forms *table = exchange->forms;
    for (size_t row = 0; table && row < table->n_ids; row++) {
        uint32_t slot = deformed_guest(share, rank, table->ids[row]);
        const cz_body *guest = slot == CZ_NONE ? NULL : &share->bodies.records.items[slot];
        if (guest && (!share->autonomy ||
                      (guest->geometry && value_count(guest->geometry) == table->vertices[row]->n_values))) {
            CZ_TRY(take_row(share, slot, table, row, error));
        }
    }
    const cz_pb_poses *poses =
        !share->autonomy && exchange->phase == CZ_PHASE(QUERIES) ? exchange->poses : NULL;
    for (size_t row = 0; poses && row < poses->n_deformed; row++) {
        uint32_t slot = deformed_guest(share, rank, poses->ids[row]);
        if (slot != CZ_NONE && !share->bodies.records.items[slot].form) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "body %" PRIu64 " came without its vertices",
                           poses->ids[row]);
        }
    }
    return CZ_OK;
}
