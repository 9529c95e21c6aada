/* A mark is the number of an element. On a cylinder or cone it goes on to name a point of that element's rim:
 * one bit for the sign of x, and six for the tangent of half its angle from the x axis. */
#include "server/collision/convex/cage.h"

#include <stddef.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/collision/convex/floats.h"

#define RIM_SIDE 2
#define RIM_STEP_SHIFT 2
#define RIM_STEPS 32 /* to a quarter turn */

/* As a share of the pair's size: over twice as far as rounding to floats can move a vertex. */
#define VERTEX_ROUNDING 4e-6

/* The error of a face's volume, as a share of the sum of two edges' squares. The difference holds the origin,
 * so no vertex is more than two sizes from it. */
#define VOLUME_ROUNDING 2e-6F

/* Below this, the square of a volume would underflow. */
#define LEAST_VOLUME 1e-12F

CZ_INLINE uint16_t seal_of(const cz_cage *cage)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t words[5];
    uint16_t rest;
    memcpy(words, cage->corners, sizeof words);
    memcpy(&rest, (const uint8_t *)cage->corners + sizeof words, sizeof rest);
    uint64_t sum = ((uint64_t)rest << 4 | cage->last) * odd;
    uint64_t factor = odd;
    for (size_t i = 0; i < CZ_COUNT_OF(words); i++) {
        factor *= odd;
        sum += (words[i] ^ words[i] >> 32) * factor;
    }
    return (uint16_t)(sum >> 48);
}

CZ_INLINE bool is_whole(const cz_cage *cage)
{
    uint16_t seal;
    memcpy(&seal, cage->seal, sizeof seal);
    return cage->last >= 3 && seal_of(cage) == seal;
}

CZ_INLINE unsigned face_count(const cz_cage *cage)
{
    return 2U * cage->last - 2;
}

/* The size where the mark has the bit, and else its negative. */
CZ_INLINE cz_floats signed_by_bit(cz_floats size, cz_integers marks, int bit)
{
    return (cz_floats)((cz_integers)size ^ (-(~marks >> bit & 1) & INT32_MIN));
}

CZ_INLINE cz_floats3 rough_hull_points(const cz_hull *hull, const uint8_t *marks)
{
    cz_floats rows[4];
    for (int i = 0; i < 4; i++) {
        rows[i] =
            cz_floats_join(*(const cz_four_floats *)hull->rough_vertices[marks[i] & hull->rough_mask],
                           *(const cz_four_floats *)hull->rough_vertices[marks[i + 4] & hull->rough_mask]);
    }
    cz_floats xy[2] = {__builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13),
                       __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13)};
    cz_floats z[2] = {__builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15),
                      __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15)};
    return (cz_floats3){__builtin_shufflevector(xy[0], xy[1], 0, 1, 8, 9, 4, 5, 12, 13),
                        __builtin_shufflevector(xy[0], xy[1], 2, 3, 10, 11, 6, 7, 14, 15),
                        __builtin_shufflevector(z[0], z[1], 0, 1, 8, 9, 4, 5, 12, 13)};
}

/* The points of all the marks, times `unit`. */
CZ_INLINE void rough_points(const cz_convex *shape, const uint8_t *marks, double unit, cz_floats3 *points)
{
    if (shape->core == CZ_CORE_HULL) {
        cz_floats scale = cz_floats_all((float)(shape->diameter * unit));
        for (size_t i = 0; i < 2; i++) {
            cz_floats3 found = rough_hull_points(&shape->hull, &marks[CZ_FLOATS * i]);
            points[i] = (cz_floats3){found.x * scale, found.y * scale, found.z * scale};
        }
        return;
    }
    cz_floats3 half = cz_floats3_all(cz_scale(shape->half, unit));
    if (!cz_core_is_curved(shape)) {
        int z_bit = shape->core == CZ_CORE_BOX ? 2 : 0;
        for (size_t i = 0; i < 2; i++) {
            cz_integers bits = cz_integers_of_bytes(&marks[CZ_FLOATS * i]);
            points[i] = (cz_floats3){signed_by_bit(half.x, bits, 0), signed_by_bit(half.y, bits, 1),
                                     signed_by_bit(half.z, bits, z_bit)};
        }
        return;
    }
    int32_t pointed = shape->core == CZ_CORE_CONE;
    for (size_t i = 0; i < 2; i++) {
        cz_integers bits = cz_integers_of_bytes(&marks[CZ_FLOATS * i]);
        cz_floats tangent =
            (cz_floats_of_integers(bits >> RIM_STEP_SHIFT) + (0.5F - RIM_STEPS)) * (1.0F / RIM_STEPS);
        cz_floats scale = (cz_floats)((cz_integers)half.x & ((bits & pointed) - 1)) / (1 + tangent * tangent);
        points[i] = (cz_floats3){signed_by_bit((1 - tangent * tangent) * scale, bits, 1), 2 * tangent * scale,
                                 signed_by_bit(half.z, bits, 0)};
    }
}

