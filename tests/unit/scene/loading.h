/* The scene that a test has last loaded from text, and the error if it was refused. */
#ifndef CZ_TESTS_UNIT_SCENE_LOADING_H
#define CZ_TESTS_UNIT_SCENE_LOADING_H

#include <collizone/scene.h>

#include "server/base/memory.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static cz_error error;
static cz_scene *scene;

static inline void forget(void)
{
    cz_scene_free(scene);
    scene = NULL;
}

static inline cz_status load(const char *text)
{
    forget();
    cz_test_write("s.yaml", text);
    return cz_scene_load("s.yaml", &scene, &error);
}

/* Fails each allocation in turn, and asserts that a load says so or does without. */
static inline size_t count_loads_that_run_out(const char *text)
{
    cz_test_write("s.yaml", text);
    size_t failures = 0;
    bool past_the_last = false;
    for (long allowed = 0; !past_the_last; allowed++) {
        cz_memory_fail_after(allowed);
        cz_status status = cz_scene_load("s.yaml", &scene, &error);
        past_the_last = cz_memory_fail_after(-1);
        ck_assert_int_eq(status, past_the_last || status == CZ_OK ? CZ_OK : CZ_ERROR_MEMORY);
        failures += status != CZ_OK;
        forget();
    }
    return failures;
}

#endif
