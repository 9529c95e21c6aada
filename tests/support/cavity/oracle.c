#include "tests/support/cavity/oracle.h"

#include <stdlib.h>

#include "server/base/sort.h"

/* A cell's centre is not on the lattice. This is a share of a tetrahedron, far below any skin. */
#define CENTRE_ROUNDING 1e-14L

typedef struct tile_key {
    uint64_t first_two, last, tile;
} tile_key;

static long double volume(cz_vec3 a, cz_vec3 b, cz_vec3 c, cz_vec3 d)
{
    long double u[3] = {(long double)b.x - a.x, (long double)b.y - a.y, (long double)b.z - a.z};
    long double v[3] = {(long double)c.x - a.x, (long double)c.y - a.y, (long double)c.z - a.z};
    return (u[1] * v[2] - u[2] * v[1]) * ((long double)d.x - a.x) +
           (u[2] * v[0] - u[0] * v[2]) * ((long double)d.y - a.y) +
           (u[0] * v[1] - u[1] * v[0]) * ((long double)d.z - a.z);
}

static void find_bounds(const cz_vec3 *points, int count, cz_vec3 *low, cz_vec3 *high)
{
    *low = *high = points[0];
    for (int i = 1; i < count; i++) {
        cz_vec3 p = points[i];
        *low = (cz_vec3){CZ_MIN(low->x, p.x), CZ_MIN(low->y, p.y), CZ_MIN(low->z, p.z)};
        *high = (cz_vec3){CZ_MAX(high->x, p.x), CZ_MAX(high->y, p.y), CZ_MAX(high->z, p.z)};
    }
}

static bool is_near(const cz_oracle_wall *wall, cz_vec3 low, cz_vec3 high)
{
    return (wall->low.z <= high.z) & (low.z <= wall->high.z) & (wall->low.x <= high.x) &
               (low.x <= wall->high.x) &&
           wall->low.y <= high.y && low.y <= wall->high.y;
}

void cz_oracle_move_walls(cz_oracle *oracle, const cz_cavity *cavity)
{
    for (size_t i = 0; i < oracle->count; i++) {
        cz_oracle_wall *wall = &oracle->items[i];
        for (int k = 0; k < 3; k++) {
            wall->corners[k] = cavity->vertices.items[wall->vertices[k]];
        }
        find_bounds(wall->corners, 3, &wall->low, &wall->high);
    }
}

void cz_oracle_find_walls(cz_oracle *oracle, const cz_cavity *cavity)
{
    CZ_ARRAY(tile_key) keys = {0};
    bool room = cz_array_reserve(&keys, cavity->tiles.count + 1) && keys.items;
    for (size_t cell = 0; room && cell < cavity->cells.count; cell++) {
        const cz_cavity_cell *record = &cavity->cells.items[cell];
        for (uint32_t i = 0; !record->obstacle && i < record->tile_count; i++) {
            const uint32_t *corners = cavity->tiles.items[record->first_tile + i].corners;
            uint32_t sorted[3] = {corners[0], corners[1], corners[2]};
            qsort(sorted, 3, sizeof *sorted, cz_compare_indices);
            keys.items[keys.count].first_two = (uint64_t)sorted[0] << 32 | sorted[1];
            keys.items[keys.count].last = sorted[2];
            keys.items[keys.count++].tile = record->first_tile + i;
        }
    }
    room = room && cz_sort(keys.items, keys.count, sizeof *keys.items, 2);
    oracle->count = 0;
    for (size_t i = 0; room && i < keys.count; i++) {
        const cz_tile *tile = &cavity->tiles.items[keys.items[i].tile];
        size_t alike = 0;
        for (size_t k = i ? i - 1 : 0; k < CZ_MIN(i + 2, keys.count); k++) {
            alike += keys.items[k].first_two == keys.items[i].first_two &&
                     keys.items[k].last == keys.items[i].last;
        }
        room =
            (alike == 2 && !tile->cut) ||
            cz_array_push(oracle,
                          (cz_oracle_wall){.vertices = {tile->corners[0], tile->corners[1], tile->corners[2]},
                                           .cell = tile->cell,
                                           .face = tile->face});
    }
    if (!room) {
        abort();
    }
    cz_array_free(&keys);
    cz_oracle_move_walls(oracle, cavity);
}

/* 1 if the segment goes strictly through the triangle towards its front, 0 if it touches it so, and otherwise
 * -1. */
static int passage(const cz_vec3 *t, cz_vec3 from, cz_vec3 to, long double *time)
{
    long double start = volume(t[0], t[1], t[2], from);
    long double end = start > 0 ? -1 : volume(t[0], t[1], t[2], to);
    if (end < 0) {
        return -1;
    }
    bool strict = start < 0 && end > 0;
    for (int k = 0; k < 3; k++) {
        long double side = volume(from, to, t[k], t[(k + 1) % 3]);
        if (side < 0) {
            return -1;
        }
        strict = strict && side > 0;
    }
    *time = strict ? start / (start - end) : 0;
    return strict;
}