CZ_INLINE cz_floats3 pick(const cz_floats3 *points, cz_integers indices)
{
    return (cz_floats3){cz_floats_pick(points[0].x, points[1].x, indices),
                        cz_floats_pick(points[0].y, points[1].y, indices),
                        cz_floats_pick(points[0].z, points[1].z, indices)};
}

CZ_INLINE cz_floats where(cz_integers chosen, cz_floats then, cz_floats otherwise)
{
    return (cz_floats)((chosen & (cz_integers)then) | (~chosen & (cz_integers)otherwise));
}

/* The cage's vertices in units of the pair's size. */
CZ_INLINE void rough_vertices(const cz_convex_pair *pair, const cz_cage *cage, cz_vec3 apex, double unit,
                              cz_floats3 *vertices)
{
    static const cz_integers numbers[2] = {{1, 2, 3, 4, 5, 6, 7, 8}, {9, 10, 11, 12, 13, 14, 15, 16}};
    cz_floats3 on_b[2];
    rough_points(pair->a, cage->marks[0], unit, vertices);
    rough_points(pair->b, cage->marks[1], unit, on_b);
    cz_floats3 offset = cz_floats3_all(cz_scale(pair->offset, unit));
    cz_floats3 rough_apex = cz_floats3_all(cz_scale(apex, unit));
    const cz_vec3 *row = pair->rotation.row;
    for (int i = 0; i < 2; i++) {
        cz_floats3 turned = {cz_floats3_dot(cz_floats3_all(row[0]), on_b[i]),
                             cz_floats3_dot(cz_floats3_all(row[1]), on_b[i]),
                             cz_floats3_dot(cz_floats3_all(row[2]), on_b[i])};
        cz_floats3 points = cz_floats3_sub(cz_floats3_sub(vertices[i], offset), turned);
        cz_integers is_apex = ((numbers[i] ^ (int32_t)cage->apex) - 1) >> 31;
        vertices[i] =
            (cz_floats3){where(is_apex, rough_apex.x, points.x), where(is_apex, rough_apex.y, points.y),
                         where(is_apex, rough_apex.z, points.z)};
    }
}

CZ_INLINE unsigned vertices_above(const cz_floats *heights, float level)
{
    return cz_floats_above(heights[0], cz_floats_all(level)) |
           cz_floats_above(heights[1], cz_floats_all(level)) << CZ_FLOATS;
}

/* Each face must turn away from the origin beyond the depth, or else lie so high along the normal that it is
 * nearer than the depth only in directions that the answer has cleared. If a vertex lies behind the origin,
 * such a surface winds round it, and so every other direction leaves it beyond the depth. */
bool cz_cage_proves(const cz_convex_pair *pair, const cz_cage *cage, const cz_local_answer *answer)
{
    if (!is_whole(cage)) {
        return false;
    }
    double unit = 1 / pair->size;
    double depth = -answer->separation.gap * unit;
    double cosine = cz_apex_cosine(answer);
    cz_floats3 vertices[2];
    rough_vertices(pair, cage, cz_apex(answer), unit, vertices);
    cz_floats3 normal = cz_floats3_all(answer->separation.normal);
    cz_floats heights[2] = {cz_floats3_dot(vertices[0], normal), cz_floats3_dot(vertices[1], normal)};
    cz_integers high =
        (cz_integers){0} + (int32_t)vertices_above(heights, (float)(depth * cosine + 2 * VERTEX_ROUNDING));
    unsigned behind = ~vertices_above(heights, (float)-VERTEX_ROUNDING) & ((2U << cage->last) - 1);

    cz_floats wanted = cz_floats_all((float)((depth + VERTEX_ROUNDING) * (depth + VERTEX_ROUNDING)));
    uint32_t sound = UINT32_MAX << face_count(cage);
    for (unsigned first = 0; first < face_count(cage); first += CZ_FLOATS) {
        cz_integers corners[3];
        for (size_t i = 0; i < 3; i++) {
            int32_t word;
            memcpy(&word,
                   (const uint8_t *)cage + offsetof(cz_cage, corners) + i * sizeof cage->corners[0] +
                       first / 2,
                   sizeof word);
            corners[i] = ((cz_integers){0} + word) >> (cz_integers){0, 4, 8, 12, 16, 20, 24, 28} & 15;
        }
        cz_floats3 corner = pick(vertices, corners[2]);
        cz_floats3 one = cz_floats3_sub(pick(vertices, corners[0]), corner);
        cz_floats3 other = cz_floats3_sub(pick(vertices, corners[1]), corner);
        cz_floats3 area = cz_floats3_cross(one, other);
        cz_floats volume = cz_floats3_dot(area, corner) -
                           VOLUME_ROUNDING * (cz_floats3_dot(one, one) + cz_floats3_dot(other, other));
        unsigned beyond = cz_floats_above(volume, cz_floats_all(LEAST_VOLUME)) &
                          cz_floats_above(volume * volume, wanted * cz_floats3_dot(area, area));
        cz_integers is_high = high >> corners[0] & high >> corners[1] & high >> corners[2] & 1;
        sound |= (beyond | cz_floats_above(cz_floats_of_integers(is_high), cz_floats_all(0))) << first;
    }
    return sound == UINT32_MAX && behind;
}

