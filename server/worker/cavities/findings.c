#include "server/worker/cavities/findings.h"

#include "proto/cavities.h"
#include "server/worker/kinds/mobile.h"

void cz_bumps_put(cz_pb_bumps *table, cz_id id, const cz_bump *bump)
{
    CZ_PUT(table, ids, id);
    CZ_PUT(table, kinds, bump->kind);
    CZ_PUT(table, features, bump->vertex);
    CZ_PUT(table, features, bump->other);
    CZ_PUT(table, walls, bump->cell);
    CZ_PUT(table, walls, bump->face);
    CZ_PUT(table, times, bump->time);
    CZ_PUT_ALL(table, points, &bump->point, 3);
    CZ_PUT_ALL(table, normals, &bump->normal, 3);
}

static void put_mobile(cz_pb_bumps *table, cz_id id, cz_inmate *inmate)
{
    cz_mobile *mobile = &inmate->mobile;
    cz_mat3 rotation = cz_mat3_of_quaternion(inmate->frame.orientation);
    for (size_t i = 0; i < mobile->bumps.count + mobile->beads.count; i++) {
        cz_bump bump;
        if (i < mobile->bumps.count) {
            bump = mobile->bumps.items[i];
        } else {
            const cz_bead *bead = &mobile->beads.items[i - mobile->bumps.count];
            const uint32_t *ends = inmate->wiring.edges.items + 2 * bead->edge;
            bump = (cz_bump){CZ_BUMP_INSERTED,          ends[0],  ends[1],
                             bead->mote.berth.cell,     CZ_NONE,  bead->ratio,
                             bead->mote.berth.position, {0, 0, 0}};
        }
        bump.point = cz_add(cz_vec3_load(inmate->frame.position), cz_rotate(&rotation, bump.point));
        bump.normal = cz_rotate(&rotation, bump.normal);
        cz_bumps_put(table, id, &bump);
    }
    if (mobile->snagged) {
        cz_bumps_put(table, id, &(cz_bump){CZ_BUMP_SNAGGED, CZ_NONE, CZ_NONE, CZ_NONE, CZ_NONE, .time = 0});
    }
    mobile->bumps.count = 0;
}

static bool write_bumps(cz_share *share, cz_pb_bumps **table)
{
    size_t rows = 0;
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        const cz_inmate *inmate = cz_inmate_at(share, slot);
        rows += inmate ? inmate->mobile.bumps.count + inmate->mobile.beads.count + inmate->mobile.snagged : 0;
    }
    if (rows == 0 || !(*table = cz_bumps_create(share->findings, rows))) {
        return rows == 0;
    }
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        cz_inmate *inmate = cz_inmate_at(share, slot);
        if (inmate) {
            put_mobile(*table, share->bodies.records.items[slot].id, inmate);
        }
    }
    return true;
}

static bool write_toggled(cz_message *message, const cz_cavities *cavities, cz_pb_toggled **table)
{
    size_t rows = 0;
    for (size_t i = 0; i < cavities->replicas.count; i++) {
        rows += cz_bits_count(&cavities->replicas.items[i].toggled);
    }
    if (rows == 0 || !(*table = CZ_PART(message, toggled)) || !CZ_ROOM(message, *table, ids, rows) ||
        !CZ_ROOM(message, *table, cells, rows)) {
        return rows == 0;
    }
    for (size_t i = 0; i < cavities->replicas.count; i++) {
        CZ_EACH_BIT (cell, &cavities->replicas.items[i].toggled) {
            CZ_PUT(*table, ids, cavities->replicas.items[i].body.id);
            CZ_PUT(*table, cells, cell);
        }
    }
    return true;
}

bool cz_mishaps_write(cz_message *message, const cz_cavities *cavities, cz_pb_mishaps **table)
{
    size_t rows = cavities->mishaps.count;
    bool written =
        rows == 0 || ((*table = CZ_PART(message, mishaps)) && CZ_ROOM(message, *table, ids, rows) &&
                      CZ_ROOM(message, *table, errors, rows));
    for (size_t row = 0; written && row < rows; row++) {
        CZ_PUT(*table, ids, cavities->mishaps.items[row].id);
        written = CZ_PUT(*table, errors, cz_error_to_part(message, &cavities->mishaps.items[row].error));
    }
    return written;
}

bool cz_cavities_report(cz_share *share)
{
    cz_pb_findings *findings = share->findings->note->findings;
    cz_cavities *cavities = &share->cavities;
    bool written = (cavities->replicas.count == 0 || write_bumps(share, &findings->bumps)) &&
                   (share->rank > 0 || write_toggled(share->findings, cavities, &findings->toggled)) &&
                   cz_mishaps_write(share->findings, cavities, &findings->mishaps);
    cavities->mishaps.count = 0;
    return written;
}
