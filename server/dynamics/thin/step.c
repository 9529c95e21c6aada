/* One step: solve, sweep from the start to where that leads, stiffen what sank, and solve again. Nothing
 * moves until a sweep is clear. A try that does not get there is replaced by two of half its length. */
#include "server/base/pose.h"
#include "server/dynamics/thin/contacts.h"
#include "server/dynamics/thin/material.h"

/* Of the thinnest radius: how far from its true place a solve may leave a particle. */
#define PLACE_TOLERANCE 2e-4

/* By which turning may lengthen a link in one step. It is what a turn of 8 degrees adds. */
#define UNSEEN_STRAIN 0.01

enum {
    MOST_SOLVES = 16,
    FRICTION_SOLVES = 3, /* only these are made for friction's sake */
    MOST_AIMS = 6,       /* solves for the links' lengths, besides those */
    MOST_HALVINGS = 5,
    MOST_RETREATS = 3
};

typedef enum attempt {
    CLEAR,
    BLOCKED,
    NO_MEMORY
} attempt;

static cz_pose pose_after(const cz_obstacle *obstacle, const cz_frames *frames, double h)
{
    cz_pose pose = obstacle->pose;
    cz_pose_advance(&pose, (double[]){frames->velocity.x, frames->velocity.y, frames->velocity.z},
                    (double[]){frames->spin.x, frames->spin.y, frames->spin.z}, h);
    return pose;
}

static void aim_obstacle(const cz_obstacle *obstacle, cz_frames *frames, double h)
{
    cz_pose pose = pose_after(obstacle, frames, h);
    frames->turns[1] = cz_mat3_of_quaternion(pose.orientation);
    frames->origins[1] = cz_vec3_load(pose.position);
}

/* Until there is a solve, everything keeps its velocity. */
bool cz_rig_prepare(cz_rig *rig, double h)
{
    cz_rig_work *work = rig->work = rig->work ? rig->work : cz_allocate(1, sizeof *work);
    size_t count = rig->particles.count;
    if (!work || !cz_array_reserve(&work->starts, count + 1) || !cz_array_reserve(&work->ends, count + 1) ||
        !cz_array_reserve(&work->velocities, count + 1) ||
        !cz_array_reserve(&work->frames, rig->obstacles.count)) {
        return false;
    }
    work->h = h;
    work->whole = work->gone = 1; /* outside a step, a mesh that deforms has arrived */
    for (size_t i = 0; i < count; i++) {
        const cz_particle *particle = &rig->particles.items[i];
        work->starts.items[i] = particle->position;
        work->ends.items[i] = cz_add_scaled(particle->position, particle->velocity, h);
    }
    for (size_t i = 0, node = count; i < rig->obstacles.count; i++) {
        const cz_obstacle *obstacle = &rig->obstacles.items[i];
        work->frames.items[i] = (cz_frames){.turns = {cz_mat3_of_quaternion(obstacle->pose.orientation)},
                                            .origins = {cz_vec3_load(obstacle->pose.position)},
                                            .velocity = obstacle->velocity,
                                            .spin = obstacle->spin,
                                            .node = obstacle->mass > 0 ? (uint32_t)node : CZ_NONE};
        node += obstacle->mass > 0 ? 2 : 0;
        aim_obstacle(obstacle, &work->frames.items[i], h);
    }
    return true;
}

/* False if anything has left all bounds. */
static bool follow_solve(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    const cz_vec3 *changes = work->system.changes.items;
    bool sound = true;
    for (size_t i = 0; i < rig->particles.count; i++) {
        work->velocities.items[i] = cz_add(rig->particles.items[i].velocity, changes[i]);
        work->ends.items[i] = cz_add_scaled(work->starts.items[i], work->velocities.items[i], work->h);
        sound &= cz_length(work->ends.items[i]) + cz_length(work->velocities.items[i]) <= CZ_MAX_MAGNITUDE;
    }
    for (size_t i = 0; sound && i < rig->obstacles.count; i++) {
        const cz_obstacle *obstacle = &rig->obstacles.items[i];
        cz_frames *frames = &work->frames.items[i];
        if (frames->node != CZ_NONE) {
            frames->velocity = cz_add(obstacle->velocity, changes[frames->node]);
            frames->spin = cz_add(obstacle->spin, changes[frames->node + 1]);
            sound = cz_length(frames->velocity) + cz_length(frames->spin) <= CZ_MAX_MAGNITUDE;
        }
        if (sound && frames->node != CZ_NONE) {
            aim_obstacle(obstacle, frames, work->h);
        }
    }
    return sound;
}

