#ifndef CZ_TESTS_BENCH_DEFORMING_EVERY_PAIR_H
#define CZ_TESTS_BENCH_DEFORMING_EVERY_PAIR_H

#include "server/collision/geometry.h"

/* How many pairs of two deformed meshes' triangles are within the margin. It gives each pair the test that
 * follows the grid and the trees. */
size_t deforming_test_every_pair(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                 const cz_pose *pose_b, double margin);

#endif
