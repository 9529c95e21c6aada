/* A scene's robots, and its bodies that have a parent. */
#ifndef CZ_SCENE_ROBOTS_CAST_H
#define CZ_SCENE_ROBOTS_CAST_H

#include <collizone/urdf.h>

#include "proto/text/index.h"
#include "proto/text/values.h"

struct cz_scene;

typedef Collizone__File__Robot cz_file_robot;
typedef Collizone__File__JointValue cz_file_joint;
typedef Collizone__File__Parent cz_file_parent;

typedef struct cz_scene_robot_info {
    cz_robot_def def;
    cz_urdf *urdf;    /* NULL if it has the model of an earlier robot */
    uint32_t *bodies; /* for each link: its index in the scene, or CZ_NONE */
    cz_pose *poses;   /* for each link */
    uint64_t line;
} cz_scene_robot_info;

/* A body and its parent, by their indices in the scene. */
typedef struct cz_hold {
    uint32_t body;
    uint32_t parent; /* CZ_NONE for a link, or if it is put down */
    uint32_t robot;  /* CZ_NONE but for a link */
    uint32_t link;
    const uint32_t *touches;
    size_t touch_count;
    bool has_pose;
    cz_pose pose; /* in the parent's frame */
    uint64_t tick, line;
} cz_hold;

typedef struct cz_cast {
    CZ_ARRAY(cz_scene_robot_info) robots;
    cz_text_index robot_of_name;
    CZ_ARRAY(cz_hold) holds;
} cz_cast;

/* ---- The steps of reading a scene, in order. */

/* Adds the links to the scene's bodies, as yet with no shapes. */
cz_status cz_cast_read_robots(struct cz_scene *scene, const cz_file_scene *file, cz_error *error);

/* Once the scene has all its other shapes, and every body an id. */
cz_status cz_cast_share_shapes(struct cz_scene *scene, cz_error *error);
cz_status cz_cast_read_parents(struct cz_scene *scene, cz_error *error);

/* Puts the bodies that have a parent where it has them. */
cz_status cz_cast_place_children(struct cz_scene *scene, cz_error *error);

/* A link that is two bodies is ignored as one. */
cz_status cz_cast_widen_ignored(struct cz_scene *scene, cz_error *error);

void cz_cast_free(cz_cast *cast);

/* ---- For motion files too. */

/* The second body of a link that has triangles and primitives, or CZ_NONE. */
uint32_t cz_cast_twin_of(const struct cz_scene *scene, uint32_t body);

/* NULL unless the body is a link. */
const cz_scene_robot_info *cz_cast_robot_of(const struct cz_scene *scene, uint32_t body, uint32_t *link);

/* Lays the values that the source gives over a configuration. */
cz_status cz_cast_read_joints(cz_source source, const cz_robot_def *robot, cz_file_joint *const *joints,
                              size_t count, double *values);

/* Fills in the parent and what the body touches, which is kept in `arena`. An empty one puts the body down.
 */
cz_status cz_hold_read(const struct cz_scene *scene, cz_source source, const cz_file_parent *parent,
                       cz_arena *arena, cz_hold *hold);

static inline bool cz_hold_has_parent(const cz_hold *hold)
{
    return hold->parent != CZ_NONE || hold->robot != CZ_NONE;
}

/* ---- In a world. `ids` are those of the scene's bodies, or NULL for their own. */

/* Tells the world's handle of a robot whose bodies are there. */
cz_status cz_cast_adopt(const struct cz_scene *scene, size_t robot, cz_world *world, const cz_id *ids,
                        cz_error *error);

/* Picks up those of the bodies that are given a parent. `file` has their lines. */
cz_status cz_holds_send(const struct cz_scene *scene, const char *file, const cz_hold *holds, size_t count,
                        cz_world *world, const cz_id *ids, cz_error *error);

/* All the scene's robots and holds, or none. */
cz_status cz_cast_add(const struct cz_scene *scene, cz_world *world, const cz_id *ids, cz_error *error);

#endif
