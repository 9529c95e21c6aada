#include "proto/text/generated.h"

#include <string.h>

#include "proto/limits.h"
#include "proto/shape.h"
#include "proto/text/index.h"

enum {
    USUAL_SEGMENTS = 50,
    /* So that a line of text cannot ask for any amount of memory. */
    MOST_TURNED_VERTICES = 1000 * 1000
};

static cz_status refuse_unless(cz_source source, bool suits, const char *const *keys, const char *owner)
{
    for (; !suits && *keys; keys++) {
        if (cz_text_has(source.part, *keys)) {
            return cz_source_fail(source, *keys, "only %s has \"%s\"", owner, *keys);
        }
    }
    return CZ_OK;
}

/* These two leave the shape's array empty. */
static bool make_room_for_vertices(cz_arena *arena, cz_pb_shape *shape, size_t count)
{
    shape->n_vertices = 0;
    return (shape->vertices = cz_arena_take(arena, count, sizeof(cz_vec3)));
}

static bool make_room_for_triangles(cz_arena *arena, cz_pb_shape *shape, size_t count)
{
    shape->n_triangles = 0;
    return (shape->triangles = cz_arena_take(arena, count, sizeof(uint32_t[3])));
}

static void put_vertex(cz_pb_shape *shape, cz_vec3 vertex)
{
    CZ_PUT_ALL(shape, vertices, &vertex, 3);
}

/* The cell between two neighbours of one row, and the same two of another. */
static void put_cell(cz_pb_shape *shape, uint32_t near, uint32_t far)
{
    const uint32_t corners[] = {near, near + 1, far + 1, near, far + 1, far};
    CZ_PUT_ALL(shape, triangles, corners, CZ_COUNT_OF(corners));
}

/* Puts the vertices at even distances along the line through those that it has. */
static bool divide_evenly(cz_arena *arena, cz_pb_shape *shape, uint32_t segments)
{
    const cz_vec3 *line = (const cz_vec3 *)shape->vertices;
    size_t last = shape->n_vertices / 3 - 1;
    double length = 0;
    for (size_t i = 0; i < last; i++) {
        length += cz_length(cz_sub(line[i + 1], line[i]));
    }
    if (!make_room_for_vertices(arena, shape, segments + 1)) {
        return false;
    }
    double passed = 0;
    for (size_t made = 0, i = 0; made < segments; made++) {
        double wanted = length * (double)made / segments;
        double own = cz_length(cz_sub(line[i + 1], line[i]));
        for (; i + 1 < last && passed + own <= wanted; own = cz_length(cz_sub(line[i + 1], line[i]))) {
            passed += own;
            i++;
        }
        put_vertex(shape, cz_add_scaled(line[i], cz_sub(line[i + 1], line[i]),
                                        own > 0 ? (wanted - passed) / own : 0));
    }
    put_vertex(shape, line[last]);
    return true;
}

static cz_status make_cable(cz_source source, cz_arena *arena, cz_pb_shape *shape)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    if (given->has_length == (given->n_vertices > 0)) {
        return cz_source_fail(source, "length",
                              "a cable needs either \"vertices\" or a \"length\", and not both");
    }
    if (given->has_length && !(given->length > 0)) {
        return cz_source_fail(source, "length", "the cable has no length; expected a \"length\" above 0");
    }
    CZ_TRY(cz_source_range(source, "segments", given->segments, 1, CZ_MAX_THIN_VERTICES - 1));
    if (given->has_length) {
        CZ_NEED(make_room_for_vertices(arena, shape, 2));
        put_vertex(shape, (cz_vec3){-given->length / 2, 0, 0});
        put_vertex(shape, (cz_vec3){given->length / 2, 0, 0});
        shape->has_length = false;
        shape->length = 0;
    }
    bool divided = shape->n_vertices > 3 && (given->has_segments || given->has_length);
    CZ_NEED(!divided || divide_evenly(arena, shape, given->has_segments ? given->segments : USUAL_SEGMENTS));
    return CZ_OK;
}

static cz_status make_grid(cz_source source, cz_arena *arena, cz_pb_shape *shape)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    if (given->file || given->n_vertices || given->n_triangles) {
        return cz_source_fail(
            source, "grid",
            "a cloth has a \"grid\" and a \"size\", or a \"file\", or \"vertices\" and \"triangles\"");
    }
    if (given->n_grid != 2 || given->grid[0] < 2 || given->grid[1] < 2) {
        return cz_source_fail(
            source, "grid", "expected \"grid\" to be the numbers of vertices along x and y, each at least 2");
    }
    if (given->n_size != 2 || !(given->size[0] > 0 && given->size[1] > 0)) {
        return cz_source_fail(source, "size",
                              "expected \"size\" to be the cloth's lengths along x and y, each above 0");
    }
    uint32_t columns = given->grid[0];
    uint32_t rows = given->grid[1];
    if ((uint64_t)rows * columns > CZ_MAX_THIN_VERTICES) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, source.file, cz_text_line_of(given, "grid"),
                            "the grid has %" PRIu64 " vertices; a cloth may have %d",
                            (uint64_t)rows * columns, CZ_MAX_THIN_VERTICES);
    }
    CZ_NEED(make_room_for_vertices(arena, shape, (size_t)rows * columns) &&
            make_room_for_triangles(arena, shape, 2 * (size_t)rows * columns));
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < columns; column++) {
            put_vertex(shape, (cz_vec3){given->size[0] * (column / (columns - 1.0) - 0.5),
                                        given->size[1] * (row / (rows - 1.0) - 0.5), 0});
            if (row + 1 < rows && column + 1 < columns) {
                put_cell(shape, row * columns + column, (row + 1) * columns + column);
            }
        }
    }
    shape->n_size = 0;
    return CZ_OK;
}

