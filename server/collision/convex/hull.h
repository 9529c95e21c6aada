/* The convex hull of a point set, laid out for support queries. */
#ifndef CZ_COLLISION_CONVEX_HULL_H
#define CZ_COLLISION_CONVEX_HULL_H

#include <collizone/types.h>

#include "server/collision/convex/bulk.h"
#include "server/collision/convex/lanes.h"

/* Up to this many vertices, a vector scan finds a support point sooner than climbing does. */
#define CZ_HULL_SCAN_LIMIT 64

/* The same for the 18 support values of a body's bounds, which share one scan. */
#define CZ_HULL_BOUNDS_SCAN_LIMIT 256

/* A face with more corners keeps an even choice of them. Faces serve only to spread contact points. */
#define CZ_FACE_CORNERS 32

/* Four vertices. The last block repeats the last vertex. */
typedef struct cz_hull_block {
    cz_lanes3 points;
    cz_lane_bits indices;
} cz_hull_block;

/* Up to this many vertices are also kept as floats. */
#define CZ_HULL_ROUGH_LIMIT 256

/* A list of indices for each key: items[starts[key]] up to items[starts[key + 1]]. */
typedef struct cz_index_lists {
    uint32_t *starts;
    uint32_t *items;
} cz_index_lists;

typedef struct cz_hull_face {
    cz_vec3 normal;
    double roughness; /* how far from the surface a point found on it may be; infinite if it is very sharp */
} cz_hull_face;

/* A cell of the cube map: the only vertices that can be farthest along a direction in it, repeated to make
 * four. If there are more, the first is a good start for a climb and the last is CZ_NO_VERTEX. */
typedef struct cz_hull_cell {
    uint32_t vertices[4];
} cz_hull_cell;

#define CZ_NO_VERTEX UINT32_MAX

/* Four facets' planes, each moved out to the farthest vertex. The last block repeats the last plane. */
typedef struct cz_plane_block {
    cz_lanes3 normals;
    cz_lanes offsets;
} cz_plane_block;

/* Up to this many facets, clipping a ray by all of them is quicker than a search. */
#define CZ_HULL_PLANES_LIMIT 1024

typedef struct cz_hull {
    uint32_t vertex_count;
    uint32_t block_count; /* zero above CZ_HULL_BOUNDS_SCAN_LIMIT */
    cz_vec3 *vertices;
    cz_hull_block *blocks;

    /* In units of the diameter. The last is repeated to make a power of two, which the mask is one short of.
     */
    float (*rough_vertices)[4];
    uint32_t rough_mask;

    /* The greatest distance between two vertices. For thousands of vertices it may be up to 1% short. */
    double diameter;

    cz_index_lists neighbours; /* of each vertex */
    double plateau;            /* the edges describe a convex body to within this length */
    uint32_t map_side;
    cz_hull_cell *map; /* only for a large hull */

    cz_hull_face *faces;
    cz_index_lists face_corners; /* anticlockwise from outside */
    cz_index_lists vertex_faces;

    cz_plane_block *planes; /* NULL if the hull is large, or so thin that its planes meet uncertainly */
    uint32_t plane_block_count;
    cz_bulk bulk;
} cz_hull;

/* Fills a zeroed hull, and returns false when memory has run out; free the hull in either case. The
 * points lie about the origin. */
bool cz_hull_build(cz_hull *hull, const cz_vec3 *points, size_t count);

void cz_hull_free(cz_hull *hull);

/* A ball within the hull, about the mean of its vertices. Returns its radius, which is zero without planes.
 */
double cz_hull_inner_ball(const cz_hull *hull, cz_vec3 *centre);

/* The vertex that is farthest along `direction`, by the cube map or a climb. The climb begins at `start`
 * if that is a vertex. */
uint32_t cz_hull_climb(const cz_hull *hull, const cz_vec3 *direction, uint32_t start);

/* Fills the cube map of a hull that has its edges. False when memory has run out. */
bool cz_hull_build_map(cz_hull *hull);

CZ_INLINE uint32_t cz_hull_support(const cz_hull *hull, cz_vec3 direction)
{
    if (hull->vertex_count > CZ_HULL_SCAN_LIMIT) {
        cz_vec3 copy = direction;
        return cz_hull_climb(hull, &copy, CZ_NO_VERTEX);
    }
    cz_lanes3 along = cz_lanes3_all(direction);
    cz_lanes best = cz_lanes_all(-INFINITY);
    for (uint32_t i = 0; i < hull->block_count; i++) {
        const cz_hull_block *block = &hull->blocks[i];
        best = cz_lanes_max(cz_lanes_tagged(cz_lanes3_dot(block->points, along), block->indices), best);
    }
    return cz_tag_of(cz_lanes_greatest(best));
}

CZ_INLINE double cz_hull_reach(const cz_hull *hull, cz_vec3 direction)
{
    if (hull->vertex_count > CZ_HULL_SCAN_LIMIT) {
        return cz_dot(hull->vertices[cz_hull_support(hull, direction)], direction);
    }
    cz_lanes3 along = cz_lanes3_all(direction);
    cz_lanes best = cz_lanes_all(-INFINITY);
    for (const cz_hull_block *block = hull->blocks; block < hull->blocks + hull->block_count; block++) {
        best = cz_lanes_max(cz_lanes3_dot(block->points, along), best);
    }
    return cz_lanes_greatest(best);
}

#endif
