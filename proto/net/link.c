#include "proto/net/link.h"

#include "proto/net/dialer.h"
#include "proto/net/monitor.h"

/* Long enough for a SYN to be sent twice. */
#define DIAL_PATIENCE_SECONDS 2.5

enum {
    /* Enough to keep the connection busy. The rest wait in the sender, where heartbeats pass them. */
    MAX_QUEUED_FRAMES = 4,
    /* An answer frees memory and is a sign of life, so a long transfer is its own heartbeat. */
    BYTES_PER_ANSWER = CZ_PIECE_BYTES,
    MAX_ANSWER_BYTES = 64 * 1024
};

struct cz_link {
    cz_link_def def;
    cz_dialer *dialer;
    cz_monitor monitor;
    cz_sender sender;
    cz_link_health health;
    bool greeted;        /* on the present connection */
    cz_secret challenge; /* another for each connection */
    size_t queued_frames;
    size_t unasked_bytes;
};

static void send_frame(cz_link *link, cz_pb_frame *frame, const cz_piece *piece)
{
    CZ_SET(frame, from, link->def.from);
    CZ_SET(frame, to, link->def.to);
    link->unasked_bytes += piece->size;
    /* All of a long note is held until its last piece is answered. */
    if (frame->body_case != CZ_FRAME(PIECE) || link->unasked_bytes >= BYTES_PER_ANSWER || piece->total > 0) {
        CZ_SET(frame, wants_answer, true);
        link->unasked_bytes = 0;
    }
    cz_parcel *wire = cz_wire_pack_frame(frame, piece->parcel, piece->offset, piece->size);
    link->queued_frames += !cz_dialer_send(link->dialer, wire, 0);
}

static void send_pieces(cz_link *link)
{
    cz_piece piece;
    while (link->greeted && link->queued_frames < MAX_QUEUED_FRAMES &&
           cz_sender_next(&link->sender, &piece)) {
        cz_pb_piece part = COLLIZONE__V1__PIECE__INIT;
        CZ_SET(&part, sequence, piece.sequence);
        CZ_SET(&part, from, piece.route.from);
        part.to = (cz_node *)piece.route.to;
        part.n_to = piece.route.count;
        part.total = piece.total;
        part.has_total = piece.total > 0;
        cz_pb_frame frame = COLLIZONE__V1__FRAME__INIT;
        frame.body_case = CZ_FRAME(PIECE);
        frame.piece = &part;
        send_frame(link, &frame, &piece);
    }
}

static void send_heartbeat(cz_link *link)
{
    if (link->greeted) {
        cz_pb_frame frame = COLLIZONE__V1__FRAME__INIT;
        frame.body_case = CZ_FRAME(HEARTBEAT);
        frame.heartbeat = link->sender.next;
        send_frame(link, &frame, &(cz_piece){0});
    }
}

static void on_connected(void *context)
{
    cz_link *link = context;
    cz_pb_greeting greeting = COLLIZONE__V1__GREETING__INIT;
    CZ_SET(&greeting, version, CZ_LINK_VERSION);
    cz_pb_frame frame = COLLIZONE__V1__FRAME__INIT;
    frame.body_case = CZ_FRAME(GREETING);
    frame.greeting = &greeting;
    cz_monitor_enter(&link->monitor);
    greeting.join = link->health.reached ? NULL : link->def.join;
    cz_link_credentials *credentials = &link->def.credentials;
    greeting.token = credentials->token.text[0] ? credentials->token.text : NULL;
    cz_secret proof;
    if (credentials->has_pass) {
        CZ_SET(&greeting, challenge, cz_secret_field(&link->challenge));
        proof = cz_secret_proof(&credentials->pass, CZ_PROVER_DIALLER, greeting.challenge);
        CZ_SET(&greeting, proof, cz_secret_field(&proof));
    }
    send_frame(link, &frame, &(cz_piece){0});
    cz_monitor_leave(&link->monitor);
}

static void on_pulse(void *context)
{
    cz_link *link = context;
    cz_monitor_enter(&link->monitor);
    send_heartbeat(link);
    cz_monitor_leave(&link->monitor);
}

static void on_rebuffed(void *context)
{
    cz_link *link = context;
    cz_monitor_enter(&link->monitor);
    link->health.rebuffs++;
    cz_monitor_leave(&link->monitor);
}

static void on_disconnected(void *context, const char *cause)
{
    cz_link *link = context;
    cz_monitor_enter(&link->monitor);
    /* A drop alone explains nothing, and may be this end's own redial. */
    if (!link->health.refused && !link->greeted) {
        cz_error_set(&link->health.fault, CZ_ERROR_UNAVAILABLE, -1, "%s", cause);
    }
    link->greeted = false;
    link->challenge = cz_secret_draw();
    link->queued_frames = 0;
    link->health.failed_attempts++;
    cz_monitor_wake(&link->monitor);
    cz_monitor_leave(&link->monitor);
    link->def.changed(link->def.context);
}

