/* Support points of large hulls, by climbing along edges from a vertex that a cube map suggests. */
#include "server/base/memory.h"
#include "server/collision/convex/hull.h"

/* A wider plateau than this is settled by reading every vertex. */
#define PLATEAU_VERTICES 64

/* With this many cells for each vertex, about nine directions in ten need no climb. The largest map is 6 MB.
 */
#define MAP_CELLS_PER_VERTEX 8
#define MAP_SIDE_LIMIT 256

static uint32_t scan(const cz_hull *hull, cz_vec3 direction)
{
    uint32_t best = 0;
    double top = -INFINITY;
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        double height = cz_dot(hull->vertices[i], direction);
        if (height > top) {
            top = height;
            best = i;
        }
    }
    return best;
}

static bool holds(const uint32_t *list, uint32_t count, uint32_t vertex)
{
    for (uint32_t i = 0; i < count; i++) {
        if (list[i] == vertex) {
            return true;
        }
    }
    return false;
}

/* Rounding can hide the way up behind a level neighbour. The vertices above any height are connected, so
 * a flood of those within `slack` of the best so far cannot miss the top. */
static uint32_t cross_plateau(const cz_hull *hull, cz_vec3 direction, uint32_t best, double slack)
{
    uint32_t seen[PLATEAU_VERTICES] = {best};
    uint32_t count = 1;
    double top = cz_dot(hull->vertices[best], direction);
    for (uint32_t next = 0; next < count; next++) {
        const uint32_t *start = &hull->neighbours.starts[seen[next]];
        for (uint32_t i = start[0]; i < start[1]; i++) {
            uint32_t vertex = hull->neighbours.items[i];
            double height = cz_dot(hull->vertices[vertex], direction);
            if (height < top - slack || holds(seen, count, vertex)) {
                continue;
            }
            if (count == PLATEAU_VERTICES) {
                return scan(hull, direction);
            }
            seen[count++] = vertex;
            if (height > top) {
                top = height;
                best = vertex;
            }
        }
    }
    return best;
}

/* Steepest ascent. `drop` is how far below the answer its highest neighbour lies. */
CZ_INLINE uint32_t ascend(const cz_hull *hull, cz_vec3 direction, uint32_t at, double *drop)
{
    double top = cz_dot(hull->vertices[at], direction);
    for (;;) {
        uint32_t best = at;
        double highest = -INFINITY;
        for (uint32_t i = hull->neighbours.starts[at]; i < hull->neighbours.starts[at + 1]; i++) {
            uint32_t vertex = hull->neighbours.items[i];
            double height = cz_dot(hull->vertices[vertex], direction);
            best = height > highest ? vertex : best;
            highest = cz_greater(height, highest);
        }
        if (!(highest > top)) {
            *drop = top - highest;
            return at;
        }
        at = best;
        top = highest;
    }
}

static uint32_t map_cell(uint32_t side, cz_vec3 direction)
{
    double along[5] = {direction.x, direction.y, direction.z, direction.x, direction.y};
    uint32_t axis = fabs(along[1]) > fabs(along[0]);
    axis = fabs(along[2]) > fabs(along[axis]) ? 2 : axis;
    double half = 0.5 * side;
    double scale = half / fabs(along[axis]);
    uint32_t row = (uint32_t)cz_clamp(half + along[axis + 1] * scale, 0, side - 1);
    uint32_t column = (uint32_t)cz_clamp(half + along[axis + 2] * scale, 0, side - 1);
    return ((2 * axis + (along[axis] < 0)) * side + row) * side + column;
}

uint32_t cz_hull_climb(const cz_hull *hull, const cz_vec3 *direction, uint32_t start)
{
    cz_vec3 along = *direction;
    if (!hull->map) {
        return scan(hull, along);
    }
    const uint32_t *candidates = hull->map[map_cell(hull->map_side, along)].vertices;
    if (candidates[3] != CZ_NO_VERTEX) {
        cz_lanes heights = {
            cz_dot(hull->vertices[candidates[0]], along), cz_dot(hull->vertices[candidates[1]], along),
            cz_dot(hull->vertices[candidates[2]], along), cz_dot(hull->vertices[candidates[3]], along)};
        return candidates[cz_tag_of(cz_lanes_greatest(cz_lanes_tagged(heights, (cz_lane_bits){0, 1, 2, 3})))];
    }
    start = start < hull->vertex_count ? start : candidates[0];
    double drop;
    uint32_t best = ascend(hull, along, start, &drop);
    double slack = hull->plateau * (fabs(along.x) + fabs(along.y) + fabs(along.z));
    return drop > slack ? best : cross_plateau(hull, along, best, slack);
}

