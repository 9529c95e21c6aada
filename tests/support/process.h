/* Running the command as a child, in a temporary folder. Any failure here fails the test. What these return
 * lasts until the folder is left. */
#ifndef CZ_TESTS_SUPPORT_PROCESS_H
#define CZ_TESTS_SUPPORT_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A checked fixture. The first makes an empty folder and enters it. The second kills the children that are
 * still running and removes the folder. Children also die with a test that fails. */
void cz_test_folder_enter(void);
void cz_test_folder_leave(void);

void cz_test_write(const char *path, const char *text);
void cz_test_write_bytes(const char *path, const void *bytes, size_t size);
const char *cz_test_read(const char *path);
__attribute__((format(printf, 1, 2))) const char *cz_test_format(const char *format, ...);

typedef struct cz_process {
    pid_t pid;
    int input;                       /* writes to its standard input, until it is waited for */
    const char *out_path, *err_path; /* files that take its standard output and error */
    int status;                      /* once it has ended: the exit status, or 128 plus the signal */
    const char *out, *err;           /* once it has ended */
} cz_process;

/* Starts any program, found on PATH. `argv` ends with NULL. The environment is inherited. */
cz_process *cz_process_start(const char *const *argv);

/* Closes its input, and waits for its end. */
cz_process *cz_process_wait(cz_process *process);
cz_process *cz_process_stop(cz_process *process, int signal_number);

/* Sends SIGSTOP and waits for it to act: until then the process's other threads may still answer. */
void cz_process_freeze(const cz_process *process);

/* Waits until a running process has written `words` to the file, such as its `err_path`. Returns the file's
 * text from those words on. */
const char *cz_process_await(cz_process *process, const char *path, const char *words);

/* Whether a process has a spooled message. */
bool cz_test_has_spooled(pid_t pid);

/* The path of the `collizone` that was built. */
extern const char *const cz_test_command;

#define CZ_START(...) cz_process_start((const char *[]){cz_test_command, __VA_ARGS__, NULL})
#define CZ_RUN(...) cz_process_wait(CZ_START(__VA_ARGS__))

/* Asserts the exit status of a process that has ended, and that its standard error holds `words`. */
#define ck_assert_exit(process, expected, words)                                                             \
    do {                                                                                                     \
        const cz_process *ended = (process);                                                                 \
        ck_assert_msg(ended->status == (expected) && strstr(ended->err, (words)),                            \
                      "expected exit %d and \"%s\"; got %d and: %.900s", (expected), (words), ended->status, \
                      ended->err);                                                                           \
    } while (0)

#endif
