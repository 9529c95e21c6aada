/* Takes one particle as near to its goal as it can go: the response of Jund 2010, section 5.3. */
#ifndef CZ_COLLISION_CAVITY_GLIDE_H
#define CZ_COLLISION_CAVITY_GLIDE_H

#include "server/collision/cavity/sweep.h"

/* True if nothing was in its way. A runner that is joined to nothing slides without friction, whatever the
 * rules, and its bumps name no vertex. */
bool cz_runner_glide(const cz_runner *runner, cz_vec3 goal);

#endif