static void on_sent(void *context, size_t count)
{
    cz_link *link = context;
    cz_monitor_enter(&link->monitor);
    link->queued_frames -= count;
    send_pieces(link);
    cz_monitor_leave(&link->monitor);
}

static bool is_proven(const cz_link *link, const cz_pb_answer *answer)
{
    cz_secret expected =
        cz_secret_proof(&link->def.credentials.pass, CZ_PROVER_LISTENER, cz_secret_field(&link->challenge));
    return cz_secret_is(&expected, answer->proof);
}

static cz_status heed(cz_link *link, const cz_pb_answer *answer, cz_error *error)
{
    if (answer->refusal) {
        return cz_error_from_part(answer->refusal, error);
    }
    if (!link->greeted && answer->version != CZ_LINK_VERSION) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "it speaks version %u of the link protocol, and not %u",
                       answer->version, CZ_LINK_VERSION);
    }
    if (!link->greeted && link->def.credentials.has_pass && !is_proven(link, answer)) {
        return cz_fail(error, CZ_ERROR_DENIED, "what listens there is not the worker process that joined");
    }
    cz_sender_acknowledge(&link->sender, answer->received);
    if (answer->missing || !link->greeted) {
        cz_sender_rewind(&link->sender);
    }
    link->greeted = link->health.reached = true;
    link->health.answers++;
    link->health.failed_attempts = link->health.rebuffs = 0;
    link->health.fault.code = CZ_OK;
    send_pieces(link);
    return CZ_OK;
}

static void on_replied(void *context, uint32_t tag, cz_received wire)
{
    (void)tag;
    cz_link *link = context;
    cz_error error;
    cz_message *answer = NULL;
    cz_status status = cz_received_unpack(wire, cz_pb_answer_type, &answer, &error);
    cz_monitor_enter(&link->monitor);
    cz_link_health *health = &link->health;
    bool was_reached = health->reached;
    if (status == CZ_OK && !health->refused) {
        status = heed(link, (const cz_pb_answer *)answer->root, &error);
    }
    if (status != CZ_OK && !health->refused) {
        health->refused = true;
        health->fault = error;
        link->greeted = false;
    }
    bool changed = health->refused || health->reached != was_reached;
    cz_monitor_wake(&link->monitor);
    cz_monitor_leave(&link->monitor);
    cz_message_release(answer);
    if (changed) {
        link->def.changed(link->def.context);
    }
}

cz_status cz_link_open(const cz_link_def *def, cz_link **link, cz_error *error)
{
    cz_link *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_link){.def = *def, .monitor = CZ_MONITOR, .challenge = cz_secret_draw()};
    cz_dialer_def dial = {
        .address = def->address,
        .patience = DIAL_PATIENCE_SECONDS,
        .pulse_interval = CZ_HEARTBEAT_SECONDS,
        .max_reply_bytes = MAX_ANSWER_BYTES,
        .tls = def->credentials.tls,
        .tls_name = def->credentials.tls_name,
        .context = made,
        .connected = on_connected,
        .pulse = on_pulse,
        .disconnected = on_disconnected,
        .rebuffed = on_rebuffed,
        .sent = on_sent,
        .replied = on_replied,
    };
    cz_status status = cz_dialer_open(&dial, &made->dialer, error);
    if (status != CZ_OK) {
        cz_free(made);
        return status;
    }
    *link = made;
    return CZ_OK;
}

bool cz_link_post(cz_link *link, const cz_route *route, cz_parcel *parcel)
{
    cz_monitor_enter(&link->monitor);
    bool posted = cz_sender_post(&link->sender, route, parcel);
    send_pieces(link);
    cz_monitor_leave(&link->monitor);
    return posted;
}

cz_link_health cz_link_examine(cz_link *link)
{
    cz_monitor_enter(&link->monitor);
    cz_link_health health = link->health;
    cz_monitor_leave(&link->monitor);
    if (health.fault.code == CZ_OK) {
        cz_error_set(&health.fault, CZ_ERROR_TIMEOUT, -1, "no answer in time");
    }
    return health;
}

void cz_link_redial(cz_link *link)
{
    cz_dialer_redial(link->dialer);
}

void cz_link_flush(cz_link *link, double seconds)
{
    double deadline = cz_seconds_now() + seconds;
    cz_monitor_enter(&link->monitor);
    do {
        send_heartbeat(link);
    } while (link->greeted && !cz_sender_is_idle(&link->sender) &&
             cz_monitor_wait_until(&link->monitor, deadline));
    cz_monitor_leave(&link->monitor);
}

void cz_link_close(cz_link *link)
{
    if (link) {
        cz_dialer_close(link->dialer);
        cz_sender_free(&link->sender);
        cz_free(link);
    }
}
