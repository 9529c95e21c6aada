#include "client/load/facts.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#define FIGURE(value) cz_load_figure((double)(value)).text
#define COUNT(value) with_commas((double)(value)).text

static cz_text_phrase with_commas(double value)
{
    char digits[64];
    size_t length = (size_t)snprintf(digits, sizeof digits, "%.0f", fmin(value, 1e30));
    cz_text_phrase phrase = {""};
    for (size_t i = 0, used = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            phrase.text[used++] = ',';
        }
        phrase.text[used++] = digits[i];
    }
    return phrase;
}

cz_text_phrase cz_load_figure(double value)
{
    cz_text_phrase phrase = {"-"};
    if (value >= 99.95 || value == 0) {
        return with_commas(value);
    }
    if (!isnan(value)) {
        snprintf(phrase.text, sizeof phrase.text, "%.*f",
                 value >= 9.995    ? 1
                 : value >= 0.9995 ? 2
                                   : 3,
                 value);
    }
    return phrase;
}

static cz_text_phrase bytes_of(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < CZ_COUNT_OF(units); unit++) {
        bytes /= 1000;
    }
    cz_text_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.64s %s", FIGURE(bytes), units[unit]);
    return phrase;
}

static cz_text_phrase counted(double count, const char *one, const char *many)
{
    cz_text_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.64s %s",
             count == floor(count) ? COUNT(count) : FIGURE(count), count == 1 ? one : many);
    return phrase;
}

cz_text_phrase cz_load_amount(cz_load_knob knob, double load)
{
    return knob == CZ_LOAD_BODIES    ? counted(load, "body", "bodies")
           : knob == CZ_LOAD_CLIENTS ? counted(load, "client", "clients")
                                     : counted(load, "tick a second", "ticks a second");
}

const char *cz_load_outcome(const cz_load_point *point)
{
    return point->held      ? "held"
           : point->gave_up ? "missed; cut short"
           : point->kept_up ? "missed"
                            : "fell behind";
}

CZ_PRINTF(2, 3) static void row(const cz_load_reader *reader, const char *format, ...)
{
    char cells[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cells, sizeof cells, format, arguments);
    va_end(arguments);
    reader->row(reader->context, cells);
}

static void tell_faults(const char *label, const cz_load_faults *faults, const cz_load_reader *reader)
{
    row(reader, "%s\t%s", label, COUNT(faults->count));
    for (size_t i = 0; i < CZ_MIN(faults->count, (uint64_t)CZ_LOAD_EXAMPLES); i++) {
        row(reader, "\t%s", faults->examples[i]);
    }
}

static void tell_goal(const cz_load_result *result, const cz_load_search *search,
                      const cz_load_reader *reader)
{
    const cz_load_goal *goal = &result->plan.goal;
    if (goal->milliseconds == 0) {
        return;
    }
    const char *verdict = cz_load_held_goal(result) ? "held" : "missed";
    if (!search) {
        row(reader, "Goal\tp%g within %g ms: %s", goal->percentile, goal->milliseconds, verdict);
    } else if (search->held == 0) {
        row(reader, "Search\tno load held p%g within %g ms; below is the last trial", goal->percentile,
            goal->milliseconds);
    } else {
        row(reader, "Search\tthe highest load that held p%g within %g ms: %s%s", goal->percentile,
            goal->milliseconds, cz_load_amount(search->knob, search->held).text,
            search->held == search->most ? ", the search's limit" : "");
    }
}

static void tell_timing(const cz_load_result *result, const cz_load_reader *reader)
{
    const cz_load_tally *tally = &result->tally;
    double rate = cz_load_ticks_per_second(result);
    row(reader, "Throughput\t%s ticks a second%s", FIGURE(rate),
        cz_load_kept_up(result) ? "" : ", which fell behind the rate");
    row(reader, "Latency, ms\tp50 %s   p90 %s   p99 %s   p99.9 %s   max %s",
        FIGURE(cz_load_percentile(result, 50)), FIGURE(cz_load_percentile(result, 90)),
        FIGURE(cz_load_percentile(result, 99)), FIGURE(cz_load_percentile(result, 99.9)),
        FIGURE(cz_load_percentile(result, 100)));
    row(reader, "\tmean %s = late %s + edits %s + searches %s + step %s",
        FIGURE(cz_load_mean_latency(result)), FIGURE(cz_load_mean_part(result, CZ_LOAD_PART_LATE)),
        FIGURE(cz_load_mean_part(result, CZ_LOAD_PART_EDITS)),
        FIGURE(cz_load_mean_part(result, CZ_LOAD_PART_SEARCHES)),
        FIGURE(cz_load_mean_part(result, CZ_LOAD_PART_STEP)));
    row(reader, "A tick\t%s bodies moved, %s added; %s %s", COUNT(cz_load_per_tick(result, tally->moved)),
        COUNT(cz_load_per_tick(result, tally->added)), COUNT((double)tally->contacts / (double)result->ticks),
        result->plan.scenario.only_changes ? "contacts began" : "contacts");
    if (tally->questions > 0) {
        row(reader, "\t%s questions, %s hits", COUNT(cz_load_per_tick(result, tally->questions)),
            COUNT(cz_load_per_tick(result, tally->hits)));
    }
    double sent = cz_load_per_tick(result, tally->sent);
    double received = cz_load_per_tick(result, tally->received);
    row(reader, "Clients' bytes\t%s sent and %s received a tick; %s a second in all", bytes_of(sent).text,
        bytes_of(received).text, bytes_of((sent + received) * rate).text);
    row(reader, "Harness\t%s ms a step in each client to work out poses",
        FIGURE(cz_load_mean_part(result, CZ_LOAD_PART_PREPARE)));
    if (result->plan.verify) {
        row(reader, "\t%s ms to record answers, which were verified after the timing",
            FIGURE(cz_load_mean_part(result, CZ_LOAD_PART_RECORD)));
    }
}

