/* A node of a mesh's tree: eight oriented boxes in floats, which are tested at once (Gottschalk, Lin and
 * Manocha, "OBBTree", 1996). Both builds give the same bits. */
#ifndef CZ_COLLISION_MESH_BOXES_H
#define CZ_COLLISION_MESH_BOXES_H

#include "server/collision/convex/floats.h"

/* The boxes are tight, and these tests round. Their callers allow this share of the sum of the lengths that
 * take part: the mesh's extent, and the other thing's size and distance. */
#define CZ_BOX_ROUNDING (16 * 1.2e-7)

/* What a test of eight boxes costs. */
#define CZ_BOXES_EFFORT 4

/* A child with this bit is a leaf. */
#define CZ_LEAF 0x80000000U

typedef struct cz_boxes {
    cz_floats3 centre;
    cz_floats3 axes[3];
    cz_floats half[3]; /* negative in a lane that has no box */
    uint32_t children[CZ_FLOATS];
} cz_boxes;

typedef struct cz_obb {
    float centre[3];
    float axes[3][3];
    float half[3];
} cz_obb;

CZ_INLINE cz_floats cz_floats_abs(cz_floats a)
{
    return (cz_floats)((cz_integers)a & INT32_MAX);
}

#ifdef CZ_BUILD_AVX2

CZ_INLINE cz_floats cz_floats_max(cz_floats a, cz_floats b)
{
    return _mm256_max_ps(a, b);
}

CZ_INLINE cz_floats cz_floats_sqrt(cz_floats a)
{
    return _mm256_sqrt_ps(a);
}

#else

CZ_INLINE cz_four_floats cz_four_max(cz_four_floats a, cz_four_floats b)
{
    typedef int32_t bits __attribute__((vector_size(16)));
    bits above = a > b;
    return (cz_four_floats)((above & (bits)a) | (~above & (bits)b));
}

CZ_INLINE cz_floats cz_floats_max(cz_floats a, cz_floats b)
{
    cz_float_halves of_a = {a};
    cz_float_halves of_b = {b};
    return cz_floats_join(cz_four_max(of_a.half[0], of_b.half[0]), cz_four_max(of_a.half[1], of_b.half[1]));
}

CZ_INLINE cz_floats cz_floats_sqrt(cz_floats a)
{
    return cz_floats_join((cz_four_floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])},
                          (cz_four_floats){sqrtf(a[4]), sqrtf(a[5]), sqrtf(a[6]), sqrtf(a[7])});
}

#endif

CZ_INLINE cz_floats3 cz_floats3_of(const float *xyz)
{
    return (cz_floats3){cz_floats_all(xyz[0]), cz_floats_all(xyz[1]), cz_floats_all(xyz[2])};
}

/* A bit for each lane that has a box. */
CZ_INLINE unsigned cz_boxes_present(const cz_boxes *boxes)
{
    return cz_floats_above(cz_floats_all(0), boxes->half[0]) ^ 0xff;
}

CZ_INLINE cz_obb cz_boxes_get(const cz_boxes *boxes, int lane)
{
    const cz_floats3 *axes = boxes->axes;
    return (cz_obb){{boxes->centre.x[lane], boxes->centre.y[lane], boxes->centre.z[lane]},
                    {{axes[0].x[lane], axes[0].y[lane], axes[0].z[lane]},
                     {axes[1].x[lane], axes[1].y[lane], axes[1].z[lane]},
                     {axes[2].x[lane], axes[2].y[lane], axes[2].z[lane]}},
                    {boxes->half[0][lane], boxes->half[1][lane], boxes->half[2][lane]}};
}

/* From the other side's frame to this one's, each about its centre. */
typedef struct cz_obb_carrier {
    cz_four_floats columns[3], shift;
} cz_obb_carrier;

CZ_INLINE cz_four_floats cz_obb_carrier_turn(const cz_obb_carrier *by, const float *xyz)
{
    return by->columns[0] * xyz[0] + by->columns[1] * xyz[1] + by->columns[2] * xyz[2];
}

