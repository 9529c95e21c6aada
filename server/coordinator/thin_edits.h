/* Whether an edit of cables or cloth fits the world's bodies and their shapes. */
#ifndef CZ_COORDINATOR_THIN_EDITS_H
#define CZ_COORDINATOR_THIN_EDITS_H

#include "server/coordinator/registry.h"

/* To pin or to unpin. The anchors may be anybody's. */
cz_status cz_check_pins(const cz_registry *registry, const cz_catalog *catalog, uint64_t client,
                        const cz_pb_pins *table, cz_error *error);

/* For pushes of bodies that there are. A thin one takes them only evenly. */
cz_status cz_check_thin_pushes(const cz_registry *registry, const cz_catalog *catalog,
                               const cz_pb_pushes *table, cz_error *error);

#endif
