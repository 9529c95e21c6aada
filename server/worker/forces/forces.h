/* A tick's forces on one worker: from the pairs' contacts to the bodies' new poses. */
#ifndef CZ_WORKER_FORCES_FORCES_H
#define CZ_WORKER_FORCES_FORCES_H

#include "proto/message.h"
#include "server/base/id_map.h"
#include "server/dynamics/rigid/solver.h"
#include "server/dynamics/rigid/survey.h"
#include "server/worker/forces/leash.h"

/* For each of the first springs, which are those of the pairs that this worker leads. */
typedef struct cz_spring_home {
    uint32_t bond;
    uint32_t row; /* in the findings, or CZ_NONE */
    bool has_sleeper;
    uint8_t grip; /* its number, from 1, among those of a pair with sites; otherwise 0 */
} cz_spring_home;

typedef struct cz_forces {
    cz_timing timing; /* no substeps: the world has no forces */
    cz_solver solver;
    cz_survey survey;         /* of the pair in hand */
    cz_indices mover_of_slot; /* 0 for none */
    cz_indices moved_slots;   /* those that have one */
    cz_id_map foreign_movers; /* of the bodies that other workers hold, by id */
    CZ_ARRAY(cz_spring_home) homes;
    cz_tethers tethers;
    size_t next_tether;
    cz_indices prepared; /* for cz_dynamic_settle */

    cz_words woken;    /* ids, for the peers to hear of */
    cz_indices waking; /* slots that have been woken, and whose neighbours have not */
    bool any_woke;
} cz_forces;

struct cz_share;

cz_timing cz_forces_timing(const cz_pb_world_settings *settings, double dt, uint32_t substeps);

/* Computes the pairs that are due, reports them, and makes their springs. Says whether any crosses a border.
 */
cz_status cz_forces_gather(struct cz_share *share, bool *crossing, cz_error *error);

/* The mover of a body that this worker holds or has the pose of. 0 when memory has run out. */
uint32_t cz_forces_mover(struct cz_share *share, uint32_t slot);

/* Returns the mean force of a spring that has a home, given its pair's bond and grips. */
cz_vec3 cz_forces_keep_bond(const cz_forces *forces, size_t spring, cz_bond *bond, const cz_grips *grips);

/* Once before the next. False when memory has run out. */
bool cz_forces_sort_tethers(cz_forces *forces);

/* Moves a lively body, and keeps it on its side of walls. They must come in order of slot. */
cz_status cz_forces_move(struct cz_share *share, uint32_t slot, cz_mover *mover, cz_error *error);

/* After the substeps: keeps the bonds, reports the forces, and moves the dynamic bodies. */
cz_status cz_forces_finish(struct cz_share *share, cz_error *error);

void cz_forces_free(cz_forces *forces);

#endif
