/* What every benchmark's program needs. They end at their first failure, with its cause. */
#ifndef CZ_TESTS_BENCH_COMMON_PROGRAM_H
#define CZ_TESTS_BENCH_COMMON_PROGRAM_H

#include <collizone/types.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

/* Fails with the message of `bench_error`, which the call was given. */
void bench_check(cz_status status);
extern cz_error bench_error;

/* Of the engine that the program is linked with, whose driver defines it. */
const char *bench_engine_version(void);

/* Zeroed, and released with free. */
void *bench_allocate(size_t count, size_t size);

/* A whole number from 1 to 2^31 - 1. */
uint32_t bench_read_number(const char *name, const char *text);

double bench_wall_ms(void);
double bench_cpu_ms(void); /* of all the process's threads */
double bench_peak_resident_bytes(void);

typedef struct bench_file {
    FILE *stream;
    const char *path;
} bench_file;

bench_file bench_open(const char *path, const char *mode);
void bench_read(bench_file file, void *items, size_t count, size_t size);
void bench_write(bench_file file, const void *items, size_t count, size_t size);
void bench_close(bench_file file);

/* A JSON array, with null for a number that is not finite. */
void bench_print_numbers(const double *numbers, size_t count);

#ifdef __cplusplus
}
#endif

#endif
