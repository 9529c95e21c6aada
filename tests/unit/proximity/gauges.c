#include "tests/unit/proximity/gauges.h"

#include <stdlib.h>

#include "server/collision/mesh/deformed.h"

piece piece_of_mesh(cz_shape_def def)
{
    piece body = {.def = def, .pose.orientation[3] = 1};
    ck_assert_int_eq(cz_geometry_build(&def, &body.geometry, NULL), CZ_OK);
    body.atlas = cz_atlas_create(body.geometry);
    ck_assert(body.atlas);
    return body;
}

piece piece_of_cloud(cz_shape_def def)
{
    free((void *)def.triangles);
    def.triangles = NULL;
    def.triangle_count = 0;
    def.type = CZ_SHAPE_CLOUD;
    return piece_of_mesh(def);
}

static piece piece_of_patches(size_t (*make)(double, double *, double *), double radius, uint32_t degree)
{
    double *values = calloc(72, sizeof(double[4]));
    size_t count = make(radius, values, values + 3 * 72);
    piece body = piece_of_mesh((cz_shape_def){.type = CZ_SHAPE_PATCHES,
                                              .vertices = values,
                                              .vertex_count = count,
                                              .degrees = {degree, 2},
                                              .weights = values + 3 * 72});
    body.bezier = (cz_bezier){values, body.def.weights, count / 3 / (degree + 1), {degree, 2}};
    return body;
}

piece piece_of_ball(double radius)
{
    return piece_of_patches(cz_specimen_ball, radius, 2);
}

piece piece_of_tube(double radius)
{
    return piece_of_patches(cz_specimen_tube, radius, 1);
}

void piece_free(piece *body)
{
    cz_atlas_free(body->atlas);
    cz_geometry_free(body->deformed);
    cz_geometry_free(body->geometry);
    cz_specimen_free(&body->def);
}

void piece_deform(piece *body, bool refit)
{
    body->deformed = body->deformed ? body->deformed : cz_deformed_create(body->geometry);
    ck_assert(body->deformed && (!refit || cz_deformed_set(body->deformed, body->def.vertices, NULL, false)));
}

cz_pose pose_at(double x, double y, double z, cz_vec3 axis, double angle)
{
    axis = cz_scale(axis, sin(angle / 2) / cz_length(axis));
    return (cz_pose){{x, y, z}, {axis.x, axis.y, axis.z, cos(angle / 2)}};
}

cz_gauge *gauge_between(const piece *bodies, cz_gauge_def def)
{
    def.most_gaps = def.most_gaps ? def.most_gaps : 1024;
    cz_gauge *gauge = cz_gauge_create(&def, bodies[0].atlas, bodies[1].atlas);
    ck_assert(gauge);
    return gauge;
}

void gauge_run(cz_gauge *gauge, const piece *bodies, uint64_t key)
{
    cz_subject subjects[2];
    for (int side = 0; side < 2; side++) {
        const piece *body = &bodies[side];
        subjects[side] = (cz_subject){body->atlas, body->pose, body->deformed ? body->def.vertices : NULL,
                                      gauge->def.mode == CZ_GAUGE_EXACT ? body->deformed : NULL};
    }
    if (!cz_gauge_run(gauge, &subjects[0], &subjects[1], key)) {
        ck_abort_msg("out of memory");
    }
}

double least_of(const cz_gauge *gauge)
{
    return gauge->gaps.count ? gauge->gaps.items[0].distance : INFINITY;
}

double oracle_of(const piece *bodies)
{
    return cz_oracle_distance((cz_posed){&bodies[0].def, bodies[0].pose},
                              (cz_posed){&bodies[1].def, bodies[1].pose});
}

static double bernstein(uint32_t degree, uint32_t index, double at)
{
    double value = pow(at, index) * pow(1 - at, degree - index);
    for (uint32_t i = 0; i < index; i++) {
        value *= (double)(degree - i) / (i + 1);
    }
    return value;
}

