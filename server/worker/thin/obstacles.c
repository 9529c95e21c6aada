#include "server/worker/thin/obstacles.h"

#include <string.h>

#include "proto/validate.h"
#include "server/base/pose.h"
#include "server/collision/compound/compound.h"
#include "server/collision/mesh/soft.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/rigid.h"
#include "server/worker/thin/footings.h"
#include "server/worker/trails.h"

/* Of a coordinate, or in radians: a way this short is the rounding of a change of frame. */
#define NO_WAY (64 * DBL_EPSILON)

/* A dynamic body's is that of its centre and its principal axes. This is it in the body's frame. */
static cz_pose frame_of(const cz_body *body)
{
    cz_pose frame = {.orientation[3] = 1};
    if (body->motion == CZ_MOTION_DYNAMIC) {
        const cz_solid *solid = cz_geometry_solid(body->geometry);
        memcpy(frame.position, solid->centre, sizeof frame.position);
        memcpy(frame.orientation, solid->axes, sizeof frame.orientation);
    }
    return frame;
}

static cz_pose composed(const cz_pose *outer, cz_pose inner)
{
    cz_pose pose;
    cz_mat3 rotation = cz_mat3_of_quaternion(outer->orientation);
    cz_vec3_store(pose.position,
                  cz_add(cz_vec3_load(outer->position), cz_rotate(&rotation, cz_vec3_load(inner.position))));
    cz_quaternion_multiply(outer->orientation, inner.orientation, pose.orientation);
    cz_quaternion_normalize(pose.orientation);
    return pose;
}

cz_pose cz_obstacle_origin(const cz_body *body)
{
    cz_pose frame = frame_of(body);
    return cz_pose_within(&frame, &(cz_pose){.orientation[3] = 1});
}

cz_vec3 cz_obstacle_sees(const cz_body *body, cz_vec3 point)
{
    cz_pose frame = frame_of(body);
    return cz_pose_carry(&frame, &(cz_pose){.orientation[3] = 1}, point);
}

static bool is_massive(const cz_body *body, const cz_cast_motion *motion)
{
    return motion->joined && cz_body_role(body) == CZ_ROLE_DYNAMIC;
}

static void lend(cz_share *share, const cz_island *island, size_t index, const cz_acquaintance *known)
{
    cz_cast_motion *motion = &island->motions[index];
    cz_mover *mover =
        &share->forces.solver.movers.items[share->forces.mover_of_slot.items[island->others[index].slot]];
    motion->lent = known->steady;
    mover->applied = (cz_wrench){cz_add(mover->applied.force, known->steady.force),
                                 cz_add(mover->applied.torque, known->steady.torque)};
    mover->supported |= !cz_vec3_is_zero(known->last.force);
    /* Nothing would wake one that sleeps on a tie, if the cable were cut. */
    mover->disturbed |= island->others[index].tied;
    for (size_t i = 0; i < island->body_count; i++) {
        mover->disturbed |= cz_dynamic_is_restless(cz_island_body(share, island, i), share->tick);
    }
}

static void note_motion(cz_share *share, const cz_island *island, size_t index, const cz_acquaintance *known)
{
    const cz_body *body = cz_island_other(share, island, index);
    cz_cast_motion *motion = &island->motions[index];
    *motion = (cz_cast_motion){.joined = cz_thin_root_of(&share->thin, body->id) == island->bodies->root,
                               .is_new = body->reset_tick == share->tick,
                               .start = known->pose,
                               .target = body->pose};
    if (body->motion == CZ_MOTION_KINEMATIC) {
        motion->twist = cz_body_twist(body);
        cz_pose_advance(&motion->target, (const double *)&motion->twist.velocity,
                        (const double *)&motion->twist.spin, share->forces.timing.dt);
    }
    if (is_massive(body, motion)) {
        lend(share, island, index, known);
    }
}

/* Where to sweep a body from that was not in the bounds on the last tick. False if it has moved, and nothing
 * knows from where. */
static bool find_arrival(const cz_share *share, const cz_body *body, cz_pose *start)
{
    cz_flight flight;
    cz_twist twist = cz_body_twist(body);
    bool swept = cz_body_flight(body, share->tick, &flight) && body->motion != CZ_MOTION_DYNAMIC &&
                 cz_twist_is_zero(&twist);
    *start = swept ? flight.path.start : body->pose;
    return swept || body->changed_tick != share->tick;
}

