/* The monitors' gaps in a frame, and on request their populations. */
#ifndef CZ_VIEWER_GAPS_H
#define CZ_VIEWER_GAPS_H

#include <collizone/monitor.h>

#include "client/viewer/packet.h"

/* Both write floats about `origin`. The report may be NULL. */
void cz_gaps_write(const cz_report *report, const double *origin, cz_packet *packet, json_t *header);
cz_status cz_populations_write(cz_world *world, const double *origin, cz_packet *packet, json_t *header,
                               cz_error *error);

#endif
