#include "tests/bench/crowd/options.h"

#include <getopt.h>

#include "tests/bench/common/program.h"

static const char usage[] = "expected BODIES [TICKS [SEED]] [OPTION...]\n"
                            "  --moving N       only this many bodies move\n"
                            "  --hot-spot       most bodies are in a block that crosses the world\n"
                            "  --pile FILE      replay what crowd_record wrote\n"
                            "  --contacts FILE  write every tick's pairs and depths\n"
                            "  --announce       print the monotonic clock's ms after each timed tick\n"
                            "and for Collizone\n"
                            "  --workers N      of the embedded service; 1\n"
                            "  --connect URL    use that service instead\n"
                            "  --only-changes   ask only for the contacts that begin and end";

static const struct option known[] = {
    {"moving", required_argument, NULL, 'm'},
    {"hot-spot", no_argument, NULL, 'h'},
    {"pile", required_argument, NULL, 'p'},
    {"contacts", required_argument, NULL, 'c'},
    {"workers", required_argument, NULL, 'w'},
    {"connect", required_argument, NULL, 'u'},
    {"only-changes", no_argument, NULL, 'o'},
    {"announce", no_argument, NULL, 'a'},
    {0},
};

static void take_option(crowd_options *options, int letter)
{
    switch (letter) {
    case 'm':
        options->moving = bench_read_number("--moving", optarg);
        break;
    case 'h':
        options->hot_spot = true;
        break;
    case 'p':
        options->pile_path = optarg;
        break;
    case 'c':
        options->contacts_path = optarg;
        break;
    case 'a':
        options->announce = true;
        break;
    case 'w':
        options->workers = bench_read_number("--workers", optarg);
        break;
    case 'u':
        options->url = optarg;
        break;
    case 'o':
        options->only_changes = true;
        break;
    default:
        bench_fail("%s", usage);
    }
}

crowd_options crowd_read_options(int count, char **arguments)
{
    crowd_options options = {.workers = 1};
    for (int letter; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        take_option(&options, letter);
    }
    char **numbers = arguments + optind;
    int given = count - optind;
    if (given < 1 || given > 3) {
        bench_fail("%s", usage);
    }
    options.bodies = bench_read_number("BODIES", numbers[0]);
    options.ticks = given > 1 ? bench_read_number("TICKS", numbers[1]) : 16;
    options.seed = given > 2 ? bench_read_number("SEED", numbers[2]) : 1;
    if ((options.moving > 0) + options.hot_spot + (options.pile_path != NULL) > 1) {
        bench_fail("--moving, --hot-spot and --pile are different scenes: give one");
    }
    if (options.moving > options.bodies) {
        bench_fail("--moving is more than BODIES");
    }
    options.moving = options.moving ? options.moving : options.bodies;
    return options;
}
