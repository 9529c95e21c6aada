#include "server/base/blocks.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

#include "server/base/memory.h"
#include "server/base/seconds.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    /* The C library reuses smaller ones well by itself. */
    SMALLEST_KEPT = 64 * 1024 + 1024,
    MOST_KEPT_BYTES = 512 << 20,
    /* Sizes are rounded up to four steps in each doubling. Pages that are never touched cost nothing. */
    STEP_BITS = 2,
    /* A block so much larger serves too, or a size that wavers would keep blocks of each. */
    SPARE_STEPS = 2,
    SIZE_CLASSES = 32 << STEP_BITS
};

typedef struct header {
    TAILQ_ENTRY(header) by_age;
    LIST_ENTRY(header) alike;
    size_t capacity; /* 0 if it is never to be kept */
    bool recurs;     /* when it was taken, another of its size had just been given back */
    double since;
    max_align_t bytes[];
} header;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, header) kept = TAILQ_HEAD_INITIALIZER(kept);
static size_t kept_bytes;
static struct size_class {
    LIST_HEAD(, header) kept; /* the warmest first */
    double wanted_until;
} classes[SIZE_CLASSES];

static unsigned step_of(size_t size)
{
    return 63 - (unsigned)__builtin_clzll(size) - STEP_BITS;
}

static struct size_class *class_of(size_t capacity)
{
    unsigned step = step_of(capacity);
    return &classes[(step << STEP_BITS) + (capacity >> step)];
}

/* These two under the lock. */
static void withdraw(header *block)
{
    TAILQ_REMOVE(&kept, block, by_age);
    LIST_REMOVE(block, alike);
    kept_bytes -= block->capacity;
    ASAN_UNPOISON_MEMORY_REGION(block->bytes, block->capacity);
}

static void free_older(double time)
{
    header *block = TAILQ_FIRST(&kept);
    while (block && (block->since <= time || kept_bytes > MOST_KEPT_BYTES)) {
        header *next = TAILQ_NEXT(block, by_age);
        withdraw(block);
        cz_free(block);
        block = next;
    }
}

static header *take_kept(size_t capacity, bool *recurs)
{
    struct size_class *class = class_of(capacity);
    double now = cz_seconds_now();
    pthread_mutex_lock(&lock);
    header *block = NULL;
    for (size_t step = 0; !block && step <= SPARE_STEPS; step++) {
        block = LIST_FIRST(&class[step].kept);
    }
    if (block) {
        withdraw(block);
    }
    *recurs = block || now < class->wanted_until;
    free_older(now - CZ_BLOCK_KEEP_SECONDS);
    pthread_mutex_unlock(&lock);
    return block;
}

void *cz_block_take(size_t size)
{
    size_t capacity = 0;
    bool recurs = false;
    header *block = NULL;
    if (size >= SMALLEST_KEPT && size <= MOST_KEPT_BYTES) {
        capacity = (((size - 1) >> step_of(size)) + 1) << step_of(size);
        block = take_kept(capacity, &recurs);
        capacity = block ? block->capacity : capacity;
    }
    if (!block && size <= SIZE_MAX / 2) {
        block = cz_reallocate(NULL, 1, sizeof *block + CZ_MAX(size, capacity));
    }
    if (!block) {
        return NULL;
    }
    block->capacity = capacity;
    block->recurs = recurs;
    ASAN_POISON_MEMORY_REGION((char *)block->bytes + size, CZ_MAX(size, capacity) - size);
    return block->bytes;
}

void cz_block_give_back(void *block)
{
    header *given = block ? (header *)((char *)block - offsetof(header, bytes)) : NULL;
    if (!given || given->capacity == 0) {
        cz_free(given);
        return;
    }
    struct size_class *class = class_of(given->capacity);
    bool keep = given->recurs;
    pthread_mutex_lock(&lock);
    double now = cz_seconds_now();
    class->wanted_until = now + CZ_BLOCK_KEEP_SECONDS;
    if (keep) {
        given->since = now;
        TAILQ_INSERT_TAIL(&kept, given, by_age);
        LIST_INSERT_HEAD(&class->kept, given, alike);
        kept_bytes += given->capacity;
        ASAN_POISON_MEMORY_REGION(given->bytes, given->capacity);
    }
    free_older(now - CZ_BLOCK_KEEP_SECONDS);
    pthread_mutex_unlock(&lock);
    if (!keep) {
        cz_free(given);
    }
}

void cz_blocks_trim(double seconds)
{
    pthread_mutex_lock(&lock);
    free_older(cz_seconds_now() - seconds);
    pthread_mutex_unlock(&lock);
}

size_t cz_blocks_kept_bytes(void)
{
    pthread_mutex_lock(&lock);
    size_t bytes = kept_bytes;
    pthread_mutex_unlock(&lock);
    return bytes;
}
