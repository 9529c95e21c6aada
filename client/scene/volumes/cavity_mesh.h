/* The inside of a cz_cavity_mesh, for scenes to make their own. */
#ifndef CZ_SCENE_VOLUMES_CAVITY_MESH_H
#define CZ_SCENE_VOLUMES_CAVITY_MESH_H

#include <collizone/scene.h>

#include "client/scene/volumes/gmsh.h"

/* A zeroed one is empty. */
struct cz_cavity_mesh {
    cz_volume_draft draft;
    cz_gmsh_elements elements; /* empty unless it was read */
    cz_cells_def cells;
    cz_shape_def shape;
};

/* Fills the two definitions from the draft, and checks them. For one that was read, `path` is the file. */
cz_status cz_cavity_mesh_finish(cz_cavity_mesh *mesh, const char *path, cz_error *error);

#endif
