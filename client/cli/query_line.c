#include "client/cli/query_line.h"

#include <jansson.h>
#include <string.h>

#include "proto/text/values.h"

static cz_status read_side(const char *file, cz_arena *arena, const cz_file_query_side *side,
                           cz_shape_def *shape, cz_pose *pose, cz_error *error)
{
    cz_source source = {file, side->shape, error};
    if (side->shape->as_text || side->shape->file) {
        return cz_source_fail(source, NULL,
                              "a query's shape must be spelled out, as in "
                              "{\"type\": \"sphere\", \"radius\": 1}, and not be a name or a file");
    }
    CZ_TRY(cz_source_shape(source, NULL, 0, arena, shape));
    source.part = side;
    *pose = (cz_pose){.orientation[3] = 1};
    return CZ_SOURCE_POSE(source, side, pose);
}

static cz_status read_pair(const char *file, const cz_file_query_line *line, cz_arena *arena,
                           cz_query_line *query, cz_error *error)
{
    CZ_NEED(!line->name || (query->name = cz_arena_copy_text(arena, line->name)));
    CZ_TRY(read_side(file, arena, line->a, &query->shapes[0], &query->poses[0], error));
    return read_side(file, arena, line->b, &query->shapes[1], &query->poses[1], error);
}

/* The colon after a key of the outermost object, or NULL. `key` has its quotes. */
static const char *find_outer_key(const char *at, const char *end, const char *key)
{
    const char *opened = NULL; /* the string that `at` is in */
    bool matched = false;
    for (ptrdiff_t depth = 0; at < end; at++) {
        if (opened && *at == '"') {
            matched = (size_t)(at + 1 - opened) == strlen(key) && memcmp(opened, key, strlen(key)) == 0;
            opened = NULL;
        } else if (opened) {
            at += *at == '\\' && at + 1 < end;
        } else if (*at == ':' && matched && depth == 1) {
            return at;
        } else {
            opened = *at == '"' ? at : NULL;
            depth += (*at == '{') - (*at == '}');
        }
    }
    return NULL;
}

/* A line that is not valid JSON, as with Python's NaN, still has a name that its writer will look for. */
static const char *salvage_name(const cz_text_line *line, cz_arena *arena)
{
    const char *end = line->text + line->size;
    const char *at = find_outer_key(line->text, end, "\"name\"");
    json_t *value =
        at ? json_loadb(at + 1, (size_t)(end - at - 1), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
           : NULL;
    const char *name = json_is_string(value) ? cz_arena_copy_text(arena, json_string_value(value)) : NULL;
    json_decref(value);
    return name;
}

cz_status cz_query_line_read(const cz_text_line *line, cz_arena *arena, cz_query_line *query, cz_error *error)
{
    query->name = NULL;
    cz_message *message = NULL;
    cz_status status = cz_text_read_json(line, CZ_TEXT_OTHER_KEYS, &collizone__file__query_line__descriptor,
                                         &message, error);
    if (status == CZ_OK) {
        status = read_pair(line->file, (const cz_file_query_line *)message->root, arena, query, error);
    }
    cz_message_release(message);
    if (status != CZ_OK && !query->name) {
        query->name = salvage_name(line, arena);
    }
    return status;
}
