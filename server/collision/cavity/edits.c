#include "server/collision/cavity/edits.h"

#include <inttypes.h>
#include <string.h>

#include "server/collision/cavity/polyhedron.h"

/* What a cell is to become. */
typedef struct draft {
    uint32_t cell;
    cz_polyhedron shape;
    cz_tile tiles[CZ_MOST_TILES_A_CELL];
    uint32_t tile_count;
    cz_fitness fitness;
    cz_vec3 centre;
} draft;

typedef CZ_ARRAY(draft) drafts;

static bool has_moved(const cz_cavity *cavity, const cz_cavity_cell *record, const cz_vec3 *vertices)
{
    for (uint32_t i = 0; i < 3 * (uint32_t)record->tile_count; i++) {
        uint32_t vertex = cavity->tiles.items[record->first_tile + i / 3].corners[i % 3];
        if (cavity->unjudged || !cz_vec3_is_zero(cz_sub(vertices[vertex], cavity->vertices.items[vertex]))) {
            return true;
        }
    }
    return false;
}

/* Judges the cells that differ between the present vertices and `proposed`, as they are in `vertices`. */
static cz_status judge_moved(cz_cavity *cavity, const cz_vec3 *proposed, const cz_vec3 *vertices,
                             cz_error *error)
{
    for (uint32_t cell = 0; cell < cavity->cells.count; cell++) {
        const cz_cavity_cell *record = &cavity->cells.items[cell];
        if (has_moved(cavity, record, proposed)) {
            cz_vec3 centre;
            cz_fitness fitness = cz_tiles_judge(vertices, cavity->tiles.items + record->first_tile,
                                                record->tile_count, &centre);
            CZ_TRY(cz_fitness_check(fitness, cell, centre, "would be", error));
            cz_cavity_mark_cell(cavity, cell, fitness, centre);
        }
    }
    return CZ_OK;
}

cz_status cz_cavity_deform(cz_cavity *cavity, const double *vertices, cz_error *error)
{
    size_t size = cavity->vertices.count * sizeof(cz_vec3);
    cz_vec3 *proposed = cz_reallocate(NULL, 1, size);
    CZ_NEED(proposed);
    memcpy(proposed, vertices, size);
    cz_status status = judge_moved(cavity, proposed, proposed, error);
    if (status == CZ_OK) {
        memcpy(cavity->vertices.items, proposed, size);
        cavity->unjudged = false;
        cavity->index.count = 0;
        cz_cavity_choose_skin(cavity);
    } else {
        judge_moved(cavity, proposed, cavity->vertices.items, NULL);
    }
    cz_free(proposed);
    return status;
}

static cz_status check_cell(const cz_cavity *cavity, uint32_t cell, cz_error *error)
{
    if (cell >= cavity->cells.count) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "there is no cell %" PRIu32 "; they go from 0 to %zu", cell,
                       cavity->cells.count - 1);
    }
    if (cavity->cells.items[cell].tile_count == 0) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "cell %" PRIu32 " has been merged into cell %" PRIu32, cell,
                       cavity->cells.items[cell].heir);
    }
    return CZ_OK;
}

cz_status cz_cavity_set_obstacles(cz_cavity *cavity, const uint32_t *cells, size_t count, bool obstacle,
                                  cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        CZ_TRY(check_cell(cavity, cells[i], error));
    }
    for (size_t i = 0; i < count; i++) {
        cavity->cells.items[cells[i]].obstacle = obstacle;
        cz_cavity_mark_walls(cavity, cells[i]);
    }
    return CZ_OK;
}

static cz_status check_neighbours(const cz_cavity *cavity, uint32_t a, uint32_t b, cz_error *error)
{
    CZ_TRY(check_cell(cavity, a, error));
    CZ_TRY(check_cell(cavity, b, error));
    const cz_cavity_cell *record = &cavity->cells.items[a];
    for (uint32_t i = 0; i < record->tile_count; i++) {
        if (cz_tile_beyond(cavity, &cavity->tiles.items[record->first_tile + i]) == b) {
            return CZ_OK;
        }
    }
    return cz_fail(error, CZ_ERROR_CONFLICT, "cells %" PRIu32 " and %" PRIu32 " have no face in common", a,
                   b);
}

cz_status cz_cavity_set_cuts(cz_cavity *cavity, const uint32_t *pairs, size_t pair_count, bool cut,
                             cz_error *error)
{
    for (size_t i = 0; i < pair_count; i++) {
        CZ_TRY(check_neighbours(cavity, pairs[2 * i], pairs[2 * i + 1], error));
    }
    for (size_t i = 0; i < pair_count; i++) {
        const cz_cavity_cell *record = &cavity->cells.items[pairs[2 * i]];
        for (uint32_t k = 0; k < record->tile_count; k++) {
            cz_tile *tile = &cavity->tiles.items[record->first_tile + k];
            if (cz_tile_beyond(cavity, tile) == pairs[2 * i + 1]) {
                tile->cut = cavity->tiles.items[tile->across].cut = cut;
            }
        }
        cz_cavity_mark_walls(cavity, pairs[2 * i]);
    }
    return CZ_OK;
}

