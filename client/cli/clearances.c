#include "client/cli/clearances.h"

#include <inttypes.h>
#include <math.h>

#include "client/cli/summary.h"

enum {
    MOST_PRINTED = 4 /* the summary fits a screen */
};

/* NULL when memory has run out. */
static cz_clearance *find_or_add(cz_clearances *clearances, const cz_gaps *gaps)
{
    for (size_t i = 0; i < clearances->count; i++) {
        if (clearances->items[i].monitor == cz_gaps_monitor(gaps)) {
            return &clearances->items[i];
        }
    }
    cz_clearance made = {cz_gaps_monitor(gaps),     cz_copy_text(cz_gaps_name(gaps)),
                         cz_gaps_limit(gaps),       true,
                         .last_seen = CZ_NEXT_TICK, .least = INFINITY};
    if (!made.name || !cz_array_push(clearances, made)) {
        cz_free(made.name);
        return NULL;
    }
    return &clearances->items[clearances->count - 1];
}

cz_status cz_clearances_add(cz_clearances *clearances, const cz_report *report, cz_error *error)
{
    for (size_t i = 0; i < cz_report_monitor_count(report); i++) {
        const cz_gaps *gaps = cz_report_gaps(report, i);
        cz_clearance *own = find_or_add(clearances, gaps);
        CZ_NEED(own);
        if (cz_gaps_lost_body(gaps)) {
            own->lost_body = cz_gaps_lost_body(gaps);
            own->lost_tick = cz_report_tick(report);
            continue;
        }
        own->seen += cz_gaps_tick(gaps) != own->last_seen;
        own->last_seen = cz_gaps_tick(gaps);
        own->complete &= cz_gaps_complete(gaps) && cz_gaps_tick(gaps) == cz_report_tick(report);
        if (cz_gaps_count(gaps) && cz_gaps_distances(gaps)[0] < own->least) {
            own->least = cz_gaps_distances(gaps)[0];
            own->tick = cz_gaps_ticks(gaps)[0];
            own->ids[0] = cz_gaps_a(gaps)[0];
            own->ids[1] = cz_gaps_b(gaps)[0];
            memcpy(own->points, cz_gaps_points(gaps), sizeof own->points);
        }
    }
    return CZ_OK;
}

static void print_one(const cz_summary *summary, const cz_clearance *own, FILE *stream)
{
    if (own->name[0]) {
        fprintf(stream, "Monitor %s: ", cz_text_quote(own->name).text);
    } else {
        fprintf(stream, "Monitor %" PRIu64 ": ", own->monitor);
    }
    if (isinf(own->least)) {
        fprintf(stream,
                own->complete ? "no gap within %s.\n" : "found no gap within %s, but may have missed one.\n",
                cz_summary_length(own->limit).text);
    } else {
        const double *at = own->points;
        fprintf(stream, "the least clearance %s %s, between %s and %s,\n", own->complete ? "is" : "found is",
                cz_summary_length(own->least).text, cz_summary_label(summary, own->ids[0]).text,
                cz_summary_label(summary, own->ids[1]).text);
        fprintf(stream, "  on tick %" PRIu64 " (%.6g s), at [%.4g, %.4g, %.4g].\n", own->tick,
                (double)own->tick * summary->dt, (at[0] + at[3]) / 2, (at[1] + at[4]) / 2,
                (at[2] + at[5]) / 2);
    }
    if (own->lost_body) {
        fprintf(stream, "  It ended on tick %" PRIu64 ", when %s was removed.\n", own->lost_tick,
                cz_summary_label(summary, own->lost_body).text);
    } else if (own->seen < summary->ticks) {
        fprintf(stream, "  It saw only %" PRIu64 " of the %" PRIu64 " ticks.\n", own->seen, summary->ticks);
    }
}

