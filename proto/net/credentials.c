#include "proto/net/credentials.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MOST_FILE_BYTES = 1024,
    /* Request.token, as protobuf writes it. Its size takes one byte, as that of every token does. */
    TOKEN_KEY = 6 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
    TOKEN_HEAD_BYTES = 2
};

static bool is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

cz_span cz_token_trim(cz_span text)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = text.size >= mark && memcmp(text.bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    while (start < text.size && is_space(text.bytes[start])) {
        start++;
    }
    while (text.size > start && is_space(text.bytes[text.size - 1])) {
        text.size--;
    }
    return start ? (cz_span){text.bytes + start, text.size - start} : text;
}

static bool take(cz_span text, cz_token_text *token)
{
    text = cz_token_trim(text);
    bool plausible = text.size > 0 && text.size <= CZ_MAX_TOKEN_BYTES;
    for (size_t i = 0; plausible && i < text.size; i++) {
        plausible = text.bytes[i] > ' ' && text.bytes[i] <= '~';
    }
    if (plausible) {
        memcpy(token->text, text.bytes, text.size);
    }
    return plausible;
}

bool cz_token_is_in(cz_span text)
{
    size_t size = strlen(CZ_TOKEN_PREFIX) + CZ_TOKEN_TELLING_DIGITS;
    for (size_t start = 0; start + size <= text.size; start++) {
        size_t at = strlen(CZ_TOKEN_PREFIX);
        bool found = memcmp(text.bytes + start, CZ_TOKEN_PREFIX, at) == 0;
        while (found && at < size) {
            found = isxdigit(text.bytes[start + at++]);
        }
        if (found) {
            return true;
        }
    }
    return false;
}

cz_status cz_token_check_path(const char *path, const char *what, cz_error *error)
{
    return cz_token_is_in((cz_span){(const uint8_t *)path, strlen(path)})
               ? cz_fail(error, CZ_ERROR_INVALID, "expected the path of %s, and got a token itself", what)
               : CZ_OK;
}

static cz_status read_file(const char *path, cz_token_text *token, cz_error *error)
{
    CZ_TRY(cz_token_check_path(path, "a file with a token", error));
    uint8_t bytes[MOST_FILE_BYTES];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file) {
        fclose(file);
    }
    if (failure) {
        return cz_fail(error, CZ_ERROR_INVALID, "cannot read the token in %s: %s", path, strerror(failure));
    }
    return size < sizeof bytes && take((cz_span){bytes, size}, token)
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_INVALID,
                         "%s must hold one token, as `collizone token new` prints it, and nothing else",
                         path);
}

cz_status cz_token_read(const char *text, const char *path, cz_token_text *token, cz_error *error)
{
    *token = (cz_token_text){0};
    if (!text) {
        return path ? read_file(path, token, error) : CZ_OK;
    }
    return !text[0] || take((cz_span){(const uint8_t *)text, strlen(text)}, token)
               ? CZ_OK
               : cz_fail(error, CZ_ERROR_INVALID,
                         "the token is not one word, as `collizone token new` prints it");
}

static const char *choose(const char *given, const char *variable)
{
    const char *value = given ? given : secure_getenv(variable);
    return value && value[0] ? value : NULL;
}

cz_status cz_credentials_open(const cz_credentials_def *def, const cz_address *address,
                              cz_credentials *credentials, cz_error *error)
{
    *credentials = (cz_credentials){0};
    const char *token = def->token || def->token_file ? def->token : choose(NULL, "COLLIZONE_TOKEN");
    CZ_TRY(cz_token_read(token, choose(def->token_file, "COLLIZONE_TOKEN_FILE"), &credentials->token, error));
    if (!address->tls) {
        return CZ_OK;
    }
    const char *name = choose(def->tls_name, "COLLIZONE_TLS_NAME");
    CZ_NEED(!name || (credentials->tls_name = cz_copy_text(name)));
    cz_tls_files files = {.ca = choose(def->tls_ca, "COLLIZONE_TLS_CA"),
                          .cert = choose(def->tls_cert, "COLLIZONE_TLS_CERT"),
                          .key = choose(def->tls_key, "COLLIZONE_TLS_KEY")};
    return cz_tls_open(&files, &credentials->tls, error);
}

void cz_credentials_close(cz_credentials *credentials)
{
    cz_tls_close(credentials->tls);
    cz_free(credentials->tls_name);
    explicit_bzero(credentials, sizeof *credentials);
}

cz_parcel *cz_token_attach(const cz_token_text *token, cz_parcel *request)
{
    size_t size = strlen(token->text);
    if (!request || size == 0) {
        return request;
    }
    cz_parcel *whole = cz_parcel_create_slice(TOKEN_HEAD_BYTES + size, request, 0, request->size);
    cz_parcel_release(request);
    if (whole) {
        whole->bytes[0] = TOKEN_KEY;
        whole->bytes[1] = (uint8_t)size;
        memcpy(whole->bytes + TOKEN_HEAD_BYTES, token->text, size);
    }
    return whole;
}

static bool take_varint(cz_span *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; rest->size > 0 && shift < 64; shift += 7) {
        uint8_t byte = *rest->bytes++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return true;
        }
    }
    return false;
}

/* Leaves `rest` at the bytes of the field's value that are still to be skipped. */
static bool measure_value(cz_span *rest, uint64_t key, uint64_t *size)
{
    uint64_t ignored = 0;
    switch (key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        *size = 0;
        return take_varint(rest, &ignored);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        *size = sizeof(uint64_t);
        return true;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        *size = sizeof(uint32_t);
        return true;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        return take_varint(rest, size);
    default:
        return false;
    }
}

cz_span cz_token_peek(cz_span request)
{
    uint64_t key = 0;
    uint64_t size = 0;
    while (take_varint(&request, &key) && measure_value(&request, key, &size) && size <= request.size) {
        if (key == TOKEN_KEY) {
            return (cz_span){request.bytes, size};
        }
        request = (cz_span){request.bytes + size, request.size - size};
    }
    return (cz_span){0};
}
