/* How requests reach a coordinator: in this process, or over the network. */
#ifndef CZ_CLIENT_LIB_CHANNEL_H
#define CZ_CLIENT_LIB_CHANNEL_H

#include <collizone/service.h>

#include "proto/message.h"

/* Each request that was sent gets exactly one of these, on a thread of the channel's, unless it closes. */
typedef struct cz_channel_listener {
    void *context;
    void (*replied)(void *context, uint64_t request_id, cz_message *reply); /* retains what it keeps */
    void (*failed)(void *context, uint64_t request_id, const cz_error *error);
} cz_channel_listener;

typedef struct cz_channel cz_channel;
struct cz_channel {
    /* From any thread, without waiting. Retains the request. One thread's requests arrive in order. */
    cz_status (*send)(cz_channel *channel, cz_message *request, cz_error *error);
    /* Frees the channel. No callback runs once this has returned. */
    void (*close)(cz_channel *channel);
    atomic_uint_least64_t bytes_sent, bytes_received;
    atomic_bool disconnected;
};

cz_status cz_embedded_open(uint32_t workers, const cz_channel_listener *listener, cz_channel **channel,
                           cz_error *error);

cz_status cz_remote_open(const cz_service_def *def, const cz_channel_listener *listener, cz_channel **channel,
                         cz_error *error);

#endif
