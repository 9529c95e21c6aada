#include "client/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/digits.h"
#include "client/cli/interrupt.h"
#include "server/base/memory.h"

cz_status cz_output_open_standard(int descriptor, cz_output **output, cz_error *error)
{
    *output = cz_allocate(1, sizeof **output);
    CZ_NEED(*output);
    (*output)->name = descriptor == STDOUT_FILENO ? "standard output" : "standard error";
    (*output)->descriptor = descriptor;
    (*output)->standard = true;
    return CZ_OK;
}

cz_status cz_output_open(const char *path, cz_output **output, cz_error *error)
{
    if (strcmp(path, "-") == 0) {
        return cz_output_open_standard(STDOUT_FILENO, output, error);
    }
    cz_output *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->name = path;
    made->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE);
    made->created = made->descriptor >= 0;
    if (!made->created && errno == EEXIST) {
        made->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_CREAT, DEFFILEMODE);
    }
    if (made->descriptor < 0) {
        made->failure = errno;
        cz_output_check(made, error);
        cz_free(made);
        return CZ_ERROR_IO;
    }
    *output = made;
    return CZ_OK;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool cz_output_overwrites(const cz_output *output, const char *path)
{
    struct stat ours;
    struct stat theirs;
    return fstat(output->descriptor, &ours) == 0 && S_ISREG(ours.st_mode) &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &theirs) : stat(path, &theirs)) == 0 &&
           is_same_file(&ours, &theirs);
}

bool cz_output_shares(const cz_output *output, int descriptor)
{
    struct stat ours;
    struct stat theirs;
    return output->descriptor == descriptor ||
           (fstat(output->descriptor, &ours) == 0 && fstat(descriptor, &theirs) == 0 &&
            !S_ISCHR(ours.st_mode) && is_same_file(&ours, &theirs));
}

cz_status cz_output_check(const cz_output *output, cz_error *error)
{
    if (output && output->failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot write %s: %s", output->name, strerror(output->failure));
    }
    return CZ_OK;
}

cz_status cz_output_start(cz_output *output, cz_error *error)
{
    struct stat facts;
    if (output && !output->standard) {
        output->created = false;
        if (fstat(output->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) &&
            ftruncate(output->descriptor, 0) != 0) {
            output->failure = errno;
        }
    }
    return cz_output_check(output, error);
}

cz_status cz_output_flush(cz_output *output, cz_error *error)
{
    if (!output) {
        return CZ_OK;
    }
    for (size_t done = 0; done < output->used && !output->failure;) {
        ssize_t written = write(output->descriptor, output->buffer + done, output->used - done);
        done += written > 0 ? (size_t)written : 0;
        if (written < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1, -1);
        } else if (written < 0 && errno != EINTR) {
            output->failure = errno;
        }
        /* A reader that has stalled must not keep an interrupted command alive. */
        if (done < output->used && cz_interruption()) {
            output->failure = EINTR;
        }
    }
    output->used = 0;
    return cz_output_check(output, error);
}

static bool is_regular(const cz_output *output, struct stat *facts)
{
    return fstat(output->descriptor, facts) == 0 && S_ISREG(facts->st_mode);
}

cz_status cz_output_sync(cz_output *output, cz_error *error)
{
    struct stat facts;
    CZ_TRY(cz_output_flush(output, error));
    if (is_regular(output, &facts) && fsync(output->descriptor) != 0) {
        output->failure = errno;
    }
    return cz_output_check(output, error);
}

/* Spoils the path. Not every file system can do it. */
static void sync_folder_of(char *path)
{
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

cz_status cz_output_replace(cz_output *output, const void *bytes, size_t size, cz_error *error)
{
    struct stat facts;
    char path[PATH_MAX];
    if (output->standard || !is_regular(output, &facts) || !realpath(output->name, path)) {
        cz_output_bytes(output, bytes, size);
        return cz_output_flush(output, error);
    }
    char draft[PATH_MAX + sizeof "/.collizone-XXXXXX"];
    snprintf(draft, sizeof draft, "%.*s/.collizone-XXXXXX", (int)(strrchr(path, '/') - path), path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0) {
        output->failure = errno;
        return cz_output_check(output, error);
    }
    close(output->descriptor);
    output->descriptor = descriptor;
    fchmod(descriptor, facts.st_mode & ACCESSPERMS);
    cz_output_bytes(output, bytes, size);
    if (cz_output_sync(output, NULL) == CZ_OK && rename(draft, path) != 0) {
        output->failure = errno;
    }
    if (output->failure) {
        unlink(draft);
    } else {
        output->created = false;
        sync_folder_of(path);
    }
    return cz_output_check(output, error);
}

cz_status cz_output_close(cz_output *output, cz_error *error)
{
    if (!output) {
        return CZ_OK;
    }
    cz_output_flush(output, NULL);
    if (!output->standard && close(output->descriptor) != 0 && !output->failure) {
        output->failure = errno;
    }
    if (output->created) {
        unlink(output->name);
    }
    cz_status status = cz_output_check(output, error);
    cz_free(output);
    return status;
}

static char *make_room(cz_output *output, size_t size)
{
    if (size > sizeof output->buffer - output->used) {
        cz_output_flush(output, NULL);
    }
    return output->buffer + output->used;
}

void cz_output_bytes(cz_output *output, const char *bytes, size_t size)
{
    while (size > 0) {
        size_t piece = CZ_MIN(size, sizeof output->buffer);
        memcpy(make_room(output, piece), bytes, piece);
        output->used += piece;
        bytes += piece;
        size -= piece;
    }
}

void cz_output_whole(cz_output *output, const char *before, uint64_t value)
{
    cz_output_text(output, before);
    output->used = (size_t)(cz_digits_of_whole(make_room(output, CZ_MAX_DIGITS), value) - output->buffer);
}

void cz_output_number(cz_output *output, const char *before, double value)
{
    cz_output_text(output, before);
    if (!isfinite(value)) {
        cz_output_text(output, "null");
    } else if (value == 0 && signbit(value)) {
        cz_output_text(output, "-0.0"); /* many readers take "-0" for the integer 0 */
    } else {
        output->used =
            (size_t)(cz_digits_of_double(make_room(output, CZ_MAX_DIGITS), value) - output->buffer);
    }
}

void cz_output_numbers(cz_output *output, const char *before, const double *values, size_t count)
{
    cz_output_text(output, before);
    for (size_t i = 0; i < count; i++) {
        cz_output_number(output, i ? "," : "[", values[i]);
    }
    cz_output_text(output, "]");
}

void cz_output_string(cz_output *output, const char *before, const char *text)
{
    cz_output_text(output, before);
    cz_output_text(output, text ? "\"" : "null");
    for (const char *at = text; at && *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f) {
            char escape[sizeof "\\u0000"];
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)*at);
            cz_output_text(output, escape);
        } else {
            cz_output_text(output, *at == '"' || *at == '\\' ? "\\" : "");
            cz_output_bytes(output, at, 1);
        }
    }
    cz_output_text(output, text ? "\"" : "");
}
