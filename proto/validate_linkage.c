/* The linkage of a search of configurations or paths. */
#include "proto/search.h"
#include "proto/validate.h"
#include "server/base/vec3.h"

/* How far from 1 the squared length of an axis may be: some roundings, and far under any tolerance. */
#define AXIS_SLACK 1e-14

cz_status cz_linkage_check_size(size_t frames, size_t questions, size_t width, cz_error *error)
{
    if (frames > CZ_MAX_FRAMES || width > CZ_MAX_FRAMES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "a linkage of %zu frames or joints; the limit is %d",
                       CZ_MAX_FRAMES < frames ? frames : width, CZ_MAX_FRAMES);
    }
    if (width && questions > CZ_MAX_JOINT_VALUES / width) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "%zu configurations of %zu joints; the limit is %d values in all", questions, width,
                       CZ_MAX_JOINT_VALUES);
    }
    return CZ_OK;
}

static cz_status check_frame(const cz_pb_linkage *linkage, size_t row, cz_error *error)
{
    if (linkage->parents[row] > row) {
        return cz_fail(error, CZ_ERROR_INVALID, "its parent is not an earlier frame");
    }
    if (linkage->columns[row] > linkage->width) {
        return cz_fail(error, CZ_ERROR_INVALID, "its column is past the width");
    }
    if ((unsigned)linkage->joints[row] > COLLIZONE__V1__LINKAGE__JOINT__SLIDES) {
        return cz_fail(error, CZ_ERROR_UNSUPPORTED, "its joint is of no kind that this service knows");
    }
    CZ_TRY(cz_validate_pose(linkage->origins + 7 * row, linkage->origins + 7 * row + 3, error));
    CZ_TRY(cz_validate_numbers(linkage->axes + 3 * row, 3, "the axis", error));
    cz_vec3 axis = cz_vec3_load(linkage->axes + 3 * row);
    if (linkage->joints[row] != COLLIZONE__V1__LINKAGE__JOINT__FIXED &&
        fabs(cz_dot(axis, axis) - 1) > AXIS_SLACK) {
        return cz_fail(error, CZ_ERROR_INVALID, "its axis is not a unit vector");
    }
    CZ_TRY(cz_validate_numbers(linkage->multipliers + row, 1, "the multiplier", error));
    return cz_validate_numbers(linkage->offsets + row, 1, "the offset", error);
}

static cz_status check_values(const cz_pb_search *search, const double *values, size_t count, cz_error *error)
{
    size_t width = search->linkage->width;
    for (size_t at = cz_numbers_are_sound(values, count) ? count : 0; at < count; at += width) {
        CZ_TRY(cz_blame_row(cz_validate_numbers(values + at, width, "a joint", error), cz_search_noun(search),
                            at / width, error));
    }
    return CZ_OK;
}

cz_status cz_validate_linkage(const cz_pb_search *search, cz_error *error)
{
    const cz_pb_linkage *linkage = search->linkage;
    size_t count = linkage->n_parents;
    CZ_TRY(cz_linkage_check_size(count, linkage->questions, linkage->width, error));
    if (linkage->n_origins != 7 * count || linkage->n_joints != count || linkage->n_axes != 3 * count ||
        linkage->n_columns != count || linkage->n_multipliers != count || linkage->n_offsets != count) {
        return cz_fail(error, CZ_ERROR_INVALID, "the linkage's columns do not all have %zu rows", count);
    }
    size_t values = (size_t)linkage->questions * linkage->width;
    if (linkage->n_values != values || linkage->n_ends != (search->kind == CZ_SEARCH(PATHS) ? values : 0)) {
        return cz_fail(
            error, CZ_ERROR_INVALID,
            "the linkage has %zu values and %zu ends; expected %zu values, and for paths as many ends",
            linkage->n_values, linkage->n_ends, values);
    }
    bool framed = linkage->n_frames == search->n_bodies;
    for (size_t i = 0; i < linkage->n_frames; i++) {
        framed &= linkage->frames[i] < count;
    }
    if (!framed) {
        return cz_fail(error, CZ_ERROR_INVALID, "the linkage does not give one of its frames to each body");
    }
    for (size_t row = 0; row < count; row++) {
        CZ_TRY(cz_blame_row(check_frame(linkage, row, error), "frame", row, error));
    }
    CZ_TRY(check_values(search, linkage->values, linkage->n_values, error));
    return check_values(search, linkage->ends, linkage->n_ends, error);
}
