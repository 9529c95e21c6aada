/* One worker's movers and springs for one tick. A spring between two workers is in both their solvers, which
 * get the same bits from it as long as they swap stances before each substep. */
#ifndef CZ_DYNAMICS_RIGID_SOLVER_H
#define CZ_DYNAMICS_RIGID_SOLVER_H

#include "server/base/array.h"
#include "server/dynamics/rigid/blow.h"

/* A spring or a blow. It travels as plain doubles. */
typedef struct cz_action {
    double kind; /* a cz_action_kind */
    union {
        cz_spring spring;
        cz_blow blow;
    };
} cz_action;

/* Begins with its sort keys. */
typedef struct cz_link {
    cz_id a, b;
    uint32_t lane; /* among those of its kind */
    cz_action_kind kind;
} cz_link;

typedef struct cz_blocks {
    CZ_ARRAY(char) memory;
    char *first; /* aligned */
    size_t springs;
} cz_blocks;

typedef struct cz_solver {
    cz_timing timing;
    CZ_ARRAY(cz_mover) movers; /* the first stands for nobody */
    CZ_ARRAY(cz_link) links;   /* for each spring and blow, as they were added */
    cz_blocks blocks[CZ_SPRING_KINDS], spare_blocks[CZ_SPRING_KINDS];
    cz_blows blows;
    bool shuffled; /* springs were added out of the order of their pairs */
    cz_indices kicked;
    uint32_t substep; /* the next */
} cz_solver;

/* A tick calls these in order. Those that return a bool are false when memory has run out, and those that
 * return a pointer are NULL. */

bool cz_solver_start(cz_solver *solver, const cz_timing *timing);

/* It is for the caller to fill, and stays where it is only until the next is added. */
cz_mover *cz_solver_add_mover(cz_solver *solver);

/* Those of one pair act in the order in which they are added. */
bool cz_solver_add(cz_solver *solver, cz_id a, cz_id b, const uint32_t *movers, const cz_action *action);

/* Reads one back whole, before the substeps. */
void cz_solver_read(const cz_solver *solver, size_t index, cz_action *action);

/* Settles the stances of this worker's own movers. The others' must come before the first substep. */
bool cz_solver_brace(cz_solver *solver);

void cz_solver_substep(cz_solver *solver);

/* After the last: sets the movers' flags. */
void cz_solver_finish(cz_solver *solver);

void cz_solver_keep(const cz_solver *solver, size_t index, cz_bond *bond);

/* When a blow first acted, in seconds into the tick. CZ_OUT_OF_REACH if it did not, or for a spring. */
double cz_solver_landing(const cz_solver *solver, size_t index);

void cz_solver_free(cz_solver *solver);

#endif
