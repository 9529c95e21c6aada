/* One implicit step, as a problem in the changes u of some nodes' velocities: minimise
 *
 *     u K u / 2 - b u + the sum over the rows of (J u - c)^2 / (2 softness)
 *
 * where a row that is no equality counts only while J u > c. K is the masses and the couplings. */
#ifndef CZ_DYNAMICS_SOLVE_SYSTEM_H
#define CZ_DYNAMICS_SOLVE_SYSTEM_H

#include "server/dynamics/solve/band.h"

enum {
    CZ_COUPLED_NODES = 4,
    CZ_ROW_NODES = 5 /* a triangle's corners, and a rigid body's velocity and spin */
};

typedef struct cz_system_node {
    cz_mat3 mass;
    cz_vec3 impulse; /* b */
    bool fixed;      /* its u is zero */
} cz_system_node;

/* Adds w w^T, times across * I + along * axis axis^T, to K. */
typedef struct cz_coupling {
    uint32_t count, nodes[CZ_COUPLED_NODES];
    double weights[CZ_COUPLED_NODES];
    cz_vec3 axis;
    double along, across;
} cz_coupling;

typedef struct cz_constraint {
    uint32_t count, nodes[CZ_ROW_NODES];
    cz_vec3 jacobian[CZ_ROW_NODES];
    double bound, softness;
    bool equality;
    bool idle;      /* it does not count */
    bool active;    /* a guess, and then the answer */
    double impulse; /* the answer: the nodes get -J^T times this */
} cz_constraint;

typedef CZ_ARRAY(cz_vec3) cz_vectors;

/* A zeroed one is empty. */
typedef struct cz_system {
    CZ_ARRAY(cz_system_node) nodes;
    CZ_ARRAY(cz_coupling) couplings;
    CZ_ARRAY(cz_constraint) rows;
    cz_vectors changes;  /* u: a guess, and then the answer */
    uint64_t iterations; /* of conjugate gradients, in all */

    cz_band material; /* what of K fits the band, and the diagonal blocks of the rest */
    cz_band factors;  /* of that, perhaps with the active rows */
    bool material_fits, fits, with_rows;
    cz_vectors work;
} cz_system;

static inline double cz_constraint_value(const cz_constraint *row, const cz_vec3 *changes)
{
    double sum = 0;
    for (uint32_t k = 0; k < row->count; k++) {
        sum += cz_dot(row->jacobian[k], changes[row->nodes[k]]);
    }
    return sum;
}

/* Adds J^T times `factor`. */
static inline void cz_constraint_spread(const cz_constraint *row, double factor, cz_vec3 *sums)
{
    for (uint32_t k = 0; k < row->count; k++) {
        sums[row->nodes[k]] = cz_add_scaled(sums[row->nodes[k]], row->jacobian[k], factor);
    }
}

/* These return false when memory has run out. */

/* Once the nodes and couplings are there. It zeroes the changes. */
bool cz_system_assemble(cz_system *system);

/* Makes the matrix K, or `with_rows` K and the active rows. */
bool cz_system_factor(cz_system *system, bool with_rows);

/* Improves `solution` until its error, as a mean speed of the lightest nodes, seems to be under the
 * tolerance. A matrix that fits the band is solved directly, and any other by conjugate gradients with the
 * band as a preconditioner. False if they did not get there. */
bool cz_system_solve(cz_system *system, const cz_vec3 *right, cz_vec3 *solution, double tolerance);

void cz_system_free(cz_system *system);

/* ---- The two ways to the answer. */

typedef enum cz_solving {
    CZ_SOLVED,
    CZ_UNSETTLED, /* the answer is the best that was found */
    CZ_NO_MEMORY
} cz_solving;

/* The active rows enter the matrix as springs, so none may have a softness of zero. Any number of them will
 * do. */
cz_solving cz_solve_by_springs(cz_system *system, double tolerance);

/* A quadratic programme in the active rows' impulses. It is exact however stiff they are, and takes time with
 * the cube of their number, so past a few hundred it gives up. */
cz_solving cz_solve_by_programme(cz_system *system, double tolerance);

#endif
