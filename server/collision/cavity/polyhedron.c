#include "server/collision/cavity/polyhedron.h"

#include <inttypes.h>
#include <string.h>

#include "server/collision/primitives/exact.h"

/* The skin is this share of the cavity's diameter, which is the accuracy promised of any distance. Far from
 * the origin it is instead so many roundings, so that a slide along it stays clear of the wall. */
#define SKIN_SHARE 1e-9
#define SKIN_ROUNDINGS 1024

/* Each face is its count and then its corners. */
static const uint8_t faces_of_kind[CZ_HEXAHEDRON + 1][6][5] = {
    [CZ_TETRAHEDRON] = {{3, 0, 2, 1}, {3, 0, 1, 3}, {3, 1, 2, 3}, {3, 2, 0, 3}},
    [CZ_PYRAMID] = {{4, 0, 3, 2, 1}, {3, 0, 1, 4}, {3, 1, 2, 4}, {3, 2, 3, 4}, {3, 3, 0, 4}},
    [CZ_PRISM] = {{3, 0, 2, 1}, {4, 0, 1, 4, 3}, {4, 1, 2, 5, 4}, {4, 2, 0, 3, 5}, {3, 3, 4, 5}},
    [CZ_HEXAHEDRON] = {{4, 0, 3, 2, 1},
                       {4, 0, 1, 5, 4},
                       {4, 1, 2, 6, 5},
                       {4, 2, 3, 7, 6},
                       {4, 3, 0, 4, 7},
                       {4, 4, 5, 6, 7}}};

void cz_polyhedron_add_face(cz_polyhedron *shape, const uint32_t *corners, uint32_t count, uint32_t beyond,
                            bool cut)
{
    shape->faces[shape->face_count++] = (cz_polygon){shape->corner_count, count, beyond, cut};
    memcpy(shape->corners + shape->corner_count, corners, count * sizeof *corners);
    shape->corner_count += count;
}

void cz_polyhedron_of_kind(uint32_t kind, const uint32_t *corners, cz_polyhedron *shape)
{
    shape->face_count = shape->corner_count = 0;
    for (uint32_t face = 0; face < 6 && faces_of_kind[kind][face][0]; face++) {
        const uint8_t *row = faces_of_kind[kind][face];
        uint32_t named[4] = {corners[row[1]], corners[row[2]], corners[row[3]], corners[row[4]]};
        cz_polyhedron_add_face(shape, named, row[0], CZ_NONE, false);
    }
}

void cz_polyhedron_of_cell(const cz_cavity *cavity, uint32_t cell, cz_polyhedron *shape)
{
    const cz_tile *tiles = cavity->tiles.items + cavity->cells.items[cell].first_tile;
    shape->face_count = shape->corner_count = 0;
    for (uint32_t i = 0; i < cavity->cells.items[cell].tile_count; i++) {
        if (i == 0 || tiles[i].face != tiles[i - 1].face) {
            cz_polyhedron_add_face(shape, tiles[i].corners, 3, cz_tile_beyond(cavity, &tiles[i]),
                                   tiles[i].cut);
        } else {
            shape->corners[shape->corner_count++] = tiles[i].corners[2];
            shape->faces[shape->face_count - 1].count++;
        }
    }
}

static bool find_twin(cz_tile *tiles, uint32_t count, uint32_t tile, uint32_t edge)
{
    uint32_t from = tiles[tile].corners[edge];
    uint32_t to = tiles[tile].corners[(edge + 1) % 3];
    uint32_t found = 0;
    for (uint32_t other = 0; other < count; other++) {
        const uint32_t *corners = tiles[other].corners;
        uint32_t k = corners[0] == to ? 0 : corners[1] == to ? 1 : 2;
        if (other != tile && corners[k] == to && corners[(k + 1) % 3] == from) {
            tiles[tile].twins[edge] = (int16_t)(((int)other - (int)tile) * CZ_DARTS_A_TILE + (int)k);
            found++;
        }
    }
    return found == 1;
}

bool cz_polyhedron_tile(const cz_polyhedron *shape, uint32_t cell, cz_tile *tiles)
{
    uint32_t count = 0;
    for (uint32_t face = 0; face < shape->face_count; face++) {
        const cz_polygon *polygon = &shape->faces[face];
        const uint32_t *corners = shape->corners + polygon->start;
        uint32_t lowest = 0;
        for (uint32_t i = 1; i < polygon->count; i++) {
            lowest = corners[i] < corners[lowest] ? i : lowest;
        }
        for (uint32_t i = 1; i + 1 < polygon->count; i++) {
            tiles[count++] = (cz_tile){.corners = {corners[lowest], corners[(lowest + i) % polygon->count],
                                                   corners[(lowest + i + 1) % polygon->count]},
                                       .cell = cell,
                                       .across = CZ_NONE,
                                       .face = (uint8_t)face,
                                       .cut = polygon->cut,
                                       .wall = true};
        }
    }
    bool closed = count >= 4;
    for (uint32_t dart = 0; closed && dart < 3 * count; dart++) {
        closed = find_twin(tiles, count, dart / 3, dart % 3);
    }
    return closed;
}

static uint32_t list_vertices(const cz_tile *tiles, uint32_t count, uint32_t *listed)
{
    uint32_t found = 0;
    for (uint32_t dart = 0; dart < 3 * count; dart++) {
        uint32_t vertex = tiles[dart / 3].corners[dart % 3];
        uint32_t at = 0;
        while (at < found && listed[at] != vertex) {
            at++;
        }
        listed[at] = vertex;
        found += at == found;
    }
    return found;
}

