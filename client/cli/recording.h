/* Exports and recordings as files. */
#ifndef CZ_CLI_RECORDING_H
#define CZ_CLI_RECORDING_H

#include <collizone/export.h>

#include "client/cli/output.h"
#include "proto/text/input.h"

/* Start with only `output` set. With none, the calls do nothing. */
typedef struct cz_recording {
    cz_output *output;
    bool started;
    uint64_t ticks; /* whose reports it has */
    double flushed; /* when */
} cz_recording;

/* An older file gives way only once the world is in the new one. */
cz_status cz_recording_start(cz_recording *recording, cz_world *world, cz_error *error);
cz_status cz_recording_add(cz_recording *recording, cz_world *world, const cz_report *report,
                           cz_error *error);

/* Does nothing unless it has been started, and not yet ended. */
cz_status cz_recording_end(cz_recording *recording, cz_world *world, cz_error *error);

typedef struct cz_export_file {
    cz_text_input input;
    const void *bytes;
    size_t size;
    bool opened, mapped;
    cz_export_info info;
} cz_export_file;

/* Checks all of it. The path "-" is standard input. Close it even after a failure. */
cz_status cz_export_file_open(cz_export_file *file, const char *path, cz_error *error);
void cz_export_file_close(cz_export_file *file);

#endif