CZ_INLINE cz_obb cz_obb_carried(const cz_obb_carrier *by, const cz_obb *box)
{
    cz_four_floats centre = cz_obb_carrier_turn(by, box->centre) + by->shift;
    cz_four_floats x = cz_obb_carrier_turn(by, box->axes[0]);
    cz_four_floats y = cz_obb_carrier_turn(by, box->axes[1]);
    cz_four_floats z = cz_obb_carrier_turn(by, box->axes[2]);
    return (cz_obb){{centre[0], centre[1], centre[2]},
                    {{x[0], x[1], x[2]}, {y[0], y[1], y[2]}, {z[0], z[1], z[2]}},
                    {box->half[0], box->half[1], box->half[2]}};
}

CZ_INLINE cz_four_floats cz_four_floats_of(cz_vec3 v)
{
    return (cz_four_floats){(float)v.x, (float)v.y, (float)v.z};
}

/* Into each of two sides, if the second has this rotation in the first's frame, and its centre is `between`
 * from the first's. */
CZ_INLINE void cz_obb_carriers_set(cz_obb_carrier *into, const cz_mat3 *rotation, cz_vec3 between)
{
    const cz_vec3 *row = rotation->row;
    into[0] = (cz_obb_carrier){{cz_four_floats_of((cz_vec3){row[0].x, row[1].x, row[2].x}),
                                cz_four_floats_of((cz_vec3){row[0].y, row[1].y, row[2].y}),
                                cz_four_floats_of((cz_vec3){row[0].z, row[1].z, row[2].z})},
                               cz_four_floats_of(between)};
    into[1] =
        (cz_obb_carrier){{cz_four_floats_of(row[0]), cz_four_floats_of(row[1]), cz_four_floats_of(row[2])},
                         -cz_four_floats_of(cz_unrotate(rotation, between))};
}

/* How far each box reaches from its centre along a direction. */
CZ_INLINE cz_floats cz_boxes_reach(const cz_boxes *boxes, cz_floats3 direction)
{
    return cz_floats_abs(cz_floats3_dot(boxes->axes[0], direction)) * boxes->half[0] +
           cz_floats_abs(cz_floats3_dot(boxes->axes[1], direction)) * boxes->half[1] +
           cz_floats_abs(cz_floats3_dot(boxes->axes[2], direction)) * boxes->half[2];
}

/* One box against eight, with the gaps along the faces' normals. */
typedef struct cz_box_pairs {
    cz_floats turn[3][3], size[3][3]; /* the one's axes against the eight's, and those cosines' sizes */
    cz_floats from_one[3];            /* the way between the centres, along the one's axes */
    cz_floats from_eight[3];
    cz_floats half[3]; /* of the one */
    cz_floats gaps_one[3], gaps_eight[3];
} cz_box_pairs;

CZ_INLINE void cz_box_pairs_set(cz_box_pairs *pairs, const cz_boxes *boxes, const cz_obb *box)
{
    cz_floats3 between = cz_floats3_sub(boxes->centre, cz_floats3_of(box->centre));
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        cz_floats3 axis = cz_floats3_of(box->axes[i]);
        pairs->half[i] = cz_floats_all(box->half[i]);
        pairs->from_one[i] = cz_floats3_dot(between, axis);
        pairs->from_eight[i] = cz_floats3_dot(between, boxes->axes[i]);
#pragma GCC unroll 3
        for (int j = 0; j < 3; j++) {
            pairs->turn[i][j] = cz_floats3_dot(axis, boxes->axes[j]);
            pairs->size[i][j] = cz_floats_abs(pairs->turn[i][j]);
        }
    }
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        pairs->gaps_one[i] = cz_floats_abs(pairs->from_one[i]) -
                             ((pairs->half[i] + pairs->size[i][0] * boxes->half[0]) +
                              (pairs->size[i][1] * boxes->half[1] + pairs->size[i][2] * boxes->half[2]));
        pairs->gaps_eight[i] = cz_floats_abs(pairs->from_eight[i]) -
                               ((boxes->half[i] + pairs->size[0][i] * pairs->half[0]) +
                                (pairs->size[1][i] * pairs->half[1] + pairs->size[2][i] * pairs->half[2]));
    }
}

