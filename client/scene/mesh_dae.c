/* DAE's references and indices. assimp crashes on a cycle, leaves out in silence what it cannot find, and
 * never gets past an index that is not a whole number. */
#include <expat.h>
#include <string.h>

#include "client/scene/mesh_file.h"
#include "proto/text/index.h"
#include "proto/text/words.h"
#include "server/base/arena.h"

typedef struct instance {
    uint32_t parent;
    bool of_node; /* else of a geometry */
    uint64_t line;
    const char *url;
} instance;

typedef struct dae {
    XML_Parser parser;
    cz_status status;
    cz_error *error;
    cz_arena arena;
    cz_indices open; /* for each element that has not ended: its node, or CZ_NONE */
    uint32_t node_count;
    bool in_scene, in_mesh, in_indices;
    /* assimp looks for a node among the outermost, by id, and then among the scene's, by id or name. */
    cz_text_index outermost, of_scene, geometries;
    CZ_ARRAY(cz_node_link) links;
    CZ_ARRAY(instance) instances;
} dae;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0) {
            return attributes[1];
        }
    }
    return "";
}

static uint32_t look_up(const cz_text_index *index, const char *name)
{
    return cz_text_index_get(index, name, strlen(name));
}

static bool enter(dae *d, cz_text_index *index, const char *name, uint32_t value)
{
    if (!name[0] || (index == &d->of_scene && look_up(index, name) != CZ_NONE)) {
        return true;
    }
    const char *kept = cz_arena_copy_text(&d->arena, name);
    return kept && cz_text_index_put(index, kept, strlen(kept), value);
}

static cz_status begin(dae *d, const char *element, const char **attributes, cz_error *error)
{
    if (d->open.count >= CZ_MAX_NODE_DEPTH) {
        return cz_fail(error, CZ_ERROR_LIMIT, "elements nest more than %d deep", CZ_MAX_NODE_DEPTH);
    }
    uint32_t parent = d->open.count ? d->open.items[d->open.count - 1] : CZ_NONE;
    uint32_t node = CZ_NONE;
    const char *id = attribute(attributes, "id");
    d->in_mesh |= strcmp(element, "mesh") == 0;
    d->in_indices = d->in_mesh && strcmp(element, "p") == 0;
    bool scene = strcmp(element, "visual_scene") == 0;
    bool of_node = strcmp(element, "instance_node") == 0;
    if (scene || strcmp(element, "node") == 0) {
        node = d->node_count++;
        d->in_scene = parent == CZ_NONE ? scene : d->in_scene;
        CZ_NEED(parent == CZ_NONE ? enter(d, &d->outermost, id, node)
                                  : cz_array_push(&d->links, (cz_node_link){parent, node}));
        CZ_NEED(!d->in_scene || (enter(d, &d->of_scene, id, node) &&
                                 enter(d, &d->of_scene, attribute(attributes, "name"), node)));
    } else if (strcmp(element, "float_array") == 0 &&
               !cz_text_to_whole(attribute(attributes, "count"), &(uint64_t){0})) {
        return cz_malformed(error, "line %lu has an array with no count",
                            XML_GetCurrentLineNumber(d->parser));
    } else if (strcmp(element, "geometry") == 0) {
        CZ_NEED(enter(d, &d->geometries, id, 0));
    } else if (parent != CZ_NONE && (of_node || strcmp(element, "instance_geometry") == 0)) {
        instance made = {parent, of_node, XML_GetCurrentLineNumber(d->parser),
                         cz_arena_copy_text(&d->arena, attribute(attributes, "url"))};
        CZ_NEED(made.url && cz_array_push(&d->instances, made));
    }
    CZ_NEED(cz_array_push(&d->open, node));
    return CZ_OK;
}

static void on_begin(void *context, const char *element, const char **attributes)
{
    dae *d = context;
    d->status = begin(d, element, attributes, d->error);
    if (d->status != CZ_OK) {
        XML_StopParser(d->parser, XML_FALSE);
    }
}

static void on_end(void *context, const char *element)
{
    dae *d = context;
    d->open.count -= d->status == CZ_OK;
    d->in_mesh &= strcmp(element, "mesh") != 0;
    d->in_indices = false;
}

static void on_text(void *context, const char *text, int size)
{
    dae *d = context;
    for (int i = 0; d->in_indices && d->status == CZ_OK && i < size; i++) {
        if (!strchr("0123456789+- \t\r\n", text[i])) {
            d->status = cz_malformed(d->error, "line %lu has an index that is not a whole number",
                                     XML_GetCurrentLineNumber(d->parser));
            XML_StopParser(d->parser, XML_FALSE);
        }
    }
}

static cz_status resolve(dae *d, const instance *wanted, cz_error *error)
{
    const char *name = wanted->url[0] == '#' ? wanted->url + 1 : "";
    uint32_t found = look_up(wanted->of_node ? &d->outermost : &d->geometries, name);
    found = found == CZ_NONE && wanted->of_node ? look_up(&d->of_scene, name) : found;
    if (found == CZ_NONE) {
        return cz_malformed(error, "line %" PRIu64 " instances %s; expected a %s of this file", wanted->line,
                            cz_text_quote(wanted->url).text, wanted->of_node ? "node" : "geometry");
    }
    CZ_NEED(!wanted->of_node || cz_array_push(&d->links, (cz_node_link){wanted->parent, found}));
    return CZ_OK;
}

static cz_status check(dae *d, const cz_mesh_file *file, cz_error *error)
{
    XML_SetUserData(d->parser, d);
    XML_SetElementHandler(d->parser, on_begin, on_end);
    XML_SetCharacterDataHandler(d->parser, on_text);
    if (XML_Parse(d->parser, file->bytes, (int)file->size, XML_TRUE) != XML_STATUS_OK) {
        CZ_TRY(d->status);
        CZ_NEED(XML_GetErrorCode(d->parser) != XML_ERROR_NO_MEMORY);
        return cz_malformed(error, "cut off or damaged: on line %lu, %s", XML_GetCurrentLineNumber(d->parser),
                            XML_ErrorString(XML_GetErrorCode(d->parser)));
    }
    for (size_t i = 0; i < d->instances.count; i++) {
        CZ_TRY(resolve(d, d->instances.items + i, error));
    }
    return cz_nodes_check(d->node_count, d->links.items, d->links.count, error);
}

cz_status cz_mesh_prepare_dae(cz_mesh_file *file, cz_error *error)
{
    /* Names are only compared. In this encoding every byte is valid, so an author's name cannot fail a file.
     */
    dae d = {.parser = XML_ParserCreate("ISO-8859-1"), .error = error};
    CZ_NEED(d.parser);
    cz_status status = check(&d, file, error);
    XML_ParserFree(d.parser);
    cz_arena_free(&d.arena);
    cz_array_free(&d.open);
    cz_text_index_free(&d.outermost);
    cz_text_index_free(&d.of_scene);
    cz_text_index_free(&d.geometries);
    cz_array_free(&d.links);
    cz_array_free(&d.instances);
    return status;
}
