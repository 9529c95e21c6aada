#include "client/cli/command.h"

#include <errno.h>
#include <math.h>
#include <popt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/text/text.h"
#include "proto/text/words.h"

/* What was on the command line. */
static cz_arena words;

static cz_describer *describer;
static const void *describer_context;

void cz_command_say(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cz_hide_tokens(message);
    for (unsigned char *at = (unsigned char *)message; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) {
            at[0] = at[1] = '?';
        } else if (*at < ' ' || *at == 0x7f) {
            *at = '?';
        }
    }
    fprintf(stderr, "collizone: %s\n", message);
}

int cz_command_misuse(const char *command, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cz_command_say("%s", message);
    fprintf(stderr, "See \"collizone %s%s--help\".\n", command, command[0] ? " " : "");
    return CZ_EXIT_USAGE;
}

int cz_command_fail(const cz_error *error)
{
    cz_command_say("%s", error->message);
    switch (error->code) {
    case CZ_ERROR_INVALID:
    case CZ_ERROR_NOT_FOUND:
    case CZ_ERROR_EXISTS:
    case CZ_ERROR_LIMIT:
    case CZ_ERROR_UNSUPPORTED:
        return CZ_EXIT_USAGE;
    default:
        return CZ_EXIT_FAILED;
    }
}

int cz_command_refuse(const cz_error *error)
{
    cz_command_say("%s", error->message);
    return error->code == CZ_ERROR_MEMORY || error->code == CZ_ERROR_FAILED ? CZ_EXIT_FAILED : CZ_EXIT_USAGE;
}

int cz_command_finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cz_command_say("cannot write standard output: %s", strerror(errno));
        return CZ_EXIT_FAILED;
    }
    return status;
}

static void *need(void *allocated)
{
    if (!allocated) {
        cz_command_say("out of memory");
        exit(CZ_EXIT_FAILED);
    }
    return allocated;
}

static void append(cz_operands *list, const char *text)
{
    const char **items = need(cz_arena_take(&words, list->count + 1, sizeof *items));
    for (size_t i = 0; i < list->count; i++) {
        items[i] = list->items[i];
    }
    items[list->count++] = need(cz_arena_copy_text(&words, text));
    list->items = items;
}

/* popt would read "010" as 8 and "nan" as a number, so values come to us as text. */
static bool take(const char *command, const cz_option *option, const char *value)
{
    uint64_t most = option->most ? option->most : CZ_ID_MAX;
    if (option->given) {
        *option->given = true;
    }
    if (option->flag) {
        *option->flag = true;
    } else if ((option->text || option->texts) && (!value[0] || strncmp(value, "--", 2) == 0)) {
        cz_command_misuse(command, "--%s needs a value: %s", option->name, option->value);
        return false;
    } else if (option->text) {
        *option->text = need(cz_arena_copy_text(&words, value));
    } else if (option->texts) {
        append(option->texts, value);
    } else if (option->whole && !(cz_text_to_whole(value, option->whole) && *option->whole >= option->least &&
                                  *option->whole <= most)) {
        cz_command_misuse(command, "--%s is %s; expected a whole number from %" PRIu64 " to %" PRIu64,
                          option->name, cz_text_quote(value).text, option->least, most);
        return false;
    } else if (option->number && !(cz_text_to_number(value, option->number) && isfinite(*option->number) &&
                                   (option->positive ? *option->number > 0 : *option->number >= 0))) {
        cz_command_misuse(command, "--%s is %s; expected a number %s, with no unit", option->name,
                          cz_text_quote(value).text, option->positive ? "above 0" : "from 0");
        return false;
    }
    return true;
}

static struct poptOption *make_table(const cz_usage *usage)
{
    size_t count = usage->option_count;
    struct poptOption *table = need(cz_arena_take(&words, count + 3, sizeof *table));
    for (size_t i = 0; i < count; i++) {
        const cz_option *option = usage->options + i;
        table[i] = (struct poptOption){.longName = option->name,
                                       .argInfo = option->flag ? POPT_ARG_NONE : POPT_ARG_STRING,
                                       .val = (int)i + 1,
                                       .descrip = option->help,
                                       .argDescrip = option->value};
    }
    table[count] = (struct poptOption){"help", 'h', .val = (int)count + 1, .descrip = "Show this help"};
    table[count + 1] = (struct poptOption){"version", .val = (int)count + 2, .descrip = "Show the version"};
    table[count + 2] = (struct poptOption){0};
    return table;
}

