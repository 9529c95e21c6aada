/* glTF, as JSON or inside a GLB. */
#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "client/scene/mesh_file.h"

enum {
    FLOAT_COMPONENTS = 5126
};

static cz_status check_nodes(const json_t *nodes, cz_error *error)
{
    CZ_ARRAY(cz_node_link) links = {0};
    cz_status status = CZ_OK;
    for (uint32_t parent = 0; status == CZ_OK && parent < json_array_size(nodes); parent++) {
        const json_t *node = json_array_get(nodes, parent);
        const json_t *children = json_object_get(node, "children");
        if (json_object_get(json_object_get(node, "extensions"), "EXT_mesh_gpu_instancing")) {
            status = cz_fail(error, CZ_ERROR_UNSUPPORTED, "it has GPU instances; export it without them");
        }
        for (size_t i = 0; status == CZ_OK && i < json_array_size(children); i++) {
            json_int_t child = json_integer_value(json_array_get(children, i));
            if (!json_is_integer(json_array_get(children, i)) || !json_array_get(nodes, (size_t)child)) {
                status = cz_malformed(error, "node %u has a child that is not there", parent);
            } else if (!cz_array_push(&links, (cz_node_link){parent, (uint32_t)child})) {
                status = cz_fail_memory(error);
            }
        }
    }
    status =
        status == CZ_OK ? cz_nodes_check(json_array_size(nodes), links.items, links.count, error) : status;
    cz_array_free(&links);
    return status;
}

/* assimp would take the bytes of whole numbers for those of floats. */
static cz_status check_positions(const json_t *root, cz_error *error)
{
    const json_t *meshes = json_object_get(root, "meshes");
    for (size_t mesh = 0; mesh < json_array_size(meshes); mesh++) {
        const json_t *parts = json_object_get(json_array_get(meshes, mesh), "primitives");
        for (size_t i = 0; i < json_array_size(parts); i++) {
            const json_t *index =
                json_object_get(json_object_get(json_array_get(parts, i), "attributes"), "POSITION");
            const json_t *accessor =
                json_array_get(json_object_get(root, "accessors"), (size_t)json_integer_value(index));
            if (index && accessor &&
                json_integer_value(json_object_get(accessor, "componentType")) != FLOAT_COMPONENTS) {
                return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                               "its positions are quantised; export them as floats");
            }
        }
    }
    return CZ_OK;
}

/* `root` is the caller's to release, also after a failure. */
static cz_status read_json(const char *text, size_t size, json_t **root, cz_error *error)
{
    json_error_t problem;
    *root = json_loadb(text, size, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &problem);
    if (!*root) {
        CZ_NEED(json_error_code(&problem) != json_error_out_of_memory);
        return cz_malformed(error, "cut off or damaged: on line %d, %s", problem.line, problem.text);
    }
    CZ_TRY(check_nodes(json_object_get(*root, "nodes"), error));
    return check_positions(*root, error);
}

/* A URI has "%20" for a space, and is relative to the file. assimp needs a path. */
static bool locate_buffer(json_t *buffer, const char *file)
{
    const char *uri = json_string_value(json_object_get(buffer, "uri"));
    if (!uri || strncmp(uri, "data:", strlen("data:")) == 0) {
        return true;
    }
    const char *slash = strrchr(file, '/');
    size_t size = slash && uri[0] != '/' ? (size_t)(slash - file) + 1 : 0;
    char *path = cz_allocate(size + strlen(uri), 1);
    if (!path) {
        return false;
    }
    memcpy(path, file, size);
    for (; *uri; uri++) {
        path[size++] = *uri;
        if (*uri == '%' && isxdigit((unsigned char)uri[1]) && isxdigit((unsigned char)uri[2])) {
            path[size - 1] = (char)strtol((char[]){uri[1], uri[2], '\0'}, NULL, 16);
            uri += 2;
        }
    }
    bool set = json_object_set_new(buffer, "uri", json_stringn_nocheck(path, size)) == 0;
    cz_free(path);
    return set;
}

static int append(const char *bytes, size_t size, void *file)
{
    return cz_mesh_file_append(file, bytes, size) ? 0 : -1;
}

static cz_status rewrite(json_t *root, cz_mesh_file *file, cz_error *error)
{
    const json_t *buffers = json_object_get(root, "buffers");
    for (size_t i = 0; i < json_array_size(buffers); i++) {
        CZ_NEED(locate_buffer(json_array_get(buffers, i), file->path));
    }
    file->plain_format = "gltf";
    if (json_dump_callback(root, append, file, JSON_COMPACT) != 0) {
        return cz_fail(error, CZ_ERROR_IO, "a buffer's path is not UTF-8, or memory has run out");
    }
    return CZ_OK;
}

cz_status cz_mesh_prepare_gltf(cz_mesh_file *file, cz_error *error)
{
    json_t *root = NULL;
    cz_status status = read_json(file->bytes, file->size, &root, error);
    status = status == CZ_OK ? rewrite(root, file, error) : status;
    json_decref(root);
    return status;
}

cz_status cz_mesh_prepare_glb(cz_mesh_file *file, cz_error *error)
{
    enum {
        LENGTH_AT = 8,
        JSON_LENGTH_AT = 12,
        JSON_AT = 20
    };
    if (file->size >= JSON_AT && memcmp(file->bytes, "glTF", 4) != 0) {
        return cz_malformed(error, "it does not start with \"glTF\"");
    }
    if (file->size < JSON_AT || cz_little_endian_at(file->bytes + LENGTH_AT) > file->size ||
        cz_little_endian_at(file->bytes + JSON_LENGTH_AT) > file->size - JSON_AT) {
        return cz_malformed(error, "cut off: it is shorter than its header says");
    }
    json_t *root = NULL;
    cz_status status =
        read_json(file->bytes + JSON_AT, cz_little_endian_at(file->bytes + JSON_LENGTH_AT), &root, error);
    json_decref(root);
    return status;
}
