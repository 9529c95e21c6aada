/* collizone query. */
#include "client/cli/answering.h"
#include "client/cli/lines.h"
#include "client/cli/query_line.h"

typedef struct querying {
    cz_answering work;
    cz_query_reader reader;
    cz_pair_def pairs[CZ_BATCH_LINES];
    size_t pair_count;
} querying;

static cz_status read_line(cz_answering *work, const cz_text_line *line, const char **name, cz_error *error)
{
    querying *q = (querying *)work;
    cz_query_line query;
    cz_status status = cz_query_line_read(&q->reader, line, &query, error);
    *name = query.name;
    CZ_TRY(status);
    cz_pair_def *pair = q->pairs + q->pair_count++;
    cz_pair_def_init(pair, sizeof *pair);
    pair->shape_a = query.shapes[0];
    pair->shape_b = query.shapes[1];
    pair->pose_a = query.poses[0];
    pair->pose_b = query.poses[1];
    return CZ_OK;
}

static void write_answer(cz_output *output, const cz_asked_line *asked, const cz_report *answers, size_t row)
{
    const cz_contact_point *point = cz_report_points(answers) + cz_report_point_starts(answers)[row];
    cz_output_string(output, "{\"name\":", asked->name);
    cz_output_number(output, ",\"distance\":", cz_report_distances(answers)[row]);
    cz_output_numbers(output, ",\"normal\":", cz_report_normals(answers) + 3 * row, 3);
    cz_output_numbers(output, ",\"point_a\":", point->a, 3);
    cz_output_numbers(output, ",\"point_b\":", point->b, 3);
    if (cz_report_flags(answers)[row] & CZ_CONTACT_SITES) {
        cz_write_features(output, answers, cz_report_point_starts(answers)[row]);
    }
    cz_write_row_end(output, answers, row);
}

static bool is_refusal(cz_status status)
{
    return status == CZ_ERROR_INVALID || status == CZ_ERROR_UNSUPPORTED || status == CZ_ERROR_LIMIT;
}

static cz_status answer_alone(querying *q, const cz_asked_line *asked, size_t row, cz_error *error)
{
    cz_pair_def pair = q->pairs[row];
    const cz_shape_def *all = q->reader.stock.list.items;
    cz_shape_def shapes[2] = {all[pair.shape_a], all[pair.shape_b]};
    pair.shape_a = 0;
    pair.shape_b = 1;
    cz_report *answer = NULL;
    cz_status status =
        cz_service_query(q->work.service, shapes, 2, sizeof *shapes, &pair, 1, sizeof pair, &answer, error);
    if (status == CZ_OK) {
        write_answer(q->work.output, asked, answer, 0);
        cz_report_free(answer);
    } else if (is_refusal(status)) {
        cz_text_blame(status, q->work.input.file, asked->number, error);
        cz_answering_write_problem(&q->work, asked, error->message);
    }
    return is_refusal(status) ? CZ_OK : status;
}

/* The service refuses a batch whole, so its pairs are then asked one by one. */
static cz_status answer_batch(cz_answering *work, cz_error *error)
{
    querying *q = (querying *)work;
    cz_stock *stock = &q->reader.stock;
    cz_report *answers = NULL;
    cz_status status = CZ_OK;
    if (q->pair_count) {
        status = cz_service_query(q->work.service, stock->list.items, stock->list.count, sizeof(cz_shape_def),
                                  q->pairs, q->pair_count, sizeof *q->pairs, &answers, error);
    }
    bool together = status == CZ_OK;
    status = is_refusal(status) ? CZ_OK : status;
    for (size_t i = 0, row = 0; status == CZ_OK && i < work->line_count; i++) {
        if (work->lines[i].problem) {
            cz_answering_write_problem(&q->work, work->lines + i, work->lines[i].problem);
        } else if (together) {
            write_answer(q->work.output, work->lines + i, answers, row++);
        } else {
            status = answer_alone(q, work->lines + i, row++, error);
        }
    }
    cz_report_free(answers);
    cz_stock_clear(stock);
    q->pair_count = 0;
    return status;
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
    if (!q) {
        (void)cz_fail_memory(&error);
        return cz_command_fail(&error);
    }
    q->work.command = "query";
    q->work.read = read_line;
    q->work.answer = answer_batch;
    cz_query_reader_init(&q->reader, operands.items[0], &q->work.arena);
    int status = cz_answering_run(&q->work, operands.items[0], &connection);
    cz_query_reader_free(&q->reader);
    cz_free(q);
    return status;
}
