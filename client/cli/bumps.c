#include "client/cli/bumps.h"

#include <inttypes.h>

#include "client/cli/summary.h"

void cz_bumps_add(cz_bump_tally *tally, const cz_report *report)
{
    for (size_t row = 0; row < cz_report_bump_count(report); row++) {
        uint32_t kind = cz_report_bump_kinds(report)[row];
        tally->touches += kind <= CZ_BUMP_PUSHED;
        if (kind == CZ_BUMP_SNAGGED && tally->snags++ == 0) {
            tally->first_snagged = cz_report_bump_ids(report)[row];
            tally->first_snag_tick = cz_report_tick(report);
        }
    }
}

void cz_bumps_print(const cz_summary *summary, FILE *stream)
{
    const cz_bump_tally *tally = &summary->bumps;
    if (tally->touches) {
        fprintf(stream, "Inside cavities, mobiles met a wall %zu %s.\n",
                CZ_COUNTED(tally->touches, "time", "times"));
    }
    if (tally->snags) {
        fprintf(stream,
                "A wall came through %s on tick %" PRIu64 "; mobiles were snagged for %zu %s in all.\n",
                cz_summary_label(summary, tally->first_snagged).text, tally->first_snag_tick,
                CZ_COUNTED(tally->snags, "tick", "ticks"));
    }
}

void cz_bumps_write_json(const cz_bump_tally *tally, cz_output *output)
{
    if (tally->touches || tally->snags) {
        cz_output_whole(output, ",\"mobiles\":{\"touches\":", tally->touches);
        cz_output_whole(output, ",\"snags\":", tally->snags);
        cz_output_text(output, "}");
    }
}
