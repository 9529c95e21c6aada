#include "server/collision/proximity/nearest.h"

#include "server/base/sort.h"
#include "server/collision/mesh/survey.h"

void cz_descend(cz_descent *descent, const cz_branch *a, const cz_branch *b)
{
    static cz_descend_routine *const builds[2] = CZ_BOTH_BUILDS(cz_descend);
    builds[cz_simd_enabled()](descent, a, b);
}

typedef struct soft_descent {
    cz_pair_walk walk; /* first, so that a visit finds the rest */
    cz_descent *descent;
    bool swapped;
} soft_descent;

static double with_room(const cz_descent *descent)
{
    return descent->limit < 0 ? -INFINITY : descent->limit + descent->couple->rounding;
}

static void relay(cz_pair_walk *walk, uint32_t ours, uint32_t theirs)
{
    const soft_descent *soft = (soft_descent *)walk;
    const cz_atlas *const *atlases = soft->descent->couple->atlases;
    soft->descent->visit(soft->descent, atlases[0]->places[soft->swapped ? theirs : ours],
                         atlases[1]->places[soft->swapped ? ours : theirs]);
    walk->limit = with_room(soft->descent);
}

void cz_descend_whole(cz_descent *descent)
{
    const cz_couple *couple = descent->couple;
    const cz_geometry *const *deformed = couple->deformed;
    soft_descent soft = {{relay, with_room(descent), descent->nearest_first, 0}, descent, !deformed[0]};
    if (deformed[0] && deformed[1]) {
        const cz_soft *ours = deformed[0]->soft;
        const cz_soft *theirs = deformed[1]->soft;
        cz_finder_pairs(&ours->finder, &theirs->finder, &couple->rotation,
                        cz_sub(cz_couple_from(couple, 1, theirs->centre), ours->centre), &soft.walk);
    } else if (deformed[0]) {
        cz_soft_mesh_pairs(deformed[0]->soft, cz_couple_mesh(couple, 1), &couple->rotation, couple->shift,
                           &soft.walk);
    } else if (deformed[1]) {
        cz_mat3 back = cz_mat3_transposed(&couple->rotation);
        cz_soft_mesh_pairs(deformed[1]->soft, cz_couple_mesh(couple, 0), &back,
                           cz_couple_into(couple, 1, (cz_vec3){0, 0, 0}), &soft.walk);
    } else {
        cz_branch roots[2] = {cz_atlas_root(couple->atlases[0]), cz_atlas_root(couple->atlases[1])};
        cz_descend(descent, &roots[0], &roots[1]);
    }
    descent->nodes += soft.walk.steps;
}

void cz_nearest_offer(cz_nearest *best, const cz_foothold *holds, double distance)
{
    if (distance < best->descent.limit ||
        (distance == best->descent.limit &&
         (!best->found ||
          cz_pair_order(holds[0].place, holds[1].place, best->holds[0].place, best->holds[1].place) < 0))) {
        best->found = true;
        best->descent.limit = distance;
        best->holds[0] = holds[0];
        best->holds[1] = holds[1];
    }
}

static void visit(cz_descent *descent, uint32_t place_a, uint32_t place_b)
{
    cz_couple *couple = descent->couple;
    cz_foothold holds[2] = {cz_foothold_on(couple, 0, place_a), cz_foothold_on(couple, 1, place_b)};
    cz_nearest_offer((cz_nearest *)descent, holds, cz_footholds_meet(couple, holds));
}

cz_nearest cz_nearest_start(cz_couple *couple, double limit)
{
    return (cz_nearest){.descent = {visit, couple, limit, .nearest_first = true}};
}

void cz_nearest_search(cz_nearest *best, int side, const cz_branch *branch)
{
    cz_branch root = cz_atlas_root(best->descent.couple->atlases[!side]);
    cz_descend(&best->descent, side ? &root : branch, side ? branch : &root);
}

bool cz_nearest_take(cz_nearest *best, cz_minimum *gap)
{
    if (best->found) {
        cz_foothold_classify(best->descent.couple, &best->holds[0]);
        cz_foothold_classify(best->descent.couple, &best->holds[1]);
        *gap = cz_minimum_of(best->descent.couple, best->holds, true);
    }
    return best->found;
}
