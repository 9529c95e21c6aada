/* Gathers a scene's shapes while it loads. */
#ifndef CZ_SCENE_SHAPES_H
#define CZ_SCENE_SHAPES_H

#include "client/scene/scene.h"
#include "proto/text/stock.h"

/* Start with only `scene` set. */
typedef struct cz_shape_set {
    cz_scene *scene;
    cz_stock stock;
    CZ_ARRAY(cz_mesh *) meshes;
} cz_shape_set;

/* Takes in the scene's `shapes`. It comes first. */
cz_status cz_shape_set_name(cz_shape_set *set, const cz_file_scene *file, cz_error *error);

/* The index among the scene's shapes of one that is named or spelled out. */
cz_status cz_shape_set_find(cz_shape_set *set, const cz_file_shape *shape, uint32_t *index, cz_error *error);

void cz_shape_set_free(cz_shape_set *set);

#endif
