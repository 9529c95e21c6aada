/* Subscriptions, and what they add to a report. */
#include "proto/validate.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

cz_status cz_validate_subscription(const cz_pb_subscription *subscription, cz_error *error)
{
    return cz_validate_ids(subscription->bodies, subscription->n_bodies, error);
}
cz_status cz_validate_news(const cz_pb_report *report, cz_error *error)
{
    return CZ_OK;
}
