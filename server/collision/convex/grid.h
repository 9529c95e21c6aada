/* A convex polytope that grows a point at a time. Its points lie on a grid of 2^40 steps each way, where the
 * side of a plane that a point lies on is exact in 128-bit integers. So it is always convex and closed,
 * whatever is parallel or coplanar. The caller provides the storage. */
#ifndef CZ_COLLISION_CONVEX_GRID_H
#define CZ_COLLISION_CONVEX_GRID_H

#include <stdbool.h>
#include <stdint.h>

#include "server/base/vec3.h"

#define CZ_GRID_BITS 40
#define CZ_GRID_NONE UINT32_MAX

__extension__ typedef __int128 cz_wide;

typedef struct cz_grid_point {
    int64_t at[3];
    uint32_t new_face; /* scratch: the new face whose edge on the horizon starts here */
    uint32_t next;     /* the caller's */
} cz_grid_point;

/* Edge i runs from corner i to corner i + 1, anticlockwise from outside. */
typedef struct cz_grid_face {
    cz_wide normal[3];
    uint32_t corners[3];
    uint32_t neighbours[3];
    uint32_t next_removed; /* by the same point */
    bool removed;
} cz_grid_face;

/* Faces are appended and never reused. */
typedef struct cz_grid {
    cz_grid_point *points;
    cz_grid_face *faces;
    uint32_t face_count;
} cz_grid;

/* Coordinates are in steps. */
cz_grid_point cz_grid_round(cz_vec3 point);
cz_vec3 cz_grid_position(const cz_grid *grid, uint32_t point);

cz_grid_face cz_grid_face_through(const cz_grid *grid, uint32_t a, uint32_t b, uint32_t c);

/* Along the normal, and twice the area long. */
cz_vec3 cz_grid_area(const cz_grid_face *face);

/* Six times the volume between a face and a point: positive if the point sees it. */
static inline cz_wide cz_grid_height(const cz_grid *grid, const cz_grid_face *face, uint32_t point)
{
    const int64_t *p = grid->points[face->corners[0]].at;
    const int64_t *q = grid->points[point].at;
    return face->normal[0] * (q[0] - p[0]) + face->normal[1] * (q[1] - p[1]) +
           face->normal[2] * (q[2] - p[2]);
}

/* Makes the first four faces, from four points that are not in one plane. */
void cz_grid_start(cz_grid *grid, const uint32_t points[4]);

/* Replaces the faces that the point sees. `first` is one, and heads the list of them afterwards. There must
 * be room for a new face for each point of the polytope. */
void cz_grid_expand(cz_grid *grid, uint32_t first, uint32_t point);

#endif
