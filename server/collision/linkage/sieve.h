/* Eight configurations of a linkage at once, in single precision, with each body in a box. It bounds the
 * pairs' distances from below, and gives poses that are good enough for most proofs. No answer depends on its
 * bits. */
#ifndef CZ_COLLISION_LINKAGE_SIEVE_H
#define CZ_COLLISION_LINKAGE_SIEVE_H

#include "server/base/arena.h"
#include "server/base/array.h"
#include "server/collision/convex/floats.h"
#include "server/collision/linkage/joints.h"
#include "server/collision/linkage/judge.h"

typedef struct cz_rough_pose {
    cz_floats3 position; /* from the sieve's centre */
    cz_floats3 turn;     /* and with the next, a quaternion */
    cz_floats turn_w;
} cz_rough_pose;

typedef struct cz_rough_joint {
    cz_rough_pose origin;
    cz_rough_pose swing; /* what its motion adds to that: for a metre, or times the sine of half its angle */
    cz_rough_pose pose;
} cz_rough_joint;

/* A body's box. A plane's has only its third axis, and its centre on the surface. */
typedef struct cz_casing {
    cz_floats3 centre, axes[3];
    cz_floats half[3];
    float radius;
    bool plane;
    uint32_t joint;      /* or CZ_NONE for a body that stands */
    cz_rough_pose local; /* in that joint's frame */
} cz_casing;

typedef struct cz_sieve {
    const cz_joint *joints;
    size_t joint_count;
    cz_vec3 centre;
    double error; /* of a pair's distance, in the sieve's own poses or boxes */
    cz_rough_joint *rough;
    cz_casing *casings;
    size_t casing_count;
    cz_indices pairs; /* 2 casings for each, of which the first does not stand */
} cz_sieve;

/* For joints whose bodies stay in a ball, with no value beyond `largest`. False if single precision is too
 * coarse for that. */
bool cz_sieve_suits(cz_sieve *sieve, const cz_joint *joints, size_t count, cz_ball range, double largest);

/* Then makes room for so many bodies. False when memory has run out. */
bool cz_sieve_open(cz_sieve *sieve, size_t bodies, cz_arena *arena);

/* Adds a body on a joint, or with CZ_NONE one that stands at the pose. Its box clears it by `slack`. */
void cz_sieve_add(cz_sieve *sieve, const cz_geometry *geometry, uint32_t joint, const cz_pose *pose,
                  double slack);

cz_pose cz_sieve_pose(const cz_sieve *sieve, uint32_t joint, unsigned lane);

/* A lane takes the configuration at that many times `width` values in. Those from `count` on repeat the
 * first. */
typedef void cz_sieve_place_routine(cz_sieve *sieve, const double *values, size_t width, size_t count);

/* Goes on from `pair` to the first before `end` that may be within `limit` in one of `*lanes`, and leaves the
 * bits of only those. It gives `end` if there is none. The limit is not negative. */
typedef size_t cz_sieve_next_routine(const cz_sieve *sieve, size_t pair, size_t end, double limit,
                                     unsigned *lanes);

/* For each pair before `end`: the square of a distance that, less the error, it is at least apart, or else 0.
 */
typedef void cz_sieve_gaps_routine(const cz_sieve *sieve, size_t end, cz_floats *gaps);

/* The three that follow choose between the two builds. */
cz_sieve_place_routine cz_sieve_place, cz_sieve_place_portable, cz_sieve_place_avx2;
cz_sieve_next_routine cz_sieve_next, cz_sieve_next_portable, cz_sieve_next_avx2;
cz_sieve_gaps_routine cz_sieve_gaps, cz_sieve_gaps_portable, cz_sieve_gaps_avx2;

#endif
