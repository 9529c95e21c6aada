#include "server/dynamics/thin/tracker.h"

#include "server/base/draw.h"
#include "server/base/sort.h"
#include "server/collision/classes.h"
#include "server/dynamics/thin/rough_foot.h"
#include "server/dynamics/thin/work.h"

/* All in pairs' thicknesses: within the first they are tracked, and within the second in the material they
 * are kin. */
#define TRACKED_DISTANCE 2.0
#define KIN_DISTANCE 1.5

/* A pair that is nearly as far apart as it is in the material is not folded, and would only slide towards
 * kin. */
#define FOLDED_SHARE 0.8

enum {
    /* In a step, for each edge of a tube and of a sheet. */
    DRAWS_A_TUBE = 2,
    DRAWS_A_SIDE = 6,
    MOST_MOVES = 6
};

static uint64_t pair_of(uint32_t a, uint32_t b)
{
    return (uint64_t)CZ_MIN(a, b) << 32 | CZ_MAX(a, b);
}

static const cz_thin_edge *edge_of(const cz_rig *rig, uint64_t pair, int side)
{
    return &rig->edges.items[side ? (uint32_t)pair : pair >> 32];
}

static double thickness_of(const cz_rig *rig, uint64_t pair)
{
    return edge_of(rig, pair, 0)->radius + edge_of(rig, pair, 1)->radius;
}

static inline cz_patch patch_of(const cz_rig *rig, const cz_vec3 *places, uint64_t pair)
{
    cz_vec3 points[4];
    for (int k = 0; k < 4; k++) {
        points[k] = places[edge_of(rig, pair, k / 2)->ends[k % 2]];
    }
    return cz_patch_of(CZ_SWEEP_EDGE_EDGE, points);
}

cz_edge_gap cz_edge_gap_of(const cz_rig *rig, const cz_vec3 *places, uint64_t pair)
{
    const uint32_t *a = edge_of(rig, pair, 0)->ends;
    const uint32_t *b = edge_of(rig, pair, 1)->ends;
    cz_patch patch = patch_of(rig, places, pair);
    cz_foot foot = cz_square_foot_roughly(&patch);
    foot.normal = foot.distance > 0 ? cz_scale(cz_patch_point(&patch, foot.u, foot.v), 1 / foot.distance)
                                    : cz_patch_foot(CZ_SWEEP_EDGE_EDGE, &patch).normal;
    return (cz_edge_gap){foot.distance,
                         thickness_of(rig, pair),
                         {.count = 4,
                          .particles = {a[0], a[1], b[0], b[1]},
                          .obstacle = CZ_NONE,
                          .weights = {1 - foot.u, foot.u, foot.v - 1, -foot.v},
                          .normal = cz_neg(foot.normal)}};
}

static bool are_near_in_material(const cz_rig *rig, uint64_t pair, double within)
{
    const uint32_t *a = edge_of(rig, pair, 0)->ends;
    const uint32_t *b = edge_of(rig, pair, 1)->ends;
    cz_vec3 charts[4];
    if (a[0] == b[0] || a[0] == b[1] || a[1] == b[0] || a[1] == b[1]) {
        return true;
    }
    if (!cz_rig_charts(rig, (uint32_t[]){a[0], a[1], b[0], b[1]}, charts)) {
        return false;
    }
    cz_extent first = cz_extent_grow(cz_extent_around(charts, 2), within);
    cz_extent second = cz_extent_around(charts + 2, 2);
    cz_patch patch = cz_patch_of(CZ_SWEEP_EDGE_EDGE, charts);
    return cz_extents_meet(&first, &second) && cz_square_foot_roughly(&patch).distance < within;
}

bool cz_edges_are_kin(const cz_rig *rig, uint64_t pair)
{
    return are_near_in_material(rig, pair, KIN_DISTANCE * thickness_of(rig, pair));
}

