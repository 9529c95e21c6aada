/* A recording of heaps that settle, which record.c makes. A scene lays as many as it needs side by side, and
 * starts again with the first when it has used them all. */
#ifndef CZ_TESTS_BENCH_CROWD_PILE_H
#define CZ_TESTS_BENCH_CROWD_PILE_H

#include "tests/bench/crowd/options.h"

enum {
    CROWD_HEAPS = 5,
    CROWD_HEAP_BODIES = 2004 /* a multiple of the number of shapes, so that a copy has the same ones */
};

#define CROWD_BIN_SIDE 14.4
#define CROWD_PILE_MAGIC UINT64_C(0x31656c69705a43) /* "CZpile1" */

typedef cz_pose crowd_pile_frame[CROWD_HEAPS][CROWD_HEAP_BODIES];

/* The frames follow it in the file. */
typedef struct crowd_pile_header {
    uint64_t magic;
    uint32_t seed; /* which also makes the hull */
    uint32_t frames;
} crowd_pile_header;

typedef struct crowd_pile crowd_pile;

/* Released with free. */
crowd_pile *crowd_pile_load(const crowd_options *options);

cz_pose crowd_pile_pose(const crowd_pile *pile, size_t body, size_t tick);

#endif
