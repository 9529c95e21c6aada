#include "server/coordinator/balance.h"

#include <math.h>
#include <string.h>

#include "proto/limits.h"

/* A load that is over the mean by no more than this share of it is left alone. */
#define TOLERATED_EXCESS 0.02

/* Costs, in units of work. */
#define PROFILE_COST_A_ZONE 0.25
#define RECUT_COST_A_MEMBER 0.05
#define MOVE_COST_A_MEMBER 3.0

/* A placement is expected to last as long as the one before it did, within these numbers of ticks. */
#define SHORTEST_LIFE 4.0
#define LONGEST_LIFE 64.0

/* A worker's pace follows each tick's by this share. It is taken only from ticks with this much work, since
 * fixed costs rule the shorter ones, and it counts for no more than this ratio to the others'. */
#define PACE_GAIN 0.125
#define LEAST_TIMED_WORK 4000
#define MOST_PACE_RATIO 4.0

/* Profiles show where the load was, and one that travels has gone on by the time new cuts hold. So each
 * worker is expected to get as much more than its profile as it did in the few ticks after the last cuts,
 * followed by this share a tick, and up to this share of the mean load. */
#define SURPRISE_GAIN 0.3
#define MOST_SURPRISE 0.12
#define SURPRISE_TICKS 4

/* A row of a profile. */
typedef struct stretch {
    uint64_t key;
    double load, members;
    uint32_t rank;
} stretch;

typedef CZ_ARRAY(stretch) stretches;

static const cz_pb_findings *findings_of(const cz_crew *crew, uint32_t rank)
{
    return crew->posts[rank].findings->note->findings;
}

static void update_pace(cz_post *post, const cz_pb_usage *usage)
{
    double seconds = 0;
    /* The later ones send messages, and are charged with the time of whatever those wake. */
    for (int activity = 0; activity <= CZ_ACTIVITY_SUBSTEPS; activity++) {
        seconds += usage->phase_seconds[activity];
    }
    if (usage->work >= LEAST_TIMED_WORK && seconds > 0) {
        double pace = seconds / (double)usage->work;
        post->pace = post->pace > 0 ? post->pace + PACE_GAIN * (pace - post->pace) : pace;
    }
}

/* A worker's load is its counted work, weighted by how long it takes over a unit: that allows for a slow or
 * busy machine, and for costly shapes. Returns the mean. */
static double weigh_loads(cz_crew *crew, double *loads)
{
    double paces = 0;
    uint32_t timed = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        update_pace(&crew->posts[rank], findings_of(crew, rank)->usage);
        paces += crew->posts[rank].pace;
        timed += crew->posts[rank].pace > 0;
    }
    double total = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        double ratio = crew->posts[rank].pace > 0 ? crew->posts[rank].pace * timed / paces : 1;
        loads[rank] = (double)findings_of(crew, rank)->usage->work *
                      CZ_MIN(CZ_MAX(ratio, 1 / MOST_PACE_RATIO), MOST_PACE_RATIO);
        total += loads[rank];
    }
    return total / crew->count;
}

static void note_surprises(cz_crew *crew, const double *loads, double mean)
{
    for (uint32_t rank = 0; mean > 0 && rank < crew->count; rank++) {
        cz_post *post = &crew->posts[rank];
        double surprise = CZ_MIN(CZ_MAX(loads[rank] / mean - post->planned, -MOST_SURPRISE), MOST_SURPRISE);
        post->surprise += SURPRISE_GAIN * (surprise - post->surprise);
    }
}

/* Sums with their signs, so that a load which only flickers never adds up to a review. */
static bool is_uneven(cz_crew *crew, const double *loads, double mean)
{
    bool uneven = false;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        cz_post *post = &crew->posts[rank];
        post->excess += loads[rank] - mean;
        uneven |= post->excess > TOLERATED_EXCESS * mean + PROFILE_COST_A_ZONE * (double)post->zones;
    }
    return uneven;
}

