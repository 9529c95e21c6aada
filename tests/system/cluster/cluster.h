/* Starting a service's processes and checking what they do, in the folder of cz_test_folder_enter. */
#ifndef CZ_TESTS_CLUSTER_CLUSTER_H
#define CZ_TESTS_CLUSTER_CLUSTER_H

#include <signal.h>
#include <string.h>

#include "proto/net/address.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

#define CZ_ANY_PORT "tcp://127.0.0.1:0"

/* So many steps that a run ends only by a failure. */
#define CZ_FOR_EVER "1000000000"

/* Waits until a daemon listens, and returns where. */
const char *cz_cluster_url(cz_process *daemon);
cz_address cz_cluster_address(cz_process *daemon);

/* Waits until a process has logged `words` so many times. */
void cz_cluster_await(cz_process *process, const char *words, int times);

/* Both wait until the process is ready. */
cz_process *cz_cluster_serve(const char *listen, const char *workers);
cz_process *cz_cluster_join(cz_process *server);

/* Stops a daemon, which must end cleanly. */
void cz_cluster_stop(cz_process *daemon);

/* Writes scene.yaml, with moving bodies of several shapes, and runs it embedded to expected.jsonl. */
void cz_cluster_write_scene(int bodies, int steps);

/* Runs that scene spread over the service, and asserts that it writes the same bytes. */
void cz_cluster_check_run(const char *url);
void cz_cluster_assert_same(const char *expected_path, const char *path);

/* Starts that scene for ever, and waits until it ticks. */
cz_process *cz_cluster_start_run(const char *url, const char *world);

typedef struct cz_census {
    size_t workers, worlds;
    long long bodies, fewest_bodies; /* on the workers */
    long long least_tick;            /* of the worlds; 0 with none */
    long long recoveries;            /* of all the worlds */
} cz_census;

/* From a finished `status --json`. */
cz_census cz_cluster_read_status(const cz_process *status);
cz_census cz_cluster_census(const char *url);

#endif
