/* What the peers' drivers share. They keep a contact's whole geometry, as a user would, but unlike
 * Collizone they neither sort the pairs nor tell which began and ended. */
#ifndef CZ_TESTS_BENCH_CROWD_PEER_HPP
#define CZ_TESTS_BENCH_CROWD_PEER_HPP

#include <vector>

#include "tests/bench/crowd/engine.h"

/* Coal's and FCL's array trees leak some of their nodes. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((used)) inline const char *__lsan_default_suppressions()
{
    return "leak:DynamicAABBTree*::registerObjects\nleak:HierarchyTree";
}

class peer_contacts
{
  public:
    template <typename Vector>
    void add(size_t a, size_t b, double depth, const Vector &normal, const Vector &point)
    {
        rows.push_back({static_cast<uint32_t>(a),
                        static_cast<uint32_t>(b),
                        depth,
                        {normal[0], normal[1], normal[2]},
                        {point[0], point[1], point[2]}});
    }

    void clear()
    {
        rows.clear();
    }

    void each(crowd_visit *visit, void *context) const
    {
        for (const row &contact : rows) {
            visit(context, contact.a, contact.b, contact.depth);
        }
    }

  private:
    struct row {
        uint32_t a, b;
        double depth, normal[3], point[3];
    };

    std::vector<row> rows;
};

#endif
