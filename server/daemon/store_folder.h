/* The data directory, apart from what SQLite does in it: the lock, the room on the disk, and the mark. */
#ifndef CZ_DAEMON_STORE_FOLDER_H
#define CZ_DAEMON_STORE_FOLDER_H

#include <limits.h>

#include "server/base/error.h"

#define CZ_STORE_FILE "worlds.db"
#define CZ_STORE_LOG CZ_STORE_FILE "-wal"
#define CZ_STORE_DRAFT CZ_STORE_FILE ".new"
#define CZ_STORE_MARK "last-commit"
#define CZ_STORE_RESERVE "reserve"

typedef struct cz_store_folder {
    char path[PATH_MAX];
    int directory, file, mark, reserve; /* descriptors, or -1 */
    uint64_t reserved;                  /* bytes */
} cz_store_folder;

/* Makes the directory if need be, and locks it. Close it even after a failure. */
cz_status cz_store_folder_open(cz_store_folder *folder, const char *path, cz_error *error);

/* After SQLite has closed the file, since closing any descriptor of it drops SQLite's own lock. */
void cz_store_folder_close(cz_store_folder *folder);

/* Of a file in it, or -1 if there is none. */
int64_t cz_store_folder_size(const cz_store_folder *folder, const char *name);

/* The mark counts the commits of a store that has not been closed. SQLite takes damage to its log for the
 * log's end, so only the mark shows that commits are missing. 0 if there is none. */
uint64_t cz_store_folder_read_mark(const cz_store_folder *folder);
void cz_store_folder_write_mark(cz_store_folder *folder, uint64_t commits);

/* These return an errno, or 0. */

/* Makes an empty, private CZ_STORE_DRAFT; and, once it has been filled, makes it the store. */
int cz_store_folder_begin_draft(const cz_store_folder *folder);
int cz_store_folder_adopt_draft(const cz_store_folder *folder);

/* Gives the store's file its blocks now, so that copying the log into it never needs any. */
int cz_store_folder_grow(cz_store_folder *folder, uint64_t size);

/* Holds blocks that the log can be given on a full disk. */
int cz_store_folder_reserve(cz_store_folder *folder, uint64_t size);
int cz_store_folder_free_reserve(cz_store_folder *folder);

#endif
