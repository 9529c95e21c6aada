#ifndef CZ_CLIENT_LIB_MONITOR_H
#define CZ_CLIENT_LIB_MONITOR_H

#include <collizone/monitor.h>

#include "proto/message.h"

cz_status cz_write_monitor(cz_message *request, const cz_monitor_def *given, cz_pb_monitor **part,
                           cz_error *error);

#endif
