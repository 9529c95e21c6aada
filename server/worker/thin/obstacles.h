/* The other kinds of body, as an island's step has them.
 *
 * Each goes from where the last step left it to where it ends this tick, so that its path has no jump even if
 * its owner moves it by poses. A dynamic one first runs its own substeps, with the steady part of what the
 * island gave it on the last ticks, so that a floor under it bears that too. The step then has it as a mass,
 * less that loan, on its footings. */
#ifndef CZ_WORKER_THIN_OBSTACLES_H
#define CZ_WORKER_THIN_OBSTACLES_H

#include "server/worker/thin/cast.h"

/* Before the substeps: brings the memory into line with this tick's obstacles, notes their poses, and makes
 * the loans. Says whether they are the same ones as before. False when memory has run out. */
bool cz_obstacles_meet(cz_share *share, const cz_island *island, bool *same);

/* After the rigid bodies have moved: works out the twists. Returns whether any obstacle moves, or may be
 * moved. */
bool cz_obstacles_aim(const cz_share *share, const cz_island *island);

/* False when memory has run out. */
bool cz_obstacles_load(cz_share *share, const cz_island *island);

/* A point of a body's frame, in the frame that the step has for it. */
cz_vec3 cz_obstacle_sees(const cz_body *body, cz_vec3 point);

/* The body's own frame, as the step's sees it. */
cz_pose cz_obstacle_origin(const cz_body *body);

/* After the step: moves the dynamic ones. */
cz_status cz_obstacles_keep(cz_share *share, const cz_island *island, const cz_step_outcome *outcome,
                            cz_error *error);

/* With or without a step: adds to the findings' loads. */
void cz_obstacles_report_loads(cz_share *share, const cz_island *island);

#endif
