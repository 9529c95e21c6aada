/* A scene file's cavity shapes. */
#ifndef CZ_SCENE_VOLUMES_SHAPES_H
#define CZ_SCENE_VOLUMES_SHAPES_H

#include "client/scene/scene.h"

/* The definition points into a mesh that the scene keeps. */
cz_status cz_scene_read_cavity(cz_scene *scene, cz_source source, cz_shape_def *def);

#endif
