/* A mesh's tree against another's, or against one box. */
#ifndef CZ_COLLISION_MESH_WALK_H
#define CZ_COLLISION_MESH_WALK_H

#include "server/collision/mesh/mesh.h"

typedef struct cz_mesh_walk {
    /* Both triangles are in the first mesh's frame. Against a box the second is NULL. */
    void (*visit)(struct cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *ours,
                  const cz_tri *theirs);
    const cz_mesh *ours, *theirs; /* the second is NULL for a box */
    cz_vec3 half;                 /* of that box, about the other's origin */
    cz_mat3 rotation;             /* a point x of the other's frame is at rotation x + shift */
    cz_vec3 shift;

    /* Every pair within this distance is visited, thickness aside. A visit may lower it, or end the walk with
     * minus infinity. */
    double limit;
    bool nearest_first; /* pays if the limit falls */
    cz_effort effort;
    cz_effort most_effort; /* the walk ends at its first visit past this */
} cz_mesh_walk;

typedef void cz_mesh_walk_routine(cz_mesh_walk *walk);
cz_mesh_walk_routine cz_mesh_walk_portable, cz_mesh_walk_avx2;

#endif
