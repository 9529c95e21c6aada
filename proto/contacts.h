/* Writing the Contacts table. */
#ifndef CZ_PROTO_CONTACTS_H
#define CZ_PROTO_CONTACTS_H

#include "proto/message.h"
#include "server/base/sites.h"
#include "server/base/vec3.h"

enum {
    CZ_VALUES_PER_POINT = sizeof(cz_contact_point) / sizeof(double)
};

/* Contacts.flags */
enum {
    CZ_FLAG_NOT_CONVERGED = 1,
    CZ_FLAG_SITES = 2,
    CZ_FLAG_CUT = 4,
    CZ_FLAG_ENCLOSED = 8,
    CZ_FLAG_SWEPT = 16,
    CZ_FLAG_TRACKED = 32
};

/* An empty table with room in every column that all tables have. The others are added with the first row that
 * needs them, so the same rows give the same bytes however they were gathered. NULL when memory has run out.
 */
cz_pb_contacts *cz_contacts_create(cz_message *message, size_t rows, size_t points);

/* Gives an empty table its column of forces. False when memory has run out. */
bool cz_contacts_add_forces(cz_message *message, cz_pb_contacts *table, size_t rows);

static inline void cz_contacts_put_pair(cz_pb_contacts *table, cz_id a, cz_id b, cz_event event)
{
    CZ_PUT(table, a, a);
    CZ_PUT(table, b, b);
    CZ_PUT(table, events, (cz_pb_event)event);
}

/* These append geometry, and the force, or else zero, where the table has that column. */
void cz_contacts_put(cz_pb_contacts *table, const cz_contact *contact);
void cz_contacts_put_nothing(cz_pb_contacts *table);

/* Likewise for a list that is not empty. The table grows, and keeps room for CZ_MAX_POINTS in each later row.
 * False when memory has run out. */
bool cz_contacts_put_sites(cz_pb_contacts *table, const cz_sites *sites);

/* For the last row. False when memory has run out. */
bool cz_contacts_set_age(cz_pb_contacts *table, double seconds);

/* What rows of other tables take up. */
typedef struct cz_contacts_need {
    size_t points;
    bool sites, ages;
} cz_contacts_need;

static inline void cz_contacts_count_row(cz_contacts_need *need, const cz_pb_contacts *from, size_t row)
{
    need->points += from->point_starts[row + 1] - from->point_starts[row];
    if (from->n_features || from->n_ages) {
        need->sites |= from->n_features && from->flags[row] & CZ_FLAG_SITES;
        need->ages |= from->n_ages && from->ages[row] != 0;
    }
}

/* Makes room for so much more, though not for more rows. False when memory has run out. */
bool cz_contacts_reserve(cz_pb_contacts *table, cz_contacts_need need);

/* A table whose one row is the geometry of a pair that has ended. */
extern const cz_pb_contacts cz_no_contact;

/* Its columns for sites and ages. */
void cz_contacts_put_extras(cz_pb_contacts *table, const cz_pb_contacts *from, size_t row);

/* All but those, for a table that has neither. */
static inline void cz_contacts_put_plain_row(cz_pb_contacts *table, const cz_pb_contacts *from, size_t row)
{
    static const double no_force[3];
    CZ_PUT(table, distances, from->distances[row]);
    CZ_PUT_ALL(table, normals, from->normals + 3 * row, 3);
    CZ_PUT(table, tolerances, from->tolerances[row]);
    CZ_PUT(table, flags, from->flags[row]);
    if (table->forces) {
        CZ_PUT_ALL(table, forces, from->n_forces ? from->forces + 3 * row : no_force, 3);
    }
    for (size_t point = from->point_starts[row]; point < from->point_starts[row + 1]; point++) {
        CZ_PUT_ALL(table, points, from->points + point * CZ_VALUES_PER_POINT, CZ_VALUES_PER_POINT);
    }
    CZ_PUT(table, point_starts, (uint32_t)(table->n_points / CZ_VALUES_PER_POINT));
}

/* The table has room for what cz_contacts_count_row counts. */
static inline void cz_contacts_put_row(cz_pb_contacts *table, const cz_pb_contacts *from, size_t row)
{
    cz_contacts_put_plain_row(table, from, row);
    if (table->features || table->ages) {
        cz_contacts_put_extras(table, from, row);
    }
}

static inline size_t cz_contacts_points(const cz_pb_contacts *table)
{
    return table->n_points / CZ_VALUES_PER_POINT;
}

/* A hash of the rows that are no END: of their pairs, distances, normals, forces, ages and features. The
 * digests of a table's parts add up to its own. */
uint64_t cz_contacts_digest(const cz_pb_contacts *table);

/* Writing the Loads table. */
cz_pb_loads *cz_loads_create(cz_message *message, size_t rows);
void cz_loads_put(cz_pb_loads *table, cz_id id, cz_vec3 force, cz_vec3 torque);

#endif
