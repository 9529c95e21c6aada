/* Where a URDF's meshes are. Nothing is guessed, so a scene means the same on every machine; but a refusal
 * says where a package seems to be. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/scene/robots/urdf.h"

static bool exists(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0;
}

/* NULL if the text does not start so. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* Looks for the file in each folder above the URDF, and in one of the package's name there. */
static bool seek_package(const char *urdf, const char *name, const char *rest, char *folder, size_t size)
{
    char above[PATH_MAX];
    char path[2 * PATH_MAX];
    for (char *slash = realpath(urdf, above); slash && (slash = strrchr(above, '/'));) {
        *slash = '\0';
        for (int named = 0; named < 2; named++) {
            if ((size_t)snprintf(folder, size, "%s%s%s", above, named ? "/" : "", named ? name : "") < size &&
                (size_t)snprintf(path, sizeof path, "%s%s", folder, rest) < sizeof path && exists(path)) {
                return true;
            }
        }
    }
    return false;
}

static cz_status refuse_package(const cz_urdf_reading *r, const char *name, const char *rest, cz_error *error)
{
    cz_text_guess guess = {.word = name};
    for (size_t i = 0; i < r->def.package_count; i++) {
        cz_text_guess_offer(&guess, r->def.package_names[i]);
    }
    char folder[PATH_MAX];
    bool found = seek_package(r->def.path, name, rest, folder, sizeof folder);
    return cz_fail(error, CZ_ERROR_NOT_FOUND,
                   "unknown package %s: give its folder, as in packages: {%.80s: %.200s}%s",
                   cz_text_quote(name).text, name, found ? folder : "FOLDER", cz_text_suggest(&guess).text);
}

static cz_status locate_in_package(cz_urdf_reading *r, const char *address, const char **path,
                                   cz_error *error)
{
    const char *rest = address + strcspn(address, "/");
    char *name = cz_arena_copy_text(&r->arena, address);
    CZ_NEED(name);
    name[rest - address] = '\0';
    size_t package = 0;
    while (package < r->def.package_count && strcmp(r->def.package_names[package], name) != 0) {
        package++;
    }
    if (package == r->def.package_count) {
        return refuse_package(r, name, rest, error);
    }
    const char *given = r->def.package_folders[package];
    CZ_NEED(*path = cz_urdf_join(r, given[0] ? given : ".", rest));
    if (exists(*path)) {
        return CZ_OK;
    }
    char folder[PATH_MAX];
    bool found = seek_package(r->def.path, name, rest, folder, sizeof folder);
    return cz_fail(error, CZ_ERROR_NOT_FOUND,
                   "the mesh %s is missing; put it there, or correct the folder of %s under \"packages\"%s%s",
                   *path, cz_text_quote(name).text, found ? " to " : "", found ? folder : "");
}

cz_status cz_urdf_locate(cz_urdf_reading *r, const char *address, const char **path, cz_error *error)
{
    const char *in_package =
        after(address, "package://") ? after(address, "package://") : after(address, "model://");
    if (in_package) {
        return locate_in_package(r, in_package + strspn(in_package, "/"), path, error);
    }
    const char *local = after(address, "file://") ? after(address, "file://") : address;
    if (strstr(local, "://")) {
        return cz_fail(
            error, CZ_ERROR_UNSUPPORTED,
            "the mesh %s is not fetched; give a path, or one that starts with package:// or file://",
            cz_text_quote(address).text);
    }
    char *folder = cz_arena_copy_text(&r->arena, local[0] == '/' ? "" : r->def.path);
    CZ_NEED(folder);
    char *slash = strrchr(folder, '/');
    *(slash ? slash + 1 : folder) = '\0';
    CZ_NEED(*path = cz_urdf_join(r, folder, local));
    return exists(*path) ? CZ_OK
                         : cz_fail(error, CZ_ERROR_NOT_FOUND,
                                   "the mesh %s is missing; put it there, or correct the filename, which is "
                                   "relative to the URDF and has forward slashes",
                                   *path);
}
