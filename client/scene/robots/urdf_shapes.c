/* A link's collision elements as one shape, in its frame. */
#include <string.h>

#include "client/scene/mesh_file.h"
#include "client/scene/robots/urdf.h"
#include "server/base/frames.h"

enum {
    /* Vertices and triangles in all, since a short file can use a large mesh any number of times. */
    MOST_MESH_SIZE = 32 * 1000 * 1000
};

typedef struct gathering {
    cz_urdf_reading *r;
    CZ_ARRAY(cz_shape_def) parts;
    CZ_ARRAY(cz_pose) poses;
    CZ_ARRAY(cz_vec3) vertices; /* of the meshes that stay as they are */
    cz_indices corners;
} gathering;

/* A mesh file as one element has it. */
typedef struct instance {
    const cz_element *element;
    const cz_mesh *mesh;
    cz_pose pose;
    double scale[3];
} instance;

static cz_status add_part(gathering *work, const cz_element *element, const cz_shape_def *def, cz_pose pose,
                          cz_error *error)
{
    CZ_TRY(cz_xml_blame(element, cz_shape_def_check(def, error), error));
    CZ_NEED(cz_array_push(&work->parts, *def) && cz_array_push(&work->poses, pose));
    return CZ_OK;
}

static cz_status read_size(const cz_element *element, const char *key, size_t count, double *numbers,
                           cz_error *error)
{
    const char *text = NULL;
    CZ_TRY(cz_xml_text(element, key, &text, error));
    return cz_xml_numbers(element, key, count, numbers, error);
}

/* The capsule is an extension that Bullet, Drake and others share. */
static cz_status add_primitive(gathering *work, const cz_element *element, cz_pose pose, cz_error *error)
{
    const char *colon = strchr(element->name, ':');
    const char *name = colon ? colon + 1 : element->name;
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    if (strcmp(name, "box") == 0) {
        def.type = CZ_SHAPE_BOX;
        CZ_TRY(read_size(element, "size", 3, def.size, error));
    } else if (strcmp(name, "sphere") == 0) {
        def.type = CZ_SHAPE_SPHERE;
        CZ_TRY(read_size(element, "radius", 1, &def.radius, error));
    } else if (strcmp(name, "cylinder") == 0 || strcmp(name, "capsule") == 0) {
        def.type = strcmp(name, "capsule") == 0 ? CZ_SHAPE_CAPSULE : CZ_SHAPE_CYLINDER;
        CZ_TRY(read_size(element, "radius", 1, &def.radius, error));
        CZ_TRY(read_size(element, "length", 1, &def.length, error));
    } else {
        return cz_xml_fail(element, error,
                           "unknown geometry <%.80s>; expected box, cylinder, sphere, capsule or mesh",
                           element->name);
    }
    return add_part(work, element, &def, pose, error);
}

static cz_vec3 vertex_of(const instance *placed, size_t index)
{
    const double *own = cz_mesh_vertices(placed->mesh) + 3 * index;
    const double *scale = placed->scale;
    return cz_pose_apply(&placed->pose, (cz_vec3){own[0] * scale[0], own[1] * scale[1], own[2] * scale[2]});
}

/* Of those vertices, or with NULL of the first so many. */
static cz_status add_hull(gathering *work, const instance *placed, const uint32_t *indices, size_t count,
                          cz_error *error)
{
    double *vertices = cz_arena_take(&work->r->arena, count, sizeof(double[3]));
    CZ_NEED(vertices);
    for (size_t i = 0; i < count; i++) {
        cz_vec3_store(vertices + 3 * i, vertex_of(placed, indices ? indices[i] : i));
    }
    cz_shape_def def = {sizeof def, CZ_SHAPE_CONVEX, .vertices = vertices, .vertex_count = count};
    return add_part(work, placed->element, &def, CZ_IDENTITY_POSE, error);
}

