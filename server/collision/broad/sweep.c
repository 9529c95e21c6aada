/* Sweep and prune (Baraff, 1992; Cohen, Lin, Manocha and Ponamgi, 1995) along x. A member meets the boxes of
 * eight others at a time, and the few that pass are tested on all nine axes. */
#include <string.h>

#include "server/base/simd.h"
#include "server/collision/broad/zone.h"

/* Covers the rounding of a width. */
#define WIDTH_SLACK 1.001

/* Counting the overlaps of one member in this many costs a few percent of a sweep. */
#define SAMPLE_STRIDE 32

/* Both scans list the members from `from` on whose boxes meet that of member `at` and whose marks complete
 * `mark`. They end at the padding, whose low x is infinite. */
typedef uint32_t scan_function(const cz_zone *zone, uint32_t at, uint32_t mark, uint32_t from,
                               uint32_t *found);
typedef bool overlap_function(const cz_dop *a, const cz_dop *b);

static inline uint32_t scan_portable(const cz_zone *zone, uint32_t at, uint32_t mark, uint32_t from,
                                     uint32_t *found)
{
    uint32_t count = 0;
    for (uint32_t other = from; zone->low[0][other] <= zone->high[0][at]; other++) {
        bool meets = (zone->marks[other] | mark) == CZ_MARK_ALL;
        for (int axis = 0; axis < 3; axis++) {
            meets &= zone->low[axis][other] <= zone->high[axis][at];
            meets &= zone->low[axis][at] <= zone->high[axis][other];
        }
        found[count] = other;
        count += meets;
    }
    return count;
}

/* The first member that could reach as far as member `at` begins. */
static uint32_t first_in_reach(const cz_zone *zone, uint32_t at)
{
    double least = zone->low[0][at] - WIDTH_SLACK * zone->widest;
    uint32_t first = at;
    while (first > 0 && zone->low[0][first - 1] >= least) {
        first -= CZ_MIN(first, CZ_ZONE_LANES);
    }
    return first;
}

/* The first touched member from `at` on, or the count. */
static inline uint32_t next_touched(const cz_zone *zone, uint32_t at)
{
    for (; at + CZ_ZONE_LANES <= zone->count; at += CZ_ZONE_LANES) {
        uint64_t words[CZ_ZONE_LANES / 2];
        memcpy(words, zone->marks + at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) &
            ((uint64_t)CZ_MARK_TOUCHED << 32 | CZ_MARK_TOUCHED)) {
            break;
        }
    }
    while (at < zone->count && !(zone->marks[at] & CZ_MARK_TOUCHED)) {
        at++;
    }
    return at;
}

static inline __attribute__((always_inline)) bool sweep(const cz_zone *zone, const cz_proxy *proxies,
                                                        cz_quota *quota, cz_overlaps *overlaps,
                                                        uint32_t *found, scan_function *scan,
                                                        overlap_function *overlap)
{
    bool sparse = cz_zone_is_sparse(zone);
    for (uint32_t at = sparse ? next_touched(zone, 0) : 0;
         at < zone->count && !cz_quota_is_spent(quota, overlaps);
         at = sparse ? next_touched(zone, at + 1) : at + 1) {
        uint32_t count = scan(zone, at, zone->marks[at], sparse ? first_in_reach(zone, at) : at + 1, found);
        if (!cz_array_reserve(overlaps, overlaps->count + count)) {
            return false;
        }
        for (uint32_t i = 0; i < count; i++) {
            if (found[i] <= at && zone->marks[found[i]] & CZ_MARK_TOUCHED) {
                continue; /* itself, or found already from the other side */
            }
            cz_overlap pair = {{zone->slots[at], zone->slots[found[i]]}};
            overlaps->items[overlaps->count] = pair;
            bool meet = overlap(&proxies[pair.slots[0]].bounds, &proxies[pair.slots[1]].bounds);
            overlaps->count += cz_quota_take(quota, pair, meet);
        }
    }
    return true;
}

#if CZ_HAS_AVX2
#include <immintrin.h>