static cz_status judge_draft(const cz_cavity *cavity, draft *next, cz_error *error)
{
    next->tile_count = cz_polyhedron_tile_count(&next->shape);
    if (next->tile_count > CZ_MOST_TILES_A_CELL) {
        return cz_fail(error, CZ_ERROR_LIMIT, "cell %" PRIu32 " would have over %d vertices", next->cell,
                       CZ_MOST_TILES_A_CELL / 2 + 2);
    }
    if (!cz_polyhedron_tile(&next->shape, next->cell, next->tiles)) {
        return cz_fail(error, CZ_ERROR_INVALID, "cell %" PRIu32 " would be flat or pinched", next->cell);
    }
    next->fitness = cz_tiles_judge(cavity->vertices.items, next->tiles, next->tile_count, &next->centre);
    return cavity->unjudged ? CZ_OK
                            : cz_fitness_check(next->fitness, next->cell, next->centre, "would be", error);
}

/* There is room among the spare runs. */
static void release_tiles(cz_cavity *cavity, uint32_t cell)
{
    cz_cavity_cell *record = &cavity->cells.items[cell];
    if (record->tile_count) {
        cavity->spare.items[cavity->spare.count++] = (cz_tile_run){record->first_tile, record->tile_count};
    }
    record->tile_count = 0;
}

static uint32_t take_tiles(cz_cavity *cavity, uint32_t count)
{
    for (size_t i = cavity->spare.count; i-- > 0;) {
        cz_tile_run run = cavity->spare.items[i];
        if (run.count == count) {
            cz_array_remove(&cavity->spare, i);
            return run.first;
        }
    }
    cavity->tiles.count += count;
    return (uint32_t)cavity->tiles.count - count;
}

static void link_tile(cz_cavity *cavity, uint32_t tile, uint32_t beyond)
{
    const cz_cavity_cell *record = &cavity->cells.items[beyond];
    cz_tile *tiles = cavity->tiles.items;
    for (uint32_t other = record->first_tile; other < record->first_tile + record->tile_count; other++) {
        if (cz_tiles_are_opposite(&tiles[tile], &tiles[other])) {
            tiles[tile].across = other;
            tiles[other].across = tile;
        }
    }
}

/* Judges the drafts and makes room, after which installing them cannot fail. */
static cz_status prepare(cz_cavity *cavity, drafts *work, cz_error *error)
{
    for (size_t i = 0; i < work->count; i++) {
        CZ_TRY(judge_draft(cavity, &work->items[i], error));
    }
    size_t most_tiles = cavity->tiles.count + work->count * CZ_MOST_TILES_A_CELL;
    if (most_tiles >= CZ_NONE / CZ_DARTS_A_TILE) {
        return cz_fail(error, CZ_ERROR_LIMIT, "the cavity has no room for more faces");
    }
    CZ_NEED(cz_array_reserve(&cavity->tiles, most_tiles) &&
            cz_array_reserve(&cavity->spare, cavity->spare.count + work->count + 1) &&
            cz_array_reserve(&cavity->cells, cavity->cells.count + 1));
    return CZ_OK;
}

static void install(cz_cavity *cavity, const drafts *work)
{
    for (size_t i = 0; i < work->count; i++) {
        const draft *next = &work->items[i];
        cz_cavity_cell *record = &cavity->cells.items[next->cell];
        release_tiles(cavity, next->cell);
        record->first_tile = take_tiles(cavity, next->tile_count);
        record->tile_count = (uint8_t)next->tile_count;
        memcpy(cavity->tiles.items + record->first_tile, next->tiles, next->tile_count * sizeof(cz_tile));
        cz_cavity_mark_cell(cavity, next->cell, next->fitness, next->centre);
    }
    for (size_t i = 0; i < work->count; i++) {
        const draft *next = &work->items[i];
        for (uint32_t k = 0; k < next->tile_count; k++) {
            uint32_t beyond = next->shape.faces[next->tiles[k].face].beyond;
            if (beyond != CZ_NONE) {
                link_tile(cavity, cavity->cells.items[next->cell].first_tile + k, beyond);
            }
        }
        cz_cavity_mark_walls(cavity, next->cell);
    }
    cavity->index.count = 0;
}

/* An empty one, which there is room for. */
static draft *add_draft(drafts *work, uint32_t cell)
{
    draft *next = &work->items[work->count++];
    next->cell = cell;
    next->shape.face_count = next->shape.corner_count = 0;
    return next;
}

