/* Chooses the size of a world's zones by what a tick would cost with each. */
#ifndef CZ_COORDINATOR_ZONE_SIZE_H
#define CZ_COORDINATOR_ZONE_SIZE_H

#include "server/base/error.h"

typedef struct cz_sample {
    double position[3];
    double width; /* with the world's margin */
} cz_sample;

/* From the moving bodies. */
cz_status cz_choose_zone_size(const cz_sample *bodies, size_t count, size_t workers, double *size,
                              cz_error *error);

#endif
