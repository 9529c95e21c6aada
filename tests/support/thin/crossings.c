/* Every pair of primitives, by the exact swept test, with none of the step's own searching. */
#include "server/collision/swept/primitives.h"
#include "tests/support/thin/rigs.h"

/* A vertex, an edge or a triangle. A mesh's have CZ_NONE for particles. */
typedef struct mover {
    cz_extent extent;
    uint32_t count, particles[3];
    cz_vec3 start[3], end[3];
} mover;

typedef CZ_ARRAY(mover) movers;

static void add(movers *all, const cz_rig *rig, const cz_vec3 *from, const uint32_t *indices, uint32_t count)
{
    mover made = {.extent = {from[indices[0]], from[indices[0]]}, .count = count};
    for (uint32_t k = 0; k < count; k++) {
        made.particles[k] = rig ? indices[k] : CZ_NONE;
        made.start[k] = from[indices[k]];
        made.end[k] = rig ? rig->particles.items[indices[k]].position : made.start[k];
        made.extent = cz_extent_join(made.extent, cz_extent_join((cz_extent){made.start[k], made.start[k]},
                                                                 (cz_extent){made.end[k], made.end[k]}));
    }
    cz_test_require_memory(cz_array_push(&all[count - 1], made));
}

static bool cross(const mover *a, const mover *b)
{
    cz_vec3 start[4];
    cz_vec3 end[4];
    for (uint32_t k = 0; k < 4; k++) {
        start[k] = k < a->count ? a->start[k] : b->start[k - a->count];
        end[k] = k < a->count ? a->end[k] : b->end[k - a->count];
        for (uint32_t other = 0; k < a->count && other < b->count; other++) {
            if (a->particles[k] == b->particles[other]) {
                return false;
            }
        }
    }
    cz_strike strike;
    return cz_primitives_hit(a->count == 2 ? CZ_SWEEP_EDGE_EDGE : CZ_SWEEP_VERTEX_TRIANGLE, start, end, 0,
                             &strike);
}

static size_t count_between(const movers *a, const movers *b)
{
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++) {
        for (size_t k = a == b ? i + 1 : 0; k < b->count; k++) {
            count += cz_extents_meet(&a->items[i].extent, &b->items[k].extent) &&
                     cross(&a->items[i], &b->items[k]);
        }
    }
    return count;
}

size_t cz_test_count_crossings(const cz_rig *rig, const cz_vec3 *before)
{
    movers own[3] = {0};
    movers fixed[3] = {0};
    for (uint32_t i = 0; i < rig->particles.count; i++) {
        add(own, rig, before, &i, 1);
    }
    for (size_t i = 0; i < rig->edges.count; i++) {
        add(own, rig, before, rig->edges.items[i].ends, 2);
    }
    for (size_t i = 0; i < rig->faces.count; i++) {
        add(own, rig, before, rig->faces.items[i].corners, 3);
    }
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        const cz_octree *mesh = rig->obstacles.items[i].skin.octree;
        for (size_t k = 0; mesh && k < 3 * mesh->extents.count; k++) {
            const uint32_t side[] = {mesh->corners[k], mesh->corners[k - k % 3 + (k + 1) % 3]};
            add(fixed, NULL, mesh->vertices, side, 1);
            add(fixed, NULL, mesh->vertices, side, 2);
            if (k % 3 == 0) {
                add(fixed, NULL, mesh->vertices, mesh->corners + k, 3);
            }
        }
    }
    size_t count = count_between(&own[0], &own[2]) + count_between(&own[1], &own[1]) +
                   count_between(&own[0], &fixed[2]) + count_between(&own[1], &fixed[1]) +
                   count_between(&fixed[0], &own[2]);
    for (size_t k = 0; k < 3; k++) {
        cz_array_free(&own[k]);
        cz_array_free(&fixed[k]);
    }
    return count;
}
