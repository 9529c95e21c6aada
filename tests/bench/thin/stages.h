/* A scene file, and its first thin body as a peer needs it. */
#ifndef CZ_TESTS_BENCH_THIN_STAGES_H
#define CZ_TESTS_BENCH_THIN_STAGES_H

#include "tests/bench/thin/engine.h"

thin_stage thin_stage_load(const char *path);

/* Into its points, from the frame of its body. */
void thin_stage_read_vertices(thin_stage *stage, const double *vertices);

void thin_stage_free(thin_stage *stage);

#endif
