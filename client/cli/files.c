#include "client/cli/files.h"

#include <unistd.h>

#include "client/cli/clearances.h"
#include "client/cli/lines.h"

static const char *const options[CZ_FILES] = {"contacts", "loads", "gaps", "poses", "record"};

cz_status cz_files_open(cz_files *files, cz_error *error)
{
    cz_output *standard = NULL;
    cz_output **outputs = files->outputs;
    for (size_t i = 0; i < CZ_FILES; i++) {
        if (!files->paths[i]) {
            continue;
        }
        if (standard && i != CZ_FILE_RECORD && strcmp(files->paths[i], "-") == 0) {
            outputs[i] = standard; /* two buffers would cut into each other's lines */
            continue;
        }
        CZ_TRY(cz_output_open(files->paths[i], &outputs[i], error));
        standard = outputs[i]->standard ? outputs[i] : standard;
        for (size_t other = 0; other < i; other++) {
            if (outputs[other] && cz_output_shares(outputs[other], outputs[i]->descriptor)) {
                return cz_fail(error, CZ_ERROR_INVALID, "--%s and --%s name the same file, %s",
                               options[other], options[i], outputs[i]->name);
            }
        }
    }
    if (outputs[CZ_FILE_RECORD] && isatty(outputs[CZ_FILE_RECORD]->descriptor)) {
        return cz_fail(error, CZ_ERROR_INVALID, "a recording is not text; name a file for it");
    }
    return CZ_OK;
}

cz_status cz_files_spare(const cz_files *files, const char *input, cz_error *error)
{
    for (size_t i = 0; input && i < CZ_FILES; i++) {
        if (files->outputs[i] && cz_output_overwrites(files->outputs[i], input)) {
            return cz_fail(error, CZ_ERROR_INVALID, "writing %s would overwrite the input %s",
                           files->outputs[i]->name, input);
        }
    }
    return CZ_OK;
}

bool cz_files_take_stdout(const cz_files *files)
{
    bool taken = false;
    for (size_t i = 0; i < CZ_FILES; i++) {
        taken |= files->outputs[i] && cz_output_shares(files->outputs[i], STDOUT_FILENO);
    }
    return taken;
}

cz_status cz_files_start(cz_files *files, cz_error *error)
{
    for (size_t i = 0; i < CZ_FILE_RECORD; i++) {
        CZ_TRY(cz_output_start(files->outputs[i], error));
    }
    return CZ_OK;
}

void cz_files_write(cz_files *files, const cz_world *world, const cz_report *report)
{
    if (files->outputs[CZ_FILE_CONTACTS]) {
        cz_write_contacts(files->outputs[CZ_FILE_CONTACTS], world, report);
    }
    if (files->outputs[CZ_FILE_GAPS]) {
        cz_write_gaps(files->outputs[CZ_FILE_GAPS], report);
    }
    if (files->outputs[CZ_FILE_LOADS]) {
        cz_write_loads(files->outputs[CZ_FILE_LOADS], world, report);
    }
}

cz_status cz_files_check(const cz_files *files, cz_error *error)
{
    for (size_t i = 0; i < CZ_FILES; i++) {
        CZ_TRY(cz_output_check(files->outputs[i], error));
    }
    return CZ_OK;
}

cz_status cz_files_flush(cz_files *files, cz_error *error)
{
    for (size_t i = 0; i < CZ_FILES; i++) {
        CZ_TRY(cz_output_flush(files->outputs[i], error));
    }
    return CZ_OK;
}

cz_status cz_files_close(cz_files *files, cz_error *error)
{
    cz_status status = CZ_OK;
    for (size_t i = 0; i < CZ_FILES; i++) {
        cz_output *output = files->outputs[i];
        for (size_t same = i; same < CZ_FILES; same++) {
            files->outputs[same] = files->outputs[same] == output ? NULL : files->outputs[same];
        }
        cz_status closed = cz_output_close(output, status == CZ_OK ? error : NULL);
        status = status == CZ_OK ? closed : status;
    }
    return status;
}
