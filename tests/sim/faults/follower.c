#include "tests/sim/faults/follower.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "proto/table.h"
#include "tests/sim/faults/caller.h"
#include "tests/support/test.h"

static void check_rewind(const cz_follower *follower, const cz_pb_report *report)
{
    if (report->rewound ? !follower->may_rewind && follower->clock != CZ_CLOCK_AUTONOMOUS
                        : follower->must_rewind) {
        ck_abort_msg("tick %" PRIu64 " is wrongly %s as rewound", report->tick,
                     report->rewound ? "marked" : "not marked");
    }
}

/* A restart forgets the past reports. On the autonomous clock a reader of poses starts once every worker has
 * had a step. */
static void check_turn(const cz_follower *follower, const cz_pb_report *report)
{
    bool is_owed_all = follower->driver && follower->clock == CZ_CLOCK_LOCKSTEP;
    bool may_miss = (follower->interrupted && !is_owed_all) ||
                    (!follower->started && follower->clock == CZ_CLOCK_AUTONOMOUS);
    uint64_t from = report->tick - report->missed;
    bool in_turn =
        from == follower->next || (from < follower->next && report->rewound && follower->may_rewind);
    if ((report->missed && !may_miss) || (follower->started && !in_turn)) {
        ck_abort_msg(
            "a %s got the report of tick %" PRIu64 " in place of %" PRIu64 ", with %" PRIu64 " missed",
            follower->driver ? "driver" : "subscriber", report->tick, follower->next, report->missed);
    }
}

static void follow_contacts(cz_follower *follower, const cz_pb_report *report, bool afresh)
{
    const cz_pb_contacts *rows = report->contacts;
    uint64_t before[CZ_SCRIPT_IDS];
    memcpy(before, follower->live, sizeof before);
    if (!report->only_changes) {
        memset(follower->live, 0, sizeof follower->live);
    }
    for (size_t row = 0; row < rows->n_a; row++) {
        uint64_t bit = UINT64_C(1) << rows->b[row];
        cz_event event = (cz_event)rows->events[row];
        if (!afresh && (event == CZ_EVENT_BEGIN) == ((before[rows->a[row]] & bit) != 0)) {
            ck_abort_msg("tick %" PRIu64 ": pair %" PRIu64 ", %" PRIu64 " cannot have event %d", report->tick,
                         rows->a[row], rows->b[row], event);
        }
        before[rows->a[row]] &= ~bit;
        follower->live[rows->a[row]] =
            (follower->live[rows->a[row]] & ~bit) | (event == CZ_EVENT_END ? 0 : bit);
    }
    for (size_t id = 0; !afresh && !report->only_changes && id < CZ_SCRIPT_IDS; id++) {
        if (before[id]) {
            ck_abort_msg("tick %" PRIu64 ": a pair of body %zu went without ending", report->tick, id);
        }
    }
}

static void follow_bodies(cz_follower *follower, const cz_pb_changes *changes)
{
    if (changes->whole) {
        memset(follower->bodies, 0, sizeof follower->bodies);
    }
    cz_message *room = cz_message_create(cz_pb_bodies_type);
    const ProtobufCMessage *table = &changes->bodies->base;
    for (uint32_t row = 0; row < changes->bodies->n_ids; row++) {
        const cz_pb_bodies *alone = cz_table_gather(room, &table, &(cz_row){0, row}, 1);
        follower->bodies[alone->ids[0]] = cz_hash_message(&alone->base) + changes->owners[row];
        follower->sleepers += alone->n_asleep && alone->asleep[0];
    }
    cz_message_release(room);
    for (size_t i = 0; i < changes->n_gone; i++) {
        follower->bodies[changes->gone[i]] = 0;
    }
}

void cz_follower_take(cz_follower *follower, const cz_pb_report *report)
{
    bool whole = !report->only_changes && (!report->changes || report->changes->whole);
    bool afresh =
        !follower->started || report->missed || follower->must_rewind || (follower->interrupted && whole);
    check_rewind(follower, report);
    check_turn(follower, report);
    if ((afresh && !whole) || (report->rewound && report->only_changes)) {
        ck_abort_msg("the report of tick %" PRIu64 " should be whole", report->tick);
    }
    follower->rewinds += report->rewound;
    follower->gaps += report->missed && follower->interrupted;
    follower->refusals += report->n_refusals;
    follow_contacts(follower, report, afresh);
    if (report->changes) {
        follow_bodies(follower, report->changes);
    }

    /* Wishes go with whichever report is first in a reply. */
    cz_pb_report lasting = *report;
    lasting.has_kept_tick = lasting.has_rewound = false;
    lasting.wishes = NULL;
    cz_digest digest = {
        .exact =
            follower->interrupted || report->tick < follower->exact_from ? 0 : cz_hash_message(&lasting.base),
        .contacts = cz_hash_message(&report->contacts->base) +
                    (report->loads ? cz_hash_message(&report->loads->base) : 0),
        .gist = XXH3_64bits(follower->live, sizeof follower->live) +
                XXH3_64bits(follower->bodies, sizeof follower->bodies),
        .only_changes = report->only_changes,
        .first = !follower->started,
    };
    follower->first = follower->started ? CZ_MIN(follower->first, report->tick) : report->tick;
    follower->next = report->tick + 1;
    follower->kept_tick = CZ_MAX(follower->kept_tick, report->kept_tick);
    follower->started = true;
    follower->interrupted = follower->must_rewind = false;
    follower->digests.count = CZ_MIN(follower->digests.count, report->tick);
    while (follower->digests.count <= report->tick) {
        if (!cz_array_push(&follower->digests, (cz_digest){0})) {
            ck_abort_msg("out of memory");
        }
    }
    follower->digests.items[report->tick] = digest;
}

void cz_follower_interrupt(cz_follower *follower, uint64_t tick, bool crashed)
{
    bool undone = follower->started && tick < follower->next;
    if (tick < follower->kept_tick || (undone && !crashed && !follower->must_rewind)) {
        ck_abort_msg("a %s took the world back to tick %" PRIu64 ", after reports up to %" PRIu64
                     " had said that %" PRIu64 " was kept",
                     crashed ? "crash" : "clean stop", tick, follower->next - 1, follower->kept_tick);
    }
    follower->interrupted = true;
    follower->may_rewind |= crashed;
    follower->exact_from = crashed ? tick + 1 : follower->exact_from;
    follower->must_rewind |= undone;
    follower->digests.count = CZ_MIN(follower->digests.count, tick);
}

void cz_follower_go_back(cz_follower *follower, uint64_t tick)
{
    follower->next = CZ_MIN(follower->next, tick);
    follower->must_rewind = false;
}

bool cz_follower_has_contacts(const cz_follower *follower)
{
    static const uint64_t none[CZ_SCRIPT_IDS];
    return memcmp(follower->live, none, sizeof none) != 0;
}

void cz_follower_free(cz_follower *follower)
{
    cz_array_free(&follower->digests);
}
