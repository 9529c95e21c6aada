/* Particles that fall and bounce in cavities: what their walks cost, and a peer's tests of the same segments.
 * It prints a JSON object. Its arguments are "column", "vessel FILE", or "grid SIDE PERCENT_OF_OBSTACLES". */
#include <stdlib.h>
#include <string.h>

#include "client/scene/volumes/gmsh.h"
#include "client/scene/volumes/stock.h"
#include "server/collision/cavity/walk.h"
#include "tests/bench/cavities/peer.h"
#include "tests/bench/common/program.h"
#include "tests/support/random.h"

enum {
    PARTICLES = 1000,
    STEPS = 1000,
    /* The engines take turns of so many steps, so that each finds its own data in the cache. */
    TURN = 100
};

/* In the mean width of a cell, and steps. */
#define TOP_SPEED 0.1
#define GRAVITY 0.001
#define TURNING 0.01

/* Bullet counts a hit that is just beside a triangle, so times agree only so far. */
#define SAME_TIME 1e-6

typedef struct swarm {
    cz_walker walker;
    double width;
    cz_berth berths[PARTICLES];
    cz_vec3 velocities[PARTICLES];
    cz_vec3 segments[TURN][PARTICLES][2];
    double times[TURN][PARTICLES], peer_times[TURN][PARTICLES];
} swarm;

static void make_volume(int count, char **arguments, cz_volume_draft *draft, cz_random *random)
{
    if (count == 2 && strcmp(arguments[1], "column") == 0) {
        bench_check(cz_stock_grid((double[]){5, 5, 28}, (uint32_t[]){5, 5, 28}, false, draft, &bench_error));
    } else if (count == 3 && strcmp(arguments[1], "vessel") == 0) {
        cz_gmsh_elements elements = {0};
        bench_check(cz_gmsh_read(arguments[2], draft, &elements, &bench_error));
        cz_array_free(&elements);
    } else if (count == 4 && strcmp(arguments[1], "grid") == 0) {
        uint32_t side = bench_read_number("the side", arguments[2]);
        uint32_t percent = strcmp(arguments[3], "0") == 0 ? 0 : bench_read_number("the share", arguments[3]);
        bench_check(cz_stock_grid((double[]){side, side, side}, (uint32_t[]){side, side, side}, false, draft,
                                  &bench_error));
        for (uint32_t cell = 1; cell < draft->kinds.count; cell++) {
            if (cz_random_below(random, 100) < percent && !cz_array_push(&draft->obstacles, cell)) {
                bench_fail("out of memory");
            }
        }
    } else {
        bench_fail("expected column, vessel FILE, or grid SIDE PERCENT");
    }
}

/* The edge of a cube with the mean volume of a cell. */
static double mean_width(const cz_cavity *cavity)
{
    double volume = 0;
    for (uint32_t tile = 0; tile < cavity->tiles.count; tile++) {
        cz_vec3 t[3];
        cz_dart_triangle(cavity, tile * CZ_DARTS_A_TILE, t);
        volume += cz_dot(t[0], cz_cross(t[1], t[2])) / 6;
    }
    return cbrt(volume / (double)cavity->cells.count);
}

static void scatter(swarm *all, cz_random *random)
{
    const cz_cavity *cavity = all->walker.cavity;
    all->width = mean_width(cavity);
    for (size_t i = 0; i < PARTICLES;) {
        uint32_t cell = cz_random_below(random, (uint32_t)cavity->cells.count);
        double heading[3];
        cz_random_unit(random, heading, 3);
        all->berths[i] = cz_berth_at_centre(cavity, cell);
        all->velocities[i] = cz_scale(cz_vec3_load(heading), TOP_SPEED * all->width);
        i += !cavity->cells.items[cell].obstacle;
    }
}

