/* Each point pushes by a spring and a dashpot. A dashpot as strong as an explicit step allows would still let
 * bodies bounce, and deep overlaps burst, so the force also has a ceiling: the one that makes them part at
 * the speed that restitution asks for. An impact that is to bounce has no dashpot, and so stores enough to.
 */
#include "server/dynamics/rigid/blocks.h"

/* Bodies that overlap may part as fast as would take them out in this many ticks. */
#define RECOVERY_TICKS 4

/* Bodies that part this many times as fast as any overlap may push them are being thrown apart. Nearer to 1,
 * the shiver of a light body under a heavy one would count, and keep itself going. */
#define THROWN_RATIO 2

/* A point's grip is so narrow that a body would wind to and fro on it for minutes. So it resists a twist this
 * many times as stiffly, as one a quarter as wide as the body would. It slips no later. */
#define POINT_TWIST 280.0

enum {
    BLOCKS_A_TURN = 8
};

typedef struct constants {
    cz_lanes zero, one;
    cz_lanes advance, substep; /* seconds that the gaps, and friction's spring, move on */
    cz_lanes recovery, least_rebound;
    cz_lanes late_fall; /* the most that gravity has added to an impact by the time that it is seen */
} constants;

/* Of b relative to a at the first point, in the contact's frame. */
typedef struct relative {
    cz_lanes velocity[3], spin[3];
} relative;

/* Where and how hard the points push. */
typedef struct pressure {
    cz_lanes force, x, y, spread; /* the spread is the mean squared distance from (x, y) */
} pressure;

CZ_INLINE relative relative_motion(const cz_spring_block *block, const cz_mover *movers, cz_action_kind kind)
{
    cz_lanes3 velocities[2];
    cz_lanes3 spins[2];
#pragma GCC unroll 2
    for (int end = 0; end < 2; end++) {
        cz_lanes3 velocity;
        cz_block_load(block, end, movers, offsetof(cz_mover, stance.twist), &velocity, &spins[end]);
        velocities[end] = cz_lanes3_add(velocity, cz_lanes3_cross(spins[end], block->arms[end]));
    }
    cz_lanes3 velocity = cz_lanes3_sub(velocities[1], velocities[0]);
    cz_lanes3 spin = cz_lanes3_sub(spins[1], spins[0]);
    relative motion;
    for (int axis = 0; axis < 3; axis++) {
        motion.velocity[axis] = cz_lanes3_dot(velocity, block->axes[axis]);
        motion.spin[axis] = cz_lanes3_dot(spin, block->axes[axis]);
        if (kind == CZ_ACTION_SITE) {
            motion.velocity[axis] += block->drift[axis];
        }
    }
    return motion;
}

CZ_INLINE cz_lanes parting_at(const relative *motion, cz_lanes x, cz_lanes y)
{
    return motion->velocity[0] + (motion->spin[1] * y - motion->spin[2] * x);
}

/* An impact that bounces may be softer, so that it lasts; the faster it is, the less so. */
CZ_INLINE cz_lanes bounce_stiffness(const cz_spring_block *block)
{
    return cz_lanes_min(cz_lanes_max(block->hardening * block->rebound * block->rebound, block->softest),
                        block->stiffness);
}

