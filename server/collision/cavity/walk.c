#include "server/collision/cavity/walk.h"

/* A walk under way. It has come to a point of the segment that is known only by what it lies in. */
typedef struct leg {
    cz_walker *walker;
    const cz_cavity *cavity;
    cz_vec3 from, to;
    cz_dart dart;
    cz_state_of_point state;
} leg;

/* How the segment goes on from a point on the boundary of some chambers. */
typedef enum heading {
    BARRED,
    ALONG_BOUNDARY,
    INTO_CHAMBER
} heading;

/* Positive if the target is beyond the side's plane. */
static inline int beyond(const leg *walk, cz_dart dart)
{
    const cz_cavity *cavity = walk->cavity;
    walk->walker->tests++;
    return cz_orient3d(*cz_dart_origin(cavity, dart), *cz_dart_origin(cavity, cz_dart_next(dart)),
                       *cz_dart_origin(cavity, cz_dart_previous(dart)), walk->to);
}

/* Positive for all three darts of a side if the line from the eye to the target leaves through it. */
static inline int within(const leg *walk, cz_vec3 eye, cz_dart dart)
{
    walk->walker->tests++;
    return cz_orient3d(eye, walk->to, *cz_dart_origin(walk->cavity, dart),
                       *cz_dart_origin(walk->cavity, cz_dart_next(dart)));
}

/* The signs are those of the dart, the next and the previous, and none is negative. */
static inline void land(leg *walk, cz_dart dart, int first, int second, int third)
{
    walk->state = (cz_state_of_point)(first + second + third - 1);
    if (walk->state == CZ_ON_EDGE) {
        walk->dart = !first ? dart : !second ? cz_dart_next(dart) : cz_dart_previous(dart);
    } else {
        walk->dart = first ? cz_dart_previous(dart) : second ? dart : cz_dart_next(dart);
    }
}

static bool land_if_through(leg *walk, cz_vec3 eye, cz_dart dart)
{
    int first = within(walk, eye, dart);
    int second = first < 0 ? -1 : within(walk, eye, cz_dart_next(dart));
    int third = second < 0 ? -1 : within(walk, eye, cz_dart_previous(dart));
    if (third < 0) {
        return false;
    }
    land(walk, dart, first, second, third);
    return true;
}

/* Finds where a line through the inside of the chamber leaves it, by hopping over any edge that it passes on
 * the wrong side of. With `entered`, the walk's dart is on the side that it came in by. Hops that could go
 * round in a circle would end in trying every side. */
static inline void aim(leg *walk, bool entered)
{
    const cz_cavity *cavity = walk->cavity;
    cz_dart dart = walk->dart;
    int first = entered ? -1 : within(walk, walk->from, dart);
    for (int hops = 0; hops < CZ_MOST_TILES_A_CELL; hops++) {
        if (first < 0) {
            dart = cz_dart_twin(cavity, dart);
            first = 1;
        }
        int second = within(walk, walk->from, cz_dart_next(dart));
        int third = second < 0 ? 0 : within(walk, walk->from, cz_dart_previous(dart));
        if (second >= 0 && third >= 0) {
            land(walk, dart, first, second, third);
            return;
        }
        dart = second < 0 ? cz_dart_next(dart) : cz_dart_previous(dart);
        first = -1;
    }
    cz_dart chamber = cz_dart_chamber(cavity, dart);
    for (uint32_t side = 0; side < cz_chamber_side_count(cavity, chamber); side++) {
        if (land_if_through(walk, walk->from, chamber + side * cz_chamber_stride(cavity, chamber))) {
            return;
        }
    }
}

/* A point of the chamber that is off the side's plane. */
static cz_vec3 apex_of(const cz_cavity *cavity, cz_dart side)
{
    const cz_tile *tile = cz_dart_tile(cavity, side);
    return tile->warped ? *cz_dart_origin(cavity, cz_dart_previous(cz_dart_twin(cavity, side)))
                        : cavity->cells.items[tile->cell].centre;
}

