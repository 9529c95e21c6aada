#include "client/cli/commands.h"

#include <string.h>

#include "proto/text/words.h"

const cz_command cz_commands[] = {
    {"run", cz_command_run, "Step a scene, and tell what touched what"},
    {"query", cz_command_query, "Find the signed distance of each pair of bodies in a file"},
    {"sweep", cz_command_sweep, "Find when each moving vertex and triangle, or two edges, first touch"},
    {"serve", cz_command_serve, "Run a service: its coordinator, and workers of its own"},
    {"worker", cz_command_worker, "Add workers to a service"},
    {"status", cz_command_status, "Show a service's workers and worlds"},
    {"watch", cz_command_watch, "Print a running world's contacts"},
    {"load", cz_command_load, "Put a service under load, and measure it"},
    {"world", cz_command_world, "List, delete, export or import a service's worlds"},
    {"replay", cz_command_replay, "Run a recording again, and check that it comes out the same"},
    {"drain", cz_command_drain, "Move all work off a worker, so that it may be stopped"},
    {"token", cz_command_token, "Make, list or revoke a service's tokens"},
    {NULL, NULL, NULL},
};

const cz_command *cz_command_find(const char *name)
{
    const cz_command *command = cz_commands;
    while (command->name && strcmp(name, command->name) != 0) {
        command++;
    }
    return command->name ? command : NULL;
}

int cz_command_unknown(const char *name)
{
    cz_text_guess guess = {.word = name};
    for (const cz_command *command = cz_commands; command->name; command++) {
        cz_text_guess_offer(&guess, command->name);
    }
    return cz_command_misuse("", "unknown command %s%s", cz_text_quote(name).text,
                             cz_text_suggest(&guess).text);
}

int cz_command_describe(const cz_command *command, cz_describer *describe, const void *context)
{
    cz_command_only_describe(describe, context);
    return command->run(1, (const char *[]){command->name, NULL});
}

const char *cz_next_form(const char *form)
{
    const char *bar = strstr(form, "| ");
    return bar ? bar + strlen("| ") : NULL;
}