static bool find_neighbours(const cz_rig *rig, cz_tracker *tracker)
{
    cz_words ends = {0};
    size_t count = rig->edges.count;
    bool found = cz_array_reserve(&ends, 2 * count) && cz_array_reserve(&tracker->neighbours, count) &&
                 cz_array_reserve(&tracker->tubes, count);
    tracker->tubes.count = 0;
    for (uint32_t edge = 0; found && edge < count; edge++) {
        const cz_thin_edge *own = &rig->edges.items[edge];
        tracker->neighbours.items[edge].count = 0;
        tracker->tubes.items[tracker->tubes.count] = edge;
        tracker->tubes.count += own->tube;
        for (size_t k = 0; k < 2; k++) {
            ends.items[ends.count++] = (uint64_t)own->ends[k] << 33 | (uint64_t)own->tube << 32 | edge;
        }
    }
    found = found && cz_sort(ends.items, ends.count, sizeof(uint64_t), 1);
    for (size_t i = 0, first = 0; found && i < ends.count; i++) {
        first = ends.items[i] >> 32 == ends.items[first] >> 32 ? first : i;
        cz_neighbours *own = &tracker->neighbours.items[(uint32_t)ends.items[i]];
        for (size_t k = first; k < ends.count && ends.items[k] >> 32 == ends.items[i] >> 32; k++) {
            if (k != i && own->count < CZ_MOST_NEIGHBOURS) {
                own->edges[own->count++] = (uint32_t)ends.items[k];
            }
        }
    }
    tracker->neighbours.count = found ? count : 0;
    cz_array_free(&ends);
    return found;
}

static uint32_t below(uint32_t bits, size_t limit)
{
    return (uint32_t)((uint64_t)bits * limit >> 32);
}

static bool place_edges(const cz_rig *rig, const cz_vec3 *places)
{
    cz_tracker *tracker = &rig->work->tracker;
    if (!cz_array_reserve(&tracker->balls, rig->edges.count) ||
        !cz_array_reserve(&tracker->placed, rig->edges.count)) {
        return false;
    }
    for (size_t i = 0; i < rig->edges.count; i++) {
        const cz_thin_edge *edge = &rig->edges.items[i];
        cz_vec3 along = cz_sub(places[edge->ends[1]], places[edge->ends[0]]);
        double square = cz_dot(along, along);
        tracker->placed.items[i] = (cz_placed_edge){places[edge->ends[0]], square, along, 1 / square};
        tracker->balls.items[i] = (cz_edge_ball){cz_add_scaled(places[edge->ends[0]], along, 0.5),
                                                 sqrt(square) / 2 + TRACKED_DISTANCE * edge->radius};
    }
    return true;
}

static bool may_be_near(const cz_tracker *tracker, uint32_t a, uint32_t b)
{
    cz_vec3 apart = cz_sub(tracker->balls.items[a].centre, tracker->balls.items[b].centre);
    double reach = tracker->balls.items[a].radius + tracker->balls.items[b].radius;
    return cz_dot(apart, apart) < reach * reach;
}

static bool is_tracked(const cz_rig *rig, uint64_t pair, double square)
{
    double thickness = thickness_of(rig, pair);
    return square < TRACKED_DISTANCE * TRACKED_DISTANCE * thickness * thickness &&
           !cz_rig_parts(rig, edge_of(rig, pair, 0)->body, edge_of(rig, pair, 1)->body) &&
           !are_near_in_material(rig, pair,
                                 cz_greater(KIN_DISTANCE * thickness, sqrt(square) / FOLDED_SHARE));
}

/* A tube against a tube, a tube against anything, and anything against anything take turns. */
static bool draw_pairs(cz_rig *rig)
{
    const cz_indices *tubes = &rig->work->tracker.tubes;
    uint64_t key = cz_key_with(rig->seed, rig->steps);
    size_t sides = rig->edges.count - tubes->count;
    size_t between_tubes = DRAWS_A_TUBE * tubes->count;
    size_t with_tubes = between_tubes + (tubes->count ? DRAWS_A_SIDE * sides : 0);
    size_t draws = with_tubes + (rig->sheets_fold ? DRAWS_A_SIDE * sides : 0);
    if (!cz_array_reserve(&rig->tracked, rig->tracked.count + draws)) {
        return false;
    }
    for (size_t draw = 0; draw < draws; draw++) {
        uint64_t bits = cz_draw_bits(&key);
        uint32_t a = draw < with_tubes ? tubes->items[below((uint32_t)bits, tubes->count)]
                                       : below((uint32_t)bits, rig->edges.count);
        uint32_t b = draw < between_tubes ? tubes->items[below(bits >> 32, tubes->count)]
                                          : below(bits >> 32, rig->edges.count);
        rig->tracked.items[rig->tracked.count] = pair_of(a, b);
        rig->tracked.count += may_be_near(&rig->work->tracker, a, b);
    }
    return true;
}

