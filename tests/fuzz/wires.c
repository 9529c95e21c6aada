/* Bytes from outside that are not yet a message: a connection's stream, a link's frames, the head of an HTTP
 * request, a URL, and an export or a recording. The first byte chooses which. No socket is opened: the linker
 * puts the __wrap_ functions in place of the real ones. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/frames.h"
#include "proto/net/credentials.h"
#include "proto/net/pipe.h"
#include "proto/validate.h"
#include "server/daemon/http_head.h"
#include "server/daemon/mesh.h"
#include "tests/fuzz/target.h"

enum {
    MOST_MESSAGE_BYTES = 1 << 16,
    PEER_KEY = 2,
    PEER_NODES = 2
};

/* One connection to the coordinator's process. */
static struct end {
    cz_mesh mesh;
    cz_connection connection;
    cz_conduit_user reader;
    size_t open_calls, deliveries;
} end;

/* NOLINTBEGIN(clang-diagnostic-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */
__typeof__(cz_conduit_start) __wrap_cz_conduit_start;
__typeof__(cz_conduit_set_patience) __wrap_cz_conduit_set_patience;
__typeof__(cz_call_reply) __wrap_cz_call_reply;
__typeof__(cz_call_dismiss) __wrap_cz_call_dismiss;
__typeof__(cz_host_deliver) __wrap_cz_host_deliver;

void __wrap_cz_conduit_start(cz_conduit *conduit, const cz_conduit_user *user, cz_span opening)
{
    (void)conduit;
    (void)opening;
    end.reader = *user;
}

void __wrap_cz_conduit_set_patience(cz_conduit *conduit, nng_duration milliseconds)
{
    (void)conduit;
    (void)milliseconds;
}

void __wrap_cz_call_dismiss(cz_call *call)
{
    CZ_FUZZ_REQUIRE(call && end.open_calls-- > 0);
}

void __wrap_cz_call_reply(cz_call *call, cz_parcel *reply)
{
    __wrap_cz_call_dismiss(call);
    cz_parcel_release(reply);
}

bool __wrap_cz_host_deliver(cz_host *host, cz_node from, cz_node to, cz_message *note)
{
    (void)host;
    (void)to;
    CZ_FUZZ_REQUIRE(from >= 1 && from <= PEER_NODES);
    end.deliveries += cz_validate_note(note->note, NULL) == CZ_OK;
    return true;
}
/* NOLINTEND(clang-diagnostic-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
 */

static void require_within(cz_span part, cz_span whole)
{
    CZ_FUZZ_REQUIRE(part.size == 0 ||
                    (part.bytes >= whole.bytes && part.bytes + part.size <= whole.bytes + whole.size));
}

static cz_status on_join(void *context, uint64_t key, const cz_pb_member *member, cz_error *error)
{
    (void)context;
    (void)key;
    return member->workers ? CZ_OK : cz_fail(error, CZ_ERROR_INVALID, "no workers");
}

static void on_notice(void *context, cz_peer *from, cz_message *notice)
{
    (void)context;
    end.deliveries += from && notice;
}

static void open_mesh(void)
{
    static uv_loop_t loop;
    static uv_async_t wake;
    CZ_FUZZ_REQUIRE(wake.loop || (uv_loop_init(&loop) == 0 && uv_async_init(&loop, &wake, NULL) == 0));
    end = (struct end){0};
    cz_mesh_init(&end.mesh, &(cz_mesh_def){.wake = &wake, .join = on_join, .notice = on_notice}, 1);
    cz_mesh_begin(&end.mesh, CZ_COORDINATOR_KEY, NULL);
    cz_peer *peer = cz_allocate(1, sizeof *peer);
    *peer = (cz_peer){.key = PEER_KEY, .first_node = 1, .nodes = PEER_NODES};
    CZ_FUZZ_REQUIRE(cz_array_push(&end.mesh.peers, peer));
}

static bool close_mesh(void)
{
    cz_mesh_take_deliveries(&end.mesh);
    cz_mesh_end(&end.mesh);
    CZ_FUZZ_REQUIRE(end.open_calls == 0);
    return end.deliveries > 0;
}

/* A member may announce a note of 2 GiB, and the sanitizer is slow to make room for one. */
static bool announces_much(cz_received wire)
{
    cz_message *message = NULL;
    const cz_pb_frame *frame =
        cz_wire_take_frame(&wire, &message, NULL) == CZ_OK ? (const cz_pb_frame *)message->root : NULL;
    bool much = frame && frame->body_case == CZ_FRAME(PIECE) && frame->piece->total > MOST_MESSAGE_BYTES &&
                frame->piece->total <= CZ_MAX_PARCEL_BYTES;
    cz_message_release(message);
    return much;
}

static void on_received(void *context, const cz_backtrace *backtrace, cz_received wire)
{
    (void)context;
    (void)backtrace;
    if (cz_wire_is_frame(wire) && !announces_much(wire)) {
        end.open_calls++;
        cz_mesh_receive(&end.mesh, &end.connection, (cz_call *)&end, wire);
    }
}

static bool on_screen(void *context, const cz_backtrace *backtrace, cz_span start)
{
    (void)context;
    (void)backtrace;
    if (cz_wire_starts_frame(start)) {
        /* Without a pass, nothing gets into a worker's port. */
        CZ_FUZZ_REQUIRE(cz_mesh_screen(&end.mesh, &(cz_connection){0}, start, NULL) != CZ_OK);
    }
    cz_error error = {0};
    if (cz_wire_is_frame((cz_received){(uint8_t *)start.bytes, start.size, NULL})) {
        return cz_fuzz_took(cz_mesh_screen(&end.mesh, &end.connection, start, &error), &error);
    }
    cz_span token = cz_token_peek(start);
    require_within(token, start);
    require_within(cz_token_trim(token), token);
    return token.size > 0;
}

