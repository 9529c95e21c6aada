/* The stretch of the disassembly that a program is asked for, as DIVISIONS TICKS STRIDE. What keeps no state
 * from tick to tick, and is slow, runs only on the last tick of each stride. */
#ifndef CZ_TESTS_BENCH_CLEARANCE_PATH_H
#define CZ_TESTS_BENCH_CLEARANCE_PATH_H

#include "tests/bench/common/program.h"
#include "tests/support/proximity/disassembly.h"

typedef struct bench_path {
    cz_shape_def meshes[2];
    uint32_t ticks, stride;
} bench_path;

static inline bench_path bench_path_of(int count, char **words)
{
    if (count != 4) {
        bench_fail("usage: %s DIVISIONS TICKS STRIDE", words[0]);
    }
    bench_path path = {.ticks = bench_read_number("TICKS", words[2]),
                       .stride = bench_read_number("STRIDE", words[3])};
    cz_disassembly_meshes(bench_read_number("DIVISIONS", words[1]), path.meshes);
    return path;
}

static inline bool bench_path_samples(const bench_path *path, uint32_t tick)
{
    return tick % path->stride == path->stride - 1;
}

#endif
