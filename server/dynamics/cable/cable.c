/* A chain of particles, whose matrix is a band. */
#include "server/base/error.h"
#include "server/dynamics/thin/weave.h"

/* The change of the unit tangent at a particle, squared, over the length that the particle stands for. */
static bool add_bend(cz_rig *rig, uint32_t middle, const cz_fabric *fabric)
{
    const cz_particle *at = rig->particles.items + middle;
    double before = cz_length(cz_sub(at[0].chart, at[-1].chart));
    double after = cz_length(cz_sub(at[1].chart, at[0].chart));
    return cz_array_push(&rig->sinews, (cz_sinew){.count = 3,
                                                  .particles = {middle - 1, middle, middle + 1},
                                                  .weights = {1 / before, -1 / before - 1 / after, 1 / after},
                                                  .stiffness = 2 * fabric->bending / (before + after),
                                                  .damping = fabric->damping});
}

static cz_status add_links(cz_rig *rig, uint32_t first, size_t count, const cz_fabric *fabric,
                           cz_error *error)
{
    size_t first_link = rig->sinews.count;
    double length = 0;
    for (uint32_t i = first; i + 1 < first + count; i++) {
        CZ_TRY(cz_weave_link(rig, i, i + 1, true, fabric, error));
        length += rig->sinews.items[rig->sinews.count - 1].rest;
    }
    for (size_t i = 0; i + 1 < count; i++) {
        for (cz_particle *end = rig->particles.items + first + i; end <= rig->particles.items + first + i + 1;
             end++) {
            end->mass += fabric->mass * rig->sinews.items[first_link + i].rest / (2 * length);
        }
    }
    for (uint32_t i = first + 1; fabric->bending > 0 && i + 1 < first + count; i++) {
        CZ_NEED(add_bend(rig, i, fabric));
    }
    return CZ_OK;
}

cz_status cz_rig_add_cable(cz_rig *rig, const cz_vec3 *points, size_t count, const cz_fabric *fabric,
                           cz_error *error)
{
    if (count < 2) {
        return cz_fail(error, CZ_ERROR_INVALID, "a cable needs at least 2 points, or it has no length");
    }
    uint32_t first = (uint32_t)rig->particles.count;
    CZ_TRY(cz_weave_particles(rig, points, points, count, fabric, error));
    cz_particle *own = rig->particles.items + first;
    for (size_t i = 0; i < count; i++) {
        own[i].chart =
            (cz_vec3){i ? own[i - 1].chart.x + cz_length(cz_sub(points[i], points[i - 1])) : 0, 0, 0};
    }
    return add_links(rig, first, count, fabric, error);
}
