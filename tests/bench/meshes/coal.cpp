#include <coal/BVH/BVH_model.h>
#include <coal/collision.h>
#include <coal/distance.h>

#include "tests/bench/meshes/peer.hpp"

namespace
{

std::shared_ptr<coal::CollisionGeometry> models[2];
std::unique_ptr<coal::ComputeCollision> collide;
std::unique_ptr<coal::ComputeDistance> measure;

template <typename Volume> std::shared_ptr<coal::CollisionGeometry> model_of(const cz_shape_def &def)
{
    return make_model<coal::BVHModel<Volume>, coal::Vec3s, coal::Triangle>(def);
}

} // namespace

void engine_prepare(const cz_shape_def *meshes, mesh_question question, int tree_kind)
{
    auto plain = question == MESH_DISTANCE ? model_of<coal::RSS> : model_of<coal::OBB>;
    for (int i = 0; i < 2; i++) {
        models[i] = (tree_kind ? model_of<coal::OBBRSS> : plain)(meshes[i]);
    }
    if (question == MESH_DISTANCE) {
        measure = std::make_unique<coal::ComputeDistance>(models[0].get(), models[1].get());
    } else {
        collide = std::make_unique<coal::ComputeCollision>(models[0].get(), models[1].get());
    }
}

double engine_ask(mesh_question question, const cz_pose *pose)
{
    static const coal::Transform3s origin;
    coal::Transform3s place(coal::Quatf(pose->orientation), coal::Vec3s(pose->position));
    if (question == MESH_DISTANCE) {
        coal::DistanceRequest request;
        request.enable_signed_distance = false;
        coal::DistanceResult result;
        return std::max((*measure)(origin, place, request, result), 0.0);
    }
    static coal::CollisionResult result;
    result.clear();
    coal::CollisionRequest request;
    request.distance_upper_bound = 0;
    request.enable_contact = question == MESH_CONTACTS;
    request.num_max_contacts = question == MESH_CONTACTS ? MOST_CONTACTS : 1;
    return static_cast<double>((*collide)(origin, place, request, result));
}
