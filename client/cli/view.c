#include "client/cli/view.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/interrupt.h"
#include "client/lib/embedded.h"
#include "client/viewer/viewer.h"
#include "proto/limits.h"
#include "server/base/seconds.h"
#include "server/daemon/tokens.h"

#define BROWSER_SECONDS 10.0
#define STRANGER_SECONDS 12.0
#define KEEPALIVE_SECONDS 10.0

enum {
    MOST_STRANGERS = 128
};

struct cz_view {
    const cz_connection *connection;
    cz_service *service;
    cz_address address;
    cz_token_text key; /* empty where a page gets nothing that others could not have anyway */
    cz_secret key_hash;
    cz_viewer *viewer;
    cz_http *http;
    uv_loop_t loop;
    uv_async_t stop;
    uv_process_t browser;
    uv_thread_t thread;
    bool has_loop, has_thread;
    atomic_bool browsing;
};

static cz_secret hash_of(const char *token)
{
    return cz_token_hash((cz_span){(const uint8_t *)token, strlen(token)});
}

static const cz_grant *identify(void *context, const char *token)
{
    cz_view *view = context;
    cz_secret hash = hash_of(token);
    return !view->key.text[0] || cz_secret_is(&view->key_hash, cz_secret_field(&hash)) ? &cz_full_grant
                                                                                       : NULL;
}

static cz_status connect_page(void *context, const cz_grant *grant, cz_service **service, cz_error *error)
{
    cz_view *view = context;
    if (!view->connection->url) {
        return cz_service_open_resident(cz_embedded_host(view->service), grant, CZ_VIEWER_TIMEOUT_SECONDS,
                                        service, error);
    }
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = view->connection->url;
    def.timeout = CZ_VIEWER_TIMEOUT_SECONDS;
    return cz_service_open(&def, service, error);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static void stop(uv_async_t *handle)
{
    uv_stop(handle->loop);
}

static cz_status open_port(cz_view *view, cz_error *error)
{
    int failure = uv_loop_init(&view->loop);
    if (failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot start the viewer: %s", uv_strerror(failure));
    }
    view->has_loop = true;
    uv_async_init(&view->loop, &view->stop, stop); /* cannot fail: the loop has its descriptor */
    cz_http_def def = {.loop = &view->loop,
                       .address = view->address,
                       .answer_seconds = STRANGER_SECONDS,
                       .limits = {0, MOST_STRANGERS, STRANGER_SECONDS, KEEPALIVE_SECONDS}};
    cz_viewer_def viewer = {view, identify, connect_page, view->key.text[0], view->address.host};
    CZ_TRY(cz_viewer_open(&viewer, &view->viewer, &def.sites[0], error));
    return cz_http_open(&def, &view->http, error);
}

cz_status cz_view_open(const char *address, const cz_connection *connection, cz_view **view, cz_error *error)
{
    if (cz_viewer_absence()) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "--view: %s", cz_viewer_absence());
    }
    cz_view *made = *view = cz_allocate(1, sizeof *made);
    CZ_NEED(made);
    made->connection = connection;
    CZ_TRY(cz_address_parse_http(address ? address : "0", &made->address, error));
    if (made->address.tls) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "--http has no TLS here; the port of \"collizone serve\" can");
    }
    bool lends_credentials =
        connection->url &&
        (setting("COLLIZONE_TOKEN") || setting("COLLIZONE_TOKEN_FILE") || setting("COLLIZONE_TLS_KEY"));
    if (lends_credentials || !cz_address_is_local(&made->address)) {
        made->key = cz_token_draw();
        made->key_hash = hash_of(made->key.text);
    }
    return open_port(made, error);
}

static void on_browser_exit(uv_process_t *browser, int64_t status, int signal)
{
    ((cz_view *)browser->data)->browsing = status == 0 && signal == 0;
}

/* Not with a key, since any user can read a process's arguments. */
static void start_browser(cz_view *view, const char *url)
{
    const char *program = setting("BROWSER");
    program = program || !(setting("DISPLAY") || setting("WAYLAND_DISPLAY")) ? program : "xdg-open";
    if (program && !view->key.text[0]) {
        uv_process_options_t options = {.file = program,
                                        .args = (char *[]){(char *)program, (char *)url, NULL},
                                        .flags = UV_PROCESS_DETACHED,
                                        .exit_cb = on_browser_exit};
        view->browsing = uv_spawn(&view->loop, &view->browser, &options) == 0;
        view->browser.data = view;
    }
}

static void serve(void *context)
{
    uv_run(&((cz_view *)context)->loop, UV_RUN_DEFAULT);
}

cz_status cz_view_show(cz_view *view, cz_service *service, const char *world, bool patient, cz_error *error)
{
    char url[CZ_URL_SIZE + 3 * CZ_MAX_NAME_BYTES + 2 * CZ_MAX_TOKEN_BYTES];
    char *end = url + sprintf(url, "%s/", cz_address_http_url(cz_http_address(view->http)).text);
    /* An embedded service has no other world. */
    end += sprintf(end, "%s", view->connection->url ? "#world=" : "");
    for (const char *at = world; view->connection->url && *at; at++) {
        end += sprintf(end, isalnum((unsigned char)*at) || *at == '-' ? "%c" : "%%%02X", (unsigned char)*at);
    }
    if (view->key.text[0]) {
        sprintf(end, "%ctoken=%s", view->connection->url ? '&' : '#', view->key.text);
    }
    view->service = service;
    start_browser(view, url);
    int failure = uv_thread_create(&view->thread, serve, view);
    if (failure) {
        return cz_fail(error, CZ_ERROR_IO, "cannot start the viewer: %s", uv_strerror(failure));
    }
    view->has_thread = true;
    fprintf(stderr, "The viewer is at %s\n%sPress Ctrl-C to end the run.\n", url,
            patient ? "The world waits for a page to show it. " : "");
    double deadline = cz_seconds_now() + BROWSER_SECONDS;
    while (!cz_viewer_has_shown(view->viewer) &&
           (patient || (view->browsing && cz_seconds_now() < deadline)) &&
           cz_sleep_until(cz_seconds_now() + CZ_GLANCE_SECONDS)) {
    }
    return CZ_OK;
}

void cz_view_close(cz_view *view)
{
    if (view && view->has_thread) {
        uv_async_send(&view->stop);
        uv_thread_join(&view->thread);
    }
    if (view && view->has_loop) {
        cz_viewer_close(view->viewer);
        cz_http_close(view->http);
        uv_close((uv_handle_t *)&view->stop, NULL);
        if (view->browser.data) {
            uv_close((uv_handle_t *)&view->browser, NULL);
        }
        uv_run(&view->loop, UV_RUN_DEFAULT);
        uv_loop_close(&view->loop);
    }
    cz_free(view);
}
