#include "client/scene/mesh_file.h"

#include <endian.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "proto/text/input.h"
#include "proto/text/words.h"

#define LFS_POINTER "version https://git-lfs"

uint32_t cz_little_endian_at(const char *bytes)
{
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

bool cz_mesh_file_append(cz_mesh_file *file, const void *bytes, size_t size)
{
    if (!cz_array_reserve(&file->plain, file->plain.count + size)) {
        return false;
    }
    if (size) {
        memcpy(file->plain.items + file->plain.count, bytes, size);
    }
    file->plain.count += size;
    return true;
}

static size_t line_end_size(const char *at)
{
    return at[0] == '\r' ? 1 + (at[1] == '\n') : at[0] == '\n';
}

bool cz_mesh_text_word(cz_mesh_text *text)
{
    text->at += strspn(text->at, " \t");
    /* A backslash carries a line on into the next. */
    while (text->at[0] == '\\' && line_end_size(text->at + 1)) {
        cz_mesh_text_line(text);
        text->at += strspn(text->at, " \t");
    }
    size_t size = text->at[0] == '#' ? 0 : strcspn(text->at, " \t\r\n");
    size -= size > 1 && text->at[size - 1] == '\\' && line_end_size(text->at + size);
    size_t kept = CZ_MIN(size, sizeof text->word - 1);
    memcpy(text->word, text->at, kept);
    text->word[kept] = '\0';
    if (kept < size) {
        text->word[kept - 1] = '?'; /* so that its start is not taken for a number */
    }
    text->at += size;
    return size > 0;
}

bool cz_mesh_text_next_word(cz_mesh_text *text)
{
    while (!cz_mesh_text_word(text)) {
        if (!cz_mesh_text_line(text)) {
            return false;
        }
    }
    return true;
}

bool cz_mesh_text_line(cz_mesh_text *text)
{
    text->at += strcspn(text->at, "\r\n");
    text->line += *text->at != '\0';
    text->at += line_end_size(text->at);
    return *text->at != '\0';
}

cz_status cz_mesh_text_number(cz_mesh_text *text, double *number, cz_error *error)
{
    /* Some exporters write the decimal mark of their locale. */
    char *comma = strchr(text->word, ',');
    if (comma) {
        *comma = '.';
    }
    if (cz_text_to_number(text->word, number)) {
        return CZ_OK;
    }
    if (comma) {
        *comma = ',';
    }
    return cz_malformed(error, "line %" PRIu64 " has %s; expected a number", text->line,
                        strcasestr(text->word, "nan") ? "a NaN" : cz_text_quote(text->word).text);
}

cz_status cz_mesh_text_point(cz_mesh_text *text, double *point, cz_error *error)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (!cz_mesh_text_word(text)) {
            return cz_malformed(error, "cut off or damaged: line %" PRIu64 " has fewer than 3 numbers",
                                text->line);
        }
        CZ_TRY(cz_mesh_text_number(text, point + axis, error));
    }
    return CZ_OK;
}

static cz_status check_text_stl(const cz_mesh_file *file, cz_error *error)
{
    cz_mesh_text text = {.at = file->bytes, .line = 1};
    bool ended = false;
    do {
        double point[3];
        if (cz_mesh_text_word(&text)) {
            ended = strncmp(text.word, "endsolid", strlen("endsolid")) == 0;
            CZ_TRY(strcmp(text.word, "vertex") == 0 ? cz_mesh_text_point(&text, point, error) : CZ_OK);
        }
    } while (cz_mesh_text_line(&text));
    return ended ? CZ_OK : cz_malformed(error, "cut off: it does not end with \"endsolid\"");
}

static cz_status prepare_stl(cz_mesh_file *file, cz_error *error)
{
    enum {
        HEADER = 84,
        TRIANGLE = 50
    };
    if (strlen(file->bytes) == file->size) {
        return check_text_stl(file, error);
    }
    uint64_t count = file->size < HEADER ? 0 : cz_little_endian_at(file->bytes + HEADER - sizeof(uint32_t));
    uint64_t size = HEADER + TRIANGLE * count;
    /* Some writers add a few bytes, too few to be a triangle. */
    if (file->size < size || file->size >= size + TRIANGLE) {
        return cz_malformed(error, "cut off or damaged: it has %zu bytes, and its header calls for %" PRIu64,
                            file->size, size);
    }
    file->plain_format = "stl";
    CZ_NEED(cz_mesh_file_append(file, file->bytes, size));
    return CZ_OK;
}

static const struct format {
    const char *extension;
    cz_status (*prepare)(cz_mesh_file *file, cz_error *error);
} formats[] = {{".stl", prepare_stl},         {".obj", cz_mesh_prepare_obj},   {".ply", cz_mesh_prepare_ply},
               {".glb", cz_mesh_prepare_glb}, {".gltf", cz_mesh_prepare_gltf}, {".dae", cz_mesh_prepare_dae},
               {".xyz", cz_mesh_prepare_xyz}, {".bpt", cz_mesh_prepare_bpt}};

static cz_status prepare(cz_mesh_file *file, cz_text_input *input, const struct format *format,
                         cz_error *error)
{
    CZ_TRY(cz_text_input_read_all(input, error));
    CZ_NEED(cz_array_push(&input->bytes, '\0'));
    /* In a binary STL those three bytes would be part of the header. */
    size_t mark =
        format->prepare == prepare_stl ? 0 : cz_text_mark_size(input->bytes.items, input->bytes.count);
    file->bytes = input->bytes.items + mark;
    file->size = input->bytes.count - 1 - mark;
    cz_status status = CZ_OK;
    if (file->size == 0) {
        status = cz_malformed(error, "the file is empty");
    } else if (strncmp(file->bytes, LFS_POINTER, strlen(LFS_POINTER)) == 0) {
        status = cz_malformed(error, "it is a Git LFS pointer; fetch the mesh with \"git lfs pull\"");
    } else {
        status = format->prepare(file, error);
    }
    file->bytes = NULL;
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s: ", file->path);
    }
    return status;
}

cz_status cz_mesh_file_prepare(cz_mesh_file *file, cz_error *error)
{
    const char *extension = strrchr(file->path, '.');
    const struct format *format = NULL;
    for (size_t i = 0; extension && i < CZ_COUNT_OF(formats); i++) {
        format = strcasecmp(extension, formats[i].extension) == 0 ? formats + i : format;
    }
    if (!format) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "%s: expected a .stl, .obj, .ply, .gltf, .glb or .dae file, or points in .xyz, or "
                       "patches in .bpt",
                       file->path);
    }
    struct stat facts;
    if (stat(file->path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        return cz_malformed(error, "%s: not a regular file", file->path);
    }
    cz_text_input input;
    CZ_TRY(cz_text_input_open(&input, file->path, error));
    cz_status status = prepare(file, &input, format, error);
    cz_text_input_close(&input);
    return status;
}
