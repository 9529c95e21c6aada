#include "proto/contacts.h"

#include <math.h>

cz_pb_contacts *cz_contacts_create(cz_message *message, size_t rows, size_t points)
{
    cz_pb_contacts *table = CZ_PART(message, contacts);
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

void cz_contacts_put(cz_pb_contacts *table, const cz_contact *contact)
{
    CZ_PUT(table, distances, contact->distance);
    CZ_PUT_ALL(table, normals, contact->normal, 3);
    CZ_PUT(table, tolerances, contact->tolerance);
    CZ_PUT(table, flags, contact->converged ? 0 : CZ_FLAG_NOT_CONVERGED);
    if (table->forces) {
        CZ_PUT_ALL(table, forces, (double[3]){0}, 3);
    }
    for (uint32_t i = 0; i < contact->point_count; i++) {
        CZ_PUT_ALL(table, points, &contact->points[i], CZ_VALUES_PER_POINT);
    }
    CZ_PUT(table, point_starts, (uint32_t)cz_contacts_points(table));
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

uint64_t cz_contacts_digest(const cz_pb_contacts *table)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < table->n_a; row++) {
        uint64_t hash = stir_values(stir(stir(0, table->a[row]), table->b[row]), table->distances + row, 1);
        hash = stir_values(hash, table->normals + 3 * row, 3);
        hash = table->n_forces ? stir_values(hash, table->forces + 3 * row, 3) : hash;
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