static int side_of(const cz_vec3 *vertices, const cz_tile *tile, cz_vec3 point)
{
    return cz_orient3d(vertices[tile->corners[0]], vertices[tile->corners[1]], vertices[tile->corners[2]],
                       point);
}

/* A surface that goes once round the centre and bends inwards at no edge is convex. */
static bool has_valley(const cz_vec3 *vertices, const cz_tile *tiles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t edge = 0; edge < 3; edge++) {
            int twin = tiles[i].twins[edge];
            if (twin > 0 &&
                side_of(
                    vertices, &tiles[i],
                    vertices[tiles[i + twin / CZ_DARTS_A_TILE].corners[(twin % CZ_DARTS_A_TILE + 2) % 3]]) >
                    0) {
                return true;
            }
        }
    }
    return false;
}

static bool face_has(const cz_tile *tiles, uint32_t count, uint32_t face, uint32_t vertex)
{
    for (uint32_t dart = 0; dart < 3 * count; dart++) {
        if (tiles[dart / 3].face == face && tiles[dart / 3].corners[dart % 3] == vertex) {
            return true;
        }
    }
    return false;
}

static bool has_dent(const cz_vec3 *vertices, const cz_tile *tiles, uint32_t count, const uint32_t *listed,
                     uint32_t listed_count, cz_vec3 centre)
{
    double squared_radius = 0;
    for (uint32_t k = 0; k < listed_count; k++) {
        cz_vec3 spoke = cz_sub(vertices[listed[k]], centre);
        squared_radius = CZ_MAX(squared_radius, cz_dot(spoke, spoke));
    }
    for (uint32_t i = 0; i < count; i++) {
        cz_vec3 corner = vertices[tiles[i].corners[0]];
        cz_vec3 outward = cz_cross(cz_sub(vertices[tiles[i].corners[1]], corner),
                                   cz_sub(vertices[tiles[i].corners[2]], corner));
        double allowed = CZ_DENT_TOLERANCE * sqrt(squared_radius * cz_dot(outward, outward));
        for (uint32_t k = 0; k < listed_count; k++) {
            if (cz_dot(outward, cz_sub(vertices[listed[k]], corner)) > allowed &&
                !face_has(tiles, count, tiles[i].face, listed[k])) {
                return true;
            }
        }
    }
    return false;
}

cz_fitness cz_tiles_judge(const cz_vec3 *vertices, const cz_tile *tiles, uint32_t count, cz_vec3 *centre)
{
    uint32_t listed[3 * CZ_MOST_TILES_A_CELL];
    uint32_t listed_count = list_vertices(tiles, count, listed);
    cz_vec3 sum = {0, 0, 0};
    for (uint32_t k = 0; k < listed_count; k++) {
        sum = cz_add(sum, vertices[listed[k]]);
    }
    *centre = cz_scale(sum, 1.0 / listed_count);
    for (uint32_t i = 0; i < count; i++) {
        if (side_of(vertices, &tiles[i], *centre) >= 0) {
            return CZ_CELL_INVERTED;
        }
    }
    if (count == 4) {
        return CZ_CELL_CONVEX;
    }
    if (has_dent(vertices, tiles, count, listed, listed_count, *centre)) {
        return CZ_CELL_DENTED;
    }
    return has_valley(vertices, tiles, count) ? CZ_CELL_WARPED : CZ_CELL_CONVEX;
}

cz_status cz_fitness_check(cz_fitness fitness, uint32_t cell, cz_vec3 centre, const char *verb,
                           cz_error *error)
{
    if (fitness == CZ_CELL_CONVEX || fitness == CZ_CELL_WARPED) {
        return CZ_OK;
    }
    return cz_fail_at(error, CZ_ERROR_INVALID, cell, "cell %" PRIu32 ", near (%g, %g, %g), %s %s", cell,
                      centre.x, centre.y, centre.z, verb,
                      fitness == CZ_CELL_DENTED ? "not convex" : "inverted or flat");
}

void cz_cavity_mark_cell(cz_cavity *cavity, uint32_t cell, cz_fitness fitness, cz_vec3 centre)
{
    cz_cavity_cell *record = &cavity->cells.items[cell];
    record->centre = centre;
    for (uint32_t i = 0; i < record->tile_count; i++) {
        cavity->tiles.items[record->first_tile + i].warped = fitness != CZ_CELL_CONVEX;
    }
}

void cz_cavity_mark_walls(cz_cavity *cavity, uint32_t cell)
{
    const cz_cavity_cell *record = &cavity->cells.items[cell];
    for (uint32_t i = 0; i < record->tile_count; i++) {
        cz_tile *tile = &cavity->tiles.items[record->first_tile + i];
        tile->wall = true;
        if (tile->across != CZ_NONE) {
            cz_tile *facing = &cavity->tiles.items[tile->across];
            tile->wall = tile->cut || cavity->cells.items[facing->cell].obstacle;
            facing->wall = facing->cut || record->obstacle;
        }
    }
}

void cz_cavity_choose_skin(cz_cavity *cavity)
{
    cz_vec3 low = cavity->vertices.items[0];
    cz_vec3 high = low;
    for (size_t i = 1; i < cavity->vertices.count; i++) {
        cz_vec3 v = cavity->vertices.items[i];
        low = (cz_vec3){CZ_MIN(low.x, v.x), CZ_MIN(low.y, v.y), CZ_MIN(low.z, v.z)};
        high = (cz_vec3){CZ_MAX(high.x, v.x), CZ_MAX(high.y, v.y), CZ_MAX(high.z, v.z)};
    }
    cavity->diameter = cz_length(cz_sub(high, low));
    cavity->skin = fmax(SKIN_SHARE * cavity->diameter,
                        SKIN_ROUNDINGS * DBL_EPSILON * fmax(cz_length(low), cz_length(high)));
}