static int refuse_option(poptContext context, int code, const char *command, const struct poptOption *table)
{
    const char *word = poptBadOption(context, POPT_BADOPTION_NOALIAS);
    if (code != POPT_ERROR_BADOPT) {
        return cz_command_misuse(command, "%s: %s", word, poptStrerror(code));
    }
    char *name = need(cz_arena_copy_text(&words, word + strspn(word, "-")));
    name[strcspn(name, "=")] = '\0';
    cz_text_guess guess = {.word = name};
    for (; table->longName; table++) {
        cz_text_guess_offer(&guess, table->longName);
    }
    if (cz_text_guess_is_close(&guess)) {
        return cz_command_misuse(command, "unknown option %s; did you mean --%s?", word, guess.nearest);
    }
    return cz_command_misuse(command, "unknown option %s", word);
}

enum {
    GO_ON = -1
};

static int read_options(poptContext context, const char *command, const cz_usage *usage,
                        const struct poptOption *table)
{
    int code = 0;
    while ((code = poptGetNextOpt(context)) > 0) {
        if ((size_t)code == usage->option_count + 1) {
            poptPrintHelp(context, stdout, 0);
            return cz_command_finish(CZ_EXIT_DONE);
        }
        if ((size_t)code == usage->option_count + 2) {
            puts("collizone " CZ_VERSION_TEXT);
            return cz_command_finish(CZ_EXIT_DONE);
        }
        char *value = poptGetOptArg(context);
        bool taken = take(command, usage->options + code - 1, value ? value : "");
        free(value);
        if (!taken) {
            return CZ_EXIT_USAGE;
        }
    }
    return code == -1 ? GO_ON : refuse_option(context, code, command, table);
}

static int read_operands(poptContext context, const char *command, const cz_usage *usage, cz_operands *found)
{
    for (const char *word = poptGetArg(context); word; word = poptGetArg(context)) {
        if (found->count == usage->most_operands) {
            return cz_command_misuse(command, "unexpected argument %s", cz_text_quote(word).text);
        }
        found->items[found->count++] = need(cz_arena_copy_text(&words, word));
    }
    if (found->count < usage->least_operands) {
        return cz_command_misuse(command, "%s needs %s", command, usage->operands);
    }
    return GO_ON;
}

void cz_command_only_describe(cz_describer *describe, const void *context)
{
    describer = describe;
    describer_context = context;
}

static int describe_usage(cz_usage usage, const struct poptOption *table)
{
    cz_option *options = need(cz_arena_take(&words, usage.option_count + 2, sizeof *options));
    for (usage.option_count = 0; table->longName; table++) {
        options[usage.option_count++] =
            (cz_option){.name = table->longName, .value = table->argDescrip, .help = table->descrip};
    }
    usage.options = options;
    describer(&usage, describer_context);
    return cz_command_finish(CZ_EXIT_DONE);
}

void cz_command_parse(int argc, const char **argv, const cz_usage *usage, cz_operands *operands)
{
    const char *command = argv[0];
    const char **line = need(cz_arena_copy(&words, argv, (size_t)argc, sizeof *argv));
    line[0] = "collizone";
    struct poptOption *table = make_table(usage);
    if (describer) {
        exit(describe_usage(*usage, table));
    }
    poptContext context = need(poptGetContext("collizone", argc, line, table, POPT_CONTEXT_NO_EXEC));
    char synopsis[2048];
    snprintf(synopsis, sizeof synopsis, "%s %s%s[OPTION...]\n\n%s\n\nOptions:", command,
             usage->operands ? usage->operands : "", usage->operands ? " " : "", usage->about);
    poptSetOtherOptionHelp(context, synopsis);

    cz_operands found = {.items = need(cz_arena_take(&words, (size_t)argc, sizeof *argv))};
    int status = read_options(context, command, usage, table);
    if (status == GO_ON) {
        status = read_operands(context, command, usage, &found);
    }
    poptFreeContext(context);
    if (status != GO_ON) {
        exit(status);
    }
    if (operands) {
        *operands = found;
    }
}
