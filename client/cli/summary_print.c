/* The summary for people, which fits a screen of 24 lines. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/summary.h"
#include "client/cli/table.h"
#include "proto/text/words.h"
#include "server/base/sort.h"

enum {
    ROWS_WITH_DYNAMICS = 5, /* there, a contact is seldom a fault */
    LONGEST_NAME = 40       /* characters */
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

cz_text_phrase cz_summary_length(double metres)
{
    cz_text_phrase phrase;
    double size = fabs(metres);
    /* The bounds are where three digits would round up to 1e+03. */
    bool millimetres = size >= 1e-6 && size < 0.9995;
    snprintf(phrase.text, sizeof phrase.text, size >= 999.5 && size < 1e9 ? "%.0f %s" : "%.3g %s",
             millimetres ? 1000 * size : size, millimetres ? "mm" : "m");
    return phrase;
}

cz_text_phrase cz_summary_label(const cz_summary *summary, cz_id id)
{
    cz_text_phrase phrase;
    const char *name = cz_summary_name_of(summary, id);
    if (!name) {
        snprintf(phrase.text, sizeof phrase.text, "body %" PRIu64, id);
        return phrase;
    }
    int bytes = 0;
    for (int characters = 0; name[bytes] && characters < LONGEST_NAME && bytes < 3 * LONGEST_NAME;
         characters++) {
        do {
            bytes++;
        } while (((unsigned char)name[bytes] & 0xc0U) == 0x80U);
    }
    /* Names that were cut may look alike, so the id tells them apart. */
    snprintf(phrase.text, sizeof phrase.text, name[bytes] ? "%.*s... (%" PRIu64 ")" : "%.*s", bytes, name,
             id);
    return phrase;
}

/* When it first did the most that it ever did: overlap, touch, or come near. */
static uint64_t first_of(const cz_encounter *pair)
{
    if (pair->first_overlap_tick != CZ_NEVER) {
        return pair->first_overlap_tick;
    }
    return pair->first_touch_tick != CZ_NEVER ? pair->first_touch_tick : pair->first_tick;
}

static int by_time(const void *a, const void *b)
{
    const cz_encounter *x = *(cz_encounter *const *)a;
    const cz_encounter *y = *(cz_encounter *const *)b;
    int order = cz_pair_order(first_of(x), x->ids[0], first_of(y), y->ids[0]);
    return order ? order : cz_pair_order(x->ids[1], 0, y->ids[1], 0);
}

static size_t forgotten_pairs(const cz_summary *summary)
{
    return summary->forgotten[CZ_OVERLAPPED] + summary->forgotten[CZ_TOUCHED] +
           summary->forgotten[CZ_CAME_NEAR];
}

/* A pair that was forgotten is counted again when it meets again. */
static const char *up_to(const cz_summary *summary)
{
    return forgotten_pairs(summary) ? "up to " : "";
}

static void print_dynamics(const cz_summary *summary, FILE *stream)
{
    size_t count = summary->dynamic.count;
    fprintf(stream, "At the end, %zu of %zu dynamic bod%s %s asleep", summary->dynamic.asleep, count,
            count == 1 ? "y" : "ies", count == 1 || summary->dynamic.asleep == 1 ? "is" : "are");
    if (summary->dynamic.speed > 0) {
        fprintf(stream, ", and the fastest is %s, at %s/s",
                cz_summary_label(summary, summary->dynamic.fastest).text,
                cz_summary_length(summary->dynamic.speed).text);
    }
    fputs(".\n", stream);
    if (summary->last_contacts.count) {
        fprintf(stream, "The last tick has %zu contact%s", summary->last_contacts.count,
                plural(summary->last_contacts.count));
        if (summary->last_contacts.least_distance < 0) {
            fprintf(stream, ", up to %s deep", cz_summary_length(summary->last_contacts.least_distance).text);
        }
        fputs(".\n", stream);
    }
}

static void print_hardest(const cz_summary *summary, FILE *stream)
{
    double force = summary->hardest.force;
    fprintf(stream, "Hardest: %s and %s, ", cz_summary_label(summary, summary->hardest.ids[0]).text,
            cz_summary_label(summary, summary->hardest.ids[1]).text);
    fprintf(stream, force >= 999.5 && force < 1e9 ? "%.0f N" : "%.3g N", force);
    fprintf(stream, " on tick %" PRIu64 ".\n", summary->hardest.tick);
}

static void print_counts(const cz_summary *summary, FILE *stream)
{
    static const char *const deeds[] = {"overlapped", "touched", "came within the margin"};
    size_t counts[CZ_DEEDS];
    memcpy(counts, summary->forgotten, sizeof counts);
    for (size_t i = 0; i < summary->pairs.count; i++) {
        counts[cz_encounter_deed(summary->pairs.items[i])]++;
    }
    fputs(forgotten_pairs(summary) ? "Up to " : "", stream);
    const char *joint = "";
    for (size_t i = 0; i < CZ_COUNT_OF(deeds); i++) {
        if (counts[i]) {
            fprintf(stream, "%s%zu%s%s %s", joint, counts[i], joint[0] ? "" : " pair",
                    joint[0] ? "" : plural(counts[i]), deeds[i]);
            joint = i == 0 && counts[1] && counts[2] ? ", " : " and ";
        }
    }
    fputs(summary->pairs.count ? ".\n" : "Nothing touched or came within the margin.\n", stream);
}

