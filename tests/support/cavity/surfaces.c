#include "tests/support/cavity/surfaces.h"

const uint32_t cz_cube_triangles[36] = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                                        2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5};

bool cz_wire_cube(double side, cz_wiring *wiring)
{
    double vertices[24];
    for (int i = 0; i < 24; i++) {
        vertices[i] = (i / 3 >> i % 3 & 1) ? side / 2 : -side / 2;
    }
    return cz_wiring_build(vertices, 8, false, cz_cube_triangles, 12, wiring);
}

bool cz_wire_ring(double radius, double thickness, uint32_t along, uint32_t round, cz_wiring *wiring)
{
    size_t count = (size_t)along * round;
    double *vertices = cz_allocate(count, sizeof(double[3]));
    uint32_t *triangles = cz_allocate(count, sizeof(uint32_t[6]));
    for (uint32_t i = 0; vertices && triangles && i < count; i++) {
        uint32_t section = i / round;
        double u = 2 * M_PI * section / along;
        double v = 2 * M_PI * (i % round) / round;
        double out = radius + thickness * cos(v);
        cz_vec3_store(vertices + 3 * i, (cz_vec3){out * cos(u), out * sin(u), thickness * sin(v)});
        uint32_t up = section * round + (i + 1) % round;
        uint32_t cell[6] = {i, (i + round) % count, (up + round) % count, i, (up + round) % count, up};
        for (int k = 0; k < 6; k++) {
            triangles[6 * i + k] = cell[k];
        }
    }
    bool built =
        vertices && triangles && cz_wiring_build(vertices, count, false, triangles, 2 * count, wiring);
    cz_free(vertices);
    cz_free(triangles);
    return built;
}
