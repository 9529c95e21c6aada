#include "server/daemon/store_folder.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/memory.h"

enum {
    PRIVATE_FILE = S_IRUSR | S_IWUSR,
    /* A service that has just been killed holds the lock until the kernel has freed its memory. */
    LOCK_TRIES = 100,
    LOCK_PAUSE_MICROSECONDS = 20 * 1000
};

static int outcome(int result)
{
    return result < 0 ? errno : 0;
}

/* Each new directory's name is made to last, as the store's own is. */
static int make_directory(const char *path)
{
    if (mkdir(path, S_IRWXU) != 0) {
        return errno == EEXIST ? 0 : errno;
    }
    char above[PATH_MAX + sizeof "/.."];
    snprintf(above, sizeof above, "%s/..", path);
    int parent = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return 0;
}

static int make_directories(const char *path)
{
    char part[PATH_MAX];
    if (strlen(path) >= sizeof part) {
        return ENAMETOOLONG;
    }
    int failure = 0;
    for (const char *end = path; *end && !failure;) {
        end = strchrnul(end + 1, '/');
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        failure = make_directory(part);
    }
    return failure;
}

static int lock(int directory)
{
    for (int tries = 1; flock(directory, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES) {
            return errno;
        }
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return 0;
}

cz_status cz_store_folder_open(cz_store_folder *folder, const char *path, cz_error *error)
{
    *folder = (cz_store_folder){.directory = -1, .file = -1, .mark = -1, .reserve = -1};
    int failure = make_directories(path);
    failure = failure || realpath(path, folder->path) ? failure : errno;
    if (!failure) {
        folder->directory = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        failure = outcome(folder->directory);
    }
    failure = failure ? failure : outcome(faccessat(folder->directory, ".", W_OK, AT_EACCESS));
    failure = failure ? failure : lock(folder->directory);
    if (failure == EWOULDBLOCK) {
        return cz_fail(error, CZ_ERROR_CONFLICT, "the data directory %s is in use by another service", path);
    }
    struct stat reserve;
    if (!failure && fstatat(folder->directory, CZ_STORE_RESERVE, &reserve, 0) == 0) {
        folder->reserved = (uint64_t)reserve.st_blocks * S_BLKSIZE;
    }
    cz_status code = failure == ENOSPC || failure == EDQUOT ? CZ_ERROR_IO : CZ_ERROR_INVALID;
    return failure ? cz_fail(error, code, "cannot use %s as the data directory: %s", path, strerror(failure))
                   : CZ_OK;
}

void cz_store_folder_close(cz_store_folder *folder)
{
    const int descriptors[] = {folder->file, folder->mark, folder->reserve, folder->directory};
    for (size_t i = 0; i < CZ_COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
}

int64_t cz_store_folder_size(const cz_store_folder *folder, const char *name)
{
    struct stat facts;
    return fstatat(folder->directory, name, &facts, 0) == 0 ? facts.st_size : -1;
}

static int open_once(const cz_store_folder *folder, const char *name, int *descriptor)
{
    if (*descriptor < 0) {
        *descriptor = openat(folder->directory, name, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE_FILE);
    }
    return outcome(*descriptor);
}

/* It is the count and its complement. It is never synced, so after a power cut it may be behind, or torn. */
uint64_t cz_store_folder_read_mark(const cz_store_folder *folder)
{
    uint64_t words[2] = {0};
    int mark = openat(folder->directory, CZ_STORE_MARK, O_RDONLY | O_CLOEXEC);
    if (mark < 0) {
        return 0;
    }
    bool whole = read(mark, words, sizeof words) == sizeof words && words[0] == ~words[1];
    close(mark);
    return whole ? le64toh(words[0]) : 0;
}

/* A mark that cannot be written stays behind, which only checks less. */
void cz_store_folder_write_mark(cz_store_folder *folder, uint64_t commits)
{
    const uint64_t words[] = {htole64(commits), ~htole64(commits)};
    if (open_once(folder, CZ_STORE_MARK, &folder->mark) == 0) {
        (void)!pwrite(folder->mark, words, sizeof words, 0);
    }
}

int cz_store_folder_begin_draft(const cz_store_folder *folder)
{
    int draft = -1;
    unlinkat(folder->directory, CZ_STORE_DRAFT, 0);
    int failure = open_once(folder, CZ_STORE_DRAFT, &draft);
    return failure ? failure : outcome(close(draft));
}

int cz_store_folder_adopt_draft(const cz_store_folder *folder)
{
    int draft = -1;
    int failure = open_once(folder, CZ_STORE_DRAFT, &draft);
    if (failure) {
        return failure;
    }
    failure = outcome(fsync(draft));
    close(draft);
    int directory = folder->directory;
    failure = failure ? failure : outcome(renameat(directory, CZ_STORE_DRAFT, directory, CZ_STORE_FILE));
    return failure ? failure : outcome(fsync(directory));
}

int cz_store_folder_grow(cz_store_folder *folder, uint64_t size)
{
    off_t old = lseek(folder->file, 0, SEEK_END);
    if (old < 0 || (uint64_t)old >= size) {
        return old < 0 ? errno : 0;
    }
    int failure = posix_fallocate(folder->file, old, (off_t)size - old);
    if (failure) {
        (void)!ftruncate(folder->file, old);
    }
    return failure;
}

/* The file stays empty, so a backup does not copy its blocks. Where the file system cannot do that, or only
 * the size of each file is limited, there is no reserve. */
int cz_store_folder_reserve(cz_store_folder *folder, uint64_t size)
{
    if (size == folder->reserved) {
        return 0;
    }
    int failure = size < folder->reserved ? cz_store_folder_free_reserve(folder)
                                          : open_once(folder, CZ_STORE_RESERVE, &folder->reserve);
    failure = failure ? failure : outcome(fallocate(folder->reserve, FALLOC_FL_KEEP_SIZE, 0, (off_t)size));
    if (failure && failure != EOPNOTSUPP && failure != EFBIG) {
        return failure;
    }
    folder->reserved = size;
    return 0;
}

int cz_store_folder_free_reserve(cz_store_folder *folder)
{
    folder->reserved = 0;
    int failure = open_once(folder, CZ_STORE_RESERVE, &folder->reserve);
    return failure ? failure : outcome(ftruncate(folder->reserve, 0));
}
