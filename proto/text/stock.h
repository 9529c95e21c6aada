/* Gathers the shapes of a file, so that each is kept, and each mesh file read, once. */
#ifndef CZ_PROTO_TEXT_STOCK_H
#define CZ_PROTO_TEXT_STOCK_H

#include "proto/text/index.h"
#include "proto/text/shapes.h"

typedef struct cz_stocked {
    cz_shape_def def;
    uint32_t place; /* in the list, or CZ_NONE while it is only a part */
} cz_stocked;

/* Start with the first five set. */
typedef struct cz_stock {
    const char *path; /* of the file, beside which its meshes are */
    const char *file; /* its name in errors */
    cz_arena *arena;  /* for what the definitions point to */
    /* The surface must outlast the stock, and `path` need not. */
    cz_status (*load)(void *context, const char *path, bool unjoined, cz_surface *surface, cz_error *error);
    void *context;
    /* Optional. What the definition points to must outlast the stock. */
    cz_status (*read_cavity)(void *context, cz_source source, cz_shape_def *def);

    CZ_ARRAY(cz_shape_def) list; /* the shapes that have been asked for */
    CZ_ARRAY(cz_stocked) shapes;
    cz_text_index by_name, by_content;
    cz_id_map by_part;
    cz_arena keys;
    CZ_ARRAY(cz_surface) surfaces;
    cz_text_index surfaces_by_path;
    cz_arena paths;
} cz_stock;

/* The path of a file that another names. NULL when memory has run out. */
char *cz_text_path_beside(cz_arena *arena, const char *path, const char *name);

/* The place in the list of a shape that is named or spelled out. */
cz_status cz_stock_find(cz_stock *stock, const cz_file_shape *shape, uint32_t *place, cz_error *error);

/* The same, and gives it a name, which is not copied. */
cz_status cz_stock_name(cz_stock *stock, const char *name, const cz_file_shape *shape, uint32_t *place,
                        cz_error *error);

/* Before the message that the shapes came from is released, if others follow. */
void cz_stock_end_message(cz_stock *stock);

/* Forgets the shapes, and keeps the surfaces. */
void cz_stock_clear(cz_stock *stock);

void cz_stock_free(cz_stock *stock);

#endif
