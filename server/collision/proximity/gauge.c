#include "server/collision/proximity/gauge.h"

#include "server/collision/proximity/exact.h"
#include "server/collision/proximity/samples.h"

/* The thesis's settings for its parallel hybrid, where the elite reach 7 mm for a distance of 5. */
#define WANDER_SHARE 0.1
#define CROSSOVER_SHARE 0.6
#define NICHING 0.4
#define REACH_RATIO 1.4

/* A region's radius is the distance, but within these shares of the smaller body's radius. */
#define LEAST_REGION_SHARE (1.0 / 64)
#define MOST_REGION_SHARE (1.0 / 8)

/* However small the other, a body is not cut much finer than this share of its own radius. */
#define FINEST_REGION_SHARE (1.0 / 128)

/* A cluster's minima are taken to differ by less than this share of the distance. */
#define CLUSTER_SHARE 0.05

/* In the longest edges of a minimum's triangles: the radius of the branches that it seeds, and how far from
 * it they may be. A longer reach misses less and costs more. */
#define SEED_RADIUS 2.0
#define SEED_REACH 0.6

enum {
    HOPS = 5,
    LEAST_POPULATION = 64,
    MOST_POPULATION = 128,
    REGIONS_A_PION = 16,
    GENERATIONS = 1,
    FIRST_GENERATIONS = 64, /* of a new population, so that its first list is worth having */
    SLIDE_TESTS_A_PION = 3,
    CLOUD_FACTOR = 8, /* a slide on a cloud searches trees, and takes about so many times the tests */
    LEAST_MINIMA = 256
};

static double radii_of(const cz_atlas *a, const cz_atlas *b)
{
    return a->mesh->radius + b->mesh->radius;
}

static bool start_swarm(cz_gauge *gauge)
{
    cz_gauge_def *def = &gauge->def;
    const cz_regions *regions = gauge->regions;
    size_t wanted = CZ_MIN(regions[0].firsts.count, regions[1].firsts.count) / REGIONS_A_PION;
    wanted = CZ_MIN(CZ_MAX(wanted, LEAST_POPULATION), MOST_POPULATION);
    def->population = def->population ? def->population : (uint32_t)wanted;
    gauge->first_generations = def->generations ? def->generations : FIRST_GENERATIONS;
    def->generations = def->generations ? def->generations : GENERATIONS;
    cz_breeding breeding = {
        .population = def->population,
        .wander = WANDER_SHARE,
        .crossover = CROSSOVER_SHARE,
        .hops = HOPS,
        .niching = NICHING,
        .reach = REACH_RATIO * def->distance + radii_of(regions[0].atlas, regions[1].atlas),
        .spacing = def->region_size,
        .slide_tests = SLIDE_TESTS_A_PION * def->population *
                       (regions[0].atlas->is_cloud || regions[1].atlas->is_cloud ? CLOUD_FACTOR : 1),
        .most_minima = CZ_MAX(def->most_gaps, LEAST_MINIMA)};
    return cz_swarm_init(&gauge->swarm, &breeding, regions);
}

cz_gauge *cz_gauge_create(const cz_gauge_def *def, const cz_atlas *a, const cz_atlas *b)
{
    cz_gauge *gauge = cz_allocate(1, sizeof *gauge);
    if (!gauge) {
        return NULL;
    }
    gauge->def = *def;
    double smaller = cz_lesser(a->mesh->extent, b->mesh->extent);
    double size = def->region_size > 0
                      ? def->region_size
                      : cz_clamp(def->distance, LEAST_REGION_SHARE * smaller, MOST_REGION_SHARE * smaller);
    gauge->def.region_size = size;
    if (!cz_regions_cut(&gauge->regions[0], a, cz_greater(size, FINEST_REGION_SHARE * a->mesh->extent)) ||
        !cz_regions_cut(&gauge->regions[1], b, cz_greater(size, FINEST_REGION_SHARE * b->mesh->extent)) ||
        (def->mode != CZ_GAUGE_EXACT && !start_swarm(gauge))) {
        cz_gauge_free(gauge);
        return NULL;
    }
    return gauge;
}

