/* Makes the map of a volume, and finds the faces that do not match. */
#include <inttypes.h>
#include <string.h>

#include "server/base/sort.h"
#include "server/collision/cavity/locate.h"
#include "server/collision/cavity/polyhedron.h"

/* Two walls are back to back if one's middle is within this share of its size of the other, and their normals
 * are opposite to within as much. That allows for the digits of a file, and is far less than any real gap. */
#define SEAM_TOLERANCE 1e-5

/* Three vertices of a face, in any order. */
typedef struct face_key {
    uint64_t low_two, highest;
    uint64_t tile; /* the face's first */
} face_key;

typedef CZ_ARRAY(face_key) face_keys;

static face_key key_of(uint32_t a, uint32_t b, uint32_t c, uint32_t tile)
{
    uint32_t lowest = CZ_MIN(a, CZ_MIN(b, c));
    uint32_t highest = CZ_MAX(a, CZ_MAX(b, c));
    return (face_key){(uint64_t)lowest << 32 | (a ^ b ^ c ^ lowest ^ highest), highest, tile};
}

static bool keys_are_equal(const face_key *a, const face_key *b)
{
    return a->low_two == b->low_two && a->highest == b->highest;
}

/* As built, a face is a triangle or a quadrangle. */
static uint32_t tiles_in_face(const cz_cavity *cavity, size_t first)
{
    const cz_tile *tile = &cavity->tiles.items[first];
    return first + 1 < cavity->tiles.count && tile[1].cell == tile->cell && tile[1].face == tile->face ? 2
                                                                                                       : 1;
}

static cz_status add_cell(cz_cavity *cavity, uint32_t kind, const uint32_t *corners, cz_error *error)
{
    uint32_t cell = (uint32_t)cavity->cells.count;
    for (uint32_t i = 1; i < kind; i++) {
        for (uint32_t k = 0; k < i; k++) {
            if (corners[i] == corners[k]) {
                return cz_fail_at(error, CZ_ERROR_INVALID, cell,
                                  "cell %" PRIu32 " has one vertex for two of its corners", cell);
            }
        }
    }
    cz_polyhedron shape;
    cz_polyhedron_of_kind(kind, corners, &shape);
    uint32_t count = cz_polyhedron_tile_count(&shape);
    cz_tile *tiles = cavity->tiles.items + cavity->tiles.count;
    cz_polyhedron_tile(&shape, cell, tiles);
    cz_vec3 centre;
    cz_fitness fitness = cz_tiles_judge(cavity->vertices.items, tiles, count, &centre);
    CZ_TRY(cz_fitness_check(fitness, cell, centre, "is", error));
    cavity->cells.items[cavity->cells.count++] = (cz_cavity_cell){
        .first_tile = (uint32_t)cavity->tiles.count, .heir = CZ_NONE, .tile_count = (uint8_t)count};
    cavity->tiles.count += count;
    cz_cavity_mark_cell(cavity, cell, fitness, centre);
    return CZ_OK;
}

static cz_status refuse_faces(const cz_cavity *cavity, size_t tile, size_t other, const char *fault,
                              cz_error *error)
{
    const cz_tile *tiles = cavity->tiles.items;
    cz_vec3 at = cavity->vertices.items[tiles[tile].corners[0]];
    return cz_fail_at(error, CZ_ERROR_INVALID, tiles[other].cell,
                      "the faces of cells %" PRIu32 " and %" PRIu32 " at (%g, %g, %g) do not match: %s",
                      tiles[tile].cell, tiles[other].cell, at.x, at.y, at.z, fault);
}

static cz_status sew(cz_cavity *cavity, size_t first, size_t other_first, cz_error *error)
{
    cz_tile *tiles = cavity->tiles.items;
    uint32_t count = tiles_in_face(cavity, first);
    if (count != tiles_in_face(cavity, other_first)) {
        return refuse_faces(cavity, first, other_first, "a triangle meets a quadrangle", error);
    }
    for (uint32_t i = 0; i < count; i++) {
        size_t own = first + i;
        size_t other = other_first + count - 1 - i;
        if (!cz_tiles_are_opposite(&tiles[own], &tiles[other]) || tiles[own].across != CZ_NONE) {
            return refuse_faces(cavity, first, other_first, "the cells overlap", error);
        }
        tiles[own].across = (uint32_t)other;
        tiles[other].across = (uint32_t)own;
    }
    return CZ_OK;
}

