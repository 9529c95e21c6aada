#include <coal/BVH/BVH_model.h>
#include <coal/internal/traversal_node_setup.h>
#include <coal/internal/traversal_recurse.h>

#include "tests/bench/deforming/peer.hpp"

struct deforming_pair : refitted_models<coal::BVHModel<coal::AABB>, coal::Vec3s, coal::Triangle> {
    using refitted_models::refitted_models;
    coal::CollisionResult result;
};

size_t deforming_collide(deforming_pair *pair, uint64_t *keys)
{
    coal::CollisionRequest request(coal::CONTACT, SIZE_MAX);
    request.distance_upper_bound = 0;
    request.break_distance = 0; /* by default it also tests triangles whose boxes are a millimetre apart */
    coal::MeshCollisionTraversalNode<coal::AABB> node(request);
    coal::Transform3s origins[2];
    pair->result.clear();
    coal::initialize(node, pair->models[0], origins[0], pair->models[1], origins[1], pair->result);
    double least = 0;
    coal::collisionRecurse(&node, 0, 0, nullptr, least);
    return add_keys(pair->result, keys);
}

const char *const deforming_ways[] = {"tree", nullptr};

deforming_pair *deforming_create(int, const cz_shape_def meshes[2], bool)
{
    return new deforming_pair(meshes);
}

void deforming_refit(deforming_pair *pair, int side, const double *vertices)
{
    pair->refit(side, vertices);
}

void deforming_free(deforming_pair *pair)
{
    delete pair;
}
