#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "proto/text/words.h"
#include "server/base/memory.h"

static const struct command {
    const char *name;
    int (*run)(int argc, const char **argv);
    const char *about;
} commands[] = {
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
};

static void print_help(FILE *stream)
{
    fputs("Usage: collizone COMMAND [OPTION...]\n\n"
          "Finds what touches what, how deep and in which direction, on one machine or many.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < CZ_COUNT_OF(commands); i++) {
        fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].about);
    }
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; after a command, show that command's\n"
          "      --version  Show the version\n\n"
          "Exit status: 0 done, 1 failed while running, 2 bad usage or input, 3 a clearance was broken.\n",
          stream);
}

static int dispatch(int argc, const char **argv)
{
    cz_text_guess guess = {.word = argv[0]};
    for (size_t i = 0; i < CZ_COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
        cz_text_guess_offer(&guess, commands[i].name);
    }
    return cz_command_misuse("", "unknown command %s%s", cz_text_quote(argv[0]).text,
                             cz_text_suggest(&guess).text);
}

/* A file or socket would otherwise take a closed stream's number. Each is opened the wrong way round, so that
 * using it still fails. */
static void reserve_standard_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0) {
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    /* A closed pipe and a file past its size limit become errors that can be reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    if (argc < 2) {
        print_help(stderr);
        return CZ_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("collizone " CZ_VERSION_TEXT);
        return cz_command_finish(CZ_EXIT_DONE);
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2) {
        return dispatch(2, (const char *[]){argv[2], "--help", NULL});
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return cz_command_finish(CZ_EXIT_DONE);
    }
    return dispatch(argc - 1, (const char **)argv + 1);
}
