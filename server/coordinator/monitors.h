/* Which clearance monitors a world has once its accepted edits are applied, and whose they are. */
#ifndef CZ_COORDINATOR_MONITORS_H
#define CZ_COORDINATOR_MONITORS_H

#include "server/coordinator/messages.h"
#include "server/coordinator/registry.h"

typedef struct cz_monitor_record {
    cz_message *definition; /* with a Monitor for a root */
    uint64_t owner;         /* a client's number, or 0 */
    uint64_t first_tick;
    cz_id lost_body; /* if it has ended. It stays, to say so, until it is removed */

    cz_message *latest; /* its newest whole Gaps, or NULL */
    /* If it runs free: the newest note from each rank of this epoch, or NULL. */
    uint64_t epoch;
    cz_messages parts;
} cz_monitor_record;

typedef struct cz_monitor_table {
    CZ_ARRAY(cz_monitor_record) records; /* in order of id */
    cz_id last_id;
} cz_monitor_table;

static inline const cz_pb_monitor *cz_monitor_of(const cz_monitor_record *record)
{
    return (const cz_pb_monitor *)record->definition->root;
}

cz_monitor_record *cz_monitor_table_find(const cz_monitor_table *table, cz_id id);

/* Of those that have not ended. */
size_t cz_monitor_table_count_pairs(const cz_monitor_table *table);

/* Writes an id into a new monitor that leaves it to the service. */
void cz_monitor_table_give_id(cz_monitor_table *table, cz_pb_monitor *monitor);

/* As cz_registry_apply, for any edit: it also minds the monitors of the bodies that are edited. */
cz_status cz_monitor_table_apply(cz_monitor_table *table, cz_registry *registry, cz_catalog *catalog,
                                 uint64_t client, uint64_t tick, const cz_pb_edit *edit, cz_error *error);

/* False when memory has run out. */
bool cz_monitor_table_archive(const cz_monitor_table *table, cz_message *record);
cz_status cz_monitor_table_restore(cz_monitor_table *table, const cz_registry *registry,
                                   const cz_catalog *catalog, const cz_pb_archive *archive, cz_error *error);

void cz_monitor_table_free(cz_monitor_table *table);

#endif
