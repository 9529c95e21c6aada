#include "client/viewer/visit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/viewer/frame.h"
#include "client/viewer/hand.h"
#include "client/viewer/status.h"

#define STATUS_SECONDS 0.25
#define FRAME_SECONDS (1.0 / 60)

/* How long one wait for a tick keeps the page's messages waiting. */
#define GLANCE_SECONDS 0.015

/* A page that asks for no frame for so long is hidden. */
#define HIDDEN_SECONDS 2.0

/* After work that took a time, none of its kind is started for so many times as long. Most of that work is
 * the coordinator's, which has the ticks to see to. */
#define REST_RATIO 2.0
#define STATUS_REST_RATIO 20.0

#define SLOWEST_SPEED 1e-3

typedef struct visit {
    const cz_visit_def *def;
    const cz_grant *grant;
    bool writer;
    cz_service *service;
    cz_farewell farewell; /* with a code once the visit is to end */
    double status_time;

    /* Of the world that it watches, if any. */
    cz_world *world;
    cz_deck *deck;
    uint64_t deck_failures;
    cz_sampler sampler;
    cz_framer framer;
    cz_hand hand;
    bool asked, outdated; /* for a frame; the last one is */
    /* Where the world cannot be paused, the picture is, though a step lets one more through. */
    bool frozen, thawed;
    double asked_time, frame_time;
} visit;

static void tell(visit *self, const char *type, const char *text)
{
    cz_send_json(self->def->socket, json_pack("{s:s, s:s}", "type", type, "text", text));
}

static void leave_world(visit *self)
{
    if (self->world) {
        cz_hand_drop(&self->hand, NULL);
    }
    cz_hand_free(&self->hand);
    cz_framer_free(&self->framer);
    cz_sampler_free(&self->sampler);
    cz_deck_leave(self->deck, self->writer);
    cz_world_close(self->world);
    self->deck = NULL;
    self->world = NULL;
}

/* What has only taken too long is tried again. */
static void bear(visit *self, cz_status status, const cz_error *error)
{
    if (status != CZ_OK && status != CZ_ERROR_TIMEOUT) {
        leave_world(self);
        tell(self, "left", error->message);
    }
}

static cz_status enter_world(visit *self, const char *name, cz_error *error)
{
    cz_join_def join;
    cz_join_def_init(&join, sizeof join);
    join.name = name;
    join.driver = false;
    join.keep = true; /* or a body would go with a page that is closed while dragging it */
    CZ_TRY(cz_world_join(self->service, &join, &self->world, error));
    self->deck = cz_deck_join(self->def->decks, name, self->writer);
    CZ_NEED(self->deck);
    self->deck_failures = cz_deck_look(self->deck).failures;
    self->hand = (cz_hand){.world = self->world};
    self->framer = (cz_framer){.world = self->world, .socket = self->def->socket};
    self->asked = true;
    self->outdated = self->frozen = self->thawed = false;
    self->status_time = 0;
    return cz_sampler_start(&self->sampler, self->world, error);
}

/* ---- The page's messages. Each returns CZ_ERROR_PROTOCOL for one that is malformed. */

static cz_status unpack(json_t *message, cz_error *error, const char *format, ...)
{
    json_error_t fault;
    va_list places;
    va_start(places, format);
    int failed = json_vunpack_ex(message, &fault, 0, format, places);
    va_end(places);
    return failed ? cz_fail(error, CZ_ERROR_PROTOCOL, "%s", fault.text) : CZ_OK;
}

static cz_status take_watch(visit *self, json_t *message, cz_error *error)
{
    const char *name = NULL;
    CZ_TRY(unpack(message, error, "{s:s}", "world", &name));
    leave_world(self);
    if (enter_world(self, name, error) != CZ_OK) {
        bear(self, CZ_ERROR_FAILED, error);
    }
    return CZ_OK;
}

static cz_status take_next(visit *self, json_t *message, cz_error *error)
{
    int wanted = 1;
    CZ_TRY(unpack(message, error, "{s?b}", "wanted", &wanted));
    self->asked = wanted;
    return CZ_OK;
}

static cz_status take_view(visit *self, json_t *message, cz_error *error)
{
    double *focus = self->framer.focus;
    int zones = 0;
    int population = 0;
    CZ_TRY(unpack(message, error, "{s:[FFF], s?b, s?b}", "focus", focus, focus + 1, focus + 2, "zones",
                  &zones, "population", &population));
    for (size_t axis = 0; axis < 3; axis++) {
        focus[axis] = fmax(-CZ_MAX_MAGNITUDE, fmin(focus[axis], CZ_MAX_MAGNITUDE));
    }
    self->outdated = true;
    self->framer.with_zones = zones;
    self->framer.with_population = population;
    return CZ_OK;
}

