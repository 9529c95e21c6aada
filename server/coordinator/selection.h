/* The part of each report that one reader wants. */
#ifndef CZ_COORDINATOR_SELECTION_H
#define CZ_COORDINATOR_SELECTION_H

#include "proto/message.h"
#include "server/base/id_map.h"

/* A zeroed one is a driver's: every contact, and no bodies. */
typedef struct cz_selection {
    bool poses, without_contacts, only_changes, has_region;
    cz_id_map listed; /* empty for any body */
    uint64_t layers;  /* 0 for any */
    double region[6];
    cz_id_map selected; /* on the reader's last tick, if it follows the bodies and does not take them all */
} cz_selection;

/* False when memory has run out. */
bool cz_selection_init(cz_selection *selection, const cz_pb_subscription *subscription);

/* Whether it must see each tick's Changes, starting from a whole one. */
static inline bool cz_selection_follows_bodies(const cz_selection *selection)
{
    return selection->poses || (!selection->without_contacts && (selection->layers || selection->has_region));
}

/* False if the rows that begin and end are enough to work out its report from. */
bool cz_selection_needs_all_rows(const cz_selection *selection, bool afresh, const cz_pb_report *report);

/* Narrows `report`, which is the reader's own copy in `reply`. `afresh` is for the first report, and one
 * after a gap. False when memory has run out; one that follows the bodies must then start afresh. */
bool cz_selection_apply(cz_selection *selection, bool afresh, cz_message *reply, cz_pb_report *report);

void cz_selection_free(cz_selection *selection);

#endif