bool cz_obstacles_meet(cz_share *share, const cz_island *island, bool *same)
{
    cz_thin_memory *memory = cz_island_memory(share, island);
    size_t before = memory->obstacles.count;
    uint32_t *numbers = cz_allocate(before + 1, sizeof *numbers);
    cz_acquaintance *known = cz_allocate(island->other_count + 1, sizeof *known);
    bool met = numbers && known && cz_array_reserve(&memory->obstacles, island->other_count);
    size_t kept = 0;
    for (size_t old = 0; met && old < before; old++) {
        uint32_t party = cz_island_find(island, memory->obstacles.items[old]);
        bool stays = party != CZ_NONE && party >= island->body_count &&
                     cz_island_party(share, island, party)->reset_tick != share->tick;
        numbers[old] = stays ? party - (uint32_t)island->body_count : CZ_NONE;
        if (stays) {
            known[numbers[old]] = memory->acquaintances.items[old];
            kept++;
        }
    }
    for (size_t index = 0; met && index < island->other_count; index++) {
        bool sudden = cz_quaternion_is_zero(known[index].pose.orientation) &&
                      !find_arrival(share, cz_island_other(share, island, index), &known[index].pose);
        memory->obstacles.items[index] = island->others[index].id;
        note_motion(share, island, index, &known[index]);
        island->motions[index].is_new |= sudden;
    }
    *same = kept == before && kept == island->other_count;
    met = met && cz_array_assign(&memory->acquaintances, known, island->other_count);
    if (met && !*same) {
        memory->obstacles.count = island->other_count;
        cz_rig_renumber_obstacles(&memory->rig, numbers, before);
    }
    cz_free(numbers);
    cz_free(known);
    return met;
}

/* A guess tells a fast spin from a slow one that ends alike, and leaves only a small turn to measure. */
static cz_twist twist_between(const cz_pose *from, const cz_pose *to, cz_twist guess, double dt)
{
    cz_pose guessed = *from;
    cz_pose_advance(&guessed, (const double *)&guess.velocity, (const double *)&guess.spin, dt);
    cz_twist way = cz_way_between(&guessed, to);
    bool shifts = cz_length(way.velocity) > NO_WAY * cz_length(cz_vec3_load(to->position));
    return (cz_twist){cz_add_scaled(guess.velocity, way.velocity, shifts / dt),
                      cz_add_scaled(guess.spin, way.spin, (cz_length(way.spin) > NO_WAY) / dt)};
}

static const cz_vec3 *earlier_vertices(const cz_share *share, const cz_body *body)
{
    return body->form && body->changed_tick == share->tick
               ? (const cz_vec3 *)cz_deformed_earlier(body->geometry)
               : NULL;
}

bool cz_obstacles_aim(const cz_share *share, const cz_island *island)
{
    bool any = false;
    for (size_t index = 0; index < island->other_count; index++) {
        const cz_body *body = cz_island_other(share, island, index);
        cz_cast_motion *motion = &island->motions[index];
        if (motion->joined && body->motion == CZ_MOTION_DYNAMIC) {
            motion->target = body->pose;
            motion->twist = body->twist;
        }
        cz_pose from = composed(&motion->start, frame_of(body));
        cz_pose to = composed(&motion->target, frame_of(body));
        motion->twist = twist_between(&from, &to, motion->twist, share->forces.timing.dt);
        any |= !cz_twist_is_zero(&motion->twist) || is_massive(body, motion) || earlier_vertices(share, body);
    }
    return any;
}

static bool load_skin(cz_share *share, const cz_body *body, cz_obstacle_skin *skin)
{
    *skin = (cz_obstacle_skin){.mesh = cz_geometry_mesh(body->geometry),
                               .earlier = earlier_vertices(share, body)};
    for (uint32_t i = 0; skin->earlier && i < skin->mesh->vertex_count; i++) {
        skin->farthest = fmax(skin->farthest, cz_length(cz_sub(skin->mesh->vertices[i], skin->earlier[i])));
    }
    return body->deformed || cz_shape_table_get_octree(&share->shapes, body->shape, &skin->octree);
}

static bool load_parts(cz_share *share, const cz_body *body, cz_obstacle *obstacle)
{
    size_t count = cz_geometry_part_count(body->geometry);
    cz_pose origin = cz_obstacle_origin(body);
    obstacle->part_count = CZ_MAX(count, 1);
    for (size_t i = 0; i < obstacle->part_count; i++) {
        cz_obstacle_part part = {body->geometry, origin};
        part.geometry = count ? cz_geometry_part(body->geometry, i, &origin, &part.pose) : part.geometry;
        if (!cz_array_push(&share->thin.parts, part)) {
            return false;
        }
    }
    return true;
}

