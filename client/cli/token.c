/* collizone token. It works on a service's tokens file, and does not call the service. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "client/cli/table.h"
#include "proto/text/input.h"
#include "proto/text/words.h"
#include "server/daemon/tokens.h"

#define RELOAD_ADVICE "a service that is running reads it again on SIGHUP"

static const char *const roles[] = CZ_RANK_NAMES;

/* The tokens file, locked against other commands that change it. */
typedef struct ledger {
    const char *path;
    int descriptor;
    cz_tokens tokens;
} ledger;

static cz_status fail_to_write(const char *path, cz_error *error)
{
    return cz_fail(error, CZ_ERROR_IO, "cannot change %s: %s", path, strerror(errno));
}

/* A revocation replaces the file, so the one that was waited for may have gone. */
static cz_status open_ledger(ledger *file, int flags, cz_error *error)
{
    CZ_TRY(cz_token_check_path(file->path, "the tokens file", error));
    for (struct stat held = {.st_nlink = 0}; held.st_nlink == 0;) {
        if (file->descriptor >= 0) {
            close(file->descriptor);
        }
        file->descriptor = open(file->path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
        if (file->descriptor < 0 || flock(file->descriptor, LOCK_EX) || fstat(file->descriptor, &held)) {
            return fail_to_write(file->path, error);
        }
        if (!S_ISREG(held.st_mode)) {
            return cz_fail(error, CZ_ERROR_INVALID, "%s is not a file", file->path);
        }
    }
    return cz_tokens_read(file->path, &file->tokens, error);
}

static void close_ledger(ledger *file)
{
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    cz_tokens_free(&file->tokens);
}

static size_t count_named(const cz_tokens *tokens, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        count += strcmp(tokens->items[i]->name, name) == 0;
    }
    return count;
}

/* Prints the token too. If either fails, the file is as it was. */
static cz_status append(const ledger *file, const char *line, const cz_token_text *token, cz_error *error)
{
    off_t size = lseek(file->descriptor, 0, SEEK_END);
    char last = '\n';
    cz_status status = CZ_OK;
    if ((size > 0 && pread(file->descriptor, &last, 1, size - 1) != 1) ||
        dprintf(file->descriptor, "%s%s\n", last == '\n' ? "" : "\n", line) < 0 || fsync(file->descriptor)) {
        status = fail_to_write(file->path, error);
    } else if (dprintf(STDOUT_FILENO, "%s\n", token->text) < 0) {
        status = cz_fail(error, CZ_ERROR_IO, "cannot write standard output: %s", strerror(errno));
    }
    if (status != CZ_OK && ftruncate(file->descriptor, size) != 0) {
        cz_error_prefix(error, "check the last line of %s: ", file->path);
    }
    return status;
}

static cz_status add(ledger *file, const char *name, const char *line, const cz_token_text *token,
                     cz_error *error)
{
    CZ_TRY(open_ledger(file, O_CREAT, error));
    if (count_named(&file->tokens, name) > 0) {
        return cz_fail(error, CZ_ERROR_EXISTS, "%s has a token called \"%s\" already", file->path, name);
    }
    if (file->tokens.count == CZ_MAX_TOKENS) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%s has its limit of %d tokens", file->path, CZ_MAX_TOKENS);
    }
    return append(file, line, token, error);
}

/* The shell makes the file of `> NAME` readable by everybody, as a rule. */
static void close_output_to_others(void)
{
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) && output.st_size == 0 &&
        fchmod(STDOUT_FILENO, output.st_mode & S_IRWXU) != 0) {
        cz_command_say("cannot keep other users from reading the token's file: %s", strerror(errno));
    }
}

static int make(const char *path, const cz_grant *grant, const char *name)
{
    cz_error error;
    cz_token_text token = cz_token_draw();
    cz_secret hash = cz_token_hash((cz_span){(const uint8_t *)token.text, strlen(token.text)});
    char own_name[32];
    snprintf(own_name, sizeof own_name, "%s-%02x%02x%02x%02x", roles[grant->rank], hash.bytes[0],
             hash.bytes[1], hash.bytes[2], hash.bytes[3]);
    name = name ? name : own_name;
    if (cz_token_check(grant, name, &error) != CZ_OK) {
        return cz_command_refuse(&error);
    }
    close_output_to_others();
    char *line = cz_token_spell(grant, name, &hash);
    ledger file = {path, -1, {0}};
    cz_status status = !line ? cz_fail_memory(&error) : path ? add(&file, name, line, &token, &error) : CZ_OK;
    if (status == CZ_OK && path) {
        cz_command_say("added \"%s\" to %s; " RELOAD_ADVICE, name, path);
    } else if (status == CZ_OK) {
        cz_command_say("add this line to the service's tokens file, as --tokens FILE would have done:");
        fprintf(stderr, "%s\n", line);
        puts(token.text);
    }
    close_ledger(&file);
    free(line);
    return status == CZ_OK ? cz_command_finish(CZ_EXIT_DONE) : cz_command_fail(&error);
}

static bool copy_others(const ledger *file, const char *name, FILE *from, FILE *to)
{
    char *line = NULL;
    size_t room = 0;
    size_t next = 0;
    uint64_t number = 1;
    for (ssize_t size; (size = getline(&line, &room, from)) > 0; number++) {
        bool is_token = next < file->tokens.count && file->tokens.items[next]->line == number;
        if (!is_token || strcmp(file->tokens.items[next++]->name, name) != 0) {
            fwrite(line, 1, (size_t)size, to);
        }
    }
    free(line);
    return feof(from) && fflush(to) == 0 && !ferror(to) && fsync(fileno(to)) == 0;
}

