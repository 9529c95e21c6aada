#include "tests/fuzz/target.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char folder[PATH_MAX];

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    cz_fuzz_run(bytes, size);
    return 0;
}

void cz_fuzz_fail(const char *file, int line, const char *claim)
{
    fprintf(stderr, "%s:%d: not so: %s\n", file, line, claim);
    abort();
}

bool cz_fuzz_took(cz_status status, const cz_error *error)
{
    CZ_FUZZ_REQUIRE(status == CZ_OK || (error->code == status && error->message[0]));
    return status == CZ_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

const char *cz_fuzz_file(const char *name, const void *bytes, size_t size)
{
    static char path[PATH_MAX + NAME_MAX];
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/collizone-fuzz-XXXXXX", parent ? parent : "/tmp");
        CZ_FUZZ_REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
        umask(S_IRWXG | S_IRWXO);
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    remove(path); /* some file systems flush a file that is overwritten */
    FILE *file = fopen(path, "wbe");
    CZ_FUZZ_REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

char *cz_fuzz_text(const uint8_t *bytes, size_t size)
{
    char *text = calloc(size + 1, 1);
    CZ_FUZZ_REQUIRE(text);
    return memcpy(text, bytes, size);
}
