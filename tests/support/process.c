#include "tests/support/process.h"

#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/arena.h"
#include "server/base/array.h"

enum {
    POLL_MICROSECONDS = 5000,
    AWAIT_POLLS = 60 * 1000 * 1000 / POLL_MICROSECONDS,
    SIGNALLED = 128,
    NOT_STARTED = 127,
    OPEN_FOLDERS = 16
};

const char *const cz_test_command = CZ_COMMAND;

static cz_arena arena;
static CZ_ARRAY(cz_process *) children;
static char *folder;

static void *take(size_t size)
{
    void *block = cz_arena_take(&arena, 1, size);
    if (!block) {
        abort();
    }
    return block;
}

const char *cz_test_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    ck_assert_int_ge(length, 0);
    char *kept = memcpy(take((size_t)length + 1), text, (size_t)length + 1);
    free(text);
    return kept;
}

void cz_test_folder_enter(void)
{
    const char *parent = getenv("TMPDIR");
    folder = (char *)cz_test_format("%s/collizone-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void cz_test_folder_leave(void)
{
    for (size_t i = 0; i < children.count; i++) {
        if (!children.items[i]->out) {
            cz_process_stop(children.items[i], SIGKILL);
        }
    }
    ck_assert(chdir("/") == 0 && nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0);
    cz_array_free(&children);
    cz_arena_free(&arena);
}

void cz_test_write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s", path);
}

void cz_test_write(const char *path, const char *text)
{
    cz_test_write_bytes(path, text, strlen(text));
}

const char *cz_test_read(const char *path)
{
    struct stat facts = {0};
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && fstat(fileno(file), &facts) == 0, "cannot read %s", path);
    char *text = take((size_t)facts.st_size + 1);
    text[fread(text, 1, (size_t)facts.st_size, file)] = '\0';
    fclose(file);
    return text;
}

cz_process *cz_process_start(const char *const *argv)
{
    cz_process *process = take(sizeof *process);
    *process = (cz_process){.out_path = cz_test_format("%s/child-%zu.out", folder, children.count),
                            .err_path = cz_test_format("%s/child-%zu.err", folder, children.count)};
    int out = open(process->out_path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int err = open(process->err_path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int ends[2] = {-1, -1};
    ck_assert(out >= 0 && err >= 0 && pipe2(ends, O_CLOEXEC) == 0);
    process->pid = fork();
    if (process->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGINT, SIG_DFL); /* a shell ignores it for what it starts in the background */
        dup2(ends[0], STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        execvp(argv[0], (char *const *)argv);
        _exit(NOT_STARTED);
    }
    close(ends[0]);
    close(out);
    close(err);
    process->input = ends[1];
    ck_assert(process->pid > 0 && cz_array_push(&children, process));
    return process;
}

cz_process *cz_process_wait(cz_process *process)
{
    if (process->out) {
        return process;
    }
    close(process->input);
    int status = 0;
    ck_assert_int_eq(waitpid(process->pid, &status, 0), process->pid);
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    process->out = cz_test_read(process->out_path);
    process->err = cz_test_read(process->err_path);
    return process;
}

cz_process *cz_process_stop(cz_process *process, int signal_number)
{
    ck_assert(!process->out && kill(process->pid, signal_number) == 0);
    return cz_process_wait(process);
}

void cz_process_freeze(const cz_process *process)
{
    siginfo_t change;
    ck_assert(kill(process->pid, SIGSTOP) == 0 &&
              waitid(P_PID, (id_t)process->pid, &change, WSTOPPED | WEXITED | WNOWAIT) == 0);
}

const char *cz_process_await(cz_process *process, const char *path, const char *words)
{
    for (int poll = 0; poll < AWAIT_POLLS; poll++) {
        siginfo_t end = {0};
        waitid(P_PID, (id_t)process->pid, &end, WEXITED | WNOHANG | WNOWAIT);
        const char *found = access(path, R_OK) == 0 ? strstr(cz_test_read(path), words) : NULL;
        if (found) {
            return found;
        }
        if (end.si_pid) {
            break;
        }
        usleep(POLL_MICROSECONDS);
    }
    ck_abort_msg("\"%s\" never came; the child said: %.900s", words, cz_test_read(process->err_path));
    return NULL;
}

bool cz_test_has_spooled(pid_t pid)
{
    FILE *maps = fopen(cz_test_format("/proc/%d/maps", pid), "re");
    ck_assert_ptr_nonnull(maps);
    bool found = false;
    for (char line[1024]; !found && fgets(line, sizeof line, maps);) {
        found = strstr(line, "/collizone-") && strstr(line, "(deleted)");
    }
    fclose(maps);
    return found;
}
