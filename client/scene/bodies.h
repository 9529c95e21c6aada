/* A scene file's `bodies`. */
#ifndef CZ_SCENE_BODIES_H
#define CZ_SCENE_BODIES_H

#include "client/scene/shapes.h"

/* Fills the scene's bodies, each with its id and in its place, and their layers. */
cz_status cz_scene_read_bodies(cz_scene *scene, cz_shape_set *shapes, const cz_file_scene *file,
                               cz_error *error);

#endif
