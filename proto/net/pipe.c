/* The framing is that of the Scalability Protocols' TCP and IPC mappings: 8 bytes that name the protocol,
 * then each message behind its size in 8 bytes, high first, with a 1 before that on ipc. */
#include "proto/net/pipe.h"

#include <endian.h>
#include <string.h>

#include "proto/net/monitor.h"

enum {
    HANDSHAKE_BYTES = 8,
    REQ_PROTOCOL = 0x30,
    REP_PROTOCOL = 0x31,
    IPC_MESSAGE = 1,
    /* Short messages are read several at a time, and the rest of a long one straight into place. */
    BUFFER_BYTES = 32 * 1024,
    /* Up to this size, the sender's own thread tries to write a message. */
    SHORT_MESSAGE_BYTES = 64 * 1024,
    MOST_VECTORS = 8 /* nng's limit */
};

typedef struct outgoing {
    struct outgoing *next;
    cz_parcel *wire; /* NULL for the handshake */
    size_t head_size;
    uint8_t head[1 + sizeof(uint64_t) + sizeof(cz_backtrace)];
} outgoing;

struct cz_pipe {
    cz_pipe_def def;
    nng_aio *reading, *writing;
    nng_aio *trying; /* has no callback */

    cz_monitor monitor;
    int failure;
    unsigned holders; /* the read and the write, while each is under way or in its callback */
    outgoing *first, *last;
    size_t written; /* of the first */

    /* The reader's alone. */
    bool open;
    cz_parcel *incoming; /* a message that did not come in one read */
    size_t filled, buffered;
    uint8_t buffer[BUFFER_BYTES];
};

static atomic_uint_fast64_t bytes_read, bytes_written;

uint64_t cz_pipes_bytes_read(void)
{
    return bytes_read;
}

uint64_t cz_pipes_bytes_written(void)
{
    return bytes_written;
}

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
    cz_parcel_release(entry->wire);
    cz_free(entry);
}

static void destroy(cz_pipe *pipe)
{
    while (pipe->first) {
        drop_first(pipe);
    }
    cz_parcel_release(pipe->incoming);
    if (pipe->trying) {
        nng_aio_free(pipe->trying);
    }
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
    return entry->head_size + (entry->wire ? entry->wire->size : 0);
}

/* Points the operation at what comes next. */
static void aim(cz_pipe *pipe, nng_aio *aio)
{
    cz_span spans[MOST_VECTORS];
    size_t count = 0;
    size_t skip = pipe->written;
    for (outgoing *entry = pipe->first; entry && count < MOST_VECTORS; entry = entry->next, skip = 0) {
        if (skip < entry->head_size) {
            spans[count++] = (cz_span){entry->head + skip, entry->head_size - skip};
        }
        skip -= CZ_MIN(skip, entry->head_size);
        if (entry->wire) {
            count += cz_parcel_locate(entry->wire, skip, SIZE_MAX, spans + count, MOST_VECTORS - count);
        }
    }
    nng_iov vectors[MOST_VECTORS];
    for (size_t i = 0; i < count; i++) {
        vectors[i] = (nng_iov){(void *)spans[i].bytes, spans[i].size};
    }
    nng_aio_set_iov(aio, (unsigned)count, vectors);
}

static void start_writing(cz_pipe *pipe)
{
    pipe->holders++;
    aim(pipe, pipe->writing);
    nng_stream_send(pipe->def.stream, pipe->writing);
}

/* For a queue of one message; true if that has gone. nng writes to a socket with room before its call
 * returns, but wakes a thread to say so, which costs as much again. With no callback it wakes none. A write
 * that had to wait is called off, which on tcp and ipc leaves the stream as it was. */
