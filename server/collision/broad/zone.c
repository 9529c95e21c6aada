#include "server/collision/broad/zone.h"

#include <math.h>

#include "server/base/sort.h"

enum {
    COLUMNS = 8,
    FIRST_CAPACITY = 4,
    READ_AHEAD = 12,
    NEIGHBOURS = 40,
    MEMBERS_A_LINE = 16,
    /* Insertion sort suits a list that was in order a tick ago. Past this many moves a member it was not. */
    MOVES_PER_MEMBER = 8
};

typedef struct member {
    uint32_t slot, mark;
    float low[3], high[3];
} member;

static inline member get(const cz_zone *zone, size_t at)
{
    return (member){zone->slots[at],
                    zone->marks[at],
                    {zone->low[0][at], zone->low[1][at], zone->low[2][at]},
                    {zone->high[0][at], zone->high[1][at], zone->high[2][at]}};
}

static inline void put(cz_zone *zone, size_t at, member value)
{
    zone->slots[at] = value.slot;
    zone->marks[at] = value.mark;
    for (int axis = 0; axis < 3; axis++) {
        zone->low[axis][at] = value.low[axis];
        zone->high[axis][at] = value.high[axis];
    }
}

/* Gives the zone new, empty columns, and leaves the old ones to the caller. */
static bool lay_out(cz_zone *zone, uint32_t capacity)
{
    size_t length = (size_t)capacity + CZ_ZONE_LANES;
    uint32_t *block = cz_allocate(length, COLUMNS * sizeof *block);
    if (!block) {
        return false;
    }
    zone->capacity = capacity;
    zone->slots = block;
    zone->marks = block + length;
    for (size_t axis = 0; axis < 3; axis++) {
        zone->low[axis] = (float *)(block + (2 + axis) * length);
        zone->high[axis] = (float *)(block + (5 + axis) * length);
    }
    return true;
}

bool cz_zone_join(cz_zone *zone, uint32_t slot)
{
    if (zone->count == zone->capacity) {
        cz_zone old = *zone;
        if (!lay_out(zone, CZ_MAX(old.capacity + old.capacity / 2, FIRST_CAPACITY))) {
            return false;
        }
        for (size_t i = 0; i < old.count; i++) {
            put(zone, i, get(&old, i));
        }
        cz_zone_free(&old);
    }
    zone->slots[zone->count++] = slot;
    return true;
}

/* Sorts the members from `first` on, and merges them into those before it, which are in order. */
static bool merge_in(cz_zone *zone, size_t first)
{
    size_t count = zone->count - first;
    struct {
        uint64_t key;
        member value;
    } *records = cz_reallocate(NULL, count, sizeof *records);
    if (!records) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        records[i].key = cz_sort_key_of_float(zone->low[0][first + i]);
        records[i].value = get(zone, first + i);
    }
    bool sorted = cz_sort(records, count, sizeof *records, 1);
    for (; count > 0; count--) {
        const member *last = &records[count - 1].value;
        for (; first > 0 && zone->low[0][first - 1] > last->low[0]; first--) {
            put(zone, first - 1 + count, get(zone, first - 1));
        }
        put(zone, first + count - 1, *last);
    }
    cz_free(records);
    return sorted;
}

/* Written so that it is vectorised. */
static inline bool rises_through_lanes(const float *keys)
{
    int falls = 0;
    for (int lane = 0; lane < CZ_ZONE_LANES; lane++) {
        falls += keys[lane] > keys[lane + 1];
    }
    return falls == 0;
}

/* The members from `old` on have just joined. */
static bool restore_order(cz_zone *zone, size_t old)
{
    const float *keys = zone->low[0];
    bool sparse = cz_zone_is_sparse(zone);
    size_t moves = 0;
    for (size_t i = 1; i < old; i++) {
        if (sparse && i % CZ_ZONE_LANES == 1 && rises_through_lanes(keys + i - 1)) {
            i += CZ_ZONE_LANES - 1;
            continue;
        }
        if (keys[i - 1] <= keys[i]) {
            continue;
        }
        member held = get(zone, i);
        size_t at = i;
        for (; at > 0 && keys[at - 1] > held.low[0]; at--) {
            put(zone, at, get(zone, at - 1));
        }
        put(zone, at, held);
        moves += i - at;
        if (moves > (size_t)MOVES_PER_MEMBER * zone->count) {
            return merge_in(zone, i + 1);
        }
    }
    return old == zone->count || merge_in(zone, old);
}