/* A face's key is its lowest vertex and the two beside that. */
static cz_status sew_all(cz_cavity *cavity, face_keys *keys, cz_error *error)
{
    const cz_tile *tiles = cavity->tiles.items;
    for (size_t i = 0, count; i < cavity->tiles.count; i += count) {
        count = tiles_in_face(cavity, i);
        CZ_NEED(cz_array_push(keys, key_of(tiles[i].corners[0], tiles[i].corners[1],
                                           tiles[i + count - 1].corners[2], (uint32_t)i)));
    }
    CZ_NEED(cz_sort(keys->items, keys->count, sizeof(face_key), 2));
    for (size_t i = 1; i < keys->count; i++) {
        const face_key *key = &keys->items[i];
        CZ_TRY(keys_are_equal(key - 1, key) ? sew(cavity, key[-1].tile, key->tile, error) : CZ_OK);
    }
    return CZ_OK;
}

/* What is left unsewn may share no three vertices, however warped it is. */
static cz_status check_unsewn(const cz_cavity *cavity, face_keys *keys, cz_error *error)
{
    const cz_tile *tiles = cavity->tiles.items;
    keys->count = 0;
    for (size_t i = 0, count; i < cavity->tiles.count; i += count) {
        count = tiles_in_face(cavity, i);
        uint32_t ring[4] = {tiles[i].corners[0], tiles[i].corners[1], tiles[i].corners[2],
                            tiles[i + count - 1].corners[2]};
        for (uint32_t k = 0; tiles[i].across == CZ_NONE && k < (count == 2 ? 4 : 1); k++) {
            CZ_NEED(cz_array_push(keys, key_of(ring[k], ring[(k + 1) % 4], ring[(k + 2) % 4], (uint32_t)i)));
        }
    }
    CZ_NEED(cz_sort(keys->items, keys->count, sizeof(face_key), 2));
    for (size_t i = 1; i < keys->count; i++) {
        const face_key *key = &keys->items[i];
        if (keys_are_equal(key - 1, key)) {
            return refuse_faces(cavity, key[-1].tile, key->tile, "they share only three of their vertices",
                                error);
        }
    }
    return CZ_OK;
}

static cz_status fill(const cz_volume *volume, cz_cavity *cavity, face_keys *keys, cz_error *error)
{
    size_t tile_count = 0;
    for (size_t i = 0; i < volume->cell_count; i++) {
        tile_count += 2 * volume->kinds[i] - 4;
    }
    CZ_NEED(cz_array_assign(&cavity->vertices, volume->vertices, volume->vertex_count) &&
            cz_array_reserve(&cavity->cells, volume->cell_count) &&
            cz_array_reserve(&cavity->tiles, tile_count));
    const uint32_t *corners = volume->corners;
    for (size_t i = 0; i < volume->cell_count; corners += volume->kinds[i++]) {
        CZ_TRY(add_cell(cavity, volume->kinds[i], corners, error));
    }
    CZ_TRY(sew_all(cavity, keys, error));
    CZ_TRY(check_unsewn(cavity, keys, error));
    for (size_t i = 0; i < volume->obstacle_count; i++) {
        cavity->cells.items[volume->obstacles[i]].obstacle = true;
    }
    for (uint32_t cell = 0; cell < volume->cell_count; cell++) {
        cz_cavity_mark_walls(cavity, cell);
    }
    cz_cavity_choose_skin(cavity);
    return CZ_OK;
}

cz_status cz_cavity_build(const cz_volume *volume, cz_cavity *cavity, cz_error *error)
{
    face_keys keys = {0};
    *cavity = (cz_cavity){0};
    cz_status status = fill(volume, cavity, &keys, error);
    cz_array_free(&keys);
    if (status != CZ_OK) {
        cz_cavity_free(cavity);
    }
    return status;
}

