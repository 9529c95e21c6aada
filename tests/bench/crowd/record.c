/* Drops the crowd's shapes into bins under Collizone's dynamics, and records how they settle once they have
 * landed. Prints a line of JSON that describes the recording. */
#include <collizone/collizone.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/vec3.h"
#include "tests/bench/common/program.h"
#include "tests/bench/crowd/pile.h"
#include "tests/bench/crowd/scene.h"

enum {
    CELLS_ACROSS = 12, /* the bodies start in a grid, whose cells are wider than any but a cone's corners */
    FALLING_TICKS = 220,
    PLANES = 5
};

static void add_bin(cz_world *world)
{
    static const cz_pose poses[PLANES] = {
        {{0, 0, 0}, {0, 0, 0, 1}},
        {{0, 0, 0}, {0, 1, 0, 1}},
        {{0, 0, 0}, {-1, 0, 0, 1}},
        {{CROWD_BIN_SIDE, 0, 0}, {0, -1, 0, 1}},
        {{0, CROWD_BIN_SIDE, 0}, {1, 0, 0, 1}},
    };
    cz_shape_def plane = {.struct_size = sizeof plane, .type = CZ_SHAPE_PLANE};
    cz_body_def side;
    cz_body_def_init(&side, sizeof side);
    side.motion = CZ_MOTION_STATIC;
    bench_check(cz_shapes_add(world, &plane, 1, sizeof plane, &side.shape, &bench_error));
    for (size_t i = 0; i < PLANES; i++) {
        side.id = CROWD_HEAP_BODIES + 1 + i;
        side.pose = poses[i];
        bench_check(cz_bodies_add(world, &side, 1, sizeof side, NULL, &bench_error));
    }
}

/* The cells are shuffled, so that neither a body's shape nor its index tells where it is. */
static void add_bodies(cz_world *world, const cz_shape_def *defs, cz_random *random)
{
    cz_id shapes[CROWD_SHAPES];
    bench_check(cz_shapes_add(world, defs, CROWD_SHAPES, sizeof *defs, shapes, &bench_error));
    cz_body_def *bodies = bench_allocate(CROWD_HEAP_BODIES, sizeof *bodies);
    for (uint32_t i = 0; i < CROWD_HEAP_BODIES; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].id = i + 1;
        bodies[i].shape = shapes[i % CROWD_SHAPES];
        bodies[i].motion = CZ_MOTION_DYNAMIC;
        uint32_t cell[3] = {i % CELLS_ACROSS, i / CELLS_ACROSS % CELLS_ACROSS,
                            i / CELLS_ACROSS / CELLS_ACROSS};
        cz_pose pose;
        for (size_t axis = 0; axis < 3; axis++) {
            pose.position[axis] = (cell[axis] + 0.5) * CROWD_BIN_SIDE / CELLS_ACROSS;
        }
        cz_random_unit(random, pose.orientation, 4);
        cz_body_def *other = &bodies[cz_random_below(random, i + 1)];
        bodies[i].pose = other->pose;
        other->pose = pose;
    }
    bench_check(cz_bodies_add(world, bodies, CROWD_HEAP_BODIES, sizeof *bodies, NULL, &bench_error));
    free(bodies);
}

/* With no sleep, so that every body has a new pose on every tick and no engine can skip one. */
static cz_world *start_heap(cz_service *service, size_t heap, const cz_shape_def *shapes, cz_random *random)
{
    char name[32];
    snprintf(name, sizeof name, "heap-%zu", heap);
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = name;
    def.sleep = false;
    cz_world *world = NULL;
    bench_check(cz_world_create(service, &def, &world, &bench_error));
    add_bodies(world, shapes, random);
    add_bin(world);
    return world;
}

