#include "client/cli/answering.h"

#include <inttypes.h>
#include <jansson.h>

#include "client/cli/salvage.h"

enum {
    BATCH_BYTES = 2 * 1024 * 1024,
    MOST_LOGGED = 10
};

static cz_status add_line(cz_answering *work, const cz_text_line *line, cz_error *error)
{
    cz_asked_line *made = work->lines + work->line_count++;
    *made = (cz_asked_line){.number = line->number};
    work->bytes += line->size;
    cz_status status = work->read(work, line, &made->name, error);
    if (status != CZ_OK) {
        made->name = made->name ? made->name : cz_salvage_name(line, &work->arena);
        CZ_NEED(status != CZ_ERROR_MEMORY &&
                (made->problem = cz_arena_copy_text(&work->arena, error->message)));
    }
    return CZ_OK;
}

void cz_answering_write_problem(cz_answering *work, const cz_asked_line *line, const char *problem)
{
    if (work->bad_lines++ < MOST_LOGGED) {
        cz_command_say("%s", problem);
    }
    json_t *as_utf8 = json_string(problem); /* the file's own name may not be */
    cz_output_string(work->output, "{\"name\":", line->name);
    cz_output_string(work->output, ",\"error\":", as_utf8 ? problem : "the line is not a valid query");
    cz_output_whole(work->output, ",\"line\":", line->number);
    cz_output_text(work->output, "}\n");
    json_decref(as_utf8);
}

static cz_status answer_all(cz_answering *work, cz_error *error)
{
    for (;;) {
        cz_text_line line;
        cz_status status = cz_text_input_next(&work->input, work->line_count == 0, &line, error);
        if (status != CZ_OK) {
            work->unreadable = true;
            return status;
        }
        if (line.text) {
            CZ_TRY(add_line(work, &line, error));
        }
        if (!line.text || work->line_count == CZ_BATCH_LINES || work->bytes >= BATCH_BYTES) {
            CZ_TRY(work->answer(work, error));
            cz_arena_free(&work->arena);
            work->line_count = work->bytes = 0;
            CZ_TRY(cz_output_flush(work->output, error));
        }
        if (!line.text && work->input.ended) {
            return CZ_OK;
        }
    }
}

static int carry_out(cz_answering *work, const char *path, cz_connection *connection)
{
    cz_error error;
    if (cz_output_open("-", &work->output, &error) != CZ_OK) {
        return cz_command_fail(&error);
    }
    if (cz_output_overwrites(work->output, path)) {
        cz_command_say("writing standard output would overwrite the input %s", work->input.file);
        return CZ_EXIT_USAGE;
    }
    int status = cz_connection_open(connection, work->command, &work->service);
    if (status != CZ_EXIT_DONE) {
        return status;
    }
    if (answer_all(work, &error) != CZ_OK) {
        return work->unreadable ? cz_command_refuse(&error) : cz_command_fail(&error);
    }
    if (work->bad_lines > MOST_LOGGED) {
        cz_command_say("%" PRIu64 " bad lines in all; the output has an error for each", work->bad_lines);
    }
    return work->bad_lines ? CZ_EXIT_USAGE : CZ_EXIT_DONE;
}

int cz_answering_run(cz_answering *work, const char *path, cz_connection *connection)
{
    cz_error error;
    if (cz_text_input_open(&work->input, path, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    int status = carry_out(work, path, connection);
    cz_service_close(work->service);
    cz_output_close(work->output, NULL);
    cz_text_input_close(&work->input);
    cz_arena_free(&work->arena);
    return status;
}
