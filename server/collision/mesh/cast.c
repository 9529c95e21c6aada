/* A cast that has a mesh in it is the first of its triangles' casts. Of equal hits, the lowest triangle's is
 * kept. */
#include "server/collision/mesh/meeting.h"
#include "server/collision/mesh/queries.h"
#include "server/collision/mesh/tri_shape.h"

/* The other body slides, in the mesh's frame. */
typedef struct casting {
    cz_meeting meeting;
    cz_slide slide;
    cz_ray ray, back; /* of the sliding box through our tree, and of our box through theirs */
    uint32_t moving;  /* their triangle */
    cz_hit hit;
    uint32_t features[2];
} casting;

static cz_along_routine *const along[2] = CZ_BOTH_BUILDS(cz_mesh_along);

static bool try_triangle(void *context, uint32_t index, const cz_tri *tri)
{
    casting *cast = context;
    cz_mesh_walk *walk = &cast->meeting.walk;
    cz_tri_shape shape;
    cz_hit hit;
    if (cz_slide_hits(&cast->slide, cz_tri_shape_make(&shape, tri, walk->ours->radius), &cz_identity_pose,
                      &hit, &walk->effort) &&
        (hit.distance < cast->hit.distance ||
         (hit.distance == cast->hit.distance &&
          (index != cast->features[0] ? index < cast->features[0] : cast->moving < cast->features[1])))) {
        cast->hit = hit;
        cast->features[0] = index;
        cast->features[1] = cast->moving;
        cast->slide.limit = cast->ray.limit = cast->back.limit = hit.distance;
    }
    return !cz_meeting_is_spent(&cast->meeting);
}

/* A box of another frame. Its centre is the ray's origin. */
static cz_obb box_of(const cz_mat3 *rotation, bool inverse, cz_vec3 half)
{
    cz_obb box = {.half = {(float)half.x, (float)half.y, (float)half.z}};
    for (int i = 0; i < 3; i++) {
        cz_vec3 axis = inverse ? rotation->row[i] : cz_rotate(rotation, (cz_vec3){i == 0, i == 1, i == 2});
        box.axes[i][0] = (float)axis.x;
        box.axes[i][1] = (float)axis.y;
        box.axes[i][2] = (float)axis.z;
    }
    return box;
}

static bool cast_convex(casting *cast, const cz_geometry *shape)
{
    cz_meeting *meeting = &cast->meeting;
    cz_mesh_walk *walk = &meeting->walk;
    cz_obb box = box_of(&walk->rotation, false, shape->convex.half);
    cast->slide.shape = shape;
    cast->ray.origin =
        cz_add(cz_rotate(&walk->rotation, shape->convex.centre), cz_vec3_load(meeting->pose.position));
    return along[cz_simd_enabled()](walk->ours, &cast->ray, &box, meeting->radii + 2 * meeting->tolerance,
                                    try_triangle, cast, &walk->effort);
}

static bool cast_triangle(void *context, uint32_t index, const cz_tri *tri)
{
    casting *cast = context;
    cz_tri_shape shape;
    cast->moving = index;
    return cast_convex(cast, cz_tri_shape_make(&shape, tri, cast->meeting.walk.theirs->radius));
}

static void cast_mesh(casting *cast)
{
    cz_meeting *meeting = &cast->meeting;
    cz_mesh_walk *walk = &meeting->walk;
    cz_obb box = box_of(&walk->rotation, true, walk->ours->half);
    cast->back = (cz_ray){cz_unrotate(&walk->rotation, cz_sub(walk->ours->centre, walk->shift)),
                          cz_unrotate(&walk->rotation, cz_neg(cast->ray.direction)), cast->ray.limit};
    along[cz_simd_enabled()](walk->theirs, &cast->back, &box, meeting->radii + 2 * meeting->tolerance,
                             cast_triangle, cast, &walk->effort);
}

typedef struct face_search {
    casting *cast;
    cz_spot spot;
    cz_distance *touch;
    double cosine; /* to the first normal */
} face_search;

