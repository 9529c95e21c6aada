/* The framing is that of the Scalability Protocols' TCP and IPC mappings: 8 bytes that name the protocol,
 * then each message behind its size in 8 bytes, high first, with a 1 before that on ipc. */
#include "proto/net/pipe.h"

#include <endian.h>
#include <string.h>

#include "proto/net/monitor.h"
#include "server/base/memory.h"

enum {
    HANDSHAKE_BYTES = 8,
    REQ_PROTOCOL = 0x30,
    REP_PROTOCOL = 0x31,
    IPC_MESSAGE = 1,
    /* Short messages are read several at a time, and the rest of a long one straight into place. */
    BUFFER_BYTES = 32 * 1024,
    /* nng takes eight vectors. */
    MESSAGES_PER_WRITE = 4
};

typedef struct outgoing {
    struct outgoing *next;
    nng_msg *wire; /* NULL for the handshake */
    size_t head_size;
    uint8_t head[1 + sizeof(uint64_t) + sizeof(cz_backtrace)];
} outgoing;

struct cz_pipe {
    cz_pipe_def def;
    nng_aio *reading, *writing;

    cz_monitor monitor;
    int failure;
    unsigned holders; /* the read and the write, while each is under way or in its callback */
    outgoing *first, *last;
    size_t written; /* of the first */

    /* The reader's alone. */
    bool open;
    nng_msg *incoming;
    size_t filled, buffered;
    uint8_t buffer[BUFFER_BYTES];
};

/* Under the monitor. Nothing is started on a closed stream, where it might never finish. */
static void fail(cz_pipe *pipe, int failure)
{
    if (!pipe->failure) {
        pipe->failure = failure;
        nng_stream_close(pipe->def.stream);
    }
}

static void drop_first(cz_pipe *pipe)
{
    outgoing *entry = pipe->first;
    pipe->first = entry->next;
    nng_msg_free(entry->wire);
    cz_free(entry);
}

static void destroy(cz_pipe *pipe)
{
    while (pipe->first) {
        drop_first(pipe);
    }
    nng_msg_free(pipe->incoming);
    /* Freed later, since this may be the callback of one. */
    if (pipe->reading) {
        nng_aio_reap(pipe->reading);
    }
    if (pipe->writing) {
        nng_aio_reap(pipe->writing);
    }
    nng_stream_free(pipe->def.stream);
    cz_free(pipe);
}

/* Leaves the monitor. */
static void release(cz_pipe *pipe)
{
    bool last = --pipe->holders == 0;
    cz_monitor_leave(&pipe->monitor);
    if (last) {
        pipe->def.ended(pipe->def.context, pipe->failure);
        destroy(pipe);
    }
}

static size_t size_of(const outgoing *entry)
{
    return entry->head_size + (entry->wire ? nng_msg_len(entry->wire) : 0);
}

static void start_writing(cz_pipe *pipe)
{
    nng_iov vectors[2 * MESSAGES_PER_WRITE];
    unsigned count = 0;
    size_t skip = pipe->written;
    for (outgoing *entry = pipe->first; entry && count + 2 <= CZ_COUNT_OF(vectors); entry = entry->next) {
        nng_iov parts[] = {
            {entry->head, entry->head_size},
            {entry->wire ? nng_msg_body(entry->wire) : NULL, size_of(entry) - entry->head_size}};
        for (size_t i = 0; i < CZ_COUNT_OF(parts); i++) {
            if (skip < parts[i].iov_len) {
                vectors[count++] = (nng_iov){(char *)parts[i].iov_buf + skip, parts[i].iov_len - skip};
            }
            skip -= CZ_MIN(skip, parts[i].iov_len);
        }
    }
    pipe->holders++;
    nng_aio_set_iov(pipe->writing, count, vectors);
    nng_stream_send(pipe->def.stream, pipe->writing);
}

static void on_written(void *argument)
{
    cz_pipe *pipe = argument;
    size_t finished = 0;
    cz_monitor_enter(&pipe->monitor);
    if (nng_aio_result(pipe->writing) != 0) {
        fail(pipe, nng_aio_result(pipe->writing));
    } else {
        pipe->written += nng_aio_count(pipe->writing);
    }
    while (pipe->first && pipe->written >= size_of(pipe->first)) {
        pipe->written -= size_of(pipe->first);
        finished += pipe->first->wire != NULL;
        drop_first(pipe);
    }
    if (pipe->first && !pipe->failure) {
        start_writing(pipe);
    }
    cz_monitor_leave(&pipe->monitor);
    if (finished > 0) {
        pipe->def.sent(pipe->def.context, finished);
    }
    cz_monitor_enter(&pipe->monitor);
    release(pipe);
}

static void put(outgoing *entry, const void *bytes, size_t size)
{
    memcpy(entry->head + entry->head_size, bytes, size);
    entry->head_size += size;
}

void cz_pipe_send(cz_pipe *pipe, const cz_backtrace *backtrace, nng_msg *wire)
{
    outgoing *entry = wire ? cz_allocate(1, sizeof *entry) : NULL;
    cz_monitor_enter(&pipe->monitor);
    if (!entry || pipe->failure) {
        fail(pipe, NNG_ENOMEM);
        cz_monitor_leave(&pipe->monitor);
        nng_msg_free(wire);
        cz_free(entry);
        return;
    }
    entry->wire = wire;
    put(entry, &(uint8_t){IPC_MESSAGE}, pipe->def.ipc);
    put(entry, &(uint64_t){htobe64(backtrace->count * sizeof(uint32_t) + nng_msg_len(wire))},
        sizeof(uint64_t));
    for (size_t i = 0; i < backtrace->count; i++) {
        put(entry, &(uint32_t){htobe32(backtrace->words[i])}, sizeof(uint32_t));
    }
    *(pipe->first ? &pipe->last->next : &pipe->first) = entry;
    pipe->last = entry;
    if (pipe->first == entry) {
        start_writing(pipe);
    }
    cz_monitor_leave(&pipe->monitor);
}

