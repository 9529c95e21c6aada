#include "client/load/verify.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "client/load/neighbours.h"
#include "client/load/proof.h"
#include "server/base/sort.h"

#define NO_BODY "there is no such body"

typedef struct pair {
    cz_id a, b;
} pair;

typedef CZ_ARRAY(pair) pairs;

struct cz_load_verifier {
    const cz_load_crowd *crowd;
    const cz_load_scenario *scenario;
    cz_load_verdict *verdict;
    cz_load_solid *solids;
    cz_shape **advisers;
    cz_load_body *bodies;
    cz_load_placed *placed;
    uint64_t placed_tick;
    cz_load_neighbours tree;
    cz_indices near;
    pairs live, was_live, ended; /* by the service's word, in order */
};

void cz_load_faults_add(cz_load_faults *faults, const char *format, ...)
{
    if (faults->count < CZ_LOAD_EXAMPLES) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(faults->examples[faults->count], sizeof faults->examples[0], format, arguments);
        va_end(arguments);
    }
    faults->count++;
}

cz_status cz_load_verifier_create(const cz_load_crowd *crowd, cz_load_verdict *verdict,
                                  cz_load_verifier **verifier, cz_error *error)
{
    const cz_load_scenario *scenario = crowd->scenario;
    cz_load_verifier *self = *verifier = cz_allocate(1, sizeof *self);
    CZ_NEED(self);
    *self = (cz_load_verifier){.crowd = crowd,
                               .scenario = scenario,
                               .verdict = verdict,
                               .solids = cz_allocate(scenario->shape_count, sizeof *self->solids),
                               .advisers = cz_allocate(scenario->shape_count, sizeof *self->advisers),
                               .bodies = cz_allocate(scenario->bodies, sizeof *self->bodies),
                               .placed = cz_allocate(scenario->bodies, sizeof *self->placed),
                               .placed_tick = UINT64_MAX};
    CZ_NEED(self->solids && self->advisers && self->bodies && self->placed);
    for (size_t i = 0; i < scenario->shape_count; i++) {
        CZ_TRY(cz_load_solid_make(scenario->shapes + i, self->solids + i, error));
        CZ_TRY(cz_shape_create(scenario->shapes + i, self->advisers + i, error));
    }
    return CZ_OK;
}

void cz_load_verifier_free(cz_load_verifier *verifier)
{
    if (!verifier) {
        return;
    }
    for (size_t i = 0; verifier->solids && verifier->advisers && i < verifier->scenario->shape_count; i++) {
        cz_load_solid_free(verifier->solids + i);
        cz_shape_free(verifier->advisers[i]);
    }
    cz_free(verifier->solids);
    cz_free(verifier->advisers);
    cz_free(verifier->bodies);
    cz_free(verifier->placed);
    cz_load_neighbours_free(&verifier->tree);
    cz_array_free(&verifier->near);
    cz_array_free(&verifier->live);
    cz_array_free(&verifier->was_live);
    cz_array_free(&verifier->ended);
    cz_free(verifier);
}

static bool place_bodies(cz_load_verifier *self, uint64_t tick)
{
    if (self->placed_tick == tick) {
        return true;
    }
    self->placed_tick = tick;
    for (uint64_t place = 0; place < self->scenario->bodies; place++) {
        cz_load_body *body = self->bodies + place;
        cz_load_body_renew(self->crowd, place, tick, body);
        self->placed[place] = cz_load_place(self->solids + body->shape, self->advisers[body->shape],
                                            cz_load_body_pose(self->crowd, body, tick));
    }
    return cz_load_neighbours_make(&self->tree, self->placed, self->scenario->bodies);
}

static bool exists(const cz_load_verifier *self, cz_id id)
{
    return self->bodies[cz_load_place_of(self->crowd, id)].id == id;
}

static const cz_load_placed *body_of(const cz_load_verifier *self, cz_id id)
{
    return self->placed + cz_load_place_of(self->crowd, id);
}

