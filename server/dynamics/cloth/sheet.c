/* A sheet of triangles, with a link along each edge and a bend across each inner one. */
#include "server/base/error.h"
#include "server/base/sort.h"
#include "server/dynamics/thin/weave.h"

/* A bend whose length at rest is under this, in radians, is flat. It is far above rounding. */
#define FLAT 1e-9

/* One triangle's view of an edge. */
typedef struct side {
    uint64_t ends, opposite;
} side;

static double doubled_area(cz_vec3 a, cz_vec3 b, cz_vec3 c)
{
    return cz_length(cz_cross(cz_sub(b, a), cz_sub(c, a)));
}

/* The weights are those of Bergou, Wardetzky, Harmon, Zorin and Grinspun (2006). Their sum is zero while the
 * two triangles lie in a plane, and otherwise about the angle between them. */
static bool add_bend(cz_rig *rig, const side *sides, const cz_fabric *fabric)
{
    cz_sinew bend = {.count = 4,
                     .particles = {sides->ends >> 32, (uint32_t)sides->ends, (uint32_t)sides[0].opposite,
                                   (uint32_t)sides[1].opposite},
                     .damping = fabric->damping};
    cz_vec3 at[4];
    for (size_t k = 0; k < 4; k++) {
        at[k] = rig->particles.items[bend.particles[k]].chart;
    }
    cz_vec3 edge = cz_sub(at[1], at[0]);
    double length = cz_length(edge);
    double heights = 0;
    for (size_t k = 2; k < 4; k++) {
        double height = doubled_area(at[0], at[1], at[k]) / length;
        double foot = cz_dot(cz_sub(at[k], at[0]), edge) / (length * length);
        bend.weights[k] = 1 / height;
        bend.weights[0] -= (1 - foot) / height;
        bend.weights[1] -= foot / height;
        heights += height;
    }
    cz_vec3 sum = {0, 0, 0};
    for (size_t k = 1; k < 4; k++) {
        sum = cz_add_scaled(sum, cz_sub(at[k], at[0]), bend.weights[k]);
    }
    bend.rest = cz_length(sum) < FLAT ? 0 : cz_length(sum);
    bend.stiffness = 2 * fabric->bending * length / heights;
    return bend.particles[2] == bend.particles[3] || cz_array_push(&rig->sinews, bend);
}

static cz_status add_faces(cz_rig *rig, uint32_t first, const uint32_t *corners, size_t count,
                           const cz_fabric *fabric, side *sides, cz_error *error)
{
    cz_particle *particles = rig->particles.items;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        cz_thin_face face = {.body = rig->body_count - 1, .radius = fabric->radius};
        for (size_t k = 0; k < 3; k++) {
            if (corners[3 * i + k] >= rig->particles.count - first) {
                return cz_fail_at(error, CZ_ERROR_INVALID, i,
                                  "triangle %zu has vertex %u, which there is not", i, corners[3 * i + k]);
            }
            face.corners[k] = first + corners[3 * i + k];
        }
        const uint32_t *own = face.corners;
        double area = doubled_area(particles[own[0]].chart, particles[own[1]].chart, particles[own[2]].chart);
        if (!(area > 0)) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i, "triangle %zu has no area", i);
        }
        for (size_t k = 0; k < 3; k++) {
            uint64_t low = CZ_MIN(own[k], own[(k + 1) % 3]);
            sides[3 * i + k] = (side){low << 32 | CZ_MAX(own[k], own[(k + 1) % 3]), own[(k + 2) % 3]};
            particles[own[k]].mass += area;
        }
        total += 3 * area;
        CZ_NEED(cz_array_push(&rig->faces, face));
    }
    for (size_t i = first; i < rig->particles.count; i++) {
        if (particles[i].mass == 0) {
            return cz_fail_at(error, CZ_ERROR_INVALID, i - first, "vertex %zu is in no triangle", i - first);
        }
        particles[i].mass *= fabric->mass / total;
    }
    return CZ_OK;
}

static cz_status add_sinews(cz_rig *rig, side *sides, size_t count, const cz_fabric *fabric, cz_error *error)
{
    CZ_NEED(cz_sort(sides, count, sizeof *sides, 2));
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || sides[i].ends != sides[i - 1].ends) {
            CZ_TRY(cz_weave_link(rig, sides[i].ends >> 32, (uint32_t)sides[i].ends, false, fabric, error));
        }
    }
    for (size_t i = 1; fabric->bending > 0 && i < count; i++) {
        CZ_NEED(sides[i].ends != sides[i - 1].ends || add_bend(rig, sides + i - 1, fabric));
    }
    return CZ_OK;
}

cz_status cz_rig_add_sheet(cz_rig *rig, const cz_vec3 *points, const cz_vec3 *rest, size_t count,
                           const uint32_t *corners, size_t triangle_count, const cz_fabric *fabric,
                           cz_error *error)
{
    if (triangle_count == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "a sheet needs at least one triangle");
    }
    uint32_t first = (uint32_t)rig->particles.count;
    CZ_TRY(cz_weave_particles(rig, points, rest ? rest : points, count, fabric, error));
    side *sides = cz_allocate(3 * triangle_count, sizeof *sides);
    CZ_NEED(sides);
    cz_status status = add_faces(rig, first, corners, triangle_count, fabric, sides, error);
    status = status == CZ_OK ? add_sinews(rig, sides, 3 * triangle_count, fabric, error) : status;
    cz_free(sides);
    return status;
}
