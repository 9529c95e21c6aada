/* Raghupathi's active set, in its reduced form: (J K^-1 J^T + softness) impulses = J K^-1 b - c. Swapping
 * every offending row at once can cycle, so when that stops helping only the first is swapped, which always
 * ends (Murty, 1974; Judice and Pires, 1994). No row is ever discarded. */
#include <float.h>
#include <string.h>

#include "server/dynamics/solve/system.h"

/* A row offends only past this share of the terms of its sum, which is far above their rounding. */
#define SLACK 1e-11

/* Of its diagonal: the least pivot, which rows that depend on each other and have no softness come to. */
#define LEAST_PIVOT 1e-13

/* Of the caller's: errors in the rows' responses are multiplied by their impulses. */
#define RESPONSE_TOLERANCE 1e-4

/* The sum of the cubes of the passes' active rows, at which it gives up: some tens of milliseconds. */
#define MOST_WORK 2e8

enum {
    FRUITLESS_PASSES = 3
};

typedef struct programme {
    cz_system *system;
    size_t nodes;
    double tolerance;
    cz_vec3 *free_changes; /* K^-1 b */
    cz_vec3 *spare;
    cz_vec3 **responses; /* K^-1 J^T of each row that has been active */
    uint32_t *active;
    size_t active_count;
    double *impulses;        /* of the active rows */
    CZ_ARRAY(double) matrix; /* its lower triangle */
    bool converged;
} programme;

static bool find_response(programme *work, uint32_t index)
{
    if (!work->responses[index]) {
        work->responses[index] = cz_allocate(work->nodes, sizeof(cz_vec3));
        if (!work->responses[index]) {
            return false;
        }
        memset(work->spare, 0, work->nodes * sizeof(cz_vec3));
        cz_constraint_spread(&work->system->rows.items[index], 1, work->spare);
        work->converged &=
            cz_system_solve(work->system, work->spare, work->responses[index], work->tolerance);
    }
    return true;
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* Cholesky's method, a row at a time. */
static void find_impulses(programme *work, double *impulses)
{
    size_t count = work->active_count;
    double *lower = work->matrix.items;
    for (size_t i = 0; i < count; i++) {
        const cz_constraint *row = &work->system->rows.items[work->active[i]];
        double *own = lower + i * (i + 1) / 2;
        for (size_t k = 0; k < i; k++) {
            const double *other = lower + k * (k + 1) / 2;
            own[k] =
                (cz_constraint_value(row, work->responses[work->active[k]]) - dot(own, other, k)) / other[k];
        }
        double diagonal = cz_constraint_value(row, work->responses[work->active[i]]) + row->softness;
        own[i] = sqrt(fmax(diagonal - dot(own, own, i), LEAST_PIVOT * diagonal + DBL_MIN));
        impulses[i] =
            (cz_constraint_value(row, work->free_changes) - row->bound - dot(own, impulses, i)) / own[i];
    }
    for (size_t i = count; i-- > 0;) {
        const double *own = lower + i * (i + 1) / 2;
        impulses[i] /= own[i];
        for (size_t k = 0; k < i; k++) {
            impulses[k] -= own[k] * impulses[i];
        }
    }
}

static bool solve_active(programme *work)
{
    cz_system *system = work->system;
    work->active_count = 0;
    for (uint32_t i = 0; i < system->rows.count; i++) {
        cz_constraint *row = &system->rows.items[i];
        row->impulse = 0;
        row->active |= row->equality;
        if (row->active && !find_response(work, i)) {
            return false;
        }
        work->active[work->active_count] = i;
        work->active_count += row->active;
    }
    size_t triangle = work->active_count * (work->active_count + 1) / 2;
    if (!cz_array_reserve(&work->matrix, triangle + 1)) {
        return false;
    }
    double *impulses = work->impulses;
    find_impulses(work, impulses);
    cz_vec3 *changes = system->changes.items;
    memcpy(changes, work->free_changes, work->nodes * sizeof *changes);
    for (size_t i = 0; i < work->active_count; i++) {
        system->rows.items[work->active[i]].impulse = impulses[i];
        for (size_t node = 0; node < work->nodes; node++) {
            changes[node] =
                cz_add_scaled(changes[node], work->responses[work->active[i]][node], -impulses[i]);
        }
    }
    return true;
}

static bool offends(const programme *work, const cz_constraint *row)
{
    if (row->active) {
        return !row->equality && row->impulse < 0;
    }
    if (row->idle) {
        return false;
    }
    double scale = fabs(row->bound) + fabs(cz_constraint_value(row, work->free_changes));
    return cz_constraint_value(row, work->system->changes.items) - row->bound > SLACK * scale;
}

static cz_solving pivot(programme *work)
{
    cz_constraint *rows = work->system->rows.items;
    size_t count = work->system->rows.count;
    size_t fewest = SIZE_MAX;
    int fruitless = 0;
    double spent = 0;
    for (size_t pass = 0; pass <= 3 * (work->nodes + count) + FRUITLESS_PASSES; pass++) {
        double active = 0;
        for (size_t i = 0; i < count; i++) {
            active += rows[i].active || rows[i].equality;
        }
        spent += active * active * active;
        if (spent > MOST_WORK) {
            return CZ_UNSETTLED;
        }
        if (!solve_active(work)) {
            return CZ_NO_MEMORY;
        }
        size_t offenders = 0;
        for (size_t i = 0; i < count; i++) {
            offenders += offends(work, &rows[i]);
        }
        if (offenders == 0) {
            return work->converged ? CZ_SOLVED : CZ_UNSETTLED;
        }
        fruitless = offenders < fewest ? 0 : fruitless + 1;
        fewest = CZ_MIN(fewest, offenders);
        for (size_t i = 0, swaps = fruitless < FRUITLESS_PASSES ? offenders : 1; swaps > 0; i++) {
            bool swapped = offends(work, &rows[i]);
            rows[i].active ^= swapped;
            swaps -= swapped;
        }
    }
    return CZ_UNSETTLED;
}

cz_solving cz_solve_by_programme(cz_system *system, double tolerance)
{
    size_t nodes = system->nodes.count;
    programme work = {.system = system,
                      .nodes = nodes,
                      .tolerance = RESPONSE_TOLERANCE * tolerance,
                      .free_changes = cz_allocate(nodes, sizeof(cz_vec3)),
                      .spare = cz_allocate(nodes, sizeof(cz_vec3)),
                      .responses = cz_allocate(system->rows.count, sizeof(cz_vec3 *)),
                      .active = cz_allocate(system->rows.count, sizeof(uint32_t)),
                      .impulses = cz_allocate(system->rows.count, sizeof(double))};
    cz_solving outcome = CZ_NO_MEMORY;
    if (work.free_changes && work.spare && work.responses && work.active && work.impulses &&
        cz_system_factor(system, false)) {
        for (size_t node = 0; node < nodes; node++) {
            work.spare[node] = system->nodes.items[node].impulse;
        }
        work.converged = cz_system_solve(system, work.spare, work.free_changes, work.tolerance);
        outcome = pivot(&work);
    }
    for (size_t i = 0; work.responses && i < system->rows.count; i++) {
        cz_free(work.responses[i]);
    }
    cz_array_free(&work.matrix);
    cz_free(work.impulses);
    cz_free(work.active);
    cz_free(work.responses);
    cz_free(work.spare);
    cz_free(work.free_changes);
    return outcome;
}
