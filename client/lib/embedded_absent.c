/* In place of embedded.c, for a client-only build. */
#include "client/lib/channel.h"

cz_status cz_embedded_open(uint32_t workers, const cz_channel_listener *listener, cz_channel **channel,
                           cz_error *error)
{
    (void)workers;
    (void)listener;
    (void)channel;
    return cz_fail(error, CZ_ERROR_UNSUPPORTED,
                   "this client-only libcollizone has no embedded service; give the URL of one that "
                   "\"collizone serve\" runs");
}
