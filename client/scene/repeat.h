/* Copies of a body, on a grid or at seeded random. */
#ifndef CZ_SCENE_REPEAT_H
#define CZ_SCENE_REPEAT_H

#include "client/scene/scene.h"

/* A body's `repeat`, checked. A region is a grid whose points are all at its middle, with a wide jitter. */
typedef struct cz_repeat {
    uint64_t line;
    uint32_t first, count; /* the copies, among the scene's bodies */
    uint64_t grid[3];
    double offset[3], spacing[3], jitter[3];
    bool in_region, turned_at_random, shuffled, may_overlap;
    double gap;
    uint64_t seed;
} cz_repeat;

/* How many bodies an entry of the file stands for. It may be far past any limit. */
double cz_repeat_size(const cz_file_body *body);

/* `number` counts the file's repeats from 1, and is the seed unless one is given. Leaves `first` as 0. */
cz_status cz_repeat_read(cz_source source, const cz_file_body *body, uint64_t number, cz_repeat *repeat);

/* Which of the listed shapes a copy has. */
size_t cz_repeat_pick(const cz_repeat *repeat, uint32_t copy, size_t choices);

/* Moves every copy from the pose of its entry to its own. */
cz_status cz_repeats_place(cz_scene *scene, const cz_repeat *repeats, size_t count, cz_error *error);

#endif
