#include "tests/bench/common/program.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

cz_error bench_error;

void bench_fail(const char *format, ...)
{
    fprintf(stderr, "%s: ", program_invocation_short_name);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void bench_check(cz_status status)
{
    if (status != CZ_OK) {
        bench_fail("%s", bench_error.message);
    }
}

void *bench_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        bench_fail("out of memory");
    }
    return memory;
}

uint32_t bench_read_number(const char *name, const char *text)
{
    char *end;
    long long number = strtoll(text, &end, 10);
    if (*end || number < 1 || number > INT32_MAX) {
        bench_fail("%s must be a whole number from 1 to %d, not \"%s\"", name, INT32_MAX, text);
    }
    return (uint32_t)number;
}

static double milliseconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

double bench_wall_ms(void)
{
    return milliseconds(CLOCK_MONOTONIC);
}

double bench_cpu_ms(void)
{
    return milliseconds(CLOCK_PROCESS_CPUTIME_ID);
}

/* getrusage will not do: its peak starts at that of the process that ran this one. */
double bench_peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    bench_file status = bench_open("/proc/self/status", "r");
    char line[256];
    while (fgets(line, sizeof line, status.stream)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            bench_close(status);
            return 1024 * strtod(line + strlen(key), NULL);
        }
    }
    bench_fail("%s has no %s", status.path, key);
}

bench_file bench_open(const char *path, const char *mode)
{
    bench_file file = {fopen(path, mode), path};
    if (!file.stream) {
        bench_fail("%s: %s", path, strerror(errno));
    }
    return file;
}

void bench_read(bench_file file, void *items, size_t count, size_t size)
{
    if (fread(items, size, count, file.stream) != count) {
        bench_fail("%s: %s", file.path, feof(file.stream) ? "it ends too soon" : strerror(errno));
    }
}

void bench_write(bench_file file, const void *items, size_t count, size_t size)
{
    if (fwrite(items, size, count, file.stream) != count) {
        bench_fail("%s: %s", file.path, strerror(errno));
    }
}

void bench_close(bench_file file)
{
    if (fclose(file.stream) != 0) {
        bench_fail("%s: %s", file.path, strerror(errno));
    }
}

void bench_print_numbers(const double *numbers, size_t count)
{
    putchar('[');
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", stdout);
        printf(isfinite(numbers[i]) ? "%.12g" : "null", numbers[i]);
    }
    putchar(']');
}
