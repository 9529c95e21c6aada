/* Each item is listed in the cells that its box reaches. A surface leaves most cells empty, so they are
 * hashed (Teschner, Heidelberger, Mueller, Pomeranets and Gross, 2003), and a counting sort fills the table
 * afresh. */
#include "server/collision/tree/voxels.h"

#include <string.h>

#include "server/collision/dop.h"

enum {
    AXIS_BITS = 10,
    LAST_CELL = (1 << AXIS_BITS) - 1,
    /* Cells are doubled until the items reach no more than so many on average. */
    MOST_ENTRIES_AN_ITEM = 8,
    /* On average, in an item's buckets. One stray vertex can stretch the cells until one has nearly all. */
    MOST_COMPANY = 1024
};

/* A cell's side in mean longest sides of the boxes. Each then reaches two or three. */
#define SIDE_SHARE 1.5

/* More than the rounding of a few sums of floats, as a share of their terms. */
#define ROUNDING (4 * FLT_EPSILON)

typedef int32_t indices __attribute__((vector_size(16)));

typedef struct cell_range {
    indices low, high;
} cell_range;

/* It never falls as the point rises, so boxes that meet have a cell in common. */
static inline indices cell_of(const cz_finder *finder, cz_quad point)
{
    cz_quad place = (point - finder->all.low) / finder->voxels.side;
    return __builtin_convertvector(cz_quad_min(cz_quad_max(place, cz_quad_all(0)), cz_quad_all(LAST_CELL)),
                                   indices);
}

static inline cell_range cells_of(const cz_finder *finder, cz_span span)
{
    return (cell_range){cell_of(finder, span.low), cell_of(finder, span.high)};
}

static inline uint64_t count_of(cell_range range)
{
    indices sides = range.high - range.low + 1;
    return (uint64_t)sides[0] * (uint64_t)sides[1] * (uint64_t)sides[2];
}

static inline uint32_t key_of(int32_t x, int32_t y, int32_t z)
{
    return (uint32_t)(x | y << AXIS_BITS | z << 2 * AXIS_BITS);
}

/* Knuth's multiplicative hash. */
static inline uint32_t bucket_of(const cz_voxels *voxels, uint32_t key)
{
    return key * 0x9e3779b1U >> (32 - voxels->bucket_bits);
}

#define EACH_CELL(key, range)                                                                                \
    for (int32_t z = (range).low[2]; z <= (range).high[2]; z++)                                              \
        for (int32_t y = (range).low[1]; y <= (range).high[1]; y++)                                          \
            for (uint32_t key = key_of((range).low[0], y, z); (key) <= key_of((range).high[0], y, z); (key)++)

static inline float longest_side(cz_span span)
{
    cz_quad sides = span.high - span.low;
    return CZ_MAX(sides[0], CZ_MAX(sides[1], sides[2]));
}

/* Returns how many entries there will be. */
static size_t choose_side(cz_finder *finder)
{
    cz_span *spans = finder->spans.items;
    double sum = 0;
    finder->all = cz_empty_span;
    for (uint32_t item = 0; item < finder->count; item++) {
        spans[item] = cz_item_span(&finder->source, item);
        finder->all = cz_span_join(finder->all, spans[item]);
        sum += longest_side(spans[item]);
    }
    double side = CZ_MAX(SIDE_SHARE * sum / finder->count, longest_side(finder->all) / LAST_CELL);
    for (finder->voxels.side = (float)CZ_MAX(side, FLT_MIN);; finder->voxels.side *= 2) {
        uint64_t entries = 0;
        for (uint32_t item = 0; item < finder->count; item++) {
            entries += count_of(cells_of(finder, spans[item]));
        }
        if (entries <= (uint64_t)MOST_ENTRIES_AN_ITEM * finder->count) {
            return entries;
        }
    }
}

bool cz_voxels_update(cz_finder *finder)
{
    cz_voxels *voxels = &finder->voxels;
    if (!cz_array_reserve(&finder->spans, finder->count)) {
        return false;
    }
    size_t entries = choose_side(finder);
    voxels->bucket_bits = 32 - __builtin_clz(finder->count);
    size_t buckets = (size_t)1 << voxels->bucket_bits;
    if (!cz_array_reserve(&voxels->starts, buckets + 1) || !cz_array_reserve(&voxels->entries, entries)) {
        return false;
    }
    uint32_t *starts = memset(voxels->starts.items, 0, (buckets + 1) * sizeof *starts);
    for (uint32_t item = 0; item < finder->count; item++) {
        cell_range range = cells_of(finder, finder->spans.items[item]);
        EACH_CELL(key, range)
        {
            starts[bucket_of(voxels, key)]++;
        }
    }
    uint64_t company = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        company += (uint64_t)starts[bucket] * starts[bucket];
    }
    voxels->crowded = company > (uint64_t)MOST_COMPANY * finder->count;
    if (voxels->crowded) {
        return true;
    }
    for (size_t bucket = 1; bucket <= buckets; bucket++) {
        starts[bucket] += starts[bucket - 1];
    }
    for (uint32_t item = 0; item < finder->count; item++) {
        cell_range range = cells_of(finder, finder->spans.items[item]);
        EACH_CELL(key, range)
        {
            voxels->entries.items[--starts[bucket_of(voxels, key)]] = (cz_voxel_entry){key, item};
        }
    }
    finder->boxes += entries;
    return true;
}

