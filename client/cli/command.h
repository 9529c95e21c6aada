/* The commands, and what they share: options, messages and exit statuses. */
#ifndef CZ_CLI_COMMAND_H
#define CZ_CLI_COMMAND_H

#include <collizone/types.h>

#include "server/base/error.h"

#define CZ_DEFAULT_URL "tcp://127.0.0.1:7460"

enum {
    CZ_EXIT_DONE = 0,
    CZ_EXIT_FAILED = 1,   /* while running */
    CZ_EXIT_USAGE = 2,    /* bad usage or input */
    CZ_EXIT_CLEARANCE = 3 /* a clearance was broken */
};

/* argv[0] is the command's name. Each returns the exit status. */
int cz_command_run(int argc, const char **argv);
int cz_command_query(int argc, const char **argv);
int cz_command_sweep(int argc, const char **argv);
int cz_command_status(int argc, const char **argv);
int cz_command_watch(int argc, const char **argv);
int cz_command_world(int argc, const char **argv);
int cz_command_replay(int argc, const char **argv);
int cz_command_load(int argc, const char **argv);
int cz_command_drain(int argc, const char **argv);
int cz_command_token(int argc, const char **argv);
int cz_command_serve(int argc, const char **argv);
int cz_command_worker(int argc, const char **argv);

typedef struct cz_operands {
    const char **items; /* last as long as the process */
    size_t count;
} cz_operands;

/* Set one of `flag`, `text`, `texts`, `whole` and `number`. It is left as it is unless the option is given.
 */
typedef struct cz_option {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls it, such as "FILE"; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;  /* lasts as long as the process */
    cz_operands *texts; /* gains one each time that it is given */
    uint64_t *whole;    /* from `least` to `most`, or to 2^53 - 1 if that is 0 */
    double *number;     /* finite and not negative */
    uint64_t least, most;
    bool positive; /* `number` may not be 0 */
    bool *given;   /* optional */
} cz_option;

typedef struct cz_usage {
    const char *operands; /* for the help, such as "SCENE" */
    const char *about;
    const cz_option *options;
    size_t option_count;
    size_t least_operands, most_operands;
} cz_usage;

/* Reads the command line; `operands` may be NULL. After --help, --version or a mistake it prints, and ends
 * the process. */
void cz_command_parse(int argc, const char **argv, const cz_usage *usage, cz_operands *operands);

/* A command's usage points at its own variables, so it exists only while the command runs. After this call,
 * cz_command_parse reads nothing: it shows `describe` the usage, with --help and --version among its options,
 * and ends the process. */
typedef void cz_describer(const cz_usage *usage, const void *context);
void cz_command_only_describe(cz_describer *describe, const void *context);

/* Prints "collizone: MESSAGE" to standard error, with control characters made harmless. */
CZ_PRINTF(1, 2) void cz_command_say(const char *format, ...);

/* Says what is wrong and where the help is. Returns CZ_EXIT_USAGE. */
CZ_PRINTF(2, 3) int cz_command_misuse(const char *command, const char *format, ...);

/* Says the error. Returns CZ_EXIT_USAGE if its code puts the fault in the input, else CZ_EXIT_FAILED. */
int cz_command_fail(const cz_error *error);

/* For an error from reading an input, which is the input's fault unless memory or disk ran out. */
int cz_command_refuse(const cz_error *error);

/* Flushes standard output. Returns `status`, or says why it could not and returns CZ_EXIT_FAILED. */
int cz_command_finish(int status);

#endif
