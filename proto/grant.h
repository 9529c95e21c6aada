/* What the holder of a token may do. docs/security.md has the same for users. */
#ifndef CZ_PROTO_GRANT_H
#define CZ_PROTO_GRANT_H

#include <stddef.h>
#include <stdint.h>

/* Each of the last three may do all that the one before it may. */
typedef enum cz_rank {
    CZ_RANK_WORKER, /* only links */
    CZ_RANK_READ,
    CZ_RANK_WRITE,
    CZ_RANK_ADMIN
} cz_rank;

#define CZ_RANK_NAMES                                                                                        \
    {                                                                                                        \
        "worker", "read", "write", "admin"                                                                   \
    }

typedef struct cz_grant {
    /* The same in every run for one token with one role and set of worlds. 0 where no token is needed. */
    uint64_t identity;
    cz_rank rank;
    size_t world_count; /* 0: every world */
    char **worlds;
} cz_grant;

/* For an embedded service, and one without tokens. */
static const cz_grant cz_full_grant = {.rank = CZ_RANK_ADMIN};

#endif
