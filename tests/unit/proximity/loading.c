#include "tests/unit/proximity/loading.h"

#include <collizone/scene.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

cz_shape_def load_mesh(const char *path, double scale)
{
    cz_error error;
    cz_mesh *file = NULL;
    ck_assert_ok(cz_mesh_load(path, &file, &error));
    cz_shape_def def = {.struct_size = sizeof def,
                        .type = CZ_SHAPE_MESH,
                        .vertex_count = cz_mesh_vertex_count(file),
                        .triangle_count = cz_mesh_triangle_count(file)};
    double *vertices = calloc(def.vertex_count, sizeof(double[3]));
    for (size_t i = 0; i < 3 * def.vertex_count; i++) {
        vertices[i] = scale * cz_mesh_vertices(file)[i];
    }
    def.vertices = vertices;
    def.triangles = memcpy(calloc(def.triangle_count, sizeof(uint32_t[3])), cz_mesh_triangles(file),
                           def.triangle_count * sizeof(uint32_t[3]));
    cz_mesh_free(file);
    return def;
}
