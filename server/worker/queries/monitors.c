#include "server/worker/queries/monitors.h"

#include <string.h>

#include "proto/monitors.h"
#include "server/collision/proximity/operators.h"
#include "server/worker/share.h"

enum {
    /* A search that runs free goes on for so many rounds after its bodies have stopped, and then costs
     * nothing. */
    ROUNDS_AT_REST = 64
};

static const cz_pb_monitor *monitor_of(const cz_monitor_post *post)
{
    return (const cz_pb_monitor *)post->definition->root;
}

static cz_monitor_post *find(const cz_monitors *monitors, cz_id id)
{
    for (size_t i = 0; i < monitors->posts.count; i++) {
        if (monitor_of(&monitors->posts.items[i])->id == id) {
            return &monitors->posts.items[i];
        }
    }
    return NULL;
}

static void free_post(cz_monitor_post *post)
{
    for (size_t i = 0; post->glimpses && i < cz_monitor_body_count(monitor_of(post)); i++) {
        cz_glimpse_copy(&post->glimpses[i], &(cz_glimpse){0});
    }
    cz_free(post->glimpses);
    cz_lookout_free(post->lookout);
    cz_message_release(post->definition);
}

/* Accepts NULL. */
static void drop(cz_monitors *monitors, cz_monitor_post *post)
{
    if (post) {
        free_post(post);
        cz_array_remove(&monitors->posts, post - monitors->posts.items);
        monitors->listed = false;
    }
}

/* NULL when memory has run out. */
static cz_monitor_post *add(cz_share *share, const cz_pb_monitor *monitor)
{
    cz_monitors *monitors = &share->monitors;
    drop(monitors, find(monitors, monitor->id));
    cz_monitor_post post = {.definition = cz_message_copy(&monitor->base), .serial = ++monitors->last_serial};
    if (!post.definition ||
        !(post.glimpses = cz_allocate(cz_monitor_body_count(monitor), sizeof(cz_glimpse))) ||
        !(post.lookout = cz_lookout_create(post.definition, share->rank, share->ranks)) ||
        !cz_array_push(&monitors->posts, post)) {
        free_post(&post);
        return NULL;
    }
    monitors->listed = false;
    return &monitors->posts.items[monitors->posts.count - 1];
}

cz_status cz_monitors_edit(cz_share *share, const cz_pb_edit *edit, cz_error *error)
{
    cz_monitors *monitors = &share->monitors;
    CZ_NEED(edit->action_case != CZ_EDIT(MONITOR) || add(share, edit->monitor));
    for (size_t i = 0; edit->action_case == CZ_EDIT(UNMONITOR) && i < edit->unmonitor->n_ids; i++) {
        drop(monitors, find(monitors, edit->unmonitor->ids[i]));
    }
    for (size_t i = 0; edit->action_case == CZ_EDIT(REMOVE) && i < monitors->posts.count; i++) {
        cz_monitor_post *post = &monitors->posts.items[i];
        if (!post->lost_body) {
            post->lost_body = cz_monitor_first_of(monitor_of(post), edit->remove->ids, edit->remove->n_ids);
        }
    }
    return CZ_OK;
}

static bool list_bodies(cz_monitors *monitors)
{
    cz_sightings_free(&monitors->sightings);
    monitors->listed = true;
    for (size_t i = 0; i < monitors->posts.count; i++) {
        const cz_pb_monitor *monitor = monitor_of(&monitors->posts.items[i]);
        for (size_t k = 0; monitors->listed && k < cz_monitor_body_count(monitor); k++) {
            monitors->listed = cz_sightings_list(&monitors->sightings, cz_monitor_body(monitor, k));
        }
    }
    return monitors->listed;
}

static bool tell_peers(cz_share *share, const cz_pb_monitor *monitor)
{
    bool told = true;
    uint32_t pair[2] = {0, 0};
    for (size_t number = 0; told && cz_monitor_next_pair(monitor, pair); number++) {
        uint32_t rank = cz_rank_of_pair(monitor, number, share->ranks);
        told = cz_sightings_tell(share, cz_monitor_body(monitor, pair[0]), rank) &&
               cz_sightings_tell(share, cz_monitor_body(monitor, pair[1]), rank);
    }
    return told;
}

cz_status cz_monitors_begin_tick(cz_share *share, cz_error *error)
{
    cz_monitors *monitors = &share->monitors;
    CZ_NEED((monitors->listed || list_bodies(monitors)) && cz_sightings_renew(share));
    for (size_t i = 0; share->ranks > 1 && i < monitors->posts.count; i++) {
        CZ_NEED(tell_peers(share, monitor_of(&monitors->posts.items[i])));
    }
    return CZ_OK;
}

static void glance(const cz_share *share, cz_monitor_post *post)
{
    const cz_pb_monitor *monitor = monitor_of(post);
    post->tick = share->tick;
    for (size_t i = 0; i < cz_monitor_body_count(monitor); i++) {
        const cz_appearance *seen =
            &cz_sightings_find(&share->monitors.sightings, cz_monitor_body(monitor, i))->latest;
        uint32_t shape = cz_id_map_get(&share->shapes.entry_of_id, seen->shape);
        cz_glimpse_copy(&post->glimpses[i], shape == CZ_NONE
                                                ? &(cz_glimpse){0}
                                                : &(cz_glimpse){*seen, share->shapes.entries.items[shape]});
    }
}

/* One round of a monitor that runs free. */
typedef struct round_job {
    cz_job job;
    cz_lookout *lookout;
    uint64_t serial, round;
    cz_message *note;
} round_job;

