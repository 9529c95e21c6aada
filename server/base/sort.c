#include "server/base/sort.h"

#include <string.h>

#include "server/base/blocks.h"

typedef uint64_t __attribute__((may_alias)) word;

enum {
    DIGIT_BITS = 10,
    DIGITS = 1 << DIGIT_BITS,
    FEW_RECORDS = 48,
    MOST_WORDS = 8
};

static bool precedes(const word *a, const word *b, size_t keys)
{
    for (size_t i = 0; i < keys; i++) {
        if (a[i] != b[i]) {
            return a[i] < b[i];
        }
    }
    return false;
}

static inline void insertion_sort(word *records, size_t count, size_t words, size_t keys)
{
    for (size_t i = 1; i < count; i++) {
        word held[MOST_WORDS];
        memcpy(held, records + i * words, words * sizeof(word));
        size_t at = i;
        for (; at > 0 && precedes(held, records + (at - 1) * words, keys); at--) {
            memcpy(records + at * words, records + (at - 1) * words, words * sizeof(word));
        }
        memcpy(records + at * words, held, words * sizeof(word));
    }
}

static inline void sort_by_digit(const word *from, word *to, size_t count, size_t words, size_t key,
                                 int shift)
{
    size_t starts[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(from[i * words + key] >> shift) % DIGITS]++;
    }
    size_t total = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        size_t size = starts[digit];
        starts[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        const word *record = from + i * words;
        memcpy(to + starts[(record[key] >> shift) % DIGITS]++ * words, record, words * sizeof(word));
    }
}

/* Least significant digit first, over only the bits in which the keys differ. */
static void sort_by_key(word *records, word *spare, size_t count, size_t words, size_t key)
{
    word *from = records;
    word *to = spare;
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) {
        differing |= from[i * words + key] ^ from[key];
    }
    while (differing) {
        int shift = __builtin_ctzll(differing);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        /* A constant size turns the copy into plain moves for the pairs of every tick. */
        if (words == 3) {
            sort_by_digit(from, to, count, 3, key, shift);
        } else {
            sort_by_digit(from, to, count, words, key, shift);
        }
        word *sorted = to;
        to = from;
        from = sorted;
    }
    if (from == spare) {
        memcpy(records, spare, count * words * sizeof(word));
    }
}

/* Few records share a first key, as a rule, so each such run is quickly put in order by itself. */
static void sort_runs(word *records, word *spare, size_t count, size_t words)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        word *run = records + first * words;
        while (end < count && records[end * words] == run[0]) {
            end++;
        }
        if (end - first > FEW_RECORDS) {
            sort_by_key(run, spare, end - first, words, 1);
        } else if (words == 3) {
            insertion_sort(run, end - first, 3, 2);
        } else {
            insertion_sort(run, end - first, words, 2);
        }
    }
}

bool cz_sort(void *records, size_t count, size_t size, size_t keys)
{
    size_t words = size / sizeof(word);
    if (count <= FEW_RECORDS) {
        insertion_sort(records, count, words, keys);
        return true;
    }
    word *spare = cz_block_take(count * size);
    if (!spare) {
        return false;
    }
    sort_by_key(records, spare, count, words, 0);
    if (keys > 1) {
        sort_runs(records, spare, count, words);
    }
    cz_block_give_back(spare);
    return true;
}
