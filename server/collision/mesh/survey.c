#include "server/collision/mesh/survey.h"

#include "server/base/pose.h"
#include "server/collision/mesh/link.h"
#include "server/collision/mesh/meeting.h"
#include "server/collision/mesh/tri_shape.h"
#include "server/collision/sites.h"

/* A margin of this share of the extent may take in more than can be kept, so the nearest had better come
 * first. */
#define WIDE_MARGIN_SHARE 0.05

enum {
    /* Of a mesh's pairs with itself whose boxes are within the margin. */
    MOST_NEIGHBOURS = 1 << 22,
    MOST_NEIGHBOURS_A_TRIANGLE = 256,
    COLLAPSED_TOUCHES = 32, /* what a touch costs where a triangle has no area */
    TRIANGLES_EFFORT = 8
};

cz_pose cz_pose_within(const cz_pose *pose, const cz_pose *other)
{
    const double *q = pose->orientation;
    cz_mat3 rotation = cz_mat3_of_quaternion(q);
    cz_pose seen;
    cz_quaternion_multiply((const double[]){-q[0], -q[1], -q[2], q[3]}, other->orientation, seen.orientation);
    cz_vec3_store(seen.position, cz_unrotate(&rotation, cz_sub(cz_vec3_load(other->position),
                                                               cz_vec3_load(pose->position))));
    return seen;
}

static bool is_of_itself(const cz_survey *survey)
{
    return survey->other->class == CZ_CLASS_DEFORMED && survey->other->soft == survey->soft;
}

static bool is_spent(const cz_survey *survey)
{
    return survey->touches < 0 || survey->neighbours < 0;
}

/* The limit never falls below what the allowances count, so that they come out the same in any order. */
void cz_survey_review(cz_survey *survey)
{
    bool ends = survey->out_of_memory || (is_spent(survey) && !survey->in_order);
    double reach = is_of_itself(survey) ? survey->margin : survey->bound;
    survey->walk.limit = ends ? -INFINITY : cz_greater(reach, 0) * (1 + CZ_DIAMETER_SLACK) + survey->slack;
}

static bool comes_before(const cz_contact *contact, uint32_t ours, uint32_t theirs, const cz_site *site)
{
    if (contact->distance != site->contact.distance) {
        return contact->distance < site->contact.distance;
    }
    return ours != site->features[0][0] ? ours < site->features[0][0] : theirs < site->features[0][1];
}

/* In touches. */
static int cost_of(const cz_survey *survey, const cz_contact *contact, uint32_t ours, uint32_t theirs)
{
    const cz_mesh *meshes[2] = {&survey->soft->view, survey->other->mesh};
    if (theirs == CZ_NO_FEATURE || contact->distance > survey->slack / 2) {
        return 0;
    }
    if (fabs(contact->distance + meshes[0]->radius + meshes[1]->radius) > contact->tolerance) {
        return 1;
    }
    cz_tri tris[2] = {cz_mesh_triangle(meshes[0], ours), cz_mesh_triangle(meshes[1], theirs)};
    return cz_tri_frame_of(&tris[0]).width2 > 0 && cz_tri_frame_of(&tris[1]).width2 > 0 ? 1
                                                                                        : COLLAPSED_TOUCHES;
}

void cz_survey_offer(cz_survey *survey, const cz_contact *contact, uint32_t ours, uint32_t theirs)
{
    cz_sites *sites = survey->sites;
    survey->touches -= cost_of(survey, contact, ours, theirs);
    if (contact->distance > survey->margin) {
        cz_survey_review(survey);
        return;
    }
    survey->deepest = cz_lesser(contact->distance, survey->deepest);
    if (sites && contact->distance <= survey->bound) {
        survey->out_of_memory |= !cz_sites_add_contact(sites, contact, ours, theirs);
        survey->bound = sites->cut ? sites->list.items[CZ_MAX_SITES - 1].contact.distance : survey->bound;
    } else if (!sites && (!survey->found || comes_before(contact, ours, theirs, &survey->least))) {
        survey->least = (cz_site){*contact, {{ours, theirs}}};
        survey->bound = contact->distance;
    }
    survey->found = true;
    cz_survey_review(survey);
}

void cz_survey_triangles(cz_pair_walk *walk, uint32_t ours, uint32_t theirs)
{
    cz_survey *survey = (cz_survey *)walk;
    const cz_geometry *other = survey->other;
    cz_tri a = cz_soft_triangle(survey->soft, ours);
    cz_tri b = cz_mesh_triangle(other->mesh, theirs);
    b = cz_tri_moved(&b, &survey->rotation, cz_vec3_load(survey->pose.position));
    double radius_a = survey->soft->rest->radius;
    double radius_b = other->mesh->radius;
    survey->effort += TRIANGLES_EFFORT;
    if (cz_is_link(&survey->soft->rest->triangles[ours]) &&
        cz_link_clears(a.at[0], a.at[1], &b, survey->margin + radius_a + radius_b + 2 * survey->slack)) {
        return;
    }
    cz_contact contact;
    if (cz_crossing_contact()(&a, radius_a, &b, radius_b, cz_greater(survey->margin, survey->slack / 2),
                              &contact)) {
        cz_survey_offer(survey, &contact, ours, theirs);
    }
}