static bool measure(cz_tracker *tracker, const cz_words *pairs)
{
    static cz_edge_distances_routine *const builds[2] = CZ_BOTH_BUILDS(cz_edge_distances);
    if (!cz_array_reserve(&tracker->squares, pairs->count + CZ_LANES)) {
        return false;
    }
    builds[cz_simd_enabled()](tracker->placed.items, pairs->items, pairs->count, tracker->squares.items);
    return true;
}

static void offer(cz_tracker *tracker, uint32_t a, uint32_t b)
{
    tracker->batch.items[tracker->batch.count++] = (uint64_t)a << 32 | b;
}

static int tubes_in(const cz_rig *rig, const cz_descent *descent)
{
    return rig->edges.items[descent->edges[0]].tube + rig->edges.items[descent->edges[1]].tube;
}

/* Two tubes move at once, in the first turn. Otherwise one edge does in each. */
static bool offer_moves(const cz_rig *rig, cz_descent *descent, int turn)
{
    cz_tracker *tracker = &rig->work->tracker;
    size_t first = tracker->batch.count;
    if (!cz_array_reserve(&tracker->batch, first + (size_t)(CZ_MOST_NEIGHBOURS + 2) * CZ_MOST_NEIGHBOURS)) {
        return false;
    }
    const cz_neighbours *around[] = {&tracker->neighbours.items[descent->edges[0]],
                                     &tracker->neighbours.items[descent->edges[1]]};
    bool at_once = tubes_in(rig, descent) == 2;
    for (uint32_t i = 0; turn == 0 && i < around[0]->count; i++) {
        offer(tracker, around[0]->edges[i], descent->edges[1]);
        for (uint32_t k = 0; at_once && k < around[1]->count; k++) {
            offer(tracker, around[0]->edges[i], around[1]->edges[k]);
        }
    }
    for (uint32_t k = 0; turn == !at_once && k < around[1]->count; k++) {
        offer(tracker, descent->edges[0], around[1]->edges[k]);
    }
    descent->offers = (uint32_t)(tracker->batch.count - first);
    descent->tests += descent->offers;
    return true;
}

static bool take_turn(const cz_rig *rig, int turn)
{
    cz_tracker *tracker = &rig->work->tracker;
    tracker->batch.count = 0;
    for (size_t i = 0; i < tracker->descents.count; i++) {
        if (!offer_moves(rig, &tracker->descents.items[i], turn)) {
            return false;
        }
    }
    if (!measure(tracker, &tracker->batch)) {
        return false;
    }
    for (size_t i = 0, at = 0; i < tracker->descents.count; i++) {
        cz_descent *descent = &tracker->descents.items[i];
        for (size_t end = at + descent->offers; at < end; at++) {
            uint32_t a = (uint32_t)(tracker->batch.items[at] >> 32);
            uint32_t b = (uint32_t)tracker->batch.items[at];
            if (tracker->squares.items[at] < descent->square && !cz_edges_are_kin(rig, pair_of(a, b))) {
                descent->edges[0] = a;
                descent->edges[1] = b;
                descent->square = tracker->squares.items[at];
            }
        }
    }
    return true;
}

/* All move together, so that their tests fill the lanes. Those that have arrived go back to the rig. */
static bool move_downhill(cz_rig *rig, bool last)
{
    cz_tracker *tracker = &rig->work->tracker;
    if (!take_turn(rig, 0) || !take_turn(rig, 1)) {
        return false;
    }
    size_t moving = 0;
    for (size_t i = 0; i < tracker->descents.count; i++) {
        cz_descent descent = tracker->descents.items[i];
        int tubes = tubes_in(rig, &descent);
        if (tubes > 0) {
            tracker->most_tests[2 - tubes] = CZ_MAX(tracker->most_tests[2 - tubes], descent.tests + 1);
        }
        uint64_t pair = pair_of(descent.edges[0], descent.edges[1]);
        if (!last && descent.square < descent.before) {
            descent.before = descent.square;
            descent.tests = 0;
            tracker->descents.items[moving++] = descent;
        } else if (is_tracked(rig, pair, descent.square)) {
            rig->tracked.items[rig->tracked.count++] = pair;
        }
    }
    tracker->descents.count = moving;
    return true;
}

