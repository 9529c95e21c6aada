#include "server/worker/kinds/mobile.h"

#include <inttypes.h>
#include <string.h>

#include "proto/settings.h"
#include "proto/validate.h"
#include "server/collision/mesh/mesh.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/rigid.h"

enum {
    /* A push goes less than a link in a substep, so a catheter needs several to feel stiff. */
    CATHETER_SUBSTEPS = 8,
    /* Tests of orientation that cost about what a moved body does. */
    TESTS_A_UNIT = 16
};

void cz_inmate_free(cz_inmate *inmate)
{
    if (inmate) {
        cz_message_release(inmate->settings);
        cz_wiring_free(&inmate->wiring);
        cz_mobile_free(&inmate->mobile);
        cz_array_free(&inmate->goals);
        cz_free(inmate);
    }
}

static void let_out(cz_share *share, uint32_t slot)
{
    cz_form *form = share->bodies.records.items[slot].form;
    if (form) {
        cz_inmate_free(form->inmate);
        form->inmate = NULL;
    }
}

void cz_mobiles_let_out(cz_share *share, cz_id cavity)
{
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        const cz_inmate *inmate = cz_inmate_at(share, slot);
        if (inmate && inmate->cavity == cavity) {
            let_out(share, slot);
        }
    }
}

static bool take_settings(cz_inmate *inmate, const cz_pb_mobile *settings)
{
    static const cz_pb_mobile usual = COLLIZONE__V1__MOBILE__INIT;
    settings = settings ? settings : &usual;
    cz_message *kept = cz_message_copy(&settings->base);
    if (kept) {
        cz_message_release(inmate->settings);
        inmate->settings = kept;
        inmate->mobile.rules = (cz_mobile_rules){.tracking = (cz_tracking)settings->tracking,
                                                 .culling = (cz_culling)settings->culling,
                                                 .reaction = (cz_reaction)settings->reaction,
                                                 .bisections = settings->bisections};
    }
    return kept;
}

/* A cable's links and a cloud's points are triangles with a corner twice, and make no faces. */
static bool wire(const cz_geometry *shape, cz_wiring *wiring)
{
    const cz_mesh *mesh = cz_geometry_mesh(shape);
    cz_indices faces = {0};
    bool wired = true;
    for (size_t i = 0;
         wired && !mesh->thin && !cz_geometry_is_cloud(shape) && i < 3 * (size_t)mesh->triangle_count; i++) {
        wired = cz_array_push(&faces, mesh->triangles[i / 3].corners[i % 3]);
    }
    wired = wired && cz_wiring_build(cz_deformed_vertices(shape), mesh->vertex_count, mesh->thin, faces.items,
                                     faces.count / 3, wiring);
    cz_array_free(&faces);
    return wired;
}

cz_status cz_inmate_create(cz_share *share, uint32_t slot, cz_id cavity, const cz_pb_mobile *settings,
                           cz_inmate **inmate, cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    const cz_geometry *shape = NULL;
    CZ_TRY(cz_shape_table_get(&share->shapes, body->shape, &shape, error));
    if (cz_deformed_vertex_count(shape) == 0) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "body %" PRIu64 " has no vertices to be a mobile with",
                       body->id);
    }
    if (!body->form) {
        CZ_NEED(cz_form_set(share, slot, cz_deformed_vertices(shape), NULL));
        cz_rigid_stir(share, slot);
    }
    let_out(share, slot);
    cz_inmate *made = *inmate = body->form->inmate = cz_allocate(1, sizeof *made);
    CZ_NEED(made && take_settings(made, settings) && wire(shape, &made->wiring) &&
            cz_array_assign(&made->goals, cz_deformed_vertices(body->geometry), made->wiring.rest.count));
    made->cavity = cavity;
    made->mobile.wiring = &made->wiring;
    return CZ_OK;
}

static cz_walker *walker_in(cz_share *share, cz_replica *replica)
{
    share->cavities.walker.cavity = &replica->map;
    return &share->cavities.walker;
}

/* A pose, ready for many points. */
typedef struct frame {
    cz_mat3 rotation;
    cz_vec3 origin;
} frame;

static frame frame_of(const cz_pose *pose)
{
    return (frame){cz_mat3_of_quaternion(pose->orientation), cz_vec3_load(pose->position)};
}

static cz_vec3 out_of(const frame *from, cz_vec3 point)
{
    return cz_add(from->origin, cz_rotate(&from->rotation, point));
}

