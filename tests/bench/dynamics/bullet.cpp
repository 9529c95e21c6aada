/* Bullet's btDiscreteDynamicsWorld in double precision, with its default solver and ten iterations. The rest
 * is set for speed on this scene: sweep and prune in place of its tree, a contact threshold that suits small
 * bodies, its closed form for a sphere and a box, and bounds that are updated only for bodies that are awake.
 */
#include <BulletCollision/CollisionDispatch/btSphereBoxCollisionAlgorithm.h>
#include <btBulletDynamicsCommon.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "tests/bench/dynamics/engine.h"
#include "tests/bench/peers/bullet_shapes.hpp"

struct dynamics_engine {
    double dt = 0;
    uint32_t substeps = 1;
    std::vector<std::unique_ptr<btCollisionShape>> shapes;
    std::vector<std::unique_ptr<btRigidBody>> bodies;
    btSphereBoxCollisionAlgorithm::CreateFunc sphere_box, box_sphere;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btAxisSweep3 broad_phase{{-50, -50, -5}, {50, 50, 5}, 16384, nullptr, true}; /* with no tree for rays */
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broad_phase, &solver, &configuration};
};

namespace
{

/* Bullet rounds a box's edges by its margin, which is 4 cm unless it is set. */
constexpr double BOX_MARGIN = 1e-4;

/* Bounds grow by this. The default, 2 cm, is for bodies of about a metre. */
constexpr double CONTACT_THRESHOLD = 2e-3;

std::unique_ptr<btCollisionShape> make_solid(const cz_shape_def &def)
{
    if (def.type == CZ_SHAPE_SPHERE) {
        return std::make_unique<btSphereShape>(def.radius);
    }
    if (def.type != CZ_SHAPE_BOX) {
        bench_fail("the driver has only spheres and boxes");
    }
    auto box = std::make_unique<btBoxShape>(vector_at(def.size) / 2);
    box->setMargin(BOX_MARGIN);
    return box;
}

double mass_of(const cz_body_def &body, const cz_shape_def &shape)
{
    double volume = shape.type == CZ_SHAPE_SPHERE ? 4 * M_PI / 3 * std::pow(shape.radius, 3)
                                                  : shape.size[0] * shape.size[1] * shape.size[2];
    return body.motion != CZ_MOTION_DYNAMIC ? 0 : body.mass > 0 ? body.mass : body.density * volume;
}

std::unique_ptr<btRigidBody> make_body(const cz_body_def &def, double mass, btCollisionShape *shape)
{
    if (def.motion == CZ_MOTION_KINEMATIC || def.restitution > 0) {
        bench_fail("the driver has no kinematic bodies and no restitution");
    }
    btVector3 inertia(0, 0, 0);
    shape->calculateLocalInertia(mass, inertia);
    btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, shape, inertia);
    const double *q = def.pose.orientation;
    info.m_startWorldTransform =
        btTransform(btQuaternion(q[0], q[1], q[2], q[3]).normalized(), vector_at(def.pose.position));
    info.m_friction = std::sqrt(def.friction); /* a pair uses the product */
    auto body = std::make_unique<btRigidBody>(info);
    body->setLinearVelocity(vector_at(def.velocity));
    body->setAngularVelocity(vector_at(def.angular_velocity));
    return body;
}

} // namespace

const char *bench_engine_version(void)
{
    return bullet_version();
}

dynamics_engine *dynamics_engine_open(const cz_scene *scene, bool sleep, uint32_t substeps)
{
    gContactBreakingThreshold = CONTACT_THRESHOLD;
    auto engine = std::make_unique<dynamics_engine>();
    engine->dt = cz_scene_world(scene)->dt;
    engine->substeps = std::max(substeps, 1U);
    engine->box_sphere.m_swapped = true;
    engine->dispatcher.registerCollisionCreateFunc(SPHERE_SHAPE_PROXYTYPE, BOX_SHAPE_PROXYTYPE,
                                                   &engine->sphere_box);
    engine->dispatcher.registerCollisionCreateFunc(BOX_SHAPE_PROXYTYPE, SPHERE_SHAPE_PROXYTYPE,
                                                   &engine->box_sphere);
    engine->world.setForceUpdateAllAabbs(false);
    engine->world.setGravity(vector_at(cz_scene_world(scene)->gravity));
    for (size_t i = 0; i < cz_scene_shape_count(scene); i++) {
        engine->shapes.push_back(make_solid(*cz_scene_shape(scene, i)));
    }
    for (size_t i = 0; i < cz_scene_body_count(scene); i++) {
        const cz_body_def &def = *cz_scene_body(scene, i);
        double mass = mass_of(def, *cz_scene_shape(scene, def.shape - 1));
        engine->bodies.push_back(make_body(def, mass, engine->shapes[def.shape - 1].get()));
        if (!sleep && mass > 0) {
            engine->bodies.back()->setActivationState(DISABLE_DEACTIVATION);
        }
        engine->world.addRigidBody(engine->bodies.back().get());
    }
    return engine.release();
}

void dynamics_engine_step(dynamics_engine *engine)
{
    for (uint32_t i = 0; i < engine->substeps; i++) {
        engine->world.stepSimulation(engine->dt / engine->substeps,
                                     0); /* 0: exactly one step of that length */
    }
}

void dynamics_engine_read(dynamics_engine *engine, dynamics_body *bodies)
{
    for (const auto &body : engine->bodies) {
        btVector3 at = body->getWorldTransform().getOrigin();
        btQuaternion turn = body->getOrientation();
        btVector3 velocity = body->getLinearVelocity();
        *bodies++ = {{{at.x(), at.y(), at.z()}, {turn.x(), turn.y(), turn.z(), turn.w()}},
                     {velocity.x(), velocity.y(), velocity.z()},
                     !body->isActive()};
    }
}

void dynamics_engine_close(dynamics_engine *engine)
{
    delete engine;
}
