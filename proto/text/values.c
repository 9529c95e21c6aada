#include "proto/text/values.h"

#include <math.h>
#include <string.h>

#include "proto/shape.h"
#include "proto/validate.h"

cz_status cz_source_range(cz_source source, const char *key, double value, double least, double most)
{
    if ((value >= least && value <= most) || !cz_text_has(source.part, key)) {
        return CZ_OK;
    }
    return cz_source_fail(source, key, "\"%s\" is %s(%g); expected a number from %g to %g", key,
                          value < 0 ? "negative " : "out of range ", value, least, most);
}

cz_status cz_source_numbers(cz_source source, const char *key, const double *values, size_t count,
                            size_t expected, double *copy)
{
    if (count == 0 && !cz_text_has(source.part, key)) {
        return CZ_OK;
    }
    if (count != expected) {
        return cz_source_fail(source, key, "\"%s\" has %zu number%s; expected %s", key, count,
                              count == 1 ? "" : "s",
                              expected == 4 ? "4, a quaternion as [x, y, z, w]" : "3, as [x, y, z]");
    }
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i]) <= CZ_MAX_MAGNITUDE)) {
            return cz_source_fail(source, key, "\"%s\" has %g; expected a finite number of at most %g", key,
                                  values[i], CZ_MAX_MAGNITUDE);
        }
        copy[i] = values[i];
    }
    return CZ_OK;
}

cz_status cz_source_pose(cz_source source, const double *position, size_t position_count,
                         const double *orientation, size_t orientation_count, cz_pose *pose)
{
    CZ_TRY(cz_source_numbers(source, "position", position, position_count, 3, pose->position));
    CZ_TRY(cz_source_numbers(source, "orientation", orientation, orientation_count, 4, pose->orientation));
    return cz_source_blame(source, "orientation",
                           cz_validate_pose(pose->position, pose->orientation, source.error));
}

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

static cz_status read_vertices(cz_source source, const double *points, size_t point_count, cz_arena *arena,
                               cz_pb_shape *checked)
{
    const cz_file_shape *shape = source.part;
    double scale[3];
    CZ_TRY(cz_source_scale(source, scale));
    size_t count = points ? point_count : shape->n_vertices;
    checked->n_vertices = 3 * count;
    checked->vertices = cz_arena_take(arena, count, sizeof scale);
    if (!checked->vertices) {
        return cz_fail_memory(source.error);
    }
    for (size_t i = 0; i < count; i++) {
        if (!points && shape->vertices[i]->n_as_list != 3) {
            source.part = shape->vertices[i];
            return cz_source_fail(source, NULL, "a vertex has %zu numbers; expected 3, as [x, y, z]",
                                  shape->vertices[i]->n_as_list);
        }
        const double *point = points ? points + 3 * i : shape->vertices[i]->as_list;
        for (size_t axis = 0; axis < 3; axis++) {
            checked->vertices[3 * i + axis] = point[axis] * scale[axis];
        }
    }
    return CZ_OK;
}

/* The validator names the field in its message, and does not know of lines. */
static const char *key_at_fault(const cz_error *error)
{
    static const char *const keys[] = {"radius", "length", "size", "radii", "vertices"};
    for (size_t i = 0; error && i < CZ_COUNT_OF(keys); i++) {
        if (strstr(error->message, keys[i])) {
            return keys[i];
        }
    }
    return NULL;
}

cz_status cz_source_shape(cz_source source, const double *points, size_t point_count, cz_arena *arena,
                          cz_shape_def *def)
{
    const cz_file_shape *shape = source.part;
    if (!shape->has_type) {
        return cz_source_fail(source, NULL, "the shape needs a \"type\", as in {type: sphere, radius: 1}");
    }
    bool convex = (cz_shape_type)shape->type == CZ_SHAPE_CONVEX;
    if (!convex && (shape->file || shape->n_scale)) {
        const char *key = shape->file ? "file" : "scale";
        return cz_source_fail(source, key, "only a convex shape has \"%s\"", key);
    }
    if (shape->file && shape->n_vertices) {
        return cz_source_fail(source, "file", "give \"file\" or \"vertices\", not both");
    }
    cz_pb_shape checked = COLLIZONE__V1__SHAPE__INIT;
    CZ_SET(&checked, type, (Collizone__V1__Shape__Type)shape->type);
    checked.has_radius = shape->has_radius;
    checked.radius = shape->radius;
    checked.has_length = shape->has_length;
    checked.length = shape->length;
    checked.n_size = shape->n_size;
    checked.size = shape->size;
    checked.n_radii = shape->n_radii;
    checked.radii = shape->radii;
    if (points || shape->n_vertices) {
        CZ_TRY(read_vertices(source, points, point_count, arena, &checked));
    }
    cz_status status = cz_validate_shape(&checked, source.error);
    if (status != CZ_OK) {
        return cz_source_blame(source, key_at_fault(source.error), status);
    }
    return cz_shape_to_def(arena, &checked, def) ? CZ_OK : cz_fail_memory(source.error);
}
