#include "server/collision/cavity/flood.h"

#include "server/collision/mesh/soft.h"
#include "server/collision/primitives/exact.h"

enum {
    START,
    END,
    PIVOT
};

/* How a side of a chamber lies to the flooded triangle. */
typedef struct meeting {
    bool touches; /* or they are in one plane */
    bool crosses; /* it has a point strictly within the triangle, and is not only a tip that touches there */
    bool pierces[3]; /* each of its edges: it meets the triangle in one point */
} meeting;

static bool is_flat(const cz_vec3 *t)
{
    return !cz_orient2d(t[0].x, t[0].y, t[1].x, t[1].y, t[2].x, t[2].y) &&
           !cz_orient2d(t[0].y, t[0].z, t[1].y, t[1].z, t[2].y, t[2].z) &&
           !cz_orient2d(t[0].z, t[0].x, t[1].z, t[1].x, t[2].z, t[2].x);
}

typedef struct span {
    cz_vec3 low, high;
} span;

static inline span span_of(const cz_vec3 *t)
{
    return (span){cz_vec3_least(t[0], cz_vec3_least(t[1], t[2])),
                  cz_vec3_greatest(t[0], cz_vec3_greatest(t[1], t[2]))};
}

static inline bool are_apart(span a, span b)
{
    return (a.low.x > b.high.x) | (a.low.y > b.high.y) | (a.low.z > b.high.z) | (b.low.x > a.high.x) |
           (b.low.y > a.high.y) | (b.low.z > a.high.z);
}

typedef struct signs {
    int of[3];
    int above, below;
} signs;

static signs signs_against(cz_walker *walker, const cz_vec3 *plane, const cz_vec3 *points)
{
    signs found = {0};
    for (int k = 0; k < 3; k++) {
        found.of[k] = cz_orient3d(plane[0], plane[1], plane[2], points[k]);
        found.above += found.of[k] > 0;
        found.below += found.of[k] < 0;
    }
    walker->tests += 3;
    return found;
}

/* The side cuts the triangle's plane in a segment. In that plane the two are apart exactly if the segment's
 * line or one of the triangle's three has them on different sides. */
static meeting meet(cz_walker *walker, const cz_vec3 *triangle, const cz_vec3 *side)
{
    meeting found = {0};
    signs of_side = signs_against(walker, triangle, side);
    if (of_side.above == 3 || of_side.below == 3 || of_side.above + of_side.below == 0) {
        found.touches = of_side.above + of_side.below == 0;
        return found;
    }
    signs of_triangle = signs_against(walker, side, triangle);
    if (of_triangle.above == 3 || of_triangle.below == 3) {
        return found;
    }
    int innermost[3] = {-1, -1, -1};
    for (int k = 0; k < 3; k++) {
        int rise = of_side.of[(k + 1) % 3] - of_side.of[k];
        found.pierces[k] = rise != 0;
        for (int i = 0; rise != 0 && i < 3; i++) {
            int sign = cz_orient3d(side[k], side[(k + 1) % 3], triangle[i], triangle[(i + 1) % 3]);
            sign = rise > 0 ? sign : -sign;
            innermost[i] = CZ_MAX(innermost[i], sign);
            found.pierces[k] &= sign >= 0;
            walker->tests++;
        }
    }
    int worst = CZ_MIN(innermost[0], CZ_MIN(innermost[1], innermost[2]));
    bool only_tip = of_side.above + of_side.below == 2 && of_side.above != 1;
    found.touches = worst >= 0;
    found.crosses = worst > 0 && of_triangle.above && of_triangle.below && !only_tip;
    return found;
}

static void note_wall(const cz_vec3 *triangle, const cz_vec3 *side, const meeting *met, cz_dart dart,
                      cz_piercing *first)
{
    if (first->wall == CZ_NONE) {
        *first = (cz_piercing){dart, triangle[END], 1};
    }
    for (uint32_t k = 0; k < 3; k++) {
        cz_vec3 plane[3] = {side[k], side[(k + 1) % 3], triangle[PIVOT]};
        /* An edge through the pivot itself is touched at all times or none. */
        if (!met->pierces[k] || is_flat(plane)) {
            continue;
        }
        double time = cz_plane_crossing(plane, triangle[START], triangle[END]);
        if (time < first->time) {
            double along = cz_plane_crossing(triangle, plane[0], plane[1]);
            *first =
                (cz_piercing){dart + k, cz_add_scaled(plane[0], cz_sub(plane[1], plane[0]), along), time};
        }
    }
}

bool cz_flood(cz_walker *walker, const cz_berth *start, cz_vec3 end, cz_vec3 pivot, cz_piercing *first)
{
    const cz_cavity *cavity = walker->cavity;
    cz_vec3 triangle[3] = {start->position, end, pivot};
    first->wall = CZ_NONE;
    if (is_flat(triangle)) {
        return false;
    }
    span bounds = span_of(triangle);
    cz_walker_start_search(walker, start->dart);
    for (size_t i = 0; i < walker->queue.count; i++) {
        cz_dart chamber = cz_dart_chamber(cavity, walker->queue.items[i]);
        for (uint32_t k = 0; k < cz_chamber_side_count(cavity, chamber); k++) {
            cz_dart dart = chamber + k * cz_chamber_stride(cavity, chamber);
            bool is_wall = cz_dart_is_wall(cavity, dart);
            cz_vec3 side[3];
            cz_dart_triangle(cavity, dart, side);
            if (are_apart(bounds, span_of(side)) ||
                (!is_wall && cz_walker_has_reached(walker, cz_dart_across(cavity, dart)))) {
                continue;
            }
            meeting met = meet(walker, triangle, side);
            if (is_wall && met.crosses) {
                note_wall(triangle, side, &met, dart, first);
            } else if (!is_wall && met.touches) {
                cz_walker_reach(walker, cz_dart_across(cavity, dart));
            }
        }
    }
    return first->wall != CZ_NONE;
}
