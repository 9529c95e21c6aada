/* A seeded robot of every kind of joint and shape among every kind of obstacle, and its answers by brute
 * force. */
#ifndef CZ_TESTS_SIM_ROBOTS_WORKSHOP_H
#define CZ_TESTS_SIM_ROBOTS_WORKSHOP_H

#include <collizone/robot.h>

#include "tests/sim/cluster.h"

enum {
    CZ_WORKSHOP_LINKS = 8,
    CZ_WORKSHOP_BODIES = 24
};

typedef struct cz_fitting {
    cz_id id;
    cz_shape *shape;
    uint32_t link; /* that carries it, or CZ_NO_LINK */
    cz_pose pose;  /* in that one's frame, or the world's */
} cz_fitting;

typedef struct cz_workshop {
    cz_sim *sim;
    cz_service *service;
    cz_world *world;
    cz_model *model; /* of the robot "arm" */
    cz_pose base;
    size_t width;
    bool has_meshes;
    cz_fitting fittings[CZ_WORKSHOP_BODIES];
    size_t count;
    bool ignored[CZ_WORKSHOP_BODIES][CZ_WORKSHOP_BODIES];
} cz_workshop;

/* The same seed gives the same world on any number of workers. Every other one has meshes. */
cz_workshop *cz_workshop_open(uint64_t seed, uint32_t workers);
void cz_workshop_close(cz_workshop *shop);

/* Configurations within the limits, for the caller to free. */
double *cz_workshop_draw(const cz_workshop *shop, uint64_t seed, size_t count);

typedef struct cz_least {
    double distance, tolerance;
    cz_id ids[2];
} cz_least;

/* Over every pair that counts, or with `only` over that pair alone. */
cz_least cz_workshop_least(const cz_workshop *shop, const double *values, const cz_id *only);

cz_check_def cz_workshop_check(size_t count, const double *values, double clearance);

#endif
