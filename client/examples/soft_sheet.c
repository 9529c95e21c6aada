/* A client streams the vertices of a sheet that sags onto a ball. Give a URL to run it on a service.
 * cc soft_sheet.c $(pkg-config --cflags --libs collizone) */
#include <collizone/collizone.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CELLS = 16,
    ROW = CELLS + 1
};

static cz_error error;
static double vertices[ROW * ROW][3];
static uint32_t triangles[CELLS * CELLS][6];

static void check(cz_status status)
{
    if (status != CZ_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* A square of 2 m that hangs from its edges. A simulator would put its own vertices here. */
static void sag(double depth)
{
    for (int row = 0; row < ROW; row++) {
        for (int column = 0; column < ROW; column++) {
            double *vertex = vertices[row * ROW + column];
            vertex[0] = 2.0 * column / CELLS - 1;
            vertex[1] = 2.0 * row / CELLS - 1;
            vertex[2] = -depth * (1 - vertex[0] * vertex[0]) * (1 - vertex[1] * vertex[1]);
        }
    }
}

static cz_id add_sheet_and_ball(cz_world *world)
{
    for (uint32_t cell = 0; cell < CELLS * CELLS; cell++) {
        static const uint32_t corners[6] = {0, 1, ROW + 1, 0, ROW + 1, ROW};
        for (int i = 0; i < 6; i++) {
            triangles[cell][i] = cell / CELLS * ROW + cell % CELLS + corners[i];
        }
    }
    sag(0);
    cz_shape_def shapes[2];
    cz_body_def bodies[2];
    for (int i = 0; i < 2; i++) {
        cz_shape_def_init(&shapes[i], sizeof shapes[i]);
        cz_body_def_init(&bodies[i], sizeof bodies[i]);
    }
    shapes[0].type = CZ_SHAPE_MESH;
    shapes[0].vertices = vertices[0];
    shapes[0].vertex_count = sizeof vertices / sizeof *vertices;
    shapes[0].triangles = triangles[0];
    shapes[0].triangle_count = 2 * sizeof triangles / sizeof *triangles;
    shapes[0].thickness = 0.01;
    shapes[1].type = CZ_SHAPE_SPHERE;
    shapes[1].radius = 0.3;
    cz_id ids[2];
    check(cz_shapes_add(world, shapes, 2, sizeof *shapes, ids, &error));
    bodies[0].shape = ids[0];
    bodies[1].shape = ids[1];
    bodies[1].motion = CZ_MOTION_STATIC;
    bodies[1].pose.position[2] = -0.5;
    check(cz_bodies_add(world, bodies, 2, sizeof *bodies, ids, &error));
    return ids[0];
}

int main(int argc, char **argv)
{
    cz_service_def where;
    cz_service_def_init(&where, sizeof where);
    where.url = argc > 1 ? argv[1] : NULL;
    cz_service *service = NULL;
    cz_world *world = NULL;
    check(cz_service_open(&where, &service, &error));
    check(cz_world_create(service, NULL, &world, &error));
    cz_id sheet = add_sheet_and_ball(world);

    cz_deform_def deformation;
    cz_deform_def_init(&deformation, sizeof deformation);
    deformation.count = 1;
    deformation.ids = &sheet;
    deformation.vertex_counts = (const size_t[]){sizeof vertices / sizeof *vertices};
    deformation.vertices = vertices[0];
    for (int tick = 0; tick < 13; tick++) {
        sag(0.02 * tick);
        check(cz_bodies_deform(world, &deformation, &error));
        cz_report *report = NULL;
        check(cz_world_step(world, &report, &error));
        if (cz_report_count(report)) {
            printf("tick %d: %u points, the deepest %.3f m in, on triangle %u\n", tick,
                   cz_report_point_starts(report)[1], -cz_report_distances(report)[0],
                   cz_report_features(report)[0]);
        }
        cz_report_free(report);
    }
    cz_world_close(world);
    cz_service_close(service);
}
