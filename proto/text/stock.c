#include "proto/text/stock.h"

#include <stdio.h>
#include <string.h>

#include "proto/text/turns.h"
#include "proto/text/words.h"
#include "proto/validate.h"

/* Everything but a shape's arrays, which follow it unless they come from a file. It has no padding. */
typedef struct shape_key {
    uint32_t type, surface, self_collision, accelerator;
    uint64_t vertex_count, columns;
    double radius, length, size[3], radii[3], thickness;
    double scale[3];
    double fabric[5];
    uint64_t handling[4];
    uint32_t degrees[2];
    uint64_t divisions;
} shape_key;

static shape_key key_of(const cz_shape_def *def)
{
    shape_key key = {.type = def->type,
                     .surface = CZ_NONE,
                     .self_collision = def->self_collision,
                     .accelerator = def->accelerator,
                     .vertex_count = def->vertex_count,
                     .columns = def->columns,
                     .radius = def->radius,
                     .length = def->length,
                     .thickness = def->thickness};
    memcpy(key.size, def->size, sizeof key.size);
    memcpy(key.radii, def->radii, sizeof key.radii);
    memcpy(key.degrees, def->degrees, sizeof key.degrees);
    const cz_fabric_def *own = def->fabric;
    if (own) {
        memcpy(key.fabric,
               (double[]){own->stretching, own->bending, own->damping, own->drag, own->max_strain},
               sizeof key.fabric);
        memcpy(key.handling, (uint64_t[]){own->self_collision, own->detector, own->response, own->seed},
               sizeof key.handling);
    }
    return key;
}

static cz_status keep(cz_stock *stock, const cz_shape_def *def, const void *key, size_t size, uint32_t *index,
                      cz_error *error)
{
    *index = (uint32_t)stock->shapes.count;
    const void *kept = cz_arena_copy(&stock->keys, key, size, 1);
    CZ_NEED(kept && cz_array_push(&stock->shapes, (cz_stocked){*def, CZ_NONE}) &&
            cz_text_index_put(&stock->by_content, kept, size, *index));
    return CZ_OK;
}

char *cz_text_path_beside(cz_arena *arena, const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    size_t folder = slash && name[0] != '/' ? (size_t)(slash - path) + 1 : 0;
    size_t size = folder + strlen(name) + 1;
    char *joined = cz_arena_take(arena, size, 1);
    if (joined) {
        snprintf(joined, size, "%.*s%s", (int)folder, path, name);
    }
    return joined;
}

/* A mesh keeps its file's vertices, by which it is deformed. Its key has the path's terminator, and that of a
 * file for hulls does not. */
static cz_status find_surface(cz_stock *stock, const cz_file_shape *shape, uint32_t *index, cz_error *error)
{
    bool unjoined = cz_source_has_faces(shape) || cz_source_has_samples(shape);
    size_t length = strlen(shape->file);
    *index = cz_text_index_get(&stock->surfaces_by_path, shape->file, length + unjoined);
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    char *path = cz_text_path_beside(&stock->paths, stock->path, shape->file);
    CZ_NEED(path);
    size_t folder = strlen(path) - length;
    cz_surface surface;
    CZ_TRY(stock->load(stock->context, path, unjoined, &surface, error));
    *index = (uint32_t)stock->surfaces.count;
    CZ_NEED(cz_array_push(&stock->surfaces, surface) &&
            cz_text_index_put(&stock->surfaces_by_path, path + folder, length + unjoined, *index));
    return CZ_OK;
}

static cz_status find_in_file(cz_stock *stock, cz_source source, cz_arena *scratch, uint32_t *index)
{
    const cz_file_shape *given = source.part;
    bool patched = given->has_divisions || cz_source_has_samples(given);
    /* This is enough to check the other keys, before any file is read. */
    const cz_surface least = {.vertices = (double[]){0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0},
                              .triangles = (uint32_t[]){0, 1, 2},
                              .object_starts = (uint32_t[]){0, 1},
                              .object_vertices = (uint32_t[1]){0},
                              .vertex_count = patched ? 4 : 3,
                              .triangle_count = 1,
                              .object_count = 1,
                              .degrees = patched ? (uint32_t[]){1, 1} : NULL};
    cz_shape_def def = {0};
    CZ_TRY(cz_source_shape(source, &least, scratch, &def));
    shape_key key = key_of(&def);
    key.divisions = given->divisions;
    CZ_TRY(cz_source_scale(source, key.scale));
    CZ_TRY(cz_source_blame(source, "file", find_surface(stock, source.part, &key.surface, source.error)));
    *index = cz_text_index_get(&stock->by_content, &key, sizeof key);
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    def = (cz_shape_def){0};
    CZ_TRY(cz_source_shape(source, &stock->surfaces.items[key.surface], stock->arena, &def));
    return keep(stock, &def, &key, sizeof key, index, source.error);
}

