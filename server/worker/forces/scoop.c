#include "server/worker/forces/scoop.h"

#include "server/base/pose.h"
#include "server/collision/compound/compound.h"
#include "server/collision/mesh/deformed.h"
#include "server/collision/swept/impact.h"
#include "server/dynamics/rigid/grip.h"
#include "server/worker/forces/leash.h"
#include "server/worker/trails.h"

/* As a share of the room about a part's middle: a wall that comes nearer is too deep for a spring, which may
 * push the part out on the wrong side. */
#define OVERRUN 0.5

/* Likewise: as good as through, but still with a clear normal. */
#define CROSSING 0.01

/* Follows the wall's side of a contact, in which it is `a`, to the present. `shift` takes `fixed`, a point of
 * the body as it is now, back to where it was over that place. */
static cz_scoop follow(const cz_flight *wall, const cz_moment *met, cz_vec3 fixed)
{
    const cz_path *path = &wall->path;
    cz_pose then = cz_path_at(path, met->time);
    cz_vec3 point = cz_pose_carry(&then, &path->end, met->contact.on_a);
    cz_vec3 bulge = cz_geometry_surface_shift(wall->geometry, &path->end, met->contact.features[0], point);
    point = cz_add_scaled(point, bulge, 1 - met->time);
    cz_vec3 normal = cz_pose_turn_with(&then, &path->end, met->contact.normal);
    return (cz_scoop){cz_sub(cz_add_scaled(point, normal, met->contact.distance), fixed),
                      normal,
                      point,
                      cz_sub(point, cz_pose_carry(&path->end, &path->start, cz_sub(point, bulge))),
                      met->contact.tolerance,
                      {met->contact.features[0], met->contact.features[1]}};
}

typedef struct chase {
    cz_flight body, wall;
    cz_vec3 heart; /* the body's middle, as it is now */
    double until;  /* when the wall first overran a piece, or 1 */
} chase;

/* Whether the wall came within a share of the room about a convex piece's middle, and went on. */
static bool overruns(chase *run, const cz_geometry *piece, const cz_pose *place, double share,
                     cz_scoop *scoop)
{
    const cz_path *path = &run->body.path;
    double room = 0;
    cz_vec3 middle = cz_middle_of(piece, place, &room);
    cz_pose ends[2] = {{.orientation[3] = 1}, {.orientation[3] = 1}};
    cz_vec3_store(ends[0].position, cz_pose_carry(&path->end, &path->start, middle));
    cz_vec3_store(ends[1].position, middle);
    cz_flight speck = {cz_geometry_point(), {.start = ends[0], .end = ends[1]}};
    cz_moment met;
    if (!cz_pair_impact_before(&run->wall, &speck, share * room, run->until, &met) ||
        !met.contact.converged) {
        return false;
    }
    cz_scoop found = follow(&run->wall, &met, middle);
    /* A wall that has not come at it may have stopped short instead, which shows only if the middle is
     * through. */
    bool charged = cz_dot(found.way, found.normal) > OVERRUN * room;
    /* A part that was through already must not pull the rest after it. */
    cz_pose then = cz_path_at(path, met.time);
    cz_vec3 inwards =
        cz_sub(cz_pose_carry(&path->end, &then, run->heart), cz_pose_carry(&path->end, &then, middle));
    if (cz_dot(found.shift, found.normal) <= (charged ? 0 : met.contact.distance) ||
        cz_dot(inwards, met.contact.normal) < -fabs(met.contact.distance)) {
        return false;
    }
    found.shift = cz_add_scaled(found.shift, found.normal, room - met.contact.distance);
    *scoop = found;
    run->until = met.time;
    return true;
}

bool cz_scoop_find(const cz_body *body, const cz_body *wall, uint64_t tick, cz_scoop *scoop)
{
    chase run = {.until = 1};
    if (wall->motion != CZ_MOTION_KINEMATIC || cz_body_role(wall) != CZ_ROLE_FIXED ||
        wall->changed_tick != tick || !cz_body_flight(body, tick, &run.body) ||
        !cz_body_flight(wall, tick, &run.wall)) {
        return false;
    }
    double room = 0;
    run.heart = cz_middle_of(body->geometry, &body->pose, &room);
    size_t parts = cz_geometry_part_count(body->geometry);
    bool found = false;
    for (size_t i = 0; i < CZ_MAX(parts, 1) && run.until > 0; i++) {
        cz_pose place = body->pose;
        const cz_geometry *piece =
            parts ? cz_geometry_part(body->geometry, i, &body->pose, &place) : body->geometry;
        /* A face that is near and harmless hides a later one from the first search. */
        if (overruns(&run, piece, &place, OVERRUN, scoop) || overruns(&run, piece, &place, CROSSING, scoop)) {
            scoop->features[1] = parts ? (uint32_t)i : scoop->features[1];
            found = true;
        }
    }
    /* The body's first touch leaves all of it clear, unless that was of another side, such as its floor. */
    cz_moment met;
    if (found && cz_pair_impact_before(&run.wall, &run.body, 0, run.until, &met) && met.contact.converged) {
        cz_pose then = cz_path_at(&run.body.path, met.time);
        cz_scoop whole = follow(&run.wall, &met, cz_pose_carry(&then, &body->pose, met.contact.on_b));
        if (cz_dot(whole.normal, scoop->normal) > CZ_ALIKE_NORMALS &&
            cz_dot(cz_sub(whole.shift, scoop->shift), scoop->normal) > 0) {
            *scoop = whole;
        }
    }
    if (found) {
        /* The body may have turned since, about the point that was followed. */
        double height = cz_dot(cz_sub(cz_add(run.heart, scoop->shift), scoop->point), scoop->normal);
        scoop->shift = cz_add_scaled(scoop->shift, scoop->normal, CZ_MAX(room - height, 0));
    }
    return found;
}

/* As any blow on a body that is met squarely, it acts under the centre. */
cz_blow cz_scoop_blow(const cz_scoop *scoop, const cz_party *parties, int wall, double dt)
{
    const cz_mover *ours = parties[!wall].mover;
    const cz_mover *theirs = parties[wall].mover;
    double sign = wall ? -1 : 1;
    double height = cz_dot(cz_sub(cz_add(ours->centre, scoop->shift), scoop->point), scoop->normal);
    cz_blow blow = {.normal = cz_scale(scoop->normal, sign),
                    .friction = cz_pair_friction(ours, theirs),
                    .restitution = CZ_MAX(ours->restitution, theirs->restitution)};
    blow.arms[!wall] = cz_scale(scoop->normal, -height);
    blow.arms[wall] = cz_sub(scoop->point, theirs->centre);
    cz_vec3 foreseen = cz_velocity_at(&theirs->stance.twist, blow.arms[wall]);
    blow.drift = cz_scale(cz_add_scaled(foreseen, scoop->way, -1 / dt), sign);
    cz_blow_complete(&blow, parties);
    return blow;
}
