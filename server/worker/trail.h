/* Where a body has come from. Every body has one while its world has anything continuous, but for the tick on
 * which it is put somewhere. */
#ifndef CZ_WORKER_TRAIL_H
#define CZ_WORKER_TRAIL_H

#include <collizone/types.h>

#include "server/base/vec3.h"

/* The start of a cz_path, whose end is the body's pose. It travels as plain doubles, all zero for none. */
typedef struct cz_trail {
    cz_pose start; /* on the last tick */
    cz_vec3 turn;  /* what its spin stood for; once its bounds are made, the turn that it took */
    cz_vec3 pivot;
    cz_vec3 detour; /* for a dynamic body that was turned aside: from where it is to where it was headed */
} cz_trail;

enum {
    CZ_TRAIL_VALUES = sizeof(cz_trail) / sizeof(double)
};

#endif
