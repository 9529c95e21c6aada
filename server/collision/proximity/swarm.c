#include "server/collision/proximity/swarm.h"

#include "server/collision/proximity/operators.h"

enum {
    /* A slide that is longer goes on in a later generation. */
    LONGEST_SLIDE = 2048,
    /* So many of the minima may be out of reach, to be at hand when they come within it. */
    SPARE_MINIMA = 8,
    ELITE_ODDS = 8,
    POWER_BITS = 16
};

/* By square roots, which unlike pow have the same bits everywhere. The exponent is under 2. */
static double power_of(double base, double exponent)
{
    double power = 1;
    for (int bit = 0; bit < POWER_BITS; bit++) {
        power *= exponent >= 1 ? base : 1;
        exponent = 2 * (exponent - (exponent >= 1));
        base = sqrt(base);
    }
    return power;
}

bool cz_swarm_init(cz_swarm *swarm, const cz_breeding *breeding, const cz_regions *regions)
{
    size_t count = breeding->population;
    *swarm = (cz_swarm){.breeding = *breeding,
                        .regions = regions,
                        .members = cz_allocate(count, sizeof *swarm->members),
                        .crowding = cz_allocate(count + 1, sizeof *swarm->crowding),
                        .winners = cz_allocate(count, sizeof *swarm->winners)};
    for (size_t i = 0; swarm->crowding && i <= count; i++) {
        swarm->crowding[i] = power_of((double)i, breeding->niching);
    }
    return swarm->members && swarm->crowding && swarm->winners &&
           cz_id_map_reserve(&swarm->density, count + 1) &&
           cz_array_reserve(&swarm->minima, breeding->most_minima);
}

void cz_swarm_free(cz_swarm *swarm)
{
    cz_free(swarm->members);
    cz_free(swarm->crowding);
    cz_free(swarm->winners);
    cz_id_map_free(&swarm->density);
    cz_array_free(&swarm->minima);
}

static void count_in(cz_swarm *swarm, uint64_t niche, int change)
{
    uint32_t before = cz_id_map_get(&swarm->density, niche);
    uint32_t count = (before == CZ_NONE ? 0 : before) + (uint32_t)change;
    if (count) {
        cz_id_map_put(&swarm->density, niche, count);
    } else {
        cz_id_map_remove(&swarm->density, niche);
    }
}

/* Keeps the density map true after a member's genes have changed. */
static void settle_in(cz_swarm *swarm, cz_member_pion *member)
{
    const cz_regions *regions = swarm->regions;
    uint64_t niche = 1 + cz_region_of(&regions[0], member->pion.ends[0].place) * regions[1].firsts.count +
                     cz_region_of(&regions[1], member->pion.ends[1].place);
    if (niche != member->niche) {
        if (member->niche) {
            count_in(swarm, member->niche, -1);
        }
        count_in(swarm, niche, 1);
        member->niche = niche;
    }
}

bool cz_swarm_remember(cz_swarm *swarm, const cz_minimum *gap)
{
    const cz_breeding *breeding = &swarm->breeding;
    cz_minima *minima = &swarm->minima;
    cz_minimum *longest = minima->items;
    size_t spares = 0;
    for (cz_minimum *old = minima->items; old < minima->items + minima->count; old++) {
        if (cz_minima_are_alike(old, gap, breeding->spacing)) {
            *old = gap->pion.square < old->pion.square ? *gap : *old;
            return false;
        }
        longest = old->pion.square > longest->pion.square ? old : longest;
        spares += old->pion.square > breeding->reach * breeding->reach;
    }
    if (minima->count < breeding->most_minima &&
        (spares < SPARE_MINIMA || gap->pion.square <= breeding->reach * breeding->reach)) {
        minima->items[minima->count++] = *gap;
        return true;
    }
    bool shorter = gap->pion.square < longest->pion.square;
    *longest = shorter ? *gap : *longest;
    return shorter;
}

void cz_swarm_resume(cz_swarm *swarm, cz_couple *couple, uint64_t key)
{
    swarm->random = key;
    for (uint32_t i = 0; i < swarm->breeding.population; i++) {
        if (swarm->populated) {
            cz_pion_express(couple, &swarm->members[i].pion);
        } else {
            cz_pion_restart(couple, &swarm->random, &swarm->members[i].pion);
        }
        settle_in(swarm, &swarm->members[i]);
    }
    swarm->populated = true;
    size_t count = swarm->minima.count;
    swarm->minima.count = 0;
    for (size_t i = 0; i < count; i++) {
        cz_minimum gap = swarm->minima.items[i];
        if (cz_slide(couple, swarm->regions, couple->tests + LONGEST_SLIDE, &gap)) {
            cz_swarm_remember(swarm, &gap);
        }
    }
}

static double shared_fitness(const cz_swarm *swarm, const cz_member_pion *member)
{
    return member->pion.square * swarm->crowding[cz_id_map_get(&swarm->density, member->niche)];
}