void cz_gauge_free(cz_gauge *gauge)
{
    if (!gauge) {
        return;
    }
    for (int side = 0; side < 2; side++) {
        cz_regions_free(&gauge->regions[side]);
        cz_array_free(&gauge->near[side]);
    }
    cz_swarm_free(&gauge->swarm);
    cz_array_free(&gauge->minima);
    cz_id_map_free(&gauge->seeds);
    cz_array_free(&gauge->gaps);
    cz_free(gauge);
}

/* Between the surfaces without their thickness. */
static double limit_of(const cz_gauge *gauge)
{
    return gauge->def.distance + radii_of(gauge->couple.atlases[0], gauge->couple.atlases[1]);
}

/* A sag is judged by a few points of each triangle, so twice it is allowed for. */
static double stray_of(const cz_couple *couple)
{
    double sag = 0;
    for (int side = 0; side < 2; side++) {
        sag += couple->atlases[side]->patches ? couple->atlases[side]->patches->sag : 0;
    }
    return 2 * sag;
}

bool cz_subjects_are_far(const cz_subject *a, const cz_subject *b, double distance)
{
    cz_couple couple;
    cz_couple_init(&couple, a, b);
    const cz_mesh *ours = a->atlas->mesh;
    const cz_mesh *theirs = b->atlas->mesh;
    double between = cz_length(cz_sub(cz_couple_from(&couple, 1, theirs->centre), ours->centre));
    return !a->vertices && !b->vertices &&
           between - ours->extent - theirs->extent >
               REACH_RATIO * (distance + radii_of(a->atlas, b->atlas)) + stray_of(&couple) + couple.rounding;
}

static bool run_exact(cz_gauge *gauge)
{
    cz_couple *couple = &gauge->couple;
    cz_minima *minima = &gauge->minima;
    cz_exact exact = cz_exact_start(couple, limit_of(gauge) + stray_of(couple), minima);
    cz_exact_search_all(&exact, gauge->regions);
    gauge->nodes = exact.descent.nodes;
    gauge->complete = !exact.cut && !cz_couple_has_patches(couple);
    if (cz_couple_has_patches(couple)) {
        cz_minima_order(minima, CZ_MOST_MINIMA);
        cz_minima_thin(minima, gauge->def.region_size, false);
        for (size_t i = 0; i < minima->count; i++) {
            cz_polish(couple, &minima->items[i].pion);
        }
    }
    return !exact.out_of_memory;
}

/* Facets put local minima in clusters, whose size goes with the triangles'. */
static double facet_width(const cz_gauge *gauge, const cz_pion *pion)
{
    double width = 0;
    for (int side = 0; side < 2; side++) {
        cz_tri tri = cz_couple_triangle(&gauge->couple, side, pion->ends[side].place);
        width = cz_greater(sqrt(cz_tri_frame_of(&tri).length2), width);
    }
    return width;
}

/* Descends from every two branches near a pion's ends that have not been a seed yet. */
static bool sow_around(cz_gauge *gauge, cz_exact *exact, cz_pion pion)
{
    double width = facet_width(gauge, &pion);
    double radius = cz_lesser(SEED_RADIUS * width, gauge->def.region_size);
    double reach = cz_lesser(SEED_REACH * width, gauge->def.region_size / 2);
    for (int side = 0; side < 2; side++) {
        if (!cz_branches_near(gauge->couple.atlases[side],
                              cz_couple_into(&gauge->couple, side, pion.at[side]), radius, reach,
                              &gauge->near[side])) {
            return false;
        }
    }
    for (size_t i = 0; i < gauge->near[0].count * gauge->near[1].count; i++) {
        const cz_branch *a = &gauge->near[0].items[i / gauge->near[1].count];
        const cz_branch *b = &gauge->near[1].items[i % gauge->near[1].count];
        uint64_t seed = (uint64_t)a->child << 32 | b->child;
        if (cz_id_map_get(&gauge->seeds, seed) == CZ_NONE) {
            if (!cz_id_map_put(&gauge->seeds, seed, 0)) {
                return false;
            }
            cz_exact_search_seed(exact, a, b);
        }
    }
    return true;
}

