/* Putting a scene into a world. */
#include "client/scene/monitors.h"
#include "client/scene/pins.h"
#include "client/scene/volumes/bodies.h"
#include "proto/limits.h"

typedef struct adding {
    const cz_scene *scene;
    cz_world *world;
    cz_scene_add_def def;
    uint64_t layer_bits[CZ_MAX_LAYERS];
    cz_id *shape_ids, *body_ids, *pair_ids;
    cz_body_def *bodies;
    cz_error error; /* the caller may give none, and the index is needed */
} adding;

void cz_scene_add_def_init(cz_scene_add_def *def, size_t size)
{
    cz_scene_def_init(def, size);
}

static bool names_a_row(const adding *a, cz_status status, size_t rows)
{
    return status != CZ_OK && a->error.index >= 0 && (size_t)a->error.index < rows;
}

/* The line takes the place of the row, which means nothing to the file's author. */
static void blame_line(adding *a, cz_status status, uint64_t line)
{
    static const char row_end[] = " of the batch: ";
    const char *cause = strstr(a->error.message, row_end);
    if (cause) {
        cause += sizeof row_end - 1;
        memmove(a->error.message, cause, strlen(cause) + 1);
    }
    cz_text_blame(status, a->scene->file, line, &a->error);
}

static cz_status add_layers(adding *a)
{
    for (size_t i = 0; i < a->scene->layers.count; i++) {
        const cz_scene_layer_info *layer = a->scene->layers.items + i;
        cz_status status = cz_world_layer(a->world, layer->name, a->layer_bits + i, &a->error);
        if (status != CZ_OK) {
            return status == CZ_ERROR_LIMIT ? cz_text_blame(status, a->scene->file, layer->line, &a->error)
                                            : status;
        }
    }
    return CZ_OK;
}

static cz_status add_shapes(adding *a)
{
    const cz_scene *scene = a->scene;
    if (scene->shapes.count == 0) {
        return CZ_OK;
    }
    cz_status status = cz_shapes_add(a->world, scene->shapes.items, scene->shapes.count, sizeof(cz_shape_def),
                                     a->shape_ids, &a->error);
    if (names_a_row(a, status, scene->shapes.count)) {
        blame_line(a, status, scene->shape_lines.items[a->error.index]);
    }
    return status;
}

static uint64_t in_world_bits(const adding *a, uint64_t bits)
{
    uint64_t mapped = 0;
    for (size_t i = 0; i < a->scene->layers.count; i++) {
        mapped |= bits >> i & 1 ? a->layer_bits[i] : 0;
    }
    return bits == CZ_ALL_LAYERS ? bits : mapped;
}

static cz_status add_bodies(adding *a)
{
    const cz_scene *scene = a->scene;
    if (scene->bodies.count == 0) {
        return CZ_OK;
    }
    for (size_t i = 0; i < scene->bodies.count; i++) {
        cz_body_def *body = a->bodies + i;
        *body = scene->bodies.items[i];
        body->id = a->def.leave_ids && !scene->origins.items[i].has_id ? 0 : body->id;
        body->shape = a->shape_ids[body->shape - 1];
        body->margin = CZ_MAX(body->margin, a->def.margin);
        body->layers = in_world_bits(a, body->layers);
        body->mask = in_world_bits(a, body->mask);
    }
    cz_status status =
        cz_bodies_add(a->world, a->bodies, scene->bodies.count, sizeof(cz_body_def), a->body_ids, &a->error);
    if (status == CZ_ERROR_EXISTS && a->def.leave_ids) {
        for (size_t i = 0; i < scene->bodies.count; i++) {
            a->bodies[i].id = 0;
        }
        status = cz_bodies_add(a->world, a->bodies, scene->bodies.count, sizeof(cz_body_def), a->body_ids,
                               &a->error);
    }
    if (names_a_row(a, status, scene->bodies.count)) {
        blame_line(a, status, scene->origins.items[a->error.index].line);
    }
    return status;
}

static cz_status add_ignored(adding *a)
{
    const cz_scene *scene = a->scene;
    size_t count = cz_scene_ignored_count(scene);
    for (size_t i = 0; i < 2 * count; i++) {
        a->pair_ids[i] = a->body_ids[scene->ignored.items[i]];
    }
    cz_status status = count ? cz_pairs_ignore(a->world, a->pair_ids, count, &a->error) : CZ_OK;
    if (names_a_row(a, status, count)) {
        blame_line(a, status, scene->ignored_lines.items[a->error.index]);
    }
    return status;
}

static cz_status add_all(adding *a)
{
    CZ_TRY(add_layers(a));
    CZ_TRY(add_shapes(a));
    cz_status status = add_bodies(a);
    if (status == CZ_OK) {
        status = cz_scene_add_pins(a->scene, a->world, a->body_ids, &a->error);
        status = status == CZ_OK ? add_ignored(a) : status;
        status = status == CZ_OK ? cz_cast_add(a->scene, a->world, a->body_ids, &a->error) : status;
        status = status == CZ_OK ? cz_scene_add_mobiles(a->scene, a->world, a->body_ids, &a->error) : status;
        status = status == CZ_OK ? cz_scene_add_monitors(a->scene, a->world, a->body_ids, &a->error) : status;
        if (status != CZ_OK) {
            cz_bodies_remove(a->world, a->body_ids, a->scene->bodies.count, NULL);
        }
    }
    if (status != CZ_OK) {
        cz_shapes_remove(a->world, a->shape_ids, a->scene->shapes.count, NULL);
    }
    return status;
}

cz_status cz_scene_add(const cz_scene *scene, cz_world *world, const cz_scene_add_def *def, cz_id *ids,
                       cz_error *error)
{
    if (!scene || !world) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_scene_add needs a scene and a world");
    }
    adding a = {.scene = scene, .world = world};
    CZ_TRY(cz_scene_def_read(&a.def, sizeof a.def, def, error));
    cz_arena arena = {0};
    a.shape_ids = cz_arena_take(&arena, scene->shapes.count, sizeof(cz_id));
    a.body_ids = cz_arena_take(&arena, scene->bodies.count, sizeof(cz_id));
    a.pair_ids = cz_arena_take(&arena, scene->ignored.count, sizeof(cz_id));
    a.bodies = cz_arena_take(&arena, scene->bodies.count, sizeof(cz_body_def));
    cz_status status =
        a.shape_ids && a.body_ids && a.pair_ids && a.bodies ? add_all(&a) : cz_fail_memory(&a.error);
    if (status == CZ_OK && ids) {
        memcpy(ids, a.body_ids, scene->bodies.count * sizeof *ids);
    }
    if (status != CZ_OK && error) {
        *error = a.error;
    }
    cz_arena_free(&arena);
    return status;
}
