/* Cavities and mobiles in a lab. */
#ifndef CZ_TESTS_SIM_CAVITIES_BURROW_H
#define CZ_TESTS_SIM_CAVITIES_BURROW_H

#include <collizone/cavity.h>

#include "server/base/volume.h"
#include "tests/sim/deformed/drapery.h"

/* Unit boxes round the origin, for the caller to free. */
cz_volume_draft cz_burrow_grid(uint32_t x, uint32_t y, uint32_t z);

/* Kinematic bodies with new shapes. A mobile is a cloud, a cable or, with 8 vertices, a cube's mesh. */
cz_body_def cz_burrow_cavity(cz_lab *lab, const cz_volume_draft *draft);
cz_body_def cz_burrow_mobile(cz_lab *lab, cz_shape_type type, const cz_vec3 *vertices, size_t count,
                             cz_vec3 position);

cz_mobile_def cz_burrow_settings(cz_id cavity, cz_mobile_model model);

/* A loop has 4 vertices, or is NULL. */
cz_status cz_burrow_carve(const cz_lab *lab, cz_id cavity, cz_carving_kind kind, const uint32_t *cells,
                          size_t count, const uint32_t *loop, cz_error *error);

/* In the world frame. */
cz_vec3 cz_burrow_vertex(cz_lab *lab, cz_id id, size_t vertex);

#endif
