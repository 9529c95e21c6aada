/* The loop of turns.py in C. It imports an exported world, and then for each line of input sends the poses
 * that a shared file has, steps, reads the contacts, and prints the milliseconds, the rows and their sum. */
#include <collizone/collizone.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tests/bench/common/program.h"

static const void *map_file(const char *path, size_t *size)
{
    bench_file file = bench_open(path, "rb");
    struct stat status;
    void *bytes = MAP_FAILED;
    if (fstat(fileno(file.stream), &status) == 0) {
        *size = (size_t)status.st_size;
        bytes = mmap(NULL, *size, PROT_READ, MAP_SHARED, fileno(file.stream), 0);
    }
    if (bytes == MAP_FAILED) {
        bench_fail("cannot map %s", path);
    }
    bench_close(file);
    return bytes;
}

static uint64_t sum_words(const void *column, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, (const char *)column + i * sizeof word, sizeof word);
        sum += word;
    }
    return sum;
}

static void tick(cz_world *world, const cz_move_def *moves)
{
    double start = bench_wall_ms();
    cz_report *report;
    bench_check(cz_bodies_move(world, moves, &bench_error));
    bench_check(cz_world_step(world, &report, &bench_error));
    size_t rows = cz_report_count(report);
    size_t points = cz_report_point_starts(report)[rows];
    uint64_t sum = sum_words(cz_report_a(report), rows) + sum_words(cz_report_b(report), rows) +
                   sum_words(cz_report_distances(report), rows) +
                   sum_words(cz_report_normals(report), 3 * rows) +
                   sum_words(cz_report_points(report), 7 * points);
    cz_report_free(report);
    printf("[%.6f, %zu, %" PRIu64 "]\n", bench_wall_ms() - start, rows, sum);
    fflush(stdout);
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 3) {
        bench_fail("expected EXPORT POSES");
    }
    cz_service_def settings;
    cz_service_def_init(&settings, sizeof settings);
    settings.workers = 1;
    cz_service *service;
    bench_check(cz_service_open(&settings, &service, &bench_error));

    cz_import_def import;
    cz_import_def_init(&import, sizeof import);
    import.bytes = map_file(arguments[1], &import.size);
    cz_world *world;
    cz_bodies *bodies;
    bench_check(cz_world_import(service, &import, &world, &bench_error));
    bench_check(cz_bodies_read(world, &bodies, &bench_error));

    cz_move_def moves;
    cz_move_def_init(&moves, sizeof moves);
    size_t size = 0;
    moves.count = cz_bodies_count(bodies);
    moves.ids = cz_bodies_ids(bodies);
    moves.positions = map_file(arguments[2], &size);
    if (size != moves.count * sizeof(cz_pose)) {
        bench_fail("%s does not have every body's position, and then every orientation", arguments[2]);
    }
    moves.orientations = moves.positions + 3 * moves.count;
    while (getchar() != EOF) {
        tick(world, &moves);
    }
    cz_bodies_free(bodies);
    cz_world_close(world);
    cz_service_close(service);
    return EXIT_SUCCESS;
}