/* For a segment that runs in a side or an edge of the chamber: goes to where it leaves, or else to the
 * target, and then is true. */
static bool run_along_boundary(leg *walk)
{
    const cz_cavity *cavity = walk->cavity;
    cz_dart chamber = cz_dart_chamber(cavity, walk->dart);
    uint32_t count = cz_chamber_side_count(cavity, chamber);
    uint32_t stride = cz_chamber_stride(cavity, chamber);
    bool level[CZ_MOST_TILES_A_CELL];
    for (uint32_t side = 0; side < count; side++) {
        int sign = beyond(walk, chamber + side * stride);
        if (sign > 0 && land_if_through(walk, walk->from, chamber + side * stride)) {
            return false;
        }
        level[side] = sign == 0;
    }
    for (uint32_t side = 0; side < count; side++) {
        cz_dart dart = chamber + side * stride;
        if (level[side] && land_if_through(walk, apex_of(cavity, dart), dart)) {
            break;
        }
    }
    return true;
}

void cz_walker_start_search(cz_walker *walker, cz_dart dart)
{
    for (size_t i = 0; i < walker->keys.count; i++) {
        cz_id_map_remove(&walker->reached, walker->keys.items[i]);
    }
    walker->queue.count = walker->keys.count = 0;
    cz_walker_reach(walker, dart);
}

static uint32_t key_of(const cz_walker *walker, cz_dart dart)
{
    return cz_dart_chamber(walker->cavity, dart) / CZ_DARTS_A_TILE + 1;
}

bool cz_walker_has_reached(const cz_walker *walker, cz_dart dart)
{
    return cz_id_map_get(&walker->reached, key_of(walker, dart)) != CZ_NONE;
}

void cz_walker_reach(cz_walker *walker, cz_dart dart)
{
    uint32_t key = key_of(walker, dart);
    if (cz_id_map_get(&walker->reached, key) == CZ_NONE) {
        walker->out_of_memory |=
            !(cz_array_push(&walker->keys, key) && cz_id_map_put(&walker->reached, key, 0) &&
              cz_array_push(&walker->queue, dart));
    }
}

/* The next side of the same chamber that holds the walk's point, by a dart that names that point too. */
static cz_dart turn(const leg *walk, cz_dart dart)
{
    return walk->state == CZ_ON_SIDE   ? dart
           : walk->state == CZ_ON_EDGE ? cz_dart_twin(walk->cavity, dart)
                                       : cz_dart_next(cz_dart_twin(walk->cavity, dart));
}

/* Notes a wall, or queues the chamber beyond. Of several walls the first in rank is named. */
static void look_over(const leg *walk, cz_dart dart, bool counts, cz_dart *wall)
{
    const cz_cavity *cavity = walk->cavity;
    if (!cz_dart_is_wall(cavity, dart)) {
        cz_dart across = cz_dart_across(cavity, dart);
        cz_walker_reach(walk->walker, walk->state == CZ_AT_VERTEX ? cz_dart_next(across) : across);
    } else if (counts && (*wall == CZ_NONE ||
                          cz_dart_rank(cavity, cz_dart_first(dart)) < cz_dart_rank(cavity, *wall))) {
        *wall = cz_dart_first(dart);
    }
}

/* Searches the free chambers round a point on a side, an edge or a vertex for one that the segment goes on
 * in. Where several do, or none, the choice does not depend on which was tried first. */