static cz_status take_pick(visit *self, json_t *message, cz_error *error)
{
    json_int_t id = 0;
    const char *name = NULL;
    CZ_TRY(unpack(message, error, "{s?I, s?s}", "id", &id, "name", &name));
    self->outdated = true;
    return cz_framer_pick(&self->framer, cz_sampler_bodies(&self->sampler), (cz_id)id, name, error);
}

static cz_status take_drag(visit *self, json_t *message, cz_error *error)
{
    json_int_t id = 0;
    double to[3];
    double speed = INFINITY;
    CZ_TRY(unpack(message, error, "{s:I, s:[FFF], s?F}", "id", &id, "position", to, to + 1, to + 2, "speed",
                  &speed));
    if (!(speed > 0)) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the speed must be positive");
    }
    self->frozen = false;
    return cz_hand_drag(&self->hand, &self->sampler, (cz_id)id, cz_vec3_load(to), speed, error);
}

static cz_status take_drop(visit *self, json_t *message, cz_error *error)
{
    (void)message;
    return cz_hand_drop(&self->hand, error);
}

static cz_status press(visit *self, cz_deck_key key, double speed, cz_error *error)
{
    self->status_time = 0;
    if (cz_deck_hindrance(self->grant, cz_world_settings(self->world))) {
        self->frozen = key != CZ_DECK_PLAY;
        self->thawed = key == CZ_DECK_STEP;
        return CZ_OK;
    }
    self->sampler.held = true;
    return cz_deck_press(self->deck, &self->def->token, key, speed, error);
}

static cz_status take_pause(visit *self, json_t *message, cz_error *error)
{
    (void)message;
    return press(self, CZ_DECK_PAUSE, 0, error);
}

static cz_status take_step(visit *self, json_t *message, cz_error *error)
{
    (void)message;
    return press(self, CZ_DECK_STEP, 0, error);
}

static cz_status take_play(visit *self, json_t *message, cz_error *error)
{
    double speed = 1;
    CZ_TRY(unpack(message, error, "{s?F}", "speed", &speed));
    if (speed < SLOWEST_SPEED || speed > 1) {
        return cz_fail(error, CZ_ERROR_PROTOCOL, "the speed must be from %g to 1", SLOWEST_SPEED);
    }
    return press(self, CZ_DECK_PLAY, speed, error);
}

static cz_status route(visit *self, json_t *message, cz_error *error)
{
    static const struct {
        const char *type;
        cz_status (*take)(visit *self, json_t *message, cz_error *error);
    } kinds[] = {{"watch", take_watch}, {"next", take_next}, {"view", take_view},
                 {"pick", take_pick},   {"drag", take_drag}, {"drop", take_drop},
                 {"pause", take_pause}, {"step", take_step}, {"play", take_play}};
    const char *type = NULL;
    CZ_TRY(unpack(message, error, "{s:s}", "type", &type));
    for (size_t i = 0; i < CZ_COUNT_OF(kinds); i++) {
        if (strcmp(type, kinds[i].type) == 0) {
            /* A message may cross the news that its world has gone. */
            return self->world || kinds[i].take == take_watch ? kinds[i].take(self, message, error) : CZ_OK;
        }
    }
    return cz_fail(error, CZ_ERROR_PROTOCOL, "it is of no type that this service knows");
}

static void take_message(visit *self, const char *text)
{
    cz_error error;
    json_error_t fault;
    json_t *message = json_loads(text, 0, &fault);
    cz_status status =
        message ? route(self, message, &error) : cz_fail(&error, CZ_ERROR_PROTOCOL, "%s", fault.text);
    json_decref(message);
    if (status == CZ_ERROR_PROTOCOL) {
        cz_error_prefix(&error, "a bad message: ");
        self->farewell = (cz_farewell){CZ_WEBSOCKET_BAD_MESSAGE, error};
    } else if (status != CZ_OK) {
        tell(self, "notice", error.message);
    }
}

/* ---- What it is sent. */

static double after_rest(double start, double least, double ratio)
{
    double now = cz_seconds_now();
    return fmax(start + least, now + ratio * (now - start));
}

