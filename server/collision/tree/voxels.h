/* A finder's grid. The functions are those of finder.h. */
#ifndef CZ_COLLISION_TREE_VOXELS_H
#define CZ_COLLISION_TREE_VOXELS_H

#include "server/collision/tree/finder.h"

bool cz_voxels_update(cz_finder *finder);
void cz_voxels_near(const cz_finder *finder, cz_span span, cz_bvh_walk *walk);
void cz_voxels_sweep(const cz_finder *finder, cz_span span, cz_vec3 direction, cz_bvh_walk *walk);

#endif
