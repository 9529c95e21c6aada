#include <fcl/math/bv/utility.h> /* the model uses it without including it */

#include <fcl/geometry/bvh/BVH_model.h>
#include <fcl/narrowphase/detail/traversal/collision/mesh_collision_traversal_node.h>
#include <fcl/narrowphase/detail/traversal/traversal_recurse.h>

#include "tests/bench/deforming/peer.hpp"

struct deforming_pair : refitted_models<fcl::BVHModel<fcl::AABBd>, fcl::Vector3d, fcl::Triangle> {
    using refitted_models::refitted_models;
    fcl::CollisionResultd result;
};

size_t deforming_collide(deforming_pair *pair, uint64_t *keys)
{
    fcl::CollisionRequestd request(SIZE_MAX, true);
    fcl::detail::MeshCollisionTraversalNode<fcl::AABBd> node;
    fcl::Transform3d origins[2] = {fcl::Transform3d::Identity(), fcl::Transform3d::Identity()};
    pair->result.clear();
    fcl::detail::initialize(node, pair->models[0], origins[0], pair->models[1], origins[1], request,
                            pair->result);
    fcl::detail::collisionRecurse<double>(&node, 0, 0, nullptr);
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