static void copy_face(const cz_polyhedron *from, uint32_t face, cz_polyhedron *to)
{
    const cz_polygon *polygon = &from->faces[face];
    cz_polyhedron_add_face(to, from->corners + polygon->start, polygon->count, polygon->beyond, polygon->cut);
}

static cz_status merge(cz_cavity *cavity, const uint32_t *pair, drafts *work, cz_error *error)
{
    CZ_TRY(check_neighbours(cavity, pair[0], pair[1], error));
    if (cavity->cells.items[pair[0]].obstacle != cavity->cells.items[pair[1]].obstacle && !cavity->unjudged) {
        return cz_fail(error, CZ_ERROR_CONFLICT,
                       "of cells %" PRIu32 " and %" PRIu32 " only one is an obstacle", pair[0], pair[1]);
    }
    CZ_NEED(cz_array_reserve(work, 1));
    draft *whole = add_draft(work, pair[0]);
    for (int i = 0; i < 2; i++) {
        cz_polyhedron part;
        cz_polyhedron_of_cell(cavity, pair[i], &part);
        for (uint32_t face = 0; face < part.face_count; face++) {
            if (part.faces[face].beyond != pair[1 - i]) {
                copy_face(&part, face, &whole->shape);
            }
        }
    }
    CZ_TRY(prepare(cavity, work, error));
    release_tiles(cavity, pair[1]);
    cavity->cells.items[pair[1]].heir = pair[0];
    install(cavity, work);
    return CZ_OK;
}

cz_status cz_cavity_merge(cz_cavity *cavity, uint32_t kept, uint32_t lost, cz_error *error)
{
    drafts work = {0};
    cz_status status = merge(cavity, (uint32_t[]){kept, lost}, &work, error);
    cz_array_free(&work);
    return status;
}

static uint32_t corner_at(const cz_polyhedron *shape, uint32_t face, uint32_t index)
{
    return shape->corners[shape->faces[face].start + index % shape->faces[face].count];
}

static uint32_t index_in_face(const cz_polyhedron *shape, uint32_t face, uint32_t vertex)
{
    for (uint32_t i = 0; i < shape->faces[face].count; i++) {
        if (corner_at(shape, face, i) == vertex) {
            return i;
        }
    }
    return CZ_NONE;
}

static uint32_t face_with_edge(const cz_polyhedron *shape, uint32_t from, uint32_t to)
{
    for (uint32_t face = 0; face < shape->face_count; face++) {
        uint32_t at = index_in_face(shape, face, from);
        if (at != CZ_NONE && corner_at(shape, face, at + 1) == to) {
            return face;
        }
    }
    return CZ_NONE;
}

static uint32_t face_with_both(const cz_polyhedron *shape, uint32_t a, uint32_t b)
{
    for (uint32_t face = 0; face < shape->face_count; face++) {
        if (index_in_face(shape, face, a) != CZ_NONE && index_in_face(shape, face, b) != CZ_NONE) {
            return face;
        }
    }
    return CZ_NONE;
}

/* One half takes the face's number, and the other the next free one. The tiles are no more than before. */
static void halve_face(cz_polyhedron *shape, uint32_t halved, uint32_t a, uint32_t b)
{
    cz_polyhedron old = *shape;
    shape->face_count = shape->corner_count = 0;
    for (uint32_t face = 0; face <= old.face_count; face++) {
        if (face != halved && face < old.face_count) {
            copy_face(&old, face, shape);
            continue;
        }
        uint32_t corners[CZ_MOST_TILES_A_CELL + 2];
        uint32_t count = 0;
        uint32_t start = index_in_face(&old, halved, face == halved ? a : b);
        do {
            corners[count] = corner_at(&old, halved, start + count);
        } while (corners[count++] != (face == halved ? b : a));
        cz_polyhedron_add_face(shape, corners, count, old.faces[halved].beyond, old.faces[halved].cut);
    }
}

static draft *draft_of_neighbour(const cz_cavity *cavity, drafts *work, uint32_t cell)
{
    for (size_t i = 0; i < work->count; i++) {
        if (work->items[i].cell == cell) {
            return &work->items[i];
        }
    }
    draft *next = add_draft(work, cell);
    cz_polyhedron_of_cell(cavity, cell, &next->shape);
    return next;
}

