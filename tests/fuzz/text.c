/* The files of YAML and of JSON lines. The first byte chooses which. */
#include <collizone/scene.h>
#include <math.h>
#include <string.h>

#include "client/cli/query_line.h"
#include "client/cli/salvage.h"
#include "client/cli/sweep_line.h"
#include "client/load/scenario.h"
#include "client/scene/repeat.h"
#include "proto/net/credentials.h"
#include "proto/text/input.h"
#include "server/daemon/config.h"
#include "server/daemon/tokens.h"
#include "tests/fuzz/target.h"

enum {
    MOST_BODIES = 100 /* a line can ask for millions, which is allowed and slow */
};

static bool is_large_scene(const char *path)
{
    cz_error error;
    cz_message *message = NULL;
    double bodies = 0;
    if (cz_text_read_yaml_file(path, &collizone__file__scene__descriptor, &message, &error) == CZ_OK) {
        const cz_file_scene *scene = (const cz_file_scene *)message->root;
        for (size_t i = 0; i < scene->n_bodies; i++) {
            bodies += cz_repeat_size(scene->bodies[i]);
        }
    }
    cz_message_release(message);
    return bodies > MOST_BODIES && bodies <= CZ_MAX_BODIES;
}

static cz_status read_scene(const char *path, cz_error *error)
{
    cz_scene *scene = NULL;
    CZ_TRY(is_large_scene(path) ? cz_fail(error, CZ_ERROR_LIMIT, "too slow")
                                : cz_scene_load(path, &scene, error));
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        const cz_body_def *body = cz_scene_body(scene, i);
        CZ_FUZZ_REQUIRE(cz_scene_find_id(scene, body->id) == (int64_t)i &&
                        cz_scene_shape(scene, body->shape - 1));
    }
    cz_scene_free(scene);
    return CZ_OK;
}

static cz_status read_motion(const char *path, cz_error *error)
{
    static cz_scene *scene;
    CZ_FUZZ_REQUIRE(scene || cz_scene_load(CZ_SOURCE_DIR "/tests/fuzz/moved.yaml", &scene, error) == CZ_OK);
    cz_status status = CZ_OK;
    for (int interpolate = 0; status == CZ_OK && interpolate < 2; interpolate++) {
        cz_playback_def def = {sizeof def, path, interpolate};
        cz_playback *playback = NULL;
        status = cz_playback_open(scene, &def, &playback, error);
        cz_playback_close(playback);
    }
    return status;
}

static cz_status read_queries(const char *path, cz_error *error)
{
    cz_text_input input;
    CZ_TRY(cz_text_input_open(&input, path, error));
    cz_arena arena = {0};
    cz_query_reader reader;
    cz_query_reader_init(&reader, path, &arena);
    cz_status status = CZ_OK;
    cz_text_line line;
    while (status == CZ_OK && cz_text_input_next(&input, true, &line, error) == CZ_OK && line.text) {
        cz_query_line query;
        status = cz_query_line_read(&reader, &line, &query, error);
        cz_salvage_name(&line, &arena);
    }
    cz_query_reader_free(&reader);
    cz_arena_free(&arena);
    cz_text_input_close(&input);
    return status;
}

static cz_status read_sweeps(const char *path, cz_error *error)
{
    cz_text_input input;
    CZ_TRY(cz_text_input_open(&input, path, error));
    cz_arena arena = {0};
    cz_status status = CZ_OK;
    cz_text_line line;
    while (status == CZ_OK && cz_text_input_next(&input, true, &line, error) == CZ_OK && line.text) {
        const char *name = NULL;
        cz_sweep_def def;
        cz_impact impact;
        status = cz_sweep_line_read(&line, &arena, &name, &def, error);
        CZ_FUZZ_REQUIRE(status != CZ_OK ||
                        (cz_sweep(&def, 1, sizeof def, &impact, sizeof impact, error) == CZ_OK &&
                         impact.time >= 0 && impact.time <= 1 &&
                         isfinite(impact.normal[0] + impact.normal[1] + impact.normal[2])));
    }
    cz_arena_free(&arena);
    cz_text_input_close(&input);
    return status;
}

static cz_status read_scenario(const char *path, cz_error *error)
{
    cz_arena arena = {0};
    cz_load_scenario scenario;
    cz_status status = cz_load_scenario_read(path, &arena, &scenario, error);
    status = status == CZ_OK ? cz_load_scenario_check(&scenario, error) : status;
    cz_arena_free(&arena);
    return status;
}

static cz_status read_settings(const char *path, cz_error *error)
{
    cz_config config;
    cz_config_flags flags = {.file = path};
    return cz_config_load(CZ_ROLE_SERVE, &flags, &config, error) == CZ_OK
               ? CZ_OK
               : cz_config_load(CZ_ROLE_WORKER, &flags, &config, error);
}

/* The service's file of hashes, or a client's with its one token. */
static cz_status read_tokens(const char *path, cz_error *error)
{
    cz_token_text token;
    if (cz_fuzz_took(cz_token_read(NULL, path, &token, error), error)) {
        CZ_FUZZ_REQUIRE(memchr(token.text, '\0', sizeof token.text));
    }
    cz_tokens tokens = {0};
    cz_status status = cz_tokens_read(path, &tokens, error);
    cz_tokens_free(&tokens);
    return status;
}

bool cz_fuzz_run(const uint8_t *bytes, size_t size)
{
    static cz_status (*const readers[])(const char *, cz_error *) = {
        read_scene, read_motion, read_queries, read_scenario, read_settings, read_tokens, read_sweeps};
    if (size == 0) {
        return false;
    }
    cz_error error = {0};
    const char *path = cz_fuzz_file("a.yaml", bytes + 1, size - 1);
    return cz_fuzz_took(readers[(uint8_t)(bytes[0] - '0') % CZ_COUNT_OF(readers)](path, &error), &error);
}
