/* Deformed bodies in a lab. */
#ifndef CZ_TESTS_SIM_DEFORMED_DRAPERY_H
#define CZ_TESTS_SIM_DEFORMED_DRAPERY_H

#include "server/worker/share.h"
#include "tests/sim/dynamics/lab.h"
#include "tests/support/soups.h"

/* A kinematic body with a new shape. */
cz_body_def cz_lab_mesh(cz_lab *lab, cz_shape_def shape, cz_vec3 position);

cz_status cz_lab_try_to_deform(const cz_lab *lab, cz_id id, const double *vertices, size_t count,
                               cz_error *error);

/* Gives a body the vertices of cz_soup_ripple, or those of the soup raised by a height. */
void cz_lab_ripple(const cz_lab *lab, cz_id id, const cz_soup *soup, double height, double phase);
void cz_lab_raise(const cz_lab *lab, cz_id id, const cz_soup *soup, double height);

/* Exports the world, and goes on with an import of it that is named for the tick, of which there may be 60.
 */
void cz_lab_carry_on_as_a_copy(cz_lab *lab, int tick);

/* One tick, at some moment of which that worker is lost, unless it is 0. */
void cz_lab_run_losing(cz_lab *lab, cz_node worker);

/* Over all the workers that have vertices of the body. */
uint64_t cz_lab_refits(const cz_lab *lab, cz_id id);

#endif
