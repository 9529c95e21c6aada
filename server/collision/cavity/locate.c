#include "server/collision/cavity/locate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/base/sort.h"
#include "server/collision/primitives/exact.h"

cz_box cz_box_around(const cz_vec3 *points, size_t count, double reach)
{
    cz_box box;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            double value = axis == 0 ? points[i].x : axis == 1 ? points[i].y : points[i].z;
            low = CZ_MIN(low, value);
            high = CZ_MAX(high, value);
        }
        box.low[axis] = nextafterf((float)(low - reach), -INFINITY);
        box.high[axis] = nextafterf((float)(high + reach), INFINITY);
    }
    return box;
}

static bool build_index(cz_cavity *cavity)
{
    cz_box_node *leaves = cz_allocate(cavity->cells.count, sizeof *leaves);
    size_t count = 0;
    for (uint32_t cell = 0; leaves && cell < cavity->cells.count; cell++) {
        const cz_cavity_cell *record = &cavity->cells.items[cell];
        cz_vec3 corners[3 * CZ_MOST_TILES_A_CELL];
        size_t corner_count = 3 * (size_t)record->tile_count;
        for (size_t i = 0; i < corner_count; i++) {
            corners[i] =
                cavity->vertices.items[cavity->tiles.items[record->first_tile + i / 3].corners[i % 3]];
        }
        if (corner_count) {
            leaves[count++] = (cz_box_node){cz_box_around(corners, corner_count, 0), cell, 0};
        }
    }
    bool built = leaves && cz_box_tree_build(&cavity->index, leaves, count);
    cz_free(leaves);
    return built;
}

static bool walk_to(cz_walker *walker, cz_berth start, cz_vec3 point, cz_berth *berth)
{
    cz_dart wall;
    if (cz_walk(walker, &start, point, &wall) == CZ_WALK_COLLISION) {
        return false;
    }
    *berth = start;
    return true;
}

bool cz_cavity_locate(cz_walker *walker, cz_vec3 point, const cz_berth *near, cz_berth *berth)
{
    cz_cavity *cavity = walker->cavity;
    if (near && walk_to(walker, *near, point, berth)) {
        return true;
    }
    cz_indices cells = {0};
    cz_box box = cz_box_around(&point, 1, 0);
    walker->out_of_memory |=
        !((cavity->index.count || build_index(cavity)) && cz_box_tree_find(&cavity->index, &box, &cells));
    if (cells.count) {
        qsort(cells.items, cells.count, sizeof *cells.items, cz_compare_indices);
    }
    bool found = false;
    for (size_t i = 0; !found && i < cells.count; i++) {
        found = !cavity->cells.items[cells.items[i]].obstacle &&
                walk_to(walker, cz_berth_at_centre(cavity, cells.items[i]), point, berth);
    }
    cz_array_free(&cells);
    return found;
}

/* Names each cell's part by the first cell in it, plus 1. `parts` is zeroed. Returns how many there are. */
static size_t name_parts(const cz_cavity *cavity, uint32_t *parts, uint32_t *stack)
{
    size_t count = 0;
    for (uint32_t first = 0; first < cavity->cells.count; first++) {
        if (parts[first]) {
            continue;
        }
        count++;
        parts[stack[0] = first] = first + 1;
        for (size_t height = 1; height;) {
            const cz_cavity_cell *record = &cavity->cells.items[stack[--height]];
            for (uint32_t k = 0; k < record->tile_count; k++) {
                uint32_t next = cz_tile_beyond(cavity, &cavity->tiles.items[record->first_tile + k]);
                if (next != CZ_NONE && !parts[next]) {
                    parts[stack[height++] = next] = first + 1;
                }
            }
        }
    }
    return count;
}

static bool cell_holds(const cz_cavity *cavity, uint32_t cell, cz_vec3 point)
{
    const cz_cavity_cell *record = &cavity->cells.items[cell];
    bool inside = true;
    for (uint32_t k = 0; inside && k < record->tile_count; k++) {
        cz_vec3 corners[3];
        cz_dart_triangle(cavity, (record->first_tile + k) * CZ_DARTS_A_TILE, corners);
        inside = cz_orient3d(corners[0], corners[1], corners[2], point) <= 0;
    }
    return inside;
}

