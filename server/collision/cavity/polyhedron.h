/* One cell by itself: its faces, the tiles that those make, and whether a walk can use it. */
#ifndef CZ_COLLISION_CAVITY_POLYHEDRON_H
#define CZ_COLLISION_CAVITY_POLYHEDRON_H

#include "server/collision/cavity/map.h"

/* A vertex may stand this share of its cell's radius beyond a face that it is not part of. Two faces in one
 * plane, as merges leave them, are rounded to either side, and files have as few as seven digits. */
#define CZ_DENT_TOLERANCE 1e-6

typedef struct cz_polygon {
    uint32_t start, count; /* among the polyhedron's corners, anticlockwise as seen from outside */
    uint32_t beyond;       /* the cell on its other side, or CZ_NONE */
    bool cut;
} cz_polygon;

/* It has room for two cells, which is what a merge starts from. */
typedef struct cz_polyhedron {
    uint32_t face_count, corner_count;
    cz_polygon faces[2 * CZ_MOST_TILES_A_CELL];
    uint32_t corners[8 * CZ_MOST_TILES_A_CELL];
} cz_polyhedron;

typedef enum cz_fitness {
    CZ_CELL_CONVEX,
    CZ_CELL_WARPED,  /* convex but for faces that are not flat */
    CZ_CELL_DENTED,  /* this one and the next are refused */
    CZ_CELL_INVERTED /* or flat: a tile does not face away from the centre */
} cz_fitness;

void cz_polyhedron_add_face(cz_polyhedron *shape, const uint32_t *corners, uint32_t count, uint32_t beyond,
                            bool cut);

void cz_polyhedron_of_kind(uint32_t kind, const uint32_t *corners, cz_polyhedron *shape);
void cz_polyhedron_of_cell(const cz_cavity *cavity, uint32_t cell, cz_polyhedron *shape);

static inline uint32_t cz_polyhedron_tile_count(const cz_polyhedron *shape)
{
    uint32_t count = 0;
    for (uint32_t face = 0; face < shape->face_count; face++) {
        count += shape->faces[face].count - 2;
    }
    return count;
}

/* Fills the tiles but for their links to other cells. False unless each edge is on exactly two of them. */
bool cz_polyhedron_tile(const cz_polyhedron *shape, uint32_t cell, cz_tile *tiles);

static inline bool cz_tiles_are_opposite(const cz_tile *a, const cz_tile *b)
{
    return a->corners[0] == b->corners[0] && a->corners[1] == b->corners[2] && a->corners[2] == b->corners[1];
}

cz_fitness cz_tiles_judge(const cz_vec3 *vertices, const cz_tile *tiles, uint32_t count, cz_vec3 *centre);

/* Fails for a dented or an inverted cell, saying that it `verb` so, as in "would be". */
cz_status cz_fitness_check(cz_fitness fitness, uint32_t cell, cz_vec3 centre, const char *verb,
                           cz_error *error);

/* Gives a cell of the cavity what cz_tiles_judge found. */
void cz_cavity_mark_cell(cz_cavity *cavity, uint32_t cell, cz_fitness fitness, cz_vec3 centre);

/* Works out which of a cell's tiles, and of those that face them, are walls. */
void cz_cavity_mark_walls(cz_cavity *cavity, uint32_t cell);

/* For new vertices. */
void cz_cavity_choose_skin(cz_cavity *cavity);

#endif
