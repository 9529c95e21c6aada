/* Files and disks for the store's tests, in the folder of cz_test_folder_enter. */
#ifndef CZ_TESTS_STORE_DISK_H
#define CZ_TESTS_STORE_DISK_H

#include <stdint.h>

#include "tests/support/process.h"

#define CZ_MEGABYTE (INT64_C(1) << 20)

/* Call from cz_test_suite(): ends the program as skipped unless it may mount a file system. */
void cz_disk_need_mounts(void);

/* Both a checked fixture, with that of the folder inside. "disk" is a file system of 32 MB that only this
 * process and its children see. */
void cz_disk_mount(void);
void cz_disk_unmount(void);

/* Appends to disk/filler until no byte is left. */
void cz_disk_fill(void);
int64_t cz_disk_free_bytes(void);

/* Of the names, sizes and contents of a folder's files. */
uint64_t cz_folder_digest(const char *path);

/* -1 if there is none. */
int64_t cz_file_size(const char *path);
void cz_file_flip_bit(const char *path, int64_t offset);

#endif
