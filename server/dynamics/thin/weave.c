#include "server/dynamics/thin/weave.h"

#include "server/base/error.h"

cz_status cz_weave_particles(cz_rig *rig, const cz_vec3 *points, const cz_vec3 *charts, size_t count,
                             const cz_fabric *fabric, cz_error *error)
{
    if (!(fabric->mass > 0 && fabric->radius > 0 && fabric->stiffness > 0)) {
        return cz_fail(error, CZ_ERROR_INVALID, "its mass, thickness and stiffness must be positive");
    }
    for (size_t i = 0; i < count; i++) {
        CZ_NEED(cz_array_push(&rig->particles, (cz_particle){.position = points[i],
                                                             .chart = charts[i],
                                                             .radius = fabric->radius,
                                                             .stiffness = fabric->stiffness,
                                                             .friction = fabric->friction,
                                                             .drag = fabric->drag,
                                                             .body = rig->body_count}));
    }
    rig->body_count++;
    return CZ_OK;
}

cz_status cz_weave_link(cz_rig *rig, uint32_t a, uint32_t b, bool tube, const cz_fabric *fabric,
                        cz_error *error)
{
    double rest = cz_length(cz_sub(rig->particles.items[a].chart, rig->particles.items[b].chart));
    if (!(rest >= CZ_MIN_SIZE)) {
        return cz_fail_at(error, CZ_ERROR_INVALID, a, "the link from particle %u to %u has no length", a, b);
    }
    double strain = fabric->most_strain;
    CZ_NEED(
        cz_array_push(&rig->edges, (cz_thin_edge){{a, b}, fabric->radius, tube}) &&
        cz_array_push(&rig->sinews, (cz_sinew){.count = 2,
                                               .particles = {a, b},
                                               .weights = {1, -1},
                                               .rest = rest,
                                               .stiffness = fabric->stiffness,
                                               .damping = fabric->damping,
                                               .shortest = strain > 0 && strain < 1 ? (1 - strain) * rest : 0,
                                               .longest = strain > 0 ? (1 + strain) * rest : 0}));
    return CZ_OK;
}

cz_status cz_rig_pin(cz_rig *rig, uint32_t particle, cz_error *error)
{
    if (particle >= rig->particles.count) {
        return cz_fail(error, CZ_ERROR_INVALID, "there is no particle %u to pin; they go up to %zu", particle,
                       rig->particles.count - 1);
    }
    rig->particles.items[particle].pinned = true;
    return CZ_OK;
}
