#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/commands.h"

static void print_help(FILE *stream)
{
    fputs("Usage: collizone COMMAND [OPTION...]\n\n" CZ_ABOUT "\n\nCommands:\n", stream);
    for (const cz_command *command = cz_commands; command->name; command++) {
        fprintf(stream, "  %-10s %s\n", command->name, command->about);
    }
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; after a command, show that command's\n"
          "      --version  Show the version\n\n"
          "Exit status: " CZ_EXIT_STATUSES "\n",
          stream);
}

static int dispatch(int argc, const char **argv)
{
    const cz_command *command = cz_command_find(argv[0]);
    return command ? command->run(argc, argv) : cz_command_unknown(argv[0]);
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
    if (strcmp(argv[1], "--manual") == 0) {
        return cz_command_finish(cz_print_manual(argv[2]));
    }
    if (strcmp(argv[1], "--complete") == 0) {
        return cz_command_finish(
            cz_print_completions((cz_operands){(const char **)argv + 2, (size_t)argc - 2}));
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
