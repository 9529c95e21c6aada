/* A cavity to test, with its oracle and one mobile. */
#ifndef CZ_TESTS_UNIT_CAVITY_DEN_H
#define CZ_TESTS_UNIT_CAVITY_DEN_H

#include <string.h>

#include "tests/support/cavity/oracle.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

/* Check's own assertions write to a pipe even when they pass, which is too slow for a million. */
#define cz_require(condition, ...)                                                                           \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            ck_abort_msg(__VA_ARGS__);                                                                       \
        }                                                                                                    \
    } while (0)

typedef enum cz_pattern {
    CZ_OF_HEXAHEDRA,
    CZ_OF_TETRAHEDRA,
    CZ_OF_ALL_KINDS
} cz_pattern;

/* A zeroed one is empty. It must not be moved once it is built. */
typedef struct cz_den {
    cz_volume_draft draft;
    cz_cavity cavity;
    cz_walker walker;
    cz_oracle oracle;
    cz_wiring wiring;
    cz_mobile mobile;
    cz_random random;
    uint32_t counts[3];
} cz_den;

/* Drafts unit boxes from the origin on. */
void cz_den_draft(cz_den *den, uint32_t x, uint32_t y, uint32_t z, cz_pattern pattern);

/* Moves the drafted vertices by up to `most`, on a lattice. Those on the outside stay in their planes. */
void cz_den_shake(cz_den *den, double most);

/* Makes obstacles of the cells in one drafted box, or of a share of all. */
void cz_den_block(cz_den *den, uint32_t x, uint32_t y, uint32_t z);
void cz_den_block_some(cz_den *den, double share);

void cz_den_build(cz_den *den);

/* A point within the boxes, on a lattice on which the oracle is exact. */
cz_vec3 cz_den_point(cz_den *den);
cz_berth cz_den_free_berth(cz_den *den);

/* Walks the berth, and holds the result to the oracle's. Returns the outcome. */
cz_outcome cz_den_check_walk(cz_den *den, cz_berth *berth, cz_vec3 target);

/* Replaces the mobile with one that is at rest at its vertices. */
void cz_den_put(cz_den *den, const cz_vec3 *vertices, size_t count, bool polyline, cz_mobile_rules rules);

/* The same for wiring that has been built. */
void cz_den_put_wired(cz_den *den, cz_vec3 offset, cz_mobile_rules rules);

static inline cz_vec3 cz_den_place(const cz_den *den, size_t vertex)
{
    return den->mobile.motes.items[vertex].berth.position;
}

static inline size_t cz_den_faults(const cz_den *den)
{
    return cz_oracle_count_faults(&den->oracle, &den->cavity, &den->mobile);
}

#define ck_assert_near(got, wanted, tolerance) ck_assert_double_le(cz_length(cz_sub(got, wanted)), tolerance)

void cz_den_free(cz_den *den);

#endif
