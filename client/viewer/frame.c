#include "client/viewer/frame.h"

#include <math.h>
#include <string.h>

#include "client/viewer/cavities.h"
#include "client/viewer/gaps.h"
#include "client/viewer/inspect.h"
#include "client/viewer/zones.h"
#include "server/base/sort.h"
#include "server/base/vec3.h"

enum {
    /* What a browser still draws smoothly, and a frame of a few megabytes holds. */
    MOST_BODIES = 25 * 1000,
    MOST_POINTS = 25 * 1000,
    MOST_VERTICES = 500 * 1000
};

/* In a body's byte of flags, above its cz_motion. */
enum {
    ASLEEP = 4,
    SENSOR = 8,
    NEAR = 16,
    TOUCHING = 32
};

/* In a point's. */
enum {
    POINT_TOUCHING = 1,
    POINT_PICKED = 2
};

typedef struct point {
    uint32_t row, index;
    uint8_t flags;
} point;

typedef struct draft {
    cz_framer *framer;
    const cz_bodies *bodies;
    const cz_report *report; /* or NULL */
    cz_vec3 origin;          /* of its floats, which are thus finest where the page looks */
    cz_indices rows;         /* of the bodies that are shown, in order */
    cz_id_map place_of_id;   /* among those */
    cz_words ids, shapes;
    CZ_ARRAY(point) points;
    size_t contact_count, point_count; /* with those that are not shown */
    cz_packet packet;
    json_t *header;
} draft;

/* A static body may be a floor, whose origin says little of where it is. */
static bool keep_nearest(draft *frame)
{
    size_t count = frame->rows.count;
    const uint32_t *motions = cz_bodies_motions(frame->bodies);
    struct {
        uint64_t key, row;
    } *ranks = cz_allocate(count, sizeof *ranks);
    size_t statics = 0;
    for (size_t row = 0; ranks && row < count; row++) {
        cz_vec3 way = cz_sub(cz_vec3_load(cz_bodies_positions(frame->bodies) + 3 * row),
                             cz_vec3_load(frame->framer->focus));
        bool favoured = cz_bodies_ids(frame->bodies)[row] == frame->framer->picked ||
                        (motions[row] == CZ_MOTION_STATIC && statics++ < MOST_BODIES / 4);
        ranks[row].key = favoured ? 0 : cz_sort_key_of_float((float)cz_length(way));
        ranks[row].row = row;
    }
    bool sorted = ranks && cz_sort(ranks, count, sizeof *ranks, 1);
    for (size_t i = 0; sorted && i < MOST_BODIES; i++) {
        ranks[i].key = ranks[i].row;
    }
    sorted = sorted && cz_sort(ranks, MOST_BODIES, sizeof *ranks, 1);
    for (frame->rows.count = 0; sorted && frame->rows.count < MOST_BODIES; frame->rows.count++) {
        frame->rows.items[frame->rows.count] = (uint32_t)ranks[frame->rows.count].row;
    }
    cz_free(ranks);
    return sorted;
}

static bool choose_bodies(draft *frame)
{
    size_t count = cz_bodies_count(frame->bodies);
    bool chosen = cz_array_reserve(&frame->rows, CZ_MIN(count, MOST_BODIES));
    for (size_t row = 0; chosen && row < CZ_MIN(count, MOST_BODIES); row++) {
        frame->rows.items[row] = (uint32_t)row;
    }
    frame->rows.count = count;
    chosen = chosen && (count <= MOST_BODIES || keep_nearest(frame));
    for (size_t i = 0; chosen && i < frame->rows.count; i++) {
        cz_id id = cz_bodies_ids(frame->bodies)[frame->rows.items[i]];
        chosen = cz_array_push(&frame->ids, id) && cz_id_map_put(&frame->place_of_id, id, (uint32_t)i) &&
                 cz_array_push(&frame->shapes, cz_bodies_shapes(frame->bodies)[frame->rows.items[i]]);
    }
    return chosen;
}

static void put_vector(float *to, cz_vec3 vector)
{
    to[0] = (float)vector.x;
    to[1] = (float)vector.y;
    to[2] = (float)vector.z;
}

static void add_words(draft *frame, const char *name, const uint64_t *values, const uint32_t *rows)
{
    double *column = cz_packet_add(&frame->packet, frame->header, name, CZ_COLUMN_F64, frame->rows.count);
    for (size_t i = 0; column && values && i < frame->rows.count; i++) {
        column[i] = (double)values[rows ? rows[i] : i];
    }
}

