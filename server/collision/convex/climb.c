/* Support points of large hulls, by climbing along edges from a vertex that a cube map suggests. */
#include "server/base/memory.h"
#include "server/collision/convex/hull.h"

/* A wider plateau than this is settled by reading every vertex. */
#define PLATEAU_VERTICES 64

/* About four cells for each vertex, up to a map of 1.5 MB. */
#define MAP_CELLS_PER_VERTEX 4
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
    if (start >= hull->vertex_count) {
        start = hull->map[map_cell(hull->map_side, along)];
    }
    double drop;
    uint32_t best = ascend(hull, along, start, &drop);
    double slack = hull->plateau * (fabs(along.x) + fabs(along.y) + fabs(along.z));
    return drop > slack ? best : cross_plateau(hull, along, best, slack);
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
        uint32_t face = cell / (side * side);
        uint32_t row = cell / side % side;
        uint32_t column = cell % side;
        double along[3];
        along[face / 2] = face % 2 ? -1 : 1;
        along[(face / 2 + 1) % 3] = (2.0 * row + 1) / side - 1;
        along[(face / 2 + 2) % 3] = (2.0 * column + 1) / side - 1;
        double drop;
        at = ascend(hull, cz_vec3_load(along), column == 0 && row > 0 ? hull->map[cell - side] : at, &drop);
        hull->map[cell] = at;
    }
    return true;
}
