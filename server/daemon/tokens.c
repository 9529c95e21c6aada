#include "server/daemon/tokens.h"

#include <endian.h>
#include <jansson.h>
#include <sodium.h>
#include <string.h>

#include "proto/text/input.h"
#include "proto/tokens.pb-c.h"
#include "proto/validate.h"

CZ_SCHEMA(token_line, TokenLine, token_line);

enum {
    HEX_DIGITS = 2 * sizeof(cz_secret)
};

cz_token_text cz_token_draw(void)
{
    cz_secret secret = cz_secret_draw();
    cz_token_text token = {CZ_TOKEN_PREFIX};
    sodium_bin2hex(token.text + strlen(CZ_TOKEN_PREFIX), HEX_DIGITS + 1, secret.bytes, sizeof secret.bytes);
    return token;
}

/* A token has 256 random bits, so a quick hash with no salt leaves nothing to guess. */
cz_secret cz_token_hash(cz_span text)
{
    cz_secret hash;
    text = cz_token_trim(text);
    crypto_hash_sha256(hash.bytes, text.bytes, text.size);
    return hash;
}

cz_status cz_token_check(const cz_grant *grant, const char *name, cz_error *error)
{
    if (grant->rank == CZ_RANK_WORKER && grant->world_count > 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "a worker serves every world, so its token cannot name any");
    }
    for (size_t i = 0; i < grant->world_count; i++) {
        CZ_TRY(cz_validate_name(grant->worlds[i], "a world", error));
    }
    return name[0] ? cz_validate_name(name, "a token", error) : CZ_OK;
}

char *cz_token_spell(const cz_grant *grant, const char *name, const cz_secret *hash)
{
    static const char *const roles[] = CZ_RANK_NAMES;
    char digits[HEX_DIGITS + 1];
    sodium_bin2hex(digits, sizeof digits, hash->bytes, sizeof hash->bytes);
    json_t *worlds = grant->world_count ? json_array() : NULL;
    for (size_t i = 0; i < grant->world_count; i++) {
        if (json_array_append_new(worlds, json_string(grant->worlds[i])) != 0) {
            json_decref(worlds);
            return NULL;
        }
    }
    json_t *line = json_pack("{ss ss so* ss}", "name", name, "role", roles[grant->rank], "worlds", worlds,
                             "sha256", digits);
    char *text = line ? json_dumps(line, 0) : NULL;
    json_decref(line);
    return text;
}

/* The role and the worlds count, so that no session outlives a change of what its token may do. */
static uint64_t identify(const cz_token *token)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, token->hash.bytes, sizeof token->hash.bytes);
    crypto_hash_sha256_update(&state, &(uint8_t){(uint8_t)token->grant.rank}, 1);
    for (size_t i = 0; i < token->grant.world_count; i++) {
        const char *world = token->grant.worlds[i];
        crypto_hash_sha256_update(&state, (const uint8_t *)world, strlen(world) + 1);
    }
    cz_secret digest;
    crypto_hash_sha256_final(&state, digest.bytes);
    uint64_t identity = 0;
    memcpy(&identity, digest.bytes, sizeof identity);
    return CZ_MAX(be64toh(identity), 1);
}

/* Even as null, which the reader takes for a key that is absent. */
static bool names_worlds(const cz_text_line *line)
{
    json_t *object = json_loadb(line->text, line->size, 0, NULL);
    bool named = !object || json_object_get(object, "worlds");
    json_decref(object);
    return named;
}

static cz_status interpret(const cz_text_line *line, const cz_tokens *earlier, cz_token *token,
                           cz_error *error)
{
    const cz_pb_token_line *given = (const cz_pb_token_line *)token->source->root;
    token->name = given->name ? given->name : "";
    token->grant = (cz_grant){0, (cz_rank)given->role, given->n_worlds, given->worlds};
    if (!given->has_role) {
        return cz_fail(error, CZ_ERROR_INVALID, "a token needs a role: read, write, admin or worker");
    }
    if (given->n_worlds == 0 && names_worlds(line)) {
        return cz_fail(error, CZ_ERROR_INVALID, "worlds is empty; leave it out to allow every world");
    }
    if (!given->sha256 || strlen(given->sha256) != HEX_DIGITS ||
        sodium_hex2bin(token->hash.bytes, sizeof token->hash.bytes, given->sha256, HEX_DIGITS, NULL, NULL,
                       NULL)) {
        return cz_fail(error, CZ_ERROR_INVALID, "sha256 must be %d hexadecimal digits", HEX_DIGITS);
    }
    const cz_token *twin = cz_tokens_find(earlier, &token->hash);
    if (twin) {
        return cz_fail(error, CZ_ERROR_INVALID, "line %" PRIu64 " has the same token", twin->line);
    }
    token->grant.identity = identify(token);
    return cz_token_check(&token->grant, token->name, error);
}

static void free_token(cz_token *token)
{
    if (token) {
        cz_message_release(token->source);
        cz_free(token);
    }
}

static cz_status take_line(const cz_text_line *line, cz_tokens *tokens, cz_error *error)
{
    if (cz_token_is_in((cz_span){(const uint8_t *)line->text, line->size})) {
        return cz_text_fail(error, CZ_ERROR_INVALID, line->file, line->number,
                            "this is a token itself, where the line that `collizone token new` made belongs");
    }
    if (tokens->count == CZ_MAX_TOKENS) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, line->file, line->number, "more than %d tokens",
                            CZ_MAX_TOKENS);
    }
    CZ_NEED(cz_array_reserve(tokens, tokens->count + 1));
    cz_token *token = cz_allocate(1, sizeof *token);
    CZ_NEED(token);
    token->line = line->number;
    cz_status status =
        cz_text_read_json(line, CZ_TEXT_KNOWN_KEYS, cz_pb_token_line_type, &token->source, error);
    if (status == CZ_OK) {
        status = cz_text_blame(interpret(line, tokens, token, error), line->file, line->number, error);
    }
    if (status == CZ_OK) {
        tokens->items[tokens->count++] = token;
    } else {
        free_token(token);
    }
    return status;
}

cz_status cz_tokens_read(const char *path, cz_tokens *tokens, cz_error *error)
{
    cz_text_input input;
    CZ_TRY(cz_token_check_path(path, "the tokens file", error));
    CZ_TRY(cz_text_input_open(&input, path, error));
    cz_text_line line;
    cz_status status = CZ_OK;
    while (status == CZ_OK && (status = cz_text_input_next(&input, true, &line, error)) == CZ_OK &&
           line.text) {
        cz_span text = cz_token_trim((cz_span){(const uint8_t *)line.text, line.size});
        status = text.size == 0 || text.bytes[0] == '#' ? CZ_OK : take_line(&line, tokens, error);
    }
    cz_text_input_close(&input);
    return status;
}

cz_token *cz_tokens_find(const cz_tokens *tokens, const cz_secret *hash)
{
    for (size_t i = 0; i < tokens->count; i++) {
        if (memcmp(tokens->items[i]->hash.bytes, hash->bytes, sizeof hash->bytes) == 0) {
            return tokens->items[i];
        }
    }
    return NULL;
}

void cz_tokens_free(cz_tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++) {
        free_token(tokens->items[i]);
    }
    cz_array_free(tokens);
}
