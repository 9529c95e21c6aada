/* collizone query. A batch is the lines that have arrived, so a file goes quickly and a pipe never waits. */
#include <jansson.h>

#include "client/cli/connect.h"
#include "client/cli/lines.h"
#include "client/cli/query_line.h"
#include "proto/text/input.h"

enum {
    BATCH_LINES = 4096,
    BATCH_BYTES = 2 * 1024 * 1024,
    MOST_LOGGED = 10
};

typedef struct entry {
    const char *name;    /* or NULL */
    const char *problem; /* NULL for a line that has a pair */
    uint64_t line;
} entry;

typedef struct querying {
    cz_text_input input;
    cz_output *output;
    cz_service *service;
    uint64_t bad_lines;
    bool unreadable;

    entry entries[BATCH_LINES];
    cz_pair_def pairs[BATCH_LINES];
    cz_query_reader reader;
    size_t entry_count, pair_count, bytes;
    cz_arena arena;
} querying;

static void add_pair(querying *q, const cz_query_line *query)
{
    cz_pair_def *pair = q->pairs + q->pair_count++;
    cz_pair_def_init(pair, sizeof *pair);
    pair->shape_a = query->shapes[0];
    pair->shape_b = query->shapes[1];
    pair->pose_a = query->poses[0];
    pair->pose_b = query->poses[1];
}

static cz_status add_line(querying *q, const cz_text_line *line, cz_error *error)
{
    cz_query_line query;
    cz_status status = cz_query_line_read(&q->reader, line, &query, error);
    entry *made = q->entries + q->entry_count++;
    *made = (entry){.name = query.name, .line = line->number};
    q->bytes += line->size;
    if (status == CZ_OK) {
        add_pair(q, &query);
        return CZ_OK;
    }
    CZ_NEED(status != CZ_ERROR_MEMORY && (made->problem = cz_arena_copy_text(&q->arena, error->message)));
    return CZ_OK;
}

static void write_problem(querying *q, const entry *bad, const char *problem)
{
    if (q->bad_lines++ < MOST_LOGGED) {
        cz_command_say("%s", problem);
    }
    json_t *as_utf8 = json_string(problem); /* the file's own name may not be */
    cz_output_string(q->output, "{\"name\":", bad->name);
    cz_output_string(q->output, ",\"error\":", as_utf8 ? problem : "the line is not a valid query");
    cz_output_whole(q->output, ",\"line\":", bad->line);
    cz_output_text(q->output, "}\n");
    json_decref(as_utf8);
}

static void write_answer(querying *q, const entry *asked, const cz_report *answers, size_t row)
{
    const cz_contact_point *point = cz_report_points(answers) + cz_report_point_starts(answers)[row];
    cz_output_string(q->output, "{\"name\":", asked->name);
    cz_output_number(q->output, ",\"distance\":", cz_report_distances(answers)[row]);
    cz_output_numbers(q->output, ",\"normal\":", cz_report_normals(answers) + 3 * row, 3);
    cz_output_numbers(q->output, ",\"point_a\":", point->a, 3);
    cz_output_numbers(q->output, ",\"point_b\":", point->b, 3);
    if (cz_report_flags(answers)[row] & CZ_CONTACT_SITES) {
        cz_write_features(q->output, answers, cz_report_point_starts(answers)[row]);
    }
    cz_write_row_end(q->output, answers, row);
}

static bool is_refusal(cz_status status)
{
    return status == CZ_ERROR_INVALID || status == CZ_ERROR_UNSUPPORTED || status == CZ_ERROR_LIMIT;
}

static cz_status answer_alone(querying *q, const entry *asked, size_t row, cz_error *error)
{
    cz_pair_def pair = q->pairs[row];
    const cz_shape_def *all = q->reader.stock.list.items;
    cz_shape_def shapes[2] = {all[pair.shape_a], all[pair.shape_b]};
    pair.shape_a = 0;
    pair.shape_b = 1;
    cz_report *answer = NULL;
    cz_status status =
        cz_service_query(q->service, shapes, 2, sizeof *shapes, &pair, 1, sizeof pair, &answer, error);
    if (status == CZ_OK) {
        write_answer(q, asked, answer, 0);
        cz_report_free(answer);
    } else if (is_refusal(status)) {
        cz_text_blame(status, q->input.file, asked->line, error);
        write_problem(q, asked, error->message);
    }
    return is_refusal(status) ? CZ_OK : status;
}

