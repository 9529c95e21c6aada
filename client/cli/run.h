/* What the two halves of `collizone run` share: run.c sets it up, and run_ticks.c steps it. */
#ifndef CZ_CLI_RUN_H
#define CZ_CLI_RUN_H

#include <collizone/scene.h>

#include "client/cli/files.h"
#include "client/cli/recording.h"
#include "client/cli/summary.h"
#include "client/cli/view.h"
#include "client/cli/vigil.h"

#define CZ_ENDLESS UINT64_MAX

typedef struct cz_run {
    cz_connection connection;
    uint64_t steps; /* or CZ_ENDLESS */
    cz_scene *scene;
    cz_playback *playback; /* or NULL */
    bool follows_joints;   /* between the ticks */
    cz_files files;
    cz_recording recording;
    uint64_t poses_every;     /* ticks; 0 for only the last poses */
    uint64_t next_poses_tick; /* earlier ticks' poses have been written */
    cz_service *service;
    cz_world *world;
    cz_vigil *vigil;
    cz_view *view;      /* or NULL */
    double tick_time;   /* with a view: when the next is due */
    uint64_t next_tick; /* earlier ticks' reports have been taken */
    uint64_t catch_ups; /* that have been mentioned */
    cz_id *ids;         /* of the scene's bodies */
    bool refused;       /* running has shown the scene or the motion to be at fault */
    cz_summary summary;
} cz_run;

/* Runs every tick and writes the outputs. A signal ends it early, which with a view is no error. */
cz_status cz_run_ticks(cz_run *run, cz_error *error);

#endif
