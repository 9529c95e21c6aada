/* Finds which triangles of a soup enclose a volume. Corners at one place are welded, repeats and whatever
 * hangs by a free edge are set aside, and so are inner walls. A shell is what is left, if each of its edges
 * has an even number of triangles. */
#include <stdlib.h>
#include <string.h>

#include "server/collision/mesh/mesh.h"

/* Each takes out the walls that the one before has laid bare. */
#define WALL_ROUNDS 4

#define LONGEST_INSERTION 16

/* What is known of a triangle, or of the set that it stands for. */
enum {
    ASIDE = 1,
    REPEATED = 2,
    WALL = 4,
    UNEVEN = 8,
    UNWOUND = 16
};

/* A triangle's use of an edge, which is listed under its lower vertex. */
typedef struct use {
    uint32_t higher, opposite; /* vertices */
    uint32_t side;             /* 3 * triangle + the corner from which it runs */
} use;

typedef struct edge {
    uint32_t first; /* of its uses, which end at the next edge's */
    uint32_t count; /* of those that are not set aside */
} edge;

typedef struct topology {
    cz_mesh *mesh;
    uint32_t *welded; /* for each vertex, the first at its place */
    use *uses;
    uint32_t *edge_of; /* for each side */
    CZ_ARRAY(edge) edges;
    uint8_t *states;
    uint32_t *parents; /* of disjoint sets, of triangles or of vertices */
    uint32_t *queue;
} topology;

static uint64_t hash_of(cz_vec3 point)
{
    /* Adding zero takes the sign off a negative one. */
    double xyz[3] = {point.x + 0.0, point.y + 0.0, point.z + 0.0};
    uint64_t bits[3];
    memcpy(bits, xyz, sizeof bits);
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++) {
        hash = (hash ^ bits[i] ^ bits[i] >> 32) * 0x9e3779b97f4a7c15U;
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
    }
    return hash;
}

bool cz_mesh_weld(const cz_mesh *mesh, uint32_t *welded)
{
    const cz_vec3 *vertices = mesh->vertices;
    size_t size = 2 * (size_t)mesh->vertex_count;
    uint32_t *table = cz_allocate(size, sizeof *table);
    for (uint32_t i = 0; table && i < mesh->vertex_count; i++) {
        size_t slot = (hash_of(vertices[i]) >> 32) * size >> 32;
        while (table[slot] && !cz_vec3_is_zero(cz_sub(vertices[table[slot] - 1], vertices[i]))) {
            slot = slot + 1 < size ? slot + 1 : 0;
        }
        table[slot] = table[slot] ? table[slot] : i + 1;
        welded[i] = table[slot] - 1;
    }
    cz_free(table);
    return table != NULL;
}

/* The vertex that comes `after` a side's start. */
static uint32_t vertex_of(const topology *soup, uint32_t side, uint32_t after)
{
    return soup->welded[soup->mesh->triangles[side / 3].corners[(side + after) % 3]];
}

static void part_all(topology *soup, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        soup->parents[i] = i;
    }
}

static uint32_t set_of(topology *soup, uint32_t member)
{
    uint32_t *parents = soup->parents;
    while (parents[member] != member) {
        member = parents[member] = parents[parents[member]];
    }
    return member;
}

static void join(topology *soup, uint32_t a, uint32_t b)
{
    a = set_of(soup, a);
    b = set_of(soup, b);
    soup->parents[CZ_MAX(a, b)] = CZ_MIN(a, b);
}

static bool find_pieces(topology *soup)
{
    cz_mesh *mesh = soup->mesh;
    part_all(soup, mesh->vertex_count);
    for (uint32_t side = 0; side < 3 * mesh->triangle_count; side += 3) {
        join(soup, vertex_of(soup, side, 0), vertex_of(soup, side, 1));
        join(soup, vertex_of(soup, side, 0), vertex_of(soup, side, 2));
    }
    bool *seen = cz_allocate(mesh->vertex_count, sizeof *seen);
    for (uint32_t i = 0; seen && i < mesh->triangle_count; i++) {
        uint32_t piece = set_of(soup, vertex_of(soup, 3 * i, 0));
        if (!seen[piece]) {
            seen[piece] = true;
            mesh->roles[i] = CZ_ROLE_FIRST;
            mesh->firsts[CZ_MIN(mesh->piece_count, CZ_FEW_PIECES - 1)] = i;
            mesh->piece_count++;
        }
    }
    cz_free(seen);
    return seen != NULL;
}

