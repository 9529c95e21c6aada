#include "client/load/local.h"

#include <collizone/service.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/error.h"
#include "server/base/memory.h"
#include "server/base/seconds.h"

#define LOOPBACK "tcp://127.0.0.1:"

enum {
    MOST_COMPLAINTS = 10,
    POLL_NANOSECONDS = 5 * 1000 * 1000
};

/* The settings of a service that the user may have in the environment are not meant for this one. */
static bool is_inherited(const char *variable)
{
    return strncmp(variable, "COLLIZONE_", strlen("COLLIZONE_")) != 0 ||
           strncmp(variable, "COLLIZONE_SIMD=", strlen("COLLIZONE_SIMD=")) == 0;
}

/* In a group of its own, so that a terminal's signals reach only the parent, which deletes the world first.
 */
static void become(const char *program, const char *const *argv, char **environment, int log, pid_t parent)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setpgid(0, 0) == 0 &&
        dup2(nothing, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) {
        execve(program, (char *const *)argv, environment);
    }
    _exit(EXIT_FAILURE);
}

static cz_status spawn(cz_load_local *local, const char *const *argv, cz_error *error)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        return cz_fail(error, CZ_ERROR_IO, "cannot find this program's own file: %s", strerror(errno));
    }
    size_t count = 0;
    while (environ[count]) {
        count++;
    }
    char **environment = cz_allocate(count + 1, sizeof *environment);
    CZ_NEED(environment);
    for (size_t i = 0, kept = 0; i < count; i++) {
        if (is_inherited(environ[i])) {
            environment[kept++] = environ[i];
        }
    }
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        become(program, argv, environment, fileno(local->log), parent);
    }
    int failure = errno;
    cz_free(environment);
    if (child < 0) {
        return cz_fail(error, CZ_ERROR_IO, "cannot start a process: %s", strerror(failure));
    }
    local->children[local->count++] = child;
    return CZ_OK;
}

static bool reap(pid_t *child, int options)
{
    if (*child && waitpid(*child, NULL, options) != 0) {
        *child = 0;
    }
    return *child == 0;
}

static cz_status wait_a_little(cz_load_local *local, double deadline, cz_error *error)
{
    for (size_t i = 0; i < local->count; i++) {
        if (reap(local->children + i, WNOHANG)) {
            return cz_fail(error, CZ_ERROR_UNAVAILABLE, "the local %s ended as it started",
                           i ? "worker" : "coordinator");
        }
    }
    if (cz_seconds_now() > deadline) {
        return cz_fail(error, CZ_ERROR_TIMEOUT, "the local cluster did not start within the timeout");
    }
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    return CZ_OK;
}

static bool find_url(cz_load_local *local)
{
    char text[4096] = "";
    const char *url = pread(fileno(local->log), text, sizeof text - 1, 0) > 0
                          ? strstr(text, "listening on " LOOPBACK)
                          : NULL;
    if (!url || !strchr(url, '\n')) {
        return false;
    }
    url += strlen("listening on ");
    snprintf(local->url, sizeof local->url, "%.*s", (int)strcspn(url, " \n"), url);
    return true;
}

static cz_status await_workers(cz_load_local *local, uint32_t workers, double timeout, cz_error *error)
{
    double deadline = cz_seconds_now() + timeout;
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = local->url;
    def.timeout = timeout;
    cz_service *service = NULL;
    cz_status status = cz_service_open(&def, &service, error);
    for (size_t joined = 0; status == CZ_OK && joined < workers;) {
        cz_overview *overview = NULL;
        status = wait_a_little(local, deadline, error);
        status = status == CZ_OK ? cz_service_overview(service, &overview, error) : status;
        joined = status == CZ_OK ? cz_overview_worker_count(overview) : 0;
        cz_overview_free(overview);
    }
    cz_service_close(service);
    return status;
}

cz_status cz_load_local_start(cz_load_local *local, uint32_t workers, double timeout, cz_error *error)
{
    *local = (cz_load_local){0};
    int log = memfd_create("collizone-log", MFD_CLOEXEC);
    if (log < 0 || fcntl(log, F_SETFL, O_APPEND) != 0 || !(local->log = fdopen(log, "r"))) {
        return cz_fail(error, CZ_ERROR_IO, "cannot make a log for the local cluster: %s", strerror(errno));
    }
    const char *any_port = LOOPBACK "0";
    CZ_TRY(spawn(local, (const char *[]){"collizone", "serve", "--listen", any_port, "--workers", "0", NULL},
                 error));
    double deadline = cz_seconds_now() + timeout;
    while (!find_url(local)) {
        CZ_TRY(wait_a_little(local, deadline, error));
    }
    uint32_t processes = CZ_MIN(workers, (uint32_t)CZ_LOAD_MAX_PROCESSES);
    for (uint32_t i = 0; i < processes; i++) {
        char share[16];
        snprintf(share, sizeof share, "%u", (workers + i) / processes);
        CZ_TRY(spawn(local,
                     (const char *[]){"collizone", "worker", "--join", local->url, "--workers", share, NULL},
                     error));
    }
    return await_workers(local, workers, timeout, error);
}

static void copy_complaints(FILE *log, FILE *complaints)
{
    char line[1024];
    size_t count = 0;
    clearerr(log);
    for (bool readable = fseek(log, 0, SEEK_SET) == 0;
         readable && count < MOST_COMPLAINTS && fgets(line, sizeof line, log);) {
        if (!strstr(line, "Z info ")) {
            fprintf(complaints, "local cluster: %s", line);
            count++;
        }
    }
}

void cz_load_local_stop(cz_load_local *local, FILE *complaints)
{
    if (local->log && complaints) {
        copy_complaints(local->log, complaints);
    }
    /* They hold nothing worth a farewell. */
    for (pid_t *child = local->children; child < local->children + local->count; child++) {
        if (*child) {
            kill(*child, SIGKILL);
            reap(child, 0);
        }
    }
    if (local->log) {
        fclose(local->log);
    }
    *local = (cz_load_local){0};
}
