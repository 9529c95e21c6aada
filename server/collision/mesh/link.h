/* A cable's link is a triangle whose last two corners are one. Its box takes in many triangles of a fine mesh
 * that it does not reach, and this passes over most of them. */
#ifndef CZ_COLLISION_MESH_LINK_H
#define CZ_COLLISION_MESH_LINK_H

#include "server/collision/mesh/mesh.h"

CZ_INLINE bool cz_is_link(const cz_triangle *triangle)
{
    return triangle->corners[1] == triangle->corners[2];
}

/* True only if they are over `reach` apart, but for rounding. The ends may coincide. It tries one separating
 * axis: the way from the link to the triangle's nearest corner. */
CZ_INLINE bool cz_link_clears(cz_vec3 from, cz_vec3 to, const cz_tri *tri, double reach)
{
    cz_vec3 along = cz_sub(to, from);
    double inverse = 1 / (cz_dot(along, along) + CZ_NO_LENGTH);
    cz_tri seen = {{cz_sub(tri->at[0], from), cz_sub(tri->at[1], from), cz_sub(tri->at[2], from)}};
    cz_vec3 ways[3];
    double squares[3];
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        ways[k] = cz_add_scaled(seen.at[k], along, -cz_clamp(cz_dot(seen.at[k], along) * inverse, 0, 1));
        squares[k] = cz_dot(ways[k], ways[k]);
    }
    int nearest = squares[1] < squares[0];
    nearest = squares[2] < squares[nearest] ? 2 : nearest;
    double gap = cz_tri_low(&seen, ways[nearest]) - cz_greater(cz_dot(along, ways[nearest]), 0);
    return gap * fabs(gap) > reach * reach * squares[nearest];
}

#endif
