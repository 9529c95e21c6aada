/* Mesh files. assimp reads all but OBJ, PLY, XYZ and BPT, and cuts polygons into triangles. */
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <collizone/scene.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "client/scene/mesh_file.h"
#include "proto/limits.h"
#include "proto/text/index.h"

enum {
    /* Before equal ones are joined: a closed surface written as separate triangles has each about 6 times. */
    MAX_CORNERS = 8 * CZ_MAX_VERTICES
};

struct cz_mesh {
    CZ_ARRAY(double) coordinates;
    CZ_ARRAY(uint32_t) corners;
    cz_indices object_starts, object_vertices;
    uint32_t degrees[2]; /* zero unless it has patches */
    const char *warning;
};

typedef struct affine {
    double rows[3][4];
} affine;

static affine compose(const affine *outer, const struct aiMatrix4x4 *m)
{
    const double inner[4][4] = {{m->a1, m->a2, m->a3, m->a4},
                                {m->b1, m->b2, m->b3, m->b4},
                                {m->c1, m->c2, m->c3, m->c4},
                                {0, 0, 0, 1}};
    affine product = {{{0}}};
    for (size_t row = 0; row < 3; row++) {
        for (size_t column = 0; column < 4; column++) {
            for (size_t i = 0; i < 4; i++) {
                product.rows[row][column] += outer->rows[row][i] * inner[i][column];
            }
        }
    }
    return product;
}

static cz_status add_part(cz_mesh *mesh, const struct aiMesh *part, const affine *place, cz_error *error)
{
    size_t first = cz_mesh_vertex_count(mesh);
    if (first + part->mNumVertices > MAX_CORNERS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "more than %d vertices", MAX_CORNERS);
    }
    for (size_t i = 0; part->mVertices && i < part->mNumVertices; i++) {
        struct aiVector3D point = part->mVertices[i];
        for (size_t axis = 0; axis < 3; axis++) {
            const double *row = place->rows[axis];
            /* Adding zero turns -0 into 0, so that equal vertices have equal bytes. */
            double value = row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3] + 0.0;
            if (!isfinite(value)) {
                return cz_fail(error, CZ_ERROR_INVALID,
                               "a vertex is NaN or infinite; expected finite numbers");
            }
            CZ_NEED(cz_array_push(&mesh->coordinates, value));
        }
    }
    for (size_t i = 0; part->mFaces && i < part->mNumFaces; i++) {
        const struct aiFace *face = part->mFaces + i;
        for (size_t corner = 0; face->mNumIndices == 3 && corner < 3; corner++) {
            CZ_NEED(cz_array_push(&mesh->corners, (uint32_t)first + face->mIndices[corner]));
        }
    }
    return CZ_OK;
}

/* The vertices that have been listed since the last object make one, if there are any. */
static bool end_object(cz_mesh *mesh)
{
    return mesh->object_vertices.count == mesh->object_starts.items[mesh->object_starts.count - 1] ||
           cz_array_push(&mesh->object_starts, (uint32_t)mesh->object_vertices.count);
}

static bool add_object(cz_mesh *mesh, size_t first_vertex)
{
    for (size_t i = first_vertex; i < cz_mesh_vertex_count(mesh); i++) {
        if (!cz_array_push(&mesh->object_vertices, (uint32_t)i)) {
            return false;
        }
    }
    return end_object(mesh);
}

static cz_status add_node(cz_mesh *mesh, const struct aiScene *file, const struct aiNode *node,
                          const affine *outer, unsigned depth, cz_error *error)
{
    if (depth > CZ_MAX_NODE_DEPTH) {
        return cz_fail(error, CZ_ERROR_LIMIT, "nodes nest more than %d deep", CZ_MAX_NODE_DEPTH);
    }
    affine place = compose(outer, &node->mTransformation);
    size_t first = cz_mesh_vertex_count(mesh);
    for (size_t i = 0; i < node->mNumMeshes; i++) {
        if (node->mMeshes[i] < file->mNumMeshes) {
            CZ_TRY(add_part(mesh, file->mMeshes[node->mMeshes[i]], &place, error));
        }
    }
    CZ_NEED(add_object(mesh, first));
    for (size_t i = 0; i < node->mNumChildren; i++) {
        CZ_TRY(add_node(mesh, file, node->mChildren[i], &place, depth + 1, error));
    }
    return CZ_OK;
}

