/* What the two halves of `collizone run` share: run.c sets it up, and run_ticks.c steps it. */
#ifndef CZ_CLI_RUN_H
#define CZ_CLI_RUN_H

#include <collizone/scene.h>

#include "client/cli/connect.h"
#include "client/cli/summary.h"

enum {
    CZ_RUN_CONTACTS,
    CZ_RUN_LOADS,
    CZ_RUN_POSES,
    CZ_RUN_OUTPUTS
};

typedef struct cz_run {
    cz_connection connection;
    uint64_t steps;
    cz_scene *scene;
    cz_playback *playback;              /* or NULL */
    cz_output *outputs[CZ_RUN_OUTPUTS]; /* or NULL. Those that go to standard output are one and the same */
    uint64_t poses_every;               /* ticks; 0 for only the last poses */
    uint64_t next_poses_tick;           /* earlier ticks' poses have been written */
    cz_service *service;
    cz_world *world;
    cz_id *ids; /* of the scene's bodies */
    cz_summary summary;
} cz_run;

/* Runs every tick and writes the outputs. A signal ends it early, with an error. */
cz_status cz_run_ticks(cz_run *run, cz_error *error);

#endif
