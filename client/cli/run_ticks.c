#include <inttypes.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/lines.h"
#include "client/cli/progress.h"
#include "client/cli/run.h"

static cz_status start_tick(cz_run *run, cz_error *error)
{
    if (run->playback) {
        CZ_TRY(cz_playback_apply(run->playback, run->world, run->ids, error));
    }
    return cz_world_step_start(run->world, error);
}

static cz_status await_report(cz_run *run, cz_progress *progress, cz_report **report, cz_error *error)
{
    double deadline = cz_seconds_now() + run->connection.timeout;
    for (;;) {
        if (cz_interruption()) {
            return cz_fail(error, CZ_ERROR_FAILED, "interrupted");
        }
        cz_progress_show(progress, run->summary.ticks);
        double left = deadline - cz_seconds_now();
        if (left <= 0) {
            return cz_fail(
                error, CZ_ERROR_TIMEOUT, "tick %" PRIu64 " did not finish within %g s (--timeout)%s",
                cz_world_tick(run->world), run->connection.timeout,
                run->connection.url ? "; the world may be waiting for a worker or another driver" : "");
        }
        cz_status status = cz_world_step_finish(run->world, CZ_MIN(left, CZ_GLANCE_SECONDS), report, error);
        if (status != CZ_ERROR_TIMEOUT) {
            return status;
        }
        CZ_TRY(cz_output_flush(run->contacts, error));
    }
}

/* In a shared world, the scene does not know every body. */
static cz_status learn_names(cz_run *run, cz_error *error)
{
    cz_bodies *bodies = NULL;
    CZ_TRY(cz_bodies_read(run->world, &bodies, error));
    cz_status status = CZ_OK;
    for (size_t i = 0; status == CZ_OK && i < cz_bodies_count(bodies); i++) {
        status = cz_summary_name(&run->summary, cz_bodies_ids(bodies)[i], cz_bodies_names(bodies)[i], error);
    }
    run->summary.lacks_names = false;
    cz_bodies_free(bodies);
    return status;
}

/* The next tick is started first, so that it runs while this one's lines are written. */
static cz_status take_report(cz_run *run, const cz_report *report, cz_error *error)
{
    if (cz_report_missed(report)) {
        return cz_fail(error, CZ_ERROR_FAILED,
                       "fell behind the realtime world, and missed the %" PRIu64
                       " ticks before tick %" PRIu64,
                       cz_report_missed(report), cz_report_tick(report));
    }
    cz_status status = cz_summary_add(&run->summary, report, error);
    if (status == CZ_OK && run->summary.lacks_names) {
        status = learn_names(run, error);
    }
    if (status == CZ_OK && run->summary.ticks < run->steps) {
        status = start_tick(run, error);
    }
    if (run->contacts) {
        cz_write_contacts(run->contacts, run->world, report);
    }
    return status == CZ_OK ? cz_output_check(run->contacts, error) : status;
}

static cz_status step_all(cz_run *run, cz_progress *progress, cz_error *error)
{
    if (run->steps) {
        CZ_TRY(start_tick(run, error));
    }
    while (run->summary.ticks < run->steps) {
        cz_report *report = NULL;
        CZ_TRY(await_report(run, progress, &report, error));
        cz_status status = take_report(run, report, error);
        cz_report_free(report);
        CZ_TRY(status);
    }
    return cz_output_flush(run->contacts, error);
}

static cz_status write_poses(cz_run *run, cz_error *error)
{
    cz_bodies *bodies = NULL;
    CZ_TRY(cz_bodies_read(run->world, &bodies, error));
    cz_write_poses(run->poses, bodies);
    cz_bodies_free(bodies);
    return cz_output_flush(run->poses, error);
}

cz_status cz_run_ticks(cz_run *run, cz_error *error)
{
    for (size_t i = 0; i < cz_scene_body_count(run->scene); i++) {
        CZ_TRY(cz_summary_name(&run->summary, run->ids[i], cz_scene_body(run->scene, i)->name, error));
    }
    bool lines_on_screen = run->contacts && isatty(run->contacts->descriptor);
    cz_progress progress = cz_progress_start(run->steps, !lines_on_screen);
    cz_status status = step_all(run, &progress, error);
    cz_progress_clear(&progress);
    CZ_TRY(status);
    if (run->playback) {
        CZ_TRY(cz_playback_finish(run->playback, run->world, run->ids, error));
    }
    return run->poses ? write_poses(run, error) : CZ_OK;
}
