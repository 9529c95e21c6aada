#include "server/dynamics/thin/skin.h"

typedef struct search {
    const cz_extent *extent;
    cz_indices *found;
} search;

static bool take(void *context, uint32_t index, const cz_tri *tri)
{
    const search *wanted = context;
    cz_extent own = cz_extent_around(tri->at, 3);
    return !cz_extents_meet(&own, wanted->extent) || cz_array_push(wanted->found, index);
}

bool cz_skin_find(const cz_obstacle_skin *skin, const cz_extent *extent, cz_indices *triangles)
{
    cz_effort effort = 0;
    return skin->octree ? cz_octree_find(skin->octree, extent, triangles)
                        : cz_mesh_near(skin->mesh, extent->low, extent->high, take,
                                       &(search){extent, triangles}, &effort);
}
