#include "client/scene/volumes/gmsh.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "client/scene/volumes/gmsh_input.h"
#include "proto/limits.h"
#include "proto/text/input.h"
#include "proto/text/words.h"
#include "server/base/id_map.h"

#define OBSTACLE "\"obstacle"

enum {
    VOLUME = 3 /* the dimension */
};

/* By Gmsh's number. An element of a higher order has its corners first. Points, lines and faces have none
 * here. */
static const struct element_type {
    uint8_t nodes, corners;
} element_types[] = {[1] = {2, 0},   [2] = {3, 0},   [3] = {4, 0},   [4] = {4, 4},   [5] = {8, 8},
                     [6] = {6, 6},   [7] = {5, 5},   [8] = {3, 0},   [9] = {6, 0},   [10] = {9, 0},
                     [11] = {10, 4}, [12] = {27, 8}, [13] = {18, 6}, [14] = {14, 5}, [15] = {1, 0},
                     [16] = {8, 0},  [17] = {20, 8}, [18] = {15, 6}, [19] = {13, 5}};

typedef struct reader {
    cz_gmsh_input in;
    bool is_old; /* version 2 */
    cz_volume_draft *draft;
    cz_gmsh_elements *elements;
    cz_id_map vertex_of_node;
    cz_id_map obstacle_groups, obstacle_entities; /* sets of tags */
} reader;

static bool goes_on(const reader *r)
{
    return r->in.status == CZ_OK;
}

static void need(reader *r, bool allocated)
{
    if (!allocated) {
        cz_gmsh_fail(&r->in, CZ_ERROR_MEMORY, "out of memory");
    }
}

/* A group's tag has a sign for the way in which an entity is taken. */
static uint64_t key_of_tag(int64_t tag)
{
    return (uint64_t)(tag < 0 ? -tag : tag) + 1;
}

static bool has_tag(const cz_id_map *set, int64_t tag)
{
    return cz_id_map_get(set, key_of_tag(tag)) != CZ_NONE;
}

static void read_format(reader *r)
{
    cz_gmsh_input *in = &r->in;
    double version = cz_gmsh_number(in);
    bool binary = cz_gmsh_int(in, "0 for text or 1 for binary");
    int32_t width = cz_gmsh_int(in, "the size of a number");
    r->is_old = version >= 2 && version < 3;
    if (!r->is_old && version != 4.1) {
        cz_gmsh_fail(in, CZ_ERROR_UNSUPPORTED,
                     "it is of version %g; save it with \"-format msh41\" or \"-format msh22\"", version);
    }
    in->is_binary = binary;
    cz_gmsh_begin_values(in);
    if (binary && (cz_gmsh_int(in, "1") != 1 || width != sizeof(double))) {
        cz_gmsh_fail(in, CZ_ERROR_UNSUPPORTED,
                     "its binary numbers are damaged, or of another kind of machine; save it as text");
    }
}

static void read_names(reader *r)
{
    cz_gmsh_input *in = &r->in;
    for (uint64_t left = cz_gmsh_size(in, "the number of names"); left && goes_on(r); left--) {
        int32_t dimension = cz_gmsh_int(in, "a dimension");
        int32_t tag = cz_gmsh_int(in, "a group's tag");
        cz_gmsh_word(in);
        if (dimension == VOLUME && strncasecmp(in->word, OBSTACLE, strlen(OBSTACLE)) == 0) {
            need(r, cz_id_map_put(&r->obstacle_groups, key_of_tag(tag), 0));
        }
        while (in->at < in->end && *in->at != '\n' && *in->at != '\r') {
            in->at++;
        }
    }
}

