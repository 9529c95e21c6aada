#include "server/host/watchdog.h"

#include <stdio.h>

#include "server/base/array.h"

/* Time is counted in turns, however late they come, so a process that was paused has not stalled. */
#define TURN_SECONDS 0.25

typedef struct watch {
    const cz_progress *progress;
    char name[32];
    uint_fast64_t done; /* at the last turn */
    double stuck;       /* seconds for which it has had work and that has not changed */
} watch;

struct cz_watchdog {
    cz_watchdog_def def;
    uv_async_t *doorbell;
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t stopped;
    bool stopping;
    CZ_ARRAY(watch) watches;
};

static void inspect(const cz_watchdog_def *def, watch *thread)
{
    uint_fast64_t done = thread->progress->done;
    bool stuck = done == thread->done && done != thread->progress->given;
    thread->stuck = stuck ? thread->stuck + TURN_SECONDS : 0;
    thread->done = done;
    if (thread->stuck > def->seconds) {
        char text[128];
        snprintf(text, sizeof text, "the thread \"%s\" has been stuck for %g s, which is watchdog_timeout",
                 thread->name, def->seconds);
        def->stalled(text);
    }
}

static void keep_watch(void *context)
{
    cz_watchdog *watchdog = context;
    uv_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        uv_async_send(watchdog->doorbell);
        if (uv_cond_timedwait(&watchdog->stopped, &watchdog->lock, (uint64_t)(1e9 * TURN_SECONDS)) != 0) {
            for (size_t i = 0; i < watchdog->watches.count; i++) {
                inspect(&watchdog->def, &watchdog->watches.items[i]);
            }
        }
    }
    uv_mutex_unlock(&watchdog->lock);
}

cz_status cz_watchdog_start(const cz_watchdog_def *def, uv_async_t *doorbell, cz_watchdog **watchdog,
                            cz_error *error)
{
    *watchdog = NULL;
    if (def->seconds == 0) {
        return CZ_OK;
    }
    cz_watchdog *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    *made = (cz_watchdog){.def = *def, .doorbell = doorbell, .lock = PTHREAD_MUTEX_INITIALIZER};
    int failure = uv_cond_init(&made->stopped);
    failure = failure ? failure : uv_thread_create(&made->thread, keep_watch, made);
    if (failure) {
        cz_free(made);
        return cz_fail(error, CZ_ERROR_IO, "cannot start the watchdog: %s", uv_strerror(failure));
    }
    *watchdog = made;
    return CZ_OK;
}

bool cz_watchdog_watch(cz_watchdog *watchdog, const cz_progress *progress, const char *thread_name)
{
    if (!watchdog) {
        return true;
    }
    watch added = {.progress = progress};
    snprintf(added.name, sizeof added.name, "%s", thread_name);
    uv_mutex_lock(&watchdog->lock);
    bool listed = cz_array_push(&watchdog->watches, added);
    uv_mutex_unlock(&watchdog->lock);
    return listed;
}

void cz_watchdog_stop(cz_watchdog *watchdog)
{
    if (!watchdog) {
        return;
    }
    uv_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    uv_cond_signal(&watchdog->stopped);
    uv_mutex_unlock(&watchdog->lock);
    uv_thread_join(&watchdog->thread);
    uv_cond_destroy(&watchdog->stopped);
    uv_mutex_destroy(&watchdog->lock);
    cz_array_free(&watchdog->watches);
    cz_free(watchdog);
}