void cz_soft_mesh_pairs(const cz_soft *soft, const cz_mesh *mesh, const cz_mat3 *rotation, cz_vec3 shift,
                        cz_pair_walk *walk)
{
    static cz_mixed_routine *const builds[2] = CZ_BOTH_BUILDS(cz_mixed_pairs);
    builds[cz_simd_enabled()](soft, mesh, rotation, &shift, walk);
}

/* One of our triangles against all of the other's. */
typedef struct probe {
    cz_bvh_walk walk;
    cz_survey *survey;
    uint32_t ours;
} probe;

static void visit_in_order(cz_bvh_walk *walk, uint32_t theirs)
{
    const probe *one = (const probe *)walk;
    cz_pair_walk *pairs = &one->survey->walk;
    if (!is_of_itself(one->survey) || theirs > one->ours) {
        pairs->visit(pairs, one->ours, theirs);
        walk->limit = pairs->limit;
    }
}

static bool visit_rigid_in_order(void *context, uint32_t theirs, const cz_tri *tri)
{
    (void)tri;
    visit_in_order(context, theirs);
    return ((const probe *)context)->walk.limit >= 0;
}

static void survey_one_triangle(cz_survey *survey, uint32_t ours)
{
    const cz_geometry *other = survey->other;
    cz_mat3 back = cz_mat3_transposed(&survey->rotation);
    cz_tri tri = cz_soft_triangle(survey->soft, ours);
    tri = cz_tri_moved(&tri, &back, cz_neg(cz_rotate(&back, cz_vec3_load(survey->pose.position))));
    cz_vec3 low = cz_tri_low_corner(&tri);
    cz_vec3 high = cz_tri_high_corner(&tri);
    double radius = survey->soft->rest->radius;
    probe one = {
        .walk = {.visit = visit_in_order, .limit = survey->walk.limit}, .survey = survey, .ours = ours};
    if (other->class == CZ_CLASS_DEFORMED) {
        cz_finder_near(&other->soft->finder, cz_soft_span(other->soft, low, high, radius), &one.walk);
        return;
    }
    double reach = survey->walk.limit + radius + other->mesh->radius;
    cz_vec3 room = {reach, reach, reach};
    cz_mesh_near(other->mesh, cz_sub(low, room), cz_add(high, room), visit_rigid_in_order, &one,
                 &survey->effort);
}

static void start_over(cz_survey *survey, int64_t touches, int64_t neighbours)
{
    survey->bound = survey->margin;
    survey->found = false;
    survey->touches = touches;
    survey->neighbours = neighbours;
    cz_survey_review(survey);
}

/* What the first triangles touch is the same whatever the finders are like. It is marked as not converged,
 * and errs towards contact. */
static void survey_in_order(cz_survey *survey)
{
    cz_sites *sites = survey->sites;
    if (sites) {
        cz_sites_clear(sites);
    }
    survey->in_order = true;
    start_over(survey, CZ_MAX_SITES, MOST_NEIGHBOURS);
    for (uint32_t ours = 0; ours < survey->soft->finder.count && !is_spent(survey) && !survey->out_of_memory;
         ours++) {
        survey_one_triangle(survey, ours);
    }
    if (!survey->found) {
        cz_contact guess = {.distance = 0, .normal = {0, 0, 1}, .point_count = 1};
        cz_vec3 corner = cz_soft_triangle(survey->soft, 0).at[0];
        cz_vec3_store(guess.points[0].a, corner);
        cz_vec3_store(guess.points[0].b, corner);
        cz_survey_offer(survey, &guess, 0, CZ_NO_FEATURE);
    }
    if (sites) {
        sites->cut = true;
    }
}

static void survey_triangles(cz_survey *survey)
{
    const cz_soft *soft = survey->soft;
    const cz_geometry *other = survey->other;
    cz_vec3 shift = cz_vec3_load(survey->pose.position);
    if (is_of_itself(survey)) {
        survey->walk.visit = cz_survey_own_triangles;
        survey->walk.nearest_first = false;
        cz_finder_own_pairs(&soft->finder, &survey->walk);
    } else if (other->class == CZ_CLASS_DEFORMED) {
        shift = cz_sub(cz_add(cz_rotate(&survey->rotation, other->soft->centre), shift), soft->centre);
        cz_finder_pairs(&soft->finder, &other->soft->finder, &survey->rotation, shift, &survey->walk);
    } else {
        cz_soft_mesh_pairs(soft, other->mesh, &survey->rotation, shift, &survey->walk);
    }
    if (is_spent(survey) && !survey->out_of_memory) {
        survey_in_order(survey);
    }
}

static double larger_diameter(const cz_geometry *a, const cz_geometry *b)
{
    return cz_greater(a->mesh->diameter, b->mesh->diameter);
}

