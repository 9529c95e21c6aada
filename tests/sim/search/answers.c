/* Every kind of search gives, bit for bit, what testing every body does, however the world is run, and leaves
 * no trace in it. COLLIZONE_SEEDS sets how many worlds. */
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/pose.h"
#include "server/base/simd.h"
#include "server/collision/swept/slide.h"
#include "tests/sim/search/crowd.h"
#include "tests/support/test.h"

enum {
    TICKS = 10,
    DEFAULT_SEEDS = 3,
    FIRST_WORLD = 1,
    PLACED = 5,
    PLACEMENTS = 12,
    POSES = PLACED * PLACEMENTS,
    EXCLUDED = 20
};

typedef enum kind {
    RAYS,
    CASTS,
    OVERLAPS,
    NEAREST,
    COLLISIONS,
    MEASURES,
    KINDS
} kind;

typedef struct batch {
    kind kind;
    cz_id shapes[POSES], placed[PLACED], excluded[EXCLUDED];
    double positions[POSES][3], orientations[POSES][4], directions[POSES][3], limits[POSES];
    double clearance, reach;
    cz_filter_def filter;
} batch;

typedef struct row {
    cz_id placed, body;
    cz_hit hit;
} row;

typedef struct posed {
    cz_id id;
    const cz_geometry *shape;
    cz_pose pose;
    uint64_t layers, mask;
    bool sensor;
} posed;

/* The world as it was read. */
typedef struct scene {
    const test_crowd *crowd;
    posed bodies[CROWD_MOST_IDS];
    size_t count;
} scene;

static void make_batch(test_crowd *crowd, cz_random *random, kind which, batch *made)
{
    *made = (batch){.kind = which,
                    .clearance = (double[]){0, 0.2, -0.1}[cz_random_below(random, 3)],
                    .reach = (double[]){0.1, 1, DBL_MAX, INFINITY}[cz_random_below(random, 4)]};
    for (int i = 0; i < POSES; i++) {
        cz_pose pose = test_crowd_pose(random, which >= COLLISIONS && i % PLACED ? 0 : crowd->offset);
        for (int axis = 0; which >= COLLISIONS && i % PLACED && axis < 3; axis++) {
            pose.position[axis] = made->positions[i - 1][axis] + pose.position[axis] / 4;
        }
        memcpy(made->positions[i], pose.position, sizeof pose.position);
        memcpy(made->orientations[i], pose.orientation, sizeof pose.orientation);
        made->directions[i][cz_random_below(random, 3)] = i % 4 ? 2 : -2;
        if (i % 2) {
            cz_random_unit(random, made->directions[i], 3);
        }
        made->shapes[i] = 1 + cz_random_below(random, CROWD_SHAPES);
        double endless = (double[]){FLT_MAX, 1e200, DBL_MAX, INFINITY}[i / 4 % 4];
        made->limits[i] = (double[]){0, 0.5, 3, which == OVERLAPS ? 0 : endless}[cz_random_below(random, 4)];
    }
    for (int i = 0; i < PLACED;) {
        made->placed[i] = 3 + cz_random_below(random, (uint32_t)crowd->last_id - 2);
        bool fresh = crowd->alive[made->placed[i]];
        for (int k = 0; k < i; k++) {
            fresh &= made->placed[k] != made->placed[i];
        }
        i += fresh;
    }
    cz_filter_def_init(&made->filter, sizeof made->filter);
    if (cz_random_below(random, 2)) {
        for (int i = 0; i < EXCLUDED; i++) {
            made->excluded[i] = 1 + cz_random_below(random, 200);
        }
        made->filter = (cz_filter_def){sizeof made->filter, 1 + cz_random_below(random, 15), made->excluded,
                                       EXCLUDED, cz_random_below(random, 2)};
    }
}

