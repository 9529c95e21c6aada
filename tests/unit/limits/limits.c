/* The guards that need no service: on YAML, on decoding, on the sweep and on the map of ids. */
#include <stdlib.h>
#include <string.h>

#include "proto/scene.pb-c.h"
#include "proto/text/text.h"
#include "server/collision/broad/grid.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static cz_error error;

static cz_status read_scene(const char *text)
{
    cz_message *message = NULL;
    cz_status status = cz_text_read_yaml(text, strlen(text), "f.yaml", &collizone__file__scene__descriptor,
                                         &message, &error);
    cz_message_release(message);
    return status;
}

START_TEST(the_depth_of_yaml_can_be_set)
{
    const char *four_deep = "bodies: [{position: [1, 2, 3]}]";
    setenv(CZ_TEXT_DEPTH_VARIABLE, "4", 1);
    ck_assert_ok(read_scene(four_deep));
    setenv(CZ_TEXT_DEPTH_VARIABLE, "3", 1);
    ck_assert_refused(read_scene(four_deep), CZ_ERROR_LIMIT,
                      "f.yaml:1: nested more than 3 deep (COLLIZONE_MAX_YAML_DEPTH)");
    setenv(CZ_TEXT_DEPTH_VARIABLE, "1001", 1);
    ck_assert_refused(read_scene(four_deep), CZ_ERROR_INVALID,
                      "COLLIZONE_MAX_YAML_DEPTH is \"1001\"; expected");

    const char *merges = "{dt: 1}";
    for (int level = 0; level < 100; level++) {
        merges = cz_test_format("{<<: %s}", merges);
    }
    setenv(CZ_TEXT_DEPTH_VARIABLE, "102", 1);
    ck_assert_ok(read_scene(cz_test_format("world: %s", merges)));
    setenv(CZ_TEXT_DEPTH_VARIABLE, "", 1);
    ck_assert_refused(read_scene(cz_test_format("world: %s", merges)), CZ_ERROR_LIMIT, "more than 64 deep");
}
END_TEST

/* Each level doubles the values. */
static const char *doubling_aliases(int levels)
{
    const char *chain = "&m0 {dt: 1}";
    for (int level = 0; level < levels; level++) {
        chain = cz_test_format("%s, &m%d {<<: [*m%d, *m%d]}", chain, level + 1, level, level);
    }
    return cz_test_format("world: {<<: [%s]}", chain);
}

START_TEST(the_expansion_of_aliases_can_be_set)
{
    ck_assert_ok(read_scene(doubling_aliases(12)));
    ck_assert_refused(read_scene(doubling_aliases(19)), CZ_ERROR_LIMIT,
                      "4000000 values besides (COLLIZONE_MAX_YAML_ALIAS_VALUES)");
    setenv(CZ_TEXT_ALIAS_VARIABLE, "1e7", 1);
    ck_assert_ok(read_scene(doubling_aliases(19)));
    setenv(CZ_TEXT_ALIAS_VARIABLE, "0", 1);
    ck_assert_ok(read_scene(doubling_aliases(3)));
    ck_assert_refused(read_scene(doubling_aliases(12)), CZ_ERROR_LIMIT, "0 values besides");
    setenv(CZ_TEXT_ALIAS_VARIABLE, "many", 1);
    ck_assert_refused(read_scene("{}"), CZ_ERROR_INVALID, "COLLIZONE_MAX_YAML_ALIAS_VALUES is \"many\"");
}
END_TEST

START_TEST(decoding_takes_memory_in_proportion)
{
    /* Shapes.shapes, each with no fields: two bytes that become a whole struct. */
    static uint8_t bytes[100000];
    for (size_t i = 0; i < sizeof bytes; i += 2) {
        bytes[i] = 0x0a;
    }
    cz_message *message = NULL;
    ck_assert_refused(cz_message_unpack(cz_pb_shapes_type, bytes, sizeof bytes, &message, &error),
                      CZ_ERROR_LIMIT, "the limit is 2648576 bytes for one of that size");
}
END_TEST

static bool hosts_all_but_the_first(const void *context, uint64_t key)
{
    (void)context;
    return key != cz_cell_key((int32_t[]){0, 0, 0});
}

/* A heap that reaches two cells, whose pairs the zone of the first would report. */
static bool heap_is_too_much(uint32_t count, uint32_t touched_count, size_t limit)
{
    cz_grid grid = {.cells_per_metre = 1, .hosts = hosts_all_but_the_first};
    cz_proxy *proxies = calloc(count, sizeof *proxies);
    cz_overlaps overlaps = {0};
    cz_bits none = {0};
    ck_assert(cz_bits_cover(&none, count));
    for (int round = 0; round < 2; round++) {
        cz_bits touched = {0};
        ck_assert(cz_bits_cover(&touched, count));
        for (uint32_t slot = 0; slot < (round ? touched_count : count); slot++) {
            bool same_cells = false;
            proxies[slot].bounds.high[0] = 1.5F;
            cz_bits_set(&touched, slot, true);
            ck_assert(cz_grid_place(&grid, slot, &proxies[slot], true, &same_cells));
        }
        cz_quota quota = {.touched = &touched, .unchanged = &none, .limit = round ? limit : SIZE_MAX};
        ck_assert(cz_grid_sweep(&grid, proxies, &quota, &overlaps));
        cz_array_free(&touched);
    }
    ck_assert_uint_eq(overlaps.count, 0);
    bool overfull = grid.overfull;
    cz_array_free(&overlaps);
    cz_array_free(&none);
    cz_grid_free(&grid);
    free(proxies);
    return overfull;
}

START_TEST(a_zone_stops_for_a_heap_whose_pairs_are_not_its_to_report)
{
    size_t touched = _i ? 10 : 300;
    size_t pairs = touched * (300 - touched) + touched * (touched - 1) / 2;
    ck_assert(!heap_is_too_much(300, touched, pairs));
    ck_assert(heap_is_too_much(300, touched, pairs - 1));
}
END_TEST

static int by_value(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Multiples of a Fibonacci number times the golden ratio are all nearly whole. */
START_TEST(ids_cannot_be_chosen_to_share_a_home)
{
    enum {
        KEYS = 20000
    };
    static size_t homes[KEYS];
    const uint64_t stride = UINT64_C(2971215073) << 3;
    cz_id_map map = {0};
    ck_assert(cz_id_map_reserve(&map, KEYS));
    for (size_t i = 0; i < KEYS; i++) {
        homes[i] = cz_id_map_home(&map, (i + 1) * stride);
    }
    qsort(homes, KEYS, sizeof *homes, by_value);
    size_t different = 0;
    for (size_t i = 1; i < KEYS; i++) {
        different += homes[i] != homes[i - 1];
    }
    ck_assert_uint_gt(different, KEYS / 10);
    cz_id_map_free(&map);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("limits");
    TCase *tests = cz_test_case(suite, "limits");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, the_depth_of_yaml_can_be_set);
    tcase_add_test(tests, the_expansion_of_aliases_can_be_set);
    tcase_add_test(tests, decoding_takes_memory_in_proportion);
    tcase_add_loop_test(tests, a_zone_stops_for_a_heap_whose_pairs_are_not_its_to_report, 0, 2);
    tcase_add_test(tests, ids_cannot_be_chosen_to_share_a_home);
    return suite;
}
