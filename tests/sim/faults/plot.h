/* What a script's writer knows of one world, so that its edits are valid, and the requests that it can write.
 */
#ifndef CZ_TESTS_SIM_FAULTS_PLOT_H
#define CZ_TESTS_SIM_FAULTS_PLOT_H

#include "tests/sim/faults/script.h"

enum {
    CZ_PLOT_LASTING_SHAPES = 5, /* the first ones, which are never removed */
    CZ_PLOT_SHAPES = 64
};

typedef struct cz_plot {
    cz_script *script;
    cz_random *random;
    uint32_t world;
    bool pile; /* dynamic bodies on the ground; otherwise a crowd of kinematic ones */
    uint64_t tick;
    bool stepping; /* the steps before `tick` may be open, so edits must name it */
    bool drives[CZ_ACTORS];
    uint64_t clients[CZ_ACTORS], last_client; /* 0 for one that is not in the world */
    struct cz_plot_body {
        cz_id shape; /* 0 where there is none */
        cz_motion motion;
        cz_actor owner;
    } bodies[CZ_FIRST_SCHEDULED_ID];
    bool has_shape[CZ_PLOT_SHAPES];
    cz_id last_shape;
} cz_plot;

static inline uint32_t cz_plot_below(cz_plot *plot, uint32_t limit)
{
    return cz_random_below(plot->random, limit);
}

/* Adds an act in this world. */
void cz_plot_say(cz_plot *plot, cz_act act, const cz_pb_request *request);

/* For all that is open in this world. */
void cz_plot_wait(cz_plot *plot);

/* Each of these adds some acts, or none if the world has nothing that suits. */

void cz_plot_furnish(cz_plot *plot);
void cz_plot_add_body(cz_plot *plot, cz_actor owner);
void cz_plot_edit_body(cz_plot *plot);
void cz_plot_replace_shape(cz_plot *plot);
void cz_plot_schedule(cz_plot *plot);
void cz_plot_transfer(cz_plot *plot);
void cz_plot_blunder(cz_plot *plot);
void cz_plot_scatter(cz_plot *plot); /* so that nothing touches */
void cz_plot_move(cz_plot *plot, cz_actor driver);

#endif
