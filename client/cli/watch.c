#include <inttypes.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/lines.h"
#include "client/cli/vigil.h"
#include "proto/text/words.h"
#include "server/base/arena.h"
#include "server/base/memory.h"

/* After this many glances with no report, asks whether it is the world that is quiet or the service. */
enum {
    QUIET_GLANCES = 20
};

typedef struct list {
    char **items;
    size_t count;
} list;

/* What the command line asks for. The arena has the lists. */
typedef struct wish {
    const char *bodies, *layers, *region;
    cz_subscription_def subscription;
    double corners[6];
    cz_arena arena;
} wish;

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' ';) {
        text[--length] = '\0';
    }
    return text;
}

static cz_status split(cz_arena *arena, const char *option, const char *text, list *parts, cz_error *error)
{
    char *rest = cz_arena_copy_text(arena, text);
    *parts = (list){cz_arena_take(arena, strlen(text) + 1, sizeof *parts->items), 0};
    CZ_NEED(rest && parts->items);
    while (rest) {
        char *item = parts->items[parts->count++] = trim(strsep(&rest, ","));
        if (!item[0]) {
            return cz_fail(error, CZ_ERROR_INVALID, "--%s is %s, which has an empty item", option,
                           cz_text_quote(text).text);
        }
    }
    return CZ_OK;
}

/* As a scene writes a number, or as C prints an infinity. */
static bool read_bound(const char *text, double *bound)
{
    *bound = text[0] == '-' ? -INFINITY : INFINITY;
    return strcasecmp(text + (text[0] == '-' || text[0] == '+'), "inf") == 0 ||
           cz_text_to_number(text, bound);
}

static cz_status read_region(wish *asked, cz_error *error)
{
    list numbers;
    CZ_TRY(split(&asked->arena, "region", asked->region, &numbers, error));
    bool read = numbers.count == CZ_COUNT_OF(asked->corners);
    for (size_t i = 0; read && i < numbers.count; i++) {
        read = read_bound(numbers.items[i], &asked->corners[i]);
    }
    if (!read) {
        return cz_fail(error, CZ_ERROR_INVALID,
                       "--region is %s; expected the low and the high corner, such as -1,-1,0,1,1,2",
                       cz_text_quote(asked->region).text);
    }
    asked->subscription.region = asked->corners;
    return CZ_OK;
}

/* An id may be of a body that is yet to come. A name must be in the world now. */
static cz_status find_body(const cz_bodies *bodies, const char *word, cz_id *id, cz_error *error)
{
    if (!word[strspn(word, "0123456789")] && cz_text_to_whole(word, id)) {
        return CZ_OK;
    }
    const char *const *names = cz_bodies_names(bodies);
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        if (strcmp(names[row], word) == 0) {
            *id = cz_bodies_ids(bodies)[row];
            return CZ_OK;
        }
    }
    cz_text_guess guess = {.word = word};
    for (size_t row = 0; row < cz_bodies_count(bodies); row++) {
        if (names[row][0]) {
            cz_text_guess_offer(&guess, names[row]);
        }
    }
    return cz_fail(error, CZ_ERROR_NOT_FOUND, "the world has no body %s%s", cz_text_quote(word).text,
                   cz_text_suggest(&guess).text);
}

static cz_status choose_bodies(wish *asked, cz_world *world, cz_error *error)
{
    list words;
    CZ_TRY(split(&asked->arena, "bodies", asked->bodies, &words, error));
    cz_id *ids = cz_arena_take(&asked->arena, words.count, sizeof *ids);
    CZ_NEED(ids);
    cz_bodies *bodies = NULL;
    cz_status status = cz_bodies_read(world, &bodies, error);
    for (size_t i = 0; status == CZ_OK && i < words.count; i++) {
        status = find_body(bodies, words.items[i], &ids[i], error);
    }
    cz_bodies_free(bodies);
    asked->subscription.bodies = ids;
    asked->subscription.body_count = words.count;
    return status;
}

static cz_status add_layer(wish *asked, const cz_layers *layers, const char *word, cz_error *error)
{
    cz_text_guess guess = {.word = word};
    for (size_t index = 0; cz_layers_name(layers, index); index++) {
        if (strcmp(cz_layers_name(layers, index), word) == 0) {
            asked->subscription.layers |= UINT64_C(1) << index;
            return CZ_OK;
        }
        cz_text_guess_offer(&guess, cz_layers_name(layers, index));
    }
    return cz_fail(error, CZ_ERROR_NOT_FOUND, "the world has no layer %s%s", cz_text_quote(word).text,
                   cz_text_suggest(&guess).text);
}

static cz_status choose_layers(wish *asked, cz_world *world, cz_error *error)
{
    list names;
    CZ_TRY(split(&asked->arena, "layers", asked->layers, &names, error));
    cz_layers *layers = NULL;
    cz_status status = cz_layers_read(world, &layers, error);
    for (size_t i = 0; status == CZ_OK && i < names.count; i++) {
        status = add_layer(asked, layers, names.items[i], error);
    }
    cz_layers_free(layers);
    return status;
}

static cz_status subscribe(wish *asked, cz_world *world, cz_error *error)
{
    CZ_TRY(asked->bodies ? choose_bodies(asked, world, error) : CZ_OK);
    CZ_TRY(asked->layers ? choose_layers(asked, world, error) : CZ_OK);
    return cz_world_subscribe(world, &asked->subscription, error);
}

/* While the connection is down, it is the open poll that fails in the end. */
static cz_status check_alive(cz_service *service, cz_error *error)
{
    cz_overview *overview = NULL;
    cz_status status =
        cz_service_is_connected(service) ? cz_service_overview(service, &overview, error) : CZ_OK;
    cz_overview_free(overview);
    return status;
}

