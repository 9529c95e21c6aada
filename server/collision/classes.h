/* The inside of a geometry, for this folder alone. */
#ifndef CZ_COLLISION_CLASSES_H
#define CZ_COLLISION_CLASSES_H

#include "server/collision/convex/shape.h"
#include "server/collision/geometry.h"

/* The rows of the geometry table, and the rows and columns of the pair table. */
typedef enum cz_geometry_class {
    CZ_CLASS_CONVEX,
    CZ_CLASS_PLANE,
    CZ_CLASS_MESH, /* a rigid mesh or a height field */
    CZ_CLASS_COMPOUND,
    CZ_CLASS_DEFORMED,
    CZ_CLASS_COUNT
} cz_geometry_class;

struct cz_geometry {
    cz_geometry_class class;
    cz_convex convex; /* of the first two classes */
    cz_solid solid;
    struct cz_mesh *mesh; /* or the view of a deformed one */
    struct cz_compound *compound;
    struct cz_soft *soft;
    /* What a mesh's triangles stand for, if anything. */
    struct cz_patches *patches;
    struct cz_cavity_shape *cavity;
    bool is_cloud;
};

/* A table's cell for a routine that is compiled twice. Index it with cz_simd_enabled(). */
#if CZ_HAS_AVX2
#define CZ_BOTH_BUILDS(name)                                                                                 \
    {                                                                                                        \
        name##_portable, name##_avx2                                                                         \
    }
#else
#define CZ_BOTH_BUILDS(name)                                                                                 \
    {                                                                                                        \
        name##_portable, name##_portable                                                                     \
    }
#endif

#endif