CZ_AVX2 static inline uint32_t scan_avx2(const cz_zone *zone, uint32_t at, uint32_t mark, uint32_t from,
                                         uint32_t *found)
{
    __m256 low[3];
    __m256 high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = _mm256_set1_ps(zone->low[axis][at]);
        high[axis] = _mm256_set1_ps(zone->high[axis][at]);
    }
    __m256i own = _mm256_set1_epi32((int)mark);
    uint32_t count = 0;
    for (uint32_t first = from; zone->low[0][first] <= zone->high[0][at]; first += CZ_ZONE_LANES) {
        __m256i marks = _mm256_or_si256(own, _mm256_loadu_si256((const __m256i *)(zone->marks + first)));
        __m256 meets = _mm256_castsi256_ps(_mm256_cmpeq_epi32(marks, _mm256_set1_epi32(CZ_MARK_ALL)));
        for (int axis = 0; axis < 3; axis++) {
            __m256 starts = _mm256_cmp_ps(_mm256_loadu_ps(zone->low[axis] + first), high[axis], _CMP_LE_OQ);
            __m256 ends = _mm256_cmp_ps(low[axis], _mm256_loadu_ps(zone->high[axis] + first), _CMP_LE_OQ);
            meets = _mm256_and_ps(meets, _mm256_and_ps(starts, ends));
        }
        for (unsigned lanes = (unsigned)_mm256_movemask_ps(meets); lanes; lanes &= lanes - 1) {
            found[count++] = first + (uint32_t)__builtin_ctz(lanes);
        }
    }
    return count;
}

/* The eight axes after x, which the scan has settled. */
CZ_AVX2 static inline bool overlap_avx2(const cz_dop *a, const cz_dop *b)
{
    __m256 above = _mm256_cmp_ps(_mm256_loadu_ps(a->low + 1), _mm256_loadu_ps(b->high + 1), _CMP_GT_OQ);
    __m256 below = _mm256_cmp_ps(_mm256_loadu_ps(b->low + 1), _mm256_loadu_ps(a->high + 1), _CMP_GT_OQ);
    return _mm256_movemask_ps(_mm256_or_ps(above, below)) == 0;
}

CZ_AVX2 static bool sweep_avx2(const cz_zone *zone, const cz_proxy *proxies, cz_quota *quota,
                               cz_overlaps *overlaps, uint32_t *found)
{
    return sweep(zone, proxies, quota, overlaps, found, scan_avx2, overlap_avx2);
}
#endif

/* Whether every so many members find more than their share of the quota, whichever zones report it. */
static bool has_more_overlaps(const cz_zone *zone, const cz_proxy *proxies, uint32_t stride,
                              const cz_quota *quota, uint32_t *found)
{
    scan_function *scan = scan_portable;
#if CZ_HAS_AVX2
    scan = cz_simd_enabled() ? scan_avx2 : scan;
#endif
    bool sparse = cz_zone_is_sparse(zone);
    size_t limit = quota->limit / stride;
    size_t total = 0;
    for (uint32_t at = sparse ? next_touched(zone, 0) : 0, turn = 0; at < zone->count && total <= limit;
         at = sparse ? next_touched(zone, at + 1) : at + 1, turn++) {
        uint32_t mark = zone->marks[at] | (CZ_MARK_ALL ^ CZ_MARK_TOUCHED);
        uint32_t count =
            turn % stride ? 0 : scan(zone, at, mark, sparse ? first_in_reach(zone, at) : at + 1, found);
        for (uint32_t i = 0; i < count; i++) {
            cz_overlap pair = {{zone->slots[at], zone->slots[found[i]]}};
            total += (found[i] > at || !(zone->marks[found[i]] & CZ_MARK_TOUCHED)) &&
                     cz_quota_counts(quota, pair) &&
                     cz_dop_overlap(&proxies[pair.slots[0]].bounds, &proxies[pair.slots[1]].bounds);
        }
    }
    return total > limit;
}

bool cz_zone_is_overfull(const cz_zone *zone, const cz_proxy *proxies, const cz_quota *quota,
                         cz_indices *scratch)
{
    return (size_t)zone->count * zone->touched_count > quota->limit &&
           has_more_overlaps(zone, proxies, SAMPLE_STRIDE, quota, scratch->items) &&
           has_more_overlaps(zone, proxies, 1, quota, scratch->items);
}

bool cz_zone_sweep(const cz_zone *zone, const cz_proxy *proxies, cz_quota *quota, cz_indices *scratch,
                   cz_overlaps *overlaps)
{
    if (!cz_array_reserve(scratch, zone->count + 1)) {
        return false;
    }
#if CZ_HAS_AVX2
    if (cz_simd_enabled()) {
        return sweep_avx2(zone, proxies, quota, overlaps, scratch->items);
    }
#endif
    return sweep(zone, proxies, quota, overlaps, scratch->items, scan_portable, cz_dop_overlap);
}
