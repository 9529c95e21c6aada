/* The receiving end of the links. A short note goes from nng's thread straight to its worker. A long one is
 * decoded on the loop, so that the heartbeats behind it are answered meanwhile. */
#include "server/daemon/mesh.h"

#include <string.h>

#include "proto/limits.h"
#include "server/host/spool.h"

static const cz_pb_frame *frame_of(const cz_message *message)
{
    return (const cz_pb_frame *)message->root;
}

/* These three under the monitor. */
static cz_secret prove(const cz_mesh *mesh, const cz_pb_frame *frame, cz_prover prover)
{
    cz_secret pass = cz_secret_pass(&mesh->secret, frame->from);
    return cz_secret_proof(&pass, prover, frame->greeting->challenge);
}

static cz_status check_receiver(const cz_mesh *mesh, const cz_pb_frame *frame, cz_error *error)
{
    if (mesh->key == 0 || frame->to != mesh->key) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "%s",
                       frame->to == CZ_COORDINATOR_KEY ? "what listens there is a worker, not a coordinator"
                                                       : "another process answers there");
    }
    return CZ_OK;
}

static cz_status find_sender(const cz_mesh *mesh, const cz_pb_frame *frame, cz_peer **peer, cz_error *error)
{
    *peer = NULL;
    CZ_TRY(check_receiver(mesh, frame, error));
    /* A worker may hear from a peer before the roster that names it has come. */
    *peer = cz_mesh_find(mesh, frame->from);
    if (*peer || mesh->key != CZ_COORDINATOR_KEY) {
        return CZ_OK;
    }
    for (size_t i = 0; i < CZ_MIN(mesh->departure_count, CZ_REMEMBERED_DEPARTURES); i++) {
        const struct cz_departure *departure = &mesh->departures[i];
        if (departure->key == frame->from) {
            return cz_fail(error, departure->reason.code, "%s", departure->reason.message);
        }
    }
    if (frame->body_case == CZ_FRAME(GREETING) && frame->greeting->join) {
        return CZ_OK;
    }
    return cz_fail(error, CZ_ERROR_NOT_FOUND, "it does not know this process, so it may have been restarted");
}

/* Under the monitor. Takes the parcel. */
static cz_status defer(cz_mesh *mesh, cz_delivery delivery, cz_error *error)
{
    if (!cz_array_push(&mesh->deliveries, delivery)) {
        cz_parcel_release(delivery.parcel);
        return cz_fail_memory(error);
    }
    cz_message_retain(delivery.frame);
    uv_async_send(mesh->def.wake);
    return CZ_OK;
}

/* A checkpoint's parts come in a burst, and would otherwise pile up in memory while the coordinator is busy.
 * If this fails, the coordinator tries again and says why. */
static void spool_checkpoint(cz_message **note)
{
    cz_message *copy = NULL;
    if (*note && (*note)->note->body_case == CZ_NOTE(CHECKPOINT) && cz_spool(*note, &copy, NULL) == CZ_OK &&
        copy) {
        cz_message_release(*note);
        *note = copy;
    }
}

static void deliver_note(cz_mesh *mesh, const cz_pb_frame *frame, cz_received wire)
{
    const cz_pb_piece *piece = frame->piece;
    cz_error error;
    cz_message *note = NULL;
    cz_status status = cz_received_unpack(wire, cz_pb_note_type, &note, &error);
    spool_checkpoint(&note);
    cz_monitor_enter(&mesh->monitor);
    bool current = frame->to == mesh->key;
    for (size_t i = 0; current && status == CZ_OK && i < piece->n_to; i++) {
        if (!cz_host_deliver(mesh->host, piece->from, piece->to[i], note)) {
            status = cz_fail_memory(&error);
        }
    }
    cz_monitor_leave(&mesh->monitor);
    cz_message_release(note);
    if (current && status != CZ_OK) {
        cz_mesh_break(mesh, frame->from, &error);
    }
}

