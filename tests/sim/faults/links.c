#include "tests/sim/faults/links.h"

#include <stdlib.h>

#include "tests/sim/faults/network.h"
#include "tests/support/test.h"

/* How late a stray frame may be: after the next heartbeat has had it sent again. */
#define STRAY_SECONDS (2 * CZ_HEARTBEAT_SECONDS)

enum {
    DIALS_A_PULSE = 4
};

typedef enum frame_kind {
    PIECE,
    HEARTBEAT,
    ANSWER,
    ANSWER_MISSING,
    REFUSAL
} frame_kind;

typedef struct frame {
    cz_sim_link *link;
    frame_kind kind;
    uint64_t number; /* the sender's next, or what the receiver has */
    cz_piece piece;  /* holds its parcel */
    cz_node receiver;
} frame;

cz_sim_link *cz_sim_link_between(cz_process *from, cz_process *to)
{
    if (!from->links[to->first]) {
        from->links[to->first] = cz_sim_make(sizeof(cz_sim_link));
        *from->links[to->first] = (cz_sim_link){.from = from, .to = to, .health.reached = true};
    }
    return from->links[to->first];
}

static bool goes_back(const frame *sent)
{
    return sent->kind >= ANSWER;
}

static void arrive(cz_sim *sim, const cz_sim_event *event);

static void launch(cz_sim *sim, const frame *sent, double time)
{
    frame *copy = cz_sim_make(sizeof *copy);
    *copy = *sent;
    if (copy->piece.parcel) {
        cz_parcel_retain(copy->piece.parcel);
    }
    const cz_process *to = goes_back(sent) ? sent->link->from : sent->link->to;
    cz_sim_schedule(sim, (cz_sim_event){.time = time, .node = to->first, .happen = arrive, .subject = copy});
}

static void send_frame(frame sent)
{
    cz_network *network = sent.link->from->network;
    cz_sim *sim = network->sim;
    cz_sim_link *way = goes_back(&sent) ? cz_sim_link_between(sent.link->to, sent.link->from) : sent.link;
    if (sim->now < way->cut_until) {
        return;
    }
    if (cz_sim_chance(sim, network->def.loss)) {
        network->counts.lost++;
    } else {
        way->last_arrival = fmax(way->last_arrival, cz_sim_soon(sim));
        launch(sim, &sent, way->last_arrival);
    }
    if (cz_sim_chance(sim, network->def.strays)) {
        network->counts.strayed++;
        launch(sim, &sent, sim->now + cz_random_between(&sim->random, 0, STRAY_SECONDS));
    }
}

static void send_pieces(cz_sim_link *link)
{
    for (cz_piece piece; cz_sender_next(&link->sender, &piece);) {
        send_frame(
            (frame){link, PIECE, .piece = piece, .receiver = piece.route.count ? piece.route.to[0] : 0});
    }
}

static void take_piece(const frame *came)
{
    cz_sim_link *link = came->link;
    cz_piece piece = came->piece;
    piece.bytes = piece.parcel->spans[0].bytes + piece.offset;
    cz_error error;
    cz_arrival arrival;
    link->from->network->counts.repeated += piece.sequence < link->receiver.received;
    cz_sim_require(cz_receiver_take(&link->receiver, &piece, &arrival, &error), &error);
    if (!arrival.whole && !arrival.parcel) {
        return;
    }
    cz_span whole = arrival.parcel ? arrival.parcel->spans[0] : (cz_span){piece.bytes, piece.size};
    cz_message *message = NULL;
    cz_sim_require(cz_message_unpack(piece.route.count ? cz_pb_note_type : cz_pb_notice_type, whole.bytes,
                                     whole.size, &message, &error),
                   &error);
    cz_parcel_release(arrival.parcel);
    if (piece.route.count) {
        cz_network_hand_over(link->from->network, piece.route.from, came->receiver, message);
    } else {
        cz_network_take_standing(link->from, message);
    }
}

static void take_answer(const frame *came)
{
    cz_sim_link *link = came->link;
    link->heard = true;
    link->health.refused |= came->kind == REFUSAL;
    cz_sender_acknowledge(&link->sender, came->number);
    if (came->kind == ANSWER_MISSING) {
        cz_sender_rewind(&link->sender);
        send_pieces(link);
    }
}

static void take_frame(const frame *came)
{
    cz_sim_link *link = came->link;
    if (cz_process_is_forgotten(link->from)) {
        if (came->kind == HEARTBEAT && link->to->first == CZ_COORDINATOR) {
            send_frame((frame){link, .kind = REFUSAL});
        }
    } else if (came->kind == HEARTBEAT) {
        uint64_t received = link->receiver.received;
        send_frame((frame){link, came->number > received ? ANSWER_MISSING : ANSWER, .number = received});
    } else {
        take_piece(came);
    }
}

static void arrive(cz_sim *sim, const cz_sim_event *event)
{
    (void)sim;
    frame *came = event->subject;
    if (goes_back(came) && came->link->from->alive) {
        take_answer(came);
    } else if (!goes_back(came) && came->link->to->alive) {
        take_frame(came);
    }
    cz_parcel_release(came->piece.parcel);
    free(came);
}

void cz_sim_link_post(cz_sim_link *link, const cz_route *route, const ProtobufCMessage *message)
{
    cz_parcel *parcel = cz_pack_copy(message);
    if (!parcel || !cz_sender_post(&link->sender, route, parcel)) {
        ck_abort_msg("out of memory");
    }
    cz_parcel_release(parcel);
    send_pieces(link);
}

void cz_sim_link_pulse(cz_sim_link *link)
{
    link->silence = link->heard ? 0 : link->silence + CZ_HEARTBEAT_SECONDS;
    link->heard = false;
    link->health.rebuffs += link->to->rebuffs ? DIALS_A_PULSE : 0;
    link->health.failed_attempts = link->health.rebuffs;
    link->state = cz_verdict_on_link(&link->health, link->silence, CZ_SIM_FAILURE_TIMEOUT);
    send_frame((frame){link, HEARTBEAT, .number = link->sender.next});
}

void cz_sim_link_free(cz_sim_link *link)
{
    if (link) {
        cz_sender_free(&link->sender);
        cz_receiver_free(&link->receiver);
        free(link);
    }
}
