/* What Coal's and FCL's drivers share. Both keep trees of aligned boxes, and refit them from the leaves up.
 * Their `collide` would copy both models each time, so the drivers start the walk themselves. */
#ifndef CZ_TESTS_BENCH_DEFORMING_PEER_HPP
#define CZ_TESTS_BENCH_DEFORMING_PEER_HPP

#include <algorithm>
#include <vector>

#include "tests/bench/deforming/engine.h"

template <class Model, class Vector, class Triangle> struct refitted_models {
    Model models[2];
    std::vector<Vector> points;

    explicit refitted_models(const cz_shape_def *meshes)
    {
        for (int side = 0; side < 2; side++) {
            const cz_shape_def &def = meshes[side];
            std::vector<Triangle> triangles;
            for (size_t i = 0; i < 3 * def.triangle_count; i += 3) {
                triangles.emplace_back(def.triangles[i], def.triangles[i + 1], def.triangles[i + 2]);
            }
            take_points(def.vertices, def.vertex_count);
            models[side].beginModel();
            models[side].addSubModel(points, triangles);
            models[side].endModel();
        }
    }

    void take_points(const double *vertices, size_t count)
    {
        points.resize(count);
        std::copy_n(vertices, 3 * count, points[0].data());
    }

    void refit(int side, const double *vertices)
    {
        take_points(vertices, models[side].num_vertices);
        models[side].beginReplaceModel();
        models[side].replaceSubModel(points);
        models[side].endReplaceModel(true, true);
    }
};

/* FCL gives up to two contacts for a pair, one after the other. */
template <class Result> size_t add_keys(const Result &result, uint64_t *keys)
{
    size_t pairs = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < result.numContacts(); i++) {
        uint64_t key = deforming_key(result.getContact(i).b1, result.getContact(i).b2);
        if (i == 0 || key != last) {
            *keys += last = key;
            pairs++;
        }
    }
    return pairs;
}

#endif
