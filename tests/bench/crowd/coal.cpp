/* Coal, tuned: a functor for each two shapes, and a GJK that stops once it has shown a pair to be apart. */
#include <coal/broadphase/broadphase_dynamic_AABB_tree_array.h>
#include <coal/collision.h>
#include <coal/shape/geometric_shapes_utility.h>

#include <deque>

#include "tests/bench/crowd/peer.hpp"

namespace
{

std::shared_ptr<coal::CollisionGeometry> make_shape(const cz_shape_def &def)
{
    switch (def.type) {
    case CZ_SHAPE_SPHERE:
        return std::make_shared<coal::Sphere>(def.radius);
    case CZ_SHAPE_BOX:
        return std::make_shared<coal::Box>(def.size[0], def.size[1], def.size[2]);
    case CZ_SHAPE_CAPSULE:
        return std::make_shared<coal::Capsule>(def.radius, def.length);
    case CZ_SHAPE_CYLINDER:
        return std::make_shared<coal::Cylinder>(def.radius, def.length);
    case CZ_SHAPE_CONE:
        return std::make_shared<coal::Cone>(def.radius, def.length);
    case CZ_SHAPE_CONVEX: {
        auto points = std::make_shared<std::vector<coal::Vec3s>>();
        for (size_t i = 0; i < def.vertex_count; i++) {
            points->emplace_back(&def.vertices[3 * i]);
        }
        return std::shared_ptr<coal::ConvexBase>(coal::ConvexBase::convexHull(points, points->size(), true));
    }
    default:
        crowd_fail("the driver lacks one of the scene's shapes");
    }
}

template <typename Shape> void fit_box(coal::CollisionObject &body)
{
    coal::computeBV(*static_cast<const Shape *>(body.collisionGeometryPtr()), body.getTransform(),
                    body.getAABB());
}

/* Coal's computeAABB turns the shape's local box. Its boxes for each kind of shape pass fewer pairs. */
void fit_box(coal::CollisionObject &body, cz_shape_type type)
{
    switch (type) {
    case CZ_SHAPE_SPHERE:
        return fit_box<coal::Sphere>(body);
    case CZ_SHAPE_CAPSULE:
        return fit_box<coal::Capsule>(body);
    case CZ_SHAPE_CONVEX:
        return fit_box<coal::ConvexBase>(body);
    default:
        return body.computeAABB();
    }
}

} // namespace

struct crowd_engine final : coal::CollisionCallBackBase {
    const crowd_scene *scene = nullptr;
    std::vector<coal::CollisionObject> bodies;
    std::deque<coal::ComputeCollision> functors;
    coal::DynamicAABBTreeArrayCollisionManager tree;
    coal::CollisionRequest request;
    coal::CollisionResult result;
    peer_contacts contacts;

    cz_shape_type type_of(size_t body) const
    {
        return scene->shapes[body % CROWD_SHAPES].type;
    }

    void place_bodies()
    {
        for (size_t i = 0; i < bodies.size(); i++) {
            bodies[i].setTransform(coal::Transform3s(coal::Quatf(&scene->orientations[4 * i]),
                                                     coal::Vec3s(&scene->positions[3 * i])));
            fit_box(bodies[i], type_of(i));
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
        size_t a = first - bodies.data();
        size_t b = second - bodies.data();
        const coal::ComputeCollision &functor = functors[a % CROWD_SHAPES * CROWD_SHAPES + b % CROWD_SHAPES];
        result.clear();
        if (functor(first->getTransform(), second->getTransform(), request, result) > 0) {
            correct_sunk_sphere(a, b);
            correct_sunk_sphere(b, a);
            const coal::Contact &contact = result.getContact(0);
            contacts.add(a, b, -contact.penetration_depth, contact.normal, contact.pos);
        }
        return false;
    }
};

const char *crowd_engine_version()
{
    return COAL_VERSION;
}

crowd_engine *crowd_engine_open(const crowd_scene *scene)
{
    auto *engine = new crowd_engine;
    engine->scene = scene;
    engine->request.distance_upper_bound = 0;
    engine->request.epa_max_iterations = 128; /* at the default of 64, a few depths are off by 1e-3 */

    std::vector<std::shared_ptr<coal::CollisionGeometry>> shapes;
    for (const cz_shape_def &def : scene->shapes) {
        shapes.push_back(make_shape(def));
    }
    for (const auto &a : shapes) {
        for (const auto &b : shapes) {
            engine->functors.emplace_back(a.get(), b.get());
        }
    }
    std::vector<coal::CollisionObject *> pointers;
    engine->bodies.reserve(scene->count);
    for (size_t i = 0; i < scene->count; i++) {
        pointers.push_back(&engine->bodies.emplace_back(shapes[i % CROWD_SHAPES]));
    }
    engine->place_bodies();
    engine->tree.registerObjects(pointers);
    engine->tree.setup();
    return engine;
}

void crowd_engine_tick(crowd_engine *engine)
{
    engine->contacts.clear();
    engine->place_bodies();
    engine->tree.update();
    engine->tree.collide(engine);
}

void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context)
{
    engine->contacts.each(visit, context);
}

void crowd_engine_close(crowd_engine *engine)
{
    delete engine;
}
