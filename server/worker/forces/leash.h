/* A body that is knocked within a tick goes where no contact was looked for. So its middle is followed
 * afterwards, and if that would have gone through a wall the body is stopped there. It keeps its velocities,
 * and strikes the wall on the next tick. Walls are the static and kinematic bodies that are not convex, or
 * that it makes a continuous pair with. */
#ifndef CZ_WORKER_FORCES_LEASH_H
#define CZ_WORKER_FORCES_LEASH_H

#include "server/worker/pairs.h"

/* A body that is led here, and a wall that it has a pair with. */
typedef struct cz_tether {
    uint64_t slot, wall; /* the first is the sort key */
    cz_vec3 shift;       /* of the body, if the wall has scooped it up */
} cz_tether;

typedef CZ_ARRAY(cz_tether) cz_tethers;

struct cz_share;

/* A body's centre, and the room that it has all round. A compound's centre may be outside it, so there it is
 * that of the thickest part. */
cz_vec3 cz_middle_of(const cz_geometry *geometry, const cz_pose *pose, double *clearance);

/* Before a dynamic body moves: puts it where a wall that has scooped it up would have left it, as far as the
 * other walls allow. The tethers are its own. False when memory has run out. */
bool cz_leash_drag(struct cz_share *share, uint32_t slot, cz_mover *mover, const cz_tether *tethers,
                   size_t count);

/* For a dynamic body that has just moved from `start`, where it had the velocities `twist`. The tethers are
 * its own. False when memory has run out. */
bool cz_leash_hold(struct cz_share *share, uint32_t slot, const cz_mover *mover, const cz_pose *start,
                   const cz_twist *twist, const cz_tether *tethers, size_t count);

#endif
