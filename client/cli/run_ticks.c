#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/lines.h"
#include "client/cli/progress.h"
#include "client/cli/run.h"

static cz_status follow_joints(cz_run *run, cz_error *error)
{
    cz_verdicts *verdict = NULL;
    cz_status status = cz_playback_check(run->playback, run->world, run->summary.clearance, &verdict, error);
    run->refused |= status == CZ_ERROR_INVALID;
    CZ_TRY(status);
    run->summary.paths.followed |= verdict != NULL;
    status = verdict ? cz_summary_add_path(&run->summary, verdict, cz_world_tick(run->world), error) : CZ_OK;
    cz_verdicts_free(verdict);
    return status;
}

/* `poses` gets the bodies as this tick finds them, if they are due to be written. */
static cz_status start_tick(cz_run *run, cz_bodies **poses, cz_error *error)
{
    const cz_world_def *settings = cz_world_settings(run->world);
    if (run->view && settings->clock == CZ_CLOCK_LOCKSTEP) {
        if (!cz_sleep_until(run->tick_time)) {
            return CZ_OK;
        }
        run->tick_time = cz_pace(run->tick_time, settings->dt);
    }
    CZ_TRY(run->follows_joints ? follow_joints(run, error) : CZ_OK);
    CZ_TRY(cz_scene_animate(run->scene, run->world, run->ids, run->summary.ticks, error));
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
    if (bodies && run->files.outputs[CZ_FILE_POSES] && cz_bodies_tick(bodies) >= run->next_poses_tick) {
        cz_write_poses(run->files.outputs[CZ_FILE_POSES], bodies);
        run->next_poses_tick = cz_bodies_tick(bodies) + 1;
    }
}

/* Without a report, it succeeds only if a signal has ended a run that has a view. */
static cz_status await_report(cz_run *run, cz_progress *progress, cz_report **report, cz_error *error)
{
    double deadline =
        run->view ? INFINITY : cz_seconds_now() + run->connection.timeout; /* a page may pause */
    for (;;) {
        if (cz_interruption()) {
            return run->view ? CZ_OK : cz_fail(error, CZ_ERROR_FAILED, "interrupted");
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
        CZ_TRY(cz_files_flush(&run->files, error));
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
    if (report) {
        cz_files_write(&run->files, run->world, report);
    }
    write_poses(run, poses);
    return cz_files_check(&run->files, error);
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

static void mention_restart(cz_run *run, const cz_report *report, cz_progress *progress)
{
    uint64_t tick = cz_report_tick(report);
    if (run->catch_ups != cz_world_catch_ups(run->world)) {
        run->catch_ups = cz_world_catch_ups(run->world);
        cz_progress_clear(progress);
        cz_command_say("the service was restarted; the world has caught up with tick %" PRIu64, tick);
    } else if (cz_report_is_rewound(report) && cz_world_settings(run->world)->clock != CZ_CLOCK_LOCKSTEP) {
        cz_progress_clear(progress);
        cz_command_say("warning: the world went back to a checkpoint at tick %" PRIu64
                       ", so later ticks may not follow from those before",
                       tick);
    }
}

/* Only the workers can tell that a mobile starts in a wall, or that a cavity's new vertices are unfit. */
static cz_status check_refusals(cz_run *run, const cz_report *report, cz_error *error)
{
    for (size_t i = 0; i < cz_report_refusal_count(report); i++) {
        uint64_t owner = cz_report_refused_client(report, i);
        /* A run with a view has released its bodies. */
        if (owner == cz_world_client(run->world) || (owner == 0 && run->view)) {
            cz_status status = cz_report_refusal(report, i, error);
            cz_error_prefix(error, "tick %" PRIu64 ": ", cz_report_tick(report));
            run->refused = true;
            return status;
        }
    }
    return CZ_OK;
}

static cz_status take_report(cz_run *run, const cz_report *report, cz_error *error)
{
    cz_vigil_reassure(run->vigil);
    CZ_TRY(cz_recording_add(&run->recording, run->world, report, error));
    if (cz_report_tick(report) < run->next_tick) {
        return cz_world_step_start(run->world, error); /* a world that runs by itself was rewound */
    }
    run->next_tick = cz_report_tick(report) + 1;
    if (cz_report_missed(report)) {
        bool realtime = cz_world_settings(run->world)->clock == CZ_CLOCK_REALTIME;
        return cz_fail(error, CZ_ERROR_FAILED,
                       "fell behind the %s world, and missed the %" PRIu64 " ticks before tick %" PRIu64,
                       realtime ? "realtime" : "autonomous", cz_report_missed(report),
                       cz_report_tick(report));
    }
    CZ_TRY(check_refusals(run, report, error));
    CZ_TRY(cz_summary_add(&run->summary, report, error));
    if (run->summary.ticks == 1) {
        cz_status status =
            cz_notices_check_start(&run->summary, run->ids, cz_scene_body_count(run->scene), error);
        run->refused = status != CZ_OK;
        CZ_TRY(status);
    }
    return go_on(run, report, error);
}

static cz_status step_all(cz_run *run, cz_progress *progress, cz_error *error)
{
    CZ_TRY(go_on(run, NULL, error));
    while (run->summary.ticks < run->steps) {
        cz_report *report = NULL;
        CZ_TRY(await_report(run, progress, &report, error));
        if (!report) {
            break;
        }
        mention_restart(run, report, progress);
        cz_status status = take_report(run, report, error);
        cz_report_free(report);
        CZ_TRY(status);
    }
    return cz_files_flush(&run->files, error);
}

static cz_status take_last_poses(cz_run *run, cz_error *error)
{
    cz_bodies *bodies = NULL;
    CZ_TRY(cz_bodies_read(run->world, &bodies, error));
    write_poses(run, bodies);
    cz_summary_end(&run->summary, bodies);
    cz_bodies_free(bodies);
    return cz_files_flush(&run->files, error);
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
    for (size_t i = 0; i < (run->poses_every ? CZ_FILE_RECORD : CZ_FILE_POSES); i++) {
        lines_on_screen |= run->files.outputs[i] && isatty(run->files.outputs[i]->descriptor);
    }
    cz_progress progress = cz_progress_start(run->steps, !lines_on_screen && !run->view);
    cz_status status = step_all(run, &progress, error);
    cz_progress_clear(&progress);
    CZ_TRY(status);
    /* Ticks that were asked for and did not run cannot pass. */
    bool cut_short = run->summary.ticks < (run->steps == CZ_ENDLESS ? 1 : run->steps);
    if (cut_short && run->summary.judged && !run->summary.too_close) {
        return cz_fail(error, CZ_ERROR_FAILED, "interrupted after %" PRIu64 " ticks, so there is no verdict",
                       run->summary.ticks);
    }
    if (run->playback && run->summary.ticks == run->steps) {
        CZ_TRY(cz_playback_finish(run->playback, run->world, run->ids, error));
    }
    if (run->files.outputs[CZ_FILE_POSES]) {
        return take_last_poses(run, error);
    }
    /* The summary can do without them, and a shared world may have gone with its creator by now. */
    status = may_be_dynamic || run->summary.hardest.force > 0 ? take_last_poses(run, error) : CZ_OK;
    return status == CZ_ERROR_NOT_FOUND ? CZ_OK : status;
}