static bool run_round(cz_job *job)
{
    round_job *work = (round_job *)job;
    work->note->note->gaps = cz_lookout_run(work->lookout, work->round, work->note);
    return true;
}

static void destroy_round(cz_job *job)
{
    round_job *work = (round_job *)job;
    cz_lookout_free(work->lookout);
    cz_message_release(work->note);
    cz_free(work);
}

static cz_status start_round(cz_share *share, cz_monitor_post *post, cz_error *error)
{
    if (!post->lookout || post->rounds_left == 0 || cz_lookout_pair_count(post->lookout) == 0) {
        return CZ_OK;
    }
    bool moved = cz_lookout_show(post->lookout, post->glimpses, post->tick);
    post->rounds_left =
        moved && monitor_of(post)->mode != CZ_MODE(EXACT) ? ROUNDS_AT_REST : post->rounds_left - 1;
    round_job *work = cz_allocate(1, sizeof *work);
    CZ_NEED(work);
    *work = (round_job){{run_round, destroy_round, true},
                        post->lookout,
                        post->serial,
                        post->rounds++,
                        cz_share_note(share, CZ_NOTE(GAPS))};
    post->lookout = NULL;
    if (!work->note || !share->outbox->start(share->outbox->context, &work->job)) {
        destroy_round(&work->job);
        return cz_fail_memory(error);
    }
    return CZ_OK;
}

const cz_pb_note *cz_monitor_job_note(const cz_job *job)
{
    return job->run == run_round ? ((const round_job *)job)->note->note : NULL;
}

cz_status cz_monitor_job_finish(cz_share *share, cz_job *job, cz_error *error)
{
    round_job *work = (round_job *)job;
    for (size_t i = 0; i < share->monitors.posts.count; i++) {
        cz_monitor_post *post = &share->monitors.posts.items[i];
        if (post->serial == work->serial && !post->lost_body) {
            post->lookout = work->lookout;
            work->lookout = NULL;
            CZ_TRY(cz_share_send(share, CZ_COORDINATOR, cz_message_retain(work->note), work->note->note->gaps,
                                 error));
            return start_round(share, post, error);
        }
    }
    return CZ_OK;
}

/* A sum, so that it does not depend on which worker has which pair. */
static uint64_t digest_of(const cz_pb_gaps *list)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < list->n_distances; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &list->distances[i], sizeof bits);
        digest += cz_key_with(list->monitor, bits);
    }
    return digest;
}

static cz_status run_post(cz_share *share, cz_monitor_post *post, cz_error *error)
{
    cz_pb_findings *findings = share->findings->note->findings;
    if (post->lost_body) {
        if (share->rank == 0) {
            CZ_NEED(
                CZ_PUT(findings, gaps, cz_gaps_of_ended(share->findings, monitor_of(post), post->lost_body)));
            CZ_SET(findings->gaps[findings->n_gaps - 1], tick, share->tick);
        }
        drop(&share->monitors, post);
        return CZ_OK;
    }
    glance(share, post);
    if (monitor_of(post)->free_running) {
        post->rounds_left = CZ_MAX(post->rounds_left, !share->replaying);
        return start_round(share, post, error);
    }
    if (cz_lookout_pair_count(post->lookout)) {
        cz_lookout_show(post->lookout, post->glimpses, post->tick);
        CZ_NEED(CZ_PUT(findings, gaps, cz_lookout_run(post->lookout, share->tick, share->findings)));
        share->digest += digest_of(findings->gaps[findings->n_gaps - 1]);
    }
    return CZ_OK;
}

cz_status cz_monitors_run(cz_share *share, cz_error *error)
{
    size_t count = share->monitors.posts.count;
    CZ_NEED(count == 0 || CZ_ROOM(share->findings, share->findings->note->findings, gaps, count));
    while (count-- > 0) {
        CZ_TRY(run_post(share, &share->monitors.posts.items[count], error));
    }
    return CZ_OK;
}

/* One that runs free starts cold again. */
bool cz_monitors_save(cz_message *message, const cz_share *share, cz_pb_state *state)
{
    const cz_monitors *monitors = &share->monitors;
    bool written = monitors->posts.count == 0 || CZ_ROOM(message, state, monitors, monitors->posts.count);
    for (size_t i = 0; written && i < monitors->posts.count; i++) {
        const cz_monitor_post *post = &monitors->posts.items[i];
        cz_pb_saved_monitor *saved = CZ_PUT(state, monitors, CZ_PART(message, saved_monitor));
        written = saved && cz_message_borrow(message, post->definition) &&
                  (monitor_of(post)->free_running || cz_lookout_save(post->lookout, message, saved));
        if (written) {
            saved->monitor = (cz_pb_monitor *)post->definition->root;
            CZ_SET(saved, lost_body, post->lost_body);
        }
    }
    return written;
}

cz_status cz_monitors_restore(cz_share *share, const cz_pb_state *state, cz_error *error)
{
    for (size_t i = 0; i < state->n_monitors; i++) {
        const cz_pb_saved_monitor *saved = state->monitors[i];
        cz_monitor_post *post = find(&share->monitors, saved->monitor->id);
        post = post ? post : add(share, saved->monitor);
        CZ_NEED(post && (!post->lookout || cz_lookout_restore(post->lookout, saved)));
        post->lost_body = saved->lost_body;
    }
    return CZ_OK;
}

void cz_monitors_free(cz_monitors *monitors)
{
    while (monitors->posts.count) {
        drop(monitors, monitors->posts.items);
    }
    cz_array_free(&monitors->posts);
    cz_sightings_free(&monitors->sightings);
}
