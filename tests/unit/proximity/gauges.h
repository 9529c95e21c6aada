/* Two shapes and a gauge between them. */
#ifndef CZ_TESTS_UNIT_PROXIMITY_GAUGES_H
#define CZ_TESTS_UNIT_PROXIMITY_GAUGES_H

#include "server/base/bezier.h"
#include "server/collision/proximity/gauge.h"
#include "tests/support/proximity/disassembly.h"
#include "tests/support/proximity/oracle.h"
#include "tests/support/proximity/specimens.h"
#include "tests/support/test.h"

/* A billionth of the width of the tests' scenes. */
#define EPSILON 4e-9

typedef struct piece {
    cz_shape_def def; /* whose vertices a test may replace, and then calls piece_deform */
    cz_bezier bezier; /* for patches */
    cz_geometry *geometry, *deformed;
    cz_atlas *atlas;
    cz_pose pose;
} piece;

/* These take the definition's arrays, and put it at the origin. */
piece piece_of_mesh(cz_shape_def def);
piece piece_of_cloud(cz_shape_def def);
piece piece_of_ball(double radius);
piece piece_of_tube(double radius);
void piece_free(piece *body);

/* With `refit`, as the exact engine needs. */
void piece_deform(piece *body, bool refit);

cz_pose pose_at(double x, double y, double z, cz_vec3 axis, double angle);

cz_gauge *gauge_between(const piece *bodies, cz_gauge_def def);
void gauge_run(cz_gauge *gauge, const piece *bodies, uint64_t key);

/* Infinite if it has no gap. */
double least_of(const cz_gauge *gauge);
double oracle_of(const piece *bodies);

/* Rebuilds each gap's ends from its features and coordinates, and checks them, its length and the order. */
void check_gaps(const cz_gauge *gauge, const piece *bodies, double truth);

/* Checks that the gaps are those that the oracle finds, and returns how many there are. */
size_t check_minima(const cz_gauge *gauge, const piece *bodies);

/* How many of 200 seeds reach the oracle's distance within so many generations of 500 pions. */
int count_convergent_seeds(const piece *bodies, double distance, uint32_t generations);

#endif
