/* Rigs after those of Raghupathi's thesis, for the tests and the benchmark. A failure aborts. */
#ifndef CZ_TESTS_SUPPORT_THIN_RIGS_H
#define CZ_TESTS_SUPPORT_THIN_RIGS_H

#include "server/dynamics/thin/weave.h"

#define CZ_TEST_GRAVITY 10.0

extern const cz_fabric cz_test_cloth;

cz_rig cz_test_rig(cz_response response);

void cz_test_add_straight_cable(cz_rig *rig, cz_vec3 from, cz_vec3 to, size_t count, const cz_fabric *fabric);

/* `side` by `side` particles from a corner, along two vectors that span the whole. */
void cz_test_add_grid(cz_rig *rig, cz_vec3 corner, cz_vec3 across, cz_vec3 along, uint32_t side,
                      const cz_fabric *fabric);

/* These return the obstacle, until the next is added. Its shape lasts until cz_test_free_rig. */
cz_obstacle *cz_test_add_convex(cz_rig *rig, cz_shape_def def, cz_vec3 position);
cz_obstacle *cz_test_add_floor(cz_rig *rig);
cz_obstacle *cz_test_add_mesh(cz_rig *rig, const cz_shape_def *def);

/* A wheel about the y axis, with a groove, of 2 * around * across triangles. */
cz_obstacle *cz_test_add_pulley(cz_rig *rig, double radius, uint32_t around, uint32_t across);

/* Four rows of 100: the vessel, which is pinned, two of the mesentery, and the intestine. */
void cz_test_add_intestine(cz_rig *rig);

/* Returns whether anything starts crossed. */
bool cz_test_is_crossed(cz_rig *rig);

void cz_test_free_rig(cz_rig *rig);

/* Of primitives that share no particle, on straight paths from `before`; and with obstacles' meshes that
 * stand. */
size_t cz_test_count_crossings(const cz_rig *rig, const cz_vec3 *before);

void cz_test_require_memory(bool there_was_enough);

#endif