static bool try_face(void *context, uint32_t index, const cz_tri *tri)
{
    face_search *search = context;
    cz_spot spot = search->spot;
    cz_vec3 face = cz_tri_normal(tri);
    double closing = cz_dot(face, search->cast->slide.direction);
    spot.triangle = index;
    spot.normal = closing < 0 ? face : cz_neg(face);
    double cosine = cz_dot(spot.normal, search->spot.normal);
    bool better = cosine > search->cosine || (cosine == search->cosine && index < search->touch->features[0]);
    if (fabs(closing) > CZ_LEAST_CLOSING && better &&
        cz_length(cz_sub(cz_tri_nearest(tri, spot.point), spot.point)) <= spot.seam &&
        !cz_spot_faces_in(&spot, &search->cast->meeting.walk.effort)) {
        search->cosine = cosine;
        search->touch->normal = spot.normal;
        search->touch->features[0] = index;
    }
    return true;
}

/* A touch at an inner edge has a fan of normals. One that the surface lacks gives way to the nearest face's.
 */
static cz_distance touch_of(casting *cast)
{
    const cz_hit *hit = &cast->hit;
    cz_distance touch = {.normal = hit->normal,
                         .on_a = hit->point,
                         .on_b = hit->point,
                         .features = {cast->features[0], cast->features[1]},
                         .converged = hit->converged};
    if (!cz_meeting_is_true(&cast->meeting, &touch)) {
        face_search search = {cast, cz_meeting_spot(&cast->meeting, &touch, 0), &touch, -INFINITY};
        cz_vec3 room = {search.spot.seam, search.spot.seam, search.spot.seam};
        cz_mesh_near(search.spot.mesh, cz_sub(search.spot.point, room), cz_add(search.spot.point, room),
                     try_face, &search, &cast->meeting.walk.effort);
    }
    return touch;
}

/* `standing` is a mesh. The touch is from it to the shape, where that has come to. */
static bool find_touch(const cz_slide *slide, const cz_geometry *standing, const cz_pose *pose,
                       cz_distance *touch, cz_effort *effort)
{
    casting cast = {.moving = CZ_NO_FEATURE, .hit.distance = INFINITY};
    cz_meeting *meeting = &cast.meeting;
    cz_meeting_init(meeting, standing, pose, slide->shape, &slide->start);
    cast.ray = (cz_ray){.direction = cz_unrotate(&meeting->to_world, slide->direction),
                        .limit = cz_lesser(slide->length, slide->limit)};
    cast.slide = (cz_slide){NULL, meeting->pose, cast.ray.direction, slide->length, slide->limit};
    if (meeting->walk.theirs) {
        cast_mesh(&cast);
    } else {
        cast_convex(&cast, slide->shape);
    }
    bool spent = cz_meeting_is_spent(meeting);
    if (spent && cast.hit.distance == INFINITY) {
        cast.hit = (cz_hit){.point = meeting->walk.shift, .normal = cz_neg(cast.ray.direction)};
    }
    bool found = cast.hit.distance < INFINITY;
    if (found) {
        *touch = touch_of(&cast);
        touch->distance = cast.hit.distance;
        cz_meeting_finish(meeting, touch);
    }
    *effort += meeting->walk.effort;
    return found;
}

bool cz_mesh_slide(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                   cz_effort *effort)
{
    cz_distance touch;
    if (cz_pair_distance(body, pose, slide->shape, &slide->start, 0, NULL, &touch, effort) &&
        touch.distance < -touch.tolerance) {
        *hit = (cz_hit){0, touch.on_a, touch.normal, touch.features[0], true, touch.converged};
        return true;
    }
    if (body->mesh) {
        if (!find_touch(slide, body, pose, &touch, effort)) {
            return false;
        }
    } else {
        cz_slide opposite = {body, *pose, cz_neg(slide->direction), slide->length, slide->limit};
        if (!find_touch(&opposite, slide->shape, &slide->start, &touch, effort)) {
            return false;
        }
        cz_distance_flip(&touch);
        touch.on_a = cz_add_scaled(touch.on_a, slide->direction, touch.distance);
    }
    *hit = (cz_hit){touch.distance, touch.on_a, touch.normal, touch.features[0], false, touch.converged};
    return true;
}