typedef struct piece {
    const void *bytes;
    size_t size;
} piece;

/* `def` was read into the scratch arena, from `parts` if it has any. A new one is read again, to be kept. */
static cz_status find_by_content(cz_stock *stock, cz_source source, const cz_shape_def *def,
                                 const uint32_t *parts, cz_arena *scratch, uint32_t *index)
{
    cz_error *error = source.error;
    shape_key head = key_of(def);
    const piece pieces[] = {{&head, sizeof head},
                            {def->vertices, def->vertex_count * sizeof(double[3])},
                            {def->triangles, def->triangle_count * sizeof(uint32_t[3])},
                            {def->heights, def->rows * def->columns * sizeof(double)},
                            {def->weights, def->weights ? def->vertex_count * sizeof(double) : 0},
                            {def->part_poses, def->part_count * sizeof(cz_pose)},
                            {parts, def->part_count * sizeof *parts}};
    size_t size = 0;
    for (size_t i = 0; i < CZ_COUNT_OF(pieces); i++) {
        size += pieces[i].size;
    }
    char *key = cz_arena_take(scratch, size, 1);
    CZ_NEED(key);
    for (size_t i = 0, at = 0; i < CZ_COUNT_OF(pieces); at += pieces[i++].size) {
        if (pieces[i].bytes) {
            memcpy(key + at, pieces[i].bytes, pieces[i].size);
        }
    }
    *index = cz_text_index_get(&stock->by_content, key, size);
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    cz_shape_def kept = *def;
    CZ_TRY(size > sizeof head ? cz_source_shape(source, NULL, stock->arena, &kept) : CZ_OK);
    return keep(stock, &kept, key, size, index, error);
}

static cz_status find(cz_stock *stock, const cz_file_shape *shape, uint32_t *index, cz_error *error);

static cz_status refuse_keys(cz_source source, const char *const *keys, const char *reason)
{
    for (; *keys; keys++) {
        if (cz_text_has(source.part, *keys)) {
            return cz_source_fail(source, *keys, "\"%s\" is %s", *keys, reason);
        }
    }
    return CZ_OK;
}

static cz_status refuse_keys_of_parts(cz_source source)
{
    static const char *const keys[] = {"shape", "position", "orientation", NULL};
    return refuse_keys(source, keys, "for a body or a compound's part, and not for a shape");
}

/* A part is a shape with a pose, or has one under `shape`. */
/* NOLINTNEXTLINE(misc-no-recursion): a part has no parts */
static cz_status find_part(cz_stock *stock, const cz_file_shape *part, uint32_t *index, cz_pose *pose,
                           cz_error *error)
{
    static const char *const own_keys[] = {"type", "radius", "length", "size",     "radii",
                                           "file", "scale",  "parts",  "vertices", NULL};
    const cz_file_shape *shape = part->shape ? part->shape : part;
    cz_source source = {stock->file, part, error};
    cz_source inner = {stock->file, shape, error};
    if (part->shape) {
        CZ_TRY(refuse_keys(source, own_keys, "beside \"shape\"; put it inside"));
        CZ_TRY(refuse_keys_of_parts(inner));
    }
    *pose = (cz_pose){.orientation[3] = 1};
    CZ_TRY(CZ_SOURCE_VECTOR(source, part, position, pose->position));
    CZ_TRY(cz_turn_read(source, part->orientation, pose->orientation));
    cz_shape_type type = shape->n_parts ? CZ_SHAPE_COMPOUND : (cz_shape_type)shape->type;
    CZ_TRY(cz_source_blame(inner, "type", cz_validate_part_type(type, error)));
    CZ_TRY(find(stock, shape, index, error));
    return cz_source_blame(inner, NULL, cz_validate_part_type(stock->shapes.items[*index].def.type, error));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static cz_status find_in_text(cz_stock *stock, cz_source source, cz_arena *scratch, uint32_t *index)
{
    cz_error *error = source.error;
    const cz_file_shape *shape = source.part;
    size_t count = shape->n_parts;
    CZ_TRY(cz_source_blame(source, "parts", cz_limit_parts(count, error)));
    uint32_t *indices = cz_arena_take(scratch, count, sizeof *indices);
    cz_shape_def *parts = cz_arena_take(scratch, count, sizeof *parts);
    cz_pose *poses = cz_arena_take(scratch, count, sizeof *poses);
    CZ_NEED(indices && parts && poses);
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(find_part(stock, shape->parts[i], &indices[i], &poses[i], error));
        parts[i] = stock->shapes.items[indices[i]].def;
    }
    cz_shape_def def = {.parts = parts, .part_poses = poses, .part_count = count};
    CZ_TRY(cz_source_shape(source, NULL, scratch, &def));
    return find_by_content(stock, source, &def, indices, scratch, index);
}

