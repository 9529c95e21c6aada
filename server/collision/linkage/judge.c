#include "server/collision/linkage/judge.h"

#include "server/base/frames.h"
#include "server/collision/classes.h"
#include "server/collision/compound/compound.h"
#include "server/collision/mesh/mesh.h"

enum {
    /* With more, a compound's tree is quicker than taking each part in turn. */
    FEW_PARTS = 16
};

cz_ball cz_geometry_ball(const cz_geometry *geometry)
{
    if (geometry->class == CZ_CLASS_CONVEX || geometry->class == CZ_CLASS_COMPOUND) {
        return (cz_ball){cz_vec3_load(geometry->solid.centre), geometry->solid.radius};
    }
    if (geometry->class == CZ_CLASS_PLANE) {
        return (cz_ball){.radius = INFINITY};
    }
    const cz_mesh *mesh = geometry->mesh;
    cz_vec3 centre = mesh->centre;
    if (mesh->field.heights) { /* its solid goes on below the surface */
        centre.z = (centre.z + mesh->half.z + mesh->field.bottom) / 2;
        return (cz_ball){centre, mesh->diameter / 2};
    }
    return (cz_ball){centre, mesh->extent + mesh->radius};
}

static bool has_few_parts(const cz_geometry *geometry)
{
    return geometry->class == CZ_CLASS_COMPOUND && geometry->compound->parts.count <= FEW_PARTS;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each side */
static cz_ruling judge_parts(const cz_geometry *compound, const cz_pose *pose, const cz_geometry *other,
                             const cz_pose *other_pose, cz_trial *trial)
{
    size_t count = compound->compound->parts.count;
    if (count > 1) {
        cz_ball ball = cz_geometry_ball(compound);
        cz_pose centre = CZ_IDENTITY_POSE;
        cz_vec3_store(centre.position, cz_pose_apply(pose, ball.centre));
        cz_trial of_ball = {trial->clearance + ball.radius, trial->doubt, trial->effort};
        cz_ruling ruling = cz_pair_judge(other, other_pose, cz_geometry_point(), &centre, &of_ball);
        trial->effort = of_ball.effort;
        if (ruling == CZ_RULING_CLEAR) {
            return ruling;
        }
    }
    cz_ruling worst = CZ_RULING_CLEAR;
    for (size_t i = 0; i < count && worst != CZ_RULING_WITHIN; i++) {
        cz_pose part_pose;
        const cz_geometry *part = cz_geometry_part(compound, i, pose, &part_pose);
        cz_ruling ruling = cz_pair_judge(part, &part_pose, other, other_pose, trial);
        worst = CZ_MAX(worst, ruling);
    }
    return worst;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
cz_ruling cz_pair_judge(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                        const cz_pose *pose_b, cz_trial *trial)
{
    static cz_judge_routine *const convex[2] = CZ_BOTH_BUILDS(cz_convex_judge);
    if (a->class <= CZ_CLASS_PLANE && b->class <= CZ_CLASS_PLANE) {
        return convex[cz_simd_enabled()](a, pose_a, b, pose_b, trial);
    }
    bool whole_a = a->class <= CZ_CLASS_MESH;
    bool whole_b = b->class <= CZ_CLASS_MESH;
    if (whole_a && whole_b) {
        return a->class == CZ_CLASS_MESH ? cz_mesh_judge(a, pose_a, b, pose_b, trial)
                                         : cz_mesh_judge(b, pose_b, a, pose_a, trial);
    }
    if (!(whole_a || has_few_parts(a)) || !(whole_b || has_few_parts(b))) {
        return CZ_RULING_UNPROVED;
    }
    return whole_a ? judge_parts(b, pose_b, a, pose_a, trial) : judge_parts(a, pose_a, b, pose_b, trial);
}
