#include "server/collision/proximity/slide.h"

#include "server/base/id_map.h"
#include "server/collision/classes.h"
#include "server/collision/mesh/walk.h"
#include "server/collision/proximity/nearest.h"

enum {
    MOST_FOLLOWED_TRIANGLES = 64
};

static double meet_and_classify(cz_couple *couple, cz_foothold *holds)
{
    double distance = cz_footholds_meet(couple, holds);
    cz_foothold_classify(couple, &holds[0]);
    cz_foothold_classify(couple, &holds[1]);
    return distance;
}

static void take_hold(const cz_couple *couple, const cz_pion *pion, cz_foothold *holds)
{
    holds[0] = cz_foothold_on(couple, 0, pion->ends[0].place);
    holds[1] = cz_foothold_on(couple, 1, pion->ends[1].place);
}

void cz_snap(cz_couple *couple, cz_pion *pion)
{
    cz_foothold holds[2];
    take_hold(couple, pion, holds);
    meet_and_classify(couple, holds);
    cz_pion snapped = cz_minimum_of(couple, holds, false).pion;
    *pion = snapped.square < pion->square ? snapped : *pion;
}

/* Both new triangles have the old points, so a step cannot lengthen it. */
static bool slide_over_triangles(cz_couple *couple, uint64_t last_test, cz_minimum *gap)
{
    cz_foothold holds[2];
    take_hold(couple, &gap->pion, holds);
    for (double before = INFINITY;;) {
        double distance = meet_and_classify(couple, holds);
        if (distance <= couple->rounding || distance >= before) {
            *gap = cz_minimum_of(couple, holds, true);
            return true;
        }
        cz_outlook outlooks[2] = {cz_foothold_look(couple, 0, &holds[0], holds[1].point, true),
                                  cz_foothold_look(couple, 1, &holds[1], holds[0].point, true)};
        bool rests = outlooks[0].downhill == CZ_NONE && outlooks[1].downhill == CZ_NONE;
        if (rests || couple->tests >= last_test) {
            *gap = cz_minimum_of(couple, holds, cz_outlooks_are_level(&outlooks[0], &outlooks[1]));
            return rests;
        }
        for (int side = 0; side < 2; side++) {
            if (outlooks[side].downhill != CZ_NONE) {
                holds[side] = cz_foothold_on(couple, side, outlooks[side].downhill);
            }
        }
        before = distance;
    }
}

static void put_end(cz_couple *couple, int side, const cz_foothold *hold, cz_pion *pion)
{
    pion->ends[side] = cz_foothold_locus(hold);
    pion->at[side] = cz_couple_point(couple, side, &pion->ends[side]);
    cz_pion_measure(couple, pion);
}

static cz_foothold foot_on(cz_couple *couple, int side, uint32_t place, cz_vec3 target)
{
    cz_foothold hold = cz_foothold_on(couple, side, place);
    hold.point = cz_tri_nearest(&hold.tri, target);
    cz_foothold_classify(couple, &hold);
    couple->tests++;
    return hold;
}

void cz_put_end(cz_couple *couple, int side, uint32_t place, cz_pion *pion)
{
    cz_foothold hold = foot_on(couple, side, place, pion->at[!side]);
    put_end(couple, side, &hold, pion);
}

void cz_follow(cz_couple *couple, int side, cz_pion *pion)
{
    cz_vec3 target = pion->at[!side];
    cz_foothold hold = foot_on(couple, side, pion->ends[side].place, target);
    for (int step = 0;
         step < MOST_FOLLOWED_TRIANGLES && cz_length(cz_sub(target, hold.point)) > couple->rounding; step++) {
        uint32_t next = cz_foothold_look(couple, side, &hold, target, true).downhill;
        if (next == CZ_NONE) {
            break;
        }
        hold = foot_on(couple, side, next, target);
    }
    put_end(couple, side, &hold, pion);
}

typedef struct aiming {
    cz_mesh_walk walk; /* first, so that a visit finds the rest */
    uint32_t triangle;
} aiming;

static void try_foot(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *tri, const cz_tri *none)
{
    (void)none;
    double distance = cz_length(cz_sub(cz_tri_nearest(tri, walk->shift), walk->shift));
    if (distance < walk->limit) {
        walk->limit = distance;
        ((aiming *)walk)->triangle = indices[0];
    }
}

bool cz_aim(cz_couple *couple, int side, double limit, cz_pion *pion)
{
    static cz_mesh_walk_routine *const walk[2] = CZ_BOTH_BUILDS(cz_mesh_walk);
    aiming search = {{.visit = try_foot,
                      .ours = cz_couple_mesh(couple, side),
                      .rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                      .shift = cz_couple_into(couple, side, pion->at[!side]),
                      .limit = limit,
                      .nearest_first = true,
                      .most_effort = UINT64_MAX},
                     CZ_NONE};
    walk[cz_simd_enabled()](&search.walk);
    couple->tests += search.walk.effort / CZ_BOXES_EFFORT;
    if (search.triangle == CZ_NONE) {
        return false;
    }
    cz_put_end(couple, side, couple->atlases[side]->places[search.triangle], pion);
    return true;
}

static bool search_around(cz_couple *couple, const cz_regions *regions, cz_minimum *gap)
{
    int side = !couple->atlases[0]->is_cloud;
    cz_branches near = {0};
    cz_nearest best = cz_nearest_start(couple, sqrt(gap->pion.square) - couple->rounding);
    couple->out_of_memory |=
        !cz_branches_near(couple->atlases[side], cz_couple_into(couple, side, gap->pion.at[side]),
                          regions[side].radius, regions[side].radius / 2, &near);
    for (size_t i = 0; i < near.count; i++) {
        cz_nearest_search(&best, side, &near.items[i]);
    }
    cz_array_free(&near);
    couple->tests += best.descent.nodes;
    return cz_nearest_take(&best, gap);
}

/* Against a deformed mesh, which has no tree, the cloud's end only jumps to the point nearest the other. */
static bool jump(cz_couple *couple, cz_minimum *gap)
{
    int side = !couple->atlases[0]->is_cloud;
    return cz_aim(couple, side, sqrt(gap->pion.square) - couple->rounding, &gap->pion);
}

static bool slide_over_cloud(cz_couple *couple, const cz_regions *regions, uint64_t last_test,
                             cz_minimum *gap)
{
    bool rigid = cz_couple_is_rigid(couple, 0) && cz_couple_is_rigid(couple, 1);
    for (double before = INFINITY; slide_over_triangles(couple, last_test, gap); before = gap->pion.square) {
        cz_minimum moved = *gap;
        if (gap->pion.square >= before || gap->pion.square == 0 ||
            !(rigid ? search_around(couple, regions, &moved) : jump(couple, &moved))) {
            return true;
        }
        gap->pion.ends[0] = moved.pion.ends[0];
        gap->pion.ends[1] = moved.pion.ends[1];
    }
    return false;
}

bool cz_slide(cz_couple *couple, const cz_regions *regions, uint64_t last_test, cz_minimum *gap)
{
    cz_pion start = gap->pion;
    bool rests = cz_couple_has_cloud(couple) ? slide_over_cloud(couple, regions, last_test, gap)
                                             : slide_over_triangles(couple, last_test, gap);
    if (cz_couple_has_patches(couple)) {
        cz_pion_express(couple, &start);
        gap->pion = start.square < gap->pion.square ? start : gap->pion;
        cz_polish(couple, &gap->pion);
    }
    return rests;
}