static void send_status(visit *self)
{
    double start = cz_seconds_now();
    cz_overview *overview = NULL;
    cz_status status = cz_service_overview(self->service, &overview, &self->farewell.reason);
    if (status != CZ_OK) {
        self->farewell.code = CZ_WEBSOCKET_FAILED;
        return;
    }
    json_t *message = cz_status_write(overview, start);
    if (self->world) {
        const cz_world_def *settings = cz_world_settings(self->world);
        const cz_world_info *info = cz_overview_find_world(overview, settings->name);
        self->sampler.stalled = info && info->waiting;
        self->framer.zone_size = info ? info->zone_size : 0;
        cz_deck_state deck = cz_deck_look(self->deck);
        self->sampler.held = deck.engaged;
        json_object_set_new(message, "watched",
                            cz_status_write_watched(self->world, self->grant, &deck, self->frozen));
        if (deck.failures != self->deck_failures) {
            self->deck_failures = deck.failures;
            tell(self, "notice", deck.failure.message);
        }
    }
    cz_overview_free(overview);
    self->status_time = after_rest(start, STATUS_SECONDS, STATUS_REST_RATIO);
    cz_send_json(self->def->socket, message);
}

static bool wants_ticks(const visit *self)
{
    return self->world && (self->asked || self->hand.body) && (!self->frozen || self->thawed);
}

static cz_status follow_world(visit *self, cz_error *error)
{
    bool fresh = false;
    if (wants_ticks(self)) {
        self->asked_time = cz_seconds_now();
        CZ_TRY(cz_sampler_look(&self->sampler, GLANCE_SECONDS, &fresh, error));
    } else if (cz_seconds_now() > self->asked_time + HIDDEN_SECONDS) {
        CZ_TRY(cz_sampler_doze(&self->sampler, error));
    }
    double start = cz_seconds_now() - (fresh ? self->sampler.cost : 0);
    cz_error refusal;
    if (fresh && cz_hand_tend(&self->hand, &self->sampler, &refusal) != CZ_OK) {
        tell(self, "notice", refusal.message);
    }
    self->thawed &= !fresh;
    self->outdated |= fresh;
    bool due = self->asked && self->outdated && cz_sampler_bodies(&self->sampler);
    if (due) {
        CZ_TRY(cz_framer_send(&self->framer, &self->sampler, error));
        self->asked = self->outdated = false;
        *self->def->has_shown = true;
    }
    self->frame_time = due || fresh ? after_rest(start, FRAME_SECONDS, REST_RATIO) : 0;
    return CZ_OK;
}

static void take_turn(visit *self)
{
    if (cz_seconds_now() >= self->status_time) {
        send_status(self);
    }
    if (self->world && cz_seconds_now() >= self->frame_time) {
        cz_error error;
        bear(self, follow_world(self, &error), &error);
    }
    bool owed = self->world && self->asked && self->outdated && cz_sampler_bodies(&self->sampler);
    double deadline =
        wants_ticks(self) || owed ? fmin(self->frame_time, self->status_time) : self->status_time;
    double busy_until = cz_seconds_now() + GLANCE_SECONDS;
    for (char *text; !self->farewell.code && (text = cz_websocket_receive(self->def->socket, deadline));) {
        take_message(self, text);
        cz_free(text);
        deadline = 0;
        if (cz_seconds_now() > busy_until) {
            break;
        }
    }
}

cz_farewell cz_visit(const cz_visit_def *def)
{
    const cz_viewer_def *viewer = def->viewer;
    visit self = {.def = def};
    while (!self.farewell.code) {
        /* On every turn, since a token may be revoked. */
        const cz_grant *grant = viewer->identify(viewer->context, def->token.text);
        if (!grant) {
            self.farewell = (cz_farewell){CZ_VISIT_NEEDS_TOKEN, {.message = CZ_VISIT_UNKNOWN_TOKEN}};
        } else if (!cz_websocket_is_open(def->socket)) {
            self.farewell = (cz_farewell){CZ_WEBSOCKET_GOING_AWAY, {.message = "the service has stopped"}};
        } else if (self.grant && grant != self.grant) {
            self.farewell = (cz_farewell){CZ_WEBSOCKET_GOING_AWAY, {.message = "the token has changed"}};
        } else if (self.service) {
            take_turn(&self);
        } else if (viewer->connect(viewer->context, grant, &self.service, &self.farewell.reason) != CZ_OK) {
            self.farewell.code = CZ_WEBSOCKET_FAILED;
        }
        if (grant && !self.grant) {
            self.grant = grant;
            self.writer = grant->rank >= CZ_RANK_WRITE;
        }
    }
    leave_world(&self);
    cz_service_close(self.service);
    return self.farewell;
}
