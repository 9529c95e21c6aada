/* What the fuzz targets share. Each runs under libFuzzer, and in replay.c as an ordinary test. */
#ifndef CZ_TESTS_FUZZ_TARGET_H
#define CZ_TESTS_FUZZ_TARGET_H

#include <stdint.h>

#include "server/base/error.h"
#include "server/base/memory.h"

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Each target defines this. True if the input was taken as sound, which shows that a seed still is one. */
bool cz_fuzz_run(const uint8_t *bytes, size_t size);

_Noreturn void cz_fuzz_fail(const char *file, int line, const char *claim);
#define CZ_FUZZ_REQUIRE(claim) ((claim) ? (void)0 : cz_fuzz_fail(__FILE__, __LINE__, #claim))

/* Whether the status is CZ_OK. A refusal must come with its reason. */
bool cz_fuzz_took(cz_status status, const cz_error *error);

/* Writes a file in a temporary folder, which goes when the program ends. The path lasts until the next call.
 */
const char *cz_fuzz_file(const char *name, const void *bytes, size_t size);

/* The bytes and a NUL, for the caller to free. */
char *cz_fuzz_text(const uint8_t *bytes, size_t size);

#endif
