/* Counts a tick's work, messages and bytes in the simulated cluster, and prints the tables of
 * docs/scaling.md. Usage: scaling_model BODIES [TICKS] [--moving N] [--hot-spot] */
#include <stdlib.h>
#include <string.h>

#include "tests/bench/common/program.h"
#include "tests/bench/crowd/scene.h"
#include "tests/sim/cluster.h"

/* The model's assumptions, in seconds. docs/scaling.md says where they come from. */
#define UNIT_OF_WORK 0.16e-6
#define MESSAGE 10e-6 /* at each end */
#define HOP 50e-6
#define WIRE_BYTE 0.8e-9 /* 10 Gbit/s */
#define ROUTED_POSE 50e-9
#define COLLATED_ROW 90e-9

enum {
    PHASES_BEFORE_REPORT = 3,
    WARM_UP_TICKS = 5
};

/* Over the workers, as means over the ticks. */
typedef struct spread {
    double mean, greatest;
} spread;

typedef struct counts {
    spread work, peers, messages, bytes, seconds;
    double commands_bytes, findings_bytes, coordinator_messages, rows;
} counts;

static cz_world *create_world(cz_service *service, const crowd_scene *scene)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    cz_world *world = NULL;
    bench_check(cz_world_create(service, &def, &world, &bench_error));
    cz_id shapes[CROWD_SHAPES];
    bench_check(
        cz_shapes_add(world, scene->shapes, CROWD_SHAPES, sizeof *scene->shapes, shapes, &bench_error));
    cz_body_def *bodies = bench_allocate(scene->count, sizeof *bodies);
    for (size_t i = 0; i < scene->count; i++) {
        cz_body_def_init(&bodies[i], sizeof *bodies);
        bodies[i].shape = shapes[i % CROWD_SHAPES];
        bodies[i].pose = crowd_scene_pose(scene, i);
    }
    bench_check(cz_bodies_add(world, bodies, scene->count, sizeof *bodies, NULL, &bench_error));
    free(bodies);
    return world;
}

static void run_tick(cz_sim *sim, cz_world *world, crowd_scene *scene)
{
    crowd_scene_advance(scene);
    size_t count = scene->mover_count;
    cz_id *ids = bench_allocate(count, sizeof *ids);
    double *positions = bench_allocate(count, sizeof(double[3]));
    double *orientations = bench_allocate(count, sizeof(double[4]));
    for (size_t i = 0; i < count; i++) {
        ids[i] = scene->movers[i] + 1;
        memcpy(positions + 3 * i, scene->positions + 3 * scene->movers[i], sizeof(double[3]));
        memcpy(orientations + 4 * i, scene->orientations + 4 * scene->movers[i], sizeof(double[4]));
    }
    cz_move_def moves = {sizeof moves, .count = count, .ids = ids, .positions = positions,
                         .orientations = orientations};
    bench_check(cz_bodies_move(world, &moves, &bench_error));
    cz_report *report = NULL;
    bench_check(cz_sim_step(sim, world, &report, &bench_error));
    cz_report_free(report);
    cz_sim_settle(sim);
    free(ids);
    free(positions);
    free(orientations);
}

static void take(spread *tick, double value, const cz_sim *sim)
{
    tick->mean += value / sim->worker_count;
    tick->greatest = fmax(tick->greatest, value);
}

static counts count_tick(const cz_sim *sim)
{
    const cz_sim_flow *commands = &sim->nodes[CZ_COORDINATOR].traffic.to_workers;
    counts tick = {.commands_bytes = (double)commands->bytes,
                   .coordinator_messages = (double)commands->messages,
                   .rows = (double)sim->counts.contacts_found};
    for (cz_node id = 1; id <= sim->worker_count; id++) {
        const cz_sim_traffic *traffic = &sim->nodes[id].traffic;
        double peers = 0;
        for (cz_node peer = 1; peer <= sim->worker_count; peer++) {
            peers += traffic->has_data_for[peer];
        }
        double messages = (double)traffic->to_workers.messages;
        double bytes = (double)traffic->to_workers.bytes;
        take(&tick.work, (double)traffic->work, sim);
        take(&tick.peers, peers, sim);
        take(&tick.messages, messages, sim);
        take(&tick.bytes, bytes, sim);
        take(&tick.seconds, UNIT_OF_WORK * (double)traffic->work + 2 * MESSAGE * messages + WIRE_BYTE * bytes,
             sim);
        tick.findings_bytes += (double)traffic->to_coordinator.bytes;
        tick.coordinator_messages += (double)traffic->to_coordinator.messages;
    }
    return tick;
}