static int compare_uses(const void *first, const void *second)
{
    const use *a = first;
    const use *b = second;
    if (a->higher != b->higher) {
        return a->higher < b->higher ? -1 : 1;
    }
    if (a->opposite != b->opposite) {
        return a->opposite < b->opposite ? -1 : 1;
    }
    return (a->side > b->side) - (a->side < b->side);
}

static void sort_uses(use *uses, uint32_t count)
{
    if (count > LONGEST_INSERTION) {
        qsort(uses, count, sizeof *uses, compare_uses);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        use moved = uses[i];
        uint32_t place = i;
        for (; place > 0 && compare_uses(&moved, &uses[place - 1]) < 0; place--) {
            uses[place] = uses[place - 1];
        }
        uses[place] = moved;
    }
}

/* Leaves in `ends` where each vertex's uses end. */
static void list_uses(topology *soup, uint32_t *ends)
{
    uint32_t sides = 3 * soup->mesh->triangle_count;
    for (uint32_t side = 0; side < sides; side++) {
        uint32_t from = vertex_of(soup, side, 0);
        uint32_t to = vertex_of(soup, side, 1);
        soup->states[side / 3] |= from == to ? ASIDE : 0;
        ends[CZ_MIN(from, to) + 1]++;
    }
    for (uint32_t i = 0; i < soup->mesh->vertex_count; i++) {
        ends[i + 1] += ends[i];
    }
    for (uint32_t side = 0; side < sides; side++) {
        uint32_t from = vertex_of(soup, side, 0);
        uint32_t to = vertex_of(soup, side, 1);
        soup->uses[ends[CZ_MIN(from, to)]++] = (use){CZ_MAX(from, to), vertex_of(soup, side, 2), side};
    }
}

static bool find_edges(topology *soup)
{
    uint32_t *ends = cz_allocate((size_t)soup->mesh->vertex_count + 1, sizeof *ends);
    if (!ends) {
        return false;
    }
    list_uses(soup, ends);
    bool room = true;
    uint32_t i = 0;
    for (uint32_t vertex = 0; room && vertex < soup->mesh->vertex_count; vertex++) {
        sort_uses(soup->uses + i, ends[vertex] - i);
        for (uint32_t first = i; room && i < ends[vertex]; i++) {
            const use *now = &soup->uses[i];
            if (i == first || now->higher != now[-1].higher) {
                room = cz_array_push(&soup->edges, (edge){i, 0});
            } else if (now->opposite == now[-1].opposite) {
                soup->states[now[-1].side / 3] |= REPEATED;
                soup->states[now->side / 3] |= ASIDE;
            }
            soup->edge_of[now->side] = (uint32_t)soup->edges.count - 1;
        }
    }
    cz_free(ends);
    if (!room || !cz_array_reserve(&soup->edges, soup->edges.count + 1)) {
        return false;
    }
    soup->edges.items[soup->edges.count] = (edge){i, 0};
    for (uint32_t side = 0; side < 3 * soup->mesh->triangle_count; side++) {
        soup->edges.items[soup->edge_of[side]].count += !(soup->states[side / 3] & ASIDE);
    }
    return true;
}

/* Steps through the sides on an edge that are not set aside. `place` starts at the edge's first use. */
static bool next_side(const topology *soup, const edge *along, uint32_t *place, uint32_t *side)
{
    while (*place < along[1].first) {
        *side = soup->uses[(*place)++].side;
        if (!(soup->states[*side / 3] & ASIDE)) {
            return true;
        }
    }
    return false;
}

/* Sets aside a triangle, and then all that this leaves with a free edge. */
static void peel(topology *soup, uint32_t triangle)
{
    size_t waiting = !(soup->states[triangle] & ASIDE);
    soup->states[triangle] |= ASIDE;
    soup->queue[0] = triangle;
    while (waiting) {
        triangle = soup->queue[--waiting];
        for (uint32_t i = 0; i < 3; i++) {
            edge *along = &soup->edges.items[soup->edge_of[3 * triangle + i]];
            uint32_t place = along->first;
            uint32_t side;
            if (--along->count == 1 && next_side(soup, along, &place, &side)) {
                soup->states[side / 3] |= ASIDE;
                soup->queue[waiting++] = side / 3;
            }
        }
    }
}

