#include "tests/sim/hashes.h"

#include <string.h>
#include <xxhash.h>

#include "server/worker/kinds/mobile.h"
#include "server/worker/kinds/thin.h"
#include "server/worker/trails.h"
#include "tests/sim/cluster.h"

#define HASH(value, seed) XXH3_64bits_withSeed(&(value), sizeof(value), seed)

#define HASH_ALL(array, seed) XXH3_64bits_withSeed((array).items, (array).count * sizeof *(array).items, seed)

static uint64_t hash_thin(const cz_body *body, uint64_t hash)
{
    const cz_thin *thin = cz_body_thin(body);
    const cz_thin_memory *memory = &thin->memory;
    hash = XXH3_64bits_withSeed(cz_deformed_vertices(body->geometry), thin->vertex_count * sizeof(cz_vec3),
                                hash);
    hash = HASH_ALL(thin->velocities, HASH_ALL(thin->tensions, HASH_ALL(memory->acquaintances, hash)));
    return HASH_ALL(memory->rig.tracked, hash + memory->rig.contacts.count);
}

static uint64_t hash_mobile(const cz_inmate *inmate, uint64_t hash)
{
    const cz_mobile *mobile = &inmate->mobile;
    for (size_t i = 0; i < mobile->motes.count + mobile->beads.count; i++) {
        const cz_mote *mote = i < mobile->motes.count ? &mobile->motes.items[i]
                                                      : &mobile->beads.items[i - mobile->motes.count].mote;
        hash = HASH(mote->berth.position, HASH(mote->velocity, hash + mote->berth.cell)) + mote->berth.state;
    }
    return HASH(inmate->fed, hash + mobile->snagged);
}

uint64_t cz_sim_hash_share(const cz_share *share)
{
    uint64_t sum = 0;
    for (uint32_t slot = 0; slot < share->bodies.records.count; slot++) {
        const cz_body *body = &share->bodies.records.items[slot];
        if (cz_share_holds(share, slot)) {
            uint64_t hash = HASH(body->pose, body->id);
            hash = HASH(share->bodies.proxies.items[slot].bounds, HASH(body->hint, hash));
            hash = HASH(body->twist, HASH(*cz_body_matter(body), hash));
            hash = HASH(*cz_body_trail_values(body), hash + body->continuous);
            hash = body->thin ? hash_thin(body, hash) : hash;
            hash = cz_inmate_at(share, slot) ? hash_mobile(cz_inmate_at(share, slot), hash) : hash;
            sum += HASH(body->changed_tick, HASH(body->reset_tick, hash));
        }
    }
    for (size_t i = 0; i < share->pairs.pairs.count; i++) {
        const cz_pair *pair = &share->pairs.pairs.items[i];
        uint64_t hash = HASH(pair->a_leads, HASH(pair->touching, HASH(pair->bodies.a, pair->bodies.b)));
        static const cz_bond none;
        const cz_bond *bond =
            pair->hint < share->pairs.bonds.count ? &share->pairs.bonds.items[pair->hint] : &none;
        hash = HASH(*bond, hash);
        const cz_grips *grips = cz_grips_of(&share->pairs.grips, pair->hint);
        for (size_t k = 0; k < grips->count; k++) {
            hash = HASH(grips->items[k], hash);
        }
        sum += HASH(share->pairs.hints.items[pair->hint], hash);
    }
    return sum;
}

uint64_t cz_sim_hash_state(cz_sim *sim, uint64_t world)
{
    cz_sim_settle(sim);
    uint64_t sum = 0;
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        const cz_share *share = sim->nodes[id].worker ? cz_worker_share(sim->nodes[id].worker, world) : NULL;
        sum += share ? cz_sim_hash_share(share) : 0;
    }
    return sum;
}

