#include "server/dynamics/solve/system.h"

#include <string.h>

enum {
    MOST_ITERATIONS = 500,
    WORK_VECTORS = 3
};

static cz_mat3 outer(cz_vec3 a, cz_vec3 b)
{
    return (cz_mat3){{cz_scale(b, a.x), cz_scale(b, a.y), cz_scale(b, a.z)}};
}

static bool fits_band(const cz_system *system, const uint32_t *nodes, uint32_t count)
{
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (!system->nodes.items[nodes[k]].fixed) {
            low = CZ_MIN(low, nodes[k]);
            high = CZ_MAX(high, nodes[k]);
        }
    }
    return high < low || high - low <= CZ_BAND_REACH;
}

/* Of a term that does not fit, only the diagonal blocks go in, so the band stays positive definite. */
static bool belongs(const cz_system *system, uint32_t row, uint32_t column, bool fits)
{
    return (fits ? column <= row : column == row) && !system->nodes.items[row].fixed &&
           !system->nodes.items[column].fixed;
}

static bool add_coupling(cz_system *system, const cz_coupling *term)
{
    bool fits = fits_band(system, term->nodes, term->count);
    cz_mat3 block = outer(cz_scale(term->axis, term->along), term->axis);
    block.row[0].x += term->across;
    block.row[1].y += term->across;
    block.row[2].z += term->across;
    for (uint32_t i = 0; i < term->count; i++) {
        for (uint32_t k = 0; k < term->count; k++) {
            if (belongs(system, term->nodes[i], term->nodes[k], fits)) {
                cz_band_add(&system->material, term->nodes[i], term->nodes[k], &block,
                            term->weights[i] * term->weights[k]);
            }
        }
    }
    return fits;
}

static bool add_row(cz_system *system, const cz_constraint *row)
{
    bool fits = fits_band(system, row->nodes, row->count);
    for (uint32_t i = 0; i < row->count; i++) {
        for (uint32_t k = 0; k < row->count; k++) {
            if (belongs(system, row->nodes[i], row->nodes[k], fits)) {
                cz_mat3 block = outer(row->jacobian[i], row->jacobian[k]);
                cz_band_add(&system->factors, row->nodes[i], row->nodes[k], &block, 1 / row->softness);
            }
        }
    }
    return fits;
}

bool cz_system_assemble(cz_system *system)
{
    static const cz_mat3 identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    size_t count = system->nodes.count;
    if (!cz_band_clear(&system->material, count) || !cz_array_reserve(&system->changes, count + 1) ||
        !cz_array_reserve(&system->work, WORK_VECTORS * count + 1)) {
        return false;
    }
    system->changes.count = count;
    memset(system->changes.items, 0, count * sizeof(cz_vec3));
    for (uint32_t node = 0; node < count; node++) {
        const cz_system_node *at = &system->nodes.items[node];
        cz_band_add(&system->material, node, node, at->fixed ? &identity : &at->mass, 1);
    }
    system->material_fits = true;
    for (size_t i = 0; i < system->couplings.count; i++) {
        system->material_fits &= add_coupling(system, &system->couplings.items[i]);
    }
    return true;
}

bool cz_system_factor(cz_system *system, bool with_rows)
{
    if (!cz_band_clear(&system->factors, system->nodes.count)) {
        return false;
    }
    memcpy(system->factors.items, system->material.items, system->material.count * sizeof(cz_band_row));
    system->with_rows = with_rows;
    system->fits = system->material_fits;
    for (size_t i = 0; with_rows && i < system->rows.count; i++) {
        system->fits &= !system->rows.items[i].active || add_row(system, &system->rows.items[i]);
    }
    cz_band_factor(&system->factors);
    return true;
}

static void zero_fixed(const cz_system *system, cz_vec3 *vector)
{
    for (size_t node = 0; node < system->nodes.count; node++) {
        if (system->nodes.items[node].fixed) {
            vector[node] = (cz_vec3){0, 0, 0};
        }
    }
}

static inline void multiply_coupling(const cz_coupling *term, uint32_t count, const cz_vec3 *vector,
                                     cz_vec3 *product)
{
    cz_vec3 sum = cz_scale(vector[term->nodes[0]], term->weights[0]);
    for (uint32_t k = 1; k < count; k++) {
        sum = cz_add_scaled(sum, vector[term->nodes[k]], term->weights[k]);
    }
    sum = cz_add_scaled(cz_scale(sum, term->across), term->axis, term->along * cz_dot(term->axis, sum));
    for (uint32_t k = 0; k < count; k++) {
        product[term->nodes[k]] = cz_add_scaled(product[term->nodes[k]], sum, term->weights[k]);
    }
}

static void multiply(const cz_system *system, const cz_vec3 *vector, cz_vec3 *product)
{
    for (size_t node = 0; node < system->nodes.count; node++) {
        product[node] = cz_rotate(&system->nodes.items[node].mass, vector[node]);
    }
    for (size_t i = 0; i < system->couplings.count; i++) {
        const cz_coupling *term = &system->couplings.items[i];
        if (term->count == 2) { /* most are, and a constant unrolls the loops */
            multiply_coupling(term, 2, vector, product);
        } else {
            multiply_coupling(term, term->count, vector, product);
        }
    }
    for (size_t i = 0; system->with_rows && i < system->rows.count; i++) {
        const cz_constraint *row = &system->rows.items[i];
        if (row->active) {
            cz_constraint_spread(row, cz_constraint_value(row, vector) / row->softness, product);
        }
    }
    zero_fixed(system, product);
}

static double inner(const cz_vec3 *a, const cz_vec3 *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += cz_dot(a[i], b[i]);
    }
    return sum;
}

bool cz_system_solve(cz_system *system, const cz_vec3 *right, cz_vec3 *solution, double tolerance)
{
    size_t count = system->nodes.count;
    if (system->fits) {
        cz_band_solve(&system->factors, right, solution);
        zero_fixed(system, solution);
        return true;
    }
    cz_vec3 *residual = system->work.items;
    cz_vec3 *direction = residual + count;
    cz_vec3 *spare = direction + count;
    double least_mass = INFINITY;
    multiply(system, solution, spare);
    for (size_t node = 0; node < count; node++) {
        const cz_system_node *at = &system->nodes.items[node];
        residual[node] = at->fixed ? (cz_vec3){0, 0, 0} : cz_sub(right[node], spare[node]);
        least_mass = at->fixed ? least_mass : CZ_MIN(least_mass, at->mass.row[0].x);
    }
    double enough = tolerance * tolerance * least_mass * (double)count;
    cz_band_solve(&system->factors, residual, direction);
    double energy = inner(residual, direction, count);
    for (int iteration = 0; energy > enough && iteration < MOST_ITERATIONS; iteration++) {
        multiply(system, direction, spare);
        double length = energy / inner(direction, spare, count);
        for (size_t node = 0; node < count; node++) {
            solution[node] = cz_add_scaled(solution[node], direction[node], length);
            residual[node] = cz_add_scaled(residual[node], spare[node], -length);
        }
        cz_band_solve(&system->factors, residual, spare);
        double before = energy;
        energy = inner(residual, spare, count);
        for (size_t node = 0; node < count; node++) {
            direction[node] = cz_add_scaled(spare[node], direction[node], energy / before);
        }
        system->iterations++;
    }
    return energy <= enough;
}

void cz_system_free(cz_system *system)
{
    cz_array_free(&system->nodes);
    cz_array_free(&system->couplings);
    cz_array_free(&system->rows);
    cz_array_free(&system->changes);
    cz_array_free(&system->material);
    cz_array_free(&system->factors);
    cz_array_free(&system->work);
}
