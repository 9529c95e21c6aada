/* The cells of a frame's cavities that have been toggled. */
#ifndef CZ_VIEWER_CAVITIES_H
#define CZ_VIEWER_CAVITIES_H

#include <collizone/cavity.h>

#include "client/viewer/packet.h"

/* The report may be NULL. */
void cz_toggled_write(const cz_report *report, cz_packet *packet, json_t *header);

#endif
