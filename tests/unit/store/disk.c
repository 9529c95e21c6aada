#include "tests/unit/store/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "tests/support/test.h"

enum {
    EXIT_SKIPPED = 77
};

void cz_disk_need_mounts(void)
{
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
        puts("skipped: mounting a small disk needs root");
        exit(EXIT_SKIPPED);
    }
}

void cz_disk_mount(void)
{
    cz_test_folder_enter();
    ck_assert(mkdir("disk", S_IRWXU) == 0 && mount("small", "disk", "tmpfs", 0, "size=32m") == 0);
}

void cz_disk_unmount(void)
{
    ck_assert_int_eq(umount2("disk", MNT_DETACH), 0);
    cz_test_folder_leave();
}

void cz_disk_fill(void)
{
    static const char block[1 << 16];
    int filler = open("disk/filler", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    while (write(filler, block, sizeof block) > 0) {
    }
    ck_assert_int_eq(errno, ENOSPC);
    close(filler);
}

int64_t cz_disk_free_bytes(void)
{
    struct statvfs facts;
    ck_assert_int_eq(statvfs("disk", &facts), 0);
    return (int64_t)(facts.f_bavail * facts.f_frsize);
}

uint64_t cz_folder_digest(const char *path)
{
    DIR *folder = opendir(path);
    ck_assert_ptr_nonnull(folder);
    uint64_t sum = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint64_t digest = XXH3_64bits(entry->d_name, strlen(entry->d_name));
        int file = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
        char block[1 << 16];
        for (ssize_t size; (size = read(file, block, sizeof block)) > 0;) {
            digest = XXH3_64bits_withSeed(block, (size_t)size, digest);
        }
        close(file);
        sum += digest;
    }
    closedir(folder);
    return sum;
}

int64_t cz_file_size(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_size : -1;
}

void cz_file_flip_bit(const char *path, int64_t offset)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    uint8_t byte = 0;
    ck_assert_int_eq(pread(file, &byte, 1, offset), 1);
    byte ^= 1U << offset % 8;
    ck_assert_int_eq(pwrite(file, &byte, 1, offset), 1);
    close(file);
}