static bool find_near(cz_load_verifier *self, const cz_load_placed *to, double distance)
{
    return cz_load_neighbours_find(&self->tree, cz_load_origin(to), (cz_vec3){0},
                                   to->solid->reach + fmax(distance, 0), &self->near);
}

static bool spheres_are_apart(const cz_load_placed *a, const cz_load_placed *b, double distance)
{
    cz_vec3 between = cz_sub(cz_load_origin(a), cz_load_origin(b));
    return cz_length(between) - a->solid->reach - b->solid->reach > distance;
}

static bool prove_apart(cz_load_verifier *self, const cz_load_placed *a, const cz_load_placed *b,
                        double distance)
{
    bool apart = cz_load_are_apart(a, b, distance);
    self->verdict->apart += apart;
    return apart;
}

static const char *fault_of_contact(cz_load_verifier *self, const cz_load_placed *a, cz_id b,
                                    const cz_load_claim *claim, double margin)
{
    bool undecided = false;
    const char *fault =
        exists(self, b) ? cz_load_fault_of_contact(a, body_of(self, b), claim, margin, &undecided) : NO_BODY;
    self->verdict->undecided += undecided;
    return fault;
}

static int compare_pairs(const void *left, const void *right)
{
    const pair *one = left;
    const pair *other = right;
    return cz_pair_order(one->a, one->b, other->a, other->b);
}

static bool has_pair(const pairs *list, pair wanted)
{
    return list->count > 0 && bsearch(&wanted, list->items, list->count, sizeof wanted, compare_pairs);
}

static void blame_pair(cz_load_verifier *self, pair which, const char *fault)
{
    cz_load_faults_add(&self->verdict->mismatches, "tick %" PRIu64 ", bodies %" PRIu64 " and %" PRIu64 ": %s",
                       self->placed_tick, which.a, which.b, fault);
}

static const char *fault_of_row(cz_load_verifier *self, const cz_load_answer *report, size_t row)
{
    pair which = {report->a[row], report->b[row]};
    bool was_live = has_pair(&self->was_live, which);
    if (report->events[row] == CZ_EVENT_END) {
        return was_live ? NULL : "it ends, but had not begun";
    }
    self->verdict->contacts++;
    cz_load_claim claim = {report->distances[row], cz_vec3_load(report->normals + 3 * row),
                           (const cz_contact_point *)report->points + report->starts[row],
                           report->starts[row + 1] - report->starts[row]};
    const char *fault = exists(self, which.a) ? fault_of_contact(self, body_of(self, which.a), which.b,
                                                                 &claim, self->scenario->margin)
                                              : NO_BODY;
    if (!fault && report->events[row] != (was_live ? CZ_EVENT_PERSIST : CZ_EVENT_BEGIN)) {
        return was_live ? "its event should be persist" : "its event should be begin";
    }
    return fault;
}

static bool check_rows(cz_load_verifier *self, const cz_load_answer *report)
{
    pair last = {0, 0};
    for (size_t row = 0; row < report->head.rows; row++) {
        pair which = {report->a[row], report->b[row]};
        if (which.a >= which.b || compare_pairs(&last, &which) >= 0) {
            blame_pair(self, which, "the row is repeated or out of order");
            continue;
        }
        last = which;
        const char *fault = fault_of_row(self, report, row);
        if (fault) {
            blame_pair(self, which, fault);
        }
        pairs *list = report->events[row] == CZ_EVENT_END ? &self->ended : &self->live;
        if (!cz_array_push(list, which)) {
            return false;
        }
    }
    return true;
}

