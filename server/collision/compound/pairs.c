/* A compound against anything. One descent takes compounds apart, nearest parts first, and hands each two
 * pieces that may matter back to the pair table. Answers are ranked by value and then by index, so the trees
 * only decide how soon they are found. */
#include <float.h>

#include "server/base/pose.h"
#include "server/collision/classes.h"
#include "server/collision/compound/compound.h"
#include "server/collision/sites.h"

/* As shares of a diameter: the accuracy promised between bodies with flat faces, and twice the loosest. */
#define FLAT_TOLERANCE 1e-9
#define DIAMETER_SLACK 2e-6

/* As shares of a position: the rounding of a double, and what a float's direction strays on the way there. */
#define POSITION_SLACK (16 * DBL_EPSILON)
#define TRAVEL_SLACK (2 * FLT_EPSILON)

/* Only parts that are heaped on one another by the thousand need more tests, or sites. The answer is then the
 * best so far, and has not converged. What is not proved clear counts as touching. */
#define MOST_TESTS (1 << 20)

/* What it costs to find a box in another frame. */
#define OPENING_EFFORT 16

typedef struct piece {
    const cz_geometry *geometry;
    cz_pose pose;
    uint32_t part; /* or CZ_NO_FEATURE for a whole body */
} piece;

typedef struct descent {
    void (*meet)(struct descent *job, const piece *pieces);
    const cz_vec3 *direction; /* in which the first travels; NULL if both stand */
    double limit;             /* of distance or travel; minus infinity ends the descent */
    double slack;             /* more than any two pieces' tolerance */
    double tolerance;         /* the least that the bodies have */
    size_t tests;
    cz_effort effort;
} descent;

/* One compound, while its tree is walked. */
typedef struct opening {
    cz_bvh_walk walk; /* first, so that a visit finds the rest */
    descent *job;
    const piece *pieces;
    int side;
} opening;

static void descend(descent *job, const piece *pieces);

static bool is_exhausted(const descent *job)
{
    return job->tests > MOST_TESTS;
}

