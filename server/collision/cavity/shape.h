/* A cavity as a shape. To any other body it is its outer surface, with nothing inside. */
#ifndef CZ_COLLISION_CAVITY_SHAPE_H
#define CZ_COLLISION_CAVITY_SHAPE_H

#include "server/collision/cavity/map.h"
#include "server/collision/geometry.h"

typedef struct cz_cavity_shape {
    cz_cavity map;
    cz_error flaw; /* unless its code is CZ_OK, the map is empty */
} cz_cavity_shape;

/* Whether the cells of a validated definition are fit. A refusal's index is the cell at fault. */
cz_status cz_cavity_shape_check(const cz_shape_def *def, cz_error *error);

/* These two are for the geometry table. The first is false when memory has run out. */
bool cz_cavity_shape_build(cz_geometry *geometry, const cz_shape_def *def);
void cz_cavity_shape_free(cz_cavity_shape *shape);

/* NULL unless it is a cavity's, at rest. */
const cz_cavity_shape *cz_geometry_cavity(const cz_geometry *geometry);

#endif
