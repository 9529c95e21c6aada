/* A seeded list of requests by several clients in several worlds. Whatever the timing, a service that takes
 * them as their acts say gives the same replies, in the worlds that have the lockstep clock. On the
 * autonomous one, all contacts end at last. */
#ifndef CZ_TESTS_SIM_FAULTS_SCRIPT_H
#define CZ_TESTS_SIM_FAULTS_SCRIPT_H

#include "tests/sim/cluster.h"

enum {
    CZ_SCRIPT_WORLDS = 3, /* each is named by its number, as a digit */
    CZ_SCRIPT_IDS = 64,   /* bodies' ids are below this, so that a set of them is a word */
    /* Only edits that are scheduled ahead use the ids from here on. Many are refused when their tick comes.
     */
    CZ_FIRST_SCHEDULED_ID = 56
};

typedef enum cz_actor {
    CZ_FOUNDER, /* creates each world, and drives it */
    CZ_PARTNER, /* owns bodies too, and may drive */
    CZ_WATCHER,
    CZ_GUEST, /* comes and goes with its bodies */
    CZ_ACTORS
} cz_actor;

typedef struct cz_act {
    cz_message *request; /* only its body */
    uint32_t serial;
    cz_actor actor;
    uint32_t world;
    uint64_t tick;    /* the world's next, in the script */
    bool patient;     /* it waits until the world's open acts are answered */
    bool open;        /* the next act does not wait for its reply */
    bool racing;      /* a read beside a step: it answers as the read before it does, or as the one after */
    bool aside;       /* it changes nothing, and the undisturbed run leaves it out */
    bool doubtful;    /* it may be refused or not */
    bool refused;     /* the reply is an error */
    uint64_t present; /* of a read_bodies: the ids that it has, but for the scheduled ones */
} cz_act;

typedef struct cz_script {
    CZ_ARRAY(cz_act) acts;
    uint32_t worlds;
    cz_clock clocks[CZ_SCRIPT_WORLDS];
} cz_script;

/* A request on the stack. */
#define CZ_REQUEST_OF(kind, field, value)                                                                    \
    (&(cz_pb_request){PROTOBUF_C_MESSAGE_INIT(cz_pb_request_type), .body_case = CZ_REQUEST(kind),            \
                      .field = (value)})

/* With `solo` it has one world, on the lockstep clock, and one client. */
cz_script cz_script_write(uint64_t seed, bool solo);

/* Copies the request. */
void cz_script_add(cz_script *script, cz_act act, const cz_pb_request *request);

void cz_script_free(cz_script *script);

#endif
