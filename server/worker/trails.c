#include "server/worker/trails.h"

#include <string.h>

#include "proto/validate.h"
#include "server/worker/kinds/dynamic.h"
#include "server/worker/kinds/rigid.h"

/* The most that the limits on a spin and on a tick allow, with the turn that is added to reach a pose. */
#define MOST_TURN (4 * CZ_MAX_MAGNITUDE * CZ_MAX_MAGNITUDE)

void cz_trails_begin(cz_share *share, bool sweeping)
{
    cz_trails *trails = &share->trails;
    for (size_t slot = 0; !sweeping && trails->any && slot < share->bodies.records.count; slot++) {
        cz_body_cut_trail(&share->bodies.records.items[slot]);
    }
    trails->any = trails->sweeping = sweeping;
    trails->complete &= sweeping;
}

static cz_path path_of(const cz_body *body)
{
    const cz_trail *trail = body->trail;
    return (cz_path){trail->start, trail->turn, trail->pivot, body->pose};
}

/* Keeps its pair with whatever it has bounced off, so that the impact is reported. */
static void cover_detour(cz_body *body, double reach, cz_dop *bounds)
{
    if (cz_vec3_is_zero(body->trail->detour)) {
        return;
    }
    cz_dop way;
    reach = CZ_MIN(reach + 2 * cz_geometry_solid(body->geometry)->radius, CZ_MAX_MAGNITUDE);
    cz_geometry_bounds(body->geometry, &body->pose, reach, &(cz_bounds_hint){0}, &way);
    cz_dop_stretch(&way, body->trail->detour);
    for (int axis = 0; axis < CZ_DOP_AXES; axis++) {
        bounds->low[axis] = CZ_MIN(bounds->low[axis], way.low[axis]);
        bounds->high[axis] = CZ_MAX(bounds->high[axis], way.high[axis]);
    }
    body->snug = false;
}

bool cz_trail_cover(cz_share *share, uint32_t slot, double reach, cz_dop *bounds)
{
    cz_body *body = &share->bodies.records.items[slot];
    cz_trail *trail = body->trail;
    if (trail) {
        cz_flight flight = {body->geometry,
                            cz_path_between(&trail->start, &body->pose, trail->pivot, trail->turn)};
        trail->turn = flight.path.turn;
        if (!cz_path_stands_still(&flight.path)) {
            cz_flight_cover(&flight, reach, bounds);
            body->snug = false;
        }
        cover_detour(body, reach, bounds);
    }
    return cz_array_push(&share->trails.changed, slot);
}

static cz_status renew(cz_share *share, uint32_t slot, cz_error *error)
{
    cz_body *body = &share->bodies.records.items[slot];
    bool moved = false;
    if (body->trail) {
        cz_path path = path_of(body);
        moved = !cz_path_stands_still(&path);
    } else {
        CZ_NEED(body->trail = cz_allocate(1, sizeof *body->trail));
    }
    *body->trail = (cz_trail){.start = body->pose};
    if (body->motion != CZ_MOTION_STATIC) {
        body->trail->turn = cz_scale(body->twist.spin, share->placement->settings->dt);
    }
    if (body->motion == CZ_MOTION_DYNAMIC) {
        body->trail->pivot = cz_vec3_load(cz_geometry_solid(body->geometry)->centre);
    }
    /* What its path met must end on the next tick, even if it then stands still. And whole revolutions are a
     * motion, though they change no pose. */
    return moved || !cz_vec3_is_zero(body->trail->turn) ? cz_rigid_moved(share, slot, error) : CZ_OK;
}

cz_status cz_trails_renew(cz_share *share, cz_error *error)
{
    cz_trails *trails = &share->trails;
    while (trails->changed.count) {
        CZ_TRY(renew(share, trails->changed.items[--trails->changed.count], error));
    }
    for (uint32_t slot = 0; trails->sweeping && !trails->complete && slot < share->bodies.records.count;
         slot++) {
        bool lacks = cz_share_holds(share, slot) && !share->bodies.records.items[slot].trail;
        CZ_TRY(lacks ? renew(share, slot, error) : CZ_OK);
    }
    trails->complete = trails->sweeping;
    return CZ_OK;
}

/* A guest's trail may be that of an earlier tick. */
bool cz_body_flight(const cz_body *body, uint64_t tick, cz_flight *flight)
{
    bool changed = body->changed_tick == tick;
    flight->geometry = body->geometry;
    flight->path = changed && body->trail ? path_of(body) : (cz_path){.start = body->pose, .end = body->pose};
    return !changed || body->trail;
}

size_t cz_trails_width(const cz_share *share, const cz_indices *slots)
{
    for (size_t i = 0; share->trails.any && i < slots->count; i++) {
        if (share->bodies.records.items[slots->items[i]].trail) {
            return CZ_TRAIL_VALUES;
        }
    }
    return 0;
}

static bool is_sound(const cz_trail *trail)
{
    return cz_numbers_are_sound(trail->start.position, 3) &&
           cz_quaternion_is_unit(trail->start.orientation) && cz_length(trail->turn) <= MOST_TURN &&
           cz_length(trail->pivot) <= 4 * CZ_MAX_MAGNITUDE && cz_length(trail->detour) <= MOST_TURN;
}

cz_status cz_trail_take(cz_share *share, cz_body *body, const double *values, size_t count, size_t rows,
                        size_t row, cz_error *error)
{
    if (count && count != CZ_TRAIL_VALUES * rows) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "trails were written by a different version");
    }
    const cz_trail *given = count ? (const cz_trail *)values + row : NULL;
    if (!given || cz_quaternion_is_zero(given->start.orientation)) {
        cz_body_cut_trail(body);
        return CZ_OK;
    }
    if (!is_sound(given)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a body's trail is damaged");
    }
    CZ_NEED(body->trail || (body->trail = cz_allocate(1, sizeof *body->trail)));
    *body->trail = *given;
    share->trails.any = true;
    return CZ_OK;
}
