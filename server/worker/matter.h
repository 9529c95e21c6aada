/* What a body has only for the sake of forces. Most bodies in a world without them have none of their own. */
#ifndef CZ_WORKER_MATTER_H
#define CZ_WORKER_MATTER_H

#include <stddef.h>

#include "server/dynamics/rigid/mover.h"

/* It travels as plain doubles. */
typedef struct cz_matter {
    /* Its traits, which guests have too. */
    cz_material material;
    double rate;
    double calm;    /* seconds for which it has stayed near `anchor`, with no edit */
    double asleep;  /* 1 or 0 */
    double give;    /* as in its last step */
    double held_up; /* seconds for which it still counts as borne by its contacts */

    cz_pose anchor; /* of a kinematic body, where the last tick left it. The orientation is zero until then */
    cz_wrench once, lasting;
    /* For a kinematic body that is moved by poses alone: the velocities that this tick's jump from `anchor`
     * stands for, and the part of them that contacts count on. */
    cz_twist jump, drift;
} cz_matter;

enum {
    CZ_MATTER_VALUES = sizeof(cz_matter) / sizeof(double),
    CZ_TRAIT_VALUES = offsetof(cz_matter, anchor) / sizeof(double)
};

extern const cz_matter cz_default_matter;

#endif