/* Boxes bound the depth of convex shapes alone. */
static double limit_of(const opening *open)
{
    const descent *job = open->job;
    cz_geometry_class other = open->pieces[!open->side].geometry->class;
    if (is_exhausted(job) || job->limit == -INFINITY) {
        return -INFINITY;
    }
    return other == CZ_CLASS_CONVEX || other == CZ_CLASS_PLANE ? job->limit : fmax(job->limit, 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each side */
static void visit(cz_bvh_walk *walk, uint32_t index)
{
    const opening *open = (opening *)walk;
    const piece *whole = &open->pieces[open->side];
    piece pieces[2];
    pieces[!open->side] = open->pieces[!open->side];
    pieces[open->side].geometry =
        cz_geometry_part(whole->geometry, index, &whole->pose, &pieces[open->side].pose);
    pieces[open->side].part = index;
    descend(open->job, pieces);
    walk->limit = limit_of(open);
}

/* A plane has no box, so the parts are sifted by their balls. `pose` and `way` are in the tree's frame. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sift_by_plane(const cz_compound *compound, const cz_pose *pose, cz_vec3 way, opening *open)
{
    cz_mat3 rotation = cz_mat3_of_quaternion(pose->orientation);
    cz_vec3 up = cz_rotate(&rotation, (cz_vec3){0, 0, 1});
    double level = cz_dot(up, cz_vec3_load(pose->position)) + open->job->slack;
    double closing = fmax(cz_dot(up, way), 0) + CZ_LEAST_CLOSING;
    for (uint32_t i = 0; i < compound->parts.count; i++) {
        const cz_part *part = &compound->parts.items[i];
        double gap = cz_dot(up, part->centre) - part->radius - level;
        if (gap <= (open->job->direction ? closing * open->walk.limit : open->walk.limit)) {
            visit(&open->walk, i);
        }
    }
    open->walk.steps += compound->parts.count / CZ_BVH_WIDTH;
}

static double sum_of_sizes(const double *xyz)
{
    return fabs(xyz[0]) + fabs(xyz[1]) + fabs(xyz[2]);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void open_compound(descent *job, const piece *pieces, int side)
{
    const cz_compound *compound = pieces[side].geometry->compound;
    const double *turn = pieces[side].pose.orientation;
    const piece *other = &pieces[!side];
    cz_mat3 rotation = cz_mat3_of_quaternion(turn);
    cz_vec3 between = cz_sub(cz_vec3_load(other->pose.position), cz_vec3_load(pieces[side].pose.position));
    cz_pose pose;
    cz_vec3_store(pose.position, cz_sub(cz_unrotate(&rotation, between), compound->centre));
    cz_quaternion_multiply((double[4]){-turn[0], -turn[1], -turn[2], turn[3]}, other->pose.orientation,
                           pose.orientation);
    cz_quaternion_normalize(pose.orientation);
    cz_vec3 way =
        job->direction ? cz_scale(cz_unrotate(&rotation, *job->direction), side ? 1 : -1) : (cz_vec3){0};

    opening open = {.walk.visit = visit, .job = job, .pieces = pieces, .side = side};
    open.walk.limit = limit_of(&open);
    if (other->geometry->class == CZ_CLASS_PLANE) {
        sift_by_plane(compound, &pose, way, &open);
    } else {
        cz_dop bounds;
        double straying = job->direction ? TRAVEL_SLACK * sum_of_sizes(pose.position) : 0;
        cz_geometry_bounds(other->geometry, &pose, job->slack + straying, NULL, &bounds);
        cz_box box = cz_box_of_dop(&bounds);
        if (job->direction) {
            cz_bvh_sweep(&compound->tree, &box, way, &open.walk);
        } else {
            cz_bvh_near(&compound->tree, &box, &open.walk);
        }
    }
    job->effort += OPENING_EFFORT + open.walk.steps;
}

static double size_as_compound(const cz_geometry *geometry)
{
    return geometry->class == CZ_CLASS_COMPOUND ? geometry->compound->diameter : -1;
}

/* Of two compounds the larger is opened first, since the other's box then leaves out most. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void descend(descent *job, const piece *pieces)
{
    double sizes[2] = {size_as_compound(pieces[0].geometry), size_as_compound(pieces[1].geometry)};
    if (sizes[0] >= 0 || sizes[1] >= 0) {
        open_compound(job, pieces, sizes[1] > sizes[0]);
    } else {
        job->tests++;
        job->meet(job, pieces);
    }
}

static void run(descent *job, const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                const cz_pose *pose_b)
{
    piece bodies[2] = {{a, *pose_a, CZ_NO_FEATURE}, {b, *pose_b, CZ_NO_FEATURE}};
    for (const piece *body = bodies; body < bodies + 2; body++) {
        const cz_geometry *geometry = body->geometry;
        double diameter = geometry->class == CZ_CLASS_PLANE ? 0 : cz_geometry_diameter(geometry);
        double rounding = geometry->class == CZ_CLASS_COMPOUND ? geometry->compound->rounding : 0;
        job->tolerance = fmax(job->tolerance, FLAT_TOLERANCE * diameter + rounding);
        job->slack +=
            DIAMETER_SLACK * diameter + 2 * rounding +
            POSITION_SLACK * (sum_of_sizes(body->pose.position) + sum_of_sizes(geometry->solid.centre));
    }
    descend(job, bodies);
}

static void name_parts(const piece *pieces, uint32_t *features)
{
    for (int side = 0; side < 2; side++) {
        features[side] = pieces[side].part == CZ_NO_FEATURE ? features[side] : pieces[side].part;
    }
}

static bool precedes(double value, const uint32_t *features, double other, const uint32_t *others)
{
    if (value != other) {
        return value < other;
    }
    return features[0] != others[0] ? features[0] < others[0] : features[1] < others[1];
}

typedef struct gathering {
    descent job;
    cz_sites *sites;
    cz_sites inner; /* of a part and a shape that is not convex */
    bool out_of_memory;
} gathering;

static bool keep_site(gathering *work, const piece *pieces, cz_site *site)
{
    site->contact.tolerance = fmax(site->contact.tolerance, work->job.tolerance);
    for (int i = 0; i < CZ_MAX_POINTS; i++) {
        name_parts(pieces, site->features[i]);
    }
    return cz_sites_add(work->sites, site);
}

static void meet_for_sites(descent *job, const piece *pieces)
{
    gathering *work = (gathering *)job;
    const piece *a = &pieces[0];
    const piece *b = &pieces[1];
    bool kept = true;
    if (is_exhausted(job) && work->sites->list.count == 0) {
        cz_distance last;
        cz_pair_distance(a->geometry, &a->pose, b->geometry, &b->pose, INFINITY, NULL, &last, &job->effort);
        last.distance = fmin(last.distance, job->limit);
        cz_site site = cz_site_of_distance(&last);
        kept = keep_site(work, pieces, &site);
    } else if (cz_geometry_is_convex(a->geometry) && cz_geometry_is_convex(b->geometry)) {
        cz_site site = {0};
        __builtin_memset(site.features, UINT8_MAX, sizeof site.features);
        kept =
            !cz_pair_contact(a->geometry, &a->pose, b->geometry, &b->pose, job->limit, NULL, &site.contact) ||
            keep_site(work, pieces, &site);
    } else {
        kept = cz_pair_sites(a->geometry, &a->pose, b->geometry, &b->pose, job->limit, NULL, &work->inner);
        for (size_t i = 0; kept && i < work->inner.list.count; i++) {
            kept = keep_site(work, pieces, &work->inner.list.items[i]);
        }
        job->tests += work->inner.list.count;
        work->sites->cut |= work->inner.cut;
        work->sites->enclosed |= work->inner.enclosed;
    }
    work->out_of_memory |= !kept;
    job->limit = kept ? job->limit : -INFINITY;
}

bool cz_compound_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                       const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_sites *sites)
{
    (void)hint;
    gathering work = {.job = {.meet = meet_for_sites, .limit = margin}, .sites = sites};
    run(&work.job, a, pose_a, b, pose_b);
    cz_sites_free(&work.inner);
    for (size_t i = 0; is_exhausted(&work.job) && i < sites->list.count; i++) {
        sites->list.items[i].contact.converged = false;
    }
    sites->cut |= is_exhausted(&work.job);
    return !work.out_of_memory;
}

