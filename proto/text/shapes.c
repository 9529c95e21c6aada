#include "proto/text/shapes.h"

#include <math.h>
#include <string.h>

#include "proto/shape.h"
#include "proto/text/generated.h"
#include "proto/text/patches.h"
#include "proto/validate.h"

cz_status cz_source_scale(cz_source source, double *scale)
{
    const cz_file_shape *shape = source.part;
    double uniform = shape->n_scale == 1 ? shape->scale[0] : 1;
    scale[0] = scale[1] = scale[2] = uniform;
    if (shape->n_scale != 1) {
        CZ_TRY(cz_source_numbers(source, "scale", shape->scale, shape->n_scale, 3, scale));
    }
    if (scale[0] == 0 || scale[1] == 0 || scale[2] == 0 || !isfinite(uniform)) {
        return cz_source_fail(source, "scale", "\"scale\" must be finite and not zero");
    }
    return CZ_OK;
}

/* A shape while it is read. */
typedef struct draft {
    cz_source source;
    const cz_file_shape *given;
    const cz_surface *surface;
    cz_arena *arena;
    double scale[3];
    cz_pb_shape shape;
} draft;

static void put_scaled(const draft *work, const double *point, double *to)
{
    for (size_t axis = 0; axis < 3; axis++) {
        to[axis] = point[axis] * work->scale[axis];
    }
}

static cz_status read_vertices(draft *work, cz_error *error)
{
    const cz_file_shape *given = work->given;
    size_t count = work->surface ? work->surface->vertex_count : given->n_vertices;
    work->shape.n_vertices = 3 * count;
    work->shape.vertices = cz_arena_take(work->arena, count, sizeof(double[3]));
    CZ_NEED(work->shape.vertices);
    for (size_t i = 0; i < count; i++) {
        if (!work->surface && given->vertices[i]->n_as_list != 3) {
            cz_source row = {work->source.file, given->vertices[i], error};
            return cz_source_fail(row, NULL, "a vertex has %zu %s; expected 3, as [x, y, z]",
                                  CZ_COUNTED(given->vertices[i]->n_as_list, "number", "numbers"));
        }
        put_scaled(work, work->surface ? work->surface->vertices + 3 * i : given->vertices[i]->as_list,
                   work->shape.vertices + 3 * i);
    }
    return CZ_OK;
}

static cz_status check_triangle(const draft *work, size_t index, cz_error *error)
{
    const cz_file_triangle *triangle = work->given->triangles[index];
    cz_source row = {work->source.file, triangle, error};
    if (triangle->n_as_list != 3) {
        return cz_source_fail(row, NULL, "a triangle has %zu %s; expected 3 indices of vertices, from 0",
                              CZ_COUNTED(triangle->n_as_list, "number", "numbers"));
    }
    size_t count = work->shape.n_vertices / 3;
    for (size_t corner = 0; count && corner < 3; corner++) {
        if (triangle->as_list[corner] >= count) {
            return cz_source_fail(row, NULL,
                                  "a triangle has the corner %" PRIu32 "; expected an index from 0 to %zu",
                                  triangle->as_list[corner], count - 1);
        }
    }
    return CZ_OK;
}

static bool is_mirrored(const draft *work)
{
    return (work->scale[0] < 0) ^ (work->scale[1] < 0) ^ (work->scale[2] < 0);
}

/* A mirror would turn the triangles inside out. */
static cz_status read_triangles(draft *work, cz_error *error)
{
    bool from_file = work->surface && cz_source_has_faces(work->given) &&
                     !cz_source_has_patches(work->given, work->surface);
    size_t count = from_file ? work->surface->triangle_count : work->given->n_triangles;
    if (from_file && count == 0) {
        return cz_source_fail(work->source, "file",
                              "%s has no faces, so it can be \"convex\" and not a mesh; or a \"cloud\"",
                              work->given->file);
    }
    size_t mirrored = is_mirrored(work);
    work->shape.triangles = cz_arena_take(work->arena, count, sizeof(uint32_t[3]));
    CZ_NEED(work->shape.triangles);
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(from_file ? CZ_OK : check_triangle(work, i, error));
        const uint32_t *corners =
            from_file ? work->surface->triangles + 3 * i : work->given->triangles[i]->as_list;
        CZ_PUT(&work->shape, triangles, corners[0]);
        CZ_PUT(&work->shape, triangles, corners[1 + mirrored]);
        CZ_PUT(&work->shape, triangles, corners[2 - mirrored]);
    }
    return CZ_OK;
}

static cz_status read_heights(draft *work, cz_error *error)
{
    const cz_file_shape *given = work->given;
    size_t columns = given->heights[0]->n_as_list;
    for (size_t i = 0; i < given->n_heights; i++) {
        if (given->heights[i]->n_as_list != columns) {
            cz_source row = {work->source.file, given->heights[i], error};
            return cz_source_fail(row, NULL, "a row has %zu %s; expected %zu, like the first",
                                  CZ_COUNTED(given->heights[i]->n_as_list, "height", "heights"), columns);
        }
    }
    /* Aliases of one row could ask for any amount of memory. */
    if (given->n_heights * columns > CZ_MAX_TRIANGLES / 2) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, work->source.file, cz_text_line_of(given, "heights"),
                            "there are %zu heights; the limit is %d", given->n_heights * columns,
                            CZ_MAX_TRIANGLES / 2);
    }
    CZ_SET(&work->shape, columns, (uint32_t)columns);
    work->shape.heights = cz_arena_take(work->arena, given->n_heights, columns * sizeof(double));
    CZ_NEED(work->shape.heights);
    for (size_t i = 0; columns && i < given->n_heights; i++) {
        CZ_PUT_ALL(&work->shape, heights, given->heights[i]->as_list, columns);
    }
    return CZ_OK;
}