uint64_t cz_sim_hash_report(const cz_report *report)
{
    size_t rows = cz_report_count(report);
    size_t loads = cz_report_load_count(report);
    size_t bumps = cz_report_bump_count(report);
    const struct {
        const void *values;
        size_t bytes;
    } columns[] = {
        {cz_report_a(report), rows * sizeof(cz_id)},
        {cz_report_b(report), rows * sizeof(cz_id)},
        {cz_report_events(report), rows * sizeof(uint32_t)},
        {cz_report_distances(report), rows * sizeof(double)},
        {cz_report_normals(report), 3 * rows * sizeof(double)},
        {cz_report_tolerances(report), rows * sizeof(double)},
        {cz_report_flags(report), rows * sizeof(uint32_t)},
        {cz_report_point_starts(report), (rows + 1) * sizeof(uint32_t)},
        {cz_report_points(report), cz_report_point_starts(report)[rows] * sizeof(cz_contact_point)},
        {cz_report_forces(report), cz_report_forces(report) ? 3 * rows * sizeof(double) : 0},
        {cz_report_load_ids(report), loads * sizeof(cz_id)},
        {cz_report_load_forces(report), 3 * loads * sizeof(double)},
        {cz_report_load_torques(report), 3 * loads * sizeof(double)},
        {cz_report_notice_ids(report), cz_report_notice_count(report) * sizeof(cz_id)},
        {cz_report_notice_flags(report), cz_report_notice_count(report) * sizeof(uint32_t)},
        {cz_report_notice_vertices(report), cz_report_notice_count(report) * sizeof(uint32_t)},
        {cz_report_notice_others(report), cz_report_notice_count(report) * sizeof(cz_id)},
        {cz_report_bump_ids(report), bumps * sizeof(cz_id)},
        {cz_report_bump_kinds(report), bumps * sizeof(uint32_t)},
        {cz_report_bump_features(report), 2 * bumps * sizeof(uint32_t)},
        {cz_report_bump_walls(report), 2 * bumps * sizeof(uint32_t)},
        {cz_report_bump_times(report), bumps * sizeof(double)},
        {cz_report_bump_points(report), 3 * bumps * sizeof(double)},
        {cz_report_bump_normals(report), 3 * bumps * sizeof(double)},
        {cz_report_toggled_cells(report), cz_report_toggled_count(report) * sizeof(uint32_t)},
    };
    uint64_t hash = cz_report_tick(report);
    for (size_t i = 0; i < cz_report_refusal_count(report); i++) {
        cz_error reason;
        cz_report_refusal(report, i, &reason);
        hash = XXH3_64bits_withSeed(reason.message, strlen(reason.message), hash);
    }
    if (cz_report_features(report)) {
        size_t points = cz_report_point_starts(report)[rows];
        hash = XXH3_64bits_withSeed(cz_report_point_normals(report), 3 * points * sizeof(double), hash);
        hash = XXH3_64bits_withSeed(cz_report_features(report), 2 * points * sizeof(uint32_t), hash);
    }
    if (cz_report_ages(report)) {
        hash = XXH3_64bits_withSeed(cz_report_ages(report), rows * sizeof(double), hash);
    }
    for (size_t i = 0; i < CZ_COUNT_OF(columns); i++) {
        hash = XXH3_64bits_withSeed(columns[i].values, columns[i].bytes, hash);
    }
    return hash;
}

uint64_t cz_sim_hash_changes(const cz_report *report)
{
    uint64_t hash = cz_report_tick(report);
    for (size_t row = 0; row < cz_report_count(report); row++) {
        const uint32_t *starts = cz_report_point_starts(report) + row;
        if (cz_report_events(report)[row] != CZ_EVENT_PERSIST) {
            hash = HASH(cz_report_a(report)[row], HASH(cz_report_b(report)[row], hash));
            hash = HASH(cz_report_events(report)[row], HASH(cz_report_distances(report)[row], hash));
            hash = XXH3_64bits_withSeed(cz_report_points(report) + starts[0],
                                        (starts[1] - starts[0]) * sizeof(cz_contact_point), hash);
        }
    }
    return hash;
}
