/* Shapes for the tests of clearances, with their definitions, which the oracle reads. */
#ifndef CZ_TESTS_SUPPORT_PROXIMITY_SPECIMENS_H
#define CZ_TESTS_SUPPORT_PROXIMITY_SPECIMENS_H

#include <collizone/types.h>

/* Each owns its arrays, which cz_specimen_free frees. */

/* A ring of radius 1 about z, whose tube of radius 0.35 has bumps: 2 * around * (around / 3) triangles. */
cz_shape_def cz_specimen_ring(uint32_t around);

/* A square of side 2 in z = 0, with 2 * cells^2 triangles. */
cz_shape_def cz_specimen_plate(uint32_t cells);

/* A strip along x from -0.9 to 0.9, at z = 0.3, with pointed teeth whose tips are at these heights. */
cz_shape_def cz_specimen_comb(const double *heights, uint32_t teeth);

/* A cube of side 1 about the origin, each face with its own vertices and 2 * cells^2 triangles. */
cz_shape_def cz_specimen_cube(uint32_t cells);

void cz_specimen_free(cz_shape_def *def);

/* Exact, as rational patches: 8 of degrees 2 and 2 for a ball, and 4 of degrees 1 and 2 for a tube of length
 * 2 along z. These return the number of control points, which is at most 72. */
size_t cz_specimen_ball(double radius, double *points, double *weights);
size_t cz_specimen_tube(double radius, double *points, double *weights);

#endif
