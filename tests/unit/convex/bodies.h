/* Seeded bodies and pairs, most of them awkward on purpose. */
#ifndef CZ_TESTS_UNIT_CONVEX_BODIES_H
#define CZ_TESTS_UNIT_CONVEX_BODIES_H

#include "server/collision/dispatch.h"
#include "tests/support/random.h"

#define TEST_MAX_VERTICES 400

/* The definition's `vertices` is not set, so that a body can be copied. */
typedef struct test_body {
    cz_shape_def def;
    double vertices[3 * TEST_MAX_VERTICES];
    cz_pose pose;
} test_body;

typedef enum test_family {
    FAMILY_ORDINARY, /* about one unit across, at any angle and depth */
    FAMILY_ALIGNED,  /* round sizes and places, and quarter turns: ties everywhere */
    FAMILY_TILTED,   /* the same, nudged by 1e-14 to 1e-2 */
    FAMILY_COAXIAL,  /* on one axis or one centre, or nearly */
    FAMILY_SLENDER,  /* needles, discs and leaves, to 1e-7 */
    FAMILY_UNEQUAL,  /* sizes that differ by up to 1e6 */
    FAMILY_FLAT,     /* no thickness at all, often in one plane */
    FAMILY_ROUND,    /* nearly balls, nearly concentric */
    FAMILY_KISSING,  /* aligned, and 1e-10 to 1e-6 from touching, where a normal is mostly rounding */
    FAMILY_COUNT
} test_family;

void test_random_body(cz_random *random, test_family family, cz_shape_type type, test_body *body);

/* Some pairs are then moved until they touch or nearly do, scaled, or taken far from the origin. */
void test_random_pair(cz_random *random, test_family family, cz_shape_type a, cz_shape_type b,
                      test_body pair[2]);

void test_scale_body(test_body *body, double factor);

/* Turns the body about the world's origin. */
void test_turn_body(test_body *body, const double *quaternion);

/* NULL if memory has run out. */
cz_geometry *test_build(const test_body *body);

/* Builds both shapes and asks once, with no hint. */
bool test_contact(const test_body *a, const test_body *b, double margin, cz_contact *contact);

#endif
