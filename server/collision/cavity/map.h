/* A cavity: space cut into cells, each free or an obstacle, as a combinatorial map. After Jund, "Détection de
 * collision dans des subdivisions volumiques" (2010).
 *
 * Four rounded points are seldom in one plane, so each face is kept as *tiles*: the fan of triangles from its
 * lowest vertex, which both of its cells agree on. Exact tests need exactly convex *chambers*. A cell that is
 * exactly convex is one chamber. One with a warped face has a chamber for each tile: the tetrahedron from
 * that tile to the cell's centre. Those take no memory, as their darts are worked out from the tiles'. */
#ifndef CZ_COLLISION_CAVITY_MAP_H
#define CZ_COLLISION_CAVITY_MAP_H

#include "server/base/error.h"
#include "server/base/id_map.h"
#include "server/base/vec3.h"
#include "server/base/volume.h"
#include "server/collision/tree/box_tree.h"

/* A directed edge of one side of one chamber: tile * 16 + side * 4 + the corner that it starts from. Side 0
 * is the tile. Side 1 + k joins the tile's edge k to the centre. Sides turn anticlockwise as seen from
 * outside. */
typedef uint32_t cz_dart;

enum {
    CZ_DARTS_A_TILE = 16,
    CZ_DARTS_A_SIDE = 4,
    CZ_MOST_TILES_A_CELL = 124 /* which is 64 vertices */
};

typedef struct cz_tile {
    uint32_t corners[3]; /* the lowest first */
    uint32_t cell;
    uint32_t across;  /* the tile that is its other side, or CZ_NONE on the boundary */
    int16_t twins[3]; /* the reverse of each dart in the same cell, counted from its first dart */
    uint8_t face;     /* within the cell */
    bool cut : 1;     /* its face has been unsewn */
    bool wall : 1;    /* it is cut, on the boundary, or has an obstacle beyond */
    bool warped : 1;  /* as its cell */
} cz_tile;

typedef struct cz_cavity_cell {
    cz_vec3 centre;
    uint32_t first_tile;
    uint32_t heir;      /* the cell that it was merged into, if it has no tiles */
    uint8_t tile_count; /* face by face */
    bool obstacle;
} cz_cavity_cell;

typedef struct cz_tile_run {
    uint32_t first, count;
} cz_tile_run;

typedef struct cz_cavity {
    CZ_ARRAY(cz_vec3) vertices;
    CZ_ARRAY(cz_cavity_cell) cells;
    CZ_ARRAY(cz_tile) tiles;
    CZ_ARRAY(cz_tile_run) spare; /* tiles that edits have left unused */
    double diameter;             /* of the box round its vertices */
    double skin;                 /* how far from a wall a mobile is stopped */
    bool unjudged;     /* edits have been taken on trust, so it cannot be walked until it is deformed */
    cz_box_tree index; /* of the cells, or empty until a point has to be located */
} cz_cavity;

/* The volume's indices and kinds have been validated. A refusal's index is the cell at fault. */
cz_status cz_cavity_build(const cz_volume *volume, cz_cavity *cavity, cz_error *error);

/* For a cavity as built: refuses walls that lie back to back, which are faces that fail to match. */
cz_status cz_cavity_check_seams(const cz_cavity *cavity, cz_error *error);

/* False when memory has run out. Either way the copy is to be freed. */
bool cz_cavity_copy(const cz_cavity *cavity, cz_cavity *copy);

void cz_cavity_free(cz_cavity *cavity);

static inline const cz_tile *cz_dart_tile(const cz_cavity *cavity, cz_dart dart)
{
    return &cavity->tiles.items[dart / CZ_DARTS_A_TILE];
}

static inline uint32_t cz_dart_side(cz_dart dart)
{
    return dart / CZ_DARTS_A_SIDE % 4;
}

static inline uint32_t cz_dart_corner(cz_dart dart)
{
    return dart % CZ_DARTS_A_SIDE;
}

static inline cz_dart cz_dart_on(cz_dart of_tile, uint32_t side, uint32_t corner)
{
    return of_tile - of_tile % CZ_DARTS_A_TILE + side * CZ_DARTS_A_SIDE + corner;
}

/* The same for all three darts of a side. */
static inline cz_dart cz_dart_first(cz_dart dart)
{
    return dart - cz_dart_corner(dart);
}

static inline cz_dart cz_dart_next(cz_dart dart)
{
    return cz_dart_corner(dart) == 2 ? dart - 2 : dart + 1;
}

static inline cz_dart cz_dart_previous(cz_dart dart)
{
    return cz_dart_corner(dart) == 0 ? dart + 2 : dart - 1;
}

/* The reverse of a tile's dart in the same cell, whatever its chambers. */
static inline cz_dart cz_dart_on_next_tile(const cz_tile *tile, cz_dart dart, uint32_t edge)
{
    return (cz_dart)((int64_t)cz_dart_on(dart, 0, 0) + tile->twins[edge]);
}

