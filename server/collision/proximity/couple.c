#include "server/collision/proximity/couple.h"

#include "server/collision/mesh/soft.h"
#include "server/collision/proximity/samples.h"

/* As a share of the coordinates: a few hundred roundings, and still far under the promised accuracy. */
#define ROUNDING_SHARE 1e-13

void cz_couple_init(cz_couple *couple, const cz_subject *a, const cz_subject *b)
{
    cz_pose within = cz_pose_within(&a->pose, &b->pose);
    *couple = (cz_couple){.rotation = cz_mat3_of_quaternion(within.orientation),
                          .shift = cz_vec3_load(within.position),
                          .to_world = cz_mat3_of_quaternion(a->pose.orientation),
                          .origin = cz_vec3_load(a->pose.position)};
    double size = cz_length(couple->shift) + CZ_MIN_SIZE;
    for (int side = 0; side < 2; side++) {
        const cz_subject *subject = side ? b : a;
        const cz_mesh *mesh = subject->atlas->mesh;
        couple->atlases[side] = subject->atlas;
        couple->vertices[side] = subject->vertices ? (const cz_vec3 *)subject->vertices : mesh->vertices;
        couple->deformed[side] = subject->deformed;
        size += cz_length(mesh->centre) + mesh->extent;
    }
    couple->rounding = ROUNDING_SHARE * size;
}

cz_vec3 cz_couple_point(const cz_couple *couple, int side, const cz_locus *locus)
{
    const cz_atlas *atlas = couple->atlases[side];
    if (atlas->patches) {
        cz_patch_place at =
            cz_bezier_place_of(atlas->patches->divisions, atlas->mesh->order[locus->place], locus->weights);
        return cz_couple_from(couple, side,
                              cz_bezier_point(&atlas->patches->bezier, at.patch, at.u, at.v, NULL));
    }
    cz_tri tri = cz_atlas_triangle(couple->atlases[side], couple->vertices[side], locus->place);
    cz_vec3 point = cz_add_scaled(tri.at[0], cz_sub(tri.at[1], tri.at[0]), locus->weights[0]);
    return cz_couple_from(couple, side,
                          cz_add_scaled(point, cz_sub(tri.at[2], tri.at[0]), locus->weights[1]));
}
