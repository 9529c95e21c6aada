/* A mesh file, made ready for assimp. Given one that is cut off, damaged or merely unusual, assimp may return
 * a part of it, return nonsense, or crash. So each format is checked, and some are rewritten in a plain form.
 */
#ifndef CZ_SCENE_MESH_FILE_H
#define CZ_SCENE_MESH_FILE_H

#include <collizone/scene.h>
#include <inttypes.h>

#include "server/base/array.h"
#include "server/base/error.h"

enum {
    CZ_MAX_NODE_DEPTH = 1000
};

/* What an OBJ or a PLY holds. */
typedef struct cz_polygons {
    CZ_ARRAY(double) coordinates;
    cz_indices faces; /* for each: how many corners it has, at least 3, and then their vertices */
    size_t face_count;
    cz_indices borders; /* where in `faces` each object but the first begins */
} cz_polygons;

typedef struct cz_mesh_file {
    const char *path;
    bool unjoined;
    const char *bytes; /* while it is checked: past any byte-order mark, and followed by a NUL */
    size_t size;
    const char *warning;      /* a constant, or NULL */
    const char *plain_format; /* NULL if assimp is to read the file itself */
    CZ_ARRAY(char) plain;     /* these two are for the caller to free, also after a failure */
    cz_polygons polygons;
    uint32_t degrees[2]; /* if their vertices are control points of patches */
} cz_mesh_file;

/* Takes a zeroed file with its path. Refuses an extension that is not supported. Errors name the file. */
cz_status cz_mesh_file_prepare(cz_mesh_file *file, cz_error *error);

/* What is allowed, yet likely a mistake; or NULL. */
const char *cz_mesh_warning(const cz_mesh *mesh);

/* ---- The formats, and what they share. */

cz_status cz_mesh_prepare_obj(cz_mesh_file *file, cz_error *error);
cz_status cz_mesh_prepare_ply(cz_mesh_file *file, cz_error *error);
cz_status cz_mesh_prepare_gltf(cz_mesh_file *file, cz_error *error);
cz_status cz_mesh_prepare_glb(cz_mesh_file *file, cz_error *error);
cz_status cz_mesh_prepare_dae(cz_mesh_file *file, cz_error *error);
cz_status cz_mesh_prepare_xyz(cz_mesh_file *file, cz_error *error);
cz_status cz_mesh_prepare_bpt(cz_mesh_file *file, cz_error *error);

#define cz_malformed(error, ...) cz_fail(error, CZ_ERROR_INVALID, __VA_ARGS__)

uint32_t cz_little_endian_at(const char *bytes);

bool cz_mesh_file_append(cz_mesh_file *file, const void *bytes, size_t size);

/* Text, a word at a time. */
typedef struct cz_mesh_text {
    const char *at; /* the text ends at a NUL */
    uint64_t line;
    char word[128];
} cz_mesh_text;

/* False at the end of the line, or at a comment. */
bool cz_mesh_text_word(cz_mesh_text *text);

/* On this line or a later one. False at the end of the text. */
bool cz_mesh_text_next_word(cz_mesh_text *text);

/* Goes to the start of the next line. False at the end of the text. */
bool cz_mesh_text_line(cz_mesh_text *text);

/* The latest word as a number. */
cz_status cz_mesh_text_number(cz_mesh_text *text, double *number, cz_error *error);

/* The next three words. */
cz_status cz_mesh_text_point(cz_mesh_text *text, double *point, cz_error *error);

cz_status cz_polygons_add_point(cz_polygons *polygons, const double *point, cz_error *error);

/* Ends the face whose count is at `start`. It is dropped if it is only a point or a line. */
void cz_polygons_end_face(cz_polygons *polygons, size_t start);

/* Gives the file a plain form, if it has faces that are not triangles. */
cz_status cz_polygons_write(cz_mesh_file *file, cz_error *error);
void cz_polygons_free(cz_polygons *polygons);

typedef struct cz_node_link {
    uint32_t parent, child;
} cz_node_link;

/* Refuses nodes that form a cycle, nest too deep, or stand for too many copies of one another. */
cz_status cz_nodes_check(size_t node_count, const cz_node_link *links, size_t link_count, cz_error *error);

#endif
