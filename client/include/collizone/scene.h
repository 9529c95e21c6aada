/* Scene, motion and mesh files: libcollizone-scene. The conventions are those of collizone.h.
 * An error in a file begins "FILE:LINE: ". For a scene or a motion, the path "-" is standard input. */
#ifndef COLLIZONE_SCENE_H
#define COLLIZONE_SCENE_H

#include <collizone/types.h>
#include <collizone/urdf.h>
#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A scene file, checked, with its meshes read. It never changes, so threads may share it. What its accessors
 * return lasts as long as it does, and is NULL for an index that is out of range. */
typedef struct cz_scene cz_scene;

CZ_API cz_status cz_scene_load(const char *path, cz_scene **scene, cz_error *error);
CZ_API void cz_scene_free(cz_scene *scene);

/* For cz_world_create. The name is the file's stem unless the scene gives one. */
CZ_API const cz_world_def *cz_scene_world(const cz_scene *scene);
CZ_API uint64_t cz_scene_steps(const cz_scene *scene);

/* Equal shapes appear once. */
CZ_API size_t cz_scene_shape_count(const cz_scene *scene);
CZ_API const cz_shape_def *cz_scene_shape(const cz_scene *scene, size_t index);

/* In file order, each with an id, and with every copy of one that is repeated. Its `shape` is one more than
 * an index of the scene's shapes, and bit i of its `layers` and `mask` is the scene's layer i. */
CZ_API size_t cz_scene_body_count(const cz_scene *scene);
CZ_API const cz_body_def *cz_scene_body(const cz_scene *scene, size_t index);

/* Their links are among the bodies, and what they ignore among the ignored pairs. */
CZ_API size_t cz_scene_robot_count(const cz_scene *scene);
CZ_API const cz_robot_def *cz_scene_robot(const cz_scene *scene, size_t index);

/* A body's index, or -1. */
CZ_API int64_t cz_scene_find_name(const cz_scene *scene, const char *name);
CZ_API int64_t cz_scene_find_id(const cz_scene *scene, cz_id id);

/* The first is "default". */
CZ_API size_t cz_scene_layer_count(const cz_scene *scene);
CZ_API const char *cz_scene_layer(const cz_scene *scene, size_t index);

/* Two indices of bodies for each pair. */
CZ_API size_t cz_scene_ignored_count(const cz_scene *scene);
CZ_API const uint32_t *cz_scene_ignored(const cz_scene *scene);

/* The paths that were read: the scene's own, then its meshes' and robots'. */
CZ_API size_t cz_scene_file_count(const cz_scene *scene);
CZ_API const char *cz_scene_file(const cz_scene *scene, size_t index);

/* What is allowed, yet likely a mistake. */
CZ_API size_t cz_scene_warning_count(const cz_scene *scene);
CZ_API const char *cz_scene_warning(const cz_scene *scene, size_t index);

typedef struct cz_scene_add_def {
    size_t struct_size;
    /* For a shared world: the service chooses the ids that the file does not give, or all if one is taken. */
    bool leave_ids;
    double margin; /* raises every body's margin to this; 0 */
} cz_scene_add_def;

CZ_API void cz_scene_add_def_init(cz_scene_add_def *def, size_t size);

/* Adds the layers, shapes, bodies, ignored pairs, robots and parents. A NULL definition takes the defaults.
 * `ids`, which may be NULL, receives each body's id in the world. After a failure only the layers' names
 * remain. */
CZ_API cz_status cz_scene_add(const cz_scene *scene, cz_world *world, const cz_scene_add_def *def, cz_id *ids,
                              cz_error *error);

/* Sends what the waves and shutters of the scene's cavities do on a tick: call it before each step, from tick
 * 0 on. `ids` are those from cz_scene_add, or NULL for the scene's own. */
CZ_API cz_status cz_scene_animate(const cz_scene *scene, cz_world *world, const cz_id *ids, uint64_t tick,
                                  cz_error *error);

/* Whether the body of that index has waves or shutters. */
CZ_API bool cz_scene_animates(const cz_scene *scene, size_t index);

/* A motion file being played into one world. */
typedef struct cz_playback cz_playback;

typedef struct cz_playback_def {
    size_t struct_size;
    const char *path;
    /* Between its lines a kinematic body goes straight to its next pose, turning evenly, and a robot's joints
     * go steadily to their next values. */
    bool interpolate;
} cz_playback_def;

CZ_API void cz_playback_def_init(cz_playback_def *def, size_t size);

/* Checks the whole file, and keeps it in a temporary one under TMPDIR. The scene must outlive the result. */
CZ_API cz_status cz_playback_open(const cz_scene *scene, const cz_playback_def *def, cz_playback **playback,
                                  cz_error *error);
