#include "client/viewer/deck.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* How often it counts the other drivers, and how long one wait for a tick lasts. */
#define REVIEW_SECONDS 0.2

enum {
    MOST_WAITING_STEPS = 100
};

struct cz_deck {
    LIST_ENTRY(cz_deck) siblings;
    cz_decks *decks;
    char *world;

    /* Under the decks' monitor. */
    size_t watchers, writers;
    cz_deck_state state;
    uint64_t steps; /* asked for, and not yet started */
    cz_token_text token;
    pthread_t thread;
    bool has_thread;
};

/* The thread's own. */
typedef struct driver {
    cz_deck *deck;
    cz_service *service;
    cz_world *world;
    bool alone, stepping;
    double review_time, step_time;
} driver;

const char *cz_deck_hindrance(const cz_grant *grant, const cz_world_def *settings)
{
    return settings->clock != CZ_CLOCK_LOCKSTEP ? "this world's clock waits for nobody"
           : settings->deadline > 0             ? "this world has a deadline, so it waits for no driver"
           : grant->rank < CZ_RANK_WRITE        ? "this token may only read"
                                                : NULL;
}

static cz_status review(driver *self, cz_error *error)
{
    const cz_viewer_def *viewer = self->deck->decks->viewer;
    const cz_grant *grant = viewer->identify(viewer->context, self->deck->token.text);
    if (!grant || grant->rank < CZ_RANK_WRITE) {
        return cz_fail(error, CZ_ERROR_DENIED, "the token that held the world has been revoked");
    }
    CZ_TRY(self->service ? CZ_OK : viewer->connect(viewer->context, grant, &self->service, error));
    cz_overview *overview = NULL;
    CZ_TRY(cz_service_overview(self->service, &overview, error));
    const cz_world_info *info = cz_overview_find_world(overview, self->deck->world);
    self->alone = info && info->drivers <= (self->world ? 1 : 0);
    self->review_time = cz_seconds_now() + REVIEW_SECONDS;
    cz_overview_free(overview);
    /* Which also tells whether the world of this name is still the one that it joined. */
    return self->world ? cz_world_find_holders(self->world, NULL, 0, NULL, error) : CZ_OK;
}

static cz_status join(driver *self, bool as_driver, cz_error *error)
{
    cz_join_def def;
    cz_join_def_init(&def, sizeof def);
    def.name = self->deck->world;
    def.driver = as_driver;
    return cz_world_join(self->service, &def, &self->world, error);
}

/* It would count as one of the drivers that tick 0 waits for, and start the world without one of them. */
static cz_status take_the_wheel(driver *self, cz_error *error)
{
    CZ_TRY(join(self, false, error));
    uint32_t awaited = cz_world_tick(self->world) == 0 ? cz_world_settings(self->world)->drivers : 0;
    cz_world_close(self->world);
    self->world = NULL;
    if (awaited > 1) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "the world is waiting for its %" PRIu32 " drivers", awaited);
    }
    CZ_TRY(join(self, true, error));
    cz_world_want_only_changes(self->world, true);
    return CZ_OK;
}

static cz_status step(driver *self, cz_error *error)
{
    cz_status status = self->stepping ? CZ_OK : cz_world_step_start(self->world, error);
    status = status == CZ_OK ? cz_world_step_finish(self->world, REVIEW_SECONDS, NULL, error) : status;
    self->stepping = status == CZ_ERROR_TIMEOUT;
    return status == CZ_ERROR_TIMEOUT || status == CZ_ERROR_REWOUND ? CZ_OK : status;
}

/* Under the monitor. Whether a step is due; if none is, it waits a while. */
static bool await_step(driver *self)
{
    cz_deck *deck = self->deck;
    if (self->stepping) {
        return true;
    }
    if (deck->state.paused ? deck->steps > 0 : cz_seconds_now() >= self->step_time) {
        deck->steps -= deck->steps > 0;
        self->step_time = cz_pace(self->step_time, cz_world_settings(self->world)->dt / deck->state.speed);
        return true;
    }
    cz_monitor_wait_until(&deck->decks->monitor,
                          deck->state.paused ? self->review_time : fmin(self->step_time, self->review_time));
    return false;
}

