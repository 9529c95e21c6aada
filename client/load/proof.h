/* Checks of what the service claims about two solids, or a solid and a ray, with the verifier's geometry. */
#ifndef CZ_LOAD_PROOF_H
#define CZ_LOAD_PROOF_H

#include "client/load/solid.h"

typedef struct cz_load_claim {
    double distance;
    cz_vec3 normal; /* from a to b */
    const cz_contact_point *points;
    size_t point_count;
} cz_load_claim;

/* What is wrong with a claim that two solids are so far apart, and within `margin`; NULL if nothing is.
 * `undecided` is set if the depth was neither proved the least nor refuted. */
const char *cz_load_fault_of_contact(const cz_load_placed *a, const cz_load_placed *b,
                                     const cz_load_claim *claim, double margin, bool *undecided);

/* Whether a contact proves that their signed distance is at most this, within the tolerance. */
bool cz_load_are_within(const cz_load_placed *a, const cz_load_placed *b, double distance);

/* Whether a direction proves that their signed distance is at least this, within the tolerance. */
bool cz_load_are_apart(const cz_load_placed *a, const cz_load_placed *b, double distance);

/* Whether a segment goes into the solid by more than the tolerance. `direction` is unit. */
bool cz_load_ray_enters(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction, double length);

/* What is wrong with a claim that a ray stops on this body; NULL if nothing is. */
const char *cz_load_fault_of_ray(const cz_load_placed *body, cz_vec3 origin, cz_vec3 direction,
                                 double distance, cz_vec3 point, cz_vec3 normal);

#endif
