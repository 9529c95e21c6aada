/* collizone sweep. */
#include "client/cli/answering.h"
#include "client/cli/sweep_line.h"

typedef struct sweeping {
    cz_answering work;
    cz_sweep_def defs[CZ_BATCH_LINES];
    cz_impact impacts[CZ_BATCH_LINES];
    size_t count;
} sweeping;

static cz_status read_line(cz_answering *work, const cz_text_line *line, const char **name, cz_error *error)
{
    sweeping *batch = (sweeping *)work;
    CZ_TRY(cz_sweep_line_read(line, &work->arena, name, &batch->defs[batch->count], error));
    batch->count++;
    return CZ_OK;
}

static void write_impact(cz_output *output, const char *name, const cz_impact *impact)
{
    cz_output_string(output, "{\"name\":", name);
    if (!impact->hit) {
        cz_output_text(output, ",\"hit\":false,\"time\":null}\n");
        return;
    }
    cz_output_number(output, ",\"hit\":true,\"time\":", impact->time);
    cz_output_numbers(output, ",\"normal\":", impact->normal, 3);
    cz_output_numbers(output, ",\"point_a\":", impact->point_a, 3);
    cz_output_numbers(output, ",\"point_b\":", impact->point_b, 3);
    cz_output_numbers(output, ",\"weights\":", impact->weights, 4);
    cz_output_text(output, impact->converged ? "}\n" : ",\"converged\":false}\n");
}

static cz_status answer_batch(cz_answering *work, cz_error *error)
{
    sweeping *batch = (sweeping *)work;
    if (batch->count) {
        CZ_TRY(cz_service_sweep(work->service, batch->defs, batch->count, sizeof *batch->defs, batch->impacts,
                                sizeof *batch->impacts, error));
    }
    for (size_t i = 0, row = 0; i < work->line_count; i++) {
        if (work->lines[i].problem) {
            cz_answering_write_problem(work, work->lines + i, work->lines[i].problem);
        } else {
            write_impact(work->output, work->lines[i].name, &batch->impacts[row++]);
        }
    }
    batch->count = 0;
    return CZ_OK;
}

int cz_command_sweep(int argc, const char **argv)
{
    cz_connection connection = {0};
    const cz_option options[] = {
        cz_workers_option(&connection),
        cz_connect_option(&connection),
        cz_timeout_option(&connection),
    };
    const cz_usage usage = {
        "FILE",
        "Writes whether two moving primitives touch, and when, for each line of FILE, or of\n"
        "standard input if it is -. A line has four points, which go in straight lines from\n"
        "time 0 to time 1: a vertex and then a triangle, or for \"edge-edge\" two edges.\n\n"
        "  {\"name\": \"x\", \"kind\": \"vertex-triangle\",\n"
        "   \"start\": [[0, 0, 1], [-1, -1, 0], [1, -1, 0], [0, 1, 0]],\n"
        "   \"end\": [[0, 0, -3], [-1, -1, 0], [1, -1, 0], [0, 1, 0]]}",
        options,
        CZ_COUNT_OF(options),
        1,
        1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);

    sweeping *batch = cz_allocate(1, sizeof *batch);
    if (!batch) {
        cz_error error;
        (void)cz_fail_memory(&error);
        return cz_command_fail(&error);
    }
    batch->work.command = "sweep";
    batch->work.read = read_line;
    batch->work.answer = answer_batch;
    int status = cz_answering_run(&batch->work, operands.items[0], &connection);
    cz_free(batch);
    return status;
}
