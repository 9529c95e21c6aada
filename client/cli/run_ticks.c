#include <inttypes.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/lines.h"
#include "client/cli/progress.h"
#include "client/cli/run.h"

static cz_status flush_outputs(cz_run *run, cz_error *error)
{
    for (size_t i = 0; i < CZ_RUN_OUTPUTS; i++) {
        CZ_TRY(cz_output_flush(run->outputs[i], error));
    }
    return CZ_OK;
}

/* `poses` gets the bodies as this tick finds them, if they are due to be written. */
static cz_status start_tick(cz_run *run, cz_bodies **poses, cz_error *error)
{
    if (run->playback) {
        CZ_TRY(cz_playback_apply(run->playback, run->world, run->ids, error));
    }
    if (run->poses_every && run->summary.ticks % run->poses_every == 0) {
        CZ_TRY(cz_bodies_read(run->world, poses, error));
    }
    return cz_world_step_start(run->world, error);
}

/* A world that runs by itself may be read twice before one tick, and a motion has one line a body a tick. */
static void write_poses(cz_run *run, const cz_bodies *bodies)
{
    if (bodies && run->outputs[CZ_RUN_POSES] && cz_bodies_tick(bodies) >= run->next_poses_tick) {
        cz_write_poses(run->outputs[CZ_RUN_POSES], bodies);
        run->next_poses_tick = cz_bodies_tick(bodies) + 1;
    }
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
        CZ_TRY(flush_outputs(run, error));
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

static cz_status write_report(cz_run *run, const cz_report *report, const cz_bodies *poses, cz_error *error)
{
    if (report && run->outputs[CZ_RUN_CONTACTS]) {
        cz_write_contacts(run->outputs[CZ_RUN_CONTACTS], run->world, report);
    }
    if (report && run->outputs[CZ_RUN_LOADS]) {
        cz_write_loads(run->outputs[CZ_RUN_LOADS], run->world, report);
    }
    write_poses(run, poses);
    for (size_t i = 0; i < CZ_RUN_OUTPUTS; i++) {
        CZ_TRY(cz_output_check(run->outputs[i], error));
    }
    return CZ_OK;
}

/* The next tick is started first, so that it runs while the lines of `report`, which may be NULL, are
 * written. */
static cz_status go_on(cz_run *run, const cz_report *report, cz_error *error)
{
    cz_bodies *poses = NULL;
    cz_status status = run->summary.lacks_names ? learn_names(run, error) : CZ_OK;
    if (status == CZ_OK && run->summary.ticks < run->steps) {
        status = start_tick(run, &poses, error);
    }
    cz_status written = write_report(run, report, poses, status == CZ_OK ? error : NULL);
    cz_bodies_free(poses);
    return status == CZ_OK ? written : status;
}

static cz_status take_report(cz_run *run, const cz_report *report, cz_error *error)
{
    if (cz_report_missed(report)) {
        bool realtime = cz_world_settings(run->world)->clock == CZ_CLOCK_REALTIME;
        return cz_fail(error, CZ_ERROR_FAILED,
                       "fell behind the %s world, and missed the %" PRIu64 " ticks before tick %" PRIu64,
                       realtime ? "realtime" : "autonomous", cz_report_missed(report),
                       cz_report_tick(report));
    }
    CZ_TRY(cz_summary_add(&run->summary, report, error));
    return go_on(run, report, error);
}

static cz_status step_all(cz_run *run, cz_progress *progress, cz_error *error)
{
    CZ_TRY(go_on(run, NULL, error));
    while (run->summary.ticks < run->steps) {
        cz_report *report = NULL;
        CZ_TRY(await_report(run, progress, &report, error));
        cz_status status = take_report(run, report, error);
        cz_report_free(report);
        CZ_TRY(status);
    }
    return flush_outputs(run, error);
}

static cz_status take_last_poses(cz_run *run, cz_error *error)
{
    cz_bodies *bodies = NULL;
    CZ_TRY(cz_bodies_read(run->world, &bodies, error));
    write_poses(run, bodies);
    cz_summary_end(&run->summary, bodies);
    cz_bodies_free(bodies);
    return flush_outputs(run, error);
}

cz_status cz_run_ticks(cz_run *run, cz_error *error)
{
    bool may_be_dynamic = run->playback != NULL;
    for (size_t i = 0; i < cz_scene_body_count(run->scene); i++) {
        const cz_body_def *body = cz_scene_body(run->scene, i);
        may_be_dynamic |= body->motion == CZ_MOTION_DYNAMIC;
        CZ_TRY(cz_summary_name(&run->summary, run->ids[i], body->name, error));
    }
    bool lines_on_screen = false;
    for (size_t i = 0; i < (run->poses_every ? CZ_RUN_OUTPUTS : CZ_RUN_POSES); i++) {
        lines_on_screen |= run->outputs[i] && isatty(run->outputs[i]->descriptor);
    }
    cz_progress progress = cz_progress_start(run->steps, !lines_on_screen);
    cz_status status = step_all(run, &progress, error);
    cz_progress_clear(&progress);
    CZ_TRY(status);
    if (run->playback) {
        CZ_TRY(cz_playback_finish(run->playback, run->world, run->ids, error));
    }
    if (run->outputs[CZ_RUN_POSES]) {
        return take_last_poses(run, error);
    }
    /* The summary can do without them, and a shared world may have gone with its creator by now. */
    status = may_be_dynamic || run->summary.hardest.force > 0 ? take_last_poses(run, error) : CZ_OK;
    return status == CZ_ERROR_NOT_FOUND ? CZ_OK : status;
}
