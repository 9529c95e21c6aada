/* The default zone size against fixed ones, where bodies' sizes differ a thousandfold. Prints a table for
 * docs/scaling.md. */
#include <collizone/collizone.h>
#include <stdlib.h>

#include "tests/bench/common/program.h"
#include "tests/support/random.h"

enum {
    BODIES = 50000,
    SIZES = 11, /* from a metre down to a millimetre, by halves */
    TICKS = 5
};

/* Bodies a unit of volume, in units of their own width. */
#define DENSITY 0.3

typedef struct mixture {
    const char *name;
    double shares[SIZES];
    bool gathered; /* each size is packed into a cube of its own at the origin, or else all are spread over
                      one */
} mixture;

static const mixture mixtures[] = {
    {"Every size alike, mixed", {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, false},
    {"Twice as many at each halving, mixed", {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}, false},
    {"Every size alike, each in a heap", {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, true},
    {"99% dust in a heap", {[0] = 1, [SIZES - 1] = 99}, true},
    {"80% dust in a heap", {[0] = 20, [SIZES - 1] = 80}, true},
    {"5% dust in a heap", {[0] = 95, [SIZES - 1] = 5}, true},
};

static void add_bodies(cz_world *world, const mixture *mix)
{
    double total = 0;
    double volume = 0;
    for (int size = 0; size < SIZES; size++) {
        total += mix->shares[size];
        volume += mix->shares[size] * ldexp(1, -3 * size);
    }
    cz_random random = {1};
    cz_body_def *defs = bench_allocate(BODIES, sizeof *defs);
    double heap_start = 0;
    for (int size = SIZES - 1; size >= 0; size--) {
        cz_shape_def ball;
        cz_shape_def_init(&ball, sizeof ball);
        ball.type = CZ_SHAPE_SPHERE;
        ball.radius = ldexp(0.5, -size);
        cz_id shape = 0;
        bench_check(cz_shapes_add(world, &ball, 1, sizeof ball, &shape, &bench_error));
        size_t count = (size_t)(BODIES * mix->shares[size] / total);
        double side = mix->gathered ? 2 * ball.radius * cbrt((double)count / DENSITY)
                                    : cbrt(BODIES * volume / total / DENSITY);
        for (size_t i = 0; i < count; i++) {
            cz_body_def_init(&defs[i], sizeof *defs);
            defs[i].shape = shape;
            cz_random_unit(&random, defs[i].velocity, 3);
            for (int axis = 0; axis < 3; axis++) {
                defs[i].pose.position[axis] = heap_start + cz_random_between(&random, 0, side);
                defs[i].velocity[axis] *= 2 * ball.radius;
            }
        }
        heap_start += mix->gathered ? side : 0;
        bench_check(cz_bodies_add(world, defs, count, sizeof *defs, NULL, &bench_error));
    }
    free(defs);
}

/* The CPU time of the quickest tick. A `zone_size` of 0 becomes the one that was chosen. */
static double time_tick(cz_service *service, const mixture *mix, double *zone_size)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.zone_size = *zone_size;
    cz_world *world = NULL;
    bench_check(cz_world_create(service, &def, &world, &bench_error));
    add_bodies(world, mix);
    double least = INFINITY;
    for (int tick = 0; tick < TICKS; tick++) {
        double start = bench_cpu_ms();
        bench_check(cz_world_step(world, NULL, &bench_error));
        least = fmin(least, bench_cpu_ms() - start);
    }
    cz_overview *overview = NULL;
    bench_check(cz_service_overview(service, &overview, &bench_error));
    *zone_size = cz_overview_world(overview, 0)->zone_size;
    cz_overview_free(overview);
    cz_world_close(world);
    return least;
}

int main(void)
{
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.workers = 1;
    cz_service *service = NULL;
    bench_check(cz_service_open(&def, &service, &bench_error));
    puts("| Bodies | Default zone, m | Tick, ms | Best fixed zone, m | Tick, ms | Ratio | Worst fixed zone's "
         "tick, ms |\n"
         "|---|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < sizeof mixtures / sizeof *mixtures; i++) {
        double chosen = 0;
        double ms = time_tick(service, &mixtures[i], &chosen);
        double best_size = 0;
        double best_ms = INFINITY;
        double worst_ms = 0;
        for (int power = -8; power <= 4; power++) {
            double size = ldexp(1, power);
            double fixed_ms = time_tick(service, &mixtures[i], &size);
            best_size = fixed_ms < best_ms ? size : best_size;
            best_ms = fmin(best_ms, fixed_ms);
            worst_ms = fmax(worst_ms, fixed_ms);
        }
        printf("| %s | %.2g | %.1f | %.2g | %.1f | %.2f | %.0f |\n", mixtures[i].name, chosen, ms, best_size,
               best_ms, ms / best_ms, worst_ms);
    }
    cz_service_close(service);
    return 0;
}