static void on_ended(void *context, int failure, const char *cause)
{
    (void)context;
    (void)failure;
    (void)cause;
}

/* Its first byte has whether it is ipc, whether it is screened, and how many bytes come at a time. */
static bool read_stream(cz_span input)
{
    uint8_t manner = input.bytes[0];
    open_mesh();
    cz_pipe_def def = {.ipc = manner & 1,
                       .replier = true,
                       .max_message_bytes = MOST_MESSAGE_BYTES,
                       .screen = manner & 2 ? on_screen : NULL,
                       .received = on_received,
                       .ended = on_ended};
    CZ_FUZZ_REQUIRE(cz_pipe_start(&def));
    int failure = 0;
    for (size_t at = 1; !failure && at < input.size;) {
        nng_iov room = end.reader.room(end.reader.context);
        size_t count = CZ_MIN(CZ_MIN(room.iov_len, input.size - at), (size_t)1 << (manner >> 4));
        CZ_FUZZ_REQUIRE(count > 0);
        memcpy(room.iov_buf, input.bytes + at, count);
        at += count;
        failure = end.reader.filled(end.reader.context, count);
    }
    end.reader.ended(end.reader.context, failure, NULL);
    return close_mesh();
}

/* Takes a size in one byte, and up to so many bytes. */
static cz_span take_part(cz_span *input)
{
    size_t head = input->size > 0;
    cz_span part = {input->bytes + head, head ? CZ_MIN(input->bytes[0], input->size - 1) : 0};
    *input = (cz_span){part.bytes + part.size, input->size - head - part.size};
    return part;
}

/* Frames and their payloads by turns. A change spoils less of these than of a stream. */
static bool read_frames(cz_span input)
{
    open_mesh();
    while (input.size > 0) {
        cz_span frame = take_part(&input);
        cz_span payload = take_part(&input);
        const uint8_t prefix[] = {0, 0, 0, 0, (uint8_t)frame.size};
        size_t size = sizeof prefix + frame.size + payload.size;
        uint8_t *bytes = malloc(size);
        memcpy(mempcpy(mempcpy(bytes, prefix, sizeof prefix), frame.bytes, frame.size), payload.bytes,
               payload.size);
        on_received(NULL, NULL, (cz_received){bytes, size, NULL});
        free(bytes);
    }
    return close_mesh();
}

static bool read_http(cz_span input)
{
    cz_http_head head;
    if (cz_http_head_read(input, &head) != CZ_HTTP_WHOLE) {
        return false;
    }
    require_within(head.method, input);
    require_within(head.path, input);
    require_within(head.bearer, input);
    return true;
}

/* What is printed of an address must be read back as the same. */
static bool read_url(cz_span input)
{
    char *text = cz_fuzz_text(input.bytes, input.size);
    cz_error error = {0};
    cz_address address;
    bool taken = cz_fuzz_took(cz_address_parse_http(text, &address, &error), &error);
    for (int listening = 0; listening < 2; listening++) {
        if (cz_fuzz_took(cz_address_parse(text, listening, &address, &error), &error)) {
            cz_address again;
            CZ_FUZZ_REQUIRE(cz_address_parse(cz_address_url(&address).text, listening, &again, &error) ==
                            CZ_OK);
            CZ_FUZZ_REQUIRE(strcmp(again.host, address.host) == 0 && again.port == address.port);
            taken = true;
        }
    }
    free(text);
    return taken;
}

static bool read_export(cz_span input)
{
    cz_error error = {0};
    cz_export_info info = {.struct_size = sizeof info};
    if (!cz_fuzz_took(cz_export_inspect(input.bytes, input.size, &info, &error), &error)) {
        return false;
    }
    cz_file_frame frame = cz_frames_first(input.bytes);
    for (uint64_t left = info.ticks; left > 0; left--) {
        frame = cz_frames_after(frame);
    }
    require_within((cz_span){frame.bytes, frame.size}, input);
    return true;
}

/* With the right checksums, which a mutator would never hit on: how many bytes are cut off the end, and then
 * for each frame its kind and tick in one part, and its body in another. */
static bool read_sealed_export(cz_span input)
{
    size_t cut = take_part(&input).size;
    cz_bytes file = {0};
    while (input.size > 0) {
        uint8_t fields[2] = {0};
        cz_span head = take_part(&input);
        cz_span body = take_part(&input);
        memcpy(fields, head.bytes, CZ_MIN(head.size, sizeof fields));
        CZ_FUZZ_REQUIRE(cz_frames_append(
            &file, (cz_file_frame){(cz_frame_kind)fields[0], fields[1], 0, body.bytes, body.size}));
    }
    size_t size = file.all.count - CZ_MIN(cut, file.all.count);
    uint8_t *exact = size ? memcpy(malloc(size), file.all.items, size) : NULL;
    bool taken = read_export((cz_span){exact, size});
    free(exact);
    cz_array_free(&file.all);
    return taken;
}

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    /* In the order that makes '0' the first. */
    static bool (*const readers[])(cz_span) = {read_stream, read_frames, read_http,
                                               read_url,    read_export, read_sealed_export};
    return size > 1 && readers[bytes[0] % CZ_COUNT_OF(readers)]((cz_span){bytes + 1, size - 1});
}
