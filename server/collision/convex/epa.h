/* The expanding polytope algorithm (van den Bergen, 2001) on a small flat polytope. It checks its own work,
 * and leaves to exact_epa.h whatever it cannot prove. */
#ifndef CZ_COLLISION_CONVEX_EPA_H
#define CZ_COLLISION_CONVEX_EPA_H

#include "server/collision/convex/cage.h"

typedef enum cz_epa_result {
    CZ_EPA_SOLVED, /* the answer's separation and simplex are set */
    CZ_EPA_APART,  /* the cores do not overlap; the answer's simplex is a triangle for GJK to go on from */
    CZ_EPA_GAVE_UP
} cz_epa_result;

#define cz_epa CZ_VARIANT(cz_epa)
#define cz_epa_confirm CZ_VARIANT(cz_epa_confirm)
#define cz_epa_resume CZ_VARIANT(cz_epa_resume)

/* Each leaves the polytope that proved its answer in the cage. For the first two that may be NULL. */

/* Starts from the answer's simplex: any three or four points of the difference, around the origin or not. */
cz_epa_result cz_epa(const cz_convex_pair *pair, cz_local_answer *answer, cz_cage *cage);

/* Starts from a depth that is least locally, and proves it the least of all or finds the one that is. */
cz_epa_result cz_epa_confirm(const cz_convex_pair *pair, cz_local_answer *answer, cz_cage *cage);

/* Starts from the cage, and from a depth that is least locally if there is one. Either it solves the pair, or
 * it gives up and leaves the answer as it was. */
cz_epa_result cz_epa_resume(const cz_convex_pair *pair, bool has_answer, cz_local_answer *answer,
                            cz_cage *cage);

#endif
