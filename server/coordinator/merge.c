#include "server/coordinator/merge.h"

#include "proto/contacts.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/table.h"
#include "server/base/sort.h"

/* News of one pair. Begins with its sort keys. */
typedef struct change {
    cz_id a, b;
    uint32_t rank; /* whose contacts have it, or CZ_NONE where it has ended */
    uint32_t row;
} change;

typedef CZ_ARRAY(change) changes;

/* Appends rows, and copies their geometry a run at a time. */
typedef struct writer {
    cz_pb_contacts *table;
    const cz_pb_contacts *source;
    size_t first, count;
    size_t live;
} writer;

static const cz_pb_contacts no_contacts = COLLIZONE__V1__CONTACTS__INIT;

/* On the autonomous clock a report may have nothing from a worker. */
static const cz_pb_findings *findings_of(const cz_world_state *world, uint32_t rank)
{
    static const cz_pb_findings none = {.contacts = (cz_pb_contacts *)&no_contacts};
    const cz_message *found = world->crew.posts[rank].findings;
    return found ? found->note->findings : &none;
}

static void flush(writer *out)
{
    cz_contacts_put_rows(out->table, out->source, out->first, out->count);
    out->count = 0;
}

static void put_row(writer *out, cz_id a, cz_id b, cz_event event, const cz_pb_contacts *source, size_t row)
{
    CZ_PUT(out->table, a, a);
    CZ_PUT(out->table, b, b);
    CZ_PUT(out->table, events, (cz_pb_event)event);
    if (source != out->source || row != out->first + out->count) {
        flush(out);
        out->source = source;
        out->first = row;
    }
    if (source) {
        out->count++;
        out->live++;
    } else {
        cz_contacts_put_nothing(out->table);
    }
}

/* The sort is stable, so a pair that one worker dropped and another took over has its contact first. */
static bool collect(const cz_world_state *world, changes *all, size_t *points)
{
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_pb_contacts *contacts = findings_of(world, rank)->contacts;
        if (!cz_array_reserve(all, all->count + contacts->n_a)) {
            return false;
        }
        for (uint32_t row = 0; row < contacts->n_a; row++) {
            all->items[all->count++] = (change){contacts->a[row], contacts->b[row], rank, row};
        }
        *points += cz_contacts_points(contacts);
    }
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        const cz_pb_findings *findings = findings_of(world, rank);
        for (size_t i = 0; i < findings->n_ended; i += 2) {
            if (!cz_array_push(all, (change){findings->ended[i], findings->ended[i + 1], CZ_NONE, 0})) {
                return false;
            }
        }
    }
    return cz_sort(all->items, all->count, sizeof *all->items, 2);
}

/* On the autonomous clock a pair's worker may hear of a removal after the readers have. */
static bool has_lost_a_body(const cz_world_state *world, cz_id a, cz_id b)
{
    return cz_settings_are_autonomous(world->settings) &&
           !(cz_registry_find(&world->registry, a) && cz_registry_find(&world->registry, b));
}

static void merge(const cz_world_state *world, const cz_pb_contacts *old, const changes *all, writer *out)
{
    size_t row = 0;
    size_t next = 0;
    while (row < old->n_a || next < all->count) {
        const change *news = next < all->count ? &all->items[next] : NULL;
        bool has_old = row < old->n_a;
        int order = has_old && news ? cz_pair_order(old->a[row], old->b[row], news->a, news->b)
                    : has_old       ? -1
                                    : 1;
        bool was_live = has_old && order <= 0 && (cz_event)old->events[row] != CZ_EVENT_END;
        cz_id a = order < 0 ? old->a[row] : news->a;
        cz_id b = order < 0 ? old->b[row] : news->b;
        bool is_live = (order < 0 ? was_live : news->rank != CZ_NONE) && !has_lost_a_body(world, a, b);
        if (is_live) {
            put_row(out, a, b, was_live ? CZ_EVENT_PERSIST : CZ_EVENT_BEGIN,
                    order < 0 ? old : findings_of(world, news->rank)->contacts, order < 0 ? row : news->row);
        } else if (was_live) {
            put_row(out, a, b, CZ_EVENT_END, NULL, 0);
        }
        row += order <= 0;
        while (order >= 0 && next < all->count && all->items[next].a == news->a &&
               all->items[next].b == news->b) {
            next++;
        }
    }
    flush(out);
}

static bool has_forces(const cz_world_state *world)
{
    bool any = false;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        any |= findings_of(world, rank)->loads != NULL;
    }
    return any;
}

static cz_pb_loads *gather_loads(const cz_world_state *world, cz_message *message)
{
    const ProtobufCMessage *tables[CZ_MAX_WORKERS];
    size_t count = 0;
    for (uint32_t rank = 0; rank < world->crew.count; rank++) {
        if (findings_of(world, rank)->loads) {
            tables[count++] = &findings_of(world, rank)->loads->base;
        }
    }
    return cz_table_merge(message, tables, count);
}

static bool write_report(cz_world_state *world, cz_message *message)
{
    const cz_messages *past = &world->history.reports;
    const cz_pb_contacts *old =
        past->count ? past->items[past->count - 1]->reply->report->contacts : &no_contacts;
    cz_pb_report *report = message->reply->report = CZ_PART(message, report);
    changes all = {0};
    size_t points = cz_contacts_points(old);
    writer out = {0};
    if (report && collect(world, &all, &points)) {
        out.table = report->contacts = cz_contacts_create(message, old->n_a + all.count, points);
    }
    if (out.table && has_forces(world)) {
        report->loads = gather_loads(world, message);
        out.table = report->loads && cz_contacts_add_forces(message, out.table, old->n_a + all.count)
                        ? out.table
                        : NULL;
    }
    if (out.table) {
        merge(world, old, &all, &out);
    }
    cz_array_free(&all);
    if (!out.table || !CZ_COPY(message, report, late, world->clock.late.items, world->clock.late.count) ||
        !CZ_ROOM(message, report, refusals, world->inputs.running_refusals.count)) {
        return false;
    }
    CZ_SET(report, tick, world->tick);
    CZ_SET(report, time, world->clock.time);
    world->live_contacts = out.live;
    for (size_t i = 0; i < world->inputs.running_refusals.count; i++) {
        const cz_refusal *refused = &world->inputs.running_refusals.items[i];
        cz_pb_refusal *refusal = CZ_PART(message, refusal);
        cz_pb_error *reason = cz_error_to_part(message, &refused->error);
        if (!refusal || !reason) {
            return false;
        }
        CZ_SET(refusal, client, refused->client);
        CZ_SET(refusal, request, refused->request);
        refusal->error = reason;
        CZ_PUT(report, refusals, refusal);
    }
    return true;
}

static cz_status follow_migrants(cz_world_state *world, uint32_t rank, cz_error *error)
{
    const cz_pb_findings *findings = findings_of(world, rank);
    for (size_t i = 0; i < findings->n_migrated; i += 2) {
        if (findings->migrated[i + 1] >= world->crew.count) {
            return cz_fail(error, CZ_ERROR_PROTOCOL, "a body migrated to no worker of the world");
        }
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
    if (world->tick == world->crew.opening->note->tick) {
        world->crew.first_crowding = world->crew.crowding;
    }
    cz_message *report = cz_reply_create(CZ_REPLY(REPORT));
    if (!report || !write_report(world, report)) {
        cz_message_release(report);
        return cz_fail_memory(error);
    }
    *reply = report;
    return CZ_OK;
}
