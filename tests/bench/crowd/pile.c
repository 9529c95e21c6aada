#include "tests/bench/crowd/pile.h"

#include <math.h>

#include "tests/bench/common/program.h"

#define HEAP_SPACING (CROWD_BIN_SIDE + 0.5) /* which keeps neighbours from touching */

struct crowd_pile {
    size_t heaps_in_a_row;
    crowd_pile_frame frames[];
};

crowd_pile *crowd_pile_load(const crowd_options *options)
{
    bench_file file = bench_open(options->pile_path, "rb");
    crowd_pile_header header;
    bench_read(file, &header, 1, sizeof header);
    size_t frames = 1 + CROWD_WARM_UP_TICKS + options->ticks;
    if (header.magic != CROWD_PILE_MAGIC) {
        bench_fail("%s is not from crowd_record", file.path);
    }
    if (header.seed != options->seed || header.frames < frames) {
        bench_fail("%s serves only seed %u, for up to %u ticks", file.path, header.seed,
                   header.frames - 1 - CROWD_WARM_UP_TICKS);
    }
    crowd_pile *pile = bench_allocate(1, sizeof *pile + frames * sizeof(crowd_pile_frame));
    pile->heaps_in_a_row = (size_t)ceil(sqrt((double)options->bodies / CROWD_HEAP_BODIES));
    bench_read(file, pile->frames, frames, sizeof(crowd_pile_frame));
    bench_close(file);
    return pile;
}

cz_pose crowd_pile_pose(const crowd_pile *pile, size_t body, size_t tick)
{
    size_t heap = body / CROWD_HEAP_BODIES;
    size_t row = heap / pile->heaps_in_a_row;
    size_t column = heap % pile->heaps_in_a_row;
    cz_pose pose = pile->frames[tick][heap % CROWD_HEAPS][body % CROWD_HEAP_BODIES];
    pose.position[0] += HEAP_SPACING * (double)column;
    pose.position[1] += HEAP_SPACING * (double)row;
    return pose;
}