/* A world that has other drivers plays at their pace, so the deck gets out of their way. */
static bool is_needed(const driver *self)
{
    const cz_deck_state *state = &self->deck->state;
    return self->deck->writers > 0 && (state->paused || state->speed < 1 || self->alone);
}

static void *drive(void *argument)
{
    cz_deck *deck = argument;
    cz_monitor *monitor = &deck->decks->monitor;
    driver self = {.deck = deck, .alone = true};
    cz_error error;
    cz_status status = CZ_OK;
    cz_monitor_enter(monitor);
    while (status == CZ_OK && is_needed(&self)) {
        bool reviewing = cz_seconds_now() >= self.review_time;
        if (reviewing || !self.world || await_step(&self)) {
            cz_monitor_leave(monitor);
            status = reviewing    ? review(&self, &error)
                     : self.world ? step(&self, &error)
                                  : take_the_wheel(&self, &error);
            cz_monitor_enter(monitor);
        }
    }
    deck->steps = 0;
    deck->state = (cz_deck_state){.speed = 1,
                                  .failures = deck->state.failures + (status != CZ_OK),
                                  .failure = status != CZ_OK ? error : deck->state.failure};
    cz_monitor_leave(monitor);
    cz_world_close(self.world);
    cz_service_close(self.service);
    return NULL;
}

cz_status cz_deck_press(cz_deck *deck, const cz_token_text *token, cz_deck_key key, double speed,
                        cz_error *error)
{
    cz_monitor_enter(&deck->decks->monitor);
    bool replaced = !deck->state.engaged && deck->has_thread;
    pthread_t former = deck->thread;
    if (!deck->state.engaged) {
        deck->token = *token;
        deck->has_thread = deck->state.engaged = pthread_create(&deck->thread, NULL, drive, deck) == 0;
    }
    bool engaged = deck->state.engaged;
    if (engaged) {
        deck->state.paused = key != CZ_DECK_PLAY;
        deck->state.speed = key == CZ_DECK_PLAY ? speed : deck->state.speed;
        deck->steps = key == CZ_DECK_STEP ? CZ_MIN(deck->steps + 1, MOST_WAITING_STEPS) : 0;
    }
    cz_monitor_wake(&deck->decks->monitor);
    cz_monitor_leave(&deck->decks->monitor);
    if (replaced) {
        pthread_join(former, NULL);
    }
    return engaged ? CZ_OK : cz_fail(error, CZ_ERROR_IO, "the service could not start a thread");
}

cz_deck_state cz_deck_look(cz_deck *deck)
{
    cz_monitor_enter(&deck->decks->monitor);
    cz_deck_state state = deck->state;
    cz_monitor_leave(&deck->decks->monitor);
    return state;
}

static cz_deck *add_deck(cz_decks *decks, const char *world)
{
    cz_deck *deck = cz_allocate(1, sizeof *deck);
    char *name = deck ? cz_copy_text(world) : NULL;
    if (!name) {
        cz_free(deck);
        return NULL;
    }
    *deck = (cz_deck){.decks = decks, .world = name, .state.speed = 1};
    LIST_INSERT_HEAD(&decks->all, deck, siblings);
    return deck;
}

cz_deck *cz_deck_join(cz_decks *decks, const char *world, bool writer)
{
    cz_monitor_enter(&decks->monitor);
    cz_deck *deck = LIST_FIRST(&decks->all);
    while (deck && strcmp(deck->world, world) != 0) {
        deck = LIST_NEXT(deck, siblings);
    }
    deck = deck ? deck : add_deck(decks, world);
    if (deck) {
        deck->watchers++;
        deck->writers += writer;
    }
    cz_monitor_leave(&decks->monitor);
    return deck;
}

void cz_deck_leave(cz_deck *deck, bool writer)
{
    if (!deck) {
        return;
    }
    cz_monitor_enter(&deck->decks->monitor);
    deck->writers -= writer;
    bool last = --deck->watchers == 0;
    if (last) {
        LIST_REMOVE(deck, siblings);
    }
    cz_monitor_wake(&deck->decks->monitor);
    cz_monitor_leave(&deck->decks->monitor);
    if (last) {
        if (deck->has_thread) {
            pthread_join(deck->thread, NULL);
        }
        cz_free(deck->world);
        cz_free(deck);
    }
}
