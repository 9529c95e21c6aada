#include "tests/system/access/site.h"

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>

#include "tests/unit/net/sockets.h"

const char *cz_site_token(const char *name, const char *role, const char *world)
{
    cz_process *made = CZ_RUN("token", "new", "--tokens", "tokens", "--name", name, "--role", role,
                              world ? "--world" : NULL, world);
    ck_assert_exit(made, 0, "added");
    return cz_test_format("%.*s", (int)strcspn(made->out, "\n"), made->out);
}

void cz_site_use_token(const char *token)
{
    setenv("COLLIZONE_TOKEN", token ? token : "", 1);
}

void cz_site_make_certificates(const char *folder, const char *name)
{
    const char *script = CZ_SOURCE_DIR "/deploy/make-certificates";
    ck_assert_exit(cz_process_wait(cz_process_start((const char *[]){script, folder, name, NULL})), 0, "");
}

const char *cz_site_tls_config(const char *name, const char *more)
{
    const char *path = cz_test_format("%s.yaml", name);
    cz_test_write(path, cz_test_format("tls_cert: tls/%s.crt\ntls_key: tls/%s.key\n%s", name, name, more));
    return path;
}

cz_process *cz_site_join(const cz_site *site)
{
    cz_site_use_token(site->worker_token);
    cz_process *worker = CZ_START("worker", "--config", "worker.yaml", "--join", site->url);
    cz_site_use_token(site->admin);
    cz_cluster_await(worker, "joined", 1);
    return worker;
}

cz_site cz_site_start(bool tls)
{
    cz_site site = {.tls = tls,
                    .admin = cz_site_token("admin", "admin", NULL),
                    .worker_token = cz_site_token("worker", "worker", NULL)};
    setenv("COLLIZONE_LOG_LEVEL", "debug", 1);
    if (tls) {
        cz_site_make_certificates("tls", "127.0.0.1");
        setenv("COLLIZONE_TLS_CA", "tls/ca.crt", 1);
        cz_site_tls_config("coordinator",
                           "listen: tls+" CZ_ANY_PORT "\nhttp: https://0\ntls_worker_name: worker\n");
        cz_site_tls_config("worker", "http: https://0\n");
    } else {
        cz_test_write("coordinator.yaml", "listen: " CZ_ANY_PORT "\nhttp: 0\n");
        cz_test_write("worker.yaml", "http: 0\n");
    }
    site.server = CZ_START("serve", "--config", "coordinator.yaml", "--workers", "1", "--tokens", "tokens");
    site.url = cz_cluster_url(site.server);
    site.worker = cz_site_join(&site);
    return site;
}

void cz_site_stop(const cz_site *site)
{
    cz_process *daemons[] = {site->worker, site->server};
    for (size_t i = 0; i < CZ_COUNT_OF(daemons); i++) {
        cz_cluster_stop(daemons[i]);
        ck_assert(!strstr(daemons[i]->err, "czt_") && !strstr(daemons[i]->err, "PRIVATE KEY"));
    }
}

const char *cz_site_http_url(cz_process *daemon)
{
    const char *url = cz_process_await(daemon, daemon->err_path, "serving http") + strlen("serving ");
    return cz_test_format("%.*s", (int)strcspn(url, "\n"), url);
}

const char *cz_site_fetch(cz_process *daemon, const char *path, const char *token)
{
    const char *url = cz_site_http_url(daemon);
    /* A worker's certificate has the name "worker", whatever its address. */
    bool named = strstr(url, "https") && strstr(cz_test_read(daemon->err_path), "joined");
    cz_test_write(
        "curl.conf",
        cz_test_format("url = %s%s%s\nconnect-to = \"::127.0.0.1:\"\nnoproxy = *\nsilent\nshow-error\n"
                       "write-out = \"\\n%%{http_code}\"\n%s%s%s\n",
                       named ? "https://worker" : "", named ? strrchr(url, ':') : url, path,
                       strstr(url, "https") ? "cacert = tls/ca.crt\n" : "", token ? "oauth2-bearer = " : "",
                       token ? token : ""));
    cz_process *curl =
        cz_process_wait(cz_process_start((const char *[]){"curl", "-q", "-K", "curl.conf", NULL}));
    ck_assert_exit(curl, 0, "");
    return curl->out;
}

nng_socket cz_site_dial(const char *url)
{
    nng_socket socket;
    ck_assert(nng_req0_open(&socket) == 0 &&
              nng_socket_set_ms(socket, NNG_OPT_REQ_RESENDTIME, NNG_DURATION_INFINITE) == 0);
    ck_assert_int_eq(nng_dial(socket, url, NULL, 0), 0);
    return socket;
}

cz_message *cz_site_request(unsigned kind, uint64_t session, const char *token)
{
    cz_message *message = cz_message_create(cz_pb_request_type);
    cz_pb_request *request = message->request;
    request->body_case = (cz_pb_request_case)kind;
    request->ping = cz_message_part(
        message, protobuf_c_message_descriptor_get_field(cz_pb_request_type, kind)->descriptor);
    request->token = (char *)token;
    if (kind == CZ_REQUEST(HELLO)) {
        CZ_SET(request->hello, version, CZ_PROTOCOL_VERSION);
    } else {
        CZ_SET(request, session, session);
    }
    return message;
}

static cz_status exchange(nng_socket socket, cz_parcel *parcel, cz_message **kept, cz_error *error)
{
    nng_msg *wire = cz_test_nng_message(parcel);
    ck_assert_int_eq(nng_sendmsg(socket, wire, 0), 0);
    ck_assert_int_eq(nng_recvmsg(socket, &wire, 0), 0);
    cz_message *reply = NULL;
    ck_assert_int_eq(
        cz_message_unpack(cz_pb_reply_type, nng_msg_body(wire), nng_msg_len(wire), &reply, error), CZ_OK);
    nng_msg_free(wire);
    cz_status status =
        reply->reply->body_case == CZ_REPLY(ERROR) ? cz_error_from_part(reply->reply->error, error) : CZ_OK;
    if (kept) {
        *kept = reply;
    } else {
        cz_message_release(reply);
    }
    return status;
}

cz_status cz_site_ask(nng_socket socket, cz_message *request, cz_message **reply, cz_error *error)
{
    cz_parcel *wire = cz_pack_copy(request->root);
    cz_message_release(request);
    return exchange(socket, wire, reply, error);
}

cz_status cz_site_send(nng_socket socket, cz_parcel *wire, cz_error *error)
{
    return exchange(socket, wire, NULL, error);
}

uint64_t cz_site_greet(nng_socket socket, const char *token)
{
    cz_error error;
    cz_message *reply = NULL;
    ck_assert_ok(cz_site_ask(socket, cz_site_request(CZ_REQUEST(HELLO), 0, token), &reply, &error));
    uint64_t session = reply->reply->welcome->session;
    cz_message_release(reply);
    return session;
}