static cz_status add_bodies(draft *frame, cz_error *error)
{
    size_t count = frame->rows.count;
    const uint32_t *rows = frame->rows.items;
    add_words(frame, "ids", frame->ids.items, NULL);
    add_words(frame, "shapes", frame->shapes.items, NULL);
    add_words(frame, "owners", cz_bodies_owners(frame->bodies), rows);
    float *positions = cz_packet_add(&frame->packet, frame->header, "positions", CZ_COLUMN_F32, 3 * count);
    for (size_t i = 0; positions && i < count; i++) {
        put_vector(
            positions + 3 * i,
            cz_sub(cz_vec3_load(cz_bodies_positions(frame->bodies) + 3 * (size_t)rows[i]), frame->origin));
    }
    float *turns = cz_packet_add(&frame->packet, frame->header, "orientations", CZ_COLUMN_F32, 4 * count);
    for (size_t i = 0; turns && i < 4 * count; i++) {
        turns[i] = (float)cz_bodies_orientations(frame->bodies)[4 * (size_t)rows[i / 4] + i % 4];
    }
    uint64_t *holders = cz_allocate(count, sizeof *holders);
    CZ_NEED(holders);
    cz_status status = cz_world_find_holders(frame->framer->world, frame->ids.items, count, holders, error);
    add_words(frame, "workers", holders, NULL);
    cz_free(holders);
    return status;
}

/* The picked body's points are shown even past the limit. */
static bool choose_points(draft *frame, uint32_t row, uint8_t flags)
{
    const uint32_t *starts = cz_report_point_starts(frame->report);
    size_t room = flags & POINT_PICKED ? 2 * MOST_POINTS : MOST_POINTS;
    for (uint32_t index = starts[row]; index < starts[row + 1] && frame->points.count < room; index++) {
        bool touching =
            cz_report_points(frame->report)[index].distance <= cz_report_tolerances(frame->report)[row];
        if (!cz_array_push(&frame->points, (point){row, index, flags | (touching ? POINT_TOUCHING : 0)})) {
            return false;
        }
    }
    return true;
}

static bool go_through_contacts(draft *frame, uint8_t *flags)
{
    const cz_report *report = frame->report;
    for (uint32_t row = 0; report && row < cz_report_count(report); row++) {
        if (cz_report_events(report)[row] == CZ_EVENT_END) {
            continue;
        }
        frame->contact_count++;
        frame->point_count += cz_report_point_starts(report)[row + 1] - cz_report_point_starts(report)[row];
        const cz_id pair[] = {cz_report_a(report)[row], cz_report_b(report)[row]};
        bool shown = false;
        for (size_t side = 0; side < 2; side++) {
            uint32_t place = cz_id_map_get(&frame->place_of_id, pair[side]);
            if (place != CZ_NONE) {
                flags[place] |=
                    cz_report_distances(report)[row] <= cz_report_tolerances(report)[row] ? TOUCHING : NEAR;
                shown = true;
            }
        }
        bool picked = pair[0] == frame->framer->picked || pair[1] == frame->framer->picked;
        if (shown && !choose_points(frame, row, picked ? POINT_PICKED : 0)) {
            return false;
        }
    }
    return true;
}

static bool add_flags(draft *frame)
{
    uint8_t *flags = cz_packet_add(&frame->packet, frame->header, "flags", CZ_COLUMN_U8, frame->rows.count);
    for (size_t i = 0; flags && i < frame->rows.count; i++) {
        uint32_t row = frame->rows.items[i];
        flags[i] = (uint8_t)(cz_bodies_motions(frame->bodies)[row] |
                             (cz_bodies_asleep(frame->bodies)[row] ? ASLEEP : 0) |
                             (cz_bodies_sensors(frame->bodies)[row] ? SENSOR : 0));
    }
    return flags && go_through_contacts(frame, flags);
}

static void add_points(draft *frame)
{
    size_t count = frame->points.count;
    const cz_report *report = frame->report;
    float *numbers = cz_packet_add(&frame->packet, frame->header, "points", CZ_COLUMN_F32, 9 * count);
    for (size_t i = 0; numbers && i < count; i++) {
        point at = frame->points.items[i];
        const double *own_normals = cz_report_point_normals(report);
        put_vector(numbers + 9 * i,
                   cz_sub(cz_vec3_load(cz_report_points(report)[at.index].a), frame->origin));
        put_vector(numbers + 9 * i + 3,
                   cz_sub(cz_vec3_load(cz_report_points(report)[at.index].b), frame->origin));
        put_vector(numbers + 9 * i + 6,
                   cz_vec3_load(own_normals ? own_normals + 3 * (size_t)at.index
                                            : cz_report_normals(report) + 3 * (size_t)at.row));
    }
    uint8_t *flags = cz_packet_add(&frame->packet, frame->header, "pointFlags", CZ_COLUMN_U8, count);
    for (size_t i = 0; flags && i < count; i++) {
        flags[i] = frame->points.items[i].flags;
    }
}

