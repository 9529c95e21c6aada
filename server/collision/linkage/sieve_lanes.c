/* The sieve's kinematics and its tests of boxes, a configuration to a lane. */
#include <float.h>

#include "server/collision/linkage/sieve.h"

/* Adding this, and taking it off again, rounds a float to a whole number. */
#define ROUNDER 0x1.8p23F

/* Over the rounding of a limit, and of the sum of squares that it is compared with. */
#define LIMIT_GROWTH (1 + 16 * FLT_EPSILON)
#define LARGEST_LIMIT 1e18

CZ_INLINE cz_floats size_of(cz_floats a)
{
    return (cz_floats)((cz_integers)a & INT32_MAX);
}

CZ_INLINE cz_floats positive_part(cz_floats a)
{
    return (cz_floats)((cz_integers)a & ~((cz_integers)a >> 31));
}

CZ_INLINE cz_floats3 add(cz_floats3 a, cz_floats3 b)
{
    return (cz_floats3){a.x + b.x, a.y + b.y, a.z + b.z};
}

CZ_INLINE cz_floats3 scale(cz_floats3 a, cz_floats factor)
{
    return (cz_floats3){a.x * factor, a.y * factor, a.z * factor};
}

CZ_INLINE cz_rough_pose compose(const cz_rough_pose *outer, const cz_rough_pose *inner)
{
    cz_floats3 once = cz_floats3_cross(outer->turn, inner->position);
    cz_floats3 twice = add(once, once);
    cz_floats3 turned =
        add(add(inner->position, scale(twice, outer->turn_w)), cz_floats3_cross(outer->turn, twice));
    return (cz_rough_pose){add(outer->position, turned),
                           add(add(scale(inner->turn, outer->turn_w), scale(outer->turn, inner->turn_w)),
                               cz_floats3_cross(outer->turn, inner->turn)),
                           outer->turn_w * inner->turn_w - cz_floats3_dot(outer->turn, inner->turn)};
}

/* A whole turn changes only the quaternion's sign, so half the angle is brought within a right angle. There
 * the first term that the series leave out is under half a rounding. */
CZ_INLINE void turn_by(cz_rough_pose *pose, const cz_rough_pose *swing, cz_floats angle)
{
    cz_floats turns = (angle * (float)(M_1_PI / 2) + ROUNDER) - ROUNDER;
    cz_floats x = angle * 0.5F - turns * (float)M_PI;
    cz_floats x2 = x * x;
    cz_floats x4 = x2 * x2;
    cz_floats x8 = x4 * x4;
    cz_floats sine = x * (((1 - x2 * (1.0F / 6)) + x4 * (1.0F / 120 - x2 * (1.0F / 5040))) +
                          x8 * (1.0F / 362880 - x2 * (1 / 39916800.0F)));
    cz_floats cosine = ((1 - x2 * 0.5F) + x4 * (1.0F / 24 - x2 * (1.0F / 720))) +
                       x8 * ((1.0F / 40320 - x2 * (1.0F / 3628800)) + x4 * (1 / 479001600.0F));
    pose->turn = add(scale(pose->turn, cosine), scale(swing->turn, sine));
    pose->turn_w = pose->turn_w * cosine + swing->turn_w * sine;
}

CZ_INLINE cz_floats values_of(const cz_joint *joint, const double *const *rows)
{
    if (joint->column == CZ_NONE) {
        return cz_floats_all((float)joint->offset);
    }
    cz_four_floats halves[2];
    for (size_t half = 0; half < 2; half++, rows += CZ_LANES) {
        cz_lanes given = cz_lanes_of(rows[0][joint->column], rows[1][joint->column], rows[2][joint->column],
                                     rows[3][joint->column]);
        halves[half] = __builtin_convertvector(given * joint->multiplier + joint->offset, cz_four_floats);
    }
    return cz_floats_join(halves[0], halves[1]);
}

CZ_INLINE void place_casing(cz_casing *casing, const cz_rough_pose *frame)
{
    cz_rough_pose pose = compose(frame, &casing->local);
    cz_floats3 q = pose.turn;
    cz_floats3 twice = add(q, q);
    cz_floats3 squares = {twice.x * q.x, twice.y * q.y, twice.z * q.z};
    cz_floats3 mixed = {twice.y * q.z, twice.z * q.x, twice.x * q.y};
    cz_floats3 spun = scale(twice, pose.turn_w);
    casing->centre = pose.position;
    casing->axes[0] = (cz_floats3){1 - squares.y - squares.z, mixed.z + spun.z, mixed.y - spun.y};
    casing->axes[1] = (cz_floats3){mixed.z - spun.z, 1 - squares.z - squares.x, mixed.x + spun.x};
    casing->axes[2] = (cz_floats3){mixed.y + spun.y, mixed.x - spun.x, 1 - squares.x - squares.y};
}