/* Makes an edge of each step of the loop, in the neighbours too. */
static cz_status score(const cz_cavity *cavity, cz_polyhedron *shape, const uint32_t *loop, size_t count,
                       drafts *work, cz_error *error)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t a = loop[i];
        uint32_t b = loop[(i + 1) % count];
        if (face_with_edge(shape, a, b) != CZ_NONE) {
            continue;
        }
        uint32_t face = face_with_both(shape, a, b);
        uint32_t beyond = face == CZ_NONE ? CZ_NONE : shape->faces[face].beyond;
        cz_polyhedron *other = beyond == CZ_NONE ? NULL : &draft_of_neighbour(cavity, work, beyond)->shape;
        if (face == CZ_NONE || (other && face_with_edge(other, a, b) != CZ_NONE)) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "no edge or diagonal of the cell leads from vertex %" PRIu32 " to %" PRIu32, a, b);
        }
        if (other) {
            uint32_t at = index_in_face(shape, face, a);
            halve_face(other, face_with_edge(other, corner_at(shape, face, at + 1), a), a, b);
        }
        halve_face(shape, face, a, b);
    }
    return CZ_OK;
}

static bool loop_has_step(const uint32_t *loop, size_t count, uint32_t from, uint32_t to)
{
    for (size_t i = 0; i < count; i++) {
        if (loop[i] == from && loop[(i + 1) % count] == to) {
            return true;
        }
    }
    return false;
}

/* Marks the faces on the loop's left, as seen from outside. */
static void mark_left(const cz_polyhedron *shape, const uint32_t *loop, size_t count, bool *left)
{
    uint32_t queue[2 * CZ_MOST_TILES_A_CELL] = {face_with_edge(shape, loop[0], loop[1])};
    left[queue[0]] = true;
    for (uint32_t head = 0, tail = 1; head < tail; head++) {
        for (uint32_t i = 0; i < shape->faces[queue[head]].count; i++) {
            uint32_t from = corner_at(shape, queue[head], i);
            uint32_t to = corner_at(shape, queue[head], i + 1);
            uint32_t next = face_with_edge(shape, to, from);
            if (next != CZ_NONE && !left[next] && !loop_has_step(loop, count, from, to)) {
                left[queue[tail++] = next] = true;
            }
        }
    }
}

static cz_status check_loop(const uint32_t *loop, size_t count, cz_error *error)
{
    if (count < 3 || count > CZ_MOST_TILES_A_CELL / 2) {
        return cz_fail(error, CZ_ERROR_INVALID, "a split takes a loop of 3 to %d vertices, not %zu",
                       CZ_MOST_TILES_A_CELL / 2, count);
    }
    for (size_t i = 1; i < count; i++) {
        for (size_t k = 0; k < i; k++) {
            if (loop[i] == loop[k]) {
                return cz_fail(error, CZ_ERROR_INVALID, "the loop has vertex %" PRIu32 " twice", loop[i]);
            }
        }
    }
    return CZ_OK;
}

static cz_status split(cz_cavity *cavity, uint32_t cell, const uint32_t *loop, size_t count, drafts *work,
                       cz_error *error)
{
    CZ_TRY(check_cell(cavity, cell, error));
    CZ_TRY(check_loop(loop, count, error));
    CZ_NEED(cz_array_reserve(work, count + 2));
    cz_polyhedron whole;
    cz_polyhedron_of_cell(cavity, cell, &whole);
    CZ_TRY(score(cavity, &whole, loop, count, work, error));
    bool left[2 * CZ_MOST_TILES_A_CELL] = {false};
    mark_left(&whole, loop, count, left);

    /* A neighbour's faces name the old cell, and are linked from this side. */
    for (size_t i = 0; i < work->count; i++) {
        cz_polyhedron *shape = &work->items[i].shape;
        for (uint32_t face = 0; face < shape->face_count; face++) {
            shape->faces[face].beyond =
                shape->faces[face].beyond == cell ? CZ_NONE : shape->faces[face].beyond;
        }
    }
    uint32_t added = (uint32_t)cavity->cells.count;
    cz_polyhedron *halves[2] = {&add_draft(work, cell)->shape, &add_draft(work, added)->shape};
    for (uint32_t face = 0; face < whole.face_count; face++) {
        copy_face(&whole, face, halves[left[face]]);
    }
    uint32_t reversed[CZ_MOST_TILES_A_CELL / 2];
    for (size_t i = 0; i < count; i++) {
        reversed[i] = loop[count - 1 - i];
    }
    cz_polyhedron_add_face(halves[0], loop, (uint32_t)count, added, false);
    cz_polyhedron_add_face(halves[1], reversed, (uint32_t)count, cell, false);
    CZ_TRY(prepare(cavity, work, error));
    cavity->cells.items[cavity->cells.count++] =
        (cz_cavity_cell){.heir = CZ_NONE, .obstacle = cavity->cells.items[cell].obstacle};
    install(cavity, work);
    return CZ_OK;
}

cz_status cz_cavity_split(cz_cavity *cavity, uint32_t cell, const uint32_t *loop, size_t count,
                          cz_error *error)
{
    drafts work = {0};
    cz_status status = split(cavity, cell, loop, count, &work, error);
    cz_array_free(&work);
    return status;
}
