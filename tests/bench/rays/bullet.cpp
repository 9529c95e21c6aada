/* Bullet in double precision with no margins, its default and quicker convex cast, and its tree rebuilt top
 * down. Its own ray test visits every box along the whole ray, so there is also a walk of the same tree that
 * takes the nearer child first and stops at the nearest hit. */
#include <vector>

#include "tests/bench/peers/bullet_shapes.hpp"
#include "tests/bench/rays/scene.h"

namespace
{

/* Bullet's cast passes directions that shrink as it closes in, and with short ones its own capsule's hits
 * land up to metres too far. So they are made unit first. */
struct mended_capsule : btCapsuleShapeZ {
    using btCapsuleShapeZ::btCapsuleShapeZ;

    btVector3 localGetSupportingVertex(const btVector3 &direction) const override
    {
        btVector3 point = btVector3(direction).safeNormalize() * getRadius();
        return point + btVector3(0, 0, direction.z() < 0 ? -getHalfHeight() : getHalfHeight());
    }
};

using closest_hit = btCollisionWorld::ClosestRayResultCallback;

struct waiting_node {
    const btDbvtNode *node;
    double fraction;
};

/* Where the ray enters the node's box, as a fraction of its length; infinite if it does not. */
waiting_node enter(const btDbvtNode *node, const btVector3 &from, const btVector3 &slowness)
{
    btVector3 near = (node->volume.Mins() - from) * slowness;
    btVector3 far = (node->volume.Maxs() - from) * slowness;
    btVector3 first = near;
    first.setMin(far);
    far.setMax(near);
    double entry = btMax(btMax(first.x(), first.y()), btMax(first.z(), 0.0));
    return {node, entry <= btMin(btMin(far.x(), far.y()), far.z()) ? entry : BT_LARGE_FLOAT};
}

} // namespace

struct rays_bullet {
    const rays_scene *scene = nullptr;
    std::vector<std::unique_ptr<btConvexShape>> shapes;
    std::vector<btCollisionObject> bodies;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btNullPairCache no_pairs;
    btDbvtBroadphase tree{&no_pairs};
    btCollisionWorld world{&dispatcher, &tree, &configuration};
    std::vector<waiting_node> stack;

    void walk(const btDbvtNode *root, closest_hit &hit)
    {
        btTransform from(btMatrix3x3::getIdentity(), hit.m_rayFromWorld);
        btTransform to(btMatrix3x3::getIdentity(), hit.m_rayToWorld);
        btVector3 slowness = btVector3(1, 1, 1) / (to.getOrigin() - from.getOrigin());
        stack.push_back({root, 0});
        while (!stack.empty()) {
            waiting_node next = stack.back();
            stack.pop_back();
            while (next.fraction < hit.m_closestHitFraction && next.node->isinternal()) {
                waiting_node a = enter(next.node->childs[0], from.getOrigin(), slowness);
                waiting_node b = enter(next.node->childs[1], from.getOrigin(), slowness);
                next = a.fraction < b.fraction ? a : b;
                const waiting_node &later = a.fraction < b.fraction ? b : a;
                if (later.fraction < hit.m_closestHitFraction) {
                    stack.push_back(later);
                }
            }
            if (next.fraction < hit.m_closestHitFraction) {
                auto *proxy = static_cast<btBroadphaseProxy *>(next.node->data);
                auto *body = static_cast<btCollisionObject *>(proxy->m_clientObject);
                btCollisionWorld::rayTestSingle(from, to, body, body->getCollisionShape(),
                                                body->getWorldTransform(), hit);
            }
        }
    }
};

rays_bullet *rays_bullet_create(const rays_scene *scene)
{
    auto *bullet = new rays_bullet;
    bullet->scene = scene;
    bullet->tree.m_deferedcollide = true;
    for (const cz_shape_def &def : scene->shapes) {
        bullet->shapes.push_back(make_shape<mended_capsule>(def));
    }
    bullet->bodies.resize(scene->body_count);
    for (size_t i = 0; i < scene->body_count; i++) {
        const cz_pose &pose = scene->bodies[i].pose;
        btCollisionObject &body = bullet->bodies[i];
        body.setCollisionShape(bullet->shapes[scene->bodies[i].shape - 1].get());
        body.setWorldTransform(make_transform(pose.position, pose.orientation));
        bullet->world.addCollisionObject(&body);
    }
    bullet->tree.optimize();
    return bullet;
}

void rays_bullet_free(rays_bullet *bullet)
{
    delete bullet;
}

void rays_bullet_cast(rays_bullet *bullet, bool tuned, rays_answer *answers)
{
    const rays_scene &scene = *bullet->scene;
    for (size_t i = 0; i < scene.ray_count; i++) {
        btVector3 from = vector_at(scene.origins + 3 * i);
        closest_hit hit(from, from + vector_at(scene.directions + 3 * i) * scene.length);
        if (tuned) {
            bullet->walk(bullet->tree.m_sets[btDbvtBroadphase::DYNAMIC_SET].m_root, hit);
        } else {
            bullet->world.rayTest(hit.m_rayFromWorld, hit.m_rayToWorld, hit);
        }
        answers[i].body = 0;
        if (hit.hasHit()) {
            const btVector3 &point = hit.m_hitPointWorld;
            const btVector3 &normal = hit.m_hitNormalWorld;
            answers[i] = {static_cast<cz_id>(hit.m_collisionObject - bullet->bodies.data()) + 1,
                          hit.m_closestHitFraction * scene.length,
                          {point.x(), point.y(), point.z()},
                          {normal.x(), normal.y(), normal.z()}};
        }
    }
}
