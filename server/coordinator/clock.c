#include "server/coordinator/clock.h"

#include "proto/settings.h"
#include "server/coordinator/feed.h"

typedef struct attendance {
    size_t drivers, asking;
} attendance;

static attendance attendance_of(const cz_world_state *world)
{
    attendance found = {cz_world_drivers(world), 0};
    for (size_t i = 0; i < world->members.count; i++) {
        found.asking += cz_member_has_asked(world, &world->members.items[i]);
    }
    return found;
}

static bool has_quorum(const cz_world_state *world, size_t drivers)
{
    return world->inputs.tick > 0 || world->clock.started || drivers >= world->settings->drivers;
}

void cz_clock_wind(cz_context *context, cz_world_state *world)
{
    cz_clock_state *clock = &world->clock;
    attendance now = attendance_of(world);
    bool timed = cz_world_is_lockstep(world)
                     ? world->settings->deadline > 0 && now.asking > 0 && has_quorum(world, now.drivers)
                     : has_quorum(world, now.asking);
    if (timed && !clock->timed) {
        clock->due_time = context->now + world->settings->deadline -
                          (cz_settings_are_autonomous(world->settings) ? clock->time : 0);
    }
    /* Its drivers need never ask again, so the store must soon know that they have. */
    if (timed && !clock->started && !cz_world_is_lockstep(world)) {
        clock->started = world->filing.changed = true;
        world->filing.due_time = context->now;
    }
    clock->timed = timed;
    if (timed && clock->due_time > context->now) {
        cz_context_wake_at(context, clock->due_time);
    }
}

bool cz_clock_is_due(const cz_context *context, const cz_world_state *world)
{
    bool time_has_come = !cz_settings_are_autonomous(world->settings) && world->clock.timed &&
                         context->now >= world->clock.due_time;
    if (context->available == 0 || !cz_world_is_lockstep(world)) {
        return context->available && time_has_come;
    }
    attendance now = attendance_of(world);
    bool all_asked = now.asking > 0 && now.asking == now.drivers && has_quorum(world, now.drivers);
    return all_asked || (time_has_come && !cz_feed_is_full(world));
}

bool cz_clock_strike(const cz_context *context, cz_world_state *world)
{
    cz_clock_state *clock = &world->clock;
    clock->time = (double)world->tick * world->settings->dt;
    if (!cz_world_is_lockstep(world)) {
        clock->due_time = CZ_MAX(clock->due_time + world->settings->dt, context->now - CZ_LONGEST_CATCH_UP);
        return true;
    }
    clock->timed = false;
    clock->late.count = 0;
    for (size_t i = 0; i < world->members.count; i++) {
        const cz_member *member = &world->members.items[i];
        if (member->driver && !cz_member_has_asked(world, member) &&
            !cz_array_push(&clock->late, member->client)) {
            return false;
        }
    }
    return true;
}