static cz_solving solve(cz_rig *rig, cz_step_outcome *outcome)
{
    cz_system *system = &rig->work->system;
    double thinnest = INFINITY;
    for (size_t i = 0; i < rig->particles.count; i++) {
        thinnest = CZ_MIN(thinnest, rig->particles.items[i].radius);
    }
    double tolerance = PLACE_TOLERANCE * thinnest / rig->work->h;
    outcome->solves++;
    outcome->work += rig->sinews.count + rig->work->candidates.pairs.count + system->rows.count;
    if (rig->work->response == CZ_RESPONSE_PROGRAMME) {
        cz_solving solving = cz_solve_by_programme(system, tolerance);
        if (solving != CZ_UNSETTLED) {
            return solving;
        }
        outcome->used_springs = true;
        rig->work->response = CZ_RESPONSE_SPRINGS;
        if (!cz_contacts_write(rig)) {
            return CZ_NO_MEMORY;
        }
    }
    return cz_solve_by_springs(system, tolerance);
}

static attempt find_clear_ends(cz_rig *rig, cz_step_outcome *outcome)
{
    cz_candidates *candidates = &rig->work->candidates;
    rig->work->response = outcome->used_springs ? CZ_RESPONSE_SPRINGS : rig->response;
    if (!cz_material_write(rig) || !cz_candidates_find(rig, false) || !cz_contacts_begin(rig)) {
        return NO_MEMORY;
    }
    for (int solves = 1, aims = 0; solves <= MOST_SOLVES + aims && !candidates->too_many; solves++) {
        cz_solving solving = cz_contacts_write(rig) ? solve(rig, outcome) : CZ_NO_MEMORY;
        if (solving == CZ_NO_MEMORY) {
            return NO_MEMORY;
        }
        if (!follow_solve(rig)) {
            return BLOCKED;
        }
        bool slipped = cz_contacts_take_forces(rig);
        if (rig->work->response == CZ_RESPONSE_PROGRAMME && cz_contacts_are_pinched(rig)) {
            outcome->used_springs = true;
            rig->work->response = CZ_RESPONSE_SPRINGS;
            continue;
        }
        if (aims < MOST_AIMS && cz_material_unseen_strain(rig) > UNSEEN_STRAIN) {
            aims++;
            if (!cz_material_aim_again(rig)) {
                return NO_MEMORY;
            }
            continue;
        }
        if (slipped && solves < FRICTION_SOLVES) {
            continue;
        }
        size_t sunk = 0;
        if (!(cz_candidates_hold(rig) || cz_candidates_find(rig, true)) ||
            !cz_contacts_stiffen(rig, &sunk, &outcome->snag)) {
            return NO_MEMORY;
        }
        if (sunk == 0 && !candidates->too_many) {
            outcome->settled &= solving == CZ_SOLVED;
            return CLEAR;
        }
    }
    return BLOCKED;
}

static void retreat(cz_rig *rig, uint32_t particle)
{
    cz_rig_work *work = rig->work;
    work->velocities.items[particle] =
        cz_add(rig->particles.items[particle].velocity, work->system.changes.items[particle]);
    work->ends.items[particle] =
        cz_add_scaled(work->starts.items[particle], work->velocities.items[particle], work->h);
}

/* The tracker's corrections know nothing of obstacles. Particles that they push into one go back to the
 * solve's ends, which were clear. */
static bool correct_ends(cz_rig *rig)
{
    cz_candidates *candidates = &rig->work->candidates;
    if (!cz_tracker_follow(rig, rig->work->ends.items) ||
        !cz_tracker_correct(rig, rig->work->ends.items, rig->work->velocities.items) ||
        (!cz_candidates_hold(rig) && !cz_candidates_find(rig, true))) {
        return false;
    }
    for (int retreats = 0; retreats < MOST_RETREATS && !candidates->too_many; retreats++) {
        bool clear = true;
        cz_touch touch;
        for (size_t i = 0; i < candidates->pairs.count; i++) {
            bool sunk = cz_contacts_find_sunk(rig, &candidates->pairs.items[i], &touch);
            for (uint32_t k = 0; sunk && k < touch.count; k++) {
                retreat(rig, touch.particles[k]);
            }
            clear &= !sunk;
        }
        if (clear) {
            return true;
        }
    }
    for (uint32_t particle = 0; particle < rig->particles.count; particle++) {
        retreat(rig, particle);
    }
    return true;
}