static double coordinates_of(const cz_geometry *geometry, const cz_pose *pose)
{
    return cz_length(cz_vec3_load(pose->position)) + cz_length(geometry->mesh->centre);
}

static void run(cz_survey *survey, const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                const cz_pose *pose_b, double margin, cz_sites *sites)
{
    const cz_soft *soft = a->soft;
    *survey = (cz_survey){
        .walk = {.visit = cz_survey_triangles, .nearest_first = margin > WIDE_MARGIN_SHARE * soft->extent},
        .soft = soft,
        .other = b,
        .pose = a == b ? cz_identity_pose : cz_pose_within(pose_a, pose_b),
        .margin = margin,
        .slack = CZ_DIAMETER_SLACK * larger_diameter(a, b) +
                 CZ_POSITION_SLACK * (coordinates_of(a, pose_a) + coordinates_of(b, pose_b)),
        .sites = sites};
    survey->rotation = cz_mat3_of_quaternion(survey->pose.orientation);
    int64_t triangles = (int64_t)soft->finder.count + b->mesh->triangle_count;
    start_over(survey, CZ_MOST_TOUCHES + CZ_MOST_TOUCHES_A_TRIANGLE * triangles,
               MOST_NEIGHBOURS + MOST_NEIGHBOURS_A_TRIANGLE * (int64_t)soft->finder.count);
    survey_triangles(survey);
}

/* Takes a survey's contacts into the world frame, with the tolerance of the two bodies. */
static void finish(const cz_survey *survey, const cz_geometry *a, const cz_pose *pose_a,
                   const cz_pose *pose_b, cz_site *sites, size_t count)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(pose_a->orientation);
    cz_vec3 position = cz_vec3_load(pose_a->position);
    double tolerance =
        CZ_TRI_TOLERANCE * larger_diameter(a, survey->other) +
        4 * DBL_EPSILON * cz_greater(coordinates_of(a, pose_a), coordinates_of(survey->other, pose_b));
    for (size_t i = 0; i < count; i++) {
        cz_contact *contact = &sites[i].contact;
        contact->tolerance = cz_greater(contact->tolerance, tolerance);
        contact->converged &= !survey->in_order;
        cz_vec3_store(contact->normal, cz_rotate(&rotation, cz_vec3_load(contact->normal)));
        for (cz_contact_point *point = contact->points; point < contact->points + contact->point_count;
             point++) {
            cz_vec3_store(point->a, cz_add(cz_rotate(&rotation, cz_vec3_load(point->a)), position));
            cz_vec3_store(point->b, cz_add(cz_rotate(&rotation, cz_vec3_load(point->b)), position));
        }
    }
}

/* As for rigid meshes, what is inside the other is looked for only where the surfaces do not cross. */
static bool may_enclose(const cz_survey *survey, const cz_geometry *a, const cz_pose *pose_a,
                        const cz_pose *pose_b, cz_meeting *meeting)
{
    if (is_of_itself(survey) || survey->in_order ||
        !(a->mesh->has_inside || survey->other->mesh->has_inside)) {
        return false;
    }
    cz_meeting_init(meeting, a, pose_a, survey->other, pose_b);
    return survey->deepest >= -meeting->tolerance;
}

static void drop_beyond(cz_sites *sites, double margin)
{
    for (size_t i = sites->list.count; margin < 0 && i-- > 0;) {
        if (sites->list.items[i].contact.distance > margin) {
            cz_array_remove(&sites->list, i);
        }
    }
}

bool cz_soft_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                   double margin, cz_pair_hint *hint, cz_sites *sites)
{
    (void)hint;
    cz_survey survey;
    run(&survey, a, pose_a, b, pose_b, cz_greater(margin, 0), sites);
    finish(&survey, a, pose_a, pose_b, sites->list.items, sites->list.count);
    cz_meeting meeting;
    if (may_enclose(&survey, a, pose_a, pose_b, &meeting)) {
        cz_meeting_enclosures(&meeting, sites);
        survey.out_of_memory |= meeting.out_of_memory;
    }
    drop_beyond(sites, margin);
    return !survey.out_of_memory;
}

bool cz_soft_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                      const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                      cz_effort *effort)
{
    (void)hint;
    cz_survey survey;
    run(&survey, a, pose_a, b, pose_b, cz_greater(margin, 0), NULL);
    *effort += survey.effort + survey.walk.steps;
    finish(&survey, a, pose_a, pose_b, &survey.least, survey.found);
    cz_meeting meeting;
    if (may_enclose(&survey, a, pose_a, pose_b, &meeting)) {
        cz_sites sites = {0};
        cz_meeting_enclosures(&meeting, &sites);
        cz_sites_order(&sites);
        survey.least = sites.list.count ? sites.list.items[0] : survey.least;
        survey.least.contact.converged &= !meeting.out_of_memory;
        survey.found |= sites.list.count > 0;
        *effort += meeting.walk.effort;
        cz_sites_free(&sites);
    }
    if (!survey.found || survey.least.contact.distance > margin) {
        return false;
    }
    *found = cz_distance_of_site(&survey.least);
    return true;
}
