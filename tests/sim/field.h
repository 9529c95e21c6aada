/* Many balls on a simulated cluster, which a test slides about. */
#ifndef CZ_TESTS_SIM_FIELD_H
#define CZ_TESTS_SIM_FIELD_H

#include "tests/sim/cluster.h"
#include "tests/support/balls.h"

typedef struct cz_field {
    cz_sim *sim;
    cz_service *service;
    cz_world *world;
    size_t count;
    cz_id *ids;
    double *positions;
} cz_field;

cz_field cz_field_open(uint32_t workers);

cz_world *cz_field_create_world(const cz_field *in, const char *name, bool spread, cz_clock clock);

/* More balls of one size, at random in a cube that begins at the origin. */
void cz_field_scatter(cz_field *in, size_t count, double radius, double side);

cz_field cz_field_open_crowd(uint32_t workers, size_t count);

void cz_field_close(cz_field *done);

/* Slides the first bodies along x, runs a tick, and returns the hash of its report. The traffic is that
 * tick's. */
uint64_t cz_field_slide(cz_field *in, size_t count, double way);

#endif
