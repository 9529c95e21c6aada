/* What a worker does for such a pair in a tick, but for the bodies' bounds. */
#include <stdlib.h>

#include "server/collision/mesh/deformed.h"
#include "server/collision/sites.h"
#include "tests/bench/common/program.h"
#include "tests/bench/deforming/engine.h"

const char *const deforming_ways[] = {[CZ_ACCELERATOR_TREE] = "tree", [CZ_ACCELERATOR_GRID] = "grid", NULL};

struct deforming_pair {
    cz_geometry *rigid[2], *soft[2];
    cz_sites sites;
};

static void need(bool had_memory)
{
    if (!had_memory) {
        bench_fail("out of memory");
    }
}

deforming_pair *deforming_create(int way, const cz_shape_def meshes[2], bool both_deform)
{
    deforming_pair *pair = bench_allocate(1, sizeof *pair);
    for (int side = 0; side < 2; side++) {
        cz_shape_def def = meshes[side];
        def.accelerator = (cz_accelerator)way;
        bench_check(cz_geometry_build(&def, &pair->rigid[side], &bench_error));
        if (side <= both_deform) {
            pair->soft[side] = cz_deformed_create(pair->rigid[side]);
            need(pair->soft[side]);
            deforming_refit(pair, side, def.vertices);
        }
    }
    return pair;
}

void deforming_refit(deforming_pair *pair, int side, const double *vertices)
{
    need(cz_deformed_set(pair->soft[side], vertices, NULL, false));
}

size_t deforming_collide(deforming_pair *pair, uint64_t *keys)
{
    static const cz_pose origin = {.orientation[3] = 1};
    const cz_geometry *other = pair->soft[1] ? pair->soft[1] : pair->rigid[1];
    need(cz_pair_sites(pair->soft[0], &origin, other, &origin, 0, NULL, &pair->sites));
    for (size_t i = 0; i < pair->sites.list.count; i++) {
        const uint32_t *triangles = pair->sites.list.items[i].features[0];
        *keys += deforming_key(triangles[0], triangles[1]);
    }
    return pair->sites.list.count;
}

void deforming_free(deforming_pair *pair)
{
    for (int side = 0; side < 2; side++) {
        cz_geometry_free(pair->soft[side]);
        cz_geometry_free(pair->rigid[side]);
    }
    cz_sites_free(&pair->sites);
    free(pair);
}
