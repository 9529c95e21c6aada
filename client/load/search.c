#include "client/load/search.h"

#include <math.h>

/* It ends when a load that failed is within this factor of one that held. Timing is no steadier. */
#define RESOLUTION 1.05

const char *const cz_load_knob_names[CZ_LOAD_KNOBS] = {"bodies", "clients", "rate"};

static double load_of(const cz_load_scenario *scenario, cz_load_knob knob)
{
    return knob == CZ_LOAD_BODIES    ? (double)scenario->bodies
           : knob == CZ_LOAD_CLIENTS ? (double)scenario->clients
                                     : scenario->rate;
}

/* To three digits, so that it reads well. */
static double round_load(const cz_load_search *search, double load)
{
    double digits = 2 - floor(log10(load));
    double scale = pow(10, fabs(digits));
    load = digits > 0 ? round(load * scale) / scale : round(load / scale) * scale;
    return search->knob == CZ_LOAD_RATE ? load : round(load);
}

cz_status cz_load_search_start(cz_load_search *search, cz_load_knob knob, const cz_load_plan *plan,
                               double most, cz_error *error)
{
    const cz_load_scenario *scenario = &plan->scenario;
    *search = (cz_load_search){.knob = knob, .first = load_of(scenario, knob), .least = 1};
    if (knob == CZ_LOAD_BODIES) {
        search->least = (double)scenario->clients;
        search->most = CZ_MAX_BODIES;
    } else if (knob == CZ_LOAD_CLIENTS) {
        uint64_t recordable = CZ_LOAD_MAX_SAMPLES / scenario->steps;
        search->most = fmin((double)CZ_MIN(scenario->bodies, recordable), CZ_LOAD_MAX_CLIENTS);
    } else {
        /* At one tick in the goal's time, a step that holds the goal delays no other, so less cannot help. */
        double unhurried =
            fmin(fmax(round_load(search, 1e3 / plan->goal.milliseconds), CZ_LOAD_MIN_RATE), CZ_LOAD_MAX_RATE);
        search->first = scenario->rate > 0 ? scenario->rate : unhurried;
        search->least =
            fmin(fmin(search->first, unhurried), most > 0 ? fmax(most, CZ_LOAD_MIN_RATE) : INFINITY);
        search->most = CZ_LOAD_MAX_RATE;
    }
    search->most = most > 0 ? fmin(search->most, knob == CZ_LOAD_RATE ? most : floor(most)) : search->most;
    if (search->most < search->least) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "a search of the %s up to %g has nothing to try; the least is %g",
                       cz_load_knob_names[knob], most, search->least);
    }
    search->first = fmin(fmax(search->first, search->least), search->most);
    return CZ_OK;
}

static double next_load(const cz_load_search *search)
{
    if (search->count == 0) {
        return search->first;
    }
    if (search->failed == 0) {
        return search->held < search->most ? fmin(2 * search->held, search->most) : 0;
    }
    if (search->held == 0) {
        return search->failed > search->least ? fmax(round_load(search, search->failed / 2), search->least)
                                              : 0;
    }
    double middle = round_load(search, sqrt(search->held * search->failed));
    return search->failed > RESOLUTION * search->held && middle > search->held && middle < search->failed
               ? middle
               : 0;
}

bool cz_load_search_next(const cz_load_search *search, cz_load_scenario *scenario)
{
    double load = search->count < CZ_LOAD_MAX_TRIALS ? next_load(search) : 0;
    if (load == 0) {
        return false;
    }
    if (search->knob == CZ_LOAD_RATE) {
        scenario->rate = load;
    } else {
        *(search->knob == CZ_LOAD_BODIES ? &scenario->bodies : &scenario->clients) = (uint64_t)load;
    }
    return true;
}

void cz_load_search_note(cz_load_search *search, const cz_load_result *result)
{
    cz_load_point point = {load_of(&result->plan.scenario, search->knob),
                           cz_load_percentile(result, result->plan.goal.percentile),
                           cz_load_percentile(result, 50),
                           cz_load_ticks_per_second(result),
                           cz_load_held_goal(result),
                           cz_load_kept_up(result),
                           result->gave_up};
    search->points[search->count++] = point;
    *(point.held ? &search->held : &search->failed) = point.load;
}
