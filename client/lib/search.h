/* What every kind of search has. */
#ifndef CZ_CLIENT_LIB_SEARCH_H
#define CZ_CLIENT_LIB_SEARCH_H

#include <collizone/search.h>

#include "proto/message.h"

/* A NULL filter takes the defaults. */
cz_status cz_write_filter(cz_message *message, cz_pb_search *search, const cz_filter_def *given,
                          cz_error *error);

#endif
