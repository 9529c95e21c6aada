#include "server/base/blocks.h"

#include <stdint.h>
#include <string.h>

#include "tests/support/test.h"

static void *take_and_fill(size_t size)
{
    void *block = cz_block_take(size);
    ck_assert(block && (uintptr_t)block % _Alignof(max_align_t) == 0);
    return memset(block, 1, size);
}

START_TEST(only_a_size_that_recurs_is_kept)
{
    const size_t size = 1000 * 1000;
    void *first = take_and_fill(size);
    void *second = take_and_fill(size);
    cz_block_give_back(first);
    cz_block_give_back(second);
    ck_assert_uint_eq(cz_blocks_kept_bytes(), 0);

    void *third = take_and_fill(size);
    cz_block_give_back(third);
    ck_assert_uint_eq(cz_blocks_kept_bytes(), 1 << 20);
    void *larger = take_and_fill((1 << 20) + 1);
    void *alike = take_and_fill(1 << 20);
    ck_assert(alike == third && cz_blocks_kept_bytes() == 0);

    cz_block_give_back(larger);
    cz_block_give_back(alike);
    cz_blocks_trim(1e6);
    ck_assert_uint_eq(cz_blocks_kept_bytes(), 1 << 20);
    cz_blocks_trim(0);
    ck_assert_uint_eq(cz_blocks_kept_bytes(), 0);
}
END_TEST

START_TEST(a_slightly_larger_block_serves_and_stays_as_large)
{
    cz_block_give_back(take_and_fill(3 << 19));
    void *kept = take_and_fill(3 << 19);
    cz_block_give_back(kept);
    void *much_smaller = take_and_fill(7 << 17);
    ck_assert(much_smaller != kept && take_and_fill(1 << 20) == kept);
    cz_block_give_back(much_smaller);
    cz_block_give_back(kept);
    ck_assert_uint_eq(cz_blocks_kept_bytes(), 3 << 19);
}
END_TEST

START_TEST(every_size_gets_its_room)
{
    for (size_t size = 0; size < 4 << 20; size += 1 + size / 16) {
        cz_block_give_back(take_and_fill(size));
    }
    ck_assert_ptr_null(cz_block_take(SIZE_MAX));
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("blocks");
    TCase *tests = cz_test_case(suite, "blocks");
    tcase_add_test(tests, only_a_size_that_recurs_is_kept);
    tcase_add_test(tests, a_slightly_larger_block_serves_and_stays_as_large);
    tcase_add_test(tests, every_size_gets_its_room);
    return suite;
}
