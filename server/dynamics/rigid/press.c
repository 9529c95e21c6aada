/* Each point pushes by a spring and a dashpot. A dashpot as strong as an explicit step allows would still let
 * bodies bounce, and deep overlaps burst, so the force also has a ceiling: the one that makes them part at
 * the speed that restitution asks for. An impact that is to bounce has no dashpot, and so stores enough to.
 */
#include "server/dynamics/rigid/press.h"

/* Bodies that overlap may part as fast as would take them out in this many ticks. */
#define RECOVERY_TICKS 4

/* As a share of what gravity adds to a speed in one tick: a slower rebound is a body coming to rest. */
#define LEAST_REBOUND 0.5

/* Bodies that part this many times as fast as any overlap may push them are being thrown apart. Nearer to 1,
 * the shiver of a light body under a heavy one would count, and keep itself going. */
#define THROWN_RATIO 2

/* A point's grip is so narrow that a body would wind to and fro on it for minutes. So it resists a twist this
 * many times as stiffly, as one a quarter as wide as the body would. It slips no later. */
#define POINT_TWIST 280.0

/* Keeps a quotient finite where both its terms are zero. */
#define NEXT_TO_NOTHING 1e-150

typedef double number_pair __attribute__((vector_size(16), aligned(8), may_alias));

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

CZ_INLINE cz_lanes3 sum_of(cz_lanes3 a, cz_lanes3 b)
{
    return (cz_lanes3){a.x + b.x, a.y + b.y, a.z + b.z};
}

CZ_INLINE cz_lanes3 scaled(cz_lanes3 v, cz_lanes factor)
{
    return (cz_lanes3){v.x * factor, v.y * factor, v.z * factor};
}

CZ_INLINE void load_two(const number_pair *const *rows, int at, cz_lanes *first, cz_lanes *second)
{
    cz_lanes even = __builtin_shufflevector(rows[0][at], rows[2][at], 0, 1, 2, 3);
    cz_lanes odd = __builtin_shufflevector(rows[1][at], rows[3][at], 0, 1, 2, 3);
    *first = __builtin_shufflevector(even, odd, 0, 4, 2, 6);
    *second = __builtin_shufflevector(even, odd, 1, 5, 3, 7);
}