static bool run_from_seeds(cz_gauge *gauge)
{
    const cz_minima *rested = &gauge->swarm.minima;
    cz_minima *minima = &gauge->minima;
    double reach = limit_of(gauge) + CLUSTER_SHARE * gauge->def.distance;
    cz_exact exact = cz_exact_start(&gauge->couple, limit_of(gauge), minima);
    cz_id_map_free(&gauge->seeds);
    bool sown = true;
    for (size_t i = 0; sown && i < rested->count; i++) {
        sown =
            rested->items[i].pion.square > reach * reach || sow_around(gauge, &exact, rested->items[i].pion);
    }
    /* What is found seeds its own neighbourhood, for the rest of its cluster. */
    cz_pion last = {0};
    for (size_t i = 0; sown && i < CZ_MIN(minima->count, CZ_MOST_MINIMA); i++) {
        if (i == 0 || !cz_pions_are_near(&last, &minima->items[i].pion, gauge->couple.rounding)) {
            last = minima->items[i].pion;
            sown = sow_around(gauge, &exact, last);
        }
    }
    gauge->nodes = exact.descent.nodes;
    return sown && !exact.out_of_memory;
}

/* On a plateau whose corners no seed has reached, or before the best pion has come to rest, the list would
 * lack the least distance that is known. */
static bool add_if_least(cz_gauge *gauge, const cz_minimum *gap)
{
    double length = sqrt(gap->pion.square) + gauge->couple.rounding;
    for (size_t i = 0; i < gauge->minima.count; i++) {
        if (gauge->minima.items[i].pion.square <= length * length) {
            return true;
        }
    }
    return cz_array_push(&gauge->minima, *gap);
}

static bool run_swarm(cz_gauge *gauge, uint64_t key)
{
    cz_couple *couple = &gauge->couple;
    cz_swarm *swarm = &gauge->swarm;
    uint32_t generations = swarm->populated ? gauge->def.generations : gauge->first_generations;
    cz_swarm_resume(swarm, couple, key);
    for (uint32_t i = 0; i < generations; i++) {
        cz_swarm_breed(swarm, couple);
    }
    cz_minima_order(&swarm->minima, swarm->minima.count);
    bool hybrid = gauge->def.mode == CZ_GAUGE_HYBRID;
    if (hybrid && cz_couple_is_rigid(couple, 0) && cz_couple_is_rigid(couple, 1) &&
        !cz_couple_has_cloud(couple) && !cz_couple_has_patches(couple)) {
        return run_from_seeds(gauge) && (!swarm->minima.count || add_if_least(gauge, swarm->minima.items));
    }
    for (size_t i = 0; i < swarm->minima.count; i++) {
        if (!cz_array_push(&gauge->minima, swarm->minima.items[i])) {
            return false;
        }
    }
    return hybrid ||
           add_if_least(gauge, &(cz_minimum){*cz_swarm_best(swarm), {UINT64_MAX, UINT64_MAX}, false});
}