void cz_clearances_print(const cz_summary *summary, FILE *stream)
{
    const cz_clearances *all = &summary->clearances;
    for (size_t i = 0; i < all->count; i++) {
        size_t tighter = 0;
        for (size_t k = 0; k < all->count; k++) {
            tighter += all->items[k].least < all->items[i].least ||
                       (all->items[k].least == all->items[i].least && k < i);
        }
        if (tighter < MOST_PRINTED) {
            print_one(summary, &all->items[i], stream);
        }
    }
    if (all->count > MOST_PRINTED) {
        fprintf(stream, "... and %zu more, none of them tighter; --json lists all.\n",
                all->count - MOST_PRINTED);
    }
}

static void write_heading(cz_output *output, const char *name, bool complete, cz_id lost_body)
{
    cz_output_string(output, ",\"name\":", name[0] ? name : NULL);
    cz_output_text(output, complete ? ",\"complete\":true" : ",\"complete\":false");
    if (lost_body) {
        cz_output_whole(output, ",\"lost_body\":", lost_body);
    }
}

static void write_gap(cz_output *output, cz_id a, cz_id b, double distance, const double *points)
{
    cz_output_whole(output, "{\"a\":", a);
    cz_output_whole(output, ",\"b\":", b);
    cz_output_number(output, ",\"distance\":", distance);
    cz_output_numbers(output, ",\"point_a\":", points, 3);
    cz_output_numbers(output, ",\"point_b\":", points + 3, 3);
}

void cz_clearances_write_json(const cz_summary *summary, cz_output *output)
{
    const cz_clearances *all = &summary->clearances;
    for (size_t i = 0; i < all->count; i++) {
        const cz_clearance *own = &all->items[i];
        cz_output_whole(output, i ? ",{\"monitor\":" : ",\"monitors\":[{\"monitor\":", own->monitor);
        write_heading(output, own->name, own->complete, own->lost_body);
        cz_output_whole(output, ",\"ticks\":", own->seen);
        cz_output_text(output, isinf(own->least) ? ",\"least\":null" : ",\"least\":");
        if (!isinf(own->least)) {
            write_gap(output, own->ids[0], own->ids[1], own->least, own->points);
            cz_output_string(output, ",\"names\":[", cz_summary_name_of(summary, own->ids[0]));
            cz_output_string(output, ",", cz_summary_name_of(summary, own->ids[1]));
            cz_output_whole(output, "],\"tick\":", own->tick);
            cz_output_number(output, ",\"time\":", (double)own->tick * summary->dt);
            cz_output_text(output, "}");
        }
        cz_output_text(output, i + 1 < all->count ? "}" : "}]");
    }
}

void cz_write_gaps(cz_output *output, const cz_report *report)
{
    for (size_t i = 0; i < cz_report_monitor_count(report); i++) {
        const cz_gaps *gaps = cz_report_gaps(report, i);
        if (cz_gaps_tick(gaps) == CZ_NEXT_TICK) {
            continue;
        }
        cz_output_whole(output, "{\"tick\":", cz_gaps_tick(gaps));
        cz_output_whole(output, ",\"monitor\":", cz_gaps_monitor(gaps));
        write_heading(output, cz_gaps_name(gaps), cz_gaps_complete(gaps), cz_gaps_lost_body(gaps));
        cz_output_text(output, ",\"gaps\":[");
        for (size_t row = 0; row < cz_gaps_count(gaps); row++) {
            cz_output_text(output, row ? "," : "");
            write_gap(output, cz_gaps_a(gaps)[row], cz_gaps_b(gaps)[row], cz_gaps_distances(gaps)[row],
                      cz_gaps_points(gaps) + 6 * row);
            cz_output_whole(output, ",\"feature_a\":", cz_gaps_features(gaps)[2 * row]);
            cz_output_whole(output, ",\"feature_b\":", cz_gaps_features(gaps)[2 * row + 1]);
            cz_output_text(output, "}");
        }
        cz_output_text(output, "]}\n");
    }
}

void cz_clearances_free(cz_clearances *clearances)
{
    while (clearances->count) {
        cz_free(clearances->items[--clearances->count].name);
    }
    cz_array_free(clearances);
}
