#include <stdlib.h>
#include <string.h>

#include "server/base/arena.h"
#include "server/base/bits.h"
#include "server/base/cell.h"
#include "server/base/error.h"
#include "server/base/pose.h"
#include "server/base/sort.h"
#include "server/base/vec3.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

START_TEST(the_id_map_agrees_with_an_array)
{
    enum {
        KEYS = 3000
    };
    static uint32_t expected[KEYS];
    static const uint64_t strides[] = {1, 8, 1000, UINT64_C(1) << 40};
    memset(expected, 0xff, sizeof expected);
    cz_random random = {1};
    cz_id_map map = {0};
    for (uint32_t step = 0; step < 20 * KEYS; step++) {
        uint32_t index = cz_random_below(&random, KEYS);
        expected[index] = cz_random_below(&random, 3) ? step : CZ_NONE;
        if (expected[index] == CZ_NONE) {
            cz_id_map_remove(&map, (index + 1) * strides[_i]);
        } else if (!cz_id_map_put(&map, (index + 1) * strides[_i], step)) {
            ck_abort();
        }
    }
    size_t count = 0;
    for (uint32_t index = 0; index < KEYS; index++) {
        ck_assert_uint_eq(cz_id_map_get(&map, (index + 1) * strides[_i]), expected[index]);
        count += expected[index] != CZ_NONE;
    }
    ck_assert_uint_eq(map.count, count);
    ck_assert_uint_eq(cz_id_map_get(&map, 0), CZ_NONE);
    cz_id_map_free(&map);
}
END_TEST

START_TEST(sorting_is_by_both_keys_and_stable)
{
    static const size_t counts[] = {0, 1, 40, 5000};
    static uint64_t records[5000][3];
    cz_random random = {2};
    uint64_t sum = 0;
    for (size_t i = 0; i < counts[_i]; i++) {
        records[i][0] = (uint64_t)cz_random_below(&random, 20) << 59 | cz_random_below(&random, 2);
        records[i][1] = cz_random_below(&random, 3) * UINT64_C(0x0123456789abcdef);
        records[i][2] = i;
        sum += (records[i][0] ^ records[i][1]) * (i + 1);
    }
    ck_assert(cz_sort(records, counts[_i], sizeof *records, 2));
    for (size_t i = 0; i < counts[_i]; i++) {
        const uint64_t *before = records[i ? i - 1 : 0];
        int order = cz_pair_order(before[0], before[1], records[i][0], records[i][1]);
        ck_assert(order < 0 || (order == 0 && before[2] <= records[i][2]));
        sum -= (records[i][0] ^ records[i][1]) * (records[i][2] + 1);
    }
    ck_assert_uint_eq(sum, 0);
}
END_TEST

START_TEST(bits_come_back_in_order)
{
    static const uint32_t members[] = {0, 63, 64, 700};
    cz_bits bits = {0};
    ck_assert(cz_bits_cover(&bits, 767));
    for (size_t i = 0; i < CZ_COUNT_OF(members); i++) {
        cz_bits_set(&bits, members[i], true);
    }
    uint32_t at = 0;
    for (size_t i = 0; i < CZ_COUNT_OF(members); i++, at++) {
        at = cz_bits_next(&bits, at);
        ck_assert_uint_eq(at, members[i]);
    }
    ck_assert_uint_eq(cz_bits_next(&bits, at), CZ_NONE);
    cz_array_free(&bits);
}
END_TEST

START_TEST(an_arena_keeps_to_its_budget)
{
    cz_arena arena = {.budget = 10000};
    ck_assert_ptr_nonnull(cz_arena_take(&arena, 600, 10));
    ck_assert_ptr_null(cz_arena_take(&arena, 600, 10));
    ck_assert_ptr_null(cz_arena_take(&arena, SIZE_MAX / 2, 4));
    ck_assert_str_eq(cz_arena_copy_text(&arena, "still usable"), "still usable");
    cz_arena_free(&arena);
}
END_TEST

