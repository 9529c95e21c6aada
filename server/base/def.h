/* Callers' definitions, which begin with their size, and may come from an older or a newer header. */
#ifndef CZ_BASE_DEF_H
#define CZ_BASE_DEF_H

#include "server/base/error.h"

/* For a public init call: fills the caller's `size` bytes with the defaults. */
void cz_def_init(void *def, size_t size, const void *defaults, size_t defaults_size);

/* Lays element `index` of the caller's array over `def`, which an init call has filled with defaults. */
cz_status cz_def_read(void *def, const void *array, size_t index, size_t stride, cz_error *error);

#endif
