/* A motion file's lines, checked and mapped from a temporary file. A pipe is read once, a long motion needs
 * little memory, and a body's next pose is at hand however far ahead it lies. */
#ifndef CZ_SCENE_KEYFRAMES_H
#define CZ_SCENE_KEYFRAMES_H

#include "client/scene/robots/cues.h"

enum {
    CZ_KEY_POSITION = 1,
    CZ_KEY_ORIENTATION = 2,
    CZ_KEY_VELOCITY = 4,
    CZ_KEY_ANGULAR_VELOCITY = 8,
    CZ_KEY_GRAB = 0x10,    /* a dynamic body becomes kinematic */
    CZ_KEY_RELEASE = 0x20, /* and the reverse */
    CZ_KEY_FORCE = 0x40,
    CZ_KEY_TORQUE = 0x80,
    CZ_KEY_IMPULSES = 0x100,
    CZ_KEY_POINT = 0x200,
    CZ_KEY_VERTICES = 0x400,
    CZ_KEY_HELD = 0x800,  /* it has a parent before or after the line, so it is not interpolated up to it */
    CZ_KEY_DROP = 0x1000, /* it is put down, and stays kinematic */
    CZ_KEY_POSE = CZ_KEY_POSITION | CZ_KEY_ORIENTATION,
    CZ_KEY_VELOCITIES = CZ_KEY_VELOCITY | CZ_KEY_ANGULAR_VELOCITY,
    CZ_KEY_STATE = CZ_KEY_POSE | CZ_KEY_VELOCITIES,
    CZ_KEY_LASTING = CZ_KEY_FORCE | CZ_KEY_TORQUE,
    CZ_KEY_PUSH = CZ_KEY_LASTING | CZ_KEY_IMPULSES | CZ_KEY_POINT
};

typedef struct cz_body_state {
    cz_pose pose;
    double velocity[3], angular_velocity[3];
} cz_body_state;

typedef struct cz_body_push {
    double force[3], torque[3];
    double impulse[3], angular_impulse[3], point[3];
} cz_body_push;

/* A line that pushes or deforms has another frame for that, so that the others need no room for it. */
typedef struct cz_keyframe {
    uint64_t tick, line;
    uint32_t body;   /* its index in the scene */
    uint32_t fields; /* what the line gives */
    union {
        struct {
            cz_body_state state;
            const struct cz_keyframe *next_pose; /* set by cz_keyframes_link */
        };
        cz_body_push push; /* with CZ_KEY_PUSH */
        struct {           /* with CZ_KEY_VERTICES */
            size_t first_value;
            const struct cz_keyframe *next_vertices; /* set by cz_morphs_interpolate */
        };
    };
} cz_keyframe;

typedef struct cz_keyframes {
    cz_keyframe *items;
    size_t count;
    uint64_t ticks; /* the last line's, plus one */
    double *values; /* of all the lines' vertices, in a file of their own */
    size_t value_count;
    cz_cues cues; /* the lines of robots, and the changes of parent */
} cz_keyframes;

cz_status cz_keyframes_read(const cz_scene *scene, const char *path, cz_keyframes *frames, cz_error *error);

/* Chains each body's lines that give a pose, up to where it is released. A grab or a drop leads to the next
 * of them. `first` starts as NULL for each body, and gets its first. */
void cz_keyframes_link(cz_keyframes *frames, const cz_keyframe **first);

void cz_keyframes_free(cz_keyframes *frames);

#endif
