/* A world's shapes, as definitions, and its named layers. */
#ifndef CZ_COORDINATOR_CATALOG_H
#define CZ_COORDINATOR_CATALOG_H

#include "proto/shape.h"
#include "server/base/id_map.h"

typedef struct cz_shape_record {
    cz_id id;
    cz_pb_shape *shape;
    cz_message *request; /* owns the shape */
    cz_girth girth;
    uint64_t client; /* that it goes with, or 0 */
    uint32_t users;
    bool removed; /* but edits that wait, or that a replay needs, may still name it */
} cz_shape_record;

typedef struct cz_catalog {
    CZ_ARRAY(cz_shape_record) shapes;
    cz_id_map index_of_id;
    cz_id last_id;
    cz_id last_sent; /* the world's workers have the shapes up to this */
    cz_words removed;
    size_t spent;            /* so many of those are named by no edit that the workers may yet be given */
    CZ_ARRAY(char *) layers; /* by bit, after the default one */
} cz_catalog;

/* Makes room for `count` more. */
cz_status cz_catalog_make_room(cz_catalog *catalog, size_t count, uint64_t max_shapes, cz_error *error);

/* There is room. It retains the shape's owner. */
cz_shape_record *cz_catalog_put(cz_catalog *catalog, cz_id id, cz_pb_shape *shape, cz_message *owner);

cz_status cz_catalog_remove(cz_catalog *catalog, const cz_pb_ids *ids, cz_error *error);

/* NULL for a shape that is unknown or removed. */
cz_shape_record *cz_catalog_find(const cz_catalog *catalog, cz_id id);

/* Fills a NewShapes note with those after the id `after`. False when memory has run out. */
bool cz_catalog_write(const cz_catalog *catalog, cz_id after, cz_message *note);

/* Once a command has told the workers of them. */
void cz_catalog_forget_spent(cz_catalog *catalog);

/* Fills `bits`, which has room, with each name's bit. */
cz_status cz_catalog_layers(cz_catalog *catalog, const cz_pb_names *names, cz_pb_ids *bits, cz_error *error);

/* From the lowest bit up. NULL when memory has run out. */
cz_pb_names *cz_catalog_layer_names(const cz_catalog *catalog, cz_message *message);

void cz_catalog_free(cz_catalog *catalog);

#endif