typedef struct measuring {
    descent job;
    cz_distance *best;
    bool found;
} measuring;

static void meet_for_distance(descent *job, const piece *pieces)
{
    measuring *work = (measuring *)job;
    cz_distance now;
    bool unproved = is_exhausted(job) && !work->found;
    if (!cz_pair_distance(pieces[0].geometry, &pieces[0].pose, pieces[1].geometry, &pieces[1].pose,
                          unproved ? INFINITY : fmax(job->limit, 0) + job->slack, NULL, &now, &job->effort) ||
        (now.distance > job->limit && !unproved)) {
        return;
    }
    now.distance = fmin(now.distance, job->limit);
    name_parts(pieces, now.features);
    if (!work->found || precedes(now.distance, now.features, work->best->distance, work->best->features)) {
        *work->best = now;
        work->found = true;
        job->limit = now.distance;
    }
}

bool cz_compound_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                          const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                          cz_effort *effort)
{
    (void)hint;
    measuring work = {.job = {.meet = meet_for_distance, .limit = margin}, .best = found};
    run(&work.job, a, pose_a, b, pose_b);
    *effort += work.job.effort;
    if (work.found) {
        found->tolerance = fmax(found->tolerance, work.job.tolerance);
        found->converged &= !is_exhausted(&work.job);
    }
    return work.found;
}

/* Of a ray or a sliding shape. */
typedef struct hunting {
    descent job;
    double length; /* of a slide */
    cz_hit *best;
    uint32_t features[2];
    bool found;
} hunting;

static void offer_hit(hunting *work, const piece *pieces, cz_hit hit)
{
    uint32_t features[2] = {CZ_NO_FEATURE, hit.feature};
    name_parts(pieces, features);
    const cz_hit *best = work->best;
    if (!work->found ||
        (hit.collides != best->collides ? hit.collides
                                        : precedes(hit.distance, features, best->distance, work->features))) {
        hit.feature = features[1];
        *work->best = hit;
        __builtin_memcpy(work->features, features, sizeof features);
        work->found = true;
        work->job.limit = hit.distance;
    }
}

static void meet_for_ray(descent *job, const piece *pieces)
{
    cz_ray ray = {cz_vec3_load(pieces[0].pose.position), *job->direction, job->limit};
    cz_hit hit;
    if (cz_geometry_ray(pieces[1].geometry, &pieces[1].pose, &ray, &hit, &job->effort)) {
        offer_hit((hunting *)job, pieces, hit);
    }
}

static void meet_for_slide(descent *job, const piece *pieces)
{
    hunting *work = (hunting *)job;
    cz_slide slide = {pieces[0].geometry, pieces[0].pose, *job->direction, work->length, job->limit};
    cz_hit hit;
    if (cz_slide_hits(&slide, pieces[1].geometry, &pieces[1].pose, &hit, &job->effort)) {
        offer_hit(work, pieces, hit);
    }
}

bool cz_compound_ray(const cz_geometry *geometry, const cz_pose *pose, const cz_ray *ray, cz_hit *hit,
                     cz_effort *effort)
{
    hunting work = {.job = {meet_for_ray, &ray->direction, .limit = ray->limit}, .best = hit};
    cz_pose start = {{ray->origin.x, ray->origin.y, ray->origin.z}, {0, 0, 0, 1}};
    run(&work.job, cz_geometry_point(), &start, geometry, pose);
    *effort += work.job.effort;
    return work.found;
}

bool cz_compound_slide(const cz_slide *slide, const cz_geometry *body, const cz_pose *pose, cz_hit *hit,
                       cz_effort *effort)
{
    hunting work = {.job = {meet_for_slide, &slide->direction, .limit = fmin(slide->limit, slide->length)},
                    .length = slide->length,
                    .best = hit};
    run(&work.job, slide->shape, &slide->start, body, pose);
    *effort += work.job.effort;
    if (is_exhausted(&work.job)) {
        cz_hit at_start = {.point = cz_vec3_load(slide->start.position),
                           .normal = cz_neg(slide->direction),
                           .feature = CZ_NO_FEATURE};
        *hit = work.found ? *hit : at_start;
        hit->converged = false;
        return true;
    }
    return work.found;
}
