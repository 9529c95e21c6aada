/* All that a state machine can do to the outside. No call blocks or calls back into the machine. */
#ifndef CZ_PROTO_OUTBOX_H
#define CZ_PROTO_OUTBOX_H

#include "proto/deposit.h"

/* The coordinator, or a worker's id. */
typedef uint32_t cz_node;
#define CZ_COORDINATOR 0U

typedef enum cz_log_level {
    CZ_LOG_ERROR,
    CZ_LOG_WARNING,
    CZ_LOG_INFO,
    CZ_LOG_DEBUG
} cz_log_level;

/* Slow work. `run` does a piece of it on any thread, and is called until it says that all is done. The job is
 * then handed back to the machine that started it, or to `destroy` if that has stopped. */
typedef struct cz_job {
    bool (*run)(struct cz_job *job);
    void (*destroy)(struct cz_job *job);
    bool has_long_piece; /* that other jobs should not have to wait for */
} cz_job;

/* Messages stay the caller's; a callee that keeps one retains it. False means that memory has run out. */
typedef struct cz_outbox {
    void *context;
    bool (*send)(void *context, const cz_node *to, size_t count, cz_message *note);
    bool (*start)(void *context, cz_job *job);
    /* Exactly once for each ticket. A NULL reply means that there was no memory for one. */
    void (*reply)(void *context, uint64_t ticket, cz_message *reply);
    /* NULL without a store. The coordinator is told later how it went. */
    bool (*keep)(void *context, const cz_deposit *deposit);
    /* A copy of a message that will be kept and hardly ever read, whose bulk is not in the process's memory.
     * NULL, from it or in its place, leaves the message as it is. */
    cz_message *(*spool)(void *context, const cz_message *message);
    void (*log)(void *context, cz_log_level level, const char *text);
    /* Seconds on a steady clock, or NULL. It is for measuring, and no answer depends on it. */
    double (*stopwatch)(void);
} cz_outbox;

#endif
