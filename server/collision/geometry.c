/* The geometry table: what each class of shape does by itself. */
#include "server/collision/geometry.h"

#include "server/base/error.h"
#include "server/base/memory.h"
#include "server/collision/cavity/shape.h"
#include "server/collision/classes.h"
#include "server/collision/compound/compound.h"
#include "server/collision/convex/queries.h"
#include "server/collision/mesh/mesh.h"
#include "server/collision/mesh/queries.h"
#include "server/collision/mesh/soft.h"
#include "server/collision/proximity/samples.h"

typedef struct geometry_routines {
    bool (*build)(cz_geometry *geometry, const cz_shape_def *def); /* false when memory has run out */
    void (*free)(cz_geometry *geometry);                           /* also after a failed build */
    double (*diameter)(const cz_geometry *geometry);
    cz_bounds_routine *bounds[2];
    cz_ray_routine *ray[2];
} geometry_routines;

static bool build_convex(cz_geometry *geometry, const cz_shape_def *def)
{
    if (!cz_convex_build(&geometry->convex, def)) {
        return false;
    }
    cz_convex_solid(&geometry->convex, &geometry->solid);
    return true;
}

static void free_convex(cz_geometry *geometry)
{
    cz_convex_free(&geometry->convex);
}

static double convex_diameter(const cz_geometry *geometry)
{
    return geometry->convex.diameter;
}

static double plane_diameter(const cz_geometry *geometry)
{
    (void)geometry;
    return INFINITY;
}

static bool build_mesh(cz_geometry *geometry, const cz_shape_def *def)
{
    geometry->mesh = cz_allocate(1, sizeof *geometry->mesh);
    geometry->solid.axes[3] = 1;
    if (geometry->mesh && (def->type == CZ_SHAPE_CLOUD || def->type == CZ_SHAPE_PATCHES)) {
        return (def->type == CZ_SHAPE_CLOUD ? cz_cloud_build : cz_patches_build)(geometry, def);
    }
    if (geometry->mesh && def->type == CZ_SHAPE_CAVITY) {
        return cz_cavity_shape_build(geometry, def);
    }
    if (geometry->mesh && def->fabric) {
        return cz_thin_mesh_build(geometry->mesh, def, &geometry->solid.volume);
    }
    return geometry->mesh &&
           (def->type == CZ_SHAPE_MESH ? cz_mesh_build : cz_field_build)(geometry->mesh, def);
}

static void free_mesh(cz_geometry *geometry)
{
    cz_free(geometry->patches);
    cz_cavity_shape_free(geometry->cavity);
    if (geometry->mesh) {
        cz_mesh_release(geometry->mesh);
        cz_free(geometry->mesh);
    }
}

static double mesh_diameter(const cz_geometry *geometry)
{
    return geometry->mesh->diameter;
}

static const geometry_routines classes[CZ_CLASS_COUNT] = {
    [CZ_CLASS_CONVEX] = {build_convex, free_convex, convex_diameter, CZ_BOTH_BUILDS(cz_convex_bounds),
                         CZ_BOTH_BUILDS(cz_convex_ray)},
    [CZ_CLASS_PLANE] = {build_convex,
                        free_convex,
                        plane_diameter,
                        {cz_plane_bounds, cz_plane_bounds},
                        CZ_BOTH_BUILDS(cz_convex_ray)},
    [CZ_CLASS_COMPOUND] = {cz_compound_build,
                           cz_compound_free,
                           cz_compound_diameter,
                           {cz_compound_bounds, cz_compound_bounds},
                           {cz_compound_ray, cz_compound_ray}},
    [CZ_CLASS_MESH] = {build_mesh, free_mesh, mesh_diameter, CZ_BOTH_BUILDS(cz_mesh_bounds),
                       CZ_BOTH_BUILDS(cz_mesh_ray)},
    [CZ_CLASS_DEFORMED] =
        {NULL, cz_soft_free, mesh_diameter, {cz_soft_bounds, cz_soft_bounds}, CZ_BOTH_BUILDS(cz_mesh_ray)},
};

static cz_geometry_class class_of(cz_shape_type type)
{
    switch (type) {
    case CZ_SHAPE_PLANE:
        return CZ_CLASS_PLANE;
    case CZ_SHAPE_COMPOUND:
        return CZ_CLASS_COMPOUND;
    case CZ_SHAPE_MESH:
    case CZ_SHAPE_HEIGHTFIELD:
    case CZ_SHAPE_CABLE:
    case CZ_SHAPE_CLOUD:
    case CZ_SHAPE_PATCHES:
    case CZ_SHAPE_CAVITY:
    case CZ_SHAPE_CLOTH:
        return CZ_CLASS_MESH;
    default:
        return CZ_CLASS_CONVEX;
    }
}

cz_status cz_geometry_build(const cz_shape_def *def, cz_geometry **geometry, cz_error *error)
{
    *geometry = NULL;
    cz_geometry *built = cz_allocate(1, sizeof *built);
    CZ_NEED(built);
    built->class = class_of(def->type);
    if (!classes[built->class].build(built, def)) {
        cz_geometry_free(built);
        return cz_fail_memory(error);
    }
    *geometry = built;
    return CZ_OK;
}

void cz_geometry_free(cz_geometry *geometry)
{
    if (geometry) {
        classes[geometry->class].free(geometry);
        cz_free(geometry);
    }
}

double cz_geometry_diameter(const cz_geometry *geometry)
{
    return classes[geometry->class].diameter(geometry);
}

bool cz_geometry_is_convex(const cz_geometry *geometry)
{
    return geometry->class == CZ_CLASS_CONVEX || geometry->class == CZ_CLASS_PLANE;
}

const cz_mesh *cz_geometry_mesh(const cz_geometry *geometry)
{
    return geometry->mesh;
}

bool cz_geometry_is_cloud(const cz_geometry *geometry)
{
    return geometry->is_cloud;
}

const cz_shape_def *cz_geometry_thin(const cz_geometry *geometry)
{
    return geometry->mesh && geometry->mesh->thin ? &geometry->mesh->thin->def : NULL;
}

const cz_solid *cz_geometry_solid(const cz_geometry *geometry)
{
    return &geometry->solid;
}

void cz_geometry_bounds(const cz_geometry *geometry, const cz_pose *pose, double reach, cz_bounds_hint *hint,
                        cz_dop *bounds)
{
    classes[geometry->class].bounds[cz_simd_enabled()](geometry, pose, reach, hint, bounds);
}

bool cz_geometry_ray(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                     cz_effort *effort)
{
    return classes[geometry->class].ray[cz_simd_enabled()](geometry, pose, ray, hit, effort);
}

const cz_geometry *cz_geometry_plane(void)
{
    static const cz_geometry plane = {
        .class = CZ_CLASS_PLANE, .convex.core = CZ_CORE_PLANE, .solid.axes[3] = 1};
    return &plane;
}

const cz_geometry *cz_geometry_point(void)
{
    static const cz_geometry point = {
        .class = CZ_CLASS_CONVEX, .convex = {.core = CZ_CORE_POINT, .element_count = 1}, .solid.axes[3] = 1};
    return &point;
}
