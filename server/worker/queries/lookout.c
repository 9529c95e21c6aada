#include "server/worker/queries/lookout.h"

#include <string.h>

#include "proto/monitors.h"
#include "server/collision/mesh/deformed.h"
#include "server/collision/proximity/gauge.h"
#include "server/collision/proximity/operators.h"

typedef struct watched {
    cz_glimpse now;
    bool needed;           /* one of the lookout's pairs has it */
    bool moved;            /* since the last run */
    bool refitted;         /* `deformed` has its present vertices */
    cz_atlas *atlas;       /* NULL until it runs, and if the shape can have none */
    cz_geometry *deformed; /* only for the exact mode */
} watched;

typedef struct couple {
    uint32_t number;   /* among the monitor's pairs */
    uint32_t sides[2]; /* of its bodies, the lower id first */
    cz_gauge *gauge;   /* NULL until they have come near each other */
    cz_message *genes; /* saved ones, which wait for that */
    bool far;
} couple;

/* Bodies of one shape share an atlas. */
typedef struct chart {
    cz_shape_entry shape;
    cz_atlas *atlas;
} chart;

struct cz_lookout {
    cz_message *definition;
    const cz_pb_monitor *monitor;
    uint64_t tick;
    watched *bodies;
    CZ_ARRAY(couple) couples;
    CZ_ARRAY(chart) charts;
};

void cz_glimpse_copy(cz_glimpse *to, const cz_glimpse *from)
{
    cz_message *before = to->shape.note;
    cz_appearance_copy(&to->sighting, &from->sighting);
    to->shape = from->shape;
    to->shape.note = from->shape.note ? cz_message_retain(from->shape.note) : NULL;
    cz_message_release(before);
}

cz_lookout *cz_lookout_create(cz_message *definition, uint32_t rank, uint32_t ranks)
{
    const cz_pb_monitor *monitor = (const cz_pb_monitor *)definition->root;
    cz_lookout *lookout = cz_allocate(1, sizeof *lookout);
    watched *bodies = lookout ? cz_allocate(cz_monitor_body_count(monitor), sizeof *bodies) : NULL;
    if (!bodies) {
        cz_free(lookout);
        return NULL;
    }
    *lookout =
        (cz_lookout){.definition = cz_message_retain(definition), .monitor = monitor, .bodies = bodies};
    uint32_t pair[2] = {0, 0};
    for (uint32_t number = 0; cz_monitor_next_pair(monitor, pair); number++) {
        if (cz_rank_of_pair(monitor, number, ranks) != rank) {
            continue;
        }
        bool swapped = cz_monitor_body(monitor, pair[0]) > cz_monitor_body(monitor, pair[1]);
        bodies[pair[0]].needed = bodies[pair[1]].needed = true;
        if (!cz_array_push(&lookout->couples,
                           (couple){.number = number, .sides = {pair[swapped], pair[!swapped]}})) {
            cz_lookout_free(lookout);
            return NULL;
        }
    }
    return lookout;
}

static void free_chart(chart *gone)
{
    cz_atlas_free(gone->atlas);
    cz_message_release(gone->shape.note);
}

void cz_lookout_free(cz_lookout *lookout)
{
    if (!lookout) {
        return;
    }
    for (size_t i = 0; i < lookout->couples.count; i++) {
        cz_gauge_free(lookout->couples.items[i].gauge);
        cz_message_release(lookout->couples.items[i].genes);
    }
    for (size_t i = 0; i < cz_monitor_body_count(lookout->monitor); i++) {
        cz_geometry_free(lookout->bodies[i].deformed);
        cz_glimpse_copy(&lookout->bodies[i].now, &(cz_glimpse){0});
    }
    for (size_t i = 0; i < lookout->charts.count; i++) {
        free_chart(&lookout->charts.items[i]);
    }
    cz_array_free(&lookout->couples);
    cz_array_free(&lookout->charts);
    cz_free(lookout->bodies);
    cz_message_release(lookout->definition);
    cz_free(lookout);
}

