#include "server/worker/kinds/thin.h"

#include <string.h>

#include "server/collision/mesh/mesh.h"
#include "server/worker/kinds/deformed.h"
#include "server/worker/kinds/rigid.h"

/* A vertex may speed up by this factor within a tick, as the end of a whip does, and stay in its bounds. */
#define SPEED_ALLOWANCE 2

/* Of its diameter. A tool that is moved by poses is swept only from its second tick in the bounds, and a flat
 * cloth's own are too thin for that. */
#define WATCHED_SHARE (1.0 / 16)

double cz_thin_top_speed(const cz_thin *thin)
{
    double most = 0;
    for (size_t i = 0; i < thin->velocities.count; i++) {
        most = CZ_MAX(most, cz_dot(thin->velocities.items[i], thin->velocities.items[i]));
    }
    return sqrt(most);
}

void cz_thin_memory_free(cz_thin_memory *memory)
{
    cz_array_free(&memory->obstacles);
    cz_array_free(&memory->acquaintances);
    cz_rig_free(&memory->rig);
    cz_array_free(&memory->stand_ins);
    cz_array_free(&memory->particles);
    cz_array_free(&memory->sinew_ends);
    *memory = (cz_thin_memory){0};
}

static void forget_motion(cz_thin *thin)
{
    cz_array_free(&thin->velocities);
    cz_array_free(&thin->tensions);
    cz_array_free(&thin->limits);
    cz_thin_memory_free(&thin->memory);
    *thin = (cz_thin){.vertex_count = thin->vertex_count, .pins = thin->pins};
}

void cz_thin_free(cz_thin *thin)
{
    if (thin) {
        forget_motion(thin);
        cz_free(thin->pins);
        cz_free(thin);
    }
}

bool cz_thin_make(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    if (!body->form &&
        !(cz_form_set(share, slot, cz_deformed_vertices(body->geometry), NULL) && body->form)) {
        return false;
    }
    if (!body->form->thin && (body->form->thin = cz_allocate(1, sizeof(cz_thin)))) {
        body->form->thin->vertex_count = cz_deformed_vertex_count(body->geometry);
    }
    share->thin.has_had_any = true;
    return body->form->thin;
}

bool cz_thin_follow_reset(cz_share *share, uint32_t slot)
{
    cz_body *body = &share->bodies.records.items[slot];
    body->thin = body->motion == CZ_MOTION_DYNAMIC && cz_geometry_thin(body->geometry);
    if (!body->thin && body->form && body->form->thin) {
        forget_motion(body->form->thin);
    }
    return !body->thin || cz_thin_make(share, slot);
}

static cz_thin_pin pin_of_row(const cz_pb_pins *table, size_t row)
{
    return (cz_thin_pin){
        .anchor = table->n_anchors ? table->anchors[row] : 0,
        .point = table->n_points ? cz_vec3_load(table->points + 3 * row) : (cz_vec3){0, 0, 0},
        .anchor_vertex = table->n_anchor_vertices ? table->anchor_vertices[row] : CZ_NO_FEATURE,
        .held = true,
        .unplaced = table->n_points == 0};
}

static bool are_alike(const cz_thin_pin *a, const cz_thin_pin *b)
{
    return a->held == b->held && a->anchor == b->anchor && a->anchor_vertex == b->anchor_vertex &&
           a->unplaced == b->unplaced && cz_vec3_is_zero(cz_sub(a->point, b->point));
}

/* A row may be for a body that has since been replaced. */
cz_status cz_thin_pin_all(cz_share *share, const cz_pb_pins *table, bool held, cz_error *error)
{
    for (size_t row = 0; row < table->n_ids; row++) {
        uint32_t slot = cz_body_find(&share->bodies, table->ids[row]);
        const cz_shape_def *shape = slot != CZ_NONE && cz_share_holds(share, slot)
                                        ? cz_geometry_thin(share->bodies.records.items[slot].geometry)
                                        : NULL;
        if (!shape || table->vertices[row] >= shape->vertex_count) {
            continue;
        }
        bool had_form = share->bodies.records.items[slot].form;
        CZ_NEED(cz_thin_make(share, slot));
        cz_thin *thin = cz_body_thin(&share->bodies.records.items[slot]);
        CZ_NEED(thin->pins || (thin->pins = cz_allocate(thin->vertex_count, sizeof *thin->pins)));
        cz_thin_pin pin = held ? pin_of_row(table, row) : (cz_thin_pin){0};
        cz_thin_pin *old = &thin->pins[table->vertices[row]];
        if (!had_form || !are_alike(old, &pin)) {
            /* Sewing puts the vertex somewhere at once. */
            thin->checked &= !pin.held || pin.anchor_vertex == CZ_NO_FEATURE;
            *old = pin;
            cz_rigid_stir(share, slot);
        }
    }
    return CZ_OK;
}

