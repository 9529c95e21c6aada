/* The polytope that last proved a pair's depth, packed for its hint. Its vertices are fixed on the two
 * bodies, so at any poses it is a closed surface within their difference, and while they move little it still
 * proves. */
#ifndef CZ_COLLISION_CONVEX_CAGE_H
#define CZ_COLLISION_CONVEX_CAGE_H

#include "server/collision/convex/newton.h"

#define CZ_CAGE_VERTICES 16
#define CZ_CAGE_FACES (2 * CZ_CAGE_VERTICES - 4)

typedef struct cz_cage {
    uint8_t marks[2][CZ_CAGE_VERTICES];    /* each vertex's place on a and on b */
    uint8_t corners[3][CZ_CAGE_FACES / 2]; /* of each face, in four bits */
    uint8_t last : 4;                      /* the last vertex; zero if there is no cage */
    uint8_t apex : 4;                      /* the vertex that is the answer's apex, counted from 1 */
    uint8_t seal[2];                       /* a checksum, since only a closed surface proves anything */
} cz_cage;

/* A cage that is not packed. */
typedef struct cz_cage_mesh {
    unsigned vertex_count, face_count;
    uint64_t apexes; /* a bit for each vertex */
    uint8_t corners[CZ_CAGE_FACES][4];
} cz_cage_mesh;

#define cz_cage_proves CZ_VARIANT(cz_cage_proves)
#define cz_cage_unpack CZ_VARIANT(cz_cage_unpack)
#define cz_cage_pack CZ_VARIANT(cz_cage_pack)

/* A mark has one byte, too little for an ellipsoid or a large hull. */
CZ_INLINE bool cz_cage_suits(const cz_convex_pair *pair)
{
    return (pair->a->element_count <= CZ_HULL_ROUGH_LIMIT) & (pair->b->element_count <= CZ_HULL_ROUGH_LIMIT) &
           (pair->a->core != CZ_CORE_ELLIPSOID) & (pair->b->core != CZ_CORE_ELLIPSOID);
}

/* Whether the cage shows a depth that is least locally to be the least of all. */
bool cz_cage_proves(const cz_convex_pair *pair, const cz_cage *cage, const cz_local_answer *answer);

/* Fills the mesh and the vertices, which are all points of the difference. False if there is no cage. */
bool cz_cage_unpack(const cz_convex_pair *pair, const cz_cage *cage, cz_cage_mesh *mesh, cz_vertex *vertices);

/* The mesh is closed, and its vertices are those that have a bit in `used`. */
void cz_cage_pack(const cz_convex_pair *pair, const cz_cage_mesh *mesh, const cz_vertex *vertices,
                  uint64_t used, cz_cage *cage);

#endif
