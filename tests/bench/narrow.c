/* Times the narrow phase alone: each pairing of a moving crowd, bounds, resting contacts and single cold
 * queries. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "server/base/memory.h"
#include "server/base/pose.h"
#include "server/base/vec3.h"
#include "server/collision/dispatch.h"
#include "tests/support/random.h"

enum {
    SPHERE,
    BOX,
    CAPSULE,
    CYLINDER,
    CONE,
    HULL32,
    HULL256,
    ELLIPSOID,
    SHAPES,
    CROWD_SHAPES = HULL256
};

#define CROWD_PAIRS 73700 /* whose bounds overlap, among 100,000 bodies */
#define FRAMES 12
#define COLD_PAIRS 2000

static const char *const names[SHAPES] = {"sphere", "box",    "capsule", "cylinder",
                                          "cone",   "hull32", "hull256", "ellipsoid"};

typedef struct moving_pair {
    int shapes[2];
    cz_pose poses[2];
    double velocities[2][3], spins[2][3];
    cz_pair_hint hint;
} moving_pair;

static cz_geometry *shapes[SHAPES];
static moving_pair pairs[CROWD_PAIRS];
static moving_pair pairing[CROWD_PAIRS];
static cz_random random_numbers = {1};

static double seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool build_shapes(void)
{
    static double points[256][3];
    static const double radii[3] = {0.55, 0.45, 0.35};
    for (int i = 0; i < 256; i++) {
        cz_random_unit(&random_numbers, points[i], 3);
        for (int axis = 0; axis < 3; axis++) {
            points[i][axis] *= radii[axis];
        }
    }
    const cz_shape_def defs[SHAPES] = {
        {.type = CZ_SHAPE_SPHERE, .radius = 0.4},
        {.type = CZ_SHAPE_BOX, .size = {0.9, 0.7, 0.5}},
        {.type = CZ_SHAPE_CAPSULE, .radius = 0.25, .length = 0.6},
        {.type = CZ_SHAPE_CYLINDER, .radius = 0.3, .length = 0.9},
        {.type = CZ_SHAPE_CONE, .radius = 0.4, .length = 1},
        {.type = CZ_SHAPE_CONVEX, .vertices = points[0], .vertex_count = 32},
        {.type = CZ_SHAPE_CONVEX, .vertices = points[0], .vertex_count = 256},
        {.type = CZ_SHAPE_ELLIPSOID, .radii = {0.55, 0.45, 0.35}},
    };
    bool built = true;
    for (int i = 0; i < SHAPES; i++) {
        built = built && cz_geometry_build(&defs[i], &shapes[i], NULL) == CZ_OK;
    }
    return built;
}

/* False if the bounds do not overlap. */
static bool draw_pair(moving_pair *pair, int a, int b)
{
    *pair = (moving_pair){.shapes = {a, b}};
    cz_dop bounds[2];
    for (int i = 0; i < 2; i++) {
        cz_bounds_hint hint = {0};
        for (int axis = 0; axis < 3; axis++) {
            pair->poses[i].position[axis] = i * cz_random_between(&random_numbers, -1.3, 1.3);
        }
        cz_random_unit(&random_numbers, pair->poses[i].orientation, 4);
        cz_random_unit(&random_numbers, pair->velocities[i], 3);
        cz_random_unit(&random_numbers, pair->spins[i], 3);
        cz_geometry_bounds(shapes[pair->shapes[i]], &pair->poses[i], 0, &hint, &bounds[i]);
    }
    return cz_dop_overlap(&bounds[0], &bounds[1]);
}

static bool query(moving_pair *pair, double margin, cz_pair_hint *hint, cz_contact *contact)
{
    return cz_pair_contact(shapes[pair->shapes[0]], &pair->poses[0], shapes[pair->shapes[1]], &pair->poses[1],
                           margin, hint, contact);
}

/* The seconds of the quickest frame. The pairs sway, so that they stay as deep as they began. */
static double time_frames(moving_pair *moving, int count, int *contacts)
{
    double least = INFINITY;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < 2 * count; i++) {
            moving_pair *pair = &moving[i / 2];
            cz_pose_advance(&pair->poses[i % 2], pair->velocities[i % 2], pair->spins[i % 2],
                            frame / 3 % 2 ? -0.01 : 0.01);
        }
        *contacts = 0;
        double start = seconds();
        for (int i = 0; i < count; i++) {
            cz_contact contact;
            *contacts += query(&moving[i], 0, &moving[i].hint, &contact);
        }
        least = fmin(least, seconds() - start);
    }
    return least;
}

static void time_pairings(void)
{
    for (int a = 0; a < CROWD_SHAPES; a++) {
        for (int b = a; b < CROWD_SHAPES; b++) {
            int count = 0;
            for (int i = 0; i < CROWD_PAIRS; i++) {
                if (CZ_MIN(pairs[i].shapes[0], pairs[i].shapes[1]) == a &&
                    CZ_MAX(pairs[i].shapes[0], pairs[i].shapes[1]) == b) {
                    pairing[count++] = pairs[i];
                }
            }
            int contacts;
            double time = time_frames(pairing, count, &contacts);
            printf("%-9s%-9s%6d pairs %5.0f ns %5.1f ms\n", names[a], names[b], count, 1e9 * time / count,
                   1e3 * time);
        }
    }
}

