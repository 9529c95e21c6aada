/* Coal, tuned: a functor for each two shapes, and a GJK that stops once it has shown a pair to be apart. */
#include <coal/broadphase/broadphase_dynamic_AABB_tree_array.h>
#include <coal/collision.h>
#include <coal/distance.h>
#include <coal/shape/geometric_shapes_utility.h>

#include <deque>

#include "tests/bench/peers/primitives.hpp"
#include "tests/bench/peers/refit_crowd.hpp"

namespace
{

constexpr size_t EPA_ITERATIONS = 128; /* at the default of 64, a few depths are off by 1e-3 */

std::shared_ptr<coal::CollisionGeometry> make_shape(const cz_shape_def &def)
{
    if (def.type == CZ_SHAPE_CONVEX) {
        auto points = make_vertices<coal::Vec3s>(def);
        return std::shared_ptr<coal::ConvexBase>(coal::ConvexBase::convexHull(points, points->size(), true));
    }
    return make_primitive<coal::CollisionGeometry, coal::Sphere, coal::Box, coal::Capsule, coal::Cylinder,
                          coal::Cone>(def);
}

coal::Transform3s make_transform(const double *position, const double *orientation)
{
    return {coal::Quatf(orientation), coal::Vec3s(position)};
}

coal::CollisionRequest tuned_request()
{
    coal::CollisionRequest request;
    request.distance_upper_bound = 0;
    request.epa_max_iterations = EPA_ITERATIONS;
    return request;
}

struct fitted_body : coal::CollisionObject {
    explicit fitted_body(const std::shared_ptr<coal::CollisionGeometry> &shape) : coal::CollisionObject(shape)
    {
    }

    template <typename Shape> void fit_box()
    {
        coal::computeBV(static_cast<const Shape &>(*cgeom), t, aabb);
    }

    /* Coal's computeAABB turns the shape's local box. Its boxes for each kind of shape pass fewer pairs. */
    void place(const double *position, const double *orientation, cz_shape_type type)
    {
        setTransform(make_transform(position, orientation));
        switch (type) {
        case CZ_SHAPE_SPHERE:
            return fit_box<coal::Sphere>();
        case CZ_SHAPE_CAPSULE:
            return fit_box<coal::Capsule>();
        case CZ_SHAPE_CONVEX:
            return fit_box<coal::ConvexBase>();
        default:
            return computeAABB();
        }
    }
};

} // namespace

struct crowd_engine final
    : refit_crowd<coal::CollisionObject, fitted_body, coal::DynamicAABBTreeArrayCollisionManager>,
      coal::CollisionCallBackBase {
    std::deque<coal::ComputeCollision> functors;
    coal::CollisionRequest request = tuned_request();
    coal::CollisionResult result;

    explicit crowd_engine(const crowd_scene *followed) : refit_crowd(followed, make_shape)
    {
        for (size_t a = 0; a < CROWD_SHAPES; a++) {
            for (size_t b = 0; b < CROWD_SHAPES; b++) {
                functors.emplace_back(bodies[a % bodies.size()].collisionGeometryPtr(),
                                      bodies[b % bodies.size()].collisionGeometryPtr());
            }
        }
    }

    /* Coal 3.0's formula can take the long way out of a cylinder that holds the sphere's centre. Those few
     * pairs are asked again with a capsule of no length, which goes to EPA. */
    void correct_sunk_sphere(size_t sphere, size_t cylinder)
    {
        double radius = scene->shapes[sphere % CROWD_SHAPES].radius;
        if (type_of(sphere) == CZ_SHAPE_SPHERE && type_of(cylinder) == CZ_SHAPE_CYLINDER &&
            -result.getContact(0).penetration_depth > radius) {
            coal::Capsule ball(radius, 0);
            result.clear();
            coal::collide(&ball, bodies[sphere].getTransform(), bodies[cylinder].collisionGeometryPtr(),
                          bodies[cylinder].getTransform(), request, result);
        }
    }

    bool collide(coal::CollisionObject *first, coal::CollisionObject *second) override
    {
        size_t a = index_of(first);
        size_t b = index_of(second);
        const coal::ComputeCollision &functor = functors[a % CROWD_SHAPES * CROWD_SHAPES + b % CROWD_SHAPES];
        result.clear();
        if (functor(first->getTransform(), second->getTransform(), request, result) > 0) {
            correct_sunk_sphere(a, b);
            correct_sunk_sphere(b, a);
            const coal::Contact &contact = result.getContact(0);
            add_contact(a, b, -contact.penetration_depth, contact.normal, contact.pos);
        }
        return false;
    }

    void tick()
    {
        refit();
        tree.collide(this);
    }
};

struct query_engine : peer_query<coal::Transform3s> {
    enum {
        DISTANCE,
        COLLISION
    };

    std::shared_ptr<coal::CollisionGeometry> shape_a, shape_b;
    coal::ComputeDistance measure{shape_a.get(), shape_b.get()};
    coal::ComputeCollision collide{shape_a.get(), shape_b.get()};
    coal::DistanceRequest distance_request;
    coal::DistanceResult distance_result;
    coal::CollisionRequest collision_request = tuned_request();
    coal::CollisionResult collision_result;

    explicit query_engine(const query_case &query)
        : peer_query(query, make_transform), shape_a(make_shape(query.shapes[0])),
          shape_b(make_shape(query.shapes[1]))
    {
        distance_request.epa_max_iterations = EPA_ITERATIONS;
        methods = {"ComputeDistance", apart ? nullptr : "ComputeCollision"};
    }

    double distance(size_t method, const coal::Transform3s &a, const coal::Transform3s &b)
    {
        if (method == DISTANCE) {
            distance_result.clear();
            return measure(a, b, distance_request, distance_result);
        }
        collision_result.clear();
        bool touch = collide(a, b, collision_request, collision_result) > 0;
        return touch ? collision_result.getContact(0).penetration_depth : NAN;
    }
};

const char *bench_engine_version()
{
    return COAL_VERSION;
}

#include "tests/bench/peers/entry_points.hpp"