static cz_status search(cz_world *world, const batch *b, cz_hits **hits, cz_error *error)
{
    const double *at = b->positions[0];
    const double *turns = b->orientations[0];
    switch (b->kind) {
    case RAYS:
        return cz_search_rays(
            world, &(cz_ray_def){sizeof(cz_ray_def), POSES, at, b->directions[0], b->limits, 0, &b->filter},
            hits, error);
    case CASTS:
        return cz_search_casts(world,
                               &(cz_cast_def){sizeof(cz_cast_def), POSES, b->shapes, 0, at, turns,
                                              b->directions[0], b->limits, 0, &b->filter},
                               hits, error);
    case OVERLAPS:
        return cz_search_overlaps(world,
                                  &(cz_overlap_def){sizeof(cz_overlap_def), POSES, b->shapes, 0, at, turns,
                                                    b->limits, 0, &b->filter},
                                  hits, error);
    case NEAREST:
        return cz_search_nearest(world,
                                 &(cz_nearest_def){sizeof(cz_nearest_def), POSES, b->shapes, 0, at, turns,
                                                   b->limits, 0, &b->filter},
                                 hits, error);
    default:
        return cz_search_placements(world,
                                    &(cz_placement_def){sizeof(cz_placement_def), PLACEMENTS, b->placed,
                                                        PLACED, at, turns, b->clearance, b->kind == MEASURES,
                                                        b->reach, &b->filter},
                                    hits, error);
    }
}

static void read_scene(const test_crowd *crowd, scene *world)
{
    cz_error error;
    cz_bodies *read = NULL;
    ck_assert_ok(cz_bodies_read(crowd->world, &read, &error));
    world->crowd = crowd;
    world->count = cz_bodies_count(read);
    for (size_t i = 0; i < world->count; i++) {
        posed *body = &world->bodies[i];
        *body = (posed){cz_bodies_ids(read)[i], crowd->shapes[cz_bodies_shapes(read)[i]],
                        .layers = cz_bodies_layers(read)[i], cz_bodies_masks(read)[i],
                        cz_bodies_sensors(read)[i]};
        memcpy(body->pose.position, cz_bodies_positions(read) + 3 * i, sizeof body->pose.position);
        memcpy(body->pose.orientation, cz_bodies_orientations(read) + 4 * i, sizeof body->pose.orientation);
    }
    cz_bodies_free(read);
}

static cz_pose pose_of(const batch *asked, size_t i)
{
    cz_pose pose;
    memcpy(pose.position, asked->positions[i], sizeof pose.position);
    memcpy(pose.orientation, asked->orientations[i], sizeof pose.orientation);
    cz_quaternion_normalize(pose.orientation);
    return pose;
}

static bool is_left_out(const batch *asked, const posed *body)
{
    bool out = body->sensor && !asked->filter.sensors;
    for (size_t i = 0; i < asked->filter.excluded_count; i++) {
        out |= asked->excluded[i] == body->id;
    }
    return out;
}

static bool measure(const posed *probe, const posed *body, double clearance, cz_hit *hit)
{
    const posed *a = probe->id < body->id ? probe : body;
    const posed *b = a == probe ? body : probe;
    cz_distance found;
    if (!cz_pair_distance(a->shape, &a->pose, b->shape, &b->pose, INFINITY, NULL, &found, &(cz_effort){0})) {
        return false;
    }
    *hit = (cz_hit){found.distance,
                    a == body ? found.on_a : found.on_b,
                    cz_scale(found.normal, a == body ? 1 : -1),
                    found.features[a != body],
                    found.distance < clearance - found.tolerance,
                    found.converged};
    return true;
}

static bool probe_body(const scene *world, const batch *asked, size_t i, const posed *body, cz_hit *hit)
{
    posed probe = {.shape = world->crowd->shapes[asked->shapes[i]], .pose = pose_of(asked, i)};
    cz_vec3 given = cz_vec3_load(asked->directions[i]);
    double length = cz_length(given);
    cz_ray ray = {
        cz_vec3_load(probe.pose.position), {given.x / length, given.y / length, given.z / length}, INFINITY};
    cz_slide slide = {probe.shape, probe.pose, ray.direction, asked->limits[i], INFINITY};
    bool met = asked->kind == RAYS    ? cz_geometry_ray(body->shape, &body->pose, &ray, hit, &(cz_effort){0})
               : asked->kind == CASTS ? cz_slide_hits(&slide, body->shape, &body->pose, hit, &(cz_effort){0})
                                      : measure(&probe, body, 0, hit);
    return met && hit->distance <= asked->limits[i];
}

