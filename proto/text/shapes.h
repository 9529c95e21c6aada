/* One shape of a file, as a checked definition. */
#ifndef CZ_PROTO_TEXT_SHAPES_H
#define CZ_PROTO_TEXT_SHAPES_H

#include "proto/text/values.h"

/* What a shape's `file` holds, as the accessors of a cz_mesh give it. */
typedef struct cz_surface {
    const double *vertices;
    const uint32_t *triangles;
    const uint32_t *object_starts, *object_vertices;
    size_t vertex_count, triangle_count, object_count;
    const uint32_t *degrees; /* 2 if the vertices are control points of patches, or NULL */
} cz_surface;

/* For those who have the scene library. */
#define CZ_SURFACE_OF(mesh)                                                                                  \
    ((cz_surface){cz_mesh_vertices(mesh), cz_mesh_triangles(mesh), cz_mesh_object_starts(mesh),              \
                  cz_mesh_object_vertices(mesh), cz_mesh_vertex_count(mesh), cz_mesh_triangle_count(mesh),   \
                  cz_mesh_object_count(mesh), cz_mesh_patch_degrees(mesh)})

static inline bool cz_source_has_faces(const cz_file_shape *shape)
{
    return (cz_shape_type)shape->type == CZ_SHAPE_MESH || (cz_shape_type)shape->type == CZ_SHAPE_CLOTH;
}

static inline bool cz_source_has_samples(const cz_file_shape *shape)
{
    return (cz_shape_type)shape->type == CZ_SHAPE_CLOUD || (cz_shape_type)shape->type == CZ_SHAPE_PATCHES;
}

/* A shape's three factors of scale. */
cz_status cz_source_scale(cz_source source, double *scale);

/* `def` comes zeroed, or with the parts of a compound that spells them out. `surface` is NULL unless the
 * shape has a `file`. All that the definition points to is then in `arena`. */
cz_status cz_source_shape(cz_source source, const cz_surface *surface, cz_arena *arena, cz_shape_def *def);

#endif
