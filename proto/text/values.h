/* The messages of scene.proto, and checked values out of them. */
#ifndef CZ_PROTO_TEXT_VALUES_H
#define CZ_PROTO_TEXT_VALUES_H

#include "proto/scene.pb-c.h"
#include "proto/text/text.h"

typedef Collizone__File__Scene cz_file_scene;
typedef Collizone__File__World cz_file_world;
typedef Collizone__File__Shape cz_file_shape;
typedef Collizone__File__Triangle cz_file_triangle;
typedef Collizone__File__Orientation cz_file_orientation;
typedef Collizone__File__Repeat cz_file_repeat;
typedef Collizone__File__Body cz_file_body;
typedef Collizone__File__BodyName cz_file_body_name;
typedef Collizone__File__BodyPair cz_file_body_pair;
typedef Collizone__File__MotionLine cz_file_motion_line;
typedef Collizone__File__QueryLine cz_file_query_line;
typedef Collizone__File__QueryLine__Side cz_file_query_side;
typedef Collizone__File__SweepLine cz_file_sweep_line;
typedef Collizone__File__Row cz_file_row;

/* A part, and the file that it came from. */
typedef struct cz_source {
    const char *file;
    const void *part;
    cz_error *error;
} cz_source;

/* Fails at the line of `key`, or of the part if that is NULL. */
#define cz_source_fail(source, key, ...)                                                                     \
    cz_text_fail((source).error, CZ_ERROR_INVALID, (source).file, cz_text_line_of((source).part, key),       \
                 __VA_ARGS__)

static inline cz_status cz_source_blame(cz_source source, const char *key, cz_status status)
{
    return status == CZ_OK
               ? CZ_OK
               : cz_text_blame(status, source.file, cz_text_line_of(source.part, key), source.error);
}

/* These check a key that was given, and otherwise do nothing. */
cz_status cz_source_range(cz_source source, const char *key, double value, double least, double most);
cz_status cz_source_numbers(cz_source source, const char *key, const double *values, size_t count,
                            size_t expected, double *copy);

/* Copies a repeated field into an array of the length that it must have. */
#define CZ_SOURCE_VECTOR(source, part, field, array)                                                         \
    cz_source_numbers(source, #field, (part)->field, (part)->n_##field, CZ_COUNT_OF(array), array)

/* The part's `position` and `orientation`. What it lacks is left as it is in `pose`. */
#define CZ_SOURCE_POSE(source, part, pose)                                                                   \
    cz_source_pose(source, (part)->position, (part)->n_position, (part)->orientation, (part)->n_orientation, \
                   pose)
cz_status cz_source_pose(cz_source source, const double *position, size_t position_count,
                         const double *orientation, size_t orientation_count, cz_pose *pose);

#endif
