#include "server/collision/primitives/big.h"

#include <string.h>

#include "server/base/memory.h"

__extension__ typedef unsigned __int128 two_limbs;

enum {
    FRACTION_BITS = 52,
    /* A double's last bit is 2^(its biased exponent - 1075), which is this many bits above 2^(-64 * 17). */
    LEAST_LIMB = -17,
    EXPONENT_SHIFT = 64 * 17 - 1075
};

static uint64_t *take(cz_big_space *space, int count)
{
    if (count > CZ_BIG_LIMBS - space->used) {
        space->spent = true;
        return NULL;
    }
    space->used += count;
    return space->limbs + space->used - count;
}

static cz_big trimmed(const uint64_t *limbs, int count, int exponent, int sign)
{
    while (count > 0 && limbs[count - 1] == 0) {
        count--;
    }
    for (; count > 0 && limbs[0] == 0; limbs++) {
        count--;
        exponent++;
    }
    return count ? (cz_big){limbs, count, exponent, sign} : (cz_big){0};
}

cz_big cz_big_of(cz_big_space *space, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> FRACTION_BITS & 0x7ff);
    uint64_t whole = (bits & ((UINT64_C(1) << FRACTION_BITS) - 1)) | (uint64_t)(biased > 0) << FRACTION_BITS;
    int place = CZ_MAX(biased, 1) + EXPONENT_SHIFT;
    uint64_t *limbs = take(space, 2);
    if (!limbs) {
        return (cz_big){0};
    }
    two_limbs shifted = (two_limbs)whole << (place % 64);
    limbs[0] = (uint64_t)shifted;
    limbs[1] = (uint64_t)(shifted >> 64);
    return trimmed(limbs, 2, place / 64 + LEAST_LIMB, value < 0 ? -1 : 1);
}

static inline uint64_t limb_at(cz_big a, int place)
{
    return (unsigned)(place - a.exponent) < (unsigned)a.count ? a.limbs[place - a.exponent] : 0;
}

static bool is_smaller(cz_big a, cz_big b, int low, int high)
{
    for (int place = high; place-- > low;) {
        if (limb_at(a, place) != limb_at(b, place)) {
            return limb_at(a, place) < limb_at(b, place);
        }
    }
    return false;
}

cz_big cz_big_add(cz_big_space *space, cz_big a, cz_big b)
{
    if (a.sign == 0 || b.sign == 0) {
        return a.sign ? a : b;
    }
    int low = CZ_MIN(a.exponent, b.exponent);
    int high = CZ_MAX(a.exponent + a.count, b.exponent + b.count);
    uint64_t *limbs = take(space, high - low + 1);
    if (!limbs) {
        return (cz_big){0};
    }
    /* Subtracting adds the two's complement of the smaller. */
    bool subtracts = a.sign != b.sign;
    bool swapped = subtracts && is_smaller(a, b, low, high);
    cz_big first = swapped ? b : a;
    cz_big second = swapped ? a : b;
    uint64_t flip = subtracts ? UINT64_MAX : 0;
    two_limbs carry = subtracts;
    for (int place = low; place <= high; place++) {
        carry += (two_limbs)limb_at(first, place) + (limb_at(second, place) ^ flip);
        limbs[place - low] = (uint64_t)carry;
        carry >>= 64;
    }
    return trimmed(limbs, high - low + 1, low, first.sign);
}

cz_big cz_big_multiply(cz_big_space *space, cz_big a, cz_big b)
{
    uint64_t *limbs = a.sign && b.sign ? take(space, a.count + b.count) : NULL;
    if (!limbs) {
        return (cz_big){0};
    }
    for (int i = 0; i < a.count; i++) {
        two_limbs carry = 0;
        for (int j = 0; j < b.count; j++) {
            carry += (two_limbs)a.limbs[i] * b.limbs[j] + (i ? limbs[i + j] : 0);
            limbs[i + j] = (uint64_t)carry;
            carry >>= 64;
        }
        limbs[i + b.count] = (uint64_t)carry;
    }
    return trimmed(limbs, a.count + b.count, a.exponent + b.exponent, a.sign * b.sign);
}

cz_big cz_big_keep(cz_big_space *space, int mark, cz_big a)
{
    space->used = mark;
    if (a.sign && a.limbs >= space->limbs + mark) {
        a.limbs = memmove(space->limbs + mark, a.limbs, (size_t)a.count * sizeof *a.limbs);
        space->used += a.count;
    }
    return a;
}

cz_big cz_big_cross(cz_big_space *space, cz_big a, cz_big b, cz_big c, cz_big d)
{
    int mark = space->used;
    cz_big first = cz_big_multiply(space, a, b);
    return cz_big_keep(space, mark, cz_big_subtract(space, first, cz_big_multiply(space, c, d)));
}
