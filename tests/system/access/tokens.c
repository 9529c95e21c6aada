/* Making, giving, revoking and misplacing tokens. */
#include <collizone/collizone.h>
#include <sys/stat.h>

#include "tests/system/access/site.h"
#include "tests/unit/net/sockets.h"

#define HASH "\"sha256\": \"0000000000000000000000000000000000000000000000000000000000000000\""

static void reload(const cz_site *site, const char *words)
{
    ck_assert_int_eq(kill(site->server->pid, SIGHUP), 0);
    cz_cluster_await(site->server, words, 1);
}

static mode_t mode_of(const char *path)
{
    struct stat file;
    ck_assert_int_eq(stat(path, &file), 0);
    return file.st_mode & ALLPERMS;
}

START_TEST(the_file_gets_only_the_hash_and_keeps_the_rest)
{
    const char *first = cz_site_token("first", "read", NULL);
    ck_assert_uint_eq(mode_of("tokens"), 0600);
    cz_test_write("token", first);
    cz_process *sum = cz_process_wait(cz_process_start((const char *[]){"sha256sum", "token", NULL}));
    const char *line =
        cz_test_format("{\"name\": \"first\", \"role\": \"read\", \"sha256\": \"%.64s\"}", sum->out);
    ck_assert_str_eq(cz_test_read("tokens"), cz_test_format("%s\n", line));

    const char *edited = cz_test_format("\xef\xbb\xbf# ours\r\n\r\n  %s \r\n # the end", line);
    cz_test_write("tokens", edited);
    ck_assert_int_eq(chmod("tokens", 0640), 0);
    setenv("COLLIZONE_TOKENS", "tokens", 1);
    cz_process *second =
        CZ_RUN("token", "new", "--role", "write", "--name", "b", "--world", "x", "--world", "\"y\" \xc3\xa9");
    ck_assert(strlen(second->out) == strlen(first) + 1 && !strstr(second->out, first) &&
              !strstr(second->err, "czt_"));
    ck_assert_str_eq(CZ_RUN("token", "list")->out, "NAME   ROLE   WORLDS\n"
                                                   "first  read   (all)\n"
                                                   "b      write  x\n"
                                                   "              \"y\" \xc3\xa9\n");
    ck_assert_exit(CZ_RUN("token", "new", "--role", "read", "--name", "b"), 2, "has a token called \"b\"");
    ck_assert_exit(CZ_RUN("token", "new", "--role", "worker", "--world", "x"), 2, "cannot name any");
    ck_assert_exit(CZ_RUN("token", "new", "--role", "root"), 2, "read, write, admin or worker");
    ck_assert_exit(CZ_RUN("token", "revoke", "c"), 2, "no token called \"c\"");
    ck_assert_exit(CZ_RUN("token", "revoke", "b"), 0, "SIGHUP");
    ck_assert_str_eq(cz_test_read("tokens"), cz_test_format("%s\n", edited));
    ck_assert_uint_eq(mode_of("tokens"), 0640);
}
END_TEST

START_TEST(a_new_file_for_the_token_is_private_and_a_log_is_left_alone)
{
    const char *script =
        "umask 022; echo begun >log; \"$0\" token new --role read >>log; \"$0\" token new --role read >new";
    ck_assert_exit(
        cz_process_wait(cz_process_start((const char *[]){"sh", "-ec", script, cz_test_command, NULL})), 0,
        "");
    ck_assert_uint_eq(mode_of("new"), 0600);
    ck_assert_uint_eq(mode_of("log"), 0644);
}
END_TEST

