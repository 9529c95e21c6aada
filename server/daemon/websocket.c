#include "server/daemon/websocket.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <wslay/wslay.h>

#include "proto/net/monitor.h"

#define HANDSHAKE_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

/* A reader that takes no piece for so long has gone. */
#define STALL_SECONDS 30.0

enum {
    KEY_SIZE = 24,
    MOST_REASON_BYTES = 123,
    /* Minutes of what a page sends, in case its thread waits for the service. */
    MOST_UNREAD_BYTES = 1 << 20,
    PIECE_BYTES = 256 * 1024,
    MOST_UNSENT_PIECES = 8
};

/* It is freed once its connection has ended and it has been closed. */
struct cz_websocket {
    cz_monitor monitor;
    cz_conduit *conduit; /* NULL once it has ended */
    CZ_ARRAY(uint8_t) unread;
    size_t unsent;
    bool interrupted, closed;

    /* Its own thread's. */
    wslay_event_context_ptr frames;
    CZ_ARRAY(char *) messages;
    size_t messages_taken;
};

/* Leaves the monitor. */
static void let_go(cz_websocket *socket)
{
    bool unused = socket->closed && !socket->conduit;
    cz_monitor_wake(&socket->monitor);
    cz_monitor_leave(&socket->monitor);
    if (unused) {
        cz_array_free(&socket->unread);
        cz_free(socket);
    }
}

/* ---- On nng's threads. */

static bool on_bytes(void *context, cz_span bytes)
{
    cz_websocket *socket = context;
    cz_monitor_enter(&socket->monitor);
    size_t size = socket->unread.count + bytes.size;
    bool fits = size <= MOST_UNREAD_BYTES && cz_array_reserve(&socket->unread, size);
    if (fits) {
        memcpy(socket->unread.items + socket->unread.count, bytes.bytes, bytes.size);
        socket->unread.count = size;
    }
    let_go(socket);
    return fits;
}

static void on_sent(void *context, size_t count)
{
    cz_websocket *socket = context;
    cz_monitor_enter(&socket->monitor);
    socket->unsent -= count;
    let_go(socket);
}

static void on_ended(void *context)
{
    cz_websocket *socket = context;
    cz_monitor_enter(&socket->monitor);
    socket->conduit = NULL;
    let_go(socket);
}

/* ---- Under the monitor. */

static void write_piece(cz_websocket *socket, const void *bytes, size_t size)
{
    cz_parcel *piece = cz_parcel_create(size, 0);
    if (piece) {
        memcpy(piece->bytes, bytes, size);
    }
    socket->unsent += !cz_conduit_send(socket->conduit, (cz_span){(const uint8_t *)"", 0}, piece);
}

static bool is_live(const cz_websocket *socket)
{
    return socket->conduit && !socket->interrupted;
}

/* ---- For wslay. */

static ssize_t give_bytes(wslay_event_context_ptr frames, uint8_t *room, size_t size, int flags,
                          void *context)
{
    (void)flags;
    cz_websocket *socket = context;
    cz_monitor_enter(&socket->monitor);
    size = CZ_MIN(size, socket->unread.count);
    if (size > 0) {
        memcpy(room, socket->unread.items, size);
        socket->unread.count -= size;
        memmove(socket->unread.items, socket->unread.items + size, socket->unread.count);
    }
    cz_monitor_leave(&socket->monitor);
    wslay_event_set_error(frames, size ? 0 : WSLAY_ERR_WOULDBLOCK);
    return size ? (ssize_t)size : -1;
}

static ssize_t take_bytes(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size, int flags,
                          void *context)
{
    (void)flags;
    cz_websocket *socket = context;
    double deadline = cz_seconds_now() + STALL_SECONDS;
    size = CZ_MIN(size, PIECE_BYTES);
    cz_monitor_enter(&socket->monitor);
    while (is_live(socket) && socket->unsent >= MOST_UNSENT_PIECES) {
        socket->interrupted |= !cz_monitor_wait_until(&socket->monitor, deadline);
    }
    bool room = socket->conduit && socket->unsent < MOST_UNSENT_PIECES;
    if (room) {
        write_piece(socket, bytes, size);
    }
    cz_monitor_leave(&socket->monitor);
    wslay_event_set_error(frames, room ? 0 : WSLAY_ERR_CALLBACK_FAILURE);
    return room ? (ssize_t)size : -1;
}

static void take_message(wslay_event_context_ptr frames, const struct wslay_event_on_msg_recv_arg *message,
                         void *context)
{
    cz_websocket *socket = context;
    if (message->opcode == WSLAY_BINARY_FRAME) {
        wslay_event_queue_close(frames, WSLAY_CODE_UNSUPPORTED_DATA, NULL, 0);
    } else if (message->opcode == WSLAY_TEXT_FRAME) {
        char *text = cz_allocate(message->msg_length + 1, 1);
        if (!text || !cz_array_push(&socket->messages, text)) {
            cz_free(text);
            cz_websocket_interrupt(socket);
        } else if (message->msg_length > 0) {
            memcpy(text, message->msg, message->msg_length);
        }
    }
}

/* ---- The handshake. */

/* A browser always names the page's origin. Other programs need not. */
static bool is_from_own_page(const cz_http_head *head)
{
    const uint8_t *mark = head->origin.size ? memmem(head->origin.bytes, head->origin.size, "://", 3) : NULL;
    return !head->origin.bytes ||
           (mark && head->host.size > 0 &&
            mark + 3 + head->host.size == head->origin.bytes + head->origin.size &&
            strncasecmp((const char *)mark + 3, (const char *)head->host.bytes, head->host.size) == 0);
}

