#include "tests/unit/cavity/den.h"

#include "client/scene/volumes/stock.h"
#include "server/collision/cavity/locate.h"

#define LATTICE 32768.0

static void add(cz_volume_draft *draft, uint32_t kind, const uint32_t *corners)
{
    cz_require(cz_volume_add_cell(draft, corners, kind), "out of memory");
}

/* Pyramids from a new vertex in the middle. With `halved`, the floor and the roof are triangles, as a
 * prism's. */
static void add_star(cz_volume_draft *draft, const uint32_t *c, bool halved)
{
    static const uint8_t bases[6][4] = {{0, 1, 2, 3}, {4, 7, 6, 5}, {0, 4, 5, 1},
                                        {1, 5, 6, 2}, {2, 6, 7, 3}, {3, 7, 4, 0}};
    uint32_t apex = (uint32_t)draft->vertices.count / 3;
    for (int axis = 0; axis < 3; axis++) {
        double middle = draft->vertices.items[3 * c[0] + axis] + 0.5;
        cz_require(cz_array_push(&draft->vertices, middle), "out of memory");
    }
    for (int i = 0; i < 6; i++) {
        const uint8_t *b = bases[i];
        if (halved && i < 2) {
            add(draft, CZ_TETRAHEDRON, (uint32_t[]){c[b[0]], c[b[1]], c[b[2]], apex});
            add(draft, CZ_TETRAHEDRON, (uint32_t[]){c[b[0]], c[b[2]], c[b[3]], apex});
        } else {
            add(draft, CZ_PYRAMID, (uint32_t[]){c[b[0]], c[b[1]], c[b[2]], c[b[3]], apex});
        }
    }
}

static void mix(cz_den *den)
{
    cz_volume_draft *draft = &den->draft;
    cz_indices boxes = draft->corners;
    draft->corners = (cz_indices){0};
    draft->kinds.count = 0;
    for (size_t box = 0; box < boxes.count / 8; box++) {
        const uint32_t *c = boxes.items + 8 * box;
        bool halved = box % ((size_t)den->counts[0] * den->counts[1]) % 3 == 0;
        if (cz_random_below(&den->random, 2)) {
            add_star(draft, c, halved);
        } else if (halved) {
            add(draft, CZ_PRISM, (uint32_t[]){c[0], c[1], c[2], c[4], c[5], c[6]});
            add(draft, CZ_PRISM, (uint32_t[]){c[0], c[2], c[3], c[4], c[6], c[7]});
        } else {
            add(draft, CZ_HEXAHEDRON, c);
        }
    }
    cz_array_free(&boxes);
}

void cz_den_draft(cz_den *den, uint32_t x, uint32_t y, uint32_t z, cz_pattern pattern)
{
    cz_error error;
    memcpy(den->counts, (uint32_t[]){x, y, z}, sizeof den->counts);
    ck_assert_ok(
        cz_stock_grid((double[]){x, y, z}, den->counts, pattern == CZ_OF_TETRAHEDRA, &den->draft, &error));
    for (size_t i = 0; i < den->draft.vertices.count; i++) {
        den->draft.vertices.items[i] += den->counts[i % 3] / 2.0;
    }
    if (pattern == CZ_OF_ALL_KINDS) {
        mix(den);
    }
}

static double on_lattice(cz_den *den, double low, double high)
{
    return round(cz_random_between(&den->random, low, high) * LATTICE) / LATTICE;
}

void cz_den_shake(cz_den *den, double most)
{
    for (size_t i = 0; i < den->draft.vertices.count; i++) {
        double *value = &den->draft.vertices.items[i];
        *value += *value > 0 && *value < den->counts[i % 3] ? on_lattice(den, -most, most) : 0;
    }
}

void cz_den_block(cz_den *den, uint32_t x, uint32_t y, uint32_t z)
{
    cz_volume_draft *draft = &den->draft;
    const uint32_t *corners = draft->corners.items;
    for (uint32_t cell = 0; cell < draft->kinds.count; corners += draft->kinds.items[cell++]) {
        cz_vec3 middle = {0, 0, 0};
        for (uint32_t k = 0; k < draft->kinds.items[cell]; k++) {
            middle = cz_add_scaled(middle, cz_vec3_load(draft->vertices.items + 3 * corners[k]),
                                   1.0 / draft->kinds.items[cell]);
        }
        if (floor(middle.x) == x && floor(middle.y) == y && floor(middle.z) == z) {
            ck_assert(cz_array_push(&draft->obstacles, cell));
        }
    }
}

