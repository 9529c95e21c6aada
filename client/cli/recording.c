#include "client/cli/recording.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/seconds.h"

/* So much of a recording is lost if its process is killed. */
#define FLUSH_SECONDS 0.1

cz_status cz_recording_start(cz_recording *recording, cz_world *world, cz_error *error)
{
    if (!recording->output) {
        return CZ_OK;
    }
    cz_bytes *bytes = NULL;
    CZ_TRY(cz_world_record_start(world, &bytes, error));
    cz_status status =
        cz_output_replace(recording->output, cz_bytes_data(bytes), cz_bytes_size(bytes), error);
    cz_bytes_free(bytes);
    recording->started = status == CZ_OK;
    return status;
}

static void append(cz_recording *recording, cz_bytes *bytes)
{
    cz_output_bytes(recording->output, cz_bytes_data(bytes), cz_bytes_size(bytes));
    cz_bytes_free(bytes);
}

cz_status cz_recording_add(cz_recording *recording, cz_world *world, const cz_report *report, cz_error *error)
{
    if (!recording->started) {
        return CZ_OK;
    }
    cz_bytes *bytes = NULL;
    cz_status status = cz_world_record_tick(world, report, &bytes, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "the recording ends before tick %" PRIu64 ": ", cz_report_tick(report));
        return status;
    }
    recording->ticks += cz_bytes_size(bytes) > 0;
    append(recording, bytes);
    double now = cz_seconds_now();
    if (now - recording->flushed < FLUSH_SECONDS) {
        return cz_output_check(recording->output, error);
    }
    recording->flushed = now;
    return cz_output_flush(recording->output, error);
}

cz_status cz_recording_end(cz_recording *recording, cz_world *world, cz_error *error)
{
    if (!recording->started) {
        return CZ_OK;
    }
    recording->started = false;
    cz_bytes *bytes = NULL;
    CZ_TRY(cz_world_record_end(world, &bytes, error));
    append(recording, bytes);
    return cz_output_sync(recording->output, error);
}

/* A long recording need not fit in memory, unless it comes through a pipe. */
static cz_status load(cz_export_file *file, cz_error *error)
{
    int descriptor = file->input.descriptor;
    struct stat facts;
    if (fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0) {
        file->size = (size_t)facts.st_size;
        file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        file->mapped = file->bytes != MAP_FAILED;
    }
    if (!file->mapped) {
        CZ_TRY(cz_text_input_read_all(&file->input, error));
        file->bytes = file->input.bytes.items;
        file->size = file->input.bytes.count;
    }
    return CZ_OK;
}

cz_status cz_export_file_open(cz_export_file *file, const char *path, cz_error *error)
{
    *file = (cz_export_file){0};
    CZ_TRY(cz_text_input_open(&file->input, path, error));
    file->opened = true;
    CZ_TRY(load(file, error));
    cz_export_info_init(&file->info, sizeof file->info);
    cz_status status = cz_export_inspect(file->bytes, file->size, &file->info, error);
    if (status != CZ_OK) {
        cz_error_prefix(error, "%s: ", file->input.file);
    }
    return status;
}

void cz_export_file_close(cz_export_file *file)
{
    if (file->mapped) {
        munmap((void *)file->bytes, file->size);
    }
    if (file->opened) {
        cz_text_input_close(&file->input);
    }
}
