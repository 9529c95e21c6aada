/* A vertex may be tied on or under its anchor's surface. What of its body is in the anchor with it does not
 * meet the anchor, or the contacts would fight the tie. */
#ifndef CZ_WORKER_THIN_BURIAL_H
#define CZ_WORKER_THIN_BURIAL_H

#include "server/worker/thin/cast.h"

/* Sets the particles' `buried_in`, once the rig has its ties and obstacles. False when memory has run out. */
bool cz_burial_mark(const cz_share *share, const cz_island *island);

#endif
