/* What cz_mesh_near_box, cz_mesh_along and cz_mesh_walk do for the view of a deformed mesh. */
#ifndef CZ_COLLISION_MESH_SOFT_PROBES_H
#define CZ_COLLISION_MESH_SOFT_PROBES_H

#include "server/collision/mesh/walk.h"

bool cz_soft_near_box(const struct cz_soft *soft, const cz_obb *box, double reach, cz_triangle_visitor *visit,
                      void *context, cz_effort *effort);
bool cz_soft_along(const struct cz_soft *soft, const cz_ray *ray, const cz_obb *carried, double reach,
                   cz_triangle_visitor *visit, void *context, cz_effort *effort);

/* Only against a box. Unless the nearest come first, the triangles come in order of index. */
void cz_soft_walk(cz_mesh_walk *near);

#endif