CZ_INLINE pressure push_points(const cz_spring_block *block, const cz_lanes *speeds, const constants *with,
                               int points)
{
    cz_lanes stiffness = block->stiffness;
    cz_lanes damping = block->damping;
    if (cz_lanes_above(block->rebound, with->zero)) {
        stiffness = cz_lanes_where_above(block->rebound, with->zero, bounce_stiffness(block), stiffness);
        damping = cz_lanes_where_above(block->rebound, with->zero, with->zero, damping);
    }
    pressure sum = {with->zero, with->zero, with->zero, with->zero};
    for (int i = 0; i < points; i++) {
        cz_lanes force = cz_lanes_max(-(stiffness * block->gaps[i] + damping * speeds[i]), with->zero);
        force = cz_lanes_where_above(with->zero, block->gaps[i], force, with->zero);
        sum.force += force;
        if (i > 0) {
            cz_lanes x = block->x[i - 1];
            cz_lanes y = block->y[i - 1];
            sum.x += force * x;
            sum.y += force * y;
            sum.spread += force * (x * x + y * y);
        }
    }
    if (points == 1) {
        return sum;
    }
    cz_lanes inverse = 1 / (sum.force + CZ_NEXT_TO_NOTHING);
    cz_lanes x = sum.x * inverse;
    cz_lanes y = sum.y * inverse;
    return (pressure){sum.force * block->weight, x, y,
                      cz_lanes_max(sum.spread * inverse - (x * x + y * y), with->zero)};
}

CZ_INLINE cz_lanes firmness_at(const cz_spring_block *block, cz_lanes x, cz_lanes y)
{
    const cz_lanes *terms = block->mobility_terms;
    return block->firmness / (block->mobility + x * (terms[0] + x * terms[2] + y * terms[3]) +
                              y * (terms[1] + y * terms[4]) + CZ_NEXT_TO_NOTHING);
}

/* The force that lets a body's core come just up to the other body by the next substep. */
CZ_INLINE cz_lanes stop_core(cz_spring_block *block, const relative *motion, const constants *with)
{
    cz_lanes speed = parting_at(motion, block->core_x, block->core_y);
    block->core_gap += speed * with->advance;
    cz_lanes excess = -speed - cz_lanes_max(block->core_gap, with->zero) / with->substep;
    return cz_lanes_max(excess, with->zero) * firmness_at(block, block->core_x, block->core_y);
}

/* The load is followed as a disturbance observer does: what the last force did not change, it held. */
CZ_INLINE cz_lanes limit_force(cz_spring_block *block, const pressure *push, cz_lanes speed, cz_lanes depth,
                               const constants *with, bool patch)
{
    cz_lanes firmness = block->firmness;
    if (patch) {
        firmness = firmness_at(block, push->x, push->y);
    }
    cz_lanes load =
        block->load + block->heed * (block->force - block->load) - firmness * (speed - block->speed);

    cz_lanes recovery = cz_lanes_min(depth * with->recovery, block->recovery);
    cz_lanes allowed = cz_lanes_max(
        cz_lanes_where_above(block->rebound, with->zero, block->rebound, recovery), block->leave);
    /* A light body under a heavy one would shed its force too slowly, and throw the other back. */
    cz_lanes thrown = cz_lanes_max(allowed, block->recovery * THROWN_RATIO);
    cz_lanes most = block->force;
    if (cz_lanes_above(speed, thrown)) {
        most = cz_lanes_where_above(speed, thrown, most * thrown / speed, most);
    }
    block->load = cz_lanes_min(cz_lanes_max(load, with->zero), most);
    cz_lanes ceiling = block->load + firmness * (allowed - speed);
    /* A rebound is over once the bodies, having parted, close again. */
    cz_lanes if_closing = cz_lanes_where_above(block->speed, with->zero, with->zero, block->rebound);
    block->rebound = cz_lanes_where_above(speed, with->zero, block->rebound, if_closing);
    block->speed = speed;
    block->force = cz_lanes_max(cz_lanes_min(push->force, ceiling), with->zero);
    return block->force;
}

/* A spring that slips at Coulomb's limit (Cundall and Strack, 1979). Sliding and twisting share that limit on
 * an ellipsoid (Howe and Cutkosky, 1996). Gives the force along the tangents, and the torque about the
 * normal. */
