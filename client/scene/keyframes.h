/* A motion file's lines, checked and mapped from a temporary file. A pipe is read once, a long motion needs
 * little memory, and a body's next pose is at hand however far ahead it lies. */
#ifndef CZ_SCENE_KEYFRAMES_H
#define CZ_SCENE_KEYFRAMES_H

#include "client/scene/scene.h"

enum {
    CZ_KEY_POSITION = 1,
    CZ_KEY_ORIENTATION = 2,
    CZ_KEY_VELOCITY = 4,
    CZ_KEY_ANGULAR_VELOCITY = 8,
    CZ_KEY_POSE = CZ_KEY_POSITION | CZ_KEY_ORIENTATION
};

typedef struct cz_body_state {
    cz_pose pose;
    double velocity[3], angular_velocity[3];
} cz_body_state;

typedef struct cz_keyframe {
    uint64_t tick, line;
    uint32_t body;   /* its index in the scene */
    uint32_t fields; /* which of `state` the line gives */
    cz_body_state state;
    const struct cz_keyframe *next_pose; /* set by cz_keyframes_link */
} cz_keyframe;

typedef struct cz_keyframes {
    cz_keyframe *items;
    size_t count;
} cz_keyframes;

cz_status cz_keyframes_read(const cz_scene *scene, const char *path, cz_keyframes *frames, cz_error *error);

/* Chains each body's lines that give a pose. `first` starts as NULL for each body, and gets its first. */
void cz_keyframes_link(cz_keyframes *frames, const cz_keyframe **first);

void cz_keyframes_free(cz_keyframes *frames);

#endif
