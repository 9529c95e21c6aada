#include "server/collision/convex/gjk.h"

#include "server/collision/convex/simplex.h"

/* Far more than any pair has been seen to need. */
#define MAX_STEPS 256

bool cz_gjk(const cz_convex_pair *pair, cz_simplex *simplex, cz_separation *separation)
{
    double least_error = INFINITY;
    for (int step = 0; step < MAX_STEPS; step++) {
        cz_vec3 nearest = cz_simplex_reduce(simplex);
        double distance = cz_length(nearest);
        if (simplex->count == 4 || distance <= pair->accuracy) {
            return false;
        }
        cz_vertex *support = &simplex->vertices[simplex->count];
        cz_pair_support(pair, cz_neg(nearest), support);
        cz_vec3 normal = cz_scale(nearest, -1 / distance);
        double gap = -cz_dot(normal, support->point);
        if (gap > pair->limit) {
            cz_separation_set(separation, normal, support);
            return true;
        }
        if (distance - gap < least_error) {
            least_error = distance - gap;
            cz_separation_set(separation, normal, support);
            separation->on_a = cz_simplex_on_a(simplex);
            if (least_error <= pair->accuracy) {
                separation->converged = true;
                return true;
            }
        }
        simplex->count++;
    }
    simplex->count--;
    separation->converged = least_error <= 4 * pair->accuracy;
    return true;
}
