/* The scene that a test has last loaded from text, and the error if it was refused. */
#ifndef CZ_TESTS_UNIT_SCENE_LOADING_H
#define CZ_TESTS_UNIT_SCENE_LOADING_H

#include <collizone/scene.h>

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

#endif