static heading find_way_on(leg *walk, cz_dart *wall)
{
    const cz_cavity *cavity = walk->cavity;
    cz_walker *walker = walk->walker;
    cz_dart chosen = CZ_NONE;
    *wall = CZ_NONE;
    cz_walker_start_search(walker, walk->dart);
    for (size_t i = 0; i < walker->queue.count; i++) {
        cz_dart first = walker->queue.items[i];
        cz_dart dart = first;
        int worst = -1;
        do {
            int sign = beyond(walk, dart);
            worst = CZ_MAX(worst, sign);
            look_over(walk, dart, sign > 0, wall);
            dart = turn(walk, dart);
        } while (dart != first);
        if (worst < 0) {
            walk->dart = first;
            return INTO_CHAMBER;
        }
        if (worst == 0 && (chosen == CZ_NONE || cz_dart_rank(cavity, first) < cz_dart_rank(cavity, chosen))) {
            chosen = first;
        }
    }
    if (chosen == CZ_NONE) {
        *wall = *wall == CZ_NONE ? cz_dart_on(walk->dart, 0, 0) : *wall; /* only for lack of memory */
        return BARRED;
    }
    walk->dart = chosen;
    return ALONG_BOUNDARY;
}

/* Gives a point on a boundary the first in rank of its chambers. Returns a wall that it is on, or CZ_NONE. */
static cz_dart come_to_rest(leg *walk)
{
    cz_walker *walker = walk->walker;
    cz_dart wall = CZ_NONE;
    cz_walker_start_search(walker, walk->dart);
    for (size_t i = 0; i < walker->queue.count; i++) {
        cz_dart first = walker->queue.items[i];
        cz_dart dart = first;
        do {
            look_over(walk, dart, true, &wall);
            dart = turn(walk, dart);
        } while (dart != first);
        if (cz_dart_rank(walk->cavity, first) < cz_dart_rank(walk->cavity, walk->dart)) {
            walk->dart = first;
        }
    }
    return wall;
}

static inline double largest_of(cz_vec3 v)
{
    double most = CZ_MAX(fabs(v.x), fabs(v.y));
    return CZ_MAX(most, fabs(v.z));
}

typedef enum progress {
    ARRIVED,
    BLOCKED,
    IN_DOUBT
} progress;

/* The walk within chambers, for as long as one coarse bound on rounding leaves no sign in doubt. It shares
 * what a side's four determinants have in common, and a hop needs only the two that have the new corner. */
static inline progress go_quickly(leg *walk)
{
    const cz_cavity *cavity = walk->cavity;
    cz_dart dart = walk->dart;
    cz_vec3 way = cz_sub(walk->to, walk->from);
    cz_vec3 a = cz_sub(*cz_dart_origin(cavity, dart), walk->from);
    cz_vec3 b = cz_sub(*cz_dart_origin(cavity, cz_dart_next(dart)), walk->from);
    double length = largest_of(way);
    double reach = CZ_MAX(largest_of(a), largest_of(b));
    double first = cz_dot(way, cz_cross(a, b));
    uint64_t tests = 1;
    progress result = IN_DOUBT;
    for (int hops = 0; hops < CZ_MOST_TILES_A_CELL; hops++) {
        cz_vec3 c = cz_sub(*cz_dart_origin(cavity, cz_dart_previous(dart)), walk->from);
        cz_vec3 round_c = cz_cross(c, way);
        double second = cz_dot(b, round_c);
        double third = -cz_dot(a, round_c);
        reach = CZ_MAX(reach, largest_of(c));
        double error = CZ_QUICK_ERROR * reach * reach;
        double least = CZ_MIN(first, CZ_MIN(second, third));
        tests += 2;
        if (least > error * length) {
            double room = cz_dot(c, cz_cross(a, b)) - (first + second + third);
            double doubt = error * (reach + 3 * length);
            tests++;
            if (room >= -doubt || cz_dart_is_wall(cavity, dart)) {
                result = room > doubt ? ARRIVED : room >= -doubt ? IN_DOUBT : BLOCKED;
                break;
            }
            /* On over a tile's edge 1, which is never a diagonal of its face. */
            first = ((const double[]){second, first, third})[cz_dart_corner(dart)];
            dart = cz_dart_first(dart) + 1;
            a = cz_sub(*cz_dart_origin(cavity, dart), walk->from);
            b = cz_sub(*cz_dart_origin(cavity, dart + 1), walk->from);
            dart = cz_dart_twin(cavity, cz_dart_across(cavity, dart));
            hops = 0;
        } else if (least >= -error * length) {
            break;
        } else {
            /* Over the edge that the line is furthest beyond. */
            cz_vec3 old_a = a;
            a = least == first ? b : least == second ? c : a;
            b = least == first ? old_a : least == second ? b : c;
            dart = cz_dart_twin(cavity, least == first    ? dart
                                        : least == second ? cz_dart_next(dart)
                                                          : cz_dart_previous(dart));
            first = -least;
        }
    }
    walk->dart = dart;
    walk->walker->tests += tests;
    return result;
}