static cz_vec3 into(const frame *to, cz_vec3 point)
{
    return cz_unrotate(&to->rotation, cz_sub(point, to->origin));
}

static cz_vec3 vector_of(const double *values, size_t count)
{
    return count ? cz_vec3_load(values) : (cz_vec3){0, 0, 0};
}

/* A refusal leaves it with no inmate. */
static cz_status place(cz_share *share, uint32_t slot, cz_replica *replica, const cz_pb_mobile *settings,
                       cz_error *error)
{
    cz_inmate *inmate = NULL;
    CZ_TRY(cz_inmate_create(share, slot, replica->body.id, settings, &inmate, error));
    const cz_body *body = &share->bodies.records.items[slot];
    cz_mobile_scratch *places = &share->cavities.places;
    CZ_NEED(cz_array_reserve(places, inmate->goals.count));
    frame own = frame_of(&body->pose);
    frame cavity = frame_of(&replica->body.pose);
    for (size_t i = 0; i < inmate->goals.count; i++) {
        places->items[i] = into(&cavity, out_of(&own, inmate->goals.items[i]));
    }
    cz_error reason;
    if (cz_mobile_place(walker_in(share, replica), &inmate->mobile, places->items, &reason) != CZ_OK) {
        let_out(share, slot);
        return cz_cavities_refuse(&share->cavities, body->id, &reason, error);
    }
    for (size_t i = 0; settings && i < inmate->goals.count; i++) {
        inmate->mobile.motes.items[i].velocity = vector_of(settings->velocity, settings->n_velocity);
    }
    inmate->frame = replica->body.pose;
    inmate->fresh = true;
    return CZ_OK;
}

/* One that the new cavity refuses stays in any that it was in. */
static cz_status transfer(cz_share *share, uint32_t slot, cz_replica *replica, const cz_pb_mobile *settings,
                          cz_error *error)
{
    cz_form *form = share->bodies.records.items[slot].form;
    cz_inmate *former = cz_inmate_at(share, slot);
    if (former) {
        form->inmate = NULL;
    }
    cz_status status = place(share, slot, replica, settings, error);
    if (former && !form->inmate) {
        form->inmate = former;
    } else {
        cz_inmate_free(former);
    }
    return status;
}

/* A row may be for a body that has since been replaced. */
cz_status cz_mobiles_enclose(cz_share *share, const cz_pb_enclosure *enclosure, cz_error *error)
{
    cz_replica *replica = cz_replica_find(&share->cavities, enclosure->cavity);
    for (size_t row = 0; row < enclosure->n_ids; row++) {
        uint32_t slot = cz_body_find(&share->bodies, enclosure->ids[row]);
        if (slot == CZ_NONE || !cz_share_holds(share, slot)) {
            continue;
        }
        cz_inmate *inmate = cz_inmate_at(share, slot);
        if (inmate && inmate->cavity == enclosure->cavity) {
            CZ_NEED(take_settings(inmate, enclosure->mobile));
        } else if (replica) {
            CZ_TRY(transfer(share, slot, replica, enclosure->mobile, error));
        } else if (enclosure->cavity) {
            cz_error reason;
            cz_error_set(&reason, CZ_ERROR_CONFLICT, -1, "the cells of its cavity were refused");
            CZ_TRY(cz_cavities_refuse(&share->cavities, enclosure->ids[row], &reason, error));
        } else {
            let_out(share, slot);
        }
    }
    return CZ_OK;
}

cz_status cz_inmate_aim(cz_inmate *inmate, const cz_pb_vertices *vertices, cz_error *error)
{
    if (vertices->n_values != 3 * inmate->goals.count) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a mobile's targets do not fit its shape");
    }
    memcpy(inmate->goals.items, vertices->values, vertices->n_values * sizeof(double));
    return CZ_OK;
}

static cz_status seat(cz_share *share, cz_inmate *inmate, cz_replica *replica, cz_error *error)
{
    bool seated =
        replica && (!inmate->unseated || cz_mobile_reseat(walker_in(share, replica), &inmate->mobile));
    CZ_NEED(!share->cavities.walker.out_of_memory);
    inmate->unseated = false;
    return seated ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "a saved mobile is not in its cavity");
}

cz_status cz_mobiles_seat(cz_share *share, cz_error *error)
{
    for (uint32_t slot = 0; share->cavities.has_unseated && slot < share->bodies.records.count; slot++) {
        cz_inmate *inmate = cz_inmate_at(share, slot);
        CZ_TRY(inmate ? seat(share, inmate, cz_replica_find(&share->cavities, inmate->cavity), error)
                      : CZ_OK);
    }
    share->cavities.has_unseated = false;
    return CZ_OK;
}