static bool lies_against(const cz_cavity *cavity, cz_vec3 point, cz_vec3 normal, double reach, cz_dart other)
{
    cz_vec3 corners[3];
    cz_dart_triangle(cavity, other, corners);
    cz_vec3 inward = cz_dart_normal(cavity, other);
    bool against = cz_length(cz_add(normal, inward)) <= SEAM_TOLERANCE &&
                   fabs(cz_dot(inward, cz_sub(point, corners[0]))) <= reach;
    for (int k = 0; against && k < 3; k++) {
        cz_vec3 edge = cz_sub(corners[(k + 1) % 3], corners[k]);
        against = cz_dot(cz_cross(edge, inward), cz_sub(point, corners[k])) >= -reach * cz_length(edge);
    }
    return against;
}

typedef struct seam_search {
    CZ_ARRAY(cz_box_node) leaves;
    cz_box_tree tree;
    cz_indices near;
} seam_search;

static cz_status find_seam(const cz_cavity *cavity, seam_search *search, cz_error *error)
{
    cz_vec3 corners[3];
    for (uint32_t tile = 0; tile < cavity->tiles.count; tile++) {
        if (cavity->tiles.items[tile].across == CZ_NONE) {
            cz_dart_triangle(cavity, tile * CZ_DARTS_A_TILE, corners);
            CZ_NEED(cz_array_push(&search->leaves, (cz_box_node){cz_box_around(corners, 3, 0), tile, 0}));
        }
    }
    CZ_NEED(cz_box_tree_build(&search->tree, search->leaves.items, search->leaves.count));
    for (size_t i = 0; i < search->leaves.count; i++) {
        uint32_t tile = search->leaves.items[i].item;
        cz_dart_triangle(cavity, tile * CZ_DARTS_A_TILE, corners);
        cz_vec3 middle = cz_scale(cz_add(corners[0], cz_add(corners[1], corners[2])), 1.0 / 3);
        cz_vec3 normal = cz_dart_normal(cavity, tile * CZ_DARTS_A_TILE);
        double reach = SEAM_TOLERANCE * cz_length(cz_sub(corners[0], middle));
        cz_box box = cz_box_around(&middle, 1, reach);
        search->near.count = 0;
        CZ_NEED(cz_box_tree_find(&search->tree, &box, &search->near));
        for (size_t k = 0; k < search->near.count; k++) {
            uint32_t other = search->near.items[k];
            if (cavity->tiles.items[other].cell != cavity->tiles.items[tile].cell &&
                lies_against(cavity, middle, normal, reach, other * CZ_DARTS_A_TILE)) {
                return refuse_faces(cavity, tile, other, "they touch, but do not share their vertices",
                                    error);
            }
        }
    }
    return CZ_OK;
}

cz_status cz_cavity_check_seams(const cz_cavity *cavity, cz_error *error)
{
    seam_search search = {0};
    cz_status status = find_seam(cavity, &search, error);
    cz_array_free(&search.leaves);
    cz_array_free(&search.tree);
    cz_array_free(&search.near);
    return status;
}

bool cz_cavity_copy(const cz_cavity *cavity, cz_cavity *copy)
{
    *copy = (cz_cavity){.diameter = cavity->diameter, .skin = cavity->skin};
    return cz_array_assign(&copy->vertices, cavity->vertices.items, cavity->vertices.count) &&
           cz_array_assign(&copy->cells, cavity->cells.items, cavity->cells.count) &&
           cz_array_assign(&copy->tiles, cavity->tiles.items, cavity->tiles.count) &&
           cz_array_assign(&copy->spare, cavity->spare.items, cavity->spare.count);
}

void cz_cavity_free(cz_cavity *cavity)
{
    cz_array_free(&cavity->vertices);
    cz_array_free(&cavity->cells);
    cz_array_free(&cavity->tiles);
    cz_array_free(&cavity->spare);
    cz_array_free(&cavity->index);
}
