#include "proto/net/secret.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

enum {
    PASS_PURPOSE = 0 /* beside the values of cz_prover */
};

cz_secret cz_secret_draw(void)
{
    cz_secret secret;
    if (sodium_init() < 0) {
        abort(); /* as libsodium does itself, where the system has no random numbers */
    }
    randombytes_buf(secret.bytes, sizeof secret.bytes);
    return secret;
}

static cz_secret sign(const cz_secret *key, uint8_t purpose, const void *bytes, size_t size)
{
    cz_secret signature;
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key->bytes, sizeof key->bytes);
    crypto_auth_hmacsha256_update(&state, &purpose, 1);
    crypto_auth_hmacsha256_update(&state, bytes, size);
    crypto_auth_hmacsha256_final(&state, signature.bytes);
    return signature;
}

cz_secret cz_secret_pass(const cz_secret *secret, uint64_t key)
{
    return sign(secret, PASS_PURPOSE, &(uint64_t){htobe64(key)}, sizeof key);
}

cz_secret cz_secret_proof(const cz_secret *pass, cz_prover prover, ProtobufCBinaryData challenge)
{
    return sign(pass, (uint8_t)prover, challenge.data, challenge.len);
}

bool cz_secret_is(const cz_secret *secret, ProtobufCBinaryData field)
{
    return field.len == sizeof secret->bytes && sodium_memcmp(secret->bytes, field.data, field.len) == 0;
}

ProtobufCBinaryData cz_secret_field(const cz_secret *secret)
{
    return (ProtobufCBinaryData){sizeof secret->bytes, (uint8_t *)secret->bytes};
}

bool cz_secret_read(ProtobufCBinaryData field, cz_secret *secret)
{
    if (field.len == sizeof secret->bytes) {
        memcpy(secret->bytes, field.data, field.len);
    }
    return field.len == sizeof secret->bytes;
}