START_TEST(every_way_to_give_a_token_works)
{
    cz_process *made = CZ_RUN("token", "new", "--role", "read");
    cz_test_write("tokens", strchr(made->err, '{'));
    cz_site site = cz_site_start(false);
    cz_test_write("saved", cz_test_format("\xef\xbb\xbf%.68s \r\n", made->out));
    cz_site_use_token(made->out);
    ck_assert_exit(CZ_RUN("status", "--connect", site.url), 0, "");
    cz_site_use_token(NULL);
    ck_assert_exit(CZ_RUN("status", "--connect", site.url), 1, "set COLLIZONE_TOKEN or COLLIZONE_TOKEN_FILE");
    setenv("COLLIZONE_TOKEN_FILE", "saved", 1);
    ck_assert_exit(CZ_RUN("status", "--connect", site.url), 0, "");

    cz_site_use_token(CZ_WRONG_TOKEN);
    const struct {
        const char *token, *file;
        cz_status status;
    } cases[] = {
        {NULL, NULL, CZ_ERROR_DENIED},  {made->out, "none", CZ_OK},         {NULL, "saved", CZ_OK},
        {"", "saved", CZ_ERROR_DENIED}, {NULL, "tokens", CZ_ERROR_INVALID}, {NULL, ".", CZ_ERROR_INVALID}};
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_service_def def;
        cz_service_def_init(&def, sizeof def);
        def.url = site.url;
        def.token = cases[i].token;
        def.token_file = cases[i].file;
        cz_service *service = NULL;
        ck_assert_int_eq(cz_service_open(&def, &service, NULL), cases[i].status);
        cz_service_close(service);
    }
    cz_site_stop(&site);
}
END_TEST

START_TEST(a_run_goes_on_through_cut_connections)
{
    cz_cluster_write_scene(100, 20);
    cz_site site = cz_site_start(_i);
    cz_address address = cz_cluster_address(site.server);
    cz_proxy *proxy = cz_proxy_open(1, (size_t)100 * 1000);
    cz_proxy_aim(proxy, &address);
    address.port = cz_proxy_address(proxy)->port;
    cz_cluster_check_run(cz_address_url(&address).text);
    ck_assert_uint_gt(cz_proxy_cuts(proxy), 2);
    cz_proxy_close(proxy);
    cz_site_stop(&site);
}
END_TEST

START_TEST(sighup_adds_and_revokes_and_disturbs_nobody_else)
{
    const char *doomed = cz_site_token("doomed", "write", NULL);
    cz_site site = cz_site_start(false);
    cz_error error;
    nng_socket bystander = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(bystander, site.admin);
    cz_cluster_write_scene(50, 1);
    cz_site_use_token(doomed);
    cz_process *run = cz_cluster_start_run(site.url, "doomed");

    const char *late = cz_site_token("late", "read", NULL);
    const char *sound = cz_test_read("tokens");
    cz_test_write("tokens", "{\"role\": \"re");
    reload(&site, "the tokens stay as they were: tokens:1: ");
    ck_assert_exit(CZ_RUN("status", "--connect", site.url), 0, "");
    cz_test_write("tokens", sound);
    ck_assert_exit(CZ_RUN("token", "revoke", "doomed", "--tokens", "tokens"), 0, "");
    reload(&site, "3 in all, 1 revoked");
    ck_assert_exit(cz_process_wait(run), 1, "may have been revoked");
    ck_assert_ok(cz_site_ask(bystander, cz_site_request(CZ_REQUEST(PING), session, NULL), NULL, &error));
    nng_close(bystander);
    cz_site_use_token(late);
    ck_assert_uint_eq(cz_cluster_census(site.url).workers, 2);
    ck_assert(strstr(cz_site_fetch(site.worker, "/metrics", late), "\n200"));
    ck_assert(strstr(cz_site_fetch(site.worker, "/metrics", doomed), "\n401"));

    ck_assert_exit(CZ_RUN("token", "revoke", "worker", "--tokens", "tokens"), 0, "");
    reload(&site, "its token was revoked");
    cz_cluster_await(site.worker, "cannot join", 1);
    ck_assert_uint_eq(cz_cluster_census(site.url).workers, 1);
    cz_site_stop(&site);
}
END_TEST

START_TEST(a_session_does_not_outlive_a_change_of_its_token)
{
    const char *token = cz_site_token("tenant", "read", "one");
    cz_site site = cz_site_start(false);
    nng_socket socket = cz_site_dial(site.url);
    uint64_t session = cz_site_greet(socket, token);
    char *text = (char *)cz_test_read("tokens");
    strstr(text, "\"one\"")[1] = 'O';
    cz_test_write("tokens", text);
    reload(&site, "1 revoked");
    nng_close(socket);
    socket = cz_site_dial(site.url);
    cz_error error;
    ck_assert_refused(cz_site_ask(socket, cz_site_request(CZ_REQUEST(PING), session, token), NULL, &error),
                      CZ_ERROR_UNAVAILABLE, "session has ended");
    nng_close(socket);
    cz_site_stop(&site);
}
END_TEST