static inline void offer(const cz_finder *finder, uint32_t item, cz_span span, cz_bvh_walk *walk)
{
    if (cz_span_gap_squared(finder->spans.items[item], span) <= cz_gap_squared_limit(walk->limit)) {
        walk->visit(walk, item);
    }
}

/* An item is offered in the first cell that it has in common with the range. */
static inline void search_cell(const cz_finder *finder, uint32_t key, cz_quad low, cz_span span,
                               cz_bvh_walk *walk)
{
    const cz_voxels *voxels = &finder->voxels;
    const uint32_t *start = &voxels->starts.items[bucket_of(voxels, key)];
    walk->steps += 1 + (start[1] - start[0]) / CZ_BVH_WIDTH;
    for (uint32_t at = start[0]; at < start[1] && walk->limit >= 0; at++) {
        cz_voxel_entry entry = voxels->entries.items[at];
        if (entry.cell != key) {
            continue;
        }
        indices first = cell_of(finder, cz_quad_max(finder->spans.items[entry.item].low, low));
        if (key_of(first[0], first[1], first[2]) == key) {
            offer(finder, entry.item, span, walk);
        }
    }
}

static inline cz_quad size_of_terms(cz_span span)
{
    return cz_quad_max(span.high, -span.low);
}

void cz_voxels_near(const cz_finder *finder, cz_span span, cz_bvh_walk *walk)
{
    if (!(cz_span_gap_squared(finder->all, span) <= cz_gap_squared_limit(walk->limit))) {
        return;
    }
    float limit = (float)CZ_MIN(walk->limit, CZ_DOP_UNBOUNDED);
    cz_quad reach = limit + ROUNDING * (limit + size_of_terms(span));
    cz_span grown = {cz_quad_max(span.low - reach, finder->all.low),
                     cz_quad_min(span.high + reach, finder->all.high)};
    cell_range range = cells_of(finder, grown);
    if (count_of(range) > finder->count) {
        walk->steps += finder->count / CZ_BVH_WIDTH;
        for (uint32_t item = 0; item < finder->count && walk->limit >= 0; item++) {
            offer(finder, item, span, walk);
        }
        return;
    }
    EACH_CELL(key, range)
    {
        search_cell(finder, key, grown.low, span, walk);
    }
}

/* One stretch of a sweep, which has the items that are first met from `from` to before `to`. */
typedef struct stretch {
    cz_bvh_walk walk;
    cz_bvh_walk *whole;
    const cz_finder *finder;
    cz_span span;
    double direction[3];
    double from, to;
} stretch;

/* The travels between which the moving span meets another. False if it never does. */
static bool meet(const stretch *sweep, cz_span other, double *enter, double *leave)
{
    *enter = 0;
    *leave = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double rate = sweep->direction[axis];
        double ahead = (double)other.low[axis] - sweep->span.high[axis];
        double behind = (double)other.high[axis] - sweep->span.low[axis];
        if (rate != 0) {
            *enter = fmax(*enter, (rate > 0 ? ahead : behind) / rate);
            *leave = fmin(*leave, (rate > 0 ? behind : ahead) / rate);
        } else if (ahead > 0 || behind < 0) {
            return false;
        }
    }
    *enter *= 1 - ROUNDING;
    return *enter <= *leave && isfinite(*enter);
}

static void visit_in_stretch(cz_bvh_walk *walk, uint32_t item)
{
    const stretch *sweep = (const stretch *)walk;
    double enter = 0;
    double leave = 0;
    if (meet(sweep, sweep->finder->spans.items[item], &enter, &leave) && enter >= sweep->from &&
        enter < sweep->to && enter <= sweep->whole->limit) {
        sweep->whole->visit(sweep->whole, item);
    }
}

void cz_voxels_sweep(const cz_finder *finder, cz_span span, cz_vec3 direction, cz_bvh_walk *walk)
{
    stretch sweep = {
        {.visit = visit_in_stretch}, walk, finder, span, {direction.x, direction.y, direction.z}, 0, 0};
    double enter = 0;
    double leave = 0;
    if (!meet(&sweep, finder->all, &enter, &leave)) {
        return;
    }
    double length = CZ_MAX(CZ_MAX(finder->voxels.side, longest_side(span)), ROUNDING * leave);
    for (sweep.from = enter; sweep.from <= CZ_MIN(leave, walk->limit); sweep.from = sweep.to) {
        sweep.to = sweep.from + length;
        cz_quad start = cz_quad_of(cz_scale(direction, sweep.from));
        cz_quad end = cz_quad_of(cz_scale(direction, sweep.to));
        cz_quad room = 2 * ROUNDING * ((float)sweep.to + size_of_terms(span));
        cz_voxels_near(
            finder,
            (cz_span){span.low + cz_quad_min(start, end) - room, span.high + cz_quad_max(start, end) + room},
            &sweep.walk);
    }
    walk->steps += sweep.walk.steps;
}
