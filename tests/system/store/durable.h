/* A service with a data directory, and work for it, in the folder of cz_test_folder_enter. */
#ifndef CZ_TESTS_STORE_DURABLE_H
#define CZ_TESTS_STORE_DURABLE_H

#include <collizone/collizone.h>

#include "tests/system/cluster/cluster.h"
#include "tests/unit/store/disk.h"

/* A socket file, which no other test can take while the service is down. */
#define CZ_DURABLE_URL "ipc://service.sock"

/* Waits until it listens. */
cz_process *cz_durable_serve(const char *data, const char *workers);

/* Ends it with the signal, and starts another on "data". */
cz_process *cz_durable_restart(cz_process *server, int signal_number, const char *workers);

cz_service *cz_durable_dial(void);

/* A world that is kept, whose shape 1 is a ball. */
cz_world *cz_durable_create(cz_service *service, const char *name);
cz_world *cz_durable_join(cz_service *service, const char *name);

/* A ball whose id is left to the service. */
cz_status cz_durable_add(cz_world *world, cz_motion motion, double x, cz_id *id, cz_error *error);

size_t cz_durable_count_bodies(cz_world *world);

/* Writes play.yaml and play.jsonl, in which dynamic balls are stirred, pushed, grabbed and thrown all the
 * time beside a mesh that deforms, and runs them embedded to expected.contacts, expected.poses and
 * expected.loads. */
void cz_durable_write_play(int ticks);

/* The arguments of that run, which writes NAME.contacts and so on. */
#define CZ_PLAY(name)                                                                                        \
    "run", "play.yaml", "--motion", "play.jsonl", "--interpolate", "--contacts",                             \
        cz_test_format("%s.contacts", name), "--poses", cz_test_format("%s.poses", name), "--poses-every",   \
        "7", "--loads", cz_test_format("%s.loads", name)

void cz_durable_assert_played(const char *name);

/* Waits until the service's one world has passed that tick, and returns its next. */
uint64_t cz_durable_await_tick(cz_service *service, uint64_t tick);

#endif
