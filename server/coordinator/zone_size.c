#include "server/coordinator/zone_size.h"

#include <math.h>
#include <string.h>

#include "server/base/cell.h"
#include "server/base/memory.h"
#include "server/base/sort.h"

enum {
    /* The sizes that are tried are the typical width, halved or doubled up to so many times. */
    MOST_HALVINGS = 8,
    MOST_DOUBLINGS = 12,
    /* With fewer zones than this to each worker, the cuts cannot share the bodies out evenly. */
    ZONES_PER_WORKER = 3,
    /* The widths are summed up by this many of them, evenly spaced in rank and ending with the greatest. */
    QUANTILES = 256
};

/* Nanoseconds a tick, roughly, as profiled on the crowd benchmark. Only their ratios matter. */
#define MEMBER_COST 60.0
#define ZONE_COST 150.0
#define SCAN_COST 0.5        /* for each member that another's sweep passes over */
#define WIDE_BODY_COST 600.0 /* on every worker */
#define TREE_LEVEL_COST 15.0 /* for every body, if any is wide */
#define BODY_COST 600.0

/* A body's extent along an axis, as a share of its greatest width, over all its orientations. */
#define MEAN_EXTENT 0.75

/* A larger size must cost under this share of a smaller one's, since bodies may yet gather. */
#define WORTHWHILE_SHARE 0.97

typedef struct survey {
    size_t count, workers;
    uint64_t *keys; /* of the bodies' cells at the smallest size, in order */
    double widths[QUANTILES];
} survey;

typedef struct occupancy {
    size_t zones, fullest;
    double scanned;
} occupancy;

/* Doubling a zone's edge drops three bits from its key. Among n bodies that do not pass through each other, a
 * sweep along one axis meets about n^(2/3) for each. */
static occupancy occupancy_after(const survey *bodies, int doublings)
{
    occupancy found = {0};
    for (size_t first = 0, last = 0; first < bodies->count; first = last) {
        while (last < bodies->count && (bodies->keys[last] ^ bodies->keys[first]) >> (3 * doublings) == 0) {
            last++;
        }
        double members = (double)(last - first);
        found.zones++;
        found.fullest = CZ_MAX(found.fullest, last - first);
        found.scanned += members > 1 ? members * cbrt(members * members) : 1;
    }
    return found;
}

static double cost_of(const survey *bodies, double size, occupancy cells)
{
    double count = (double)bodies->count;
    double members = 0;
    double wide = 0;
    for (size_t i = 0; i < QUANTILES; i++) {
        double reached = pow(1 + MEAN_EXTENT * bodies->widths[i] / size, 3);
        members += reached <= CZ_MOST_CELLS ? reached * count / QUANTILES : 0;
        wide += reached <= CZ_MOST_CELLS ? 0 : count / QUANTILES;
    }
    double workers = (double)bodies->workers;
    /* All wait for the one whose share the fullest zone has made too large. */
    double idle = (workers - 1) * (double)cells.fullest / 2;
    return members * (MEMBER_COST + ZONE_COST * (double)cells.zones / count) + SCAN_COST * cells.scanned +
           WIDE_BODY_COST * wide * workers + TREE_LEVEL_COST * count * log2(1 + wide) + BODY_COST * idle;
}

static cz_status measure_widths(const cz_sample *samples, survey *bodies, cz_error *error)
{
    /* The bits of doubles that are not negative order as the numbers do. */
    for (size_t i = 0; i < bodies->count; i++) {
        memcpy(&bodies->keys[i], &samples[i].width, sizeof(double));
    }
    CZ_NEED(cz_sort(bodies->keys, bodies->count, sizeof *bodies->keys, 1));
    for (size_t i = 0; i < QUANTILES; i++) {
        memcpy(&bodies->widths[i], &bodies->keys[((i + 1) * bodies->count - 1) / QUANTILES], sizeof(double));
    }
    return CZ_OK;
}

static cz_status choose(const cz_sample *samples, survey *bodies, double *best_size, cz_error *error)
{
    CZ_TRY(measure_widths(samples, bodies, error));
    double typical = bodies->widths[QUANTILES * 9 / 10];
    typical = typical >= CZ_MIN_SIZE ? typical : 1;
    int halvings = 0;
    while (halvings < MOST_HALVINGS &&
           ldexp(typical, -halvings - 1) >= CZ_MAX(bodies->widths[0], CZ_MIN_SIZE)) {
        halvings++;
    }
    for (size_t i = 0; i < bodies->count; i++) {
        bodies->keys[i] = cz_cell_key_at(samples[i].position, 1 / ldexp(typical, -halvings));
    }
    CZ_NEED(cz_sort(bodies->keys, bodies->count, sizeof *bodies->keys, 1));
    double least_cost = INFINITY;
    for (int doublings = -halvings; doublings <= MOST_DOUBLINGS; doublings++) {
        occupancy cells = occupancy_after(bodies, halvings + doublings);
        if (doublings > 0 && bodies->workers > 1 && cells.zones < ZONES_PER_WORKER * bodies->workers) {
            break;
        }
        double cost = cost_of(bodies, ldexp(typical, doublings), cells);
        if (cost < WORTHWHILE_SHARE * least_cost) {
            least_cost = cost;
            *best_size = ldexp(typical, doublings);
        }
    }
    return CZ_OK;
}

cz_status cz_choose_zone_size(const cz_sample *bodies, size_t count, size_t workers, double *size,
                              cz_error *error)
{
    *size = 1;
    survey all = {.count = count, .workers = workers, .keys = cz_allocate(count, sizeof *all.keys)};
    CZ_NEED(all.keys);
    cz_status status = count ? choose(bodies, &all, size, error) : CZ_OK;
    cz_free(all.keys);
    return status;
}
