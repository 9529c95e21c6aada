#include "server/collision/linkage/sieve.h"

#include <float.h>

#include "server/base/pose.h"
#include "server/collision/classes.h"

/* In roundings of a float. The first is how far one joint can turn its frame off, in radians, apart from its
 * own value's rounding. The second is how far a test of two boxes can be off, as a share of their sizes and
 * places. */
#define JOINT_ROUNDINGS 32
#define BOX_ROUNDINGS 32

/* As a share of the range. With more, too much would be left unproved. */
#define LARGEST_ERROR 1e-2

/* Of a range whose squares are far from a float's limits. */
#define LEAST_RANGE 1e-9
#define MOST_RANGE 1e9

static cz_rough_pose rough_of(const cz_pose *pose)
{
    return (cz_rough_pose){cz_floats3_all(cz_vec3_load(pose->position)),
                           cz_floats3_all(cz_vec3_load(pose->orientation)),
                           cz_floats_all((float)pose->orientation[3])};
}

static double roundings_up_to(const cz_joint *joints, uint32_t joint, double diameter, double largest)
{
    double roundings = BOX_ROUNDINGS;
    for (; joint != CZ_NONE; joint = joints[joint].parent) {
        double value = fabs(joints[joint].offset) + fabs(joints[joint].multiplier) * largest;
        roundings += JOINT_ROUNDINGS + 2 * (joints[joint].freedom == CZ_FREEDOM_TURNS ? value : 0) +
                     (joints[joint].freedom == CZ_FREEDOM_SLIDES ? 2 * value / diameter : 0);
    }
    return roundings;
}

bool cz_sieve_suits(cz_sieve *sieve, const cz_joint *joints, size_t count, cz_ball range, double largest)
{
    double roundings = 0;
    for (uint32_t i = 0; i < count && roundings * FLT_EPSILON <= LARGEST_ERROR; i++) {
        roundings = fmax(roundings, roundings_up_to(joints, i, 2 * range.radius, largest));
    }
    *sieve = (cz_sieve){.joints = joints, .joint_count = count, .centre = range.centre};
    /* Each of two bodies is off by that angle, at the end of a lever as long as the range is wide. */
    sieve->error = 2 * roundings * FLT_EPSILON * 2 * range.radius;
    return range.radius >= LEAST_RANGE && range.radius <= MOST_RANGE &&
           sieve->error <= LARGEST_ERROR * range.radius;
}

bool cz_sieve_open(cz_sieve *sieve, size_t bodies, cz_arena *arena)
{
    sieve->rough = cz_arena_take(arena, sieve->joint_count, sizeof *sieve->rough);
    sieve->casings = cz_arena_take(arena, bodies, sizeof *sieve->casings);
    for (size_t i = 0; sieve->rough && i < sieve->joint_count; i++) {
        const cz_joint *joint = &sieve->joints[i];
        cz_pose origin = joint->origin;
        cz_pose swing;
        cz_vec3_store(swing.position, cz_pose_turn(&origin, joint->axis));
        cz_quaternion_multiply(origin.orientation,
                               (double[4]){joint->axis.x, joint->axis.y, joint->axis.z, 0},
                               swing.orientation);
        if (joint->parent == CZ_NONE) {
            cz_vec3_store(origin.position, cz_sub(cz_vec3_load(origin.position), sieve->centre));
        }
        sieve->rough[i].origin = rough_of(&origin);
        sieve->rough[i].swing = rough_of(&swing);
    }
    return sieve->rough && sieve->casings;
}

typedef struct box {
    cz_pose pose; /* of its centre and axes, in the shape's frame */
    cz_vec3 half;
} box;

static box box_along(const cz_geometry *geometry, const double *axes, double slack)
{
    box made = {.pose.orientation = {axes[0], axes[1], axes[2], axes[3]}};
    cz_pose inverse = cz_pose_invert(&made.pose);
    cz_dop bounds;
    cz_geometry_bounds(geometry, &inverse, slack, NULL, &bounds);
    cz_vec3 low = {bounds.low[0], bounds.low[1], bounds.low[2]};
    cz_vec3 high = {bounds.high[0], bounds.high[1], bounds.high[2]};
    cz_vec3_store(made.pose.position, cz_pose_turn(&made.pose, cz_scale(cz_add(low, high), 0.5)));
    made.half = cz_scale(cz_sub(high, low), 0.5);
    return made;
}

