/* A cluster on this machine: a coordinator and worker processes of this executable, on free loopback ports.
 */
#ifndef CZ_LOAD_LOCAL_H
#define CZ_LOAD_LOCAL_H

#include <collizone/types.h>
#include <stdio.h>
#include <sys/types.h>

enum {
    CZ_LOAD_MAX_PROCESSES = 16 /* of workers; every process dials every other, so more workers share them */
};

typedef struct cz_load_local {
    char url[64];
    pid_t children[1 + CZ_LOAD_MAX_PROCESSES];
    size_t count;
    FILE *log; /* of them all */
} cz_load_local;

/* Call on the main thread, before dialling anything. The kernel kills the children when that thread ends.
 * Stop it even if it fails. */
cz_status cz_load_local_start(cz_load_local *local, uint32_t workers, double timeout, cz_error *error);

/* Copies the warnings and errors of the children's log to `complaints`, unless that is NULL. */
void cz_load_local_stop(cz_load_local *local, FILE *complaints);

#endif
