#include "tests/system/cluster/cluster.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tests/support/random.h"

enum {
    POLL_MICROSECONDS = 50 * 1000,
    MOST_POLLS = 1200
};

const char *cz_cluster_url(cz_process *daemon)
{
    const char *url = cz_process_await(daemon, daemon->err_path, "listening on ") + strlen("listening on ");
    return cz_test_format("%.*s", (int)strcspn(url, "\n"), url);
}

cz_address cz_cluster_address(cz_process *daemon)
{
    cz_error error;
    cz_address address;
    ck_assert_ok(cz_address_parse(cz_cluster_url(daemon), false, &address, &error));
    return address;
}

void cz_cluster_await(cz_process *process, const char *words, int times)
{
    for (int polls = 0; polls < MOST_POLLS; polls++) {
        int found = 0;
        for (const char *at = cz_process_await(process, process->err_path, words); at;
             at = strstr(at + 1, words)) {
            found++;
        }
        if (found >= times) {
            return;
        }
        usleep(POLL_MICROSECONDS);
    }
    ck_abort_msg("no \"%s\" %d times in: %.900s", words, times, cz_test_read(process->err_path));
}

cz_process *cz_cluster_serve(const char *listen, const char *workers)
{
    cz_process *server = CZ_START("serve", "--listen", listen, "--workers", workers);
    cz_cluster_url(server);
    return server;
}

cz_process *cz_cluster_join(cz_process *server)
{
    cz_process *worker = CZ_START("worker", "--join", cz_cluster_url(server));
    cz_cluster_await(worker, "joined", 1);
    return worker;
}

void cz_cluster_stop(cz_process *daemon)
{
    ck_assert_exit(cz_process_stop(daemon, SIGTERM), 0, "stopping on SIGTERM");
}

static void write_body(FILE *file, cz_random *random, int id, double side)
{
    static const char *const shapes[] = {"ball", "crate", "pill", "drum"};
    double turn[4];
    cz_random_unit(random, turn, 4);
    fprintf(file, "  - {id: %d, shape: %s, orientation: [%.6f, %.6f, %.6f, %.6f]", id, shapes[id % 4],
            turn[0], turn[1], turn[2], turn[3]);
    static const char *const keys[] = {"position", "velocity", "angular_velocity"};
    for (size_t key = 0; key < CZ_COUNT_OF(keys); key++) {
        fprintf(file, ", %s: [", keys[key]);
        for (int axis = 0; axis < 3; axis++) {
            fprintf(file, "%.4f%s", cz_random_between(random, -1, 1) * (key ? 3 : side / 2),
                    axis < 2 ? ", " : "]");
        }
    }
    fputs("}\n", file);
}

void cz_cluster_write_scene(int bodies, int steps)
{
    FILE *file = fopen("scene.yaml", "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file,
            "world: {dt: 0.02, margin: 0.05, zone_size: 3, steps: %d}\n"
            "shapes:\n"
            "  ball: {type: sphere, radius: 0.5}\n"
            "  crate: {type: box, size: [1, 0.6, 0.8]}\n"
            "  pill: {type: capsule, radius: 0.3, length: 0.8}\n"
            "  drum: {type: cylinder, radius: 0.4, length: 0.7}\n"
            "bodies:\n"
            "  - {id: %d, motion: static, shape: {type: box, size: [40, 40, 0.1]}}\n",
            steps, bodies + 1);
    cz_random random = {2};
    for (int id = 1; id <= bodies; id++) {
        write_body(file, &random, id, 1.6 * cbrt(bodies));
    }
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_exit(CZ_RUN("run", "scene.yaml", "--workers", "1", "--contacts", "expected.jsonl"), 0, "");
}

void cz_cluster_assert_same(const char *expected_path, const char *path)
{
    const char *expected = cz_test_read(expected_path);
    ck_assert(strstr(expected, "begin") && strstr(expected, "persist") && strstr(expected, "\"end\""));
    ck_assert_msg(strcmp(expected, cz_test_read(path)) == 0, "%s differs from %s", path, expected_path);
}

void cz_cluster_check_run(const char *url)
{
    static int runs;
    const char *name = cz_test_format("check-%d", ++runs);
    ck_assert_exit(
        CZ_RUN("run", "scene.yaml", "--connect", url, "--spread", "--world", name, "--contacts", name), 0,
        "");
    cz_cluster_assert_same("expected.jsonl", name);
}

cz_process *cz_cluster_start_run(const char *url, const char *world)
{
    cz_process *run =
        CZ_START("run", "scene.yaml", "--connect", url, "--spread", "--world", world, "--steps", CZ_FOR_EVER);
    for (int polls = 0; cz_cluster_census(url).least_tick < 3; polls++) {
        ck_assert_msg(polls < MOST_POLLS, "the run does not tick: %.900s", cz_test_read(run->err_path));
        usleep(POLL_MICROSECONDS);
    }
    return run;
}

static long long number_at(const json_t *list, size_t index, const char *key)
{
    const json_t *value = json_object_get(json_array_get(list, index), key);
    ck_assert(json_is_integer(value));
    return json_integer_value(value);
}

cz_census cz_cluster_read_status(const cz_process *status)
{
    ck_assert_exit(status, 0, "");
    json_t *all = json_loads(status->out, 0, NULL);
    const json_t *workers = json_object_get(all, "workers");
    const json_t *worlds = json_object_get(all, "worlds");
    ck_assert(json_is_array(workers) && json_is_array(worlds));
    cz_census census = {.workers = json_array_size(workers), .worlds = json_array_size(worlds)};
    for (size_t i = 0; i < census.workers; i++) {
        long long bodies = number_at(workers, i, "bodies");
        census.bodies += bodies;
        census.fewest_bodies = i == 0 ? bodies : CZ_MIN(census.fewest_bodies, bodies);
    }
    for (size_t i = 0; i < census.worlds; i++) {
        census.recoveries += number_at(worlds, i, "recoveries");
        long long tick = number_at(worlds, i, "tick");
        census.least_tick = i == 0 ? tick : CZ_MIN(census.least_tick, tick);
    }
    json_decref(all);
    return census;
}

cz_census cz_cluster_census(const char *url)
{
    return cz_cluster_read_status(CZ_RUN("status", "--json", "--connect", url));
}