/* The same edge on the adjoining side of the chamber. */
static inline cz_dart cz_dart_twin(const cz_cavity *cavity, cz_dart dart)
{
    const cz_tile *tile = cz_dart_tile(cavity, dart);
    uint32_t side = cz_dart_side(dart);
    uint32_t corner = cz_dart_corner(dart);
    if (side == 0) {
        return tile->warped ? cz_dart_on(dart, 1 + corner, 0) : cz_dart_on_next_tile(tile, dart, corner);
    }
    return corner == 0   ? cz_dart_on(dart, 0, side - 1)
           : corner == 1 ? cz_dart_on(dart, 1 + (side + 1) % 3, 2)
                         : cz_dart_on(dart, 1 + side % 3, 1);
}

/* The same edge and side in the adjoining chamber. The side is not on the boundary. */
static inline cz_dart cz_dart_across(const cz_cavity *cavity, cz_dart dart)
{
    const cz_tile *tile = cz_dart_tile(cavity, dart);
    uint32_t side = cz_dart_side(dart);
    uint32_t corner = cz_dart_corner(dart);
    if (side == 0) {
        return tile->across * CZ_DARTS_A_TILE + 2 - corner;
    }
    cz_dart beside = cz_dart_on_next_tile(tile, dart, side - 1);
    return cz_dart_on(beside, 1 + cz_dart_corner(beside), (3 - corner) % 3);
}

static inline bool cz_dart_is_wall(const cz_cavity *cavity, cz_dart dart)
{
    return cz_dart_side(dart) == 0 && cz_dart_tile(cavity, dart)->wall;
}

/* Where it starts. */
static inline const cz_vec3 *cz_dart_origin(const cz_cavity *cavity, cz_dart dart)
{
    const cz_tile *tile = cz_dart_tile(cavity, dart);
    uint32_t side = cz_dart_side(dart);
    uint32_t corner = cz_dart_corner(dart);
    if (side && corner == 2) {
        return &cavity->cells.items[tile->cell].centre;
    }
    return &cavity->vertices.items[tile->corners[side ? (side - corner) % 3 : corner]];
}

/* Names the dart's chamber by its first dart. The others' are `cz_chamber_stride` apart. */
static inline cz_dart cz_dart_chamber(const cz_cavity *cavity, cz_dart dart)
{
    const cz_tile *tile = cz_dart_tile(cavity, dart);
    return tile->warped ? cz_dart_on(dart, 0, 0)
                        : cavity->cells.items[tile->cell].first_tile * CZ_DARTS_A_TILE;
}

static inline uint32_t cz_chamber_stride(const cz_cavity *cavity, cz_dart chamber)
{
    return cz_dart_tile(cavity, chamber)->warped ? CZ_DARTS_A_SIDE : CZ_DARTS_A_TILE;
}

static inline uint32_t cz_chamber_side_count(const cz_cavity *cavity, cz_dart chamber)
{
    const cz_tile *tile = cz_dart_tile(cavity, chamber);
    return tile->warped ? 4 : cavity->cells.items[tile->cell].tile_count;
}

/* Orders darts by cell and place in it, and so alike wherever edits have left the tiles. */
static inline uint64_t cz_dart_rank(const cz_cavity *cavity, cz_dart dart)
{
    uint32_t cell = cz_dart_tile(cavity, dart)->cell;
    return (uint64_t)cell << 32 | (dart - cavity->cells.items[cell].first_tile * CZ_DARTS_A_TILE);
}

/* A side's corners, from the dart's origin on. */
static inline void cz_dart_triangle(const cz_cavity *cavity, cz_dart dart, cz_vec3 *corners)
{
    corners[0] = *cz_dart_origin(cavity, dart);
    corners[1] = *cz_dart_origin(cavity, cz_dart_next(dart));
    corners[2] = *cz_dart_origin(cavity, cz_dart_previous(dart));
}

/* Unit, or zero for zero. */
static inline cz_vec3 cz_direction_of(cz_vec3 v)
{
    double length = cz_length(v);
    return length > 0 ? (cz_vec3){v.x / length, v.y / length, v.z / length} : v;
}

/* Unit, and into the side's chamber. */
static inline cz_vec3 cz_dart_normal(const cz_cavity *cavity, cz_dart dart)
{
    cz_vec3 corners[3];
    cz_dart_triangle(cavity, cz_dart_first(dart), corners);
    return cz_direction_of(cz_cross(cz_sub(corners[2], corners[0]), cz_sub(corners[1], corners[0])));
}

/* The cell on the tile's other side, or CZ_NONE. */
static inline uint32_t cz_tile_beyond(const cz_cavity *cavity, const cz_tile *tile)
{
    return tile->across == CZ_NONE ? CZ_NONE : cavity->tiles.items[tile->across].cell;
}

#endif
