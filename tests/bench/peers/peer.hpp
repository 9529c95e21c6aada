/* What the peers' drivers share. Each serves both the crowd and the queries from one file, since a peer's
 * headers are slow to compile. */
#ifndef CZ_TESTS_BENCH_PEERS_PEER_HPP
#define CZ_TESTS_BENCH_PEERS_PEER_HPP

#include <array>
#include <cmath>
#include <vector>

#include "tests/bench/common/program.h"
#include "tests/bench/crowd/engine.h"
#include "tests/bench/query/engine.h"

/* Coal's and FCL's array trees leak some of their nodes. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((used)) inline const char *__lsan_default_suppressions()
{
    return "leak:DynamicAABBTree*::registerObjects\nleak:HierarchyTree";
}

/* Keeps a contact's whole geometry, as a user would, but unlike Collizone neither sorts the pairs nor tells
 * which began and ended. */
struct peer_crowd {
    const crowd_scene *scene;
    std::vector<crowd_contact> contacts;

    explicit peer_crowd(const crowd_scene *followed) : scene(followed)
    {
    }

    cz_shape_type type_of(size_t body) const
    {
        return scene->shapes[body % CROWD_SHAPES].type;
    }

    template <typename Vector>
    void add_contact(size_t a, size_t b, double depth, const Vector &normal, const Vector &point)
    {
        contacts.push_back({static_cast<uint32_t>(a),
                            static_cast<uint32_t>(b),
                            CZ_EVENT_PERSIST,
                            depth,
                            {normal[0], normal[1], normal[2]},
                            {point[0], point[1], point[2]}});
    }
};

/* The poses in a peer's own form, and the names of its methods. */
template <typename Transform> struct peer_query {
    std::vector<std::array<Transform, 2>> poses;
    std::vector<const char *> methods;
    bool apart;

    peer_query(const query_case &query, Transform (*convert)(const double *, const double *))
        : apart(query.distance > 0)
    {
        for (const auto &pair : query.poses) {
            poses.push_back({convert(pair[0].position, pair[0].orientation),
                             convert(pair[1].position, pair[1].orientation)});
        }
    }
};

#endif
