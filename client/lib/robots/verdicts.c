#include "client/lib/robots/verdicts.h"

#include "proto/search.h"
#include "server/base/vec3.h"

struct cz_verdicts {
    uint64_t tick;
    size_t count;
    bool *clear, *converged;
    cz_id *pairs;
    double *distances, *points, *normals, *times;
};

static void take_hit(cz_verdicts *verdicts, size_t question, const cz_pb_hits *hits, size_t row)
{
    cz_vec3 point = cz_vec3_load(hits->points + 3 * row);
    cz_vec3 outwards = cz_vec3_load(hits->normals + 3 * row);
    verdicts->clear[question] = !(hits->flags[row] & CZ_HIT_FLAG_COLLIDES);
    verdicts->converged[question] = !(hits->flags[row] & CZ_HIT_FLAG_NOT_CONVERGED);
    verdicts->pairs[2 * question] = hits->placed[row];
    verdicts->pairs[2 * question + 1] = hits->bodies[row];
    verdicts->distances[question] = hits->distances[row];
    cz_vec3_store(verdicts->points + 6 * question, cz_add_scaled(point, outwards, hits->distances[row]));
    cz_vec3_store(verdicts->points + 6 * question + 3, point);
    cz_vec3_store(verdicts->normals + 3 * question, cz_sub((cz_vec3){0}, outwards));
    if (verdicts->times) {
        verdicts->times[question] = hits->times[row];
    }
}

static bool take_pairs(cz_verdicts *verdicts, const cz_pb_hits *hits, bool paths)
{
    size_t count = verdicts->count;
    if (!(verdicts->converged = cz_allocate(count, sizeof(bool))) ||
        !(verdicts->pairs = cz_allocate(count, sizeof(cz_id[2]))) ||
        !(verdicts->distances = cz_allocate(count, sizeof(double))) ||
        !(verdicts->points = cz_allocate(count, sizeof(double[6]))) ||
        !(verdicts->normals = cz_allocate(count, sizeof(double[3]))) ||
        (paths && !(verdicts->times = cz_allocate(count, sizeof(double))))) {
        return false;
    }
    for (size_t question = 0; question < count; question++) {
        if (hits && hits->starts[question] < hits->starts[question + 1]) {
            take_hit(verdicts, question, hits, hits->starts[question]);
            continue;
        }
        verdicts->converged[question] = true;
        verdicts->distances[question] = INFINITY;
        if (paths) {
            verdicts->times[question] = INFINITY;
        }
    }
    return true;
}

cz_verdicts *cz_verdicts_of(const cz_pb_search *search, const cz_pb_hits *hits, uint64_t tick)
{
    cz_verdicts *verdicts = cz_allocate(1, sizeof *verdicts);
    if (!verdicts) {
        return NULL;
    }
    verdicts->tick = tick;
    verdicts->count = cz_search_questions(search);
    verdicts->clear = cz_allocate(verdicts->count, sizeof(bool));
    for (size_t i = 0; verdicts->clear && i < verdicts->count; i++) {
        verdicts->clear[i] = !(hits && hits->n_blocked && hits->blocked[i]);
    }
    bool paths = search->kind == CZ_SEARCH(PATHS);
    if (!verdicts->clear || ((paths || search->measure) && !take_pairs(verdicts, hits, paths))) {
        cz_verdicts_free(verdicts);
        return NULL;
    }
    return verdicts;
}

uint64_t cz_verdicts_tick(const cz_verdicts *verdicts)
{
    return verdicts->tick;
}

size_t cz_verdicts_count(const cz_verdicts *verdicts)
{
    return verdicts->count;
}

const bool *cz_verdicts_clear(const cz_verdicts *verdicts)
{
    return verdicts->clear;
}

const cz_id *cz_verdicts_pairs(const cz_verdicts *verdicts)
{
    return verdicts->pairs;
}

const double *cz_verdicts_distances(const cz_verdicts *verdicts)
{
    return verdicts->distances;
}

const double *cz_verdicts_points(const cz_verdicts *verdicts)
{
    return verdicts->points;
}

const double *cz_verdicts_normals(const cz_verdicts *verdicts)
{
    return verdicts->normals;
}

const double *cz_verdicts_times(const cz_verdicts *verdicts)
{
    return verdicts->times;
}

const bool *cz_verdicts_converged(const cz_verdicts *verdicts)
{
    return verdicts->converged;
}

void cz_verdicts_free(cz_verdicts *verdicts)
{
    if (verdicts) {
        cz_free(verdicts->clear);
        cz_free(verdicts->converged);
        cz_free(verdicts->pairs);
        cz_free(verdicts->distances);
        cz_free(verdicts->points);
        cz_free(verdicts->normals);
        cz_free(verdicts->times);
        cz_free(verdicts);
    }
}
