#include "server/collision/proximity/atlas.h"

#include "server/collision/classes.h"

bool cz_atlas_fits(const cz_geometry *geometry)
{
    return geometry->class == CZ_CLASS_MESH && geometry->mesh->vertices;
}

/* A corner that repeats an earlier one of its triangle adds nothing to a fan. */
static bool is_new_corner(const cz_atlas *atlas, uint32_t place, int corner)
{
    bool is_new = !atlas->is_cloud;
    for (int before = 0; before < corner; before++) {
        is_new &= cz_atlas_corner(atlas, place, before) != cz_atlas_corner(atlas, place, corner);
    }
    return is_new;
}

static bool find_fans(cz_atlas *atlas)
{
    const cz_mesh *mesh = atlas->mesh;
    uint32_t *starts = atlas->fan_starts;
    for (uint32_t side = 0; side < 3 * mesh->triangle_count; side++) {
        starts[cz_atlas_corner(atlas, side / 3, (int)(side % 3))] +=
            is_new_corner(atlas, side / 3, (int)(side % 3));
    }
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        starts[vertex + 1] += starts[vertex];
    }
    atlas->fans = cz_allocate(starts[mesh->vertex_count], sizeof *atlas->fans);
    for (uint32_t side = 3 * mesh->triangle_count; atlas->fans && side-- > 0;) {
        if (is_new_corner(atlas, side / 3, (int)(side % 3))) {
            atlas->fans[--starts[cz_atlas_corner(atlas, side / 3, (int)(side % 3))]] = side / 3;
        }
    }
    return atlas->fans;
}

static double area_at(const cz_atlas *atlas, uint32_t place)
{
    cz_tri tri = cz_atlas_triangle(atlas, atlas->mesh->vertices, place);
    return cz_length(cz_cross(cz_sub(tri.at[1], tri.at[0]), cz_sub(tri.at[2], tri.at[0]))) / 2;
}

/* Where there is no area, as in a cloud, each triangle counts the same. */
static void find_quantiles(cz_atlas *atlas)
{
    uint32_t count = atlas->mesh->triangle_count;
    for (uint32_t place = 0; place < count; place++) {
        atlas->area += area_at(atlas, place);
    }
    double whole = atlas->area > 0 ? atlas->area : count;
    double sum = 0;
    uint32_t next = 1;
    for (uint32_t place = 0; place < count; place++) {
        sum += atlas->area > 0 ? area_at(atlas, place) : 1;
        while (next <= CZ_QUANTILES && (sum > whole * next / CZ_QUANTILES || place == count - 1)) {
            atlas->quantiles[next++] = place;
        }
    }
    atlas->quantiles[CZ_QUANTILES] = count - 1;
}

cz_atlas *cz_atlas_create(const cz_geometry *geometry)
{
    const cz_mesh *mesh = geometry->mesh;
    cz_atlas *atlas = cz_allocate(1, sizeof *atlas);
    if (!atlas) {
        return NULL;
    }
    *atlas = (cz_atlas){.mesh = mesh, .patches = geometry->patches, .is_cloud = geometry->is_cloud};
    atlas->triangles = cz_allocate(mesh->triangle_count, sizeof *atlas->triangles);
    atlas->places = cz_allocate(mesh->triangle_count, sizeof *atlas->places);
    atlas->welded = cz_allocate(mesh->vertex_count, sizeof *atlas->welded);
    atlas->fan_starts = cz_allocate((size_t)mesh->vertex_count + 1, sizeof *atlas->fan_starts);
    bool made = atlas->triangles && atlas->places && atlas->welded && atlas->fan_starts &&
                cz_mesh_weld(mesh, atlas->welded);
    for (uint32_t place = 0; made && place < mesh->triangle_count; place++) {
        atlas->triangles[place] = mesh->triangles[mesh->order[place]];
        atlas->places[mesh->order[place]] = place;
    }
    if (!made || !find_fans(atlas) || !cz_atlas_find_cones(atlas)) {
        cz_atlas_free(atlas);
        return NULL;
    }
    find_quantiles(atlas);
    return atlas;
}

void cz_atlas_free(cz_atlas *atlas)
{
    if (atlas) {
        cz_free(atlas->triangles);
        cz_free(atlas->places);
        cz_free(atlas->welded);
        cz_free(atlas->fan_starts);
        cz_free(atlas->fans);
        cz_free(atlas->cones);
        cz_free(atlas);
    }
}