void cz_swarm_duel(cz_swarm *swarm, uint32_t offset)
{
    const cz_breeding *breeding = &swarm->breeding;
    uint32_t count = breeding->population;
    uint32_t duels = count / 2;
    uint32_t wanderers = (uint32_t)lround(duels * breeding->wander);
    uint32_t before_restarts = (uint32_t)lround(duels * (breeding->wander + breeding->crossover));
    /* Of an odd number, this one has no duel. */
    swarm->members[(offset + duels) % count].fate = CZ_FATE_EXPLOIT;
    for (uint32_t duel = 0; duel < duels; duel++) {
        uint32_t first = (offset + duel) % count;
        uint32_t second = (offset + count - 1 - duel) % count;
        bool second_wins =
            shared_fitness(swarm, &swarm->members[second]) < shared_fitness(swarm, &swarm->members[first]);
        swarm->winners[duel] = second_wins ? second : first;
        swarm->members[swarm->winners[duel]].fate = CZ_FATE_EXPLOIT;
        swarm->members[second_wins ? first : second].fate = duel < wanderers         ? CZ_FATE_WANDER
                                                            : duel < before_restarts ? CZ_FATE_CROSS
                                                                                     : CZ_FATE_RESTART;
    }
}

static const cz_pion *draw_winner(cz_swarm *swarm)
{
    return &swarm->members[swarm->winners[cz_draw_below(&swarm->random, swarm->breeding.population / 2)]]
                .pion;
}

static void meet_fate(cz_swarm *swarm, cz_couple *couple, cz_member_pion *member)
{
    uint64_t *random = &swarm->random;
    if (member->fate == CZ_FATE_EXPLOIT) {
        (cz_draw_below(random, 2) ? cz_pion_resample : cz_pion_jitter)(couple, random, &member->pion);
    } else if (member->fate == CZ_FATE_WANDER) {
        cz_pion_wander(couple, random, swarm->breeding.hops, &member->pion);
    } else if (member->fate == CZ_FATE_CROSS) {
        const cz_pion *mother = draw_winner(swarm);
        member->pion = cz_pion_cross(couple, mother, draw_winner(swarm));
    } else {
        cz_pion_restart(couple, random, &member->pion);
    }
    settle_in(swarm, member);
}

/* One that comes to rest where another has would add nothing, and starts again. */
static void slide(cz_swarm *swarm, cz_couple *couple, cz_member_pion *member)
{
    cz_minimum gap = {.pion = member->pion};
    bool rests = cz_slide(couple, swarm->regions, couple->tests + LONGEST_SLIDE, &gap);
    member->pion = gap.pion;
    if (rests && !cz_swarm_remember(swarm, &gap)) {
        cz_pion_restart(couple, &swarm->random, &member->pion);
    }
    settle_in(swarm, member);
}

static cz_member_pion *best_member(const cz_swarm *swarm)
{
    cz_member_pion *best = swarm->members;
    for (uint32_t i = 1; i < swarm->breeding.population; i++) {
        best = swarm->members[i].pion.square < best->pion.square ? &swarm->members[i] : best;
    }
    return best;
}

/* Two random points are hardly ever near each other. So a restarted pion keeps one end, and has the other put
 * at the nearest point, if that is within reach. */
static bool aim(cz_swarm *swarm, cz_couple *couple, cz_member_pion *member)
{
    int side = (int)cz_draw_below(&swarm->random, 2);
    side = cz_couple_is_rigid(couple, side) ? side : !side;
    return member->fate == CZ_FATE_RESTART && cz_couple_is_rigid(couple, side) &&
           cz_aim(couple, side, swarm->breeding.reach, &member->pion);
}

static bool beats_minima(const cz_swarm *swarm, const cz_pion *pion)
{
    bool beats = true;
    for (size_t i = 0; beats && i < swarm->minima.count; i++) {
        beats = pion->square < swarm->minima.items[i].pion.square;
    }
    return beats;
}

/* While the budget lasts, aimed pions slide, and after them the winners. The elite breed near minima that are
 * known, so only every few of them has a turn before those. */
static void exploit_elite(cz_swarm *swarm, cz_couple *couple)
{
    const cz_breeding *breeding = &swarm->breeding;
    uint32_t count = breeding->population;
    uint64_t last_test = couple->tests + breeding->slide_tests;
    uint32_t start = cz_draw_below(&swarm->random, count);
    for (uint32_t turn = 0; turn < 2 * count && couple->tests < last_test; turn++) {
        cz_member_pion *member = &swarm->members[(start + turn) % count];
        bool elite = member->pion.square <= breeding->reach * breeding->reach;
        if (turn >= count
                ? member->fate == CZ_FATE_EXPLOIT
                : (elite && cz_draw_below(&swarm->random, ELITE_ODDS) == 0) || aim(swarm, couple, member)) {
            slide(swarm, couple, member);
        }
    }
    if (beats_minima(swarm, cz_swarm_best(swarm))) {
        slide(swarm, couple, best_member(swarm));
    }
}

void cz_swarm_breed(cz_swarm *swarm, cz_couple *couple)
{
    uint32_t count = swarm->breeding.population;
    cz_swarm_duel(swarm, cz_draw_below(&swarm->random, count));
    for (uint32_t i = 0; i < count; i++) {
        meet_fate(swarm, couple, &swarm->members[i]);
    }
    if (swarm->breeding.slide_tests) {
        exploit_elite(swarm, couple);
        return;
    }
    cz_member_pion *best = best_member(swarm);
    cz_snap(couple, &best->pion);
    settle_in(swarm, best);
}

const cz_pion *cz_swarm_best(const cz_swarm *swarm)
{
    return &best_member(swarm)->pion;
}