/* The contacts of the tick before that have no row: they persist, if the reports have only changes. */
static bool check_silent_pairs(cz_load_verifier *self)
{
    const pairs rows = self->live;
    size_t silent = 0;
    for (size_t i = 0; i < self->was_live.count; i++) {
        pair which = self->was_live.items[i];
        if (has_pair(&rows, which) || has_pair(&self->ended, which)) {
            continue;
        }
        if (self->scenario->only_changes && exists(self, which.a) && exists(self, which.b) &&
            cz_load_are_within(body_of(self, which.a), body_of(self, which.b), self->scenario->margin)) {
            self->was_live.items[silent++] = which;
        } else {
            blame_pair(self, which, "the contact has neither a row nor an end");
        }
    }
    if (silent == 0) {
        return true;
    }
    self->verdict->contacts += silent;
    if (!cz_array_reserve(&self->live, rows.count + silent)) {
        return false;
    }
    memcpy(self->live.items + rows.count, self->was_live.items, silent * sizeof(pair));
    self->live.count += silent;
    qsort(self->live.items, self->live.count, sizeof(pair), compare_pairs);
    return true;
}

static bool check_absent_pairs(cz_load_verifier *self)
{
    double margin = self->scenario->margin;
    for (size_t rank = 0; rank < self->scenario->bodies; rank++) {
        uint32_t place = self->tree.order.items[rank];
        const cz_load_placed *a = self->placed + place;
        if (!find_near(self, a, margin)) {
            return false;
        }
        for (size_t i = 0; i < self->near.count; i++) {
            const cz_load_placed *b = self->placed + self->near.items[i];
            pair which = {self->bodies[place].id, self->bodies[self->near.items[i]].id};
            if (which.a < which.b && !spheres_are_apart(a, b, margin) && !has_pair(&self->live, which) &&
                !prove_apart(self, a, b, margin)) {
                blame_pair(self, which, "the contact is missing");
            }
        }
    }
    return true;
}

static bool check_report(cz_load_verifier *self, const cz_load_answer *report)
{
    pairs spare = self->was_live;
    self->was_live = self->live;
    self->live = spare;
    self->live.count = self->ended.count = 0;
    uint64_t digest = cz_load_answer_digest(report);
    self->verdict->digest = XXH3_64bits_withSeed(&digest, sizeof digest, self->verdict->digest);
    self->verdict->ticks++;
    return check_rows(self, report) && check_silent_pairs(self) && check_absent_pairs(self);
}

/* One question, and its rows among the hits. */
typedef struct inquiry {
    const cz_load_answer *hits;
    size_t index, first, end;
    cz_load_question question;
} inquiry;

static void blame_hit(cz_load_verifier *self, const inquiry *asked, cz_id body, const char *fault)
{
    static const char *const kinds[] = {"ray", "overlap", "search for the nearest"};
    cz_load_faults_add(&self->verdict->mismatches,
                       "tick %" PRIu64 ", client %" PRIu64 ", %s %zu, body %" PRIu64 ": %s",
                       self->placed_tick, asked->hits->head.client + 1, kinds[asked->hits->head.kind],
                       asked->index, body, fault);
}

static cz_vec3 point_of_hit(const cz_load_answer *hits, size_t row)
{
    return cz_vec3_load((const double *)hits->points + 3 * row);
}

static const char *fault_of_ray_hit(const cz_load_verifier *self, const inquiry *asked, size_t row)
{
    const cz_load_answer *hits = asked->hits;
    if (!exists(self, hits->b[row])) {
        return NO_BODY;
    }
    if (row > asked->first || hits->distances[row] > self->scenario->searches.reach) {
        return "the hit is one too many, or beyond the ray's end";
    }
    return cz_load_fault_of_ray(body_of(self, hits->b[row]), cz_vec3_load(asked->question.pose.position),
                                cz_vec3_load(asked->question.direction), hits->distances[row],
                                point_of_hit(hits, row), cz_vec3_load(hits->normals + 3 * row));
}

