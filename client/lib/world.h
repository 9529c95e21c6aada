/* A client's handle on a world. */
#ifndef CZ_CLIENT_LIB_WORLD_H
#define CZ_CLIENT_LIB_WORLD_H

#include "client/lib/calls.h"

struct cz_world {
    cz_service *service;
    uint64_t id;
    cz_message *membership; /* owns the name */
    cz_world_def settings;
    uint64_t tick, scheduled, landed;
    bool only_changes;
    cz_pending step, poll;
    cz_message *feed; /* the last poll's reports */
    size_t feed_taken;
    cz_message *unheard; /* Wishes that came for a subscription which was replaced before they were read */
};

/* cz_call, about this world. */
cz_status cz_world_call(cz_world *world, cz_call_def call, cz_message **reply, cz_error *error);

/* Copies a reply's ids to the caller, who may not want them, and releases the reply. */
cz_status cz_take_ids(cz_message *reply, const cz_id *given, size_t given_count, cz_id *ids, size_t count,
                      cz_error *error);

cz_status cz_write_ids(cz_message *request, const cz_id *ids, size_t count, cz_pb_ids **part,
                       cz_error *error);

#endif
