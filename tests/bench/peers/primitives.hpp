/* Coal's and FCL's shapes, whose constructors agree. */
#ifndef CZ_TESTS_BENCH_PEERS_PRIMITIVES_HPP
#define CZ_TESTS_BENCH_PEERS_PRIMITIVES_HPP

#include <memory>
#include <vector>

#include "tests/bench/common/program.h"

template <typename Geometry, typename Sphere, typename Box, typename Capsule, typename Cylinder,
          typename Cone>
std::shared_ptr<Geometry> make_primitive(const cz_shape_def &def)
{
    switch (def.type) {
    case CZ_SHAPE_SPHERE:
        return std::make_shared<Sphere>(def.radius);
    case CZ_SHAPE_BOX:
        return std::make_shared<Box>(def.size[0], def.size[1], def.size[2]);
    case CZ_SHAPE_CAPSULE:
        return std::make_shared<Capsule>(def.radius, def.length);
    case CZ_SHAPE_CYLINDER:
        return std::make_shared<Cylinder>(def.radius, def.length);
    case CZ_SHAPE_CONE:
        return std::make_shared<Cone>(def.radius, def.length);
    default:
        bench_fail("the driver lacks one of the scene's shapes");
    }
}

template <typename Vector> std::shared_ptr<std::vector<Vector>> make_vertices(const cz_shape_def &def)
{
    auto points = std::make_shared<std::vector<Vector>>();
    for (size_t i = 0; i < def.vertex_count; i++) {
        points->emplace_back(&def.vertices[3 * i]);
    }
    return points;
}

template <typename Model, typename Point, typename Triangle>
std::shared_ptr<Model> make_model(const cz_shape_def &def)
{
    std::vector<Point> points;
    std::vector<Triangle> triangles;
    for (size_t i = 0; i < def.vertex_count; i++) {
        points.emplace_back(def.vertices + 3 * i);
    }
    for (size_t i = 0; i < def.triangle_count; i++) {
        triangles.emplace_back(def.triangles[3 * i], def.triangles[3 * i + 1], def.triangles[3 * i + 2]);
    }
    auto model = std::make_shared<Model>();
    model->beginModel();
    model->addSubModel(points, triangles);
    model->endModel();
    model->computeLocalAABB();
    return model;
}

#endif
