/* Robots, and bodies that are attached to others. Both are kept by the client's cz_world, which moves their
 * bodies. The service and other clients see ordinary bodies. <collizone/scene.h> reads a model from a URDF.
 */
#ifndef COLLIZONE_ROBOT_H
#define COLLIZONE_ROBOT_H

#include <collizone/search.h>
#include <collizone/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In place of the index of a link. */
#define CZ_NO_LINK UINT32_MAX

typedef enum cz_joint_type {
    CZ_JOINT_FIXED = 1,
    CZ_JOINT_REVOLUTE = 2,   /* radians about the axis, within limits */
    CZ_JOINT_CONTINUOUS = 3, /* the same, with none */
    CZ_JOINT_PRISMATIC = 4   /* metres along the axis */
} cz_joint_type;

/* A link, with the joint that carries it. Its pose is its parent's, then the origin, then the joint's motion.
 */
typedef struct cz_model_link_def { /* NOLINT(clang-analyzer-optin.performance.Padding): it only grows */
    size_t struct_size;
    const char *name;
    const cz_shape_def *shape; /* in the link's frame; NULL for a link with no body */
    uint32_t parent;           /* an earlier link; CZ_NO_LINK, the default, is the robot's own frame */
    bool extends_parent;       /* it is fixed, and more of its parent's shape: ignored wherever that is */
    const char *joint;         /* its name, which a fixed one need not have */
    cz_joint_type type;        /* fixed */
    cz_pose origin;
    double axis[3];      /* in the link's frame, of any length but zero; 1 0 0 */
    double lower, upper; /* infinite */
    uint32_t mimic;      /* the link whose joint this one follows; CZ_NO_LINK */
    double multiplier,
        offset; /* it then stands at the other's value times the first, plus the second; 1, 0 */
} cz_model_link_def;

typedef struct cz_model_def {
    size_t struct_size;
    const cz_model_link_def *links; /* each is as long as the first one's struct_size */
    size_t link_count;
    const uint32_t *ignored; /* 2 links for each pair that is never reported, beside the adjacent ones */
    size_t ignored_count;
} cz_model_def;

CZ_API void cz_model_link_def_init(cz_model_link_def *def, size_t size);
CZ_API void cz_model_def_init(cz_model_def *def, size_t size);

/* A kind of robot. It never changes, so threads and worlds may share it, and a robot keeps its own alive.
 * What its accessors return lasts as long as it does, and is NULL for an index that is out of range. */
typedef struct cz_model cz_model;

CZ_API cz_status cz_model_create(const cz_model_def *def, cz_model **model, cz_error *error);
CZ_API void cz_model_free(cz_model *model);

CZ_API size_t cz_model_link_count(const cz_model *model);
CZ_API const cz_model_link_def *cz_model_link(const cz_model *model, size_t index);
CZ_API int64_t cz_model_find_link(const cz_model *model, const char *name); /* or -1 */

/* Whether some joint moves the link. The body of any other is static. */
CZ_API bool cz_model_link_moves(const cz_model *model, size_t index);

/* A configuration has a value for each joint that is neither fixed nor a mimic, in the order of their links.
 */
CZ_API size_t cz_model_joint_count(const cz_model *model);
CZ_API const uint32_t *cz_model_joint_links(const cz_model *model);
CZ_API cz_status cz_model_find_joint(const cz_model *model, const char *name, uint32_t *joint,
                                     cz_error *error);

/* The configuration in which each joint is at zero, or at its nearest limit. */
CZ_API const double *cz_model_rest(const cz_model *model);

/* Refuses a configuration with a joint outside its limits, by that joint's name and index. */
CZ_API cz_status cz_model_check(const cz_model *model, const double *values, cz_error *error);

/* Two links for each pair of bodies that is ignored, in order: those that were given, and the adjacent ones.
 */
CZ_API size_t cz_model_ignored_count(const cz_model *model);
CZ_API const uint32_t *cz_model_ignored(const cz_model *model);

/* Forward kinematics: a pose for each link of each of `count` configurations, whatever the limits. `pose` is
 * the robot's own, or NULL. */
CZ_API cz_status cz_model_place(const cz_model *model, const cz_pose *pose, const double *values,
                                size_t count, cz_pose *poses, cz_error *error);

typedef struct cz_robot_def {
    size_t struct_size;
    const char *name; /* unique among this client's robots in the world. A link's body is called NAME/LINK */
    const cz_model *model;
    cz_pose pose;
    const double *values;    /* its configuration; NULL for the model's rest */
    const cz_body_def *body; /* the margin, layers, friction and so on of every link; NULL for the defaults */
    /* The id of each link's body, or 0, if they are in the world already. Nothing is then sent, so a planner
     * can check a robot that another client moves. */
    const cz_id *bodies;
} cz_robot_def;

CZ_API void cz_robot_def_init(cz_robot_def *def, size_t size);

/* Adds its shapes, bodies and ignored pairs. */
CZ_API cz_status cz_robot_add(cz_world *world, const cz_robot_def *def, cz_error *error);

/* Puts down what it carries, and removes what cz_robot_add made. */
CZ_API cz_status cz_robot_remove(cz_world *world, const char *robot, cz_error *error);