void CZ_VARIANT(cz_sieve_place)(cz_sieve *sieve, const double *values, size_t width, size_t count)
{
    const double *rows[CZ_FLOATS];
    for (size_t lane = 0; lane < CZ_FLOATS; lane++) {
        rows[lane] = values + (lane < count ? lane * width : 0);
    }
    for (size_t i = 0; i < sieve->joint_count; i++) {
        const cz_joint *joint = &sieve->joints[i];
        cz_rough_joint *rough = &sieve->rough[i];
        cz_rough_pose own = rough->origin;
        if (joint->freedom == CZ_FREEDOM_TURNS) {
            turn_by(&own, &rough->swing, values_of(joint, rows));
        } else if (joint->freedom == CZ_FREEDOM_SLIDES) {
            own.position = add(own.position, scale(rough->swing.position, values_of(joint, rows)));
        }
        rough->pose = joint->parent == CZ_NONE ? own : compose(&sieve->rough[joint->parent].pose, &own);
    }
    for (cz_casing *casing = sieve->casings; casing < sieve->casings + sieve->casing_count; casing++) {
        if (casing->joint != CZ_NONE) {
            place_casing(casing, &sieve->rough[casing->joint].pose);
        }
    }
}

/* The square of the gap between two boxes along an axis of the second, or 0. */
CZ_INLINE cz_floats gap_along(const cz_casing *a, const cz_casing *b, cz_floats3 between, size_t axis)
{
    cz_floats3 way = b->axes[axis];
    cz_floats reach = size_of(cz_floats3_dot(way, a->axes[0])) * a->half[0] +
                      size_of(cz_floats3_dot(way, a->axes[1])) * a->half[1] +
                      size_of(cz_floats3_dot(way, a->axes[2])) * a->half[2];
    cz_floats apart = cz_floats3_dot(way, between);
    cz_floats gap = positive_part((b->plane ? apart : size_of(apart)) - b->half[axis] - reach);
    return gap * gap;
}

/* The squared distance from the second box to one around the first that has the second's axes. */
CZ_INLINE cz_floats gap_from(const cz_casing *a, const cz_casing *b, cz_floats3 between)
{
    cz_floats gap = gap_along(a, b, between, 2);
    if (!b->plane) {
        gap += gap_along(a, b, between, 0) + gap_along(a, b, between, 1);
    }
    return gap;
}

size_t CZ_VARIANT(cz_sieve_next)(const cz_sieve *sieve, size_t pair, size_t end, double limit,
                                 unsigned *lanes)
{
    float within = (float)cz_lesser((limit + sieve->error) * LIMIT_GROWTH, LARGEST_LIMIT);
    cz_floats squared = cz_floats_all(within * within);
    for (; pair < end; pair++) {
        const cz_casing *a = &sieve->casings[sieve->pairs.items[2 * pair]];
        const cz_casing *b = &sieve->casings[sieve->pairs.items[2 * pair + 1]];
        cz_floats3 between = cz_floats3_sub(a->centre, b->centre);
        float reach = within + a->radius + b->radius;
        unsigned near = *lanes;
        if (!b->plane) {
            near &= ~cz_floats_above(cz_floats3_dot(between, between), cz_floats_all(reach * reach));
        }
        if (near) {
            near &= ~cz_floats_above(gap_from(a, b, between), squared);
        }
        if (near && !b->plane) {
            near &= ~cz_floats_above(gap_from(b, a, between), squared);
        }
        if (near) {
            *lanes = near;
            break;
        }
    }
    return pair;
}

void CZ_VARIANT(cz_sieve_gaps)(const cz_sieve *sieve, size_t end, cz_floats *gaps)
{
    for (size_t pair = 0; pair < end; pair++) {
        const cz_casing *a = &sieve->casings[sieve->pairs.items[2 * pair]];
        const cz_casing *b = &sieve->casings[sieve->pairs.items[2 * pair + 1]];
        cz_floats3 between = cz_floats3_sub(a->centre, b->centre);
        cz_floats gap = gap_from(a, b, between);
        if (!b->plane) {
            gap += positive_part(gap_from(b, a, between) - gap);
        }
        gaps[pair] = gap * (1 / (LIMIT_GROWTH * LIMIT_GROWTH));
    }
}
