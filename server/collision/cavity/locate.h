/* Finds where a point is when no walk has brought it there. */
#ifndef CZ_COLLISION_CAVITY_LOCATE_H
#define CZ_COLLISION_CAVITY_LOCATE_H

#include "server/collision/cavity/walk.h"

/* Holds all that is within `reach` of the points. */
cz_box cz_box_around(const cz_vec3 *points, size_t count, double reach);

/* False if the point is not in free space. It first tries a walk from `near`, which may be NULL. */
bool cz_cavity_locate(cz_walker *walker, cz_vec3 point, const cz_berth *near, cz_berth *berth);

/* For a cavity as built: refuses one in which parts that no face joins lie in each other, as when Gmsh has
 * meshed a room and its obstacle each by itself. */
cz_status cz_cavity_check_parts(cz_cavity *cavity, cz_error *error);

/* For a berth in a cavity that has since been deformed or edited, of which only the position and the cell
 * need be right. Puts it where a walk to its old position is to start: there already, or at the centre of its
 * cell, or of the nearest free one if that is now an obstacle. With none in reach it is buried. */
void cz_berth_restart(cz_walker *walker, cz_berth *berth);

#endif
