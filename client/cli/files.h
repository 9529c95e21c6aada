/* The files that a run or a replay writes. */
#ifndef CZ_CLI_FILES_H
#define CZ_CLI_FILES_H

#include <collizone/world.h>

#include "client/cli/output.h"

enum {
    CZ_FILE_CONTACTS,
    CZ_FILE_LOADS,
    CZ_FILE_GAPS,
    CZ_FILE_POSES,
    CZ_FILE_RECORD, /* the one that is not lines */
    CZ_FILES
};

/* Start with only the paths set. Either may be NULL. */
typedef struct cz_files {
    const char *paths[CZ_FILES];
    cz_output *outputs[CZ_FILES]; /* those that go to standard output are one and the same */
} cz_files;

/* Close them even after a failure. */
cz_status cz_files_open(cz_files *files, cz_error *error);

/* Refuses a file that is also that input, which may be NULL. */
cz_status cz_files_spare(const cz_files *files, const char *input, cz_error *error);

bool cz_files_take_stdout(const cz_files *files);

/* Empties those of lines. */
cz_status cz_files_start(cz_files *files, cz_error *error);

/* The contacts, the loads and the gaps. */
void cz_files_write(cz_files *files, const cz_world *world, const cz_report *report);

cz_status cz_files_check(const cz_files *files, cz_error *error);
cz_status cz_files_flush(cz_files *files, cz_error *error);
cz_status cz_files_close(cz_files *files, cz_error *error);

#endif