CZ_INLINE cz_lanes3 rub(cz_spring_block *block, const relative *motion, const pressure *push,
                        const constants *with, bool patch)
{
    cz_lanes sliding[2] = {motion->velocity[1], motion->velocity[2]};
    cz_lanes radius_squared = block->grip_squared;
    cz_lanes twisting = motion->spin[0] * (patch ? 1 : POINT_TWIST);
    if (patch) {
        sliding[0] -= motion->spin[0] * push->y;
        sliding[1] += motion->spin[0] * push->x;
        radius_squared += push->spread;
    }
    cz_lanes stiffness = block->stiffness * -CZ_SHEAR_SHARE;
    cz_lanes damping = block->damping * -CZ_SHEAR_SHARE;
    cz_lanes3 stretch = {block->slip[0] + sliding[0] * with->substep,
                         block->slip[1] + sliding[1] * with->substep,
                         block->twist + twisting * with->substep};
    cz_lanes3 trial = cz_lanes3_add(cz_lanes3_scale(stretch, stiffness),
                                    cz_lanes3_scale((cz_lanes3){sliding[0], sliding[1], twisting}, damping));
    cz_lanes torque = trial.z * radius_squared;
    cz_lanes size = cz_lanes_sqrt(trial.x * trial.x + trial.y * trial.y + trial.z * torque);
    cz_lanes held = cz_lanes_min(block->friction * block->force / (size + CZ_NEXT_TO_NOTHING), with->one);
    block->slip[0] = stretch.x * held;
    block->slip[1] = stretch.y * held;
    block->twist = stretch.z * held;
    return cz_lanes3_scale((cz_lanes3){trial.x, trial.y, torque}, held);
}

/* One block on its way through a substep. */
typedef struct passage {
    relative motion;
    pressure push;
    cz_lanes3 friction;
    cz_lanes core_force;
    bool pressing; /* in any lane, now or in the last substep */
} passage;

/* The fastest that the bodies close sets the rebound, also if they were touching before, as in a row of
 * balls. */
CZ_INLINE void note_impacts(cz_spring_block *block, cz_lanes impact, const constants *with)
{
    cz_lanes rebound = block->restitution * (impact - with->late_fall);
    rebound = cz_lanes_where_above(rebound, with->least_rebound, rebound, with->zero);
    block->rebound = cz_lanes_max(block->rebound * block->pressed, rebound);
    block->speed *= block->pressed;
}

CZ_INLINE void press(cz_spring_block *block, passage *work, const constants *with, cz_action_kind kind)
{
    bool patch = kind != CZ_ACTION_POINT;
    int points = patch ? CZ_MAX_POINTS : 1;
    cz_lanes speeds[CZ_MAX_POINTS];
    cz_lanes depth = with->zero;
    cz_lanes impact = with->zero;
    for (int i = 0; i < points; i++) {
        speeds[i] =
            i ? parting_at(&work->motion, block->x[i - 1], block->y[i - 1]) : work->motion.velocity[0];
        block->gaps[i] += speeds[i] * with->advance;
        depth = cz_lanes_max(-block->gaps[i], depth);
        impact =
            cz_lanes_max(cz_lanes_where_above(with->zero, block->gaps[i], -speeds[i], with->zero), impact);
    }
    work->core_force = with->zero;
    if (kind == CZ_ACTION_PATCH) {
        work->core_force = stop_core(block, &work->motion, with);
    }
    work->pressing = cz_lanes_above(depth + block->pressed + work->core_force, with->zero);
    if (!work->pressing) {
        return;
    }
    cz_lanes pressed = cz_lanes_where_above(depth, with->zero, with->one, with->zero);
    if (cz_lanes_above(pressed + block->restitution, block->pressed)) {
        note_impacts(block, impact, with);
    }
    block->pressed = pressed;
    work->push = push_points(block, speeds, with, points);
    cz_lanes speed = patch ? parting_at(&work->motion, work->push.x, work->push.y) : speeds[0];
    block->impulse[0] += limit_force(block, &work->push, speed, depth, with, patch);
}

