#include "server/worker/queries/placements.h"

#include <inttypes.h>
#include <stdlib.h>

bool cz_placements_may_pair(const cz_share *share, const cz_target *a, const cz_target *b)
{
    return (a->layers & b->mask) && (b->layers & a->mask) &&
           !cz_ignored_has(&share->ignored, CZ_MIN(a->id, b->id), CZ_MAX(a->id, b->id));
}

static int by_id(const void *first, const void *second)
{
    const cz_placed_body *a = first;
    const cz_placed_body *b = second;
    return (a->body.id > b->body.id) - (a->body.id < b->body.id);
}

/* Only its holder has its vertices. */
static cz_status refuse_deformed(const cz_share *share, cz_id id, cz_error *error)
{
    uint32_t slot = cz_body_find(&share->bodies, id);
    if (slot != CZ_NONE && cz_share_holds(share, slot) && share->bodies.records.items[slot].deformed) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                       "body %" PRIu64 " is deformed, and cannot be placed; others can be placed against it",
                       id);
    }
    return CZ_OK;
}

static cz_status list_bodies(cz_placements *placements, cz_inquiry *inquiry, const cz_pb_bodies *table,
                             cz_error *error)
{
    CZ_NEED(cz_array_reserve(&placements->bodies, table->n_ids));
    for (uint32_t i = 0; i < table->n_ids; i++) {
        cz_placed_body placed = {
            .body = {.id = table->ids[i], .layers = table->layers[i], .mask = table->masks[i]},
            .column = i,
            .counts = table->layers[i] & inquiry->search->mask};
        CZ_TRY(refuse_deformed(inquiry->share, placed.body.id, error));
        CZ_TRY(cz_shape_table_get(&inquiry->share->shapes, table->shapes[i], &placed.body.geometry, error));
        if ((inquiry->search->sensors || !table->sensors[i]) &&
            cz_id_map_get(&inquiry->excluded, placed.body.id) == CZ_NONE) {
            placements->bodies.items[placements->bodies.count++] = placed;
        }
        CZ_NEED(cz_id_map_put(&inquiry->excluded, placed.body.id, 0));
    }
    if (placements->bodies.count > 1) {
        qsort(placements->bodies.items, placements->bodies.count, sizeof(cz_placed_body), by_id);
    }
    return CZ_OK;
}

cz_status cz_placements_prepare(cz_placements *placements, cz_inquiry *inquiry, const cz_pb_bodies *placed,
                                cz_error *error)
{
    CZ_TRY(list_bodies(placements, inquiry, placed, error));
    const cz_placed_body *bodies = placements->bodies.items;
    for (uint32_t a = 0; a < placements->bodies.count; a++) {
        for (uint32_t b = a + 1; b < placements->bodies.count; b++) {
            if ((bodies[a].counts || bodies[b].counts) &&
                cz_placements_may_pair(inquiry->share, &bodies[a].body, &bodies[b].body)) {
                CZ_NEED(cz_array_push(&placements->pairs, a) && cz_array_push(&placements->pairs, b));
            }
        }
        inquiry->effort += placements->bodies.count;
    }
    return CZ_OK;
}

static double reach_of(const cz_pb_search *search)
{
    return search->has_reach ? search->reach : INFINITY;
}

/* No pair that is farther apart can replace the best. One that collides always replaces one that does not. */
double cz_placements_limit(const cz_inquiry *inquiry)
{
    const cz_pb_search *search = inquiry->search;
    const cz_finding *best = &inquiry->best;
    if (!search->measure) {
        return search->clearance;
    }
    double least = best->body ? best->hit.distance : reach_of(search);
    return best->body && best->hit.collides ? least : fmax(least, search->clearance);
}

/* Without `measure` the lowest ids win, so most pairs need no test once one collides. */
static bool is_beaten(const cz_inquiry *inquiry, cz_id placed, cz_id body)
{
    const cz_finding *best = &inquiry->best;
    return !inquiry->search->measure && best->body &&
           cz_pair_order(best->placed, best->body, placed, body) < 0;
}

