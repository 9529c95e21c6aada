/* How many substeps a body needs, and which choices cannot be stable. */
#ifndef CZ_PROTO_SUBSTEPS_H
#define CZ_PROTO_SUBSTEPS_H

#include "proto/limits.h"
#include "proto/shape.h"

/* Radians of its swing on one contact that a body goes through in one step of its integrator, at the default
 * stiffness. An explicit step allows 2, and a body in a pile swings up to three times as fast. */
#define CZ_SWING_A_STEP 0.4

/* What a body's owner chose. */
typedef struct cz_heft {
    double mass, density, stiffness, rate;
} cz_heft;

/* Whether contacts move the body, or its owner is told their force. */
static inline bool cz_feels_forces(cz_motion motion, double mass, double stiffness)
{
    return motion == CZ_MOTION_DYNAMIC || (motion == CZ_MOTION_KINEMATIC && (mass > 0 || stiffness > 0));
}

/* What one body asks of its world. All zero for one that feels no forces. */
typedef struct cz_demand {
    uint16_t substeps;
    uint16_t for_size;   /* those that its size alone asks for, at the default stiffness */
    uint16_t mass_class; /* rises by one for each factor of the root of 2; only with the above */
} cz_demand;

enum {
    CZ_MASS_CLASSES = 1000
};

/* How many of a world's bodies have each value. */
typedef struct cz_demands {
    uint32_t substeps[CZ_MAX_SUBSTEPS + 1], for_size[CZ_MAX_SUBSTEPS + 1], mass_classes[CZ_MASS_CLASSES + 1];
    bool changed;
    uint32_t total;
} cz_demands;

/* A failure's message goes after "body N ". */
cz_status cz_demand_of(const cz_pb_world_settings *settings, const cz_pb_shape *shape, cz_girth girth,
                       cz_motion motion, const cz_heft *heft, cz_demand *demand, cz_error *error);

/* Adds a body's demand, or with a `sign` of -1 takes it away. */
void cz_demands_count(cz_demands *demands, cz_demand demand, int sign);

/* The substeps of a tick, or 0 if no body feels forces. */
uint32_t cz_demands_substeps(cz_demands *demands, const cz_pb_world_settings *settings);

#endif
