/* A motion file's lines for robots and parents: cues.c reads them, and puppets.c plays them. */
#ifndef CZ_SCENE_ROBOTS_CUES_H
#define CZ_SCENE_ROBOTS_CUES_H

#include "client/scene/scene.h"

struct cz_keyframe;

/* One robot's lines. */
typedef struct cz_puppet {
    cz_words ticks;
    CZ_ARRAY(double) values; /* a whole configuration for each */
    uint64_t last_line;
    uint64_t link_line; /* the first that moves one of its links as a body, or 0 */
} cz_puppet;

/* A zeroed one is empty. */
typedef struct cz_cues {
    cz_puppet *puppets; /* for each of the scene's robots */
    size_t puppet_count;
    CZ_ARRAY(cz_hold) holds; /* in order of tick */
    uint32_t *parents;       /* while it is read, for each body: its parent, itself for a link, or CZ_NONE */
    cz_arena arena;
    size_t next_hold;
} cz_cues;

/* False when memory has run out. */
bool cz_cues_open(cz_cues *cues, const cz_scene *scene);

/* A line with "robot" or "joints". */
cz_status cz_cues_take_robot(cz_cues *cues, const cz_scene *scene, cz_source source);

/* Every other line that moves a body. It takes the pose out of the frame if that is in a new parent's frame.
 */
cz_status cz_cues_take_body(cz_cues *cues, const cz_scene *scene, cz_source source, struct cz_keyframe *frame,
                            bool pushes);

/* Whether a line is for the body's robot. */
bool cz_cues_have_link(const cz_cues *cues, const cz_scene *scene, uint32_t body);

void cz_cues_free(cz_cues *cues);

/* One tick of a playback. */
typedef struct cz_cue_turn {
    const cz_scene *scene;
    const char *file;
    cz_world *world;
    const cz_id *ids; /* of the scene's bodies, or NULL for their own */
    uint64_t tick;
    bool interpolates;
} cz_cue_turn;

/* Before the tick's other lines: moves the joints, and then puts bodies down. */
cz_status cz_cues_begin_tick(cz_cues *cues, const cz_cue_turn *turn, cz_error *error);

/* After them: picks bodies up. */
cz_status cz_cues_end_tick(cz_cues *cues, const cz_cue_turn *turn, cz_error *error);

/* Stops the robots that are between lines, where they are on the tick. */
cz_status cz_cues_finish(const cz_cues *cues, const cz_cue_turn *turn, cz_error *error);

/* The robots' path from the tick before. Leaves the verdict alone if they have none. */
cz_status cz_cues_check(const cz_cues *cues, const cz_cue_turn *turn, double clearance, cz_verdicts **verdict,
                        cz_error *error);

#endif