cz_gap cz_gauge_gap_of(const cz_gauge *gauge, const cz_pion *pion)
{
    const cz_couple *couple = &gauge->couple;
    double length = cz_pion_touches(couple, pion) ? 0 : sqrt(pion->square);
    double radii = radii_of(couple->atlases[0], couple->atlases[1]);
    cz_gap gap = {.distance = cz_greater(length - radii, 0)};
    for (int side = 0; side < 2; side++) {
        const cz_atlas *atlas = couple->atlases[side];
        const cz_locus *end = &pion->ends[side];
        /* Thick surfaces that overlap share one point. */
        double share = radii > 0 ? atlas->mesh->radius / cz_greater(length, radii) : 0;
        cz_vec3 point = cz_add_scaled(pion->at[side], cz_sub(pion->at[!side], pion->at[side]), share);
        gap.ends[side] = cz_add(cz_rotate(&couple->to_world, point), couple->origin);
        cz_patch_place place = {atlas->mesh->order[end->place], 0, 0};
        if (atlas->patches) {
            place = cz_bezier_place_of(atlas->patches->divisions, place.patch, end->weights);
        } else if (!atlas->is_cloud) {
            place = (cz_patch_place){place.patch, end->weights[0], end->weights[1]};
        }
        gap.features[side] = place.patch;
        gap.coordinates[side][0] = place.u;
        gap.coordinates[side][1] = place.v;
    }
    return gap;
}

static bool list_gaps(cz_gauge *gauge)
{
    cz_minima *minima = &gauge->minima;
    bool cloud = cz_couple_has_cloud(&gauge->couple);
    gauge->complete &= !cz_minima_order(minima, CZ_MOST_MINIMA);
    /* On a slope, the nearest point of a cloud's region is up to a region's width from the next one's. */
    cz_minima_thin(minima, (cloud ? 2 : 1) * gauge->def.region_size, cloud);
    for (size_t i = 0; i < minima->count; i++) {
        cz_gap gap = cz_gauge_gap_of(gauge, &minima->items[i].pion);
        if (gap.distance > gauge->def.distance || gauge->gaps.count == gauge->def.most_gaps) {
            gauge->complete &= gap.distance > gauge->def.distance;
            break;
        }
        if (!cz_array_push(&gauge->gaps, gap)) {
            return false;
        }
    }
    return true;
}

bool cz_gauge_run(cz_gauge *gauge, const cz_subject *a, const cz_subject *b, uint64_t key)
{
    cz_couple_init(&gauge->couple, a, b);
    gauge->gaps.count = gauge->minima.count = gauge->nodes = 0;
    gauge->complete = cz_subjects_are_far(a, b, gauge->def.distance);
    return gauge->complete ||
           ((gauge->def.mode == CZ_GAUGE_EXACT ? run_exact(gauge) : run_swarm(gauge, key)) &&
            !gauge->couple.out_of_memory && list_gaps(gauge));
}

size_t cz_gauge_saved_count(const cz_gauge *gauge)
{
    return gauge->swarm.populated ? gauge->def.population + gauge->swarm.minima.count : 0;
}

static cz_locus *saved_end(const cz_swarm *swarm, size_t end)
{
    size_t index = end / 2;
    size_t population = swarm->breeding.population;
    cz_pion *pion =
        index < population ? &swarm->members[index].pion : &swarm->minima.items[index - population].pion;
    return &pion->ends[end % 2];
}

void cz_gauge_save(const cz_gauge *gauge, uint32_t *places, double *weights)
{
    for (size_t end = 0; end < 2 * cz_gauge_saved_count(gauge); end++) {
        const cz_locus *locus = saved_end(&gauge->swarm, end);
        places[end] = locus->place;
        weights[2 * end] = locus->weights[0];
        weights[2 * end + 1] = locus->weights[1];
    }
}

void cz_gauge_restore(cz_gauge *gauge, const uint32_t *places, const double *weights, size_t count)
{
    cz_swarm *swarm = &gauge->swarm;
    size_t population = swarm->breeding.population;
    bool fits = population && count >= population && count - population <= swarm->breeding.most_minima;
    for (size_t end = 0; fits && end < 2 * count; end++) {
        const double *own = weights + 2 * end;
        fits = places[end] < gauge->regions[end % 2].atlas->mesh->triangle_count && own[0] >= 0 &&
               own[1] >= 0 && own[0] + own[1] <= 1 + CZ_TRI_TOLERANCE;
        *saved_end(swarm, end) = (cz_locus){places[end], {own[0], own[1]}};
    }
    swarm->populated = fits;
    swarm->minima.count = fits ? count - population : 0;
}