CZ_INLINE relative relative_motion(const cz_spring_block *block, const cz_mover *movers)
{
    cz_lanes3 velocities[2];
    cz_lanes3 spins[2];
#pragma GCC unroll 2
    for (int end = 0; end < 2; end++) {
        const number_pair *rows[CZ_LANES];
        for (int lane = 0; lane < CZ_LANES; lane++) {
            rows[lane] = (const number_pair *)&movers[block->movers[end][lane]].stance.twist;
        }
        cz_lanes3 velocity;
        load_two(rows, 0, &velocity.x, &velocity.y);
        load_two(rows, 1, &velocity.z, &spins[end].x);
        load_two(rows, 2, &spins[end].y, &spins[end].z);
        velocities[end] = sum_of(velocity, cz_lanes3_cross(spins[end], block->arms[end]));
    }
    cz_lanes3 velocity = cz_lanes3_sub(velocities[1], velocities[0]);
    cz_lanes3 spin = cz_lanes3_sub(spins[1], spins[0]);
    relative motion;
    for (int axis = 0; axis < 3; axis++) {
        motion.velocity[axis] = cz_lanes3_dot(velocity, block->axes[axis]);
        motion.spin[axis] = cz_lanes3_dot(spin, block->axes[axis]);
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
    cz_lanes inverse = 1 / (sum.force + NEXT_TO_NOTHING);
    cz_lanes x = sum.x * inverse;
    cz_lanes y = sum.y * inverse;
    return (pressure){sum.force * block->weight, x, y,
                      cz_lanes_max(sum.spread * inverse - (x * x + y * y), with->zero)};
}

/* The load is followed as a disturbance observer does: what the last force did not change, it held. */
CZ_INLINE cz_lanes limit_force(cz_spring_block *block, const pressure *push, cz_lanes speed, cz_lanes depth,
                               const constants *with, bool patch)
{
    cz_lanes mobility = block->mobility;
    if (patch) {
        const cz_lanes *terms = block->mobility_terms;
        mobility += push->x * (terms[0] + push->x * terms[2] + push->y * terms[3]) +
                    push->y * (terms[1] + push->y * terms[4]);
    }
    cz_lanes firmness = block->share / (mobility + NEXT_TO_NOTHING);
    cz_lanes load =
        block->load + block->heed * (block->force - block->load) - firmness * (speed - block->speed);

    cz_lanes recovery = cz_lanes_min(depth * with->recovery, block->recovery);
    cz_lanes allowed = cz_lanes_max(
        cz_lanes_where_above(block->rebound, with->zero, block->rebound, recovery), block->leave);
    /* A light body under a heavy one would shed its force too slowly, and throw the other back. */
    cz_lanes thrown = cz_lanes_max(allowed, block->recovery * THROWN_RATIO);
    cz_lanes most = block->force * thrown / (cz_lanes_max(speed, thrown) + NEXT_TO_NOTHING);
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
    cz_lanes3 trial =
        sum_of(scaled(stretch, stiffness), scaled((cz_lanes3){sliding[0], sliding[1], twisting}, damping));
    cz_lanes torque = trial.z * radius_squared;
    cz_lanes size = cz_lanes_sqrt(trial.x * trial.x + trial.y * trial.y + trial.z * torque);
    cz_lanes held = cz_lanes_min(block->friction * block->force / (size + NEXT_TO_NOTHING), with->one);
    block->slip[0] = stretch.x * held;
    block->slip[1] = stretch.y * held;
    block->twist = stretch.z * held;
    return scaled((cz_lanes3){trial.x, trial.y, torque}, held);
}

typedef struct wrench_rows {
    cz_lanes even[3], odd[3]; /* lanes 0 and 2, and lanes 1 and 3, two numbers at a time */
} wrench_rows;

CZ_INLINE wrench_rows transposed(cz_lanes3 force, cz_lanes3 torque)
{
    cz_lanes values[] = {force.x, force.y, force.z, torque.x, torque.y, torque.z};
    wrench_rows rows;
    for (size_t i = 0; i < 3; i++) {
        rows.even[i] = __builtin_shufflevector(values[2 * i], values[2 * i + 1], 0, 4, 2, 6);
        rows.odd[i] = __builtin_shufflevector(values[2 * i], values[2 * i + 1], 1, 5, 3, 7);
    }
    return rows;
}

CZ_INLINE void apply(const cz_spring_block *block, cz_mover *movers, cz_lanes3 force, cz_lanes3 torque)
{
    wrench_rows ends[2] = {transposed(force, sum_of(torque, cz_lanes3_cross(block->arms[0], force))),
                           transposed(force, sum_of(torque, cz_lanes3_cross(block->arms[1], force)))};
#pragma GCC unroll 4
    for (int lane = 0; lane < CZ_LANES; lane++) {
#pragma GCC unroll 2
        for (int end = 0; end < 2; end++) {
            number_pair *sum = (number_pair *)&movers[block->movers[end][lane]].contacts;
            for (int i = 0; i < 3; i++) {
                cz_lanes both = lane % 2 ? ends[end].odd[i] : ends[end].even[i];
                number_pair part = lane < 2 ? __builtin_shufflevector(both, both, 0, 1)
                                            : __builtin_shufflevector(both, both, 2, 3);
                sum[i] = end ? sum[i] + part : sum[i] - part;
            }
        }
    }
}

CZ_INLINE void press(cz_spring_block *block, cz_mover *movers, const constants *with, bool patch)
{
    int points = patch ? CZ_MAX_POINTS : 1;
    relative motion = relative_motion(block, movers);
    cz_lanes speeds[CZ_MAX_POINTS];
    cz_lanes depth = with->zero;
    cz_lanes impact = with->zero;
    for (int i = 0; i < points; i++) {
        speeds[i] = i ? parting_at(&motion, block->x[i - 1], block->y[i - 1]) : motion.velocity[0];
        block->gaps[i] += speeds[i] * with->advance;
        depth = cz_lanes_max(-block->gaps[i], depth);
        impact =
            cz_lanes_max(cz_lanes_where_above(with->zero, block->gaps[i], -speeds[i], with->zero), impact);
    }
    if (!cz_lanes_above(depth + block->pressed, with->zero)) {
        return;
    }
    cz_lanes rebound = block->restitution * (impact - with->late_fall);
    rebound = cz_lanes_where_above(rebound, with->least_rebound, rebound, with->zero);
    block->rebound = cz_lanes_where_above(block->pressed, with->zero, block->rebound, rebound);
    block->speed *= block->pressed;
    block->pressed = cz_lanes_where_above(depth, with->zero, with->one, with->zero);

    pressure push = push_points(block, speeds, with, points);
    cz_lanes speed = patch ? parting_at(&motion, push.x, push.y) : speeds[0];
    cz_lanes normal = limit_force(block, &push, speed, depth, with, patch);
    cz_lanes3 friction = rub(block, &motion, &push, with, patch);
    block->impulse[0] += normal;
    block->impulse[1] += friction.x;
    block->impulse[2] += friction.y;

    const cz_lanes3 *axes = block->axes;
    cz_lanes3 force =
        sum_of(scaled(axes[0], normal), sum_of(scaled(axes[1], friction.x), scaled(axes[2], friction.y)));
    cz_lanes3 torque = scaled(axes[0], friction.z);
    if (patch) {
        torque = sum_of(torque, scaled(axes[0], push.x * friction.y - push.y * friction.x));
        torque =
            sum_of(torque, cz_lanes3_sub(scaled(axes[1], normal * push.y), scaled(axes[2], normal * push.x)));
    }
    apply(block, movers, force, torque);
}

void CZ_VARIANT(cz_press)(const cz_pressing *work)
{
    const cz_timing *timing = work->timing;
    constants with = {cz_lanes_all(0),
                      cz_lanes_all(1),
                      cz_lanes_all(work->first ? timing->substep / 2 : timing->substep),
                      cz_lanes_all(timing->substep),
                      cz_lanes_all(1 / (RECOVERY_TICKS * timing->dt)),
                      cz_lanes_all(LEAST_REBOUND * timing->weight * timing->dt),
                      cz_lanes_all(timing->weight * timing->substep)};
    for (size_t i = 0; i < work->point_blocks; i++) {
        press(&work->blocks[i], work->movers, &with, false);
    }
    for (size_t i = work->point_blocks; i < work->block_count; i++) {
        press(&work->blocks[i], work->movers, &with, true);
    }
}
