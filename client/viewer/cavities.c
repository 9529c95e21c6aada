#include "client/viewer/cavities.h"

void cz_toggled_write(const cz_report *report, cz_packet *packet, json_t *header)
{
    size_t count = report ? cz_report_toggled_count(report) : 0;
    double *pairs = cz_packet_add(packet, header, "toggled", CZ_COLUMN_F64, 2 * count);
    for (size_t i = 0; pairs && i < count; i++) {
        pairs[2 * i] = (double)cz_report_toggled_ids(report)[i];
        pairs[2 * i + 1] = cz_report_toggled_cells(report)[i];
    }
}
