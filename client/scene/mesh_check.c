#include "client/scene/mesh_check.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "proto/text/input.h"
#include "proto/text/words.h"

#define BLANKS " \t\r\n"
#define LFS_POINTER "version https://git-lfs"

#define malformed(...) cz_fail(error, CZ_ERROR_INVALID, __VA_ARGS__)

/* Each check gets the file's bytes, followed by a NUL, and may overwrite them. */

static uint32_t little_endian_at(const char *bytes)
{
    uint32_t value = 0;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static cz_status check_stl(char *bytes, size_t size, cz_error *error)
{
    enum {
        HEADER = 84,
        TRIANGLE = 50
    };
    uint64_t triangles = size < HEADER ? 0 : little_endian_at(bytes + HEADER - sizeof(uint32_t));
    if (size == HEADER + TRIANGLE * triangles) {
        return CZ_OK;
    }
    if (strlen(bytes) < size) {
        return malformed("cut off or damaged: it has %zu bytes, and its header calls for %" PRIu64, size,
                         HEADER + TRIANGLE * triangles);
    }
    while (size > 0 && strchr(BLANKS, bytes[size - 1])) {
        bytes[--size] = '\0';
    }
    const char *last_line = bytes + size;
    while (last_line > bytes && !strchr("\r\n", last_line[-1])) {
        last_line--;
    }
    return strstr(last_line, "endsolid") ? CZ_OK : malformed("cut off: it does not end with \"endsolid\"");
}

static cz_status check_glb(char *bytes, size_t size, cz_error *error)
{
    enum {
        LENGTH_AT = 8,
        HEADER = 12
    };
    if (size < HEADER || (memcmp(bytes, "glTF", 4) == 0 && little_endian_at(bytes + LENGTH_AT) > size)) {
        return malformed("cut off: it is shorter than its header says");
    }
    return CZ_OK;
}

/* ---- OBJ, which has no counts and no end mark. One that is cut off shows it in its last line, or by
 * vertices that no face uses. */

typedef CZ_ARRAY(bool) usage_list;

static size_t count_slashes(const char *word)
{
    size_t slashes = 0;
    for (; *word; word++) {
        slashes += *word == '/' && word[1];
    }
    return slashes;
}

static bool read_corners(char **rest, size_t least, usage_list *used)
{
    size_t corners = 0;
    size_t slashes = 0;
    for (char *word = strtok_r(NULL, BLANKS, rest); word && word[0] != '#';
         word = strtok_r(NULL, BLANKS, rest)) {
        long long index = strtoll(word, NULL, 10);
        size_t vertex = index < 0 ? used->count + (size_t)index : (size_t)index - 1;
        if (vertex < used->count) {
            used->items[vertex] = true;
        }
        if (corners++ && count_slashes(word) < slashes) {
            return false;
        }
        slashes = count_slashes(word);
    }
    return corners >= least;
}

static cz_status scan_obj(char *bytes, bool ends_a_line, usage_list *used, cz_error *error)
{
    for (char *joint = strchr(bytes, '\\'); joint; joint = strchr(joint + 1, '\\')) {
        memset(joint, ' ', 1 + strspn(joint + 1, "\r\n"));
    }
    bool whole = true; /* the latest line */
    char *lines = NULL;
    for (char *line = strtok_r(bytes, "\r\n", &lines); line; line = strtok_r(NULL, "\r\n", &lines)) {
        char *rest = NULL;
        const char *word = strtok_r(line, BLANKS, &rest);
        if (word && strcmp(word, "v") == 0) {
            CZ_NEED(cz_array_push(used, false));
        } else if (word && !word[1] && strchr("flp", word[0])) {
            whole = read_corners(&rest, word[0] == 'f' ? 3 : 1, used);
        }
    }
    size_t unused = 0;
    for (size_t i = 0; i < used->count; i++) {
        unused += !used->items[i];
    }
    if (!whole) {
        return malformed("cut off: its last face is incomplete");
    }
    if (unused && (!ends_a_line || !used->items[used->count - 1])) {
        return malformed("it looks cut off: no face uses %zu of its %zu vertices", unused, used->count);
    }
    return CZ_OK;
}

static cz_status check_obj(char *bytes, size_t size, cz_error *error)
{
    usage_list used = {0};
    bool ends_a_line = bytes[size - 1] == '\n' || bytes[size - 1] == '\r';
    cz_status status = scan_obj(bytes + cz_text_mark_size(bytes, size), ends_a_line, &used, error);
    cz_array_free(&used);
    return status;
}

/* ---- PLY, whose header says what the body holds. */

enum {
    MAX_PROPERTIES = 256
};

typedef struct ply_body {
    const char *at, *end;
    bool text, big_endian;
} ply_body;

typedef struct ply_element {
    uint64_t count;
    size_t property_count;
    struct {
        size_t count_size; /* 0 unless it is a list */
        size_t size;
    } properties[MAX_PROPERTIES];
} ply_element;

static size_t ply_size_of(const char *type)
{
    static const char *const types[][6] = {{"char", "uchar", "int8", "uint8"},
                                           {"short", "ushort", "int16", "uint16"},
                                           {"int", "uint", "int32", "uint32", "float", "float32"},
                                           {"double", "float64"}};
    for (size_t i = 0; type && i < CZ_COUNT_OF(types); i++) {
        for (size_t j = 0; j < CZ_COUNT_OF(types[i]) && types[i][j]; j++) {
            if (strcmp(type, types[i][j]) == 0) {
                return (size_t)1 << i;
            }
        }
    }
    return 0;
}

/* Passes one value, and gives it as a count. False at the end of the file. */
static bool ply_take(ply_body *body, size_t size, uint64_t *count)
{
    if (body->text) {
        body->at += strspn(body->at, BLANKS);
        *count = strtoull(body->at, NULL, 10);
        size = strcspn(body->at, BLANKS);
    }
    if (size == 0 || size > (size_t)(body->end - body->at)) {
        return false;
    }
    for (size_t i = 0; !body->text && i < size; i++) {
        *count = (i ? *count << 8 : 0) | (unsigned char)body->at[body->big_endian ? i : size - 1 - i];
    }
    body->at += size;
    return true;
}

static cz_status ply_pass_element(ply_body *body, const ply_element *element, cz_error *error)
{
    bool whole = element->property_count || !element->count;
    for (uint64_t row = 0; whole && row < element->count; row++) {
        for (size_t i = 0; whole && i < element->property_count; i++) {
            uint64_t values = 1;
            uint64_t value = 0;
            size_t count_size = element->properties[i].count_size;
            whole = !count_size || ply_take(body, count_size, &values);
            for (; whole && values > 0; values--) {
                whole = ply_take(body, element->properties[i].size, &value);
            }
        }
    }
    return whole ? CZ_OK : malformed("cut off: it holds less than its header says");
}

static cz_status ply_add_property(ply_element *element, const char *type, char **rest, cz_error *error)
{
    bool list = strcmp(type, "list") == 0;
    size_t count_size = list ? ply_size_of(strtok_r(NULL, BLANKS, rest)) : 0;
    size_t size = ply_size_of(list ? strtok_r(NULL, BLANKS, rest) : type);
    if (!size || (list && !count_size) || element->property_count == MAX_PROPERTIES) {
        return malformed("its header has a property that cannot be read");
    }
    element->properties[element->property_count].count_size = count_size;
    element->properties[element->property_count++].size = size;
    return CZ_OK;
}

static cz_status check_ply(char *bytes, size_t size, cz_error *error)
{
    char *mark = strstr(bytes, "\nend_header");
    const char *newline = mark ? strchr(mark + 1, '\n') : NULL;
    if (!newline) {
        return malformed("cut off: it has no \"end_header\" line");
    }
    *mark = '\0';
    ply_body body = {.at = newline + 1, .end = bytes + size};
    ply_element element = {0};
    char *lines = NULL;
    for (char *line = strtok_r(bytes, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        char *rest = NULL;
        const char *word = strtok_r(line, BLANKS, &rest);
        const char *second = word ? strtok_r(NULL, BLANKS, &rest) : NULL;
        if (second && strcmp(word, "format") == 0) {
            body.text = strcmp(second, "ascii") == 0;
            body.big_endian = strcmp(second, "binary_big_endian") == 0;
        } else if (second && strcmp(word, "property") == 0) {
            CZ_TRY(ply_add_property(&element, second, &rest, error));
        } else if (second && strcmp(word, "element") == 0) {
            CZ_TRY(ply_pass_element(&body, &element, error));
            const char *count = strtok_r(NULL, BLANKS, &rest);
            element.property_count = 0;
            if (!count || !cz_text_to_whole(count, &element.count)) {
                return malformed("its header has an element with no count");
            }
        }
    }
    return ply_pass_element(&body, &element, error);
}

/* JSON and XML that are cut off do not parse, so glTF and DAE need no check. */
static const struct format {
    const char *extension;
    cz_status (*check)(char *bytes, size_t size, cz_error *error);
} formats[] = {{".stl", check_stl}, {".obj", check_obj}, {".ply", check_ply},
               {".glb", check_glb}, {".gltf", NULL},     {".dae", NULL}};

static cz_status check_input(cz_text_input *input, const struct format *format, cz_error *error)
{
    CZ_TRY(cz_text_input_read_all(input, error));
    size_t size = input->bytes.count;
    CZ_NEED(cz_array_push(&input->bytes, '\0'));
    cz_status status = size ? CZ_OK : malformed("the file is empty");
    if (strncmp(input->bytes.items, LFS_POINTER, strlen(LFS_POINTER)) == 0) {
        status = malformed("it is a Git LFS pointer; fetch the mesh with \"git lfs pull\"");
    } else if (size && format->check) {
        status = format->check(input->bytes.items, size, error);
    }
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s: ", input->file);
    }
    return status;
}

cz_status cz_mesh_check(const char *path, cz_error *error)
{
    const char *extension = strrchr(path, '.');
    const struct format *format = NULL;
    for (size_t i = 0; extension && i < CZ_COUNT_OF(formats); i++) {
        format = strcasecmp(extension, formats[i].extension) == 0 ? formats + i : format;
    }
    if (!format) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "%s: expected a .stl, .obj, .ply, .gltf, .glb or .dae file", path);
    }
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        return malformed("%s: not a regular file", path);
    }
    cz_text_input input;
    CZ_TRY(cz_text_input_open(&input, path, error));
    cz_status status = check_input(&input, format, error);
    cz_text_input_close(&input);
    return status;
}
