/* How a rigid body gets from one pose to another, as time goes from 0 to 1: one of its points, the pivot,
 * goes steadily along a straight line, while the body turns steadily about a fixed direction. */
#ifndef CZ_COLLISION_SWEPT_PATH_H
#define CZ_COLLISION_SWEPT_PATH_H

#include "server/collision/geometry.h"

typedef struct cz_path {
    cz_pose start;
    cz_vec3 turn;  /* the axis, in the world frame, times the angle, which may be many revolutions */
    cz_vec3 pivot; /* in the body's frame */
    cz_pose end;
} cz_path;

typedef struct cz_flight {
    const cz_geometry *geometry;
    cz_path path;
} cz_flight;

/* `shift` is the pivot's. */
cz_path cz_path_of_motion(const cz_pose *start, cz_vec3 pivot, cz_vec3 shift, cz_vec3 turn);

/* Of the turns that lead from one orientation to the other, it takes the nearest to `likely_turn`. With zero,
 * that is the shortest. */
cz_path cz_path_between(const cz_pose *start, const cz_pose *end, cz_vec3 pivot, cz_vec3 likely_turn);

/* At 0 and 1, bit for bit the path's own. */
cz_pose cz_path_at(const cz_path *path, double time);

bool cz_path_stands_still(const cz_path *path);

/* Whether it is a deformed mesh whose vertices come from their earlier places. */
bool cz_flight_deforms(const cz_flight *flight);

bool cz_flight_stands_still(const cz_flight *flight);

/* Where the pivot is at one of the path's ends. */
cz_vec3 cz_path_pivot(const cz_path *path, const cz_pose *pose);

/* A bound on how far any point of a shape's core is from the axis that it turns about, or with `from_axis`
 * false from the pivot. A convex shape's core is without its ball. Infinite for a plane. */
double cz_flight_lever(const cz_flight *flight, bool from_axis);

/* Grows the bounds of a path's end to hold every point that is within `reach` of the body at any time. */
void cz_flight_cover(const cz_flight *flight, double reach, cz_dop *bounds);

#endif
