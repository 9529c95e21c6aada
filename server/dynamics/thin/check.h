/* For the library, which refuses such a shape before a world has it. */
#ifndef CZ_DYNAMICS_THIN_CHECK_H
#define CZ_DYNAMICS_THIN_CHECK_H

#include <collizone/types.h>

/* Refuses a cable or a cloth that meets itself. The shape has been validated, and may be of any type. */
cz_status cz_thin_shape_check(const cz_shape_def *shape, cz_error *error);

#endif
