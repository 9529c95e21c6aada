/* One connection of nng's request/reply protocol, spoken over a conduit. To the other end it is an
 * ordinary REQ or REP socket.
 *
 * nng 1.5's own sockets cannot be used where connections get cut. One that closes between two reads of a
 * message blocks the library's reaper for good (upstream #1543 and #1813), and one that is aborted during the
 * handshake stops its listener (#1518). Both faults lie above the streams. */
#ifndef CZ_PROTO_NET_PIPE_H
#define CZ_PROTO_NET_PIPE_H

#include "proto/net/conduit.h"

/* The route back to a requester: a word for each nng device on the way, then the request's id, which alone
 * has its top bit set. */
typedef struct cz_backtrace {
    uint32_t words[9];
    size_t count;
} cz_backtrace;

#define CZ_REQUEST_ID_BIT 0x80000000U

enum {
    /* So much of a message is read before it is screened. */
    CZ_SCREENED_BYTES = 4096
};

typedef struct cz_pipe cz_pipe;

/* The callbacks run on nng's threads, and never inside a call to the pipe. */
typedef struct cz_pipe_def {
    cz_conduit *conduit;
    bool ipc;
    bool replier;
    double patience;          /* seconds for each step of the handshake; 0 for no end */
    size_t max_message_bytes; /* a larger one ends the pipe; 0 for no limit */
    void *context;
    void (*opened)(void *context); /* may be NULL */
    /* Until it has returned true, it gets the start of each message, and false skips the message without any
     * memory being taken for it. May be NULL. */
    bool (*screen)(void *context, const cz_backtrace *backtrace, cz_span start);
    /* One at a time, in order. The message is lent. */
    void (*received)(void *context, const cz_backtrace *backtrace, cz_received wire);
    void (*sent)(void *context, size_t count);
    /* The last, with an nng error, and words for it or NULL. The pipe frees itself when this returns. */
    void (*ended)(void *context, int failure, const char *cause);
} cz_pipe_def;

/* Starts the conduit. NULL when memory has run out. Callbacks may come before it returns. */
cz_pipe *cz_pipe_start(const cz_pipe_def *def);

/* Takes the message and never waits. One that cannot be queued, such as NULL, ends the pipe.
 * True if it has been written already, and so will not be counted by `sent`. */
bool cz_pipe_send(cz_pipe *pipe, const cz_backtrace *backtrace, cz_parcel *wire);

void cz_pipe_end(cz_pipe *pipe);

/* Bytes through all of this process's pipes so far, with their framing. */
uint64_t cz_pipes_bytes_read(void);
uint64_t cz_pipes_bytes_written(void);

#endif
