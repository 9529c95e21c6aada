/* Subscriptions, and what they add to a report. */
#include <math.h>

#include "proto/validate.h"

static cz_status check_region(const double *corners, size_t count, cz_error *error)
{
    if (count != 6) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "the region has %zu %s; expected 6, the low corner and then the high one",
                       CZ_COUNTED(count, "number", "numbers"));
    }
    for (size_t axis = 0; axis < 3; axis++) {
        if (isunordered(corners[axis], corners[3 + axis])) {
            return cz_fail(error, CZ_ERROR_INVALID, "the region has a NaN; expected numbers or infinities");
        }
        if (corners[axis] > corners[3 + axis]) {
            return cz_fail(error, CZ_ERROR_INVALID,
                           "the region's %c runs from %g down to %g; expected the low corner first",
                           "xyz"[axis], corners[axis], corners[3 + axis]);
        }
    }
    return CZ_OK;
}

cz_status cz_validate_subscription(const cz_pb_subscription *subscription, cz_error *error)
{
    if (subscription->has_layers && subscription->layers == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "the subscription's layers have no bit, and select nothing");
    }
    CZ_TRY(subscription->n_region ? check_region(subscription->region, subscription->n_region, error)
                                  : CZ_OK);
    return cz_validate_ids(subscription->bodies, subscription->n_bodies, error);
}

static bool changes_are_sound(const cz_pb_changes *changes)
{
    const cz_pb_bodies *bodies = changes->bodies;
    return bodies && cz_bodies_are_complete(bodies) && bodies->n_names == bodies->n_ids &&
           changes->n_owners == bodies->n_ids && cz_deformations_are_sound(changes->deformations);
}

cz_status cz_validate_news(const cz_pb_report *report, cz_error *error)
{
    if (report->changes && !changes_are_sound(report->changes)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "malformed changes");
    }
    if (report->wishes && report->wishes->n_clients != report->wishes->n_ids) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "malformed wishes");
    }
    return CZ_OK;
}
