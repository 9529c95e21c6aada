/* Closed surfaces for mobiles. */
#ifndef CZ_TESTS_SUPPORT_CAVITY_SURFACES_H
#define CZ_TESTS_SUPPORT_CAVITY_SURFACES_H

#include "server/collision/cavity/wiring.h"

/* Corner i has the high x, y and z where i has bit 0, 1 and 2. */
extern const uint32_t cz_cube_triangles[36];

/* Both are round the origin, and false when memory has run out. */
bool cz_wire_cube(double side, cz_wiring *wiring);
bool cz_wire_ring(double radius, double thickness, uint32_t along, uint32_t round, cz_wiring *wiring);

#endif