/* Exporters repeat a vertex wherever a normal or a texture has a seam, and a cloth would fall apart there.
 * Those that are left keep their order. */
static bool join_vertices(cz_arena *arena, cz_pb_shape *shape)
{
    size_t count = shape->n_vertices / 3;
    cz_vec3 *given = (cz_vec3 *)shape->vertices;
    uint32_t *numbers = cz_allocate(count, sizeof *numbers);
    cz_text_index seen = {0};
    bool joined = numbers && make_room_for_vertices(arena, shape, count);
    for (size_t i = 0; joined && i < shape->n_triangles; i++) {
        numbers[shape->triangles[i]] = CZ_NONE;
    }
    for (size_t i = 0; joined && i < count; i++) {
        given[i] = cz_add(given[i], (cz_vec3){0, 0, 0}); /* a zero loses its sign */
        if (numbers[i] == CZ_NONE &&
            (numbers[i] = cz_text_index_get(&seen, &given[i], sizeof *given)) == CZ_NONE) {
            numbers[i] = (uint32_t)(shape->n_vertices / 3);
            put_vertex(shape, given[i]);
            joined = cz_text_index_put(&seen, &given[i], sizeof *given, numbers[i]);
        }
    }
    for (size_t i = 0; joined && i < shape->n_triangles; i++) {
        shape->triangles[i] = numbers[shape->triangles[i]];
    }
    cz_text_index_free(&seen);
    cz_free(numbers);
    return joined;
}

static cz_status turn_profile(cz_source source, cz_arena *arena, cz_pb_shape *shape)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    if (given->file || given->n_vertices || given->n_triangles || given->n_scale) {
        return cz_source_fail(source, "profile",
                              "a mesh with a \"profile\" has no file, vertices, triangles or scale");
    }
    size_t count = given->n_profile;
    bool sound = count >= 2;
    for (size_t i = 0; sound && i < count; i++) {
        sound = given->profile[i]->n_as_list == 2 && given->profile[i]->as_list[0] >= 0;
    }
    if (!sound) {
        return cz_source_fail(
            source, "profile",
            "expected \"profile\" to be at least two points [radius, z], with no radius below 0");
    }
    uint32_t around = given->has_segments ? given->segments : USUAL_SEGMENTS;
    CZ_TRY(cz_source_range(source, "segments", around, 3, MOST_TURNED_VERTICES));
    if (around * count > MOST_TURNED_VERTICES) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, source.file, cz_text_line_of(given, "profile"),
                            "the profile makes %zu vertices; the limit is %d", around * count,
                            MOST_TURNED_VERTICES);
    }
    CZ_NEED(make_room_for_vertices(arena, shape, around * count) &&
            make_room_for_triangles(arena, shape, 2 * count * around));
    for (uint32_t row = 0; row < around; row++) {
        double angle = -2 * M_PI * row / around;
        for (uint32_t i = 0; i < count; i++) {
            const double *point = given->profile[i]->as_list;
            put_vertex(shape, (cz_vec3){point[0] * cos(angle), point[0] * sin(angle), point[1]});
            if (i + 1 < count) {
                put_cell(shape, row * (uint32_t)count + i, (row + 1) % around * (uint32_t)count + i);
            }
        }
    }
    return CZ_OK;
}

static bool make_fabric(const cz_file_shape *given, cz_arena *arena, cz_pb_shape *shape)
{
    cz_pb_fabric fabric = COLLIZONE__V1__FABRIC__INIT;
    CZ_SET(&fabric, stretching, given->stretching);
    CZ_SET(&fabric, bending, given->bending);
    CZ_SET(&fabric, damping, given->has_damping ? given->damping : fabric.damping);
    CZ_SET(&fabric, drag, given->drag);
    CZ_SET(&fabric, max_strain, given->max_strain);
    CZ_SET(&fabric, self_collision, !given->has_self_collision || given->self_collision);
    CZ_SET(&fabric, detector, (Collizone__V1__Fabric__Detector)given->detector);
    CZ_SET(&fabric, response, (Collizone__V1__Fabric__Response)given->response);
    CZ_SET(&fabric, seed, given->seed);
    shape->has_self_collision = shape->self_collision = false;
    return (shape->fabric = cz_arena_copy(arena, &fabric, 1, sizeof fabric));
}

cz_status cz_source_generate(cz_source source, cz_arena *arena, cz_pb_shape *shape)
{
    static const char *const fabric_keys[] = {"stretching", "bending",  "damping", "drag", "max_strain",
                                              "detector",   "response", "seed",    NULL};
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    cz_shape_type type = (cz_shape_type)given->type;
    CZ_TRY(refuse_unless(source, cz_shape_is_thin(shape), fabric_keys, "a cable or a cloth"));
    CZ_TRY(refuse_unless(source, type == CZ_SHAPE_CLOTH, (const char *[]){"grid", NULL}, "a cloth"));
    CZ_TRY(refuse_unless(source, type == CZ_SHAPE_MESH, (const char *[]){"profile", NULL}, "a mesh"));
    CZ_TRY(refuse_unless(source, type == CZ_SHAPE_CABLE || given->n_profile,
                         (const char *[]){"segments", NULL}, "a cable, or a mesh with a \"profile\","));
    CZ_NEED(!cz_shape_is_thin(shape) || make_fabric(given, arena, shape));
    if (type == CZ_SHAPE_CABLE) {
        return make_cable(source, arena, shape);
    }
    if (type == CZ_SHAPE_CLOTH && (given->n_grid || given->n_size)) {
        return make_grid(source, arena, shape);
    }
    CZ_NEED(type != CZ_SHAPE_CLOTH || !given->file || join_vertices(arena, shape));
    return given->n_profile ? turn_profile(source, arena, shape) : CZ_OK;
}
