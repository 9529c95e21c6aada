/* The scenes of Raghupathi's thesis, and a cable that can be of any length. */
#ifndef CZ_TESTS_BENCH_THIN_STAGES_H
#define CZ_TESTS_BENCH_THIN_STAGES_H

#include "tests/bench/thin/engine.h"

thin_stage thin_stage_build(const char *name);
void thin_stage_free(thin_stage *stage);

#endif
