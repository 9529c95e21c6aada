#include "client/viewer/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/error.h"
#include "server/base/seconds.h"
#include "server/base/sort.h"
#include "server/base/vec3.h"

#define STILL_SECONDS 0.2

/* Between two readings: at least so long, and so many times as long as one takes. */
#define READ_SECONDS 0.03
#define READ_REST_RATIO 10.0

static cz_status subscribe(cz_sampler *sampler, bool poses, uint64_t from_tick, cz_error *error)
{
    cz_subscription_def def;
    cz_subscription_def_init(&def, sizeof def);
    def.poses = poses;
    def.only_changes = true;
    def.from_tick = from_tick;
    return cz_world_subscribe(sampler->world, &def, error);
}

cz_status cz_sampler_start(cz_sampler *sampler, cz_world *world, cz_error *error)
{
    *sampler = (cz_sampler){.world = world};
    if (cz_world_tick(world) == 0) {
        return CZ_OK;
    }
    /* With poses it would get nothing until another tick has run. An imported world has no report. */
    CZ_TRY(subscribe(sampler, false, CZ_LATEST_TICK, error));
    cz_status status = cz_world_next(world, STILL_SECONDS, &sampler->report, error);
    return status == CZ_ERROR_TIMEOUT ? CZ_OK : status;
}

static const cz_bodies *bodies_of_report(const cz_sampler *sampler)
{
    return sampler->report ? cz_report_bodies(sampler->report) : NULL;
}

const cz_bodies *cz_sampler_bodies(const cz_sampler *sampler)
{
    return sampler->shows_read ? sampler->read : bodies_of_report(sampler);
}

bool cz_sampler_is_still(const cz_sampler *sampler)
{
    return cz_seconds_now() > sampler->tick_time + STILL_SECONDS;
}

static bool are_same(const void *a, const void *b, size_t count, size_t size)
{
    return count == 0 || memcmp(a, b, count * size) == 0;
}

static double size_at(const double *vectors, size_t row)
{
    return cz_length(cz_vec3_load(vectors + 3 * row));
}

/* Whether its own velocities could not have taken it from the one pose to the other in that time. */
static bool has_jumped(const cz_bodies *a, const cz_bodies *b, size_t row, double time)
{
    double speed = size_at(cz_bodies_velocities(a), row) + size_at(cz_bodies_velocities(b), row);
    double spin =
        size_at(cz_bodies_angular_velocities(a), row) + size_at(cz_bodies_angular_velocities(b), row);
    cz_vec3 way = cz_sub(cz_vec3_load(cz_bodies_positions(a) + 3 * row),
                         cz_vec3_load(cz_bodies_positions(b) + 3 * row));
    return cz_length(way) > time * speed ||
           (time * spin == 0 && !are_same(cz_bodies_orientations(a) + 4 * row,
                                          cz_bodies_orientations(b) + 4 * row, 4, sizeof(double)));
}

/* But for what they do by themselves in so many seconds. */
static bool look_alike(const cz_bodies *a, const cz_bodies *b, double time)
{
    size_t count = cz_bodies_count(a);
    bool alike = count == cz_bodies_count(b) &&
                 are_same(cz_bodies_ids(a), cz_bodies_ids(b), count, sizeof(cz_id)) &&
                 are_same(cz_bodies_shapes(a), cz_bodies_shapes(b), count, sizeof(cz_id)) &&
                 are_same(cz_bodies_motions(a), cz_bodies_motions(b), count, sizeof(uint32_t)) &&
                 (time > 0 || are_same(cz_bodies_owners(a), cz_bodies_owners(b), count, sizeof(uint64_t)));
    for (size_t row = 0; alike && row < count; row++) {
        size_t counts[2];
        const double *first = cz_bodies_vertices(a, row, &counts[0]);
        const double *second = cz_bodies_vertices(b, row, &counts[1]);
        alike = !has_jumped(a, b, row, time) && counts[0] == counts[1] &&
                are_same(first, second, counts[0], sizeof(double[3]));
    }
    return alike;
}

