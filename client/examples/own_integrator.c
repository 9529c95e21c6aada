/* Two processes each move a ball with an integrator of their own. The service only tells them the force
 * between the balls, and since that is equal and opposite, their momenta keep their sum.
 *
 *   collizone serve &
 *   example_own_integrator tcp://127.0.0.1:7460 left &
 *   example_own_integrator tcp://127.0.0.1:7460 right */
#include <collizone/collizone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cz_error error;

static void check(cz_status status)
{
    if (status != CZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

enum {
    TICKS = 100
};

typedef struct ball {
    double mass, position[3], velocity[3];
    cz_id id;
} ball;

/* Whoever comes first makes the world. Its first tick waits for both. */
static cz_world *enter(cz_service *service)
{
    cz_world *world = NULL;
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.name = "billiards";
    def.drivers = 2;
    cz_status status = cz_world_create(service, &def, &world, &error);
    if (status == CZ_ERROR_EXISTS) {
        cz_join_def join;
        cz_join_def_init(&join, sizeof join);
        join.name = def.name;
        status = cz_world_join(service, &join, &world, &error);
    }
    check(status);
    return world;
}

static void add(cz_world *world, ball *ours)
{
    cz_shape_def shape;
    cz_shape_def_init(&shape, sizeof shape);
    shape.type = CZ_SHAPE_SPHERE;
    shape.radius = 0.2;
    cz_body_def body;
    cz_body_def_init(&body, sizeof body);
    check(cz_shapes_add(world, &shape, 1, sizeof shape, &body.shape, &error));
    body.mass = ours->mass; /* it stays kinematic, and is told its load */
    body.friction = 0;      /* so it never turns */
    body.restitution = 0.5;
    memcpy(body.pose.position, ours->position, sizeof ours->position);
    memcpy(body.velocity, ours->velocity, sizeof ours->velocity);
    check(cz_bodies_add(world, &body, 1, sizeof body, &ours->id, &error));
}

/* A load is the mean force over the tick, so it is taken as constant. */
static void integrate(ball *ours, const double *force, double dt)
{
    for (int axis = 0; axis < 3; axis++) {
        double gain = force[axis] / ours->mass * dt;
        ours->position[axis] += (ours->velocity[axis] + gain / 2) * dt;
        ours->velocity[axis] += gain;
    }
}

static void step(cz_world *world, ball *ours)
{
    cz_report *report = NULL;
    check(cz_world_step(world, &report, &error));
    for (size_t i = 0; i < cz_report_load_count(report); i++) {
        if (cz_report_load_ids(report)[i] == ours->id) {
            integrate(ours, cz_report_load_forces(report) + 3 * i, cz_world_settings(world)->dt);
        }
    }
    cz_report_free(report);
}

static void publish(cz_world *world, const ball *ours)
{
    cz_move_def move;
    cz_move_def_init(&move, sizeof move);
    move.count = 1;
    move.ids = &ours->id;
    move.positions = ours->position;
    move.velocities = ours->velocity;
    check(cz_bodies_move(world, &move, &error));
}

static void print_momentum(const char *when, const ball *ours)
{
    const double *v = ours->velocity;
    printf("momentum %s: %.12f %.12f %.12f\n", when, ours->mass * v[0], ours->mass * v[1], ours->mass * v[2]);
}

int main(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[2], "left") != 0 && strcmp(argv[2], "right") != 0)) {
        fprintf(stderr, "usage: %s URL left|right\n", argv[0]);
        return EXIT_FAILURE;
    }
    ball left = {.mass = 1, .position = {-0.5, 0, 0}, .velocity = {1, 0, 0}};
    ball right = {.mass = 3, .position = {0.5, 0.1, 0}, .velocity = {-0.5, 0, 0}};
    ball *ours = strcmp(argv[2], "left") == 0 ? &left : &right;

    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.url = argv[1];
    cz_service *service = NULL;
    check(cz_service_open(&where, &service, &error));
    cz_world *world = enter(service);
    add(world, ours);
    print_momentum("before", ours);
    for (int tick = 0; tick < TICKS; tick++) {
        publish(world, ours);
        step(world, ours);
    }
    print_momentum("after", ours);
    cz_world_close(world);
    cz_service_close(service);
}
