/* Checks of callers' arguments. */
#ifndef CZ_CLIENT_LIB_DEFS_H
#define CZ_CLIENT_LIB_DEFS_H

#include <collizone/collizone.h>

#include "server/base/def.h"

/* For a call's arguments: `what` names the one that must not be NULL. */
static inline cz_status cz_need_argument(bool given, const char *what, cz_error *error)
{
    return given ? CZ_OK : cz_fail(error, CZ_ERROR_INVALID, "%s is NULL", what);
}

/* Refuses a batch that is too large before any memory is spent on it. */
cz_status cz_check_batch(const void *array, size_t count, cz_error *error);

#endif
