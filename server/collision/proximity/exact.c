#include "server/collision/proximity/exact.h"

#include "server/base/id_map.h"

enum {
    /* These take a few seconds. With more, only the least distance is found. */
    MOST_NEAR_PAIRS = 1 << 22
};

static void add(cz_exact *exact, cz_minimum gap)
{
    if (exact->found->count >= 4 * (size_t)CZ_MOST_MINIMA) {
        exact->cut |= cz_minima_order(exact->found, CZ_MOST_MINIMA);
    }
    exact->out_of_memory |= !cz_array_push(exact->found, gap);
}

typedef enum verdict {
    DEFERRED,
    SLOPE,
    PLATEAU,
    MINIMUM
} verdict;

static verdict judge(const cz_couple *couple, cz_foothold *holds)
{
    cz_outlook outlooks[2];
    for (int side = 0; side < 2; side++) {
        cz_foothold_classify(couple, &holds[side]);
        if (cz_foothold_defers(couple, side, &holds[side])) {
            return DEFERRED;
        }
        outlooks[side] = cz_foothold_look(couple, side, &holds[side], holds[!side].point, false);
        if (outlooks[side].downhill != CZ_NONE) {
            return SLOPE;
        }
    }
    return cz_outlooks_are_level(&outlooks[0], &outlooks[1]) ? PLATEAU : MINIMUM;
}

/* The corners of a triangle that are as near to the other, along the segment, as its point is. */
static unsigned level_corners(const cz_couple *couple, const cz_foothold *hold, cz_vec3 way)
{
    unsigned corners = 0;
    for (int i = 0; i < 3; i++) {
        cz_vec3 arm = cz_sub(hold->tri.at[i], hold->point);
        double rise = fabs(cz_dot(arm, way)) - couple->rounding;
        corners |= (unsigned)(rise <= 0 || rise * rise <= CZ_LEVEL_SLOPE * CZ_LEVEL_SLOPE * cz_dot(arm, arm))
                   << i;
    }
    return corners;
}

static cz_tri part_of(const cz_tri *tri, unsigned corners)
{
    cz_vec3 last = tri->at[31 - __builtin_clz(corners)];
    return corners == 7 ? *tri : (cz_tri){{tri->at[__builtin_ctz(corners)], last, last}};
}

/* A bit for each set of level corners that is a vertex or an edge at which the surface is not flat. */
static unsigned list_creases(const cz_couple *couple, int side, cz_foothold hold, unsigned level, cz_vec3 way)
{
    unsigned creases = 0;
    for (unsigned corners = 1; corners < 7; corners++) {
        hold.corners = corners;
        if ((corners & ~level) == 0 && !cz_foothold_defers(couple, side, &hold)) {
            hold.point = hold.tri.at[__builtin_ctz(corners)];
            creases |= (unsigned)!cz_foothold_look(couple, side, &hold, cz_add(hold.point, way), false).flat
                       << corners;
        }
    }
    return creases;
}

static void try_parts(cz_exact *exact, const cz_foothold *whole, const unsigned *corners, double distance)
{
    cz_couple *couple = exact->descent.couple;
    cz_foothold holds[2] = {whole[0], whole[1]};
    holds[0].tri = part_of(&whole[0].tri, corners[0]);
    holds[1].tri = part_of(&whole[1].tri, corners[1]);
    double own = cz_footholds_meet(couple, holds);
    holds[0].tri = whole[0].tri;
    holds[1].tri = whole[1].tri;
    if (own <= exact->descent.limit && own <= distance + couple->rounding &&
        judge(couple, holds) == MINIMUM) {
        add(exact, cz_minimum_of(couple, holds, false));
    }
}

static bool are_parallel_edges(const cz_foothold *holds, const unsigned *corners)
{
    cz_tri ours = part_of(&holds[0].tri, corners[0]);
    cz_tri theirs = part_of(&holds[1].tri, corners[1]);
    cz_vec3 a = cz_sub(ours.at[1], ours.at[0]);
    cz_vec3 b = cz_sub(theirs.at[1], theirs.at[0]);
    cz_vec3 across = cz_cross(a, b);
    return cz_dot(across, across) <= CZ_LEVEL_SLOPE * CZ_LEVEL_SLOPE * cz_dot(a, a) * cz_dot(b, b);
}

/* Parallel triangles have many nearest points, of which they met at one. A plateau's corners are where a
 * vertex is over a face, or two edges cross. */
