#include "server/collision/convex/search.h"

#include <string.h>

#include "server/collision/convex/exact_epa.h"
#include "server/collision/convex/gjk.h"

void cz_search(const cz_convex_pair *pair, cz_pair_hint *hint, cz_separation *separation)
{
    cz_vec3 axis = {0, 0, 0};
    if (hint) {
        memcpy(&axis, hint->words, sizeof axis);
    }
    if (!(fabs(cz_dot(axis, axis) - 1) < 0.5)) {
        axis = cz_dot(pair->offset, pair->offset) > CZ_NO_LENGTH ? pair->offset : (cz_vec3){0, 0, 1};
    }
    axis = cz_unit(axis);
    cz_simplex simplex = {.count = 1};
    cz_pair_support(pair, axis, &simplex.vertices[0]);
    cz_separation_set(separation, axis, &simplex.vertices[0]);
    if (separation->gap <= pair->limit && !cz_gjk(pair, &simplex, separation)) {
        cz_exact_epa(pair, &simplex, separation);
    }
    if (hint) {
        memcpy(hint->words, &separation->normal, sizeof axis);
    }
}