/* True once it is at the target. Each round ends strictly further along the segment, so it cannot hang. */
__attribute__((noinline)) static bool go(leg *walk, cz_dart *wall)
{
    bool entered = false;
    for (;;) {
        heading way = walk->state == CZ_IN_CHAMBER ? INTO_CHAMBER : find_way_on(walk, wall);
        if (way == BARRED) {
            return false;
        }
        if (way == ALONG_BOUNDARY) {
            if (run_along_boundary(walk)) {
                return true;
            }
            entered = false;
            continue;
        }
        aim(walk, entered);
        int sign = beyond(walk, walk->dart);
        if (sign <= 0) {
            walk->state = sign < 0 ? CZ_IN_CHAMBER : walk->state;
            return true;
        }
        entered = walk->state == CZ_ON_SIDE;
        if (entered && cz_dart_is_wall(walk->cavity, walk->dart)) {
            *wall = cz_dart_first(walk->dart);
            return false;
        }
        if (entered) {
            walk->dart = cz_dart_across(walk->cavity, walk->dart);
            walk->state = CZ_IN_CHAMBER;
        }
    }
}

cz_outcome cz_walk_far(cz_walker *walker, cz_berth *berth, cz_vec3 target, cz_dart *wall)
{
    leg walk = {walker, walker->cavity, berth->position, target, berth->dart, berth->state};
    progress made = cz_vec3_is_zero(cz_sub(target, walk.from)) ? ARRIVED
                    : walk.state == CZ_IN_CHAMBER              ? go_quickly(&walk)
                                                               : IN_DOUBT;
    *wall = cz_dart_first(walk.dart);
    if (made == BLOCKED || (made == IN_DOUBT && !go(&walk, wall))) {
        return CZ_WALK_COLLISION;
    }
    *wall = walk.state == CZ_IN_CHAMBER ? CZ_NONE : come_to_rest(&walk);
    *berth = (cz_berth){target, cz_dart_tile(walk.cavity, walk.dart)->cell, walk.dart, walk.state};
    return *wall == CZ_NONE ? CZ_WALK_FREE : CZ_WALK_CONTACT;
}

double cz_walk_time(const cz_cavity *cavity, cz_vec3 from, cz_vec3 to, cz_dart wall)
{
    cz_vec3 corners[3];
    cz_dart_triangle(cavity, wall, corners);
    return cz_plane_crossing(corners, from, to);
}

cz_berth cz_berth_at_centre(const cz_cavity *cavity, uint32_t cell)
{
    const cz_cavity_cell *record = &cavity->cells.items[cell];
    cz_dart first = record->first_tile * CZ_DARTS_A_TILE;
    return cz_dart_tile(cavity, first)->warped
               ? (cz_berth){record->centre, cell, cz_dart_on(first, 1, 2), CZ_AT_VERTEX}
               : (cz_berth){record->centre, cell, first, CZ_IN_CHAMBER};
}

void cz_walker_free(cz_walker *walker)
{
    cz_array_free(&walker->queue);
    cz_array_free(&walker->keys);
    cz_id_map_free(&walker->reached);
}
