/* A hard contact, for bodies that would go through a spring in a substep or two. It is one impulse, at the
 * very time that its gap closes. Velocities change only in the middle of a substep, so the impulse is split
 * between two of those in a way that also puts the bodies where it would have. */
#ifndef CZ_DYNAMICS_RIGID_BLOW_H
#define CZ_DYNAMICS_RIGID_BLOW_H

#include "server/base/array.h"
#include "server/dynamics/rigid/spring.h"

/* It travels as plain doubles. */
typedef struct cz_blow {
    cz_vec3 normal;  /* from a to b */
    cz_vec3 arms[2]; /* from each body's centre */
    cz_vec3 drift;   /* what deformation adds to the velocity of b's surface, less that of a's */
    double gap;
    double due; /* seconds into the tick at which it is expected, or CZ_OUT_OF_REACH */
    double friction, restitution;
    /* How much faster they part, and at most slide, after a unit of impulse. */
    double mobility, side_mobility;
    /* 1: one end is static or kinematic, and has no load. Only the other's holder then has the blow. */
    double walled;
} cz_blow;

/* A blow in a solver. */
typedef struct cz_live_blow {
    cz_blow blow;
    uint32_t movers[2];
    double turn;     /* its due time, with ties broken */
    cz_vec3 impulse; /* on b, so far */
    double landed;   /* seconds into the tick at which it first acted, or CZ_OUT_OF_REACH */
    uint32_t last;   /* the number, from 1, of the substep in which it last did */
    /* Of that substep. */
    double rebound, promptness;
} cz_live_blow;

typedef struct cz_blows {
    CZ_ARRAY(cz_live_blow) list;
    CZ_ARRAY(cz_wrench)
    debts; /* for each mover, the impulse that is left for its next change of velocities */
} cz_blows;

/* Fills in what follows from the normal, the arms, the drift, the gap and the bodies. */
void cz_blow_complete(cz_blow *blow, const cz_party *parties);

cz_live_blow cz_blow_start(const cz_blow *blow, cz_id a, cz_id b, const uint32_t *movers,
                           const cz_timing *timing);

/* Adds them to the sums of their movers. False when memory has run out. */
bool cz_blows_count(cz_blows *blows, cz_mover *movers, size_t mover_count);

/* After a substep's springs, and before its change of velocities. */
void cz_blows_strike(cz_blows *blows, cz_mover *movers, const cz_timing *timing, uint32_t substep);

/* After the last substep. */
void cz_blows_finish(cz_blows *blows, cz_mover *movers, const cz_timing *timing);

#endif
