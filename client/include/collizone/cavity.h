/* Cavities, and the mobiles inside them. A cavity is a body whose shape is CZ_SHAPE_CAVITY. Moves and
 * cz_bodies_deform work on it as on a mesh.
 *
 * Only the workers have the cells, so what these calls or a deformation would do wrong to them is refused in
 * the next report: see cz_report_refusal. */
#ifndef COLLIZONE_CAVITY_H
#define COLLIZONE_CAVITY_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

CZ_API void cz_cells_def_init(cz_cells_def *def, size_t size);

CZ_API void cz_mobile_def_init(cz_mobile_def *def, size_t size);

/* Makes mobiles of kinematic bodies whose shapes are clouds, cables or meshes. For one that is in that cavity
 * already, it changes only the settings. From then on a body's pose and the vertices that it is given are its
 * targets, and the vertices that are read are where it has got to. */
CZ_API cz_status cz_bodies_enclose(cz_world *world, const cz_id *ids, size_t count, const cz_mobile_def *def,
                                   cz_error *error);

typedef struct cz_carving_def {
    size_t struct_size;
    cz_id cavity;
    cz_carving_kind kind;
    const uint32_t *cells;
    size_t cell_count;
    /* A split's loop, along the cell's edges or across its faces. The new cell takes the next number, and is
     * on the side from which the loop turns anticlockwise. */
    const uint32_t *vertices;
    size_t vertex_count;
    /* The edit is motion, like a move: it does not wait for a service's disk, and after a restart it is sent
     * again for its own tick. */
    bool driven;
} cz_carving_def;

CZ_API void cz_carving_def_init(cz_carving_def *def, size_t size);

CZ_API cz_status cz_cavity_carve(cz_world *world, const cz_carving_def *def, cz_error *error);

/* What the mobiles met on their way to this tick, in order of body and vertex: the first touch of each wall.
 */
CZ_API size_t cz_report_bump_count(const cz_report *report);
CZ_API const cz_id *cz_report_bump_ids(const cz_report *report);
CZ_API const uint32_t *cz_report_bump_kinds(const cz_report *report); /* cz_bump_kind */
/* 2 for each: the vertex that was moving; and an edge's other end, a face's triangle, or CZ_NO_FEATURE. */
CZ_API const uint32_t *cz_report_bump_features(const cz_report *report);
CZ_API const uint32_t *cz_report_bump_walls(const cz_report *report); /* 2: the free cell, and its face */
CZ_API const double *cz_report_bump_times(const cz_report *report);   /* as a share of the tick */
CZ_API const double *cz_report_bump_points(const cz_report *report);  /* 3, in the world frame */
CZ_API const double *cz_report_bump_normals(const cz_report *report); /* 3; unit, out of the wall */

/* The cells that are obstacles now and not in their cavity's shape, or the reverse, in order. */
CZ_API size_t cz_report_toggled_count(const cz_report *report);
CZ_API const cz_id *cz_report_toggled_ids(const cz_report *report);
CZ_API const uint32_t *cz_report_toggled_cells(const cz_report *report);

#ifdef __cplusplus
}
#endif

#endif
