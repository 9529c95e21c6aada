/* A queue between threads. */
#ifndef CZ_HOST_MAILBOX_H
#define CZ_HOST_MAILBOX_H

#include <uv.h>

#include "proto/grant.h"
#include "proto/outbox.h"
#include "server/host/watchdog.h"

typedef enum cz_letter_kind {
    CZ_LETTER_NOTE,
    CZ_LETTER_REQUEST,
    CZ_LETTER_DISCONNECTED,
    CZ_LETTER_JOB,
    CZ_LETTER_LOG
} cz_letter_kind;

/* Owns its message, job and text. */
typedef struct cz_letter {
    struct cz_letter *next;
    cz_letter_kind kind;
    cz_node from;
    uint64_t connection, ticket;
    const cz_grant *grant;
    cz_message *message;
    cz_job *job;
    cz_log_level level;
    char *text;
} cz_letter;

typedef struct cz_mailbox {
    uv_mutex_t lock;
    uv_cond_t filled;
    cz_letter *first, *last;
    bool closed;
    cz_progress progress; /* posting counts what is given, and the reader what is done */
} cz_mailbox;

/* A copy on the heap, which retains the message. NULL when memory has run out. */
cz_letter *cz_letter_create(cz_letter letter);
void cz_letter_free(cz_letter *letter);

#define CZ_MAILBOX_INIT                                                                                      \
    {                                                                                                        \
        .lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER                                \
    }

/* Takes the letter. */
void cz_mailbox_post(cz_mailbox *mailbox, cz_letter *letter);

/* The oldest letter. NULL once the mailbox is closed, or if it is empty and `wait` is false. */
cz_letter *cz_mailbox_take(cz_mailbox *mailbox, bool wait);

void cz_mailbox_close(cz_mailbox *mailbox);
void cz_mailbox_free(cz_mailbox *mailbox);

#endif