/* The service refuses a batch whole, so its pairs are then asked one by one. */
static cz_status answer_batch(querying *q, cz_error *error)
{
    cz_stock *stock = &q->reader.stock;
    cz_report *answers = NULL;
    cz_status status = CZ_OK;
    if (q->pair_count) {
        status = cz_service_query(q->service, stock->list.items, stock->list.count, sizeof(cz_shape_def),
                                  q->pairs, q->pair_count, sizeof *q->pairs, &answers, error);
    }
    bool together = status == CZ_OK;
    status = is_refusal(status) ? CZ_OK : status;
    for (size_t i = 0, row = 0; status == CZ_OK && i < q->entry_count; i++) {
        if (q->entries[i].problem) {
            write_problem(q, q->entries + i, q->entries[i].problem);
        } else if (together) {
            write_answer(q, q->entries + i, answers, row++);
        } else {
            status = answer_alone(q, q->entries + i, row++, error);
        }
    }
    cz_report_free(answers);
    cz_stock_clear(stock);
    cz_arena_free(&q->arena);
    q->entry_count = q->pair_count = q->bytes = 0;
    return status == CZ_OK ? cz_output_flush(q->output, error) : status;
}

static cz_status answer_all(querying *q, cz_error *error)
{
    for (;;) {
        cz_text_line line;
        cz_status status = cz_text_input_next(&q->input, q->entry_count == 0, &line, error);
        if (status != CZ_OK) {
            q->unreadable = true;
            return status;
        }
        if (line.text) {
            CZ_TRY(add_line(q, &line, error));
        }
        if (!line.text || q->entry_count == BATCH_LINES || q->bytes >= BATCH_BYTES) {
            CZ_TRY(answer_batch(q, error));
        }
        if (!line.text && q->input.ended) {
            return CZ_OK;
        }
    }
}

static int carry_out(querying *q, const char *path, cz_connection *connection)
{
    cz_error error;
    if (cz_output_open("-", &q->output, &error) != CZ_OK) {
        return cz_command_fail(&error);
    }
    if (cz_output_overwrites(q->output, path)) {
        cz_command_say("writing standard output would overwrite the input %s", q->input.file);
        return CZ_EXIT_USAGE;
    }
    int status = cz_connection_open(connection, "query", &q->service);
    if (status != CZ_EXIT_DONE) {
        return status;
    }
    if (answer_all(q, &error) != CZ_OK) {
        return q->unreadable ? cz_command_refuse(&error) : cz_command_fail(&error);
    }
    if (q->bad_lines > MOST_LOGGED) {
        cz_command_say("%" PRIu64 " bad lines in all; the output has an error for each", q->bad_lines);
    }
    return q->bad_lines ? CZ_EXIT_USAGE : CZ_EXIT_DONE;
}

int cz_command_query(int argc, const char **argv)
{
    cz_connection connection = {0};
    const cz_option options[] = {
        cz_workers_option(&connection),
        cz_connect_option(&connection),
        cz_timeout_option(&connection),
    };
    const cz_usage usage = {"FILE",
                            "Writes the signed distance, normal and points for each line of FILE, or of\n"
                            "standard input if it is -. A line is a pair of bodies, such as\n\n"
                            "  {\"name\": \"x\", \"a\": {\"shape\": {\"type\": \"sphere\", \"radius\": 1}},\n"
                            "   \"b\": {\"shape\": {\"type\": \"box\", \"size\": [1, 1, 1]}, "
                            "\"position\": [2, 0, 0]}}",
                            options,
                            CZ_COUNT_OF(options),
                            1,
                            1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);

    cz_error error;
    querying *q = cz_allocate(1, sizeof *q);
    if ((q ? cz_text_input_open(&q->input, operands.items[0], &error) : cz_fail_memory(&error)) != CZ_OK) {
        cz_free(q);
        return cz_command_refuse(&error);
    }
    cz_query_reader_init(&q->reader, operands.items[0], &q->arena);
    int status = carry_out(q, operands.items[0], &connection);
    cz_service_close(q->service);
    cz_output_close(q->output, NULL);
    cz_text_input_close(&q->input);
    cz_query_reader_free(&q->reader);
    cz_arena_free(&q->arena);
    cz_free(q);
    return status;
}
