/* The zones that hold the origins of moving bodies, and which worker has each. */
#ifndef CZ_VIEWER_ZONES_H
#define CZ_VIEWER_ZONES_H

#include <collizone/collizone.h>

#include "client/viewer/packet.h"

/* For the bodies in `rows`. It gives `header` the member "zones". */
cz_status cz_zones_write(cz_world *world, const cz_bodies *bodies, const cz_indices *rows, double size,
                         cz_packet *packet, json_t *header, cz_error *error);

#endif
