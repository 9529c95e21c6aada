/* Two bodies at their poses, and segments between their surfaces. All is in the first body's frame, and
 * without the thicknesses. */
#ifndef CZ_COLLISION_PROXIMITY_COUPLE_H
#define CZ_COLLISION_PROXIMITY_COUPLE_H

#include "server/collision/proximity/atlas.h"

/* A body as a search sees it. */
typedef struct cz_subject {
    const cz_atlas *atlas;
    cz_pose pose;
    const double *vertices;      /* NULL at rest. Only a mesh may have others */
    const cz_geometry *deformed; /* with those vertices; only the exact engine needs it */
} cz_subject;

typedef struct cz_couple {
    const cz_atlas *atlases[2];
    const cz_vec3 *vertices[2];
    const cz_geometry *deformed[2];
    cz_mat3 rotation; /* a point x of the second's frame is at rotation x + shift */
    cz_vec3 shift;
    cz_mat3 to_world;
    cz_vec3 origin;
    double rounding; /* what a coordinate may have lost. Surfaces that are nearer touch */
    uint64_t tests;  /* so far: of two primitives, two points, or a node */
    bool out_of_memory;
} cz_couple;

void cz_couple_init(cz_couple *couple, const cz_subject *a, const cz_subject *b);

CZ_INLINE const cz_mesh *cz_couple_mesh(const cz_couple *couple, int side)
{
    return couple->atlases[side]->mesh;
}

/* Whether its tree has its present triangles. */
CZ_INLINE bool cz_couple_is_rigid(const cz_couple *couple, int side)
{
    return couple->vertices[side] == cz_couple_mesh(couple, side)->vertices;
}

CZ_INLINE bool cz_couple_has_cloud(const cz_couple *couple)
{
    return couple->atlases[0]->is_cloud || couple->atlases[1]->is_cloud;
}

CZ_INLINE bool cz_couple_has_patches(const cz_couple *couple)
{
    return couple->atlases[0]->patches || couple->atlases[1]->patches;
}

/* A point from a side's own frame, and to it. */
CZ_INLINE cz_vec3 cz_couple_from(const cz_couple *couple, int side, cz_vec3 point)
{
    return side ? cz_add(cz_rotate(&couple->rotation, point), couple->shift) : point;
}

CZ_INLINE cz_vec3 cz_couple_into(const cz_couple *couple, int side, cz_vec3 point)
{
    return side ? cz_unrotate(&couple->rotation, cz_sub(point, couple->shift)) : point;
}

CZ_INLINE cz_tri cz_couple_triangle(const cz_couple *couple, int side, uint32_t place)
{
    cz_tri tri = cz_atlas_triangle(couple->atlases[side], couple->vertices[side], place);
    return side ? cz_tri_moved(&tri, &couple->rotation, couple->shift) : tri;
}

/* The genes of an end: a triangle, and the weights of its second and third corners. They cannot leave the
 * surface, and follow it as it moves or deforms. On patches they stand for a patch, u and v, and the point
 * is on the true surface. */
typedef struct cz_locus {
    uint32_t place;
    double weights[2];
} cz_locus;

/* The thesis's individual. */
typedef struct cz_pion {
    cz_locus ends[2];
    cz_vec3 at[2];
    double square; /* of its length */
} cz_pion;

cz_vec3 cz_couple_point(const cz_couple *couple, int side, const cz_locus *locus);

CZ_INLINE void cz_pion_measure(cz_couple *couple, cz_pion *pion)
{
    cz_vec3 between = cz_sub(pion->at[1], pion->at[0]);
    pion->square = cz_dot(between, between);
    couple->tests++;
}

/* Works out the rest from its genes. */
CZ_INLINE void cz_pion_express(cz_couple *couple, cz_pion *pion)
{
    pion->at[0] = cz_couple_point(couple, 0, &pion->ends[0]);
    pion->at[1] = cz_couple_point(couple, 1, &pion->ends[1]);
    cz_pion_measure(couple, pion);
}

CZ_INLINE bool cz_pion_touches(const cz_couple *couple, const cz_pion *pion)
{
    return pion->square <= couple->rounding * couple->rounding;
}

#endif