static void tell_verdict(const cz_load_result *result, const cz_load_reader *reader)
{
    const cz_load_verdict *verdict = &result->verdict;
    if (!result->plan.verify) {
        row(reader, "Mismatches\tnot checked; --verify does");
        return;
    }
    tell_faults("Mismatches", &verdict->mismatches, reader);
    row(reader, "Verified\t%s, %s, %s and %s in %s s", counted((double)verdict->ticks, "tick", "ticks").text,
        counted((double)verdict->contacts, "contact", "contacts").text,
        counted((double)verdict->apart, "near miss", "near misses").text,
        counted((double)verdict->questions, "question", "questions").text, FIGURE(result->verifying_seconds));
    if (verdict->undecided > 0) {
        row(reader, "\t%s could be neither proved the least nor refuted",
            counted((double)verdict->undecided, "depth", "depths").text);
    }
}

void cz_load_tell_summary(const cz_load_result *result, const cz_load_search *search,
                          const cz_load_reader *reader)
{
    const cz_load_scenario *scenario = &result->plan.scenario;
    reader->begin(reader->context, NULL, "ll");
    tell_goal(result, search, reader);
    row(reader, "Scenario\t%s: %s, %s, seed %" PRIu64, scenario->name,
        cz_load_amount(CZ_LOAD_CLIENTS, (double)scenario->clients).text,
        cz_load_amount(CZ_LOAD_BODIES, (double)scenario->bodies).text, scenario->seed);
    row(reader, "Run\t%s of %s in %s s, after %s to warm up; %s%s", COUNT(result->ticks),
        counted((double)scenario->steps, "tick", "ticks").text, FIGURE(result->seconds),
        COUNT(scenario->warmup), scenario->rate > 0 ? "open loop at " : "closed loop",
        scenario->rate > 0 ? cz_load_amount(CZ_LOAD_RATE, scenario->rate).text : "");
    if (result->ticks > 0) {
        tell_timing(result, reader);
    }
    if (result->worker_count > 0) {
        row(reader, "Workers\t%zu; zones moved between them %s%s", result->worker_count,
            counted((double)result->rebalances, "time", "times").text,
            result->shared ? "; their figures include the service's other worlds" : "");
    }
    if (result->workers_gone > 0) {
        row(reader, "Left\t%s during the run, with no figures below",
            counted((double)result->workers_gone, "worker", "workers").text);
    }
    tell_faults("Errors", &result->errors, reader);
    tell_verdict(result, reader);
    reader->end(reader->context);
}

void cz_load_tell_workers(const cz_load_result *result, const cz_load_reader *reader)
{
    if (result->worker_count == 0) {
        return;
    }
    reader->begin(reader->context, "Milliseconds a tick, over the workers", "lrrr");
    row(reader, "Phase\tLeast\tMean\tGreatest");
    for (size_t phase = 0; phase < result->phase_count; phase++) {
        cz_load_range range = cz_load_phase_range(result, phase);
        row(reader, "%s\t%s\t%s\t%s", result->phase_names[phase], FIGURE(range.least), FIGURE(range.mean),
            FIGURE(range.greatest));
    }
    reader->end(reader->context);

    double ticks = (double)result->ticks;
    reader->begin(reader->context, "Each worker's bodies at the end, and what it did a tick", "lrrrr");
    row(reader, "Worker\tBodies\tWork\tMessages\tSent");
    for (const cz_load_worker *at = result->workers; at < result->workers + result->worker_count; at++) {
        row(reader, "%" PRIu32 "\t%s\t%s\t%s\t%s", at->id, COUNT(at->bodies), COUNT((double)at->work / ticks),
            FIGURE((double)at->messages / ticks), bytes_of((double)at->bytes / ticks).text);
    }
    reader->end(reader->context);
}

void cz_load_tell_trials(const cz_load_result *result, const cz_load_search *search,
                         const cz_load_reader *reader)
{
    if (!search) {
        return;
    }
    reader->begin(reader->context, "Trials, in order", "rrrrl");
    row(reader, "Load\tp50, ms\tp%g, ms\tTicks a second\tGoal", result->plan.goal.percentile);
    for (const cz_load_point *at = search->points; at < search->points + search->count; at++) {
        row(reader, "%s\t%s\t%s\t%s\t%s", cz_load_amount(search->knob, at->load).text, FIGURE(at->median),
            FIGURE(at->latency), FIGURE(at->ticks_per_second), cz_load_outcome(at));
    }
    reader->end(reader->context);
}
