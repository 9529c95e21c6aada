/* A world's shapes on one worker. The workers of a process share the built geometry. */
#ifndef CZ_WORKER_SHAPES_H
#define CZ_WORKER_SHAPES_H

#include "proto/message.h"
#include "server/base/id_map.h"
#include "server/collision/geometry.h"
#include "server/collision/tree/octree.h"

typedef struct cz_shape_entry {
    cz_id id;
    const cz_geometry *geometry;
    cz_message *note;  /* owns the geometry */
    cz_octree *octree; /* NULL until a thin body has come near a mesh of this shape */
} cz_shape_entry;

typedef struct cz_shape_table {
    CZ_ARRAY(cz_shape_entry) entries;
    cz_id_map entry_of_id;
    bool has_had_concave;
} cz_shape_table;

/* From a shape that has been validated. NULL when memory has run out. */
cz_geometry *cz_shape_build(const cz_pb_shape *shape);

/* Whether a NewShapes or a Query has more to build at one go than other worlds should wait for. */
bool cz_shapes_are_slow(const cz_pb_note *note);

/* Slow, and for a job: builds a NewShapes note's geometry unless another worker has. */
void cz_shapes_build(cz_message *note);

/* Takes in a note after cz_shapes_build. */
cz_status cz_shape_table_add(cz_shape_table *shapes, cz_message *note, cz_error *error);

cz_status cz_shape_table_get(const cz_shape_table *shapes, cz_id id, const cz_geometry **geometry,
                             cz_error *error);

/* For a shape that there is. It gives NULL for any but a mesh that is small enough to be given one within a
 * tick. False when memory has run out. */
bool cz_shape_table_get_octree(cz_shape_table *shapes, cz_id id, const cz_octree **octree);

void cz_shape_table_remove(cz_shape_table *shapes, cz_id id);
void cz_shape_table_free(cz_shape_table *shapes);

#endif
