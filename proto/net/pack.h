/* Messages into parcels. The bytes are those of protobuf_c_message_pack. */
#ifndef CZ_PROTO_NET_PACK_H
#define CZ_PROTO_NET_PACK_H

#include "proto/net/parcel.h"

/* Both return NULL when memory has run out. */

/* The parcel may retain the message, whose long columns of fixed width are not copied. So the doubles of a
 * report, which are most of it, exist once however many clients it goes to. */
cz_parcel *cz_pack(cz_message *message);

/* For a struct that may not outlive the call. The parcel has one span. */
cz_parcel *cz_pack_copy(const ProtobufCMessage *message);

#endif