static counts measure(const crowd_options *options, uint32_t workers)
{
    crowd_scene scene;
    crowd_scene_create(&scene, options);
    cz_sim *sim = cz_sim_create(options->seed, workers);
    cz_service *service = cz_sim_connect(sim);
    cz_world *world = create_world(service, &scene);
    union {
        counts named;
        double values[sizeof(counts) / sizeof(double)];
    } mean = {0}, tick;
    for (size_t number = 0; number < WARM_UP_TICKS + options->ticks; number++) {
        sim->counts = (cz_sim_counts){0};
        for (cz_node id = 0; id <= workers; id++) {
            sim->nodes[id].traffic = (cz_sim_traffic){0};
        }
        run_tick(sim, world, &scene);
        tick.named = count_tick(sim);
        for (size_t i = 0; number >= WARM_UP_TICKS && i < CZ_COUNT_OF(mean.values); i++) {
            mean.values[i] += tick.values[i] / (double)options->ticks;
        }
    }
    cz_world_close(world);
    cz_service_close(service);
    cz_sim_free(sim);
    crowd_scene_free(&scene);
    return mean.named;
}

/* To a peer directly, or up and down the census's tree. */
static double hops_a_phase(uint32_t workers)
{
    return workers == 1 ? 0 : workers <= 4 ? 1 : workers <= 17 ? 2 : 4;
}

static double worker_time(const counts *c, uint32_t workers)
{
    return c->seconds.greatest + HOP * (2 + PHASES_BEFORE_REPORT * hops_a_phase(workers));
}

typedef struct times {
    double dealing, gathering, tick;
} times;

/* Poses are routed and then sent. Contacts cross the link and are collated while the workers go on. */
static times model(const counts *c, uint32_t workers, size_t poses, double byte_time)
{
    double routing = workers > 1 ? ROUTED_POSE * (double)poses : 0;
    double dealing = routing + MESSAGE * workers + byte_time * c->commands_bytes;
    double collating = COLLATED_ROW * c->rows + MESSAGE * (c->coordinator_messages - workers);
    double gathering = fmax(collating, byte_time * c->findings_bytes);
    return (times){dealing, gathering, dealing + fmax(worker_time(c, workers), gathering)};
}

int main(int argc, char **argv)
{
    static const uint32_t crews[] = {1, 4, 8, 16, 32, 64, 128, 256};
    crowd_options options = crowd_read_options(argc, argv);
    counts found[CZ_COUNT_OF(crews)];
    puts("| Workers | Work, thousands | Peers | Messages to peers | kB to peers | Coordinator's messages | "
         "MB out | MB in |\n"
         "|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < CZ_COUNT_OF(crews); i++) {
        counts c = found[i] = measure(&options, crews[i]);
        printf("| %u | %.1f / %.1f | %.0f / %.0f | %.0f / %.0f | %.0f / %.0f | %.0f | %.1f | %.1f |\n",
               crews[i], c.work.mean / 1e3, c.work.greatest / 1e3, c.peers.mean, c.peers.greatest,
               c.messages.mean, c.messages.greatest, c.bytes.mean / 1e3, c.bytes.greatest / 1e3,
               c.coordinator_messages, c.commands_bytes / 1e6, c.findings_bytes / 1e6);
        fflush(stdout);
    }
    puts("\n| Workers | Slowest worker, ms | Its speed-up | Dealing out, ms | Gathering, ms | Tick, ms | "
         "Speed-up | "
         "Tick at 100 Gbit/s |\n|--:|--:|--:|--:|--:|--:|--:|--:|");
    double alone = model(&found[0], 1, options.moving, WIRE_BYTE).tick;
    for (size_t i = 0; i < CZ_COUNT_OF(crews); i++) {
        times t = model(&found[i], crews[i], options.moving, WIRE_BYTE);
        double worker = worker_time(&found[i], crews[i]);
        printf("| %u | %.1f | %.1f | %.0f | %.0f | %.0f | %.1f | %.0f |\n", crews[i], 1e3 * worker,
               worker_time(&found[0], 1) / worker, 1e3 * t.dealing, 1e3 * t.gathering, 1e3 * t.tick,
               alone / t.tick, 1e3 * model(&found[i], crews[i], options.moving, WIRE_BYTE / 10).tick);
    }
    return 0;
}
