/* Blows against walls are solved in turn until none is left closing, which one worker can do by itself. One
 * between two bodies that feel forces may be on two workers, and so knows only their stances. It acts in full
 * if it is the first of both its bodies, and otherwise takes its share over several substeps. */
#include "server/dynamics/rigid/blow.h"

#include "server/collision/convex/lanes.h"

/* As a share of the speeds at hand: a smaller correction is rounding. */
#define SETTLED 1e-9

/* As a share of a substep: the most that breaking a tie adds to a due time. */
#define TIE_BREAK 1e-6

/* In substeps, each way: how long the first blow has its bodies to itself. */
#define RIGHT_OF_WAY 1.5

/* A wedge of 30 degrees leaves a ten-thousandth of the speed after so many. */
enum {
    MOST_PASSES = 32
};

static double mobility_between(const cz_mover *mover, cz_vec3 arm, cz_vec3 first, cz_vec3 second)
{
    if (mover->role != CZ_ROLE_DYNAMIC) {
        return 0;
    }
    return mover->inverse_mass * cz_dot(first, second) +
           cz_dot(cz_cross(arm, first), cz_rotate(&mover->inverse_inertia, cz_cross(arm, second)));
}

static double mobility_of(const cz_blow *blow, const cz_mover *a, const cz_mover *b, cz_vec3 first,
                          cz_vec3 second)
{
    return mobility_between(a, blow->arms[0], first, second) +
           mobility_between(b, blow->arms[1], first, second);
}

static cz_vec3 parting_of(const cz_blow *blow, const cz_twist *a, const cz_twist *b)
{
    return cz_add(cz_sub(cz_velocity_at(b, blow->arms[1]), cz_velocity_at(a, blow->arms[0])), blow->drift);
}

void cz_blow_complete(cz_blow *blow, const cz_party *parties)
{
    const cz_mover *a = parties[0].mover;
    const cz_mover *b = parties[1].mover;
    cz_vec3 u = cz_perpendicular(blow->normal);
    cz_vec3 v = cz_cross(blow->normal, u);
    double uu = mobility_of(blow, a, b, u, u);
    double uv = mobility_of(blow, a, b, u, v);
    double vv = mobility_of(blow, a, b, v, v);
    blow->mobility = mobility_of(blow, a, b, blow->normal, blow->normal);
    blow->side_mobility = (uu + vv) / 2 + sqrt((uu - vv) * (uu - vv) / 4 + uv * uv);
    /* An overlap that is there already is for springs to undo. */
    blow->gap = cz_greater(blow->gap, 0);
    double closing = -cz_dot(parting_of(blow, &a->stance.twist, &b->stance.twist), blow->normal);
    blow->due = blow->gap < closing * a->period ? blow->gap / closing : CZ_OUT_OF_REACH;
    blow->walled = cz_mover_is_wall(a) || cz_mover_is_wall(b);
}

cz_live_blow cz_blow_start(const cz_blow *blow, cz_id a, cz_id b, const uint32_t *movers,
                           const cz_timing *timing)
{
    uint64_t mixed = (a * UINT64_C(0x9e3779b97f4a7c15) + b) * UINT64_C(0xbf58476d1ce4e5b9);
    return (cz_live_blow){.blow = *blow,
                          .movers = {movers[0], movers[1]},
                          .turn = blow->due + TIE_BREAK * timing->substep * ((double)(mixed >> 32) * 0x1p-32),
                          .landed = CZ_OUT_OF_REACH};
}

bool cz_blows_count(cz_blows *blows, cz_mover *movers, size_t mover_count)
{
    if (blows->list.count && !cz_array_reserve(&blows->debts, mover_count)) {
        return false;
    }
    for (size_t i = 0; i < blows->list.count; i++) {
        const cz_live_blow *live = &blows->list.items[i];
        for (int end = 0; end < 2; end++) {
            cz_mover *mover = &movers[live->movers[end]];
            cz_stance *stance = &mover->stance;
            blows->debts.items[live->movers[end]] = (cz_wrench){0};
            mover->springs++;
            mover->spared++;
            if (mover->own && mover->role == CZ_ROLE_DYNAMIC && live->blow.walled == 0) {
                stance->first_blow =
                    stance->blows > 0 ? cz_lesser(stance->first_blow, live->turn) : live->turn;
                stance->blows++;
            }
        }
    }
    return true;
}

