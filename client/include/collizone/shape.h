/* Questions about shapes that need no service. Any number of threads may use the same shapes at once. */
#ifndef COLLIZONE_SHAPE_H
#define COLLIZONE_SHAPE_H

#include <collizone/results.h>
#include <collizone/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cz_shape cz_shape;

/* `size` is sizeof *def, here and in every other init call. */
CZ_API void cz_shape_def_init(cz_shape_def *def, size_t size);

/* Whether a shape or a pose would be accepted. A quaternion need not be unit: it is normalised on use. */
CZ_API cz_status cz_shape_def_check(const cz_shape_def *def, cz_error *error);
CZ_API cz_status cz_pose_check(const cz_pose *pose, cz_error *error);

CZ_API cz_status cz_shape_create(const cz_shape_def *def, cz_shape **shape, cz_error *error);
CZ_API void cz_shape_free(cz_shape *shape);

/* The signed distance, normal and closest or deepest points of two shapes, however far apart. For one that is
 * not convex, they are those of the nearest or deepest place. */
CZ_API cz_status cz_shape_contact(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b,
                                  const cz_pose *pose_b, cz_contact *contact, cz_error *error);

/* How far apart two shapes are: 0 if they touch or overlap, and infinity if that is more than `limit`, which
 * may be infinite. It finds no depth, so it is far quicker for meshes that overlap. A limit of 0 tests for
 * overlap alone. */
CZ_API cz_status cz_shape_clearance(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b,
                                    const cz_pose *pose_b, double limit, double *clearance, cz_error *error);

/* Every place where two shapes are within `margin`, as a tick would report it, with the triangles and parts.
 * The report is like the answers to a query. It has one row, or none if they are farther apart. */
CZ_API cz_status cz_shape_contacts(const cz_shape *a, const cz_pose *pose_a, const cz_shape *b,
                                   const cz_pose *pose_b, double margin, cz_report **report, cz_error *error);

/* A uniform body of this shape, in its own frame: its volume, its centre of mass (3 numbers), and its inertia
 * tensor about that centre for each kilogram (9). These are what a dynamic body gets. A shape that is thinner
 * than a thousandth of its diameter counts as that thick, and a point's are zero. Any output may be NULL.
 * A compound's are the sum of its parts'. A plane, a mesh and a height field are refused. */
CZ_API cz_status cz_shape_mass_properties(const cz_shape *shape, double *volume, double *centre,
                                          double *inertia, cz_error *error);

#ifdef __cplusplus
}
#endif

#endif
