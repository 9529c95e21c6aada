/* Changes to a cavity (Jund 2010, section 3.4). Each is taken whole or not at all. Cells keep their numbers,
 * and a split's new cell takes the next. After each, every mobile in it needs cz_mobile_follow. */
#ifndef CZ_COLLISION_CAVITY_EDITS_H
#define CZ_COLLISION_CAVITY_EDITS_H

#include "server/collision/cavity/map.h"

/* x y z for each vertex. */
cz_status cz_cavity_deform(cz_cavity *cavity, const double *vertices, cz_error *error);

cz_status cz_cavity_set_obstacles(cz_cavity *cavity, const uint32_t *cells, size_t count, bool obstacle,
                                  cz_error *error);

/* Unsews or sews the faces between each two cells. A cut is a wall with no thickness. */
cz_status cz_cavity_set_cuts(cz_cavity *cavity, const uint32_t *pairs, size_t pair_count, bool cut,
                             cz_error *error);

/* The first cell takes in the second. */
cz_status cz_cavity_merge(cz_cavity *cavity, uint32_t kept, uint32_t lost, cz_error *error);

/* Puts a face through a loop of the cell's vertices, which goes along its edges or across its faces. The new
 * cell is on the side from which the loop turns anticlockwise. */
cz_status cz_cavity_split(cz_cavity *cavity, uint32_t cell, const uint32_t *loop, size_t count,
                          cz_error *error);

#endif