static void time_bounds(void)
{
    for (int shape = 0; shape < SHAPES; shape++) {
        double least = INFINITY;
        for (int frame = 0; frame < FRAMES; frame++) {
            double start = seconds();
            for (int i = 0; i < COLD_PAIRS; i++) {
                cz_bounds_hint hint = {0};
                cz_dop bounds;
                cz_geometry_bounds(shapes[shape], &pairs[i].poses[1], 0, &hint, &bounds);
            }
            least = fmin(least, seconds() - start);
        }
        printf("bounds of %-10s%5.0f ns\n", names[shape], 1e9 * least / COLD_PAIRS);
    }
}

static void time_cold(int a, int b, double distance)
{
    cz_contact contact;
    for (int i = 0; i < COLD_PAIRS; i++) {
        while (draw_pair(&pairing[i], a, b) || !query(&pairing[i], INFINITY, NULL, &contact)) {
        }
        for (int axis = 0; axis < 3; axis++) {
            pairing[i].poses[1].position[axis] += (distance - contact.distance) * contact.normal[axis];
        }
    }
    double least = INFINITY;
    for (int frame = 0; frame < FRAMES; frame++) {
        double start = seconds();
        for (int i = 0; i < COLD_PAIRS; i++) {
            query(&pairing[i], INFINITY, NULL, &contact);
        }
        least = fmin(least, seconds() - start);
    }
    printf("cold %-10s%-10sat %5.2f %6.0f ns\n", names[a], names[b], distance, 1e9 * least / COLD_PAIRS);
}

/* One shape resting on a box, or on its like, as in a pile: nearly flat, barely sunk, and trembling. */
static void time_resting(int below, int above, bool lying)
{
    for (int i = 0; i < COLD_PAIRS; i++) {
        moving_pair *pair = &pairing[i];
        *pair = (moving_pair){.shapes = {below, above}, .poses = {{.orientation = {0, 0, 0, 1}}}};
        double twist[2];
        cz_random_unit(&random_numbers, twist, 2);
        pair->poses[1] = (cz_pose){{0.1 * twist[0], 0.1 * twist[1], 3},
                                   {lying * twist[1], lying * twist[0], twist[0], twist[1]}};
        cz_quaternion_normalize(pair->poses[1].orientation);
        cz_contact contact;
        query(pair, INFINITY, NULL, &contact);
        pair->poses[1].position[2] -= contact.distance + 0.002;
        cz_random_unit(&random_numbers, pair->spins[1], 3);
        cz_vec3_store(pair->spins[1], cz_scale(cz_vec3_load(pair->spins[1]), 1e-3));
    }
    int contacts;
    double time = time_frames(pairing, COLD_PAIRS, &contacts);
    printf("%-9s %-8s on %-9s%6.0f ns\n", names[above], lying ? "lying" : "standing", names[below],
           1e9 * time / COLD_PAIRS);
}

/* With any argument it times only the whole crowd, for a profiler. */
int main(int argument_count, char **arguments)
{
    (void)arguments;
    if (!build_shapes()) {
        return EXIT_FAILURE;
    }
    for (int i = 0; i < CROWD_PAIRS;) {
        int a = (int)cz_random_below(&random_numbers, CROWD_SHAPES);
        i += draw_pair(&pairs[i], a, (int)cz_random_below(&random_numbers, CROWD_SHAPES));
    }
    int contacts;
    double time = time_frames(pairs, CROWD_PAIRS, &contacts);
    printf("crowd: %d pairs, %d contacts, %.1f ms\n", CROWD_PAIRS, contacts, 1e3 * time);
    if (argument_count == 1) {
        time_pairings();
        time_bounds();
        static const int resting[][3] = {{BOX, BOX, 0},      {BOX, CAPSULE, 1}, {BOX, CYLINDER, 0},
                                         {BOX, CYLINDER, 1}, {BOX, CONE, 0},    {CYLINDER, CYLINDER, 0},
                                         {CYLINDER, BOX, 0}};
        for (size_t i = 0; i < CZ_COUNT_OF(resting); i++) {
            time_resting(resting[i][0], resting[i][1], resting[i][2]);
        }
        static const int cold[][2] = {
            {BOX, BOX}, {HULL32, HULL32}, {HULL256, HULL256}, {CYLINDER, CONE}, {ELLIPSOID, ELLIPSOID}};
        for (size_t i = 0; i < 2 * CZ_COUNT_OF(cold); i++) {
            time_cold(cold[i / 2][0], cold[i / 2][1], i % 2 ? -0.02 : 0.2);
        }
    }
    for (int i = 0; i < SHAPES; i++) {
        cz_geometry_free(shapes[i]);
    }
    return EXIT_SUCCESS;
}
