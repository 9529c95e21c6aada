#include "tests/sim/sharing/replica.h"

#include <string.h>
#include <xxhash.h>

#include "proto/table.h"
#include "tests/support/test.h"

/* Check's own assertions write to a file whenever they pass, which is too slow for every pair of every tick.
 */
#define EXPECT(report, holds)                                                                                \
    ((holds) ? (void)0 : (void)ck_abort_msg("tick %d: not so: %s", (int)cz_report_tick(report), #holds))

static uint64_t hash_row(const cz_bodies *bodies, size_t row)
{
    const ProtobufCMessage *table = &((const cz_message *)bodies)->reply->snapshot->bodies->base;
    const char *name = cz_bodies_names(bodies)[row];
    uint64_t hash = XXH3_64bits_withSeed(name, strlen(name), cz_bodies_owners(bodies)[row]);
    for (unsigned column = 0; column < table->descriptor->n_fields; column++) {
        size_t bytes = cz_table_row_bytes(table, column);
        if (bytes && table->descriptor->fields[column].type != PROTOBUF_C_TYPE_STRING) {
            hash = XXH3_64bits_withSeed(cz_table_values(table, column) + row * bytes, bytes, hash);
        }
    }
    return hash;
}

static bool is_selected(const cz_subscription_def *def, const cz_bodies *bodies, size_t row)
{
    bool selected = def->body_count == 0;
    for (size_t i = 0; i < def->body_count; i++) {
        selected |= def->bodies[i] == cz_bodies_ids(bodies)[row];
    }
    for (size_t axis = 0; def->region && axis < 3; axis++) {
        double at = cz_bodies_positions(bodies)[3 * row + axis];
        selected &= def->region[axis] <= at && at <= def->region[3 + axis];
    }
    return selected && (def->layers == 0 || (def->layers & cz_bodies_layers(bodies)[row]) != 0);
}

static void apply_bodies(cz_replica *replica, const cz_report *report, bool afresh)
{
    const cz_bodies *bodies = cz_report_bodies(report);
    EXPECT(report, cz_report_has_all_bodies(report) == afresh);
    EXPECT(report, cz_bodies_tick(bodies) == cz_report_tick(report));
    for (size_t i = 0; i < cz_report_gone_count(report); i++) {
        const cz_id *gone = cz_report_gone(report) + i;
        EXPECT(report, replica->bodies[*gone] && (i == 0 || gone[-1] < *gone));
        replica->bodies[*gone] = 0;
        replica->gone++;
    }
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        const cz_id *id = cz_bodies_ids(bodies) + row;
        uint64_t hash = hash_row(bodies, row);
        EXPECT(report, replica->bodies[*id] != hash && (row == 0 || id[-1] < *id));
        replica->bodies[*id] = hash;
        replica->rows++;
    }
}

static size_t find_row(const cz_report *report, cz_id a, cz_id b)
{
    size_t row = 0;
    while (row < cz_report_count(report) &&
           (cz_report_a(report)[row] != a || cz_report_b(report)[row] != b)) {
        row++;
    }
    EXPECT(report, row < cz_report_count(report));
    return row;
}

static void apply_contacts(cz_replica *replica, const cz_report *report, const cz_report *whole, bool afresh)
{
    EXPECT(report, cz_report_has_only_changes(report) == (replica->def.only_changes && !afresh));
    const uint32_t *starts = cz_report_point_starts(report);
    for (size_t row = 0; row < cz_report_count(report); row++) {
        cz_event event = cz_report_events(report)[row];
        bool *live = &replica->live[cz_report_a(report)[row]][cz_report_b(report)[row]];
        EXPECT(report, afresh || *live == (event != CZ_EVENT_BEGIN));
        EXPECT(report, event != CZ_EVENT_PERSIST || !cz_report_has_only_changes(report));
        *live = event != CZ_EVENT_END;

        size_t source = find_row(whole, cz_report_a(report)[row], cz_report_b(report)[row]);
        const uint32_t *source_starts = cz_report_point_starts(whole) + source;
        size_t points = starts[row + 1] - starts[row];
        replica->crossings += event != cz_report_events(whole)[source];
        EXPECT(report, points == (*live ? source_starts[1] - source_starts[0] : 0));
        EXPECT(report, !*live || cz_report_points(report)[starts[row]].a[0] ==
                                     cz_report_points(whole)[*source_starts].a[0]);
        EXPECT(report, !cz_report_forces(report) == !cz_report_forces(whole));
        EXPECT(report,
               !cz_report_forces(report) || cz_report_forces(report)[3 * row + 2] ==
                                                (*live ? cz_report_forces(whole)[3 * source + 2] : 0));
    }
}

static void compare(const cz_replica *replica, const cz_report *report, const cz_truth *truth)
{
    uint64_t bodies[CZ_REPLICA_IDS] = {0};
    for (size_t row = 0; row < cz_bodies_count(truth->bodies); row++) {
        if (is_selected(&replica->def, truth->bodies, row)) {
            bodies[cz_bodies_ids(truth->bodies)[row]] = hash_row(truth->bodies, row);
        }
    }
    EXPECT(report, !replica->def.poses || memcmp(bodies, replica->bodies, sizeof bodies) == 0);

    bool live[CZ_REPLICA_IDS][CZ_REPLICA_IDS] = {0};
    for (size_t row = 0; replica->def.contacts && row < cz_report_count(truth->report); row++) {
        cz_id a = cz_report_a(truth->report)[row];
        cz_id b = cz_report_b(truth->report)[row];
        live[a][b] = (bodies[a] || bodies[b]) && cz_report_events(truth->report)[row] != CZ_EVENT_END;
    }
    size_t loads = 0;
    for (size_t row = 0; replica->def.contacts && row < cz_report_load_count(truth->report); row++) {
        if (bodies[cz_report_load_ids(truth->report)[row]]) {
            EXPECT(report, loads < cz_report_load_count(report) &&
                               cz_report_load_forces(report)[3 * loads + 2] ==
                                   cz_report_load_forces(truth->report)[3 * row + 2]);
            loads++;
        }
    }
    EXPECT(report, loads == cz_report_load_count(report));
    EXPECT(report, memcmp(live, replica->live, sizeof live) == 0);
}

static uint64_t hash_report(const cz_report *report, uint64_t seed)
{
    static uint8_t bytes[1 << 20];
    const ProtobufCMessage *root = &((const cz_message *)report)->reply->report->base;
    EXPECT(report, protobuf_c_message_get_packed_size(root) <= sizeof bytes);
    return XXH3_64bits_withSeed(bytes, protobuf_c_message_pack(root, bytes), seed);
}

void cz_replica_take(cz_replica *replica, const cz_report *report, const cz_truth *truth)
{
    bool afresh = !replica->started || cz_report_missed(report) || cz_report_has_all_bodies(report);
    EXPECT(report,
           !replica->started || cz_report_tick(report) == replica->next_tick + cz_report_missed(report));
    EXPECT(report, replica->def.poses == (cz_report_bodies(report) != NULL));
    EXPECT(report, replica->def.contacts || cz_report_count(report) == 0);
    if (afresh) {
        memset(replica->bodies, 0, sizeof replica->bodies);
        memset(replica->live, 0, sizeof replica->live);
    }
    if (replica->def.poses) {
        apply_bodies(replica, report, afresh);
    }
    apply_contacts(replica, report, truth->report, afresh);
    compare(replica, report, truth);
    replica->hash = hash_report(report, replica->hash);
    replica->gaps += afresh && replica->started;
    replica->started = true;
    replica->next_tick = cz_report_tick(report) + 1;
    replica->reports++;
}
