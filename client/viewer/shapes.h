/* Shapes as a page gets them, each once. */
#ifndef CZ_VIEWER_SHAPES_H
#define CZ_VIEWER_SHAPES_H

#include <collizone/collizone.h>

#include "server/base/array.h"
#include "server/base/id_map.h"
#include "server/daemon/websocket.h"

/* Sends those that are not in the set `sent`, and adds them to it. `ids` may repeat. */
cz_status cz_shapes_send(cz_id_map *sent, cz_world *world, const cz_words *ids, cz_websocket *socket,
                         cz_error *error);

#endif
