/* The distance of a triangle that deforms from another, or from a convex shape, as time goes by. Along a
 * fixed direction the farthest of three corners that go in straight lines stays under its chord. */
#include "server/collision/mesh/soft.h"
#include "server/collision/mesh/soft_pieces.h"
#include "server/collision/mesh/tri_shape.h"

enum {
    /* A crossing takes about five, and its depth a few dozen. */
    MOST_LOOKS = 512
};

static cz_tri way_of(const cz_drifter *side)
{
    const cz_tri *ends = side->ends;
    return (cz_tri){{cz_sub(ends[1].at[0], ends[0].at[0]), cz_sub(ends[1].at[1], ends[0].at[1]),
                     cz_sub(ends[1].at[2], ends[0].at[2])}};
}

static cz_vec3 shift_of(const cz_path *path)
{
    return cz_sub(cz_path_pivot(path, &path->end), cz_path_pivot(path, &path->start));
}

/* Where one side is at a glance. */
typedef struct stance {
    cz_tri tri;
    cz_pose pose;
} stance;

static cz_distance measure(const cz_drift *drift, const stance *stances)
{
    const cz_drifter *const *sides = drift->sides;
    cz_distance found = {0};
    if (!sides[0]->convex && !sides[1]->convex) {
        cz_contact contact = {0};
        cz_tris_contact(&stances[0].tri, sides[0]->radius, &stances[1].tri, sides[1]->radius, INFINITY,
                        &contact);
        return cz_distance_of_contact(&contact, CZ_NO_FEATURE, CZ_NO_FEATURE);
    }
    int flat = sides[0]->convex != NULL;
    cz_tri_shape shape;
    const cz_geometry *geometries[2];
    geometries[flat] = cz_tri_shape_make(&shape, &stances[flat].tri, sides[flat]->radius);
    geometries[!flat] = sides[!flat]->convex->geometry;
    cz_pair_distance(geometries[0], &stances[0].pose, geometries[1], &stances[1].pose, INFINITY, NULL, &found,
                     &(cz_effort){0});
    return found;
}

/* Takes off the glance's rates how fast a side advances along `towards`. */
static void advance(const cz_drift *drift, const cz_drifter *side, const stance *now, cz_vec3 towards,
                    cz_vec3 witness, cz_glance *glance)
{
    double time = glance->at.time;
    if (side->convex) {
        const cz_path *path = &side->convex->path;
        double speed = cz_dot(shift_of(path), towards);
        cz_vec3 across = cz_cross(towards, path->turn);
        double swing = cz_length(across) * side->lever;
        glance->slope -= speed + cz_dot(across, cz_sub(witness, cz_path_pivot(path, &now->pose)));
        glance->ahead -= swing + speed;
        glance->behind -= swing - speed;
        return;
    }
    cz_tri way = way_of(side);
    double top = cz_tri_high(&now->tri, towards);
    glance->slope -= cz_dot(cz_tri_blend(&now->tri, witness, &way), towards) / (drift->to - drift->from);
    glance->ahead -= time < drift->to ? (cz_tri_high(&side->ends[1], towards) - top) / (drift->to - time) : 0;
    glance->behind -=
        time > drift->from ? (cz_tri_high(&side->ends[0], towards) - top) / (time - drift->from) : 0;
}

static void look(cz_approach *approach, double time, cz_glance *glance)
{
    const cz_drift *drift = (const cz_drift *)approach;
    double share = (time - drift->from) / (drift->to - drift->from);
    stance stances[2];
    for (int i = 0; i < 2; i++) {
        const cz_drifter *side = drift->sides[i];
        stances[i].pose = side->convex ? cz_path_at(&side->convex->path, time) : cz_identity_pose;
        stances[i].tri = cz_tri_between(&side->ends[0], &side->ends[1], share);
    }
    *glance = (cz_glance){.at = {time, measure(drift, stances)}};
    cz_distance *found = &glance->at.contact;
    found->tolerance += drift->duel.rounding;
    advance(drift, drift->sides[0], &stances[0], found->normal, found->on_a, glance);
    advance(drift, drift->sides[1], &stances[1], cz_neg(found->normal), found->on_b, glance);
}

static double bend(const cz_approach *approach, const cz_glance *first, const cz_glance *second)
{
    const cz_drift *drift = (const cz_drift *)approach;
    double span = second->at.time - first->at.time;
    cz_vec3 change = cz_sub(second->at.contact.normal, first->at.contact.normal);
    double most = 0;
    for (int i = 0; i < 2; i++) {
        const cz_drifter *side = drift->sides[i];
        cz_vec3 along = i ? change : cz_neg(change);
        if (side->convex) {
            double angle = cz_length(side->convex->path.turn) * span;
            most += 2 * span * cz_dot(shift_of(&side->convex->path), along) +
                    angle * side->lever * (2 * cz_length(change) + angle);
        } else {
            cz_tri way = way_of(side);
            most += 2 * span * cz_tri_high(&way, along) / (drift->to - drift->from);
        }
    }
    return most;
}

void cz_drift_init(cz_drift *drift, const cz_drifter *a, const cz_drifter *b, double from, double to)
{
    double place = 0;
    for (int i = 0; i < 4; i++) {
        const cz_drifter *side = i / 2 ? b : a;
        const cz_path *path = side->convex ? &side->convex->path : NULL;
        place = cz_greater(cz_length(path ? cz_vec3_load((i % 2 ? path->end : path->start).position)
                                          : side->ends[i % 2].at[0]),
                           place);
    }
    drift->duel.approach = (cz_approach){look, bend, a->radius + b->radius, MOST_LOOKS};
    drift->duel.rounding = CZ_POSITION_SLACK * place;
    drift->sides[0] = a;
    drift->sides[1] = b;
    drift->from = from;
    drift->to = to;
}