size_t cz_lookout_pair_count(const cz_lookout *lookout)
{
    return lookout->couples.count;
}

/* Genes mean nothing on another shape. */
static void forget_shape(cz_lookout *lookout, uint32_t index)
{
    watched *body = &lookout->bodies[index];
    for (size_t i = 0; i < lookout->couples.count; i++) {
        couple *pair = &lookout->couples.items[i];
        if (pair->sides[0] == index || pair->sides[1] == index) {
            cz_gauge_free(pair->gauge);
            pair->gauge = NULL;
        }
    }
    size_t users = 0;
    for (size_t i = 0; i < cz_monitor_body_count(lookout->monitor); i++) {
        users += lookout->bodies[i].atlas == body->atlas;
    }
    for (size_t i = 0; users == 1 && i < lookout->charts.count; i++) {
        if (lookout->charts.items[i].atlas == body->atlas) {
            free_chart(&lookout->charts.items[i]);
            cz_array_remove(&lookout->charts, i);
        }
    }
    cz_geometry_free(body->deformed);
    body->deformed = NULL;
    body->atlas = NULL;
}

/* Saved genes go too, as they would have in a gauge. */
static void check_genes(const cz_lookout *lookout, couple *pair)
{
    const cz_pb_genes *genes = pair->genes ? (const cz_pb_genes *)pair->genes->root : NULL;
    if (genes && (genes->shapes[0] != lookout->bodies[pair->sides[0]].now.shape.id ||
                  genes->shapes[1] != lookout->bodies[pair->sides[1]].now.shape.id)) {
        cz_message_release(pair->genes);
        pair->genes = NULL;
    }
}

bool cz_lookout_show(cz_lookout *lookout, const cz_glimpse *glimpses, uint64_t tick)
{
    bool changed = false;
    lookout->tick = tick;
    for (uint32_t i = 0; i < cz_monitor_body_count(lookout->monitor); i++) {
        watched *body = &lookout->bodies[i];
        const cz_appearance *seen = &glimpses[i].sighting;
        if (!body->needed) {
            continue;
        }
        bool reshaped = body->now.shape.id != glimpses[i].shape.id;
        bool bent = body->now.sighting.vertices != seen->vertices;
        if (reshaped && body->atlas) {
            forget_shape(lookout, i);
        }
        body->refitted &= !bent && !reshaped;
        body->moved |=
            bent || reshaped ||
            memcmp((const void *)&body->now.sighting.pose, (const void *)&seen->pose, sizeof seen->pose) != 0;
        changed |= body->moved;
        cz_glimpse_copy(&body->now, &glimpses[i]);
    }
    for (size_t i = 0; changed && i < lookout->couples.count; i++) {
        check_genes(lookout, &lookout->couples.items[i]);
    }
    return changed;
}

static bool find_atlas(cz_lookout *lookout, watched *body)
{
    for (size_t i = 0; i < lookout->charts.count; i++) {
        if (lookout->charts.items[i].shape.id == body->now.shape.id) {
            body->atlas = lookout->charts.items[i].atlas;
            return true;
        }
    }
    if (!cz_array_reserve(&lookout->charts, lookout->charts.count + 1) ||
        !(body->atlas = cz_atlas_create(body->now.shape.geometry))) {
        return false;
    }
    cz_message_retain(body->now.shape.note);
    return cz_array_push(&lookout->charts, (chart){body->now.shape, body->atlas});
}

/* The coordinator lets no other kind through, but an import or a peer might. */
static bool is_usable(const watched *body)
{
    const cz_geometry *geometry = body->now.shape.geometry;
    const cz_pb_vertices *vertices = cz_appearance_vertices(&body->now.sighting);
    return geometry && cz_atlas_fits(geometry) &&
           (!vertices || vertices->n_values == 3 * cz_deformed_vertex_count(geometry));
}