START_TEST(a_bad_file_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"{" HASH "}", "tokens:1: a token needs a role"},
        {"\n{\"role\": \"root\", " HASH "}", "tokens:2: "},
        {"{\"role\": \"read\", \"sha256\": \"00\"}", "64 hexadecimal digits"},
        {"{\"role\": \"read\", \"world\": [\"a\"], " HASH "}", "did you mean \"worlds\""},
        {"{\"role\": \"read\", \"worlds\": [], " HASH "}", "worlds is empty"},
        {"{\"role\": \"read\", \"worlds\": null, " HASH "}", "worlds is empty"},
        {"{\"role\": \"read\", " HASH "}\n{\"role\": \"admin\", " HASH "}",
         "tokens:2: line 1 has the same token"},
        {CZ_WRONG_TOKEN, "tokens:1: this is a token itself"},
    };
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        cz_test_write("tokens", cases[i][0]);
        ck_assert_exit(CZ_RUN("token", "list", "--tokens", "tokens"), 2, cases[i][1]);
    }
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--tokens", "tokens"), 2, "tokens:1: ");
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--tokens", "none"), 2, "cannot read none");
    setenv("COLLIZONE_AUTH", "none", 1);
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT, "--tokens", "tokens"), 2,
                   "leave one of them out");
    setenv("COLLIZONE_AUTH", "off", 1);
    ck_assert_exit(CZ_RUN("serve", "--listen", CZ_ANY_PORT), 2, "expected tokens or none");
}
END_TEST

static void assert_discreet(const cz_process *process)
{
    ck_assert_exit(process, 2, "");
    ck_assert_msg(!strstr(process->err, "0123456789"), "%s", process->err);
}

START_TEST(a_token_in_the_wrong_place_is_not_repeated)
{
    cz_site_token("any", "read", NULL);
    cz_test_write("worker.yaml", "join: ipc://none\ntoken: " CZ_WRONG_TOKEN "\n");
    assert_discreet(CZ_RUN("worker", "--config", "worker.yaml"));
    cz_test_write("worker.yaml", CZ_WRONG_TOKEN "\n");
    assert_discreet(CZ_RUN("worker", "--config", "worker.yaml"));
    assert_discreet(CZ_RUN("token", "list", "--tokens", "worker.yaml"));
    assert_discreet(CZ_RUN("token", "revoke", CZ_WRONG_TOKEN, "--tokens", "tokens"));
    assert_discreet(CZ_RUN("status", "--token=" CZ_WRONG_TOKEN));
    assert_discreet(CZ_RUN("status", "--connect", cz_test_format("tcp://%s@127.0.0.1:0", CZ_WRONG_TOKEN)));
    cz_site_use_token("Bearer " CZ_WRONG_TOKEN);
    assert_discreet(CZ_RUN("status", "--connect", "ipc://none"));
    cz_site_use_token(NULL);
    setenv("COLLIZONE_TOKEN_FILE", CZ_WRONG_TOKEN, 1);
    assert_discreet(CZ_RUN("status", "--connect", "ipc://none"));
    assert_discreet(CZ_RUN("worker", "--join", "ipc://none"));
    setenv("COLLIZONE_TOKENS", CZ_WRONG_TOKEN, 1);
    assert_discreet(CZ_RUN("serve", "--listen", CZ_ANY_PORT));
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("access tokens");
    TCase *tests = cz_test_case(suite, "tokens");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, the_file_gets_only_the_hash_and_keeps_the_rest);
    tcase_add_test(tests, a_new_file_for_the_token_is_private_and_a_log_is_left_alone);
    tcase_add_test(tests, every_way_to_give_a_token_works);
    tcase_add_loop_test(tests, a_run_goes_on_through_cut_connections, 0, 2);
    tcase_add_test(tests, sighup_adds_and_revokes_and_disturbs_nobody_else);
    tcase_add_test(tests, a_session_does_not_outlive_a_change_of_its_token);
    tcase_add_test(tests, a_bad_file_is_refused_with_its_line);
    tcase_add_test(tests, a_token_in_the_wrong_place_is_not_repeated);
    return suite;
}