/* Returns how many bodies had to be left as their shapes are. */
static size_t add_vertices(draft *frame)
{
    json_t *list = json_array();
    size_t room = MOST_VERTICES;
    size_t left_out = 0;
    for (size_t place = 0; place < frame->rows.count; place++) {
        size_t count = 0;
        const double *vertices = cz_bodies_vertices(frame->bodies, frame->rows.items[place], &count);
        left_out += count > room;
        if (!vertices || count > room) {
            continue;
        }
        room -= count;
        json_t *entry = json_pack("{s:i}", "row", (int)place);
        cz_packet_add_floats(&frame->packet, entry, "vertices", vertices, 3 * count);
        json_array_append_new(list, entry);
    }
    frame->packet.failed |= json_object_set_new(frame->header, "deformed", list) != 0;
    return left_out;
}

static cz_status write_frame(draft *frame, const cz_sampler *sampler, cz_error *error)
{
    cz_framer *framer = frame->framer;
    CZ_NEED(choose_bodies(frame));
    CZ_TRY(cz_shapes_send(&framer->shapes, framer->world, &frame->shapes, framer->socket, error));
    CZ_TRY(add_bodies(frame, error));
    CZ_NEED(add_flags(frame));
    add_points(frame);
    size_t undeformed = add_vertices(frame);
    cz_toggled_write(frame->report, &frame->packet, frame->header);
    cz_gaps_write(frame->report, framer->focus, &frame->packet, frame->header);
    if (framer->with_population) {
        CZ_TRY(cz_populations_write(framer->world, framer->focus, &frame->packet, frame->header, error));
    }
    if (framer->with_zones && framer->zone_size > 0) {
        CZ_TRY(cz_zones_write(framer->world, frame->bodies, &frame->rows, framer->zone_size, &frame->packet,
                              frame->header, error));
    }
    const cz_report *report = frame->report;
    json_t *rest = json_pack("{s:s, s:s, s:o, s:f, s:b, s:o, s:I, s:I, s:I, s:I, s:o?}", "type", "frame",
                             "world", cz_world_settings(framer->world)->name, "tick",
                             report ? json_integer((json_int_t)cz_report_tick(report)) : json_null(), "time",
                             report ? cz_report_time(report) : 0.0, "ahead", sampler->shows_read, "origin",
                             cz_json_numbers(&frame->origin.x, 3), "bodyCount",
                             (json_int_t)cz_bodies_count(frame->bodies), "contactCount",
                             (json_int_t)frame->contact_count, "pointCount", (json_int_t)frame->point_count,
                             "undeformedCount", (json_int_t)undeformed, "picked",
                             cz_inspect(frame->bodies, report, framer->layers, framer->picked));
    CZ_NEED(json_object_update_new(frame->header, rest) == 0);
    return CZ_OK;
}

cz_status cz_framer_send(cz_framer *framer, const cz_sampler *sampler, cz_error *error)
{
    draft frame = {.framer = framer,
                   .bodies = cz_sampler_bodies(sampler),
                   .report = sampler->report,
                   .origin = cz_vec3_load(framer->focus),
                   .header = json_object()};
    cz_status status = write_frame(&frame, sampler, error);
    status = status == CZ_OK ? cz_packet_send(&frame.packet, json_incref(frame.header), framer->socket, error)
                             : status;
    json_decref(frame.header);
    cz_array_free(&frame.packet.columns);
    cz_array_free(&frame.points);
    cz_array_free(&frame.shapes);
    cz_array_free(&frame.ids);
    cz_id_map_free(&frame.place_of_id);
    cz_array_free(&frame.rows);
    return status;
}

cz_status cz_framer_pick(cz_framer *framer, const cz_bodies *bodies, cz_id id, const char *name,
                         cz_error *error)
{
    framer->picked = id;
    for (size_t row = 0; name && name[0] && bodies && row < cz_bodies_count(bodies); row++) {
        framer->picked =
            strcmp(cz_bodies_names(bodies)[row], name) == 0 ? cz_bodies_ids(bodies)[row] : framer->picked;
    }
    if (name && cz_bodies_find(bodies, framer->picked) < 0) {
        return cz_fail(error, CZ_ERROR_NOT_FOUND, "no body is called \"%s\"", name);
    }
    cz_layers_free(framer->layers);
    return cz_layers_read(framer->world, &framer->layers, error);
}

void cz_framer_free(cz_framer *framer)
{
    cz_layers_free(framer->layers);
    cz_id_map_free(&framer->shapes);
    *framer = (cz_framer){0};
}
