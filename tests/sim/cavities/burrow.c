#include "tests/sim/cavities/burrow.h"

#include "client/scene/volumes/stock.h"
#include "tests/support/cavity/surfaces.h"

cz_volume_draft cz_burrow_grid(uint32_t x, uint32_t y, uint32_t z)
{
    cz_error error;
    cz_volume_draft draft = {0};
    ck_assert_ok(cz_stock_grid((double[]){x, y, z}, (uint32_t[]){x, y, z}, false, &draft, &error));
    return draft;
}

cz_body_def cz_burrow_cavity(cz_lab *lab, const cz_volume_draft *draft)
{
    cz_volume volume = cz_volume_of(draft);
    cz_cells_def cells = {sizeof cells,   volume.cell_count, volume.kinds,
                          volume.corners, volume.obstacles,  volume.obstacle_count};
    cz_shape_def shape = {.struct_size = sizeof shape,
                          .type = CZ_SHAPE_CAVITY,
                          .vertices = volume.vertices,
                          .vertex_count = volume.vertex_count,
                          .cells = &cells};
    return cz_lab_mesh(lab, shape, (cz_vec3){0, 0, 0});
}

cz_body_def cz_burrow_mobile(cz_lab *lab, cz_shape_type type, const cz_vec3 *vertices, size_t count,
                             cz_vec3 position)
{
    cz_shape_def shape = {.struct_size = sizeof shape,
                          .type = type,
                          .radius = 0.01,
                          .vertices = &vertices->x,
                          .vertex_count = count,
                          .triangles = cz_cube_triangles,
                          .triangle_count = 12};
    cz_body_def def = cz_lab_mesh(lab, shape, position);
    def.friction = 0;
    return def;
}

cz_mobile_def cz_burrow_settings(cz_id cavity, cz_mobile_model model)
{
    cz_mobile_def def;
    cz_mobile_def_init(&def, sizeof def);
    def.cavity = cavity;
    def.model = model;
    return def;
}

cz_status cz_burrow_carve(const cz_lab *lab, cz_id cavity, cz_carving_kind kind, const uint32_t *cells,
                          size_t count, const uint32_t *loop, cz_error *error)
{
    cz_carving_def def = {sizeof def, cavity, kind, cells, count, loop, loop ? 4 : 0, false};
    return cz_cavity_carve(lab->world, &def, error);
}

cz_vec3 cz_burrow_vertex(cz_lab *lab, cz_id id, size_t vertex)
{
    cz_error error;
    cz_lab_body body = cz_lab_read(lab, id);
    cz_bodies *bodies = NULL;
    ck_assert_ok(cz_bodies_read(lab->world, &bodies, &error));
    size_t row = 0;
    while (cz_bodies_ids(bodies)[row] != id) {
        row++;
    }
    size_t count = 0;
    const double *vertices = cz_bodies_vertices(bodies, row, &count);
    ck_assert_uint_lt(vertex, count);
    cz_vec3 place = cz_add(body.position, cz_rotate(&body.rotation, cz_vec3_load(vertices + 3 * vertex)));
    cz_bodies_free(bodies);
    return place;
}
