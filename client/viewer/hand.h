/* Dragging a body. The page borrows it, steers it by its velocity so that it pushes others as it should, and
 * gives it back. In a world that stands still, the body is simply put there. */
#ifndef CZ_VIEWER_HAND_H
#define CZ_VIEWER_HAND_H

#include "client/viewer/sampler.h"
#include "server/base/array.h"
#include "server/base/vec3.h"

typedef struct cz_loan {
    cz_id body;
    uint64_t lender; /* a client, or 0 */
} cz_loan;

/* A zeroed one with a world is ready. */
typedef struct cz_hand {
    cz_world *world;
    cz_id body; /* or 0 */
    bool holds; /* it is this page's by now */
    bool refused;
    bool kinematic;
    cz_vec3 goal, own_velocity;
    double speed;
    double steered_time;     /* the world's */
    CZ_ARRAY(cz_loan) loans; /* asked for, and perhaps granted only after the drag */
} cz_hand;

/* Fails once in a drag of a body that it cannot have. An owner is asked, and may yet hand it over. */
cz_status cz_hand_drag(cz_hand *hand, const cz_sampler *sampler, cz_id body, cz_vec3 goal, double speed,
                       cz_error *error);

/* For each new picture. */
cz_status cz_hand_tend(cz_hand *hand, const cz_sampler *sampler, cz_error *error);

/* A kinematic body gets its own velocity back, and a dynamic one is thrown. */
cz_status cz_hand_drop(cz_hand *hand, cz_error *error);

void cz_hand_free(cz_hand *hand);

#endif
