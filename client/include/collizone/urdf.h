/* Robots as their makers describe them: libcollizone-scene. An error in a file begins "FILE:LINE: ". */
#ifndef COLLIZONE_URDF_H
#define COLLIZONE_URDF_H

#include <collizone/robot.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a robot's first link is joined to its own frame. */
typedef enum cz_mount {
    CZ_MOUNT_FIXED = 1,
    CZ_MOUNT_PLANAR = 2,  /* by the joints base/x, base/y and base/theta */
    CZ_MOUNT_FLOATING = 3 /* by base/x, base/y, base/z, base/yaw, base/pitch and base/roll */
} cz_mount;

typedef struct cz_urdf_def {
    size_t struct_size;
    const char *path;
    const char *srdf; /* whose disabled pairs are ignored, or NULL */
    /* package://NAME/PATH is FOLDER/PATH. */
    const char *const *package_names, *const *package_folders;
    size_t package_count;
    /* What a mesh file becomes: CZ_SHAPE_CONVEX, the default, its hull; CZ_SHAPE_COMPOUND, a hull for each of
     * its objects; CZ_SHAPE_MESH, its triangles as they are. */
    cz_shape_type meshes;
    cz_mount mount; /* fixed */
} cz_urdf_def;

CZ_API void cz_urdf_def_init(cz_urdf_def *def, size_t size);

/* A description, checked, with its collision meshes read. It never changes, so threads may share it. What its
 * accessors return lasts as long as it does, and is NULL for an index that is out of range. */
typedef struct cz_urdf cz_urdf;

CZ_API cz_status cz_urdf_load(const cz_urdf_def *def, cz_urdf **urdf, cz_error *error);
CZ_API void cz_urdf_free(cz_urdf *urdf);

/* Its links are in the order of a walk from the root that takes each link's joints as the file has them. */
CZ_API const cz_model *cz_urdf_model(const cz_urdf *urdf);

/* The paths that were read. */
CZ_API size_t cz_urdf_file_count(const cz_urdf *urdf);
CZ_API const char *cz_urdf_file(const cz_urdf *urdf, size_t index);

/* What is allowed, yet likely a mistake. */
CZ_API size_t cz_urdf_warning_count(const cz_urdf *urdf);
CZ_API const char *cz_urdf_warning(const cz_urdf *urdf, size_t index);

#ifdef __cplusplus
}
#endif

#endif
