#include "server/coordinator/merge.h"

#include <string.h>

#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/table.h"
#include "server/coordinator/crew.h"
#include "server/coordinator/gaps.h"
#include "server/coordinator/inputs.h"

/* On the autonomous clock a report may have nothing from a worker. */
static const cz_pb_findings *findings_of(const cz_world_state *world, uint32_t rank)
{
    static const cz_pb_findings none;
    const cz_message *found = world->crew.posts[rank].findings;
    return found ? found->note->findings : &none;
}

static bool has_forces(const cz_world_state *world)
{
    bool any = false;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        any |= findings_of(world, rank)->loads != NULL;
    }
    return any;
}

/* Merges the table that some findings have at an offset, if any has. False when memory has run out. */
static bool gather(const cz_world_state *world, cz_message *message, size_t offset, void *merged)
{
    const ProtobufCMessage *tables[CZ_MAX_WORKERS];
    size_t count = 0;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        memcpy(&tables[count], (const char *)findings_of(world, rank) + offset, sizeof *tables);
        count += tables[count] != NULL;
    }
    void *table = count ? cz_table_merge(message, tables, count) : NULL;
    memcpy(merged, &table, sizeof table);
    return table || count == 0;
}

#define GATHER(world, message, field, merged) gather(world, message, offsetof(cz_pb_findings, field), merged)

/* A worker does not know whose an edit was, but only a body's owner may edit it. */
static bool add_mishaps(const cz_world_state *world, cz_message *message, cz_pb_report *report)
{
    cz_pb_mishaps *table = NULL;
    bool gathered = GATHER(world, message, mishaps, &table);
    if (!table) {
        return gathered;
    }
    cz_pb_report before = *report;
    if (!CZ_ROOM(message, report, refusals, before.n_refusals + table->n_ids)) {
        return false;
    }
    for (size_t i = 0; i < before.n_refusals; i++) {
        CZ_PUT(report, refusals, before.refusals[i]);
    }
    for (size_t row = 0; row < table->n_ids; row++) {
        cz_error reason;
        cz_error_from_part(table->errors[row], &reason);
        cz_pb_refusal *refusal = CZ_PUT(report, refusals, CZ_PART(message, refusal));
        if (!refusal || !(refusal->error = cz_error_to_part(message, &reason))) {
            return false;
        }
        const cz_body_record *body = cz_registry_find(&world->registry, table->ids[row]);
        CZ_SET(refusal, client, body ? body->owner : 0);
    }
    return true;
}

static bool enter_contacts(cz_world_state *world)
{
    const cz_crew *crew = &world->crew;
    const cz_registry *registry = cz_settings_are_autonomous(world->settings) ? &world->registry : NULL;
    if (crew->collated) {
        return cz_ledger_add(&world->history.ledger, &crew->collated, 1, has_forces(world), registry);
    }
    cz_message *findings[CZ_MAX_WORKERS];
    size_t count = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        findings[count] = crew->posts[rank].findings;
        count += findings[count] != NULL;
    }
    return cz_ledger_add(&world->history.ledger, findings, count, has_forces(world), registry);
}

static bool write_report(cz_world_state *world, cz_message *message)
{
    cz_pb_report *report = message->reply->report = CZ_PART(message, report);
    if (!report || !GATHER(world, message, loads, &report->loads) ||
        !GATHER(world, message, notices, &report->notices) ||
        !GATHER(world, message, bumps, &report->bumps) ||
        !GATHER(world, message, toggled, &report->toggled) || !cz_gaps_report(world, message, report) ||
        !CZ_COPY(message, report, late, world->clock.late.items, world->clock.late.count) ||
        !cz_refusals_write(&world->inputs.running_refusals, message, &report->refusals,
                           &report->n_refusals) ||
        !add_mishaps(world, message, report)) {
        return false;
    }
    CZ_SET(report, tick, world->tick);
    CZ_SET(report, time, world->clock.time);
    report->has_rewound = report->rewound = world->rewound;
    world->rewound = false;
    return true;
}

static cz_status follow_migrants(cz_world_state *world, uint32_t rank, cz_error *error)
{
    const cz_pb_findings *findings = findings_of(world, rank);
    CZ_TRY(cz_crew_check_migrants(&world->crew, findings, error));
    for (size_t i = 0; i < findings->n_migrated; i += 2) {
        /* A body with no holder is a new one that has taken the id since. */
        cz_body_record *body = cz_registry_find(&world->registry, findings->migrated[i]);
        if (body && body->holder != CZ_NONE) {
            body->holder = (uint32_t)findings->migrated[i + 1];
        }
    }
    return CZ_OK;
}

cz_status cz_merge_findings(cz_world_state *world, cz_message **reply, cz_error *error)
{
    world->crew.crowding = 0;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        if (!world->crew.posts[rank].findings) {
            continue;
        }
        CZ_TRY(follow_migrants(world, rank, error));
        world->crew.crowding += findings_of(world, rank)->crowding;
    }
    if (world->tick == world->crew.first_tick) {
        world->crew.first_crowding = world->crew.crowding;
    }
    cz_message *report = cz_reply_create(CZ_REPLY(REPORT));
    if (!report || !write_report(world, report) || !enter_contacts(world)) {
        cz_message_release(report);
        return cz_fail_memory(error);
    }
    *reply = report;
    return CZ_OK;
}
