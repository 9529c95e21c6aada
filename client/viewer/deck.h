/* Pause, step and play. A lockstep world waits for every driver, so a deck is a driver that asks for ticks
 * only as its keys say. All pages that watch a world share one, and it lets go with the last that may write.
 */
#ifndef CZ_VIEWER_DECK_H
#define CZ_VIEWER_DECK_H

#include <sys/queue.h>

#include "client/viewer/viewer.h"
#include "proto/net/credentials.h"
#include "proto/net/monitor.h"

typedef struct cz_deck cz_deck;

typedef struct cz_decks {
    const cz_viewer_def *viewer;
    cz_monitor monitor;
    LIST_HEAD(, cz_deck) all;
} cz_decks;

typedef enum cz_deck_key {
    CZ_DECK_PAUSE,
    CZ_DECK_STEP,
    CZ_DECK_PLAY
} cz_deck_key;

typedef struct cz_deck_state {
    bool engaged; /* it drives the world, or is about to */
    bool paused;
    double speed; /* against the wall clock, while it plays */
    uint64_t failures;
    cz_error failure; /* the last, which disengaged it */
} cz_deck_state;

/* Why such a page cannot pause such a world, or NULL if it can. */
const char *cz_deck_hindrance(const cz_grant *grant, const cz_world_def *settings);

/* NULL when memory has run out. */
cz_deck *cz_deck_join(cz_decks *decks, const char *world, bool writer);

/* Accepts NULL. */
void cz_deck_leave(cz_deck *deck, bool writer);

/* A deck that this engages uses the token. `speed` is for CZ_DECK_PLAY. */
cz_status cz_deck_press(cz_deck *deck, const cz_token_text *token, cz_deck_key key, double speed,
                        cz_error *error);

cz_deck_state cz_deck_look(cz_deck *deck);

#endif
