/* Messages to a page. A binary one is the length of a JSON header, the header, and then columns of numbers.
 * Where a column belongs, the header has its type, place and length. */
#ifndef CZ_VIEWER_PACKET_H
#define CZ_VIEWER_PACKET_H

#include <jansson.h>

#include "server/daemon/websocket.h"

typedef enum cz_column_type {
    CZ_COLUMN_U8,
    CZ_COLUMN_U32,
    CZ_COLUMN_F32,
    CZ_COLUMN_F64
} cz_column_type;

/* A zeroed one is empty. */
typedef struct cz_packet {
    CZ_ARRAY(uint8_t) columns;
    bool failed; /* for want of memory */
} cz_packet;

/* Adds a zeroed column, as `object`'s member of that name. It lasts until the next is added. NULL when memory
 * has run out. */
void *cz_packet_add(cz_packet *packet, json_t *object, const char *name, cz_column_type type, size_t count);

/* The same, from doubles. */
void cz_packet_add_floats(cz_packet *packet, json_t *object, const char *name, const double *values,
                          size_t count);

/* Both take the JSON, which may be NULL for want of memory. The first empties the packet. */
cz_status cz_packet_send(cz_packet *packet, json_t *header, cz_websocket *socket, cz_error *error);
void cz_send_json(cz_websocket *socket, json_t *message);

json_t *cz_json_numbers(const double *values, size_t count);

#endif
