/* One body's way through its keyframes. The functions return the fields that the service must now be sent. */
#ifndef CZ_SCENE_TRACK_H
#define CZ_SCENE_TRACK_H

#include "client/scene/keyframes.h"

typedef struct cz_track {
    cz_body_state state; /* the pose is as the service has it, for as long as there is a goal */
    cz_pose start;
    uint64_t start_tick;
    const cz_keyframe *goal; /* the pose that it is being interpolated towards */
} cz_track;

/* Takes the state that a line gives. */
uint32_t cz_track_take(cz_track *track, const cz_keyframe *frame);

/* Sets out from the present pose. A NULL goal gives the body back to its own velocities. */
uint32_t cz_track_aim(cz_track *track, const cz_keyframe *goal, uint64_t tick);

/* Moves it to where it is on `tick`, on the way to its goal. */
uint32_t cz_track_glide(cz_track *track, uint64_t tick);

/* Its state, with the velocities of its way to the goal. With those it moves within a tick as well, so what
 * it pushes feels the right speed and friction. */
cz_body_state cz_track_state(const cz_track *track, double dt);

#endif
