/* Whether two bodies are within a clearance, by proofs that cost far less than their distance. */
#ifndef CZ_COLLISION_LINKAGE_JUDGE_H
#define CZ_COLLISION_LINKAGE_JUDGE_H

#include "server/collision/geometry.h"

typedef enum cz_ruling {
    CZ_RULING_CLEAR,    /* their signed distance is at least the clearance */
    CZ_RULING_UNPROVED, /* only cz_pair_distance can tell */
    CZ_RULING_WITHIN    /* it is under the clearance by more than the doubt */
} cz_ruling;

typedef struct cz_trial {
    double clearance;
    double doubt; /* with twice the pair's tolerance or more, a ruling is what its distance would give */
    cz_effort effort;
} cz_trial;

typedef cz_ruling cz_judge_routine(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                   const cz_pose *pose_b, cz_trial *trial);

/* For any supported pairing. The other two are its routine for convex shapes and planes, in both builds. */
cz_judge_routine cz_pair_judge, cz_convex_judge_portable, cz_convex_judge_avx2;

/* Its routine for a rigid mesh, and another or a convex shape or a plane. */
cz_judge_routine cz_mesh_judge;

typedef struct cz_ball {
    cz_vec3 centre;
    double radius;
} cz_ball;

/* One that holds the shape, in its own frame. A plane's is infinite. */
cz_ball cz_geometry_ball(const cz_geometry *geometry);

#endif
