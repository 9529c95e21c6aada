/* Distances by trying every two triangles or points. It shares no code with what it checks. */
#ifndef CZ_TESTS_SUPPORT_PROXIMITY_ORACLE_H
#define CZ_TESTS_SUPPORT_PROXIMITY_ORACLE_H

#include <collizone/types.h>

#include "server/base/vec3.h"

/* A definition with no triangles stands for its points. */
typedef struct cz_posed {
    const cz_shape_def *def;
    cz_pose pose;
} cz_posed;

typedef struct cz_segment {
    double length;
    cz_vec3 ends[2];
} cz_segment;

cz_vec3 cz_oracle_to_world(const cz_pose *pose, cz_vec3 point);

/* 0 if they cross. */
double cz_oracle_distance(cz_posed a, cz_posed b);

/* For meshes that do not cross, and have nothing parallel: the segments within the limit that no two
 * triangles through their ends can shorten. Returns how many there are, and stores up to `most`. */
size_t cz_oracle_minima(cz_posed a, cz_posed b, double limit, cz_segment *minima, size_t most);

#endif