/* Only the walks, and the times of their hits, are on the clock. */
static double walk_all(swarm *all, int step)
{
    const cz_cavity *cavity = all->walker.cavity;
    cz_vec3(*segments)[2] = all->segments[step % TURN];
    double *times = all->times[step % TURN];
    cz_vec3 down = {sin(TURNING * step), 0.3 * sin(2 * TURNING * step), -cos(TURNING * step)};
    for (size_t i = 0; i < PARTICLES; i++) {
        cz_vec3 velocity = cz_add_scaled(all->velocities[i], down, GRAVITY * all->width);
        all->velocities[i] = cz_scale(velocity, fmin(TOP_SPEED * all->width / cz_length(velocity), 1));
        segments[i][0] = all->berths[i].position;
        segments[i][1] = cz_add(segments[i][0], all->velocities[i]);
    }
    cz_dart walls[PARTICLES];
    double start = bench_cpu_ms();
    for (size_t i = 0; i < PARTICLES; i++) {
        if (i + 2 * CZ_BERTHS_AHEAD < PARTICLES) {
            cz_berths_fetch(cavity, &all->berths[i + CZ_BERTHS_AHEAD], &all->berths[i + 2 * CZ_BERTHS_AHEAD]);
        }
        bool hit = cz_walk(&all->walker, &all->berths[i], segments[i][1], &walls[i]) == CZ_WALK_COLLISION;
        times[i] = hit ? cz_walk_time(cavity, segments[i][0], segments[i][1], walls[i]) : 1;
    }
    double took = bench_cpu_ms() - start;
    for (size_t i = 0; i < PARTICLES; i++) {
        if (times[i] < 1) {
            cz_vec3 normal = cz_dart_normal(cavity, walls[i]);
            all->velocities[i] =
                cz_add_scaled(all->velocities[i], normal, -2 * cz_dot(all->velocities[i], normal));
        }
    }
    return took;
}

static size_t list_walls(const cz_cavity *cavity, int *corners)
{
    size_t count = 0;
    for (size_t i = 0; i < cavity->tiles.count; i++) {
        const cz_tile *tile = &cavity->tiles.items[i];
        for (size_t k = 0; tile->wall && !cavity->cells.items[tile->cell].obstacle && k < 3; k++) {
            corners[count++] = (int)tile->corners[k];
        }
    }
    return count / 3;
}

int main(int count, char **arguments)
{
    cz_random random = {1};
    cz_volume_draft draft = {0};
    make_volume(count, arguments, &draft, &random);
    cz_volume volume = cz_volume_of(&draft);
    cz_cavity cavity;
    double start = bench_cpu_ms();
    bench_check(cz_cavity_build(&volume, &cavity, &bench_error));
    double build_ms = bench_cpu_ms() - start;
    int *corners = bench_allocate(cavity.tiles.count, sizeof(int[3]));
    size_t wall_count = list_walls(&cavity, corners);
    walls_peer *peer = walls_peer_create(draft.vertices.items, volume.vertex_count, corners, wall_count);
    swarm *all = bench_allocate(1, sizeof *all);
    all->walker.cavity = &cavity;
    scatter(all, &random);

    double own_ms = 0;
    double peer_ms = 0;
    size_t hits = 0;
    size_t differences = 0;
    for (int step = 0; step < STEPS; step++) {
        own_ms += walk_all(all, step);
        if (step % TURN == TURN - 1) {
            start = bench_cpu_ms();
            walls_peer_cast(peer, &all->segments[0][0]->x, TURN * PARTICLES, all->peer_times[0]);
            peer_ms += bench_cpu_ms() - start;
            for (size_t i = 0; i < TURN * PARTICLES; i++) {
                double time = all->times[i / PARTICLES][i % PARTICLES];
                hits += time < 1;
                differences += peer && fabs(time - all->peer_times[i / PARTICLES][i % PARTICLES]) > SAME_TIME;
            }
        }
    }
    double moves = (double)PARTICLES * STEPS;
    size_t bytes = cavity.tiles.count * sizeof(cz_tile) + cavity.cells.count * sizeof(cz_cavity_cell) +
                   cavity.vertices.count * sizeof(cz_vec3);
    printf("{\"cells\": %zu, \"walls\": %zu, \"build_ms\": %g, \"bytes\": %zu, \"tests\": %g, \"hit\": %g, "
           "\"ns\": %g, \"peer_ns\": %g, \"differ\": %g}\n",
           volume.cell_count, wall_count, build_ms, bytes, (double)all->walker.tests / moves,
           (double)hits / moves, 1e6 * own_ms / moves, peer ? 1e6 * peer_ms / moves : 0,
           (double)differences / moves);
    walls_peer_free(peer);
    cz_walker_free(&all->walker);
    free(all);
    free(corners);
    cz_cavity_free(&cavity);
    cz_volume_draft_free(&draft);
    return 0;
}
