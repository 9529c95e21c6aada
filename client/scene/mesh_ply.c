/* PLY, whose header says what the body holds. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "client/scene/mesh_file.h"
#include "proto/text/words.h"

enum {
    MAX_PROPERTIES = 256
};

static const struct type {
    const char *name, *other_name;
    size_t size;
    bool is_signed, real;
} types[] = {{"char", "int8", 1, true, false},    {"uchar", "uint8", 1, false, false},
             {"short", "int16", 2, true, false},  {"ushort", "uint16", 2, false, false},
             {"int", "int32", 4, true, false},    {"uint", "uint32", 4, false, false},
             {"float", "float32", 4, true, true}, {"double", "float64", 8, true, true}};

typedef enum role {
    X,
    Y,
    Z,
    CORNERS,
    UNUSED
} role;

typedef struct property {
    const struct type *count_type; /* NULL unless it is a list */
    const struct type *type;
    role role;
} property;

typedef struct ply {
    cz_mesh_text header, body;
    const char *end;
    bool text, big_endian;
    cz_polygons polygons;
    double largest_corner;

    /* The element whose lines of the header are being read. */
    bool vertices, faces;
    uint64_t rows;
    unsigned roles;
    size_t property_count;
    property properties[MAX_PROPERTIES];
} ply;

static const struct type *find_type(const char *name)
{
    for (const struct type *type = types; type < types + CZ_COUNT_OF(types); type++) {
        if (strcmp(name, type->name) == 0 || strcmp(name, type->other_name) == 0) {
            return type;
        }
    }
    return NULL;
}

static double decode(const struct type *type, const char *bytes, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < type->size; i++) {
        bits = bits << 8 | (unsigned char)bytes[big_endian ? i : type->size - 1 - i];
    }
    if (!type->real) {
        double range = ldexp(1, 8 * (int)type->size);
        return (double)bits - (type->is_signed && 2 * (double)bits >= range ? range : 0);
    }
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return type->size == sizeof wide ? wide : narrow;
}

/* Passes one value. `value` is NULL for one that is not needed, such as a normal, which may be NaN. */
static cz_status take(ply *p, const struct type *type, double *value, cz_error *error)
{
    if (p->text ? !cz_mesh_text_next_word(&p->body) : type->size > (size_t)(p->end - p->body.at)) {
        return cz_malformed(error, "cut off: it holds less than its header says");
    }
    if (p->text) {
        return value ? cz_mesh_text_number(&p->body, value, error) : CZ_OK;
    }
    if (value) {
        *value = decode(type, p->body.at, p->big_endian);
    }
    p->body.at += type->size;
    return CZ_OK;
}

static cz_status take_whole(ply *p, const struct type *type, uint32_t *whole, cz_error *error)
{
    double value = 0;
    CZ_TRY(take(p, type, &value, error));
    if (!(value >= 0 && value <= UINT32_MAX) || value != floor(value)) {
        return cz_malformed(error, "damaged: it has %g for a count or an index", value);
    }
    *whole = (uint32_t)value;
    return CZ_OK;
}

static cz_status read_list(ply *p, const property *list, cz_error *error)
{
    uint32_t count = 0;
    CZ_TRY(take_whole(p, list->count_type, &count, error));
    size_t start = p->polygons.faces.count;
    CZ_NEED(cz_array_push(&p->polygons.faces, 0));
    for (; count > 0; count--) {
        uint32_t corner = 0;
        if (list->role == CORNERS) {
            CZ_TRY(take_whole(p, list->type, &corner, error));
            CZ_NEED(cz_array_push(&p->polygons.faces, corner));
            p->largest_corner = fmax(p->largest_corner, corner);
        } else {
            CZ_TRY(take(p, list->type, NULL, error));
        }
    }
    cz_polygons_end_face(&p->polygons, start);
    return CZ_OK;
}

