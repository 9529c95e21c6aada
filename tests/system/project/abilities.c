/* Tries each thing that a client-only build may lack, and prints how it went: abilities URL TLS_URL */
#include <collizone/collizone.h>
#include <stdio.h>
#include <stdlib.h>

static cz_error error;

static void tell(const char *what, cz_status status)
{
    const char *verdict = status == CZ_ERROR_UNSUPPORTED ? "unsupported: " : "failed: ";
    printf("%s: %s%s\n", what, status == CZ_OK ? "done" : verdict, status == CZ_OK ? "" : error.message);
}

static cz_status open_service(const char *url, cz_service **service)
{
    cz_service_def def;
    cz_service_def_init(&def, sizeof def);
    def.url = url;
    return cz_service_open(&def, service, &error);
}

static void try_opening(const char *what, const char *url)
{
    cz_service *service = NULL;
    tell(what, open_service(url, &service));
    cz_service_close(service);
}

static void try_exporting(const char *url)
{
    cz_service *service = NULL;
    cz_world *world = NULL;
    cz_bytes *bytes = NULL;
    if (open_service(url, &service) == CZ_OK && cz_world_create(service, NULL, &world, &error) == CZ_OK) {
        tell("export", cz_world_export(world, &bytes, &error));
        tell("inspect", bytes ? cz_export_inspect(cz_bytes_data(bytes), cz_bytes_size(bytes), NULL, &error)
                              : cz_export_inspect("", 0, NULL, &error));
    }
    cz_bytes_free(bytes);
    cz_world_close(world);
    cz_service_close(service);
}

static void try_hulls(void)
{
    static const double corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1};
    cz_shape_def def;
    cz_shape_def_init(&def, sizeof def);
    def.type = CZ_SHAPE_CONVEX;
    def.vertices = corners;
    def.vertex_count = 8;
    cz_pose here = {{0, 0, 0}, {0, 0, 0, 1}};
    cz_pose there = {{1.25, 0.5, 0.5}, {0, 0, 0, 1}};
    cz_shape *cube = NULL;
    cz_contact contact;
    if (cz_shape_create(&def, &cube, &error) == CZ_OK &&
        cz_shape_contact(cube, &here, cube, &there, &contact, &error) == CZ_OK) {
        printf("two cubes as hulls: %.12f apart\n", contact.distance);
    }
    cz_shape_free(cube);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return EXIT_FAILURE;
    }
    try_opening("embed", NULL);
    try_opening("tls", argv[2]);
    try_exporting(argv[1]);
    try_hulls();
}
