#include "client/cli/notices.h"

#include <inttypes.h>

#include "client/cli/summary.h"

static const struct {
    uint32_t flag;
    const char *name;
    const char *text; /* NULL for one that people need not hear of */
} kinds[] = {
    {CZ_NOTICE_CROSSED, "crossed", "was held still, since it was put where it is crossed"},
    {CZ_NOTICE_UNRESOLVED, "unresolved", "stopped short, since its step could not be resolved"},
    {CZ_NOTICE_USED_SPRINGS, "used_springs", "had too many contacts for the programme, and used the springs"},
    {CZ_NOTICE_TRACKED, "tracked", "has the tracked detector, which may miss a contact between thin bodies"},
    {CZ_NOTICE_UNSETTLED, "unsettled", NULL}};

static cz_status count(cz_notices *notices, const cz_report *report, size_t row, size_t kind, cz_error *error)
{
    cz_id id = cz_report_notice_ids(report)[row];
    uint64_t key = id * CZ_COUNT_OF(kinds) + kind;
    if (cz_id_map_get(&notices->by_key, key) == CZ_NONE) {
        CZ_NEED(cz_array_push(&notices->tallies, (cz_notice_tally){id, kinds[kind].flag, CZ_NO_FEATURE, 0,
                                                                   cz_report_tick(report), 0}) &&
                cz_id_map_put(&notices->by_key, key, (uint32_t)notices->tallies.count - 1));
    }
    cz_notice_tally *tally = &notices->tallies.items[cz_id_map_get(&notices->by_key, key)];
    tally->ticks++;
    if (!tally->other && tally->flag & (CZ_NOTICE_CROSSED | CZ_NOTICE_UNRESOLVED)) {
        tally->vertex = cz_report_notice_vertices(report)[row];
        tally->other = cz_report_notice_others(report)[row];
    }
    return CZ_OK;
}

cz_status cz_notices_add(cz_notices *notices, const cz_report *report, cz_error *error)
{
    for (size_t row = 0; row < cz_report_notice_count(report); row++) {
        for (size_t kind = 0; kind < CZ_COUNT_OF(kinds); kind++) {
            CZ_TRY(cz_report_notice_flags(report)[row] & kinds[kind].flag
                       ? count(notices, report, row, kind, error)
                       : CZ_OK);
        }
    }
    return CZ_OK;
}

static cz_text_phrase other_of(const cz_summary *summary, const cz_notice_tally *tally)
{
    return tally->other == tally->id ? (cz_text_phrase){"itself"} : cz_summary_label(summary, tally->other);
}

cz_status cz_notices_check_start(const cz_summary *summary, const cz_id *ids, size_t count, cz_error *error)
{
    for (size_t i = 0; i < summary->notices.tallies.count; i++) {
        const cz_notice_tally *tally = &summary->notices.tallies.items[i];
        for (size_t k = 0; tally->flag == CZ_NOTICE_CROSSED && k < count; k++) {
            if (ids[k] == tally->id) {
                return cz_fail(
                    error, CZ_ERROR_INVALID, "%s starts crossed: it meets %s near its vertex %" PRIu32,
                    cz_summary_label(summary, tally->id).text, other_of(summary, tally).text, tally->vertex);
            }
        }
    }
    return CZ_OK;
}

static void print_kind(const cz_summary *summary, size_t kind, FILE *stream)
{
    const cz_notice_tally *shown = NULL;
    size_t bodies = 0;
    for (size_t i = 0; i < summary->notices.tallies.count; i++) {
        const cz_notice_tally *tally = &summary->notices.tallies.items[i];
        if (tally->flag == kinds[kind].flag) {
            shown = !shown || (!shown->other && tally->other) ? tally : shown;
            bodies++;
        }
    }
    if (!shown) {
        return;
    }
    fprintf(stream, "%s %s", cz_summary_label(summary, shown->id).text, kinds[kind].text);
    if (shown->flag != CZ_NOTICE_TRACKED) {
        fprintf(stream, ", on %" PRIu64 " %s from tick %" PRIu64, CZ_COUNTED(shown->ticks, "tick", "ticks"),
                shown->first_tick);
    }
    if (shown->other) {
        fprintf(stream, ": it meets %s near its vertex %" PRIu32, other_of(summary, shown).text,
                shown->vertex);
    }
    fprintf(stream, bodies > 1 ? ". Likewise %zu more.\n" : ".\n", bodies - 1);
}

void cz_notices_print(const cz_summary *summary, FILE *stream)
{
    for (size_t kind = 0; kind < CZ_COUNT_OF(kinds) && kinds[kind].text; kind++) {
        print_kind(summary, kind, stream);
    }
}

void cz_notices_write_json(const cz_summary *summary, cz_output *output)
{
    for (size_t i = 0; i < summary->notices.tallies.count; i++) {
        const cz_notice_tally *tally = &summary->notices.tallies.items[i];
        size_t kind = 0;
        while (kinds[kind].flag != tally->flag) {
            kind++;
        }
        cz_output_whole(output, i ? ",{\"id\":" : ",\"notices\":[{\"id\":", tally->id);
        cz_output_string(output, ",\"name\":", cz_summary_name_of(summary, tally->id));
        cz_output_string(output, ",\"notice\":", kinds[kind].name);
        cz_output_whole(output, ",\"first_tick\":", tally->first_tick);
        cz_output_whole(output, ",\"ticks\":", tally->ticks);
        if (tally->other) {
            cz_output_whole(output, ",\"vertex\":", tally->vertex);
            cz_output_whole(output, ",\"other\":", tally->other);
        }
        cz_output_text(output, i + 1 < summary->notices.tallies.count ? "}" : "}]");
    }
}

void cz_notices_free(cz_notices *notices)
{
    cz_array_free(&notices->tallies);
    cz_id_map_free(&notices->by_key);
}
