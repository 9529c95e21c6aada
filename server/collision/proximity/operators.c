#include "server/collision/proximity/operators.h"

/* The most that a jitter changes a weight by. */
#define JITTER 0.25

enum {
    /* A cloud has no fans. Points that are within so many places in its tree are mostly neighbours. */
    CLOUD_HOP = 16
};

static double draw_share(uint64_t *random)
{
    return (double)(cz_draw_bits(random) >> 11) * 0x1p-53;
}

/* Reflecting what falls outside keeps it even, where the thesis's rescaling would put half on one edge. */
static cz_locus anywhere_on(uint64_t *random, uint32_t place)
{
    uint64_t bits = cz_draw_bits(random);
    double a = (double)(bits >> 32) * 0x1p-32;
    double b = (double)(uint32_t)bits * 0x1p-32;
    return a + b > 1 ? (cz_locus){place, {1 - a, 1 - b}} : (cz_locus){place, {a, b}};
}

cz_locus cz_draw_locus(uint64_t *random, const cz_atlas *atlas)
{
    const uint32_t *range = &atlas->quantiles[cz_draw_below(random, CZ_QUANTILES)];
    return anywhere_on(random, range[0] + cz_draw_below(random, range[1] - range[0] + 1));
}

/* To any triangle that shares a vertex, so on patches also across a border. */
static uint32_t hop(uint64_t *random, const cz_atlas *atlas, uint32_t place)
{
    if (atlas->is_cloud) {
        uint32_t ahead = CZ_MAX(place + cz_draw_below(random, 2 * CLOUD_HOP + 1), CLOUD_HOP);
        return CZ_MIN(ahead - CLOUD_HOP, atlas->mesh->triangle_count - 1);
    }
    const uint32_t *fan = &atlas->fan_starts[cz_atlas_corner(atlas, place, (int)cz_draw_below(random, 3))];
    return atlas->fans[fan[0] + cz_draw_below(random, fan[1] - fan[0])];
}

void cz_pion_restart(cz_couple *couple, uint64_t *random, cz_pion *pion)
{
    for (int side = 0; side < 2; side++) {
        pion->ends[side] = cz_draw_locus(random, couple->atlases[side]);
    }
    cz_pion_express(couple, pion);
}

void cz_pion_wander(cz_couple *couple, uint64_t *random, uint32_t hops, cz_pion *pion)
{
    for (int side = 0; side < 2; side++) {
        uint32_t place = pion->ends[side].place;
        for (uint32_t i = 0; i < hops; i++) {
            place = hop(random, couple->atlases[side], place);
        }
        pion->ends[side] = anywhere_on(random, place);
    }
    cz_pion_express(couple, pion);
}

static cz_pion child_of(cz_couple *couple, const cz_pion *first, const cz_pion *second)
{
    cz_pion child = {{first->ends[0], second->ends[1]}, {first->at[0], second->at[1]}, 0};
    cz_pion_measure(couple, &child);
    return child;
}

cz_pion cz_pion_cross(cz_couple *couple, const cz_pion *mother, const cz_pion *father)
{
    cz_pion one = child_of(couple, mother, father);
    cz_pion other = child_of(couple, father, mother);
    return other.square < one.square ? other : one;
}

static void take_if_shorter(cz_couple *couple, cz_pion *tried, cz_pion *pion)
{
    cz_pion_express(couple, tried);
    if (tried->square < pion->square) {
        *pion = *tried;
    }
}

void cz_pion_jitter(cz_couple *couple, uint64_t *random, cz_pion *pion)
{
    cz_pion tried = *pion;
    for (int side = 0; side < 2; side++) {
        cz_locus *end = &tried.ends[side];
        end->place = hop(random, couple->atlases[side], end->place);
        double a = cz_clamp(end->weights[0] + JITTER * (2 * draw_share(random) - 1), 0, 1);
        double b = cz_clamp(end->weights[1] + JITTER * (2 * draw_share(random) - 1), 0, 1);
        end->weights[0] = a / cz_greater(a + b, 1);
        end->weights[1] = b / cz_greater(a + b, 1);
    }
    take_if_shorter(couple, &tried, pion);
}

void cz_pion_resample(cz_couple *couple, uint64_t *random, cz_pion *pion)
{
    cz_pion tried = *pion;
    for (int side = 0; side < 2; side++) {
        uint32_t place = pion->ends[side].place;
        place = cz_draw_below(random, 2) ? hop(random, couple->atlases[side], place) : place;
        tried.ends[side] = anywhere_on(random, place);
    }
    take_if_shorter(couple, &tried, pion);
}