static cz_status find_overlap(cz_cavity *cavity, const uint32_t *parts, cz_indices *near, cz_error *error)
{
    CZ_NEED(build_index(cavity));
    for (uint32_t cell = 0; cell < cavity->cells.count; cell++) {
        cz_vec3 centre = cavity->cells.items[cell].centre;
        cz_box box = cz_box_around(&centre, 1, 0);
        near->count = 0;
        CZ_NEED(cz_box_tree_find(&cavity->index, &box, near));
        for (size_t i = 0; i < near->count; i++) {
            if (parts[near->items[i]] != parts[cell] && cell_holds(cavity, near->items[i], centre)) {
                return cz_fail_at(error, CZ_ERROR_INVALID, cell,
                                  "cells %" PRIu32 " and %" PRIu32
                                  " overlap at (%g, %g, %g); expected volumes that share their faces, as "
                                  "Gmsh's BooleanFragments makes them",
                                  cell, near->items[i], centre.x, centre.y, centre.z);
            }
        }
    }
    return CZ_OK;
}

cz_status cz_cavity_check_parts(cz_cavity *cavity, cz_error *error)
{
    uint32_t *parts = cz_allocate(2 * cavity->cells.count, sizeof *parts);
    CZ_NEED(parts);
    cz_indices near = {0};
    cz_status status = name_parts(cavity, parts, parts + cavity->cells.count) > 1
                           ? find_overlap(cavity, parts, &near, error)
                           : CZ_OK;
    cz_array_free(&near);
    cz_array_free(&cavity->index);
    cz_free(parts);
    return status;
}

static double distance_to_centre(const cz_cavity *cavity, uint32_t cell, cz_vec3 point)
{
    return cz_length(cz_sub(cavity->cells.items[cell].centre, point));
}

/* Of the free cells that the fewest sewn faces lead to, the one whose centre is nearest. */
static uint32_t find_refuge(cz_walker *walker, uint32_t obstacle, cz_vec3 point)
{
    const cz_cavity *cavity = walker->cavity;
    uint32_t best = CZ_NONE;
    cz_walker_start_search(walker, cavity->cells.items[obstacle].first_tile * CZ_DARTS_A_TILE);
    for (size_t i = 0, ring_end = 1; i < walker->queue.count && (i < ring_end || best == CZ_NONE); i++) {
        ring_end = i < ring_end ? ring_end : walker->queue.count;
        const cz_cavity_cell *record =
            &cavity->cells.items[cz_dart_tile(cavity, walker->queue.items[i])->cell];
        for (uint32_t k = 0; k < record->tile_count; k++) {
            const cz_tile *tile = &cavity->tiles.items[record->first_tile + k];
            uint32_t next = tile->cut ? CZ_NONE : cz_tile_beyond(cavity, tile);
            if (next != CZ_NONE && cavity->cells.items[next].obstacle) {
                cz_walker_reach(walker, cavity->cells.items[next].first_tile * CZ_DARTS_A_TILE);
            } else if (next != CZ_NONE && (best == CZ_NONE || distance_to_centre(cavity, next, point) <
                                                                  distance_to_centre(cavity, best, point))) {
                best = next;
            }
        }
    }
    return best;
}

static bool chamber_holds(cz_walker *walker, cz_dart chamber, cz_vec3 point)
{
    bool holds = true;
    for (uint32_t side = 0; holds && side < 4; side++) {
        cz_vec3 corners[3];
        cz_dart_triangle(walker->cavity, cz_dart_on(chamber, side, 0), corners);
        walker->tests++;
        holds = cz_orient3d(corners[0], corners[1], corners[2], point) < 0;
    }
    return holds;
}

void cz_berth_restart(cz_walker *walker, cz_berth *berth)
{
    const cz_cavity *cavity = walker->cavity;
    while (cavity->cells.items[berth->cell].tile_count == 0) {
        berth->cell = cavity->cells.items[berth->cell].heir;
    }
    const cz_cavity_cell *record = &cavity->cells.items[berth->cell];
    if (record->obstacle) {
        uint32_t refuge = find_refuge(walker, berth->cell, berth->position);
        berth->state = CZ_BURIED;
        *berth = refuge == CZ_NONE ? *berth : cz_berth_at_centre(cavity, refuge);
        return;
    }
    cz_berth centre = cz_berth_at_centre(cavity, berth->cell);
    bool predicted = berth->dart / CZ_DARTS_A_TILE - record->first_tile < record->tile_count;
    if (predicted && centre.state == CZ_IN_CHAMBER) {
        centre.dart = cz_dart_on(berth->dart, 0, 0);
    } else if (predicted && chamber_holds(walker, berth->dart, berth->position)) {
        berth->state = CZ_IN_CHAMBER;
        return;
    }
    *berth = centre;
}
