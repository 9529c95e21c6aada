#include "client/cli/sweep_line.h"

#include <string.h>

#include "proto/sweeps.h"
#include "proto/text/words.h"

static cz_status read_kind(cz_source source, const char *word, cz_sweep_kind *kind)
{
    bool edges = strcmp(word, "edge-edge") == 0;
    if (!edges && strcmp(word, "vertex-triangle") != 0) {
        return cz_source_fail(source, "kind", "unknown kind %s; expected vertex-triangle or edge-edge",
                              cz_text_quote(word).text);
    }
    *kind = edges ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE;
    return CZ_OK;
}

static cz_status read_points(cz_source source, const char *key, cz_file_row *const *rows, size_t count,
                             double (*points)[3])
{
    if (count != 4) {
        return cz_source_fail(source, key, "\"%s\" has %zu points; expected 4, each as [x, y, z]", key,
                              count);
    }
    for (size_t i = 0; i < count; i++) {
        if (rows[i]->n_as_list != 3) {
            return cz_source_fail(source, key, "a point of \"%s\" has %zu %s; expected 3, as [x, y, z]", key,
                                  CZ_COUNTED(rows[i]->n_as_list, "number", "numbers"));
        }
        memcpy(points[i], rows[i]->as_list, sizeof points[i]);
    }
    return CZ_OK;
}

static cz_status read_sweep(cz_source source, cz_arena *arena, const char **name, cz_sweep_def *def)
{
    const cz_file_sweep_line *given = source.part;
    cz_error *error = source.error;
    CZ_NEED(!given->name || (*name = cz_arena_copy_text(arena, given->name)));
    cz_sweep_def_init(def, sizeof *def);
    CZ_TRY(read_kind(source, given->kind, &def->kind));
    CZ_TRY(read_points(source, "start", given->start, given->n_start, def->start));
    CZ_TRY(read_points(source, "end", given->end, given->n_end, def->end));
    def->thickness = given->thickness;
    return cz_source_blame(source, NULL,
                           cz_validate_sweep(def->kind, (const double *)def->start, (const double *)def->end,
                                             def->thickness, error));
}

cz_status cz_sweep_line_read(const cz_text_line *line, cz_arena *arena, const char **name, cz_sweep_def *def,
                             cz_error *error)
{
    cz_message *message = NULL;
    cz_status status = cz_text_read_json(line, CZ_TEXT_OTHER_KEYS, &collizone__file__sweep_line__descriptor,
                                         &message, error);
    if (status == CZ_OK) {
        status = read_sweep((cz_source){line->file, message->root, error}, arena, name, def);
    }
    cz_message_release(message);
    return status;
}
