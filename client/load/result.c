#include "client/load/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the rate. Below it a backlog is growing, which a short run's latencies would not yet show. */
#define KEPT_UP 0.97

const char *const cz_load_part_names[CZ_LOAD_PARTS] = {"prepare",  "late", "edits",
                                                       "searches", "step", "record"};

void cz_load_tally_add(cz_load_tally *total, const cz_load_tally *more)
{
    total->steps += more->steps;
    total->moved += more->moved;
    total->added += more->added;
    total->questions += more->questions;
    total->hits += more->hits;
    total->contacts += more->contacts;
    total->sent += more->sent;
    total->received += more->received;
    for (size_t part = 0; part < CZ_LOAD_PARTS; part++) {
        total->seconds[part] += more->seconds[part];
    }
}

static const cz_worker_info *find_worker(const cz_overview *overview, uint32_t id)
{
    for (size_t i = 0; i < cz_overview_worker_count(overview); i++) {
        if (cz_overview_worker(overview, i)->id == id) {
            return cz_overview_worker(overview, i);
        }
    }
    return NULL;
}

static uint64_t rebalances_of(const cz_overview *overview, const char *world)
{
    const cz_world_info *info = cz_overview_find_world(overview, world);
    return info ? info->rebalances : 0;
}

cz_status cz_load_result_take_workers(cz_load_result *result, const cz_overview *before,
                                      const cz_overview *after, const char *world, cz_error *error)
{
    size_t phases = cz_overview_phase_count(after);
    result->phase_names = cz_arena_take(&result->arena, phases, sizeof *result->phase_names);
    result->workers = cz_arena_take(&result->arena, cz_overview_worker_count(after), sizeof *result->workers);
    CZ_NEED(result->phase_names && result->workers);
    for (size_t i = 0; i < phases; i++) {
        result->phase_names[i] = cz_arena_copy_text(&result->arena, cz_overview_phase_name(after, i));
        CZ_NEED(result->phase_names[i]);
    }
    result->phase_count = phases;
    result->shared = cz_overview_world_count(before) > 1 || cz_overview_world_count(after) > 1;
    result->rebalances = rebalances_of(after, world) - rebalances_of(before, world);

    for (size_t i = 0; i < cz_overview_worker_count(before); i++) {
        result->workers_gone += !find_worker(after, cz_overview_worker(before, i)->id);
    }
    const cz_worker_info newcomer = {0};
    for (size_t i = 0; i < cz_overview_worker_count(after); i++) {
        const cz_worker_info *now = cz_overview_worker(after, i);
        const cz_worker_info *then =
            cz_overview_phase_count(before) == phases ? find_worker(before, now->id) : NULL;
        then = then ? then : &newcomer;
        if (now->steps == then->steps) {
            continue;
        }
        double *times = cz_arena_take(&result->arena, phases, sizeof *times);
        CZ_NEED(times);
        for (size_t phase = 0; phase < phases; phase++) {
            double seconds =
                now->phase_seconds[phase] - (then->phase_seconds ? then->phase_seconds[phase] : 0);
            times[phase] = 1e3 * seconds / (double)result->ticks;
        }
        result->workers[result->worker_count++] = (cz_load_worker){now->id,
                                                                   now->bodies,
                                                                   now->work - then->work,
                                                                   now->messages - then->messages,
                                                                   now->bytes - then->bytes,
                                                                   times};
    }
    return CZ_OK;
}

static cz_load_range widen(cz_load_range range, double value, size_t index, size_t count)
{
    return (cz_load_range){index ? fmin(range.least, value) : value, range.mean + value / (double)count,
                           index ? fmax(range.greatest, value) : value};
}

static int compare_floats(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) - (*(const float *)left < *(const float *)right);
}

void cz_load_result_sort(cz_load_result *result)
{
    const cz_load_scenario *scenario = &result->plan.scenario;
    for (uint64_t client = 0; client < scenario->clients; client++) {
        for (uint64_t tick = 0; tick < result->ticks; tick++) {
            float latency = result->latencies[client * scenario->steps + tick];
            cz_load_range *range = &result->moments[tick].latency;
            *range = widen(*range, latency, client, scenario->clients);
            result->latencies[result->latency_count++] = latency;
        }
    }
    qsort(result->latencies, result->latency_count, sizeof *result->latencies, compare_floats);
}

void cz_load_result_free(cz_load_result *result)
{
    cz_free(result->latencies);
    cz_free(result->moments);
    cz_arena_free(&result->arena);
    *result = (cz_load_result){0};
}

double cz_load_percentile(const cz_load_result *result, double percentile)
{
    /* So that 99.9% of 1,000, which rounds up a little, is still the 999th. */
    const double rounding = 1e-6;
    double rank = ceil(percentile * (double)result->latency_count / 100 - rounding);
    return result->latency_count ? result->latencies[(size_t)fmax(rank, 1) - 1] : NAN;
}

double cz_load_mean_latency(const cz_load_result *result)
{
    double sum = 0;
    for (uint64_t tick = 0; tick < result->ticks; tick++) {
        sum += result->moments[tick].latency.mean;
    }
    return result->ticks ? sum / (double)result->ticks : NAN;
}

double cz_load_mean_part(const cz_load_result *result, cz_load_part part)
{
    return result->ticks ? 1e3 * result->tally.seconds[part] / (double)result->tally.steps : NAN;
}

double cz_load_ticks_per_second(const cz_load_result *result)
{
    return result->ticks ? (double)result->ticks / result->seconds : NAN;
}

double cz_load_per_tick(const cz_load_result *result, uint64_t count)
{
    return result->ticks ? (double)count * (double)result->plan.scenario.clients / (double)result->tally.steps
                         : NAN;
}

cz_load_range cz_load_phase_range(const cz_load_result *result, size_t phase)
{
    cz_load_range range = {0};
    for (size_t i = 0; i < result->worker_count; i++) {
        range = widen(range, result->workers[i].phases[phase], i, result->worker_count);
    }
    return range;
}

bool cz_load_kept_up(const cz_load_result *result)
{
    return cz_load_ticks_per_second(result) >= KEPT_UP * result->plan.scenario.rate;
}

bool cz_load_held_goal(const cz_load_result *result)
{
    const cz_load_goal *goal = &result->plan.goal;
    return result->ticks == result->plan.scenario.steps && cz_load_is_faultless(result) &&
           cz_load_kept_up(result) && cz_load_percentile(result, goal->percentile) <= goal->milliseconds;
}
