#include "client/viewer/gaps.h"

void cz_gaps_write(const cz_report *report, const double *origin, cz_packet *packet, json_t *header)
{
    json_t *monitors = json_array();
    for (size_t i = 0; report && i < cz_report_monitor_count(report); i++) {
        const cz_gaps *gaps = cz_report_gaps(report, i);
        size_t count = cz_gaps_count(gaps);
        json_t *entry =
            json_pack("{s:I, s:s, s:f, s:b}", "id", (json_int_t)cz_gaps_monitor(gaps), "name",
                      cz_gaps_name(gaps), "limit", cz_gaps_limit(gaps), "complete", cz_gaps_complete(gaps));
        cz_packet_add_floats(packet, entry, "distances", cz_gaps_distances(gaps), count);
        float *ends = cz_packet_add(packet, entry, "ends", CZ_COLUMN_F32, 6 * count);
        for (size_t k = 0; ends && k < 6 * count; k++) {
            ends[k] = (float)(cz_gaps_points(gaps)[k] - origin[k % 3]);
        }
        packet->failed |= json_array_append_new(monitors, entry) != 0;
    }
    packet->failed |= json_object_set_new(header, "monitors", monitors) != 0;
}

cz_status cz_populations_write(cz_world *world, const double *origin, cz_packet *packet, json_t *header,
                               cz_error *error)
{
    cz_report *report = NULL;
    CZ_TRY(cz_monitor_read(world, 0, true, &report, error));
    size_t total = 0;
    for (size_t i = 0; i < cz_report_monitor_count(report); i++) {
        total += cz_gaps_population_count(cz_report_gaps(report, i));
    }
    float *ends = cz_packet_add(packet, header, "population", CZ_COLUMN_F32, 6 * total);
    for (size_t i = 0; ends && i < cz_report_monitor_count(report); i++) {
        const cz_gaps *gaps = cz_report_gaps(report, i);
        for (size_t k = 0; k < 6 * cz_gaps_population_count(gaps); k++) {
            *ends++ = (float)(cz_gaps_population(gaps)[k] - origin[k % 3]);
        }
    }
    cz_report_free(report);
    return CZ_OK;
}
