#include "server/collision/convex/gjk.h"

#include "server/collision/convex/simplex.h"

/* Far more than any pair has been seen to need. */
#define MAX_STEPS 256

/* Newton's method is first tried when the bounds on the distance are this close, as a share of the pair's
 * size, and after a failure when they have closed by this factor. */
#define FIRST_TRY 0.03
#define NEXT_TRY 0.25

bool cz_gjk(const cz_convex_pair *pair, cz_local_answer *answer)
{
    cz_simplex *simplex = &answer->simplex;
    cz_separation *separation = &answer->separation;
    double least_error = INFINITY;
    double try_below = pair->smooth ? FIRST_TRY * pair->size : 0;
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
        double error = distance - gap;
        /* The best so far matters only if rounding stops the search, which is soon after it gets this close.
         */
        if (error < least_error && (error <= 4 * pair->accuracy || step >= MAX_STEPS / 2)) {
            least_error = error;
            cz_separation_set(separation, normal, support);
            separation->on_a = cz_simplex_on_a(simplex);
            separation->converged = error <= 4 * pair->accuracy;
            if (error <= pair->accuracy) {
                return true;
            }
        }
        if (error < try_below && gap > 0) {
            try_below = NEXT_TRY * error;
            cz_local_answer found;
            if (cz_newton(pair, &normal, simplex->vertices, simplex->count, &found) &&
                found.separation.gap >= 0) {
                *answer = found;
                return true;
            }
        }
        simplex->count++;
    }
    simplex->count--;
    return true;
}