void cz_pipe_end(cz_pipe *pipe)
{
    cz_monitor_enter(&pipe->monitor);
    fail(pipe, NNG_ECLOSED);
    cz_monitor_leave(&pipe->monitor);
}

static void spell_handshake(bool replier, uint8_t *bytes)
{
    const uint8_t handshake[HANDSHAKE_BYTES] = {0, 'S', 'P', 0, 0, replier ? REP_PROTOCOL : REQ_PROTOCOL};
    memcpy(bytes, handshake, sizeof handshake);
}

/* These four return an nng error. */
static int take_handshake(cz_pipe *pipe, const uint8_t *bytes)
{
    uint8_t expected[HANDSHAKE_BYTES];
    spell_handshake(!pipe->def.replier, expected);
    if (memcmp(bytes, expected, sizeof expected) != 0) {
        return NNG_EPROTO;
    }
    pipe->open = true;
    nng_aio_set_timeout(pipe->reading, NNG_DURATION_INFINITE);
    if (pipe->def.opened) {
        pipe->def.opened(pipe->def.context);
    }
    return 0;
}

static int take_head(cz_pipe *pipe, const uint8_t *bytes)
{
    uint64_t size = 0;
    memcpy(&size, bytes + pipe->def.ipc, sizeof size);
    size = be64toh(size);
    if (pipe->def.ipc && bytes[0] != IPC_MESSAGE) {
        return NNG_EPROTO;
    }
    if (size >
        (pipe->def.max_message_bytes ? pipe->def.max_message_bytes + sizeof(cz_backtrace) : UINT32_MAX)) {
        return NNG_EMSGSIZE;
    }
    pipe->filled = 0;
    return nng_msg_alloc(&pipe->incoming, size);
}

static int hand_over(cz_pipe *pipe)
{
    cz_backtrace backtrace = {0};
    do {
        if (backtrace.count == CZ_COUNT_OF(backtrace.words) ||
            nng_msg_trim_u32(pipe->incoming, &backtrace.words[backtrace.count]) != 0) {
            return NNG_EPROTO;
        }
    } while (!(backtrace.words[backtrace.count++] & CZ_REQUEST_ID_BIT));
    pipe->def.received(pipe->def.context, &backtrace, pipe->incoming);
    nng_msg_free(pipe->incoming);
    pipe->incoming = NULL;
    return 0;
}

static int take_bytes(cz_pipe *pipe, size_t count)
{
    *(pipe->incoming ? &pipe->filled : &pipe->buffered) += count;
    size_t at = 0;
    int failure = 0;
    while (!failure) {
        size_t needed = pipe->open ? pipe->def.ipc + sizeof(uint64_t) : HANDSHAKE_BYTES;
        if (pipe->incoming) {
            size_t share = CZ_MIN(pipe->buffered - at, nng_msg_len(pipe->incoming) - pipe->filled);
            memcpy((char *)nng_msg_body(pipe->incoming) + pipe->filled, pipe->buffer + at, share);
            at += share;
            pipe->filled += share;
            if (pipe->filled < nng_msg_len(pipe->incoming)) {
                break;
            }
            failure = hand_over(pipe);
        } else if (pipe->buffered - at >= needed) {
            failure =
                pipe->open ? take_head(pipe, pipe->buffer + at) : take_handshake(pipe, pipe->buffer + at);
            at += needed;
        } else {
            break;
        }
    }
    pipe->buffered -= at;
    memmove(pipe->buffer, pipe->buffer + at, pipe->buffered);
    return failure;
}

static void start_reading(cz_pipe *pipe)
{
    nng_iov vector = {pipe->buffer + pipe->buffered, BUFFER_BYTES - pipe->buffered};
    if (pipe->incoming) {
        vector = (nng_iov){(char *)nng_msg_body(pipe->incoming) + pipe->filled,
                           nng_msg_len(pipe->incoming) - pipe->filled};
    }
    pipe->holders++;
    nng_aio_set_iov(pipe->reading, 1, &vector);
    nng_stream_recv(pipe->def.stream, pipe->reading);
}

static void on_read(void *argument)
{
    cz_pipe *pipe = argument;
    int failure = nng_aio_result(pipe->reading);
    failure = failure ? failure : take_bytes(pipe, nng_aio_count(pipe->reading));
    cz_monitor_enter(&pipe->monitor);
    if (failure) {
        fail(pipe, failure);
    } else if (!pipe->failure) {
        start_reading(pipe);
    }
    release(pipe);
}

cz_pipe *cz_pipe_start(const cz_pipe_def *def)
{
    cz_pipe *pipe = cz_allocate(1, sizeof *pipe);
    if (!pipe) {
        nng_stream_free(def->stream);
        return NULL;
    }
    pipe->def = *def;
    pipe->monitor = CZ_MONITOR;
    pipe->first = pipe->last = cz_allocate(1, sizeof *pipe->first);
    if (!pipe->first || nng_aio_alloc(&pipe->reading, on_read, pipe) != 0 ||
        nng_aio_alloc(&pipe->writing, on_written, pipe) != 0) {
        destroy(pipe);
        return NULL;
    }
    spell_handshake(def->replier, pipe->first->head);
    pipe->first->head_size = HANDSHAKE_BYTES;
    nng_aio_set_timeout(pipe->reading, 1 + (nng_duration)(1e3 * def->patience));
    cz_monitor_enter(&pipe->monitor);
    start_writing(pipe);
    start_reading(pipe);
    cz_monitor_leave(&pipe->monitor);
    return pipe;
}
