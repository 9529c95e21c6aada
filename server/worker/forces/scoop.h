/* A wall that is moved by poses or vertices alone does not go as foreseen, and may have gone through a
 * continuous body by the time of a tick. It then takes the body along from where they met, and strikes it. */
#ifndef CZ_WORKER_FORCES_SCOOP_H
#define CZ_WORKER_FORCES_SCOOP_H

#include "server/dynamics/rigid/solver.h"
#include "server/worker/bodies.h"

typedef struct cz_scoop {
    cz_vec3 shift;        /* of the body, to where the wall would have left it */
    cz_vec3 normal;       /* out of the wall */
    cz_vec3 point;        /* where they met, as the wall is now */
    cz_vec3 way;          /* of that point since the last tick */
    double tolerance;     /* of their contact */
    uint32_t features[2]; /* the wall's, and the body's */
} cz_scoop;

/* Whether a kinematic wall has overrun a dynamic body since the last tick. */
bool cz_scoop_find(const cz_body *body, const cz_body *wall, uint64_t tick, cz_scoop *scoop);

/* The blow that gives the body the wall's speed. `wall` is that one's end of the pair. */
cz_blow cz_scoop_blow(const cz_scoop *scoop, const cz_party *parties, int wall, double dt);

#endif
