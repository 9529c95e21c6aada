/* A step keeps things from crossing, but cannot tell how to part what starts crossed. */
#include "server/base/error.h"
#include "server/collision/mesh/triangle.h"
#include "server/dynamics/thin/work.h"

static cz_tri tri_of_edge(const cz_rig *rig, uint32_t obstacle, const cz_thin_edge *edge)
{
    cz_vec3 last = cz_place_seen_by(rig->work, obstacle, edge->ends[1], 0);
    return (cz_tri){{cz_place_seen_by(rig->work, obstacle, edge->ends[0], 0), last, last}};
}

static cz_extent extent_of(const cz_tri *tri)
{
    return cz_extent_join(
        cz_extent_join((cz_extent){tri->at[0], tri->at[0]}, (cz_extent){tri->at[1], tri->at[1]}),
        (cz_extent){tri->at[2], tri->at[2]});
}

static bool has_corner(const uint32_t *corners, uint32_t particle)
{
    return corners[0] == particle || corners[1] == particle || corners[2] == particle;
}

/* With CZ_NONE, the mesh is the rig's own faces. */
static cz_status check_edges_against(const cz_rig *rig, uint32_t obstacle, const cz_octree *mesh,
                                     cz_error *error)
{
    cz_indices *found = &rig->work->candidates.found;
    for (size_t index = 0; index < rig->edges.count; index++) {
        const uint32_t *ends = rig->edges.items[index].ends;
        cz_tri edge = tri_of_edge(rig, obstacle, &rig->edges.items[index]);
        cz_extent extent = extent_of(&edge);
        found->count = 0;
        CZ_NEED(cz_octree_find(mesh, &extent, found));
        for (size_t i = 0; i < found->count; i++) {
            const uint32_t *corners = mesh->corners + 3 * (size_t)found->items[i];
            cz_tri face = {
                {mesh->vertices[corners[0]], mesh->vertices[corners[1]], mesh->vertices[corners[2]]}};
            bool joined =
                obstacle == CZ_NONE && (has_corner(corners, ends[0]) || has_corner(corners, ends[1]));
            if (!joined && cz_tris_overlap(&edge, &face)) {
                return cz_fail_at(
                    error, CZ_ERROR_INVALID, ends[0],
                    "it starts crossed: the edge from particle %u to %u goes through triangle %u of %s",
                    ends[0], ends[1], found->items[i], obstacle == CZ_NONE ? "a sheet" : "an obstacle");
            }
        }
    }
    return CZ_OK;
}

static cz_status check_own_faces(const cz_rig *rig, cz_error *error)
{
    uint32_t *corners = cz_allocate(rig->faces.count, sizeof(uint32_t[3]));
    for (size_t i = 0; corners && i < 3 * rig->faces.count; i++) {
        corners[i] = rig->faces.items[i / 3].corners[i % 3];
    }
    cz_octree faces = {0};
    bool built = corners && cz_octree_build(&faces, rig->work->starts.items, corners, rig->faces.count,
                                            cz_octree_depth_for(rig->faces.count));
    cz_status status = built ? check_edges_against(rig, CZ_NONE, &faces, error) : cz_fail_memory(error);
    cz_octree_free(&faces);
    cz_free(corners);
    return status;
}

cz_status cz_rig_check(cz_rig *rig, cz_error *error)
{
    CZ_NEED(cz_rig_prepare(rig, 0));
    CZ_TRY(rig->faces.count ? check_own_faces(rig, error) : CZ_OK);
    for (uint32_t i = 0; i < rig->obstacles.count; i++) {
        CZ_TRY(rig->obstacles.items[i].mesh ? check_edges_against(rig, i, rig->obstacles.items[i].mesh, error)
                                            : CZ_OK);
    }
    CZ_NEED(cz_candidates_find(rig, false));
    const cz_candidates *all = &rig->work->candidates;
    if (all->too_many) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "it starts crumpled: too many of its parts are within its thickness of each other");
    }
    for (size_t i = 0; i < all->pairs.count; i++) {
        cz_thin_pair pair = all->pairs.items[i];
        cz_touch touch;
        if (!cz_thin_pair_has_obstacle(&pair) && pair.distance <= 0 &&
            cz_thin_pair_measure(rig, &pair, INFINITY, &touch)) {
            return cz_fail_at(error, CZ_ERROR_INVALID, touch.particles[0],
                              "it starts crossed: it meets itself near particles %u and %u",
                              touch.particles[0], touch.particles[3]);
        }
    }
    return CZ_OK;
}