static void read_entity(reader *r, int dimension)
{
    cz_gmsh_input *in = &r->in;
    int32_t entity = cz_gmsh_int(in, "an entity's tag");
    for (int bound = 0; bound < (dimension ? 6 : 3); bound++) {
        cz_gmsh_number(in);
    }
    for (uint64_t left = cz_gmsh_size(in, "a number of groups"); left && goes_on(r); left--) {
        if (has_tag(&r->obstacle_groups, cz_gmsh_int(in, "a group's tag")) && dimension == VOLUME) {
            need(r, cz_id_map_put(&r->obstacle_entities, key_of_tag(entity), 0));
        }
    }
    for (uint64_t left = dimension ? cz_gmsh_size(in, "a number of borders") : 0; left && goes_on(r);
         left--) {
        cz_gmsh_int(in, "an entity's tag");
    }
}

static void read_entities(reader *r)
{
    uint64_t counts[VOLUME + 1];
    cz_gmsh_begin_values(&r->in);
    for (int dimension = 0; dimension <= VOLUME; dimension++) {
        counts[dimension] = cz_gmsh_size(&r->in, "a number of entities");
    }
    for (int dimension = 0; dimension <= VOLUME; dimension++) {
        for (uint64_t left = counts[dimension]; left && goes_on(r); left--) {
            read_entity(r, dimension);
        }
    }
}

static uint64_t read_tag(reader *r, const char *what)
{
    return r->is_old ? (uint32_t)cz_gmsh_int(&r->in, what) : cz_gmsh_size(&r->in, what);
}

static void read_node_tag(reader *r)
{
    uint64_t tag = read_tag(r, "a node's tag");
    size_t count = r->vertex_of_node.count;
    if (tag > CZ_ID_MAX || cz_id_map_get(&r->vertex_of_node, tag + 1) != CZ_NONE) {
        cz_gmsh_fail(&r->in, CZ_ERROR_INVALID, "node %" PRIu64 " comes twice, or its tag is damaged", tag);
    } else if (count >= CZ_MAX_VERTICES) {
        cz_gmsh_fail(&r->in, CZ_ERROR_LIMIT, "there are over %d nodes", CZ_MAX_VERTICES);
    } else {
        need(r, cz_id_map_put(&r->vertex_of_node, tag + 1, (uint32_t)count));
    }
}

static void read_point(reader *r, int32_t parameters)
{
    for (int32_t i = 0; i < 3 + parameters; i++) {
        double value = cz_gmsh_number(&r->in);
        if (i < 3 && !(fabs(value) <= CZ_MAX_MAGNITUDE)) {
            cz_gmsh_fail(&r->in, CZ_ERROR_INVALID, "a coordinate is %g; expected at most %g either way",
                         value, CZ_MAX_MAGNITUDE);
        }
        need(r, i >= 3 || cz_array_push(&r->draft->vertices, value));
    }
}

/* Returns how many blocks follow. Their entries are counted as they come. */
static uint64_t read_heading(reader *r)
{
    cz_gmsh_begin_values(&r->in);
    uint64_t blocks = cz_gmsh_size(&r->in, "the number of blocks");
    for (int i = 0; i < 3; i++) {
        cz_gmsh_size(&r->in, "a count or a tag");
    }
    return blocks;
}

static void read_nodes(reader *r)
{
    cz_gmsh_input *in = &r->in;
    for (uint64_t blocks = read_heading(r); blocks && goes_on(r); blocks--) {
        int32_t dimension = cz_gmsh_int(in, "a dimension");
        cz_gmsh_int(in, "an entity's tag");
        bool parametric = cz_gmsh_int(in, "0 or 1");
        uint64_t count = cz_gmsh_size(in, "a number of nodes");
        if (dimension < 0 || dimension > VOLUME) {
            cz_gmsh_fail(in, CZ_ERROR_INVALID, "expected a dimension from 0 to 3, not %" PRId32, dimension);
        }
        for (uint64_t i = 0; i < count && goes_on(r); i++) {
            read_node_tag(r);
        }
        for (uint64_t i = 0; i < count && goes_on(r); i++) {
            read_point(r, parametric ? dimension : 0);
        }
    }
}

static void read_old_nodes(reader *r)
{
    uint64_t left = cz_gmsh_size(&r->in, "the number of nodes");
    for (cz_gmsh_begin_values(&r->in); left && goes_on(r); left--) {
        read_node_tag(r);
        read_point(r, 0);
    }
}