/* These last as long as the robot, and are NULL if there is none. The second has an id or 0 for each link. */
CZ_API const cz_model *cz_robot_model(const cz_world *world, const char *robot);
CZ_API const cz_id *cz_robot_bodies(const cz_world *world, const char *robot);

/* Its configuration, and a pose for each link. Either may be NULL. */
CZ_API cz_status cz_robot_read(cz_world *world, const char *robot, double *values, cz_pose *poses,
                               cz_error *error);

typedef struct cz_robot_move_def {
    size_t struct_size;
    const char *robot;
    const uint32_t *joints; /* indices; NULL for all, in order. The others keep their values and velocities */
    size_t joint_count;
    const double *values;
    /* A second; NULL stops them. Each of a driver's steps then moves them on, as far as their limits, and the
     * links push and carry dynamic bodies. */
    const double *velocities;
} cz_robot_move_def;

CZ_API void cz_robot_move_def_init(cz_robot_move_def *def, size_t size);

/* Moves the links, and what is attached to them, in one edit. */
CZ_API cz_status cz_robot_move(cz_world *world, const cz_robot_move_def *def, cz_error *error);

typedef struct cz_attach_def {
    size_t struct_size;
    cz_id body;               /* this client's, and neither static nor a link */
    cz_id parent;             /* any body; or 0, with the next two */
    const char *robot, *link; /* which need have no body */
    const cz_pose *pose;      /* in the parent's frame; NULL takes it where it is */
    /* Bodies that it is ignored with meanwhile, such as fingers. The parent always is, and so are the links
     * that are fixed to it. */
    const cz_id *touches;
    size_t touch_count;
} cz_attach_def;

CZ_API void cz_attach_def_init(cz_attach_def *def, size_t size);

/* Picks bodies up, also from another parent. Each is kinematic until it is put down, and is brought to its
 * parent before each of this client's steps, reads and searches. Giving it a pose changes where it is held.
 */
CZ_API cz_status cz_bodies_attach(cz_world *world, const cz_attach_def *defs, size_t count, size_t stride,
                                  cz_error *error);

/* Puts them down, as does removing their parent. One that was dynamic is so again, with the velocities that
 * it has, and any other stops. The pairs that attaching ignored are heeded. Making a body static or dynamic
 * lets go of it too. */
CZ_API cz_status cz_bodies_detach(cz_world *world, const cz_id *ids, size_t count, cz_error *error);

/* Whether this client moves it as a link or an attached body. */
CZ_API bool cz_body_is_carried(const cz_world *world, cz_id body);

/* A batch of questions about robots, in the world as it stands, as for a search. The links that move, and
 * what is attached to them, are tested against each other and against all the rest. */
typedef struct cz_check_def {
    size_t struct_size;
    const char *const *robots; /* that move together. Their joints are numbered on from one to the next */
    size_t robot_count;
    const uint32_t *joints; /* that a question has values for; NULL for all. The others stay as they are */
    size_t joint_count;
    size_t count;
    const double *values; /* the first question's, then the second's, and so on */
    const double *ends;   /* of paths: likewise */
    double clearance;     /* a pair that is closer collides; 0. A negative one allows that depth */
    bool measure;         /* of configurations: find the least distance and its pair, free or not */
    double reach;         /* with `measure`: of a free one, only up to this; infinite */
    const cz_filter_def *filter;
} cz_check_def;

CZ_API void cz_check_def_init(cz_check_def *def, size_t size);

/* Columns with a row for each question. They last until they are freed, and outlive the service. */
typedef struct cz_verdicts cz_verdicts;

CZ_API cz_status cz_check_configurations(cz_world *world, const cz_check_def *def, cz_verdicts **verdicts,
                                         cz_error *error);

/* Proves each path free, or finds its first contact. All joints go steadily from their values to their ends.
 */
CZ_API cz_status cz_check_paths(cz_world *world, const cz_check_def *def, cz_verdicts **verdicts,
                                cz_error *error);

CZ_API uint64_t cz_verdicts_tick(const cz_verdicts *verdicts);
CZ_API size_t cz_verdicts_count(const cz_verdicts *verdicts);
CZ_API const bool *cz_verdicts_clear(const cz_verdicts *verdicts);

/* Of the closest pair, or of a path's first contact. All are NULL for configurations without `measure`. A row
 * with no pair has an infinite distance and time, and is otherwise zero. */
CZ_API const cz_id *
cz_verdicts_pairs(const cz_verdicts *verdicts); /* 2 a row; the first is carried by joints */
CZ_API const double *cz_verdicts_distances(const cz_verdicts *verdicts);
CZ_API const double *cz_verdicts_points(const cz_verdicts *verdicts); /* 6: on the first, and on the second */
CZ_API const double *cz_verdicts_normals(const cz_verdicts *verdicts); /* 3; from the first to the second */
CZ_API const double *cz_verdicts_times(const cz_verdicts *verdicts);   /* from 0 to 1; NULL but for paths */
/* False: the best answer found. Such a path is free before its time, and may be afterwards too. */
CZ_API const bool *cz_verdicts_converged(const cz_verdicts *verdicts);
CZ_API void cz_verdicts_free(cz_verdicts *verdicts);

#ifdef __cplusplus
}
#endif

#endif