/* Under the monitor. Sets `ready` if the payload is a note to deliver now. */
static cz_status take_piece(cz_mesh *mesh, cz_peer *peer, cz_message *frame, cz_received payload, bool *ready,
                            cz_error *error)
{
    const cz_pb_piece *part = frame_of(frame)->piece;
    if (part->n_to > CZ_MAX_WORKERS + 1 || (part->n_to > 0 && part->from - peer->first_node >= peer->nodes)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "a note names nodes that are not its link's");
    }
    cz_piece piece = {
        .sequence = part->sequence, .total = part->total, .bytes = payload.bytes, .size = payload.size};
    cz_arrival arrival;
    CZ_TRY(cz_receiver_take(&peer->receiver, &piece, &arrival, error));
    *ready = arrival.whole && part->n_to > 0;
    if (arrival.whole && !*ready) {
        CZ_NEED(arrival.parcel = cz_parcel_create(piece.size, 0));
        memcpy(arrival.parcel->bytes, piece.bytes, piece.size);
    }
    return arrival.parcel ? defer(mesh, (cz_delivery){.frame = frame, .parcel = arrival.parcel}, error)
                          : CZ_OK;
}

/* The proof may be NULL. */
static void answer(cz_call *call, const cz_pb_frame *frame, uint64_t received, const cz_secret *proof)
{
    if (!frame->wants_answer) {
        cz_call_dismiss(call);
        return;
    }
    cz_pb_answer reply = COLLIZONE__V1__ANSWER__INIT;
    CZ_SET(&reply, received, received);
    if (proof) {
        CZ_SET(&reply, proof, cz_secret_field(proof));
    }
    if (frame->body_case == CZ_FRAME(GREETING)) {
        CZ_SET(&reply, version, CZ_LINK_VERSION);
    } else if (frame->body_case == CZ_FRAME(HEARTBEAT) && frame->heartbeat > received) {
        CZ_SET(&reply, missing, true);
    }
    cz_call_reply(call, cz_pack_copy(&reply.base));
}

static cz_status check_greeting(cz_connection *connection, const cz_pb_frame *frame, cz_error *error)
{
    if (connection->process && frame->from != connection->process) {
        return cz_fail(error, CZ_ERROR_DENIED, "the connection is another process's");
    }
    if (frame->body_case == CZ_FRAME(GREETING)) {
        if (frame->greeting->version < CZ_LINK_VERSION) {
            return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                           "it needs version %u of the link protocol, and got %u", CZ_LINK_VERSION,
                           frame->greeting->version);
        }
        connection->greeted = true;
    }
    return connection->greeted ? CZ_OK
                               : cz_fail(error, CZ_ERROR_PROTOCOL, "a link must start with a greeting");
}

/* Finishes the call unless it fails. */
static cz_status handle(cz_mesh *mesh, const cz_connection *connection, cz_call *call, cz_message *message,
                        cz_received payload, cz_error *error)
{
    const cz_pb_frame *frame = frame_of(message);
    cz_peer *peer = NULL;
    bool ready = false;
    cz_monitor_enter(&mesh->monitor);
    cz_status status = find_sender(mesh, frame, &peer, error);
    bool joining = status == CZ_OK && !peer && mesh->key == CZ_COORDINATOR_KEY;
    if (joining) {
        status =
            defer(mesh, (cz_delivery){.frame = message, .call = call, .token = connection->token}, error);
    } else if (peer && frame->body_case == CZ_FRAME(PIECE) && peer->breakage.code == CZ_OK) {
        take_piece(mesh, peer, message, payload, &ready, &peer->breakage);
    }
    bool proving = connection->process && frame->body_case == CZ_FRAME(GREETING);
    cz_secret proof = proving ? prove(mesh, frame, CZ_PROVER_LISTENER) : (cz_secret){0};
    uint64_t received = peer ? peer->receiver.received : 0;
    cz_monitor_leave(&mesh->monitor);
    if (ready) {
        deliver_note(mesh, frame, payload);
    }
    if (status == CZ_OK && !joining) {
        answer(call, frame, received, proving ? &proof : NULL);
    }
    return status;
}

