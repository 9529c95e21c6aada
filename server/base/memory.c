#include "server/base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_long until_failure = -1;

bool cz_memory_fail_after(long count)
{
    return atomic_exchange(&until_failure, count) >= 0;
}

static bool must_fail(void)
{
    return atomic_load_explicit(&until_failure, memory_order_relaxed) >= 0 && until_failure-- == 0;
}

void *cz_allocate(size_t count, size_t size)
{
    return must_fail() ? NULL : calloc(CZ_MAX(count, 1), CZ_MAX(size, 1));
}

void *cz_reallocate(void *block, size_t count, size_t size)
{
    return must_fail() ? NULL : reallocarray(block, CZ_MAX(count, 1), CZ_MAX(size, 1));
}

char *cz_copy_text(const char *text)
{
    return must_fail() ? NULL : strdup(text);
}

void cz_free(void *block)
{
    free(block);
}
