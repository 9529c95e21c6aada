/* OBJ has no counts and no end mark. One that is cut off shows it in its last line, or by vertices that no
 * face uses. */
#include <stdlib.h>
#include <string.h>

#include "client/scene/mesh_file.h"
#include "proto/text/words.h"

typedef struct obj {
    cz_mesh_text text;
    cz_polygons polygons;
    CZ_ARRAY(bool) used; /* for each vertex */
    cz_indices groups;   /* as the borders of objects */
    bool textured;
    bool incomplete; /* the latest face */
} obj;

static cz_status read_vertex(obj *o, cz_error *error)
{
    double point[3];
    CZ_TRY(cz_mesh_text_point(&o->text, point, error));
    /* One more number is a weight, and three or four are a colour. */
    cz_mesh_text fourth = o->text;
    double weight = 1;
    if (cz_mesh_text_word(&o->text) && !cz_mesh_text_word(&o->text) && cz_mesh_text_word(&fourth)) {
        CZ_TRY(cz_mesh_text_number(&fourth, &weight, error));
    }
    CZ_NEED(cz_array_push(&o->used, false));
    return cz_polygons_add_point(&o->polygons,
                                 (double[]){point[0] / weight, point[1] / weight, point[2] / weight}, error);
}

static size_t count_slashes(const char *word)
{
    size_t slashes = 0;
    for (; *word; word++) {
        slashes += *word == '/' && word[1];
    }
    return slashes;
}

/* A face, or else a line or points, which only mark their vertices as used. */
static cz_status read_element(obj *o, bool face, cz_error *error)
{
    cz_indices *faces = &o->polygons.faces;
    size_t start = faces->count;
    CZ_NEED(cz_array_push(faces, 0));
    size_t corners = 0;
    size_t slashes = 0;
    o->incomplete = false;
    for (; cz_mesh_text_word(&o->text); corners++) {
        char *end = NULL;
        long long index = strtoll(o->text.word, &end, 10);
        size_t vertex = index < 0 ? o->used.count + (size_t)index : (size_t)index - 1;
        if (vertex >= o->used.count || (*end && *end != '/')) {
            return cz_malformed(error, "line %" PRIu64 " has %s; expected one of the %zu vertices above it",
                                o->text.line, cz_text_quote(o->text.word).text, o->used.count);
        }
        o->used.items[vertex] = true;
        o->incomplete = count_slashes(o->text.word) < slashes;
        slashes = count_slashes(o->text.word);
        CZ_NEED(!face || cz_array_push(faces, (uint32_t)vertex));
    }
    o->incomplete |= corners < (face ? 3 : 1);
    cz_polygons_end_face(&o->polygons, start);
    return CZ_OK;
}

static bool mark_border(cz_indices *borders, size_t at)
{
    return at == (borders->count ? borders->items[borders->count - 1] : 0) ||
           cz_array_push(borders, (uint32_t)at);
}

/* Where there are several objects, their groups are mostly for materials. */
static void choose_borders(obj *o)
{
    cz_indices *lists[2] = {&o->polygons.borders, &o->groups};
    for (size_t i = 0; i < 2; i++) {
        lists[i]->count -= lists[i]->count && lists[i]->items[lists[i]->count - 1] == o->polygons.faces.count;
    }
    if (o->polygons.borders.count == 0) {
        cz_indices none = o->polygons.borders;
        o->polygons.borders = o->groups;
        o->groups = none;
    }
}

static cz_status read_lines(obj *o, cz_error *error)
{
    const char *word = o->text.word;
    do {
        cz_mesh_text_word(&o->text);
        if (strcmp(word, "v") == 0) {
            CZ_TRY(read_vertex(o, error));
        } else if (word[0] && !word[1] && strchr("flp", word[0])) {
            CZ_TRY(read_element(o, word[0] == 'f', error));
        } else if (strcmp(word, "o") == 0 || strcmp(word, "g") == 0) {
            CZ_NEED(mark_border(word[0] == 'o' ? &o->polygons.borders : &o->groups, o->polygons.faces.count));
        } else if (strcmp(word, "surf") == 0) {
            return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                           "line %" PRIu64 " has a curved surface; expected polygons", o->text.line);
        }
        o->textured |= strcmp(word, "vt") == 0;
    } while (cz_mesh_text_line(&o->text));
    return CZ_OK;
}

/* They are no part of the surface, and would swell its hull. */
static cz_status drop_unused(obj *o, cz_error *error)
{
    cz_polygons *polygons = &o->polygons;
    uint32_t *moved_to = cz_allocate(o->used.count, sizeof *moved_to);
    CZ_NEED(moved_to);
    size_t kept = 0;
    for (size_t i = 0; i < o->used.count; i++) {
        memmove(polygons->coordinates.items + 3 * kept, polygons->coordinates.items + 3 * i,
                sizeof(double[3]));
        moved_to[i] = (uint32_t)kept;
        kept += o->used.items[i];
    }
    polygons->coordinates.count = 3 * kept;
    uint32_t *faces = polygons->faces.items;
    for (size_t start = 0; start < polygons->faces.count; start += 1 + faces[start]) {
        for (size_t corner = start + 1; corner <= start + faces[start]; corner++) {
            faces[corner] = moved_to[faces[corner]];
        }
    }
    cz_free(moved_to);
    return CZ_OK;
}

static cz_status check_end(obj *o, cz_mesh_file *file, cz_error *error)
{
    size_t unused = 0;
    for (size_t i = 0; i < o->used.count; i++) {
        unused += !o->used.items[i];
    }
    if (o->incomplete) {
        return cz_malformed(error, "cut off: its last face is incomplete");
    }
    if (unused == 0) {
        return CZ_OK;
    }
    if (!strchr("\r\n", file->bytes[file->size - 1])) {
        return cz_malformed(
            error,
            "it looks cut off: no face uses %zu of its %zu vertices, and its last line has no "
            "line end",
            unused, o->used.count);
    }
    if (unused == o->used.count && !o->textured) {
        file->warning = "it has no faces, so it is read as a set of points; check that it is not cut off";
        return CZ_OK;
    }
    if (!o->used.items[o->used.count - 1]) {
        return cz_malformed(
            error, "it looks cut off: no face uses %zu of its %zu vertices; if it is whole, remove them",
            unused, o->used.count);
    }
    return file->unjoined ? CZ_OK : drop_unused(o, error);
}

cz_status cz_mesh_prepare_obj(cz_mesh_file *file, cz_error *error)
{
    if (strlen(file->bytes) < file->size) {
        return cz_malformed(error, "it has a NUL byte; expected UTF-8 text");
    }
    obj o = {.text = {.at = file->bytes, .line = 1}};
    cz_status status = read_lines(&o, error);
    status = status == CZ_OK ? check_end(&o, file, error) : status;
    choose_borders(&o);
    file->polygons = o.polygons;
    cz_array_free(&o.used);
    cz_array_free(&o.groups);
    return status == CZ_OK ? cz_polygons_write(file, error) : status;
}
