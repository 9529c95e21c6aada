#include "client/scene/volumes/shapes.h"

#include "client/scene/volumes/cavity_mesh.h"
#include "client/scene/volumes/stock.h"
#include "proto/text/stock.h"

enum {
    USUAL_SECTORS = 12
};

/* The ways to give a cavity: the key that chooses each, and then those that go with it. */
static const char *const forms[][5] = {
    {"file"}, {"grid", "size", "tetrahedra"}, {"path", "radius", "segments", "rings"}, {"cells", "vertices"}};

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcmp(key, *keys) != 0) {
        keys++;
    }
    return *keys;
}

static cz_status check_keys(cz_source source)
{
    size_t form = 0;
    while (form < CZ_COUNT_OF(forms) && !cz_text_has(source.part, forms[form][0])) {
        form++;
    }
    if (form == CZ_COUNT_OF(forms)) {
        return cz_source_fail(source, NULL,
                              "a cavity needs a Gmsh \"file\", a \"grid\" and a \"size\", a \"path\" and a "
                              "\"radius\", or \"vertices\" and \"cells\"");
    }
    const ProtobufCMessageDescriptor *type = &collizone__file__shape__descriptor;
    for (unsigned i = 0; i < type->n_fields; i++) {
        const char *key = type->fields[i].name;
        if (cz_text_has(source.part, key) && !is_among(key, forms[form]) &&
            !is_among(key, (const char *[]){"type", "scale", "obstacles", NULL})) {
            return cz_source_fail(source, key, "a cavity with \"%s\" has no \"%s\"", forms[form][0], key);
        }
    }
    return CZ_OK;
}

static cz_status read_points(cz_source source, cz_file_row *const *rows, size_t count, cz_volume_draft *draft)
{
    cz_error *error = source.error;
    for (size_t i = 0; i < 3 * count; i++) {
        const cz_file_row *row = rows[i / 3];
        if (row->n_as_list != 3) {
            return cz_source_fail(((cz_source){source.file, row, error}), NULL,
                                  "a point has %zu %s; expected 3, as [x, y, z]",
                                  CZ_COUNTED(row->n_as_list, "number", "numbers"));
        }
        CZ_NEED(cz_array_push(&draft->vertices, row->as_list[i % 3]));
    }
    return CZ_OK;
}

static cz_status read_listed(cz_source source, cz_volume_draft *draft)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    for (size_t i = 0; i < given->n_cells; i++) {
        const cz_file_triangle *cell = given->cells[i];
        if (cell->n_as_list > CZ_HEXAHEDRON) {
            return cz_source_fail(((cz_source){source.file, cell, error}), NULL,
                                  "a cell has %zu corners; expected 4, 5, 6 or 8", cell->n_as_list);
        }
        CZ_NEED(cz_volume_add_cell(draft, cell->as_list, (uint32_t)cell->n_as_list));
    }
    return read_points(source, given->vertices, given->n_vertices, draft);
}

static cz_status make_grid(cz_source source, cz_volume_draft *draft)
{
    const cz_file_shape *given = source.part;
    if (given->n_grid != 3 || given->n_size != 3) {
        return cz_source_fail(
            source, "grid",
            "expected \"grid\" to be the numbers of cells along x, y and z, and \"size\" the three lengths");
    }
    return cz_source_blame(source, "grid",
                           cz_stock_grid(given->size, given->grid, given->tetrahedra, draft, source.error));
}

static cz_status make_tube(cz_source source, cz_volume_draft *draft)
{
    const cz_file_shape *given = source.part;
    uint32_t counts[2] = {given->has_segments ? given->segments : USUAL_SECTORS, given->rings};
    cz_volume_draft line = {0};
    cz_status status = read_points(source, given->path, given->n_path, &line);
    if (status == CZ_OK) {
        status = cz_source_blame(
            source, "path",
            cz_stock_tube(line.vertices.items, given->n_path, given->radius, counts, draft, source.error));
    }
    cz_volume_draft_free(&line);
    return status;
}

static cz_status read_file(cz_scene *scene, cz_source source, cz_cavity_mesh *mesh, const char **path)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    *path = cz_text_path_beside(&scene->arena, scene->files.items[0], given->file);
    CZ_NEED(*path && cz_array_push(&scene->files, *path));
    return cz_source_blame(source, "file", cz_gmsh_read(*path, &mesh->draft, &mesh->elements, error));
}

static cz_status make(cz_scene *scene, cz_source source, cz_cavity_mesh *mesh)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    cz_volume_draft *draft = &mesh->draft;
    const char *path = NULL;
    double scale[3];
    CZ_TRY(check_keys(source));
    CZ_TRY(cz_source_scale(source, scale));
    CZ_TRY(given->file                  ? read_file(scene, source, mesh, &path)
           : cz_text_has(given, "grid") ? make_grid(source, draft)
           : cz_text_has(given, "path") ? make_tube(source, draft)
                                        : read_listed(source, draft));
    for (size_t i = 0; i < draft->vertices.count; i++) {
        draft->vertices.items[i] *= scale[i % 3];
    }
    for (size_t i = 0; i < given->n_obstacles; i++) {
        CZ_NEED(cz_array_push(&draft->obstacles, given->obstacles[i]));
    }
    cz_status status = cz_cavity_mesh_finish(mesh, path, error);
    if (status != CZ_OK && error && error->index >= 0 && (size_t)error->index < given->n_cells) {
        source.part = given->cells[error->index];
    }
    return cz_source_blame(source, NULL, status);
}

cz_status cz_scene_read_cavity(cz_scene *scene, cz_source source, cz_shape_def *def)
{
    cz_error *error = source.error;
    CZ_NEED(cz_array_push(&scene->cavity_meshes, NULL));
    cz_cavity_mesh *mesh = scene->cavity_meshes.items[scene->cavity_meshes.count - 1] =
        cz_allocate(1, sizeof *mesh);
    CZ_NEED(mesh);
    CZ_TRY(make(scene, source, mesh));
    *def = mesh->shape;
    return CZ_OK;
}
