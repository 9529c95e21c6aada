/* Gmsh files. Whatever is taken must also bear walks between its cells. */
#include <collizone/scene.h>

#include "server/collision/cavity/walk.h"
#include "tests/fuzz/target.h"

static void walk_about(cz_cavity *cavity)
{
    cz_walker walker = {.cavity = cavity};
    for (uint32_t cell = 0; cell < cavity->cells.count; cell++) {
        cz_berth berth = cz_berth_at_centre(cavity, cell);
        cz_dart wall;
        if (!cavity->cells.items[cell].obstacle) {
            cz_walk(&walker, &berth, cavity->vertices.items[cell % cavity->vertices.count], &wall);
            cz_walk(&walker, &berth, cavity->cells.items[cavity->cells.count - 1 - cell].centre, &wall);
            CZ_FUZZ_REQUIRE(!cavity->cells.items[berth.cell].obstacle);
        }
    }
    cz_walker_free(&walker);
}

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    cz_error error = {0};
    cz_cavity_mesh *mesh = NULL;
    if (!cz_fuzz_took(cz_cavity_mesh_load(cz_fuzz_file("a.msh", bytes, size), &mesh, &error), &error)) {
        return false;
    }
    cz_volume volume = cz_volume_of_shape(cz_cavity_mesh_shape(mesh));
    cz_cavity cavity;
    CZ_FUZZ_REQUIRE(cz_cavity_build(&volume, &cavity, &error) == CZ_OK);
    walk_about(&cavity);
    cz_cavity_free(&cavity);
    cz_cavity_mesh_free(mesh);
    return true;
}
