/* Memory for messages. Each tick makes and drops the same few large blocks, and the C library would hand them
 * back to the kernel and fault them in again, which costs several times as much as filling them. So a large
 * block whose size keeps being asked for is kept for a few seconds. On any thread. */
#ifndef CZ_BASE_BLOCKS_H
#define CZ_BASE_BLOCKS_H

#include <stddef.h>

/* Not zeroed; aligned for any scalar. NULL when memory has run out. */
void *cz_block_take(size_t size);

/* Accepts NULL. */
void cz_block_give_back(void *block);

/* Frees the kept blocks that have lain unused for so long. Taking and giving back do this too, so it is for
 * a process that falls idle. */
void cz_blocks_trim(double seconds);

#define CZ_BLOCK_KEEP_SECONDS 3.0

/* The size of all that are kept. */
size_t cz_blocks_kept_bytes(void);

#endif
