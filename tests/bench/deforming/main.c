/* A rippling ball cuts into another, and prints a JSON array: for each case and way, the CPU time of a step.
 */
#include <inttypes.h>

#include "tests/bench/common/program.h"
#include "tests/bench/deforming/engine.h"
#include "tests/support/soups.h"

enum {
    FRAMES = 8,
    /* A timing covers the frames once. The least of a few counts, and of more for a small mesh. */
    LEAST_TIMINGS = 3,
    TRIANGLES_IN_MORE_TIMINGS = 1 << 17
};

/* Of unit balls: the ripple's height and its waves a metre, and where the second ball is. */
#define RIPPLE 0.08
#define WAVES 4
static const double apart[3] = {1.7, 0.31, 0.23};

typedef struct bout {
    cz_soup balls[2];
    double *frames[2][FRAMES];
    bool both_deform;
} bout;

static bout make_bout(uint32_t rings, bool both_deform)
{
    bout made = {.both_deform = both_deform};
    for (int side = 0; side < 2; side++) {
        cz_soup *ball = &made.balls[side];
        *ball = cz_soup_ball(rings, rings, 1, 1, 1);
        for (size_t i = 0; i < 3 * ball->vertex_count; i++) {
            ball->vertices[i] += side * apart[i % 3];
        }
        for (int frame = 0; frame < FRAMES; frame++) {
            made.frames[side][frame] = bench_allocate(ball->vertex_count, sizeof(double[3]));
            cz_soup_ripple(ball, RIPPLE, WAVES, 2 * M_PI * frame / FRAMES, made.frames[side][frame]);
        }
    }
    return made;
}

static void free_bout(bout *done)
{
    for (int side = 0; side < 2; side++) {
        cz_soup_free(&done->balls[side]);
        for (int frame = 0; frame < FRAMES; frame++) {
            free(done->frames[side][frame]);
        }
    }
}

typedef struct tally {
    size_t pairs;
    uint64_t keys;
} tally;

/* Microseconds a step. Without a tally it only refits. */
static double time_steps(const bout *given, deforming_pair *pair, tally *found)
{
    size_t timings = LEAST_TIMINGS + TRIANGLES_IN_MORE_TIMINGS / given->balls[0].triangle_count;
    double least = INFINITY;
    for (size_t timing = 0; timing < timings; timing++) {
        double start = bench_cpu_ms();
        for (size_t step = 0; step < FRAMES; step++) {
            for (int side = 0; side <= given->both_deform; side++) {
                deforming_refit(pair, side, given->frames[side][step]);
            }
            if (found) {
                *found = step ? *found : (tally){0};
                found->pairs += deforming_collide(pair, &found->keys);
            }
        }
        least = fmin(least, bench_cpu_ms() - start);
    }
    return 1e3 * least / FRAMES;
}

static void measure(const bout *given, int way)
{
    const cz_shape_def meshes[2] = {cz_soup_def(&given->balls[0]), cz_soup_def(&given->balls[1])};
    deforming_pair *pair = deforming_create(way, meshes, given->both_deform);
    tally found = {0};
    double whole = time_steps(given, pair, &found);
    double refit = time_steps(given, pair, NULL);
    printf("{\"triangles\": %zu, \"both\": %s, \"way\": \"%s\", \"us\": %g, \"refit_us\": %g, \"pairs\": %g, "
           "\"keys\": \"%016" PRIx64 "\"}",
           meshes->triangle_count, given->both_deform ? "true" : "false", deforming_ways[way], whole, refit,
           (double)found.pairs / FRAMES, found.keys);
    deforming_free(pair);
}

int main(void)
{
    const char *before = "[";
    for (uint32_t rings = 16; rings <= 256; rings *= 4) {
        for (int both_deform = 0; both_deform < 2; both_deform++) {
            bout made = make_bout(rings, both_deform);
            for (int way = 0; deforming_ways[way]; way++, before = ",\n") {
                fputs(before, stdout);
                measure(&made, way);
            }
            free_bout(&made);
        }
    }
    puts("]");
    return EXIT_SUCCESS;
}