/* The direction through a point of a cell, whose corners are at 0 and 1. */
static cz_vec3 cell_direction(uint32_t side, uint32_t cell, double down, double across)
{
    uint32_t face = cell / (side * side);
    uint32_t row = cell / side % side;
    uint32_t column = cell % side;
    double along[3];
    along[face / 2] = face % 2 ? -1 : 1;
    along[(face / 2 + 1) % 3] = 2 * (row + down) / side - 1;
    along[(face / 2 + 2) % 3] = 2 * (column + across) / side - 1;
    return cz_vec3_load(along);
}

/* Whether one neighbour is clearly higher along all four corners of a cell, and so all through it. */
static bool is_beaten(const cz_hull *hull, uint32_t vertex, const cz_vec3 *corners)
{
    for (uint32_t i = hull->neighbours.starts[vertex]; i < hull->neighbours.starts[vertex + 1]; i++) {
        cz_vec3 edge = cz_sub(hull->vertices[hull->neighbours.items[i]], hull->vertices[vertex]);
        double rise = INFINITY;
        for (int corner = 0; corner < 4; corner++) {
            rise = cz_lesser(cz_dot(edge, corners[corner]), rise);
        }
        if (rise > 3 * hull->plateau) {
            return true;
        }
    }
    return false;
}

/* The vertices that win somewhere in a cell are connected, so a flood from its centre's finds them all.
 * Returns that first one. */
static uint32_t fill_cell(cz_hull *hull, uint32_t cell, uint32_t start)
{
    uint32_t side = hull->map_side;
    cz_vec3 corners[4] = {cell_direction(side, cell, 0, 0), cell_direction(side, cell, 0, 1),
                          cell_direction(side, cell, 1, 0), cell_direction(side, cell, 1, 1)};
    cz_vec3 centre = cell_direction(side, cell, 0.5, 0.5);
    double drop;
    uint32_t first = ascend(hull, centre, start, &drop);
    uint32_t *found = hull->map[cell].vertices;
    found[0] = found[1] = found[2] = found[3] = first;
    if (drop <= 3 * hull->plateau) {
        /* It may not be the top at all. */
        found[3] = CZ_NO_VERTEX;
        return first;
    }
    uint32_t count = 1;
    for (uint32_t next = 0; next < count; next++) {
        for (uint32_t i = hull->neighbours.starts[found[next]]; i < hull->neighbours.starts[found[next] + 1];
             i++) {
            uint32_t vertex = hull->neighbours.items[i];
            if (holds(found, count, vertex) || is_beaten(hull, vertex, corners)) {
                continue;
            }
            if (count == 4) {
                found[3] = CZ_NO_VERTEX;
                return first;
            }
            found[count++] = vertex;
        }
    }
    return first;
}

bool cz_hull_build_map(cz_hull *hull)
{
    uint32_t side = (uint32_t)sqrt(MAP_CELLS_PER_VERTEX / 6.0 * hull->vertex_count) + 1;
    side = CZ_MIN(side, MAP_SIDE_LIMIT);
    /* Each cell's climb reads all the neighbours of the vertices on its way, so a hub needs a coarse map. */
    uint32_t degree = 0;
    for (uint32_t i = 0; i < hull->vertex_count; i++) {
        degree = CZ_MAX(degree, hull->neighbours.starts[i + 1] - hull->neighbours.starts[i]);
    }
    while (side > 4 && (uint64_t)side * side * degree > (uint64_t)PLATEAU_VERTICES * hull->vertex_count) {
        side /= 2;
    }
    hull->map_side = side;
    hull->map = cz_allocate((size_t)6 * side * side, sizeof *hull->map);
    if (!hull->map) {
        return false;
    }
    uint32_t at = 0;
    for (uint32_t cell = 0; cell < 6 * side * side; cell++) {
        bool starts_row = cell % side == 0 && cell > 0;
        at = fill_cell(hull, cell, starts_row ? hull->map[cell - side].vertices[0] : at);
    }
    return true;
}