/* Cavities are large and few, so equal ones are not looked for. */
static cz_status find_cavity(cz_stock *stock, cz_source source, uint32_t *index)
{
    cz_error *error = source.error;
    if (!stock->read_cavity) {
        return cz_source_fail(source, "type", "a cavity can be only in a scene");
    }
    cz_shape_def def;
    CZ_TRY(stock->read_cavity(stock->context, source, &def));
    *index = (uint32_t)stock->shapes.count;
    CZ_NEED(cz_array_push(&stock->shapes, (cz_stocked){def, CZ_NONE}));
    return CZ_OK;
}

static cz_status refuse_name(const cz_stock *stock, cz_source source, const char *name)
{
    cz_text_guess guess = {.word = name};
    for (size_t i = 0; i < stock->by_name.entries.count; i++) {
        cz_text_guess_offer(&guess, stock->by_name.entries.items[i].key);
    }
    return cz_source_fail(source, NULL,
                          "unknown shape %s; expected a name from \"shapes\", or a mapping such as "
                          "{type: sphere, radius: 1}%s",
                          cz_text_quote(name).text, cz_text_suggest(&guess).text);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static cz_status find(cz_stock *stock, const cz_file_shape *shape, uint32_t *index, cz_error *error)
{
    cz_source source = {stock->file, shape, error};
    const char *name = shape->as_text;
    *index = name ? cz_text_index_get(&stock->by_name, name, strlen(name))
                  : cz_id_map_get(&stock->by_part, (uintptr_t)shape);
    if (*index != CZ_NONE) {
        return CZ_OK;
    }
    if (name) {
        return refuse_name(stock, source, name);
    }
    static const char *const cavity_keys[] = {"cells", "obstacles", "tetrahedra", "path", "rings", NULL};
    bool is_cavity = (cz_shape_type)shape->type == CZ_SHAPE_CAVITY;
    CZ_TRY(is_cavity ? CZ_OK : refuse_keys(source, cavity_keys, "only for a cavity"));
    cz_arena scratch = {0};
    cz_status status = is_cavity
                           ? find_cavity(stock, source, index)
                           : (shape->file ? find_in_file : find_in_text)(stock, source, &scratch, index);
    cz_arena_free(&scratch);
    CZ_TRY(status);
    CZ_NEED(cz_id_map_put(&stock->by_part, (uintptr_t)shape, *index));
    return CZ_OK;
}

cz_status cz_stock_name(cz_stock *stock, const char *name, const cz_file_shape *shape, uint32_t *place,
                        cz_error *error)
{
    uint32_t index = 0;
    CZ_TRY(refuse_keys_of_parts((cz_source){stock->file, shape, error}));
    CZ_TRY(find(stock, shape, &index, error));
    cz_stocked *found = &stock->shapes.items[index];
    if (found->place == CZ_NONE) {
        CZ_NEED(cz_array_push(&stock->list, found->def));
        found->place = (uint32_t)stock->list.count - 1;
    }
    *place = found->place;
    CZ_NEED(!name || cz_text_index_put(&stock->by_name, name, strlen(name), index));
    return CZ_OK;
}

cz_status cz_stock_find(cz_stock *stock, const cz_file_shape *shape, uint32_t *place, cz_error *error)
{
    return cz_stock_name(stock, NULL, shape, place, error);
}

void cz_stock_end_message(cz_stock *stock)
{
    cz_text_index_free(&stock->by_name);
    cz_id_map_free(&stock->by_part);
}

void cz_stock_clear(cz_stock *stock)
{
    cz_stock_end_message(stock);
    cz_array_free(&stock->list);
    cz_array_free(&stock->shapes);
    cz_text_index_free(&stock->by_content);
    cz_arena_free(&stock->keys);
}

void cz_stock_free(cz_stock *stock)
{
    cz_stock_clear(stock);
    cz_array_free(&stock->surfaces);
    cz_text_index_free(&stock->surfaces_by_path);
    cz_arena_free(&stock->paths);
}