void cz_den_block_some(cz_den *den, double share)
{
    for (uint32_t cell = 0; cell < den->draft.kinds.count; cell++) {
        cz_require(cz_random_between(&den->random, 0, 1) >= share ||
                       cz_array_push(&den->draft.obstacles, cell),
                   "out of memory");
    }
}

void cz_den_build(cz_den *den)
{
    cz_error error;
    cz_volume volume = cz_volume_of(&den->draft);
    ck_assert_ok(cz_cavity_build(&volume, &den->cavity, &error));
    ck_assert_ok(cz_cavity_check_seams(&den->cavity, &error));
    den->walker.cavity = &den->cavity;
    cz_oracle_find_walls(&den->oracle, &den->cavity);
}

cz_vec3 cz_den_point(cz_den *den)
{
    double xyz[3];
    for (int axis = 0; axis < 3; axis++) {
        xyz[axis] = on_lattice(den, 0, den->counts[axis]);
    }
    return cz_vec3_load(xyz);
}

cz_berth cz_den_free_berth(cz_den *den)
{
    cz_berth berth;
    while (!cz_cavity_locate(&den->walker, cz_den_point(den), NULL, &berth)) {
    }
    return berth;
}

cz_outcome cz_den_check_walk(cz_den *den, cz_berth *berth, cz_vec3 target)
{
    cz_vec3 from = berth->position;
    cz_verdict_on_move verdict = cz_oracle_move(&den->oracle, from, target);
    cz_dart wall;
    cz_outcome outcome = cz_walk(&den->walker, berth, target, &wall);
    cz_require(!den->cavity.cells.items[berth->cell].obstacle &&
                   cz_oracle_cell_holds(&den->cavity, berth->cell, berth->position),
               "the particle is not in cell %u", berth->cell);
    cz_require(cz_vec3_is_zero(cz_sub(berth->position, outcome == CZ_WALK_COLLISION ? from : target)),
               "the particle is at neither end");
    if (verdict.degenerate) {
        return outcome;
    }
    cz_require(outcome == (verdict.wall ? CZ_WALK_COLLISION : CZ_WALK_FREE), "the outcome is %d", outcome);
    if (verdict.wall) {
        const cz_tile *tile = cz_dart_tile(&den->cavity, wall);
        cz_require(tile->cell == verdict.wall->cell && tile->face == verdict.wall->face,
                   "it hit another face");
        cz_require(fabs(cz_walk_time(&den->cavity, from, target, wall) - verdict.time) <= 1e-9,
                   "the time is off");
    }
    return outcome;
}

void cz_den_put_wired(cz_den *den, cz_vec3 offset, cz_mobile_rules rules)
{
    cz_error error;
    cz_mobile_free(&den->mobile);
    den->mobile = (cz_mobile){.wiring = &den->wiring, .rules = rules};
    cz_vec3 *places = cz_allocate(den->wiring.rest.count, sizeof *places);
    ck_assert_ptr_nonnull(places);
    for (size_t i = 0; i < den->wiring.rest.count; i++) {
        places[i] = cz_add(den->wiring.rest.items[i], offset);
    }
    ck_assert_ok(cz_mobile_place(&den->walker, &den->mobile, places, &error));
    cz_free(places);
}

void cz_den_put(cz_den *den, const cz_vec3 *vertices, size_t count, bool polyline, cz_mobile_rules rules)
{
    cz_wiring_free(&den->wiring);
    ck_assert(cz_wiring_build(&vertices->x, count, polyline, NULL, 0, &den->wiring));
    cz_den_put_wired(den, (cz_vec3){0, 0, 0}, rules);
}

void cz_den_free(cz_den *den)
{
    ck_assert(!den->walker.out_of_memory);
    cz_volume_draft_free(&den->draft);
    cz_cavity_free(&den->cavity);
    cz_walker_free(&den->walker);
    cz_array_free(&den->oracle);
    cz_wiring_free(&den->wiring);
    cz_mobile_free(&den->mobile);
}
