/* Parts the pairs that the tracker has found to touch, each by itself. */
#include "server/dynamics/thin/work.h"

/* Of their thickness. Parted all the way, a pair that rests would touch or not by rounding. */
#define PARTED_SHARE 0.99

enum {
    SWEEPS = 4
};

double cz_correct_touch(const cz_rig *rig, const cz_touch *touch, double thickness, cz_vec3 *places,
                        cz_vec3 *velocities)
{
    double yields[4];
    double mobility = 0;
    double gap = 0;
    double speed = 0;
    for (uint32_t k = 0; k < touch->count; k++) {
        const cz_particle *particle = &rig->particles.items[touch->particles[k]];
        yields[k] = particle->pinned ? 0 : touch->weights[k] / particle->mass;
        mobility += touch->weights[k] * yields[k];
        gap += touch->weights[k] * cz_dot(places[touch->particles[k]], touch->normal);
        speed += touch->weights[k] * cz_dot(velocities[touch->particles[k]], touch->normal);
    }
    for (uint32_t k = 0; mobility > 0 && k < touch->count; k++) {
        uint32_t particle = touch->particles[k];
        velocities[particle] =
            cz_add_scaled(velocities[particle], touch->normal, yields[k] * fmax(-speed, 0) / mobility);
        places[particle] =
            cz_add_scaled(places[particle], touch->normal, yields[k] * (thickness - gap) / mobility);
    }
    return mobility > 0 ? fmax(-speed, 0) / mobility : 0;
}

/* Near a pinned end, only a long move of the free one would part them. */
static bool can_yield(const cz_rig *rig, const cz_touch *touch)
{
    const double least_share = 0.2;
    double share = 0;
    for (uint32_t k = 0; k < touch->count; k++) {
        share += rig->particles.items[touch->particles[k]].pinned ? 0 : fabs(touch->weights[k]);
    }
    return share >= least_share;
}

bool cz_tracker_correct(cz_rig *rig, cz_vec3 *places, cz_vec3 *velocities)
{
    const cz_words *touching = &rig->work->tracker.touching;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < touching->count; i++) {
            cz_edge_gap gap = cz_edge_gap_of(rig, places, touching->items[i]);
            if (gap.distance >= gap.thickness || !can_yield(rig, &gap.touch)) {
                continue;
            }
            double impulse = cz_correct_touch(
                rig, &gap.touch, fmax(PARTED_SHARE * gap.thickness, gap.distance), places, velocities);
            const uint32_t parties[] = {rig->edges.items[touching->items[i] >> 32].body,
                                        rig->edges.items[(uint32_t)touching->items[i]].body};
            if (!cz_rig_note_blow(rig, parties, &gap.touch, cz_scale(gap.touch.normal, impulse))) {
                return false;
            }
        }
    }
    return true;
}
