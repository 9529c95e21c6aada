/* FCL in its quick mode: the libccd solver, whose MPR gives an approximate depth. */
#include <fcl/broadphase/broadphase_dynamic_AABB_tree_array.h>
#include <fcl/geometry/shape/utility.h>
#include <fcl/narrowphase/collision.h>

#include "tests/bench/crowd/peer.hpp"

namespace
{

/* With no faces, FCL searches every vertex, as it does for any hull of up to 32. */
std::shared_ptr<fcl::Convexd> make_hull(const cz_shape_def &def)
{
    auto points = std::make_shared<std::vector<fcl::Vector3d>>();
    for (size_t i = 0; i < def.vertex_count; i++) {
        points->emplace_back(&def.vertices[3 * i]);
    }
    return std::make_shared<fcl::Convexd>(points, 0, std::make_shared<std::vector<int>>());
}

std::shared_ptr<fcl::CollisionGeometryd> make_shape(const cz_shape_def &def)
{
    switch (def.type) {
    case CZ_SHAPE_SPHERE:
        return std::make_shared<fcl::Sphered>(def.radius);
    case CZ_SHAPE_BOX:
        return std::make_shared<fcl::Boxd>(def.size[0], def.size[1], def.size[2]);
    case CZ_SHAPE_CAPSULE:
        return std::make_shared<fcl::Capsuled>(def.radius, def.length);
    case CZ_SHAPE_CYLINDER:
        return std::make_shared<fcl::Cylinderd>(def.radius, def.length);
    case CZ_SHAPE_CONE:
        return std::make_shared<fcl::Coned>(def.radius, def.length);
    case CZ_SHAPE_CONVEX:
        return make_hull(def);
    default:
        crowd_fail("the driver lacks one of the scene's shapes");
    }
}

struct fitted_body : fcl::CollisionObjectd {
    using fcl::CollisionObjectd::CollisionObjectd;

    template <typename Shape> void fit_box()
    {
        fcl::computeBV(static_cast<const Shape &>(*cgeom), t, aabb);
    }

    /* FCL's computeAABB boxes the bounding sphere. Its boxes for each kind of shape pass fewer pairs. */
    void fit_box(cz_shape_type type)
    {
        switch (type) {
        case CZ_SHAPE_SPHERE:
            return fit_box<fcl::Sphered>();
        case CZ_SHAPE_BOX:
            return fit_box<fcl::Boxd>();
        case CZ_SHAPE_CAPSULE:
            return fit_box<fcl::Capsuled>();
        case CZ_SHAPE_CYLINDER:
            return fit_box<fcl::Cylinderd>();
        case CZ_SHAPE_CONE:
            return fit_box<fcl::Coned>();
        case CZ_SHAPE_CONVEX:
            return fit_box<fcl::Convexd>();
        default:
            return computeAABB();
        }
    }
};

} // namespace

struct crowd_engine {
    const crowd_scene *scene = nullptr;
    std::vector<fitted_body> bodies;
    fcl::DynamicAABBTreeCollisionManager_Array<double> tree;
    fcl::CollisionRequestd request;
    fcl::CollisionResultd result;
    peer_contacts contacts;

    void place_bodies()
    {
        for (size_t i = 0; i < bodies.size(); i++) {
            bodies[i].setTransform(fcl::Quaterniond(&scene->orientations[4 * i]),
                                   fcl::Vector3d(&scene->positions[3 * i]));
            bodies[i].fit_box(scene->shapes[i % CROWD_SHAPES].type);
        }
    }

    size_t index_of(const fcl::CollisionObjectd *body) const
    {
        return static_cast<const fitted_body *>(body) - bodies.data();
    }

    static bool collide(fcl::CollisionObjectd *a, fcl::CollisionObjectd *b, void *context)
    {
        auto &engine = *static_cast<crowd_engine *>(context);
        engine.result.clear();
        if (fcl::collide(a, b, engine.request, engine.result) > 0) {
            const fcl::Contactd &contact = engine.result.getContact(0);
            engine.contacts.add(engine.index_of(a), engine.index_of(b), contact.penetration_depth,
                                contact.normal, contact.pos);
        }
        return false;
    }
};

const char *crowd_engine_version()
{
    return FCL_VERSION;
}

crowd_engine *crowd_engine_open(const crowd_scene *scene)
{
    auto *engine = new crowd_engine;
    engine->scene = scene;
    engine->request.enable_contact = true;
    engine->request.gjk_solver_type = fcl::GST_LIBCCD;

    std::vector<std::shared_ptr<fcl::CollisionGeometryd>> shapes;
    for (const cz_shape_def &def : scene->shapes) {
        shapes.push_back(make_shape(def));
    }
    std::vector<fcl::CollisionObjectd *> pointers;
    engine->bodies.reserve(scene->count);
    for (size_t i = 0; i < scene->count; i++) {
        pointers.push_back(&engine->bodies.emplace_back(shapes[i % CROWD_SHAPES]));
    }
    engine->place_bodies();
    engine->tree.registerObjects(pointers);
    engine->tree.setup();
    return engine;
}

void crowd_engine_tick(crowd_engine *engine)
{
    engine->contacts.clear();
    engine->place_bodies();
    engine->tree.update();
    engine->tree.collide(engine, crowd_engine::collide);
}

void crowd_engine_contacts(const crowd_engine *engine, crowd_visit *visit, void *context)
{
    engine->contacts.each(visit, context);
}

void crowd_engine_close(crowd_engine *engine)
{
    delete engine;
}
