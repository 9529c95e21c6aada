#include "client/scene/volumes/cavity_mesh.h"

#include <collizone/shape.h>
#include <inttypes.h>

#include "client/scene/volumes/stock.h"

cz_status cz_cavity_mesh_finish(cz_cavity_mesh *mesh, const char *path, cz_error *error)
{
    cz_volume volume = cz_volume_of(&mesh->draft);
    mesh->cells = (cz_cells_def){sizeof mesh->cells, volume.cell_count, volume.kinds,
                                 volume.corners,     volume.obstacles,  volume.obstacle_count};
    mesh->shape = (cz_shape_def){.struct_size = sizeof mesh->shape,
                                 .type = CZ_SHAPE_CAVITY,
                                 .vertices = volume.vertices,
                                 .vertex_count = volume.vertex_count,
                                 .cells = &mesh->cells};
    cz_status status = cz_shape_def_check(&mesh->shape, error);
    if (status == CZ_OK || !error || error->index < 0 || (size_t)error->index >= mesh->elements.count) {
        return status;
    }
    const cz_gmsh_element *element = &mesh->elements.items[error->index];
    cz_error_prefix(error, ": element %" PRIu64 ": ", element->tag);
    if (element->line) {
        cz_error_prefix(error, ":%" PRIu64, element->line);
    }
    cz_error_prefix(error, "%s", path);
    return status;
}

static cz_status begin(const void *input, cz_cavity_mesh **mesh, cz_error *error)
{
    if (!input || !mesh) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "a cavity's mesh needs its input, and a place for the result");
    }
    CZ_NEED(*mesh = cz_allocate(1, sizeof **mesh));
    return CZ_OK;
}

static cz_status end(cz_status status, const char *path, cz_cavity_mesh **mesh, cz_error *error)
{
    status = status == CZ_OK ? cz_cavity_mesh_finish(*mesh, path, error) : status;
    if (status != CZ_OK) {
        cz_cavity_mesh_free(*mesh);
        *mesh = NULL;
    }
    return status;
}

cz_status cz_cavity_mesh_load(const char *path, cz_cavity_mesh **mesh, cz_error *error)
{
    CZ_TRY(begin(path, mesh, error));
    return end(cz_gmsh_read(path, &(*mesh)->draft, &(*mesh)->elements, error), path, mesh, error);
}

cz_status cz_cavity_mesh_grid(const double *size, const uint32_t *counts, bool tetrahedra,
                              cz_cavity_mesh **mesh, cz_error *error)
{
    CZ_TRY(begin(counts ? size : NULL, mesh, error));
    return end(cz_stock_grid(size, counts, tetrahedra, &(*mesh)->draft, error), NULL, mesh, error);
}

cz_status cz_cavity_mesh_tube(const double *path, size_t point_count, double radius, uint32_t sectors,
                              uint32_t rings, cz_cavity_mesh **mesh, cz_error *error)
{
    CZ_TRY(begin(path, mesh, error));
    return end(cz_stock_tube(path, point_count, radius, (uint32_t[]){sectors, rings}, &(*mesh)->draft, error),
               NULL, mesh, error);
}

const cz_shape_def *cz_cavity_mesh_shape(const cz_cavity_mesh *mesh)
{
    return &mesh->shape;
}

void cz_cavity_mesh_free(cz_cavity_mesh *mesh)
{
    if (mesh) {
        cz_volume_draft_free(&mesh->draft);
        cz_array_free(&mesh->elements);
        cz_free(mesh);
    }
}
