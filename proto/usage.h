/* What workers spend their time and their messages on. */
#ifndef CZ_PROTO_USAGE_H
#define CZ_PROTO_USAGE_H

#include <stdint.h>

typedef enum cz_activity {
    CZ_ACTIVITY_INPUTS,
    CZ_ACTIVITY_BOUNDS,
    CZ_ACTIVITY_OVERLAPS,
    CZ_ACTIVITY_CONTACTS,
    CZ_ACTIVITY_SUBSTEPS,
    CZ_ACTIVITY_REPORT,
    CZ_ACTIVITY_EXCHANGE,
    CZ_ACTIVITY_WAITING,
    CZ_ACTIVITY_COUNT,
    CZ_ACTIVITY_NONE = CZ_ACTIVITY_COUNT
} cz_activity;

/* Users know them as the phases of a tick. */
#define CZ_ACTIVITY_NAMES                                                                                    \
    {                                                                                                        \
        "inputs", "bounds", "overlaps", "contacts", "substeps", "report", "exchange", "waiting"              \
    }

/* Units of work, in the proportions of the times that they take in a crowd of mixed shapes. */
enum {
    CZ_WORK_OF_A_BODY = 1, /* its edit, its bounds and its place in the zones */
    CZ_WORK_OF_A_PAIR = 3, /* its narrow phase and its row */
    CZ_BODIES_A_UNIT = 64  /* that stand still */
};

typedef struct cz_usage_totals {
    uint64_t work, messages, bytes;
    double seconds[CZ_ACTIVITY_COUNT];
} cz_usage_totals;

#endif
