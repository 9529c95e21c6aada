/* Bézier patches, as the Utah teapot is handed round: their number, and then for each its two degrees and its
 * control points, row by row. Those of lower degrees are raised to the highest, which keeps their surface. */
#include <math.h>

#include "client/scene/mesh_file.h"
#include "proto/limits.h"
#include "server/base/bezier.h"

enum {
    SIDE = CZ_BEZIER_MOST_DEGREE + 1
};

typedef struct net {
    uint32_t degrees[2];
    cz_vec3 points[SIDE][SIDE];
} net;

static cz_status next_number(cz_mesh_text *text, double *number, cz_error *error)
{
    return cz_mesh_text_next_word(text)
               ? cz_mesh_text_number(text, number, error)
               : cz_malformed(error, "cut off: it has fewer patches than its first line says");
}

static cz_status next_count(cz_mesh_text *text, const char *what, uint32_t most, uint32_t *count,
                            cz_error *error)
{
    double number = 0;
    CZ_TRY(next_number(text, &number, error));
    if (!(number >= 1 && number <= most) || number != floor(number)) {
        return cz_malformed(error,
                            "line %" PRIu64 " has %g for %s; expected a whole number from 1 to %" PRIu32,
                            text->line, number, what, most);
    }
    *count = (uint32_t)number;
    return CZ_OK;
}

static cz_status read_net(cz_mesh_text *text, net *patch, cz_error *error)
{
    for (int way = 0; way < 2; way++) {
        CZ_TRY(next_count(text, "a degree", CZ_BEZIER_MOST_DEGREE, &patch->degrees[way], error));
    }
    uint32_t width = patch->degrees[1] + 1;
    for (size_t i = 0; i < cz_bezier_points_a_patch(patch->degrees); i++) {
        double point[3] = {0};
        for (int axis = 0; axis < 3; axis++) {
            CZ_TRY(next_number(text, &point[axis], error));
        }
        patch->points[i / width][i % width] = cz_vec3_load(point);
    }
    return CZ_OK;
}

static void raise_degree(net *patch, int way)
{
    uint32_t degree = ++patch->degrees[way];
    for (uint32_t line = 0; line <= patch->degrees[!way]; line++) {
        for (uint32_t i = degree; i > 0; i--) {
            cz_vec3 *point = way ? &patch->points[line][i] : &patch->points[i][line];
            cz_vec3 before = way ? patch->points[line][i - 1] : patch->points[i - 1][line];
            *point = i == degree ? before
                                 : cz_add(cz_scale(before, (double)i / degree),
                                          cz_scale(*point, (double)(degree - i) / degree));
        }
    }
}

static cz_status keep_net(cz_mesh_file *file, net *patch, cz_error *error)
{
    for (int way = 0; way < 2; way++) {
        while (patch->degrees[way] < file->degrees[way]) {
            raise_degree(patch, way);
        }
    }
    uint32_t width = patch->degrees[1] + 1;
    for (size_t i = 0; i < cz_bezier_points_a_patch(patch->degrees); i++) {
        double point[3];
        cz_vec3_store(point, patch->points[i / width][i % width]);
        CZ_TRY(cz_polygons_add_point(&file->polygons, point, error));
    }
    return CZ_OK;
}

/* The first pass only finds the degrees. */
static cz_status read_nets(cz_mesh_file *file, bool keeping, cz_error *error)
{
    cz_mesh_text text = {.at = file->bytes, .line = 1};
    uint32_t count = 0;
    CZ_TRY(next_count(&text, "the number of patches", CZ_MAX_VERTICES / 4, &count, error));
    if (keeping && count * cz_bezier_points_a_patch(file->degrees) > CZ_MAX_VERTICES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "it has more than %d control points", CZ_MAX_VERTICES);
    }
    net patch = {0};
    while (count-- > 0) {
        CZ_TRY(read_net(&text, &patch, error));
        file->degrees[0] = CZ_MAX(file->degrees[0], patch.degrees[0]);
        file->degrees[1] = CZ_MAX(file->degrees[1], patch.degrees[1]);
        CZ_TRY(keeping ? keep_net(file, &patch, error) : CZ_OK);
    }
    return cz_mesh_text_next_word(&text)
               ? cz_malformed(error, "line %" PRIu64 " goes on past the last patch", text.line)
               : CZ_OK;
}

cz_status cz_mesh_prepare_bpt(cz_mesh_file *file, cz_error *error)
{
    CZ_TRY(read_nets(file, false, error));
    return read_nets(file, true, error);
}
