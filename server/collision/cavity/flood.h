/* Finds the walls that meet a triangle, by spreading through the free chambers that it passes (Jund 2010,
 * section 4.3, which has the plane). Only walls that free space within the triangle leads to are found. */
#ifndef CZ_COLLISION_CAVITY_FLOOD_H
#define CZ_COLLISION_CAVITY_FLOOD_H

#include "server/collision/cavity/walk.h"

/* Where an edge of a wall passes through the triangle. */
typedef struct cz_piercing {
    cz_dart wall; /* that edge */
    cz_vec3 point;
    /* When the side from `pivot` to `start` reaches it, as that end goes on to `end`. 1 if the wall has no
     * edge in the triangle. */
    double time;
} cz_piercing;

/* True if a wall meets the triangle other than on its outline or in its plane. `first` is then the earliest.
 */
bool cz_flood(cz_walker *walker, const cz_berth *start, cz_vec3 end, cz_vec3 pivot, cz_piercing *first);

#endif
