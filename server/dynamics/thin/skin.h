/* An obstacle's triangles, in its frame. */
#ifndef CZ_DYNAMICS_THIN_SKIN_H
#define CZ_DYNAMICS_THIN_SKIN_H

#include "server/collision/mesh/mesh.h"
#include "server/dynamics/thin/work.h"

static inline void cz_skin_corners(const cz_obstacle_skin *skin, uint32_t triangle, uint32_t *corners)
{
    if (skin->mesh->field.heights) {
        cz_field_corners(&skin->mesh->field, triangle, corners);
    } else {
        __builtin_memcpy(corners, skin->mesh->triangles[triangle].corners, sizeof(uint32_t[3]));
    }
}

static inline cz_vec3 cz_skin_velocity(const cz_rig_work *work, const cz_obstacle_skin *skin, uint32_t vertex)
{
    return skin->earlier
               ? cz_scale(cz_sub(skin->mesh->vertices[vertex], skin->earlier[vertex]), 1 / work->whole)
               : (cz_vec3){0, 0, 0};
}

/* At the start (0) or the end (1) of the try. */
static inline cz_vec3 cz_skin_vertex(const cz_rig_work *work, const cz_obstacle_skin *skin, uint32_t vertex,
                                     int when)
{
    if (skin->earlier) {
        return cz_add_scaled(skin->earlier[vertex], cz_skin_velocity(work, skin, vertex),
                             work->gone + when * work->h);
    }
    return skin->mesh->field.heights ? cz_field_vertex(&skin->mesh->field, vertex)
                                     : skin->mesh->vertices[vertex];
}

/* Appends, once each and in no set order, the triangles whose extents meet this one at the end of the step.
 * False when memory has run out. */
bool cz_skin_find(const cz_obstacle_skin *skin, const cz_extent *extent, cz_indices *triangles);

#endif
