/* Meshes' ways through the vertices that a motion file gives them. */
#ifndef CZ_SCENE_MORPHS_H
#define CZ_SCENE_MORPHS_H

#include "client/scene/keyframes.h"

typedef struct cz_morph {
    const double *start; /* its vertices on start_tick, which are in the scene or the keyframes */
    uint64_t start_tick;
    const cz_keyframe *goal; /* NULL once it has had its last */
} cz_morph;

/* A zeroed one sends each line's vertices on its tick, and none between. */
typedef struct cz_morphs {
    CZ_ARRAY(cz_morph) gliding;
    bool interpolates;
    /* The next edit. */
    cz_words ids, lines;
    CZ_ARRAY(size_t) counts;
    CZ_ARRAY(double) values;
} cz_morphs;

/* One tick of a playback. */
typedef struct cz_morph_turn {
    const cz_scene *scene;
    const char *file;
    const cz_keyframes *keyframes;
    cz_world *world;
    const cz_id *ids; /* of the scene's bodies, or NULL for their own */
    uint64_t tick;
    const cz_keyframe *frames; /* the tick's */
    size_t count;
} cz_morph_turn;

/* From now on each vertex goes in a straight line towards its next place, starting from its shape's. False
 * when memory has run out. */
bool cz_morphs_interpolate(cz_morphs *morphs, const cz_scene *scene, cz_keyframes *keyframes);

cz_status cz_morphs_send(cz_morphs *morphs, const cz_morph_turn *turn, cz_error *error);

void cz_morphs_free(cz_morphs *morphs);

#endif