static double area_of(const box *some)
{
    return cz_dot(some->half, (cz_vec3){some->half.y, some->half.z, some->half.x});
}

/* Along its own axes or its principal ones. */
static box box_of(const cz_geometry *geometry, double slack)
{
    box own = box_along(geometry, (const double[4]){0, 0, 0, 1}, slack);
    box principal = box_along(geometry, geometry->solid.axes, slack);
    return area_of(&principal) < area_of(&own) ? principal : own;
}

void cz_sieve_add(cz_sieve *sieve, const cz_geometry *geometry, uint32_t joint, const cz_pose *pose,
                  double slack)
{
    cz_casing *casing = &sieve->casings[sieve->casing_count++];
    bool plane = geometry->class == CZ_CLASS_PLANE;
    box around = plane ? (box){CZ_IDENTITY_POSE, {0, 0, slack}} : box_of(geometry, slack);
    *casing = (cz_casing){.plane = plane, .joint = joint, .local = rough_of(&around.pose)};
    if (joint == CZ_NONE) {
        cz_pose place = cz_pose_compose(pose, &around.pose);
        cz_mat3 turn = cz_mat3_of_quaternion(place.orientation);
        cz_vec3 axes[3] = {cz_rotate(&turn, (cz_vec3){1, 0, 0}), cz_rotate(&turn, (cz_vec3){0, 1, 0}),
                           cz_rotate(&turn, (cz_vec3){0, 0, 1})};
        cz_vec3 centre = cz_sub(cz_vec3_load(place.position), sieve->centre);
        centre = plane ? cz_scale(axes[2], cz_dot(centre, axes[2])) : centre;
        double rounding = BOX_ROUNDINGS * FLT_EPSILON * (cz_length(centre) + cz_length(around.half));
        around.half = cz_add(around.half, (cz_vec3){rounding, rounding, rounding});
        casing->centre = cz_floats3_all(centre);
        for (size_t i = 0; i < 3; i++) {
            casing->axes[i] = cz_floats3_all(axes[i]);
        }
    }
    casing->half[0] = cz_floats_all((float)around.half.x);
    casing->half[1] = cz_floats_all((float)around.half.y);
    casing->half[2] = cz_floats_all((float)around.half.z);
    casing->radius = (float)cz_length(around.half);
}

cz_pose cz_sieve_pose(const cz_sieve *sieve, uint32_t joint, unsigned lane)
{
    const cz_rough_pose *rough = &sieve->rough[joint].pose;
    cz_vec3 turn = {rough->turn.x[lane], rough->turn.y[lane], rough->turn.z[lane]};
    double w = rough->turn_w[lane];
    double scale = 1 / sqrt(cz_dot(turn, turn) + w * w);
    return (cz_pose){{sieve->centre.x + rough->position.x[lane], sieve->centre.y + rough->position.y[lane],
                      sieve->centre.z + rough->position.z[lane]},
                     {turn.x * scale, turn.y * scale, turn.z * scale, w * scale}};
}

void cz_sieve_place(cz_sieve *sieve, const double *values, size_t width, size_t count)
{
    static cz_sieve_place_routine *const builds[2] = CZ_BOTH_BUILDS(cz_sieve_place);
    builds[cz_simd_enabled()](sieve, values, width, count);
}

size_t cz_sieve_next(const cz_sieve *sieve, size_t pair, size_t end, double limit, unsigned *lanes)
{
    static cz_sieve_next_routine *const builds[2] = CZ_BOTH_BUILDS(cz_sieve_next);
    return builds[cz_simd_enabled()](sieve, pair, end, limit, lanes);
}

void cz_sieve_gaps(const cz_sieve *sieve, size_t end, cz_floats *gaps)
{
    static cz_sieve_gaps_routine *const builds[2] = CZ_BOTH_BUILDS(cz_sieve_gaps);
    builds[cz_simd_enabled()](sieve, end, gaps);
}
