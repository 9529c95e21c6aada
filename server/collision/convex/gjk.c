/* Two loops share one test for the end, which proves the answer whichever found it. The quick one has no
 * branch that depends on the simplex; the careful one takes over where rounding stops it. */
#include "server/collision/convex/gjk.h"

#include "server/collision/convex/simplex.h"

#define QUICK_STEPS 24

/* Far more than any pair has been seen to need. */
#define CAREFUL_STEPS 256

/* Newton's method is first tried when the bounds on the distance are this close, as a share of the pair's
 * size, and after a failure when they have closed by this factor. */
#define FIRST_TRY 0.03
#define NEXT_TRY 0.25

/* The quick loop does not trust a triangle or a tetrahedron whose squared sine is below this. */
#define THIN 1e-8

typedef enum outcome {
    SETTLED,
    OVERLAP,
    UNSURE
} outcome;

/* The last three points that mattered, one to a lane. A point may fill several lanes, and have no weight. */
typedef struct fan {
    cz_lanes3 points;
    const cz_vertex *vertices[3];
    double weights[3];
} fan;

CZ_INLINE cz_lanes next_lane(cz_lanes a)
{
    return __builtin_shufflevector(a, a, 1, 2, 0, 1);
}

CZ_INLINE void fan_to_simplex(const fan *kept, cz_simplex *simplex)
{
    int count = 0;
    for (int i = 0; i < 3; i++) {
        simplex->vertices[count] = *kept->vertices[i];
        simplex->weights[count] = kept->weights[i];
        count += kept->weights[i] > 0;
    }
    simplex->count = count;
}

/* Whether the tetrahedron with these edges from `apex` clearly holds the origin, and if so with what weights.
 */
CZ_INLINE bool holds_origin(cz_lanes3 apex, cz_lanes3 edges, cz_lanes3 next, cz_lanes squares,
                            double weights[3])
{
    cz_lanes3 areas = cz_lanes3_cross(edges, next);
    cz_lanes volume =
        cz_lanes3_dot(areas, (cz_lanes3){next_lane(next.x), next_lane(next.y), next_lane(next.z)});
    cz_lanes shares = -cz_lanes3_dot(areas, apex) * volume;
    double squared = volume[0] * volume[0];
    if (cz_lanes_above(shares, cz_lanes_all(0)) != 0xf || shares[0] + shares[1] + shares[2] >= squared ||
        squared <= THIN * squares[0] * squares[1] * squares[2] + CZ_NO_LENGTH) {
        return false;
    }
    shares = next_lane(shares) / squared;
    for (int i = 0; i < 3; i++) {
        weights[i] = shares[i];
    }
    return true;
}

/* Finds the nearest point of the three triangles and three edges that meet at the new vertex, all at once,
 * and puts the vertex in the lane that has no part in it. False if they hold the origin. */
