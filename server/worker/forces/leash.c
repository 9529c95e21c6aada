#include "server/worker/forces/leash.h"

#include "server/base/pose.h"
#include "server/collision/compound/compound.h"
#include "server/worker/passages.h"
#include "server/worker/share.h"

/* As a share of its thickness: a shorter way cannot take a body's middle to its surface. */
#define LEAST_WAY 0.1

typedef struct leash {
    const cz_body *body;
    double dt;
    /* One leg of its middle's way. */
    double times[2];
    cz_vec3 ends[2];
    double clearance; /* that the middle has all round */
    /* The first wall in its way. */
    double share;
    cz_id wall;
    cz_vec3 stop;
} leash;

cz_vec3 cz_middle_of(const cz_geometry *geometry, const cz_pose *pose, double *clearance)
{
    size_t parts = cz_geometry_part_count(geometry);
    cz_vec3 middle = {0};
    *clearance = -1;
    for (size_t i = 0; i < CZ_MAX(parts, 1); i++) {
        cz_pose place = *pose;
        const cz_solid *solid =
            cz_geometry_solid(parts ? cz_geometry_part(geometry, i, pose, &place) : geometry);
        double half = solid->round ? solid->radius : solid->thickness / 2;
        if (half > *clearance) {
            *clearance = half;
            middle = cz_add(cz_vec3_load(place.position), cz_centre_offset(solid, &place));
        }
    }
    return middle;
}

static cz_vec3 middle_at_knee(const cz_share *share, const cz_body *body, const cz_mover *mover,
                              const cz_pose *start, const cz_twist *twist)
{
    cz_pose turned = cz_pose_after(start, mover->centre, &(cz_twist){.spin = twist->spin}, mover->struck);
    return cz_add(cz_middle_of(body->geometry, &turned, &(double){0}),
                  cz_add_scaled(mover->knee, twist->velocity, share->forces.timing.substep / 2));
}

static cz_pose pose_of_wall(const cz_body *wall, double time)
{
    cz_twist twist = wall->motion == CZ_MOTION_STATIC ? (cz_twist){0} : cz_body_twist(wall);
    return cz_pose_after(&wall->pose, cz_vec3_load(wall->pose.position), &twist, time);
}

/* Where a point that moved with the wall from `time` on would end the tick. */
static cz_vec3 carried(const cz_body *wall, const cz_pose *last, cz_vec3 point, double time)
{
    cz_pose then = pose_of_wall(wall, time);
    return cz_pose_carry(&then, last, point);
}

static void try_wall(leash *rope, const cz_body *wall)
{
    cz_pose last = pose_of_wall(wall, rope->dt);
    cz_vec3 from = carried(wall, &last, rope->ends[0], rope->times[0]);
    cz_vec3 way = cz_sub(carried(wall, &last, rope->ends[1], rope->times[1]), from);
    double length = cz_length(way);
    if (length == 0) {
        return;
    }
    cz_ray ray = {from, cz_scale(way, 1 / length), length};
    cz_hit hit;
    if (!cz_geometry_ray(wall->geometry, &last, &ray, &hit, &(cz_effort){0}) || hit.collides) {
        return;
    }
    double steepness = fabs(cz_dot(hit.normal, ray.direction));
    double free = hit.distance * steepness > rope->clearance ? hit.distance - rope->clearance / steepness : 0;
    if (free / length < rope->share || (free / length == rope->share && wall->id < rope->wall)) {
        rope->share = free / length;
        rope->wall = wall->id;
        rope->stop = cz_add_scaled(from, ray.direction, free);
    }
}

/* Every worker has all the static bodies, so those need no pair. */
static bool try_static_walls(cz_share *share, leash *rope)
{
    const cz_body *body = rope->body;
    if (!cz_wide_find_static(&share->wide, &share->bodies, rope->ends[0], rope->ends[1])) {
        return false;
    }
    cz_pair_tick now = cz_share_pair_tick(share);
    for (size_t i = 0; i < share->wide.found.count; i++) {
        const cz_body *wall = &share->bodies.records.items[share->wide.found.items[i]];
        if (cz_pair_is_continuous(body, wall, &now) && !wall->sensor && cz_filters_pass(body, wall) &&
            !cz_ignored_has(&share->ignored, CZ_MIN(body->id, wall->id), CZ_MAX(body->id, wall->id))) {
            try_wall(rope, wall);
        }
    }
    return true;
}

