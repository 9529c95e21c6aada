#include "proto/contacts.h"

#include <math.h>
#include <string.h>

/* What cz_contacts_create makes. */
typedef struct growing_table {
    cz_pb_contacts table;
    cz_arena *arena;
    size_t row_room, point_room;
} growing_table;

cz_pb_contacts *cz_contacts_create(cz_message *message, size_t rows, size_t points)
{
    growing_table fresh = {COLLIZONE__V1__CONTACTS__INIT, &message->arena, rows, points};
    cz_pb_contacts *table = cz_arena_copy(&message->arena, &fresh, 1, sizeof fresh);
    bool made = table && CZ_ROOM(message, table, a, rows) && CZ_ROOM(message, table, b, rows) &&
                CZ_ROOM(message, table, events, rows) && CZ_ROOM(message, table, distances, rows) &&
                CZ_ROOM(message, table, normals, 3 * rows) && CZ_ROOM(message, table, tolerances, rows) &&
                CZ_ROOM(message, table, flags, rows) && CZ_ROOM(message, table, point_starts, rows + 1) &&
                CZ_ROOM(message, table, points, points * CZ_VALUES_PER_POINT);
    if (!made) {
        return NULL;
    }
    CZ_PUT(table, point_starts, 0);
    return table;
}

bool cz_contacts_add_forces(cz_message *message, cz_pb_contacts *table, size_t rows)
{
    return CZ_ROOM(message, table, forces, 3 * rows);
}

/* For the points of two convex shapes. */
static void put_same_normals(cz_pb_contacts *table, const double *normal, size_t points)
{
    for (size_t i = 0; i < points; i++) {
        CZ_PUT_ALL(table, point_normals, normal, 3);
        CZ_PUT(table, features, CZ_NO_FEATURE);
        CZ_PUT(table, features, CZ_NO_FEATURE);
    }
}

/* NULL when memory has run out. */
static void *moved(cz_arena *arena, const void *values, size_t count, size_t room, size_t size)
{
    void *copy = cz_arena_take(arena, room, size);
    return copy && count ? memcpy(copy, values, count * size) : copy;
}

#define MOVE(growing, column, room)                                                                          \
    ((growing)->table.column = moved((growing)->arena, (growing)->table.column, (growing)->table.n_##column, \
                                     room, sizeof *(growing)->table.column))

bool cz_contacts_reserve(cz_pb_contacts *table, cz_contacts_need need)
{
    growing_table grown = *(growing_table *)table;
    size_t wanted = cz_contacts_points(table) + need.points;
    bool grows = wanted > grown.point_room;
    bool first_sites = need.sites && !table->features;
    bool first_ages = need.ages && !table->ages;
    size_t room = grown.point_room = grows ? CZ_MAX(wanted, 2 * grown.point_room) : grown.point_room;
    if (wanted > UINT32_MAX || (grows && !MOVE(&grown, points, room * CZ_VALUES_PER_POINT)) ||
        ((first_sites || (grows && table->features)) &&
         !(MOVE(&grown, point_normals, 3 * room) && MOVE(&grown, features, 2 * room))) ||
        (first_ages && !MOVE(&grown, ages, grown.row_room))) {
        return false;
    }
    *(growing_table *)table = grown;
    for (size_t row = 0; first_sites && row < table->n_distances; row++) {
        put_same_normals(table, table->normals + 3 * row,
                         table->point_starts[row + 1] - table->point_starts[row]);
    }
    while (first_ages && table->ages && table->n_ages < table->n_distances) {
        CZ_PUT(table, ages, 0);
    }
    return true;
}

static inline void put_head(cz_pb_contacts *table, const cz_contact *contact, uint32_t flags)
{
    CZ_PUT(table, distances, contact->distance);
    CZ_PUT_ALL(table, normals, contact->normal, 3);
    CZ_PUT(table, tolerances, contact->tolerance);
    CZ_PUT(table, flags, flags);
    if (table->forces) {
        CZ_PUT_ALL(table, forces, (double[3]){0}, 3);
    }
    if (table->ages) {
        CZ_PUT(table, ages, 0);
    }
}

void cz_contacts_put(cz_pb_contacts *table, const cz_contact *contact)
{
    put_head(table, contact, contact->converged ? 0 : CZ_FLAG_NOT_CONVERGED);
    for (uint32_t i = 0; i < contact->point_count; i++) {
        CZ_PUT_ALL(table, points, &contact->points[i], CZ_VALUES_PER_POINT);
    }
    CZ_PUT(table, point_starts, (uint32_t)cz_contacts_points(table));
    if (table->features) {
        put_same_normals(table, contact->normal, contact->point_count);
    }
}

