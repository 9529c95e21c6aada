/* A scene file's `bodies`. */
#ifndef CZ_SCENE_BODIES_H
#define CZ_SCENE_BODIES_H

#include "client/scene/shapes.h"

/* Fills the scene's bodies, each with its id and in its place, and their layers. */
cz_status cz_scene_read_bodies(cz_scene *scene, cz_shape_set *shapes, const cz_file_scene *file,
                               cz_error *error);

/* For robots too. The first leaves the bits alone if the key is not there. The second is for the body that is
 * about to be added. */
cz_status cz_scene_read_layers(cz_scene *scene, cz_source source, const char *key, char *const *names,
                               size_t count, uint64_t *bits);
cz_status cz_scene_take_name(cz_scene *scene, cz_source source, const char *name, const char **kept);

#endif
