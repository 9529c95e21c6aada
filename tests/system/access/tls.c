/* TLS on every link, and the usual mistakes with it. */
#include <collizone/collizone.h>
#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>

#include "tests/system/access/site.h"

#define TLS_PORT ("tls+" CZ_ANY_PORT)
#define OPENSSL(...)                                                                                         \
    ck_assert_exit(cz_process_wait(cz_process_start((const char *[]){"openssl", __VA_ARGS__, NULL})), 0, "")

static cz_process *serve(const char *more)
{
    cz_process *server = CZ_START("serve", "--config", cz_site_tls_config("coordinator", more), "--listen",
                                  TLS_PORT, "--workers", "1");
    cz_cluster_url(server);
    return server;
}

static cz_status try_to_open(const char *url, cz_service_def def, cz_error *error)
{
    def.struct_size = sizeof def;
    def.url = url;
    def.timeout = 60;
    cz_service *service = NULL;
    cz_status status = cz_service_open(&def, &service, error);
    cz_service_close(service);
    return status;
}

START_TEST(three_processes_write_the_embedded_bytes)
{
    cz_cluster_write_scene(1500, 10);
    cz_site site = cz_site_start(true);
    cz_process *second = cz_site_join(&site);
    ck_assert(strstr(cz_cluster_url(second), "tls+tcp://"));
    cz_cluster_check_run(site.url);
    ck_assert_uint_eq(cz_cluster_census(site.url).workers, 3);
    cz_cluster_stop(second);
    cz_site_stop(&site);
}
END_TEST

START_TEST(a_client_is_told_each_mistake)
{
    cz_error error;
    cz_site_make_certificates("tls", "first.example");
    cz_site_make_certificates("other", "first.example");
    cz_process *server = serve("");
    const char *url = cz_cluster_url(server);
    const cz_service_def good = {.tls_ca = "tls/ca.crt", .tls_name = "first.example"};
    ck_assert_ok(try_to_open(url, good, &error));
    const struct {
        cz_service_def def;
        cz_status status;
        const char *words;
    } cases[] = {
        {{.tls_name = "first.example"}, CZ_ERROR_UNAVAILABLE, "not from a trusted authority"},
        {{.tls_ca = "other/ca.crt", .tls_name = "first.example"},
         CZ_ERROR_UNAVAILABLE,
         "not from a trusted authority"},
        {{.tls_ca = "tls/ca.crt"}, CZ_ERROR_UNAVAILABLE, "not for the IP address 127.0.0.1"},
        {{.tls_ca = "tls/ca.crt", .tls_name = "example"}, CZ_ERROR_UNAVAILABLE, "not for the name example"},
        {{.tls_ca = "none"}, CZ_ERROR_INVALID, "cannot read the TLS authority none"},
        {{.tls_ca = "tls/ca.key"}, CZ_ERROR_INVALID, "holds no usable certificate"},
        {{.tls_cert = "tls/client.crt"}, CZ_ERROR_INVALID, "without its key"},
    };
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        ck_assert_refused(try_to_open(url, cases[i].def, &error), cases[i].status, cases[i].words);
    }
    ck_assert_refused(try_to_open(url + strlen("tls+"), good, &error), CZ_ERROR_UNAVAILABLE,
                      "dial tls+tcp://");
    cz_process *plain = cz_cluster_serve(CZ_ANY_PORT, "0");
    ck_assert_refused(try_to_open(cz_test_format("tls+%s", cz_cluster_url(plain)), good, &error),
                      CZ_ERROR_UNAVAILABLE, "does not use TLS");
    cz_cluster_stop(plain);

    cz_test_write("saved.crt", cz_test_format("\xef\xbb\xbf%s\r\n", cz_test_read("tls/ca.crt")));
    ck_assert_ok(
        try_to_open(url, (cz_service_def){.tls_ca = "saved.crt", .tls_name = "first.example"}, &error));
    cz_cluster_stop(server);
}
END_TEST

START_TEST(an_expired_certificate_is_named_and_sighup_renews_it)
{
    cz_error error;
    const cz_service_def def = {.tls_ca = "tls/ca.crt"};
    cz_site_make_certificates("tls", "127.0.0.1");
    OPENSSL("req", "-new", "-key", "tls/coordinator.key", "-subj", "/CN=old", "-addext",
            "subjectAltName=IP:127.0.0.1", "-out", "request");
    OPENSSL("x509", "-req", "-in", "request", "-copy_extensions", "copy", "-CA", "tls/ca.crt", "-CAkey",
            "tls/ca.key", "-days", "0", "-out", "tls/coordinator.crt");
    cz_process *server = serve("");
    ck_assert_refused(try_to_open(cz_cluster_url(server), def, &error), CZ_ERROR_UNAVAILABLE, "has expired");
    cz_cluster_await(server, "this end's TLS certificate has expired", 1);

    cz_site_make_certificates("tls", "127.0.0.1");
    kill(server->pid, SIGHUP);
    cz_cluster_await(server, "read the certificates again", 1);
    cz_test_write("tls/coordinator.key", "half");
    kill(server->pid, SIGHUP);
    cz_cluster_await(server, "the certificates stay as they were", 1);
    ck_assert_ok(try_to_open(cz_cluster_url(server), def, &error));
    cz_cluster_stop(server);
}
END_TEST