static bool prepare(cz_lookout *lookout, watched *body, cz_subject *subject)
{
    const cz_pb_vertices *vertices = cz_appearance_vertices(&body->now.sighting);
    bool needs_tree = vertices && lookout->monitor->mode == CZ_MODE(EXACT);
    if ((!body->atlas && !find_atlas(lookout, body)) ||
        (needs_tree && !body->deformed && !(body->deformed = cz_deformed_create(body->now.shape.geometry))) ||
        (needs_tree && !body->refitted && !cz_deformed_set(body->deformed, vertices->values, NULL, false))) {
        return false;
    }
    body->refitted = needs_tree;
    *subject = (cz_subject){body->atlas, body->now.sighting.pose, vertices ? vertices->values : NULL,
                            needs_tree ? body->deformed : NULL};
    return true;
}

static bool make_gauge(couple *pair, const cz_gauge_def *def, const cz_subject *subjects)
{
    pair->gauge = cz_gauge_create(def, subjects[0].atlas, subjects[1].atlas);
    if (pair->gauge && pair->genes) {
        const cz_pb_genes *genes = (const cz_pb_genes *)pair->genes->root;
        cz_gauge_restore(pair->gauge, genes->places, genes->weights, genes->n_places / 2);
        cz_message_release(pair->genes);
        pair->genes = NULL;
    }
    return pair->gauge;
}

static bool run_couple(cz_lookout *lookout, couple *pair, uint64_t round)
{
    const cz_pb_monitor *monitor = lookout->monitor;
    watched *a = &lookout->bodies[pair->sides[0]];
    watched *b = &lookout->bodies[pair->sides[1]];
    if (!is_usable(a) || !is_usable(b)) {
        cz_gauge_free(pair->gauge);
        pair->gauge = NULL;
        pair->far = false;
        return true;
    }
    if (!a->moved && !b->moved && (pair->far || monitor->mode == CZ_MODE(EXACT))) {
        return true;
    }
    cz_gauge_def def = {(cz_gauge_mode)monitor->mode, monitor->distance,    monitor->max_gaps,
                        monitor->population,          monitor->generations, monitor->region_size};
    cz_subject subjects[2];
    if (!prepare(lookout, a, &subjects[0]) || !prepare(lookout, b, &subjects[1])) {
        return false;
    }
    pair->far = cz_subjects_are_far(&subjects[0], &subjects[1], def.distance);
    uint64_t key =
        cz_key_with(cz_key_with(cz_key_with(monitor->seed, a->now.sighting.id), b->now.sighting.id), round);
    return pair->far || ((pair->gauge || make_gauge(pair, &def, subjects)) &&
                         cz_gauge_run(pair->gauge, &subjects[0], &subjects[1], key));
}

static const cz_gauge *gauge_in_use(const couple *pair)
{
    return pair->far ? NULL : pair->gauge;
}

static size_t shown_pions(const cz_lookout *lookout, const cz_gauge *gauge)
{
    size_t share = CZ_MAX_SHOWN_PIONS / cz_monitor_pair_count(lookout->monitor);
    return gauge->swarm.populated ? CZ_MIN(gauge->def.population, share) : 0;
}

static void write_couple(const cz_lookout *lookout, const couple *pair, cz_pb_gaps *list)
{
    const cz_gauge *gauge = pair->gauge;
    for (size_t i = 0; i < gauge->gaps.count; i++) {
        const cz_gap *gap = &gauge->gaps.items[i];
        CZ_PUT(list, a, cz_monitor_body(lookout->monitor, pair->sides[0]));
        CZ_PUT(list, b, cz_monitor_body(lookout->monitor, pair->sides[1]));
        CZ_PUT(list, distances, gap->distance);
        CZ_PUT_ALL(list, points, gap->ends, 6);
        CZ_PUT_ALL(list, features, gap->features, 2);
        CZ_PUT_ALL(list, coordinates, gap->coordinates, 4);
        CZ_PUT(list, ticks, lookout->tick);
    }
    for (size_t i = 0; i < 2 * shown_pions(lookout, gauge); i++) {
        cz_vec3 end = gauge->swarm.members[i / 2].pion.at[i % 2];
        end = cz_add(cz_rotate(&gauge->couple.to_world, end), gauge->couple.origin);
        CZ_PUT_ALL(list, population, ((float[]){(float)end.x, (float)end.y, (float)end.z}), 3);
    }
}