/* A mirror would turn the triangles inside out. */
static cz_status add_triangles(gathering *work, const instance *placed, cz_error *error)
{
    size_t count = cz_mesh_triangle_count(placed->mesh);
    if (count == 0) {
        return cz_xml_fail(placed->element, error, "the mesh has no faces, so it can only be a hull");
    }
    uint32_t first = (uint32_t)work->vertices.count;
    for (size_t i = 0; i < cz_mesh_vertex_count(placed->mesh); i++) {
        CZ_NEED(cz_array_push(&work->vertices, vertex_of(placed, i)));
    }
    size_t mirrored = (placed->scale[0] < 0) ^ (placed->scale[1] < 0) ^ (placed->scale[2] < 0);
    for (const uint32_t *corners = cz_mesh_triangles(placed->mesh); count-- > 0; corners += 3) {
        CZ_NEED(cz_array_push(&work->corners, first + corners[0]) &&
                cz_array_push(&work->corners, first + corners[1 + mirrored]) &&
                cz_array_push(&work->corners, first + corners[2 - mirrored]));
    }
    return CZ_OK;
}

static cz_status load(cz_urdf_reading *r, const char *address, instance *placed, cz_error *error)
{
    const char *path = NULL;
    CZ_TRY(cz_urdf_locate(r, address, &path, error));
    uint32_t index = cz_text_index_get(&r->mesh_of_path, path, strlen(path));
    if (index == CZ_NONE) {
        index = (uint32_t)r->meshes.count;
        CZ_NEED(cz_array_push(&r->meshes, NULL) &&
                cz_text_index_put(&r->mesh_of_path, path, strlen(path), index) && cz_urdf_note_file(r, path));
        CZ_TRY(cz_mesh_load(path, &r->meshes.items[index], error));
        const char *doubt = cz_mesh_warning(r->meshes.items[index]);
        CZ_NEED(!doubt || cz_urdf_warn(r, placed->element, "%s: %s", path, doubt));
    }
    placed->mesh = r->meshes.items[index];
    r->mesh_size += cz_mesh_vertex_count(placed->mesh) + cz_mesh_triangle_count(placed->mesh);
    return r->mesh_size <= MOST_MESH_SIZE
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_LIMIT,
                         "the robot's meshes pass the limit of %d vertices and triangles", MOST_MESH_SIZE);
}

/* One number is taken for all three, as Bullet does. */
static cz_status read_scale(const cz_element *element, double *scale, cz_error *error)
{
    scale[0] = 1;
    if (cz_xml_numbers(element, "scale", 1, scale, NULL) == CZ_OK) {
        scale[1] = scale[2] = scale[0];
    } else {
        CZ_TRY(cz_xml_numbers(element, "scale", 3, scale, error));
    }
    return scale[0] != 0 && scale[1] != 0 && scale[2] != 0
               ? CZ_OK
               : cz_xml_fail(element, error, "\"scale\" has a zero; expected factors such as 1 1 1");
}

static cz_status add_mesh(gathering *work, const cz_element *element, cz_pose pose, cz_error *error)
{
    instance placed = {.element = element, .pose = pose};
    const char *address = NULL;
    CZ_TRY(cz_xml_text(element, "filename", &address, error));
    CZ_NEED(cz_urdf_warn_of_slips(work->r, element, CZ_NAMES("scale")));
    CZ_TRY(read_scale(element, placed.scale, error));
    CZ_TRY(cz_xml_blame(element, load(work->r, address, &placed, error), error));
    if (work->r->def.meshes == CZ_SHAPE_MESH) {
        return add_triangles(work, &placed, error);
    }
    if (work->r->def.meshes == CZ_SHAPE_CONVEX) {
        return add_hull(work, &placed, NULL, cz_mesh_vertex_count(placed.mesh), error);
    }
    const uint32_t *starts = cz_mesh_object_starts(placed.mesh);
    for (size_t i = 0; i < cz_mesh_object_count(placed.mesh); i++) {
        CZ_TRY(add_hull(work, &placed, cz_mesh_object_vertices(placed.mesh) + starts[i],
                        starts[i + 1] - starts[i], error));
    }
    return CZ_OK;
}