CZ_INLINE void apply(cz_spring_block *block, const passage *work, cz_mover *movers, bool patch)
{
    const cz_lanes3 *axes = block->axes;
    const pressure *push = &work->push;
    cz_lanes3 friction = work->friction;
    block->impulse[1] += friction.x;
    block->impulse[2] += friction.y;
    cz_lanes3 force = cz_lanes3_add(
        cz_lanes3_scale(axes[0], block->force),
        cz_lanes3_add(cz_lanes3_scale(axes[1], friction.x), cz_lanes3_scale(axes[2], friction.y)));
    cz_lanes3 torque = cz_lanes3_scale(axes[0], friction.z);
    if (patch) {
        cz_lanes core = work->core_force;
        block->impulse[0] += core;
        force = cz_lanes3_add(force, cz_lanes3_scale(axes[0], core));
        torque = cz_lanes3_add(torque, cz_lanes3_sub(cz_lanes3_scale(axes[1], core * block->core_y),
                                                     cz_lanes3_scale(axes[2], core * block->core_x)));
        torque = cz_lanes3_add(torque, cz_lanes3_scale(axes[0], push->x * friction.y - push->y * friction.x));
        torque = cz_lanes3_add(torque, cz_lanes3_sub(cz_lanes3_scale(axes[1], block->force * push->y),
                                                     cz_lanes3_scale(axes[2], block->force * push->x)));
    }
    cz_six_rows ends[2] = {
        cz_six_rows_of(force, cz_lanes3_add(torque, cz_lanes3_cross(block->arms[0], force))),
        cz_six_rows_of(force, cz_lanes3_add(torque, cz_lanes3_cross(block->arms[1], force)))};
    cz_block_add(block, movers, offsetof(cz_mover, contacts), ends, true);
}

/* Each stage is a long chain of operations that wait for each other, so it runs over several blocks in a row.
 */
CZ_INLINE void press_all(const cz_blocks *blocks, cz_mover *movers, const constants *with,
                         cz_action_kind kind)
{
    bool patch = kind != CZ_ACTION_POINT;
    for (size_t first = 0; first < cz_blocks_count(blocks); first += BLOCKS_A_TURN) {
        size_t count = CZ_MIN(BLOCKS_A_TURN, cz_blocks_count(blocks) - first);
        passage work[BLOCKS_A_TURN];
        for (size_t i = 0; i < count; i++) {
            work[i].motion = relative_motion(cz_block_at(blocks, kind, first + i), movers, kind);
        }
        for (size_t i = 0; i < count; i++) {
            press(cz_block_at(blocks, kind, first + i), &work[i], with, kind);
        }
        for (size_t i = 0; i < count; i++) {
            if (work[i].pressing) {
                work[i].friction =
                    rub(cz_block_at(blocks, kind, first + i), &work[i].motion, &work[i].push, with, patch);
            }
        }
        for (size_t i = 0; i < count; i++) {
            if (work[i].pressing) {
                apply(cz_block_at(blocks, kind, first + i), &work[i], movers, patch);
            }
        }
    }
}

void CZ_VARIANT(cz_press)(const cz_blocks *blocks, cz_mover *movers, const cz_timing *timing, bool first)
{
    constants with = {cz_lanes_all(0),
                      cz_lanes_all(1),
                      cz_lanes_all(first ? timing->substep / 2 : timing->substep),
                      cz_lanes_all(timing->substep),
                      cz_lanes_all(1 / (RECOVERY_TICKS * timing->dt)),
                      cz_lanes_all(CZ_LEAST_REBOUND * timing->weight * timing->dt),
                      cz_lanes_all(timing->weight * timing->substep)};
    press_all(&blocks[CZ_ACTION_POINT], movers, &with, CZ_ACTION_POINT);
    press_all(&blocks[CZ_ACTION_PATCH], movers, &with, CZ_ACTION_PATCH);
    press_all(&blocks[CZ_ACTION_SITE], movers, &with, CZ_ACTION_SITE);
}
