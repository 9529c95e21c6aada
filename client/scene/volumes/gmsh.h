/* Gmsh's MSH files, versions 2.2 and 4.1, as text or binary. */
#ifndef CZ_SCENE_VOLUMES_GMSH_H
#define CZ_SCENE_VOLUMES_GMSH_H

#include "server/base/error.h"
#include "server/base/volume.h"

/* Where a cell came from. */
typedef struct cz_gmsh_element {
    uint64_t tag;
    uint64_t line; /* 0 in a binary file */
} cz_gmsh_element;

typedef CZ_ARRAY(cz_gmsh_element) cz_gmsh_elements;

/* Fills an empty draft with all the nodes and the volume elements, in the file's order. Those in a physical
 * volume whose name begins with "obstacle" are obstacles. The cells are not judged. Errors name the file, and
 * the caller frees both arrays also after one. */
cz_status cz_gmsh_read(const char *path, cz_volume_draft *draft, cz_gmsh_elements *elements, cz_error *error);

#endif
