#include "client/load/depth.h"

/* A product of two cosines that is this near zero may have either sign. */
#define SIGN_ROUNDING 1e-12

enum {
    MOST_OPEN_PATCHES = 1024,
    MOST_PATCHES = 20 * 1000 /* a usual proof has a few hundred */
};

static bool parts_sooner(const cz_load_placed *a, const cz_load_placed *b, cz_vec3 direction, double depth)
{
    return cz_load_gap_along(a, b, direction) > -depth;
}

/* Whether some outward normal of the edge is square to the direction. */
static bool is_on_outline(const cz_load_edge *edge, cz_vec3 direction)
{
    return cz_dot(edge->sides[0], direction) * cz_dot(edge->sides[1], direction) <= SIGN_ROUNDING;
}

static bool a_face_parts_sooner(const cz_load_placed *a, const cz_load_placed *b, double depth)
{
    for (size_t i = 0; i < a->solid->faces.count; i++) {
        if (parts_sooner(a, b, cz_rotate(&a->rotation, a->solid->faces.items[i].normal), depth)) {
            return true;
        }
    }
    return false;
}

static bool two_edges_part_sooner(const cz_load_placed *a, const cz_load_placed *b, double depth)
{
    for (size_t j = 0; j < b->solid->edges.count; j++) {
        cz_load_edge theirs = b->solid->edges.items[j];
        cz_vec3 *vectors[] = {&theirs.direction, &theirs.sides[0], &theirs.sides[1]};
        for (size_t k = 0; k < CZ_COUNT_OF(vectors); k++) {
            *vectors[k] = cz_unrotate(&a->rotation, cz_rotate(&b->rotation, *vectors[k]));
        }
        for (size_t i = 0; i < a->solid->edges.count; i++) {
            const cz_load_edge *ours = a->solid->edges.items + i;
            if (!is_on_outline(ours, theirs.direction) || !is_on_outline(&theirs, ours->direction)) {
                continue;
            }
            cz_vec3 axis = cz_rotate(&a->rotation, cz_cross(ours->direction, theirs.direction));
            if (parts_sooner(a, b, axis, depth) || parts_sooner(a, b, cz_neg(axis), depth)) {
                return true;
            }
        }
    }
    return false;
}

/* A triangle of directions, with the furthest point of the Minkowski difference along each corner. */
typedef struct patch {
    cz_vec3 directions[3], points[3];
} patch;

/* Whether the mix of a patch's points with these weights is at least `depth` along all three corners. `reach`
 * has a row for each corner: how far each point is along it, beyond the depth. */
static bool mix_suffices(const cz_vec3 *reach, cz_vec3 weights)
{
    weights = weights.x + weights.y + weights.z < 0 ? cz_neg(weights) : weights;
    return weights.x >= 0 && weights.y >= 0 && weights.z >= 0 && !cz_vec3_is_zero(weights) &&
           cz_dot(reach[0], weights) >= 0 && cz_dot(reach[1], weights) >= 0 && cz_dot(reach[2], weights) >= 0;
}

/* A point of the difference that is so far along a patch's corners is so along every direction in it. The
 * best mix is the solution of a matrix game: one point, or two or three that make as many corners equal. */
static bool is_deep(const patch *tried, double depth)
{
    static const cz_vec3 only[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const cz_mat3 points = {{tried->points[0], tried->points[1], tried->points[2]}};
    cz_vec3 reach[3];
    for (size_t i = 0; i < 3; i++) {
        reach[i] = cz_sub(cz_rotate(&points, tried->directions[i]), (cz_vec3){depth, depth, depth});
    }
    for (size_t i = 0; i < 3; i++) {
        cz_vec3 difference = cz_sub(reach[i], reach[(i + 1) % 3]);
        if (mix_suffices(reach, only[i]) || mix_suffices(reach, cz_cross(difference, only[0])) ||
            mix_suffices(reach, cz_cross(difference, only[1])) ||
            mix_suffices(reach, cz_cross(difference, only[2]))) {
            return true;
        }
    }
    return mix_suffices(reach, cz_cross(cz_sub(reach[0], reach[1]), cz_sub(reach[0], reach[2])));
}

static bool set_corner(const cz_load_placed *a, const cz_load_placed *b, patch *of, size_t corner,
                       cz_vec3 direction, double depth)
{
    of->directions[corner] = cz_scale(direction, 1 / cz_length(direction));
    of->points[corner] = cz_load_difference_along(a, b, of->directions[corner]);
    return cz_dot(of->directions[corner], of->points[corner]) >= depth;
}

/* Returns the corner at which the longest side starts. */
static size_t longest_side(const patch *of)
{
    double cosines[3];
    for (size_t i = 0; i < 3; i++) {
        cosines[i] = cz_dot(of->directions[i], of->directions[(i + 1) % 3]);
    }
    size_t longer = cosines[1] < cosines[0];
    return cosines[2] < cosines[longer] ? 2 : longer;
}

/* Branch and bound over the sphere of directions, breadth first from its octants. */
static cz_load_finding cover_all_directions(const cz_load_placed *a, const cz_load_placed *b, double depth)
{
    patch open[MOST_OPEN_PATCHES];
    size_t end = 0;
    for (; end < 8; end++) {
        if (!set_corner(a, b, open + end, 0, (cz_vec3){end & 1 ? 1 : -1, 0, 0}, depth) ||
            !set_corner(a, b, open + end, 1, (cz_vec3){0, end & 2 ? 1 : -1, 0}, depth) ||
            !set_corner(a, b, open + end, 2, (cz_vec3){0, 0, end & 4 ? 1 : -1}, depth)) {
            return CZ_LOAD_REFUTED;
        }
    }
    for (size_t next = 0; next < end; next++) {
        patch whole = open[next % MOST_OPEN_PATCHES];
        if (is_deep(&whole, depth)) {
            continue;
        }
        if (end - next >= MOST_OPEN_PATCHES || end >= MOST_PATCHES) {
            return CZ_LOAD_UNDECIDED;
        }
        size_t from = longest_side(&whole);
        size_t to = (from + 1) % 3;
        patch half = whole;
        if (!set_corner(a, b, &half, from, cz_add(whole.directions[from], whole.directions[to]), depth)) {
            return CZ_LOAD_REFUTED;
        }
        whole.directions[to] = half.directions[from];
        whole.points[to] = half.points[from];
        open[end++ % MOST_OPEN_PATCHES] = half;
        open[end++ % MOST_OPEN_PATCHES] = whole;
    }
    return CZ_LOAD_PROVED;
}

cz_load_finding cz_load_prove_depth(const cz_load_placed *a, const cz_load_placed *b, double depth)
{
    if (a->solid->curved || b->solid->curved) {
        return cover_all_directions(a, b, depth);
    }
    /* Polytopes part soonest along a face's normal, or along the cross product of two edges. */
    return a_face_parts_sooner(a, b, depth) || a_face_parts_sooner(b, a, depth) ||
                   two_edges_part_sooner(a, b, depth)
               ? CZ_LOAD_REFUTED
               : CZ_LOAD_PROVED;
}