/* A reading has moved on from the last tick's contacts, so it is shown only if it has edits. While the viewer
 * holds the world, those that its drivers had sent for the next tick do not count, or no paused picture of a
 * robot would fit its contacts. */
static bool has_edits(const cz_sampler *sampler, const cz_bodies *bodies)
{
    if (sampler->read && cz_bodies_tick(sampler->read) == cz_bodies_tick(bodies)) {
        return !look_alike(sampler->read, bodies, 0);
    }
    /* Twice the time, since a body may be faster within a tick than at either end. */
    return !sampler->held &&
           !look_alike(cz_sampler_bodies(sampler), bodies, 2 * cz_world_settings(sampler->world)->dt);
}

static cz_status look_for_edits(cz_sampler *sampler, bool *fresh, cz_error *error)
{
    double start = cz_seconds_now();
    if (sampler->stalled || !cz_sampler_is_still(sampler) || start < sampler->read_time) {
        return CZ_OK;
    }
    cz_bodies *bodies = NULL;
    cz_status status = cz_bodies_read(sampler->world, &bodies, error);
    sampler->cost = cz_seconds_now() - start;
    sampler->read_time = cz_seconds_now() + fmax(READ_SECONDS, READ_REST_RATIO * fmin(sampler->cost, 1));
    CZ_TRY(status);
    *fresh = !cz_sampler_bodies(sampler) || has_edits(sampler, bodies);
    sampler->shows_read |= *fresh;
    cz_bodies_free(sampler->read);
    sampler->read = bodies;
    return CZ_OK;
}

cz_status cz_sampler_look(cz_sampler *sampler, double wait, bool *fresh, cz_error *error)
{
    double start = cz_seconds_now();
    *fresh = false;
    CZ_TRY(sampler->subscribed ? CZ_OK : subscribe(sampler, true, CZ_LATEST_TICK, error));
    sampler->subscribed = true;
    sampler->dozing = false;
    cz_report *report = NULL;
    cz_status status = cz_world_next(sampler->world, wait, &report, error);
    if (status != CZ_OK) {
        return status == CZ_ERROR_TIMEOUT ? look_for_edits(sampler, fresh, error) : status;
    }
    bool whole = cz_report_has_all_bodies(report);
    bool known = whole && bodies_of_report(sampler) && !cz_report_is_rewound(report) &&
                 cz_report_tick(report) == cz_report_tick(sampler->report);
    /* After a tick that it has already, the subscription stays, to tell when there is another. */
    sampler->subscribed = known;
    *fresh = whole && !known;
    cz_report_free(*fresh ? sampler->report : report);
    if (*fresh) {
        sampler->report = report;
        sampler->shows_read = false;
        sampler->tick_time = cz_seconds_now();
        sampler->cost = sampler->tick_time - start;
    }
    return CZ_OK;
}

cz_status cz_sampler_doze(cz_sampler *sampler, cz_error *error)
{
    /* Nothing is kept for a reader that waits for a tick which never comes. */
    CZ_TRY(sampler->dozing ? CZ_OK : subscribe(sampler, false, CZ_ID_MAX, error));
    sampler->dozing = true;
    sampler->subscribed = false;
    return CZ_OK;
}

ptrdiff_t cz_bodies_find(const cz_bodies *bodies, cz_id id)
{
    size_t count = bodies ? cz_bodies_count(bodies) : 0;
    const cz_id *found = count ? bsearch(&id, cz_bodies_ids(bodies), count, sizeof id, cz_compare_ids) : NULL;
    return found ? found - cz_bodies_ids(bodies) : -1;
}

void cz_sampler_free(cz_sampler *sampler)
{
    cz_report_free(sampler->report);
    cz_bodies_free(sampler->read);
    *sampler = (cz_sampler){0};
}
