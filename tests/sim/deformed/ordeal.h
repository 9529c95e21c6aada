/* Ways to run a lab's world that must all give the same reports and the same inner state. */
#ifndef CZ_TESTS_SIM_DEFORMED_ORDEAL_H
#define CZ_TESTS_SIM_DEFORMED_ORDEAL_H

#include "tests/sim/deformed/drapery.h"

typedef struct cz_ordeal {
    double zone_size;
    uint32_t workers;
    bool portable, erratic;
    bool killing;     /* workers die in the middle of ticks */
    int export_ticks; /* so often the world goes on as a copy, which is made between an edit and its tick */
} cz_ordeal;

typedef struct cz_tick_digest {
    uint64_t report, state;
} cz_tick_digest;

/* Ticks count from 0. */
cz_tick_digest cz_ordeal_run_tick(cz_lab *lab, const cz_ordeal *how, int tick);

void cz_ordeal_assert_same(const cz_ordeal *how, const cz_tick_digest *got, const cz_tick_digest *expected,
                           int ticks);

#endif
