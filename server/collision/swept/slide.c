/* Conservative advancement (Mirtich, 1996). For convex bodies that do not turn, the signed distance is convex
 * in the travel, so this is Newton's method from the safe side: each step goes as far as the plane between
 * the bodies proves to be clear. It aims first at touching, and then at a depth that tells a hit from a
 * graze. */
#include "server/collision/swept/slide.h"

#include "server/collision/classes.h"
#include "server/collision/compound/compound.h"
#include "server/collision/mesh/queries.h"

/* In tolerances. A distance is good to a fifth of one, so it can always get under TOUCHING. */
#define TOUCHING 0.25
#define AIMED_DEPTH 2

/* A normal that has turned right round, to this cosine, means that a body with no thickness was crossed. */
#define CROSSED (-0.999)

/* At an edge, a touch has a fan of normals. One that strays further than this cosine from the plane that
 * stopped the shape gives way to that plane's. */
#define SAME_SIDE 0.99

/* A tangent approach quarters the gap with each step, and 2^-200 is past any ratio of sizes. */
#define MOST_STEPS 100

static cz_hit hit_at(double travel, const cz_distance *now, cz_vec3 normal)
{
    return (cz_hit){.distance = travel,
                    .point = now->on_b,
                    .normal = cz_neg(normal),
                    .feature = now->features[1],
                    .converged = now->converged};
}

bool cz_slide_hits(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                   cz_effort *effort)
{
    if (cz_geometry_part_count(slide->shape) || cz_geometry_part_count(body)) {
        return cz_compound_slide(slide, body, pose, hit, effort);
    }
    if (body->mesh ? slide->shape->class == CZ_CLASS_CONVEX || slide->shape->class == CZ_CLASS_MESH
                   : body->class == CZ_CLASS_CONVEX && slide->shape->class == CZ_CLASS_MESH) {
        return cz_mesh_slide(slide, body, pose, hit, effort);
    }
    cz_pose place = slide->start;
    cz_pair_hint hint = {0};
    cz_vec3 before = {0}; /* the last step's normal */
    cz_distance now;
    double travel = 0;
    bool touched = false;
    for (int step = 0; step < MOST_STEPS; step++) {
        if (!cz_pair_distance(slide->shape, &place, body, pose, INFINITY, &hint, &now, effort)) {
            return false;
        }
        double turn = cz_dot(now.normal, before);
        bool sunk = now.distance < -now.tolerance;
        if (!touched && (now.distance <= TOUCHING * now.tolerance || turn < CROSSED)) {
            touched = true;
            *hit = hit_at(travel, &now, step == 0 || turn >= SAME_SIDE ? now.normal : before);
            hit->collides = sunk && step == 0;
        }
        if (sunk || turn < CROSSED) {
            return true;
        }
        double closing = cz_dot(now.normal, slide->direction);
        if (closing <= CZ_LEAST_CLOSING) {
            return false;
        }
        double advance = (now.distance + (touched ? AIMED_DEPTH * now.tolerance : 0)) / closing;
        travel += advance;
        if (travel > slide->length || (!touched && travel > slide->limit)) {
            return false;
        }
        cz_vec3_store(place.position, cz_add_scaled(cz_vec3_load(place.position), slide->direction, advance));
        before = now.normal;
    }
    *hit = touched ? *hit : hit_at(travel, &now, before);
    hit->converged = false;
    return true;
}