static void add_row(const cz_summary *summary, const cz_encounter *pair, cz_columns *columns)
{
    bool overlapped = pair->first_overlap_tick != CZ_NEVER;
    bool touched = pair->first_touch_tick != CZ_NEVER;
    cz_columns_add(columns, "%" PRIu64 "\t%.6g s\t%s\t%s\t%s", first_of(pair),
                   (double)first_of(pair) * summary->dt, cz_summary_label(summary, pair->ids[0]).text,
                   overlapped ? "hit"
                   : touched  ? "touched"
                              : "passed",
                   cz_summary_label(summary, pair->ids[1]).text);
    if (pair->between) {
        cz_columns_add(columns, "\ton the way to\t%" PRIu64, pair->least_tick);
    } else if (touched && !overlapped) {
        cz_columns_add(columns, "\t\t");
    } else {
        cz_columns_add(columns, "%s\t%s\t%" PRIu64, cz_summary_length(pair->least_distance).text,
                       overlapped ? "deep" : "apart", pair->least_tick);
    }
}

static void print_paths(const cz_summary *summary, FILE *stream)
{
    if (!summary->paths.ids[0]) {
        fputs("The robots' paths between the ticks are proved clear.\n", stream);
        return;
    }
    fprintf(stream,
            "First %s: %s and %s, at %.6g s, %.3g%% of the way from tick %" PRIu64 " to %" PRIu64 ".\n",
            !summary->paths.converged ? "not proved clear"
            : summary->clearance > 0  ? "too close"
                                      : "contact",
            cz_summary_label(summary, summary->paths.ids[0]).text,
            cz_summary_label(summary, summary->paths.ids[1]).text, cz_summary_path_time(summary),
            100 * summary->paths.share, summary->paths.tick - 1, summary->paths.tick);
}

static void print_verdict(const cz_summary *summary, const cz_encounter *least, FILE *stream)
{
    char rule[sizeof(cz_text_phrase) + 32] = "overlapped";
    if (summary->clearance > 0) {
        snprintf(rule, sizeof rule, "came closer than %s", cz_summary_length(summary->clearance).text);
    }
    if (summary->judged && summary->too_close) {
        fprintf(stream, "FAILED: %s%zu pair%s %s.\n", up_to(summary), summary->too_close,
                plural(summary->too_close), rule);
    } else if (summary->judged) {
        fprintf(stream, "PASSED: no pair %s.\n", rule);
    } else if (least && !least->between &&
               (least->first_overlap_tick != CZ_NEVER || least->first_touch_tick == CZ_NEVER)) {
        fprintf(stream, "%s: %s and %s, %s on tick %" PRIu64 ".\n",
                least->least_distance < 0 ? "Deepest" : "Closest",
                cz_summary_label(summary, least->ids[0]).text, cz_summary_label(summary, least->ids[1]).text,
                cz_summary_length(least->least_distance).text, least->least_tick);
    }
}

void cz_summary_print(cz_summary *summary, FILE *stream)
{
    size_t bodies = summary->names.count;
    fprintf(stream, "%s: %zu bod%s, %" PRIu64 " tick%s of %.6g s\n", summary->world, bodies,
            bodies == 1 ? "y" : "ies", summary->ticks, plural(summary->ticks), summary->dt);
    if (summary->dynamic.count) {
        print_dynamics(summary, stream);
    }
    print_counts(summary, stream);
    cz_encounter **pairs = summary->pairs.items;
    const cz_encounter *least = NULL;
    if (summary->pairs.count) {
        size_t rows =
            CZ_MIN(summary->pairs.count, summary->dynamic.count ? ROWS_WITH_DYNAMICS : CZ_SUMMARY_ROWS);
        qsort(pairs, summary->pairs.count, sizeof *pairs, cz_encounter_by_distance);
        least = pairs[0];
        qsort(pairs, rows, sizeof *pairs, by_time);
        cz_columns columns = {.alignment = "rrlllrlr"};
        cz_columns_add(&columns, "FIRST TICK\tTIME\tPAIR\t\t\tAT WORST\t\tON TICK");
        for (size_t i = 0; i < rows; i++) {
            add_row(summary, pairs[i], &columns);
        }
        fputc('\n', stream);
        cz_columns_print(&columns, "  ", stream);
        if (rows < summary->pairs.count) {
            fprintf(stream, "  ... and %s%zu more, none of them worse; --json lists all.\n", up_to(summary),
                    summary->pairs.count + forgotten_pairs(summary) - rows);
        }
        fputc('\n', stream);
    }
    if (summary->not_converged) {
        fprintf(stream, "%" PRIu64 " contact%s did not converge, and may be outside the tolerance.\n",
                summary->not_converged, plural(summary->not_converged));
    }
    cz_notices_print(summary, stream);
    cz_bumps_print(summary, stream);
    cz_clearances_print(summary, stream);
    if (summary->hardest.force > 0) {
        print_hardest(summary, stream);
    }
    if (summary->paths.followed) {
        print_paths(summary, stream);
    }
    print_verdict(summary, least, stream);
}
