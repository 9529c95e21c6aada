/* Bullet has two worlds for soft bodies, which are the ways: `classic` moves positions, and `deformable` has
 * explicit springs. Each gets the self-collision that it offers, which is only for bodies with faces. */
#include <BulletSoftBody/btDeformableMultiBodyDynamicsWorld.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/bench/thin/engine.h"

struct thin_engine {
    thin_stage *stage = nullptr;
    int substeps = 1;
    btSoftBodyRigidBodyCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver classic_solver;
    btDeformableBodySolver body_solver;
    btDeformableMultiBodyConstraintSolver deformable_solver;
    btTriangleMesh triangles;
    std::unique_ptr<btCollisionShape> shape;
    std::unique_ptr<btRigidBody> obstacle;
    std::unique_ptr<btSoftBody> body;
    std::vector<std::unique_ptr<btDeformableLagrangianForce>> forces;
    std::unique_ptr<btDiscreteDynamicsWorld> world;
};

namespace
{

constexpr int POSITION_ITERATIONS = 20;

/* With its implicit integrator these cloths fly apart. */
constexpr int EXPLICIT_SUBSTEPS = 2;

btVector3 vector_of(const double *xyz)
{
    return {xyz[0], xyz[1], xyz[2]};
}

btSoftBody *weave(thin_engine &engine, btSoftBodyWorldInfo &info)
{
    const thin_stage &stage = *engine.stage;
    info.m_gravity = {0, 0, stage.gravity};
    info.m_sparsesdf.setDefaultVoxelsz(2 * stage.radius);
    std::vector<btVector3> positions;
    std::vector<btScalar> masses;
    for (size_t i = 0; i < stage.point_count; i++) {
        positions.push_back(vector_of(stage.points[i].position));
        masses.push_back(stage.points[i].mass);
    }
    engine.body = std::make_unique<btSoftBody>(&info, int(positions.size()), positions.data(), masses.data());
    btSoftBody *body = engine.body.get();
    for (size_t i = 0; i < stage.point_count; i++) {
        btSoftBody::Node &node = body->m_nodes[int(i)];
        node.m_v = node.m_vn = vector_of(stage.points[i].velocity);
    }
    for (size_t i = 0; i < stage.link_count; i++) {
        body->appendLink(int(stage.links[i][0]), int(stage.links[i][1]));
    }
    for (size_t i = 0; i < stage.face_count; i++) {
        body->appendFace(int(stage.faces[i][0]), int(stage.faces[i][1]), int(stage.faces[i][2]));
    }
    body->getCollisionShape()->setMargin(stage.radius);
    body->setActivationState(DISABLE_DEACTIVATION);
    body->m_cfg.kDF = stage.friction;
    body->m_cfg.kKHR = body->m_cfg.kCHR = 1;
    return body;
}

void open_classic(thin_engine &engine)
{
    auto *world = new btSoftRigidDynamicsWorld(&engine.dispatcher, &engine.broadphase, &engine.classic_solver,
                                               &engine.configuration);
    engine.world.reset(world);
    btSoftBody *body = weave(engine, world->getWorldInfo());
    body->m_cfg.piterations = POSITION_ITERATIONS;
    body->m_cfg.kDP = engine.stage->drag * engine.stage->step;
    if (engine.stage->face_count) {
        body->m_cfg.collisions |= btSoftBody::fCollision::CL_SS | btSoftBody::fCollision::CL_SELF;
        body->generateClusters(0);
    }
    world->addSoftBody(body);
}

void open_deformable(thin_engine &engine)
{
    const thin_stage &stage = *engine.stage;
    engine.deformable_solver.setDeformableSolver(&engine.body_solver);
    auto *world = new btDeformableMultiBodyDynamicsWorld(&engine.dispatcher, &engine.broadphase,
                                                         &engine.deformable_solver, &engine.configuration,
                                                         &engine.body_solver);
    engine.world.reset(world);
    btSoftBody *body = weave(engine, world->getWorldInfo());
    body->m_cfg.collisions =
        btSoftBody::fCollision::SDF_RD | btSoftBody::fCollision::SDF_RDN | btSoftBody::fCollision::VF_DD;
    body->setSpringStiffness(stage.stiffness);
    body->m_cfg.drag = stage.drag * stage.step / EXPLICIT_SUBSTEPS;
    body->setSelfCollision(stage.face_count > 0);
    world->addSoftBody(body);
    engine.forces.push_back(
        std::make_unique<btDeformableMassSpringForce>(stage.stiffness, stage.damping * stage.stiffness));
    engine.forces.push_back(std::make_unique<btDeformableGravityForce>(btVector3(0, 0, stage.gravity)));
    for (const auto &force : engine.forces) {
        world->addForce(body, force.get());
    }
    engine.substeps = EXPLICIT_SUBSTEPS;
}

/* The floor is a box, since a soft body's distance field is only of convex shapes. */
void add_obstacle(thin_engine &engine)
{
    const thin_stage &stage = *engine.stage;
    btTransform place = btTransform::getIdentity();
    if (stage.floor) {
        engine.shape = std::make_unique<btBoxShape>(btVector3(10, 10, 1));
        place.setOrigin({0, 0, -1});
    } else if (stage.obstacle_count) {
        for (size_t i = 0; i < stage.obstacle_count; i++) {
            const auto &corners = stage.obstacle[i];
            engine.triangles.addTriangle(vector_of(corners[0]), vector_of(corners[1]), vector_of(corners[2]));
        }
        engine.shape = std::make_unique<btBvhTriangleMeshShape>(&engine.triangles, true);
    } else {
        return;
    }
    engine.shape->setMargin(0);
    engine.obstacle = std::make_unique<btRigidBody>(0, nullptr, engine.shape.get());
    engine.obstacle->setWorldTransform(place);
    engine.obstacle->setFriction(1);
    engine.world->addRigidBody(engine.obstacle.get());
}

} // namespace

thin_engine *thin_engine_open(thin_stage *stage, const char *way)
{
    bool classic = std::string(way) == "classic";
    if (!classic && std::string(way) != "deformable") {
        bench_fail("unknown way '%s'; expected classic or deformable", way);
    }
    auto *engine = new thin_engine;
    engine->stage = stage;
    (classic ? open_classic : open_deformable)(*engine);
    engine->world->setGravity({0, 0, stage->gravity});
    add_obstacle(*engine);
    return engine;
}

void thin_engine_step(thin_engine *engine)
{
    for (int i = 0; i < engine->substeps; i++) {
        engine->world->stepSimulation(engine->stage->step / engine->substeps, 0);
    }
}

void thin_engine_read_positions(thin_engine *engine)
{
    for (size_t i = 0; i < engine->stage->point_count; i++) {
        std::copy_n(engine->body->m_nodes[int(i)].m_x.m_floats, 3, engine->stage->points[i].position);
    }
}

void thin_engine_close(thin_engine *engine)
{
    engine->world->removeCollisionObject(engine->body.get());
    delete engine;
}
