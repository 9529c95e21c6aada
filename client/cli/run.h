/* What the two halves of `collizone run` share: run.c sets it up, and run_ticks.c steps it. */
#ifndef CZ_CLI_RUN_H
#define CZ_CLI_RUN_H

#include <collizone/scene.h>

#include "client/cli/connect.h"
#include "client/cli/summary.h"

typedef struct cz_run {
    cz_connection connection;
    uint64_t steps;
    cz_scene *scene;
    cz_playback *playback;       /* or NULL */
    cz_output *contacts, *poses; /* or NULL */
    cz_service *service;
    cz_world *world;
    cz_id *ids; /* of the scene's bodies */
    cz_summary summary;
} cz_run;

/* Runs every tick and writes the contacts and poses. A signal ends it early, with an error. */
cz_status cz_run_ticks(cz_run *run, cz_error *error);

#endif