bool cz_thin_lose_anchors(cz_share *share, const cz_pb_ids *removed)
{
    cz_id_map gone = {0};
    bool listed = true;
    for (size_t i = 0; share->thin.has_had_any && listed && i < removed->n_ids; i++) {
        listed = cz_id_map_put(&gone, removed->ids[i], 0);
    }
    for (uint32_t slot = 0; gone.count && slot < share->bodies.records.count; slot++) {
        const cz_form *form = share->bodies.records.items[slot].form;
        cz_thin *thin = form && cz_share_holds(share, slot) ? form->thin : NULL;
        for (size_t i = 0; thin && thin->pins && i < thin->vertex_count; i++) {
            if (thin->pins[i].anchor && cz_id_map_get(&gone, thin->pins[i].anchor) != CZ_NONE) {
                thin->pins[i] = (cz_thin_pin){0};
                cz_rigid_stir(share, slot);
            }
        }
    }
    cz_id_map_free(&gone);
    return listed;
}

/* The body's velocity is the mean of its vertices', and an angular one is added to them about their middle.
 */
static void take_twist(cz_body *body, const cz_mat3 *rotation)
{
    cz_thin *thin = cz_body_thin(body);
    cz_vec3 gain = cz_sub(body->twist.velocity, thin->left.velocity);
    if (cz_vec3_is_zero(gain) && cz_vec3_is_zero(body->twist.spin)) {
        return;
    }
    cz_vec3 middle = {0, 0, 0};
    for (size_t i = 0; i < thin->vertex_count; i++) {
        middle = cz_add_scaled(middle, cz_thin_place(body, rotation, i), 1.0 / (double)thin->vertex_count);
    }
    for (size_t i = 0; i < thin->vertex_count; i++) {
        cz_vec3 turning = cz_cross(body->twist.spin, cz_sub(cz_thin_place(body, rotation, i), middle));
        thin->velocities.items[i] = cz_add(thin->velocities.items[i], cz_add(gain, turning));
    }
    thin->left.velocity = body->twist.velocity;
    body->twist.spin = (cz_vec3){0, 0, 0};
}

static double longest_pull(const cz_body *body, const cz_mat3 *rotation)
{
    const cz_thin *thin = cz_body_thin(body);
    double longest = 0;
    for (size_t i = 0; thin->pins && i < thin->vertex_count; i++) {
        const cz_thin_pin *pin = &thin->pins[i];
        if (pin->held && !pin->anchor && !pin->unplaced) {
            longest = fmax(longest, cz_length(cz_sub(pin->point, cz_thin_place(body, rotation, i))));
        }
    }
    return longest;
}

bool cz_thin_equip(cz_body *body)
{
    cz_thin *thin = cz_body_thin(body);
    if (thin->velocities.count == 0 && cz_array_reserve(&thin->velocities, thin->vertex_count)) {
        thin->velocities.count = thin->vertex_count;
        memset(thin->velocities.items, 0, thin->vertex_count * sizeof(cz_vec3));
    }
    return thin->velocities.count && cz_body_own_matter(body);
}

bool cz_thin_prepare(cz_share *share, uint32_t slot, double margin, cz_dop *bounds)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_thin *thin = cz_body_thin(body);
    if (!cz_thin_equip(body)) {
        return false;
    }
    thin->checked &=
        memcmp((const void *)&thin->left.pose, (const void *)&body->pose, sizeof body->pose) == 0;
    thin->left.pose = body->pose;
    cz_mat3 rotation = cz_mat3_of_quaternion(body->pose.orientation);
    take_twist(body, &rotation);

    const cz_timing *timing = &share->forces.timing;
    const cz_matter *matter = cz_body_matter(body);
    double push = cz_length(cz_add(matter->once.force, matter->lasting.force)) / cz_thin_mass(body);
    double speed = cz_thin_top_speed(thin) + (timing->weight + push) * timing->dt;
    const cz_mesh *mesh = cz_geometry_mesh(body->geometry);
    double spare = SPEED_ALLOWANCE * fmax(speed * timing->dt, longest_pull(body, &rotation)) +
                   fmax(mesh->radius, WATCHED_SHARE * mesh->diameter);
    cz_geometry_bounds(body->geometry, &body->pose, CZ_MIN(CZ_MAX(margin, spare), CZ_MAX_MAGNITUDE),
                       &body->hint, bounds);
    body->snug = false;
    return true;
}
