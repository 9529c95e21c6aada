#include "tests/sim/thin/loom.h"

cz_lab cz_loom_open(bool weightless)
{
    cz_world_def settings = weightless ? cz_lab_weightless() : cz_lab_settings();
    settings.dt = 0.005;
    return cz_lab_open(settings, 1);
}

cz_fabric_def cz_loom_fabric(double drag)
{
    cz_fabric_def fabric;
    cz_fabric_def_init(&fabric, sizeof fabric);
    fabric.drag = drag;
    return fabric;
}

static cz_body_def dynamic_def(cz_lab *lab, cz_shape_def shape, cz_vec3 position)
{
    cz_body_def def = cz_lab_mesh(lab, shape, position);
    def.motion = CZ_MOTION_DYNAMIC;
    def.mass = 1;
    return def;
}

cz_body_def cz_loom_cable_through(cz_lab *lab, const cz_vec3 *points, size_t count, cz_fabric_def fabric)
{
    cz_shape_def shape = {.struct_size = sizeof shape,
                          .type = CZ_SHAPE_CABLE,
                          .radius = CZ_LOOM_RADIUS,
                          .vertices = (const double *)points,
                          .vertex_count = count,
                          .fabric = &fabric};
    return dynamic_def(lab, shape, (cz_vec3){0});
}

cz_body_def cz_loom_cable(cz_lab *lab, cz_vec3 from, cz_vec3 to, size_t count, cz_fabric_def fabric)
{
    cz_vec3 points[CZ_LOOM_MOST_VERTICES];
    for (size_t i = 0; i < count; i++) {
        points[i] = cz_add_scaled(from, cz_sub(to, from), (double)i / (double)(count - 1));
    }
    return cz_loom_cable_through(lab, points, count, fabric);
}

cz_body_def cz_loom_cloth(cz_lab *lab, uint32_t cells, double side, cz_vec3 position, cz_fabric_def fabric)
{
    cz_soup sheet = cz_soup_sheet(cells, side, 0);
    cz_shape_def shape = cz_soup_def(&sheet);
    shape.type = CZ_SHAPE_CLOTH;
    shape.thickness = 2 * CZ_LOOM_RADIUS;
    shape.fabric = &fabric;
    cz_body_def def = dynamic_def(lab, shape, position);
    cz_soup_free(&sheet);
    return def;
}

static cz_pin_def pin_of(const cz_id *id, const uint32_t *vertex, const cz_id *anchor)
{
    return (cz_pin_def){
        .struct_size = sizeof(cz_pin_def), .count = 1, .ids = id, .vertices = vertex, .anchors = anchor};
}

cz_status cz_loom_try_to_pin(const cz_lab *lab, cz_id id, uint32_t vertex, cz_id anchor, const cz_vec3 *point,
                             cz_error *error)
{
    cz_pin_def pin = pin_of(&id, &vertex, &anchor);
    pin.points = (const double *)point;
    return cz_bodies_pin(lab->world, &pin, error);
}

void cz_loom_pin(const cz_lab *lab, cz_id id, uint32_t vertex, cz_id anchor, const cz_vec3 *point)
{
    cz_error error;
    ck_assert_ok(cz_loom_try_to_pin(lab, id, vertex, anchor, point, &error));
}

cz_status cz_loom_try_to_sew(const cz_lab *lab, cz_id id, uint32_t vertex, cz_id anchor,
                             uint32_t anchor_vertex, cz_error *error)
{
    cz_pin_def pin = pin_of(&id, &vertex, &anchor);
    pin.anchor_vertices = &anchor_vertex;
    return cz_bodies_pin(lab->world, &pin, error);
}

void cz_loom_unpin(const cz_lab *lab, cz_id id, uint32_t vertex)
{
    cz_error error;
    cz_pin_def pin = pin_of(&id, &vertex, NULL);
    ck_assert_ok(cz_bodies_unpin(lab->world, &pin, &error));
}

cz_id cz_loom_add_hammock(cz_lab *lab, uint32_t cells, double side, cz_vec3 position, cz_fabric_def fabric)
{
    cz_id id = cz_lab_add(lab, cz_loom_cloth(lab, cells, side, position, fabric));
    for (uint32_t corner = 0; corner < 4; corner++) {
        cz_loom_pin(lab, id, corner % 2 * cells + corner / 2 * cells * (cells + 1), 0, NULL);
    }
    return id;
}

cz_loom_places cz_loom_read(cz_lab *lab, cz_id id)
{
    cz_error error;
    cz_lab_body body = cz_lab_read(lab, id);
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(lab->world, &bodies, &error));
    size_t row = 0;
    while (cz_bodies_ids(bodies)[row] != id) {
        row++;
    }
    cz_loom_places places = {.lowest = INFINITY, .highest = -INFINITY};
    const double *vertices = cz_bodies_vertices(bodies, row, &places.count);
    ck_assert(places.count > 0 && places.count <= CZ_LOOM_MOST_VERTICES);
    for (size_t i = 0; i < places.count; i++) {
        places.at[i] = cz_add(body.position, cz_rotate(&body.rotation, cz_vec3_load(vertices + 3 * i)));
        places.lowest = fmin(places.lowest, places.at[i].z);
        places.highest = fmax(places.highest, places.at[i].z);
    }
    cz_bodies_free(bodies);
    return places;
}

uint32_t cz_loom_notice(const cz_lab *lab, cz_id id)
{
    for (size_t row = 0; row < cz_report_notice_count(lab->report); row++) {
        if (cz_report_notice_ids(lab->report)[row] == id) {
            return cz_report_notice_flags(lab->report)[row];
        }
    }
    return 0;
}

cz_vec3 cz_loom_force(const cz_lab *lab, cz_id a, cz_id b)
{
    int row = cz_lab_row(lab, CZ_MIN(a, b), CZ_MAX(a, b));
    ck_assert_int_ge(row, 0);
    return cz_scale(cz_vec3_load(cz_report_forces(lab->report) + 3 * (size_t)row), a < b ? 1 : -1);
}
