/* Times swept primitives, on a file of them and on the hardest kinds, and times of impact of rigid bodies. */
#include <collizone/collizone.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/random.h"

enum {
    DRAWS = 3000,
    GRID = 300
};

typedef struct tally {
    double seconds, worst;
    int count, hits;
} tally;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void require(cz_status status, const cz_error *error)
{
    if (status != CZ_OK) {
        fprintf(stderr, "%s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static void count(tally *sum, double seconds, bool hit)
{
    *sum = (tally){sum->seconds + seconds, fmax(sum->worst, seconds), sum->count + 1, sum->hits + hit};
}

static void print(const char *name, tally sum)
{
    printf("%-44s %6d queries %6d hits %9.2f us mean %9.1f us worst\n", name, sum.count, sum.hits,
           1e6 * sum.seconds / sum.count, 1e6 * sum.worst);
}

static bool time_sweep(const cz_sweep_def *def, tally *sum)
{
    cz_error error;
    cz_impact impact;
    double start = cpu_seconds();
    require(cz_sweep(def, 1, sizeof *def, &impact, sizeof impact, &error), &error);
    count(sum, cpu_seconds() - start, impact.hit);
    return impact.hit;
}

static void time_file(FILE *file)
{
    tally sum = {0};
    int wrong[2] = {0, 0};
    for (json_t *query; (query = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(query)) {
        cz_sweep_def def;
        cz_sweep_def_init(&def, sizeof def);
        const char *kind = json_string_value(json_object_get(query, "kind"));
        def.kind = kind && kind[0] == 'e' ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE;
        for (size_t i = 0; i < 8; i++) {
            double *point = (i < 4 ? def.start : def.end)[i % 4];
            json_unpack(json_array_get(json_object_get(query, i < 4 ? "start" : "end"), i % 4), "[FFF]",
                        point, point + 1, point + 2);
        }
        bool truth = json_is_true(json_object_get(query, "hit"));
        wrong[truth] += time_sweep(&def, &sum) != truth;
    }
    print("the file", sum);
    printf("%d hits missed, %d false alarms\n", wrong[1], wrong[0]);
}

/* Coordinates spread over so many powers of two, in a space or in a plane. */
static void time_drawn(const char *name, uint32_t powers, int dimensions, double thickness)
{
    cz_random random = {1};
    tally sum = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        cz_sweep_def def;
        cz_sweep_def_init(&def, sizeof def);
        def.kind = draw % 2 ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE;
        def.thickness = thickness;
        for (int i = 0; i < 8; i++) {
            double *point = (i < 4 ? def.start : def.end)[i % 4];
            for (int axis = 0; axis < 3; axis++) {
                double value =
                    ldexp(cz_random_between(&random, -1, 1), -(int)cz_random_below(&random, powers));
                point[axis] = axis < dimensions ? value : point[0];
            }
        }
        time_sweep(&def, &sum);
    }
    print(name, sum);
}

/* The second body comes from 5 m above the first to 5 m below it, and turns by up to `turn` about each axis.
 */
static void time_impacts(const char *name, cz_shape_def a, cz_shape_def b, double turn)
{
    cz_error error;
    cz_shape *shapes[2];
    a.struct_size = b.struct_size = sizeof a;
    require(cz_shape_create(&a, &shapes[0], &error), &error);
    require(cz_shape_create(&b, &shapes[1], &error), &error);
    cz_random random = {2};
    tally sum = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        cz_path_def paths[2];
        cz_path_def_init(&paths[0], sizeof *paths);
        paths[1] = paths[0];
        for (int axis = 0; axis < 3; axis++) {
            paths[1].start.position[axis] = axis == 2 ? 5 : cz_random_between(&random, -1, 1);
            paths[1].end.position[axis] = axis == 2 ? -5 : cz_random_between(&random, -1, 1);
            paths[1].end.orientation[axis] = cz_random_between(&random, -turn, turn) / 2;
        }
        cz_impact impact;
        double start = cpu_seconds();
        require(
            cz_shape_impact(shapes[0], &paths[0], shapes[1], &paths[1], 0, &impact, sizeof impact, &error),
            &error);
        count(&sum, cpu_seconds() - start, impact.hit);
    }
    print(name, sum);
    cz_shape_free(shapes[0]);
    cz_shape_free(shapes[1]);
}

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (argc > 1 && !file) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    if (file) {
        time_file(file);
        fclose(file);
    }
    time_drawn("random primitives", 1, 3, 0);
    time_drawn("random, with a thickness", 1, 3, 0.01);
    time_drawn("always in one plane", 1, 2, 0);
    time_drawn("coordinates from 1 to 2^-1074", 1075, 3, 0);
    time_drawn("the same, always in one plane", 1075, 2, 0);

    static double heights[GRID * GRID];
    for (int i = 0; i < GRID * GRID; i++) {
        heights[i] = 0.1 * sin(0.07 * (i % GRID)) * cos(0.05 * floor((double)i / GRID));
    }
    cz_shape_def bullet = {.type = CZ_SHAPE_SPHERE, .radius = 0.005};
    cz_shape_def box = {.type = CZ_SHAPE_BOX, .size = {0.5, 0.3, 0.2}};
    cz_shape_def field = {
        .type = CZ_SHAPE_HEIGHTFIELD, .size = {10, 10}, .heights = heights, .rows = GRID, .columns = GRID};
    time_impacts("a bullet and a box", box, bullet, 0);
    time_impacts("two boxes, one turning", box, box, 2);
    time_impacts("a bullet and 178,802 triangles", field, bullet, 0);
    time_impacts("a turning box and 178,802 triangles", field, box, 2);
    return EXIT_SUCCESS;
}
