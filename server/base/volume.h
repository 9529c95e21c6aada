/* A mesh of cells as plain arrays. Corners are in Gmsh's order: a base that turns anticlockwise as seen from
 * inside, and then the apex, or the corner above each of the base's. */
#ifndef CZ_BASE_VOLUME_H
#define CZ_BASE_VOLUME_H

#include <collizone/types.h>

#include "server/base/array.h"

/* How many corners each kind of cell has. */
enum {
    CZ_TETRAHEDRON = 4,
    CZ_PYRAMID = 5,
    CZ_PRISM = 6,
    CZ_HEXAHEDRON = 8
};

enum {
    CZ_MAX_CELLS = 4000000
};

typedef struct cz_volume {
    const double *vertices; /* x y z for each */
    size_t vertex_count;
    const uint32_t *kinds; /* one for each cell */
    size_t cell_count;
    const uint32_t *corners;   /* one cell's follow another's */
    const uint32_t *obstacles; /* indices of cells */
    size_t obstacle_count;
} cz_volume;

/* One that is being written. A zeroed one is empty. */
typedef struct cz_volume_draft {
    CZ_ARRAY(double) vertices;
    cz_indices kinds, corners, obstacles;
} cz_volume_draft;

static inline cz_volume cz_volume_of(const cz_volume_draft *draft)
{
    return (cz_volume){.vertices = draft->vertices.items,
                       .vertex_count = draft->vertices.count / 3,
                       .kinds = draft->kinds.items,
                       .cell_count = draft->kinds.count,
                       .corners = draft->corners.items,
                       .obstacles = draft->obstacles.items,
                       .obstacle_count = draft->obstacles.count};
}

static inline cz_volume cz_volume_of_shape(const cz_shape_def *def)
{
    const cz_cells_def *cells = def->cells;
    return (cz_volume){def->vertices,  def->vertex_count, cells->kinds,         cells->count,
                       cells->corners, cells->obstacles,  cells->obstacle_count};
}

/* False when memory has run out. */
static inline bool cz_volume_add_cell(cz_volume_draft *draft, const uint32_t *corners, uint32_t kind)
{
    bool added = cz_array_push(&draft->kinds, kind);
    for (uint32_t i = 0; added && i < kind; i++) {
        added = cz_array_push(&draft->corners, corners[i]);
    }
    return added;
}

static inline void cz_volume_draft_free(cz_volume_draft *draft)
{
    cz_array_free(&draft->vertices);
    cz_array_free(&draft->kinds);
    cz_array_free(&draft->corners);
    cz_array_free(&draft->obstacles);
}

#endif
