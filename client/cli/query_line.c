#include "client/cli/query_line.h"

static cz_status load_surface(void *context, const char *path, bool unjoined, cz_surface *surface,
                              cz_error *error)
{
    cz_query_reader *reader = context;
    cz_mesh *mesh = NULL;
    CZ_NEED(cz_array_reserve(&reader->meshes, reader->meshes.count + 1));
    CZ_TRY((unjoined ? cz_mesh_load_unjoined : cz_mesh_load)(path, &mesh, error));
    reader->meshes.items[reader->meshes.count++] = mesh;
    *surface = CZ_SURFACE_OF(mesh);
    return CZ_OK;
}

void cz_query_reader_init(cz_query_reader *reader, const char *path, cz_arena *arena)
{
    *reader =
        (cz_query_reader){.stock = {path, cz_text_file_name(path), arena, load_surface, .context = reader}};
}

void cz_query_reader_free(cz_query_reader *reader)
{
    for (size_t i = 0; i < reader->meshes.count; i++) {
        cz_mesh_free(reader->meshes.items[i]);
    }
    cz_array_free(&reader->meshes);
    cz_stock_free(&reader->stock);
}

static cz_status read_side(cz_stock *stock, const cz_file_query_side *side, uint32_t *shape, cz_pose *pose,
                           cz_error *error)
{
    cz_source source = {stock->file, side->shape, error};
    if (side->shape->as_text) {
        return cz_source_fail(source, NULL,
                              "a query's shape must be spelled out, as in "
                              "{\"type\": \"sphere\", \"radius\": 1}, and not be a name");
    }
    CZ_TRY(cz_stock_find(stock, side->shape, shape, error));
    source.part = side;
    *pose = (cz_pose){.orientation[3] = 1};
    return CZ_SOURCE_POSE(source, side, pose);
}

static cz_status read_pair(cz_stock *stock, const cz_file_query_line *line, cz_query_line *query,
                           cz_error *error)
{
    CZ_NEED(!line->name || (query->name = cz_arena_copy_text(stock->arena, line->name)));
    CZ_TRY(read_side(stock, line->a, &query->shapes[0], &query->poses[0], error));
    return read_side(stock, line->b, &query->shapes[1], &query->poses[1], error);
}

cz_status cz_query_line_read(cz_query_reader *reader, const cz_text_line *line, cz_query_line *query,
                             cz_error *error)
{
    query->name = NULL;
    cz_message *message = NULL;
    cz_status status = cz_text_read_json(line, CZ_TEXT_OTHER_KEYS, &collizone__file__query_line__descriptor,
                                         &message, error);
    if (status == CZ_OK) {
        status = read_pair(&reader->stock, (const cz_file_query_line *)message->root, query, error);
    }
    cz_stock_end_message(&reader->stock);
    cz_message_release(message);
    return status;
}
