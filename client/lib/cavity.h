#ifndef CZ_LIB_CAVITY_H
#define CZ_LIB_CAVITY_H

#include <collizone/cavity.h>

#include "proto/message.h"

typedef struct cz_enclosing {
    const cz_id *ids;
    size_t count;
    const cz_mobile_def *def;
} cz_enclosing;

cz_status cz_write_enclosure(cz_message *request, const cz_enclosing *given, cz_pb_edit *edit,
                             cz_error *error);
cz_status cz_write_carving(cz_message *request, const cz_carving_def *given, cz_pb_edit *edit,
                           cz_error *error);

#endif
