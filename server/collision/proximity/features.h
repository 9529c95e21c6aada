/* The shortest segment between two triangles, and whether it is a *local minimum distance*: one that no small
 * move of its ends over the two meshes shortens. That is so when each end is in the Voronoi region of the
 * other's vertex, edge or face (Lin and Canny, 1991). */
#ifndef CZ_COLLISION_PROXIMITY_FEATURES_H
#define CZ_COLLISION_PROXIMITY_FEATURES_H

#include "server/collision/proximity/couple.h"

/* A slope under this is level. The squares of two lengths that differ by it are equal in doubles. */
#define CZ_LEVEL_SLOPE 1e-7

/* A triangle of one side, with a point on it. */
typedef struct cz_foothold {
    uint32_t place;
    cz_tri tri;
    cz_vec3 point;
    unsigned corners; /* a bit for each that the point's vertex, edge or face has */
} cz_foothold;

CZ_INLINE cz_foothold cz_foothold_on(const cz_couple *couple, int side, uint32_t place)
{
    return (cz_foothold){.place = place, .tri = cz_couple_triangle(couple, side, place)};
}

/* Puts both points where the triangles are nearest, or where they cross. Returns the distance. */
double cz_footholds_meet(cz_couple *couple, cz_foothold *holds);

/* Finds the corners of its point. */
void cz_foothold_classify(const cz_couple *couple, cz_foothold *hold);

/* Whether a classified point is a vertex of many triangles, which is left to the first of them. A look from
 * there goes over them all, so to take it for every two triangles of two such fans would be cubic. */
bool cz_foothold_defers(const cz_couple *couple, int side, const cz_foothold *hold);

/* How the surface lies about a classified point, as seen from another point. */
typedef struct cz_outlook {
    uint32_t downhill; /* the triangle that leads most steeply towards it, or CZ_NONE if none does */
    bool flat;         /* if none does: the surface is level all round */
    cz_vec3 ridge;     /* or else a unit vector along which it is level both ways, or zero */
} cz_outlook;

/* Unless `steepest`, any triangle that leads down will do. */
cz_outlook cz_foothold_look(const cz_couple *couple, int side, const cz_foothold *hold, cz_vec3 target,
                            bool steepest);

/* Whether a local minimum could slide both ways at its length, as between parallel faces. */
bool cz_outlooks_are_level(const cz_outlook *a, const cz_outlook *b);

/* The same for a vertex, an edge or a face from whichever triangle it is reached. */
uint64_t cz_foothold_key(const cz_couple *couple, int side, const cz_foothold *hold);

cz_locus cz_foothold_locus(const cz_foothold *hold);

#endif
