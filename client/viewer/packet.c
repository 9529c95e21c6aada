#include "client/viewer/packet.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

/* A typed array must start at a multiple of its element's size. */
static size_t aligned(size_t size)
{
    return (size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
}

void *cz_packet_add(cz_packet *packet, json_t *object, const char *name, cz_column_type type, size_t count)
{
    static const struct {
        const char *name;
        size_t size;
    } types[] = {{"u8", 1}, {"u32", 4}, {"f32", 4}, {"f64", 8}};
    size_t at = packet->columns.count;
    size_t size = aligned(count * types[type].size);
    packet->failed |= !cz_array_reserve(&packet->columns, at + size + 1) ||
                      json_object_set_new(object, name,
                                          json_pack("{s:s, s:I, s:I}", "column", types[type].name, "at",
                                                    (json_int_t)at, "count", (json_int_t)count)) != 0;
    if (packet->failed) {
        return NULL;
    }
    packet->columns.count += size;
    return memset(packet->columns.items + at, 0, size);
}

void cz_packet_add_floats(cz_packet *packet, json_t *object, const char *name, const double *values,
                          size_t count)
{
    float *column = cz_packet_add(packet, object, name, CZ_COLUMN_F32, count);
    for (size_t i = 0; column && i < count; i++) {
        column[i] = (float)values[i];
    }
}

cz_status cz_packet_send(cz_packet *packet, json_t *header, cz_websocket *socket, cz_error *error)
{
    char *text = packet->failed ? NULL : json_dumps(header, JSON_COMPACT);
    size_t length = text ? strlen(text) : 0;
    uint32_t prefix = htole32((uint32_t)length);
    size_t start = aligned(sizeof prefix + length);
    size_t size = start + packet->columns.count;
    bool written = text && cz_array_reserve(&packet->columns, size);
    if (written) {
        uint8_t *bytes = packet->columns.items;
        memmove(bytes + start, bytes, packet->columns.count);
        memset(bytes, 0, start);
        memcpy(bytes, &prefix, sizeof prefix);
        memcpy(bytes + sizeof prefix, text, length); /* NOLINT(bugprone-not-null-terminated-result) */
        cz_websocket_send(socket, true, (cz_span){bytes, size});
    }
    free(text);
    json_decref(header);
    cz_array_free(&packet->columns);
    packet->failed = false;
    CZ_NEED(written);
    return CZ_OK;
}

void cz_send_json(cz_websocket *socket, json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    if (text) {
        cz_websocket_send(socket, false, (cz_span){(const uint8_t *)text, strlen(text)});
    } else {
        cz_websocket_interrupt(socket); /* the page then starts afresh */
    }
    free(text);
    json_decref(message);
}

json_t *cz_json_numbers(const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_real(values[i]));
    }
    return list;
}
