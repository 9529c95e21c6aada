/* Finding a tick's islands, and bringing each to one worker. Every worker hears every link, so all work out
 * the same moves without a further word. */
#ifndef CZ_WORKER_THIN_LINKS_H
#define CZ_WORKER_THIN_LINKS_H

#include "server/worker/share.h"

/* Before the bounds are published. */
void cz_links_begin(cz_share *share);

/* For a held, thin body as it is published: queues its ties. False when memory has run out. */
bool cz_links_announce(cz_share *share, const cz_body *body);

/* Takes a peer's ties or links, by the phase. */
cz_status cz_links_take(cz_share *share, const cz_pb_exchange *exchange, cz_error *error);

/* After the sweep: queues the links that its overlaps and the held anchors make. */
cz_status cz_links_find(cz_share *share, cz_error *error);

/* Once all have come. If some island is on several workers, it begins the phase that gathers them. */
cz_status cz_links_join(cz_share *share, bool *gathering, cz_error *error);

/* After that phase, for the bodies that have come. */
cz_status cz_links_welcome(cz_share *share, cz_error *error);

#endif
