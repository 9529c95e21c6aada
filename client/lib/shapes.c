/* Reading the definitions of a world's shapes. */
#include "client/lib/world.h"
#include "proto/shape.h"
#include "proto/validate.h"

struct cz_shapes {
    cz_message *reply; /* owns the vertices */
    cz_arena parts;
    size_t count;
    cz_shape_def defs[]; /* zeroed for one that has been removed */
};

static cz_status write_wanted(cz_message *request, const void *arguments, cz_error *error)
{
    const cz_pb_ids *given = arguments;
    return cz_write_ids(request, given->ids, given->n_ids, &request->request->read_shapes, error);
}

static cz_status fill(cz_shapes *shapes, cz_error *error)
{
    const cz_pb_shapes *told = shapes->reply->reply->shapes;
    if (told->n_shapes != shapes->count) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the shapes do not fit the request");
    }
    for (size_t i = 0; i < told->n_shapes; i++) {
        if (told->shapes[i]->has_type) {
            CZ_TRY(cz_blame_row(cz_validate_shape(told->shapes[i], error), "shape", i, error));
            CZ_NEED(cz_shape_to_def(&shapes->parts, told->shapes[i], &shapes->defs[i]));
        }
    }
    return CZ_OK;
}

cz_status cz_shapes_read(cz_world *world, const cz_id *ids, size_t count, cz_shapes **shapes, cz_error *error)
{
    CZ_TRY(cz_need_argument(shapes, "the place for the shapes", error));
    *shapes = NULL;
    CZ_TRY(cz_check_batch(ids, count, error));
    cz_shapes *made = cz_allocate(1, sizeof *made + count * sizeof *made->defs);
    CZ_NEED(made);
    made->count = count;
    cz_pb_ids given = {.n_ids = count, .ids = (cz_id *)ids};
    cz_call_def call = {0, CZ_REQUEST(READ_SHAPES), write_wanted, &given, CZ_REPLY(SHAPES)};
    cz_status status = cz_world_call(world, call, &made->reply, error);
    status = status == CZ_OK ? fill(made, error) : status;
    if (status != CZ_OK) {
        cz_shapes_free(made);
        return status;
    }
    *shapes = made;
    return CZ_OK;
}

const cz_shape_def *cz_shapes_def(const cz_shapes *shapes, size_t index)
{
    return index < shapes->count && shapes->defs[index].struct_size ? &shapes->defs[index] : NULL;
}

void cz_shapes_free(cz_shapes *shapes)
{
    if (shapes) {
        cz_message_release(shapes->reply);
        cz_arena_free(&shapes->parts);
        cz_free(shapes);
    }
}
