/* Follows a segment through a cavity's chambers (Jund 2010, chapter 3). Every decision is an exact sign,
 * taken on the segment's own ends and never on a rounded crossing. Free space is closed, so a segment may
 * touch walls and run along them; but it passes from cell to cell only where sewn faces join them. */
#ifndef CZ_COLLISION_CAVITY_WALK_H
#define CZ_COLLISION_CAVITY_WALK_H

#include "server/collision/cavity/map.h"
#include "server/collision/primitives/exact.h"

/* What rounding can do to a determinant of three differences, over the product of their largest coordinates:
 * it has six terms. The rest allows for adding four such determinants. */
#define CZ_QUICK_ERROR (8 * CZ_ORIENT3D_ERROR)

/* What a point lies in: the origin, edge, side or chamber of its dart, without that one's boundary. */
typedef enum cz_state_of_point {
    CZ_AT_VERTEX,
    CZ_ON_EDGE,
    CZ_ON_SIDE,
    CZ_IN_CHAMBER,
    CZ_BURIED /* in an obstacle, with no way out */
} cz_state_of_point;

/* A point in a cavity. Within a chamber, the dart is on the side that it was last heading for: a prediction
 * that saves tests, and changes no result. */
typedef struct cz_berth {
    cz_vec3 position;
    uint32_t cell;
    cz_dart dart;
    cz_state_of_point state;
} cz_berth;

/* Scratch memory and a count, for one thread. Zero it and set the cavity, which may be another at each call.
 */
typedef struct cz_walker {
    cz_cavity *cavity;
    uint64_t tests;     /* of orientation */
    bool out_of_memory; /* once this is set, results are safe to use but may be wrong */
    cz_indices queue;   /* a dart of each chamber that a search has reached */
    cz_indices keys;    /* of those chambers, in `reached` */
    cz_id_map reached;
} cz_walker;

typedef enum cz_outcome {
    CZ_WALK_FREE,
    CZ_WALK_CONTACT,  /* it ends on a wall */
    CZ_WALK_COLLISION /* a wall is in its way */
} cz_outcome;

/* Whether a move from within the tile's chamber is surely towards the tile, and ends before it. Every
 * difference is then within the cavity's diameter, so one bound on rounding serves for all four signs. */
static inline bool cz_is_short_of_tile(const cz_cavity *cavity, const cz_tile *tile, cz_vec3 from, cz_vec3 to)
{
    cz_vec3 way = cz_sub(to, from);
    cz_vec3 a = cz_sub(cavity->vertices.items[tile->corners[0]], from);
    cz_vec3 b = cz_sub(cavity->vertices.items[tile->corners[1]], from);
    cz_vec3 c = cz_sub(cavity->vertices.items[tile->corners[2]], from);
    cz_vec3 across = cz_cross(a, b);
    cz_vec3 round_c = cz_cross(c, way);
    double first = cz_dot(way, across);
    double second = cz_dot(b, round_c);
    double third = -cz_dot(a, round_c);
    double room = cz_dot(c, across) - (first + second + third);
    double square = cavity->diameter * cavity->diameter;
    return CZ_MIN(CZ_MIN(first, room), CZ_MIN(second, third)) >
               4 * CZ_QUICK_ERROR * square * cavity->diameter &&
           cz_dot(way, way) < square;
}

cz_outcome cz_walk_far(cz_walker *walker, cz_berth *berth, cz_vec3 target, cz_dart *wall);

/* Moves the berth to the target, unless that is a collision. Unless it is free, `wall` is set to a tile's
 * dart. Most moves go as their berth predicts, and end here. */
static inline cz_outcome cz_walk(cz_walker *walker, cz_berth *berth, cz_vec3 target, cz_dart *wall)
{
    if (berth->state != CZ_IN_CHAMBER || cz_dart_side(berth->dart) != 0 ||
        !cz_is_short_of_tile(walker->cavity, cz_dart_tile(walker->cavity, berth->dart), berth->position,
                             target)) {
        return cz_walk_far(walker, berth, target, wall);
    }
    walker->tests += 4;
    berth->position = target;
    *wall = CZ_NONE;
    return CZ_WALK_FREE;
}

/* How many particles ahead a loop over many starts to load what their walks will need. */
enum {
    CZ_BERTHS_AHEAD = 4
};

/* For the berths that are so many ahead and twice as many: the corners and the far side of the first's tile,
 * and the second's tile. */
CZ_FETCHER cz_berths_fetch(const cz_cavity *cavity, const cz_berth *near, const cz_berth *far)
{
    if (near->state != CZ_BURIED && far->state != CZ_BURIED) {
        const cz_tile *tile = cz_dart_tile(cavity, near->dart);
        __builtin_prefetch(cz_dart_tile(cavity, far->dart));
        for (int k = 0; k < 3; k++) {
            __builtin_prefetch(&cavity->vertices.items[tile->corners[k]]);
        }
        __builtin_prefetch(tile->wall ? tile : &cavity->tiles.items[tile->across]);
    }
}

/* The share of the way from one point to the other at which a walk met the wall. */
double cz_walk_time(const cz_cavity *cavity, cz_vec3 from, cz_vec3 to, cz_dart wall);

/* The centre of a cell that has tiles. */
cz_berth cz_berth_at_centre(const cz_cavity *cavity, uint32_t cell);

/* These three are for searches over chambers. The last queues the dart unless its chamber has been reached.
 */
void cz_walker_start_search(cz_walker *walker, cz_dart dart);
bool cz_walker_has_reached(const cz_walker *walker, cz_dart dart);
void cz_walker_reach(cz_walker *walker, cz_dart dart);

void cz_walker_free(cz_walker *walker);

#endif
