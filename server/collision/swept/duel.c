#include "server/collision/swept/duel.h"

#include <float.h>

#include "server/base/memory.h"
#include "server/collision/classes.h"

/* Of the largest coordinate or arc. It also keeps a quarter of a tolerance longer than the travel between two
 * neighbouring times. */
#define PATH_ROUNDING (32 * DBL_EPSILON)

/* The sine of the angle within which a cylinder or cone counts as spinning about its own axis. */
#define OWN_AXIS 0.25

enum {
    /* About two milliseconds. A blade that passes a wall at 1% of its length needs 4 for each radian. */
    MOST_LOOKS = 4096
};

static cz_vec3 velocity_at(const cz_duellist *side, cz_vec3 point, double time)
{
    cz_vec3 arm = cz_sub(point, cz_add_scaled(side->pivot, side->shift, time));
    return cz_add(side->shift, cz_cross(side->flight->path.turn, arm));
}

/* A bound on direction . v, for the velocity v that turning gives any point. */
static double swing_along(const cz_duellist *side, cz_vec3 direction)
{
    if (side->angle == 0) {
        return 0;
    }
    return cz_length(cz_cross(direction, side->flight->path.turn)) * side->lever +
           cz_length(direction) * side->wobble_speed;
}

static void look(cz_approach *approach, double time, cz_glance *glance)
{
    cz_duel *duel = (cz_duel *)approach;
    const cz_duellist *a = &duel->sides[0];
    const cz_duellist *b = &duel->sides[1];
    cz_pose poses[2] = {cz_path_at(&a->flight->path, time), cz_path_at(&b->flight->path, time)};
    cz_distance *contact = &glance->at.contact;
    glance->at.time = time;
    cz_pair_distance(a->flight->geometry, &poses[0], b->flight->geometry, &poses[1], INFINITY, &duel->hint,
                     contact, &duel->effort);
    contact->tolerance += duel->rounding;
    cz_vec3 normal = contact->normal;
    double parting = cz_dot(normal, cz_sub(b->shift, a->shift));
    double swing = swing_along(a, normal) + swing_along(b, normal);
    glance->ahead = parting - swing;
    glance->behind = -parting - swing;
    glance->slope =
        swing > 0
            ? cz_dot(normal, cz_sub(velocity_at(b, contact->on_b, time), velocity_at(a, contact->on_a, time)))
            : parting;
}

/* (n . x)'' = 2 n' . x' + n . x'', where a point's acceleration is towards its axis. */
static double bend(const cz_approach *approach, const cz_glance *first, const cz_glance *second)
{
    const cz_duel *duel = (const cz_duel *)approach;
    cz_vec3 normals[2] = {first->at.contact.normal, second->at.contact.normal};
    cz_vec3 change = cz_sub(normals[1], normals[0]);
    double speed = cz_dot(change, cz_sub(duel->sides[1].shift, duel->sides[0].shift));
    double acceleration = 0;
    for (int i = 0; i < 2; i++) {
        const cz_duellist *side = &duel->sides[i];
        if (side->angle > 0) {
            cz_vec3 turn = side->flight->path.turn;
            double across =
                fmax(cz_length(cz_cross(normals[0], turn)), cz_length(cz_cross(normals[1], turn)));
            speed += swing_along(side, change);
            acceleration += side->angle * across * side->lever + side->wobble_acceleration;
        }
    }
    double span = second->at.time - first->at.time;
    return span * (2 * speed + span * acceleration);
}

/* A wheel takes up the same space if its points do not follow its spin, but only the wobble of its axis. */
static void discount_spin(cz_duellist *side)
{
    const cz_convex *shape = &side->flight->geometry->convex;
    const cz_path *path = &side->flight->path;
    cz_mat3 rotation = cz_mat3_of_quaternion(path->start.orientation);
    cz_vec3 turn = cz_unrotate(&rotation, path->turn);
    double wobble = sqrt(turn.x * turn.x + turn.y * turn.y);
    if ((shape->core == CZ_CORE_CYLINDER || shape->core == CZ_CORE_CONE) && wobble < OWN_AXIS * side->angle) {
        side->lever = cz_length(cz_cross(path->pivot, turn)) / side->angle;
        side->wobble_speed = wobble * sqrt(shape->half.x * shape->half.x + shape->half.z * shape->half.z);
        side->wobble_acceleration = side->wobble_speed * (wobble + fabs(turn.z));
    }
}

/* Half a ball that reaches twice as far as the other body ever does has the same contacts as the plane. */
static double plane_lever(const cz_duellist *plane, const cz_duellist *other)
{
    cz_vec3 first = cz_sub(other->pivot, plane->pivot);
    cz_vec3 last = cz_add(first, cz_sub(other->shift, plane->shift));
    double pivot = cz_length(plane->flight->path.pivot);
    return pivot + 2 * (fmax(cz_length(first), cz_length(last)) + pivot +
                        cz_flight_lever(other->flight, false) + other->flight->geometry->convex.rounding);
}

void cz_duel_init(cz_duel *duel, const cz_flight *a, const cz_flight *b)
{
    double padding = a->geometry->convex.rounding + b->geometry->convex.rounding;
    *duel = (cz_duel){.approach = {look, bend, padding, MOST_LOOKS}, .sides = {{.flight = a}, {.flight = b}}};
    for (int i = 0; i < 2; i++) {
        cz_duellist *side = &duel->sides[i];
        const cz_path *path = &side->flight->path;
        side->pivot = cz_path_pivot(path, &path->start);
        side->shift = cz_sub(cz_path_pivot(path, &path->end), side->pivot);
        side->angle = cz_length(path->turn);
    }
    for (int i = 0; i < 2; i++) {
        cz_duellist *side = &duel->sides[i];
        if (side->angle > 0) {
            side->lever = cz_flight_lever(side->flight, true);
            side->lever = isinf(side->lever) ? plane_lever(side, &duel->sides[!i]) : side->lever;
            discount_spin(side);
        }
        double travel = cz_length(side->shift) + side->angle * side->lever + side->wobble_speed;
        duel->rounding += travel > 0 ? PATH_ROUNDING * (cz_length(side->pivot) + travel + side->lever) : 0;
    }
}
