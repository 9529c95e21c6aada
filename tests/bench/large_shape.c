/* How long one world's ticks stall while another is given a large mesh.
 *
 *   large_shape URL TRIANGLES
 *
 * Two bystanders tick without a pause: one only moves a body, and one also adds a small shape for each tick.
 * It prints the longest time between two of their reports, while the mesh loads and in a quiet second before.
 */
#include <collizone/collizone.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/common/program.h"

typedef enum phase {
    WARMING,
    QUIET,
    LOADING,
    OVER
} phase;

static _Atomic phase now;

typedef struct client {
    cz_service *service;
    cz_world *world;
    bool adds_shapes;
    pthread_t thread;
    double longest_ms[OVER];
} client;

static void open_world(client *self, const char *url, const char *name)
{
    cz_service_def service;
    cz_service_def_init(&service, sizeof service);
    service.url = url;
    bench_check(cz_service_open(&service, &self->service, &bench_error));
    cz_world_def world;
    cz_world_def_init(&world, sizeof world);
    world.name = name;
    world.spread = true; /* so that all share every worker */
    bench_check(cz_world_create(self->service, &world, &self->world, &bench_error));
}

static void close_world(client *self)
{
    cz_world_close(self->world);
    cz_service_close(self->service);
}

static cz_id add_shape(client *self, const cz_shape_def *def)
{
    cz_id id = 0;
    bench_check(cz_shapes_add(self->world, def, 1, sizeof *def, &id, &bench_error));
    return id;
}

static void add_body(client *self, const cz_shape_def *shape)
{
    cz_body_def body;
    cz_body_def_init(&body, sizeof body);
    body.shape = add_shape(self, shape);
    bench_check(cz_bodies_add(self->world, &body, 1, sizeof body, NULL, &bench_error));
}

static void step(client *self)
{
    cz_report *report = NULL;
    bench_check(cz_world_step(self->world, &report, &bench_error));
    cz_report_free(report);
}

static void check_with_ray(client *self)
{
    cz_ray_def ray;
    cz_ray_def_init(&ray, sizeof ray);
    ray.count = 1;
    ray.origins = (double[]){0.5, 0.25, 2};
    ray.directions = (double[]){0, 0, -1};
    cz_hits *hits = NULL;
    bench_check(cz_search_rays(self->world, &ray, &hits, &bench_error));
    if (cz_hits_count(hits) != 1) {
        bench_fail("a ray goes through the mesh");
    }
    cz_hits_free(hits);
}

static const cz_shape_def ball = {sizeof ball, CZ_SHAPE_SPHERE, .radius = 1};

static void *keep_ticking(void *context)
{
    client *self = context;
    add_body(self, &ball);
    for (phase during = WARMING; (during = now) != OVER;) {
        double start = bench_wall_ms();
        if (self->adds_shapes) {
            add_shape(self, &ball);
        }
        cz_move_def move = {sizeof move, 1, &(cz_id){1}, .positions = (double[]){sin(start), 0, 0}};
        bench_check(cz_bodies_move(self->world, &move, &bench_error));
        step(self);
        during = now == LOADING ? LOADING : during;
        self->longest_ms[during] = fmax(self->longest_ms[during], bench_wall_ms() - start);
        usleep(1000);
    }
    return NULL;
}

/* A rippled square. */
static cz_shape_def make_mesh(uint32_t wanted)
{
    size_t cells = (size_t)ceil(sqrt(wanted / 2.0));
    size_t side = cells + 1;
    double(*vertices)[3] = bench_allocate(side * side, sizeof *vertices);
    uint32_t(*triangles)[6] = bench_allocate(cells * cells, sizeof *triangles);
    for (size_t row = 0, at = 0; row < side; row++) {
        for (size_t column = 0; column < side; column++, at++) {
            vertices[at][0] = (double)column;
            vertices[at][1] = (double)row;
            vertices[at][2] = sin(0.3 * (double)column) * cos(0.2 * (double)row);
            const size_t corners[6] = {at, at + 1, at + side + 1, at, at + side + 1, at + side};
            for (size_t i = 0; row < cells && column < cells && i < 6; i++) {
                triangles[row * cells + column][i] = (uint32_t)corners[i];
            }
        }
    }
    return (cz_shape_def){sizeof(cz_shape_def),      CZ_SHAPE_MESH,
                          .vertices = vertices[0],   .vertex_count = side * side,
                          .triangles = triangles[0], .triangle_count = 2 * cells * cells};
}

int main(int count, char **arguments)
{
    if (count != 3) {
        bench_fail("expected URL TRIANGLES");
    }
    cz_shape_def mesh = make_mesh(bench_read_number("TRIANGLES", arguments[2]));
    client bystanders[2] = {{.adds_shapes = false}, {.adds_shapes = true}};
    client loader = {0};
    open_world(&loader, arguments[1], "large-shape");
    for (size_t i = 0; i < 2; i++) {
        open_world(&bystanders[i], arguments[1], i ? "adding" : "moving");
        if (pthread_create(&bystanders[i].thread, NULL, keep_ticking, &bystanders[i]) != 0) {
            bench_fail("cannot start a thread");
        }
    }
    usleep(200 * 1000);
    now = QUIET;
    sleep(1);
    now = LOADING;
    double start = bench_wall_ms();
    add_body(&loader, &mesh);
    step(&loader);
    check_with_ray(&loader);
    double load_ms = bench_wall_ms() - start;
    close_world(&loader);
    usleep(300 * 1000); /* freeing it takes time too */
    now = OVER;
    for (size_t i = 0; i < 2; i++) {
        pthread_join(bystanders[i].thread, NULL);
        close_world(&bystanders[i]);
    }
    printf("{\"triangles\": %zu, \"load_ms\": %.0f, \"moving\": {\"quiet_ms\": %.1f, \"loading_ms\": %.1f}, "
           "\"adding\": {\"quiet_ms\": %.1f, \"loading_ms\": %.1f}}\n",
           mesh.triangle_count, load_ms, bystanders[0].longest_ms[QUIET], bystanders[0].longest_ms[LOADING],
           bystanders[1].longest_ms[QUIET], bystanders[1].longest_ms[LOADING]);
    free((void *)mesh.vertices);
    free((void *)mesh.triangles);
    return EXIT_SUCCESS;
}
