/* One soup as a rigid mesh and as a deformed one under each accelerator. Any failure here fails the test. */
#ifndef CZ_TESTS_UNIT_DEFORMED_SPECIMENS_H
#define CZ_TESTS_UNIT_DEFORMED_SPECIMENS_H

#include <string.h>

#include "server/collision/mesh/deformed.h"
#include "server/collision/mesh/soft.h"
#include "server/collision/mesh/tri_shape.h"
#include "server/collision/sites.h"
#include "server/collision/swept/slide.h"
#include "tests/support/random.h"
#include "tests/support/soups.h"
#include "tests/support/test.h"

enum {
    CZ_ACCELERATORS = 2
};

typedef struct cz_specimen {
    cz_soup soup;
    double *vertices; /* for the test to write, and the soup's at first */
    double radius;
    cz_geometry *rigid[CZ_ACCELERATORS], *soft[CZ_ACCELERATORS];
} cz_specimen;

/* It takes the soup. */
cz_specimen cz_specimen_make(cz_soup soup, double thickness);
void cz_specimen_update(const cz_specimen *specimen);
void cz_specimen_free(cz_specimen *specimen);

cz_tri cz_specimen_triangle(const cz_specimen *specimen, size_t index);

/* A sheet with a triangle twice over, one that overlaps others in their plane, a needle and a point. */
cz_soup cz_awkward_sheet(uint32_t cells, double side);

/* Takes the soup, and gives each triangle vertices of its own. */
cz_soup cz_unwelded(cz_soup soup);

cz_geometry *cz_test_build(cz_shape_def def);
cz_pose cz_test_pose(cz_random *random, double spread);
cz_pose cz_test_place(double x, double y, double z);

cz_sites cz_test_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                       const cz_pose *pose_b, double margin);

/* Bit for bit. */
void cz_assert_same_sites(const cz_sites *expected, const cz_sites *got);

#endif