CZ_INLINE cz_vec3 marked_point(const cz_convex *shape, uint32_t mark, uint32_t *element)
{
    if (!cz_core_is_curved(shape)) {
        *element = CZ_MIN(mark, shape->element_count - 1);
        return cz_element_centre(shape, *element);
    }
    *element = mark & 1;
    double tangent = ((mark >> RIM_STEP_SHIFT) + (0.5 - RIM_STEPS)) * (1.0 / RIM_STEPS);
    double scale = shape->half.x * (shape->core == CZ_CORE_CONE ? 1 - *element : 1) / (1 + tangent * tangent);
    return (cz_vec3){cz_signed_by_bit((1 - tangent * tangent) * scale, mark >> 1), 2 * tangent * scale,
                     cz_signed_by_bit(shape->half.z, mark)};
}

bool cz_cage_unpack(const cz_convex_pair *pair, const cz_cage *cage, cz_cage_mesh *mesh, cz_vertex *vertices)
{
    if (!is_whole(cage)) {
        return false;
    }
    mesh->vertex_count = cage->last + 1U;
    mesh->face_count = face_count(cage);
    mesh->apexes = (1U << cage->apex >> 1) & ((2U << cage->last) - 1);
    for (unsigned i = 0; i < mesh->vertex_count; i++) {
        cz_vertex *vertex = &vertices[i];
        vertex->on_a = marked_point(pair->a, cage->marks[0][i], &vertex->element_a);
        cz_vec3 on_b = marked_point(pair->b, cage->marks[1][i], &vertex->element_b);
        vertex->point = cz_sub(vertex->on_a, cz_pair_from_b(pair, on_b));
    }
    for (size_t two = 0; 2 * two < mesh->face_count; two++) {
        for (int i = 0; i < 3; i++) {
            mesh->corners[2 * two][i] = CZ_MIN(cage->corners[i][two] & 15, cage->last);
            mesh->corners[2 * two + 1][i] = CZ_MIN(cage->corners[i][two] >> 4, cage->last);
        }
    }
    return true;
}

CZ_INLINE uint8_t mark_of(const cz_convex *shape, uint32_t element, cz_vec3 point)
{
    if (!cz_core_is_curved(shape)) {
        return (uint8_t)element;
    }
    double steps = RIM_STEPS + RIM_STEPS * point.y / (shape->half.x + fabs(point.x));
    uint32_t step = (uint32_t)cz_clamp(steps, 0, 2 * RIM_STEPS - 1);
    return (uint8_t)(element | RIM_SIDE * cz_positive_bit(point.x) | step << RIM_STEP_SHIFT);
}

void cz_cage_pack(const cz_convex_pair *pair, const cz_cage_mesh *mesh, const cz_vertex *vertices,
                  uint64_t used, cz_cage *cage)
{
    memset(cage, 0, sizeof *cage);
    uint8_t numbers[64];
    unsigned count = 0;
    for (; used; used &= used - 1, count++) {
        int index = __builtin_ctzll(used);
        const cz_vertex *vertex = &vertices[index];
        cz_vec3 on_b =
            cz_unrotate(&pair->rotation, cz_sub(cz_sub(vertex->on_a, vertex->point), pair->offset));
        cage->marks[0][count] = mark_of(pair->a, vertex->element_a, vertex->on_a);
        cage->marks[1][count] = mark_of(pair->b, vertex->element_b, on_b);
        numbers[index] = (uint8_t)count;
        if (mesh->apexes >> index & 1) {
            cage->apex = (count + 1) & 15;
        }
    }
    cage->last = (count - 1) & 15;
    for (size_t two = 0; 2 * two < mesh->face_count; two++) {
        for (int i = 0; i < 3; i++) {
            cage->corners[i][two] =
                (uint8_t)(numbers[mesh->corners[2 * two][i]] | numbers[mesh->corners[2 * two + 1][i]] << 4);
        }
    }
    uint16_t seal = seal_of(cage);
    memcpy(cage->seal, &seal, sizeof seal);
}
