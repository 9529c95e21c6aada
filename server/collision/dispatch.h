/* The narrow phase: one routine for each two classes of geometry. */
#ifndef CZ_COLLISION_DISPATCH_H
#define CZ_COLLISION_DISPATCH_H

#include "server/base/sites.h"
#include "server/collision/geometry.h"

/* What a pair remembers from one tick to the next. Zeroed to start; it has no padding, travels with the
 * pair as plain 64-bit words, and no value makes a query stray in memory. Most pairs read only its first
 * three. */
typedef struct cz_pair_hint {
    uint64_t words[12];
} cz_pair_hint;

/* False for a pairing that has no routine, such as two planes. */
bool cz_pair_supported(const cz_geometry *a, const cz_geometry *b);

/* Whether one contact says all, so that the pair needs no sites. */
bool cz_pair_is_convex(const cz_geometry *a, const cz_geometry *b);

/* True, with the contact filled, when the signed distance is at most `margin`, which may be infinite.
 * The quaternions are unit. `hint` may be NULL for a single query. */
bool cz_pair_contact(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                     double margin, cz_pair_hint *hint, cz_contact *contact);

/* Replaces the sites with those of any supported pair that are within the margin, the least first. Convex
 * bodies have one at most. False when memory has run out. */
bool cz_pair_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                   double margin, cz_pair_hint *hint, cz_sites *sites);

/* For a question with no margin: the sites that touch, or else the nearest. A supported pair has at least
 * one. False when memory has run out. */
bool cz_pair_closest_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                           const cz_pose *pose_b, cz_sites *sites);

/* A contact with only its witness. */
typedef struct cz_distance {
    double distance, tolerance;
    cz_vec3 normal; /* from a to b */
    cz_vec3 on_a, on_b;
    uint32_t features[2]; /* the triangle or part on a and on b, or CZ_NO_FEATURE */
    bool converged;
} cz_distance;

/* As cz_pair_contact, but quicker. The margin decides whether there is an answer, and leaves the bits of one
 * that is within it by more than its tolerance and rounding as they would be with none. */
bool cz_pair_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                      const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                      cz_effort *effort);

/* The distance, but 0 for bodies that touch or overlap, and infinite past a limit that is not negative.
 * Meshes stop at their first overlap. */
double cz_pair_clearance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                         const cz_pose *pose_b, double limit);

#endif
