/* Tokens, and the file that holds their hashes. proto/tokens.proto has its form. */
#ifndef CZ_DAEMON_TOKENS_H
#define CZ_DAEMON_TOKENS_H

#include "proto/grant.h"
#include "proto/net/credentials.h"
#include "proto/net/secret.h"

enum {
    CZ_MAX_TOKENS = 10 * 1000 /* each new connection looks through all */
};

typedef struct cz_token {
    cz_grant grant;
    cz_secret hash;
    const char *name; /* empty if it has none */
    uint64_t line;
    cz_message *source; /* holds the names */
    atomic_bool revoked;
} cz_token;

typedef CZ_ARRAY(cz_token *) cz_tokens;

cz_token_text cz_token_draw(void);

/* Of a token as it was typed or saved. */
cz_secret cz_token_hash(cz_span text);

/* Whether a grant and a name may stand in the file. */
cz_status cz_token_check(const cz_grant *grant, const char *name, cz_error *error);

/* A token's line, without the newline, for free(). NULL when memory has run out. */
char *cz_token_spell(const cz_grant *grant, const char *name, const cz_secret *hash);

/* Appends the file's tokens. Free them even if this fails. */
cz_status cz_tokens_read(const char *path, cz_tokens *tokens, cz_error *error);

cz_token *cz_tokens_find(const cz_tokens *tokens, const cz_secret *hash);

void cz_tokens_free(cz_tokens *tokens);

#endif
