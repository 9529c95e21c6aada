#include "tests/sim/dynamics/grounds.h"

#include <stdlib.h>

#define TILE_DEPTH 0.2

double cz_relief_flat(double x, double y)
{
    (void)x, (void)y;
    return 0;
}

static size_t vertex_count(cz_plot plot)
{
    return (plot.cells + 1) * (plot.cells + 1);
}

static cz_vec3 *make_vertices(cz_plot plot, cz_vec3 shift)
{
    cz_vec3 *vertices = cz_sim_make(vertex_count(plot) * sizeof *vertices);
    for (size_t i = 0; i < vertex_count(plot); i++) {
        size_t row = i / (plot.cells + 1);
        double x = plot.width * ((double)(i % (plot.cells + 1)) / (double)plot.cells - 0.5);
        double y = plot.width * ((double)row / (double)plot.cells - 0.5);
        vertices[i] = cz_add((cz_vec3){x, y, plot.relief(x, y)}, shift);
    }
    return vertices;
}

static uint32_t *make_triangles(cz_plot plot)
{
    uint32_t side = (uint32_t)plot.cells + 1;
    uint32_t *triangles = cz_sim_make(6 * plot.cells * plot.cells * sizeof *triangles);
    for (size_t cell = 0; cell < plot.cells * plot.cells; cell++) {
        uint32_t low = (uint32_t)(cell + cell / plot.cells);
        uint32_t corners[] = {low, low + 1, low + side + 1, low, low + side + 1, low + side};
        memcpy(triangles + 6 * cell, corners, sizeof corners);
    }
    return triangles;
}

static cz_body_def def_of(cz_lab *lab, const cz_shape_def *shape, cz_motion motion)
{
    cz_error error;
    cz_body_def def;
    cz_body_def_init(&def, sizeof def);
    ck_assert_ok(cz_shapes_add(lab->world, shape, 1, sizeof *shape, &def.shape, &error));
    def.motion = motion;
    return def;
}

static cz_body_def tiles_of(cz_lab *lab, const cz_vec3 *vertices, const uint32_t *triangles, size_t count)
{
    cz_vec3 *corners = cz_sim_make(6 * count * sizeof *corners);
    cz_shape_def *parts = cz_sim_make(count * sizeof *parts);
    for (size_t i = 0; i < 3 * count; i++) {
        corners[2 * i] = corners[2 * i + 1] = vertices[triangles[i]];
        corners[2 * i + 1].z -= TILE_DEPTH;
        parts[i / 3] = (cz_shape_def){sizeof *parts, CZ_SHAPE_CONVEX, .vertices = &corners[i / 3 * 6].x,
                                      .vertex_count = 6};
    }
    cz_body_def def =
        def_of(lab, &(cz_shape_def){sizeof *parts, CZ_SHAPE_COMPOUND, .parts = parts, .part_count = count},
               CZ_MOTION_STATIC);
    free(corners);
    free(parts);
    return def;
}

cz_body_def cz_ground_def(cz_lab *lab, cz_ground ground, cz_plot plot)
{
    cz_vec3 *vertices = make_vertices(plot, (cz_vec3){0});
    uint32_t *triangles = make_triangles(plot);
    double *heights = cz_sim_make(vertex_count(plot) * sizeof *heights);
    for (size_t i = 0; i < vertex_count(plot); i++) {
        heights[i] = vertices[i].z;
    }
    cz_shape_def mesh = {sizeof mesh,
                         CZ_SHAPE_MESH,
                         .vertices = &vertices->x,
                         .vertex_count = vertex_count(plot),
                         .triangles = triangles,
                         .triangle_count = 2 * plot.cells * plot.cells};
    cz_shape_def field = {sizeof field,       CZ_SHAPE_HEIGHTFIELD,   .size = {plot.width, plot.width},
                          .heights = heights, .rows = plot.cells + 1, .columns = plot.cells + 1};
    cz_body_def def = ground == CZ_GROUND_TILES
                          ? tiles_of(lab, vertices, triangles, mesh.triangle_count)
                          : def_of(lab, ground == CZ_GROUND_FIELD ? &field : &mesh,
                                   ground == CZ_GROUND_DEFORMED ? CZ_MOTION_KINEMATIC : CZ_MOTION_STATIC);
    free(vertices);
    free(triangles);
    free(heights);
    return def;
}

cz_id cz_ground_add(cz_lab *lab, cz_ground ground, cz_plot plot)
{
    cz_id id = cz_lab_add(lab, cz_ground_def(lab, ground, plot));
    if (ground == CZ_GROUND_DEFORMED) {
        cz_ground_deform(lab, id, plot, (cz_vec3){0});
    }
    return id;
}

void cz_ground_deform(cz_lab *lab, cz_id id, cz_plot plot, cz_vec3 shift)
{
    cz_error error;
    cz_vec3 *vertices = make_vertices(plot, shift);
    cz_deform_def def = {sizeof def, 1, &id, &(size_t){vertex_count(plot)}, &vertices->x};
    ck_assert_ok(cz_bodies_deform(lab->world, &def, &error));
    free(vertices);
}

cz_body_def cz_lab_compound(cz_lab *lab, const cz_brick *bricks, size_t count, cz_vec3 position)
{
    cz_shape_def *parts = cz_sim_make(count * sizeof *parts);
    cz_pose *poses = cz_sim_make(count * sizeof *poses);
    for (size_t i = 0; i < count; i++) {
        parts[i] = (cz_shape_def){sizeof *parts, bricks[i].round ? CZ_SHAPE_SPHERE : CZ_SHAPE_BOX,
                                  .radius = bricks[i].size.x / 2};
        cz_vec3_store(parts[i].size, bricks[i].size);
        cz_vec3_store(poses[i].position, bricks[i].centre);
        poses[i].orientation[3] = 1;
    }
    cz_shape_def shape = {sizeof shape, CZ_SHAPE_COMPOUND, .parts = parts, .part_poses = poses,
                          .part_count = count};
    cz_body_def def = def_of(lab, &shape, CZ_MOTION_DYNAMIC);
    cz_vec3_store(def.pose.position, position);
    free(parts);
    free(poses);
    return def;
}
