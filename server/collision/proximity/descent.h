/* Two rigid bodies' trees against each other, from any two branches, with their normal cones. */
#ifndef CZ_COLLISION_PROXIMITY_DESCENT_H
#define CZ_COLLISION_PROXIMITY_DESCENT_H

#include "server/collision/proximity/couple.h"

typedef struct cz_descent {
    void (*visit)(struct cz_descent *descent, uint32_t place_a, uint32_t place_b);
    cz_couple *couple;
    /* Every two triangles within this distance are visited, if they cross or may have a local minimum. A
     * visit may lower it, or end the descent with minus infinity. */
    double limit;
    bool nearest_first; /* for a limit that falls. The cones are then not used */
    uint64_t nodes;     /* opened so far */
} cz_descent;

typedef void cz_descend_routine(cz_descent *descent, const cz_branch *a, const cz_branch *b);
cz_descend_routine cz_descend_portable, cz_descend_avx2;

#endif
