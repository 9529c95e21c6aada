#include "client/scene/shapes.h"

#include <stdio.h>

#include "client/scene/mesh_file.h"

/* Everything but the vertices, which follow it unless they come from a mesh. It has no padding. */
typedef struct shape_key {
    uint32_t type;
    uint32_t mesh;
    double radius, length, size[3], radii[3];
    double scale[3];
} shape_key;

/* A mesh's path is relative to the scene file. */
static char *path_beside(const char *scene_path, const char *path, cz_arena *arena)
{
    const char *slash = strrchr(scene_path, '/');
    int folder = slash && path[0] != '/' ? (int)(slash - scene_path) + 1 : 0;
    size_t size = (size_t)folder + strlen(path) + 1;
    char *joined = cz_arena_take(arena, size, 1);
    if (joined) {
        snprintf(joined, size, "%.*s%s", folder, scene_path, path);
    }
    return joined;
}

static cz_status find_mesh(cz_shape_set *set, const char *path, uint32_t *index, cz_error *error)
{
    *index = cz_text_index_get(&set->meshes_by_path, path, strlen(path));
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    cz_scene *scene = set->scene;
    const char *full = path_beside(scene->files.items[0], path, &scene->arena);
    *index = (uint32_t)set->meshes.count;
    CZ_NEED(full && cz_array_push(&scene->files, full) && cz_array_push(&set->meshes, NULL) &&
            cz_text_index_put(&set->meshes_by_path, path, strlen(path), *index));
    CZ_TRY(cz_mesh_load(full, set->meshes.items + *index, error));
    const char *doubt = cz_mesh_warning(set->meshes.items[*index]);
    CZ_NEED(!doubt || cz_scene_warn(scene, "%s: %s", full, doubt));
    return CZ_OK;
}

static cz_status keep(cz_shape_set *set, cz_source source, cz_shape_def def, const void *key, size_t size,
                      uint32_t *index)
{
    cz_scene *scene = set->scene;
    cz_error *error = source.error;
    *index = (uint32_t)scene->shapes.count;
    const void *kept = cz_arena_copy(&set->keys, key, size, 1);
    if (def.vertices) {
        def.vertices = cz_arena_copy(&scene->arena, def.vertices, def.vertex_count, 3 * sizeof(double));
        CZ_NEED(def.vertices);
    }
    CZ_NEED(kept && cz_text_index_put(&set->by_content, kept, size, *index) &&
            cz_array_push(&scene->shapes, def) &&
            cz_array_push(&scene->shape_lines, cz_text_line_of(source.part, NULL)));
    return CZ_OK;
}

static cz_status find_in_mesh(cz_shape_set *set, cz_source source, cz_arena *scratch, uint32_t *index)
{
    const cz_file_shape *shape = source.part;
    /* One point is enough to check the other keys, before any file is read. */
    cz_shape_def def;
    CZ_TRY(cz_source_shape(source, (const double[3]){0}, 1, scratch, &def));
    shape_key key = {.type = CZ_SHAPE_CONVEX};
    CZ_TRY(cz_source_scale(source, key.scale));
    CZ_TRY(cz_source_blame(source, "file", find_mesh(set, shape->file, &key.mesh, source.error)));
    *index = cz_text_index_get(&set->by_content, &key, sizeof key);
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    const cz_mesh *mesh = set->meshes.items[key.mesh];
    CZ_TRY(cz_source_shape(source, cz_mesh_vertices(mesh), cz_mesh_vertex_count(mesh), scratch, &def));
    return keep(set, source, def, &key, sizeof key, index);
}

static cz_status find_in_text(cz_shape_set *set, cz_source source, cz_arena *scratch, uint32_t *index)
{
    cz_shape_def def;
    CZ_TRY(cz_source_shape(source, NULL, 0, scratch, &def));
    size_t vertex_bytes = def.vertex_count * 3 * sizeof(double);
    shape_key *key = cz_arena_take(scratch, 1, sizeof *key + vertex_bytes);
    if (!key) {
        return cz_fail_memory(source.error);
    }
    *key = (shape_key){.type = def.type, .mesh = CZ_NONE, .radius = def.radius, .length = def.length};
    memcpy(key->size, def.size, sizeof def.size);
    memcpy(key->radii, def.radii, sizeof def.radii);
    if (vertex_bytes) {
        memcpy(key + 1, def.vertices, vertex_bytes);
    }
    *index = cz_text_index_get(&set->by_content, key, sizeof *key + vertex_bytes);
    return *index == CZ_NONE ? keep(set, source, def, key, sizeof *key + vertex_bytes, index) : CZ_OK;
}

cz_status cz_shape_set_find(cz_shape_set *set, const cz_file_shape *shape, uint32_t *index, cz_error *error)
{
    cz_source source = {set->scene->file, shape, error};
    const char *name = shape->as_text;
    *index = name ? cz_text_index_get(&set->by_name, name, strlen(name))
                  : cz_id_map_get(&set->by_part, (uintptr_t)shape);
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    if (name) {
        return cz_source_fail(source, NULL,
                              "unknown shape %s; expected a name from \"shapes\", or a mapping such as "
                              "{type: sphere, radius: 1}%s",
                              cz_text_quote(name).text, cz_scene_suggest(&set->by_name, name).text);
    }
    cz_arena scratch = {0};
    cz_status status = (shape->file ? find_in_mesh : find_in_text)(set, source, &scratch, index);
    cz_arena_free(&scratch);
    CZ_TRY(status);
    CZ_NEED(cz_id_map_put(&set->by_part, (uintptr_t)shape, *index));
    return CZ_OK;
}

cz_status cz_shape_set_name(cz_shape_set *set, const cz_file_scene *file, cz_error *error)
{
    for (size_t i = 0; i < file->n_shapes; i++) {
        const char *name = file->shapes[i]->key;
        uint32_t index = 0;
        CZ_TRY(cz_shape_set_find(set, file->shapes[i]->value, &index, error));
        CZ_NEED(cz_text_index_put(&set->by_name, name, strlen(name), index));
    }
    return CZ_OK;
}

void cz_shape_set_free(cz_shape_set *set)
{
    for (size_t i = 0; i < set->meshes.count; i++) {
        cz_mesh_free(set->meshes.items[i]);
    }
    cz_array_free(&set->meshes);
    cz_text_index_free(&set->by_name);
    cz_text_index_free(&set->by_content);
    cz_text_index_free(&set->meshes_by_path);
    cz_id_map_free(&set->by_part);
    cz_arena_free(&set->keys);
}