static bool join_equal_vertices(cz_mesh *mesh)
{
    size_t count = cz_mesh_vertex_count(mesh);
    uint32_t *joined = cz_allocate(count, sizeof *joined);
    cz_text_index seen = {0};
    bool fine = joined != NULL;
    for (size_t i = 0; fine && i < count; i++) {
        double *kept = mesh->coordinates.items + 3 * seen.entries.count;
        memmove(kept, mesh->coordinates.items + 3 * i, sizeof(double[3]));
        joined[i] = cz_text_index_get(&seen, kept, sizeof(double[3]));
        if (joined[i] == CZ_NONE) {
            joined[i] = (uint32_t)seen.entries.count;
            fine = cz_text_index_put(&seen, kept, sizeof(double[3]), joined[i]);
        }
    }
    for (size_t i = 0; fine && i < mesh->corners.count; i++) {
        mesh->corners.items[i] = joined[mesh->corners.items[i]];
    }
    for (size_t i = 0; fine && i < mesh->object_vertices.count; i++) {
        mesh->object_vertices.items[i] = joined[mesh->object_vertices.items[i]];
    }
    mesh->coordinates.count = 3 * seen.entries.count;
    cz_text_index_free(&seen);
    cz_free(joined);
    return fine;
}

static bool list_object_vertices_once(cz_mesh *mesh)
{
    uint32_t *last_object = cz_allocate(cz_mesh_vertex_count(mesh), sizeof *last_object); /* from 1 */
    if (!last_object) {
        return false;
    }
    uint32_t *vertices = mesh->object_vertices.items;
    uint32_t kept = 0;
    for (uint32_t object = 1, at = 0; object < mesh->object_starts.count; object++) {
        for (; at < mesh->object_starts.items[object]; at++) {
            uint32_t vertex = vertices[kept] = vertices[at];
            kept += last_object[vertex] != object;
            last_object[vertex] = object;
        }
        mesh->object_starts.items[object] = kept;
    }
    mesh->object_vertices.count = kept;
    cz_free(last_object);
    return true;
}

/* Triangulation follows a face's indices without checking them, and aborts on a face that has none. */
static bool has_sound_faces(const struct aiScene *file)
{
    for (size_t i = 0; i < file->mNumMeshes; i++) {
        const struct aiMesh *part = file->mMeshes[i];
        for (size_t face = 0; part->mFaces && face < part->mNumFaces; face++) {
            if (part->mFaces[face].mNumIndices == 0) {
                return false;
            }
            for (size_t corner = 0; corner < part->mFaces[face].mNumIndices; corner++) {
                if (!part->mVertices || part->mFaces[face].mIndices[corner] >= part->mNumVertices) {
                    return false;
                }
            }
        }
    }
    return true;
}

static cz_status import(const cz_mesh_file *source, const struct aiScene **file, cz_error *error)
{
    if (source->plain.count > UINT_MAX) {
        return cz_fail(error, CZ_ERROR_LIMIT, "it has too many vertices and faces");
    }
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    *file = source->plain_format
                ? aiImportFileFromMemoryWithProperties(source->plain.items, (unsigned)source->plain.count, 0,
                                                       source->plain_format, settings)
                : aiImportFileExWithProperties(source->path, 0, NULL, settings);
    aiReleasePropertyStore(settings);
    if (!*file) {
        return cz_fail(error, CZ_ERROR_INVALID, "cut off or damaged: %s", aiGetErrorString());
    }
    if (!has_sound_faces(*file)) {
        return cz_fail(error, CZ_ERROR_INVALID, "a face is empty, or names a vertex that is not there");
    }
    *file = aiApplyPostProcessing(*file, aiProcess_Triangulate);
    return *file ? CZ_OK : cz_fail(error, CZ_ERROR_INVALID, "its faces cannot be made into triangles");
}

static cz_status read_by_assimp(cz_mesh *mesh, const cz_mesh_file *source, cz_error *error)
{
    /* assimp keeps its last error in a global. */
    static pthread_mutex_t importing = PTHREAD_MUTEX_INITIALIZER;
    static const affine identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const struct aiScene *file = NULL;
    pthread_mutex_lock(&importing);
    cz_status status = import(source, &file, error);
    pthread_mutex_unlock(&importing);
    if (status == CZ_OK && file->mRootNode) {
        status = add_node(mesh, file, file->mRootNode, &identity, 0, error);
    }
    aiReleaseImport(file);
    return status;
}

