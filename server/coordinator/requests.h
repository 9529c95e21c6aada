/* The kinds of request, by what a restart must do about them. */
#ifndef CZ_COORDINATOR_REQUESTS_H
#define CZ_COORDINATOR_REQUESTS_H

#include "proto/schema.h"

/* Motion is on disk as of a checkpoint. Any other edit is, before it is acknowledged. */
static inline bool cz_edit_is_motion(const cz_pb_edit *edit)
{
    return edit->action_case == CZ_EDIT(MOVE) || edit->action_case == CZ_EDIT(PUSH) ||
           edit->action_case == CZ_EDIT(DEFORM) ||
           ((edit->action_case == CZ_EDIT(CHANGE) || edit->action_case == CZ_EDIT(PIN) ||
             edit->action_case == CZ_EDIT(ENCLOSE) || edit->action_case == CZ_EDIT(CARVE)) &&
            edit->fleeting);
}

/* From a member, who stays one. */
static inline bool cz_request_changes_world(const cz_pb_request *request)
{
    cz_pb_request_case kind = request->body_case;
    return kind == CZ_REQUEST(ADD_SHAPES) || kind == CZ_REQUEST(REMOVE_SHAPES) ||
           kind == CZ_REQUEST(LAYERS) || kind == CZ_REQUEST(EDIT) || kind == CZ_REQUEST(TRANSFER) ||
           kind == CZ_REQUEST(ASK) || kind == CZ_REQUEST(SUBSCRIBE);
}

/* Whether it changes which worlds there are, or who is in them. */
static inline bool cz_request_comes_or_goes(const cz_pb_request *request)
{
    cz_pb_request_case kind = request->body_case;
    return kind == CZ_REQUEST(CREATE_WORLD) || kind == CZ_REQUEST(IMPORT_WORLD) ||
           kind == CZ_REQUEST(JOIN_WORLD) || kind == CZ_REQUEST(LEAVE_WORLD) || kind == CZ_REQUEST(GOODBYE) ||
           kind == CZ_REQUEST(DELETE_WORLDS);
}

static inline bool cz_request_is_motion(const cz_pb_request *request)
{
    return request->body_case == CZ_REQUEST(EDIT) && cz_edit_is_motion(request->edit);
}

/* Whether it must be on disk before it takes effect. */
static inline bool cz_request_lasts(const cz_pb_request *request)
{
    return cz_request_comes_or_goes(request) ||
           (cz_request_changes_world(request) && !cz_request_is_motion(request));
}

#endif