START_TEST(client_certificates_can_be_required)
{
    cz_error error;
    cz_site_make_certificates("other", "127.0.0.1");
    setenv("COLLIZONE_TLS_CLIENT_CA", "tls/ca.crt", 1);
    cz_site site = cz_site_start(true);
    ck_assert_refused(try_to_open(site.url, (cz_service_def){0}, &error), CZ_ERROR_UNAVAILABLE,
                      "asks for a client certificate");
    ck_assert_refused(
        try_to_open(site.url, (cz_service_def){.tls_cert = "other/client.crt", .tls_key = "other/client.key"},
                    &error),
        CZ_ERROR_UNAVAILABLE, "does not trust the authority");
    ck_assert_str_eq(cz_site_fetch(site.server, "/healthz", NULL), "ok\n\n200");
    setenv("COLLIZONE_TLS_CERT", "tls/client.crt", 1);
    setenv("COLLIZONE_TLS_KEY", "tls/client.key", 1);
    ck_assert_uint_eq(cz_cluster_census(site.url).workers, 2);
    ck_assert_refused(try_to_open(site.url, (cz_service_def){.token = ""}, &error), CZ_ERROR_DENIED,
                      "needs a token");
    cz_site_stop(&site);
}
END_TEST

START_TEST(nngs_own_tls_is_a_client)
{
    cz_error error;
    cz_site_make_certificates("tls", "first.example");
    cz_process *server = serve("");
    nng_socket socket;
    nng_dialer dialer;
    ck_assert(nng_req0_open(&socket) == 0 && nng_dialer_create(&dialer, socket, cz_cluster_url(server)) == 0);
    ck_assert(nng_dialer_set_string(dialer, NNG_OPT_TLS_CA_FILE, "tls/ca.crt") == 0 &&
              nng_dialer_set_string(dialer, NNG_OPT_TLS_SERVER_NAME, "first.example") == 0);
    ck_assert_int_eq(nng_dialer_start(dialer, 0), 0);
    ck_assert_ok(cz_site_ask(socket, cz_site_request(CZ_REQUEST(STATUS), cz_site_greet(socket, NULL), NULL),
                             NULL, &error));
    nng_close(socket);
    cz_cluster_stop(server);
}
END_TEST

START_TEST(a_workers_certificate_is_checked_too)
{
    cz_site_make_certificates("tls", "127.0.0.1");
    setenv("COLLIZONE_TLS_CA", "tls/ca.crt", 1);
    cz_process *server = serve("");
    ck_assert_exit(
        CZ_RUN("worker", "--config", cz_site_tls_config("worker", ""), "--join", cz_cluster_url(server)), 1,
        "not for the IP address 127.0.0.1");
    cz_process *worker = CZ_START("worker", "--config", cz_site_tls_config("worker", "tls_name: elsewhere\n"),
                                  "--join", cz_cluster_url(server));
    cz_cluster_await(worker, "not for the name elsewhere", 1);
    cz_cluster_stop(worker);
    cz_cluster_stop(server);
}
END_TEST

START_TEST(bad_settings_are_named)
{
    cz_site_make_certificates("tls", "127.0.0.1");
    OPENSSL("pkey", "-in", "tls/worker.key", "-aes256", "-passout", "pass:test", "-out", "locked.key");
    static const char *const cases[][2] = {
        {"none.key", "cannot read the TLS key none.key: No such file"},
        {"locked.key", "has a passphrase"},
        {"tls/worker.crt", "holds no private key"},
        {"tls/client.key", "is not that of the certificate tls/worker.crt"},
        {"-----BEGIN PRIVATE KEY-----", "expected the path of the TLS key, and not its text"},
        {"", "needs tls_cert and tls_key"},
    };
    setenv("COLLIZONE_TLS_CERT", "tls/worker.crt", 1);
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        setenv("COLLIZONE_TLS_KEY", cases[i][0], 1);
        ck_assert_exit(CZ_RUN("serve", "--listen", TLS_PORT), 2, cases[i][1]);
    }
    setenv("COLLIZONE_TLS_KEY", "tls/worker.key", 1);
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT), 2, "has no TLS; write tls+tcp://");
    ck_assert_exit(CZ_RUN("worker", "--join", "ipc://none", "--listen", TLS_PORT), 2,
                   "must both be tls+tcp://");
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("access tls");
    TCase *tests = cz_test_case(suite, "tls");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, three_processes_write_the_embedded_bytes);
    tcase_add_test(tests, a_client_is_told_each_mistake);
    tcase_add_test(tests, an_expired_certificate_is_named_and_sighup_renews_it);
    tcase_add_test(tests, client_certificates_can_be_required);
    tcase_add_test(tests, nngs_own_tls_is_a_client);
    tcase_add_test(tests, a_workers_certificate_is_checked_too);
    tcase_add_test(tests, bad_settings_are_named);
    return suite;
}