START_TEST(a_cell_index_never_falls)
{
    ck_assert_int_eq(cz_cell_index(-0.0, 2), 0);
    ck_assert_int_eq(cz_cell_index(-1e-300, 2), -1);
    ck_assert_int_eq(cz_cell_index(-0.5, 2), -1);
    ck_assert_int_eq(cz_cell_index(0.5, 2), 1);
    ck_assert_int_gt(cz_cell_index(1e30, 1e15), cz_cell_index(1e6, 1));
    ck_assert_int_lt(cz_cell_index(-1e30, 1e15), cz_cell_index(-1e6, 1));
}
END_TEST

START_TEST(turning_agrees_with_the_c_library)
{
    cz_random random = {3};
    for (int i = 0; i < 1000; i++) {
        double axis[3];
        cz_random_unit(&random, axis, 3);
        double angle = pow(10, cz_random_between(&random, -8, 2));
        cz_pose pose = {.orientation[3] = 1};
        double spin[3];
        cz_vec3_store(spin, cz_scale(cz_vec3_load(axis), 4 * angle));
        cz_pose_advance(&pose, (double[]){4, 0, -8}, spin, 0.25);
        /* The angle itself is rounded, by a part in 1e16. */
        double tolerance = 1e-14 * fmax(1, angle);
        ck_assert_double_eq_tol(pose.orientation[3], cos(angle / 2), tolerance);
        ck_assert_double_eq_tol(pose.orientation[1], axis[1] * sin(angle / 2), tolerance);
        ck_assert_double_eq(pose.position[2], -2);
    }
}
END_TEST

START_TEST(angular_velocity_is_in_the_world_frame)
{
    cz_pose pose = {.orientation = {sqrt(0.5), 0, 0, sqrt(0.5)}}; /* local z points along -y */
    cz_pose_advance(&pose, (double[3]){0}, (double[]){0, 0, M_PI / 2}, 1);
    cz_mat3 rotation = cz_mat3_of_quaternion(pose.orientation);
    ck_assert_double_eq_tol(cz_rotate(&rotation, (cz_vec3){0, 0, 1}).x, 1, 1e-14);
}
END_TEST

START_TEST(a_long_message_ends_on_a_whole_character)
{
    char text[2 * 400 + 1] = {0};
    for (size_t i = 0; i + 1 < sizeof text; i += 2) {
        text[i] = "é"[0];
        text[i + 1] = "é"[1];
    }
    cz_error error;
    cz_error_set(&error, CZ_ERROR_INVALID, 3, "%s", text);
    ck_assert_uint_eq(strlen(error.message) % 2, 0);
    cz_error_prefix(&error, "line %d: ", 12);
    ck_assert_uint_eq((strlen(error.message) - strlen("line 12: ")) % 2, 0);
    ck_assert_int_eq(error.index, 3);
}
END_TEST

START_TEST(an_array_keeps_its_items_as_it_grows_to_huge_pages)
{
    const uint32_t count = 5 * 1000 * 1000;
    cz_indices items = {0};
    bool sound = true;
    for (uint32_t i = 0; i < count; i++) {
        sound &= cz_array_push(&items, ~i);
    }
    for (uint32_t i = 0; sound && i < count; i++) {
        sound = items.items[i] == ~i;
    }
    ck_assert(sound);
    cz_array_free(&items);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("base");
    TCase *tests = cz_test_case(suite, "base");
    tcase_add_test(tests, an_array_keeps_its_items_as_it_grows_to_huge_pages);
    tcase_add_loop_test(tests, the_id_map_agrees_with_an_array, 0, 4);
    tcase_add_loop_test(tests, sorting_is_by_both_keys_and_stable, 0, 4);
    tcase_add_test(tests, bits_come_back_in_order);
    tcase_add_test(tests, an_arena_keeps_to_its_budget);
    tcase_add_test(tests, a_cell_index_never_falls);
    tcase_add_test(tests, turning_agrees_with_the_c_library);
    tcase_add_test(tests, angular_velocity_is_in_the_world_frame);
    tcase_add_test(tests, a_long_message_ends_on_a_whole_character);
    return suite;
}
