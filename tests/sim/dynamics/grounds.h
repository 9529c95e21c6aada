/* Shapes that are not convex, for experiments with dynamic bodies. */
#ifndef CZ_TESTS_SIM_DYNAMICS_GROUNDS_H
#define CZ_TESTS_SIM_DYNAMICS_GROUNDS_H

#include "tests/sim/dynamics/lab.h"

typedef double cz_relief(double x, double y);

/* The ways to make one surface. */
typedef enum cz_ground {
    CZ_GROUND_TILES, /* a compound of prisms, one under each triangle */
    CZ_GROUND_DEFORMED,
    CZ_GROUND_MESH,
    CZ_GROUND_FIELD,
    CZ_GROUNDS
} cz_ground;

/* A square that is centred on the z axis, and has so many cells each way. */
typedef struct cz_plot {
    cz_relief *relief;
    double width;
    size_t cells;
} cz_plot;

cz_relief cz_relief_flat;

/* A static body, or a kinematic one if it is to be deformed. */
cz_body_def cz_ground_def(cz_lab *lab, cz_ground ground, cz_plot plot);
cz_id cz_ground_add(cz_lab *lab, cz_ground ground, cz_plot plot);

/* Gives a mesh the plot's vertices, shifted. */
void cz_ground_deform(cz_lab *lab, cz_id id, cz_plot plot, cz_vec3 shift);

typedef struct cz_brick {
    cz_vec3 size, centre;
    bool round; /* a ball, as wide as size.x */
} cz_brick;

/* A dynamic compound. */
cz_body_def cz_lab_compound(cz_lab *lab, const cz_brick *bricks, size_t count, cz_vec3 position);

#endif
