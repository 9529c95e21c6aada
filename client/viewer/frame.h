/* A picture as a page gets it: columns for the bodies and contact points that are nearest to where it looks.
 */
#ifndef CZ_VIEWER_FRAME_H
#define CZ_VIEWER_FRAME_H

#include "client/viewer/packet.h"
#include "client/viewer/sampler.h"
#include "client/viewer/shapes.h"

/* A zeroed one with a world and a socket is ready. */
typedef struct cz_framer {
    cz_world *world;
    cz_websocket *socket;
    double focus[3];
    bool with_zones, with_population;
    double zone_size; /* 0 if it is not known */

    cz_id picked;
    cz_layers *layers; /* as they were at the pick */
    cz_id_map shapes;  /* that have been sent */
} cz_framer;

/* Later frames say all about this body, or with a name that one; an id of 0 is none. `bodies` may be NULL. */
cz_status cz_framer_pick(cz_framer *framer, const cz_bodies *bodies, cz_id id, const char *name,
                         cz_error *error);

/* The sampler must have a picture. */
cz_status cz_framer_send(cz_framer *framer, const cz_sampler *sampler, cz_error *error);

void cz_framer_free(cz_framer *framer);

#endif
