/* Meshes for tests, and checks that every answer about one must pass. */
#ifndef CZ_TESTS_UNIT_MESH_SOUPS_H
#define CZ_TESTS_UNIT_MESH_SOUPS_H

#include "server/collision/sites.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

/* No two triangles share an index. A zeroed one is empty. */
typedef struct soup {
    CZ_ARRAY(cz_vec3) corners;
    double thickness;
} soup;

static const cz_pose unmoved = {.orientation[3] = 1};

static inline size_t soup_count(const soup *mesh)
{
    return mesh->corners.count / 3;
}

void soup_add(soup *mesh, cz_vec3 a, cz_vec3 b, cz_vec3 c);

/* A parallelogram in `cuts` by `cuts` cells, which faces along u x v. */
void soup_add_sheet(soup *mesh, cz_vec3 corner, cz_vec3 u, cz_vec3 v, int cuts);

/* It faces outwards, and is closed if its sizes and cuts leave no rounding. */
void soup_add_box(soup *mesh, cz_vec3 low, cz_vec3 high, int cuts);

/* Triangles in a cube of side 2 that close no volume: slivers, lines, points, repeats, fans and coplanar
 * ones. */
soup soup_random(cz_random *random, size_t count);

void soup_flip(soup *mesh, size_t triangle);

cz_geometry *build_shape(cz_shape_def def);
cz_geometry *soup_build(const soup *mesh);

/* One triangle as a convex hull, without the thickness. */
cz_geometry *soup_build_triangle(const soup *mesh, size_t triangle);

void soup_free(soup *mesh);

/* A field of random heights, and its triangles as the manual numbers them. */
cz_geometry *field_random(cz_random *random, size_t rows, size_t columns, double roughness, soup *triangles);

cz_pose pose_random(cz_random *random, double range);

/* The pose `inner` of the frame `outer`. */
cz_pose pose_within(const cz_pose *outer, cz_pose inner);

/* The sites, once they are found to be well formed, the same with and without vector code, and led by the
 * distance. */
cz_sites checked_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                       const cz_pose *pose_b, double margin);

/* COLLIZONE_ROUNDS times the usual number. */
int rounds(int usual);

void add_every_pair_tests(Suite *suite);
void add_surface_tests(Suite *suite);
void add_solid_tests(Suite *suite);

#endif
