/* Shapes. The messages name the field and what was expected. */
#include <inttypes.h>

#include "proto/cavities.h"
#include "proto/monitors.h"
#include "proto/shape.h"
#include "proto/validate.h"

typedef enum need {
    UNUSED,
    POSITIVE,
    OR_ZERO
} need;

static const struct shape_rule {
    const char *name;
    need radius, length, size, radii, vertices, triangles, parts, heights;
} shape_rules[] = {
    [CZ_SHAPE_SPHERE] = {"a sphere", .radius = OR_ZERO},
    [CZ_SHAPE_BOX] = {"a box", .size = OR_ZERO},
    [CZ_SHAPE_CAPSULE] = {"a capsule", .radius = OR_ZERO, .length = OR_ZERO},
    [CZ_SHAPE_CYLINDER] = {"a cylinder", .radius = POSITIVE, .length = OR_ZERO},
    [CZ_SHAPE_CONE] = {"a cone", .radius = POSITIVE, .length = POSITIVE},
    [CZ_SHAPE_ELLIPSOID] = {"an ellipsoid", .radii = POSITIVE},
    [CZ_SHAPE_PLANE] = {.name = "a plane"},
    [CZ_SHAPE_CONVEX] = {"a convex shape", .vertices = OR_ZERO},
    [CZ_SHAPE_MESH] = {"a mesh", .vertices = OR_ZERO, .triangles = OR_ZERO},
    [CZ_SHAPE_COMPOUND] = {"a compound", .parts = OR_ZERO},
    [CZ_SHAPE_HEIGHTFIELD] = {"a height field", .size = POSITIVE, .heights = OR_ZERO},
    [CZ_SHAPE_CABLE] = {"a cable", .radius = POSITIVE, .vertices = OR_ZERO},
    [CZ_SHAPE_CLOTH] = {"a cloth", .vertices = OR_ZERO, .triangles = OR_ZERO},
    [CZ_SHAPE_CLOUD] = {"a cloud", .vertices = OR_ZERO},
    [CZ_SHAPE_PATCHES] = {"a set of patches", .vertices = OR_ZERO},
    [CZ_SHAPE_CAVITY] = {"a cavity", .vertices = OR_ZERO},
};

static cz_status check_presence(const char *shape, const char *field, need rule, size_t count,
                                cz_error *error)
{
    if ((rule != UNUSED) == (count != 0)) {
        return CZ_OK;
    }
    return cz_fail(error, CZ_ERROR_INVALID, count ? "%s has no \"%s\"" : "%s needs \"%s\"", shape, field);
}

static cz_status check_count(const char *field, size_t count, size_t expected, cz_error *error)
{
    if (count && count != expected) {
        return cz_fail(error, CZ_ERROR_INVALID, "\"%s\" has %zu %s; expected %zu", field,
                       CZ_COUNTED(count, "number", "numbers"), expected);
    }
    return CZ_OK;
}

static cz_status check_dimension(const char *shape, const char *field, need rule, const double *values,
                                 size_t count, size_t expected, cz_error *error)
{
    CZ_TRY(check_presence(shape, field, rule, count, error));
    CZ_TRY(check_count(field, count, expected, error));
    for (size_t i = 0; i < count; i++) {
        if (cz_validate_size(values[i], rule == OR_ZERO, field, error) != CZ_OK) {
            cz_error_prefix(error, "%s's ", shape);
            return CZ_ERROR_INVALID;
        }
    }
    return CZ_OK;
}

static cz_status check_many(const double *values, size_t count, const char *what, cz_error *error)
{
    return cz_numbers_are_sound(values, count) ? CZ_OK : cz_validate_numbers(values, count, what, error);
}

static cz_status check_triangles(const cz_pb_shape *shape, cz_error *error)
{
    if (shape->n_triangles % 3) {
        return cz_fail(error, CZ_ERROR_INVALID, "the triangles have %zu %s; expected 3 for each",
                       CZ_COUNTED(shape->n_triangles, "number", "numbers"));
    }
    size_t count = shape->n_vertices / 3;
    for (size_t i = 0; i < shape->n_triangles; i++) {
        if (shape->triangles[i] >= count) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "number %zu of the triangles has the corner %" PRIu32
                           "; expected an index from 0 to %zu",
                           i / 3, shape->triangles[i], count - 1);
        }
    }
    return CZ_OK;
}

static cz_status check_mesh(const cz_pb_shape *shape, const struct shape_rule *rule, cz_error *error)
{
    CZ_TRY(check_presence(rule->name, "triangles", rule->triangles, shape->n_triangles, error));
    if (rule->triangles == UNUSED) {
        CZ_TRY(cz_shape_is_surface((cz_shape_type)shape->type)
                   ? cz_validate_size(shape->thickness, true, "the thickness", error)
                   : check_presence(rule->name, "thickness", UNUSED, !!shape->has_thickness, error));
        CZ_TRY(check_presence(rule->name, "self_collision", UNUSED, !!shape->has_self_collision, error));
        return check_presence(rule->name, "accelerator", UNUSED, !!shape->has_accelerator, error);
    }
    bool cloth = cz_shape_is_thin(shape);
    CZ_TRY(cloth ? check_presence(rule->name, "thickness", POSITIVE, !!shape->has_thickness, error) : CZ_OK);
    CZ_TRY(cz_validate_size(shape->thickness, !cloth, cloth ? "a cloth's thickness" : "a mesh's thickness",
                            error));
    if ((unsigned)shape->accelerator > CZ_ACCELERATOR_GRID) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown accelerator %d; expected tree or grid",
                       (int)shape->accelerator);
    }
    return check_triangles(shape, error);
}

