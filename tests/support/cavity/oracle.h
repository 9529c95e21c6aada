/* Brute force on a cavity's triangles. It reads only their corners, cells and cuts, and none of the map's
 * links, walls or predicates. Its determinants are long doubles, and so exact where coordinates have up to 19
 * bits. */
#ifndef CZ_TESTS_SUPPORT_CAVITY_ORACLE_H
#define CZ_TESTS_SUPPORT_CAVITY_ORACLE_H

#include "server/collision/cavity/mobile.h"

typedef struct cz_oracle_wall {
    cz_vec3 low, high;
    cz_vec3 corners[3]; /* anticlockwise as seen from the wall's side */
    uint32_t vertices[3];
    uint32_t cell, face;
} cz_oracle_wall;

/* A zeroed one is empty. */
typedef CZ_ARRAY(cz_oracle_wall) cz_oracle;

void cz_oracle_find_walls(cz_oracle *oracle, const cz_cavity *cavity);

/* For the same walls at new vertices. */
void cz_oracle_move_walls(cz_oracle *oracle, const cz_cavity *cavity);

typedef struct cz_verdict_on_move {
    const cz_oracle_wall *wall; /* the first that it goes strictly through, or NULL */
    double time;
    bool degenerate; /* it also touches an edge of a wall, or starts or ends on one */
} cz_verdict_on_move;

cz_verdict_on_move cz_oracle_move(const cz_oracle *oracle, cz_vec3 from, cz_vec3 to);

/* Whether an edge of either goes strictly through the other, for any wall. */
bool cz_oracle_meets_triangle(const cz_oracle *oracle, const cz_vec3 *triangle);

/* With its boundary. */
bool cz_oracle_cell_holds(const cz_cavity *cavity, uint32_t cell, cz_vec3 point);

double cz_oracle_volume(const cz_cavity *cavity);

/* How many particles are not in the free cell that they name, and how many pieces of edges go through a wall.
 */
size_t cz_oracle_count_faults(const cz_oracle *oracle, const cz_cavity *cavity, const cz_mobile *mobile);

#endif
