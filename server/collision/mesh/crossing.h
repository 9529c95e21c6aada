/* A quick way to the contact of two triangles, for the many that are plainly apart or plainly cross. */
#ifndef CZ_COLLISION_MESH_CROSSING_H
#define CZ_COLLISION_MESH_CROSSING_H

#include "server/collision/classes.h"
#include "server/collision/mesh/triangle.h"

/* As cz_tris_contact. */
typedef bool cz_crossing_routine(const cz_tri *a, double radius_a, const cz_tri *b, double radius_b,
                                 double margin, cz_contact *contact);
cz_crossing_routine cz_crossing_contact_portable, cz_crossing_contact_avx2;

static inline cz_crossing_routine *cz_crossing_contact(void)
{
    static cz_crossing_routine *const builds[2] = CZ_BOTH_BUILDS(cz_crossing_contact);
    return builds[cz_simd_enabled()];
}

#endif
