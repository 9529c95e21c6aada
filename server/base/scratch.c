#include "server/base/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

FILE *cz_scratch_open(const char **folder)
{
    const char *chosen = secure_getenv("TMPDIR");
    *folder = chosen && chosen[0] ? chosen : P_tmpdir;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/collizone-XXXXXX", *folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    unlink(path);
    FILE *file = fdopen(descriptor, "w+");
    if (!file) {
        close(descriptor);
    }
    return file;
}
