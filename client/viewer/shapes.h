/* The shapes that a page has been sent. */
#ifndef CZ_VIEWER_SHAPES_H
#define CZ_VIEWER_SHAPES_H

#include <collizone/collizone.h>

#include "server/base/array.h"
#include "server/base/id_map.h"
#include "server/daemon/websocket.h"

/* A zeroed one is empty. */
typedef struct cz_sent_shapes {
    cz_id_map types; /* 0 for one that was removed, or sent as a box */
    bool has_mesh;
} cz_sent_shapes;

/* Sends those that the page lacks. `ids` may repeat. */
cz_status cz_shapes_send(cz_sent_shapes *sent, cz_world *world, const cz_words *ids, cz_websocket *socket,
                         cz_error *error);

#endif
