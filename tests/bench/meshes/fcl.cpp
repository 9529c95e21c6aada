#include <fcl/geometry/bvh/BVH_model.h>
#include <fcl/narrowphase/collision.h>
#include <fcl/narrowphase/distance.h>

#include "tests/bench/meshes/peer.hpp"

namespace
{

std::shared_ptr<fcl::CollisionGeometryd> models[2];

template <typename Volume> std::shared_ptr<fcl::CollisionGeometryd> model_of(const cz_shape_def &def)
{
    return make_model<fcl::BVHModel<Volume>, fcl::Vector3d, fcl::Triangle>(def);
}

} // namespace

void engine_prepare(const cz_shape_def *meshes, mesh_question question, int tree_kind)
{
    auto plain = question == MESH_DISTANCE ? model_of<fcl::RSSd> : model_of<fcl::OBBd>;
    for (int i = 0; i < 2; i++) {
        models[i] = (tree_kind ? model_of<fcl::OBBRSSd> : plain)(meshes[i]);
    }
}

double engine_ask(mesh_question question, const cz_pose *pose)
{
    static const fcl::Transform3d origin = fcl::Transform3d::Identity();
    fcl::Transform3d place = origin;
    place.linear() = fcl::Quaterniond(pose->orientation).toRotationMatrix();
    place.translation() = fcl::Vector3d(pose->position);
    if (question == MESH_DISTANCE) {
        fcl::DistanceResultd result;
        fcl::distance(models[0].get(), origin, models[1].get(), place, fcl::DistanceRequestd(), result);
        return std::max(result.min_distance, 0.0);
    }
    static fcl::CollisionResultd result;
    result.clear();
    fcl::CollisionRequestd request(question == MESH_CONTACTS ? MOST_CONTACTS : 1, question == MESH_CONTACTS);
    return static_cast<double>(
        fcl::collide(models[0].get(), origin, models[1].get(), place, request, result));
}
