#include "client/scene/shapes.h"

#include "client/scene/mesh_file.h"
#include "client/scene/volumes/shapes.h"

static cz_status load_surface(void *context, const char *path, bool unjoined, cz_surface *surface,
                              cz_error *error)
{
    cz_shape_set *set = context;
    cz_scene *scene = set->scene;
    const char *kept = cz_arena_copy_text(&scene->arena, path);
    CZ_NEED(kept && cz_array_push(&scene->files, kept) && cz_array_push(&set->meshes, NULL));
    cz_mesh **mesh = &set->meshes.items[set->meshes.count - 1];
    CZ_TRY((unjoined ? cz_mesh_load_unjoined : cz_mesh_load)(path, mesh, error));
    const char *doubt = cz_mesh_warning(*mesh);
    CZ_NEED(!doubt || cz_scene_warn(scene, "%s: %s", path, doubt));
    *surface = CZ_SURFACE_OF(*mesh);
    return CZ_OK;
}

static cz_status read_cavity(void *context, cz_source source, cz_shape_def *def)
{
    return cz_scene_read_cavity(((cz_shape_set *)context)->scene, source, def);
}

static cz_status find(cz_shape_set *set, const char *name, const cz_file_shape *shape, uint32_t *index,
                      cz_error *error)
{
    cz_scene *scene = set->scene;
    CZ_TRY(cz_stock_name(&set->stock, name, shape, index, error));
    if (*index < scene->shapes.count) {
        return CZ_OK;
    }
    const cz_shape_def *def = &set->stock.list.items[*index];
    uint64_t line = cz_text_line_of(shape, NULL);
    CZ_NEED(cz_array_push(&scene->shapes, *def) && cz_array_push(&scene->shape_lines, line));
    CZ_NEED(!shape->file || def->part_count != 1 ||
            cz_scene_warn(scene,
                          "%s:%" PRIu64 ": %s has one object, so the compound is a single hull; a concave "
                          "shape needs \"type: mesh\", or a file with an object for each part",
                          scene->file, line, shape->file));
    return CZ_OK;
}

cz_status cz_shape_set_find(cz_shape_set *set, const cz_file_shape *shape, uint32_t *index, cz_error *error)
{
    return find(set, NULL, shape, index, error);
}

/* Those that may name others come last, so that a compound can stand before its parts. */
cz_status cz_shape_set_name(cz_shape_set *set, const cz_file_scene *file, cz_error *error)
{
    cz_scene *scene = set->scene;
    set->stock = (cz_stock){scene->files.items[0], scene->file,    &scene->arena,
                            load_surface,          .context = set, .read_cavity = read_cavity};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < file->n_shapes; i++) {
            const cz_file_shape *shape = file->shapes[i]->value;
            uint32_t index = 0;
            bool now = (shape->n_parts || shape->as_text) == pass;
            CZ_TRY(now ? find(set, file->shapes[i]->key, shape, &index, error) : CZ_OK);
        }
    }
    return CZ_OK;
}

void cz_shape_set_free(cz_shape_set *set)
{
    for (size_t i = 0; i < set->meshes.count; i++) {
        cz_mesh_free(set->meshes.items[i]);
    }
    cz_array_free(&set->meshes);
    cz_stock_free(&set->stock);
}
