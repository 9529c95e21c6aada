/* The plain form of OBJ and PLY: a binary PLY, from which assimp only cuts polygons into triangles. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "client/scene/mesh_file.h"

cz_status cz_polygons_add_point(cz_polygons *polygons, const double *point, cz_error *error)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (!(fabs(point[axis]) <= FLT_MAX)) {
            return cz_malformed(error, "a vertex is NaN or infinite; expected finite numbers");
        }
        /* Adding zero turns -0 into 0, so that equal vertices have equal bytes. */
        CZ_NEED(cz_array_push(&polygons->coordinates, point[axis] + 0.0));
    }
    return CZ_OK;
}

void cz_polygons_end_face(cz_polygons *polygons, size_t start)
{
    size_t corners = polygons->faces.count - start - 1;
    polygons->faces.items[start] = (uint32_t)corners;
    polygons->face_count += corners >= 3;
    polygons->faces.count = corners >= 3 ? polygons->faces.count : start;
}

cz_status cz_polygons_write(cz_mesh_file *file, cz_error *error)
{
    const cz_polygons *polygons = &file->polygons;
    size_t count = polygons->coordinates.count / 3;
    if (count == 0) {
        return cz_malformed(error, "it has no vertices");
    }
    if (polygons->faces.count == 4 * polygons->face_count) {
        return CZ_OK;
    }
    char header[320];
    snprintf(header, sizeof header,
             "ply\nformat binary_%s_endian 1.0\nelement vertex %zu\nproperty uchar padding\n"
             "property float x\nproperty float y\nproperty float z\n"
             "element face %zu\nproperty list uint uint vertex_indices\nend_header\n",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "big" : "little", count, polygons->face_count);
    file->plain_format = "ply";
    CZ_NEED(cz_mesh_file_append(file, header, strlen(header)));
    for (size_t i = 0; i < count; i++) {
        const double *point = polygons->coordinates.items + 3 * i;
        float narrow[3] = {(float)point[0], (float)point[1], (float)point[2]};
        /* assimp 5.2 would take a first byte of 10 for part of the header's last line. */
        CZ_NEED(cz_mesh_file_append(file, "x", 1) && cz_mesh_file_append(file, narrow, sizeof narrow));
    }
    CZ_NEED(cz_mesh_file_append(file, polygons->faces.items, polygons->faces.count * sizeof(uint32_t)));
    return CZ_OK;
}

void cz_polygons_free(cz_polygons *polygons)
{
    cz_array_free(&polygons->coordinates);
    cz_array_free(&polygons->faces);
    cz_array_free(&polygons->borders);
}
