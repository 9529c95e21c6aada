/* Bringing a lockstep world back to where its driver was, after a restart has rewound it. The driver's motion
 * since the world's kept tick is remembered, and is sent again, with steps whose reports nobody sees. */
#ifndef CZ_CLIENT_LIB_CATCH_UP_H
#define CZ_CLIENT_LIB_CATCH_UP_H

#include "client/lib/calls.h"

typedef struct cz_past_motion {
    uint64_t sent_before; /* the step that it preceded */
    uint64_t landed;
    cz_message *request;
} cz_past_motion;

typedef struct cz_catch_up {
    bool wanted;
    CZ_ARRAY(cz_past_motion) motions; /* in the order sent, from `first` on */
    size_t first, bytes;
    uint64_t known_from;     /* earlier ticks' motion is not all there */
    cz_message *last_report; /* the reply that the driver has seen */
    uint64_t count;

    /* While the world is behind the driver. */
    bool behind;
    uint64_t from, tick; /* to which it was rewound, and its next */
    size_t next;
    cz_pending pending;
    bool stepping; /* whether that is a step */
} cz_catch_up;

/* Whether a restart may lose it. */
bool cz_is_motion(const cz_pb_request *request);

/* Both retain the message. */
void cz_catch_up_note_motion(cz_world *world, cz_message *request, uint64_t landed);
void cz_catch_up_note_report(cz_world *world, cz_message *reply);

/* For a REWOUND that `pending` got. False if it is for the program to deal with. */
bool cz_catch_up_begin(cz_world *world, const cz_pending *pending);

/* Returns at once unless the world is behind. After CZ_ERROR_TIMEOUT, calling again carries on. */
cz_status cz_catch_up_run(cz_world *world, double timeout, cz_error *error);

void cz_catch_up_free(cz_world *world);

#endif