void cz_placements_test_pair(cz_inquiry *inquiry, const cz_target *placed, const cz_target *body)
{
    cz_finding finding = {.body = body->id, .placed = placed->id};
    if (cz_inquiry_measure(inquiry, placed, body, inquiry->limit, &finding.hit) &&
        (finding.hit.collides ||
         (inquiry->search->measure && finding.hit.distance <= reach_of(inquiry->search))) &&
        cz_inquiry_offer(inquiry, &finding)) {
        cz_inquiry_set_limit(inquiry, cz_placements_limit(inquiry));
    }
}

static void visit(cz_bvh_walk *walk, uint32_t slot)
{
    cz_inquiry *inquiry = (cz_inquiry *)walk;
    const cz_target *placed = inquiry->question;
    const cz_target *target = cz_inquiry_target(inquiry, slot);
    if (target && !is_beaten(inquiry, placed->id, target->id) &&
        cz_placements_may_pair(inquiry->share, placed, target)) {
        cz_placements_test_pair(inquiry, placed, target);
    }
}

static bool boxes_are_within(const cz_box *a, const cz_box *b, double limit)
{
    bool within = true;
    for (int axis = 0; axis < 3; axis++) {
        within &= (double)a->low[axis] - b->high[axis] <= limit;
        within &= (double)b->low[axis] - a->high[axis] <= limit;
    }
    return within;
}

static void test_own_pairs(const cz_placements *placements, cz_inquiry *inquiry)
{
    for (size_t i = 0; i < placements->pairs.count && !cz_inquiry_is_exhausted(inquiry); i += 2) {
        const cz_placed_body *a = &placements->bodies.items[placements->pairs.items[i]];
        const cz_placed_body *b = &placements->bodies.items[placements->pairs.items[i + 1]];
        if (is_beaten(inquiry, a->body.id, b->body.id)) {
            return;
        }
        inquiry->effort++;
        if (boxes_are_within(&a->box, &b->box, inquiry->walk.limit)) {
            cz_placements_test_pair(inquiry, &a->body, &b->body);
        }
    }
}

/* A body must be in a layer of each mask, but not in the same one, so either will do for the tree. */
static uint64_t sparser(uint64_t a, uint64_t b)
{
    return __builtin_popcountll(a) < __builtin_popcountll(b) ? a : b;
}

/* The workers take the pairs among the placed bodies in turn, a placement each. */
void cz_placements_test(cz_placements *placements, cz_inquiry *inquiry, size_t question)
{
    cz_inquiry_begin(inquiry, visit, cz_placements_limit(inquiry));
    for (size_t i = 0; i < placements->bodies.count; i++) {
        cz_placed_body *placed = &placements->bodies.items[i];
        placed->body.pose =
            cz_search_pose(inquiry->search, question * inquiry->search->n_bodies + placed->column);
        placed->box = cz_search_box(placed->body.geometry, &placed->body.pose);
        inquiry->effort += CZ_BOX_EFFORT;
        cz_bvh_tags wanted = {{sparser(inquiry->search->mask, placed->body.mask), placed->body.layers}};
        if (wanted.words[0] && wanted.words[1] && !is_beaten(inquiry, placed->body.id, 0) &&
            !cz_inquiry_is_exhausted(inquiry)) {
            inquiry->walk.wanted = wanted;
            inquiry->question = &placed->body;
            cz_bvh_near(&inquiry->index->tree, &placed->box, &inquiry->walk);
            cz_inquiry_walked(inquiry);
        }
    }
    if (question % inquiry->share->ranks == inquiry->share->rank) {
        test_own_pairs(placements, inquiry);
    }
}

void cz_placements_free(cz_placements *placements)
{
    cz_array_free(&placements->bodies);
    cz_array_free(&placements->pairs);
}