/* Each worker's whole load is laid along its profile. False when memory has run out. */
static bool join_profiles(const cz_crew *crew, const double *loads, stretches *curve)
{
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        const cz_pb_profile *profile = findings_of(crew, rank)->profile;
        size_t rows = profile ? profile->n_keys : 0;
        double work = 0;
        for (size_t row = 0; row < rows; row++) {
            work += (double)profile->works[row];
        }
        for (size_t row = 0; row < rows; row++) {
            double load = loads[rank] * (double)profile->works[row] / CZ_MAX(work, 1);
            if (!cz_array_push(curve,
                               (stretch){profile->keys[row], load, (double)profile->members[row], rank})) {
                return false;
            }
        }
    }
    return true;
}

typedef struct forecast {
    double greatest_load;
    double members, moved_members;
    uint64_t cuts[CZ_MAX_WORKERS];
    double loads[CZ_MAX_WORKERS]; /* by the profiles alone */
} forecast;

/* Each worker takes an equal part of what those before it have left. */
static void cut_evenly(const cz_crew *crew, const stretches *curve, double mean, forecast *found)
{
    double left = 0;
    for (size_t i = 0; i < curve->count; i++) {
        left += curve->items[i].load;
        found->members += curve->items[i].members;
    }
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        left += crew->posts[rank].surprise * mean;
    }
    size_t next = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        double surprise = crew->posts[rank].surprise * mean;
        double fair = rank + 1 == crew->count ? INFINITY : left / (crew->count - rank) - surprise;
        double load = 0;
        for (; next < curve->count && (load == 0 || load + curve->items[next].load / 2 <= fair); next++) {
            load += curve->items[next].load;
            found->moved_members += curve->items[next].rank == rank ? 0 : curve->items[next].members;
        }
        left -= load + surprise;
        found->greatest_load = CZ_MAX(found->greatest_load, load + surprise);
        found->loads[rank] = load;
        found->cuts[rank] = next < curve->count ? curve->items[next].key : UINT64_MAX;
    }
}

static void recut_if_it_pays(cz_world_state *world, const stretches *curve, const double *loads, double mean)
{
    cz_crew *crew = &world->crew;
    forecast after = {0};
    cut_evenly(crew, curve, mean, &after);
    double greatest = 0;
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        greatest = CZ_MAX(greatest, loads[rank]);
    }
    double gain = greatest - after.greatest_load;
    double cost =
        (RECUT_COST_A_MEMBER * after.members + 2 * MOVE_COST_A_MEMBER * after.moved_members) / crew->count;
    double life = CZ_MIN(CZ_MAX((double)(world->tick - crew->cut_tick), SHORTEST_LIFE), LONGEST_LIFE);
    if (after.moved_members > 0 && gain > TOLERATED_EXCESS * mean && gain * life > cost) {
        memcpy(crew->placement->cuts, after.cuts, crew->placement->n_cuts * sizeof *after.cuts);
        for (uint32_t rank = 0; rank < crew->count; rank++) {
            crew->posts[rank].planned = after.loads[rank] / mean;
        }
        crew->cut_tick = world->tick + 1;
        crew->recut = true;
        world->figures.rebalances++;
    }
}

cz_status cz_balance_review(cz_world_state *world, cz_error *error)
{
    cz_crew *crew = &world->crew;
    bool has_profiles = crew->wants_profiles;
    crew->recut = false;
    /* The first tick of a placement touches the bodies that it moves, and says little of the next. */
    if (crew->count == 1 || world->tick == crew->cut_tick) {
        return CZ_OK;
    }
    double loads[CZ_MAX_WORKERS];
    double mean = weigh_loads(crew, loads);
    if (crew->cut_tick > crew->first_tick && world->tick <= crew->cut_tick + SURPRISE_TICKS) {
        note_surprises(crew, loads, mean);
    }
    crew->wants_profiles = is_uneven(crew, loads, mean);
    if (!has_profiles) {
        return CZ_OK;
    }
    for (uint32_t rank = 0; rank < crew->count; rank++) {
        crew->posts[rank].excess = 0;
    }
    stretches curve = {0};
    bool joined = join_profiles(crew, loads, &curve);
    if (joined) {
        recut_if_it_pays(world, &curve, loads, mean);
    }
    cz_array_free(&curve);
    CZ_NEED(joined);
    return CZ_OK;
}
