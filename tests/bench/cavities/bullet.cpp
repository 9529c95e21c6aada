/* Bullet in double precision: its quantised tree of a static mesh, asked directly and not through a world. */
#include <BulletCollision/CollisionShapes/btBvhTriangleMeshShape.h>
#include <BulletCollision/CollisionShapes/btTriangleIndexVertexArray.h>
#include <BulletCollision/NarrowPhaseCollision/btRaycastCallback.h>

#include "tests/bench/cavities/peer.h"

namespace
{

struct first_hit : btTriangleRaycastCallback {
    using btTriangleRaycastCallback::btTriangleRaycastCallback;

    btScalar reportHit(const btVector3 &, btScalar fraction, int, int) override
    {
        return fraction;
    }
};

} // namespace

struct walls_peer {
    btTriangleIndexVertexArray mesh;
    btBvhTriangleMeshShape shape{&mesh, true};

    walls_peer(double *vertices, int vertex_count, int *triangles, int triangle_count)
        : mesh(triangle_count, triangles, sizeof(int[3]), vertex_count, vertices, sizeof(double[3]))
    {
    }
};

walls_peer *walls_peer_create(double *vertices, size_t vertex_count, int *triangles, size_t triangle_count)
{
    return new walls_peer(vertices, static_cast<int>(vertex_count), triangles,
                          static_cast<int>(triangle_count));
}

void walls_peer_cast(walls_peer *peer, const double *segments, size_t count, double *times)
{
    for (size_t i = 0; i < count; i++, segments += 6) {
        first_hit hit({segments[0], segments[1], segments[2]}, {segments[3], segments[4], segments[5]});
        peer->shape.performRaycast(&hit, hit.m_from, hit.m_to);
        times[i] = hit.m_hitFraction;
    }
}

void walls_peer_free(walls_peer *peer)
{
    delete peer;
}