static cz_vec3 on_patch(const cz_bezier *bezier, uint32_t patch, const double *at)
{
    uint32_t width = bezier->degrees[1] + 1;
    uint32_t count = (bezier->degrees[0] + 1) * width;
    cz_vec3 sum = {0, 0, 0};
    double weights = 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t index = (size_t)patch * count + i;
        double weight = bezier->weights[index] * bernstein(bezier->degrees[0], i / width, at[0]) *
                        bernstein(bezier->degrees[1], i % width, at[1]);
        sum = cz_add_scaled(sum, cz_vec3_load(bezier->points + 3 * index), weight);
        weights += weight;
    }
    return cz_scale(sum, 1 / weights);
}

static cz_vec3 rebuilt(const piece *body, uint32_t feature, const double *at)
{
    if (body->bezier.count) {
        return on_patch(&body->bezier, feature, at);
    }
    cz_vec3 sum = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        size_t vertex = body->def.triangles ? body->def.triangles[3 * (size_t)feature + k] : feature;
        sum = cz_add_scaled(sum, cz_vec3_load(body->def.vertices + 3 * vertex),
                            k ? at[k - 1] : 1 - at[0] - at[1]);
    }
    return sum;
}

void check_gaps(const cz_gauge *gauge, const piece *bodies, double truth)
{
    double error = 0;
    bool sound = gauge->gaps.count <= gauge->def.most_gaps;
    for (size_t i = 0; i < gauge->gaps.count; i++) {
        const cz_gap *gap = &gauge->gaps.items[i];
        for (int side = 0; side < 2; side++) {
            const double *at = gap->coordinates[side];
            cz_vec3 end =
                cz_oracle_to_world(&bodies[side].pose, rebuilt(&bodies[side], gap->features[side], at));
            error = fmax(error, cz_length(cz_sub(end, gap->ends[side])));
            sound &= at[0] >= 0 && at[1] >= 0 &&
                     (bodies[side].bezier.count ? fmax(at[0], at[1]) : at[0] + at[1]) <= 1 + 1e-15;
        }
        error = fmax(error, fabs(cz_length(cz_sub(gap->ends[1], gap->ends[0])) - gap->distance));
        sound &=
            gap->distance >= (i ? gap[-1].distance : truth - EPSILON) && gap->distance <= gauge->def.distance;
    }
    ck_assert_msg(sound && error <= EPSILON, "error %g; least %.12g, of %.12g", error, least_of(gauge),
                  truth);
}

size_t check_minima(const cz_gauge *gauge, const piece *bodies)
{
    static cz_segment minima[1024];
    size_t count =
        cz_oracle_minima((cz_posed){&bodies[0].def, bodies[0].pose},
                         (cz_posed){&bodies[1].def, bodies[1].pose}, gauge->def.distance, minima, 1024);
    ck_assert(gauge->complete);
    ck_assert_uint_eq(gauge->gaps.count, count);
    for (size_t i = 0; i < count; i++) {
        double nearest = INFINITY;
        for (const cz_gap *gap = gauge->gaps.items; gap < gauge->gaps.items + count; gap++) {
            nearest = fmin(nearest, cz_length(cz_sub(gap->ends[0], minima[i].ends[0])) +
                                        cz_length(cz_sub(gap->ends[1], minima[i].ends[1])));
        }
        ck_assert_double_le(nearest, EPSILON);
    }
    return count;
}

int count_convergent_seeds(const piece *bodies, double distance, uint32_t generations)
{
    double truth = oracle_of(bodies);
    ck_assert(truth > 0 && truth < distance);
    int count = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        cz_gauge *gauge = gauge_between(
            bodies, (cz_gauge_def){CZ_GAUGE_SEARCH, distance, .population = 500, .generations = 1});
        for (uint32_t i = 0; i < generations && least_of(gauge) > truth + EPSILON; i++) {
            gauge_run(gauge, bodies, seed << 8 | i);
        }
        count += fabs(least_of(gauge) - truth) <= EPSILON;
        cz_gauge_free(gauge);
    }
    return count;
}