cz_status cz_mobiles_follow(cz_share *share, cz_replica *replica, cz_error *error)
{
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        cz_inmate *inmate = cz_inmate_at(share, slot);
        if (inmate && inmate->cavity == replica->body.id) {
            cz_mobile_follow(walker_in(share, replica), &inmate->mobile);
        }
    }
    CZ_NEED(!share->cavities.walker.out_of_memory);
    return CZ_OK;
}

static bool move(cz_share *share, const cz_body *body, cz_inmate *inmate, cz_replica *replica)
{
    const cz_pb_mobile *settings = (const cz_pb_mobile *)inmate->settings->root;
    cz_mobile_model model = (cz_mobile_model)settings->model;
    double dt = share->placement->settings->dt;
    cz_vec3 *goals = share->cavities.places.items;
    /* Like any body, it is where it was put on its first tick, unless it has been sent elsewhere. */
    bool waits = inmate->fresh && model != CZ_MOBILE_DRIVEN;
    inmate->fresh = false;
    if (waits) {
        inmate->frame = replica->body.pose;
        return true;
    }
    frame own = frame_of(&body->pose);
    for (size_t i = 0; i < cz_mobile_driven_count(model, inmate->goals.count); i++) {
        goals[i] = out_of(&own, inmate->goals.items[i]);
    }
    double stride = settings->feed_speed > 0 ? settings->feed_speed * dt : INFINITY;
    inmate->fed = fmin(fmax(settings->feed, inmate->fed - stride), inmate->fed + stride);
    inmate->mobile.rules.friction = cz_body_matter(body)->material.friction;
    inmate->mobile.rules.restitution = cz_body_matter(body)->material.restitution;
    uint32_t usual_substeps = model == CZ_MOBILE_CATHETER ? CATHETER_SUBSTEPS : 1;
    cz_mobile_matter matter = {model,
                               settings->stiffness,
                               settings->bending,
                               settings->damping,
                               settings->drag,
                               settings->substeps ? settings->substeps : usual_substeps};
    cz_mobile_tick tick = {.dt = dt,
                           .gravity = cz_settings_gravity(share->placement->settings),
                           .from = inmate->frame,
                           .to = replica->body.pose,
                           .goals = goals,
                           .feed = inmate->fed,
                           .steering = vector_of(settings->steering, settings->n_steering)};
    inmate->frame = tick.to;
    cz_walker *walker = walker_in(share, replica);
    if (inmate->mobile.snagged) {
        cz_mobile_follow(walker, &inmate->mobile);
    }
    return cz_mobile_step(walker, &inmate->mobile, &matter, &tick, &share->cavities.scratch);
}

static cz_status step(cz_share *share, uint32_t slot, cz_inmate *inmate, cz_error *error)
{
    const cz_body *body = &share->bodies.records.items[slot];
    cz_replica *replica = cz_replica_find(&share->cavities, inmate->cavity);
    cz_mobile_scratch *places = &share->cavities.places;
    CZ_NEED(cz_array_reserve(places, inmate->goals.count) && move(share, body, inmate, replica));
    frame own = frame_of(&body->pose);
    frame cavity = frame_of(&inmate->frame);
    for (size_t i = 0; i < inmate->goals.count; i++) {
        places->items[i] = into(&own, out_of(&cavity, inmate->mobile.motes.items[i].berth.position));
    }
    cz_pb_vertices reached = {.n_values = 3 * inmate->goals.count, .values = (double *)places->items};
    if (!cz_numbers_are_sound(reached.values, reached.n_values)) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the vertices of body %" PRIu64 " are more than %g m from its origin", body->id,
                       CZ_MAX_MAGNITUDE);
    }
    return cz_form_edit(share, slot, &reached, error);
}

cz_status cz_mobiles_step(cz_share *share, cz_error *error)
{
    share->cavities.walker.tests = 0;
    for (uint32_t slot = 0; share->cavities.replicas.count && slot < share->bodies.records.count; slot++) {
        cz_inmate *inmate = cz_inmate_at(share, slot);
        if (inmate && share->bodies.records.items[slot].motion != CZ_MOTION_KINEMATIC) {
            let_out(share, slot);
        } else if (inmate) {
            CZ_TRY(step(share, slot, inmate, error));
        }
    }
    share->meter.spent.work += share->cavities.walker.tests / TESTS_A_UNIT;
    return CZ_OK;
}