/* Returns whether an edge has an odd number. */
static bool join_across_edges(topology *soup, uint32_t most_triangles)
{
    bool odd = false;
    part_all(soup, soup->mesh->triangle_count);
    for (const edge *along = soup->edges.items; along < soup->edges.items + soup->edges.count; along++) {
        uint32_t place = along->first;
        uint32_t first;
        odd |= along->count % 2;
        if (along->count <= most_triangles && next_side(soup, along, &place, &first)) {
            for (uint32_t side; next_side(soup, along, &place, &side);) {
                join(soup, first / 3, side / 3);
            }
        }
    }
    return odd;
}

/* Of the sheets that meet at an odd edge, the wall is one that was given twice, or else the smallest. */
static bool remove_walls(topology *soup)
{
    uint32_t count = soup->mesh->triangle_count;
    double *areas = cz_allocate(count, sizeof *areas);
    if (!areas) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        cz_tri tri = cz_mesh_triangle(soup->mesh, i);
        double area = cz_length(cz_cross(cz_sub(tri.at[1], tri.at[0]), cz_sub(tri.at[2], tri.at[0])));
        areas[set_of(soup, i)] += soup->states[i] & REPEATED ? CZ_TRI_TOLERANCE * area : area;
    }
    for (const edge *along = soup->edges.items; along < soup->edges.items + soup->edges.count; along++) {
        uint32_t place = along->first;
        uint32_t side;
        if (along->count % 2 && next_side(soup, along, &place, &side)) {
            uint32_t least = set_of(soup, side / 3);
            while (next_side(soup, along, &place, &side)) {
                least = areas[set_of(soup, side / 3)] < areas[least] ? set_of(soup, side / 3) : least;
            }
            soup->states[least] |= WALL;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (soup->states[set_of(soup, i)] & WALL) {
            peel(soup, i);
        }
    }
    cz_free(areas);
    return true;
}

static void mark_shells(topology *soup)
{
    join_across_edges(soup, UINT32_MAX);
    for (const edge *along = soup->edges.items; along < soup->edges.items + soup->edges.count; along++) {
        uint32_t place = along->first;
        int balance = 0;
        uint32_t shell = 0;
        for (uint32_t side; next_side(soup, along, &place, &side);) {
            balance += vertex_of(soup, side, 0) < vertex_of(soup, side, 1) ? 1 : -1;
            shell = set_of(soup, side / 3);
        }
        soup->states[shell] |= (balance % 2 ? UNEVEN : 0) | (balance ? UNWOUND : 0);
    }
    for (uint32_t i = 0; i < soup->mesh->triangle_count; i++) {
        uint8_t state = soup->states[set_of(soup, i)];
        if (!(state & (ASIDE | UNEVEN))) {
            soup->mesh->roles[i] |= state & UNWOUND ? CZ_ROLE_UNWOUND : CZ_ROLE_WOUND;
            soup->mesh->has_inside = true;
        }
    }
}

bool cz_mesh_find_shells(cz_mesh *mesh)
{
    size_t count = mesh->triangle_count;
    topology soup = {.mesh = mesh,
                     .welded = cz_allocate(mesh->vertex_count, sizeof *soup.welded),
                     .uses = cz_allocate(3 * count, sizeof *soup.uses),
                     .edge_of = cz_allocate(3 * count, sizeof *soup.edge_of),
                     .states = cz_allocate(count, sizeof *soup.states),
                     .parents = cz_allocate(CZ_MAX(count, mesh->vertex_count), sizeof *soup.parents),
                     .queue = cz_allocate(count, sizeof *soup.queue)};
    mesh->roles = cz_allocate(count, sizeof *mesh->roles);
    bool room = soup.welded && soup.uses && soup.edge_of && soup.states && soup.parents && soup.queue &&
                mesh->roles && cz_mesh_weld(mesh, soup.welded) && find_pieces(&soup) && find_edges(&soup);
    for (uint32_t side = 0; room && side < 3 * count; side++) {
        if (soup.edges.items[soup.edge_of[side]].count == 1) {
            peel(&soup, side / 3);
        }
    }
    for (int round = 0; room && round < WALL_ROUNDS && join_across_edges(&soup, 2); round++) {
        room = remove_walls(&soup);
    }
    if (room) {
        mark_shells(&soup);
    }
    cz_free(soup.welded);
    cz_free(soup.uses);
    cz_free(soup.edge_of);
    cz_array_free(&soup.edges);
    cz_free(soup.states);
    cz_free(soup.parents);
    cz_free(soup.queue);
    return room;
}