/* The greatest gap across two edges, times the sine of their angle. */
CZ_INLINE cz_floats cz_box_pairs_edge_gap(const cz_box_pairs *pairs, const cz_boxes *boxes)
{
    cz_floats greatest = cz_floats_all(-INFINITY);
#pragma GCC unroll 9
    for (int k = 0; k < 9; k++) {
        int i = k / 3;
        int j = k % 3;
        int i1 = (i + 1) % 3;
        int i2 = (i + 2) % 3;
        int j1 = (j + 1) % 3;
        int j2 = (j + 2) % 3;
        cz_floats apart = pairs->from_one[i2] * pairs->turn[i1][j] - pairs->from_one[i1] * pairs->turn[i2][j];
        cz_floats reach = (pairs->half[i1] * pairs->size[i2][j] + pairs->half[i2] * pairs->size[i1][j]) +
                          (boxes->half[j1] * pairs->size[i][j2] + boxes->half[j2] * pairs->size[i][j1]);
        greatest = cz_floats_max(cz_floats_abs(apart) - reach, greatest);
    }
    return greatest;
}

CZ_INLINE cz_floats cz_floats_max3(const cz_floats *values)
{
    return cz_floats_max(cz_floats_max(values[0], values[1]), values[2]);
}

/* A bit for each box that may come within `reach` of the other, by the fifteen separating axes. */
CZ_INLINE unsigned cz_boxes_meet(const cz_boxes *boxes, const cz_obb *box, float reach)
{
    cz_box_pairs pairs;
    cz_box_pairs_set(&pairs, boxes, box);
    cz_floats gaps = cz_floats_max(cz_floats_max3(pairs.gaps_one), cz_floats_max3(pairs.gaps_eight));
    unsigned near = cz_boxes_present(boxes) & ~cz_floats_above(gaps, cz_floats_all(reach));
    return near ? near & ~cz_floats_above(cz_box_pairs_edge_gap(&pairs, boxes), cz_floats_all(reach)) : 0;
}

CZ_INLINE cz_floats cz_floats_outside2(const cz_floats *gaps)
{
    cz_floats zero = cz_floats_all(0);
    cz_floats3 outside = {cz_floats_max(gaps[0], zero), cz_floats_max(gaps[1], zero),
                          cz_floats_max(gaps[2], zero)};
    return cz_floats3_dot(outside, outside);
}

/* No more than each box's distance from the other, and not negative. Beside the fifteen axes it tries the
 * line between the centres, which is nearly the best for boxes that are small for their distance. */
CZ_INLINE cz_floats cz_boxes_distance(const cz_boxes *boxes, const cz_obb *box)
{
    cz_box_pairs pairs;
    cz_box_pairs_set(&pairs, boxes, box);
    cz_floats length2 = cz_floats_all(1e-36F);
    cz_floats reach = cz_floats_all(0);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        length2 += pairs.from_one[i] * pairs.from_one[i];
        reach += cz_floats_abs(pairs.from_one[i]) * pairs.half[i] +
                 cz_floats_abs(pairs.from_eight[i]) * boxes->half[i];
    }
    cz_floats by_faces = cz_floats_sqrt(
        cz_floats_max(cz_floats_outside2(pairs.gaps_one), cz_floats_outside2(pairs.gaps_eight)));
    cz_floats by_centres = (length2 - cz_floats_all(1e-36F) - reach) / cz_floats_sqrt(length2);
    return cz_floats_max(cz_floats_max(by_centres, cz_box_pairs_edge_gap(&pairs, boxes)), by_faces);
}

/* The one of the given lanes, which are not none, that has the least value; the first of equals. */
CZ_INLINE int cz_least_lane(const cz_floats *values, unsigned lanes)
{
    int least = __builtin_ctz(lanes);
    for (lanes &= lanes - 1; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        least = (*values)[lane] < (*values)[least] ? lane : least;
    }
    return least;
}

#endif