static cz_status read_rows(ply *p, cz_error *error)
{
    if (p->vertices && p->roles != (1U << X | 1U << Y | 1U << Z | (p->roles & 1U << UNUSED))) {
        return cz_malformed(error, "its vertices lack \"x\", \"y\" or \"z\"");
    }
    for (uint64_t row = 0; p->property_count && row < p->rows; row++) {
        double point[3] = {0};
        for (const property *at = p->properties; at < p->properties + p->property_count; at++) {
            CZ_TRY(at->count_type ? read_list(p, at, error)
                                  : take(p, at->type, at->role <= Z ? point + at->role : NULL, error));
        }
        CZ_TRY(p->vertices ? cz_polygons_add_point(&p->polygons, point, error) : CZ_OK);
    }
    return CZ_OK;
}

static const char *header_word(ply *p)
{
    cz_mesh_text_word(&p->header);
    return p->header.word;
}

static cz_status add_property(ply *p, cz_error *error)
{
    bool list = strcmp(header_word(p), "list") == 0;
    property made = {.count_type = list ? find_type(header_word(p)) : NULL, .role = UNUSED};
    made.type = find_type(list ? header_word(p) : p->header.word);
    if (!made.type || (list && !made.count_type) || p->property_count == MAX_PROPERTIES) {
        return cz_malformed(error, "line %" PRIu64 " has a property that cannot be read", p->header.line);
    }
    const char *name = header_word(p);
    if (p->vertices && !list && name[0] >= 'x' && name[0] <= 'z' && !name[1]) {
        made.role = (role)(name[0] - 'x');
    } else if (p->faces && list && (!strcmp(name, "vertex_indices") || !strcmp(name, "vertex_index"))) {
        made.role = CORNERS;
    }
    p->roles |= 1U << made.role;
    p->properties[p->property_count++] = made;
    return CZ_OK;
}

static cz_status begin_element(ply *p, cz_error *error)
{
    p->vertices = strcmp(header_word(p), "vertex") == 0;
    p->faces = strcmp(p->header.word, "face") == 0;
    p->property_count = p->roles = 0;
    return cz_text_to_whole(header_word(p), &p->rows)
               ? CZ_OK
               : cz_malformed(error, "line %" PRIu64 " has an element with no count", p->header.line);
}

static cz_status find_body(ply *p, cz_error *error)
{
    if (strcasecmp(header_word(p), "ply") != 0) {
        return cz_malformed(error, "it does not start with \"ply\"");
    }
    p->body = p->header;
    while (strcmp(p->body.word, "end_header") != 0) {
        if (!cz_mesh_text_line(&p->body)) {
            return cz_malformed(error, "cut off: it has no \"end_header\" line");
        }
        cz_mesh_text_word(&p->body);
    }
    cz_mesh_text_line(&p->body);
    return CZ_OK;
}

/* Each element's rows are read once the header has said all that it has to of them. */
static cz_status read_ply(ply *p, cz_error *error)
{
    CZ_TRY(find_body(p, error));
    while (cz_mesh_text_line(&p->header) && strcmp(header_word(p), "end_header") != 0) {
        if (strcmp(p->header.word, "format") == 0) {
            p->text = strcmp(header_word(p), "ascii") == 0;
            p->big_endian = strcmp(p->header.word, "binary_big_endian") == 0;
        } else if (strcmp(p->header.word, "property") == 0) {
            CZ_TRY(add_property(p, error));
        } else if (strcmp(p->header.word, "element") == 0) {
            CZ_TRY(read_rows(p, error));
            CZ_TRY(begin_element(p, error));
        }
    }
    CZ_TRY(read_rows(p, error));
    if (cz_mesh_text_next_word(&p->body)) {
        return cz_malformed(error, "damaged: it holds more than its header says");
    }
    if (3 * p->largest_corner >= (double)p->polygons.coordinates.count) {
        return cz_malformed(error, "a face names a vertex that is not there");
    }
    return CZ_OK;
}

cz_status cz_mesh_prepare_ply(cz_mesh_file *file, cz_error *error)
{
    ply p = {.header = {.at = file->bytes, .line = 1}, .end = file->bytes + file->size, .largest_corner = -1};
    cz_status status = read_ply(&p, error);
    file->polygons = p.polygons;
    return status == CZ_OK ? cz_polygons_write(file, error) : status;
}
