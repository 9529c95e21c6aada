/* Two primitives, of which at least one is thin: how near they are, and whether they get nearer than a floor.
 */
#ifndef CZ_DYNAMICS_THIN_PAIRS_H
#define CZ_DYNAMICS_THIN_PAIRS_H

#include "server/dynamics/thin/rig.h"

typedef enum cz_pairing {
    CZ_VERTEX_FACE,
    CZ_EDGE_EDGE,
    /* The second is an obstacle's. */
    CZ_VERTEX_TRIANGLE,
    CZ_EDGE_SIDE,
    CZ_FACE_CORNER,
    CZ_VERTEX_PART,
    CZ_EDGE_PART,
    CZ_FACE_PART
} cz_pairing;

/* The particles of the first primitive. */
static inline uint32_t cz_pairing_own_count(cz_pairing pairing)
{
    return pairing < CZ_VERTEX_TRIANGLE ? pairing + 1 : (pairing - CZ_VERTEX_TRIANGLE) % 3 + 1;
}

enum {
    CZ_OBSTACLE_SHIFT = 35
};

typedef struct cz_thin_pair {
    uint64_t key[2]; /* see cz_thin_pair_of */
    double thickness;
    double distance; /* at the start, between the bare primitives */
    cz_vec3 normal;  /* then, from the first point to the last */
} cz_thin_pair;

/* `first` and `second` are indices of the kinds that the pairing names. A side is its lower vertex times
 * 2^32, plus its higher one. */
static inline cz_thin_pair cz_thin_pair_of(cz_pairing pairing, uint32_t obstacle, uint32_t first,
                                           uint64_t second, double thickness)
{
    return (cz_thin_pair){
        {(uint64_t)(obstacle + 1) << CZ_OBSTACLE_SHIFT | (uint64_t)first << 3 | pairing, second},
        thickness,
        0,
        {0, 0, 0}};
}

static inline cz_pairing cz_pairing_of(const uint64_t *key)
{
    return (cz_pairing)(key[0] & 7);
}

static inline bool cz_thin_pair_has_obstacle(const cz_thin_pair *pair)
{
    return pair->key[0] >> CZ_OBSTACLE_SHIFT;
}

void cz_thin_pair_parties(const cz_rig *rig, const uint64_t *key, uint32_t *parties);

/* With the particles that have the largest shares in the touch. */
cz_snag cz_thin_pair_snag(const cz_rig *rig, const cz_thin_pair *pair, const cz_touch *touch);

/* Fills in its distance and normal, and `touch` unless that is NULL. False if it is farther than `reach`. */
bool cz_thin_pair_measure(const cz_rig *rig, cz_thin_pair *pair, double reach, cz_touch *touch);

/* For two thin primitives, their distance in their charts; infinite unless they are of one body. */
double cz_thin_pair_kinship(const cz_rig *rig, const cz_thin_pair *pair);

/* Whether a measured pair comes within `floor`, which is under its distance, on the way to the try's end. If
 * so, `touch` is of that moment. */
bool cz_thin_pair_dips(const cz_rig *rig, const cz_thin_pair *pair, double floor, cz_touch *touch);

#endif
