/* A list of messages, each with a reference of its own. */
#ifndef CZ_COORDINATOR_MESSAGES_H
#define CZ_COORDINATOR_MESSAGES_H

#include "proto/message.h"

typedef CZ_ARRAY(cz_message *) cz_messages;

/* Retains the message. False when memory has run out. */
static inline bool cz_messages_add(cz_messages *messages, cz_message *message)
{
    return cz_array_push(messages, cz_message_retain(message));
}

static inline void cz_messages_clear(cz_messages *messages)
{
    while (messages->count) {
        cz_message_release(messages->items[--messages->count]);
    }
}

static inline void cz_messages_free(cz_messages *messages)
{
    cz_messages_clear(messages);
    cz_array_free(messages);
}

#endif
