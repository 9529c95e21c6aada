/* The parts and the path of config/scenes/disassembly.yaml, for the tests and the benchmark. */
#ifndef CZ_TESTS_SUPPORT_PROXIMITY_DISASSEMBLY_H
#define CZ_TESTS_SUPPORT_PROXIMITY_DISASSEMBLY_H

#include <collizone/types.h>

#define CZ_DISASSEMBLY_DISTANCE 0.003

/* The housing and the rotor, as specimens of 288 divisions^2 triangles each. They end the program if the
 * files cannot be read. */
void cz_disassembly_meshes(uint32_t divisions, cz_shape_def *meshes);

/* The rotor's. The housing is at the origin. */
cz_pose cz_disassembly_pose(double tick);

#endif
