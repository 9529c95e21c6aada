#include "tests/support/thin/rigs.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/base/error.h"
#include "server/collision/mesh/mesh.h"

const cz_fabric cz_test_cloth = {.mass = 1,
                                 .radius = 0.005,
                                 .stiffness = 100,
                                 .bending = 1e-5,
                                 .damping = 0.002,
                                 .drag = 0.5,
                                 .friction = 0.5};

static cz_error error;

static void require(cz_status status)
{
    if (status != CZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
}

void cz_test_require_memory(bool there_was_enough)
{
    require(there_was_enough ? CZ_OK : cz_fail_memory(&error));
}

cz_rig cz_test_rig(cz_response response)
{
    return (cz_rig){.gravity = {0, 0, -CZ_TEST_GRAVITY}, .response = response};
}

void cz_test_add_straight_cable(cz_rig *rig, cz_vec3 from, cz_vec3 to, size_t count, const cz_fabric *fabric)
{
    cz_vec3 *points = cz_allocate(count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        points[i] = cz_add_scaled(from, cz_sub(to, from), (double)i / (double)(count - 1));
    }
    require(cz_rig_add_cable(rig, points, count, fabric, &error));
    cz_free(points);
}

/* Two triangles for each cell between rows of `columns` points. */
static uint32_t *grid_corners(uint32_t rows, uint32_t columns)
{
    uint32_t *corners = cz_allocate(6 * (size_t)rows * columns, sizeof *corners);
    uint32_t *next = corners;
    for (uint32_t at = 0; at < (rows - 1) * columns; at++) {
        const uint32_t cell[] = {at, at + 1, at + columns + 1, at, at + columns + 1, at + columns};
        for (size_t k = 0; at % columns + 1 < columns && k < 6; k++) {
            *next++ = cell[k];
        }
    }
    return corners;
}

static size_t grid_triangles(uint32_t rows, uint32_t columns)
{
    return 2 * (size_t)(rows - 1) * (columns - 1);
}

void cz_test_add_grid(cz_rig *rig, cz_vec3 corner, cz_vec3 across, cz_vec3 along, uint32_t side,
                      const cz_fabric *fabric)
{
    cz_vec3 *points = cz_allocate((size_t)side * side, sizeof *points);
    for (uint32_t row = 0; row < side; row++) {
        for (uint32_t column = 0; column < side; column++) {
            points[row * side + column] = cz_add_scaled(cz_add_scaled(corner, across, column / (side - 1.0)),
                                                        along, row / (side - 1.0));
        }
    }
    uint32_t *corners = grid_corners(side, side);
    require(cz_rig_add_sheet(rig, points, NULL, (size_t)side * side, corners, grid_triangles(side, side),
                             fabric, &error));
    cz_free(corners);
    cz_free(points);
}

static cz_obstacle *add_obstacle(cz_rig *rig, cz_obstacle obstacle)
{
    obstacle.pose.orientation[3] = 1;
    obstacle.friction = 0.5;
    cz_test_require_memory(cz_array_push(&rig->obstacles, obstacle));
    return &rig->obstacles.items[rig->obstacles.count - 1];
}

cz_obstacle *cz_test_add_convex(cz_rig *rig, cz_shape_def def, cz_vec3 position)
{
    cz_geometry *geometry = NULL;
    def.struct_size = sizeof def;
    require(cz_geometry_build(&def, &geometry, &error));
    cz_obstacle_part *part = cz_allocate(1, sizeof *part);
    *part = (cz_obstacle_part){geometry, {.orientation[3] = 1}};
    return add_obstacle(
        rig,
        (cz_obstacle){.parts = part, .part_count = 1, .pose.position = {position.x, position.y, position.z}});
}

cz_obstacle *cz_test_add_floor(cz_rig *rig)
{
    return cz_test_add_convex(rig, (cz_shape_def){.type = CZ_SHAPE_PLANE}, (cz_vec3){0, 0, 0});
}

cz_obstacle *cz_test_add_mesh(cz_rig *rig, const cz_shape_def *def)
{
    cz_mesh *mesh = cz_allocate(1, sizeof *mesh);
    cz_octree *octree = cz_allocate(1, sizeof *octree);
    cz_test_require_memory(cz_mesh_build(mesh, def) &&
                           cz_octree_build(octree, mesh->vertices, mesh->triangles->corners,
                                           def->triangle_count, cz_octree_depth_for(def->triangle_count)));
    return add_obstacle(rig, (cz_obstacle){.skin = {.mesh = mesh, .octree = octree}});
}

cz_obstacle *cz_test_add_pulley(cz_rig *rig, double radius, uint32_t around, uint32_t across)
{
    cz_vec3 *points = cz_allocate((size_t)(around + 1) * (across + 1), sizeof *points);
    for (uint32_t row = 0; row <= around; row++) {
        for (uint32_t column = 0; column <= across; column++) {
            double side = 2.0 * column / across - 1;
            double reach = radius * (1 + 0.2 * side * side);
            double angle = 2 * M_PI * (row % around) / around;
            points[row * (across + 1) + column] =
                (cz_vec3){reach * cos(angle), 0.25 * radius * side, reach * sin(angle)};
        }
    }
    uint32_t *corners = grid_corners(around + 1, across + 1);
    cz_shape_def def = {.vertices = (double *)points,
                        .vertex_count = (size_t)(around + 1) * (across + 1),
                        .triangles = corners,
                        .triangle_count = grid_triangles(around + 1, across + 1)};
    cz_obstacle *pulley = cz_test_add_mesh(rig, &def);
    cz_free(corners);
    cz_free(points);
    return pulley;
}

/* The rim is a sine that is wrapped once around the vessel, and 4 m long. */
void cz_test_add_intestine(cz_rig *rig)
{
    enum {
        ROWS = 4,
        COLUMNS = 100,
        WAVES = 5
    };
    cz_vec3 points[ROWS * COLUMNS];
    for (int column = 0; column < COLUMNS; column++) {
        double share = column / (COLUMNS - 1.0);
        double angle = 1.8 * M_PI * share;
        cz_vec3 root = {0.02 * cos(angle), 0.02 * sin(angle), 0.1 * (share - 0.5)};
        cz_vec3 rim = {0.17 * cos(angle), 0.17 * sin(angle), 0.19 * sin(2 * M_PI * WAVES * share)};
        for (int row = 0; row < ROWS; row++) {
            points[row * COLUMNS + column] = cz_add_scaled(root, cz_sub(rim, root), row / (ROWS - 1.0));
        }
    }
    uint32_t *corners = grid_corners(ROWS, COLUMNS);
    const cz_fabric sheet = {.mass = 0.3, .radius = 0.005, .stiffness = 50, .damping = 0.002, .drag = 2};
    const cz_fabric tube = {
        .mass = 1.2, .radius = 0.02, .stiffness = 200, .bending = 1e-4, .damping = 0.002, .drag = 2};
    require(cz_rig_add_sheet(rig, points, NULL, CZ_COUNT_OF(points), corners, grid_triangles(ROWS, COLUMNS),
                             &sheet, &error));
    require(cz_rig_add_cable(rig, points + (size_t)(ROWS - 1) * COLUMNS, COLUMNS, &tube, &error));
    cz_free(corners);
    /* The chart is the strip unrolled. */
    double length = 0;
    for (int column = 0; column < COLUMNS; column++) {
        const cz_vec3 *rim = &points[(ROWS - 1) * COLUMNS + column];
        length += column ? cz_length(cz_sub(rim[0], rim[-1])) : 0;
        for (int row = 0; row < ROWS; row++) {
            rig->particles.items[row * COLUMNS + column].chart = (cz_vec3){length, 0.05 * row, 0};
        }
        rig->particles.items[column].pinned = true;
    }
    uint32_t into[(ROWS + 1) * COLUMNS];
    for (uint32_t i = 0; i < CZ_COUNT_OF(into); i++) {
        into[i] = i < CZ_COUNT_OF(points) ? i : i - COLUMNS;
    }
    cz_rig_sew(rig, into);
    rig->detector = CZ_DETECTOR_TRACKED;
}

bool cz_test_is_crossed(cz_rig *rig)
{
    cz_snag snag;
    cz_test_require_memory(cz_rig_find_crossing(rig, &snag));
    return snag.parties[0] != CZ_NONE;
}

void cz_test_free_rig(cz_rig *rig)
{
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        const cz_obstacle *obstacle = &rig->obstacles.items[i];
        cz_mesh *mesh = (cz_mesh *)obstacle->skin.mesh;
        if (mesh) {
            cz_octree_free((cz_octree *)obstacle->skin.octree);
            cz_free((void *)obstacle->skin.octree);
            cz_mesh_release(mesh);
            cz_free(mesh);
        } else {
            cz_geometry_free((cz_geometry *)obstacle->parts->geometry);
            cz_free((void *)obstacle->parts);
        }
    }
    cz_rig_free(rig);
}
