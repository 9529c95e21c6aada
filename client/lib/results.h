/* Replies as the public results, which read the message's columns in place. These take the reply. */
#ifndef CZ_CLIENT_LIB_RESULTS_H
#define CZ_CLIENT_LIB_RESULTS_H

#include <collizone/results.h>

#include "proto/message.h"

static inline cz_report *cz_report_of(cz_message *reply)
{
    return (cz_report *)reply;
}

static inline cz_bodies *cz_bodies_of(cz_message *reply)
{
    return (cz_bodies *)reply;
}

/* NULL when memory has run out. */
cz_overview *cz_overview_of(cz_message *reply);

#endif