/* Of several, the longest. The tethers' order depends on the workers, so a tie goes by id. */
static const cz_tether *strongest_of(const cz_body *records, const cz_tether *tethers, size_t count)
{
    const cz_tether *best = NULL;
    double most = 0;
    for (const cz_tether *tether = tethers; count > 0; tether++, count--) {
        double length = cz_dot(tether->shift, tether->shift);
        if (length > most || (best && length == most && records[tether->wall].id < records[best->wall].id)) {
            best = tether;
            most = length;
        }
    }
    return best;
}

bool cz_leash_drag(cz_share *share, uint32_t slot, cz_mover *mover, const cz_tether *tethers, size_t count)
{
    cz_body *records = share->bodies.records.items;
    const cz_tether *scoop = strongest_of(records, tethers, count);
    if (!scoop) {
        return true;
    }
    cz_body *body = &records[slot];
    leash rope = {body, .share = 1};
    rope.ends[0] = cz_middle_of(body->geometry, &body->pose, &rope.clearance);
    rope.ends[1] = cz_add(rope.ends[0], scoop->shift);
    for (size_t i = 0; i < count; i++) {
        if (cz_vec3_is_zero(tethers[i].shift)) {
            try_wall(&rope, &records[tethers[i].wall]);
        }
    }
    if (!try_static_walls(share, &rope)) {
        return false;
    }
    cz_vec3 shift = cz_scale(scoop->shift, rope.share);
    cz_vec3_store(body->pose.position, cz_add(cz_vec3_load(body->pose.position), shift));
    mover->centre = cz_add(mover->centre, shift);
    if (body->trail) {
        body->trail->start = body->pose;
    }
    return true;
}

bool cz_leash_hold(cz_share *share, uint32_t slot, const cz_mover *mover, const cz_pose *start,
                   const cz_twist *twist, const cz_tether *tethers, size_t count)
{
    cz_body *body = &share->bodies.records.items[slot];
    double dt = share->forces.timing.dt;
    cz_vec3 position = cz_vec3_load(body->pose.position);
    cz_vec3 centre = cz_add(position, cz_centre_offset(cz_geometry_solid(body->geometry), &body->pose));
    cz_vec3 headed = cz_add_scaled(mover->centre, twist->velocity, dt);
    double least = LEAST_WAY * mover->thickness;
    bool strays = cz_length(cz_sub(centre, headed)) > least;
    if (body->sensor || (!strays && count == 0) || (!strays && cz_length(twist->velocity) * dt <= least)) {
        return true;
    }
    leash rope = {body, dt, .share = INFINITY};
    cz_vec3 last = cz_middle_of(body->geometry, &body->pose, &rope.clearance);
    rope.ends[1] = cz_middle_of(body->geometry, start, &rope.clearance);
    for (int leg = mover->struck < dt ? 0 : 1; leg < 2 && !rope.wall; leg++) {
        rope.times[0] = rope.times[1];
        rope.ends[0] = rope.ends[1];
        rope.times[1] = leg ? dt : mover->struck;
        rope.ends[1] = leg ? last : middle_at_knee(share, body, mover, start, twist);
        for (size_t i = 0; i < count; i++) {
            try_wall(&rope, &share->bodies.records.items[tethers[i].wall]);
        }
        if (strays && share->trails.sweeping && !try_static_walls(share, &rope)) {
            return false;
        }
    }
    if (rope.wall) {
        cz_vec3 back = cz_sub(rope.stop, last);
        cz_vec3_store(body->pose.position, cz_add(position, back));
        centre = cz_add(centre, back);
    }
    if (body->trail && (strays || rope.wall)) {
        body->trail->detour = cz_sub(headed, centre);
    }
    return true;
}
