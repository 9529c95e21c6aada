/* The nearest triangle to a convex body, or the nearest two of two meshes. Of equals the lowest indices win,
 * so the trees decide only how soon the answer is found. */
#include "server/collision/mesh/meeting.h"

#define TRIANGLES_EFFORT 4

typedef struct search {
    cz_meeting meeting;
    double enough;
    double least; /* the margin, until a pair is within it */
    uint32_t indices[2];
    cz_distance contact; /* with a convex body */
    bool found;
} search;

static bool offer(search *best, double distance, const uint32_t *indices)
{
    const uint32_t *old = best->indices;
    if (distance > best->least || (distance == best->least && best->found &&
                                   (indices[0] != old[0] ? indices[0] > old[0] : indices[1] > old[1]))) {
        return false;
    }
    best->found = true;
    best->least = distance;
    best->indices[0] = indices[0];
    best->indices[1] = indices[1];
    cz_meeting_limit(&best->meeting, distance);
    best->meeting.walk.limit = distance <= best->enough ? -INFINITY : best->meeting.walk.limit;
    return true;
}

static void try_convex(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *ours, const cz_tri *none)
{
    search *best = (search *)walk;
    cz_distance now;
    if (cz_meeting_measure(&best->meeting, ours, none, best->least + 2 * best->meeting.tolerance, &now) &&
        offer(best, now.distance, indices)) {
        best->contact = now;
    }
}

static void try_triangles(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *ours,
                          const cz_tri *theirs)
{
    static cz_tris_nearest_routine *const nearest[2] = CZ_BOTH_BUILDS(cz_tris_nearest);
    search *best = (search *)walk;
    double gap;
    walk->effort += TRIANGLES_EFFORT;
    if (best->least + best->meeting.radii == 0) {
        gap = cz_tris_overlap(ours, theirs) ? 0 : INFINITY;
    } else {
        cz_vec3 on_a;
        cz_vec3 on_b;
        gap = nearest[cz_simd_enabled()](ours, theirs, &on_a, &on_b);
    }
    offer(best, gap - best->meeting.radii, indices);
}

static void try_any(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *ours, const cz_tri *theirs)
{
    (theirs ? try_triangles : try_convex)(walk, indices, ours, theirs);
}

static void measure_pair(cz_meeting *meeting, const uint32_t *indices, cz_distance *found)
{
    const cz_mesh_walk *walk = &meeting->walk;
    cz_tri ours = cz_mesh_triangle(walk->ours, indices[0]);
    cz_tri theirs;
    if (walk->theirs) {
        theirs = cz_mesh_triangle(walk->theirs, indices[1]);
        theirs = cz_tri_moved(&theirs, &walk->rotation, walk->shift);
    }
    cz_meeting_measure(meeting, &ours, walk->theirs ? &theirs : NULL, INFINITY, found);
}

bool cz_meeting_nearest(cz_meeting *meeting, double margin, double enough, cz_distance *found)
{
    search best = {.meeting = *meeting,
                   .enough = enough,
                   .least = margin,
                   .indices[1] = meeting->walk.theirs ? 0 : CZ_NO_FEATURE};
    cz_mesh_walk *walk = &best.meeting.walk;
    walk->visit = try_any;
    walk->nearest_first = margin > enough;
    cz_meeting_limit(&best.meeting, margin);
    cz_meeting_walk(&best.meeting);
    meeting->walk.effort = walk->effort;
    if (!best.found && !cz_meeting_is_spent(meeting)) {
        return false;
    }
    *found = best.found && !walk->theirs
                 ? best.contact
                 : (cz_distance){.distance = best.least, .normal.z = 1, .converged = true};
    if (!best.found || (walk->theirs && best.least > enough)) {
        measure_pair(meeting, best.indices, found);
        found->distance = cz_lesser(found->distance, margin);
    }
    found->features[0] = best.indices[0];
    found->features[1] = best.indices[1];
    return true;
}
