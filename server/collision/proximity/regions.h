/* A cut through a body's tree at its topmost nodes that are smaller than a radius, or are leaves. Two regions
 * make a niche for the search. */
#ifndef CZ_COLLISION_PROXIMITY_REGIONS_H
#define CZ_COLLISION_PROXIMITY_REGIONS_H

#include "server/collision/proximity/atlas.h"

typedef CZ_ARRAY(cz_branch) cz_branches;

typedef struct cz_regions {
    const cz_atlas *atlas;
    float radius;
    cz_branches branches; /* in order of place */
    cz_indices firsts;    /* their places again, close together */
} cz_regions;

/* Fills a zeroed one. False when memory has run out; free it in either case. */
bool cz_regions_cut(cz_regions *regions, const cz_atlas *atlas, double radius);
void cz_regions_free(cz_regions *regions);

CZ_INLINE uint32_t cz_region_of(const cz_regions *regions, uint32_t place)
{
    const uint32_t *from = regions->firsts.items;
    for (size_t count = regions->firsts.count; count > 1; count -= count / 2) {
        from += from[count / 2] <= place ? count / 2 : 0;
    }
    return (uint32_t)(from - regions->firsts.items);
}

/* Replaces the list with the topmost branches that are smaller than `radius`, or are leaves, and whose boxes
 * are within `reach` of a point of the body's frame. False when memory has run out. */
bool cz_branches_near(const cz_atlas *atlas, cz_vec3 point, double radius, double reach, cz_branches *found);

#endif
