/* A client's handle on a world. */
#ifndef CZ_CLIENT_LIB_WORLD_H
#define CZ_CLIENT_LIB_WORLD_H

#include "client/lib/catch_up.h"

/* The entries of the tape that have been read, a column each, of which the first are in frames already. */
typedef struct cz_recorder {
    bool recording;
    uint64_t tick; /* of the next frame */
    cz_words ticks;
    CZ_ARRAY(cz_pb_request *) requests;
    CZ_ARRAY(cz_message *) owners;
    size_t written;
} cz_recorder;

void cz_recorder_free(cz_recorder *recorder);

struct cz_world {
    cz_service *service;
    uint64_t id;
    uint64_t session, incarnation;
    cz_message *membership; /* owns the name */
    cz_world_def settings;
    uint64_t tick, scheduled, landed;
    bool only_changes;
    bool stepping, step_only_changes; /* the program has started a step, which may have to be sent again */
    cz_pending step, poll;
    uint64_t poll_tick; /* after the last report that has come, or 0 */
    cz_message *feed;   /* the last poll's reports */
    size_t feed_taken;
    cz_message *unheard; /* Wishes that came for a subscription which was replaced before they were read */
    cz_catch_up catch_up;
    cz_recorder recorder;
    struct cz_fleet *fleet; /* its robots and attached bodies, or NULL */
};

/* Makes the handle from a call that is answered with a Membership. */
cz_status cz_world_enter(cz_service *service, const cz_call_def *call, bool driver, bool keep,
                         cz_world **world, cz_error *error);

/* cz_call_start, about this world; and the same for a step. */
cz_status cz_world_start(cz_world *world, cz_call_def call, cz_pending *pending, cz_error *error);
cz_status cz_world_ask_for_tick(cz_world *world, uint64_t tick, bool only_changes, cz_pending *pending,
                                cz_error *error);

/* cz_call_finish, which says so if the world's session has ended. */
cz_status cz_world_finish(cz_world *world, cz_pending *pending, cz_pb_reply_case expected, double timeout,
                          cz_message **reply, cz_error *error);

/* cz_call, about this world. */
cz_status cz_world_call(cz_world *world, cz_call_def call, cz_message **reply, cz_error *error);

/* Copies a reply's ids to the caller, who may not want them, and releases the reply. */
cz_status cz_take_ids(cz_message *reply, const cz_id *given, size_t given_count, cz_id *ids, size_t count,
                      cz_error *error);

cz_status cz_write_ids(cz_message *request, const cz_id *ids, size_t count, cz_pb_ids **part,
                       cz_error *error);

#endif
