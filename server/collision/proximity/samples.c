#include "server/collision/proximity/samples.h"

#include <string.h>

#include "server/collision/classes.h"

bool cz_cloud_build(cz_geometry *geometry, const cz_shape_def *def)
{
    uint32_t *corners = cz_allocate(def->vertex_count, sizeof(cz_triangle));
    for (size_t i = 0; corners && i < 3 * def->vertex_count; i++) {
        corners[i] = (uint32_t)(i / 3);
    }
    cz_shape_def points = *def;
    points.triangles = corners;
    points.triangle_count = def->vertex_count;
    geometry->is_cloud = true;
    bool built = corners && cz_mesh_build(geometry->mesh, &points);
    cz_free(corners);
    return built;
}

static cz_patches *copy_patches(const cz_bezier *bezier)
{
    size_t count = bezier->count * cz_bezier_points_a_patch(bezier->degrees);
    cz_patches *patches = cz_allocate(1, sizeof *patches + count * sizeof(double[4]));
    if (patches) {
        double *values = (double *)(patches + 1);
        patches->bezier = *bezier;
        patches->bezier.points = memcpy(values, bezier->points, count * sizeof(double[3]));
        if (bezier->weights) {
            patches->bezier.weights = memcpy(values + 3 * count, bezier->weights, count * sizeof(double));
        }
        patches->divisions = cz_bezier_choose_divisions(&patches->bezier);
        patches->sag = cz_bezier_sag(&patches->bezier, patches->divisions);
    }
    return patches;
}

bool cz_patches_build(cz_geometry *geometry, const cz_shape_def *def)
{
    cz_bezier bezier = {def->vertices, def->weights, 0, {3, 3}};
    if (def->degrees[0]) {
        memcpy(bezier.degrees, def->degrees, sizeof bezier.degrees);
    }
    bezier.count = def->vertex_count / cz_bezier_points_a_patch(bezier.degrees);
    const cz_patches *patches = geometry->patches = copy_patches(&bezier);
    if (!patches) {
        return false;
    }
    cz_arena arena = {0};
    cz_shape_def facets;
    bool built = cz_bezier_to_mesh(&patches->bezier, patches->divisions, &arena, &facets);
    facets.thickness = def->thickness;
    built = built && cz_mesh_build(geometry->mesh, &facets);
    cz_arena_free(&arena);
    return built;
}