static bool sort_uniquely(cz_words *pairs)
{
    if (!cz_sort(pairs->items, pairs->count, sizeof(uint64_t), 1)) {
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        pairs->items[kept] = pairs->items[i];
        kept += kept == 0 || pairs->items[kept] != pairs->items[kept - 1];
    }
    pairs->count = kept;
    return true;
}

static bool take_touching(const cz_rig *rig, const cz_words *pairs)
{
    cz_tracker *tracker = &rig->work->tracker;
    bool taken = measure(tracker, pairs);
    for (size_t i = 0; taken && i < pairs->count; i++) {
        uint64_t pair = pairs->items[i];
        double thickness = thickness_of(rig, pair);
        if (tracker->squares.items[i] < thickness * thickness &&
            cz_id_map_get(&tracker->seen, pair + 1) == CZ_NONE) {
            bool counts = !cz_edges_are_kin(rig, pair) &&
                          !cz_rig_parts(rig, edge_of(rig, pair, 0)->body, edge_of(rig, pair, 1)->body);
            taken = cz_id_map_put(&tracker->seen, pair + 1, 0) &&
                    (!counts || cz_array_push(&tracker->touching, pair));
        }
    }
    return taken;
}

/* From the pairs that touch, through their neighbours, to the whole patch. */
static bool flood(const cz_rig *rig)
{
    cz_tracker *tracker = &rig->work->tracker;
    size_t seen_before = tracker->seen.count;
    tracker->touching.count = 0;
    cz_id_map_free(&tracker->seen);
    bool flooded = cz_id_map_reserve(&tracker->seen, seen_before) && take_touching(rig, &rig->tracked);
    for (size_t i = 0; flooded && i < tracker->touching.count;) {
        tracker->batch.count = 0;
        flooded = cz_array_reserve(&tracker->batch, (tracker->touching.count - i) * 2 * CZ_MOST_NEIGHBOURS);
        for (; flooded && i < tracker->touching.count; i++) {
            const uint32_t edges[] = {(uint32_t)(tracker->touching.items[i] >> 32),
                                      (uint32_t)tracker->touching.items[i]};
            for (size_t side = 0; side < 2; side++) {
                const cz_neighbours *around = &tracker->neighbours.items[edges[side]];
                for (uint32_t k = 0; k < around->count; k++) {
                    tracker->batch.items[tracker->batch.count++] = pair_of(around->edges[k], edges[!side]);
                }
            }
        }
        flooded = flooded && take_touching(rig, &tracker->batch);
    }
    return flooded && sort_uniquely(&tracker->touching);
}

bool cz_tracker_follow(cz_rig *rig, const cz_vec3 *places)
{
    cz_tracker *tracker = &rig->work->tracker;
    size_t first_drawn = rig->tracked.count;
    if (!(tracker->neighbours.count == rig->edges.count || find_neighbours(rig, tracker)) ||
        !place_edges(rig, places) || !draw_pairs(rig) || !measure(tracker, &rig->tracked) ||
        !cz_array_reserve(&tracker->descents, rig->tracked.count)) {
        return false;
    }
    tracker->descents.count = 0;
    for (size_t i = 0; i < rig->tracked.count; i++) {
        uint64_t pair = rig->tracked.items[i];
        double square = tracker->squares.items[i];
        if (i < first_drawn || is_tracked(rig, pair, square)) {
            tracker->descents.items[tracker->descents.count++] =
                (cz_descent){{(uint32_t)(pair >> 32), (uint32_t)pair}, 0, 0, square, square};
        }
    }
    rig->tracked.count = 0;
    for (int move = 1; tracker->descents.count; move++) {
        if (!move_downhill(rig, move == MOST_MOVES)) {
            return false;
        }
    }
    return sort_uniquely(&rig->tracked) && flood(rig);
}

void cz_tracker_free(cz_tracker *tracker)
{
    cz_array_free(&tracker->neighbours);
    cz_array_free(&tracker->tubes);
    cz_array_free(&tracker->balls);
    cz_array_free(&tracker->placed);
    cz_array_free(&tracker->descents);
    cz_array_free(&tracker->batch);
    cz_array_free(&tracker->squares);
    cz_array_free(&tracker->touching);
    cz_id_map_free(&tracker->seen);
}
