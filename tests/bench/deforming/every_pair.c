#include "tests/bench/deforming/every_pair.h"

#include "server/collision/mesh/survey.h"

size_t deforming_test_every_pair(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                                 const cz_pose *pose_b, double margin)
{
    cz_pose seen = cz_pose_within(pose_a, pose_b);
    cz_mat3 rotation = cz_mat3_of_quaternion(seen.orientation);
    double radii[2] = {a->soft->rest->radius, b->soft->rest->radius};
    size_t pairs = 0;
    for (uint32_t j = 0; j < b->soft->finder.count; j++) {
        cz_tri theirs = cz_soft_triangle(b->soft, j);
        theirs = cz_tri_moved(&theirs, &rotation, cz_vec3_load(seen.position));
        for (uint32_t i = 0; i < a->soft->finder.count; i++) {
            cz_tri ours = cz_soft_triangle(a->soft, i);
            cz_contact contact;
            pairs += cz_crossing_contact()(&ours, radii[0], &theirs, radii[1], margin, &contact);
        }
    }
    return pairs;
}