static inline member member_of(const cz_zone *zone, uint32_t slot, const cz_proxy *proxy)
{
    member value = {.slot = slot, .mark = CZ_MARK_TOUCHED};
    for (int axis = 0; axis < 3; axis++) {
        bool starts = ((uint32_t)(zone->cell[axis] - proxy->cells.low[axis]) & CZ_CELL_MASK) == 0;
        value.mark |= (uint32_t)starts * CZ_MARK_STARTS_HERE << axis;
        value.low[axis] = proxy->bounds.low[axis];
        value.high[axis] = proxy->bounds.high[axis];
    }
    return value;
}

CZ_FETCHER fetch_proxy(const cz_proxy *proxy)
{
    __builtin_prefetch(&proxy->bounds);
    __builtin_prefetch(&proxy->cells.span);
}

/* The lines of each column that a sparse sweep is likely to read for this member. */
CZ_FETCHER fetch_neighbours(const cz_zone *zone, uint32_t at)
{
    size_t length = (size_t)zone->capacity + CZ_ZONE_LANES;
    size_t end = CZ_MIN(at + NEIGHBOURS, zone->count);
    for (size_t first = at - CZ_MIN(at, NEIGHBOURS); first < end; first += MEMBERS_A_LINE) {
        for (size_t column = 2; column < COLUMNS; column++) {
            __builtin_prefetch(zone->slots + column * length + first);
        }
    }
}

static uint32_t list_touched(const cz_zone *zone, const cz_bits *touched, uint32_t *places)
{
    const cz_bits set = *touched;
    const uint32_t *slots = zone->slots;
    uint32_t found = 0;
    for (uint32_t i = 0, count = zone->count; i < count; i++) {
        places[found] = i;
        found += cz_bits_has(&set, slots[i]);
    }
    return found;
}

/* Removes the members at these rising places. */
static void close_gaps(cz_zone *zone, const uint32_t *places, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        size_t end = i + 1 < count ? places[i + 1] : zone->count;
        for (size_t from = places[i] + 1; from < end; from++) {
            put(zone, from - i - 1, get(zone, from));
        }
    }
    zone->count -= count;
}

bool cz_zone_refresh(cz_zone *zone, const cz_proxy *proxies, const cz_bits *touched, cz_indices *scratch)
{
    if (!cz_array_reserve(scratch, zone->count + 1)) {
        return false;
    }
    uint32_t *places = scratch->items;
    uint32_t count = list_touched(zone, touched, places);
    for (uint32_t i = 0; i < CZ_MIN(count, READ_AHEAD); i++) {
        fetch_proxy(&proxies[zone->slots[places[i]]]);
    }
    for (uint32_t i = 0; (size_t)count * CZ_SPARSE_RATIO < zone->count && i < count; i++) {
        fetch_neighbours(zone, places[i]);
    }
    uint32_t *marks = zone->marks;
    for (size_t i = 0, end = zone->touched_count ? zone->count : 0; i < end; i++) {
        marks[i] &= ~(uint32_t)CZ_MARK_TOUCHED;
    }
    float widest = count == zone->count ? 0 : zone->widest;
    uint32_t gone = 0;
    for (uint32_t i = 0; i < count; i++) {
        fetch_proxy(&proxies[zone->slots[places[CZ_MIN(i + READ_AHEAD, count - 1)]]]);
        uint32_t slot = zone->slots[places[i]];
        const cz_proxy *proxy = &proxies[slot];
        if (cz_cells_have(&proxy->cells, zone->cell)) {
            put(zone, places[i], member_of(zone, slot, proxy));
            widest = CZ_MAX(widest, proxy->bounds.high[0] - proxy->bounds.low[0]);
        } else {
            places[gone++] = places[i];
        }
    }
    uint32_t old = zone->ordered;
    for (uint32_t i = 0; i < gone; i++) {
        old -= places[i] < zone->ordered;
    }
    close_gaps(zone, places, gone);
    zone->ordered = zone->count;
    zone->widest = widest;
    zone->touched_count = count - gone;
    for (uint32_t lane = 0; lane < CZ_ZONE_LANES; lane++) {
        zone->low[0][zone->count + lane] = INFINITY;
    }
    return restore_order(zone, old);
}

void cz_zone_free(cz_zone *zone)
{
    cz_free(zone->slots);
}
