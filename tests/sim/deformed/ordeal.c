#include "tests/sim/deformed/ordeal.h"

enum {
    KILL_TICKS = 17
};

cz_tick_digest cz_ordeal_run_tick(cz_lab *lab, const cz_ordeal *how, int tick)
{
    if (how->export_ticks && tick % how->export_ticks == 0) {
        cz_lab_carry_on_as_a_copy(lab, tick);
    }
    bool kills = how->killing && (tick + 1) % KILL_TICKS == 0;
    cz_lab_run_losing(lab, kills ? (cz_node)((tick + 1) / KILL_TICKS) : 0);
    uint64_t copies = how->export_ticks ? (uint64_t)(1 + tick / how->export_ticks) : 0;
    return (cz_tick_digest){cz_sim_hash_report(lab->report),
                            cz_sim_hash_state(lab->sim, CZ_LAB_WORLD + copies)};
}

void cz_ordeal_assert_same(const cz_ordeal *how, const cz_tick_digest *got, const cz_tick_digest *expected,
                           int ticks)
{
    for (int tick = 0; tick < ticks; tick++) {
        ck_assert_msg(got[tick].report == expected[tick].report, "%u workers report otherwise on tick %d",
                      how->workers, tick);
        ck_assert_msg(got[tick].state == expected[tick].state, "%u workers hold otherwise after tick %d",
                      how->workers, tick);
    }
}
