#ifndef CZ_TESTS_SYSTEM_CLI_JSON_LINES_H
#define CZ_TESTS_SYSTEM_CLI_JSON_LINES_H

#include <jansson.h>
#include <string.h>

#include "server/base/memory.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

/* A case whose tests each have a folder of their own. */
TCase *cz_cli_case(Suite *suite);

/* An array of the lines, which lasts as long as the test. */
json_t *cz_json_lines(const char *text);

/* Both fail the test unless the value is there. */
double cz_json_number(const json_t *object, const char *key);
double cz_json_item(const json_t *object, const char *key, size_t index);

/* "" unless it is text. */
const char *cz_json_text(const json_t *object, const char *key);

/* Runs a shell script in which $0 is the command. */
cz_process *cz_shell(const char *script);

#endif
