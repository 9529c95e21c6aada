#include "server/collision/mesh/mesh.h"

#include <string.h>

#include "server/collision/classes.h"

/* Only the corners of triangles count, since a file may hold vertices that none uses. */
static void measure(cz_mesh *mesh)
{
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    size_t corners = 3 * (size_t)mesh->triangle_count;
    for (size_t i = 0; i < corners; i++) {
        double at[3];
        cz_vec3_store(at, mesh->vertices[mesh->triangles[i / 3].corners[i % 3]]);
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = cz_lesser(at[axis], low[axis]);
            high[axis] = cz_greater(at[axis], high[axis]);
        }
    }
    mesh->centre = cz_scale(cz_add(cz_vec3_load(high), cz_vec3_load(low)), 0.5);
    mesh->half = cz_scale(cz_sub(cz_vec3_load(high), cz_vec3_load(low)), 0.5);
    double farthest = 0;
    for (size_t i = 0; i < corners; i++) {
        cz_vec3 arm = cz_sub(mesh->vertices[mesh->triangles[i / 3].corners[i % 3]], mesh->centre);
        farthest = cz_greater(cz_dot(arm, arm), farthest);
    }
    mesh->extent = sqrt(farthest);
    mesh->diameter = 2 * (mesh->extent + mesh->radius);
}

bool cz_mesh_build(cz_mesh *mesh, const cz_shape_def *def)
{
    mesh->vertex_count = (uint32_t)def->vertex_count;
    mesh->triangle_count = (uint32_t)def->triangle_count;
    mesh->radius = def->thickness / 2;
    mesh->self_collision = def->self_collision;
    mesh->accelerator = def->accelerator;
    mesh->vertices = cz_allocate(def->vertex_count, sizeof *mesh->vertices);
    mesh->triangles = cz_allocate(def->triangle_count, sizeof *mesh->triangles);
    if (!mesh->vertices || !mesh->triangles) {
        return false;
    }
    memcpy(mesh->vertices, def->vertices, def->vertex_count * sizeof *mesh->vertices);
    memcpy(mesh->triangles, def->triangles, def->triangle_count * sizeof *mesh->triangles);
    measure(mesh);
    return cz_mesh_find_shells(mesh) && cz_mesh_build_tree(mesh);
}

static bool build_cable(cz_mesh *mesh, const cz_shape_def *def, cz_shape_def *links, double *volume)
{
    const cz_vec3 *vertices = (const cz_vec3 *)def->vertices;
    cz_vec3 *straight = mesh->thin->straight;
    cz_triangle *triangles = cz_allocate(def->vertex_count - 1, sizeof *triangles);
    for (uint32_t i = 0; triangles && i + 1 < def->vertex_count; i++) {
        triangles[i] = (cz_triangle){{i, i + 1, i + 1}};
        straight[i + 1].x = straight[i].x + cz_length(cz_sub(vertices[i + 1], vertices[i]));
    }
    *volume = M_PI * def->radius * def->radius * straight[def->vertex_count - 1].x;
    links->triangles = (const uint32_t *)triangles;
    links->triangle_count = def->vertex_count - 1;
    links->thickness = 2 * def->radius;
    bool built = triangles && cz_mesh_build(mesh, links);
    cz_free(triangles);
    return built;
}

bool cz_thin_mesh_build(cz_mesh *mesh, const cz_shape_def *def, double *volume)
{
    bool cable = def->type == CZ_SHAPE_CABLE;
    cz_shape_def plain = *def;
    plain.self_collision = def->fabric->self_collision;
    cz_thin_mesh *thin = mesh->thin =
        cz_allocate(1, sizeof *thin + cable * def->vertex_count * sizeof(cz_vec3));
    if (!thin || !(cable ? build_cable(mesh, def, &plain, volume) : cz_mesh_build(mesh, &plain))) {
        return false;
    }
    for (uint32_t i = 0; !cable && i < mesh->triangle_count; i++) {
        cz_tri tri = cz_mesh_triangle(mesh, i);
        *volume +=
            mesh->radius * cz_length(cz_cross(cz_sub(tri.at[1], tri.at[0]), cz_sub(tri.at[2], tri.at[0])));
    }
    thin->fabric = *def->fabric;
    thin->def = *def;
    thin->def.fabric = &thin->fabric;
    thin->def.vertices = (const double *)mesh->vertices;
    thin->def.triangles = cable ? NULL : (const uint32_t *)mesh->triangles;
    return true;
}

void cz_mesh_release(cz_mesh *mesh)
{
    cz_free(mesh->thin);
    cz_free(mesh->vertices);
    cz_free(mesh->triangles);
    cz_free(mesh->roles);
    cz_free(mesh->nodes);
    cz_free(mesh->order);
    cz_free(mesh->field.heights);
    for (uint32_t i = 0; i < mesh->field.level_count; i++) {
        cz_free(mesh->field.levels[i].spans);
    }
}

bool cz_mesh_near(const cz_mesh *mesh, cz_vec3 low, cz_vec3 high, cz_triangle_visitor *visit, void *context,
                  cz_effort *effort)
{
    static cz_near_box_routine *const near_box[2] = CZ_BOTH_BUILDS(cz_mesh_near_box);
    double from[3];
    double to[3];
    double half[3];
    cz_vec3_store(from, cz_sub(low, mesh->centre));
    cz_vec3_store(to, cz_sub(high, mesh->centre));
    cz_vec3_store(half, mesh->half);
    cz_obb box = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 0; i < 3; i++) {
        /* Cut down to the mesh, a box of any size keeps its digits. */
        double limit = half[i] + mesh->extent + CZ_MIN_SIZE;
        double start = cz_clamp(from[i], -limit, limit);
        double end = cz_clamp(to[i], -limit, limit);
        box.centre[i] = (float)((start + end) / 2);
        box.half[i] = (float)((end - start) / 2);
    }
    return near_box[cz_simd_enabled()](mesh, &box, 0, visit, context, effort);
}
