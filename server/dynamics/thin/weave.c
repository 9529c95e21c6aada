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
    double stiffness = fabric->by_length ? fabric->stiffness / rest : fabric->stiffness;
    rig->particles.items[a].stiffness = rig->particles.items[b].stiffness = stiffness;
    CZ_NEED(
        cz_array_push(&rig->edges, (cz_thin_edge){{a, b}, rig->body_count - 1, fabric->radius, tube}) &&
        cz_array_push(&rig->sinews, (cz_sinew){.count = 2,
                                               .particles = {a, b},
                                               .weights = {1, -1},
                                               .rest = rest,
                                               .stiffness = stiffness,
                                               .damping = fabric->damping,
                                               .shortest = strain > 0 && strain < 1 ? (1 - strain) * rest : 0,
                                               .longest = strain > 0 ? (1 + strain) * rest : 0}));
    return CZ_OK;
}

/* Under its own weight a cable that hangs by one end stretches by half of this. */
#define CABLE_STRAIN 1e-3

/* The same for a cloth, roughly. A pin has much more near it. */
#define CLOTH_STRAIN 0.03

static double width_of(const cz_vec3 *points, size_t count)
{
    cz_extent all = cz_extent_around(points, count);
    return cz_length(cz_sub(all.high, all.low));
}

cz_status cz_rig_add_shape(cz_rig *rig, const cz_shape_def *shape, double mass, double friction,
                           cz_error *error)
{
    const double earth_gravity = 9.81;
    const cz_fabric_def *given = shape->fabric;
    const cz_vec3 *points = (const cz_vec3 *)shape->vertices;
    bool cable = shape->type == CZ_SHAPE_CABLE;
    double unless_given =
        mass * earth_gravity / (cable ? CABLE_STRAIN : CLOTH_STRAIN * width_of(points, shape->vertex_count));
    cz_fabric fabric = {.mass = mass,
                        .radius = cable ? shape->radius : shape->thickness / 2,
                        .stiffness = given->stretching > 0 ? given->stretching : unless_given,
                        .by_length = cable,
                        .bending = given->bending,
                        .damping = given->damping,
                        .drag = given->drag,
                        .friction = friction,
                        .most_strain = given->max_strain};
    return cable ? cz_rig_add_cable(rig, points, shape->vertex_count, &fabric, error)
                 : cz_rig_add_sheet(rig, points, NULL, shape->vertex_count, shape->triangles,
                                    shape->triangle_count, &fabric, error);
}

/* The thicker gives its body, which is the one that others meet there. */
static void merge(cz_particle *kept, cz_particle other)
{
    cz_particle first = other.radius > kept->radius ? other : *kept;
    cz_particle second = other.radius > kept->radius ? *kept : other;
    first.position = kept->position;
    first.mass += second.mass;
    first.drag += (second.drag - first.drag) * second.mass / first.mass;
    first.stiffness = fmax(first.stiffness, second.stiffness);
    first.sewn = true;
    first.second_body = second.body;
    first.second_chart = second.chart;
    *kept = first;
}

static void renumber(uint32_t *particles, uint32_t count, const uint32_t *into)
{
    for (uint32_t k = 0; k < count; k++) {
        particles[k] = into[particles[k]];
    }
}

void cz_rig_sew(cz_rig *rig, uint32_t *into)
{
    const uint32_t merged = 1U << 31;
    cz_particle *particles = rig->particles.items;
    size_t count = rig->particles.count;
    for (uint32_t i = 0; i < count; i++) {
        if (into[i] != i) {
            merge(&particles[into[i]], particles[i]);
            into[i] |= merged;
        }
    }
    rig->particles.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (into[i] == i) {
            into[i] = (uint32_t)rig->particles.count++;
            particles[into[i]] = particles[i];
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        into[i] = into[i] & merged ? into[into[i] & ~merged] : into[i];
    }
    for (size_t i = 0; i < rig->sinews.count; i++) {
        renumber(rig->sinews.items[i].particles, rig->sinews.items[i].count, into);
    }
    for (size_t i = 0; i < rig->edges.count; i++) {
        renumber(rig->edges.items[i].ends, 2, into);
    }
    for (size_t i = 0; i < rig->faces.count; i++) {
        renumber(rig->faces.items[i].corners, 3, into);
    }
}
