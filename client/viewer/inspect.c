#include "client/viewer/inspect.h"

#include <string.h>

#include "client/viewer/packet.h"
#include "client/viewer/sampler.h"
#include "server/base/vec3.h"

enum {
    MOST_CONTACTS = 32
};

/* The rows of a body's deepest contacts, in that order. */
typedef struct shortlist {
    size_t rows[MOST_CONTACTS + 1];
    size_t count, total;
} shortlist;

static shortlist list_contacts(const cz_report *report, cz_id id)
{
    shortlist list = {0};
    for (size_t row = 0; report && row < cz_report_count(report); row++) {
        if ((cz_report_a(report)[row] != id && cz_report_b(report)[row] != id) ||
            cz_report_events(report)[row] == CZ_EVENT_END) {
            continue;
        }
        size_t at = list.count;
        for (; at > 0 && cz_report_distances(report)[list.rows[at - 1]] > cz_report_distances(report)[row];
             at--) {
            list.rows[at] = list.rows[at - 1];
        }
        list.rows[at] = row;
        list.count = CZ_MIN(list.count + 1, MOST_CONTACTS);
        list.total++;
    }
    return list;
}

static json_t *write_contact(const cz_bodies *bodies, const cz_report *report, size_t row, cz_id id)
{
    cz_id other = cz_report_a(report)[row] == id ? cz_report_b(report)[row] : cz_report_a(report)[row];
    ptrdiff_t other_row = cz_bodies_find(bodies, other);
    const double *forces = cz_report_forces(report);
    return json_pack("{s:I, s:s, s:f, s:o?, s:b}", "id", (json_int_t)other, "name",
                     other_row < 0 ? "" : cz_bodies_names(bodies)[other_row], "distance",
                     cz_report_distances(report)[row], "force",
                     forces ? json_real(cz_length(cz_vec3_load(forces + 3 * row))) : NULL, "converged",
                     !(cz_report_flags(report)[row] & CZ_CONTACT_NOT_CONVERGED));
}

/* NULL for all of them. */
static json_t *write_layers(const cz_layers *layers, uint64_t bits)
{
    json_t *names = bits == CZ_ALL_LAYERS ? NULL : json_array();
    for (size_t bit = 0; names && bit < 64; bit++) {
        const char *name = layers ? cz_layers_name(layers, bit) : NULL;
        if (bits >> bit & 1) {
            json_array_append_new(names, name ? json_string(name) : json_sprintf("bit %zu", bit));
        }
    }
    return names;
}

json_t *cz_inspect(const cz_bodies *bodies, const cz_report *report, const cz_layers *layers, cz_id id)
{
    ptrdiff_t row = cz_bodies_find(bodies, id);
    if (row < 0) {
        return NULL;
    }
    shortlist list = list_contacts(report, id);
    json_t *contacts = json_array();
    for (size_t i = 0; i < list.count; i++) {
        json_array_append_new(contacts, write_contact(bodies, report, list.rows[i], id));
    }
    return json_pack("{s:I, s:s, s:o, s:o, s:o, s:o, s:f, s:f, s:f, s:f, s:o?, s:o?, s:o, s:I}", "id",
                     (json_int_t)id, "name", cz_bodies_names(bodies)[row], "position",
                     cz_json_numbers(cz_bodies_positions(bodies) + 3 * row, 3), "orientation",
                     cz_json_numbers(cz_bodies_orientations(bodies) + 4 * row, 4), "velocity",
                     cz_json_numbers(cz_bodies_velocities(bodies) + 3 * row, 3), "angularVelocity",
                     cz_json_numbers(cz_bodies_angular_velocities(bodies) + 3 * row, 3), "mass",
                     cz_bodies_masses(bodies)[row], "margin", cz_bodies_margins(bodies)[row], "friction",
                     cz_bodies_frictions(bodies)[row], "restitution", cz_bodies_restitutions(bodies)[row],
                     "layers", write_layers(layers, cz_bodies_layers(bodies)[row]), "mask",
                     write_layers(layers, cz_bodies_masks(bodies)[row]), "contacts", contacts, "contactCount",
                     (json_int_t)list.total);
}
