/* What FCL and Coal have alike. */
#ifndef CZ_TESTS_BENCH_MESHES_PEER_HPP
#define CZ_TESTS_BENCH_MESHES_PEER_HPP

#include <memory>
#include <vector>

#include "tests/bench/meshes/engine.h"

constexpr size_t MOST_CONTACTS = 100000;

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

/* OBBRSS, and the plain volume that suits the question: OBB for overlaps, and RSS for distances. */
int engine_tree_kinds()
{
    return 2;
}

#endif