cz_status cz_mesh_screen(cz_mesh *mesh, cz_connection *connection, cz_span start, cz_error *error)
{
    cz_message *message = NULL;
    CZ_TRY(cz_wire_read_greeting(start, &message, error));
    const cz_pb_frame *frame = frame_of(message);
    cz_monitor_enter(&mesh->monitor);
    cz_status status = check_receiver(mesh, frame, error);
    cz_secret expected = prove(mesh, frame, CZ_PROVER_DIALLER);
    cz_monitor_leave(&mesh->monitor);
    if (status == CZ_OK && (frame->from == 0 || !cz_secret_is(&expected, frame->greeting->proof))) {
        status = cz_fail(error, CZ_ERROR_DENIED, "only the processes of its service may link to a worker");
    }
    connection->process = status == CZ_OK ? frame->from : 0;
    cz_message_release(message);
    return status;
}

void cz_mesh_receive(cz_mesh *mesh, cz_connection *connection, cz_call *call, cz_received wire)
{
    cz_error error;
    cz_message *frame = NULL;
    if (cz_wire_take_frame(&wire, &frame, &error) != CZ_OK ||
        check_greeting(connection, frame_of(frame), &error) != CZ_OK ||
        handle(mesh, connection, call, frame, wire, &error) != CZ_OK) {
        cz_call_reply(call, cz_wire_pack_error(0, &error));
    }
    cz_message_release(frame);
}

static void take_join(cz_mesh *mesh, const cz_delivery *delivery)
{
    const cz_pb_frame *frame = frame_of(delivery->frame);
    cz_error error;
    cz_peer *peer = NULL;
    cz_status status = find_sender(mesh, frame, &peer, &error);
    if (status == CZ_OK && !peer) {
        status = mesh->def.join(mesh->def.context, frame->from, frame->greeting->join, &error);
        if ((peer = cz_mesh_find(mesh, frame->from))) {
            peer->token = delivery->token;
        }
    }
    if (status == CZ_OK) {
        answer(delivery->call, frame, 0, NULL);
    } else {
        cz_call_reply(delivery->call, cz_wire_pack_error(0, &error));
    }
}

static void take_notice(cz_mesh *mesh, const cz_pb_frame *frame, const cz_parcel *parcel)
{
    cz_error error;
    cz_message *notice = NULL;
    cz_peer *peer = cz_mesh_find(mesh, frame->from);
    if (cz_message_unpack(cz_pb_notice_type, parcel->bytes, parcel->size, &notice, &error) != CZ_OK) {
        cz_mesh_break(mesh, frame->from, &error);
    } else if (peer) {
        mesh->def.notice(mesh->def.context, peer, notice);
    }
    cz_message_release(notice);
}

void cz_mesh_take_deliveries(cz_mesh *mesh)
{
    cz_monitor_enter(&mesh->monitor);
    __typeof__(mesh->deliveries) taken = mesh->deliveries;
    memset(&mesh->deliveries, 0, sizeof mesh->deliveries);
    cz_monitor_leave(&mesh->monitor);
    for (size_t i = 0; i < taken.count; i++) {
        cz_delivery *delivery = &taken.items[i];
        const cz_pb_frame *frame = frame_of(delivery->frame);
        if (delivery->call) {
            take_join(mesh, delivery);
        } else if (frame->piece->n_to == 0) {
            take_notice(mesh, frame, delivery->parcel);
        } else {
            cz_parcel *parcel = delivery->parcel;
            deliver_note(mesh, frame, (cz_received){parcel->bytes, parcel->size, parcel});
        }
        cz_parcel_release(delivery->parcel);
        cz_message_release(delivery->frame);
    }
    cz_array_free(&taken);
}
