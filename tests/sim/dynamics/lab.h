/* Small experiments with dynamic bodies, on a simulated cluster. Any refusal fails the test. */
#ifndef CZ_TESTS_SIM_DYNAMICS_LAB_H
#define CZ_TESTS_SIM_DYNAMICS_LAB_H

#include <string.h>

#include "server/base/vec3.h"
#include "tests/sim/cluster.h"
#include "tests/support/test.h"

#define CZ_LAB_GRAVITY 9.81
#define CZ_LAB_WORLD 1

typedef struct cz_lab {
    cz_sim *sim;
    cz_service *service;
    cz_world *world;
    cz_report *report; /* of the last tick */
} cz_lab;

typedef struct cz_lab_body {
    cz_vec3 position, velocity, spin;
    cz_mat3 rotation;
    double mass;
    bool asleep;
} cz_lab_body;

/* The defaults, on every worker. */
cz_world_def cz_lab_settings(void);
cz_world_def cz_lab_weightless(void);

cz_lab cz_lab_open(cz_world_def settings, uint32_t workers);
void cz_lab_close(cz_lab *lab);

/* A dynamic body with a new shape. The sizes are a box's, an ellipsoid's, or else the radius and the length.
 */
cz_body_def cz_lab_def(cz_lab *lab, cz_shape_type type, cz_vec3 sizes, cz_vec3 position);
cz_body_def cz_lab_ball(cz_lab *lab, double radius, cz_vec3 position);
cz_body_def cz_lab_cube(cz_lab *lab, double edge, cz_vec3 position);

/* A static plane through the origin. */
cz_body_def cz_lab_floor(cz_lab *lab);

void cz_lab_turn(cz_body_def *def, cz_vec3 axis, double degrees);
cz_id cz_lab_add(cz_lab *lab, cz_body_def def);
void cz_lab_change(cz_lab *lab, cz_id id, cz_body_def def, uint32_t fields);

/* A NULL vector is left as it is. */
void cz_lab_move(cz_lab *lab, cz_id id, const cz_vec3 *position, const cz_vec3 *velocity);

/* For one body, and with no columns yet. */
cz_push_def cz_lab_push_of(const cz_id *id);

void cz_lab_run(cz_lab *lab, int ticks);
cz_lab_body cz_lab_read(cz_lab *lab, cz_id id);

/* The last report's row for a pair, or -1. */
int cz_lab_row(const cz_lab *lab, cz_id a, cz_id b);

#define ck_assert_near(value, expected, share)                                                               \
    ck_assert_double_eq_tol(value, expected, (share)*fabs(expected))

#endif
