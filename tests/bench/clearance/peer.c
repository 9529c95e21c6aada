/* A peer's mesh distance along the disassembly's path, with its quicker kind of tree, as a line of JSON. */
#include <math.h>
#include <stdlib.h>

#include "tests/bench/clearance/path.h"
#include "tests/bench/meshes/engine.h"

int main(int count, char **words)
{
    bench_path path = bench_path_of(count, words);
    size_t samples = path.ticks / path.stride;
    double *distances = bench_allocate(samples + 1, sizeof *distances);
    double least_ms = INFINITY;
    for (int kind = 0; kind < engine_tree_kinds(); kind++) {
        engine_prepare(path.meshes, MESH_DISTANCE, kind);
        double start = bench_cpu_ms();
        for (size_t i = 0; i < samples; i++) {
            cz_pose pose = cz_disassembly_pose((double)((i + 1) * path.stride - 1));
            distances[i] = engine_ask(MESH_DISTANCE, &pose);
        }
        least_ms = fmin(least_ms, (bench_cpu_ms() - start) / (double)samples);
    }
    printf("{\"distance_ms\": %g, \"distances\": ", least_ms);
    bench_print_numbers(distances, samples);
    puts("}");
    free(distances);
    return EXIT_SUCCESS;
}