static cz_status check_heights(const cz_pb_shape *shape, const struct shape_rule *rule, cz_error *error)
{
    CZ_TRY(check_presence(rule->name, "heights", rule->heights, shape->n_heights, error));
    CZ_TRY(check_presence(rule->name, "columns", rule->heights, !!shape->has_columns, error));
    if (shape->n_heights &&
        (shape->columns < 2 || shape->n_heights % shape->columns || shape->n_heights / shape->columns < 2)) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "there are %zu heights in rows of %" PRIu32
                       "; expected at least 2 whole rows of at least 2",
                       shape->n_heights, shape->columns);
    }
    return check_many(shape->heights, shape->n_heights, "one of the heights", error);
}

/* All but what is in its parts. */
static cz_status check_fields(const cz_pb_shape *shape, cz_error *error)
{
    if (!shape->has_type || shape->type == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "the shape needs a type");
    }
    if ((unsigned)shape->type >= CZ_COUNT_OF(shape_rules)) {
        return cz_fail(error, CZ_ERROR_INVALID, "unknown shape type %d", (int)shape->type);
    }
    const struct shape_rule *rule = &shape_rules[shape->type];
    size_t sizes = rule->heights == UNUSED ? 3 : 2;
    CZ_TRY(
        check_dimension(rule->name, "radius", rule->radius, &shape->radius, !!shape->has_radius, 1, error));
    CZ_TRY(
        check_dimension(rule->name, "length", rule->length, &shape->length, !!shape->has_length, 1, error));
    CZ_TRY(check_dimension(rule->name, "size", rule->size, shape->size, shape->n_size, sizes, error));
    CZ_TRY(check_dimension(rule->name, "radii", rule->radii, shape->radii, shape->n_radii, 3, error));
    CZ_TRY(check_presence(rule->name, "vertices", rule->vertices, shape->n_vertices, error));
    if (shape->n_vertices % 3) {
        return cz_fail(error, CZ_ERROR_INVALID, "the vertices have %zu %s; expected 3 for each",
                       CZ_COUNTED(shape->n_vertices, "number", "numbers"));
    }
    CZ_TRY(check_many(shape->vertices, shape->n_vertices, "a vertex", error));
    CZ_TRY(check_mesh(shape, rule, error));
    CZ_TRY(check_heights(shape, rule, error));
    CZ_TRY(cz_validate_samples(shape, error));
    CZ_TRY(cz_validate_cells(shape, error));
    CZ_TRY(cz_shape_is_thin(shape) ? cz_validate_thin_shape(shape, error)
                                   : check_presence(rule->name, "fabric", UNUSED, !!shape->fabric, error));
    return check_presence(rule->name, "parts", rule->parts, shape->n_parts, error);
}

cz_status cz_validate_part_type(cz_shape_type type, cz_error *error)
{
    if (type == CZ_SHAPE_PLANE || (type > CZ_SHAPE_CONVEX && type < CZ_COUNT_OF(shape_rules))) {
        return cz_fail(error, CZ_ERROR_INVALID, "a compound's parts are convex and finite, and %s is not",
                       shape_rules[type].name);
    }
    return CZ_OK;
}

static cz_status check_part(const cz_pb_part *part, cz_error *error)
{
    cz_pb_shape shape = cz_shape_of_part(part);
    CZ_TRY(cz_validate_part_type((cz_shape_type)part->type, error));
    CZ_TRY(check_fields(&shape, error));
    CZ_TRY(check_count("position", part->n_position, 3, error));
    CZ_TRY(check_count("orientation", part->n_orientation, 4, error));
    CZ_TRY(cz_validate_numbers(part->position, part->n_position, "the position", error));
    return part->n_orientation ? cz_validate_orientation(part->orientation, error) : CZ_OK;
}

static cz_status check_limit(size_t count, const char *what, uint64_t limit, const char *key, cz_error *error)
{
    if (count > limit) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the shape has %zu %s; the limit is %" PRIu64 "%s", count, what,
                       limit, key);
    }
    return CZ_OK;
}

cz_status cz_validate_shape(const cz_pb_shape *shape, cz_error *error)
{
    CZ_TRY(cz_limit_parts(shape->n_parts, error));
    CZ_TRY(check_limit(cz_shape_vertex_count(shape), "vertices", CZ_MAX_VERTICES, "", error));
    CZ_TRY(check_limit(cz_shape_triangle_count(shape), "triangles", CZ_MAX_TRIANGLES, "", error));
    CZ_TRY(check_fields(shape, error));
    for (size_t i = 0; i < shape->n_parts; i++) {
        cz_status status = check_part(shape->parts[i], error);
        if (status != CZ_OK) {
            cz_error_prefix(error, "part %zu: ", i);
            return status;
        }
    }
    return CZ_OK;
}

cz_status cz_validate_shapes(cz_pb_shape *const *shapes, size_t count, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(cz_blame_row(cz_validate_shape(shapes[i], error), "shape", i, error));
    }
    return CZ_OK;
}

static cz_status check_sizes(const cz_pb_shape *shape, const cz_limits *limits, cz_error *error)
{
    CZ_TRY(check_limit(cz_shape_vertex_count(shape), "vertices", limits->max_vertices,
                       CZ_LIMIT_KEY(max_vertices), error));
    return check_limit(cz_shape_triangle_count(shape), "triangles", limits->max_triangles,
                       CZ_LIMIT_KEY(max_triangles), error);
}

cz_status cz_validate_shape_sizes(cz_pb_shape *const *shapes, size_t count, const cz_limits *limits,
                                  cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(cz_blame_row(check_sizes(shapes[i], limits, error), "shape", i, error));
    }
    return CZ_OK;
}
