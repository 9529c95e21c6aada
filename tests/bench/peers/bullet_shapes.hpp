/* Collizone's shapes and poses in Bullet, with no margins to round them. */
#ifndef CZ_TESTS_BENCH_PEERS_BULLET_SHAPES_HPP
#define CZ_TESTS_BENCH_PEERS_BULLET_SHAPES_HPP

#include <btBulletCollisionCommon.h>

#include <memory>
#include <string>

#include "tests/bench/common/program.h"

inline btVector3 vector_at(const double *xyz)
{
    return {xyz[0], xyz[1], xyz[2]};
}

inline btTransform make_transform(const double *position, const double *orientation)
{
    const double *q = orientation;
    return btTransform(btQuaternion(q[0], q[1], q[2], q[3]), vector_at(position));
}

inline const char *bullet_version()
{
    static const std::string version =
        std::to_string(btGetVersion() / 100) + "." + std::to_string(btGetVersion() % 100);
    return version.c_str();
}

template <typename Shape, typename... Arguments> std::unique_ptr<Shape> make_sharp(Arguments... arguments)
{
    auto shape = std::make_unique<Shape>(arguments...);
    shape->setMargin(0);
    return shape;
}

/* The margin of a sphere or a capsule is its radius, and must stay. */
template <typename Capsule = btCapsuleShapeZ>
std::unique_ptr<btConvexShape> make_shape(const cz_shape_def &def)
{
    switch (def.type) {
    case CZ_SHAPE_SPHERE:
        return std::make_unique<btSphereShape>(def.radius);
    case CZ_SHAPE_BOX:
        return make_sharp<btBoxShape>(vector_at(def.size) / 2);
    case CZ_SHAPE_CAPSULE:
        return std::make_unique<Capsule>(def.radius, def.length);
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
        bench_fail("the driver lacks one of the scene's shapes");
    }
}

#endif
