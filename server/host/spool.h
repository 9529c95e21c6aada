/* Copies of messages whose long columns lie in temporary files. Those are mapped, so a copy is read like any
 * message, but until then it costs only pages of the system's cache, which can be given up to the disk. */
#ifndef CZ_HOST_SPOOL_H
#define CZ_HOST_SPOOL_H

#include "proto/message.h"

/* Sets `copy` to NULL if the message is too small to be worth a file, or has one. The columns of a copy are
 * read-only. */
cz_status cz_spool(const cz_message *message, cz_message **copy, cz_error *error);

#endif
