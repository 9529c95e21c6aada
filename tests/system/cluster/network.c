#include "tests/system/cluster/network.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77,
    POLL_MICROSECONDS = 50 * 1000,
    MOST_POLLS = 1200
};

struct cz_place cz_places[1 + CZ_NETWORK_WORKERS];

void cz_network_need(const char *command, const char *packages)
{
    char line[256];
    snprintf(line, sizeof line, "unshare --net %s >/dev/null", command);
    if (system(line) != 0) {
        printf("skipped: it needs root, for network namespaces, and %s\n", packages);
        exit(EXIT_SKIPPED);
    }
}

static void configure(int place, const char *commands)
{
    cz_test_write("commands", commands);
    ck_assert_exit(cz_process_wait(CZ_START_AT(place, "ip", "-batch", "commands")), 0, "");
}

void cz_network_lay(void)
{
    for (int place = 0; place <= CZ_NETWORK_WORKERS; place++) {
        cz_process *holder =
            cz_process_start((const char *[]){"unshare", "--net", "sh", "-c", "echo held; exec cat", NULL});
        cz_process_await(holder, holder->out_path, "held");
        cz_places[place].holder = cz_test_format("%d", (int)holder->pid);
        /* A bridge with no address of its own borrows a port's, and changes it as they come and go. */
        configure(0, place == 0 ? "link add name wire address 02:00:00:00:00:01 type bridge\n"
                                : cz_test_format("link add name port%d type veth peer name wire netns %s\n"
                                                 "link set port%d master wire up\n",
                                                 place, cz_places[place].holder, place));
        configure(place,
                  cz_test_format("link set lo up\naddress add 10.0.0.%d/24 dev wire\nlink set wire up\n",
                                 place + 1));
    }
}

void cz_network_start_worker(int place)
{
    cz_places[place].daemon = place == 2
                                  ? CZ_START_AT(place, cz_test_command, "worker", "--join", CZ_NETWORK_URL,
                                                "--listen", "tcp://0.0.0.0:0")
                                  : CZ_START_AT(place, cz_test_command, "worker", "--join", CZ_NETWORK_URL);
    cz_cluster_await(cz_places[place].daemon, "joined", 1);
}

void cz_network_start_service(const char *own_workers)
{
    setenv("COLLIZONE_AUTH", "none", 1);
    cz_places[0].daemon =
        CZ_START_AT(0, cz_test_command, "serve", "--listen", "tcp://0.0.0.0:7460", "--workers", own_workers);
    cz_cluster_await(cz_places[0].daemon, "no authentication", 1);
    for (int place = 1; place <= CZ_NETWORK_WORKERS; place++) {
        cz_network_start_worker(place);
    }
}

cz_census cz_network_census(void)
{
    return cz_cluster_read_status(
        cz_process_wait(CZ_START_AT(0, cz_test_command, "status", "--json", "--connect", CZ_NETWORK_URL)));
}

/* On the way in, since a sender is told of what its own rules drop. */
static void drop(int place, int from)
{
    const char *rules =
        cz_test_format("add table ip cut; add chain ip cut in { type filter hook input priority 0; };"
                       "add rule ip cut in ip saddr 10.0.0.%d drop",
                       from + 1);
    ck_assert_exit(cz_process_wait(CZ_START_AT(place, "nft", rules)), 0, "");
}

void cz_network_cut(int place, int other)
{
    drop(place, other);
    drop(other, place);
}

void cz_network_mend(void)
{
    for (int place = 0; place <= CZ_NETWORK_WORKERS; place++) {
        ck_assert_exit(cz_process_wait(CZ_START_AT(place, "nft", "flush ruleset")), 0, "");
    }
}

/* Not every kernel has netem, so the link goes out by one tap device, through wirefilter, and in by another.
 */
void cz_network_delay(int place, const char *delay)
{
    configure(0, cz_test_format("tuntap add mode tap name near\ntuntap add mode tap name far\n"
                                "link add name detour up type bridge\nlink set port%d master detour\n"
                                "link set near master detour up\nlink set far master wire up\n",
                                place));
    cz_process *hub = CZ_START_AT(0, "vde_switch", "--hub", "--tap", "near", "--sock", "./hub");
    for (int polls = 0; access("hub/ctl", F_OK) != 0; polls++) {
        ck_assert_msg(polls < MOST_POLLS, "vde_switch does not start: %.900s", cz_test_read(hub->err_path));
        usleep(POLL_MICROSECONDS);
    }
    CZ_START_AT(0, "wirefilter", "-v", "./hub:tap://far", "-d", delay);
}
