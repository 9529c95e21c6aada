/* What a page is told of the service, a few times a second. The writers return NULL when memory has run out.
 */
#ifndef CZ_VIEWER_STATUS_H
#define CZ_VIEWER_STATUS_H

#include <jansson.h>

#include "client/viewer/deck.h"

/* It has totals, from which the page works out rates by `time`. */
json_t *cz_status_write(const cz_overview *overview, double time);

json_t *cz_status_write_watched(const cz_world *world, const cz_grant *grant, const cz_deck_state *deck,
                                bool frozen);

#endif
