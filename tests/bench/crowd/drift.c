#include "tests/bench/crowd/drift.h"

#include "server/base/pose.h"
#include "tests/bench/common/program.h"

#define DENSITY 0.45    /* bodies a unit of volume */
#define STEP 0.01       /* units, and radians, a tick */
#define OUTSIDE_EVERY 5 /* shares no factor with the number of shapes, so the hot spot has them all alike */

typedef struct drifting_body {
    cz_pose pose; /* in its cube */
    double velocity[3], spin[3];
} drifting_body;

struct crowd_drift {
    bool hot_spot;
    double side;   /* of the dense cube */
    double travel; /* of that cube along each axis, in a tick */
    drifting_body bodies[];
};

static bool is_outside(const crowd_drift *drift, size_t body)
{
    return drift->hot_spot && body % OUTSIDE_EVERY == 0;
}

static double side_of(const crowd_drift *drift, size_t body)
{
    return is_outside(drift, body) ? 2 * drift->side : drift->side;
}

crowd_drift *crowd_drift_create(const crowd_options *options, cz_random *random)
{
    crowd_drift *drift = bench_allocate(1, sizeof *drift + options->bodies * sizeof(drifting_body));
    double dense_share = options->hot_spot ? 1 - 1.0 / OUTSIDE_EVERY : 1;
    drift->hot_spot = options->hot_spot;
    drift->side = cbrt(dense_share * (double)options->bodies / DENSITY);
    drift->travel = options->hot_spot ? drift->side / (double)options->ticks : 0;
    for (size_t i = 0; i < options->bodies; i++) {
        drifting_body *body = &drift->bodies[i];
        for (size_t axis = 0; axis < 3; axis++) {
            body->pose.position[axis] = cz_random_between(random, 0, side_of(drift, i));
        }
        cz_random_unit(random, body->pose.orientation, 4);
        cz_random_unit(random, body->velocity, 3);
        cz_random_unit(random, body->spin, 3);
    }
    return drift;
}

/* Bodies turn back at the walls, so that a long run stays as dense as it began. */
void crowd_drift_advance(crowd_drift *drift, size_t body)
{
    drifting_body *moved = &drift->bodies[body];
    cz_pose_advance(&moved->pose, moved->velocity, moved->spin, STEP);
    for (size_t axis = 0; axis < 3; axis++) {
        double place = moved->pose.position[axis];
        if (place < 0 || place > side_of(drift, body)) {
            moved->velocity[axis] = copysign(moved->velocity[axis], -place);
        }
    }
}

cz_pose crowd_drift_pose(const crowd_drift *drift, size_t body, size_t tick)
{
    cz_pose pose = drift->bodies[body].pose;
    if (tick > CROWD_WARM_UP_TICKS && !is_outside(drift, body)) {
        for (size_t axis = 0; axis < 3; axis++) {
            pose.position[axis] += drift->travel * (double)(tick - CROWD_WARM_UP_TICKS);
        }
    }
    return pose;
}
