/* The three modes along the disassembly's path from a cold start, and the plain distance, as a line of JSON.
 */
#include <stdlib.h>

#include "server/collision/dispatch.h"
#include "server/collision/proximity/exact.h"
#include "server/collision/proximity/gauge.h"
#include "tests/bench/clearance/path.h"

static const cz_pose origin = {.orientation[3] = 1};

typedef struct truth {
    double least;
    size_t count; /* of the exact mode's gaps, on a tick that it ran */
    cz_minimum *minima;
} truth;

typedef struct tally {
    double ms, first_ms;
    uint32_t runs, close_runs;
    size_t gaps, true_gaps; /* on the ticks that the exact mode ran */
    double tests;
} tally;

static void score(const cz_gauge *gauge, const truth *exact, tally *sum)
{
    sum->gaps += gauge->gaps.count;
    for (size_t i = 0; i < gauge->gaps.count * exact->count; i++) {
        sum->true_gaps +=
            cz_minima_are_alike(&gauge->minima.items[i / exact->count], &exact->minima[i % exact->count], 0);
    }
}

static tally follow(const bench_path *path, cz_gauge_mode mode, cz_atlas *const *atlases, truth *truths)
{
    cz_gauge_def def = {.mode = mode, .distance = CZ_DISASSEMBLY_DISTANCE, .most_gaps = CZ_MOST_MINIMA};
    cz_gauge *gauge = cz_gauge_create(&def, atlases[0], atlases[1]);
    tally sum = {0};
    for (uint32_t tick = 0; tick < path->ticks; tick++) {
        if (mode == CZ_GAUGE_EXACT && !bench_path_samples(path, tick)) {
            continue;
        }
        cz_subject housing = {.atlas = atlases[0], .pose = origin};
        cz_subject rotor = {.atlas = atlases[1], .pose = cz_disassembly_pose(tick)};
        double start = bench_cpu_ms();
        if (!gauge || !cz_gauge_run(gauge, &housing, &rotor, tick)) {
            bench_fail("out of memory");
        }
        sum.ms += bench_cpu_ms() - start;
        sum.first_ms = sum.runs++ ? sum.first_ms : sum.ms;
        sum.tests += (double)gauge->couple.tests;
        sum.close_runs += gauge->gaps.count && gauge->gaps.items[0].distance <= 1.01 * truths[tick].least;
        if (mode == CZ_GAUGE_EXACT) {
            truths[tick].minima = bench_allocate(gauge->gaps.count + 1, sizeof(cz_minimum));
            for (; truths[tick].count < gauge->gaps.count; truths[tick].count++) {
                truths[tick].minima[truths[tick].count] = gauge->minima.items[truths[tick].count];
            }
        }
        if (bench_path_samples(path, tick)) {
            score(gauge, &truths[tick], &sum);
        }
    }
    cz_gauge_free(gauge);
    return sum;
}

static void measure_plainly(const bench_path *path, cz_geometry *const *geometries, truth *truths)
{
    double start = bench_cpu_ms();
    for (uint32_t tick = 0; tick < path->ticks; tick++) {
        cz_pose pose = cz_disassembly_pose(tick);
        truths[tick].least = cz_pair_clearance(geometries[0], &origin, geometries[1], &pose, INFINITY);
    }
    printf(", \"distance_ms\": %g, \"distances\": [", (bench_cpu_ms() - start) / path->ticks);
    for (uint32_t tick = path->stride - 1; tick < path->ticks; tick += path->stride) {
        printf("%s%.17g", tick < path->stride ? "" : ", ", truths[tick].least);
    }
    printf("]");
}

int main(int count, char **words)
{
    static const char *const names[] = {[CZ_GAUGE_EXACT] = "exact", "hybrid", "search"};
    bench_path path = bench_path_of(count, words);
    cz_geometry *geometries[2];
    for (int side = 0; side < 2; side++) {
        bench_check(cz_geometry_build(&path.meshes[side], &geometries[side], &bench_error));
    }
    double start = bench_cpu_ms();
    cz_atlas *atlases[2] = {cz_atlas_create(geometries[0]), cz_atlas_create(geometries[1])};
    if (!atlases[0] || !atlases[1]) {
        bench_fail("out of memory");
    }
    printf("{\"triangles\": %zu, \"atlas_ms\": %g",
           path.meshes[0].triangle_count + path.meshes[1].triangle_count, bench_cpu_ms() - start);
    truth *truths = bench_allocate(path.ticks, sizeof *truths);
    measure_plainly(&path, geometries, truths);
    for (cz_gauge_mode mode = CZ_GAUGE_EXACT; mode <= CZ_GAUGE_SEARCH; mode++) {
        tally sum = follow(&path, mode, atlases, truths);
        printf(", \"%s\": {\"ms\": %g, \"first_ms\": %g, \"gaps\": %zu, \"true_gaps\": %zu, \"close\": %g, "
               "\"tests\": %g}",
               names[mode], sum.ms / sum.runs, sum.first_ms, sum.gaps, sum.true_gaps,
               (double)sum.close_runs / sum.runs, sum.tests / sum.runs);
    }
    puts("}");
    for (uint32_t tick = 0; tick < path.ticks; tick++) {
        free(truths[tick].minima);
    }
    free(truths);
    return EXIT_SUCCESS;
}
