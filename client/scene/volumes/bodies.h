/* A scene's mobiles, and the waves and shutters of its cavities. */
#ifndef CZ_SCENE_VOLUMES_BODIES_H
#define CZ_SCENE_VOLUMES_BODIES_H

#include "client/scene/scene.h"

/* After the bodies. */
cz_status cz_scene_read_cavity_keys(cz_scene *scene, cz_error *error);

/* `ids` are those of the scene's bodies in the world. */
cz_status cz_scene_add_mobiles(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error);

#endif
