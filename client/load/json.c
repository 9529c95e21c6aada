#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "client/load/report.h"

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *whole(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *unless(bool absent, json_t *value)
{
    if (absent) {
        json_decref(value);
    }
    return absent ? json_null() : value;
}

/* Adds to an array, or under a key to an object. Once memory has run out, the result is NULL. */
static json_t *add(json_t *to, const char *key, json_t *item)
{
    if ((key ? json_object_set_new(to, key, item) : json_array_append_new(to, item)) != 0) {
        json_decref(to);
        return NULL;
    }
    return to;
}

static json_t *examples_of(const cz_load_faults *faults)
{
    json_t *list = json_array();
    for (size_t i = 0; i < CZ_MIN(faults->count, (uint64_t)CZ_LOAD_EXAMPLES); i++) {
        json_t *text = json_string(faults->examples[i]);
        list = add(list, NULL, text ? text : json_string("a message that is not UTF-8"));
    }
    return list;
}

static json_t *latency_of(const cz_load_result *result)
{
    static const struct {
        const char *key;
        double percentile;
    } ranks[] = {{"min", 0}, {"p50", 50}, {"p90", 90}, {"p99", 99}, {"p999", 99.9}, {"max", 100}};
    json_t *latency = json_object();
    for (size_t i = 0; i < CZ_COUNT_OF(ranks); i++) {
        latency = add(latency, ranks[i].key, number(cz_load_percentile(result, ranks[i].percentile)));
    }
    return add(latency, "mean", number(cz_load_mean_latency(result)));
}

static json_t *parts_of(const cz_load_result *result)
{
    json_t *parts = json_object();
    for (cz_load_part part = 0; part < CZ_LOAD_PARTS; part++) {
        parts = add(parts, cz_load_part_names[part], number(cz_load_mean_part(result, part)));
    }
    return parts;
}

static json_t *phases_of(const cz_load_result *result)
{
    json_t *phases = json_object();
    for (size_t i = 0; i < result->phase_count && result->worker_count > 0; i++) {
        cz_load_range range = cz_load_phase_range(result, i);
        phases = add(phases, result->phase_names[i],
                     json_pack("{so so so}", "least", number(range.least), "mean", number(range.mean),
                               "greatest", number(range.greatest)));
    }
    return phases;
}

static json_t *workers_of(const cz_load_result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->worker_count; i++) {
        const cz_load_worker *worker = result->workers + i;
        json_t *phases = json_object();
        for (size_t phase = 0; phase < result->phase_count; phase++) {
            phases = add(phases, result->phase_names[phase], number(worker->phases[phase]));
        }
        list = add(list, NULL,
                   json_pack("{so so so so so so}", "id", whole(worker->id), "bodies", whole(worker->bodies),
                             "work", whole(worker->work), "messages", whole(worker->messages), "bytes",
                             whole(worker->bytes), "phases_ms", phases));
    }
    return list;
}

static json_t *verdict_of(const cz_load_result *result)
{
    const cz_load_verdict *verdict = &result->verdict;
    return json_pack("{so so so so so so so}", "ticks", whole(verdict->ticks), "contacts",
                     whole(verdict->contacts), "near_misses", whole(verdict->apart), "questions",
                     whole(verdict->questions), "undecided", whole(verdict->undecided), "seconds",
                     number(result->verifying_seconds), "digest",
                     json_sprintf("%016" PRIx64, verdict->digest));
}

static json_t *search_of(const cz_load_search *search)
{
    json_t *trials = json_array();
    for (const cz_load_point *at = search->points; at < search->points + search->count; at++) {
        trials = add(trials, NULL,
                     json_pack("{so so so sb sb}", "load",
                               search->knob == CZ_LOAD_RATE ? number(at->load) : whole((uint64_t)at->load),
                               "latency_ms", number(at->latency), "ticks_per_second",
                               number(at->ticks_per_second), "held", at->held, "cut_short", at->gave_up));
    }
    json_t *highest = search->knob == CZ_LOAD_RATE ? number(search->held) : whole((uint64_t)search->held);
    return json_pack("{ss so sb so}", "of", cz_load_knob_names[search->knob], "highest",
                     unless(search->held == 0, highest), "at_limit", search->held == search->most, "trials",
                     trials);
}

bool cz_load_write_json(const cz_load_result *result, const cz_load_search *search, FILE *stream)
{
    const cz_load_scenario *scenario = &result->plan.scenario;
    const cz_load_tally *tally = &result->tally;
    const cz_load_goal *goal = &result->plan.goal;
    const struct {
        const char *key;
        json_t *value;
    } entries[] = {
        {"scenario", json_string(scenario->name)},
        {"clients", whole(scenario->clients)},
        {"bodies", whole(scenario->bodies)},
        {"steps", whole(scenario->steps)},
        {"warmup", whole(scenario->warmup)},
        {"rate", unless(scenario->rate == 0, number(scenario->rate))},
        {"seed", whole(scenario->seed)},
        {"ticks", whole(result->ticks)},
        {"seconds", number(result->seconds)},
        {"ticks_per_second", number(cz_load_ticks_per_second(result))},
        {"latency_ms", latency_of(result)},
        {"client_ms", parts_of(result)},
        {"totals",
         json_pack("{so so so so so}", "moved", whole(tally->moved), "added", whole(tally->added), "contacts",
                   whole(tally->contacts), "questions", whole(tally->questions), "hits", whole(tally->hits))},
        {"bytes", json_pack("{so so}", "sent", whole(tally->sent), "received", whole(tally->received))},
        {"phases_ms", phases_of(result)},
        {"workers", workers_of(result)},
        {"rebalances", whole(result->rebalances)},
        {"workers_gone", whole(result->workers_gone)},
        {"other_worlds", json_boolean(result->shared)},
        {"errors", whole(result->errors.count)},
        {"first_errors", examples_of(&result->errors)},
        {"mismatches", unless(!result->plan.verify, whole(result->verdict.mismatches.count))},
        {"first_mismatches", examples_of(&result->verdict.mismatches)},
        {"verified", unless(!result->plan.verify, verdict_of(result))},
        {"goal", unless(goal->milliseconds == 0,
                        json_pack("{so so sb}", "percentile", number(goal->percentile), "ms",
                                  number(goal->milliseconds), "held", cz_load_held_goal(result)))},
        {"search", search ? search_of(search) : json_null()},
    };
    json_t *all = json_object();
    for (size_t i = 0; i < CZ_COUNT_OF(entries); i++) {
        all = add(all, entries[i].key, entries[i].value);
    }
    if (all) {
        json_dumpf(all, stream, 0);
        fputc('\n', stream);
    }
    json_decref(all);
    return all != NULL;
}