/* Candidates come in order of their ids, so only one that is strictly better replaces the best. */
static void consider(const batch *asked, row candidate, row *rows, size_t *count)
{
    if (*count == 0 || asked->kind == OVERLAPS) {
        rows[(*count)++] = candidate;
        return;
    }
    bool better = asked->kind != NEAREST && candidate.hit.collides != rows->hit.collides
                      ? candidate.hit.collides
                      : candidate.hit.distance < rows->hit.distance;
    *rows = better && asked->kind != COLLISIONS ? candidate : *rows;
}

static size_t test_every_body(const scene *world, const batch *asked, size_t question, row *rows)
{
    size_t count = 0;
    for (const posed *body = world->bodies; body < world->bodies + world->count; body++) {
        row candidate = {.body = body->id};
        if ((body->layers & asked->filter.mask) && !is_left_out(asked, body) &&
            probe_body(world, asked, question, body, &candidate.hit)) {
            consider(asked, candidate, rows, &count);
        }
    }
    return count;
}

static size_t test_every_pair(const scene *world, const batch *asked, size_t question, row *rows)
{
    scene moved = *world;
    bool placed[CROWD_MOST_IDS] = {0};
    for (size_t i = 0; i < world->count * PLACED; i++) {
        posed *body = &moved.bodies[i / PLACED];
        if (body->id == asked->placed[i % PLACED]) {
            body->pose = pose_of(asked, question * PLACED + i % PLACED);
            placed[body->id] = true;
        }
    }
    size_t count = 0;
    for (const posed *a = moved.bodies; a < moved.bodies + moved.count; a++) {
        for (const posed *b = moved.bodies; placed[a->id] && b < moved.bodies + moved.count; b++) {
            row candidate = {.placed = a->id, .body = b->id};
            bool wanted = ((b->layers | (placed[b->id] ? a->layers : 0)) & asked->filter.mask) &&
                          !is_left_out(asked, a) && !is_left_out(asked, b) && (!placed[b->id] || a < b) &&
                          (a->layers & b->mask) && (b->layers & a->mask) &&
                          !world->crowd->ignored[a->id][b->id];
            if (wanted && measure(a, b, asked->clearance, &candidate.hit) &&
                (candidate.hit.collides ||
                 (asked->kind == MEASURES && candidate.hit.distance <= asked->reach))) {
                consider(asked, candidate, rows, &count);
            }
        }
    }
    return count;
}

static bool row_is(const cz_hits *hits, size_t at, const row *expected)
{
    const cz_hit *hit = &expected->hit;
    return cz_hits_bodies(hits)[at] == expected->body &&
           (cz_hits_placed(hits) ? cz_hits_placed(hits)[at] : 0) == expected->placed &&
           cz_hits_distances(hits)[at] == hit->distance &&
           cz_length(cz_sub(cz_vec3_load(cz_hits_points(hits) + 3 * at), hit->point)) == 0 &&
           cz_length(cz_sub(cz_vec3_load(cz_hits_normals(hits) + 3 * at), hit->normal)) == 0 &&
           cz_hits_features(hits)[at] == hit->feature &&
           cz_hits_flags(hits)[at] ==
               (hit->collides * CZ_HIT_COLLIDES | !hit->converged * CZ_HIT_NOT_CONVERGED);
}

static void check(const scene *world, const batch *asked, const cz_hits *hits)
{
    row rows[CROWD_MOST_IDS];
    const uint32_t *starts = cz_hits_starts(hits);
    for (size_t i = 0; i < cz_hits_question_count(hits); i++) {
        size_t count = (asked->kind >= COLLISIONS ? test_every_pair : test_every_body)(world, asked, i, rows);
        bool same = starts[i + 1] - starts[i] == count;
        for (size_t k = 0; same && k < count; k++) {
            same = row_is(hits, starts[i] + k, &rows[k]);
        }
        ck_assert_msg(same, "tick %d, kind %d: question %zu differs", (int)cz_hits_tick(hits), asked->kind,
                      i);
    }
}

