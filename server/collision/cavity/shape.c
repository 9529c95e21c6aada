#include "server/collision/cavity/shape.h"

#include "server/collision/cavity/locate.h"
#include "server/collision/classes.h"
#include "server/collision/mesh/mesh.h"

static cz_status build_map(const cz_shape_def *def, cz_cavity *map, cz_error *error)
{
    cz_volume volume = cz_volume_of_shape(def);
    CZ_TRY(cz_cavity_build(&volume, map, error));
    cz_status status = cz_cavity_check_seams(map, error);
    status = status == CZ_OK ? cz_cavity_check_parts(map, error) : status;
    if (status != CZ_OK) {
        cz_cavity_free(map);
    }
    return status;
}

cz_status cz_cavity_shape_check(const cz_shape_def *def, cz_error *error)
{
    cz_cavity map;
    cz_status status = build_map(def, &map, error);
    cz_cavity_free(&map);
    return status;
}

/* A flawed one is a point, as a mesh must have a triangle. */
static bool list_outer_tiles(const cz_cavity *map, cz_indices *corners)
{
    bool listed = true;
    for (size_t i = 0; listed && i < 3 * map->tiles.count; i++) {
        const cz_tile *tile = &map->tiles.items[i / 3];
        listed = tile->across != CZ_NONE || cz_array_push(corners, tile->corners[i % 3]);
    }
    while (listed && corners->count < 3) {
        listed = cz_array_push(corners, 0);
    }
    return listed;
}

bool cz_cavity_shape_build(cz_geometry *geometry, const cz_shape_def *def)
{
    cz_cavity_shape *shape = geometry->cavity = cz_allocate(1, sizeof *shape);
    if (!shape || build_map(def, &shape->map, &shape->flaw) == CZ_ERROR_MEMORY) {
        return false;
    }
    cz_indices corners = {0};
    cz_shape_def surface = *def;
    bool built = list_outer_tiles(&shape->map, &corners);
    surface.triangles = corners.items;
    surface.triangle_count = corners.count / 3;
    built = built && cz_mesh_build(geometry->mesh, &surface);
    cz_array_free(&corners);
    geometry->mesh->has_inside = false;
    for (size_t i = 0; built && i < surface.triangle_count; i++) {
        geometry->mesh->roles[i] &= (uint8_t)~CZ_ROLE_SHELL;
    }
    return built;
}

void cz_cavity_shape_free(cz_cavity_shape *shape)
{
    if (shape) {
        cz_cavity_free(&shape->map);
        cz_free(shape);
    }
}

const cz_cavity_shape *cz_geometry_cavity(const cz_geometry *geometry)
{
    return geometry->cavity;
}
