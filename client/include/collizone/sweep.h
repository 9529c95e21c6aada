/* When moving things first touch, as time goes from 0 to 1. Only cz_service_sweep needs a service, and any
 * number of threads may use the others at once. */
#ifndef COLLIZONE_SWEEP_H
#define COLLIZONE_SWEEP_H

#include <collizone/service.h>
#include <collizone/shape.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Two primitives, each of whose points moves in a straight line. Any of the points may coincide. */
typedef struct cz_sweep_def {
    size_t struct_size;
    cz_sweep_kind kind;            /* CZ_SWEEP_VERTEX_TRIANGLE */
    double start[4][3], end[4][3]; /* the vertex and then the triangle, or one edge and then the other */
    double thickness;              /* the distance that counts as contact; 0 */
} cz_sweep_def;

/* A rigid body's pivot goes steadily along a straight line, while it turns steadily about a fixed direction.
 */
typedef struct cz_path_def {
    size_t struct_size;
    cz_pose start, end;
    double pivot[3]; /* in the body's frame; its origin */
    /* Of the turns that lead from start to end, the nearest to this axis times angle is taken, in the world
     * frame. Zero, the default, takes the shortest. */
    double turn[3];
} cz_path_def;

/* Calls that fill one take its size, as `sizeof`. A miss is all zero but for `converged`. */
typedef struct cz_impact {
    bool hit;
    bool converged; /* if not, they are clear before `time`, and may be after it too */
    double time;
    double point_a[3], point_b[3];
    double normal[3];     /* unit, from a to b */
    double weights[4];    /* of primitives: each point's share in point_a or point_b */
    uint32_t features[2]; /* of shapes: the triangle or part of a and of b, or CZ_NO_FEATURE */
} cz_impact;

CZ_API void cz_sweep_def_init(cz_sweep_def *def, size_t size);
CZ_API void cz_path_def_init(cz_path_def *def, size_t size);

/* Fills an impact for each definition. With no thickness the verdict is exact, and the time is never late. */
CZ_API cz_status cz_sweep(const cz_sweep_def *defs, size_t count, size_t stride, cz_impact *impacts,
                          size_t impact_size, cz_error *error);

/* The same, shared out among a service's workers. */
CZ_API cz_status cz_service_sweep(cz_service *service, const cz_sweep_def *defs, size_t count, size_t stride,
                                  cz_impact *impacts, size_t impact_size, cz_error *error);

/* The first time at which two shapes' signed distance is down to `gap`. A negative gap is a depth, which lets
 * a body start against another, slide or roll. */
CZ_API cz_status cz_shape_impact(const cz_shape *a, const cz_path_def *path_a, const cz_shape *b,
                                 const cz_path_def *path_b, double gap, cz_impact *impact, size_t impact_size,
                                 cz_error *error);

/* Where a path has a body at a time from 0 to 1. */
CZ_API cz_status cz_path_pose(const cz_path_def *path, double time, cz_pose *pose, cz_error *error);

#ifdef __cplusplus
}
#endif

#endif
