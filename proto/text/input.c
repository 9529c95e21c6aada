#include "proto/text/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024
};

const char *cz_text_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

size_t cz_text_mark_size(const char *text, size_t size)
{
    static const char mark[] = "\xef\xbb\xbf";
    return size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

static cz_status fail_to_read(const char *file, cz_error *error)
{
    int cause = errno;
    cz_status code = cause == ENOENT ? CZ_ERROR_NOT_FOUND : CZ_ERROR_IO;
    return cz_fail(error, code, "cannot read %s: %s", file, strerror(cause));
}

cz_status cz_text_input_open(cz_text_input *input, const char *path, cz_error *error)
{
    *input = (cz_text_input){.file = cz_text_file_name(path)};
    input->descriptor =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    return input->descriptor < 0 ? fail_to_read(input->file, error) : CZ_OK;
}

void cz_text_input_close(cz_text_input *input)
{
    close(input->descriptor);
    cz_array_free(&input->bytes);
}

static bool is_readable(const cz_text_input *input, int milliseconds)
{
    return poll(&(struct pollfd){.fd = input->descriptor, .events = POLLIN}, 1, milliseconds) > 0;
}

static cz_status read_more(cz_text_input *input, cz_error *error)
{
    if (input->start) {
        input->bytes.count -= input->start;
        input->searched -= input->start;
        memmove(input->bytes.items, input->bytes.items + input->start, input->bytes.count);
        input->start = 0;
    }
    if (input->bytes.count > CZ_TEXT_MAX_BYTES) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, input->file, input->lines + 1, "longer than %d bytes",
                            CZ_TEXT_MAX_BYTES);
    }
    CZ_NEED(cz_array_reserve(&input->bytes, input->bytes.count + READ_BYTES));
    ssize_t got = read(input->descriptor, input->bytes.items + input->bytes.count, READ_BYTES);
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) {
        is_readable(input, -1);
        return CZ_OK;
    }
    if (got < 0) {
        return fail_to_read(input->file, error);
    }
    input->bytes.count += (size_t)got;
    input->ended = got == 0;
    return CZ_OK;
}

cz_status cz_text_input_read_all(cz_text_input *input, cz_error *error)
{
    while (!input->ended) {
        CZ_TRY(read_more(input, error));
    }
    return CZ_OK;
}

/* Takes a line that has arrived whole. */
static bool take_line(cz_text_input *input, cz_text_line *line)
{
    if (input->start == input->bytes.count) {
        return false;
    }
    const char *bytes = input->bytes.items;
    const char *newline = memchr(bytes + input->searched, '\n', input->bytes.count - input->searched);
    input->searched = newline ? (size_t)(newline - bytes) + 1 : input->bytes.count;
    if (!newline && !input->ended) {
        return false;
    }
    *line = (cz_text_line){bytes + input->start, input->searched - input->start, input->file, ++input->lines};
    input->start = input->searched;
    size_t mark = cz_text_mark_size(line->text, line->size);
    line->text += mark;
    line->size -= mark;
    while (line->size && line->text[line->size - 1] && strchr(" \t\r\n", line->text[line->size - 1])) {
        line->size--;
    }
    return true;
}

cz_status cz_text_input_next(cz_text_input *input, bool wait, cz_text_line *line, cz_error *error)
{
    for (;;) {
        if (take_line(input, line)) {
            if (line->size) {
                return CZ_OK;
            }
        } else if (input->ended || (!wait && !is_readable(input, 0))) {
            *line = (cz_text_line){0};
            return CZ_OK;
        } else {
            CZ_TRY(read_more(input, error));
        }
    }
}
