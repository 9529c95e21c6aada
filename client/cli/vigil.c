#include "client/cli/vigil.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "client/cli/progress.h"
#include "server/base/memory.h"

/* Between looks; and the most that one takes, which the command's end may have to wait for. */
enum {
    LOOK_SECONDS = 1
};

struct cz_vigil {
    const cz_connection *connection;
    cz_service *service;
    const char *world;
    pthread_t thread;
    atomic_bool progressed;
    bool disconnected;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
    char waiting[256]; /* as last said */
};

static void note_waiting(cz_vigil *self, const char *waiting)
{
    pthread_mutex_lock(&self->lock);
    if (strncmp(waiting, self->waiting, sizeof self->waiting - 1) != 0) {
        cz_progress_wipe();
        cz_command_say("world \"%s\" %s%s", self->world, waiting[0] ? "is waiting for " : "waits no longer",
                       waiting);
        snprintf(self->waiting, sizeof self->waiting, "%s", waiting);
    }
    pthread_mutex_unlock(&self->lock);
}

static void ask_service(cz_vigil *self)
{
    cz_overview *overview = NULL;
    if (cz_service_overview_within(self->service, LOOK_SECONDS, &overview, NULL) != CZ_OK) {
        return;
    }
    const cz_world_info *world = cz_overview_find_world(overview, self->world);
    if (world) {
        note_waiting(self, world->waiting ? world->waiting : "");
    }
    cz_overview_free(overview);
}

static void look(cz_vigil *self)
{
    bool disconnected = !cz_service_is_connected(self->service);
    if (disconnected != self->disconnected) {
        cz_progress_wipe();
        cz_command_say(disconnected ? "the connection to %s is down; dialling again"
                                    : "connected to %s again",
                       self->connection->url);
        self->disconnected = disconnected;
    }
    if (atomic_exchange(&self->progressed, false)) {
        note_waiting(self, "");
    } else if (!disconnected) {
        ask_service(self);
    }
}

static void *keep_watch(void *context)
{
    cz_vigil *self = context;
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += LOOK_SECONDS;
        pthread_mutex_lock(&self->lock);
        while (!self->stopping &&
               pthread_cond_clockwait(&self->stopped, &self->lock, CLOCK_MONOTONIC, &until) == 0) {
        }
        bool stopping = self->stopping;
        pthread_mutex_unlock(&self->lock);
        if (stopping) {
            return NULL;
        }
        look(self);
    }
}

cz_vigil *cz_vigil_start(const cz_connection *connection, cz_service *service, const char *world)
{
    cz_vigil *self = connection->url ? cz_allocate(1, sizeof *self) : NULL;
    if (!self) {
        return NULL;
    }
    *self = (cz_vigil){.connection = connection,
                       .service = service,
                       .world = world,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .stopped = PTHREAD_COND_INITIALIZER};
    /* The thread inherits the mask, and a signal must interrupt the command's own writes. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&self->thread, NULL, keep_watch, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        cz_free(self);
        return NULL;
    }
    return self;
}

void cz_vigil_reassure(cz_vigil *vigil)
{
    if (vigil) {
        vigil->progressed = true;
    }
}

void cz_vigil_explain(cz_vigil *vigil, cz_error *error)
{
    if (vigil && error->code == CZ_ERROR_TIMEOUT) {
        pthread_mutex_lock(&vigil->lock);
        if (vigil->waiting[0]) {
            cz_error_prefix(error, "gave up waiting for %s: ", vigil->waiting);
        }
        pthread_mutex_unlock(&vigil->lock);
    }
}

void cz_vigil_stop(cz_vigil *vigil)
{
    if (vigil) {
        pthread_mutex_lock(&vigil->lock);
        vigil->stopping = true;
        pthread_cond_signal(&vigil->stopped);
        pthread_mutex_unlock(&vigil->lock);
        pthread_join(vigil->thread, NULL);
        cz_free(vigil);
    }
}