cz_pb_gaps *cz_lookout_run(cz_lookout *lookout, uint64_t round, cz_message *message)
{
    size_t gaps = 0;
    size_t pions = 0;
    bool complete = true;
    for (size_t i = 0; i < lookout->couples.count; i++) {
        couple *pair = &lookout->couples.items[i];
        if (!run_couple(lookout, pair, round)) {
            return NULL;
        }
        const cz_gauge *gauge = gauge_in_use(pair);
        gaps += gauge ? gauge->gaps.count : 0;
        pions += gauge ? shown_pions(lookout, gauge) : 0;
        complete &= gauge ? gauge->complete : pair->far;
    }
    for (size_t i = 0; i < cz_monitor_body_count(lookout->monitor); i++) {
        lookout->bodies[i].moved = false;
    }
    cz_pb_gaps *list = cz_gaps_create(message, lookout->monitor, gaps, pions);
    if (!list) {
        return NULL;
    }
    for (size_t i = 0; i < lookout->couples.count; i++) {
        if (gauge_in_use(&lookout->couples.items[i])) {
            write_couple(lookout, &lookout->couples.items[i], list);
        }
    }
    CZ_SET(list, tick, lookout->tick);
    CZ_SET(list, complete, complete);
    return list;
}

/* NULL when memory has run out. */
static cz_pb_genes *genes_of(const cz_lookout *lookout, const couple *pair, cz_message *message)
{
    if (pair->genes) {
        return cz_message_borrow(message, pair->genes) ? (cz_pb_genes *)pair->genes->root : NULL;
    }
    size_t ends = 2 * cz_gauge_saved_count(pair->gauge);
    cz_pb_genes *genes = CZ_PART(message, genes);
    if (!genes || !CZ_ROOM(message, genes, shapes, 2) || !CZ_ROOM(message, genes, places, ends) ||
        !CZ_ROOM(message, genes, weights, 2 * ends)) {
        return NULL;
    }
    CZ_SET(genes, pair, pair->number);
    CZ_PUT(genes, shapes, lookout->bodies[pair->sides[0]].now.shape.id);
    CZ_PUT(genes, shapes, lookout->bodies[pair->sides[1]].now.shape.id);
    cz_gauge_save(pair->gauge, genes->places, genes->weights);
    genes->n_places = ends;
    genes->n_weights = 2 * ends;
    return genes;
}

bool cz_lookout_save(const cz_lookout *lookout, cz_message *message, cz_pb_saved_monitor *saved)
{
    bool written = CZ_ROOM(message, saved, populations, lookout->couples.count);
    for (size_t i = 0; written && i < lookout->couples.count; i++) {
        const couple *pair = &lookout->couples.items[i];
        if (pair->genes || (pair->gauge && cz_gauge_saved_count(pair->gauge))) {
            written = CZ_PUT(saved, populations, genes_of(lookout, pair, message));
        }
    }
    return written;
}

bool cz_lookout_restore(cz_lookout *lookout, const cz_pb_saved_monitor *saved)
{
    for (size_t i = 0; i < lookout->couples.count; i++) {
        couple *pair = &lookout->couples.items[i];
        for (size_t k = 0; k < saved->n_populations && !pair->genes && !pair->gauge; k++) {
            if (saved->populations[k]->pair == pair->number &&
                !(pair->genes = cz_message_copy(&saved->populations[k]->base))) {
                return false;
            }
        }
    }
    return true;
}
