/* Coal, with kinematics in Eigen and a functor for each pair of pieces that stops at the first proof.
 * It is run on every pair, as Pinocchio does, and behind balls and the obstacles' boxes. */
#include <coal/BVH/BVH_model.h>
#include <coal/collision.h>
#include <coal/distance.h>
#include <coal/shape/geometric_shapes_utility.h>

#include <set>
#include <string>

#include "tests/bench/peers/primitives.hpp"
#include "tests/bench/robots/engine.h"

const char *const engine_ways[] = {"every pair", "culled", nullptr};

namespace
{

constexpr size_t EPA_ITERATIONS = 128;

struct joint {
    int64_t parent;
    cz_joint_type type;
    coal::Transform3s origin, place;
    coal::Vec3s axis;
    size_t column;
    double multiplier, offset;
};

struct piece {
    size_t body;
    int64_t link; /* or -1 if it stands */
    std::shared_ptr<coal::CollisionGeometry> shape;
    bool offset;
    coal::Transform3s local, place;
    coal::Vec3s centre; /* of its ball */
    coal::AABB box;     /* of one that stands */
};

struct pair {
    const piece *moving, *other;
    coal::ComputeCollision collide;
    coal::ComputeDistance measure;
};

std::vector<joint> joints;
std::vector<piece> pieces;
std::vector<pair> pairs;
size_t width, moving_count;

coal::Transform3s transform_of(const cz_pose &pose)
{
    return {coal::Quatf(pose.orientation).normalized(), coal::Vec3s(pose.position)};
}

std::shared_ptr<coal::CollisionGeometry> make_shape(const cz_shape_def &def)
{
    if (def.type == CZ_SHAPE_CONVEX) {
        auto points = make_vertices<coal::Vec3s>(def);
        return std::shared_ptr<coal::ConvexBase>(coal::ConvexBase::convexHull(points, points->size(), true));
    }
    if (def.type == CZ_SHAPE_MESH) {
        return make_model<coal::BVHModel<coal::OBB>, coal::Vec3s, coal::Triangle>(def);
    }
    if (def.type == CZ_SHAPE_PLANE) {
        return std::make_shared<coal::Halfspace>(coal::Vec3s::UnitZ(), 0);
    }
    return make_primitive<coal::CollisionGeometry, coal::Sphere, coal::Box, coal::Capsule, coal::Cylinder,
                          coal::Cone>(def);
}

void add_piece(size_t body, int64_t link, const cz_shape_def &def, const cz_pose *local, const cz_pose &pose)
{
    piece made{body,
               link,
               make_shape(def),
               local != nullptr,
               local ? transform_of(*local) : coal::Transform3s::Identity(),
               {},
               {},
               {}};
    made.place = transform_of(pose) * made.local;
    coal::CollisionObject object(made.shape, made.place);
    made.box = object.getAABB();
    if (def.type == CZ_SHAPE_PLANE) {
        coal::computeBV(static_cast<const coal::Halfspace &>(*made.shape), made.place, made.box);
    } else if (def.type == CZ_SHAPE_CONVEX) {
        coal::computeBV(static_cast<const coal::ConvexBase &>(*made.shape), made.place, made.box);
        made.shape->aabb_radius = 0;
        for (size_t i = 0; i < def.vertex_count; i++) {
            double reach = (coal::Vec3s(def.vertices + 3 * i) - made.shape->aabb_center).norm();
            made.shape->aabb_radius = std::max(made.shape->aabb_radius, reach);
        }
    }
    pieces.push_back(made);
}

void add_body(const cz_scene *scene, size_t index, int64_t link)
{
    const cz_body_def *body = cz_scene_body(scene, index);
    const cz_shape_def *shape = cz_scene_shape(scene, body->shape - 1);
    for (size_t i = 0; i < shape->part_count; i++) {
        add_piece(index, link, shape->parts[i], shape->part_poses + i, body->pose);
    }
    if (shape->part_count == 0) {
        add_piece(index, link, *shape, nullptr, body->pose);
    }
}

void add_robot(const cz_scene *scene, const cz_robot_def &robot, std::set<size_t> &moving)
{
    auto first = static_cast<int64_t>(joints.size());
    for (size_t i = 0; i < cz_model_link_count(robot.model); i++) {
        const cz_model_link_def *link = cz_model_link(robot.model, i);
        bool mimics = link->mimic != CZ_NO_LINK;
        uint32_t column = 0;
        if (link->type != CZ_JOINT_FIXED) {
            const char *name = (mimics ? cz_model_link(robot.model, link->mimic) : link)->joint;
            bench_check(cz_model_find_joint(robot.model, name, &column, &bench_error));
        }
        bool root = link->parent == CZ_NO_LINK;
        coal::Transform3s origin = transform_of(link->origin);
        joints.push_back({root ? -1 : first + link->parent,
                          link->type,
                          root ? transform_of(robot.pose) * origin : origin,
                          {},
                          coal::Vec3s(link->axis),
                          width + column,
                          mimics ? link->multiplier : 1,
                          mimics ? link->offset : 0});
        if (link->shape && cz_model_link_moves(robot.model, i)) {
            size_t body = cz_scene_find_name(scene, (std::string(robot.name) + "/" + link->name).c_str());
            moving.insert(body);
            add_body(scene, body, first + static_cast<int64_t>(i));
        }
    }
    width += cz_model_joint_count(robot.model);
}

void place(const double *values)
{
    for (joint &own : joints) {
        own.place = own.parent < 0 ? own.origin : joints[own.parent].place * own.origin;
        double value = own.offset + own.multiplier * values[own.column];
        if (own.type == CZ_JOINT_PRISMATIC) {
            own.place.translation() += own.place.getRotation() * own.axis * value;
        } else if (own.type != CZ_JOINT_FIXED) {
            own.place.rotation() *= Eigen::AngleAxisd(value, own.axis).toRotationMatrix();
        }
    }
    for (size_t i = 0; i < moving_count; i++) {
        piece &own = pieces[i];
        own.place = own.offset ? joints[own.link].place * own.local : joints[own.link].place;
        own.centre = own.place.transform(own.shape->aabb_center);
    }
}

bool is_beyond(const pair &two, double limit)
{
    const coal::Vec3s &centre = two.moving->centre;
    double reach = std::max(limit, 0.0) + two.moving->shape->aabb_radius;
    if (two.other->link < 0) {
        return (centre.cwiseMax(two.other->box.min_).cwiseMin(two.other->box.max_) - centre).squaredNorm() >
               reach * reach;
    }
    reach += two.other->shape->aabb_radius;
    return (two.other->centre - centre).squaredNorm() > reach * reach;
}

bool is_clear(bool culled, const coal::CollisionRequest &request)
{
    static coal::CollisionResult result;
    return std::none_of(pairs.begin(), pairs.end(), [&](const pair &two) {
        if (culled && is_beyond(two, 0)) {
            return false;
        }
        result.clear();
        return two.collide(two.moving->place, two.other->place, request, result) > 0;
    });
}

double least_distance(bool culled, const coal::DistanceRequest &request)
{
    static coal::DistanceResult result;
    double least = INFINITY;
    for (const pair &two : pairs) {
        if (!culled || !is_beyond(two, least)) {
            result.clear();
            least = std::min(least, two.measure(two.moving->place, two.other->place, request, result));
        }
    }
    return least;
}

/* By the solid angles of Van Oosterom and Strackee (1983), at one point of the other. */
bool encloses(const piece &solid, const piece &other)
{
    const auto *mesh = dynamic_cast<const coal::BVHModelBase *>(solid.shape.get());
    const auto *inner = dynamic_cast<const coal::BVHModelBase *>(other.shape.get());
    coal::Vec3s point = solid.place.inverseTransform(
        other.place.transform(inner ? inner->vertices->front() : other.shape->aabb_center));
    if (!mesh || !mesh->aabb_local.contain(point)) {
        return false;
    }
    double half_angle = 0;
    for (const coal::Triangle &corners : *mesh->tri_indices) {
        auto towards = [&](int i) { return ((*mesh->vertices)[corners[i]] - point).normalized(); };
        coal::Vec3s a = towards(0);
        coal::Vec3s b = towards(1);
        coal::Vec3s c = towards(2);
        half_angle += atan2(a.dot(b.cross(c)), 1 + a.dot(b) + b.dot(c) + c.dot(a));
    }
    return fabs(half_angle) > M_PI;
}

} // namespace

