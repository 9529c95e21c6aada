/* Looking into a scene. */
#include "client/scene/scene.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/limits.h"

void cz_scene_free(cz_scene *scene)
{
    if (!scene) {
        return;
    }
    cz_array_free(&scene->shapes);
    cz_array_free(&scene->shape_lines);
    cz_array_free(&scene->bodies);
    cz_array_free(&scene->origins);
    cz_id_map_free(&scene->by_id);
    cz_text_index_free(&scene->by_name);
    cz_array_free(&scene->layers);
    cz_array_free(&scene->pins);
    cz_array_free(&scene->monitors);
    for (size_t i = 0; i < scene->cavity_meshes.count; i++) {
        cz_cavity_mesh_free(scene->cavity_meshes.items[i]);
    }
    cz_array_free(&scene->cavity_meshes);
    cz_array_free(&scene->mobiles);
    cz_array_free(&scene->waves);
    cz_array_free(&scene->shutters);
    cz_array_free(&scene->ignored);
    cz_array_free(&scene->ignored_lines);
    cz_cast_free(&scene->cast);
    cz_array_free(&scene->files);
    cz_array_free(&scene->warnings);
    cz_arena_free(&scene->arena);
    cz_free(scene);
}

const cz_world_def *cz_scene_world(const cz_scene *scene)
{
    return &scene->world;
}

uint64_t cz_scene_steps(const cz_scene *scene)
{
    return scene->steps;
}

size_t cz_scene_shape_count(const cz_scene *scene)
{
    return scene->shapes.count;
}

const cz_shape_def *cz_scene_shape(const cz_scene *scene, size_t index)
{
    return index < scene->shapes.count ? scene->shapes.items + index : NULL;
}

size_t cz_scene_body_count(const cz_scene *scene)
{
    return scene->bodies.count;
}

const cz_body_def *cz_scene_body(const cz_scene *scene, size_t index)
{
    return index < scene->bodies.count ? scene->bodies.items + index : NULL;
}

int64_t cz_scene_find_name(const cz_scene *scene, const char *name)
{
    uint32_t body = name ? cz_text_index_get(&scene->by_name, name, strlen(name)) : CZ_NONE;
    return body == CZ_NONE ? -1 : (int64_t)body;
}

int64_t cz_scene_find_id(const cz_scene *scene, cz_id id)
{
    uint32_t body = cz_id_map_get(&scene->by_id, id);
    return body == CZ_NONE ? -1 : (int64_t)body;
}

size_t cz_scene_layer_count(const cz_scene *scene)
{
    return scene->layers.count;
}

const char *cz_scene_layer(const cz_scene *scene, size_t index)
{
    return index < scene->layers.count ? scene->layers.items[index].name : NULL;
}

size_t cz_scene_ignored_count(const cz_scene *scene)
{
    return scene->ignored.count / 2;
}

const uint32_t *cz_scene_ignored(const cz_scene *scene)
{
    return scene->ignored.items;
}

size_t cz_scene_file_count(const cz_scene *scene)
{
    return scene->files.count;
}

const char *cz_scene_file(const cz_scene *scene, size_t index)
{
    return index < scene->files.count ? scene->files.items[index] : NULL;
}

size_t cz_scene_warning_count(const cz_scene *scene)
{
    return scene->warnings.count;
}

const char *cz_scene_warning(const cz_scene *scene, size_t index)
{
    return index < scene->warnings.count ? scene->warnings.items[index] : NULL;
}

cz_text_phrase cz_scene_suggest(const cz_text_index *names, const char *word)
{
    cz_text_guess guess = {.word = word};
    for (size_t i = 0; i < names->entries.count; i++) {
        cz_text_guess_offer(&guess, names->entries.items[i].key);
    }
    return cz_text_suggest(&guess);
}

cz_status cz_scene_find_body(const cz_scene *scene, const char *name, cz_id id, cz_source source,
                             const char *key, uint32_t *body)
{
    int64_t found = name ? cz_scene_find_name(scene, name) : cz_scene_find_id(scene, id);
    if (found >= 0) {
        *body = (uint32_t)found;
        return CZ_OK;
    }
    char first[CZ_MAX_NAME_BYTES + 1];
    if (name && (size_t)snprintf(first, sizeof first, "%s-1", name) < sizeof first &&
        cz_scene_find_name(scene, first) >= 0) {
        return cz_source_fail(source, key, "unknown body %s: copies are numbered, so name each, such as %s",
                              cz_text_quote(name).text, cz_text_quote(first).text);
    }
    if (name) {
        return cz_source_fail(source, key, "unknown body %s: the scene has none of that name%s",
                              cz_text_quote(name).text, cz_scene_suggest(&scene->by_name, name).text);
    }
    return cz_source_fail(source, key, "unknown body %" PRIu64 ": the scene has none with that id", id);
}

bool cz_scene_warn(cz_scene *scene, const char *format, ...)
{
    cz_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    const char *text = cz_arena_copy_text(&scene->arena, warning.message);
    return text && cz_array_push(&scene->warnings, text);
}
