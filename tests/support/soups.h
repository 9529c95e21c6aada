/* Generated meshes, for tests and benchmarks. They end the program if memory runs out. */
#ifndef CZ_TESTS_SUPPORT_SOUPS_H
#define CZ_TESTS_SUPPORT_SOUPS_H

#include <collizone/types.h>
#include <math.h>
#include <stdlib.h>

typedef struct cz_soup {
    double *vertices;
    uint32_t *triangles;
    size_t vertex_count, triangle_count;
} cz_soup;

static inline cz_soup cz_soup_with_room(size_t vertices, size_t triangles)
{
    cz_soup soup = {calloc(3 * vertices, sizeof(double)), calloc(3 * triangles, sizeof(uint32_t)), 0, 0};
    if (!soup.vertices || !soup.triangles) {
        abort();
    }
    return soup;
}

static inline void cz_soup_free(cz_soup *soup)
{
    free(soup->vertices);
    free(soup->triangles);
}

static inline void cz_soup_put_vertex(cz_soup *soup, double x, double y, double z)
{
    double *vertex = soup->vertices + 3 * soup->vertex_count++;
    vertex[0] = x;
    vertex[1] = y;
    vertex[2] = z;
}

static inline void cz_soup_put_triangle(cz_soup *soup, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t *triangle = soup->triangles + 3 * soup->triangle_count++;
    triangle[0] = a;
    triangle[1] = b;
    triangle[2] = c;
}

/* A square in the plane z = 0, with 2 cells^2 triangles, and room for `spare` more and their vertices. */
static inline cz_soup cz_soup_sheet(uint32_t cells, double side, size_t spare)
{
    uint32_t row = cells + 1;
    cz_soup soup = cz_soup_with_room((size_t)row * row + 3 * spare, (size_t)2 * cells * cells + spare);
    for (uint32_t y = 0; y < row; y++) {
        for (uint32_t x = 0; x < row; x++) {
            cz_soup_put_vertex(&soup, side * ((double)x / cells - 0.5), side * ((double)y / cells - 0.5), 0);
            uint32_t at = y * row + x;
            if (x < cells && y < cells) {
                cz_soup_put_triangle(&soup, at, at + 1, at + row + 1);
                cz_soup_put_triangle(&soup, at, at + row + 1, at + row);
            }
        }
    }
    return soup;
}

/* A closed ellipsoid of 2 rings sectors triangles, which face outwards. */
static inline cz_soup cz_soup_ball(uint32_t rings, uint32_t sectors, double x, double y, double z)
{
    uint32_t pole = rings * sectors;
    cz_soup soup = cz_soup_with_room(pole + 2, (size_t)2 * pole);
    for (uint32_t ring = 0; ring < rings; ring++) {
        double down = M_PI * (ring + 1) / (rings + 1);
        for (uint32_t sector = 0; sector < sectors; sector++) {
            double round = 2 * M_PI * sector / sectors;
            cz_soup_put_vertex(&soup, x * sin(down) * cos(round), y * sin(down) * sin(round), z * cos(down));
            uint32_t at = ring * sectors + sector;
            uint32_t next = ring * sectors + (sector + 1) % sectors;
            cz_soup_put_triangle(&soup, at, next, ring ? next - sectors : pole);
            cz_soup_put_triangle(&soup, at, ring + 1 < rings ? at + sectors : pole + 1, next);
        }
    }
    cz_soup_put_vertex(&soup, 0, 0, z);
    cz_soup_put_vertex(&soup, 0, 0, -z);
    return soup;
}

static inline cz_shape_def cz_soup_def(const cz_soup *soup)
{
    return (cz_shape_def){.struct_size = sizeof(cz_shape_def),
                          .type = CZ_SHAPE_MESH,
                          .vertices = soup->vertices,
                          .vertex_count = soup->vertex_count,
                          .triangles = soup->triangles,
                          .triangle_count = soup->triangle_count};
}

/* Moves each vertex by a smooth wave of its place. */
static inline void cz_soup_ripple(const cz_soup *soup, double height, double waves, double phase,
                                  double *vertices)
{
    for (size_t i = 0; i < 3 * soup->vertex_count; i++) {
        const double *rest = soup->vertices + i / 3 * 3;
        vertices[i] = soup->vertices[i] + height * sin(waves * (rest[(i + 1) % 3] + 0.7 * rest[(i + 2) % 3]) +
                                                       phase + (double)(i % 3));
    }
}

#endif
