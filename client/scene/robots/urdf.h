/* A URDF while it is read. */
#ifndef CZ_SCENE_ROBOTS_URDF_H
#define CZ_SCENE_ROBOTS_URDF_H

#include <collizone/scene.h>
#include <collizone/urdf.h>

#include "client/scene/robots/xml.h"
#include "proto/text/index.h"

/* After a link's name: that of the link with its primitives, if it also has triangles. No shape has both. */
#define CZ_PRIMITIVES_SUFFIX "/primitives"

typedef struct cz_urdf_reading {
    cz_urdf_def def;
    cz_urdf *urdf;
    cz_arena arena;
    CZ_ARRAY(cz_model_link_def) links;
    CZ_ARRAY(const cz_element *) sources; /* for each of those: its joint, or else the link itself */
    cz_text_index link_of_name, link_of_joint;
    cz_indices ignored;
    CZ_ARRAY(cz_mesh *) meshes;
    cz_text_index mesh_of_path;
    size_t mesh_size; /* the vertices and triangles of all links so far */
} cz_urdf_reading;

/* Both are false when memory has run out. */
CZ_PRINTF(3, 4) bool cz_urdf_warn(cz_urdf_reading *r, const cz_element *element, const char *format, ...);
bool cz_urdf_note_file(cz_urdf_reading *r, const char *path);

/* Warns of each attribute and child whose name is nearly one of those that are read, which end with NULL. The
 * element may be NULL. False when memory has run out. */
bool cz_urdf_warn_of_slips(cz_urdf_reading *r, const cz_element *element, const char *const *known);
#define CZ_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Two texts in one, which lasts as long as the reading. NULL when memory has run out. */
const char *cz_urdf_join(cz_urdf_reading *r, const char *first, const char *second);

cz_status cz_urdf_add_link(cz_urdf_reading *r, const cz_model_link_def *link, const cz_element *source,
                           cz_error *error);

/* From the element's <origin>, if it has one. */
cz_status cz_urdf_read_origin(cz_urdf_reading *r, const cz_element *element, cz_pose *pose, cz_error *error);

/* Fills the links, from the root on. */
cz_status cz_urdf_read_tree(cz_urdf_reading *r, const cz_element *robot, cz_error *error);

/* Adds a link, whose name and parent are set, with its joint, which is NULL for the root. One that has
 * several freedoms puts links of its own before it. */
cz_status cz_urdf_read_joint(cz_urdf_reading *r, const cz_element *joint, const cz_element *source,
                             cz_model_link_def link, cz_error *error);

/* Once all are there. */
cz_status cz_urdf_read_mimics(cz_urdf_reading *r, cz_error *error);

/* Gives the last link its shape. It may add another after it. */
cz_status cz_urdf_read_shapes(cz_urdf_reading *r, const cz_element *link, cz_error *error);

/* The path of the file that a mesh's `filename` stands for. */
cz_status cz_urdf_locate(cz_urdf_reading *r, const char *address, const char **path, cz_error *error);

cz_status cz_urdf_read_srdf(cz_urdf_reading *r, cz_error *error);

#endif