CZ_INLINE bool advance(fan *kept, const cz_vertex *added, cz_vec3 *nearest)
{
    cz_lanes zero = cz_lanes_all(0);
    cz_lanes3 apex = cz_lanes3_all(added->point);
    cz_lanes3 edges = cz_lanes3_sub(kept->points, apex);
    cz_lanes3 next = {next_lane(edges.x), next_lane(edges.y), next_lane(edges.z)};
    cz_lanes squares = cz_lanes3_dot(edges, edges);
    if (holds_origin(apex, edges, next, squares, kept->weights)) {
        return false;
    }
    cz_lanes pulls = -cz_lanes3_dot(edges, apex);
    cz_lanes skews = cz_lanes3_dot(edges, next);
    cz_lanes product = squares * next_lane(squares);
    cz_lanes determinants = product - skews * skews;
    cz_lanes first = pulls * next_lane(squares) - next_lane(pulls) * skews;
    cz_lanes second = next_lane(pulls) * squares - pulls * skews;
    cz_lanes room = cz_lanes_min(cz_lanes_min(first, second),
                                 cz_lanes_min(determinants - first - second, determinants - THIN * product));
    cz_lanes inverse = 1 / cz_lanes_where_above(room, zero, determinants, squares + CZ_NO_LENGTH);
    first =
        cz_lanes_where_above(room, zero, first, cz_lanes_min(cz_lanes_max(pulls, zero), squares)) * inverse;
    second = cz_lanes_where_above(room, zero, second, zero) * inverse;
    cz_lanes3 found = {apex.x + edges.x * first + next.x * second, apex.y + edges.y * first + next.y * second,
                       apex.z + edges.z * first + next.z * second};
    uint32_t best =
        cz_tag_of(cz_lanes_least(cz_lanes_tagged(cz_lanes3_dot(found, found), (cz_lane_bits){0, 1, 2, 0})));
    *nearest = (cz_vec3){found.x[best], found.y[best], found.z[best]};

    static const uint8_t after[4] = {1, 2, 0, 1};
    static const cz_lanes lane_of[3] = {{1, 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    uint32_t spare = after[best + 1];
    kept->weights[best] = first[best];
    kept->weights[after[best]] = second[best];
    kept->weights[spare] = 1 - first[best] - second[best];
    kept->vertices[spare] = added;
    kept->points = (cz_lanes3){cz_lanes_where_above(lane_of[spare], zero, apex.x, kept->points.x),
                               cz_lanes_where_above(lane_of[spare], zero, apex.y, kept->points.y),
                               cz_lanes_where_above(lane_of[spare], zero, apex.z, kept->points.z)};
    return true;
}

/* A failure leaves the answer spoilt. */
static bool finish_by_newton(const cz_convex_pair *pair, cz_vec3 normal, cz_local_answer *answer)
{
    return cz_newton(pair, &normal, answer->simplex.vertices, answer->simplex.count, answer) &&
           answer->separation.gap >= 0;
}

/* `nearest` is the nearest point of the answer's simplex, which has been reduced. */
CZ_INLINE outcome search_quickly(const cz_convex_pair *pair, cz_vec3 nearest, cz_local_answer *answer)
{
    cz_simplex *simplex = &answer->simplex;
    cz_vertex found[3 + QUICK_STEPS];
    fan kept;
    for (int i = 0; i < 3; i++) {
        found[i] = simplex->vertices[i < simplex->count ? i : 0];
        kept.vertices[i] = &found[i];
        kept.weights[i] = i < simplex->count ? simplex->weights[i] : 0;
    }
    kept.points = cz_lanes3_of(&found[0].point, &found[1].point, &found[2].point, &found[0].point);
    double try_below = pair->smooth ? FIRST_TRY * pair->size : 0;
    double last_distance = INFINITY;
    for (cz_vertex *support = &found[3]; support < &found[3 + QUICK_STEPS]; support++) {
        double distance = cz_length(nearest);
        if (!(distance > pair->accuracy && distance < last_distance)) {
            break;
        }
        last_distance = distance;
        cz_pair_support(pair, cz_neg(nearest), support);
        /* The gap and the distance, times the distance. */
        double gap = cz_dot(nearest, support->point);
        double error = cz_dot(nearest, nearest) - gap;
        bool settled = (gap > pair->limit * distance) | (error <= pair->accuracy * distance);
        if (settled | ((error < try_below * distance) & (gap > 0))) {
            cz_separation_set(&answer->separation, cz_scale(nearest, -1 / distance), support);
            fan_to_simplex(&kept, simplex);
            answer->separation.on_a = cz_simplex_on_a(simplex);
            answer->separation.converged = true;
            if (answer->separation.gap > pair->limit || error <= pair->accuracy * distance ||
                (!settled && finish_by_newton(pair, answer->separation.normal, answer))) {
                return SETTLED;
            }
            try_below = pair->smooth ? NEXT_TRY * error / distance : 0;
        }
        if (!advance(&kept, support, &nearest)) {
            for (int i = 0; i < 3; i++) {
                simplex->vertices[i] = *kept.vertices[i];
                simplex->weights[i] = kept.weights[i];
            }
            simplex->vertices[3] = *support;
            simplex->weights[3] = 1 - kept.weights[0] - kept.weights[1] - kept.weights[2];
            simplex->count = 4;
            return OVERLAP;
        }
    }
    fan_to_simplex(&kept, simplex);
    return UNSURE;
}

static bool search_carefully(const cz_convex_pair *pair, cz_simplex *simplex, cz_separation *separation)
{
    double least_error = INFINITY;
    for (int step = 0; step < CAREFUL_STEPS; step++) {
        cz_vec3 nearest = cz_simplex_reduce(simplex);
        double distance = cz_length(nearest);
        if (simplex->count == 4 || distance <= pair->accuracy) {
            return false;
        }
        cz_vertex *support = &simplex->vertices[simplex->count];
        cz_vec3 normal = cz_scale(nearest, -1 / distance);
        cz_pair_support(pair, normal, support);
        double gap = -cz_dot(normal, support->point);
        if (gap > pair->limit || distance - gap < least_error) {
            least_error = distance - gap;
            cz_separation_set(separation, normal, support);
            separation->on_a = cz_simplex_on_a(simplex);
            separation->converged = least_error <= 4 * pair->accuracy;
            if (gap > pair->limit || least_error <= pair->accuracy) {
                return true;
            }
        }
        simplex->count++;
    }
    simplex->count--;
    return true;
}

bool cz_gjk(const cz_convex_pair *pair, cz_local_answer *answer)
{
    cz_vec3 nearest = cz_simplex_reduce(&answer->simplex);
    outcome reached = search_quickly(pair, nearest, answer);
    return reached == UNSURE ? search_carefully(pair, &answer->simplex, &answer->separation)
                             : reached == SETTLED;
}
