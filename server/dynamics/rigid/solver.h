/* One worker's movers and springs for one tick. A spring between two workers is in both their solvers, which
 * get the same bits from it as long as they swap stances before each substep. */
#ifndef CZ_DYNAMICS_RIGID_SOLVER_H
#define CZ_DYNAMICS_RIGID_SOLVER_H

#include "server/base/array.h"
#include "server/dynamics/rigid/spring.h"

/* Begins with its sort keys. */
typedef struct cz_link {
    cz_id a, b;
    uint32_t movers[2];
    uint32_t spring;
    uint32_t lane; /* its place among the blocks */
} cz_link;

typedef struct cz_solver {
    cz_timing timing;
    CZ_ARRAY(cz_mover) movers; /* the first stands for nobody */
    CZ_ARRAY(cz_spring) springs;
    CZ_ARRAY(cz_link) links;
    cz_indices kicked;
    CZ_ARRAY(struct cz_spring_block) blocks;
    size_t point_blocks;
    uint32_t substep; /* the next */
} cz_solver;

/* A tick calls these in order. Those that return a bool are false when memory has run out, and those that
 * return a pointer are NULL. */

bool cz_solver_start(cz_solver *solver, const cz_timing *timing);

/* These are for the caller to fill, and stay where they are only until the next is added. */
cz_mover *cz_solver_add_mover(cz_solver *solver);
cz_spring *cz_solver_add_spring(cz_solver *solver, cz_id a, cz_id b, uint32_t mover_a, uint32_t mover_b);

/* Settles the stances of this worker's own movers. */
bool cz_solver_brace(cz_solver *solver);

/* Once the others' stances have come too. */
bool cz_solver_pack(cz_solver *solver);

void cz_solver_substep(cz_solver *solver);

/* Brings the springs, and the movers' flags, up to date. */
void cz_solver_unpack(cz_solver *solver);

void cz_solver_free(cz_solver *solver);

#endif
