#ifndef CZ_CLIENT_LIB_DEFORM_H
#define CZ_CLIENT_LIB_DEFORM_H

#include <collizone/world.h>

#include "proto/message.h"

/* The table of an edit that gives bodies vertices. */
cz_status cz_write_deformations(cz_message *request, const cz_deform_def *given, cz_pb_deformations **part,
                                cz_error *error);

#endif