static void print_report(cz_output *output, const cz_world *world, const cz_report *report)
{
    uint64_t tick = cz_report_tick(report);
    if (cz_report_is_rewound(report) || cz_report_missed(report)) {
        cz_output_flush(output, NULL); /* so that on a terminal the message stands where the gap is */
    }
    if (cz_report_is_rewound(report)) {
        cz_command_say("the world was rewound to a checkpoint; tick %" PRIu64
                       " lists every contact, and ticks may come again",
                       tick);
    } else if (cz_report_missed(report)) {
        cz_command_say("missed ticks %" PRIu64 " to %" PRIu64
                       ", which the service does not have; tick %" PRIu64 " is listed in full",
                       tick - cz_report_missed(report), tick - 1, tick);
    }
    for (size_t i = 0; i < cz_report_gone_count(report); i++) {
        cz_output_whole(output, "{\"tick\":", tick);
        cz_output_number(output, ",\"time\":", cz_report_time(report));
        cz_output_whole(output, ",\"id\":", cz_report_gone(report)[i]);
        cz_output_text(output, ",\"gone\":true}\n");
    }
    if (cz_report_bodies(report)) {
        cz_write_timed_poses(output, cz_report_bodies(report), cz_report_time(report));
    }
    cz_write_contacts(output, world, report);
}

/* Ends with CZ_OK when the world is deleted or a signal comes. Lines are gathered while reports are at hand,
 * and go out before any wait. */
static cz_status print_reports(cz_service *service, cz_world *world, cz_vigil *vigil, cz_output *output,
                               cz_error *error)
{
    bool started = false;
    for (uint64_t glances = 0; !cz_interruption();) {
        cz_report *report = NULL;
        cz_status status = cz_world_next(world, glances ? CZ_GLANCE_SECONDS : 0, &report, error);
        if (status == CZ_ERROR_TIMEOUT) {
            CZ_TRY(cz_output_flush(output, error));
            CZ_TRY(++glances % QUIET_GLANCES ? CZ_OK : check_alive(service, error));
            if (!started && glances == QUIET_GLANCES) {
                cz_command_say("the first lines will be those of a tick that has not run yet");
            }
            continue;
        }
        if (status != CZ_OK) {
            return status == CZ_ERROR_NOT_FOUND ? CZ_OK : status;
        }
        glances = 0;
        started = true;
        cz_vigil_reassure(vigil);
        print_report(output, world, report);
        cz_report_free(report);
        CZ_TRY(cz_output_check(output, error));
    }
    return CZ_OK;
}

static cz_status watch(const cz_connection *connection, cz_service *service, const char *name, wish *asked,
                       cz_output *output, cz_error *error)
{
    cz_join_def join;
    cz_join_def_init(&join, sizeof join);
    join.name = name;
    join.driver = false;
    cz_world *world = NULL;
    CZ_TRY(cz_world_join(service, &join, &world, error));
    cz_vigil *vigil = cz_vigil_start(connection, service, name);
    cz_status status = subscribe(asked, world, error);
    if (status == CZ_OK) {
        cz_command_say("watching \"%s\", whose next tick is %" PRIu64, name, cz_world_tick(world));
        status = print_reports(service, world, vigil, output, error);
    }
    cz_vigil_stop(vigil);
    cz_world_close(world);
    return status;
}

static int connect_and_watch(const char *command, cz_connection *connection, const char *name, wish *asked)
{
    cz_error error;
    if (asked->region && read_region(asked, &error) != CZ_OK) {
        return cz_command_misuse(command, "%s", error.message);
    }
    cz_service *service = NULL;
    int exit_status = cz_connection_open(connection, command, &service);
    if (exit_status != CZ_EXIT_DONE) {
        return exit_status;
    }
    cz_interrupt_defer();
    cz_output *output = NULL;
    cz_status status = cz_output_open_standard(STDOUT_FILENO, &output, &error);
    status = status == CZ_OK ? watch(connection, service, name, asked, output, &error) : status;
    cz_status closed = cz_output_close(output, status == CZ_OK ? &error : NULL);
    cz_service_close(service);
    cz_interrupt_resume();
    return status == CZ_OK && closed == CZ_OK ? CZ_EXIT_DONE : cz_command_fail(&error);
}

int cz_command_watch(int argc, const char **argv)
{
    cz_connection connection = {.url = CZ_DEFAULT_URL};
    wish asked = {0};
    cz_subscription_def *def = &asked.subscription;
    cz_subscription_def_init(def, sizeof *def);
    bool only_poses = false;
    const cz_option options[] = {
        {"from", "TICK", "Start at this tick; by default, at the latest", .whole = &def->from_tick},
        {"changes", NULL, "After the first tick, print no persist lines", .flag = &def->only_changes},
        {"poses", NULL, "Also print each body's pose, at first and as it changes", .flag = &def->poses},
        {"only-poses", NULL, "Print poses and no contacts", .flag = &only_poses},
        {"bodies", "LIST", "Only these ids or names, between commas", .text = &asked.bodies},
        {"layers", "LIST", "Only bodies in one of these layers", .text = &asked.layers},
        {"region", "BOX", "Only bodies whose origin is within X,Y,Z,X,Y,Z", .text = &asked.region},
        cz_connect_option(&connection),
        cz_timeout_option(&connection),
        cz_reconnect_option(&connection),
    };
    const cz_usage usage = {"WORLD", "Prints a running world's contact lines until it is deleted.",
                            options, CZ_COUNT_OF(options),
                            1,       1};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);
    def->poses |= only_poses;
    def->contacts = !only_poses;
    int exit_status = connect_and_watch(argv[0], &connection, operands.items[0], &asked);
    cz_arena_free(&asked.arena);
    return exit_status;
}
