/* Temporary files. */
#ifndef CZ_BASE_SCRATCH_H
#define CZ_BASE_SCRATCH_H

#include <stdio.h>

/* A file with no name, for reading and writing. NULL with errno set if it fails. Either way `folder` is set
 * to where it was to be, which TMPDIR chooses. */
FILE *cz_scratch_open(const char **folder);

#endif