static bool write_at_once(cz_pipe *pipe)
{
    aim(pipe, pipe->trying);
    nng_stream_send(pipe->def.stream, pipe->trying);
    nng_aio_cancel(pipe->trying);
    nng_aio_wait(pipe->trying);
    pipe->written = nng_aio_result(pipe->trying) == 0 ? nng_aio_count(pipe->trying) : 0;
    bytes_written += pipe->written;
    if (pipe->written < size_of(pipe->first)) {
        return false;
    }
    pipe->written = 0;
    drop_first(pipe);
    return true;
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
        bytes_written += nng_aio_count(pipe->writing);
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

bool cz_pipe_send(cz_pipe *pipe, const cz_backtrace *backtrace, cz_parcel *wire)
{
    outgoing *entry = wire ? cz_allocate(1, sizeof *entry) : NULL;
    cz_monitor_enter(&pipe->monitor);
    if (!entry || pipe->failure) {
        fail(pipe, NNG_ENOMEM);
        cz_monitor_leave(&pipe->monitor);
        cz_parcel_release(wire);
        cz_free(entry);
        return false;
    }
    entry->wire = wire;
    put(entry, &(uint8_t){IPC_MESSAGE}, pipe->def.ipc);
    put(entry, &(uint64_t){htobe64(backtrace->count * sizeof(uint32_t) + wire->size)}, sizeof(uint64_t));
    for (size_t i = 0; i < backtrace->count; i++) {
        put(entry, &(uint32_t){htobe32(backtrace->words[i])}, sizeof(uint32_t));
    }
    *(pipe->first ? &pipe->last->next : &pipe->first) = entry;
    pipe->last = entry;
    bool alone = pipe->first == entry;
    bool written = alone && wire->size <= SHORT_MESSAGE_BYTES && write_at_once(pipe);
    if (alone && !written) {
        start_writing(pipe);
    }
    cz_monitor_leave(&pipe->monitor);
    return written;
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

/* These five return an nng error. */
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

static int hand_over(cz_pipe *pipe, cz_received wire)
{
    cz_backtrace backtrace = {0};
    uint32_t word = 0;
    while (!(word & CZ_REQUEST_ID_BIT)) {
        if (backtrace.count == CZ_COUNT_OF(backtrace.words) || wire.size < sizeof word) {
            return NNG_EPROTO;
        }
        memcpy(&word, wire.bytes, sizeof word);
        word = backtrace.words[backtrace.count++] = be32toh(word);
        wire.bytes += sizeof word;
        wire.size -= sizeof word;
    }
    pipe->def.received(pipe->def.context, &backtrace, wire);
    return 0;
}

/* Takes a message's head from the buffer, and as much of the message as is there. */
static int take_message(cz_pipe *pipe, size_t *at)
{
    const uint8_t *head = pipe->buffer + *at;
    uint64_t size = 0;
    memcpy(&size, head + pipe->def.ipc, sizeof size);
    size = be64toh(size);
    if (pipe->def.ipc && head[0] != IPC_MESSAGE) {
        return NNG_EPROTO;
    }
    if (size >
        (pipe->def.max_message_bytes ? pipe->def.max_message_bytes + sizeof(cz_backtrace) : UINT32_MAX)) {
        return NNG_EMSGSIZE;
    }
    *at += pipe->def.ipc + sizeof size;
    cz_received here = {pipe->buffer + *at, CZ_MIN(size, pipe->buffered - *at), NULL};
    *at += here.size;
    if (here.size == size) {
        return hand_over(pipe, here);
    }
    pipe->incoming = cz_parcel_create(size, 0);
    if (!pipe->incoming) {
        return NNG_ENOMEM;
    }
    memcpy(pipe->incoming->bytes, here.bytes, here.size);
    pipe->filled = here.size;
    return 0;
}

static int take_buffered(cz_pipe *pipe, size_t count)
{
    pipe->buffered += count;
    size_t at = 0;
    int failure = 0;
    if (!pipe->open && pipe->buffered >= HANDSHAKE_BYTES) {
        failure = take_handshake(pipe, pipe->buffer);
        at = HANDSHAKE_BYTES;
    }
    while (!failure && pipe->open && pipe->buffered - at >= pipe->def.ipc + sizeof(uint64_t)) {
        failure = take_message(pipe, &at);
    }
    pipe->buffered -= at;
    memmove(pipe->buffer, pipe->buffer + at, pipe->buffered);
    return failure;
}

static int take_bytes(cz_pipe *pipe, size_t count)
{
    bytes_read += count;
    if (!pipe->incoming) {
        return take_buffered(pipe, count);
    }
    pipe->filled += count;
    if (pipe->filled < pipe->incoming->size) {
        return 0;
    }
    int failure = hand_over(pipe, (cz_received){pipe->incoming->bytes, pipe->filled, pipe->incoming});
    cz_parcel_release(pipe->incoming);
    pipe->incoming = NULL;
    return failure;
}

static void start_reading(cz_pipe *pipe)
{
    nng_iov vector = {pipe->buffer + pipe->buffered, BUFFER_BYTES - pipe->buffered};
    if (pipe->incoming) {
        vector = (nng_iov){pipe->incoming->bytes + pipe->filled, pipe->incoming->size - pipe->filled};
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
        nng_aio_alloc(&pipe->writing, on_written, pipe) != 0 ||
        nng_aio_alloc(&pipe->trying, NULL, NULL) != 0) {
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
