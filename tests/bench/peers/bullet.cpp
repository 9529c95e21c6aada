/* Bullet in double precision with no margins: its tree, and its GJK and EPA called on each pair. That skips
 * btCollisionWorld's manifolds, which cost time and memory. */
#include <BulletCollision/NarrowPhaseCollision/btGjkEpa2.h>
#include <BulletCollision/NarrowPhaseCollision/btGjkEpaPenetrationDepthSolver.h>
#include <BulletCollision/NarrowPhaseCollision/btGjkPairDetector.h>
#include <BulletCollision/NarrowPhaseCollision/btPointCollector.h>

#include "tests/bench/peers/bullet_shapes.hpp"
#include "tests/bench/peers/peer.hpp"

namespace
{

/* GJK gives up on a pair that is farther apart than this. */
constexpr double EARLY_EXIT_GAP = 1e-3;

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

struct crowd_engine : peer_crowd {
    std::vector<std::unique_ptr<btConvexShape>> shapes;
    std::vector<placed_body> bodies;
    btDbvtBroadphase tree;
    btVoronoiSimplexSolver simplex;
    btGjkEpaPenetrationDepthSolver epa;

    explicit crowd_engine(const crowd_scene *followed) : peer_crowd(followed), bodies(followed->count)
    {
        for (const cz_shape_def &def : scene->shapes) {
            shapes.push_back(make_shape(def));
        }
        for (size_t i = 0; i < scene->count; i++) {
            bodies[i].shape = shapes[i % CROWD_SHAPES].get();
            placed_body &body = place_body(i);
            body.proxy =
                tree.createProxy(body.low, body.high, body.shape->getShapeType(), &body,
                                 btBroadphaseProxy::DefaultFilter, btBroadphaseProxy::AllFilter, nullptr);
        }
    }

    /* destroyProxy searches every pair for each body, which would take minutes. */
    ~crowd_engine()
    {
        for (const placed_body &body : bodies) {
            btAlignedFree(body.proxy);
        }
    }

    placed_body &place_body(size_t i)
    {
        placed_body &body = bodies[i];
        body.pose = make_transform(&scene->positions[3 * i], &scene->orientations[4 * i]);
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
                add_contact(a, b, -result.distance, result.normal, result.witnesses[0]);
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
            add_contact(a, b, -result.m_distance, result.m_normalOnBInWorld, result.m_pointInWorld);
        } else {
            confirm_apart(a, b, detector.getCachedSeparatingAxis());
        }
    }

    void tick()
    {
        for (size_t i = 0; i < bodies.size(); i++) {
            const placed_body &body = place_body(i);
            tree.setAabb(body.proxy, body.low, body.high, nullptr);
        }
        tree.calculateOverlappingPairs(nullptr);
        const btBroadphasePairArray &pairs = tree.getOverlappingPairCache()->getOverlappingPairArray();
        for (int i = 0; i < pairs.size(); i++) {
            collide(pairs[i]);
        }
    }
};

struct query_engine : peer_query<btTransform> {
    std::unique_ptr<btConvexShape> shape_a, shape_b;
    btVoronoiSimplexSolver simplex;
    btGjkEpaPenetrationDepthSolver epa;

    explicit query_engine(const query_case &query)
        : peer_query(query, make_transform), shape_a(make_shape(query.shapes[0])),
          shape_b(make_shape(query.shapes[1]))
    {
        methods = {"btGjkPairDetector", "btGjkEpaSolver2"};
    }

    double distance(size_t method, const btTransform &a, const btTransform &b)
    {
        return method == 0 ? ask_detector(a, b) : ask_solver(a, b);
    }

    double ask_detector(const btTransform &a, const btTransform &b)
    {
        btGjkPairDetector::ClosestPointInput input;
        input.m_transformA = a;
        input.m_transformB = b;
        btPointCollector result;
        btGjkPairDetector(shape_a.get(), shape_b.get(), &simplex, &epa)
            .getClosestPoints(input, result, nullptr);
        return result.m_hasResult ? result.m_distance : NAN;
    }

    double ask_solver(const btTransform &a, const btTransform &b) const
    {
        btVector3 start = b.getOrigin() - a.getOrigin();
        btGjkEpaSolver2::sResults result;
        bool found = apart ? btGjkEpaSolver2::Distance(shape_a.get(), a, shape_b.get(), b, start, result)
                           : btGjkEpaSolver2::Penetration(shape_a.get(), a, shape_b.get(), b, start, result);
        return found ? result.distance : NAN;
    }
};

const char *bench_engine_version()
{
    return bullet_version();
}

#include "tests/bench/peers/entry_points.hpp"
