/* A haptic loop on the disassembly, in an embedded service with one worker: each millisecond it steps the
 * world, and reads a search that runs free. Then it reads as fast as it can while the search is busy. STRIDE
 * is unused.
 */
#include <collizone/collizone.h>
#include <stdlib.h>
#include <time.h>

#include "tests/bench/clearance/path.h"

enum {
    READS_AT_FULL_SPEED = 20 /* for each tick */
};

static cz_world *open_world(cz_service *service, const bench_path *path, cz_id *monitor)
{
    cz_world *world = NULL;
    cz_id shapes[2];
    const cz_id ids[2] = {1, 2};
    bench_check(cz_world_create(service, NULL, &world, &bench_error));
    bench_check(cz_shapes_add(world, path->meshes, 2, sizeof *path->meshes, shapes, &bench_error));
    cz_body_def bodies[2];
    for (int side = 0; side < 2; side++) {
        cz_body_def_init(&bodies[side], sizeof *bodies);
        bodies[side].id = ids[side];
        bodies[side].shape = shapes[side];
    }
    bench_check(cz_bodies_add(world, bodies, 2, sizeof *bodies, NULL, &bench_error));
    bench_check(cz_pairs_ignore(world, ids, 1, &bench_error));
    cz_monitor_def def;
    cz_monitor_def_init(&def, sizeof def);
    def.bodies = ids;
    def.body_count = 2;
    def.distance = CZ_DISASSEMBLY_DISTANCE;
    def.mode = CZ_MONITOR_SEARCH;
    def.free_running = true;
    bench_check(cz_monitor_add(world, &def, monitor, &bench_error));
    return world;
}

static void step(cz_world *world, uint32_t tick)
{
    cz_pose pose = cz_disassembly_pose(tick);
    cz_move_def move;
    cz_move_def_init(&move, sizeof move);
    move.count = 1;
    move.ids = (const cz_id[]){2};
    move.positions = pose.position;
    move.orientations = pose.orientation;
    bench_check(cz_bodies_move(world, &move, &bench_error));
    bench_check(cz_world_step(world, NULL, &bench_error));
}

static uint64_t read_tick(cz_world *world, cz_id monitor)
{
    cz_report *report = NULL;
    bench_check(cz_monitor_read(world, monitor, false, &report, &bench_error));
    uint64_t tick = cz_gaps_tick(cz_report_gaps(report, 0));
    cz_report_free(report);
    return tick;
}

static void sleep_until(double due_ms)
{
    double left = due_ms - bench_wall_ms();
    if (left > 0) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e6 * left)}, NULL);
    }
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *name, double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    printf(", \"%s\": {\"p50\": %g, \"p99\": %g}", name, values[count / 2], values[count * 99 / 100]);
    free(values);
}

int main(int count, char **words)
{
    bench_path path = bench_path_of(count, words);
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.workers = 1;
    cz_service *service = NULL;
    bench_check(cz_service_open(&def, &service, &bench_error));
    cz_id monitor = 0;
    cz_world *world = open_world(service, &path, &monitor);
    step(world, 0);
    while (read_tick(world, monitor) == CZ_NEXT_TICK) {
        sleep_until(bench_wall_ms() + 1);
    }
    double *waits = bench_allocate(path.ticks, sizeof *waits);
    double *ages = bench_allocate(path.ticks, sizeof *ages);
    double start = bench_wall_ms();
    for (uint32_t tick = 1; tick <= path.ticks; tick++) {
        sleep_until(start + tick);
        step(world, tick);
        double asked = bench_wall_ms();
        ages[tick - 1] = (double)(tick - read_tick(world, monitor));
        waits[tick - 1] = bench_wall_ms() - asked;
    }
    printf("{\"loops_a_second\": %g", 1000 * path.ticks / (bench_wall_ms() - start));
    start = bench_wall_ms();
    for (uint32_t read = 0; read < READS_AT_FULL_SPEED * path.ticks; read++) {
        if (read % READS_AT_FULL_SPEED == 0) {
            step(world, path.ticks - read / READS_AT_FULL_SPEED);
        }
        read_tick(world, monitor);
    }
    printf(", \"reads_a_second\": %g", 1000.0 * READS_AT_FULL_SPEED * path.ticks / (bench_wall_ms() - start));
    print_spread("read_ms", waits, path.ticks);
    print_spread("age_ticks", ages, path.ticks);
    puts("}");
    cz_world_close(world);
    cz_service_close(service);
    return EXIT_SUCCESS;
}