/* By a new file with the old one's owner and mode, so a service never reads half of one. */
static cz_status rewrite_without(const ledger *file, const char *name, cz_error *error)
{
    char path[PATH_MAX];
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    struct stat old;
    if (!realpath(file->path, path) || fstat(file->descriptor, &old) != 0) {
        return fail_to_write(file->path, error);
    }
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int descriptor = mkstemp(draft);
    FILE *to = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    FILE *from = to ? fopen(path, "re") : NULL;
    bool done = from && fchown(descriptor, old.st_uid, old.st_gid) == 0 &&
                fchmod(descriptor, old.st_mode & ALLPERMS) == 0 && copy_others(file, name, from, to) &&
                rename(draft, path) == 0;
    cz_status status = done ? CZ_OK : fail_to_write(file->path, error);
    if (!done && descriptor >= 0) {
        unlink(draft);
    }
    if (from) {
        fclose(from);
    }
    if (to) {
        fclose(to);
    }
    return status;
}

static int revoke_named(const char *path, const char *name)
{
    cz_error error;
    ledger file = {path, -1, {0}};
    cz_status status = open_ledger(&file, 0, &error);
    if (status == CZ_OK && (!name[0] || count_named(&file.tokens, name) == 0)) {
        status =
            cz_fail(&error, CZ_ERROR_NOT_FOUND, "%s has no token called %s; \"token list\" shows the names",
                    path, cz_text_quote(name).text);
    }
    status = status == CZ_OK ? rewrite_without(&file, name, &error) : status;
    close_ledger(&file);
    if (status != CZ_OK) {
        return cz_command_fail(&error);
    }
    cz_command_say("took \"%s\" out of %s; " RELOAD_ADVICE, name, path);
    return CZ_EXIT_DONE;
}

static int list(const char *path)
{
    cz_error error;
    cz_tokens tokens = {0};
    if (cz_tokens_read(path, &tokens, &error) != CZ_OK) {
        cz_tokens_free(&tokens);
        return cz_command_refuse(&error);
    }
    cz_columns columns = {.alignment = "lll"};
    cz_columns_add(&columns, "NAME\tROLE\tWORLDS");
    for (size_t i = 0; i < tokens.count; i++) {
        const cz_grant *grant = &tokens.items[i]->grant;
        cz_columns_add(&columns, "%s\t%s\t%s", tokens.items[i]->name, roles[grant->rank],
                       grant->world_count ? grant->worlds[0] : "(all)");
        for (size_t k = 1; k < grant->world_count; k++) {
            cz_columns_add(&columns, "\t\t%s", grant->worlds[k]);
        }
    }
    cz_columns_print(&columns, "", stdout);
    cz_tokens_free(&tokens);
    return cz_command_finish(CZ_EXIT_DONE);
}

static bool find_rank(const char *role, cz_rank *rank)
{
    for (size_t i = 0; role && i < CZ_COUNT_OF(roles); i++) {
        if (strcmp(role, roles[i]) == 0) {
            *rank = (cz_rank)i;
            return true;
        }
    }
    return false;
}

int cz_command_token(int argc, const char **argv)
{
    const char *path = getenv("COLLIZONE_TOKENS");
    const char *role = NULL;
    const char *name = NULL;
    cz_operands worlds = {0};
    const cz_option options[] = {
        {"tokens", "FILE", "The service's tokens file (default: COLLIZONE_TOKENS)", .text = &path},
        {"role", "ROLE", "For new: read, write, admin or worker", .text = &role},
        {"world", "NAME", "For new: allow only this world; may be repeated", .texts = &worlds},
        {"name", "NAME", "For new: what to call it (default: its role and a number)", .text = &name},
    };
    const cz_usage usage = {
        "new | list | revoke NAME",
        "Makes, lists and revokes a service's tokens. \"new\" prints the token, which cannot "
        "be had again,\nand adds its hash to the tokens file.",
        options,
        CZ_COUNT_OF(options),
        1,
        2};
    cz_operands operands;
    cz_command_parse(argc, argv, &usage, &operands);
    path = path && path[0] ? path : NULL;
    const char *verb = operands.items[0];
    bool making = strcmp(verb, "new") == 0;
    bool revoking = strcmp(verb, "revoke") == 0;
    cz_grant grant = {.world_count = worlds.count, .worlds = (char **)worlds.items};
    if (!(making || revoking || strcmp(verb, "list") == 0) || operands.count != 1U + revoking) {
        return cz_command_misuse(argv[0], "expected new, list, or revoke with a name");
    }
    if (path && strcmp(path, "-") == 0) {
        return cz_command_misuse(argv[0], "--tokens needs a file, and not \"-\"");
    }
    if (making) {
        return find_rank(role, &grant.rank)
                   ? make(path, &grant, name)
                   : cz_command_misuse(argv[0], "new needs --role read, write, admin or worker");
    }
    if (!path || role || name || worlds.count) {
        return cz_command_misuse(argv[0], "%s needs --tokens FILE, and takes no other option", verb);
    }
    return revoking ? revoke_named(path, operands.items[1]) : list(path);
}
