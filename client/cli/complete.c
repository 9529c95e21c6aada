/* What may come next on a command line. The scripts in deploy/completion pass it on to their shells. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"

static void offer(const char *begun, const char *dashes, const char *name, const char *about)
{
    char word[64];
    snprintf(word, sizeof word, "%s%s", dashes, name);
    if (strncmp(word, begun, strlen(begun)) == 0) {
        printf("%s%s%s\n", word, about ? "\t" : "", about ? about : "");
    }
}

/* By what the help calls it. Any other value is the user's to make up. */
static void offer_value(const char *placeholder)
{
    if (strstr(placeholder, "FILE") || strstr(placeholder, "SCENE")) {
        puts(":files");
    } else if (strstr(placeholder, "DIR")) {
        puts(":folders");
    }
}

/* NULL unless the word is an option that takes a value, with or without "=VALUE". */
static const char *value_of(const cz_usage *usage, const char *word)
{
    for (size_t i = 0; strncmp(word, "--", 2) == 0 && i < usage->option_count; i++) {
        const char *name = usage->options[i].name;
        if (strcspn(word + 2, "=") == strlen(name) && strncmp(word + 2, name, strlen(name)) == 0) {
            return usage->options[i].value;
        }
    }
    return NULL;
}

static bool awaits_value(const cz_usage *usage, const char *word)
{
    return value_of(usage, word) && !strchr(word, '=');
}

static bool is_operand(const cz_usage *usage, const char *before, const char *word)
{
    return !awaits_value(usage, before) && (word[0] != '-' || !word[1]);
}

typedef struct form_word {
    char text[32];
} form_word;

/* Empty at the form's end. */
static form_word take_word(const char **form)
{
    form_word word;
    size_t size = strcspn(*form, " |");
    snprintf(word.text, sizeof word.text, "%.*s", (int)size, *form);
    *form += size + strspn(*form + size, " ");
    return word;
}

/* A form's words in lower case stand for themselves. */
static bool is_literal(form_word word)
{
    return islower((unsigned char)word.text[0]);
}

static void offer_operand(const cz_usage *usage, const char *form, const cz_operands *typed)
{
    form_word next = take_word(&form);
    for (size_t i = 1; i + 1 < typed->count; i++) {
        if (is_operand(usage, typed->items[i - 1], typed->items[i])) {
            if (is_literal(next) && strcmp(next.text, typed->items[i]) != 0) {
                return;
            }
            next = take_word(&form);
        }
    }
    if (is_literal(next)) {
        offer(typed->items[typed->count - 1], "", next.text, NULL);
    } else {
        offer_value(next.text);
    }
}

static void offer_arguments(const cz_usage *usage, const void *context)
{
    const cz_operands *typed = context;
    const char *before = typed->items[typed->count - 2];
    const char *begun = typed->items[typed->count - 1];
    if (awaits_value(usage, before)) {
        offer_value(value_of(usage, before));
    } else if (value_of(usage, begun) && strchr(begun, '=')) {
        offer_value(value_of(usage, begun));
    } else if (begun[0] == '-' || !usage->operands) {
        for (size_t i = 0; i < usage->option_count; i++) {
            offer(begun, "--", usage->options[i].name, usage->options[i].help);
        }
    } else {
        for (const char *form = usage->operands; form; form = cz_next_form(form)) {
            offer_operand(usage, form, typed);
        }
    }
}

int cz_print_completions(cz_operands typed)
{
    const char *begun = typed.count ? typed.items[typed.count - 1] : "";
    if (typed.count == 1 && begun[0] == '-') {
        offer(begun, "--", "help", "Show the commands");
        offer(begun, "--", "version", "Show the version");
    } else if (typed.count <= 1 || (typed.count == 2 && strcmp(typed.items[0], "help") == 0)) {
        for (const cz_command *command = cz_commands; command->name; command++) {
            offer(begun, "", command->name, command->about);
        }
    } else if (cz_command_find(typed.items[0])) {
        return cz_command_describe(cz_command_find(typed.items[0]), offer_arguments, &typed);
    }
    return CZ_EXIT_DONE;
}
