/* Cables and cloth in a lab. */
#ifndef CZ_TESTS_SIM_THIN_LOOM_H
#define CZ_TESTS_SIM_THIN_LOOM_H

#include "tests/sim/deformed/drapery.h"

#define CZ_LOOM_RADIUS 0.01

enum {
    CZ_LOOM_MOST_VERTICES = 256
};

/* A lab of one worker, with ticks of 5 ms. */
cz_lab cz_loom_open(bool weightless);

cz_fabric_def cz_loom_fabric(double drag);

/* Dynamic bodies of 1 kg with new shapes. The cloth is level, and has so many cells each way. */
cz_body_def cz_loom_cable_through(cz_lab *lab, const cz_vec3 *points, size_t count, cz_fabric_def fabric);
cz_body_def cz_loom_cable(cz_lab *lab, cz_vec3 from, cz_vec3 to, size_t count, cz_fabric_def fabric);
cz_body_def cz_loom_cloth(cz_lab *lab, uint32_t cells, double side, cz_vec3 position, cz_fabric_def fabric);

/* With NULL for the point, where the vertex is. */
cz_status cz_loom_try_to_pin(const cz_lab *lab, cz_id id, uint32_t vertex, cz_id anchor, const cz_vec3 *point,
                             cz_error *error);
void cz_loom_pin(const cz_lab *lab, cz_id id, uint32_t vertex, cz_id anchor, const cz_vec3 *point);
cz_status cz_loom_try_to_sew(const cz_lab *lab, cz_id id, uint32_t vertex, cz_id anchor,
                             uint32_t anchor_vertex, cz_error *error);
void cz_loom_unpin(const cz_lab *lab, cz_id id, uint32_t vertex);

/* A cloth that is pinned at its corners. */
cz_id cz_loom_add_hammock(cz_lab *lab, uint32_t cells, double side, cz_vec3 position, cz_fabric_def fabric);

typedef struct cz_loom_places {
    size_t count;
    cz_vec3 at[CZ_LOOM_MOST_VERTICES]; /* in the world frame */
    double lowest, highest;
} cz_loom_places;

cz_loom_places cz_loom_read(cz_lab *lab, cz_id id);

/* Of the last report; 0 for none. */
uint32_t cz_loom_notice(const cz_lab *lab, cz_id id);

/* On b, which must have a row with a. */
cz_vec3 cz_loom_force(const cz_lab *lab, cz_id a, cz_id b);

#endif
