/* Apart from the tests, since the scene library and the engine each have a cz_mesh. */
#ifndef CZ_TESTS_UNIT_PROXIMITY_LOADING_H
#define CZ_TESTS_UNIT_PROXIMITY_LOADING_H

#include <collizone/types.h>

/* As a specimen. */
cz_shape_def load_mesh(const char *path, double scale);

#endif
