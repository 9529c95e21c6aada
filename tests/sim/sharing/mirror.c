/* The coordinator's copy of the bodies, when a report has the findings of only some workers. */
#include "server/coordinator/mirror.h"
#include "server/coordinator/context.h"
#include "tests/support/test.h"

static cz_error error;
static cz_registry registry;
static cz_mirror mirror;
static cz_message *report;

static void register_body(cz_id id)
{
    ck_assert(cz_id_map_put(&registry.index_of_id, id, (uint32_t)registry.bodies.count));
    ck_assert(cz_array_push(&registry.bodies, (cz_body_record){.id = id, .owner = 1}));
    cz_mirror_note(&mirror, &registry, &id, 1);
}

static void unregister_last_body(void)
{
    cz_id id = registry.bodies.items[--registry.bodies.count].id;
    cz_id_map_remove(&registry.index_of_id, id);
    cz_mirror_note(&mirror, &registry, &id, 1);
}

/* A tick on which only the worker that holds this body is heard. */
static const cz_pb_changes *hear_of(cz_id id, double mass)
{
    cz_pb_bodies table = COLLIZONE__V1__BODIES__INIT;
    table.n_ids = table.n_masses = 1;
    table.ids = &id;
    table.masses = &mass;
    cz_message_release(report);
    report = cz_reply_create(CZ_REPLY(REPORT));
    report->reply->report = CZ_PART(report, report);
    ck_assert_ok(cz_mirror_prepare(&mirror, &registry, &error));
    const cz_pb_findings findings = {.bodies = &table};
    ck_assert_ok(cz_mirror_update(&mirror, (const cz_pb_findings *[]){&findings}, 1, report, &error));
    return report->reply->report->changes;
}

static void tear_down(void)
{
    cz_message_release(report);
    report = NULL;
    cz_mirror_free(&mirror);
    cz_registry_free(&registry);
}

START_TEST(a_body_shows_once_its_worker_has_been_heard)
{
    register_body(1);
    register_body(2);
    hear_of(1, 5);
    ck_assert(!cz_mirror_is_complete(&mirror));
    register_body(3);
    hear_of(2, 6);
    ck_assert(cz_mirror_is_complete(&mirror));
    cz_message *whole = cz_mirror_write_whole(&mirror);
    const cz_pb_bodies *bodies = ((const cz_pb_changes *)whole->root)->bodies;
    ck_assert(bodies->n_ids == 2 && bodies->masses[0] == 5 && bodies->masses[1] == 6);
    cz_message_release(whole);

    ck_assert_uint_eq(hear_of(1, 5)->bodies->n_ids, 0);
    const cz_pb_changes *changes = hear_of(3, 7);
    ck_assert(changes->bodies->n_ids == 1 && changes->bodies->ids[0] == 3 && changes->bodies->masses[0] == 7);

    /* A worker that is behind does not bring a removed body back. */
    unregister_last_body();
    changes = hear_of(3, 8);
    ck_assert(changes->bodies->n_ids == 0 && changes->n_gone == 1 && changes->gone[0] == 3);

    /* One that was never shown does not go either. */
    register_body(4);
    hear_of(1, 5);
    unregister_last_body();
    ck_assert_uint_eq(hear_of(1, 5)->n_gone, 0);
}
END_TEST

START_TEST(notes_take_bounded_memory_and_none_while_it_is_off)
{
    register_body(1);
    ck_assert_uint_eq(mirror.noted.capacity, 0);
    hear_of(1, 5);
    for (cz_id id = 2; id < 1000; id++) {
        register_body(id);
        unregister_last_body();
    }
    unregister_last_body();
    ck_assert_uint_le(mirror.noted.count, 3);
    ck_assert_uint_eq(hear_of(1, 5)->n_gone, 1);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("mirror");
    TCase *tests = cz_test_case(suite, "partial findings");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, a_body_shows_once_its_worker_has_been_heard);
    tcase_add_test(tests, notes_take_bounded_memory_and_none_while_it_is_off);
    return suite;
}