bool cz_contacts_put_sites(cz_pb_contacts *table, const cz_sites *sites)
{
    const cz_site *end = sites->list.items + sites->list.count;
    size_t later_rows = ((growing_table *)table)->row_room - table->n_distances - 1;
    cz_contacts_need need = {.points = later_rows * CZ_MAX_POINTS, .sites = true};
    uint32_t flags =
        CZ_FLAG_SITES | (sites->cut ? CZ_FLAG_CUT : 0) | (sites->enclosed ? CZ_FLAG_ENCLOSED : 0);
    for (const cz_site *site = sites->list.items; site < end; site++) {
        need.points += site->contact.point_count;
        flags |= site->contact.converged ? 0 : CZ_FLAG_NOT_CONVERGED;
    }
    if (!cz_contacts_reserve(table, need)) {
        return false;
    }
    put_head(table, &sites->list.items->contact, flags);
    for (const cz_site *site = sites->list.items; site < end; site++) {
        for (uint32_t i = 0; i < site->contact.point_count; i++) {
            CZ_PUT_ALL(table, points, &site->contact.points[i], CZ_VALUES_PER_POINT);
            CZ_PUT_ALL(table, point_normals, site->contact.normal, 3);
            CZ_PUT_ALL(table, features, site->features[i], 2);
        }
    }
    CZ_PUT(table, point_starts, (uint32_t)cz_contacts_points(table));
    return true;
}

bool cz_contacts_set_age(cz_pb_contacts *table, double seconds)
{
    if (seconds != 0 && !table->ages && !cz_contacts_reserve(table, (cz_contacts_need){.ages = true})) {
        return false;
    }
    if (seconds != 0 && table->ages) {
        table->ages[table->n_ages - 1] = seconds;
    }
    return true;
}

void cz_contacts_put_extras(cz_pb_contacts *table, const cz_pb_contacts *from, size_t row)
{
    size_t first = from->point_starts[row];
    size_t points = from->point_starts[row + 1] - first;
    if (table->features && from->n_features) {
        CZ_PUT_ALL(table, point_normals, from->point_normals + 3 * first, 3 * points);
        CZ_PUT_ALL(table, features, from->features + 2 * first, 2 * points);
    } else if (table->features) {
        put_same_normals(table, from->normals + 3 * row, points);
    }
    if (table->ages) {
        CZ_PUT(table, ages, from->n_ages ? from->ages[row] : 0);
    }
}

const cz_pb_contacts cz_no_contact = {.distances = (double[]){INFINITY},
                                      .normals = (double[3]){0},
                                      .tolerances = (double[]){0},
                                      .flags = (uint32_t[]){0},
                                      .point_starts = (uint32_t[2]){0},
                                      .points = (double[CZ_VALUES_PER_POINT]){0}};

void cz_contacts_put_nothing(cz_pb_contacts *table)
{
    cz_contacts_put_row(table, &cz_no_contact, 0);
}

/* The multiplier is 2^64 over the golden ratio, as in Knuth's hashing. */
static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t stir_values(uint64_t hash, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        __builtin_memcpy(&word, &values[i], sizeof word);
        hash = stir(hash, word);
    }
    return hash;
}

/* Only what a row would need in a table of its own counts, since other rows decide which columns there are.
 */
static uint64_t stir_extras(uint64_t hash, const cz_pb_contacts *table, size_t row)
{
    hash = table->n_ages && table->ages[row] != 0 ? stir_values(hash, table->ages + row, 1) : hash;
    bool sites = table->n_features && table->flags[row] & CZ_FLAG_SITES;
    for (size_t i = table->point_starts[row]; sites && i < table->point_starts[row + 1]; i++) {
        hash = stir(hash, (uint64_t)table->features[2 * i] << 32 | table->features[2 * i + 1]);
    }
    return hash;
}

uint64_t cz_contacts_digest(const cz_pb_contacts *table)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < table->n_a; row++) {
        uint64_t hash = stir_values(stir(stir(0, table->a[row]), table->b[row]), table->distances + row, 1);
        hash = stir_values(hash, table->normals + 3 * row, 3);
        hash = table->n_forces ? stir_values(hash, table->forces + 3 * row, 3) : hash;
        hash = table->n_features || table->n_ages ? stir_extras(hash, table, row) : hash;
        sum += (cz_event)table->events[row] == CZ_EVENT_END ? 0 : hash;
    }
    return sum;
}

cz_pb_loads *cz_loads_create(cz_message *message, size_t rows)
{
    cz_pb_loads *table = CZ_PART(message, loads);
    bool made = table && CZ_ROOM(message, table, ids, rows) && CZ_ROOM(message, table, forces, 3 * rows) &&
                CZ_ROOM(message, table, torques, 3 * rows);
    return made ? table : NULL;
}

void cz_loads_put(cz_pb_loads *table, cz_id id, cz_vec3 force, cz_vec3 torque)
{
    CZ_PUT(table, ids, id);
    CZ_PUT_ALL(table, forces, &force, 3);
    CZ_PUT_ALL(table, torques, &torque, 3);
}
