/* Checks of what the service claims about two solids, or a solid and a ray, with the verifier's geometry. */
#ifndef CZ_LOAD_PROOF_H
#define CZ_LOAD_PROOF_H

#include <collizone/shape.h>

#include "client/load/solid.h"

typedef struct cz_load_placed {
    const cz_load_solid *solid;
    const cz_shape *adviser; /* the library's shape, which only ever suggests a direction */
    cz_pose pose;
    cz_mat3 rotation;
} cz_load_placed;

cz_load_placed cz_load_place(const cz_load_solid *solid, const cz_shape *adviser, cz_pose pose);

typedef struct cz_load_claim {
    double distance;
    cz_vec3 normal; /* from a to b */
    const cz_contact_point *points;
    size_t point_count;
} cz_load_claim;

/* What is wrong with a claim that two solids are so far apart, and within `margin`; NULL if nothing is.
 * `sampled` is set if the depth could not be proved the least, but no direction that was tried has less. */
const char *cz_load_fault_of_contact(const cz_load_placed *a, const cz_load_placed *b,
                                     const cz_load_claim *claim, double margin, bool *sampled);

/* Whether a direction proves that their signed distance is at least this, within the tolerance. */
bool cz_load_are_apart(const cz_load_placed *a, const cz_load_placed *b, double distance);

/* Whether a segment goes into the solid by more than the tolerance. `direction` is unit. */
bool cz_load_ray_enters(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction, double length);

/* What is wrong with a claim that a ray stops on this body; NULL if nothing is. */
const char *cz_load_fault_of_ray(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction,
                                 double distance, cz_vec3 point, cz_vec3 normal);

#endif
