/* FCL with its libccd solver. `collide` is its quick mode, whose MPR gives an approximate depth. */
#include <fcl/broadphase/broadphase_dynamic_AABB_tree_array.h>
#include <fcl/geometry/shape/utility.h>
#include <fcl/narrowphase/collision.h>
#include <fcl/narrowphase/distance.h>

#include "tests/bench/peers/primitives.hpp"
#include "tests/bench/peers/refit_crowd.hpp"

namespace
{

bool is_face(const std::vector<fcl::Vector3d> &points, int a, int b, int c)
{
    fcl::Vector3d normal = (points[b] - points[a]).cross(points[c] - points[a]);
    for (int i = 0; i < static_cast<int>(points.size()); i++) {
        if (i != a && i != b && i != c && normal.dot(points[i] - points[a]) > 0) {
            return false;
        }
    }
    return true;
}

/* FCL climbs a large hull's edges only if it is given the faces, and cannot find them itself. The vertices
 * are few and no four are in a plane, so trying every three will do. */
std::shared_ptr<fcl::Convexd> make_hull(const cz_shape_def &def)
{
    auto points = make_vertices<fcl::Vector3d>(def);
    auto faces = std::make_shared<std::vector<int>>();
    int count = static_cast<int>(points->size());
    for (int a = 0; a < count; a++) {
        for (int b = a + 1; b < count; b++) {
            for (int c = a + 1; c < count; c++) {
                if (b != c && is_face(*points, a, b, c)) {
                    faces->insert(faces->end(), {3, a, b, c});
                }
            }
        }
    }
    return std::make_shared<fcl::Convexd>(points, faces->size() / 4, faces, true);
}

std::shared_ptr<fcl::CollisionGeometryd> make_shape(const cz_shape_def &def)
{
    if (def.type == CZ_SHAPE_CONVEX) {
        return make_hull(def);
    }
    return make_primitive<fcl::CollisionGeometryd, fcl::Sphered, fcl::Boxd, fcl::Capsuled, fcl::Cylinderd,
                          fcl::Coned>(def);
}

fcl::Transform3d make_transform(const double *position, const double *orientation)
{
    fcl::Transform3d transform(fcl::Quaterniond{orientation});
    transform.translation() = fcl::Vector3d(position);
    return transform;
}

fcl::CollisionRequestd contact_request()
{
    fcl::CollisionRequestd request;
    request.enable_contact = true;
    request.gjk_solver_type = fcl::GST_LIBCCD;
    return request;
}

struct fitted_body : fcl::CollisionObjectd {
    using fcl::CollisionObjectd::CollisionObjectd;

    template <typename Shape> void fit_box()
    {
        fcl::computeBV(static_cast<const Shape &>(*cgeom), t, aabb);
    }

    /* FCL's computeAABB boxes the bounding sphere. Its boxes for each kind of shape pass fewer pairs. */
    void place(const double *position, const double *orientation, cz_shape_type type)
    {
        setTransform(make_transform(position, orientation));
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

struct crowd_engine
    : refit_crowd<fcl::CollisionObjectd, fitted_body, fcl::DynamicAABBTreeCollisionManager_Array<double>> {
    fcl::CollisionRequestd request = contact_request();
    fcl::CollisionResultd result;

    explicit crowd_engine(const crowd_scene *followed) : refit_crowd(followed, make_shape)
    {
    }

    static bool collide(fcl::CollisionObjectd *a, fcl::CollisionObjectd *b, void *context)
    {
        auto &engine = *static_cast<crowd_engine *>(context);
        engine.result.clear();
        if (fcl::collide(a, b, engine.request, engine.result) > 0) {
            const fcl::Contactd &contact = engine.result.getContact(0);
            engine.add_contact(engine.index_of(a), engine.index_of(b), contact.penetration_depth,
                               contact.normal, contact.pos);
        }
        return false;
    }

    void tick()
    {
        refit();
        tree.collide(this, collide);
    }
};

struct query_engine : peer_query<fcl::Transform3d> {
    enum {
        DISTANCE,
        COLLIDE
    };

    std::shared_ptr<fcl::CollisionGeometryd> shape_a, shape_b;
    fcl::DistanceRequestd distance_request;
    fcl::DistanceResultd distance_result;
    fcl::CollisionRequestd collision_request = contact_request();
    fcl::CollisionResultd collision_result;

    explicit query_engine(const query_case &query)
        : peer_query(query, make_transform), shape_a(make_shape(query.shapes[0])),
          shape_b(make_shape(query.shapes[1]))
    {
        distance_request.enable_nearest_points = true;
        distance_request.enable_signed_distance = !apart;
        methods = {"distance", apart ? nullptr : "collide"};
    }

    double distance(size_t method, const fcl::Transform3d &a, const fcl::Transform3d &b)
    {
        if (method == COLLIDE) {
            collision_result.clear();
            bool touch =
                fcl::collide(shape_a.get(), a, shape_b.get(), b, collision_request, collision_result) > 0;
            return touch ? -collision_result.getContact(0).penetration_depth : NAN;
        }
        try {
            distance_result.clear();
            fcl::distance(shape_a.get(), a, shape_b.get(), b, distance_request, distance_result);
            return distance_result.min_distance;
        } catch (const std::exception &) { /* its EPA gives up on some polytopes */
            return NAN;
        }
    }
};

const char *bench_engine_version()
{
    return FCL_VERSION;
}

#include "tests/bench/peers/entry_points.hpp"
