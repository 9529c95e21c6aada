#ifndef CZ_CLIENT_LIB_THIN_H
#define CZ_CLIENT_LIB_THIN_H

#include <collizone/thin.h>

#include "proto/message.h"

/* For an edit that pins or unpins. */
cz_status cz_write_pins(cz_message *request, const cz_pin_def *given, cz_pb_edit *edit, cz_error *error);

#endif
