/* Reports that are put together only when they are read. */
#include "server/coordinator/ledger.h"
#include "client/lib/world.h"
#include "proto/contacts.h"
#include "tests/sim/field.h"

/* Nobody reads the whole reports while the ticks run, so each is put together afterwards from many ticks'
 * changes. */
START_TEST(whole_reports_are_the_same_when_made_late)
{
    enum {
        TICKS = 60
    };
    cz_error error;
    cz_field eager = cz_field_open_crowd(1, 500);
    cz_field lazy = cz_field_open_crowd(1 + 2 * (uint32_t)_i, 500);
    cz_world_want_only_changes(lazy.world, true);
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.from_tick = 0;
    ck_assert_ok(cz_world_subscribe(lazy.world, &def, &error));
    uint64_t hashes[TICKS];
    for (size_t tick = 0; tick < TICKS; tick++) {
        size_t movers = tick % 7 < 3 ? 0 : tick == 40 ? eager.count : tick % 11;
        hashes[tick] = cz_field_slide(&eager, movers, 0.3);
        cz_field_slide(&lazy, movers, 0.3);
    }
    for (size_t tick = 0; tick < TICKS; tick++) {
        cz_report *report = NULL;
        ck_assert_ok(cz_world_next(lazy.world, 0, &report, &error));
        ck_assert_uint_eq(cz_sim_hash_report(report), hashes[tick]);
        cz_report_free(report);
    }
    cz_field_close(&eager);
    cz_field_close(&lazy);
}
END_TEST

START_TEST(a_late_reader_of_one_body_has_few_whole_tables_made_at_a_time)
{
    enum {
        TICKS = 40
    };
    cz_error error;
    cz_field crowd = cz_field_open_crowd(1, 6000);
    cz_world_want_only_changes(crowd.world, true);
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.from_tick = 0;
    def.bodies = crowd.ids;
    def.body_count = 1;
    ck_assert_ok(cz_world_subscribe(crowd.world, &def, &error));
    for (size_t tick = 0; tick < TICKS; tick++) {
        cz_field_slide(&crowd, 20, 0.01);
    }
    for (size_t tick = 0; tick < TICKS; tick++) {
        cz_report *report = NULL;
        ck_assert_ok(cz_world_next(crowd.world, 0, &report, &error));
        ck_assert_uint_eq(cz_report_tick(report), tick);
        ck_assert(!crowd.world->feed || crowd.world->feed->reply->feed->n_reports < TICKS / 2);
        cz_report_free(report);
    }
    cz_field_close(&crowd);
}
END_TEST

static void add_tick(cz_ledger *ledger, size_t rows, cz_event event, size_t other_bytes)
{
    cz_message *note = cz_note_create(1, 1, ledger->next_tick, CZ_NOTE(FINDINGS));
    note->note->findings = CZ_PART(note, findings);
    cz_pb_contacts *table = note->note->findings->contacts = cz_contacts_create(note, rows, 0);
    for (size_t row = 0; row < rows; row++) {
        cz_contacts_put_pair(table, 1, 2 + row, event);
        cz_contacts_put_nothing(table);
    }
    ck_assert_ptr_nonnull(cz_arena_take(&note->arena, other_bytes, 1));
    ck_assert(cz_ledger_add(ledger, &note, 1, false, NULL));
    cz_ledger_forget_before(ledger, ledger->next_tick - 1);
    cz_message_release(note);
}

/* As when one contact changes on each tick, and the findings also have many bodies' poses. */
START_TEST(large_findings_with_few_rows_do_not_pile_up)
{
    enum {
        LIVE = 10000,
        POSE_BYTES = 1 << 20
    };
    cz_ledger ledger = {0};
    add_tick(&ledger, LIVE, CZ_EVENT_BEGIN, 0);
    for (int tick = 0; tick < 100; tick++) {
        add_tick(&ledger, 1, CZ_EVENT_PERSIST, POSE_BYTES);
        ck_assert_uint_lt(ledger.bytes, 10 * POSE_BYTES);
    }
    ck_assert_uint_eq(cz_collated_table(cz_ledger_read(&ledger, ledger.next_tick - 1, false))->n_a, LIVE);
    cz_ledger_free(&ledger);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("ledger");
    TCase *late = cz_test_case(suite, "late");
    tcase_add_loop_test(late, whole_reports_are_the_same_when_made_late, 0, 2);
    tcase_add_test(late, a_late_reader_of_one_body_has_few_whole_tables_made_at_a_time);
    tcase_add_test(late, large_findings_with_few_rows_do_not_pile_up);
    return suite;
}