cz_verdict_on_move cz_oracle_move(const cz_oracle *oracle, cz_vec3 from, cz_vec3 to)
{
    cz_vec3 low;
    cz_vec3 high;
    find_bounds((cz_vec3[]){from, to}, 2, &low, &high);
    cz_verdict_on_move verdict = {0};
    long double first = 2;
    for (size_t i = 0; i < oracle->count; i++) {
        long double time = 0;
        int how =
            is_near(&oracle->items[i], low, high) ? passage(oracle->items[i].corners, from, to, &time) : -1;
        verdict.degenerate |= how == 0;
        if (how > 0 && time < first) {
            verdict.wall = &oracle->items[i];
            first = time;
        }
    }
    verdict.time = (double)first;
    return verdict;
}

static bool edge_pierces(const cz_vec3 *edges, const cz_vec3 *triangle)
{
    long double time;
    for (int k = 0; k < 3; k++) {
        if (passage(triangle, edges[k], edges[(k + 1) % 3], &time) > 0 ||
            passage(triangle, edges[(k + 1) % 3], edges[k], &time) > 0) {
            return true;
        }
    }
    return false;
}

bool cz_oracle_meets_triangle(const cz_oracle *oracle, const cz_vec3 *triangle)
{
    cz_vec3 low;
    cz_vec3 high;
    find_bounds(triangle, 3, &low, &high);
    for (size_t i = 0; i < oracle->count; i++) {
        const cz_oracle_wall *wall = &oracle->items[i];
        if (is_near(wall, low, high) &&
            (edge_pierces(wall->corners, triangle) || edge_pierces(triangle, wall->corners))) {
            return true;
        }
    }
    return false;
}

static cz_vec3 corner_of(const cz_cavity *cavity, uint32_t cell, uint32_t tile, uint32_t corner)
{
    return cavity->vertices
        .items[cavity->tiles.items[cavity->cells.items[cell].first_tile + tile].corners[corner % 3]];
}

static long double height_over(const cz_cavity *cavity, uint32_t cell, uint32_t tile, cz_vec3 point)
{
    return volume(corner_of(cavity, cell, tile, 0), corner_of(cavity, cell, tile, 1),
                  corner_of(cavity, cell, tile, 2), point);
}

/* Behind every triangle, or else behind one and within its cone from the centre. */
bool cz_oracle_cell_holds(const cz_cavity *cavity, uint32_t cell, cz_vec3 point)
{
    const cz_cavity_cell *record = &cavity->cells.items[cell];
    bool holds = record->tile_count > 0;
    for (uint32_t i = 0; holds && i < record->tile_count; i++) {
        holds = height_over(cavity, cell, i, point) <= 0;
    }
    for (uint32_t i = 0; !holds && i < record->tile_count; i++) {
        long double slack = -CENTRE_ROUNDING * height_over(cavity, cell, i, record->centre);
        holds = height_over(cavity, cell, i, point) <= slack;
        for (uint32_t k = 0; holds && k < 3; k++) {
            holds = volume(record->centre, point, corner_of(cavity, cell, i, k),
                           corner_of(cavity, cell, i, k + 1)) >= -slack;
        }
    }
    return holds;
}

double cz_oracle_volume(const cz_cavity *cavity)
{
    long double sum = 0;
    for (uint32_t cell = 0; cell < cavity->cells.count; cell++) {
        for (uint32_t i = 0; i < cavity->cells.items[cell].tile_count; i++) {
            sum -= height_over(cavity, cell, i, cavity->cells.items[cell].centre);
        }
    }
    return (double)(sum / 6);
}

static bool is_misplaced(const cz_cavity *cavity, const cz_berth *berth)
{
    return cavity->cells.items[berth->cell].obstacle ||
           !cz_oracle_cell_holds(cavity, berth->cell, berth->position);
}

size_t cz_oracle_count_faults(const cz_oracle *oracle, const cz_cavity *cavity, const cz_mobile *mobile)
{
    size_t faults = 0;
    for (size_t i = 0; i < mobile->motes.count; i++) {
        faults += is_misplaced(cavity, &mobile->motes.items[i].berth);
    }
    const cz_indices *edges = &mobile->wiring->edges;
    for (size_t edge = 0, bead = 0; edge < edges->count / 2; edge++) {
        cz_vec3 from = mobile->motes.items[edges->items[2 * edge]].berth.position;
        for (; bead < mobile->beads.count && mobile->beads.items[bead].edge == edge; bead++) {
            const cz_berth *berth = &mobile->beads.items[bead].mote.berth;
            faults += is_misplaced(cavity, berth) || cz_oracle_move(oracle, from, berth->position).wall;
            from = berth->position;
        }
        faults +=
            !!cz_oracle_move(oracle, from, mobile->motes.items[edges->items[2 * edge + 1]].berth.position)
                  .wall;
    }
    return faults;
}