/* Of what assimp has made of the plain form, if there is one, only the triangles are kept. */
static cz_status take_polygons(cz_mesh *mesh, cz_mesh_file *source, cz_error *error)
{
    cz_polygons *polygons = &source->polygons;
    if (source->plain_format && mesh->coordinates.count != polygons->coordinates.count) {
        return cz_fail(error, CZ_ERROR_INVALID, "its faces cannot be made into triangles");
    }
    cz_array_free(&mesh->coordinates);
    memcpy(&mesh->coordinates, &polygons->coordinates, sizeof mesh->coordinates);
    memset(&polygons->coordinates, 0, sizeof polygons->coordinates);
    mesh->object_starts.count = 1;
    mesh->object_vertices.count = 0;
    const uint32_t *faces = polygons->faces.items;
    const cz_indices *borders = &polygons->borders;
    for (size_t at = 0, object = 0; at < polygons->faces.count; at += 1 + faces[at]) {
        if (object < borders->count && at == borders->items[object]) {
            CZ_NEED(end_object(mesh));
            object++;
        }
        for (size_t corner = at + 1; corner <= at + faces[at]; corner++) {
            CZ_NEED((source->plain_format || cz_array_push(&mesh->corners, faces[corner])) &&
                    (!borders->count || cz_array_push(&mesh->object_vertices, faces[corner])));
        }
    }
    CZ_NEED(borders->count ? end_object(mesh) : add_object(mesh, 0));
    return CZ_OK;
}

static cz_status read_mesh(cz_mesh *mesh, cz_mesh_file *source, cz_error *error)
{
    bool polygons = source->polygons.coordinates.count > 0;
    CZ_NEED(cz_array_push(&mesh->object_starts, 0));
    CZ_TRY(!polygons || source->plain_format ? read_by_assimp(mesh, source, error) : CZ_OK);
    CZ_TRY(polygons ? take_polygons(mesh, source, error) : CZ_OK);
    if (mesh->coordinates.count == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "it has no vertices");
    }
    CZ_NEED(((polygons && (source->unjoined || source->degrees[0])) || join_equal_vertices(mesh)) &&
            list_object_vertices_once(mesh));
    return CZ_OK;
}

static cz_status load(const char *path, bool unjoined, cz_mesh **mesh, cz_error *error)
{
    if (!path || !mesh) {
        return cz_fail(error, CZ_ERROR_INVALID, "cz_mesh_load needs a path and a place for the mesh");
    }
    cz_mesh *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    cz_mesh_file source = {.path = path, .unjoined = unjoined};
    cz_status status = cz_mesh_file_prepare(&source, error);
    if (status == CZ_OK) {
        status = read_mesh(made, &source, error);
        if (status != CZ_OK) {
            cz_error_prefix(error, "%s: ", path);
        }
    }
    cz_array_free(&source.plain);
    cz_polygons_free(&source.polygons);
    if (status != CZ_OK) {
        cz_mesh_free(made);
        return status;
    }
    made->warning = source.warning;
    memcpy(made->degrees, source.degrees, sizeof made->degrees);
    *mesh = made;
    return CZ_OK;
}

cz_status cz_mesh_load(const char *path, cz_mesh **mesh, cz_error *error)
{
    return load(path, false, mesh, error);
}

cz_status cz_mesh_load_unjoined(const char *path, cz_mesh **mesh, cz_error *error)
{
    return load(path, true, mesh, error);
}

void cz_mesh_free(cz_mesh *mesh)
{
    if (mesh) {
        cz_array_free(&mesh->coordinates);
        cz_array_free(&mesh->corners);
        cz_array_free(&mesh->object_starts);
        cz_array_free(&mesh->object_vertices);
        cz_free(mesh);
    }
}

const char *cz_mesh_warning(const cz_mesh *mesh)
{
    return mesh->warning;
}

const uint32_t *cz_mesh_patch_degrees(const cz_mesh *mesh)
{
    return mesh->degrees[0] ? mesh->degrees : NULL;
}

size_t cz_mesh_vertex_count(const cz_mesh *mesh)
{
    return mesh->coordinates.count / 3;
}

const double *cz_mesh_vertices(const cz_mesh *mesh)
{
    return mesh->coordinates.items;
}

size_t cz_mesh_triangle_count(const cz_mesh *mesh)
{
    return mesh->corners.count / 3;
}

const uint32_t *cz_mesh_triangles(const cz_mesh *mesh)
{
    return mesh->corners.items;
}

size_t cz_mesh_object_count(const cz_mesh *mesh)
{
    return mesh->object_starts.count - 1;
}

const uint32_t *cz_mesh_object_starts(const cz_mesh *mesh)
{
    return mesh->object_starts.items;
}

const uint32_t *cz_mesh_object_vertices(const cz_mesh *mesh)
{
    return mesh->object_vertices.items;
}
