/* How two processes of a service know each other without a token. A worker process draws a secret each time
 * that it joins, and tells only the coordinator. That gives each other process a pass, made from the secret
 * and its own key, and a link's two ends each prove that they know the pass without sending it. */
#ifndef CZ_PROTO_NET_SECRET_H
#define CZ_PROTO_NET_SECRET_H

#include "proto/net/parcel.h"

/* Also a pass, a challenge, a proof, or the hash of a token. */
typedef struct cz_secret {
    uint8_t bytes[32];
} cz_secret;

typedef enum cz_prover {
    CZ_PROVER_DIALLER = 1,
    CZ_PROVER_LISTENER
} cz_prover;

cz_secret cz_secret_draw(void);
cz_secret cz_secret_pass(const cz_secret *secret, uint64_t key);
cz_secret cz_secret_proof(const cz_secret *pass, cz_prover prover, ProtobufCBinaryData challenge);

/* In a time that does not depend on the bytes. */
bool cz_secret_is(const cz_secret *secret, ProtobufCBinaryData field);

/* To and from a message's field, which then points at the secret. False if the size is wrong. */
ProtobufCBinaryData cz_secret_field(const cz_secret *secret);
bool cz_secret_read(ProtobufCBinaryData field, cz_secret *secret);

#endif