static struct element_type read_type(reader *r)
{
    int32_t type = cz_gmsh_int(&r->in, "a type of element");
    if (type < 1 || type >= (int32_t)CZ_COUNT_OF(element_types)) {
        cz_gmsh_fail(&r->in, CZ_ERROR_UNSUPPORTED,
                     "there is an element of type %" PRId32 "; expected those of order 1 or 2", type);
        return element_types[0];
    }
    return element_types[type];
}

/* Version 2 has an element once for each of its groups, one after the other. */
static bool repeats_the_last(const reader *r, const uint32_t *corners, uint32_t kind)
{
    const cz_volume_draft *draft = r->draft;
    return r->is_old && draft->kinds.count && draft->kinds.items[draft->kinds.count - 1] == kind &&
           memcmp(draft->corners.items + draft->corners.count - kind, corners, kind * sizeof *corners) == 0;
}

static void read_element(reader *r, uint64_t tag, struct element_type type, bool obstacle)
{
    cz_volume_draft *draft = r->draft;
    uint32_t corners[CZ_HEXAHEDRON] = {0};
    for (uint32_t i = 0; i < type.nodes; i++) {
        uint64_t node = read_tag(r, "a node's tag");
        if (i < type.corners &&
            (node > CZ_ID_MAX || (corners[i] = cz_id_map_get(&r->vertex_of_node, node + 1)) == CZ_NONE)) {
            cz_gmsh_fail(&r->in, CZ_ERROR_INVALID,
                         "element %" PRIu64 " has node %" PRIu64 ", which the file has not listed", tag,
                         node);
        }
    }
    if (type.corners && draft->kinds.count >= CZ_MAX_CELLS) {
        cz_gmsh_fail(&r->in, CZ_ERROR_LIMIT, "there are over %d cells", CZ_MAX_CELLS);
    }
    if (type.corners == 0 || !goes_on(r)) {
        return;
    }
    cz_gmsh_element origin = {tag, r->in.is_binary ? 0 : r->in.line};
    need(r, repeats_the_last(r, corners, type.corners) ||
                (cz_volume_add_cell(draft, corners, type.corners) && cz_array_push(r->elements, origin)));
    uint32_t cell = (uint32_t)draft->kinds.count - 1;
    bool listed = draft->obstacles.count && draft->obstacles.items[draft->obstacles.count - 1] == cell;
    need(r, !obstacle || listed || cz_array_push(&draft->obstacles, cell));
}

static void read_elements(reader *r)
{
    cz_gmsh_input *in = &r->in;
    for (uint64_t blocks = read_heading(r); blocks && goes_on(r); blocks--) {
        cz_gmsh_int(in, "a dimension");
        bool obstacle = has_tag(&r->obstacle_entities, cz_gmsh_int(in, "an entity's tag"));
        struct element_type type = read_type(r);
        for (uint64_t left = cz_gmsh_size(in, "a number of elements"); left && goes_on(r); left--) {
            read_element(r, read_tag(r, "an element's tag"), type, obstacle);
        }
    }
}

/* The first of an element's further tags is its group. */
static bool read_old_tags(reader *r, int32_t count)
{
    bool obstacle = false;
    for (int32_t i = 0; i < count && goes_on(r); i++) {
        obstacle |= has_tag(&r->obstacle_groups, cz_gmsh_int(&r->in, "a tag")) && i == 0;
    }
    return obstacle;
}

/* In binary, a run of elements shares its type and its number of tags. */
static void read_old_elements(reader *r)
{
    cz_gmsh_input *in = &r->in;
    uint64_t left = cz_gmsh_size(in, "the number of elements");
    struct element_type type = {0};
    int32_t tags = 0;
    cz_gmsh_begin_values(in);
    for (uint32_t run = 0; left && goes_on(r); left--, run--) {
        if (in->is_binary && run == 0) {
            type = read_type(r);
            run = (uint32_t)cz_gmsh_int(in, "a number of elements");
            tags = cz_gmsh_int(in, "a number of tags");
        }
        uint64_t tag = read_tag(r, "an element's tag");
        if (!in->is_binary) {
            type = read_type(r);
            tags = cz_gmsh_int(in, "a number of tags");
        }
        read_element(r, tag, type, read_old_tags(r, tags));
    }
}