/* One substep. */
typedef struct striking {
    cz_mover *movers;
    cz_wrench *debts;
    double substep;
    double time;    /* of its middle */
    double horizon; /* from there to the next one's, or to the tick's end */
    double least_rebound;
    uint32_t number;
    bool is_last;
} striking;

static void add_at(cz_wrench *sum, cz_vec3 arm, cz_vec3 push)
{
    *sum = (cz_wrench){cz_add(sum->force, push), cz_add(sum->torque, cz_cross(arm, push))};
}

static cz_wrench wrench_sum(cz_wrench first, cz_wrench second)
{
    return (cz_wrench){cz_add(first.force, second.force), cz_add(first.torque, second.torque)};
}

static cz_twist kicked(const cz_mover *mover, cz_twist twist, cz_wrench impulse)
{
    return (cz_twist){cz_add_scaled(twist.velocity, impulse.force, mover->inverse_mass),
                      cz_add(twist.spin, cz_rotate(&mover->inverse_inertia, impulse.torque))};
}

/* `prompt` is the part of `whole` that acts in this substep. */
static void deal(const striking *with, cz_live_blow *live, cz_vec3 whole, cz_vec3 prompt)
{
    live->impulse = cz_add(live->impulse, whole);
    for (int end = 0; end < 2; end++) {
        double sign = end ? 1 : -1;
        uint32_t index = live->movers[end];
        add_at(&with->movers[index].contacts, live->blow.arms[end], cz_scale(prompt, sign / with->substep));
        add_at(&with->debts[index], live->blow.arms[end], cz_scale(cz_sub(whole, prompt), sign));
    }
}

/* `delay` is from the middle of the substep. */
static void land(const striking *with, cz_live_blow *live, double delay)
{
    live->landed = cz_lesser(live->landed, with->time + delay);
    for (int end = 0; end < 2; end++) {
        cz_mover *mover = &with->movers[live->movers[end]];
        if (with->time + delay < mover->struck) {
            mover->struck = with->time + delay;
            mover->knee = cz_add_scaled(cz_scale(mover->summed.velocity, with->substep),
                                        mover->stance.twist.velocity, delay);
        }
    }
}

/* The bodies part by `moving` until the horizon, and by `settled` from then on. They are to do so with this
 * share of what would stop them. False if there is nothing to do. */
static bool resolve(const striking *with, cz_live_blow *live, cz_vec3 moving, cz_vec3 settled, double weight)
{
    const cz_blow *blow = &live->blow;
    double speed = cz_dot(moving, blow->normal);
    double closing = -cz_dot(settled, blow->normal);
    double noise = SETTLED * (cz_length(moving) + cz_length(settled));
    double lacking = -blow->gap / with->horizon - speed;
    if (live->last != with->number) {
        if (lacking <= noise || blow->mobility == 0) {
            return false;
        }
        double delay = speed < 0 ? cz_clamp(blow->gap / -speed, -with->horizon, with->horizon) : 0;
        double rebound = blow->restitution * closing;
        live->last = with->number;
        land(with, live, cz_greater(delay, -with->time));
        live->promptness = 1 - delay / with->horizon;
        live->rebound = weight == 1 && rebound > with->least_rebound ? rebound : 0;
        lacking += live->rebound * live->promptness;
    }
    double change = cz_greater(closing + live->rebound, 0);
    if (change <= noise && lacking <= noise) {
        return false;
    }
    double push = weight * change / blow->mobility;
    cz_vec3 sliding = cz_add_scaled(settled, blow->normal, closing);
    double drag =
        cz_lesser(weight / blow->side_mobility, blow->friction * push / (cz_length(sliding) + CZ_NO_LENGTH));
    cz_vec3 friction = cz_scale(sliding, -drag);
    deal(with, live, cz_add_scaled(friction, blow->normal, push),
         cz_add_scaled(cz_scale(friction, live->promptness), blow->normal,
                       weight * cz_greater(lacking, 0) / blow->mobility));
    return true;
}

/* The share that a blow between two bodies may take in this substep. */
static double weight_of(const striking *with, const cz_live_blow *live)
{
    double most = 1;
    bool is_first = live->last == 0 && live->blow.due < CZ_OUT_OF_REACH;
    bool yields = false;
    for (int end = 0; end < 2; end++) {
        const cz_stance *stance = &with->movers[live->movers[end]].stance;
        if (stance->blows > 1) {
            most = cz_greater(most, stance->blows);
            is_first &= stance->first_blow == live->turn;
            yields |= stance->first_blow != live->turn &&
                      fabs(with->time - stance->first_blow) < RIGHT_OF_WAY * with->substep;
        }
    }
    if (most == 1 || is_first) {
        return 1;
    }
    /* All of those wait a substep together, so that none is misled by another's debt. */
    return with->is_last || (!yields && with->number % 2) ? 1 / most : 0;
}

