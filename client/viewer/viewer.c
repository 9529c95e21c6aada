/* Lets pages in, and keeps their threads. */
#include "client/viewer/viewer.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "client/viewer/assets.h"
#include "client/viewer/visit.h"

#define PROTOCOL "collizone.viewer.1"

/* A browser's websocket can have no Authorization header, and a URL would reach logs. */
#define TOKEN_PROTOCOL "token."

enum {
    MOST_PAGES = 64
};

typedef struct seat {
    cz_viewer *viewer;
    cz_visit_def visit;
    pthread_t thread;
    bool taken; /* it has a thread, which may have ended */
} seat;

struct cz_viewer {
    cz_viewer_def def;
    cz_decks decks;
    atomic_bool has_shown;
    bool dismissed;
    cz_monitor monitor; /* for the seats' sockets, which are NULL once a visit is over */
    seat seats[MOST_PAGES];
};

const char *cz_viewer_absence(void)
{
    return NULL;
}

/* Any site can make a name of its own lead to this machine, and its page then has the port's origin. So where
 * no token is asked for, only names that no such site has are taken. */
static bool is_own_host(const cz_viewer *viewer, cz_span header)
{
    char text[CZ_URL_SIZE];
    snprintf(text, sizeof text, "%.*s", (int)header.size, header.size ? (const char *)header.bytes : "");
    bool bracketed = text[0] == '[';
    char *host = text + bracketed;
    host[strcspn(host, bracketed ? "]" : ":")] = 0;
    struct in6_addr address;
    return inet_pton(bracketed ? AF_INET6 : AF_INET, host, &address) == 1 ||
           strcasecmp(host, "localhost") == 0 || strcasecmp(host, viewer->def.host) == 0;
}

static void *host_visit(void *argument)
{
    seat *place = argument;
    cz_websocket *socket = place->visit.socket;
    cz_farewell farewell = cz_visit(&place->visit);
    cz_monitor_enter(&place->viewer->monitor);
    place->visit.socket = NULL;
    cz_monitor_leave(&place->viewer->monitor);
    cz_websocket_close(socket, farewell.code, farewell.reason.message);
    return NULL;
}

static void clear_seat(seat *place)
{
    if (place->taken) {
        pthread_join(place->thread, NULL);
    }
    place->taken = false;
}

static seat *find_seat(cz_viewer *viewer)
{
    seat *place = viewer->seats;
    cz_monitor_enter(&viewer->monitor);
    while (place < viewer->seats + MOST_PAGES && place->visit.socket) {
        place++;
    }
    cz_monitor_leave(&viewer->monitor);
    return place < viewer->seats + MOST_PAGES ? place : NULL;
}

static void seat_page(cz_viewer *viewer, seat *place, cz_websocket *socket, const cz_token_text *token)
{
    clear_seat(place);
    place->viewer = viewer;
    place->visit = (cz_visit_def){&viewer->def, &viewer->decks, &viewer->has_shown, socket, *token};
    place->taken = pthread_create(&place->thread, NULL, host_visit, place) == 0;
    if (!place->taken) {
        place->visit.socket = NULL;
        cz_websocket_close(socket, CZ_WEBSOCKET_FULL, "the service could not start a thread");
    }
}

/* A page cannot read an HTTP refusal of its websocket, so it is told why in the close. */
static void answer_socket(void *context, cz_http_call *call)
{
    cz_viewer *viewer = context;
    if (viewer->dismissed) {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "the process is stopping");
        return;
    }
    const cz_http_head *head = cz_http_head_of(call);
    cz_token_text token = {0};
    cz_span offered;
    if (cz_http_list_find(head->socket_protocols, TOKEN_PROTOCOL, &offered)) {
        snprintf(token.text, sizeof token.text, "%.*s", (int)offered.size, (const char *)offered.bytes);
    }
    bool at_home = viewer->def.guarded || is_own_host(viewer, head->host);
    bool known = viewer->def.identify(viewer->def.context, token.text);
    seat *place = at_home && known ? find_seat(viewer) : NULL;
    cz_websocket *socket = cz_websocket_accept(call, PROTOCOL, place);
    if (socket && place) {
        seat_page(viewer, place, socket, &token);
    } else if (socket && !at_home) {
        cz_websocket_close(socket, CZ_VISIT_WRONG_HOST,
                           "this service has no tokens, so open it as localhost or by its IP address");
    } else if (socket && !known) {
        cz_websocket_close(socket, CZ_VISIT_NEEDS_TOKEN,
                           token.text[0] ? CZ_VISIT_UNKNOWN_TOKEN : "this service needs a token");
    } else if (socket) {
        char reason[64];
        snprintf(reason, sizeof reason, "%d pages are open, which is the limit", MOST_PAGES);
        cz_websocket_close(socket, CZ_WEBSOCKET_FULL, reason);
    }
}

cz_status cz_viewer_open(const cz_viewer_def *def, cz_viewer **viewer, cz_http_site *site, cz_error *error)
{
#define ROUTE(name, path, file, type) {path, cz_asset_answer_##name},
    static const cz_http_route routes[] = {{"/live", answer_socket}, CZ_EACH_ASSET(ROUTE)};
    cz_viewer *made = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->def = *def;
    made->monitor = CZ_MONITOR;
    made->decks = (cz_decks){.viewer = &made->def, .monitor = CZ_MONITOR};
    *viewer = made;
    *site = (cz_http_site){routes, CZ_COUNT_OF(routes), made};
    return CZ_OK;
}

bool cz_viewer_has_shown(cz_viewer *viewer)
{
    return viewer->has_shown;
}

bool cz_viewer_dismiss(cz_viewer *viewer)
{
    bool empty = viewer->dismissed = true;
    cz_monitor_enter(&viewer->monitor);
    for (size_t i = 0; i < MOST_PAGES; i++) {
        if (viewer->seats[i].visit.socket) {
            cz_websocket_interrupt(viewer->seats[i].visit.socket);
            empty = false;
        }
    }
    cz_monitor_leave(&viewer->monitor);
    return empty;
}

void cz_viewer_close(cz_viewer *viewer)
{
    if (!viewer) {
        return;
    }
    cz_viewer_dismiss(viewer);
    for (size_t i = 0; i < MOST_PAGES; i++) {
        clear_seat(&viewer->seats[i]);
    }
    cz_free(viewer);
}
