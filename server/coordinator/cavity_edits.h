/* Checks the edits of cavities and mobiles against a world's bodies. The cells are the workers' business. */
#ifndef CZ_COORDINATOR_CAVITY_EDITS_H
#define CZ_COORDINATOR_CAVITY_EDITS_H

#include "server/coordinator/registry.h"

/* Its bodies are there, and the client's. */
cz_status cz_check_enclosure(const cz_registry *registry, const cz_catalog *catalog,
                             const cz_pb_enclosure *enclosure, cz_error *error);

cz_status cz_check_carving(const cz_registry *registry, const cz_catalog *catalog, uint64_t client,
                           const cz_pb_carving *carving, cz_error *error);

/* For a body that is given a shape. A cavity has one for life. */
cz_status cz_check_cavity_stays(const cz_catalog *catalog, const cz_body_record *body, cz_id shape,
                                size_t row, cz_error *error);

#endif
