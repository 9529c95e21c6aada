#include "client/cli/lines.h"

void cz_write_row_end(cz_output *output, const cz_report *report, size_t row)
{
    uint32_t flags = cz_report_flags(report)[row];
    if (flags & CZ_CONTACT_ENCLOSED) {
        cz_output_text(output, ",\"enclosed\":true");
    }
    if (flags & CZ_CONTACT_SWEPT) {
        cz_output_text(output, ",\"swept\":true");
    }
    if (flags & CZ_CONTACT_TRACKED) {
        cz_output_text(output, ",\"tracked\":true");
    }
    if (flags & CZ_CONTACT_CUT) {
        cz_output_text(output, ",\"cut\":true");
    }
    cz_output_text(output, flags & CZ_CONTACT_NOT_CONVERGED ? ",\"converged\":false}\n" : "}\n");
}

void cz_write_features(cz_output *output, const cz_report *report, size_t point)
{
    static const char *const keys[2] = {",\"feature_a\":", ",\"feature_b\":"};
    for (size_t side = 0; side < 2; side++) {
        uint32_t feature = cz_report_features(report)[2 * point + side];
        if (feature != CZ_NO_FEATURE) {
            cz_output_whole(output, keys[side], feature);
        }
    }
}

static void write_geometry(cz_output *output, const cz_report *report, size_t row)
{
    const uint32_t *starts = cz_report_point_starts(report);
    bool sites = cz_report_flags(report)[row] & CZ_CONTACT_SITES;
    cz_output_number(output, ",\"distance\":", cz_report_distances(report)[row]);
    cz_output_numbers(output, ",\"normal\":", cz_report_normals(report) + 3 * row, 3);
    cz_output_text(output, ",\"points\":[");
    for (size_t i = starts[row]; i < starts[row + 1]; i++) {
        const cz_contact_point *point = cz_report_points(report) + i;
        cz_output_numbers(output, i == starts[row] ? "{\"a\":" : ",{\"a\":", point->a, 3);
        cz_output_numbers(output, ",\"b\":", point->b, 3);
        cz_output_number(output, ",\"distance\":", point->distance);
        if (sites) {
            cz_output_numbers(output, ",\"normal\":", cz_report_point_normals(report) + 3 * i, 3);
            cz_write_features(output, report, i);
        }
        cz_output_text(output, "}");
    }
    cz_output_text(output, "]");
}

/* `age` is how long before the tick it happened. */
static void write_row_start(cz_output *output, const cz_world *world, const cz_report *report, double age)
{
    cz_output_whole(output, "{\"tick\":", cz_report_tick(report));
    if (age != 0 || cz_world_settings(world)->clock == CZ_CLOCK_AUTONOMOUS) {
        cz_output_number(output, ",\"time\":", cz_report_time(report) - age);
    }
}

void cz_write_contacts(cz_output *output, const cz_world *world, const cz_report *report)
{
    const double *forces = cz_report_forces(report);
    const double *ages = cz_report_ages(report);
    for (size_t row = 0; row < cz_report_count(report); row++) {
        write_row_start(output, world, report, ages ? ages[row] : 0);
        cz_output_whole(output, ",\"a\":", cz_report_a(report)[row]);
        cz_output_whole(output, ",\"b\":", cz_report_b(report)[row]);
        uint32_t event = cz_report_events(report)[row];
        if (event == CZ_EVENT_END) {
            cz_output_text(output, ",\"event\":\"end\"}\n");
            continue;
        }
        cz_output_text(output, event == CZ_EVENT_BEGIN ? ",\"event\":\"begin\"" : ",\"event\":\"persist\"");
        write_geometry(output, report, row);
        if (forces) {
            cz_output_numbers(output, ",\"force\":", forces + 3 * row, 3);
        }
        cz_write_row_end(output, report, row);
    }
}

void cz_write_loads(cz_output *output, const cz_world *world, const cz_report *report)
{
    for (size_t row = 0; row < cz_report_load_count(report); row++) {
        write_row_start(output, world, report, 0);
        cz_output_whole(output, ",\"id\":", cz_report_load_ids(report)[row]);
        cz_output_numbers(output, ",\"force\":", cz_report_load_forces(report) + 3 * row, 3);
        cz_output_numbers(output, ",\"torque\":", cz_report_load_torques(report) + 3 * row, 3);
        cz_output_text(output, "}\n");
    }
}

static void write_vertices(cz_output *output, const cz_bodies *bodies, size_t row)
{
    size_t count = 0;
    const double *vertices = cz_bodies_vertices(bodies, row, &count);
    for (size_t i = 0; i < count; i++) {
        cz_output_numbers(output, i ? "," : ",\"vertices\":[", vertices + 3 * i, 3);
    }
    cz_output_text(output, count ? "]" : "");
}

static void write_poses(cz_output *output, const cz_bodies *bodies, const double *time)
{
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        cz_output_whole(output, "{\"tick\":", cz_bodies_tick(bodies));
        if (time) {
            cz_output_number(output, ",\"time\":", *time);
        }
        cz_output_whole(output, ",\"id\":", cz_bodies_ids(bodies)[row]);
        if (cz_bodies_names(bodies)[row][0]) {
            cz_output_string(output, ",\"name\":", cz_bodies_names(bodies)[row]);
        }
        cz_output_numbers(output, ",\"position\":", cz_bodies_positions(bodies) + 3 * row, 3);
        cz_output_numbers(output, ",\"orientation\":", cz_bodies_orientations(bodies) + 4 * row, 4);
        cz_output_numbers(output, ",\"velocity\":", cz_bodies_velocities(bodies) + 3 * row, 3);
        cz_output_numbers(output, ",\"angular_velocity\":", cz_bodies_angular_velocities(bodies) + 3 * row,
                          3);
        write_vertices(output, bodies, row);
        cz_output_text(output, "}\n");
    }
}

void cz_write_poses(cz_output *output, const cz_bodies *bodies)
{
    write_poses(output, bodies, NULL);
}

void cz_write_timed_poses(cz_output *output, const cz_bodies *bodies, double time)
{
    write_poses(output, bodies, &time);
}
