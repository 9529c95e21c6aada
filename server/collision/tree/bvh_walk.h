/* The walks of bvh.h, in both builds. */
#ifndef CZ_COLLISION_TREE_BVH_WALK_H
#define CZ_COLLISION_TREE_BVH_WALK_H

#include "server/collision/tree/bvh.h"

typedef void cz_bvh_sweep_routine(const cz_bvh *tree, const cz_box *box, const cz_vec3 *direction,
                                  cz_bvh_walk *walk);
typedef void cz_bvh_near_routine(const cz_bvh *tree, const cz_box *box, cz_bvh_walk *walk);

cz_bvh_sweep_routine cz_bvh_sweep_portable, cz_bvh_sweep_avx2;
cz_bvh_near_routine cz_bvh_near_portable, cz_bvh_near_avx2;

#endif