/* The last links come first, since they run into the most. */
void engine_prepare(const cz_scene *scene, size_t robots)
{
    std::set<size_t> moving;
    for (size_t i = 0; i < robots; i++) {
        add_robot(scene, *cz_scene_robot(scene, i), moving);
    }
    moving_count = pieces.size();
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        if (!moving.count(i)) {
            add_body(scene, i, -1);
        }
    }
    std::set<std::pair<size_t, size_t>> ignored;
    for (size_t i = 0; i < cz_scene_ignored_count(scene); i++) {
        ignored.insert(
            std::minmax<size_t>({cz_scene_ignored(scene)[2 * i], cz_scene_ignored(scene)[2 * i + 1]}));
    }
    for (bool own : {false, true}) {
        for (size_t i = moving_count; i-- > 0;) {
            for (size_t j = own ? 0 : moving_count; j < (own ? i : pieces.size()); j++) {
                const piece &a = pieces[i];
                const piece &b = pieces[j];
                if (a.body != b.body && !ignored.count(std::minmax(a.body, b.body))) {
                    pairs.push_back({&a, &b, {a.shape.get(), b.shape.get()}, {a.shape.get(), b.shape.get()}});
                }
            }
        }
    }
}

void engine_ask(size_t way, bool measure, const double *values, size_t count, double *answers)
{
    coal::CollisionRequest collision;
    collision.distance_upper_bound = 0;
    collision.enable_contact = false;
    coal::DistanceRequest distance;
    distance.epa_max_iterations = EPA_ITERATIONS;
    for (size_t i = 0; i < count; i++) {
        place(values + i * width);
        answers[i] = measure ? least_distance(way, distance) : is_clear(way, collision);
    }
}

void engine_amend(const double *values, size_t count, double *verdicts)
{
    auto is_nested = [](const pair &two) {
        return encloses(*two.moving, *two.other) || encloses(*two.other, *two.moving);
    };
    for (size_t i = 0; i < count; i++) {
        place(values + i * width);
        verdicts[i] = verdicts[i] != 0 && std::none_of(pairs.begin(), pairs.end(), is_nested);
    }
}
