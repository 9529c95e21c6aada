/* One connection of nng's request/reply protocol, spoken over an nng stream. To the other end it is an
 * ordinary REQ or REP socket.
 *
 * nng 1.5's own sockets cannot be used where connections get cut. One that closes between two reads of a
 * message blocks the library's reaper for good (upstream #1543 and #1813), and one that is aborted during the
 * handshake stops its listener (#1518). Both faults lie above the streams. */
#ifndef CZ_PROTO_NET_PIPE_H
#define CZ_PROTO_NET_PIPE_H

#include <nng/nng.h>

#include "proto/net/parcel.h"

/* The route back to a requester: a word for each nng device on the way, then the request's id, which alone
 * has its top bit set. */
typedef struct cz_backtrace {
    uint32_t words[9];
    size_t count;
} cz_backtrace;

#define CZ_REQUEST_ID_BIT 0x80000000U

typedef struct cz_pipe cz_pipe;

/* The callbacks run on nng's threads, and never inside a call to the pipe. */
typedef struct cz_pipe_def {
    nng_stream *stream;
    bool ipc;
    bool replier;
    double patience;          /* seconds for the handshake */
    size_t max_message_bytes; /* a larger one ends the pipe; 0 for no limit */
    void *context;
    void (*opened)(void *context); /* may be NULL */
    /* One at a time, in order. The message is lent. */
    void (*received)(void *context, const cz_backtrace *backtrace, cz_received wire);
    void (*sent)(void *context, size_t count);
    /* The last, with an nng error. The pipe frees itself when this returns. */
    void (*ended)(void *context, int failure);
} cz_pipe_def;

/* Takes the stream. NULL when memory has run out. Callbacks may come before it returns. */
cz_pipe *cz_pipe_start(const cz_pipe_def *def);

/* Takes the message and never waits. One that cannot be queued, such as NULL, ends the pipe.
 * True if it has been written already, and so will not be counted by `sent`. */
bool cz_pipe_send(cz_pipe *pipe, const cz_backtrace *backtrace, cz_parcel *wire);

void cz_pipe_end(cz_pipe *pipe);

/* Bytes through all of this process's pipes so far, with their framing. */
uint64_t cz_pipes_bytes_read(void);
uint64_t cz_pipes_bytes_written(void);

#endif