static void try_level_parts(cz_exact *exact, const cz_foothold *holds, double distance)
{
    const cz_couple *couple = exact->descent.couple;
    cz_vec3 between = cz_sub(holds[1].point, holds[0].point);
    cz_vec3 way = cz_scale(between, 1 / distance);
    unsigned level[2] = {level_corners(couple, &holds[0], way), level_corners(couple, &holds[1], way)};
    if (__builtin_popcount(level[0]) < 2 || __builtin_popcount(level[1]) < 2 ||
        (level[0] != 7 && level[1] != 7 && !are_parallel_edges(holds, level))) {
        return;
    }
    unsigned creases[2] = {list_creases(couple, 0, holds[0], level[0], between),
                           list_creases(couple, 1, holds[1], level[1], cz_neg(between))};
    for (unsigned a = 1; a < 7; a++) {
        bool is_vertex = __builtin_popcount(a) == 1;
        if (is_vertex && creases[1] >> a & 1) {
            try_parts(exact, holds, (unsigned[]){7, a}, distance);
        }
        for (unsigned b = 3; creases[0] >> a & 1 && b <= 7; b++) {
            if (is_vertex ? b == 7 : b != 4 && creases[1] >> b & 1) {
                try_parts(exact, holds, (unsigned[]){a, b}, distance);
            }
        }
    }
}

static void visit(cz_descent *descent, uint32_t place_a, uint32_t place_b)
{
    cz_exact *exact = (cz_exact *)descent;
    cz_couple *couple = descent->couple;
    cz_foothold holds[2] = {cz_foothold_on(couple, 0, place_a), cz_foothold_on(couple, 1, place_b)};
    double distance = cz_footholds_meet(couple, holds);
    if (distance > descent->limit) {
        return;
    }
    cz_nearest_offer(&exact->least, holds, distance);
    if (++exact->near_pairs > MOST_NEAR_PAIRS || exact->out_of_memory) {
        descent->limit = -INFINITY;
    } else if (distance <= couple->rounding) {
        cz_foothold_classify(couple, &holds[0]);
        cz_foothold_classify(couple, &holds[1]);
        add(exact, cz_minimum_of(couple, holds, true));
    } else {
        if (judge(couple, holds) == MINIMUM) {
            add(exact, cz_minimum_of(couple, holds, false));
        }
        try_level_parts(exact, holds, distance);
    }
}

cz_exact cz_exact_start(cz_couple *couple, double limit, cz_minima *found)
{
    found->count = 0;
    return (cz_exact){
        .descent = {visit, couple, limit}, .found = found, .least = cz_nearest_start(couple, limit)};
}

static void search_cloud(cz_exact *exact, const cz_regions *regions)
{
    cz_couple *couple = exact->descent.couple;
    int side = !couple->atlases[0]->is_cloud;
    for (size_t i = 0; i < regions[side].branches.count; i++) {
        cz_nearest best = cz_nearest_start(couple, exact->descent.limit);
        cz_nearest_search(&best, side, &regions[side].branches.items[i]);
        exact->descent.nodes += best.descent.nodes;
        cz_minimum gap;
        if (cz_nearest_take(&best, &gap)) {
            add(exact, gap);
        }
    }
}

void cz_exact_search_all(cz_exact *exact, const cz_regions *regions)
{
    cz_couple *couple = exact->descent.couple;
    if (cz_couple_has_cloud(couple) && !couple->deformed[0] && !couple->deformed[1]) {
        search_cloud(exact, regions);
        return;
    }
    cz_descend_whole(&exact->descent);
    if (exact->near_pairs > MOST_NEAR_PAIRS) {
        exact->found->count = 0;
        exact->cut = true;
        cz_descend_whole(&exact->least.descent);
    }
    /* Rounding could make every triangle about the least distance pass it on to a neighbour. */
    double shortest = INFINITY;
    for (size_t i = 0; i < exact->found->count; i++) {
        shortest = cz_lesser(exact->found->items[i].pion.square, shortest);
    }
    cz_minimum least;
    if (cz_nearest_take(&exact->least, &least) &&
        sqrt(least.pion.square) < sqrt(shortest) - couple->rounding) {
        add(exact, least);
    }
}

void cz_exact_search_seed(cz_exact *exact, const cz_branch *a, const cz_branch *b)
{
    cz_descend(&exact->descent, a, b);
}
