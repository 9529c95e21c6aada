/* Steps one scene, and prints either the time or what went wrong. They are apart, since the search for
 * crossings would empty the caches between steps. */
#include <stdlib.h>
#include <string.h>

#include "tests/bench/thin/stages.h"
#include "tests/support/thin/rigs.h"

static void measure_time(thin_engine *engine, uint32_t steps)
{
    double start = bench_cpu_ms();
    for (uint32_t step = 0; step < steps; step++) {
        thin_engine_step(engine);
    }
    printf("{\"steps_a_second\": %.1f}\n", 1000 * steps / (bench_cpu_ms() - start));
}

static double link_length(const cz_particle *particles, const uint32_t *ends)
{
    return cz_length(cz_sub(particles[ends[0]].position, particles[ends[1]].position));
}

static void audit(thin_engine *engine, const thin_stage *stage, uint32_t steps)
{
    cz_particle *particles = stage->rig->particles.items;
    cz_vec3 *before = bench_allocate(stage->point_count, sizeof *before);
    double *rest = bench_allocate(stage->link_count, sizeof *rest);
    for (size_t i = 0; i < stage->link_count; i++) {
        rest[i] = link_length(particles, stage->links[i]);
    }
    size_t crossings = 0;
    double stretch = 0;
    uint32_t finite_steps = 0;
    for (; finite_steps < steps; finite_steps++) {
        thin_engine_step(engine);
        thin_engine_read_positions(engine);
        bool finite = true;
        for (size_t i = 0; i < stage->point_count; i++) {
            before[i] = particles[i].position;
            memcpy(&particles[i].position, stage->points[i].position, sizeof(cz_vec3));
            finite = finite && isfinite(cz_length(particles[i].position));
            crossings += stage->floor && (before[i].z > 0) != (particles[i].position.z > 0);
        }
        if (!finite) {
            break;
        }
        crossings += cz_test_count_crossings(stage->rig, before);
        for (size_t i = 0; i < stage->link_count; i++) {
            stretch = fmax(stretch, link_length(particles, stage->links[i]) / rest[i] - 1);
        }
    }
    printf("{\"crossings\": %zu, \"stretch\": %g, \"finite_steps\": %u}\n", crossings, stretch, finite_steps);
    free(before);
    free(rest);
}

int main(int count, char **words)
{
    bool timed = count == 5 && strcmp(words[1], "time") == 0;
    if (!timed && (count != 5 || strcmp(words[1], "audit") != 0)) {
        bench_fail("usage: %s time|audit SCENE WAY STEPS", words[0]);
    }
    uint32_t steps = bench_read_number("STEPS", words[4]);
    thin_stage stage = thin_stage_load(words[2]);
    thin_engine *engine = thin_engine_open(&stage, words[3]);
    if (timed) {
        measure_time(engine, steps);
    } else {
        audit(engine, &stage, steps);
    }
    thin_engine_close(engine);
    thin_stage_free(&stage);
    return 0;
}
