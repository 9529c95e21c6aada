#include "proto/text/patches.h"

#include "proto/limits.h"
#include "proto/validate.h"
#include "server/base/bezier.h"

enum {
    MOST_DIVISIONS = 1024
};

bool cz_source_has_patches(const cz_file_shape *given, const cz_surface *surface)
{
    cz_shape_type type = (cz_shape_type)given->type;
    bool described = surface ? surface->degrees != NULL
                             : (given->n_degrees || given->has_divisions) && !given->n_triangles;
    return type == CZ_SHAPE_PATCHES || (type == CZ_SHAPE_MESH && described);
}

static cz_status check_keys(cz_source source, const cz_surface *surface)
{
    const cz_file_shape *given = source.part;
    bool is_mesh = (cz_shape_type)given->type == CZ_SHAPE_MESH;
    bool patched = cz_source_has_patches(given, surface);
    if (given->has_divisions && !(patched && is_mesh)) {
        return cz_source_fail(source, "divisions", "only a mesh that is made from patches has \"divisions\"");
    }
    if ((given->n_degrees || given->n_weights) && (surface || !patched)) {
        const char *key = given->n_degrees ? "degrees" : "weights";
        return cz_source_fail(source, key, "\"%s\" goes only with the \"vertices\" of patches", key);
    }
    if (patched && surface && !surface->degrees) {
        return cz_source_fail(source, "file", "%s has no patches; expected a .bpt file", given->file);
    }
    return cz_source_range(source, "divisions", given->divisions, 1, MOST_DIVISIONS);
}

static cz_status cut_into_mesh(cz_source source, bool mirrored, cz_arena *arena, cz_pb_shape *shape)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    cz_pb_shape patches = COLLIZONE__V1__SHAPE__INIT;
    CZ_SET(&patches, type, (Collizone__V1__Shape__Type)CZ_SHAPE_PATCHES);
    patches.n_vertices = shape->n_vertices;
    patches.vertices = shape->vertices;
    patches.n_degrees = shape->n_degrees;
    patches.degrees = shape->degrees;
    patches.n_weights = shape->n_weights;
    patches.weights = shape->weights;
    CZ_TRY(cz_source_blame(source, NULL, cz_validate_shape(&patches, error)));
    cz_bezier bezier = {shape->vertices,
                        shape->n_weights ? shape->weights : NULL,
                        shape->n_vertices / 3 / cz_bezier_points_a_patch(shape->degrees),
                        {shape->degrees[0], shape->degrees[1]}};
    uint32_t divisions = given->has_divisions ? given->divisions : cz_bezier_choose_divisions(&bezier);
    size_t vertices = bezier.count * (divisions + 1) * (divisions + 1);
    if (vertices > CZ_MAX_VERTICES) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, source.file, cz_text_line_of(given, "divisions"),
                            "that would make %zu vertices; the limit is %d", vertices, CZ_MAX_VERTICES);
    }
    cz_shape_def mesh;
    CZ_NEED(cz_bezier_to_mesh(&bezier, divisions, arena, &mesh));
    shape->n_degrees = shape->n_weights = 0;
    shape->n_vertices = 3 * mesh.vertex_count;
    shape->vertices = (double *)mesh.vertices;
    shape->n_triangles = 3 * mesh.triangle_count;
    shape->triangles = (uint32_t *)mesh.triangles;
    for (size_t i = 0; mirrored && i < shape->n_triangles; i += 3) {
        uint32_t second = shape->triangles[i + 1];
        shape->triangles[i + 1] = shape->triangles[i + 2];
        shape->triangles[i + 2] = second;
    }
    return CZ_OK;
}

cz_status cz_source_patches(cz_source source, const cz_surface *surface, bool mirrored, cz_arena *arena,
                            cz_pb_shape *shape)
{
    static const uint32_t cubic[2] = {3, 3};
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    CZ_TRY(check_keys(source, surface));
    if (!cz_source_has_patches(given, surface)) {
        return CZ_OK;
    }
    shape->n_degrees = given->n_degrees ? given->n_degrees : 2;
    shape->degrees = (uint32_t *)(surface ? surface->degrees : given->n_degrees ? given->degrees : cubic);
    shape->n_weights = given->n_weights;
    CZ_NEED(!given->n_weights || (shape->weights = cz_arena_copy(arena, given->weights, given->n_weights,
                                                                 sizeof *given->weights)));
    return (cz_shape_type)given->type == CZ_SHAPE_MESH ? cut_into_mesh(source, mirrored, arena, shape)
                                                       : CZ_OK;
}
