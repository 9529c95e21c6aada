/* Whether a mesh file is whole. Given one that is cut off, assimp may return a part of it, or not return. */
#ifndef CZ_SCENE_MESH_CHECK_H
#define CZ_SCENE_MESH_CHECK_H

#include <collizone/types.h>

/* Also refuses an extension that is not one of the supported formats. Errors name the file. */
cz_status cz_mesh_check(const char *path, cz_error *error);

#endif
