#include "server/base/sort.h"

#include <string.h>

#include "server/base/memory.h"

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

static void insertion_sort(word *records, size_t count, size_t words, size_t keys)
{
    for (size_t i = 1; i < count; i++) {
        size_t at = i;
        while (at > 0 && precedes(records + i * words, records + (at - 1) * words, keys)) {
            at--;
        }
        if (at < i) {
            word held[MOST_WORDS];
            memcpy(held, records + i * words, words * sizeof(word));
            memmove(records + (at + 1) * words, records + at * words, (i - at) * words * sizeof(word));
            memcpy(records + at * words, held, words * sizeof(word));
        }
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
bool cz_sort(void *records, size_t count, size_t size, size_t keys)
{
    size_t words = size / sizeof(word);
    if (count <= FEW_RECORDS) {
        insertion_sort(records, count, words, keys);
        return true;
    }
    word *spare = cz_reallocate(NULL, count, size);
    if (!spare) {
        return false;
    }
    word *from = records;
    word *to = spare;
    for (size_t key = keys; key-- > 0;) {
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
    }
    if (from == spare) {
        memcpy(records, spare, count * size);
    }
    cz_free(spare);
    return true;
}
