/* All about the body that a page has picked. */
#ifndef CZ_VIEWER_INSPECT_H
#define CZ_VIEWER_INSPECT_H

#include <collizone/collizone.h>
#include <jansson.h>

/* NULL if the body is not there. `report` and `layers` may be NULL. */
json_t *cz_inspect(const cz_bodies *bodies, const cz_report *report, const cz_layers *layers, cz_id id);

#endif
