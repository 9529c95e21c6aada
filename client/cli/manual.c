/* The manual pages, in roff, from the tables that the help and the parser use. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"

static void put_escaped(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bool starts_line = i == 0 || text[i - 1] == '\n';
        if (starts_line && (text[i] == '.' || text[i] == '\'')) {
            fputs("\\&", stdout);
        }
        if (text[i] == '-' || text[i] == '\\') {
            fputs(text[i] == '-' ? "\\-" : "\\e", stdout);
        } else {
            putchar(text[i]);
        }
    }
}

static void put_line(const char *text)
{
    put_escaped(text, strlen(text));
    putchar('\n');
}

/* Text is neither hyphenated nor stretched, since it is full of options and addresses. */
static void put_head(const char *command, const char *about)
{
    const char *dash = command[0] ? "\\-" : "";
    printf(".TH COLLIZONE%s", dash);
    for (const char *letter = command; *letter; letter++) {
        putchar(toupper((unsigned char)*letter));
    }
    puts(" 1 \"\" \"Collizone " CZ_VERSION_TEXT "\" \"Collizone Manual\"\n.nh\n.ad l\n.SH NAME");
    printf("collizone%s%s \\- %c", dash, command, tolower((unsigned char)about[0]));
    put_line(about + 1);
    puts(".SH SYNOPSIS");
}

static void put_foot(const char *pages)
{
    printf(".SH \"EXIT STATUS\"\n" CZ_EXIT_STATUSES "\n.SH \"SEE ALSO\"\n%s\n.PP\n", pages);
    puts("The whole manual, with a tutorial and the formats of the files, is in\n"
         ".I share/doc/collizone\nunder the prefix of the installation.");
}

static void put_command(const cz_usage *usage, const void *context)
{
    const cz_command *command = context;
    put_head(command->name, command->about);
    for (const char *form = usage->operands ? usage->operands : ""; form; form = cz_next_form(form)) {
        printf("\\fBcollizone %s\\fR ", command->name);
        size_t size = strcspn(form, "|");
        put_escaped(form, size);
        printf("%s[OPTION...]\n.br\n", size && form[size - 1] != ' ' ? " " : "");
    }
    puts(".SH DESCRIPTION");
    put_line(usage->about);
    puts(".SH OPTIONS");
    for (const cz_option *option = usage->options; option < usage->options + usage->option_count; option++) {
        fputs(".TP\n\\fB\\-\\-", stdout);
        put_escaped(option->name, strlen(option->name));
        printf("\\fR%s%s\\fR\n", option->value ? " \\fI" : "", option->value ? option->value : "");
        put_line(option->help);
    }
    put_foot(".BR collizone (1)");
}

static void put_overview(void)
{
    put_head("", "A distributed collision service");
    puts("\\fBcollizone\\fR COMMAND [OPTION...]\n.SH DESCRIPTION\n" CZ_ABOUT "\n"
         "Results go to standard output, and errors, logs and progress to standard error.\n.SH COMMANDS");
    for (const cz_command *command = cz_commands; command->name; command++) {
        printf(".TP\n.BR collizone\\-%s (1)\n", command->name);
        put_line(command->about);
    }
    puts(
        ".SH OPTIONS\n"
        ".TP\n.BR \\-h \", \" \\-\\-help\nShow the commands; after a command, show its options\n"
        ".TP\n.B \\-\\-version\nShow the version\n"
        ".TP\n\\fB\\-\\-manual\\fR [\\fICOMMAND\\fR]\nWrite this page, or a command's, in roff\n"
        ".TP\n\\fB\\-\\-complete\\fR \\fIWORD\\fR...\nList what the last word may be, for a shell\n"
        ".SH ENVIRONMENT\n"
        ".TP\n.BR COLLIZONE_TOKEN \", \" COLLIZONE_TOKEN_FILE\nThe token to show a service, or a file with "
        "it\n"
        ".TP\n.B COLLIZONE_TLS_CA\nThe authority that vouches for a service, as a PEM file\n"
        ".TP\n.BR COLLIZONE_TLS_CERT \", \" COLLIZONE_TLS_KEY\nThis end's certificate and key, as PEM files\n"
        ".TP\n.B COLLIZONE_SIMD\n\"off\" selects the portable code, which gives the same answers");
    put_foot(".BR collizone\\-make\\-secrets (1)");
}

int cz_print_manual(const char *name)
{
    if (!name) {
        put_overview();
        return CZ_EXIT_DONE;
    }
    const cz_command *command = cz_command_find(name);
    return command ? cz_command_describe(command, put_command, command) : cz_command_unknown(name);
}