static void load_mass(const cz_body *body, const cz_cast_motion *motion, const cz_wrench *borne, double dt,
                      cz_obstacle *obstacle)
{
    const cz_solid *solid = cz_geometry_solid(body->geometry);
    obstacle->mass = cz_material_mass(&body->matter->material, solid, true);
    obstacle->moments = cz_scale(cz_vec3_load(solid->moments), obstacle->mass);
    obstacle->floats = true;
    cz_mat3 inverse = cz_inverse_inertia(solid, &motion->start, obstacle->mass);
    obstacle->velocity = cz_add_scaled(obstacle->velocity, borne->force, -dt / obstacle->mass);
    obstacle->spin = cz_add_scaled(obstacle->spin, cz_rotate(&inverse, borne->torque), -dt);
}

bool cz_obstacles_load(cz_share *share, const cz_island *island)
{
    cz_rig *rig = &cz_island_memory(share, island)->rig;
    rig->obstacles.count = rig->props.count = share->thin.parts.count = 0;
    for (size_t index = 0; index < island->other_count; index++) {
        const cz_body *body = cz_island_other(share, island, index);
        const cz_cast_motion *motion = &island->motions[index];
        cz_obstacle obstacle = {.pose = composed(&motion->start, frame_of(body)),
                                .velocity = motion->twist.velocity,
                                .spin = motion->twist.spin,
                                .friction = cz_body_matter(body)->material.friction};
        if (is_massive(body, motion)) {
            cz_wrench borne = motion->lent;
            if (!cz_footings_load(share, island, (uint32_t)index, &borne)) {
                return false;
            }
            load_mass(body, motion, &borne, share->forces.timing.dt, &obstacle);
        }
        if (!(cz_geometry_mesh(body->geometry) ? load_skin(share, body, &obstacle.skin)
                                               : load_parts(share, body, &obstacle)) ||
            !cz_array_push(&rig->obstacles, obstacle)) {
            return false;
        }
    }
    for (size_t index = 0, first = 0; index < island->other_count;
         first += rig->obstacles.items[index++].part_count) {
        rig->obstacles.items[index].parts =
            rig->obstacles.items[index].part_count ? share->thin.parts.items + first : NULL;
    }
    return true;
}

static bool is_nothing(const cz_wrench *wrench)
{
    return cz_vec3_is_zero(wrench->force) && cz_vec3_is_zero(wrench->torque);
}

cz_status cz_obstacles_keep(cz_share *share, const cz_island *island, const cz_step_outcome *outcome,
                            cz_error *error)
{
    cz_thin_memory *memory = cz_island_memory(share, island);
    for (size_t index = 0; index < island->other_count; index++) {
        cz_body *body = cz_island_other(share, island, index);
        const cz_obstacle *obstacle = &memory->rig.obstacles.items[index];
        const cz_cast_motion *motion = &island->motions[index];
        cz_acquaintance *known = &memory->acquaintances.items[index];
        cz_wrench mean = cz_wrench_scale((cz_wrench){obstacle->impulse, obstacle->angular_impulse},
                                         1 / share->forces.timing.dt);
        bool caught = !outcome->resolved &&
                      (!is_nothing(&known->last) || outcome->snag.parties[1] == island->body_count + index);
        bool moved = obstacle->mass > 0 && (caught || !is_nothing(&mean) || !is_nothing(&motion->lent));
        known->steady = (cz_wrench){cz_borne_out(mean.force, known->last.force),
                                    cz_borne_out(mean.torque, known->last.torque)};
        known->last = outcome->resolved ? mean : known->last;
        known->pose = outcome->resolved && !moved ? motion->target
                                                  : composed(&obstacle->pose, cz_obstacle_origin(body));
        if (moved) {
            cz_twist gained = {cz_sub(obstacle->velocity, motion->twist.velocity),
                               cz_sub(obstacle->spin, motion->twist.spin)};
            body->pose = known->pose;
            body->twist = caught ? (cz_twist){0}
                                 : (cz_twist){cz_add(body->twist.velocity, gained.velocity),
                                              cz_add(body->twist.spin, gained.spin)};
            CZ_TRY(cz_rigid_check_limits(body, error));
        }
    }
    return CZ_OK;
}

void cz_obstacles_report_loads(cz_share *share, const cz_island *island)
{
    cz_pb_loads *loads = share->findings->note->findings->loads;
    for (size_t row = 0; row < loads->n_ids; row++) {
        uint32_t party = cz_island_find(island, loads->ids[row]);
        if (party != CZ_NONE && party >= island->body_count) {
            const cz_wrench *last =
                &cz_island_memory(share, island)->acquaintances.items[party - island->body_count].last;
            cz_vec3_store(loads->forces + 3 * row,
                          cz_add(cz_vec3_load(loads->forces + 3 * row), last->force));
            cz_vec3_store(loads->torques + 3 * row,
                          cz_add(cz_vec3_load(loads->torques + 3 * row), last->torque));
        }
    }
}
