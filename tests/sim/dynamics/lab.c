#include "tests/sim/dynamics/lab.h"

cz_world_def cz_lab_settings(void)
{
    cz_world_def def;
    cz_world_def_init(&def, sizeof def);
    def.spread = true;
    return def;
}

cz_world_def cz_lab_weightless(void)
{
    cz_world_def def = cz_lab_settings();
    def.gravity[2] = 0;
    return def;
}

cz_lab cz_lab_open(cz_world_def settings, uint32_t workers)
{
    cz_error error;
    cz_lab lab = {.sim = cz_sim_create(workers, workers)};
    lab.service = cz_sim_connect(lab.sim);
    ck_assert_ok(cz_world_create(lab.service, &settings, &lab.world, &error));
    return lab;
}

void cz_lab_close(cz_lab *lab)
{
    cz_report_free(lab->report);
    cz_world_close(lab->world);
    cz_service_close(lab->service);
    cz_sim_free(lab->sim);
}

cz_body_def cz_lab_def(cz_lab *lab, cz_shape_type type, cz_vec3 sizes, cz_vec3 position)
{
    cz_error error;
    cz_shape_def shape;
    cz_shape_def_init(&shape, sizeof shape);
    shape.type = type;
    shape.radius = sizes.x;
    shape.length = sizes.y;
    cz_vec3_store(shape.size, sizes);
    cz_vec3_store(shape.radii, sizes);
    /* A lopsided hull, whose centre of mass is not its origin. */
    double corners[] = {0, 0, 0, sizes.x, 0, 0, 0, sizes.y, 0, 0, 0, sizes.z, sizes.x, sizes.y, sizes.z / 3};
    shape.vertices = corners;
    shape.vertex_count = CZ_COUNT_OF(corners) / 3;
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    ck_assert_ok(cz_shapes_add(lab->world, &shape, 1, sizeof shape, &def.shape, &error));
    def.motion = CZ_MOTION_DYNAMIC;
    cz_vec3_store(def.pose.position, position);
    return def;
}

cz_body_def cz_lab_ball(cz_lab *lab, double radius, cz_vec3 position)
{
    return cz_lab_def(lab, CZ_SHAPE_SPHERE, (cz_vec3){radius, 0, 0}, position);
}

cz_body_def cz_lab_cube(cz_lab *lab, double edge, cz_vec3 position)
{
    return cz_lab_def(lab, CZ_SHAPE_BOX, (cz_vec3){edge, edge, edge}, position);
}

cz_body_def cz_lab_floor(cz_lab *lab)
{
    cz_body_def def = cz_lab_def(lab, CZ_SHAPE_PLANE, (cz_vec3){0}, (cz_vec3){0});
    def.motion = CZ_MOTION_STATIC;
    return def;
}

void cz_lab_turn(cz_body_def *def, cz_vec3 axis, double degrees)
{
    cz_vec3_store(def->pose.orientation, cz_scale(axis, sin(degrees * M_PI / 360) / cz_length(axis)));
    def->pose.orientation[3] = cos(degrees * M_PI / 360);
}

cz_id cz_lab_add(cz_lab *lab, cz_body_def def)
{
    cz_error error;
    cz_id id = 0;
    ck_assert_ok(cz_bodies_add(lab->world, &def, 1, sizeof def, &id, &error));
    return id;
}

void cz_lab_change(cz_lab *lab, cz_id id, cz_body_def def, uint32_t fields)
{
    cz_error error;
    def.id = id;
    ck_assert_ok(cz_bodies_change(lab->world, &def, 1, sizeof def, fields, &error));
}

void cz_lab_move(cz_lab *lab, cz_id id, const cz_vec3 *position, const cz_vec3 *velocity)
{
    cz_error error;
    cz_move_def move;
    cz_move_def_init(&move, sizeof move);
    move.count = 1;
    move.ids = &id;
    move.positions = (const double *)position;
    move.velocities = (const double *)velocity;
    ck_assert_ok(cz_bodies_move(lab->world, &move, &error));
}

cz_push_def cz_lab_push_of(const cz_id *id)
{
    cz_push_def push;
    cz_push_def_init(&push, sizeof push);
    push.count = 1;
    push.ids = id;
    return push;
}

void cz_lab_run(cz_lab *lab, int ticks)
{
    cz_error error;
    for (int tick = 0; tick < ticks; tick++) {
        cz_report_free(lab->report);
        ck_assert_ok(cz_sim_step(lab->sim, lab->world, &lab->report, &error));
    }
}

cz_lab_body cz_lab_read(cz_lab *lab, cz_id id)
{
    cz_error error;
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(lab->world, &bodies, &error));
    size_t row = 0;
    while (row < cz_bodies_count(bodies) && cz_bodies_ids(bodies)[row] != id) {
        row++;
    }
    ck_assert_uint_lt(row, cz_bodies_count(bodies));
    cz_lab_body body = {cz_vec3_load(cz_bodies_positions(bodies) + 3 * row),
                        cz_vec3_load(cz_bodies_velocities(bodies) + 3 * row),
                        cz_vec3_load(cz_bodies_angular_velocities(bodies) + 3 * row),
                        cz_mat3_of_quaternion(cz_bodies_orientations(bodies) + 4 * row),
                        cz_bodies_masses(bodies)[row],
                        cz_bodies_asleep(bodies)[row]};
    cz_bodies_free(bodies);
    return body;
}

int cz_lab_row(const cz_lab *lab, cz_id a, cz_id b)
{
    for (size_t row = 0; row < cz_report_count(lab->report); row++) {
        if (cz_report_a(lab->report)[row] == a && cz_report_b(lab->report)[row] == b) {
            return (int)row;
        }
    }
    return -1;
}