/* Exporters write an empty one, or a mesh with an empty name, for a link that is only a frame. */
static cz_status add_collision(gathering *work, const cz_element *collision, cz_error *error)
{
    cz_pose pose;
    CZ_NEED(cz_urdf_warn_of_slips(work->r, collision, CZ_NAMES("origin", "geometry")));
    CZ_TRY(cz_urdf_read_origin(work->r, collision, &pose, error));
    const cz_element *geometry = cz_xml_find(collision->first, "geometry");
    const cz_element *element = geometry ? geometry->first : NULL;
    const char *address = cz_xml_attribute(element, "filename");
    if (!element || (address && !address[0])) {
        CZ_NEED(cz_urdf_warn(work->r, collision, "a <collision> has no geometry, and is left out"));
        return CZ_OK;
    }
    const cz_element *another = element->next ? element->next : cz_xml_find(geometry->next, "geometry");
    CZ_NEED(!another || cz_urdf_warn(work->r, another,
                                     "only the first shape of a <collision> counts; give this one its own"));
    return (strcmp(element->name, "mesh") == 0 ? add_mesh : add_primitive)(work, element, pose, error);
}

static bool is_identity(const cz_pose *pose)
{
    return cz_vec3_is_zero(cz_vec3_load(pose->position)) && cz_vec3_is_zero(cz_vec3_load(pose->orientation));
}

/* These two give NULL when memory has run out. */
static const cz_shape_def *keep_parts(const gathering *work)
{
    cz_arena *arena = &work->r->arena;
    size_t count = work->parts.count;
    cz_shape_def def = {
        sizeof def, CZ_SHAPE_COMPOUND, .parts = cz_arena_copy(arena, work->parts.items, count, sizeof def),
        .part_poses = cz_arena_copy(arena, work->poses.items, count, sizeof(cz_pose)), .part_count = count};
    if (!def.parts || !def.part_poses) {
        return NULL;
    }
    return count == 1 && is_identity(def.part_poses) ? def.parts : cz_arena_copy(arena, &def, 1, sizeof def);
}

static const cz_shape_def *keep_triangles(const gathering *work)
{
    cz_arena *arena = &work->r->arena;
    cz_shape_def def = {
        sizeof def,
        CZ_SHAPE_MESH,
        .vertices = cz_arena_copy(arena, work->vertices.items, work->vertices.count, sizeof(cz_vec3)),
        .vertex_count = work->vertices.count,
        .triangles = cz_arena_copy(arena, work->corners.items, work->corners.count, sizeof(uint32_t)),
        .triangle_count = work->corners.count / 3};
    return def.vertices && def.triangles ? cz_arena_copy(arena, &def, 1, sizeof def) : NULL;
}

static cz_status gather(gathering *work, const cz_element *link, cz_error *error)
{
    cz_urdf_reading *r = work->r;
    CZ_NEED(cz_urdf_warn_of_slips(r, link, CZ_NAMES("collision")));
    CZ_EACH_CHILD (collision, link, "collision") {
        CZ_TRY(add_collision(work, collision, error));
    }
    uint32_t index = (uint32_t)r->links.count - 1;
    if (work->corners.count == 0) {
        CZ_NEED(work->parts.count == 0 || (r->links.items[index].shape = keep_parts(work)));
        return CZ_OK;
    }
    CZ_NEED(r->links.items[index].shape = keep_triangles(work));
    if (work->parts.count == 0) {
        return CZ_OK;
    }
    cz_model_link_def rest;
    cz_model_link_def_init(&rest, sizeof rest);
    rest.parent = index;
    rest.extends_parent = true;
    CZ_NEED((rest.name = cz_urdf_join(r, r->links.items[index].name, CZ_PRIMITIVES_SUFFIX)) &&
            (rest.shape = keep_parts(work)));
    return cz_urdf_add_link(r, &rest, link, error);
}

cz_status cz_urdf_read_shapes(cz_urdf_reading *r, const cz_element *link, cz_error *error)
{
    gathering work = {.r = r};
    cz_status status = gather(&work, link, error);
    cz_array_free(&work.parts);
    cz_array_free(&work.poses);
    cz_array_free(&work.vertices);
    cz_array_free(&work.corners);
    return status;
}
