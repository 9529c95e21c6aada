/* The step without its contacts: masses, sinews, strain limits and ties, by backward Euler. */
#ifndef CZ_DYNAMICS_THIN_MATERIAL_H
#define CZ_DYNAMICS_THIN_MATERIAL_H

#include "server/dynamics/thin/work.h"

/* How many times as stiff as the material, or as what a step feels of a mass, a row is that should not yield.
 */
#define CZ_RIGID_RATIO 1e4

/* The least stiffness that holds a particle within a step. */
static inline double cz_holding_stiffness(const cz_particle *particle, double h)
{
    return CZ_MAX(particle->stiffness, particle->mass / (h * h));
}

/* Makes the system's nodes, couplings and first rows, and assembles it. False when memory has run out. */
bool cz_material_write(cz_rig *rig);

/* A solve takes each sinew's length along one axis, and so misses what turning adds to it. This is the most
 * that a stiff link has of that beyond the stretch that the solve saw, as a share of the rest length. */
double cz_material_unseen_strain(const cz_rig *rig);

/* Writes the system again with the axes of the ends, which is a step of Newton's method. */
bool cz_material_aim_again(cz_rig *rig);

/* A row that keeps a touch's two places from closing along a unit vector of the world by more than `room`. */
cz_constraint cz_row_of_touch(const cz_rig *rig, const cz_touch *touch, cz_vec3 direction, double room,
                              double stiffness);

/* More than any contact has to bear after this solve, from all that moves and pulls. One that has more is
 * pinched between things that do not yield, and stiffening it would only shoot the particles out. */
double cz_material_greatest_load(const cz_rig *rig);

/* After the last solve. False when memory has run out. */
bool cz_material_commit(cz_rig *rig);

#endif
