/* The room that a scene's bodies take up, so that others can be put clear of them. */
#ifndef CZ_SCENE_SPACE_H
#define CZ_SCENE_SPACE_H

#include <collizone/shape.h>

#include "client/scene/scene.h"

/* A level has cubic cells whose edge is a power of two. These cover every size that a shape may have. */
enum {
    CZ_SPACE_LEVELS = 128
};

typedef struct cz_space_shape {
    double centre[3], half[3]; /* a box around it, in its own frame */
    double radius;             /* of a ball around it, with the same centre */
    cz_shape *built;           /* once it has been needed */
} cz_space_shape;

typedef struct cz_space_item {
    double centre[3], half[3]; /* a box around the body */
    double radius;             /* and a ball */
    uint32_t body;
    uint32_t next; /* in its list */
} cz_space_item;

typedef struct cz_space {
    const cz_scene *scene;
    cz_space_shape *shapes;
    CZ_ARRAY(cz_space_item) items;
    cz_id_map lists;               /* a cell's first item */
    cz_indices planes;             /* bodies */
    bool asked[CZ_SPACE_LEVELS];   /* the levels of the bodies that will be tested */
    bool present[CZ_SPACE_LEVELS]; /* and of those that have been added */
    uint64_t effort;               /* so far, in comparisons of two boxes */
} cz_space;

cz_status cz_space_open(cz_space *space, const cz_scene *scene, cz_error *error);

/* Before any body is added: one with this shape, which is no plane, will be tested with this gap. */
void cz_space_expect(cz_space *space, cz_id shape, double gap);

cz_status cz_space_add(cz_space *space, uint32_t body, cz_error *error);

/* Finds an added body that `body` can meet and that is nearer to it than `gap`, or else CZ_NONE. */
cz_status cz_space_find_obstacle(cz_space *space, uint32_t body, double gap, uint32_t *obstacle,
                                 cz_error *error);

void cz_space_close(cz_space *space);

#endif
