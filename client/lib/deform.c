/* Vertices, into a world and out of it. */
#include <stdlib.h>

#include "client/lib/deform.h"
#include "client/lib/world.h"
#include "proto/limits.h"
#include "server/base/sort.h"

void cz_deform_def_init(cz_deform_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_deform_def){0}, sizeof *def);
}

cz_status cz_write_deformations(cz_message *request, const cz_deform_def *given, cz_pb_deformations **part,
                                cz_error *error)
{
    cz_deform_def def;
    cz_deform_def_init(&def, sizeof def);
    CZ_TRY(cz_need_argument(given, "the deformation's definition", error));
    CZ_TRY(cz_def_read(&def, given, 0, 0, error));
    CZ_TRY(cz_check_batch(def.ids, def.count, error));
    CZ_TRY(cz_need_argument(def.vertex_counts || def.count == 0, "the array of vertex counts", error));
    CZ_TRY(cz_need_argument(def.vertices || def.count == 0, "the array of vertices", error));
    cz_pb_deformations *table = *part = CZ_PART(request, deformations);
    CZ_NEED(table && CZ_COPY(request, table, ids, def.ids, def.count) &&
            CZ_ROOM(request, table, vertices, def.count));
    const double *values = def.vertices;
    for (size_t row = 0; row < def.count; row++) {
        size_t count = def.vertex_counts[row];
        if (count > CZ_MAX_VERTICES) {
            return cz_fail_at(error, CZ_ERROR_LIMIT, row, "a body is given %zu vertices; the limit is %d",
                              count, CZ_MAX_VERTICES);
        }
        cz_pb_vertices *vertices = CZ_PUT(table, vertices, CZ_PART(request, vertices));
        CZ_NEED(vertices && CZ_COPY(request, vertices, values, values, 3 * count));
        values += 3 * count;
    }
    return CZ_OK;
}

const double *cz_bodies_vertices(const cz_bodies *bodies, size_t row, size_t *vertex_count)
{
    const cz_pb_deformations *table = ((const cz_message *)bodies)->reply->snapshot->deformations;
    const cz_id *found =
        table && table->n_ids && row < cz_bodies_count(bodies)
            ? bsearch(cz_bodies_ids(bodies) + row, table->ids, table->n_ids, sizeof(cz_id), cz_compare_ids)
            : NULL;
    const cz_pb_vertices *vertices = found ? table->vertices[found - table->ids] : NULL;
    if (vertex_count) {
        *vertex_count = vertices ? vertices->n_values / 3 : 0;
    }
    return vertices ? vertices->values : NULL;
}
