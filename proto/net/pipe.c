/* The framing is that of the Scalability Protocols' TCP and IPC mappings: 8 bytes that name the protocol,
 * then each message behind its size in 8 bytes, high first, with a 1 before that on ipc. */
#include "proto/net/pipe.h"

#include <endian.h>
#include <string.h>

enum {
    HANDSHAKE_BYTES = 8,
    REQ_PROTOCOL = 0x30,
    REP_PROTOCOL = 0x31,
    IPC_MESSAGE = 1,
    /* Short messages are read several at a time, and the rest of a long one straight into place. */
    BUFFER_BYTES = 32 * 1024
};

struct cz_pipe {
    cz_pipe_def def;

    /* The reader's alone. */
    bool open, trusted;
    const char *cause;   /* of a failed handshake */
    cz_parcel *incoming; /* a message that did not come in one read */
    size_t filled, buffered;
    uint64_t unwanted; /* bytes still to come of a message that is being skipped */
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

static size_t put(uint8_t *head, size_t at, const void *bytes, size_t size)
{
    memcpy(head + at, bytes, size);
    return at + size;
}

bool cz_pipe_send(cz_pipe *pipe, const cz_backtrace *backtrace, cz_parcel *wire)
{
    uint8_t head[CZ_MAX_HEAD_BYTES];
    _Static_assert(sizeof head >= 1 + sizeof(uint64_t) + sizeof backtrace->words, "the longest head fits");
    uint64_t whole = backtrace->count * sizeof(uint32_t) + (wire ? wire->size : 0);
    size_t size = put(head, 0, &(uint8_t){IPC_MESSAGE}, pipe->def.ipc);
    size = put(head, size, &(uint64_t){htobe64(whole)}, sizeof(uint64_t));
    for (size_t i = 0; i < backtrace->count; i++) {
        size = put(head, size, &(uint32_t){htobe32(backtrace->words[i])}, sizeof(uint32_t));
    }
    return cz_conduit_send(pipe->def.conduit, (cz_span){head, size}, wire);
}

void cz_pipe_end(cz_pipe *pipe)
{
    cz_conduit_end(pipe->def.conduit);
}

static void spell_handshake(bool replier, uint8_t *bytes)
{
    const uint8_t handshake[HANDSHAKE_BYTES] = {0, 'S', 'P', 0, 0, replier ? REP_PROTOCOL : REQ_PROTOCOL};
    memcpy(bytes, handshake, sizeof handshake);
}

/* Leaves only the payload in `wire`. */
static bool take_backtrace(cz_received *wire, cz_backtrace *backtrace)
{
    *backtrace = (cz_backtrace){0};
    for (uint32_t word = 0; !(word & CZ_REQUEST_ID_BIT);) {
        if (backtrace->count == CZ_COUNT_OF(backtrace->words) || wire->size < sizeof word) {
            return false;
        }
        memcpy(&word, wire->bytes, sizeof word);
        word = backtrace->words[backtrace->count++] = be32toh(word);
        wire->bytes += sizeof word;
        wire->size -= sizeof word;
    }
    return true;
}

/* These six return an nng error. */
static int take_handshake(cz_pipe *pipe, size_t *at)
{
    uint8_t expected[HANDSHAKE_BYTES];
    spell_handshake(!pipe->def.replier, expected);
    if (pipe->buffered > 0 && cz_tls_starts_record(pipe->buffer[0])) {
        pipe->cause = pipe->def.replier ? "it uses TLS, and this port does not"
                                        : "what listens there uses TLS; dial tls+tcp:// in place of tcp://";
    }
    if (memcmp(pipe->buffer, expected, CZ_MIN(pipe->buffered, sizeof expected)) != 0) {
        return NNG_EPROTO;
    }
    if (pipe->buffered >= sizeof expected) {
        *at = sizeof expected;
        pipe->open = true;
        cz_conduit_set_patience(pipe->def.conduit, NNG_DURATION_INFINITE);
        if (pipe->def.opened) {
            pipe->def.opened(pipe->def.context);
        }
    }
    return 0;
}

static int screen(cz_pipe *pipe, cz_received start)
{
    cz_backtrace backtrace;
    if (!take_backtrace(&start, &backtrace)) {
        return NNG_EPROTO;
    }
    cz_span shown = {start.bytes, CZ_MIN(start.size, CZ_SCREENED_BYTES)};
    pipe->trusted = pipe->def.screen(pipe->def.context, &backtrace, shown);
    return 0;
}

static int hand_over(cz_pipe *pipe, cz_received wire)
{
    cz_backtrace backtrace;
    if (!take_backtrace(&wire, &backtrace)) {
        return NNG_EPROTO;
    }
    pipe->def.received(pipe->def.context, &backtrace, wire);
    return 0;
}

/* Takes a message's head from the buffer, and as much of the message as is there. NNG_EAGAIN: not yet. */
static int take_message(cz_pipe *pipe, size_t *at)
{
    const uint8_t *head = pipe->buffer + *at;
    uint64_t size = 0;
    size_t start = *at + pipe->def.ipc + sizeof size;
    if (pipe->buffered < start) {
        return NNG_EAGAIN;
    }
    memcpy(&size, head + pipe->def.ipc, sizeof size);
    size = be64toh(size);
    if (pipe->def.ipc && head[0] != IPC_MESSAGE) {
        return NNG_EPROTO;
    }
    if (size >
        (pipe->def.max_message_bytes ? pipe->def.max_message_bytes + sizeof(cz_backtrace) : UINT32_MAX)) {
        return NNG_EMSGSIZE;
    }
    cz_received here = {pipe->buffer + start, CZ_MIN(size, pipe->buffered - start), NULL};
    if (!pipe->trusted && here.size < CZ_MIN(size, CZ_SCREENED_BYTES + sizeof(cz_backtrace))) {
        return NNG_EAGAIN;
    }
    *at = start + here.size;
    int failure = pipe->trusted ? 0 : screen(pipe, here);
    if (!pipe->trusted) {
        pipe->unwanted = size - here.size;
        return failure;
    }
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
    size_t at = CZ_MIN(pipe->unwanted, pipe->buffered);
    pipe->unwanted -= at;
    int failure = pipe->open ? 0 : take_handshake(pipe, &at);
    while (!failure && pipe->open) {
        failure = take_message(pipe, &at);
    }
    pipe->buffered -= at;
    memmove(pipe->buffer, pipe->buffer + at, pipe->buffered);
    return failure == NNG_EAGAIN ? 0 : failure;
}

static int take_bytes(void *context, size_t count)
{
    cz_pipe *pipe = context;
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

static nng_iov find_room(void *context)
{
    cz_pipe *pipe = context;
    return pipe->incoming
               ? (nng_iov){pipe->incoming->bytes + pipe->filled, pipe->incoming->size - pipe->filled}
               : (nng_iov){pipe->buffer + pipe->buffered, BUFFER_BYTES - pipe->buffered};
}

static void on_sent(void *context, size_t count)
{
    const cz_pipe_def *def = &((cz_pipe *)context)->def;
    def->sent(def->context, count);
}

static void on_ended(void *context, int failure, const char *cause)
{
    cz_pipe *pipe = context;
    pipe->def.ended(pipe->def.context, failure, cause ? cause : pipe->cause);
    cz_parcel_release(pipe->incoming);
    cz_free(pipe);
}

cz_pipe *cz_pipe_start(const cz_pipe_def *def)
{
    cz_pipe *pipe = cz_allocate(1, sizeof *pipe);
    if (!pipe) {
        return NULL;
    }
    pipe->def = *def;
    pipe->trusted = !def->screen;
    uint8_t handshake[HANDSHAKE_BYTES];
    spell_handshake(def->replier, handshake);
    if (def->patience > 0) {
        cz_conduit_set_patience(def->conduit, 1 + (nng_duration)(1e3 * def->patience));
    }
    cz_conduit_user user = {pipe, find_room, take_bytes, on_sent, on_ended, &bytes_written};
    cz_conduit_start(def->conduit, &user, (cz_span){handshake, sizeof handshake});
    return pipe;
}
