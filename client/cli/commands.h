/* The list of commands, and what is made from it and from their usages: manual pages and completions. */
#ifndef CZ_CLI_COMMANDS_H
#define CZ_CLI_COMMANDS_H

#include "client/cli/command.h"

#define CZ_ABOUT "Finds what touches what, how deep and in which direction, on one machine or many."
#define CZ_EXIT_STATUSES "0 done, 1 failed while running, 2 bad usage or input, 3 a clearance was broken."

typedef struct cz_command {
    const char *name;
    int (*run)(int argc, const char **argv);
    const char *about;
} cz_command;

/* It ends with one that has no name. */
extern const cz_command cz_commands[];

/* NULL if there is none. */
const cz_command *cz_command_find(const char *name);

/* Says so, with the nearest name. Returns CZ_EXIT_USAGE. */
int cz_command_unknown(const char *name);

/* Shows `describe` the command's usage, and ends the process. */
int cz_command_describe(const cz_command *command, cz_describer *describe, const void *context);

/* A usage's operands may have several forms, as in "list | delete NAME". The one after `form`, or NULL. */
const char *cz_next_form(const char *form);

/* The page of a command, in roff, or with NULL that of collizone itself. Returns the exit status. */
int cz_print_manual(const char *name);

/* `typed` are the words after "collizone", of which the last is to be completed. Prints a line for each
 * candidate, with any description after a tab, or else one line ":files" or ":folders". Returns the exit
 * status. */
int cz_print_completions(cz_operands typed);

#endif
