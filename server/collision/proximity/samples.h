/* Point clouds and Bézier patches as meshes, so that every routine for triangles serves them too. */
#ifndef CZ_COLLISION_PROXIMITY_SAMPLES_H
#define CZ_COLLISION_PROXIMITY_SAMPLES_H

#include "server/base/bezier.h"
#include "server/collision/mesh/mesh.h"

/* The true surface, beside its triangles. One block holds it and its arrays. */
typedef struct cz_patches {
    cz_bezier bezier;
    uint32_t divisions;
    double sag; /* about how far the triangles stray from it */
} cz_patches;

/* These fill a geometry that has a zeroed mesh. False when memory has run out. Triangle i of a cloud has all
 * three corners at point i. */
bool cz_cloud_build(cz_geometry *geometry, const cz_shape_def *def);
bool cz_patches_build(cz_geometry *geometry, const cz_shape_def *def);

#endif