static cz_status read_hulls(const draft *work, cz_shape_def *def, cz_error *error)
{
    const cz_surface *surface = work->surface;
    const uint32_t *starts = surface->object_starts;
    CZ_TRY(cz_source_blame(work->source, "file", cz_limit_parts(surface->object_count, error)));
    cz_shape_def *parts = cz_arena_take(work->arena, surface->object_count, sizeof *parts);
    double *vertices = cz_arena_take(work->arena, starts[surface->object_count], sizeof(double[3]));
    CZ_NEED(parts && vertices);
    for (size_t i = 0; i < starts[surface->object_count]; i++) {
        put_scaled(work, surface->vertices + 3 * (size_t)surface->object_vertices[i], vertices + 3 * i);
    }
    for (size_t i = 0; i < surface->object_count; i++) {
        parts[i] = (cz_shape_def){.struct_size = sizeof *parts,
                                  .type = CZ_SHAPE_CONVEX,
                                  .vertices = vertices + 3 * (size_t)starts[i],
                                  .vertex_count = starts[i + 1] - starts[i]};
    }
    def->parts = parts;
    def->part_count = surface->object_count;
    return CZ_OK;
}

/* The validator names the field in its message, and does not know of lines. */
static const char *key_at_fault(const cz_error *error)
{
    static const char *const keys[] = {"stretching",  "bending",   "damping", "drag",  "max_strain",
                                       "radius",      "length",    "size",    "radii", "vertices",
                                       "triangles",   "thickness", "heights", "parts", "self_collision",
                                       "accelerator", "degrees",   "weights"};
    for (size_t i = 0; error && i < CZ_COUNT_OF(keys); i++) {
        if (strstr(error->message, keys[i])) {
            return keys[i];
        }
    }
    return NULL;
}

static cz_status check_origin(cz_source source)
{
    const cz_file_shape *shape = source.part;
    if (!shape->has_type) {
        return cz_source_fail(source, NULL, "the shape needs a \"type\", as in {type: sphere, radius: 1}");
    }
    cz_shape_type type = (cz_shape_type)shape->type;
    if ((shape->file || shape->n_scale) && type != CZ_SHAPE_CONVEX && !cz_source_has_faces(shape) &&
        !cz_source_has_samples(shape) && !(type == CZ_SHAPE_COMPOUND && shape->file)) {
        const char *key = shape->file ? "file" : "scale";
        return cz_source_fail(
            source, key,
            "only a convex shape, a mesh, a cloth, a cloud, patches or a compound from a file has \"%s\"",
            key);
    }
    if (shape->file && (shape->n_vertices || shape->n_triangles || shape->n_parts)) {
        return cz_source_fail(source, "file", "give \"file\" or \"%s\", not both",
                              shape->n_vertices ? "vertices"
                              : shape->n_parts  ? "parts"
                                                : "triangles");
    }
    return CZ_OK;
}

static void copy_settings(const cz_file_shape *given, cz_pb_shape *shape)
{
    CZ_SET(shape, type, (Collizone__V1__Shape__Type)given->type);
    shape->has_radius = given->has_radius;
    shape->radius = given->radius;
    shape->has_length = given->has_length;
    shape->length = given->length;
    shape->n_size = given->n_size;
    shape->size = given->size;
    shape->n_radii = given->n_radii;
    shape->radii = given->radii;
    shape->has_thickness = given->has_thickness;
    shape->thickness = given->thickness;
    shape->has_self_collision = given->has_self_collision;
    shape->self_collision = given->self_collision;
    shape->has_accelerator = given->has_accelerator;
    shape->accelerator = (Collizone__V1__Shape__Accelerator)given->accelerator;
}

cz_status cz_source_shape(cz_source source, const cz_surface *surface, cz_arena *arena, cz_shape_def *def)
{
    cz_error *error = source.error;
    const cz_file_shape *given = source.part;
    draft work = {source, given, surface, arena, .shape = COLLIZONE__V1__SHAPE__INIT};
    CZ_TRY(check_origin(source));
    CZ_TRY(cz_source_scale(source, work.scale));
    bool hulls = surface && (cz_shape_type)given->type == CZ_SHAPE_COMPOUND;
    CZ_TRY(hulls ? read_hulls(&work, def, error) : CZ_OK);
    if (def->part_count) {
        def->type = CZ_SHAPE_COMPOUND;
        CZ_TRY(cz_shape_view(arena, def, &work.shape, error));
    }
    copy_settings(given, &work.shape);
    CZ_TRY(!hulls && (surface || given->n_vertices) ? read_vertices(&work, error) : CZ_OK);
    CZ_TRY(!hulls && (surface || given->n_triangles) ? read_triangles(&work, error) : CZ_OK);
    CZ_TRY(given->n_heights ? read_heights(&work, error) : CZ_OK);
    CZ_TRY(cz_source_patches(source, surface, is_mirrored(&work), arena, &work.shape));
    CZ_TRY(cz_source_generate(source, arena, &work.shape));
    cz_status status = cz_validate_shape(&work.shape, error);
    if (status != CZ_OK) {
        return cz_source_blame(source, key_at_fault(error), status);
    }
    CZ_NEED(cz_shape_to_def(arena, &work.shape, def));
    return CZ_OK;
}