bool cz_rig_note_blow(cz_rig *rig, const uint32_t *parties, const cz_touch *touch, cz_vec3 impulse)
{
    if (touch->obstacle != CZ_NONE) {
        cz_obstacle *obstacle = &rig->obstacles.items[touch->obstacle];
        cz_vec3 arm = cz_neg(rig->work->frames.items[touch->obstacle].origins[0]);
        for (uint32_t k = 0; k < touch->count; k++) {
            arm = cz_add_scaled(arm, rig->work->starts.items[touch->particles[k]], touch->weights[k]);
        }
        obstacle->impulse = cz_sub(obstacle->impulse, impulse);
        obstacle->angular_impulse = cz_sub(obstacle->angular_impulse, cz_cross(arm, impulse));
    }
    if (rig->blows.count) {
        cz_rig_blow *last = &rig->blows.items[rig->blows.count - 1];
        if (last->parties[0] == parties[0] && last->parties[1] == parties[1]) {
            last->impulse = cz_add(last->impulse, impulse);
            return true;
        }
    }
    return parties[0] == parties[1] ||
           cz_array_push(&rig->blows, (cz_rig_blow){{parties[0], parties[1]}, impulse});
}

static bool commit(cz_rig *rig)
{
    const cz_rig_work *work = rig->work;
    if (!cz_material_commit(rig) || !cz_contacts_commit(rig)) {
        return false;
    }
    for (size_t i = 0; i < rig->particles.count; i++) {
        rig->particles.items[i].position = work->ends.items[i];
        rig->particles.items[i].velocity = work->velocities.items[i];
    }
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        cz_obstacle *obstacle = &rig->obstacles.items[i];
        obstacle->pose = pose_after(obstacle, &work->frames.items[i], work->h);
        obstacle->velocity = work->frames.items[i].velocity;
        obstacle->spin = work->frames.items[i].spin;
    }
    rig->steps++;
    return true;
}

static attempt advance(cz_rig *rig, double h, uint32_t halvings, cz_step_outcome *outcome)
{
    outcome->halvings = CZ_MAX(outcome->halvings, halvings);
    if (!cz_rig_prepare(rig, h)) {
        return NO_MEMORY;
    }
    rig->work->whole = h * (1U << halvings);
    rig->work->gone = outcome->seconds;
    attempt result = find_clear_ends(rig, outcome);
    if (result == BLOCKED && halvings < MOST_HALVINGS) {
        result = advance(rig, h / 2, halvings + 1, outcome);
        return result == CLEAR ? advance(rig, h / 2, halvings + 1, outcome) : result;
    }
    if (result != CLEAR) {
        return result;
    }
    outcome->seconds += h;
    return (rig->detector != CZ_DETECTOR_TRACKED || correct_ends(rig)) && commit(rig) ? CLEAR : NO_MEMORY;
}

bool cz_rig_step(cz_rig *rig, double seconds, cz_step_outcome *outcome)
{
    *outcome = (cz_step_outcome){.settled = true, .snag = {{CZ_NONE, CZ_NONE}, {CZ_NONE, CZ_NONE}}};
    rig->blows.count = 0;
    for (size_t i = 0; i < rig->obstacles.count; i++) {
        rig->obstacles.items[i].impulse = rig->obstacles.items[i].angular_impulse = (cz_vec3){0, 0, 0};
    }
    attempt result = advance(rig, seconds, 0, outcome);
    outcome->resolved = result == CLEAR;
    return result != NO_MEMORY;
}

void cz_rig_forget_work(cz_rig *rig)
{
    cz_rig_work *work = rig->work;
    if (work) {
        cz_system_free(&work->system);
        cz_array_free(&work->starts);
        cz_array_free(&work->ends);
        cz_array_free(&work->velocities);
        cz_array_free(&work->frames);
        cz_array_free(&work->aims);
        cz_candidates_free(&work->candidates);
        cz_array_free(&work->contacts);
        cz_tracker_free(&work->tracker);
        cz_free(work);
    }
    rig->work = NULL;
}

void cz_rig_free(cz_rig *rig)
{
    cz_rig_forget_work(rig);
    cz_array_free(&rig->particles);
    cz_array_free(&rig->sinews);
    cz_array_free(&rig->edges);
    cz_array_free(&rig->faces);
    cz_array_free(&rig->obstacles);
    cz_array_free(&rig->ties);
    cz_array_free(&rig->props);
    cz_array_free(&rig->contacts);
    cz_array_free(&rig->tracked);
    cz_array_free(&rig->blows);
}
