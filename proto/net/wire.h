/* Messages as nng carries them: a client's, which are bare, and the frames of a link. */
#ifndef CZ_PROTO_NET_WIRE_H
#define CZ_PROTO_NET_WIRE_H

#include "proto/link.pb-c.h"
#include "proto/net/pack.h"

CZ_SCHEMA(frame, Frame, frame);
CZ_SCHEMA(greeting, Greeting, greeting);
CZ_SCHEMA(piece, Piece, piece);
CZ_SCHEMA(answer, Answer, answer);
CZ_SCHEMA(member, Member, member);
CZ_SCHEMA(notice, Notice, notice);
CZ_SCHEMA(roster, Roster, roster);
CZ_SCHEMA(standing, Standing, standing);
CZ_SCHEMA(trouble, Standing__Trouble, standing__trouble);

#define CZ_FRAME(name) COLLIZONE__V1__FRAME__BODY_##name
#define CZ_NOTICE(name) COLLIZONE__V1__NOTICE__BODY_##name

#define CZ_LINK_VERSION 1U
#define CZ_COORDINATOR_KEY UINT64_C(1)

/* Both return NULL when memory has run out. A frame's payload is a part of `parcel`, which may be NULL. */
cz_parcel *cz_wire_pack_frame(const cz_pb_frame *frame, cz_parcel *parcel, size_t offset, size_t size);

/* Both a Reply and an Answer. */
cz_parcel *cz_wire_pack_error(uint64_t request_id, const cz_error *error);

bool cz_wire_starts_frame(cz_span start);
bool cz_wire_is_frame(cz_received wire);

/* Leaves only the payload in `wire`. The root of `frame` is a cz_pb_frame. */
cz_status cz_wire_take_frame(cz_received *wire, cz_message **frame, cz_error *error);

/* The same for a connection's first message, which must be a greeting and lie whole in `start`. */
cz_status cz_wire_read_greeting(cz_span start, cz_message **frame, cz_error *error);

#endif
