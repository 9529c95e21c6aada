/* A polyline with springs from each vertex to the next two, integrated by the classical Runge-Kutta method
 * (Jund 2010, section 5.1). */
#include <string.h>

#include "server/dynamics/mobile/models.h"

/* A spring's stiffness over a vertex's mass, times the substep squared, and its damping likewise. With four
 * springs and the steering on a vertex, no eigenvalue then leaves the method's region of stability. */
#define MOST_STIFFNESS 0.5
#define MOST_DAMPING 0.25

/* However much is drawn back, a link keeps this share of its length, and so has a direction. */
#define LEAST_STRETCH 1e-3

enum {
    DRIVEN = 2
};

typedef struct chain {
    const cz_mobile_substep *step;
    size_t count;
    double stretch; /* of all links but the first, by the feed */
    double stiffness, damping;
} chain;

static double rest_length(const chain *line, size_t from, size_t to)
{
    const cz_vec3 *rest = line->step->mobile->wiring->rest.items;
    cz_vec3 held = from == 0 ? cz_sub(rest[1], rest[0]) : (cz_vec3){0, 0, 0};
    return cz_length(cz_add_scaled(held, cz_sub(rest[to], rest[CZ_MAX(from, 1)]), line->stretch));
}

static void accelerate(const chain *line, const cz_vec3 *places, const cz_vec3 *velocities, cz_vec3 *gains)
{
    const cz_mobile_substep *step = line->step;
    for (size_t i = 0; i < line->count; i++) {
        gains[i] = step->gravity;
    }
    for (size_t to = DRIVEN; to < line->count; to++) {
        for (size_t from = to - 2; from < to; from++) {
            cz_vec3 spring = cz_sub(places[to], places[from]);
            cz_vec3 axis = cz_direction_of(spring);
            double share = from + 1 == to ? 1 : step->matter->bending;
            double push = line->stiffness * (rest_length(line, from, to) - cz_dot(spring, axis)) -
                          line->damping * cz_dot(cz_sub(velocities[to], velocities[from]), axis);
            gains[to] = cz_add_scaled(gains[to], axis, share * push);
            gains[from] = cz_add_scaled(gains[from], axis, -share * push);
        }
    }
    size_t tip = line->count - 1;
    cz_vec3 link = cz_sub(places[tip], places[tip - 1]);
    cz_vec3 turn =
        cz_sub(cz_scale(step->steering, cz_length(link)), cz_scale(link, cz_length(step->steering)));
    cz_vec3 axis = cz_direction_of(link);
    turn = cz_add_scaled(turn, axis, -cz_dot(turn, axis));
    gains[tip] = cz_add_scaled(gains[tip], turn, line->stiffness);
    gains[tip - 1] = cz_add_scaled(gains[tip - 1], turn, -line->stiffness);
    cz_add_bead_pulls(step->mobile, line->stiffness, gains);
    memset(gains, 0, DRIVEN * sizeof *gains);
}

static chain chain_of(const cz_mobile_substep *step)
{
    const cz_wiring *wiring = step->mobile->wiring;
    double length = 0;
    for (size_t i = DRIVEN; i < wiring->rest.count; i++) {
        length += cz_length(cz_sub(wiring->rest.items[i], wiring->rest.items[i - 1]));
    }
    return (chain){.step = step,
                   .count = wiring->rest.count,
                   .stretch = length > 0 ? fmax(1 + step->feed / length, LEAST_STRETCH) : 1,
                   .stiffness = MOST_STIFFNESS * step->matter->stiffness / (step->dt * step->dt),
                   .damping = MOST_DAMPING * step->matter->damping / step->dt};
}

void cz_catheter_substep(const cz_mobile_substep *step)
{
    static const double weights[4] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
    static const double strides[4] = {0.5, 0.5, 1, 0};
    chain line = chain_of(step);
    cz_mote *motes = step->mobile->motes.items;
    cz_vec3 *places = step->scratch;
    cz_vec3 *velocities = places + line.count;
    cz_vec3 *gains = velocities + line.count;
    cz_vec3 *ends = gains + line.count; /* the velocities after the substep */
    for (size_t i = 0; i < line.count; i++) {
        step->targets[i] = places[i] = motes[i].berth.position;
        ends[i] = velocities[i] = motes[i].velocity;
    }
    for (int stage = 0; stage < 4; stage++) {
        accelerate(&line, places, velocities, gains);
        for (size_t i = 0; i < line.count; i++) {
            step->targets[i] = cz_add_scaled(step->targets[i], velocities[i], weights[stage] * step->dt);
            ends[i] = cz_add_scaled(ends[i], gains[i], weights[stage] * step->dt);
            places[i] = cz_add_scaled(motes[i].berth.position, velocities[i], strides[stage] * step->dt);
            velocities[i] = cz_add_scaled(motes[i].velocity, gains[i], strides[stage] * step->dt);
        }
    }
    for (size_t i = 0; i < line.count; i++) {
        motes[i].velocity = ends[i];
    }
}
