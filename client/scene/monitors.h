/* A scene's clearance monitors. */
#ifndef CZ_SCENE_MONITORS_H
#define CZ_SCENE_MONITORS_H

#include "client/scene/scene.h"

/* After the bodies. */
cz_status cz_scene_read_monitors(cz_scene *scene, const cz_file_scene *file, cz_error *error);

/* All or none. `ids` are those of the scene's bodies in the world. */
cz_status cz_scene_add_monitors(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error);

#endif
