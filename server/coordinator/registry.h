/* Which bodies a world has once its accepted edits are applied, and whose they are. */
#ifndef CZ_COORDINATOR_REGISTRY_H
#define CZ_COORDINATOR_REGISTRY_H

#include "proto/substeps.h"
#include "server/coordinator/catalog.h"

typedef struct cz_body_record {
    uint64_t owner;  /* a client's number, or 0; see cz_registry_set_owner */
    uint32_t holder; /* a rank, or CZ_NONE until a command has carried it to one */
    uint8_t motion;
    bool sensor, continuous;
    bool was_dynamic;
    cz_id id;
    cz_id shape;
    char *name; /* or NULL */
    uint64_t last_edit;
    uint64_t layers, mask;
    cz_heft heft;
    cz_demand demand;
} cz_body_record;

typedef struct cz_registry {
    const cz_pb_world_settings *settings;
    uint64_t max_bodies;
    CZ_ARRAY(cz_body_record) bodies;
    cz_words
        movers; /* beside them, so that a move is checked in little memory: the owner, or 0 if it is static */
    cz_id_map index_of_id;
    cz_id_map names; /* by hash */
    cz_id last_id;   /* given out or seen */
    uint64_t edits;
    size_t moving, continuous;
    size_t planes, moving_planes;
    cz_demands demands;
    cz_id_map cavities; /* every id that a cavity has had, since a replay may have its edits */
    cz_id_map rates;    /* on the autonomous clock: how many bodies have each, by its bits */
} cz_registry;

static inline cz_body_record *cz_registry_find(const cz_registry *registry, cz_id id)
{
    uint32_t index = cz_id_map_get(&registry->index_of_id, id);
    return index == CZ_NONE ? NULL : &registry->bodies.items[index];
}

void cz_registry_set_owner(cz_registry *registry, cz_body_record *body, uint64_t owner);

/* Writes an id into each row that leaves it to the service. */
void cz_registry_give_ids(cz_registry *registry, cz_pb_bodies *added);

/* Checks a validated edit against the world and records it, whole or not at all. */
cz_status cz_registry_apply(cz_registry *registry, cz_catalog *catalog, uint64_t client,
                            const cz_pb_edit *edit, cz_error *error);

/* Fails unless there is such a body, and it is the client's. */
cz_status cz_registry_check_owner(const cz_registry *registry, uint64_t client, cz_id id, size_t row,
                                  cz_error *error);

/* Whether they fit the shape of a body that there is. */
cz_status cz_registry_check_vertices(const cz_registry *registry, const cz_catalog *catalog, cz_id id,
                                     const cz_pb_vertices *vertices, size_t row, cz_error *error);

/* Gives the bodies to `transfer->client`, all or none. */
cz_status cz_registry_transfer(cz_registry *registry, uint64_t client, const cz_pb_transfer *transfer,
                               cz_error *error);

void cz_registry_free(cz_registry *registry);

#endif
