/* The pins of a scene's cables and cloths. */
#ifndef CZ_SCENE_PINS_H
#define CZ_SCENE_PINS_H

#include "client/scene/scene.h"

/* Once every body has its place. */
cz_status cz_scene_read_pins(cz_scene *scene, cz_error *error);

/* `ids` has each body's in the world. */
cz_status cz_scene_add_pins(const cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error);

#endif
