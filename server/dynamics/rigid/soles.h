/* A mesh has sites only where it is nearest. A face that lies on a mesh that is not quite flat would rock
 * from one of those to the next, so its corners are measured too. */
#ifndef CZ_DYNAMICS_RIGID_SOLES_H
#define CZ_DYNAMICS_RIGID_SOLES_H

#include "server/base/sites.h"
#include "server/dynamics/rigid/spring.h"

/* Adds a site for each such corner that is within `range`, and keeps them in order. The parties have the
 * poses at which the sites were found. False when memory has run out. */
bool cz_soles_add(cz_sites *sites, const cz_party *parties, double range);

#endif