static bool check_ray(cz_load_verifier *self, const inquiry *asked)
{
    const cz_load_answer *hits = asked->hits;
    cz_vec3 origin = cz_vec3_load(asked->question.pose.position);
    cz_vec3 direction = cz_vec3_load(asked->question.direction);
    double clear = self->scenario->searches.reach;
    for (size_t row = asked->first; row < asked->end; row++) {
        const char *fault = fault_of_ray_hit(self, asked, row);
        if (fault) {
            blame_hit(self, asked, hits->b[row], fault);
            return true;
        }
        clear = hits->distances[row];
    }
    if (!cz_load_neighbours_find(&self->tree, origin, cz_scale(direction, clear), 0, &self->near)) {
        return false;
    }
    for (size_t i = 0; i < self->near.count && clear > 0; i++) {
        if (cz_load_ray_enters(self->placed + self->near.items[i], origin, direction, clear)) {
            blame_hit(self, asked, self->bodies[self->near.items[i]].id, "the ray passed into it unhindered");
        }
    }
    return true;
}

static bool was_hit(const inquiry *asked, cz_id body)
{
    for (size_t row = asked->first; row < asked->end; row++) {
        if (asked->hits->b[row] == body) {
            return true;
        }
    }
    return false;
}

/* An overlap or a search for the nearest: each hit is a contact, and every other body is further. */
static bool check_probe(cz_load_verifier *self, const inquiry *asked)
{
    const cz_load_answer *hits = asked->hits;
    bool nearest = hits->head.kind == CZ_LOAD_NEAREST;
    uint32_t shape = asked->question.shape;
    cz_load_placed probe = cz_load_place(self->solids + shape, self->advisers[shape], asked->question.pose);
    double clear = nearest ? self->scenario->searches.reach : self->scenario->margin;
    for (size_t row = asked->first; row < asked->end; row++) {
        cz_vec3 outward = cz_vec3_load(hits->normals + 3 * row);
        cz_contact_point point = {.distance = hits->distances[row]};
        cz_vec3_store(point.a, cz_add_scaled(point_of_hit(hits, row), outward, point.distance));
        cz_vec3_store(point.b, point_of_hit(hits, row));
        cz_load_claim claim = {point.distance, cz_neg(outward), &point, 1};
        const char *fault = row > asked->first && (nearest || hits->b[row] <= hits->b[row - 1])
                                ? "the hit is one too many, or out of order"
                                : fault_of_contact(self, &probe, hits->b[row], &claim, clear);
        if (fault) {
            blame_hit(self, asked, hits->b[row], fault);
            return true;
        }
        clear = nearest ? point.distance : clear;
    }
    if (!find_near(self, &probe, clear)) {
        return false;
    }
    for (size_t i = 0; i < self->near.count; i++) {
        const cz_load_placed *body = self->placed + self->near.items[i];
        cz_id id = self->bodies[self->near.items[i]].id;
        if (!spheres_are_apart(&probe, body, clear) && !was_hit(asked, id) &&
            !prove_apart(self, &probe, body, clear)) {
            blame_hit(self, asked, id, "the hit is missing");
        }
    }
    return true;
}

static bool check_search(cz_load_verifier *self, const cz_load_answer *hits)
{
    cz_load_search_kind kind = (cz_load_search_kind)hits->head.kind;
    if (hits->head.start_count != cz_load_question_count(self->scenario, kind) + 1) {
        cz_load_faults_add(&self->verdict->mismatches,
                           "tick %" PRIu64 ": a search has the wrong number of answers", self->placed_tick);
        return true;
    }
    for (size_t i = 0; i + 1 < hits->head.start_count; i++) {
        inquiry asked = {hits, i, hits->starts[i], hits->starts[i + 1],
                         cz_load_question_of(self->crowd, hits->head.client, hits->head.tick, kind, i)};
        self->verdict->questions++;
        if (!(kind == CZ_LOAD_RAYS ? check_ray(self, &asked) : check_probe(self, &asked))) {
            return false;
        }
    }
    return true;
}

cz_status cz_load_verify(cz_load_verifier *verifier, const cz_load_answer *answer, cz_error *error)
{
    CZ_NEED(place_bodies(verifier, answer->head.tick));
    CZ_NEED(answer->head.kind == CZ_LOAD_REPORT ? check_report(verifier, answer)
                                                : check_search(verifier, answer));
    return CZ_OK;
}