static void refuse_partitions(reader *r)
{
    cz_gmsh_fail(&r->in, CZ_ERROR_UNSUPPORTED, "a mesh with obstacles cannot be partitioned; save it whole");
}

static void refuse_parameters(reader *r)
{
    cz_gmsh_fail(&r->in, CZ_ERROR_UNSUPPORTED,
                 "version 2 is not read with parametric nodes; save it without, or as 4.1");
}

static void read_section(reader *r)
{
    const struct {
        const char *name;
        void (*read)(reader *r);
    } known[] = {{"MeshFormat", read_format},
                 {"PhysicalNames", read_names},
                 {"Entities", r->is_old ? NULL : read_entities},
                 {"PartitionedEntities", r->obstacle_groups.count ? refuse_partitions : NULL},
                 {"Nodes", r->is_old ? read_old_nodes : read_nodes},
                 {"ParametricNodes", refuse_parameters},
                 {"Elements", r->is_old ? read_old_elements : read_elements}};
    cz_gmsh_input *in = &r->in;
    if (in->word[0] != '$' || strlen(in->word) > sizeof in->section) {
        cz_gmsh_fail(in, CZ_ERROR_INVALID, "expected a section, such as $Nodes, not %s",
                     cz_text_quote(in->word).text);
        return;
    }
    memcpy(in->section, in->word + 1, sizeof in->section);
    bool skipped = true;
    for (size_t i = 0; i < CZ_COUNT_OF(known); i++) {
        if (known[i].read && strcmp(in->section, known[i].name) == 0) {
            known[i].read(r);
            skipped = false;
        }
    }
    cz_gmsh_end_section(in, skipped);
}

static void read_sections(reader *r)
{
    cz_gmsh_input *in = &r->in;
    bool more = cz_gmsh_word(in);
    while (more && strcmp(in->word, "$Comments") == 0) {
        read_section(r);
        more = cz_gmsh_word(in);
    }
    if (strcmp(in->word, "$MeshFormat") != 0) {
        cz_gmsh_fail(in, CZ_ERROR_INVALID, "%s; expected a Gmsh file in UTF-8, which begins with $MeshFormat",
                     more ? "it is of another format" : "the file is empty");
    }
    bool has_elements = false;
    for (; more && goes_on(r); more = cz_gmsh_word(in)) {
        has_elements |= strcmp(in->word, "$Elements") == 0;
        read_section(r);
    }
    if (r->draft->kinds.count == 0) {
        cz_gmsh_fail(in, CZ_ERROR_INVALID,
                     has_elements
                         ? "it has no volume elements; mesh it with \"gmsh -3\", and if it has physical "
                           "groups, put the volumes in one"
                         : "the file is cut off, or was saved before it was meshed: it has no $Elements");
    }
}

cz_status cz_gmsh_read(const char *path, cz_volume_draft *draft, cz_gmsh_elements *elements, cz_error *error)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        return cz_fail(error, CZ_ERROR_INVALID, "%s: not a regular file", path);
    }
    cz_text_input file;
    CZ_TRY(cz_text_input_open(&file, path, error));
    cz_status status = cz_text_input_read_all(&file, error);
    if (status == CZ_OK) {
        const char *start = file.bytes.count ? file.bytes.items : "";
        reader r = {.in = {.file = path,
                           .start = start,
                           .at = start + cz_text_mark_size(start, file.bytes.count),
                           .end = start + file.bytes.count,
                           .line = 1,
                           .error = error},
                    .draft = draft,
                    .elements = elements};
        read_sections(&r);
        status = r.in.status;
        cz_id_map_free(&r.vertex_of_node);
        cz_id_map_free(&r.obstacle_groups);
        cz_id_map_free(&r.obstacle_entities);
    }
    cz_text_input_close(&file);
    return status;
}