static void strike_shared(const striking *with, cz_live_blow *live, cz_vec3 parting)
{
    double weight = weight_of(with, live);
    bool owes = live->last > 0 && live->last + 1 == with->number;
    if (weight > 0 && !owes) {
        resolve(with, live, parting, parting, weight);
    }
}

static bool strike_wall(const striking *with, cz_live_blow *live)
{
    cz_twist moving[2];
    cz_twist settled[2];
    for (int end = 0; end < 2; end++) {
        const cz_mover *mover = &with->movers[live->movers[end]];
        moving[end] = settled[end] = mover->stance.twist;
        if (mover->role == CZ_ROLE_DYNAMIC) {
            moving[end] = kicked(mover, moving[end],
                                 cz_wrench_scale(wrench_sum(mover->contacts, mover->applied), with->substep));
            settled[end] = kicked(mover, moving[end], with->debts[live->movers[end]]);
        }
    }
    return resolve(with, live, parting_of(&live->blow, &moving[0], &moving[1]),
                   parting_of(&live->blow, &settled[0], &settled[1]), 1);
}

static cz_wrench take_debt(cz_blows *blows, uint32_t mover)
{
    cz_wrench debt = blows->debts.items[mover];
    blows->debts.items[mover] = (cz_wrench){0};
    return debt;
}

void cz_blows_strike(cz_blows *blows, cz_mover *movers, const cz_timing *timing, uint32_t substep)
{
    double h = timing->substep;
    bool is_last = substep + 1 == timing->substeps;
    striking with = {movers,
                     blows->debts.items,
                     h,
                     (substep + 0.5) * h,
                     is_last ? h / 2 : h,
                     CZ_LEAST_REBOUND * timing->weight * timing->dt,
                     substep + 1,
                     is_last};
    cz_live_blow *first = blows->list.items;
    cz_live_blow *end = first + blows->list.count;
    for (cz_live_blow *live = first; live < end; live++) {
        for (int side = 0; side < 2; side++) {
            cz_mover *mover = &movers[live->movers[side]];
            mover->contacts =
                wrench_sum(mover->contacts, cz_wrench_scale(take_debt(blows, live->movers[side]), 1 / h));
        }
    }
    for (cz_live_blow *live = first; live < end; live++) {
        cz_vec3 parting = parting_of(&live->blow, &movers[live->movers[0]].stance.twist,
                                     &movers[live->movers[1]].stance.twist);
        live->blow.gap += cz_dot(parting, live->blow.normal) * (substep ? h : h / 2);
        if (live->blow.walled == 0) {
            strike_shared(&with, live, parting);
        }
    }
    /* A pass changes nothing for a body that the last one left alone, so other bodies' passes do not show. */
    bool busy = true;
    for (int pass = 0; busy && pass < MOST_PASSES; pass++) {
        busy = false;
        for (cz_live_blow *live = first; live < end; live++) {
            busy |= live->blow.walled > 0 && strike_wall(&with, live);
        }
    }
}

void cz_blows_finish(cz_blows *blows, cz_mover *movers, const cz_timing *timing)
{
    for (size_t i = 0; i < blows->list.count; i++) {
        const cz_live_blow *live = &blows->list.items[i];
        for (int end = 0; end < 2; end++) {
            cz_mover *mover = &movers[live->movers[end]];
            cz_wrench debt = take_debt(blows, live->movers[end]);
            mover->disturbed |= movers[live->movers[!end]].stance.restless > 0;
            mover->supported |= live->last > 0;
            if (mover->role == CZ_ROLE_DYNAMIC) {
                /* The way that it has come is the sum less half the last velocity, and must stay as it is. */
                mover->stance.twist = kicked(mover, mover->stance.twist, debt);
                mover->summed = kicked(mover, mover->summed, cz_wrench_scale(debt, 0.5));
            } else {
                mover->contacts = wrench_sum(mover->contacts, cz_wrench_scale(debt, 1 / timing->substep));
            }
        }
    }
}
