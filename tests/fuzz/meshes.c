/* Mesh files. The first byte chooses the format. */
#include <collizone/scene.h>
#include <math.h>

#include "tests/fuzz/target.h"

/* In the order that makes '0' the first. */
static const char *const names[] = {"a.stl", "a.obj", "a.ply", "a.gltf", "a.glb", "a.dae", "a.xyz", "a.bpt"};

/* assimp leaks when it gives up on a damaged file, and nothing else here is C++. */
/* NOLINTBEGIN(clang-diagnostic-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libassimp\nleak:libstdc++\nleak:operator new\n";
}
/* NOLINTEND(clang-diagnostic-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    if (size == 0) {
        return false;
    }
    const char *path = cz_fuzz_file(names[bytes[0] % CZ_COUNT_OF(names)], bytes + 1, size - 1);
    cz_error error = {0};
    cz_mesh *mesh = NULL;
    if (!cz_fuzz_took(cz_mesh_load(path, &mesh, &error), &error)) {
        return false;
    }
    size_t vertices = cz_mesh_vertex_count(mesh);
    CZ_FUZZ_REQUIRE(vertices > 0);
    for (size_t i = 0; i < 3 * vertices; i++) {
        CZ_FUZZ_REQUIRE(isfinite(cz_mesh_vertices(mesh)[i]));
    }
    for (size_t i = 0; i < 3 * cz_mesh_triangle_count(mesh); i++) {
        CZ_FUZZ_REQUIRE(cz_mesh_triangles(mesh)[i] < vertices);
    }
    const uint32_t *starts = cz_mesh_object_starts(mesh);
    CZ_FUZZ_REQUIRE(cz_mesh_object_count(mesh) > 0);
    for (size_t object = 0; object < cz_mesh_object_count(mesh); object++) {
        CZ_FUZZ_REQUIRE(starts[object] < starts[object + 1]);
        for (size_t i = starts[object]; i < starts[object + 1]; i++) {
            CZ_FUZZ_REQUIRE(cz_mesh_object_vertices(mesh)[i] < vertices);
        }
    }
    cz_mesh_free(mesh);
    return true;
}