CZ_API void cz_playback_close(cz_playback *playback);

/* The last line's tick plus one, or 0 if there is no line. */
CZ_API uint64_t cz_playback_ticks(const cz_playback *playback);

/* Whether any line is for the scene's body of that index, or for the robot whose link that is. */
CZ_API bool cz_playback_has_body(const cz_playback *playback, size_t index);

/* Sends one tick's moves and pushes, tick 0's first: call it before each step. `ids` are those from
 * cz_scene_add, or NULL for the scene's own. After a failure, part of the tick may have been sent, and the
 * playback can only be closed. */
CZ_API cz_status cz_playback_apply(cz_playback *playback, cz_world *world, const cz_id *ids, cz_error *error);

/* Before cz_playback_apply: cz_check_paths for the robots' joints, from the last tick's values to those that
 * it is about to send. The verdict is NULL if none of them moves. A file that moves a link as a body is
 * refused, unless the world is continuous and so sweeps it. */
CZ_API cz_status cz_playback_check(cz_playback *playback, cz_world *world, double clearance,
                                   cz_verdicts **verdict, cz_error *error);

/* After the last step: makes that step's move for bodies that are being interpolated, so that
 * cz_bodies_read finds them where they would be, and gives them their own velocities back. */
CZ_API cz_status cz_playback_finish(cz_playback *playback, cz_world *world, const cz_id *ids,
                                    cz_error *error);

/* The surfaces of an STL, OBJ, PLY, glTF, GLB or DAE file, in the file's own axes, with its nodes'
 * transforms and its unit applied and equal vertices joined. The extension names the format. An XYZ file has
 * only vertices, and those of a BPT file are the control points of Bézier patches. */
typedef struct cz_mesh cz_mesh;

CZ_API cz_status cz_mesh_load(const char *path, cz_mesh **mesh, cz_error *error);

/* The same, but an OBJ or PLY keeps all its own vertices in their order. A scene's `mesh` is read so, and
 * this is the order in which it is deformed. */
CZ_API cz_status cz_mesh_load_unjoined(const char *path, cz_mesh **mesh, cz_error *error);

CZ_API void cz_mesh_free(cz_mesh *mesh);

/* For a BPT file, the 2 degrees that all its patches have or are raised to. Otherwise NULL. */
CZ_API const uint32_t *cz_mesh_patch_degrees(const cz_mesh *mesh);

CZ_API size_t cz_mesh_vertex_count(const cz_mesh *mesh);
CZ_API const double *cz_mesh_vertices(const cz_mesh *mesh); /* x y z for each */
CZ_API size_t cz_mesh_triangle_count(const cz_mesh *mesh);
CZ_API const uint32_t *cz_mesh_triangles(const cz_mesh *mesh); /* three indices of vertices for each */

/* An OBJ's objects, or its groups if it has only one object; an STL's solids; the nodes of the others. There
 * is at least one. Object i has the vertices whose indices are from starts[i] up to, but not including,
 * starts[i + 1]. */
CZ_API size_t cz_mesh_object_count(const cz_mesh *mesh);
CZ_API const uint32_t *cz_mesh_object_starts(const cz_mesh *mesh);
CZ_API const uint32_t *cz_mesh_object_vertices(const cz_mesh *mesh);

/* The checked vertices and cells of a cavity. */
typedef struct cz_cavity_mesh cz_cavity_mesh;

/* From a Gmsh file of version 2.2 or 4.1, as text or binary. Nodes and volume elements keep the file's order.
 * Those in a physical volume whose name begins with "obstacle" are obstacles. */
CZ_API cz_status cz_cavity_mesh_load(const char *path, cz_cavity_mesh **mesh, cz_error *error);

/* A box round the origin, with 3 lengths and 3 numbers of hexahedra. Vertices and cells count along x, then
 * y, then z. With `tetrahedra`, each is cut into six. */
CZ_API cz_status cz_cavity_mesh_grid(const double *size, const uint32_t *counts, bool tetrahedra,
                                     cz_cavity_mesh **mesh, cz_error *error);

/* A tube round a line of points, with a layer of cells between each two: a ring of prisms, and then rings of
 * hexahedra. */
CZ_API cz_status cz_cavity_mesh_tube(const double *path, size_t point_count, double radius, uint32_t sectors,
                                     uint32_t rings, cz_cavity_mesh **mesh, cz_error *error);

/* For cz_shapes_add. It lasts as long as the mesh. */
CZ_API const cz_shape_def *cz_cavity_mesh_shape(const cz_cavity_mesh *mesh);

CZ_API void cz_cavity_mesh_free(cz_cavity_mesh *mesh);

#ifdef __cplusplus
}
#endif

#endif