static uint64_t hash_hits(const cz_hits *hits, uint64_t hash)
{
    size_t rows = cz_hits_count(hits);
    hash = XXH3_64bits_withSeed(cz_hits_starts(hits), 4 * (cz_hits_question_count(hits) + 1), hash);
    hash = XXH3_64bits_withSeed(cz_hits_bodies(hits), 8 * rows, hash);
    hash = XXH3_64bits_withSeed(cz_hits_placed(hits), cz_hits_placed(hits) ? 8 * rows : 0, hash);
    hash = XXH3_64bits_withSeed(cz_hits_distances(hits), 8 * rows, hash);
    hash = XXH3_64bits_withSeed(cz_hits_points(hits), 24 * rows, hash);
    hash = XXH3_64bits_withSeed(cz_hits_normals(hits), 24 * rows, hash);
    return XXH3_64bits_withSeed(cz_hits_flags(hits), 4 * rows, hash);
}

typedef struct setting {
    uint32_t workers;
    bool portable, growing;
    bool thorough; /* it tests every body too */
    bool silent;   /* it does not search */
} setting;

typedef struct outcome {
    uint64_t hits, state;
    size_t rows[KINDS], questions[KINDS], migrations;
} outcome;

static void search_every_way(test_crowd *crowd, cz_random *random, setting how, outcome *result)
{
    scene world;
    for (kind which = 0; !how.silent && which < KINDS; which++) {
        cz_error error;
        batch asked;
        cz_hits *hits = NULL;
        make_batch(crowd, random, which, &asked);
        ck_assert_ok(search(crowd->world, &asked, &hits, &error));
        ck_assert_uint_eq(cz_hits_tick(hits), cz_world_tick(crowd->world));
        if (how.thorough) {
            read_scene(crowd, &world);
            check(&world, &asked, hits);
        }
        result->hits = hash_hits(hits, result->hits);
        result->rows[which] += cz_hits_count(hits);
        result->questions[which] += cz_hits_question_count(hits);
        cz_hits_free(hits);
    }
}

static outcome run(uint64_t seed, setting how)
{
    cz_error error;
    outcome result = {0};
    cz_random random = {~seed};
    cz_simd_choose(!how.portable);
    cz_sim *sim = cz_sim_create(seed + how.workers, how.workers);
    cz_service *service = cz_sim_connect(sim);
    test_crowd *crowd = test_crowd_create(seed, service);
    for (int tick = 0; tick < TICKS; tick++) {
        if (how.growing && tick % 3 == 2) {
            cz_sim_add_worker(sim);
        }
        search_every_way(crowd, &random, how, &result);
        test_crowd_edit(crowd);
        if (tick % 2) {
            search_every_way(crowd, &random, how, &result);
        }
        ck_assert_ok(cz_sim_step(sim, crowd->world, NULL, &error));
    }
    result.state = cz_sim_hash_state(sim, FIRST_WORLD);
    result.migrations = sim->counts.migrations;
    test_crowd_free(crowd);
    cz_service_close(service);
    cz_sim_free(sim);
    return result;
}

START_TEST(searches_agree_with_testing_every_body_on_any_workers)
{
    static const setting settings[] = {{.workers = 1},
                                       {.workers = 1, .portable = true},
                                       {.workers = 2},
                                       {.workers = 7, .portable = true},
                                       {.workers = 1, .growing = true}};
    outcome expected = run((uint64_t)_i, (setting){.workers = 3, .thorough = true});
    ck_assert_uint_gt(expected.migrations, 10);
    for (kind which = 0; which < KINDS; which++) {
        ck_assert_uint_gt(expected.rows[which], expected.questions[which] / 8);
        ck_assert(which == MEASURES || expected.rows[which] != expected.questions[which]);
    }
    for (size_t i = 0; i < CZ_COUNT_OF(settings); i++) {
        outcome got = run((uint64_t)_i, settings[i]);
        ck_assert_msg(got.hits == expected.hits, "setting %zu: the hits differ", i);
        ck_assert_msg(got.state == expected.state, "setting %zu: the world differs", i);
    }
    ck_assert(run((uint64_t)_i, (setting){.workers = 3, .silent = true}).state == expected.state);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("search answers");
    tcase_add_loop_test(cz_test_case(suite, "worlds"), searches_agree_with_testing_every_body_on_any_workers,
                        0, cz_test_seeds(DEFAULT_SEEDS));
    return suite;
}