/* All at once, to use every core. */
static void step_heaps(cz_world *const *worlds)
{
    for (size_t heap = 0; heap < CROWD_HEAPS; heap++) {
        bench_check(cz_world_step_start(worlds[heap], &bench_error));
    }
    for (size_t heap = 0; heap < CROWD_HEAPS; heap++) {
        bench_check(cz_world_step_finish(worlds[heap], INFINITY, NULL, &bench_error));
    }
}

static void read_poses(cz_world *world, cz_pose *poses)
{
    cz_bodies *bodies = NULL;
    bench_check(cz_bodies_read(world, &bodies, &bench_error));
    for (size_t i = 0; i < CROWD_HEAP_BODIES; i++) {
        memcpy(poses[i].position, cz_bodies_positions(bodies) + 3 * i, sizeof poses->position);
        memcpy(poses[i].orientation, cz_bodies_orientations(bodies) + 4 * i, sizeof poses->orientation);
    }
    cz_bodies_free(bodies);
}

static void print_motion(crowd_pile_frame *frames, size_t count)
{
    double *steps = bench_allocate(count - 1, sizeof *steps);
    double height = 0;
    for (size_t frame = 1; frame < count; frame++) {
        for (size_t heap = 0; heap < CROWD_HEAPS; heap++) {
            for (size_t i = 0; i < CROWD_HEAP_BODIES; i++) {
                cz_vec3 now = cz_vec3_load(frames[frame][heap][i].position);
                cz_vec3 before = cz_vec3_load(frames[frame - 1][heap][i].position);
                steps[frame - 1] += cz_length(cz_sub(now, before)) / (CROWD_HEAPS * CROWD_HEAP_BODIES);
                height = fmax(height, now.z);
            }
        }
    }
    printf("{\"height\": %.3f, \"mean_steps\": ", height);
    bench_print_numbers(steps, count - 1);
    puts("}");
    free(steps);
}

static void record(uint32_t seed, crowd_pile_frame *frames, size_t count)
{
    cz_random random = {seed};
    cz_shape_def shapes[CROWD_SHAPES];
    for (int i = 0; i < CROWD_SHAPES; i++) {
        shapes[i] = bench_shape_draw(i, &random);
    }
    cz_service *service = NULL;
    bench_check(cz_service_open(NULL, &service, &bench_error));
    cz_world *worlds[CROWD_HEAPS];
    for (size_t heap = 0; heap < CROWD_HEAPS; heap++) {
        worlds[heap] = start_heap(service, heap, shapes, &random);
    }
    for (size_t tick = 0; tick < FALLING_TICKS; tick++) {
        step_heaps(worlds);
    }
    for (size_t frame = 0; frame < count; frame++) {
        step_heaps(worlds);
        for (size_t heap = 0; heap < CROWD_HEAPS; heap++) {
            read_poses(worlds[heap], frames[frame][heap]);
        }
    }
    for (size_t heap = 0; heap < CROWD_HEAPS; heap++) {
        cz_world_close(worlds[heap]);
    }
    cz_service_close(service);
    for (int i = 0; i < CROWD_SHAPES; i++) {
        bench_shape_free(&shapes[i]);
    }
}

int main(int count, char **arguments)
{
    if (count < 2 || count > 4) {
        bench_fail("expected FILE [TICKS [SEED]]");
    }
    uint32_t ticks = count > 2 ? bench_read_number("TICKS", arguments[2]) : 16;
    crowd_pile_header header = {.magic = CROWD_PILE_MAGIC,
                                .seed = count > 3 ? bench_read_number("SEED", arguments[3]) : 1,
                                .frames = 1 + CROWD_WARM_UP_TICKS + ticks};
    crowd_pile_frame *frames = bench_allocate(header.frames, sizeof *frames);
    bench_file file = bench_open(arguments[1], "wb");
    record(header.seed, frames, header.frames);
    bench_write(file, &header, 1, sizeof header);
    bench_write(file, frames, header.frames, sizeof *frames);
    bench_close(file);
    print_motion(frames, header.frames);
    free(frames);
    return EXIT_SUCCESS;
}
