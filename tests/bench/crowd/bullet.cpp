/* Bullet in double precision with no margins: its tree, and its GJK and EPA called on each pair. That skips
 * btCollisionWorld's manifolds, which cost time and memory. */
#include <BulletCollision/NarrowPhaseCollision/btGjkEpa2.h>
#include <BulletCollision/NarrowPhaseCollision/btGjkEpaPenetrationDepthSolver.h>
#include <BulletCollision/NarrowPhaseCollision/btGjkPairDetector.h>
#include <BulletCollision/NarrowPhaseCollision/btPointCollector.h>
#include <btBulletCollisionCommon.h>

#include <memory>
#include <string>

#include "tests/bench/crowd/peer.hpp"

namespace
{

/* GJK gives up on a pair that is farther apart than this. */
constexpr double EARLY_EXIT_GAP = 1e-3;

btVector3 vector_at(const double *xyz)
{
    return {xyz[0], xyz[1], xyz[2]};
}

template <typename Shape, typename... Arguments> std::unique_ptr<Shape> make_sharp(Arguments... arguments)
{
    auto shape = std::make_unique<Shape>(arguments...);
    shape->setMargin(0);
    return shape;
}

/* The margin of a sphere or a capsule is its radius, and must stay. */
std::unique_ptr<btConvexShape> make_shape(const cz_shape_def &def)
{
    switch (def.type) {
    case CZ_SHAPE_SPHERE:
        return std::make_unique<btSphereShape>(def.radius);
    case CZ_SHAPE_BOX:
        return make_sharp<btBoxShape>(vector_at(def.size) / 2);
    case CZ_SHAPE_CAPSULE:
        return std::make_unique<btCapsuleShapeZ>(def.radius, def.length);
    case CZ_SHAPE_CYLINDER:
        return make_sharp<btCylinderShapeZ>(btVector3(def.radius, def.radius, def.length / 2));
    case CZ_SHAPE_CONE:
        return make_sharp<btConeShapeZ>(def.radius, def.length);
    case CZ_SHAPE_CONVEX: {
        auto hull = make_sharp<btConvexHullShape>(def.vertices, static_cast<int>(def.vertex_count),
                                                  static_cast<int>(3 * sizeof(double)));
        hull->recalcLocalAabb();
        return hull;
    }
    default:
        crowd_fail("the driver lacks one of the scene's shapes");
    }
}

struct placed_body {
    const btConvexShape *shape;
    btTransform pose;
    btVector3 low, high;
    btBroadphaseProxy *proxy;
};

double reach_along(const placed_body &body, const btVector3 &axis)
{
    return axis.dot(body.pose(body.shape->localGetSupportVertexNonVirtual(axis * body.pose.getBasis())));
}

} // namespace

struct crowd_engine {
    const crowd_scene *scene = nullptr;
    std::vector<std::unique_ptr<btConvexShape>> shapes;
    std::vector<placed_body> bodies;
    btDbvtBroadphase tree;
    btVoronoiSimplexSolver simplex;
    btGjkEpaPenetrationDepthSolver epa;
    peer_contacts contacts;

    placed_body &place_body(size_t i)
    {
        const double *q = &scene->orientations[4 * i];
        placed_body &body = bodies[i];
        body.pose = btTransform(btQuaternion(q[0], q[1], q[2], q[3]), vector_at(&scene->positions[3 * i]));
        body.shape->getAabb(body.pose, body.low, body.high);
        return body;
    }

    /* With no margin, Bullet's GJK calls a few overlapping pairs in 100,000 apart. Their axis does not
     * separate them, and another start finds the overlap. */
    void confirm_apart(size_t a, size_t b, const btVector3 &axis)
    {
        if (reach_along(bodies[b], axis) + reach_along(bodies[a], -axis) < 0) {
            return;
        }
        for (const btVector3 &start : {btVector3(1, 0, 0), btVector3(0, 1, 0), btVector3(0, 0, 1)}) {
            btGjkEpaSolver2::sResults result;
            if (btGjkEpaSolver2::Penetration(bodies[a].shape, bodies[a].pose, bodies[b].shape, bodies[b].pose,
                                             start, result)) {
                contacts.add(a, b, -result.distance, result.normal, result.witnesses[0]);
                return;
            }
        }
    }

    void collide(const btBroadphasePair &pair)
    {
        size_t a = static_cast<placed_body *>(pair.m_pProxy0->m_clientObject) - bodies.data();
        size_t b = static_cast<placed_body *>(pair.m_pProxy1->m_clientObject) - bodies.data();
        /* The tree pads its boxes, and is slow to forget a pair. */
        if (!TestAabbAgainstAabb2(bodies[a].low, bodies[a].high, bodies[b].low, bodies[b].high)) {
            return;
        }
        double reach = bodies[a].shape->getMargin() + bodies[b].shape->getMargin() + EARLY_EXIT_GAP;
        btGjkPairDetector::ClosestPointInput input;
        input.m_transformA = bodies[a].pose;
        input.m_transformB = bodies[b].pose;
        input.m_maximumDistanceSquared = reach * reach;
        btGjkPairDetector detector(bodies[a].shape, bodies[b].shape, &simplex, &epa);
        btPointCollector result;
        detector.getClosestPoints(input, result, nullptr);
        if (result.m_hasResult && result.m_distance <= 0) {
            contacts.add(a, b, -result.m_distance, result.m_normalOnBInWorld, result.m_pointInWorld);
        } else {
            confirm_apart(a, b, detector.getCachedSeparatingAxis());
        }
    }
};

const char *crowd_engine_version()
{
    static const std::string version =
        std::to_string(btGetVersion() / 100) + "." + std::to_string(btGetVersion() % 100);
    return version.c_str();
}

crowd_engine *crowd_engine_open(const crowd_scene *scene)
{
    auto *engine = new crowd_engine;
    engine->scene = scene;
    for (const cz_shape_def &def : scene->shapes) {
        engine->shapes.push_back(make_shape(def));
    }
    engine->bodies.resize(scene->count);
    for (size_t i = 0; i < scene->count; i++) {
        engine->bodies[i].shape = engine->shapes[i % CROWD_SHAPES].get();
        placed_body &body = engine->place_body(i);
        body.proxy =
            engine->tree.createProxy(body.low, body.high, body.shape->getShapeType(), &body,
                                     btBroadphaseProxy::DefaultFilter, btBroadphaseProxy::AllFilter, nullptr);
    }
    return engine;
}

void crowd_engine_tick(crowd_engine *engine)
{
    engine->contacts.clear();
    for (size_t i = 0; i < engine->bodies.size(); i++) {
        const placed_body &body = engine->place_body(i);
        engine->tree.setAabb(body.proxy, body.low, body.high, nullptr);
    }
    engine->tree.calculateOverlappingPairs(nullptr);
    const btBroadphasePairArray &pairs = engine->tree.getOverlappingPairCache()->getOverlappingPairArray();
    for (int i = 0; i < pairs.size(); i++) {
        engine->collide(pairs[i]);
    }
}

void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context)
{
    engine->contacts.each(visit, context);
}

/* destroyProxy searches every pair for each body, which would take minutes. */
void crowd_engine_close(crowd_engine *engine)
{
    for (const placed_body &body : engine->bodies) {
        btAlignedFree(body.proxy);
    }
    delete engine;
}
