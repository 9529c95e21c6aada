#include "server/collision/broad/zone.h"

#include <math.h>

#include "server/base/sort.h"

enum {
    COLUMNS = 8,
    FIRST_CAPACITY = 4,
    READ_AHEAD = 12,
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

static bool sort_afresh(cz_zone *zone)
{
    struct {
        uint64_t key;
        member value;
    } *records = cz_reallocate(NULL, zone->count, sizeof *records);
    if (!records) {
        return false;
    }
    for (size_t i = 0; i < zone->count; i++) {
        records[i].key = cz_sort_key_of_float(zone->low[0][i]);
        records[i].value = get(zone, i);
    }
    bool sorted = cz_sort(records, zone->count, sizeof *records, 1);
    for (size_t i = 0; i < zone->count; i++) {
        put(zone, i, records[i].value);
    }
    cz_free(records);
    return sorted;
}

static bool restore_order(cz_zone *zone)
{
    const float *keys = zone->low[0];
    size_t moves = 0;
    for (size_t i = 1; i < zone->count; i++) {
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
            return sort_afresh(zone);
        }
    }
    return true;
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

bool cz_zone_refresh(cz_zone *zone, const cz_proxy *proxies, const cz_bits *touched)
{
    uint32_t kept = 0;
    uint32_t touched_count = 0;
    for (uint32_t i = 0, count = zone->count; i < count; i++) {
        uint32_t slot = zone->slots[i];
        if (!cz_bits_has(touched, slot)) {
            zone->marks[i] &= ~(uint32_t)CZ_MARK_TOUCHED;
            if (kept != i) {
                put(zone, kept, get(zone, i));
            }
            kept++;
            continue;
        }
        const cz_proxy *coming = &proxies[zone->slots[CZ_MIN(i + READ_AHEAD, count - 1)]];
        __builtin_prefetch(&coming->bounds);
        __builtin_prefetch(&coming->cells);
        if (cz_cells_have(&proxies[slot].cells, zone->cell)) {
            put(zone, kept++, member_of(zone, slot, &proxies[slot]));
            touched_count++;
        }
    }
    zone->count = kept;
    zone->touched_count = touched_count;
    for (uint32_t lane = 0; lane < CZ_ZONE_LANES; lane++) {
        zone->low[0][kept + lane] = INFINITY;
    }
    return restore_order(zone);
}

void cz_zone_free(cz_zone *zone)
{
    cz_free(zone->slots);
}