static bool refuse_handshake(cz_http_call *call, const char *protocol)
{
    const cz_http_head *head = cz_http_head_of(call);
    cz_span rest;
    if (!cz_span_is(head->method, "GET") || head->socket_key.size != KEY_SIZE ||
        !cz_span_is(head->socket_version, "13") ||
        !cz_http_list_find(head->socket_protocols, protocol, &rest) || rest.size > 0) {
        cz_http_reply_line(call, CZ_HTTP_BAD_REQUEST,
                           "expected a websocket of version 13, with the protocol %s", protocol);
    } else if (!is_from_own_page(head)) {
        cz_http_reply_line(call, CZ_HTTP_FORBIDDEN, "only this port's own page may open the websocket");
    } else {
        return false;
    }
    return true;
}

static void write_consent(const cz_http_head *head, const char *protocol, char *text, size_t size)
{
    uint8_t challenge[KEY_SIZE + sizeof HANDSHAKE_GUID];
    uint8_t digest[SHA_DIGEST_LENGTH];
    uint8_t answer[2 * SHA_DIGEST_LENGTH];
    memcpy(challenge, head->socket_key.bytes, KEY_SIZE);
    memcpy(challenge + KEY_SIZE, HANDSHAKE_GUID, sizeof HANDSHAKE_GUID);
    SHA1(challenge, sizeof challenge - 1, digest);
    EVP_EncodeBlock(answer, digest, sizeof digest);
    snprintf(text, size,
             "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
             "Sec-WebSocket-Accept: %s\r\nSec-WebSocket-Protocol: %s\r\n\r\n",
             answer, protocol);
}

cz_websocket *cz_websocket_accept(cz_http_call *call, const char *protocol, bool admitted)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_bytes, .send_callback = take_bytes, .on_msg_recv_callback = take_message};
    if (refuse_handshake(call, protocol)) {
        return NULL;
    }
    cz_websocket *socket = cz_allocate(1, sizeof *socket);
    if (!socket || wslay_event_context_server_init(&socket->frames, &callbacks, socket) != 0) {
        cz_free(socket);
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "out of memory");
        return NULL;
    }
    wslay_event_config_set_max_recv_msg_length(socket->frames, CZ_WEBSOCKET_MOST_MESSAGE_BYTES);
    char consent[256];
    write_consent(cz_http_head_of(call), protocol, consent, sizeof consent);
    socket->monitor = CZ_MONITOR;
    cz_monitor_enter(&socket->monitor);
    socket->conduit = cz_http_hand_over(call, &(cz_http_heir){socket, on_bytes, on_sent, on_ended}, admitted);
    if (socket->conduit) {
        write_piece(socket, consent, strlen(consent));
    }
    cz_monitor_leave(&socket->monitor);
    return socket;
}

/* ---- On its own thread. */

/* wslay returns after each piece. */
static void flush(cz_websocket *socket)
{
    while (wslay_event_want_write(socket->frames)) {
        if (wslay_event_send(socket->frames) != 0) {
            wslay_event_shutdown_write(socket->frames);
        }
    }
}

static bool await_bytes(cz_websocket *socket, double deadline)
{
    cz_monitor_enter(&socket->monitor);
    while (is_live(socket) && socket->unread.count == 0 &&
           cz_monitor_wait_until(&socket->monitor, deadline)) {
    }
    bool arrived = is_live(socket) && socket->unread.count > 0;
    cz_monitor_leave(&socket->monitor);
    return arrived;
}

char *cz_websocket_receive(cz_websocket *socket, double deadline)
{
    if (socket->messages_taken == socket->messages.count) {
        socket->messages_taken = socket->messages.count = 0;
        if (cz_websocket_is_open(socket) && await_bytes(socket, deadline)) {
            if (wslay_event_recv(socket->frames) != 0) {
                cz_websocket_interrupt(socket);
            }
            flush(socket);
        }
    }
    return socket->messages_taken < socket->messages.count ? socket->messages.items[socket->messages_taken++]
                                                           : NULL;
}

void cz_websocket_send(cz_websocket *socket, bool binary, cz_span message)
{
    struct wslay_event_msg queued = {binary ? WSLAY_BINARY_FRAME : WSLAY_TEXT_FRAME, message.bytes,
                                     message.size};
    if (wslay_event_queue_msg(socket->frames, &queued) != 0) {
        cz_websocket_interrupt(socket);
    }
    flush(socket);
}

bool cz_websocket_is_open(cz_websocket *socket)
{
    cz_monitor_enter(&socket->monitor);
    bool live = is_live(socket);
    cz_monitor_leave(&socket->monitor);
    return live && wslay_event_get_read_enabled(socket->frames) &&
           wslay_event_get_write_enabled(socket->frames);
}

void cz_websocket_interrupt(cz_websocket *socket)
{
    cz_monitor_enter(&socket->monitor);
    socket->interrupted = true;
    cz_monitor_wake(&socket->monitor);
    cz_monitor_leave(&socket->monitor);
}

void cz_websocket_close(cz_websocket *socket, uint16_t code, const char *reason)
{
    size_t size = strnlen(reason, MOST_REASON_BYTES);
    while ((reason[size] & 0xc0) == 0x80) {
        size--; /* to the start of a character */
    }
    cz_websocket_interrupt(socket);
    wslay_event_queue_close(socket->frames, code, (const uint8_t *)reason, size);
    flush(socket);
    wslay_event_context_free(socket->frames);
    while (socket->messages_taken < socket->messages.count) {
        cz_free(socket->messages.items[socket->messages_taken++]);
    }
    cz_array_free(&socket->messages);
    cz_monitor_enter(&socket->monitor);
    socket->closed = true;
    if (socket->conduit) {
        (socket->unsent < MOST_UNSENT_PIECES ? cz_conduit_finish : cz_conduit_end)(socket->conduit);
    }
    let_go(socket);
}
